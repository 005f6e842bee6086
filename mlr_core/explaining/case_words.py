"""Phrases about cases for a document: with the reader's labels and units, and without the data's exact extremes."""

import math
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.explaining import outcomes
from mlr_core.model.printing import display
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.chance import Difference
from mlr_core.questions.forecasting.totals import Gain
from mlr_core.questions.phrasing import phrases_for
from mlr_core.questions.status import EXTRAPOLATION

_MOST_NAMED = 6


def rough(value: float, digits: int = 3) -> str:
    """A number with only its leading digits.

    >>> rough(53_487.2), rough(0.012345)
    ('53,500', '0.0123')
    """
    return text.number(float(f"{value:.{digits}g}"), digits)


def outcome(model: Model) -> str:
    """What a prediction is of, such as 'price' or 'probability of churn = yes'."""
    return quantity_of(model).name


def predicted(model: Model) -> str:
    """The same, with the kind of average where the target is transformed: 'median price'."""
    return quantity_of(model).predicted


def of_target(model: Model, value: float, digits: int = 4) -> str:
    """A prediction with its unit, or a probability in percent."""
    return quantity_of(model).value(value, digits)


def gap(model: Model, size: float, digits: int = 3) -> str:
    """A difference between two predictions, with its unit."""
    quantity = quantity_of(model)
    return quantity.gap(rough(quantity.scale * size, digits))


def relabelled_target(model: Model, sentence: str) -> str:
    """A sentence that names the target once as its column, with the reader's label in its place."""
    return sentence.replace(f" {model.target.column} ", f" {model.labels.name(model.target.column)} ", 1)


def setting(model: Model, name: str, value: Any, digits: int = 6) -> str:
    """One input with its value, such as 'area 120 m²'."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        source = model.inputs.get(name)
        # A narrow range far from zero needs more digits.
        span = source.high - source.low if source and source.has_range else 0
        digits += int(math.log10(max(1, abs(float(value)) / span))) if span else 0
        words = model.labels.with_unit(name, outcomes.in_words(float(f"{value:.{digits}g}")))
    else:
        words = text.quoted(value) if isinstance(value, str) else outcomes.in_words(value)
    return f"{model.labels.name(name)} {words}"


def described(model: Model, case: Mapping[str, Any]) -> str:
    """A case by the inputs in which it is not typical."""
    typical = model.inputs.typical()
    settings = [setting(model, name, value) for name, value in case.items() if value != typical.get(name)]
    if not settings:
        return "a typical case"
    kind = "a case" if len(settings) >= len(typical) else "an otherwise typical case"
    return f"{kind} with {text.listing(settings, most=_MOST_NAMED)}"


def held(model: Model, case: Mapping[str, Any], varied: Collection[str]) -> str:
    """The sentence on where the inputs that do not vary are held; '' if all vary."""
    settings = [setting(model, name, value) for name, value in case.items() if name not in varied]
    return f"Held fixed: {text.listing(settings, most=_MOST_NAMED)}." if settings else ""


def prediction_clause(model: Model, row: pd.Series) -> str:
    """A row of `Model.predict` in words, with the interval for one case, or else that for the mean."""
    if math.isnan(row.predicted):
        return "the model has no prediction"
    clause = f"the predicted {predicted(model)} is {of_target(model, row.predicted)}"
    level = display.confidence_label(model)
    ends = quantity_of(model).values
    if not math.isnan(row.low):
        return f"{clause}, and about {level} of such cases lie from {ends(row.low, row.high)}"
    if not math.isnan(row.mean_low):
        return f"{clause} ({level} interval {ends(row.mean_low, row.mean_high)})"
    return clause


def gain(model: Model, difference: Difference | Gain, against: str, interval_last: bool = True) -> str:
    """How a prediction differs from that of the course called `against`, with the interval; '' if that is unknown.

    Where `against` ends in a number, the interval reads better straight after the difference.
    """
    if math.isnan(difference.estimate):
        return ""
    target = model.target.column
    if difference.estimate == 0:
        return f"the same {outcome(model)} as {against}"
    sign = math.copysign(1, difference.estimate)
    size = gap(model, abs(difference.estimate))
    change = phrases_for(model).gain(size, is_more=sign > 0)
    if math.isnan(difference.low):
        return f"{change} than {against}"
    scale = sign * quantity_of(model).scale
    low, high = sorted((scale * difference.low, scale * difference.high))
    digits = next((digits for digits in range(3, 10) if rough(low, digits) != rough(high, digits)), 3)
    ends = " to ".join(model.labels.with_unit(target, rough(end, digits)) for end in (low, high))
    interval = f"({ends}{', so it could be none' if low < 0 else ''})"
    return f"{change} than {against} {interval}" if interval_last else f"{change} {interval} than {against}"


def caution(model: Model, status: str, subject: str = "This case") -> str:
    """The warning on a case whose status is an extrapolation, with the inputs that cause it; else ''."""
    reasons = " ".join(part for part in status.split("; ") if part.startswith(f"{EXTRAPOLATION}: "))
    if not reasons:
        return ""
    design = model.own_design
    named = (name for name in design.input_of if text.quoted(name) in reasons)
    causes = dict.fromkeys(model.labels.name(raw) for name in named for raw in design.raw_columns(name))
    if len(causes) > 1 and "the data runs from" not in reasons:
        return f"{subject} has a mix of {text.listing(causes)} that the data lacks, so do not rely on it."
    because = f" in its {text.listing(causes)}" if causes else ""
    return f"{subject} lies beyond the data{because}, so do not rely on it."
