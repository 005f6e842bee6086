"""Interactions and powers: adding one, and the list of those added."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.recipe import Recipe, Term, Variable, editing

POWERS = {2: "Square", 3: "Cube", 4: "Fourth power"}
MOST_PARTS = 3


def popover(workspace: Workspace) -> None:
    place = st.popover("Add an interaction or a power", icon=":material/add:", key="add_term", on_change="rerun")
    if place.open:
        with place, st.container(width=420):
            _builder(workspace)


def _builder(workspace: Workspace) -> None:
    codings = {coding.variable.name: coding for coding in workspace.prepared.design.codings}
    picked = [name for name in workspace.view.parts if name in codings]
    parts = [editing.as_asked(workspace.recipe.preparing, codings[name].variable) for name in picked]
    ui.caption("Pick two or three if the effect of one depends on the others; pick one number for a power of it.")
    # The buttons stand above the list, which stays open and would cover them.
    with st.container(horizontal=True, gap="xsmall"):
        if len(parts) == 1 and not codings[picked[0]].levels:
            for power, words in POWERS.items():
                widgets.button(
                    words, partial(_add, workspace, [parts[0].but(power=power)]), undo=f"{words} of {picked[0]}"
                )
        else:
            label = f"Add {':'.join(picked) if len(parts) > 1 else 'the interaction'}"
            add = partial(_add, workspace, parts)
            widgets.button(label, add, key="add_interaction", type="primary", disabled=len(parts) < 2)
    remember = workspace.view.setter("parts")
    widgets.multiselect("Made of", [*codings], picked, remember, max_selections=MOST_PARTS, placeholder="Pick some")


def _add(workspace: Workspace, parts: list[Variable]) -> Recipe:
    workspace.view.parts = ()
    st.session_state["add_term"] = False
    return editing.with_term(workspace.recipe, Term.over(*parts))


def listed(workspace: Workspace) -> None:
    if added := editing.added_terms(workspace.recipe.preparing):
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            st.caption("Added terms", width="content")
            for term in added:
                name = editing.as_fitted(workspace.recipe.preparing, term).name
                widgets.button(
                    name,
                    widgets.edit(editing.without_term, term),
                    undo=f"Remove {name}",
                    key=f"remove term {term.name}",
                    icon=":material/close:",
                    icon_position="right",
                    size="small",
                )
