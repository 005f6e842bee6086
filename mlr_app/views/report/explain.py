"""What the model says: in words, in charts, and in the classic tables."""

import streamlit as st

from mlr_app import browser_code, ui, widgets
from mlr_app.components import plain_table, report_item
from mlr_app.state.workspace import Workspace
from mlr_app.views.report import drivers, groups, mediation
from mlr_core import explaining
from mlr_core.analysis.model import Model
from mlr_core.charts.explaining import coefficient_chart, effect_chart, shares_chart
from mlr_core.data import capabilities
from mlr_core.explaining import tables
from mlr_core.exports.items.effects import EffectPlot
from mlr_core.model.printing import naming

_STYLE = browser_code.style("explain.css")
_ROWS_IN_VIEW = 10


def render(workspace: Workspace, model: Model) -> None:
    """Draw the tabs that explain the model."""
    panels = {
        "Drivers": drivers.render,
        "Effect plots": _show_effects,
        "Coefficients": _show_coefficients,
        "Compare groups": groups.render,
        **({"Mediation": mediation.render} if mediation.applies(model) else {}),
        f"{'ANOVA' if capabilities.supports('sums_of_squares', model) else 'Tests'} and summary": _show_classic_tables,
    }
    st.html(_STYLE)
    with ui.open_tab(panels, "explain_tab") as title:
        panels[title](workspace, model)


def _shares(workspace: Workspace, model: Model) -> explaining.Shares:
    return workspace.cached(("shares of R²", model.labels), lambda: explaining.r2_shares(model))


def _show_coefficients(workspace: Workspace, model: Model) -> None:
    """Draw each coefficient in words, and folded under that the charts of the terms."""
    _show_words(workspace, model)
    if not model.terms:
        return
    charts = st.expander(
        "Coefficient plot, and each term's share", key="term_charts", on_change="rerun", type="compact"
    )
    if charts.open:
        with charts:
            _show_importance(workspace, model)


def _show_words(workspace: Workspace, model: Model) -> None:
    """Draw the table that says each term's effect in words."""
    table = workspace.cached(("in words", model.labels), lambda: tables.words_table(model))
    with st.container(key="in_words"):
        plain_table.show(table)
    if len(table) > _ROWS_IN_VIEW:
        ui.caption(f"The table has {len(table):,} rows; scroll it to see them all.")
    relabel = naming.relabelling(model)
    ui.notes((relabel(note) for note in model.notes if note not in table.notes), "on the model")


def _show_importance(workspace: Workspace, model: Model) -> None:
    """Draw the coefficients with their intervals, beside the shares of R²."""
    shares = _shares(workspace, model)
    left, right = st.columns(2, gap="medium")
    with left:
        standardise = workspace.view.standardise
        ui.show_chart(coefficient_chart(model, shares, standardise), "coefficient_chart")
        widgets.toggle("Standardise", standardise, workspace.view.setter("standardise"))
        ui.caption(
            "Numbers count in standard deviations from their means, so they can be compared; dummies stay 0 or 1."
            if standardise
            else "Each coefficient is in its own term's units, so a larger one need not matter more."
        )
    with right:
        ui.show_chart(shares_chart(shares), "shares_chart")
        ui.caption(shares.method)


def _show_effects(workspace: Workspace, model: Model) -> None:
    """Draw the prediction along one input, with a line for each value of an input that it interacts with."""
    partners = explaining.effect_inputs(model)
    if not partners:
        ui.caption(drivers.NO_TERMS)
        return
    names = [driver.input.name for driver in drivers.drivers_of(workspace, model).ranked]
    name, by = workspace.view.effect
    choose = workspace.view.setter("effect")
    name = name if name in names else names[0]
    by = by if by in partners[name] else next(iter(partners[name]), None)
    effect = explaining.effect(model, name, by)
    controls, picture = st.columns([1, 3], gap="medium")
    with controls:
        widgets.select(
            "Effect of", {column: model.labels.name(column) for column in names}, name, lambda new: choose((new, None))
        )
        if partners[name]:
            others = {column: model.labels.name(column) for column in partners[name]}
            widgets.select("A line for each", others, by, lambda new: choose((name, new)))
        chart = effect_chart(effect)
        report_item.buttons(EffectPlot(about=name, by=by), chart)
        ui.caption(effect.caption)
    with picture:
        ui.show_chart(chart, "effect_chart")


def _show_classic_tables(workspace: Workspace, model: Model) -> None:
    plain_table.show(tables.terms_table(model))
    summary = workspace.cached("classic summary", lambda: explaining.classic_summary(model))
    st.code(summary, language=None, height=600 if summary.count("\n") > 40 else "content")
