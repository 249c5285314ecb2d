"""Widgets that show the visitor's choices and write back to them.

The choices are the one record: a remedy, a settings file or a change of page needs no other step.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from predimp_core.errors import PredimpError, Remedy
from predimp_core.files.reading import Upload
from predimp_core.ui.text import Tone, literal, notice
from predimp_core.ui.visit import visit
from predimp_core.ui.workspace import workspace


def bound(key: str, value: Any, store: Callable[[Any], None]) -> dict[str, Any]:
    """A widget's arguments, so that it shows `value` and hands a change to `store`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: store(st.session_state[key])}


def setting(name: str, default: Any = None) -> dict[str, Any]:
    choices = workspace().choices
    return bound(name, choices.get(name, default), partial(choices.set, name))


def pick_one(
    label: str,
    options: Sequence[Any],
    key: str,
    value: Any,
    store: Callable[[Any], None],
    required: bool = False,
    **details: Any,
) -> Any:
    """A value that is no longer among the options stays in sight, so that it can be changed."""
    shown = options if value is None or value in options else [value, *options]
    return st.selectbox(
        label, shown, 0 if required else None, **bound(key, value, store), **details
    )


def pick_many(
    label: str,
    options: Sequence[Any],
    key: str,
    values: Sequence[Any],
    store: Callable[[Any], None],
    **details: Any,
) -> list[Any]:
    shown = list(dict.fromkeys([*options, *values]))
    return st.multiselect(label, shown, wrap=True, **bound(key, list(values), store), **details)


def one_for(name: str, label: str, options: Sequence[Any], **details: Any) -> Any:
    """A select box for the setting `name`."""
    choices = workspace().choices
    return pick_one(label, options, name, choices.get(name), partial(choices.set, name), **details)


def many_for(name: str, label: str, options: Sequence[Any], **details: Any) -> list[Any]:
    choices = workspace().choices
    store = partial(choices.set, name)
    return pick_many(label, options, name, choices.get(name, []), store, **details)


def file_picker(label: str, name: str, take: Callable[[Upload], None], **details: Any) -> None:
    """Hands the file over and empties itself, so the only copy is the one that `take` keeps."""
    counter = f"{name}_files"
    key = f"{name}_{st.session_state.setdefault(counter, 0)}"

    def hand_over() -> None:
        if (file := st.session_state[key]) is not None:
            st.session_state[counter] += 1
            visit().held_bytes = max(visit().held_bytes, file.size)
            take(Upload(file.name, file.getvalue()))
            if context := get_script_run_ctx():
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]

    st.file_uploader(label, key=key, on_change=hand_over, **details)


def finding(
    text: str, tone: Tone, remedies: Sequence[Remedy], key: str, act: Callable[[Remedy], None]
) -> None:
    """A message, with a button for each way of settling it."""
    with st.container(gap="xsmall"):
        notice(text, tone)
        if remedies:
            with st.container(horizontal=True, gap="xsmall"):
                for number, remedy in enumerate(remedies):
                    label = literal(remedy.label)
                    st.button(label, key=f"remedy_{key}_{number}", on_click=act, args=(remedy,))


def choice_error(error: PredimpError, key: str) -> None:
    """An error found before running. Its remedies change the choices and start nothing."""
    finding(str(error), "error", error.remedies, key, workspace().choices.apply)
