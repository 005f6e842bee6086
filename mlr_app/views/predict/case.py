"""One case: its prediction, both intervals, and why it differs from a typical one."""

import math
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import form, results, scenarios
from mlr_core import text
from mlr_core.explaining.contributions import Case, contributions
from mlr_core.model import Model
from mlr_core.printing import display
from mlr_core.project import cases
from mlr_core.questions.status import OK

# A long name or number wraps, where Streamlit would cut it off.
_STYLE = """<style>
.st-key-answer [data-testid="stVerticalBlock"] { gap: 0.1rem; }
.st-key-answer [data-testid="stMetric"] * { white-space: normal; overflow-wrap: anywhere; }
.st-key-answer [data-testid="stMetricValue"] { font-size: 1.3rem; line-height: 2.4rem; }
.st-key-answer [data-testid="stColumn"]:first-child [data-testid="stMetricValue"] { font-size: 2.1rem; }
</style>"""
_INTERVALS = {"classical": "The classical interval.", "calibrated": "Calibrated on the model's own misses."}


def render(workspace: Workspace, model: Model) -> None:
    case = cases.in_the_form(workspace.project, model)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        form.render(workspace, model)
        with st.container(horizontal=True, gap="xsmall"):
            scenarios.keep_button(workspace, model)
            widgets.button("Typical values", lambda: workspace.project.with_case({}), icon=":material/restart_alt:")
    with right:
        with st.spinner("Going through the rows once…"):
            [result] = model.predict(case).to_dict("records")
        _answer(model, result)
        _waterfall(model, case)
        ui.notes(model.prediction_notes, "on these predictions")
    scenarios.render(workspace, model)


def _answer(model: Model, result: dict[Any, Any]) -> None:
    level = display.confidence_label(model)
    st.html(_STYLE)
    point, one, mean = st.container(key="answer").columns([4, 5, 5], gap="small")
    with point:
        st.metric(text.for_markdown(cases.predicted_label(model)), text.number(result["predicted"]))
        if display.centre(model) == "median":
            ui.caption("Half of such cases lie above it, half below.")
    with one:
        st.metric(f"{level} interval for one case", cases.interval_words(result["low"], result["high"]))
        if model.design.weights and math.isnan(result["low"]) and not math.isnan(result["mean_low"]):
            ui.caption("Withheld until the form has this case's weight.")
        else:
            ui.caption(f"Where a single new case like this is likely to fall. {_INTERVALS[model.interval]}")
    with mean:
        centre = display.centre(model)
        st.metric(f"{level} interval for the {centre}", cases.interval_words(result["mean_low"], result["mean_high"]))
        if math.isnan(result["mean_low"]) and not (model.exact or math.isnan(result["predicted"])):
            ui.caption("Withheld for this case; the notes below say why.")
        else:
            ui.caption(f"Where the {centre} of many such cases lies.")
    with st.container(gap="xsmall"):
        if (status := result["status"]) != OK:
            ui.banner(f"{status[0].upper()}{status[1:]}.", "error" if math.isnan(result["predicted"]) else "warning")
        results.caution(model)


def _waterfall(model: Model, case: Case) -> None:
    from mlr_core.charts.prediction import waterfall

    if (found := contributions(model, case)) is None or not model.terms:
        return
    if found.amounts:
        values = {name: cases.in_words(value) for name, value in case.items()}
        ui.show_chart(waterfall(found, values, model.target.column), "waterfall")
    else:
        with st.container(border=True):
            ui.write("This is the typical case: each number at its median, each category at its most frequent level.")
            ui.caption("Change an input to see what it contributes.")
