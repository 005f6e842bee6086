"""The logarithm to base 10: a step of one is ten times as much."""

import numpy as np

from mlr_core.choices.transforms.base import Floats, Logarithm, register


@register
class Log10(Logarithm):
    name = "log10"
    title = "Logarithm, base 10"
    rank = 40
    lowest = 0.0
    formula = "log10({x})"
    r = "log10({x})"
    python = "np.log10({x})"
    equation = "ln(x) / ln(10)"
    inverse_equation = "power(10, x)"

    def apply(self, x: Floats) -> Floats:
        return np.log10(x)

    def invert(self, y: Floats) -> Floats:
        return np.power(10.0, y)
