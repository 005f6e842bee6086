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
from mlr_core.project.edit import Edit

KEY = "switchboard"
# Keys of the session state.
_SEEN = "switchboard_seen"  # the id of the last action handled
_MENU = "switchboard_menu"  # the term whose menu is open
_FAULT = "switchboard_fault"  # the refusal of a typed formula
_LEAVE = "switchboard_leave"  # a check's chip was clicked, so Assumptions opens
_CHANGED = "switchboard_changed"  # the model changed, so the whole page reruns

_LOOKING = "Looking for better terms…"
_ROBUST_CELLS_AT_ONCE = 500_000
"""Past this many rows times columns, a flip shows its estimates first and their robust errors after."""
_HTML = browser_code.read("switchboard.html")
_CSS = browser_code.read("switchboard.css")
_JS = browser_code.script("model_bar.js", "switchboard.js")

Action = dict[str, Any]


@st.fragment
def show() -> None:
    """Draw the switchboard. Until the background results have come, the browser reruns this fragment alone."""
    workspace = session.current()
    state = st.session_state
    if state.pop(_LEAVE, False):
        ui.go_to("assumptions")
    if (study := workspace.study) is None or state.pop(_CHANGED, False):
        st.rerun()
    with ui.refusals_shown():
        arrived = pending.arrived(workspace, study) if workspace.opened.model else pending.Arrived("", "", "")
        news = switch_tools.search_news(workspace)
        content = term_table.content(study, workspace.study_before, news, arrived.review, error=arrived.error)
        content |= _offers(workspace, study, arrived)
        content |= {"seen": state.get(_SEEN, 0), "fault": state.get(_FAULT), "complete": arrived.complete}
        # A registration lasts only as long as one Streamlit runtime, so it is not made at import.
        component = st.components.v2.component(KEY, html=_HTML, css=_CSS, js=_JS)
        # As text, or Streamlit would search it for DataFrames.
        data = json.dumps(content, ensure_ascii=False)
        component(key=KEY, data=data, on_actions_change=_take_actions, on_waiting_change=lambda: None)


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
    """Return whether robust standard errors would hold up the answer to a flip."""
    cells = study.factor.rows * len(study.design.columns)
    has_rows = capabilities.supports("robust_errors", study)
    return has_rows and study.recipe.modelling.se != "classical" and cells > _ROBUST_CELLS_AT_ONCE


def _offers(workspace: Workspace, study: Study, arrived: pending.Arrived) -> dict[str, Any]:
    """Return what the component offers beside the table: the formula, suggestions, edits and a term's menu."""
    editable = workspace.table is not None
    name = st.session_state.get(_MENU) or ""
    offers: dict[str, Any] = {"formula": building.formula_in(study), "editable": editable, "suggestions": []}
    if isinstance(arrived.suggestions, list):
        offers["suggestions"] = [
            {
                "label": suggestion.label,
                "gain": f"{study.family.measure_label} −{text.number(suggestion.gain, 3)}",
                "hint": f"{suggestion.term}. {suggestion.sentence}",
            }
            for suggestion in arrived.suggestions
        ]
        offers["advice"] = "" if arrived.suggestions else "No one change would clearly cut the error on new rows."
    else:
        offers["advice"] = _LOOKING if arrived.suggestions is None else arrived.suggestions
    offers["edits"] = _edits_as_json(term_edits.for_model(workspace.opened)) if editable else []
    if editable and name in study.candidates:
        model = workspace.opened.model
        edits = term_edits.for_term(workspace.opened, name)
        offers["menu"] = {
            "term": name,
            "about": shape_sentence(model, name) if model else "",
            "edits": _edits_as_json(edits),
        }
    return offers | {"optimistic": study.recipe.modelling.selected and workspace.opened.model is not None}


def _edits_as_json(edits: Iterable[Edit]) -> list[dict[str, Any]]:
    return [{"label": edit.label, "choices": edit.choices, "start": edit.start, "about": edit.about} for edit in edits]


def _take_actions() -> None:
    """Carry out the actions that the component has sent and that have not been handled yet."""
    sent = st.session_state.get(KEY)  # "Forget my data" may have emptied the state since
    for action in (sent and sent.actions) or ():
        if action["id"] > st.session_state.get(_SEEN, 0):
            st.session_state[_SEEN] = action["id"]
            act(action)


def act(action: Action) -> None:
    """Carry out one action from the component. Actions name their terms, so a stale one changes nothing."""
    workspace = session.current()
    state = st.session_state
    term = action.get("term")
    state[_MENU] = None
    state[_FAULT] = None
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
            edit = next((edit for edit in edits if edit.label == action["label"]), None)
            if edit:
                answer = action.get("answer")
                undo_label = f"{edit.label} {answer}" if answer else edit.label
                widgets.attempt(partial(edit.made, answer), f"{term}: {undo_label}" if term else undo_label)
        case "suggestion":
            offered = pending.arrived(workspace, study, start=False).suggestions
            recipes = (
                {suggestion.label: suggestion.recipe for suggestion in offered} if isinstance(offered, list) else {}
            )
            widgets.attempt(partial(recipes.get, action["label"]), action["label"])
        case "formula":
            widgets.attempt(partial(_with_typed_formula, workspace, action["typed"], action["id"]), "Type a formula")
        case "planned":
            workspace.apply(building.declared_planned(workspace.project), "Declare the model as planned")
        case "check":
            workspace.view.check = action["name"]
            state[_LEAVE] = True


def _with_typed_formula(workspace: Workspace, formula: str, action_id: int) -> Next | None:
    """Return the project with a typed formula. A refusal is shown at the box, which keeps what was typed."""
    try:
        return building.with_typed(workspace.opened, formula)
    except MlrError as error:
        st.session_state[_FAULT] = {"id": action_id, "message": error.sentence, "at": None}
        if isinstance(error, ExpressionError) and error.typed and error.typed in formula:
            st.session_state[_FAULT]["at"] = formula.rindex(error.typed) + error.at
        return None
