"""The logarithm of one more, for amounts that can be zero."""

import numpy as np

from mlr_core.choices.transforms.base import Floats, Logarithm, register


@register
class Log1p(Logarithm):
    name, title, rank = "log1p", "Logarithm of (x + 1)", 15
    lowest, offset = -1.0, 1.0
    formula, r, python = "log({x} + 1)", "log1p({x})", "np.log1p({x})"
    excel, excel_inverse = "LN({x}+1)", "EXP({x})-1"
    r_inverse, python_inverse = "expm1({x})", "np.expm1({x})"

    def apply(self, x: Floats) -> Floats:
        return np.log1p(x)

    def invert(self, y: Floats) -> Floats:
        return np.expm1(y)
