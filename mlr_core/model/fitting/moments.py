"""The mean and standard deviation of a variable, from a design and its factor, without going back to the rows."""

import math

import numpy as np

from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import Design
from mlr_core.model.fitting.factor import Factor


def variable_moments(variable: Variable, design: Design, factor: Factor) -> tuple[float, float]:
    """The mean and standard deviation of a number as it is fitted, under any weights."""
    if variable.spline and not variable.basis:
        # A spline has no column of its own, so its moments are a first-order approximation from those of its input.
        mean, deviation = input_moments(variable.column, design, factor)
        middle, above = design.coding_of[variable].code(np.array([mean, mean + deviation])).tolist()
        return middle, above - middle
    parts = ((variable, None),)
    mean, deviation = factor.moments(design.place_of[parts])
    if absorbed := design.absorbed:  # the factor has only the spread that the effects leave
        length = float(absorbed.totals[absorbed.place_of[parts]])
        deviation = length * math.sqrt(factor.rows / (factor.rows - 1) / absorbed.total_weight)
    return mean, deviation


def input_moments(column: str, design: Design, factor: Factor) -> tuple[float, float]:
    """The unweighted mean and standard deviation of a column of numbers or dates, in its own units."""
    summary = design.input_of[column]
    if summary.mean is not None and summary.deviation is not None:
        return summary.mean, summary.deviation
    plain = Variable(column=column)
    if ((plain, None),) in design.place_of:
        return variable_moments(plain, design, factor)
    # A model file of format 1 holds only a typical value and the range.
    return float(summary.typical), (summary.high - summary.low) / 4
