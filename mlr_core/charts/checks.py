"""The charts of the report card. Each function takes a Model and gives a figure with a line on how to read it."""

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.charts import theme
from mlr_core.charts.checks_influence import cooks_distances, dfbetas, leverage_plot
from mlr_core.charts.checks_residuals import (
    HEIGHT,
    Picture,
    autocorrelation,
    cone,
    histogram,
    partial_residuals,
    qq,
    residuals_against_fitted,
    residuals_in_order,
)
from mlr_core.charts.exploring import correlation_map
from mlr_core.checks import CheckName, curves
from mlr_core.checks.collinearity import FAIL, WARN, Overlap
from mlr_core.model import Model
from mlr_core.selection.change import correlation

__all__ = [
    "Picture",
    "autocorrelation",
    "cone",
    "cooks_distances",
    "dfbetas",
    "histogram",
    "inflation",
    "leverage_plot",
    "overlaps",
    "partial_residuals",
    "pictures",
    "qq",
    "residuals_against_fitted",
    "residuals_in_order",
    "telling_predictor",
]
_MOST_BARS = 12
_MOST_CELLS = 8


def pictures(model: Model, name: CheckName, predictor: str | None = None) -> list[Picture]:
    """A check's charts, the main one first; none where there is nothing to draw.

    `predictor` is the one to look along for linearity and equal variance; by default the most telling.
    """
    if name == "collinearity":
        return [inflation(model), overlaps(model)] if len(Overlap.of(model).terms) > 1 else []
    if model.report_card.influence is None or model.exact:
        return []
    if name == "normality":
        return [qq(model), histogram(model)]
    if name == "independence":
        return [residuals_in_order(model), autocorrelation(model)]
    if name == "outliers":
        return [leverage_plot(model), cooks_distances(model)]
    overall, along = (residuals_against_fitted, partial_residuals) if name == "linearity" else (cone, cone)
    predictor = predictor or telling_predictor(model, name)
    return [overall(model), *([] if predictor is None else [along(model, predictor)])]


def telling_predictor(model: Model, name: CheckName) -> str | None:
    """The predictor that the check blames, else the first number, else the first."""
    known = curves.predictors_of(model.rows)
    blamed = [model.candidates[term].term.parts[0].straight.name for term in model.report_card[name].terms]
    categories = {coding.variable for coding in model.design.codings if coding.levels}
    numbers = [label for label, variable in known.items() if variable not in categories]
    return next(iter([*blamed, *numbers, *known]), None)


def inflation(model: Model) -> Picture:
    every = Overlap.of(model).inflation()
    shown = every.head(_MOST_BARS).rename(model.labels.name)
    some = f": the largest {len(shown)} of {len(every)}" if len(shown) < len(every) else ""
    chart = theme.by_name(f"Variance inflation{some}", "VIF; for a category, GVIF^(1/df)", shown.index, HEIGHT)
    colours = [theme.RED if value >= FAIL else theme.AMBER if value >= WARN else theme.BLUE for value in shown]
    theme.add_bars(chart, shown, [text.number(value, 3) for value in shown], colours)
    for limit, colour in ((WARN, theme.AMBER), (FAIL, theme.RED)):
        chart.add_vline(limit, line={"color": colour, "dash": "dash"}, layer="below")
    chart.update_xaxes(range=[0, 1.15 * max(FAIL, shown.iloc[0])])
    return Picture(chart, "How many times overlap with the others multiplies a coefficient's variance: 1 is none.")


def overlaps(model: Model) -> Picture:
    overlap = Overlap.of(model)
    names = list(overlap.inflation().head(_MOST_CELLS).index)
    terms = [overlap.terms[name][0] for name in names]
    cells = np.full((len(names), len(names)), np.nan)
    for row, column in zip(*np.tril_indices(len(names), -1), strict=True):
        cells[row, column] = correlation(model.fitter, terms[row], terms[column])
    chart = correlation_map(pd.DataFrame(cells[1:, :-1], names[1:], names[:-1]), "Which predictors overlap", HEIGHT)
    return Picture(
        chart,
        "Correlations of the most inflated predictors; for a category, the largest that its levels can reach. "
        "Near 1 or −1, two carry the same information.",
    )
