"""A case as a project keeps it, in plain values, and the way from there to a case of whichever model is current."""

import datetime
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
from pydantic import Field

from mlr_core.analysis.model import Model
from mlr_core.choices.recipe import Frozen
from mlr_core.data.preparing import Input
from mlr_core.questions.inputs import Given

LONGEST_NAME = 80
Value = float | str | None
"""A number, a level, a date as 2024-03-31, or None for a field that was cleared."""
KeptCase = tuple[tuple[str, Value], ...]
"""The values of a case, each with its column's name."""


class Named(Frozen):
    """Something that a project keeps under a name."""

    name: str = Field(min_length=1, max_length=LONGEST_NAME)


def completed(model: Model, given: Mapping[str, Value]) -> dict[str, Any]:
    """Return a value for each input: the given one if it suits the model, else the typical one; and any weight."""
    case = {}
    for source in model.own_design.inputs:
        case[source.column] = _as_input_value(source, given[source.column]) if source.column in given else source.start
    for mixture in model.mixtures:
        case |= mixture.topped_up(case, given)
    weights = model.design.weights
    if weights is not None and weights not in case and isinstance(given.get(weights), float):
        case[weights] = given[weights]
    return case


def _as_input_value(source: Input, value: Value) -> Any:
    """Return a kept value in the input's own type, or the input's typical value if it is of another kind."""
    if source.kind == "date" and isinstance(value, str):
        with suppress(ValueError):
            return pd.Timestamp(datetime.date.fromisoformat(value))
    if source.kind == "number" and value is None:
        return math.nan
    return value if type(value) is type(source.start) else source.start


def as_kept(case: Given) -> dict[str, Value]:
    """Return a case as a Project holds it: dates as text, and blanks as None."""
    kept: dict[str, Value] = {}
    for name, value in case.items():
        if pd.isna(value):
            kept[name] = None
        elif isinstance(value, datetime.date):
            kept[name] = pd.Timestamp(value).date().isoformat()
        else:
            kept[name] = value
    return kept
