"""What will happen in the run, said before it starts."""

import streamlit as st

from predimp_core.data.table import Table
from predimp_core.ui.setup.advanced import in_force
from predimp_core.ui.text import caption
from predimp_core.ui.workspace import workspace


def before_run(table: Table) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Compare the models", key="run", type="primary", on_click=workspace().run)
        caption(in_force())
