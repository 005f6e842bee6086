"""Work that runs at once if it is quick, and otherwise after a click."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import streamlit as st

from mlr_app.state.workspace import Workspace
from mlr_core import text
from mlr_core.validation.suite import about

T = TypeVar("T")
UNASKED_SECONDS = 2.0


def result(
    workspace: Workspace, key: Hashable, name: str, seconds: Callable[[], float], compute: Callable[[Any], T]
) -> T | None:
    """`compute(progress)`, cached for the present rows under `key`; None until a slow one is asked for by `name`."""
    if (found := workspace.peek(key, "preparing")) is not None:
        return cast(T, found)
    slot, cost = st.empty(), workspace.cached((key, "seconds"), seconds, "preparing")
    is_slow = cost > UNASKED_SECONDS
    if is_slow and not slot.button(f"{name} ({about(cost)})", key=name, icon=":material/play_arrow:"):
        return None
    with slot.container():
        bar = st.progress(0.0)
        if is_slow:
            st.button("Cancel", key=f"cancel {name}")  # any click ends this run of the page

    def progress(share: float, doing: str = "") -> None:
        bar.progress(share, text.for_markdown(doing))

    try:
        return workspace.cached(key, lambda: compute(progress), "preparing")
    finally:
        slot.empty()
