"""A control for thresholds, cut-offs or betas: several numbers between 0 and 1."""

from collections.abc import Sequence

import streamlit as st

from predimp_core.comparison.result import Result
from predimp_core.data.numerals import parse_numeral
from predimp_core.ui.controls import pick_many
from predimp_core.ui.workspace import workspace

_MOST = 12


def choose_shares(
    result: Result, name: str, label: str, offered: Sequence[float], percent: bool, **details: str
) -> None:
    """The setting `name`, picked from those `offered` or typed."""
    choices, whole = workspace().choices, 100 if percent else 1

    def store(entries: list[float | str]) -> None:
        shares = [each if isinstance(each, float) else _typed(each, whole) for each in entries]
        if not all(0 < share < 1 for share in shares):
            st.toast(f"Type a number between 0 and {whole}.")
        choices.set(name, sorted({share for share in shares if 0 < share < 1}))

    present = choices.get(name, getattr(result.settings, name))
    pick_many(
        label,
        offered,
        name,
        present,
        store,
        format_func=lambda share: (
            f"{share * whole:g}{'%' if percent else ''}" if isinstance(share, float) else share
        ),
        accept_new_options=True,
        max_selections=max(_MOST, len(present)),
        select_all=False,
        **details,
    )


def _typed(text: str, whole: int) -> float:
    numeral = parse_numeral(text.replace(",", ".").strip("% "))
    return round(numeral.value / whole, 12) if numeral else 0.0
