"""One case: the form, and beside it the prediction and how that moves with each input."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import report_item
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import form, profiler, results, scenarios
from mlr_core.analysis.model import Model
from mlr_core.data import capabilities
from mlr_core.explaining import outcomes
from mlr_core.explaining.contributions import contributions
from mlr_core.exports.items import Context
from mlr_core.exports.items.kept_cases import KeptCase
from mlr_core.exports.items.one_case import Contour, Prediction, Waterfall
from mlr_core.project import Project, cases


def render(workspace: Workspace, model: Model) -> None:
    """Draw the One case tab: the form, the prediction with its chosen view, and the scenarios."""
    left, right = st.columns([2, 3], gap="medium")
    with left:
        form.render(workspace, model)
        with st.container(horizontal=True, gap="xsmall"):
            scenarios.keep_button(workspace, model)
            if workspace.project.case:
                widgets.button("Typical values", partial(_with_typical_case, workspace), icon=":material/restart_alt:")
    with right:
        with st.spinner("Going through the rows once…"):
            notes = model.prediction_notes
            _ = model.profiler  # built here, so that the spinner covers it
        views = {"Contributions": _waterfall, "Contour": _contour, "Chance": _chance} if model.inputs else {}
        if len(_numeric_inputs(model)) < 2:
            views.pop("Contour", None)
        if not capabilities.supports("case_interval", model):
            views.pop("Chance", None)
        with ui.refusals_shown():
            profiler.show(workspace, model, list(views))
            draw = views.get(workspace.view.case_view, _profiler_buttons)
            draw(workspace, model, cases.in_the_form(workspace.project, model))
        results.caution(model)
        ui.notes(notes, "on these predictions")
    scenarios.render(workspace, model)


def _with_typical_case(workspace: Workspace) -> Project:
    """Return the project with the form set back to typical values."""
    profiler.take_move()
    return workspace.project.with_case({})


def _kept(case: Mapping[str, Any]) -> KeptCase:
    return tuple(cases.as_kept(case).items())


def _profiler_buttons(workspace: Workspace, model: Model, case: Mapping[str, Any]) -> None:
    """Draw the buttons that hand over the prediction. Its picture is built only on the click."""
    item = Prediction(case=_kept(case))
    context = Context(model, ui.require_study(rows=False))

    def at_the_click() -> Prediction:
        profiler.take_move()
        return Prediction(case=_kept(cases.in_the_form(workspace.project, model)))

    report_item.menu(item, (lambda: item.answer(context).chart) if model.inputs else None, at_the_click)


def _waterfall(workspace: Workspace, model: Model, case: Mapping[str, Any]) -> None:
    """Draw what each input adds to the prediction, against the typical case."""
    from mlr_core.charts import prediction

    breakdown = contributions(model, case)
    if breakdown is None:
        ui.caption("This case has no prediction to take apart.")
    elif breakdown.amounts:
        values = {name: outcomes.in_words(value) for name, value in case.items()}
        chart = prediction.waterfall(model, breakdown, values)
        ui.show_chart(chart, "waterfall")
        report_item.buttons(Waterfall(case=_kept(case)), chart)
    else:
        ui.write("This is the typical case: each number at its median, each category at its most frequent level.")
        ui.caption("Change an input to see what it contributes.")


def _numeric_inputs(model: Model) -> list[str]:
    """The inputs that a contour can run along."""
    inputs = model.inputs
    return [name for name in model.inputs.by_importance if inputs[name].kind == "number"]


def _contour(workspace: Workspace, model: Model, case: Mapping[str, Any]) -> None:
    """Draw the prediction over two numeric inputs, with the others as in the form."""
    from mlr_core.charts.answers import contour_chart

    names = _numeric_inputs(model)
    x, y = workspace.view.contour
    choose = workspace.view.setter("contour")
    x = x if x in names else names[0]
    others = [name for name in names if name != x]
    y = y if y in others else others[0]
    controls, picture = st.columns([1, 3])
    with controls:
        widgets.select("Across", names, x, lambda new: choose((new, x if new == y else y)))
        widgets.select("Up", others, y, lambda new: choose((x, new)))
        ui.caption("The other inputs are as in the form." if len(model.inputs) > 2 else "")
    rows = model.rows.block[[x, y]].iloc[model.rows.at] if workspace.table else None
    surface = model.profiler.surface(model.inputs.case(case), x, y)
    chart = contour_chart(model, surface, (x, y), (case[x], case[y]), rows)
    with picture:
        ui.show_chart(chart, "contour")
    with controls:
        report_item.buttons(Contour(case=_kept(case), across=x, up=y), chart)


def _chance(workspace: Workspace, model: Model, case: Mapping[str, Any]) -> None:
    """Draw the chance that this case's target lies above a mark that the user types."""
    mark = workspace.project.chance_mark
    change = widgets.action(Project.with_chance_mark)
    form.number_box(f"{model.target.column} above", mark, change, key="mark", placeholder="Type a mark", width=260)
    if mark is not None:
        ui.write(outcomes.chance_sentence(model, model.chance(case, above=mark), mark))
        report_item.buttons(Prediction(case=_kept(case), above=mark))
    ui.caption(f"From the same distribution as the {model.interval} prediction interval.")
