"""Words that the Predict page's panels share."""

import math

from mlr_core import text
from mlr_core.model import Model
from mlr_core.printing import display


def caution(model: Model) -> str | None:
    """Only a classical interval that stands against a failed check gets one."""
    if any(note.code == "unequal_variance" for note in model.prediction_notes):
        return "The equal-variance check failed, so this classical interval for one case is unreliable."
    return None


def one_case(model: Model) -> str:
    return f"{display.confidence_label(model)} {model.interval} interval for one case"


def predicted(model: Model) -> str:
    return f"Predicted {'median ' if display.centre(model) == 'median' else ''}{model.target.column}"


def interval(low: float, high: float) -> str:
    """With the digits it takes to tell the ends apart."""
    if math.isnan(high - low):
        return text.NO_NUMBER
    digits = 4 if high == low else max(4, 2 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))))
    return f"{text.number(low, digits)} to {text.number(high, digits)}"
