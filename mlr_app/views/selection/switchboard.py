"""The live table of the Selection page: one component, so that a click costs the same with 5 terms or 80."""

import json
from functools import partial

import streamlit as st

from mlr_app import ASSETS, ui, widgets
from mlr_app.state import session
from mlr_app.views.selection import switch_tools, term_table
from mlr_core.recipe import Recipe

KEY = "switchboard"
_SEEN = "switchboard_seen"
_OPENED = "switchboard_opened"
_CATCH_UP = "switchboard_catch_up"
_HTML, _CSS, _JS = ((ASSETS / f"switchboard.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))


@st.fragment
def show() -> None:
    """A flip reruns only this. Once it is drawn, the browser asks for the rest: folded dummies, sidebar and tabs."""
    workspace = session.current()
    if workspace.study is None or st.session_state.pop(_CATCH_UP, False):
        st.rerun()
    with ui.refusals_shown():
        news, opened = switch_tools.search_news(workspace), st.session_state.pop(_OPENED, None)
        content = term_table.content(workspace.study, workspace.study_before, news, opened)
        # A registration lasts only as long as one Streamlit runtime, so it is not made at import.
        component = st.components.v2.component(KEY, html=_HTML, css=_CSS, js=_JS)
        # As text, or Streamlit would search it for DataFrames.
        data = json.dumps(content | {"seen": st.session_state.get(_SEEN, 0)}, ensure_ascii=False)
        component(key=KEY, data=data, on_flips_change=_take_flips, on_drawn_change=_catch_up)


def _catch_up() -> None:
    st.session_state[_CATCH_UP] = True


def _take_flips() -> None:
    for flip in st.session_state[KEY].flips or ():
        if flip["id"] > st.session_state.get(_SEEN, 0):
            st.session_state[_SEEN], st.session_state[_OPENED] = flip["id"], flip["opened"]
            switch(flip["term"], flip["on"])


def switch(term: str, on: bool) -> None:
    widgets.attempt(partial(_switched, term, on), f"{term}: {'on' if on else 'off'}")


def _switched(term: str, on: bool) -> Recipe | None:
    study = session.current().study
    return study.switched(term, on) if study else None
