"""A control for thresholds, cut-offs or betas: several numbers between 0 and 1."""

from typing import Any

import streamlit as st

from predimp_core.comparison.result import Result
from predimp_core.data.numerals import parse_numeral
from predimp_core.ui.controls import pick_many
from predimp_core.ui.workspace import workspace

_MOST = 12


def choose_shares(result: Result, name: str, label: str, percent: bool, **details: Any) -> None:
    """The setting `name`, as typed.

    Nothing is suggested, because Enter would take the first suggestion: 30% for a typed 3.
    """
    choices, whole = workspace().choices, 100 if percent else 1
    present = choices.get(name, getattr(result.settings, name))
    shown = {f"{share * whole:g}{'%' if percent else ''}": share for share in present}

    def store(entries: list[str]) -> None:
        shares = [shown.get(each) or _typed(each, whole) for each in entries]
        if not all(0 < share < 1 for share in shares):
            st.toast(f"Type one number between 0 and {whole}, and press Enter.")
        choices.set(name, sorted({share for share in shares if 0 < share < 1}))

    pick_many(
        label,
        [],
        name,
        list(shown),
        store,
        accept_new_options=True,
        max_selections=max(_MOST, len(present)),
        select_all=False,
        placeholder=f"Type {'a percentage' if percent else 'a number'} and press Enter",
        **details,
    )


def _typed(text: str, whole: int) -> float:
    numeral = parse_numeral(text.replace(",", ".").strip("% "))
    return round(numeral.value / whole, 12) if numeral else 0.0
