"""What needs the rows, and what absorbed effects rule out: the one table behind every such refusal.

All else comes from the factor, so it works block by block and from a model file.
"""

from typing import Literal, NamedTuple

import pandas as pd

from mlr_core.base.errors import ChoiceError
from mlr_core.reading import Source, Table

Feature = Literal[
    "robust_errors",
    "newey_west",
    "residuals",
    "checks",
    "calibration",
    "lasso",
    "grouped_lasso",
    "validation",
    "confirmation",
    "sensitivity",
    "exploring",
    "advice",
    "ledger",
    "cleaned_table",
    "script",
    "test_share",
    "median_fill",
    "fences",
    "absorbing",
    "calculator",
    "residual_shape",
]


class Need(NamedTuple):
    what: str
    """The subject of a sentence."""
    in_memory: bool = True
    """Otherwise a pass over the blocks will do."""
    instead: str = "use a sample that fits in memory"
    absorbed: str = ""
    """Why it cannot be had with absorbed effects, and the way out; '' if it can."""


_NEW_LEVELS = "rows that are left out may be of levels with no effect; see the leave-one-out error instead"
NEEDS: dict[Feature, Need] = {
    "robust_errors": Need("A robust standard error", in_memory=False),
    "newey_west": Need("Newey–West"),
    "residuals": Need("Looking at residuals"),
    "checks": Need("Checking the residuals"),
    "calibration": Need("A calibrated interval"),
    "lasso": Need("The lasso", in_memory=False, absorbed="use a stepwise search or best subsets"),
    "grouped_lasso": Need("The lasso with clusters or a time order", absorbed="use a stepwise search or best subsets"),
    "validation": Need("Validation", absorbed=_NEW_LEVELS),
    "confirmation": Need("Confirmation", absorbed=_NEW_LEVELS),
    "sensitivity": Need("The sensitivity table"),
    "exploring": Need("Exploring the data"),
    "advice": Need("Looking for better terms", absorbed="use those columns as categories instead"),
    "ledger": Need("The row ledger"),
    "cleaned_table": Need("Writing the table"),
    "script": Need("A script", absorbed="give the formula and the cleaned table to fixest or pyfixest"),
    "test_share": Need(
        "Drawing a test share", instead="fit on all rows, and score a separate file", absorbed=_NEW_LEVELS
    ),
    "median_fill": Need("Filling with a median or the most frequent value", instead="fill with the mean instead"),
    "absorbing": Need("Absorbing effects"),
    "calculator": Need("The calculator", in_memory=False, absorbed="predict in the app, or with the model file"),
    "residual_shape": Need("Judging this from the residuals", absorbed="taking the effects out bends and links them"),
    "fences": Need("Finding quartiles for IQR fences", instead="keep the outliers, or exclude rows by number"),
}


def with_absorbed(feature: Feature, absorbed: object) -> str:
    """Why it cannot be had, if there are `absorbed` effects; else ''."""
    need = NEEDS[feature]
    return f"{need.what} does not work with absorbed effects; {need.absorbed}." if absorbed and need.absorbed else ""


def why_not(feature: Feature, source: Source | None, absorbed: object = False) -> str:
    """'' if this data supports it. None stands for a model that was opened without its data."""
    need = NEEDS[feature]
    if reason := with_absorbed(feature, absorbed):
        return reason
    if source is None:
        return f"{need.what} needs the rows, and this model was opened without them; open its data too."
    if need.in_memory and not isinstance(source, Table):
        return f"{need.what} needs every row in memory at once, and this data is read block by block; {need.instead}."
    return ""


def require(feature: Feature, source: Source | None, absorbed: object = False) -> None:
    if reason := why_not(feature, source, absorbed):
        raise ChoiceError(reason)


def frame_for(feature: Feature, source: Source | None, absorbed: object = False) -> pd.DataFrame:
    """All the rows, for a feature that needs them in memory."""
    require(feature, source, absorbed)
    assert isinstance(source, Table)
    return source.frame
