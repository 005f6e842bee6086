"""The answer and the profiler, in one component. It is sent finished text and positions, and only draws them."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import streamlit as st

from mlr_app import browser_code, channel, widgets
from mlr_app.state import session
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import form
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.values import Floats, date_of
from mlr_core.data import capabilities
from mlr_core.data.preparing import Input
from mlr_core.explaining import outcomes
from mlr_core.model.printing import display
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.project import Project, cases
from mlr_core.questions.profile import round_values
from mlr_core.questions.status import OK
from mlr_core.questions.trace import Trace

KEY = "profiler"
PROFILER = "Profiler"
_SEEN = "profiler_seen"  # the session key for the id of the last move handled
_HTML = browser_code.read("profiler.html")
_CSS = browser_code.read("profiler.css")
_JS = browser_code.script("profiler.js")
_SIDE = 1000
"""The side of the square that the browser draws each trace in."""
_INTERVALS = {"classical": "The classical interval.", "calibrated": "Calibrated on the model's own misses."}


def show(workspace: Workspace, model: Model, other_views: list[str]) -> None:
    """Draw the component: the prediction, the choice of view, and the traces if the profiler is in view."""
    case = cases.in_the_form(workspace.project, model)
    cents = form.has_cents(workspace, model)
    view = workspace.view.case_view if workspace.view.case_view in other_views else PROFILER
    data = _answer(model, case, cents) | {"cents": cents, "view": view, "seen": st.session_state.get(_SEEN, 0)}
    data["views"] = [PROFILER, *other_views] if model.inputs else []
    if view == PROFILER and model.inputs:
        data |= traces(model, case, cents)
    # A registration lasts only as long as one Streamlit runtime, so it is not made at import.
    component = st.components.v2.component(KEY, html=_HTML, css=_CSS, js=_JS)
    as_text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    component(key=KEY, data=as_text, on_move_change=take_move, on_view_change=_take_view)


@channel.answer
def profiled(workspace: Workspace, asked: dict[str, Any]) -> dict[str, Any] | None:
    """The answer and the traces where the markers are now, before the form has followed them."""
    if (study := workspace.study) is None:
        return None
    case = cases.in_the_form(_with_moves(workspace.project, asked["values"]), study.model)
    return _answer(study.model, case, asked["cents"]) | traces(study.model, case, asked["cents"])


def _take_view() -> None:
    if (sent := st.session_state.get(KEY)) and sent.view:
        session.current().view.case_view = sent.view


def take_move() -> None:
    """Put a marker's last move into the form, as one step for Undo.

    Buttons that use the form call it first: a move and a quick click can come in one run, and the click is heard first.
    """
    move = st.session_state.get(KEY, {}).get("move")
    if move and move["id"] > st.session_state.get(_SEEN, 0):
        st.session_state[_SEEN] = move["id"]
        label = text.listing(f"{name}: {outcomes.in_words(value)}" for name, value in move["values"])
        widgets.attempt(lambda: _with_moves(session.current().project, move["values"]), label)


def _with_moves(project: Project, values: list[tuple[str, float | str]]) -> Project:
    """Return the project with the markers' values in the form."""
    moved = {name: value if isinstance(value, str) else float(value) for name, value in values}
    return project.with_inputs(moved)


def _answer(model: Model, case: Mapping[str, Any], cents: bool) -> dict[str, Any]:
    """The prediction and both intervals, each as a label, a value and a note; and any remark on the case."""
    [row] = model.predict(case).to_dict("records")
    level = display.confidence_label(model)
    status = row["status"]
    one_case_note = f"Where a single new case is likely to fall. {_INTERVALS[model.interval]}"
    if model.design.weights and math.isnan(row["low"]) and not math.isnan(row["mean_low"]):
        one_case_note = "Withheld until the form has this case's weight."
    mean_note = quantity_of(model).interval_meaning
    if math.isnan(row["mean_low"]) and not (model.exact or math.isnan(row["predicted"])):
        mean_note = "Withheld for this case; the notes below say why."
    quantity = quantity_of(model)
    figures = [(cases.predicted_label(model), quantity.figure(row["predicted"], cents), display.share_above(model))]
    if capabilities.supports("case_interval", model):
        figures.append((f"{level} prediction interval", quantity.figures(row["low"], row["high"]), one_case_note))
    figures.append((f"{level} confidence interval", quantity.figures(row["mean_low"], row["mean_high"]), mean_note))
    return {"figures": figures, "remark": "" if status == OK else f"{status[0].upper()}{status[1:]}."}


