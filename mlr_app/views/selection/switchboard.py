"""The live model of the Selection page: one component, so that a click costs the same with 5 terms or 80."""

import json
from collections.abc import Iterable
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ASSETS, ui, widgets
from mlr_app.state import session
from mlr_app.state.workspace import Next, Workspace
from mlr_app.views.selection import pending, switch_tools, term_table
from mlr_core import capabilities, text
from mlr_core.errors import MlrError
from mlr_core.explaining import shape_sentence
from mlr_core.expressions import ExpressionError
from mlr_core.project import building, term_edits
from mlr_core.project.term_edits import Edit
from mlr_core.study import Study

KEY = "switchboard"
_SEEN = "switchboard_seen"
_FLIPPED = "switchboard_flipped"
_MENU = "switchboard_menu"
_FAULT = "switchboard_fault"
_LEAVE = "switchboard_leave"
_BEHIND = "switchboard_page_is_behind"
_CATCH_UP = "switchboard_catch_up"
_ROBUST_CELLS_AT_ONCE = 500_000
"""Past this many rows times columns, a flip shows its estimates first and their robust errors after."""
_HTML, _CSS = ((ASSETS / f"switchboard.{kind}").read_text(encoding="utf-8") for kind in ("html", "css"))
_JS = "\n".join((ASSETS / f"{name}.js").read_text(encoding="utf-8") for name in ("model_bar", "switchboard"))

Action = dict[str, Any]


@st.fragment
def show() -> None:
    """A flip reruns only this. Once it is drawn, the browser asks for the rest: the page, and what needs the rows."""
    workspace, state = session.current(), st.session_state
    if state.pop(_LEAVE, False):
        ui.go_to("assumptions")
    if (study := workspace.study) is None or state.pop(_CATCH_UP, False):
        st.rerun()
    with ui.refusals_shown():
        flipped = state.pop(_FLIPPED, None)
        tested = not (flipped and _errors_are_slow(study))
        has_model = not tested or workspace.opened.model is not None
        found = pending.arrived(workspace, study, start=not flipped) if has_model else pending.Arrived("", "")
        news = switch_tools.search_news(workspace)
        in_view = term_table.InView(flipped["opened"], flipped.get("brief", False)) if flipped else term_table.InView()
        content = term_table.content(study, workspace.study_before, news, in_view, found.review, tested)
        content |= _offers(workspace, study, found) | {"seen": state.get(_SEEN, 0), "fault": state.get(_FAULT)}
        # A registration lasts only as long as one Streamlit runtime, so it is not made at import.
        component = st.components.v2.component(KEY, html=_HTML, css=_CSS, js=_JS)
        # As text, or Streamlit would search it for DataFrames.
        data = json.dumps(content | {"complete": found.complete and not state.get(_BEHIND)}, ensure_ascii=False)
        component(key=KEY, data=data, on_flips_change=_take, on_drawn_change=_catch_up)


def _errors_are_slow(study: Study) -> bool:
    cells = study.factor.rows * len(study.fitter.design.columns)
    has_rows = not capabilities.why_not("robust_errors", study.fitter.source)
    return has_rows and study.recipe.modelling.se != "classical" and cells > _ROBUST_CELLS_AT_ONCE


def _offers(workspace: Workspace, study: Study, found: pending.Arrived) -> dict[str, Any]:
    editable, name = workspace.table is not None, st.session_state.get(_MENU) or ""
    offers: dict[str, Any] = {"formula": building.formula_in(study), "editable": editable, "suggestions": []}
    if isinstance(found.suggestions, list):
        offers["suggestions"] = [
            {"label": each.label, "gain": f"miss −{text.number(each.gain, 3)}", "hint": f"{each.term}. {each.sentence}"}
            for each in found.suggestions
        ]
        offers["advice"] = "" if found.suggestions else "No one change would clearly cut the miss on new rows."
    else:
        offers["advice"] = "Looking for better terms…" if found.suggestions is None else found.suggestions
    offers["edits"] = _listed(term_edits.for_model(workspace.opened)) if editable else []
    if editable and name in study.fitter.candidates:
        model, edits = workspace.opened.model, term_edits.for_term(workspace.opened, name)
        offers["menu"] = {"term": name, "about": shape_sentence(model, name) if model else "", "edits": _listed(edits)}
    return offers | {"optimistic": study.recipe.modelling.selected}


def _listed(edits: Iterable[Edit]) -> list[dict[str, Any]]:
    return [{"label": each.label, "choices": each.choices, "start": each.start} for each in edits]


def _catch_up() -> None:
    st.session_state[_CATCH_UP] = st.session_state.pop(_BEHIND, False)


def _take() -> None:
    for action in st.session_state[KEY].flips or ():
        if action["id"] > st.session_state.get(_SEEN, 0):
            st.session_state[_SEEN] = action["id"]
            act(action)


def act(action: Action) -> None:
    """What the user did in the component. It names things, so one that came too late finds nothing to change."""
    workspace, state, term = session.current(), st.session_state, action.get("term")
    state[_MENU] = state[_FAULT] = None
    state[_BEHIND] = state.get(_BEHIND) or action.get("kind") not in ("menu", "check")
    if (study := workspace.study) is None:
        return
    match action.get("kind", "flip"):
        case "flip":
            state[_FLIPPED] = action
            flip = partial(_flipped, workspace, study, action["term"], action["on"])
            widgets.attempt(flip, f"{term}: {'on' if action['on'] else 'off'}")
        case "menu":
            state[_MENU] = term
        case "edit" if term is None or term in study.fitter.candidates:
            edits = term_edits.for_term(workspace.opened, term) if term else term_edits.for_model(workspace.opened)
            if edit := next((each for each in edits if each.label == action["label"]), None):
                done = " ".join(filter(None, [edit.label, action.get("answer")]))
                widgets.attempt(partial(edit.made, action.get("answer")), f"{term}: {done}" if term else done)
        case "suggestion":
            offered = pending.arrived(workspace, study, start=False).suggestions
            for each in offered if isinstance(offered, list) else ():
                if each.label == action["label"]:
                    workspace.apply(each.recipe, each.label)
                    break
        case "formula":
            _type(workspace, action["typed"], action["id"])
        case "planned":
            workspace.apply(building.as_planned(workspace.recipe), "Declare the model as planned")
        case "check":
            workspace.view.check, state[_LEAVE] = action["name"], True


def _flipped(workspace: Workspace, study: Study, term: str, on: bool) -> Next:
    recipe = study.switched(term, on)
    return workspace.opened.unfitted(workspace.project.but(recipe=recipe)) if _errors_are_slow(study) else recipe


def _type(workspace: Workspace, formula: str, number: int) -> None:
    """A refusal stands at the box, which keeps what was typed."""
    try:
        workspace.apply(building.with_typed(workspace.opened, formula), "Type a formula")
    except MlrError as error:
        st.session_state[_FAULT] = {"id": number, "message": str(error), "at": None}
        if isinstance(error, ExpressionError) and error.typed and error.typed in formula:
            st.session_state[_FAULT]["at"] = formula.rindex(error.typed) + error.at
