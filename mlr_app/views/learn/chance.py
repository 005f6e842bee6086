"""What a p-value is, and what it is not."""

import streamlit as st

from mlr_app import ui
from mlr_app.state.workspace import Workspace
from mlr_core import text
from mlr_core.charts.lessons import p_values_chart
from mlr_core.lessons import p_values

_DRAW = "noise draw"
_FIRST_DRAW = 2
"""One with something to see, as about two draws in three have."""


def what_a_p_value_is(workspace: Workspace) -> None:
    controls, picture = st.columns([2, 3], gap="medium")
    with controls:
        ui.write(
            "A p-value is how often chance alone would give a coefficient this far from zero. Here the target and "
            f"every column are {p_values.ROWS} random numbers, so chance is all there is."
        )
        columns = st.slider("Columns of pure noise", 1, p_values.MOST_COLUMNS, 20)
        if st.button("Draw new noise", icon=":material/casino:"):
            st.session_state[_DRAW] = st.session_state.get(_DRAW, _FIRST_DRAW) + 1
        study = p_values.noise(columns, st.session_state.get(_DRAW, _FIRST_DRAW))
        st.markdown(f"**{text.for_markdown(p_values.finding(study))}**")
    with picture:
        ui.show_chart(p_values_chart(p_values.p_values(study)), key="p-values")
    myths = p_values.myths(study)
    for column, myth in zip(st.columns(len(myths), border=True), myths, strict=True):
        with column:
            st.markdown(f":red-badge[Myth] **{text.for_markdown(myth.claim)}**")
            ui.write(myth.truth)
            ui.caption(myth.evidence)
