"""Anscombe's quartet: four data sets with one set of statistics."""

from functools import cache

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.model.checks import Check

CREDIT = "Data: F. J. Anscombe (1973), “Graphs in Statistical Analysis”, The American Statistician 27(1), 17–21."
_X = (10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5)
_SETS = {
    "I": (_X, (8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68)),
    "II": (_X, (9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74)),
    "III": (_X, (7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73)),
    "IV": ((8, 8, 8, 8, 8, 8, 8, 19, 8, 8, 8), (6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.50, 5.56, 7.91, 6.89)),
}


@cache
def quartet() -> dict[str, Model]:
    """The fitted line of each of the four sets, by its Roman numeral."""
    return {name: Study(pd.DataFrame({"x": x, "y": y}), "y").model for name, (x, y) in _SETS.items()}


def statistics() -> pd.DataFrame:
    """A table for display, with each set's means, coefficients and R² as text."""
    return pd.DataFrame(
        {
            "Set": name,
            "Mean of x": text.fixed(model.rows.column("x").mean(), 2),
            "Mean of y": text.fixed(model.rows.actual.mean(), 2),
            "Intercept": text.fixed(model.coefficients.estimate["Intercept"], 2),
            "Slope": text.fixed(model.coefficients.estimate["x"], 2),
            "Its standard error": text.fixed(model.coefficients.se["x"]),
            "Its p-value": text.p_value(model.coefficients.p["x"]),
            "R²": text.fixed(model.fit.r2, 2),
        }
        for name, model in quartet().items()
    )


def telling_check(model: Model) -> Check:
    """The check that best shows what is wrong with a set: that with the worst verdict.

    A failed check of outliers comes first, since an outlier also makes normality fail.
    """
    card = model.report_card
    return card["outliers"] if card["outliers"].verdict == "fail" else card.worst
