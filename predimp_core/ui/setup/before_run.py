"""What will happen in the run, said before it starts."""

from dataclasses import dataclass
from typing import Self

import streamlit as st

from predimp_core.comparison.designs import possible_codes
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import prepare_study
from predimp_core.data.table import Table
from predimp_core.design.terms import Coding
from predimp_core.errors import PredimpError
from predimp_core.files.reading import Upload
from predimp_core.text.phrases import counted
from predimp_core.ui.jobs import in_background
from predimp_core.ui.setup.advanced import in_force
from predimp_core.ui.setup.shapes import choose_shapes
from predimp_core.ui.text import caption, paragraph
from predimp_core.ui.workspace import workspace


@dataclass(frozen=True)
class Outlook:
    """The study as the present choices make it, without its patients."""

    patients: str
    codings: dict[str, Coding]
    codes: list[str]

    @classmethod
    def of(cls, table: Table, settings: Settings, validation: Upload | None) -> Self | None:
        """None if the study cannot be prepared. The run will say why, with its remedies."""
        try:
            study = prepare_study(table, settings, validation)
        except PredimpError:
            return None
        outcome, patients = study.fitted.outcome, study.fitted.patients
        text = f"{counted(len(outcome), 'patient')} ({outcome.size_detail})"
        codings = {name: c for design in study.designs for name, c in design.codings.items()}
        return cls(text, codings, possible_codes(patients, settings))


def before_run(table: Table) -> None:
    with st.container(gap="xsmall"):
        if (outlook := _outlook()) is not None:
            paragraph(f"{outlook.patients}.")
            choose_shapes(table, outlook.codings, outlook.codes)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Compare the models", key="run", type="primary", on_click=workspace().run)
        caption(in_force())


def _outlook() -> Outlook | None:
    space = workspace()
    try:
        order = space.current_order().without_views()
    except PredimpError:
        return None
    if (table := space.table) is None:
        return None
    inputs = table, order.settings, order.second
    return in_background(
        "data/outlook", inputs, lambda _: Outlook.of(*inputs), "Looking at the study"
    )
