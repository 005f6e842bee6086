"""Where the model is wrong on rows that it was not fitted on, and which rows stand out."""

from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid, plain_table, report_item
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import cut_off, results, scored_amounts
from mlr_app.views.selection import prediction_error
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.data import capabilities
from mlr_core.data.preparing.ledger import HELD_OUT
from mlr_core.explaining import outcomes
from mlr_core.exports.items.misses import ErrorsByGroup, Standouts
from mlr_core.exports.scoring import Scored, Scoring
from mlr_core.exports.standout_rows import standout_rows
from mlr_core.exports.tables import csv_bytes
from mlr_core.project import cases
from mlr_core.validation.holding_out import SWITCHED_BEFORE_SPLIT

_RANKINGS = {"difference": "In the target's units", "percent": "In percent"}
_MOST_STANDOUTS = 200
_NO_ERRORS = "No row can be predicted without having been fitted, so there is no error to show."


def render(workspace: Workspace, model: Model) -> None:
    """Draw the tab "Where is it wrong?", with its own tabs for errors, standouts and held-out rows."""
    if workspace.table is None:
        ui.write("This model was opened without its data. To test it, score a file that also holds the target.")
        return
    panels = {"Errors": _show_errors, "Who stands out?": _show_standouts}
    if capabilities.supports("cut_off", model):
        panels = {"Cut-off": _show_cut_off, **panels}
    if model.recipe.preparing.test_size is not None:
        panels["Held-out rows"] = _show_held_out
    with ui.open_tab(panels, "misses_tab") as title:
        panels[title](workspace, model)


def _score_held_out(workspace: Workspace, model: Model) -> tuple[Scoring, Scored]:
    """Return the predictions for the held-out rows, with the scoring that made them."""
    study = ui.require_study()

    def score() -> tuple[Scoring, Scored]:
        scoring = Scoring(model)
        held_out = study.prepared.rules.fates(study.table.frame) == HELD_OUT
        return scoring, scoring.of_rows(study.table, held_out)

    return results.latest(workspace, "held out", (), score)


def _held_out_caption(model: Model) -> str:
    """Return a caption that says which rows are held out, and whether their figures flatter the model."""
    modelling = model.recipe.modelling
    share = model.recipe.preparing.test_size or 0
    by_hand = modelling.by_hand or modelling.confirmed == SWITCHED_BEFORE_SPLIT
    seen = " Terms were switched by hand. If these rows were in view then, the figures flatter the model."
    return f"On the {text.percent(share)} of the rows that are held out.{seen if by_hand else ''}"


def _is_measured(workspace: Workspace, model: Model) -> bool:
    """Return whether the predictions of left-out rows are at hand. If not, say why in their place."""
    error = prediction_error.of_model(workspace, model)
    if error is None or not error.measured:
        ui.write(prediction_error.MEASURING if error is None else _NO_ERRORS)
        return False
    return True


def _method_caption(model: Model) -> str:
    by_hand = " Terms that were chosen by hand flatter the model." if model.options.by_hand else ""
    return f"Measured by {model.prediction_error.method}.{by_hand}"


def _show_cut_off(workspace: Workspace, model: Model) -> None:
    if _is_measured(workspace, model):
        cut_off.render(workspace, model, _method_caption(model))


