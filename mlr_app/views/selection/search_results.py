"""What a search found: its path with the table at each step, or the best models."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.selection import Selection, Subsets, tables
from mlr_core.base import text
from mlr_core.base.errors import TooFewRowsError

_STEPS_IN_VIEW = 9


def show(workspace: Workspace, selection: Selection) -> None:
    with st.container(border=True, key="search_result"):
        st.markdown(f"**{text.for_markdown(selection.summary)}**")
        if selection.subsets:
            _subsets(selection, selection.subsets)
        else:
            _path(workspace, selection)
        if selection.penalties is not None:
            from mlr_core.charts.selection import penalty_chart

            ui.show_chart(penalty_chart(selection.penalties), "penalty_chart")
        ui.notes([note for note in selection.notes if note != selection.ending], "on this search")


def _path(workspace: Workspace, selection: Selection) -> None:
    last = len(selection.steps)
    adopted = workspace.recipe.modelling.search
    start = last if adopted is None or adopted.steps is None else adopted.steps
    at = min(workspace.view.steps.get(selection.search, start), last)

    def go(step: int) -> None:
        workspace.view.steps = {selection.search: step}

    lines = [f"Start with {text.count(len(selection.start), 'term') if selection.start else 'no term'}."]
    lines += [f"{number}. {step.sentence}" for number, step in enumerate(selection.steps, 1)]
    steps, table = st.columns(2, gap="medium")
    with steps:
        with st.container(horizontal=True, gap="xsmall", key="stepping"):
            widgets.button("Previous", partial(go, at - 1), icon=":material/chevron_left:", disabled=at == 0)
            widgets.button("Next", partial(go, at + 1), icon=":material/chevron_right:", disabled=at == last)
            _adopt(selection, at)
        with st.container(height=300 if last >= _STEPS_IN_VIEW else "content", border=False):
            shown = [text.for_markdown(line) for line in lines]
            radio = partial(st.radio, options=range(last + 1), format_func=shown.__getitem__)
            widgets.bound(radio, "Step", at, go, key="search_step", label_visibility="collapsed")
        ui.caption(selection.ending)
    with table:
        ui.write(f"After step {at} of {last}. {selection.steps[at - 1].sentence}" if at else "At the start.")
        try:
            plain_table.show(tables.step_table(selection, at))
        except TooFewRowsError as error:
            ui.caption(error.sentence)


def _adopt(selection: Selection, step: int) -> None:
    in_use = selection.terms_at(step) == ui.require_study(rows=False).current_terms
    adopt = partial(selection.recipe_at, step)
    hint = "This is the current model." if in_use else None
    widgets.button("Use this step", adopt, undo=f"Step {step} of the search", disabled=in_use, help=hint)


def _subsets(selection: Selection, subsets: Subsets) -> None:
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
