"""What a search found: its path with the table at each step, or the best models."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.selection import Selection, Subsets, tables
from mlr_core.base import text
from mlr_core.base.errors import TooManyTermsError

_STEPS_IN_VIEW = 9


def show(workspace: Workspace, selection: Selection) -> None:
    """Draw a search's summary, its path or best subsets, and its notes."""
    with st.container(border=True, key="search_result"):
        st.markdown(f"**{text.for_markdown(selection.summary)}**")
        if selection.subsets:
            _show_subsets(selection, selection.subsets)
        else:
            _show_path(workspace, selection)
        if selection.penalties is not None:
            from mlr_core.charts.selection import penalty_chart

            ui.show_chart(penalty_chart(selection.penalties), "penalty_chart")
        ui.notes([note for note in selection.notes if note != selection.ending], "on this search")


def _show_path(workspace: Workspace, selection: Selection) -> None:
    """Draw the list of a stepwise search's steps, and beside it the table of terms at the chosen step."""
    last_step = len(selection.steps)
    adopted = workspace.recipe.modelling.search
    start = last_step if adopted is None or adopted.steps is None else adopted.steps
    chosen_step = min(workspace.view.steps.get(selection.search, start), last_step)

    def go_to_step(step: int) -> None:
        workspace.view.steps = {selection.search: step}

    lines = [f"Start with {text.count(len(selection.start), 'term') if selection.start else 'no term'}."]
    lines += [f"{number}. {step.sentence}" for number, step in enumerate(selection.steps, 1)]
    steps_column, table_column = st.columns(2, gap="medium")
    with steps_column:
        with st.container(horizontal=True, gap="xsmall", key="stepping"):
            widgets.button(
                "Previous",
                partial(go_to_step, chosen_step - 1),
                icon=":material/chevron_left:",
                disabled=chosen_step == 0,
            )
            widgets.button(
                "Next",
                partial(go_to_step, chosen_step + 1),
                icon=":material/chevron_right:",
                disabled=chosen_step == last_step,
            )
            _use_step_button(selection, chosen_step)
        with st.container(height=300 if last_step >= _STEPS_IN_VIEW else "content", border=False):
            shown = [text.for_markdown(line) for line in lines]
            radio = partial(st.radio, options=range(last_step + 1), format_func=shown.__getitem__)
            widgets.bound(radio, "Step", chosen_step, go_to_step, key="search_step", label_visibility="collapsed")
        ui.caption(selection.ending)
    with table_column:
        ui.write(
            f"After step {chosen_step} of {last_step}. {selection.steps[chosen_step - 1].sentence}"
            if chosen_step
            else "At the start."
        )
        try:
            plain_table.show(tables.step_table(selection, chosen_step))
        except TooManyTermsError as error:
            ui.caption(error.sentence)


def _use_step_button(selection: Selection, step: int) -> None:
    """Draw the button that makes this step's model the current one."""
    in_use = selection.terms_at(step) == ui.require_study(rows=False).current_terms
    adopt = partial(selection.recipe_at, step)
    hint = "This is the current model." if in_use else None
    widgets.button("Use this step", adopt, undo=f"Step {step} of the search", disabled=in_use, help=hint)


def _show_subsets(selection: Selection, subsets: Subsets) -> None:
    """Draw the ranking of the best subsets, and the chart of the best model of each size."""
    from mlr_core.charts.selection import by_size_chart

    ui.write(selection.ending)
    table, chart = st.columns(2, gap="medium")
    with table:
        plain_table.show(tables.ranking_table(selection, subsets), lead=True)
    with chart:
        ui.show_chart(by_size_chart(subsets, selection.search.measure), "by_size_chart")
        models = tables.subset_names(selection, subsets)
        current = ui.require_study(rows=False).current_terms
        widgets.select("Use a model", models, current, selection.recipe_for, undo="Model from the search")
