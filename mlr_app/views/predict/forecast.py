"""The Forecast tab: the next periods of a series, the back-test, and what spend brought."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table, report_item
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import plans
from mlr_core.analysis.model import Model
from mlr_core.analysis.outlook import Outlook
from mlr_core.base.errors import MlrError
from mlr_core.charts.forecasts import back_test_chart
from mlr_core.explaining import forecasts as words
from mlr_core.exports.items import Context
from mlr_core.exports.items.forecasts import Returns
from mlr_core.exports.tables import csv_bytes
from mlr_core.questions.forecasting.forecast import notes_on_forecast, with_periods_as_text
from mlr_core.questions.forecasting.future import MAX_PERIODS, SERIES
from mlr_core.questions.forecasting.spend import spend_inputs
from mlr_core.validation.back_test import BackTest


def render(workspace: Workspace, model: Model) -> None:
    """Draw the forecast and its plan, and below them the verdict of the back-test."""
    if workspace.table is None:
        ui.write("A forecast starts from the history, and this model was opened without it. Add its data on Upload.")
        return
    asked = workspace.project.forecast_question
    outlook = workspace.cached(("outlook", asked.periods, asked.plan), partial(asked.outlook, model))
    compared = workspace.cached(("plans", asked.but(series=None)), partial(asked.plans, model)) if asked.kept else {}
    series = outlook.known_series(asked.series)
    chart = asked.chart(outlook, compared)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _choose_span(workspace, outlook, series)
        ui.download("Download", lambda: csv_bytes(with_periods_as_text(outlook.with_inputs())), "forecast.csv", asked)
        report_item.buttons(asked, chart)
    ui.write(" ".join([words.forecast_sentence(outlook, series), *words.cautions(outlook, series)]))
    verdict = st.container()
    left, right = st.columns([3, 2], gap="medium") if outlook.future.inputs else (st.container(), None)
    with left:
        ui.show_chart(chart, "forecast")
    if right:
        with right:
            plans.editor(workspace, outlook, series)
    if asked.kept:
        plans.comparison(workspace, compared)
    with verdict:  # it takes the longest, so it is worked out last
        back_test = _show_verdict(model, outlook)
    if back_test:
        _show_back_test(model, back_test, series)
    if spend_inputs(model):
        _show_returns(workspace, model, outlook, series)
    ui.notes(notes_on_forecast(model), "on the forecast")


def _choose_span(workspace: Workspace, outlook: Outlook, series: str | None) -> None:
    """Draw the choice of how many periods to forecast, and of the series to show."""
    widgets.number(
        f"{outlook.calendar.noun.capitalize()}s ahead",
        outlook.future.steps,
        lambda periods: workspace.project.with_forecast(periods=periods),
        key="forecast_periods",
        min_value=1,
        max_value=MAX_PERIODS,
        width=160,
    )
    if series is not None:
        widgets.select(
            "Series",
            outlook.series_names,
            series,
            lambda name: workspace.project.with_forecast(series=name),
            key="forecast_series",
            width=220,
        )


def _show_verdict(model: Model, outlook: Outlook) -> BackTest | None:
    """Write how the model did on past periods at this horizon, and return that back-test if there can be one."""
    try:
        back_test = model.back_test(outlook.future.steps)
    except MlrError as error:
        ui.caption(f"There is no back-test. {error.sentence}")
        return None
    if back_test.loses:
        ui.banner(f"{back_test.sentence} “Find a better model” on Selection looks for a trend and a season.", "warning")
    else:
        ui.caption(f"Back-test: {back_test.sentence}")
    return back_test


def _show_back_test(model: Model, back_test: BackTest, series: str | None) -> None:
    fold = st.expander("The back-test, period by period", key="back_test", on_change="rerun", type="compact")
    if fold.open:
        predictions = back_test.predictions
        shown = predictions if series is None else predictions[predictions[SERIES] == series]
        with fold:
            ui.show_chart(back_test_chart(shown, model.target.column, back_test.naive_name), "back_test_chart")
            ui.caption(back_test.method)


def _show_returns(workspace: Workspace, model: Model, outlook: Outlook, series: str | None) -> None:
    """Draw, folded, what each spend brought over a span of the history."""
    fold = st.expander("What each spend brought", key="returns", on_change="rerun", type="compact")
    if not fold.open:
        return
    view = workspace.view
    dates: dict[str | None, str] = dict(outlook.dates_of(series).items())
    with fold:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            widgets.select("From", {None: "The start", **dates}, view.spent_from, view.setter("spent_from"), width=200)
            widgets.select("Up to", {None: "The end", **dates}, view.spent_to, view.setter("spent_to"), width=200)
            item = Returns(start=view.spent_from, end=view.spent_to)
            report_item.buttons(item)
        try:
            answer = workspace.cached(item, lambda: item.answer(Context(model, ui.require_study())))
        except MlrError as error:
            ui.write(error.sentence)
        else:
            ui.write(answer.sentence)
            plain_table.show(answer.tables[0])
