"""The square root."""

import numpy as np

from mlr_core.choices.transforms.base import Floats, Transform, register


@register
class Sqrt(Transform):
    name = "sqrt"
    title = "Square root"
    rank = 20
    lowest, linear = 0.0, False
    formula = "sqrt({x})"
    r = "sqrt({x})"
    python = "np.sqrt({x})"
    equation = "sqrt(x)"
    inverse_equation = "power(max(x, 0), 2)"

    def apply(self, x: Floats) -> Floats:
        return np.sqrt(x)

    def invert(self, y: Floats) -> Floats:
        """The square, with zero for a negative value, since no number has a negative root."""
        return np.square(np.maximum(y, 0))
