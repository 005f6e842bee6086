"""The profiler: one component for all the traces, so that a drag costs about the same with 5 inputs or 80."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import streamlit as st

from mlr_app import ASSETS, widgets
from mlr_app.state import session
from mlr_core import text
from mlr_core.explaining import outcomes
from mlr_core.model import Model
from mlr_core.printing import display
from mlr_core.project import Project, cases
from mlr_core.questions.profile import Trace, round_values
from mlr_core.values import Floats, date_of

KEY = "profiler"
_SEEN, _HELD, _CATCH_UP = "profiler_seen", "profiler_held", "profiler_catch_up"
_HTML, _CSS, _JS = ((ASSETS / f"profiler.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))
_SIDE = 1000
"""Of the square that the browser draws each trace in."""


def case_in_hand(project: Project, model: Model) -> dict[str, Any]:
    """The form's case, with any marker where it is being held. Once one is let go, the whole page catches up."""
    if st.session_state.pop(_CATCH_UP, False):
        st.rerun()
    return cases.in_the_form(_moved(project, st.session_state.pop(_HELD, {})), model)


def show(model: Model, case: Mapping[str, Any], cents: bool) -> None:
    data = content(model, case, cents) | {"seen": st.session_state.get(_SEEN, 0)}
    # A registration lasts only as long as one Streamlit runtime, so it is not made at import.
    component = st.components.v2.component(KEY, html=_HTML, css=_CSS, js=_JS)
    component(key=KEY, data=json.dumps(data, ensure_ascii=False), on_move_change=_take_move, on_drawn_change=_catch_up)


def _catch_up() -> None:
    st.session_state[_CATCH_UP] = True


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


def _moved(project: Project, values: Mapping[str, Any]) -> Project:
    return project.with_case(project.case_inputs | dict(values)) if values else project


def content(model: Model, case: Mapping[str, Any], cents: bool) -> dict[str, Any]:
    """Finished text and positions: the browser only draws, and picks among the points that it is given."""
    own = model.cases.case(case)
    traces = model.profiler.traces(own)
    low, high = _scale(list(traces.values()), own)

    def heights(values: Floats) -> list[int | None]:
        scaled = np.clip(_SIDE * (high - values) / (high - low), -9 * _SIDE, 10 * _SIDE)
        return [None if math.isnan(each) else round(each) for each in scaled.tolist()]

    ticks = round_values(low, high, 5)
    digits = 2 + max(1, math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))))
    band = f"{display.confidence_label(model)} interval for the {display.centre(model)}"
    return {
        "ticks": [[text.number(tick, digits), at] for tick, at in zip(ticks, heights(np.array(ticks)), strict=True)],
        "hint": f"Drag a marker or click a level. Band: {band}. Hatched: beyond the data.",
        "target": cases.predicted_label(model),
        "traces": [
            _along(trace, own[name])
            | {part: heights(getattr(trace, part)) for part in ("predicted", "low", "high")}
            | {"answers": [outcomes.amount(each, cents) for each in trace.predicted.tolist()]}
            for name, trace in traces.items()
        ],
    }


def _along(trace: Trace, own: Any) -> dict[str, Any]:
    source, values = trace.input, trace.values
    shown = [date_of(each) for each in values] if source.kind == "date" else values
    words = [outcomes.in_words(each, 7) for each in shown]
    apart = bool(source.choices) or (source.two_valued and len(values) == 2)
    if apart or values[-1] == values[0]:
        shares = (np.arange(len(values)) + 0.5) / len(values)
    else:
        shares = (np.array(values) - values[0]) / (values[-1] - values[0])
    return {
        "name": source.column,
        "apart": apart,
        "values": words if source.kind == "date" else values,
        "words": words,
        "x": np.round(_SIDE * shares, 1).tolist(),
        "at": values.index(own) if own in values else None,
        "outside": np.flatnonzero(trace.outside).tolist(),
    }


def _scale(traces: list[Trace], own: Mapping[str, Any]) -> tuple[float, float]:
    """Shared by all. It holds the lines within the data, and all else as far as that does not squash them."""
    figures = [getattr(each, part) for part in ("predicted", "low", "high") for each in traces]
    lines, bands = np.concatenate(figures[: len(traces)]), np.concatenate(figures)
    marked = np.array([value == own[each.input.column] for each in traces for value in each.values])
    inside = ~np.concatenate([each.outside for each in traces])
    lines = lines[np.isfinite(lines) & (inside | ~(inside & marked).any())]
    if not len(lines):
        return 0.0, 1.0
    room = 0.3 * np.ptp(lines) or math.inf
    low, high = max(np.nanmin(bands), lines.min() - room), min(np.nanmax(bands), lines.max() + room)
    margin = max(0.04 * (high - low), 1e-9 * abs(high)) or 1.0
    return float(low - margin), float(high + margin)
