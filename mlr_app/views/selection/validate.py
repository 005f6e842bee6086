"""The Validate tab: is this model luck?"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import on_request, plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import prediction_error
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.charts import validation as charts
from mlr_core.choices.recipe import Recipe
from mlr_core.data import capabilities
from mlr_core.data.splitting import Splitter
from mlr_core.exports.validation_tables import table_of
from mlr_core.validation import Cost, Validation, confirm
from mlr_core.validation.holding_out import TEST_SHARE, resplit
from mlr_core.validation.suite import PARTS

CHARTS: dict[str, Callable[[Any], Any]] = {
    "cross_validation": charts.cross_validation_chart,
    "stability": charts.stability_chart,
    "noise": charts.noise_chart,
}


def render(workspace: Workspace) -> None:
    """Draw the Validate tab: the hold-out controls, and a section for each kind of validation."""
    study = ui.require_study()
    try:
        study.fit()
    except MlrError as error:
        ui.caption(f"There is no model to validate yet. {error.sentence}")
        return
    cost = Cost(study)
    if refusal := capabilities.why_not("validation", study):
        ui.caption(refusal)
    else:
        _hold_out_controls(study)
    for part in ["sensitivity"] if refusal else PARTS:
        with st.container(border=True, key=f"validate_{part}"):
            _show_section(workspace, cost, part)


def _hold_out_controls(study: Study) -> None:
    """Draw the button that holds rows out, or the controls of the split that exists."""
    choices, search = study.recipe.preparing, study.recipe.modelling.search

    def with_seed(seed: int) -> Recipe:
        return resplit(study.with_recipe(study.recipe.with_preparing(seed=seed)), choices.test_size)

    with st.container(horizontal=True, vertical_alignment="bottom", key="hold_out_controls"):
        if choices.test_size is None:
            and_search = " and search again" if search else ""
            label = f"Hold out {text.percent(TEST_SHARE)}{and_search}"
            widgets.button(label, partial(resplit, study, TEST_SHARE), key="hold_out", icon=":material/call_split:")
            ui.caption("Held-out rows have no say in the model, so they can test it.")
            return
        share_box = partial(widgets.number, min_value=1, max_value=99, step=5, width=150)
        percent = min(max(round(100 * choices.test_size), 1), 99)
        share_box("Held out (%)", percent, lambda percent: resplit(study, percent / 100))
        if not Splitter.while_preparing(choices).in_time:
            widgets.number("Seed", choices.seed, with_seed, min_value=0, width=150)
        widgets.button("Fit on all rows again", partial(resplit, study, None, keep_hand_switches=True))
        ui.caption(f"{text.count(study.prepared.counts.test, 'row')} held out. Predict shows how they come out.")


def _show_section(workspace: Workspace, cost: Cost, part: str) -> None:
    """Draw one kind of validation: its result and chart, or the button that runs it if it is slow."""
    recipe = workspace.recipe
    title, question, run = PARTS[part]
    words, *picture = st.columns([2, 3] if part in CHARTS else 1, gap="medium")
    with words:
        st.markdown(f"**{title}** &ensp;{question}")
        if part == "confirmation" and not (recipe.preparing.test_size and recipe.modelling.confirmed):
            _offer_confirmation(workspace, cost.study)
            return
        if part == "cross_validation" and not prediction_error.is_ready(workspace, cost.study.model):
            return
        try:
            # The predictions of cross-validation are those behind the prediction error, so they are at hand.
            seconds = (lambda: 0.0) if part == "cross_validation" else partial(getattr, cost, part)
            key = _key(workspace, part)
            result = on_request.result(workspace, key, f"Run {title.lower()}", seconds, partial(run, cost.study))
        except MlrError as error:
            ui.caption(error.sentence)
            return
        if result is None:
            return
        ui.write(result.sentence)
        if part not in CHARTS and (table := table_of(result)):
            plain_table.show(table)
        ui.caption(result.method)
        ui.notes(result.notes)
    if part in CHARTS:
        with picture[0]:
            ui.show_chart(CHARTS[part](result), key=f"validate_chart_{part}")


def finished(workspace: Workspace) -> Validation | None:
    """Collect the parts that this tab has already run for the current recipe, or None if there are none."""
    results = {part: workspace.peek(_key(workspace, part), upto="preparing") for part in PARTS}
    return Validation({}, **results) if any(results.values()) else None


def _key(workspace: Workspace, part: str) -> Hashable:
    """Return the cache key of one part. A look at the held-out rows changes only that of confirmation."""
    modelling = workspace.recipe.modelling
    return "validate", part, modelling if part == "confirmation" else modelling.but(confirmed=None)


def _offer_confirmation(workspace: Workspace, study: Study) -> None:
    """Offer a button for confirmation, which never runs unasked because only the first look is valid."""
    if study.recipe.preparing.test_size is None:
        ui.write("Rows that had no say in choosing the terms give valid p-values, but no rows are held out.")
        return
    ui.write(
        f"Refit these terms on the {text.count(study.prepared.counts.test, 'held-out row')}. "
        "Settle the model first: those p-values are valid once, and optimistic for any model chosen afterwards."
    )
    look = partial(_look_at_held_out, workspace, study)
    widgets.button("Show the held-out p-values", look, key="look", icon=":material/visibility:")


def _look_at_held_out(workspace: Workspace, study: Study) -> None:
    """Run the confirmation on the held-out rows, and record that they have been seen."""
    result = confirm(study)  # a refusal shows nothing, so it must not count as a look
    workspace.record_look()
    workspace.cached(_key(workspace, "confirmation"), lambda: result, upto="preparing")