def _axis(source: Input, values: list[Any]) -> dict[str, Any]:
    """A trace's values, their words and their positions."""
    shown = [date_of(value) for value in values] if source.kind == "date" else values
    discrete = bool(source.choices) or (source.two_valued and len(values) == 2)
    if discrete or values[-1] == values[0]:
        digits = 7
        shares = (np.arange(len(values)) + 0.5) / len(values)
    else:
        digits = 1 + _digits(values[0], values[-1])
        shares = (np.array(values) - values[0]) / (values[-1] - values[0])
    words = [outcomes.in_words(value, digits) for value in shown]
    of_all = f" of {len(source.choices):,}" if len(source.choices) > len(values) else ""
    return {
        "name": source.column,
        "apart": discrete,
        "levels": f"{len(values)}{of_all} levels",
        "values": words if source.kind == "date" else values,
        "words": words,
        "x": np.round(_SIDE * shares, 1).tolist(),
    }


def _digits(low: float, high: float) -> int:
    """Return the number of significant digits that tells apart the positions along an axis."""
    return 2 + max(1, math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))))


def traces(model: Model, case: Mapping[str, Any], cents: bool) -> dict[str, Any]:
    """Return the profiler's drawing: a trace for each input through this case, and their shared axis."""
    quantity = quantity_of(model)
    setting = model.inputs.case(case)
    trace_of = model.profiler.traces(setting)
    low, high = _vertical_range(list(trace_of.values()), setting)

    def heights(values: Floats) -> list[int | None]:
        scaled = (_SIDE * (high - values) / (high - low)).clip(-9 * _SIDE, 10 * _SIDE)
        return [None if math.isnan(height) else int(height) for height in scaled.round().tolist()]

    def drawing(trace: Trace, value: Any) -> dict[str, Any]:
        return _axis(trace.input, trace.values) | {
            "at": trace.values.index(value) if value in trace.values else None,
            "outside": np.flatnonzero(trace.outside).tolist(),
            "predicted": heights(trace.predicted),
            "low": heights(trace.low),
            "high": heights(trace.high),
            "answers": [quantity.figure(amount, cents) for amount in trace.predicted.tolist()],
        }

    least, most = model.family.target_range
    ticks = [tick for tick in round_values(low, high, 5) if least <= tick <= most]
    digits = _digits(low, high)
    labels = [quantity.exact(tick, digits) for tick in ticks]
    hint = ["Drag a marker or click a level."]
    if any(np.isfinite(trace.low).any() for trace in trace_of.values()):
        hint.append(f"Band: {display.confidence_label(model)} confidence interval.")
    if any(trace.outside.any() for trace in trace_of.values()):
        hint.append("Hatched: beyond the data.")
    return {
        "ticks": [[words, at] for words, at in zip(labels, heights(np.array(ticks)), strict=True)],
        "hint": " ".join(hint),
        "traces": [drawing(trace, setting[name]) for name, trace in trace_of.items()],
    }


def _vertical_range(traces: list[Trace], setting: Mapping[str, Any]) -> tuple[float, float]:
    """Return the ends of the vertical axis that all traces share.

    Bands, and levels beyond the data, are in view as far as they do not squash the rest.
    """
    figures = [getattr(trace, part) for part in ("predicted", "low", "high") for trace in traces]
    lines = np.concatenate(figures[: len(traces)])
    bands = np.concatenate(figures)
    rare = np.concatenate([trace.outside & bool(trace.input.choices) & (not trace.outside.all()) for trace in traces])
    marked = np.array([value == setting[trace.input.column] for trace in traces for value in trace.values])
    lines = lines[np.isfinite(lines) & (marked | ~rare)]
    if not len(lines):
        return 0.0, 1.0
    spread = np.ptp(lines)
    room_for_bands = 0.3 * spread if spread else math.inf
    low = max(np.nanmin(bands), lines.min() - room_for_bands)
    high = min(np.nanmax(bands), lines.max() + room_for_bands)
    margin = max(0.04 * (high - low), 1e-9 * abs(high))
    if margin == 0:
        margin = 1.0
    return float(low - margin), float(high + margin)
