"""Dummy variables and the trap."""

import streamlit as st

from mlr_app import ui
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_core import text
from mlr_core.charts.lessons import cities_chart
from mlr_core.lessons import dummies

EVERY_DUMMY = "None: include every dummy"


def dummy_variables(workspace: Workspace) -> None:
    ui.write(
        "A model needs numbers, so a category becomes dummies: a column for each level, 1 in its rows and 0 elsewhere. "
        "One level, the reference, gets no column. Change it: the coefficients move, and the predictions stay."
    )
    numbers, picture = st.columns([6, 5], gap="medium")
    with numbers:
        choices = [*dummies.CITIES, EVERY_DUMMY]
        reference = st.segmented_control("Reference level", choices, default=choices[0], required=True)
        if reference == EVERY_DUMMY:
            moved = st.slider("Move this much from every dummy to the intercept", -50, 50, 0)
            coded = dummies.with_every_dummy(moved)
        else:
            coded = dummies.against(reference)
        plain_table.show(coded.shown(), lead=True)
        ui.caption(
            f"Sum of squared errors, {len(coded.columns)} simulated rows: {text.fixed(coded.squared_errors, 2)}."
        )
        if reference == EVERY_DUMMY:
            ui.write(
                "This is the dummy variable trap. The dummies add up to the intercept's column of ones, so whatever is "
                "taken from them all can be given to it. Every answer fits equally well, so none is the answer."
            )
            ui.caption(f"Given such columns, MLR Workbench says: {coded.notes[0]}")
        else:
            ui.write(
                f"The intercept is the starting salary in {reference}. Each dummy's coefficient is how much more its "
                f"city pays than {reference}, for the same experience."
            )
    with picture:
        ui.show_chart(cities_chart(coded), key="cities")
