"""Interactions of a single column: ratios, and products with a piece of an input, such as some of its levels.

An interaction with a whole category or curve pays for many columns, though often one contrast carries all its effect.
`residuals` have variance 1, and are multiplied by the square roots of any weights.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from mlr_core.analysis.advice.features import Feature
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.screening import likely_pairs
from mlr_core.base.values import Floats
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS

_MAX_RATIOS = 4
_MIN_DIVISOR_SHARE = 0.1
"""A divisor's lowest value must exceed this share of its median, or a few rows would have huge ratios."""
_MAX_LEVELS_TO_JOIN = 12


def likely_ratios(residuals: Floats, amounts: Sequence[InputForms]) -> Iterator[Feature]:
    """Yield the few ratios of these inputs that explain most of the residuals."""
    numerators = {forms.plain: forms for forms in amounts if forms.plain}
    far_from_zero = (forms for forms in amounts if forms.input.low > _MIN_DIVISOR_SHARE * forms.input.typical_number)
    divisors = {forms.reciprocal: forms for forms in far_from_zero}
    if not divisors or len(numerators) < 2:
        return iter(())
    pairs = likely_pairs(residuals, [*numerators, *divisors])
    ratios = (
        numerators[first].ratio(divisors[second])
        for first, second in pairs
        if first in numerators and second in divisors and first.inputs != second.inputs
    )
    return islice(ratios, _MAX_RATIOS)


def pieces_of(forms: InputForms, target: Floats) -> list[Feature]:
    """Return the features that split an input in two: steps and bends along a number, or groups of levels.

    A group is one level, or all the levels below some rank in the order of their mean target.
    """
    if not forms.usable_in_expressions or forms.distinct <= 2:
        return []
    if not forms.is_category:
        thresholds = forms.column.quantile_thresholds
        knots = [value for value in thresholds if value < forms.column.sorted[-1]]
        bends = (forms.bend(knot, upper) for knot in knots for upper in (True, False))
        return [*map(forms.step, thresholds), *bends]
    _, codes = forms.levels
    counts = np.bincount(codes)
    if len(counts) > _MAX_LEVELS_TO_JOIN or counts.min() < FEWEST_LEVEL_ROWS:
        return []
    by_mean = np.argsort(np.bincount(codes, target) / counts, kind="stable")
    single_levels = np.split(by_mean, len(by_mean))
    lowest_levels = [by_mean[:size] for size in range(2, len(by_mean) - 1)]
    return list(map(forms.group, [*single_levels, *lowest_levels]))
