"""Cases kept for comparison. Only their inputs are kept, so the numbers are always the current model's."""

from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import form, wording
from mlr_core import text
from mlr_core.exports.scoring import with_caution
from mlr_core.exports.tables import csv_bytes
from mlr_core.model import Model
from mlr_core.printing import display
from mlr_core.project import Project
from mlr_core.questions.status import OK


def keep_button(workspace: Workspace, model: Model) -> None:
    def keep() -> Project:
        return workspace.project.keep_scenario(form.as_kept(form.current(workspace, model)))

    widgets.button("Keep as a scenario", keep, icon=":material/add:")


def render(workspace: Workspace, model: Model) -> None:
    from mlr_core.charts.prediction import scenarios_chart

    if not (kept := workspace.project.scenario_inputs):
        return
    cases = pd.DataFrame([form.completed(model, case) for case in kept.values()], index=list(kept))
    predictions = model.predict(cases)
    st.subheader("Scenarios", anchor=False)
    table = _side_by_side(model, cases, predictions)
    st.dataframe(table, **data_grid.grid_options(len(table), 520))
    faulty = predictions.status[predictions.status != OK]
    for name, status in faulty.items():
        ui.caption(f"{name}: {status}.")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        ui.show_chart(scenarios_chart(list(kept), predictions, model.target.column, display.centre(model)), "scenarios")
    with right:
        for name in kept:
            _controls(name)
        rows = pd.concat([cases, with_caution(model, predictions)], axis="columns")
        build = partial(csv_bytes, rows.reset_index(names="scenario", allow_duplicates=True))
        ui.download("Download the scenarios", build, "scenarios.csv", depends_on=repr(kept))


def _side_by_side(model: Model, cases: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The answers, then the inputs, those that differ first."""
    level, gaps = display.confidence_label(model), (predictions.predicted - predictions.predicted.iloc[0]).tolist()
    lines = [
        (wording.predicted(model), map(text.number, predictions.predicted)),
        ("Against the first", ["", *(f"{'+' if gap > 0 else ''}{text.number(gap)}" for gap in gaps[1:])]),
        (wording.one_case(model), map(wording.interval, predictions.low, predictions.high)),
        (
            f"{level} interval for the {display.centre(model)}",
            map(wording.interval, predictions.mean_low, predictions.mean_high),
        ),
        *(
            (name, map(form.in_words, cases[name].tolist()))
            for name in sorted(cases.columns, key=lambda name: cases[name].nunique() < 2)
        ),
    ]
    return pd.DataFrame([list(cells) for _, cells in lines], index=[name for name, _ in lines], columns=cases.index)


def _controls(name: str) -> None:
    rename, use, remove = (
        partial(widgets.on_project, action, name)
        for action in (Project.rename_scenario, Project.use_scenario, Project.remove_scenario)
    )
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        widgets.text_box("Name", name, rename, key=f"name of {name}", label_visibility="collapsed")
        widgets.button("To the form", use, key=f"load {name}", undo=f"{name} to the form")
        widgets.button("Remove", remove, key=f"remove {name}", undo=f"Remove {name}", type="tertiary")
