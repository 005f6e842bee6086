"""The natural logarithm."""

import numpy as np

from mlr_core.choices.transforms.base import Floats, Logarithm, register


@register
class Log(Logarithm):
    name = "log"
    title = "Logarithm"
    rank = 10
    lowest = 0.0
    formula = "log({x})"
    r = "log({x})"
    python = "np.log({x})"
    equation = "ln(x)"
    inverse_equation = "exp(x)"

    def apply(self, x: Floats) -> Floats:
        return np.log(x)

    def invert(self, y: Floats) -> Floats:
        return np.exp(y)
