"""What a row's status says of its figures: that one is below zero, or that the model runs high or low there."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import Flags, Floats
from mlr_core.model.fitting import FitResult

BELOW_ZERO = "below zero"
RUNS_HIGH = "runs high"
RUNS_LOW = "runs low"
LABELS = (RUNS_LOW, RUNS_HIGH, BELOW_ZERO)
"""The words that each remark starts with, from the least to the most serious."""
SUBJECTS = ("the prediction", "the lower bound for one case", "the lower bound for many such cases")
"""The figures that can be negative. A status names the first that is."""


class Remark(NamedTuple):
    """Some words for the status of the flagged rows."""

    flags: Flags
    words: str


def stretched_words(label: str) -> str:
    """The remark for a prediction that lies beyond nearly all similar cases. `label` is `RUNS_HIGH` or `RUNS_LOW`."""
    return f"{label}: the model {label} here, so the interval was stretched to hold the prediction"


def below_zero_words(fit: FitResult, subject: str) -> str:
    """The remark for a negative figure, such as 'the prediction', with a scale on which there would be none."""
    target = fit.target
    remark = f"{BELOW_ZERO}: {subject} is negative, which {text.quoted(target.column)} never is in the data"
    if fit.target_sign == "positive":
        return f"{remark}, so try a model of its log"
    if target.function.linear:
        return f"{remark}, so try a model of its square root, or of the log of 1 plus it"
    return f"{remark}, so try a model of its square root in place of this log"


def is_below_zero(fit: FitResult, figures: Floats) -> Flags:
    """Flag the rows that have a negative figure although the target never is negative."""
    if fit.target_sign is None:
        return np.zeros(len(figures), dtype=bool)
    return np.asarray((figures < 0).any(axis=1))


def interval_remarks(fit: FitResult, figures: Floats, calibrated: bool) -> list[Remark]:
    """The remarks that apply to some of these rows, whose figures are in the order of `prediction.COLUMNS`."""
    predicted, mean_low, _, low, high = figures.T
    remarks = []
    if fit.target_sign is not None:
        named = np.zeros(len(figures), dtype=bool)
        for subject, values in zip(SUBJECTS, (predicted, low, mean_low), strict=True):
            flags = (values < 0) & ~named
            if flags.any():
                remarks.append(Remark(flags, below_zero_words(fit, subject)))
                named |= flags
    if calibrated:
        # At zero, an end meets the prediction because both stop there.
        remarks.append(Remark((high == predicted) & (predicted != 0), stretched_words(RUNS_HIGH)))
        remarks.append(Remark((low == predicted) & (predicted != 0), stretched_words(RUNS_LOW)))
    return [remark for remark in remarks if remark.flags.any()]


def has_label(status: "pd.Series[str]", label: str) -> "pd.Series[bool]":
    """Flag the statuses that hold the remark with this label."""
    return status.str.contains(f"(?:^|; ){label}: ")
