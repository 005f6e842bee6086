"""The logarithm to base 2: a step of one is a doubling."""

import numpy as np

from mlr_core.choices.transforms.base import Floats, Logarithm, register


@register
class Log2(Logarithm):
    name = "log2"
    title = "Logarithm, base 2"
    rank = 41
    lowest = 0.0
    formula = "log2({x})"
    r = "log2({x})"
    python = "np.log2({x})"
    equation = "ln(x) / ln(2)"
    inverse_equation = "power(2, x)"

    def apply(self, x: Floats) -> Floats:
        return np.log2(x)

    def invert(self, y: Floats) -> Floats:
        return np.exp2(y)
