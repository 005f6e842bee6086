"""A start for the search where many rows lie at the target's lowest value, as unpaid balances lie at zero.

Such a target is often a straight line in several inputs, cut off at a floor: y = max(line, floor). No curve in a single
input follows that. But it equals line - min(line - floor, 0), which is an ordinary regression on the inputs and one
more term. The line inside that term is found by Gauss-Newton, which here is least squares on the rows above the floor.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mlr_core.analysis.advice.features import Feature, SearchTerm, inputs_of
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.base.values import Floats
from mlr_core.choices.expressions import Call, Node, Number
from mlr_core.choices.recipe import Variable
from mlr_core.choices.recipe.terms import inline_name

_MIN_SHARE_AT_FLOOR = 0.05
_MIN_ROWS_ON_EACH_SIDE = 15
_MIN_TARGET_VALUES = 12
"""A target with fewer values is a rating or a small count, whose lowest value is no cut."""
_MAX_INPUTS_TRIED = 20
_MAX_INPUTS_IN_LINE = 6
_MIN_T = 2.5
"""An input stays in the line only if its t statistic reaches this."""
_MAX_ITERATIONS = 20


class _Line(NamedTuple):
    intercept: float
    slopes: Floats
    errors: Floats
    """The standard errors of the slopes."""


def floor_terms(sample: SearchSample, inputs: Mapping[str, InputForms]) -> list[SearchTerm]:
    """Return the inputs of a line that is cut off at the target's floor, then the term that cuts it off.

    The list is empty if the target has no floor, or no such line is found.
    """
    floor = float(sample.target.min())
    height = sample.target - floor
    rows_at_floor = int(np.sum(height == 0))
    if rows_at_floor < max(_MIN_ROWS_ON_EACH_SIDE, _MIN_SHARE_AT_FLOOR * sample.rows):
        return []
    if len(np.unique(height)) < _MIN_TARGET_VALUES:
        return []

    plain_of = {factor: forms.plain for forms in inputs.values() if (factor := forms.as_factor(forms.plain))}
    by_correlation = sorted(plain_of, key=lambda factor: -abs(float(factor.whitened[0] @ height)))
    factors = by_correlation[:_MAX_INPUTS_TRIED]
    while len(factors) > 1:  # a floor along one input is a bend, which the search finds by itself
        line = _cut_off_line(np.concatenate([factor.values for factor in factors]), height, sample.root_weights)
        if line is None:
            return []
        t = np.abs(line.slopes) / line.errors
        if t.min() >= _MIN_T and len(factors) <= _MAX_INPUTS_IN_LINE:
            main_effects = [(plain,) for factor in factors if (plain := plain_of[factor])]
            return [*main_effects, (_floor_feature(factors, line, floor),)]
        del factors[int(t.argmin())]
    return []


def _cut_off_line(columns: Floats, height: Floats, root_weights: Floats) -> _Line | None:
    """Fit height = max(line, 0) by least squares. Return None if too few rows lie on either side of the cut."""
    means = columns.mean(axis=1)
    deviations = columns.std(axis=1)
    design = np.column_stack([np.ones(len(height)), (columns.T - means) / deviations]) * root_weights[:, None]
    target = height * root_weights
    above = height > 0
    for _ in range(_MAX_ITERATIONS):
        used = design[above]
        inverse = np.linalg.pinv(used.T @ used, hermitian=True)
        coefficients = inverse @ (target[above] @ used)
        fitted = design @ coefficients
        if np.array_equal(fitted > 0, above):
            break
        above = fitted > 0
    residual_df = int(above.sum()) - len(coefficients)
    if min(residual_df, len(height) - int(above.sum())) < _MIN_ROWS_ON_EACH_SIDE:
        return None
    variance = float(np.sum((target - fitted)[above] ** 2)) / residual_df
    # A floor on the errors keeps an exact fit, and a column that is constant above the cut, from dividing by zero.
    errors = np.sqrt(np.maximum(variance * np.diag(inverse)[1:], 1e-16 * height.var())) / deviations
    slopes = coefficients[1:] / deviations
    return _Line(float(coefficients[0] - slopes @ means), slopes, errors)


def _rounded(value: float, error: float) -> float:
    """Return a number without the digits that are small beside its error."""
    return round(value, -math.floor(math.log10(error / 2)))


def _floor_feature(factors: Sequence[Feature], line: _Line, floor: float) -> Feature:
    """Return the feature min(line, 0), with the line's numbers rounded so that it is short to write."""
    columns = np.concatenate([factor.values for factor in factors])
    slopes = np.array(list(map(_rounded, line.slopes.tolist(), line.errors.tolist())))
    # The intercept makes up for the rounding of the slopes, at the inputs' means.
    intercept = line.intercept + float((line.slopes - slopes) @ columns.mean(axis=1))
    intercept = _rounded(intercept, float(np.min(line.errors * columns.std(axis=1))))

    tree: Node = Number(abs(intercept))
    if intercept < 0:
        tree = Call("negative", (tree,))
    for slope, factor in zip(slopes.tolist(), factors, strict=True):
        part = Call("*", (Number(abs(slope)), factor.variable.tree))
        tree = Call("+" if slope > 0 else "-", (tree, part))
    variable = Variable(column=inline_name(Call("min", (tree, Number(0.0)))))
    values = np.minimum(intercept + slopes @ columns, 0)[None]
    # Each number in the line was fitted, so each counts as one more choice among alternatives.
    return Feature(variable, "floor", inputs_of(tuple(factors)), values, math.exp(len(factors)), threshold=floor)
