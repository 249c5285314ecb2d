"""Show text as text. Streamlit reads Markdown nearly everywhere, and column names can hold it."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Literal

import streamlit as st

Tone = Literal["good", "bad", "caution", "error", "neutral"]

_STYLES = Path(__file__).with_name("styles.css")
_HARMLESS = re.compile(r"(?!\d+[.)] )(?!.*(?:www\.|--| {2}))[^\W_](?:[^\W_]|[ ,.;%()/?'\"+-])*")


def load_styles() -> None:
    st.html(_STYLES)


def literal(text: str) -> str:
    """Markdown that shows this text, for the label of a button or another widget."""
    if _HARMLESS.fullmatch(text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    # Streamlit replaces an icon's name even in a code span, unless a word joiner breaks it.
    shown = " ".join(text.splitlines()).replace(":material", ":\u2060material")
    return f"{fence} {shown} {fence}"


def heading(text: str) -> None:
    st.html(f'<h3 class="text">{escape(text)}</h3>')


def paragraph(text: str) -> None:
    st.html(f'<p class="text">{escape(text)}</p>')


def caption(text: str) -> None:
    st.html(f'<p class="text quiet">{escape(text)}</p>')


def refusal(text: str) -> None:
    """Under a box whose text cannot be used. typing.js stops a click there."""
    st.html(f'<p class="refusal" role="alert">{escape(text)}</p>')


def bullets(items: Iterable[str]) -> None:
    if entries := "".join(f"<li>{escape(item)}</li>" for item in items):
        st.html(f'<ul class="text">{entries}</ul>')


def notice(text: str, tone: Tone = "neutral", headline: str = "") -> None:
    opening = f'<p class="headline">{escape(headline)}</p>' if headline else ""
    role = "alert" if tone == "error" else "note"
    st.html(f'<div class="notice {tone}" role="{role}">{opening}<p>{escape(text)}</p></div>')


def number_cards(cards: Iterable[tuple[str, str, str, str]], *, brief: bool = False) -> None:
    """Numbers side by side, each as its label, value, detail and meaning.

    `brief` cards give their meaning only under the pointer.
    """
    parts = ("label", "value", "detail") if brief else ("label", "value", "detail", "quiet")

    def shown(card: tuple[str, ...]) -> str:
        lines = (f'<p class="{p}">{escape(text)}</p>' for p, text in zip(parts, card, strict=False))
        tip = f' title="{escape(card[-1])}"' if brief else ""
        return f"<div{tip}>{''.join(lines)}</div>"

    st.html(f'<div class="cards">{"".join(map(shown, cards))}</div>')
