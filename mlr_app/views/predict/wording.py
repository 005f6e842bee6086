"""Words that the Predict page's panels share."""

import math

from mlr_core import text
from mlr_core.model import Model

UNEQUAL_VARIANCE = "The equal-variance check failed, so the interval for one case is unreliable."


def centre(model: Model) -> str:
    return "median" if model.target.transform else "mean"


def predicted(model: Model) -> str:
    return f"Predicted {'median ' if model.target.transform else ''}{model.target.column}"


def interval(low: float, high: float) -> str:
    """With the digits it takes to tell the ends apart."""
    if math.isnan(high - low):
        return text.NO_NUMBER
    digits = 4 if high == low else max(4, 2 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))))
    return f"{text.number(low, digits)} to {text.number(high, digits)}"
