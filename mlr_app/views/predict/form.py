"""The form: one field for each of the model's raw inputs."""

import datetime
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core import text
from mlr_core.explaining.contributions import Case
from mlr_core.model import Model
from mlr_core.preparing import Input
from mlr_core.project.value import Project, Value
from mlr_core.questions.status import range_of

_FIELDS_IN_VIEW, _SCROLLING_PIXELS = 12, 470


def completed(model: Model, given: Mapping[str, Value]) -> dict[str, Any]:
    """A value for each input: the given one while it suits the model, else the typical one. Then any weight."""
    inputs, weights = model.own_design.inputs, model.design.weights
    case = {each.column: _suited(each, given[each.column]) if each.column in given else each.start for each in inputs}
    if weights is not None and weights not in case and isinstance(given.get(weights), float):
        case[weights] = given[weights]
    return case


def _suited(source: Input, value: Value) -> Any:
    if source.kind == "date" and isinstance(value, str):
        with suppress(ValueError):
            return pd.Timestamp(datetime.date.fromisoformat(value))
    if source.kind == "number" and value is None:
        return math.nan
    return value if type(value) is type(source.start) else source.start


def as_kept(case: Case) -> dict[str, Value]:
    """As a Project holds it."""
    kept: dict[str, Value] = {}
    for name, value in case.items():
        is_date = isinstance(value, datetime.date)
        kept[name] = None if pd.isna(value) else in_words(pd.Timestamp(value)) if is_date else value
    return kept


def in_words(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    if pd.isna(value):
        return "blank"
    # Years and postcodes are not written with a comma.
    return (
        text.number(value, 10).replace(",", "" if abs(value) < 10_000 else ",")
        if isinstance(value, float)
        else str(value)
    )


def current(workspace: Workspace, model: Model) -> dict[str, Any]:
    """The case in the form. A level that the model has since lost cannot be shown in its box."""
    given = workspace.project.case_inputs
    lost = {
        each.column for each in model.own_design.inputs if each.choices and given.get(each.column) not in each.choices
    }
    return completed(model, {name: value for name, value in given.items() if name not in lost})


def render(workspace: Workspace, model: Model) -> None:
    inputs, weights, case = model.own_design.inputs, model.design.weights, current(workspace, model)

    units = workspace.table.units if workspace.table else {}

    def change(column: str, value: Any) -> Project:
        return workspace.project.with_case(workspace.project.case_inputs | as_kept({column: value}))

    with st.container(border=True, height=_SCROLLING_PIXELS if len(inputs) > _FIELDS_IN_VIEW else "content"):
        across = 1 if len(inputs) <= 4 else 2
        for start in range(0, len(inputs), across):
            for place, each in zip(st.columns(across), inputs[start : start + across], strict=False):
                with place:
                    _field(each, units.get(each.column), case[each.column], partial(change, each.column))
        if weights is not None and weights not in model.own_design.input_of:
            field, label = partial(st.number_input, value=None), f"{weights} (this case's weight)"
            options = {"key": "case weight", "format": "%.12g", "placeholder": "Needed for the interval for one case"}
            widgets.bound(field, label, case.get(weights), partial(change, weights), step=1.0, **options)
        if not inputs:
            ui.write("This model has no terms, so it predicts the same for every case.")


def _field(source: Input, unit: str | None, value: Any, change: Callable[[Any], Project]) -> None:
    label, key = f"{source.column} ({unit})" if unit else source.column, f"case {source.kind} {source.column}"
    if source.kind == "category":
        widgets.select(label, source.choices, value, change, key=key)
        return
    extent = text.for_markdown(f"The data runs from {range_of(source)}.")
    if source.kind == "date":
        limits: dict[str, Any] = {"min_value": datetime.date(1, 1, 2), "max_value": datetime.date(9999, 12, 30)}
        widgets.bound(st.date_input, label, value.date(), change, key=key, help=extent, format="YYYY-MM-DD", **limits)
    else:
        shown, field = None if math.isnan(value) else value, partial(st.number_input, value=None)  # so it can be empty
        widgets.bound(field, label, shown, change, key=key, help=extent, format="%.12g", step=_step(source))


def _step(source: Input) -> float:
    """A round step that crosses the range in some tens of clicks; no less than 1 where the values look whole."""
    low, high = source.low or 0.0, source.high or 0.0
    step = 10.0 ** math.floor(math.log10((high - low) / 10 or 1))
    return max(step, 1.0) if low.is_integer() and high.is_integer() and float(source.typical).is_integer() else step
