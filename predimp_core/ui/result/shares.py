"""A control for thresholds, cut-offs or betas: several numbers between 0 and 1."""

import re
from itertools import chain
from typing import Any

import streamlit as st

from predimp_core.comparison.result import Result
from predimp_core.data.numerals import parse_numeral
from predimp_core.ui.controls import pick_many
from predimp_core.ui.workspace import workspace

_MOST = 12
_ONE_OR_TWO = re.compile(r"[1-9]\d?,[1-9]\d")


def choose_shares(result: Result, name: str, label: str, percent: bool, **details: Any) -> None:
    """The setting `name`, as typed.

    Nothing is suggested, because Enter would take the first suggestion: 30% for a typed 3.
    """
    choices, whole = workspace().choices, 100 if percent else 1
    present = choices.get(name, getattr(result.settings, name))
    shown = {f"{share * whole:g}{'%' if percent else ''}": share for share in present}

    def store(entries: list[str]) -> None:
        typed = (_typed(each, whole) for each in entries if each not in shown)
        shares = [*(shown[each] for each in entries if each in shown), *chain(*typed)]
        if not all(0 < share < 1 for share in shares):
            st.toast(f"Type numbers between 0 and {whole}, with a space between them.")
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


def _typed(text: str, whole: int) -> list[float]:
    """0 for what is unclear: 10,20 may be one number or two, though 7,5 and 0,25 are one."""
    words = re.split(r",?[\s;%]+,?" if text.count(",") < 2 else r"[\s;%,]+", text)
    numerals = (
        None if _ONE_OR_TWO.fullmatch(word) else parse_numeral(word.replace(",", "."))
        for word in filter(None, words)
    )
    return [round(each.value / whole, 12) if each else 0.0 for each in numerals]
