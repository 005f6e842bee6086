"""The analysis of variance."""

import math

import numpy as np
import pandas as pd

from mlr_core.model.fitting import FitResult, covariance, inference

ANOVA_METHOD = (
    "Adjusted sums of squares (Type II) give each term after all others, ignoring interactions that contain it; "
    "each p-value tests that whole term, not one coefficient. "
    "Sequential ones (Type I) give it after the terms above, and add up to the model's."
)


def anova(model: FitResult) -> pd.DataFrame:
    """Rows for the model, each term, the residual and the total: source, df, sequential, adjusted, mean_square, f, p.

    With robust errors f and p are Wald tests under those errors, and `withheld` gives the reason where there is none.
    """
    solution, fit, tests = model.solution, model.fit, model.term_tests
    sequential = [float(np.sum(solution.qty[places] ** 2)) for places in solution.places.values()]
    plain, candidates = covariance.classical(solution), model.candidates
    plain_tests = (inference.term_test(name, solution, plain, candidates, model.design) for name in model.terms)
    adjusted = [test.f * test.df * fit.sigma**2 for test in plain_tests]
    below = [0.0 if model.exact else model.rss, solution.explained + model.rss]
    table = pd.DataFrame(
        {
            "source": [
                "Model",
                *model.terms,
                "Residual",
                "Total" if solution.intercept else "Total (within)" if solution.centred else "Total (uncentred)",
            ],
            "df": [fit.df_model, *tests.df, fit.df_residual, fit.df_model + fit.df_residual],
            "sequential": [solution.explained, *sequential, *below],
            "adjusted": [solution.explained, *adjusted, *below],
            "f": [fit.f, *tests.f, math.nan, math.nan],
            "p": [fit.p, *tests.p, math.nan, math.nan],
            "withheld": [
                inference.overall_test(solution, model.covariance, model.design).withheld,
                *tests.withheld,
                "",
                "",
            ],
        }
    )
    table.insert(4, "mean_square", (table.adjusted / table.df.where(table.df > 0)).iloc[:-1])
    return table
