"""What needs the rows, and how: the one table behind every such refusal.

All else comes from the factor, so it works block by block and from a model file.
"""

from typing import Literal, NamedTuple

import pandas as pd

from mlr_core.errors import ChoiceError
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
    "ledger",
    "cleaned_table",
    "script",
    "test_share",
    "median_fill",
    "fences",
]


class Need(NamedTuple):
    what: str
    """The subject of a sentence."""
    in_memory: bool = True
    """Otherwise a pass over the blocks will do."""
    instead: str = "use a sample that fits in memory"


NEEDS: dict[Feature, Need] = {
    "robust_errors": Need("A robust standard error", in_memory=False),
    "newey_west": Need("Newey–West"),
    "residuals": Need("Looking at residuals"),
    "checks": Need("Checking the residuals"),
    "calibration": Need("A calibrated interval"),
    "lasso": Need("The lasso", in_memory=False),
    "grouped_lasso": Need("The lasso with clusters or a time order"),
    "validation": Need("Validation"),
    "confirmation": Need("Confirmation"),
    "sensitivity": Need("The sensitivity table"),
    "exploring": Need("Exploring the data"),
    "ledger": Need("The row ledger"),
    "cleaned_table": Need("Writing the table"),
    "script": Need("A script"),
    "test_share": Need("Drawing a test share", instead="fit on all rows, and score a separate file"),
    "median_fill": Need("Filling with a median or the most frequent value", instead="fill with the mean instead"),
    "fences": Need("Finding quartiles for IQR fences", instead="keep the outliers, or exclude rows by number"),
}


def why_not(feature: Feature, source: Source | None) -> str:
    """'' if this data supports it. None stands for a model that was opened without its data."""
    need = NEEDS[feature]
    if source is None:
        return f"{need.what} needs the rows, and this model was opened without them; open its data too."
    if need.in_memory and not isinstance(source, Table):
        return f"{need.what} needs every row in memory at once, and this data is read block by block; {need.instead}."
    return ""


def require(feature: Feature, source: Source | None) -> None:
    if reason := why_not(feature, source):
        raise ChoiceError(reason)


def frame_for(feature: Feature, source: Source | None) -> pd.DataFrame:
    """All the rows, for a feature that needs them in memory."""
    require(feature, source)
    assert isinstance(source, Table)
    return source.frame
