"""Cases kept for comparison. Only their inputs are kept, so the numbers are always the current model's."""

from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid, report_item
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import form, profiler
from mlr_core.analysis.model import Model
from mlr_core.explaining.outcomes import difference_sentence
from mlr_core.exports.items.scenarios import Scenarios, differences
from mlr_core.exports.scoring import with_caution
from mlr_core.exports.tables import csv_bytes
from mlr_core.project import Project, cases
from mlr_core.questions.status import OK

_LETTER_PIXELS = 7


def keep_button(workspace: Workspace, model: Model) -> None:
    """Draw the button that keeps the form's case as a scenario."""

    def keep() -> Project:
        profiler.take_move()
        return workspace.project.keep_scenario(cases.as_kept(cases.in_the_form(workspace.project, model)))

    widgets.button("Keep as a scenario", keep, icon=":material/add:")


def render(workspace: Workspace, model: Model) -> None:
    """Draw the kept scenarios, if any: their differences in words, their table, their chart and their controls."""
    from mlr_core.charts.prediction import scenarios_chart

    if not (kept := workspace.project.scenario_inputs):
        return
    inputs = cases.scenarios(workspace.project, model)
    predictions = model.predict_cases(inputs)
    st.subheader("Scenarios", anchor=False)
    cents = form.has_cents(workspace, model)
    baseline = _show_differences(workspace, model, inputs, cents)
    table = cases.side_by_side(model, inputs, predictions, cents)
    figures = {name: st.column_config.TextColumn(alignment="right") for name in table.columns}
    # Streamlit would fit the names' column to the many short ones, and cut the long ones at the top.
    figures["_index"] = st.column_config.TextColumn(width=min(_LETTER_PIXELS * max(map(len, table.index)) + 20, 420))
    st.dataframe(table, column_config=data_grid.with_widths(table, figures), **data_grid.grid_options(len(table), 520))
    faulty = predictions.status[predictions.status != OK]
    for name, status in faulty.items():
        ui.caption(f"{name}: {status}.")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        chart = scenarios_chart(model, list(kept), predictions)
        ui.show_chart(chart, "scenarios")
        report_item.buttons(Scenarios(baseline=baseline), chart)
    with right:
        for name in kept:
            _show_controls(name)
        rows = pd.concat([inputs, with_caution(model, predictions)], axis="columns")
        build = partial(csv_bytes, rows.reset_index(names="scenario", allow_duplicates=True))
        ui.download("Download the scenarios", build, "scenarios.csv", depends_on=repr(kept))


def _show_differences(workspace: Workspace, model: Model, inputs: pd.DataFrame, cents: bool) -> str:
    """Write how each scenario's prediction differs from the baseline's, and return the baseline's name."""
    view = workspace.view
    baseline = view.baseline if view.baseline in inputs.index else inputs.index[0]
    if len(inputs) > 2:
        widgets.select("Set against", inputs.index, baseline, view.setter("baseline"), width=260)
    for name, difference in differences(model, inputs, str(baseline)).items():
        ui.write(difference_sentence(model, difference, str(baseline), name, cents))
    return str(baseline)


def _show_controls(name: str) -> None:
    """Draw the controls that rename, load and remove one scenario."""
    rename = widgets.action(Project.rename_scenario, name)
    use = widgets.action(Project.use_scenario, name)
    remove = widgets.action(Project.remove_scenario, name)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        widgets.text_box("Name", name, rename, key=f"name of {name}", label_visibility="collapsed")
        widgets.button("To the form", use, key=f"load {name}", undo=f"{name} to the form")
        widgets.button("Remove", remove, key=f"remove {name}", undo=f"Remove {name}", type="tertiary")
