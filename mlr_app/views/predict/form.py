"""The form: one field for each of the model's raw inputs."""

import datetime
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.choices.labels import name_with_unit
from mlr_core.data import capabilities
from mlr_core.data.preparing import Input
from mlr_core.project import Project, cases
from mlr_core.questions.status import range_of

_MOST_UNFOLDED = 12
_UNFOLDED_WHEN_MANY = 10
_SCROLLING_PIXELS = 400


def render(workspace: Workspace, model: Model) -> None:
    """Draw the form: a field for each input, and for the case's weight if the model has weights."""
    inputs = model.own_design.inputs
    weights = model.design.weights
    case = cases.in_the_form(workspace.project, model)
    units = workspace.table.units if workspace.table else {}

    def change(column: str, value: Any) -> Project:
        return workspace.project.with_inputs(cases.as_kept({column: value}))

    def show_fields(shown_inputs: Sequence[Input]) -> None:
        across = 1 if len(inputs) <= 4 else 2
        for start in range(0, len(shown_inputs), across):
            for place, field in zip(st.columns(across), shown_inputs[start : start + across], strict=False):
                with place:
                    _field(field, units.get(field.column, ""), case[field.column], partial(change, field.column))

    # The browser goes through every field at each move of the profiler, so of many only the weightiest start in view.
    unfolded = inputs
    if len(inputs) > _MOST_UNFOLDED:
        unfolded = tuple(model.inputs[name] for name in model.inputs.by_importance[:_UNFOLDED_WHEN_MANY])
    with st.container(border=True):
        show_fields(unfolded)
        if folded := [field for field in inputs if field not in unfolded]:
            more = st.expander(f"{len(folded):,} more inputs", key="more_inputs", on_change="rerun", type="compact")
            if more.open:
                with more, st.container(height=_SCROLLING_PIXELS, border=False):
                    show_fields(folded)
        needs_weight = weights not in model.own_design.input_of and capabilities.supports("case_interval", model)
        if weights is not None and needs_weight:
            label = f"{weights} (this case's weight)"
            why = "Needed for the prediction interval"
            number_box(label, case.get(weights), partial(change, weights), key="case weight", placeholder=why)
        if not inputs:
            ui.write("This model has no terms, so it predicts the same for every case.")


def _field(source: Input, unit: str, value: Any, change: Callable[[Any], Project]) -> None:
    """Draw one input's field: a menu, a date picker or a number box."""
    label = name_with_unit(source.column, unit)
    key = f"case {source.kind} {source.column}"
    if source.kind == "category":
        widgets.select(label, source.choices, value, change, key=key)
        return
    extent = text.for_markdown(f"The data runs from {range_of(source)}.")
    if source.kind == "date":
        limits: dict[str, Any] = {"min_value": datetime.date(1, 1, 2), "max_value": datetime.date(9999, 12, 30)}
        widgets.bound(st.date_input, label, value.date(), change, key=key, help=extent, format="YYYY-MM-DD", **limits)
    else:
        number_box(label, None if math.isnan(value) else value, change, key=key, help=extent, step=_step(source))


def number_box(label: str, value: float | None, change: widgets.Change[Any], step: float = 1.0, **options: Any) -> None:
    """Draw a number box that may be left empty."""
    widgets.bound(partial(st.number_input, value=None), label, value, change, format="%.12g", step=step, **options)


def has_cents(workspace: Workspace, model: Model) -> bool:
    """Return whether amounts of the target are shown with decimals, which they are unless every value is whole."""

    def has_fractions() -> bool:
        return bool((model.rows.column(model.target.column) % 1).any())

    return workspace.table is None or model.event is not None or workspace.cached("cents", has_fractions, "preparing")


def _step(source: Input) -> float:
    """A round step that crosses the range in some tens of clicks; no less than 1 where the values look whole."""
    low, high = source.low, source.high
    tenth_of_range = (high - low) / 10
    step = 10.0 ** math.floor(math.log10(tenth_of_range)) if tenth_of_range else 1.0
    looks_whole = low.is_integer() and high.is_integer() and float(source.typical).is_integer()
    return max(step, 1.0) if looks_whole else step
