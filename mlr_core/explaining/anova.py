"""The analysis of variance."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.analysis.model import Model
from mlr_core.base.values import Positions
from mlr_core.data import capabilities
from mlr_core.model.checks.linearity import FEWEST_PURE_ERROR_DF
from mlr_core.model.fitting import sums_of_squares

ANOVA_METHOD = (
    "Adjusted sums of squares (Type II) give each term after all others, ignoring interactions that contain it; "
    "each p-value tests that whole term, not one coefficient. "
    "Sequential ones (Type I) give it after the terms above, and add up to the model's."
)
LACK_OF_FIT_METHOD = (
    "Pure error is the scatter among rows with the same inputs, and lack of fit is the rest of the residual. "
    "A small p-value there says that the model's shape misses something."
)
_MOST_COPIES_SHARE = 0.1
"""Where more of the replicates than this are copies of rows, they are not repeated measurements."""
_NEGLIGIBLE_SHARE = 1e-12
_NEEDS_CLASSICAL = "The test of lack of fit needs independent rows of equal variance."


class PureError(NamedTuple):
    """The sum of squares of replicated rows about their own means, and its degrees of freedom."""

    squares: float
    df: int


def anova(model: Model) -> pd.DataFrame:
    """Rows for the model, each term, the residual and the total: source, df, sequential, adjusted, mean_square, f, p.

    Where rows are replicated, "Lack of fit" and "Pure error" follow the residual, and add up to it.
    With robust errors f and p are Wald tests under those errors, and `withheld` gives the reason where there is none.
    """
    capabilities.require("sums_of_squares", model)
    fit = model.fit
    tests = model.term_tests
    explained = model.explained
    sequential, adjusted = sums_of_squares.by_term(model)
    residual_and_total = [0.0 if model.exact else model.rss, explained + model.rss]
    total = "Total"
    if not model.intercept:
        total += " (within)" if model.centred else " (uncentred)"
    table = pd.DataFrame(
        {
            "source": ["Model", *model.terms, "Residual", total],
            "df": [fit.df_model, *tests.df, fit.df_residual, fit.df_model + fit.df_residual],
            "sequential": [explained, *sequential, *residual_and_total],
            "adjusted": [explained, *adjusted, *residual_and_total],
            "f": [fit.f, *tests.f, math.nan, math.nan],
            "p": [fit.p, *tests.p, math.nan, math.nan],
            "withheld": [model.drop_test().withheld, *tests.withheld, "", ""],
        }
    )
    if pure := pure_error(model):
        table = pd.concat([table.iloc[:-1], _residual_parts(model, pure), table.iloc[-1:]], ignore_index=True)
    table.insert(4, "mean_square", (table.adjusted / table.df.where(table.df > 0)).iloc[:-1])
    return table


def _residual_parts(model: Model, pure: PureError) -> pd.DataFrame:
    """The table's rows for lack of fit, with its F test, and for pure error."""
    df = model.df_residual - pure.df
    squares = [max(model.rss - pure.squares, 0.0), pure.squares]
    f = math.nan if model.covariance.robust else (squares[0] / df) / (pure.squares / pure.df)
    return pd.DataFrame(
        {
            "source": ["Lack of fit", "Pure error"],
            "df": [df, pure.df],
            "sequential": squares,
            "adjusted": squares,
            "f": [f, math.nan],
            "p": [float(special.fdtrc(df, pure.df, f)), math.nan],
            "withheld": [_NEEDS_CLASSICAL if model.covariance.robust else "", ""],
        }
    )


def pure_error(model: Model) -> PureError | None:
    """The scatter among rows that agree in all of the model's inputs; None where it cannot judge the model's fit."""
    if model.exact or not capabilities.supports("lack_of_fit", model):
        return None
    at, groups = _replicates(model)
    df = len(at) - len(np.unique(groups))
    assert model.prepared is not None
    if not FEWEST_PURE_ERROR_DF <= df < model.df_residual or model.prepared.copies > _MOST_COPIES_SHARE * df:
        return None
    # Replicates share a fitted value, so their residuals scatter as their targets do.
    residuals = model.rows.residuals[at]
    weights = np.broadcast_to(model.rows.weights(), model.n)[at]
    means = np.bincount(groups, weights * residuals)[groups] / np.bincount(groups, weights)[groups]
    squares = float(weights @ np.square(residuals - means))
    return PureError(squares, df) if squares > _NEGLIGIBLE_SHARE * model.rss else None


def _replicates(model: Model) -> tuple[Positions, Positions]:
    """The positions of the rows in use that share their inputs with another row, and a number for each such group."""
    design = model.own_design
    numbers_first = sorted(design.inputs, key=lambda source: source.kind != "number" or source.whole)
    at = np.arange(model.n)
    groups = np.zeros(model.n, dtype=np.intp)
    # Each column splits the groups further, and a row that is left alone drops out. So most data is done in a column.
    for name in dict.fromkeys([*(source.column for source in numbers_first), *design.modelled]):
        codes, values = pd.factorize(model.rows.column(name).iloc[at], use_na_sentinel=False)
        groups = pd.factorize(groups * len(values) + codes)[0]
        is_shared = np.bincount(groups)[groups] > 1
        at = at[is_shared]
        groups = groups[is_shared]
        if not len(at):
            break
    return at, groups
