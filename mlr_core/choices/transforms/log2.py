"""The logarithm to base 2: a step of one is a doubling."""

import numpy as np

from mlr_core.choices.transforms.base import Floats, Logarithm, register


@register
class Log2(Logarithm):
    name, title, rank = "log2", "Logarithm, base 2", 41
    lowest = 0.0
    formula, r, python = "log2({x})", "log2({x})", "np.log2({x})"
    excel, excel_inverse = "LOG({x},2)", "2^({x})"
    r_inverse, python_inverse = "2^{x}", "2 ** {x}"

    def apply(self, x: Floats) -> Floats:
        return np.log2(x)

    def invert(self, y: Floats) -> Floats:
        return np.exp2(y)
