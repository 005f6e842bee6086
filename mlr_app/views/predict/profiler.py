"""The answer and the profiler: one component, so that a drag costs about the same with 5 inputs or 80."""

import json
from collections.abc import Mapping
from functools import lru_cache

import streamlit as st

from mlr_app import ASSETS, ui, widgets
from mlr_app.state import session
from mlr_app.views.predict import beside, form, profiler_content
from mlr_core import text
from mlr_core.explaining import outcomes
from mlr_core.project import Project, cases

KEY = "profiler"
PROFILER = "Profiler"
_SEEN, _HELD, _CATCH_UP = "profiler_seen", "profiler_held", "profiler_catch_up"
_HTML, _CSS, _JS = ((ASSETS / f"profiler.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))


@st.fragment
def show() -> None:
    """A move reruns only this. Once a marker is let go and all is drawn, the browser asks for the rest of the page."""
    workspace = session.current()
    if workspace.study is None or st.session_state.pop(_CATCH_UP, False):
        st.rerun()
    with ui.refusals_shown():
        model = workspace.study.model
        case = cases.in_the_form(_moved(workspace.project, st.session_state.pop(_HELD, {})), model)
        cents, views = form.has_cents(workspace, model), [PROFILER, *beside.views_of(model)]
        view = workspace.view.case_view if workspace.view.case_view in views else PROFILER
        data = profiler_content.answer(model, case, cents)
        data |= {"views": views if model.inputs else [], "view": view, "seen": st.session_state.get(_SEEN, 0)}
        if view == PROFILER and model.inputs:
            axis = workspace.cached("axes", lambda: lru_cache(2 * len(model.inputs))(profiler_content.axis))
            data |= profiler_content.traces(model, case, cents, axis)
        # A registration lasts only as long as one Streamlit runtime, so it is not made at import.
        component = st.components.v2.component(KEY, html=_HTML, css=_CSS, js=_JS)
        as_text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        component(key=KEY, data=as_text, on_move_change=_take_move, on_view_change=_take_view)


def _take_view() -> None:
    """Also how the browser asks for the rest of the page."""
    if view := st.session_state[KEY].view:
        session.current().view.case_view, st.session_state[_CATCH_UP] = view, True


def _take_move() -> None:
    """Only letting go is a step that Undo takes back."""
    move = st.session_state[KEY].move
    if not move or move["id"] <= st.session_state.get(_SEEN, 0):
        return
    st.session_state[_SEEN] = move["id"]
    values = {name: value if isinstance(value, str) else float(value) for name, value in move["values"]}
    if move["done"]:
        label = text.listing(f"{name}: {outcomes.in_words(value)}" for name, value in values.items())
        widgets.attempt(lambda: _moved(session.current().project, values), label)
    else:
        st.session_state[_HELD] = values


def _moved(project: Project, values: Mapping[str, float | str]) -> Project:
    return project.with_case(project.case_inputs | dict(values)) if values else project
