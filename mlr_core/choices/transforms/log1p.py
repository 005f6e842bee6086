"""The logarithm of one more, for amounts that can be zero."""

import numpy as np

from mlr_core.choices.transforms.base import Floats, Logarithm, register


@register
class Log1p(Logarithm):
    name = "log1p"
    title = "Logarithm of (x + 1)"
    rank = 15
    lowest = -1.0
    offset = 1.0
    formula = "log({x} + 1)"
    r = "log1p({x})"
    python = "np.log1p({x})"
    equation = "ln(x + 1)"
    inverse_equation = "exp(x) - 1"

    def apply(self, x: Floats) -> Floats:
        return np.log1p(x)

    def invert(self, y: Floats) -> Floats:
        return np.expm1(y)
