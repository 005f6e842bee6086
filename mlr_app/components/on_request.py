"""Work that runs at once if it is quick, and otherwise after a click."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

import streamlit as st

from mlr_app.state.workspace import Workspace
from mlr_core.progress import Cancelled
from mlr_core.validation.suite import about

T = TypeVar("T")
UNASKED_SECONDS = 2.0


def result(
    workspace: Workspace, key: Hashable, name: str, seconds: Callable[[], float], compute: Callable[[], T]
) -> T | None:
    """Return `compute()`, cached for the present rows under `key`.

    If it would take many `seconds`, draw a button called `name` and return None until that is clicked.
    """
    slot = st.empty()  # always there, so that what follows keeps its place
    cached = workspace.peek(key, "preparing")
    if cached is not None:
        return cast(T, cached)
    cost = workspace.cached((key, "seconds"), seconds, "preparing")
    if cost > UNASKED_SECONDS and not slot.button(f"{name} ({about(cost)})", key=name, icon=":material/play_arrow:"):
        return None
    slot.empty()
    try:
        return workspace.cached(key, compute, "preparing")
    except Cancelled:
        if cost > UNASKED_SECONDS:
            st.rerun()  # its button comes back, and the rest of the page with it
        raise