def _show_errors(workspace: Workspace, model: Model) -> None:
    """Draw the errors by the levels or ranges of one column, and actual against predicted values."""
    from mlr_core.charts.prediction import actual_against_predicted, errors_chart

    if not _is_measured(workspace, model):
        return
    frame, view = model.rows.block, workspace.view
    compared = model.out_of_sample.predictions.assign(low=float("nan"), high=float("nan"))
    preferred = (view.errors_by, *model.inputs.by_importance, model.target.column)
    by = next(name for name in preferred if name and name in frame)
    errors = workspace.cached(("errors by", by), lambda: model.errors(by))
    ui.write(outcomes.errors_sentence(model, errors, by))
    left, right = st.columns([7, 5], gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            widgets.select("Errors by", frame.columns, by, view.setter("errors_by"), width=260)
            report_item.buttons(ErrorsByGroup(by=by), partial(errors_chart, model, errors, by))
        plain_table.show(outcomes.errors_table(errors, by), lead=True)
        ui.caption(_method_caption(model))
    with right:
        if model.family.gives_probabilities:
            ui.show_chart(errors_chart(model, errors, by), "actual")
        else:
            ui.show_chart(actual_against_predicted(compared, model.target.column), "actual")


def _show_standouts(workspace: Workspace, model: Model) -> None:
    """Draw the rows that lie furthest above and below their predictions."""
    frame, view = model.rows.block, workspace.view
    assert model.source is not None
    text_columns = (name for name, kind in model.source.kinds.items() if kind == "text")
    named_by = view.named_by if view.named_by in frame or view.named_by == "" else next(text_columns, "")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = {"": "Their row number", **{name: name for name in frame.columns}}
        widgets.select("Name the rows by", names, named_by, view.setter("named_by"), width=260)
        ranked_by = "difference"
        if capabilities.supports("percent_misses", model):
            ranked_by = view.ranked_by
            widgets.select("Rank them", _RANKINGS, ranked_by, view.setter("ranked_by"), width=220)
        ranked = workspace.cached(("standouts", named_by), lambda: model.standouts(named_by or None))
        if ranked_by == "percent":
            ranked = ranked.sort_values("percent", ascending=False, kind="stable")
        table = ui.require_table()
        basis = named_by, ranked_by
        ui.download("Download all rows", lambda: csv_bytes(standout_rows(model, table, ranked)), "standouts.csv", basis)
        report_item.buttons(Standouts.of(named_by=named_by or None, ranked_by=ranked_by))
    gaps = ranked[ranked_by]
    number_format = scored_amounts.number_format(ranked.predicted, model.target.column)
    sides = {"above": ranked[gaps > 0], "below": ranked[gaps < 0][::-1]}
    for place, (side, rows) in zip(st.columns(2), sides.items(), strict=True):
        with place:
            st.markdown(f"**{text.for_markdown(outcomes.miss_words(model).standouts_title(side))}**")
            _show_standout_table(model, rows.head(_MOST_STANDOUTS), named_by, number_format)
    ui.caption(outcomes.miss_words(model).standouts_note + _unranked_sentence(model, len(ranked)))


def _unranked_sentence(model: Model, ranked: int) -> str:
    """A sentence on the rows of the data that are not in the ranking; '' if all are."""
    assert model.prepared is not None
    counts = model.prepared.counts
    dropped = sum(counts.dropped.values())
    unpredicted = "too early in time to predict" if model.splitter.in_time else "that it cannot predict"
    reasons = {"left out of the model": dropped, unpredicted: counts.read - dropped - ranked}
    parts = [f"{text.count(rows, 'row')} {reason}" for reason, rows in reasons.items() if rows]
    return f" Not ranked: {text.listing(parts)}." if parts else ""


def _show_standout_table(model: Model, rows: pd.DataFrame, named_by: str | None, number_format: str) -> None:
    column = st.column_config
    config = {name: column.NumberColumn(name.title(), format=number_format) for name in ("actual", "predicted")}
    config["difference"] = column.NumberColumn("Gap", format=number_format)
    config["percent"] = column.NumberColumn("In %", format="%+.1f")
    config["held_out"] = column.CheckboxColumn("Held out")
    if not capabilities.supports("percent_misses", model):
        rows = rows.drop(columns=["actual", "difference", "percent"]).assign(predicted=100 * rows.predicted)
        config["predicted"] = column.NumberColumn(cases.predicted_label(model), format="%.1f%%")
    if named_by:
        rows = rows.astype({"name": "str"})
        config["name"] = column.TextColumn(named_by)
    options = data_grid.grid_options(len(rows), 335)
    rows = rows.rename_axis("Row")
    st.dataframe(rows, column_config=data_grid.with_widths(rows, config), hide_index=bool(named_by), **options)


def _show_held_out(workspace: Workspace, model: Model) -> None:
    ui.caption(_held_out_caption(model))
    results.show(*_score_held_out(workspace, model), "held-out-rows", "held out")
