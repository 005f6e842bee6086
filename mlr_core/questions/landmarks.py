"""The values of an input at which a model is read: a few that stand for it, or many along its range."""

import math
from typing import Any

import numpy as np

from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import Input
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.prediction import on_fitted_scale
from mlr_core.questions.trace import trace

_POINTS = 60
_OUTLINE_POINTS = 25


def landmarks(inputs: Inputs, source: Input) -> list[Any]:
    """An input's levels, or a low, a middling and a high value: its mean, and a standard deviation to each side."""
    if source.levels:
        return list(source.levels)
    ends = [source.low, source.high]
    own_forms = [form.base for form in inputs.forms(source) if inputs.direct_input(form)]
    if not own_forms:  # only a calculation reads it
        return ends
    mean, deviation = inputs.fit.moments(own_forms[0])
    values = {source.rounded(value_where(inputs, own_forms[0], mean + side * deviation)) for side in (-1, 0, 1)}
    is_flag = source.high - source.low == 1
    return sorted(values) if len(values) == 3 and not is_flag else ends


def value_where(inputs: Inputs, variable: Variable, coded: float) -> float:
    """The value of an input at which a variable made from it, such as its log, has the `coded` value."""
    return float(inputs.fit.design.coding_of[variable.base].decode(np.array(coded)))


def values_along(source: Input) -> list[Any]:
    """An input's levels, or evenly spaced values across its range."""
    if source.levels:
        return list(source.levels)
    low, high = source.low, source.high
    if source.ranks or (source.date_part == "year" and high - low < _POINTS):
        return list(np.arange(low, high + 1, dtype=float).tolist())
    # Rounded inwards, since each end is some row's own value.
    unit = 10.0 ** (math.floor(math.log10(high - low or 1)) - 1) / 2
    return list(np.linspace(math.ceil(low / unit) * unit, math.floor(high / unit) * unit, _POINTS).tolist())


def outline(inputs: Inputs, variable: Variable) -> list[float]:
    """The shape of a curve on the fitted scale, for a picture the size of a word: its heights from 0 to 1."""
    along = inputs.behind(variable)[0]
    if not along.has_range:
        return []
    values = np.linspace(along.low, along.high, _OUTLINE_POINTS).tolist()
    heights = on_fitted_scale(inputs.fit, trace(inputs, along.name, values).predicted)
    if not np.isfinite(heights).all():
        return []
    scaled = (heights - heights.min()) / (np.ptp(heights) or 1)
    return [round(each, 2) for each in scaled.tolist()]
