"""The live model of the Selection page: one component, so that a click costs the same with 5 terms or 80."""

import json
from collections.abc import Iterable
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import browser_code, channel, ui, widgets
from mlr_app.state import session
from mlr_app.state.workspace import Next, Workspace
from mlr_app.views.selection import pending, switch_tools, term_table
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.choices.expressions import ExpressionError
from mlr_core.data import capabilities
from mlr_core.explaining import shape_sentence
from mlr_core.project import building, term_edits
from mlr_core.project.term_edits import Edit

KEY = "switchboard"
_SEEN = "switchboard_seen"
_MENU = "switchboard_menu"
_FAULT = "switchboard_fault"
_LEAVE = "switchboard_leave"
_CHANGED = "switchboard_changed"
_LOOKING = "Looking for better terms…"
_ROBUST_CELLS_AT_ONCE = 500_000
"""Past this many rows times columns, a flip shows its estimates first and their robust errors after."""
_HTML = browser_code.read("switchboard.html")
_CSS = browser_code.read("switchboard.css")
_JS = browser_code.script("model_bar.js", "switchboard.js")

Action = dict[str, Any]


@st.fragment
def show() -> None:
    """Until what needs the rows has come, the browser asks again and again, which reruns only this."""
    workspace = session.current()
    state = st.session_state
    if state.pop(_LEAVE, False):
        ui.go_to("assumptions")
    if (study := workspace.study) is None or state.pop(_CHANGED, False):
        st.rerun()
    with ui.refusals_shown():
        found = pending.arrived(workspace, study) if workspace.opened.model else pending.Arrived("", "")
        content = term_table.content(study, workspace.study_before, switch_tools.search_news(workspace), found.review)
        content |= _offers(workspace, study, found)
        content |= {"seen": state.get(_SEEN, 0), "fault": state.get(_FAULT), "complete": found.complete}
        # A registration lasts only as long as one Streamlit runtime, so it is not made at import.
        component = st.components.v2.component(KEY, html=_HTML, css=_CSS, js=_JS)
        # As text, or Streamlit would search it for DataFrames.
        data = json.dumps(content, ensure_ascii=False)
        component(key=KEY, data=data, on_actions_change=_take, on_waiting_change=lambda: None)


@channel.answer
def flipped(workspace: Workspace, asked: dict[str, Any]) -> dict[str, Any] | None:
    """The table as it will be after some flips, in half the time that a run of the page takes to bring it."""
    if (study := workspace.study) is None:
        return None
    for flip in asked["flips"]:
        before = study
        study = study.with_recipe(study.switched(flip["term"], flip["on"]))
    in_view = term_table.InView(asked["opened"], asked["brief"])
    content = term_table.content(study, before, None, None, in_view, tested=not _errors_are_slow(study))
    return content | {"formula": building.formula_in(study), "suggestions": [], "advice": _LOOKING, "complete": False}


def _errors_are_slow(study: Study) -> bool:
    cells = study.factor.rows * len(study.design.columns)
    has_rows = capabilities.supports("robust_errors", study)
    return has_rows and study.recipe.modelling.se != "classical" and cells > _ROBUST_CELLS_AT_ONCE


def _offers(workspace: Workspace, study: Study, found: pending.Arrived) -> dict[str, Any]:
    editable = workspace.table is not None
    name = st.session_state.get(_MENU) or ""
    offers: dict[str, Any] = {"formula": building.formula_in(study), "editable": editable, "suggestions": []}
    if isinstance(found.suggestions, list):
        offers["suggestions"] = [
            {"label": each.label, "gain": f"miss −{text.number(each.gain, 3)}", "hint": f"{each.term}. {each.sentence}"}
            for each in found.suggestions
        ]
        offers["advice"] = "" if found.suggestions else "No one change would clearly cut the miss on new rows."
    else:
        offers["advice"] = _LOOKING if found.suggestions is None else found.suggestions
    offers["edits"] = _listed(term_edits.for_model(workspace.opened)) if editable else []
    if editable and name in study.candidates:
        model = workspace.opened.model
        edits = term_edits.for_term(workspace.opened, name)
        offers["menu"] = {"term": name, "about": shape_sentence(model, name) if model else "", "edits": _listed(edits)}
    return offers | {"optimistic": study.recipe.modelling.selected and workspace.opened.model is not None}


def _listed(edits: Iterable[Edit]) -> list[dict[str, Any]]:
    return [{"label": each.label, "choices": each.choices, "start": each.start} for each in edits]


def _take() -> None:
    for action in st.session_state[KEY].actions or ():
        if action["id"] > st.session_state.get(_SEEN, 0):
            st.session_state[_SEEN] = action["id"]
            act(action)


def act(action: Action) -> None:
    """What the user did in the component. It names things, so one that came too late finds nothing to change."""
    workspace = session.current()
    state = st.session_state
    term = action.get("term")
    state[_MENU] = state[_FAULT] = None
    state[_CHANGED] = state.get(_CHANGED) or action.get("kind") not in ("menu", "check")
    if (study := workspace.study) is None:
        return
    match action.get("kind", "flip"):
        case "flip":
            flip = partial(study.switched, action["term"], action["on"])
            widgets.attempt(flip, f"{term}: {'on' if action['on'] else 'off'}")
        case "menu":
            state[_MENU] = term
        case "edit" if term is None or term in study.candidates:
            edits = term_edits.for_term(workspace.opened, term) if term else term_edits.for_model(workspace.opened)
            if edit := next((each for each in edits if each.label == action["label"]), None):
                done = " ".join(filter(None, [edit.label, action.get("answer")]))
                widgets.attempt(partial(edit.made, action.get("answer")), f"{term}: {done}" if term else done)
        case "suggestion":
            offered = pending.arrived(workspace, study, start=False).suggestions
            recipes = {each.label: each.recipe for each in offered} if isinstance(offered, list) else {}
            widgets.attempt(partial(recipes.get, action["label"]), action["label"])
        case "formula":
            widgets.attempt(partial(_typed, workspace, action["typed"], action["id"]), "Type a formula")
        case "planned":
            workspace.apply(building.declared_planned(workspace.project), "Declare the model as planned")
        case "check":
            workspace.view.check = action["name"]
            state[_LEAVE] = True


def _typed(workspace: Workspace, formula: str, number: int) -> Next | None:
    """A refusal stands at the box, which keeps what was typed."""
    try:
        return building.with_typed(workspace.opened, formula)
    except MlrError as error:
        st.session_state[_FAULT] = {"id": number, "message": error.sentence, "at": None}
        if isinstance(error, ExpressionError) and error.typed and error.typed in formula:
            st.session_state[_FAULT]["at"] = formula.rindex(error.typed) + error.at
        return None
