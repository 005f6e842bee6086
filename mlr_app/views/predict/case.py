"""One case: its prediction, both intervals, and how it moves with each input."""

import math
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state import session
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import beside, form, profiler, results, scenarios
from mlr_core import text
from mlr_core.explaining import outcomes
from mlr_core.model import Model
from mlr_core.printing import display
from mlr_core.project import Project, cases
from mlr_core.questions.status import OK

# A long name or number wraps, where Streamlit would cut it off.
_STYLE = """<style>
.st-key-answer [data-testid="stVerticalBlock"] { gap: 0.1rem; }
.st-key-answer [data-testid="stMetric"] * { white-space: normal; overflow-wrap: anywhere; }
.st-key-answer [data-testid="stMetricValue"] { font-size: 1.3rem; line-height: 2.4rem; }
.st-key-answer [data-testid="stColumn"]:first-child [data-testid="stMetricValue"] { font-size: 1.9rem; }
</style>"""
_INTERVALS = {"classical": "The classical interval.", "calibrated": "Calibrated on the model's own misses."}


def render(workspace: Workspace, model: Model) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        form.render(workspace, model)
        with st.container(horizontal=True, gap="xsmall"):
            scenarios.keep_button(workspace, model)
            widgets.button("Typical values", widgets.action(Project.with_case, {}), icon=":material/restart_alt:")
    with right:
        with st.spinner("Going through the rows once…"):
            notes, _ = model.prediction_notes, model.profiler
        ui.fragment(_live)
        ui.notes(notes, "on these predictions")
    scenarios.render(workspace, model)


def _live() -> None:
    """A drag reruns only this. Remarks stand under the charts, which must not move away from the pointer."""
    workspace = session.current()
    if workspace.study is None:
        st.rerun()
    model = workspace.study.model
    case, cents = profiler.case_in_hand(workspace.project, model), form.has_cents(workspace, model)
    [result] = model.predict(case).to_dict("records")
    _answer(model, result, cents)
    panels = {"Contributions": beside.waterfall, "Contour": beside.contour, "Chance": beside.chance}
    if len(beside.numbers_of(model)) < 2:
        del panels["Contour"]
    if model.cases.inputs:
        with ui.open_tab(["Profiler", *panels], "case_tab") as title:
            if title in panels:
                panels[title](workspace, model, case)
            else:
                profiler.show(model, case, cents)
    if (status := result["status"]) != OK:
        ui.banner(f"{status[0].upper()}{status[1:]}.", "error" if math.isnan(result["predicted"]) else "warning")
    results.caution(model)


def _answer(model: Model, result: dict[Any, Any], cents: bool) -> None:
    level = display.confidence_label(model)
    st.html(_STYLE)
    point, one, mean = st.container(key="answer").columns([1, 1, 1], gap="small")
    with point:
        st.metric(text.for_markdown(cases.predicted_label(model)), outcomes.amount(result["predicted"], cents))
        if result["status"] != OK:
            st.caption(
                ":red-badge[no prediction]" if math.isnan(result["predicted"]) else ":orange-badge[see the remark]"
            )
        elif display.centre(model) == "median":
            ui.caption("Half of such cases lie above it, half below.")
    with one:
        st.metric(f"{level} interval for one case", outcomes.interval(result["low"], result["high"]))
        if model.design.weights and math.isnan(result["low"]) and not math.isnan(result["mean_low"]):
            ui.caption("Withheld until the form has this case's weight.")
        else:
            ui.caption(f"Where a single new case like this is likely to fall. {_INTERVALS[model.interval]}")
    with mean:
        centre = display.centre(model)
        st.metric(f"{level} interval for the {centre}", outcomes.interval(result["mean_low"], result["mean_high"]))
        if math.isnan(result["mean_low"]) and not (model.exact or math.isnan(result["predicted"])):
            ui.caption("Withheld for this case; the notes below say why.")
        else:
            ui.caption(f"Where the {centre} of many such cases lies.")
