"""Widgets that show the visitor's choices and write back to them.

The choices are the one record: a remedy, a settings file or a change of page needs no other step.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import isfinite
from typing import Any, Literal, NamedTuple

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from predimp_core.data.numerals import parse_numeral
from predimp_core.errors import PredimpError, Remedy
from predimp_core.files.reading import Upload
from predimp_core.text.phrases import number_text, quoted, sentences
from predimp_core.ui.drawn import must_send, refused_entries
from predimp_core.ui.text import Tone, literal, notice, refusal
from predimp_core.ui.visit import visit
from predimp_core.ui.workspace import workspace


def bound(key: str, value: Any, store: Callable[[Any], None]) -> dict[str, Any]:
    """A widget's arguments, so that it shows `value` and hands a change to `store`."""
    if must_send(key, changed=key not in st.session_state or st.session_state[key] != value):
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: store(st.session_state[key])}


def setting(name: str, default: Any = None) -> dict[str, Any]:
    choices = workspace().choices
    return bound(name, choices.get(name, default), partial(choices.set, name))


def view(name: str, default: Any = None, options: Sequence[Any] | None = None) -> dict[str, Any]:
    """Like `setting`, for a control that changes what is shown and not what is analysed.

    It goes back to its default while its value is not among the `options`.
    """
    views = workspace().views
    value = views.get(name, default)
    shown = value if options is None or value in options else default
    return bound(name, shown, partial(views.__setitem__, name))


class _Refused(NamedTuple):
    text: str
    reason: str
    instead_of: float | None


def number_box(
    label: str,
    key: str,
    value: float | None,
    store: Callable[[float | None], None],
    width: int | Literal["stretch"] = "stretch",
    unit: str = "",
    **details: Any,
) -> float | None:
    """A box that takes either decimal mark: Streamlit's own reads 22,5 as 225.

    An empty box gives None, and the `unit` may follow the number. What is not plainly a number, or
    is refused by `store`, stays in the box above the reason, and no button acts until it is mended.
    """

    def read(text: str) -> None:
        refused_entries().pop(key, None)
        try:
            store(typed_number(text.strip().removesuffix(unit)) if text.strip() else None)
        except PredimpError as error:
            refused_entries()[key] = _Refused(text, str(error), value)

    shown = "" if value is None else number_text(value)
    entries = refused_entries()
    if key in entries and entries[key].instead_of != value:
        del entries[key]
    refused = entries.get(key)
    with st.container(key=f"box_{key}", gap="xxsmall", width=width):
        st.text_input(label, **bound(key, refused.text if refused else shown, read), **details)
        if refused:
            refusal(sentences(refused.reason, shown and f"What is shown is still for {shown}."))
    return value


def number_for(name: str, label: str, default: float | None = None, **details: Any) -> float | None:
    """A `number_box` for the setting `name`."""
    choices = workspace().choices
    value, store = choices.get(name, default), partial(choices.set, name)
    return number_box(label, name, value, store, **details)


def number_viewed(name: str, label: str, default: float | None = None, **details: Any) -> Any:
    """A `number_box` that is a `view`. Emptied, it goes back to its default."""
    views = workspace().views
    value = default if views.get(name) is None else views[name]
    return number_box(label, name, value, partial(views.__setitem__, name), **details)


def typed_number(text: str) -> float:
    numeral = parse_numeral(text)
    if numeral is None or not isfinite(numeral.value):
        raise PredimpError(f"{quoted(text)} is not a number. Type the number alone.")
    if numeral.either_way and numeral.mark == ",":
        readings = map(number_text, (round(1000 * numeral.value), numeral.value))
        raise PredimpError(
            f"{quoted(text)} can be read in two ways. Type {' or '.join(readings)} instead."
        )
    return numeral.value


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


def many_viewed(name: str, label: str, options: Sequence[Any], **details: Any) -> list[Any]:
    """A multiselect that is a `view`. It shows those of its values that are among the options."""
    views, offered = workspace().views, set(options)
    values = [each for each in views.get(name, []) if each in offered]
    return pick_many(label, options, name, values, partial(views.__setitem__, name), **details)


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
