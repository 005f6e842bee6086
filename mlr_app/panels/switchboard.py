"""The live table of the Selection page: one component, so that a click costs the same with 5 terms or 80."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ASSETS, session, widgets
from mlr_core.recipe import Recipe

KEY = "switchboard"
_SEEN = "switchboard_seen"
_SOURCES = {kind: (ASSETS / f"switchboard.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")}


def _component() -> Callable[..., Any]:
    """Registered on every run, because a registration lasts only as long as one Streamlit runtime."""
    return st.components.v2.component(KEY, html=_SOURCES["html"], css=_SOURCES["css"], js=_SOURCES["js"])


def show(content: dict[str, Any]) -> None:
    """Draw what `term_table.content` describes."""
    _component()(key=KEY, data=content | {"seen": st.session_state.get(_SEEN, 0)}, on_flips_change=_take_flips)


def _take_flips() -> None:
    for flip in st.session_state[KEY].flips or ():
        if flip["id"] > st.session_state.get(_SEEN, 0):
            st.session_state[_SEEN] = flip["id"]
            switch(flip["term"], flip["on"])


def switch(term: str, on: bool) -> None:
    widgets.attempt(partial(_switched, term, on), f"{term}: {'on' if on else 'off'}")


def _switched(term: str, on: bool) -> Recipe | None:
    study = session.current().study
    return study and study.switched(term, on)
