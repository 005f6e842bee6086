"""How far off a prediction usually is, in a manager's words."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.model.printing import naming, plain_names
from mlr_core.questions.change import amount_words, in_percent, roughly

FEWEST_MISSES = 10
_USUALLY = 0.75
_TAIL_MULTIPLES = (5, 4, 3)
"""A miss is large if it is this many times the usual one. The first multiple that enough misses reach is told."""
_NOTABLE_TAIL_SHARE = 0.025
_FEWEST_IN_TAIL = 5
_ONE_SIDED_SHARE = 0.8
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"


class Misses(NamedTuple):
    """How far off predictions are, in words."""

    sentence: str
    tells_of_tail: bool = False
    """Whether it says how often a miss is far larger than usual."""
    heading: str = "How far off a prediction usually is"


def describe_misses(model: Model, predictions: pd.DataFrame) -> Misses:
    """Describe the misses in `predictions`, which has the columns actual and predicted for unseen rows."""
    error = model.prediction_error
    outcome = naming.outcome(model)
    typical = model.labels.gap(model.target.column, text.number(error.rmse))
    if not error.measured:
        if model.target.transform:
            outcome = f"the {plain_names.of_variable(model.target, model.labels)}"
            typical = text.number(error.rmse)
        fitted = f"On the rows it was built from, the model's typical miss for {outcome} was {typical}."
        return Misses(f"{fitted} No rows were at hand to test it on, so expect larger misses on new ones.")
    unseen = f"On rows it had not seen, the model's typical miss for {outcome} was {typical}"
    if error.r2 <= 0:
        return Misses(f"{unseen}. That is no better than always guessing the average.")
    if len(predictions) < FEWEST_MISSES or model.exact:
        return Misses(f"{unseen}.")
    misses = (predictions.predicted - predictions.actual).to_numpy()
    if in_percent(model):
        misses = 100 * misses / predictions.actual.to_numpy()
    usual = float(np.quantile(np.abs(misses), _USUALLY))
    within = f"A prediction is usually within {amount_words(model, usual)} (three times in four)"
    if tail := _large_misses(model, misses, usual):
        return Misses(f"{within}, {tail}. {unseen}.", tells_of_tail=True)
    ninth_decile = amount_words(model, float(np.quantile(np.abs(misses), 0.9)))
    return Misses(f"{within}, and nine times in ten within {ninth_decile}. {unseen}.")


def _large_misses(model: Model, misses: Floats, usual: float) -> str:
    """A clause on how often a miss is far larger than usual, and to which side; '' if few are."""
    for multiple in _TAIL_MULTIPLES:
        limit = float(f"{multiple * usual:.1g}")
        too_low = int(np.sum(misses < -limit))
        too_high = int(np.sum(misses > limit))
        count, side = too_low + too_high, "off"
        if max(too_low, too_high) >= _ONE_SIDED_SHARE * count:
            count, side = (too_low, "too low") if too_low > too_high else (too_high, "too high")
        if limit >= min(_TAIL_MULTIPLES) * usual and count >= max(_FEWEST_IN_TAIL, _NOTABLE_TAIL_SHARE * len(misses)):
            return f"but one in {_in_words(len(misses) / count)} is over {amount_words(model, limit)} {side}"
    return ""


def _in_words(count: float) -> str:
    """A count of two or more, spelt out if it is small."""
    words = dict(enumerate(_NUMBER_WORDS.split(), 2))
    return words.get(round(count)) or roughly(count)
