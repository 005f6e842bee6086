"""The analysis of variance."""

import math

import pandas as pd

from mlr_core.model.fitting import FitResult, sums_of_squares

ANOVA_METHOD = (
    "Adjusted sums of squares (Type II) give each term after all others, ignoring interactions that contain it; "
    "each p-value tests that whole term, not one coefficient. "
    "Sequential ones (Type I) give it after the terms above, and add up to the model's."
)


def anova(model: FitResult) -> pd.DataFrame:
    """Rows for the model, each term, the residual and the total: source, df, sequential, adjusted, mean_square, f, p.

    With robust errors f and p are Wald tests under those errors, and `withheld` gives the reason where there is none.
    """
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
    table.insert(4, "mean_square", (table.adjusted / table.df.where(table.df > 0)).iloc[:-1])
    return table
