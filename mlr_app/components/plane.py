"""The regression plane: a model over two of its predictors, with a prediction to move about."""

from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from mlr_app import browser_code, ui
from mlr_app.state import session
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.charts.plane import plane_chart, with_marker
from mlr_core.data.preparing import Input
from mlr_core.lessons.plane import Plane, plane_axes, stops

Cache = Callable[[Hashable, Callable[[], Any]], Any]
_CAMERA_JS = browser_code.script("camera.js")


@st.dialog("Regression plane", width="large")
def in_dialog() -> None:
    """Open the current model's plane in a dialog."""
    show(ui.require_model(), "plane", session.current().cached, height=480)


@st.fragment
def show(model: Model, key: str, cached: Cache = lambda _, compute: compute(), height: int = 520) -> None:
    """Draw the plane, with a choice of its two predictors and a slider along each."""
    with ui.refusals_shown():
        axes = plane_axes(model)
        if len(axes) < 2:
            has = f"only {text.quoted(axes[0])}" if axes else "none"
            ui.caption(
                f"The plane needs two numeric predictors, and this model has {has}. Switch more on under Selection."
            )
            return
        controls, picture = st.columns([1, 3], gap="medium")
        with controls:
            # Other predictors make other boxes, so a choice cannot outlive its term.
            x = st.selectbox("Across", axes, key=f"{key} x {sorted(axes)}")
            y = st.selectbox("Along", [name for name in axes if name != x], key=f"{key} y {x} {sorted(axes)}")
            plane = Plane(model, x, y)
            at_x = _slider(plane.x, key)
            at_y = _slider(plane.y, key)
            ui.write(plane.prediction(at_x, at_y))
        with picture, st.container(key=key):
            chart = cached(("plane", x, y), lambda: plane_chart(plane, height))
            camera = _camera(key, (x, y, at_x, at_y))
            marked = with_marker(chart, plane, at_x, at_y).update_layout(scene_camera=camera)
            ui.show_chart(marked, key=f"{key} chart")
            ui.caption(plane.how_to_read)
            # A registration lasts only as long as one Streamlit runtime, so it is not made at import.
            report_camera = st.components.v2.component("camera", js=_CAMERA_JS)
            report_camera(key=f"{key}_camera", data=browser_code.keyed(key), on_camera_change=lambda: None)


def _camera(key: str, showing: Hashable) -> dict[str, Any]:
    """Return the camera for the chart, which is where the user left it when the figure last changed.

    Streamlit draws a changed figure afresh, which would lose the user's view. Turning alone does not change the figure.
    """
    state = st.session_state
    view_key = f"{key} view"
    if view_key not in state or state[view_key][0] != showing:
        state[view_key] = showing, state.get(f"{key}_camera", {}).get("camera") or {}
    return dict(state[view_key][1])


def _slider(predictor: Input, key: str) -> float:
    """Draw a slider along one predictor, and return its value."""
    labelled = {predictor.words(value): value for value in stops(predictor)}
    label = text.for_markdown(f"Predict at {predictor.name}")
    state_key = f"{key} at {predictor.name} {predictor.low} {predictor.typical} {predictor.high}"
    chosen = st.select_slider(label, list(labelled), predictor.words(predictor.typical), key=state_key)
    return labelled[chosen]
