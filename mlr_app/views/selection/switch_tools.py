"""The buttons above the Selection page's table, and the notes below it."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlr_app import ui, widgets
from mlr_app.components import all_rows, event
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import auto, named_models, search_runs, term_table
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.selection.tables import path_sentence
from mlr_core.analysis.study import Study
from mlr_core.choices import transforms
from mlr_core.choices.recipe import Recipe, Search, editing


def toolbar(workspace: Workspace, study: Study) -> DeltaGenerator:
    """Draw the buttons above the table, and return their container for `offers` to add to later."""
    bar = st.container(horizontal=True, gap="xsmall", vertical_alignment="center")
    with bar:
        auto.button(workspace, study)
        _search_button(workspace, study)
        terms_on = len(study.current_terms)
        widgets.button(
            "All on",
            partial(_with_all_switched, workspace, True),
            undo="All terms on",
            disabled=terms_on == len(study.terms),
        )
        widgets.button(
            "All off", partial(_with_all_switched, workspace, False), undo="All terms off", disabled=not terms_on
        )
        options = st.popover("Options", icon=":material/tune:", key="table_options", on_change="rerun")
        if options.open:
            with options, st.container(width=420):
                _show_options(workspace, study)
        named_models.bar(workspace)
    return bar


def _search_button(workspace: Workspace, study: Study) -> None:
    """Draw the button for backward elimination, or for forward selection where that cannot start."""
    on = [study.candidates[name] for name in study.current_terms]
    coefficients = 1 + sum(len(candidate.places) for candidate in on)
    can_eliminate = bool(on) and study.factor.rows > coefficients
    label = "Backward elimination" if can_eliminate else "Forward selection"
    locked = search_runs.choices_of(workspace).keep
    wanted = Search(method="backward" if can_eliminate else "forward", alpha=study.recipe.modelling.alpha, keep=locked)
    widgets.button(label, partial(search_runs.run, workspace, wanted), key="quick_search")


def _with_all_switched(workspace: Workspace, on: bool) -> Recipe:
    """Return the recipe with every term switched on, or off."""
    study = ui.require_study(rows=False)
    # Taking every column as it stands is no selection, unless the user wrote the terms.
    chosen = not on or study.recipe.preparing.names_terms
    return workspace.recipe.with_modelling(off=() if on else tuple(study.terms), by_hand=chosen, search=None)


def _show_options(workspace: Workspace, study: Study) -> None:
    """Draw the menu for the target, the significance level and the intercept."""
    choices = workspace.recipe.modelling
    if workspace.table is not None:
        with st.container(horizontal=True):
            _choose_target(workspace, study)
        event.choose(workspace, study, "table")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        level = {"key": "table_alpha", "step": 0.01, "format": "%g"}
        widgets.number(
            "Significance level", choices.alpha, lambda alpha: workspace.recipe.with_modelling(alpha=alpha), **level
        )
        widgets.toggle(
            "Intercept",
            choices.intercept,
            lambda on: workspace.recipe.with_modelling(intercept=on),
            key="table_intercept",
        )
    if workspace.table is not None:
        ui.link("assumptions", "Standard errors and weights are on Assumptions")


def _choose_target(workspace: Workspace, study: Study) -> None:
    target = study.target
    usable = [
        name for name, kind in study.source.kinds.items() if kind in ("number", "category") or name == target.column
    ]
    widgets.select("Target", usable, target.column, lambda name: workspace.opened.with_target(name), key="table_target")
    if study.design.event is not None:
        return
    forms = {None: "As it is"} | {
        name: transform.label(target.column) for name, transform in transforms.FOR_TARGET.items()
    }
    widgets.select("Its transform", forms, target.transform, widgets.edit(editing.with_transform, target.column))


def offers(workspace: Workspace, study: Study) -> None:
    """Draw the toolbar's occasional items: a finished search, p-values to compute, rows to win back."""
    if (job := search_runs.job_of(workspace)) and job.result.done():
        ui.caption("A search has ended; its result waits under Search.", width="content")
    if term_table.entering_waits(study):
        reason = "With robust errors each one takes a pass over the rows."
        widgets.button("Compute p-values to enter", partial(term_table.compute_entering, study), help=reason)
    if model := workspace.opened.model:
        all_rows.button(workspace, model)


def _standing_search(workspace: Workspace) -> Selection | None:
    """The search whose answer the switches still show."""
    return None if workspace.recipe.modelling.by_hand else search_runs.latest(workspace)


def search_news(workspace: Workspace) -> str | None:
    """Return a sentence on the search that set the switches, or None if they were set otherwise."""
    selection = _standing_search(workspace)
    return path_sentence(selection) if selection else auto.news(workspace)


def notes(workspace: Workspace, study: Study) -> None:
    """Draw the notes on the search, the model and its data, if there are any."""
    model = workspace.opened.model
    selection = _standing_search(workspace)
    search_notes = selection.notes if selection else ()
    model_notes = study.notes(model) if model else study.prepared.notes
    ui.notes([*search_notes, *model_notes], "on this model and its data")
