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
from mlr_core.data.preparing import Input
from mlr_core.project import Project, cases
from mlr_core.questions.status import range_of

_MOST_UNFOLDED = 12
_FIRST_OF_MANY = 10
_SCROLLING_PIXELS = 400


def render(workspace: Workspace, model: Model) -> None:
    inputs = model.own_design.inputs
    weights = model.design.weights
    case = cases.in_the_form(workspace.project, model)
    units = workspace.table.units if workspace.table else {}

    def change(column: str, value: Any) -> Project:
        return workspace.project.with_inputs(cases.as_kept({column: value}))

    def fields(some: Sequence[Input]) -> None:
        across = 1 if len(inputs) <= 4 else 2
        for start in range(0, len(some), across):
            for place, each in zip(st.columns(across), some[start : start + across], strict=False):
                with place:
                    _field(each, units.get(each.column, ""), case[each.column], partial(change, each.column))

    # The browser goes through every field at each move of the profiler, so of many only the weightiest start in view.
    first = inputs
    if len(inputs) > _MOST_UNFOLDED:
        first = tuple(model.inputs[name] for name in model.inputs.by_importance[:_FIRST_OF_MANY])
    with st.container(border=True):
        fields(first)
        if rest := [each for each in inputs if each not in first]:
            more = st.expander(f"{len(rest):,} more inputs", key="more_inputs", on_change="rerun", type="compact")
            if more.open:
                with more, st.container(height=_SCROLLING_PIXELS, border=False):
                    fields(rest)
        if weights is not None and weights not in model.own_design.input_of:
            label = f"{weights} (this case's weight)"
            why = "Needed for the interval for one case"
            number_box(label, case.get(weights), partial(change, weights), key="case weight", placeholder=why)
        if not inputs:
            ui.write("This model has no terms, so it predicts the same for every case.")


def _field(source: Input, unit: str, value: Any, change: Callable[[Any], Project]) -> None:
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
    """One that can be empty."""
    widgets.bound(partial(st.number_input, value=None), label, value, change, format="%.12g", step=step, **options)


def has_cents(workspace: Workspace, model: Model) -> bool:
    """Not where every value of the target is whole."""

    def has_fractions() -> bool:
        return bool((model.rows.column(model.target.column) % 1).any())

    return workspace.table is None or workspace.cached("cents", has_fractions, "preparing")


def _step(source: Input) -> float:
    """A round step that crosses the range in some tens of clicks; no less than 1 where the values look whole."""
    low, high = source.low, source.high
    step = 10.0 ** math.floor(math.log10((high - low) / 10 or 1))
    return max(step, 1.0) if low.is_integer() and high.is_integer() and float(source.typical).is_integer() else step
