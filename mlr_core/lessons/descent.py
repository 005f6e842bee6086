"""Gradient descent beside the exact solution and scikit-learn's, on the same training and test rows."""

from functools import cached_property

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.model.fitting.gradient import Descent
from mlr_core.model.fitting.other_solvers import descent_on, scikit_learn_slopes, with_slopes
from mlr_core.validation.holding_out import TEST_SHARE

_SLOPE_TOLERANCE = 1e-7
"""Descent has converged once each scaled slope is this close to the exact one, in standard deviations of the target."""


class SolverComparison:
    """A study's exact fit and its test rows, against which runs of gradient descent are compared."""

    def __init__(self, study: Study) -> None:
        """Take the study's current terms and test share; without a test share, a fifth of the rows is held out."""
        recipe = study.recipe.with_preparing(test_size=study.recipe.preparing.test_size or TEST_SHARE)
        self.study = study.with_recipe(recipe.with_modelling(solver="exact", se="classical"))
        self.exact = self.study.model

    def descend(self, rate: float, iterations: int) -> Descent:
        """Run plain gradient descent with this learning rate, for at most this many iterations."""
        return descent_on(self.exact, rate, iterations, _SLOPE_TOLERANCE)

    @cached_property
    def scikit_learn(self) -> Model:
        """The model with the slopes that scikit-learn's `LinearRegression` finds on the same scaled columns."""
        if not self.exact.column_space.has_terms:
            return self.exact
        return self.model_with(scikit_learn_slopes(self.exact.rows))

    def model_with(self, slopes: Floats) -> Model:
        """The exact model with its slopes replaced by those of another solver."""
        return with_slopes(self.exact, slopes)

    def test_mse(self, model: Model) -> float:
        """A model's mean squared error on the test rows, on the fitted scale as the loss is."""
        holdout = self.study.holdout(model)
        return np.nan if holdout is None else holdout.on_scale(model.target.function).rmse ** 2

    @property
    def caption(self) -> str:
        counts = self.study.prepared.counts
        target = self.exact.target
        units = "the data's own units" if target.function.linear else f"units of {target.name}, not of {target.column}"
        return (
            f"Each method learns {text.quoted(target.name)} from the same {text.count(counts.used, 'row')} and is "
            f"tested on {counts.test:,} others. Coefficients, loss and test MSE are in {units}."
        )

    def _column(self, model: Model) -> list[str]:
        """One solver's column of the table: its test MSE, and then its coefficients."""
        return [text.number(float(f"{value:.5g}"), 5) for value in (self.test_mse(model), *model.estimates)]

    @cached_property
    def _reference_columns(self) -> dict[str, list[str]]:
        return {"Exact": self._column(self.exact), "scikit-learn": self._column(self.scikit_learn)}

    def shown(self, descent: Descent) -> pd.DataFrame:
        """A table for display, with each solver's test MSE and unscaled coefficients. A diverged run has neither."""
        names = ["Test MSE", *self.exact.coefficients.index]
        if descent.outcome == "diverged":
            descent_column = {"Descent (diverged)": [text.NO_NUMBER] * len(names)}
        else:
            heading = "Descent" if descent.outcome == "converged" else "Descent (not converged)"
            descent_column = {heading: self._column(self.model_with(descent.slopes))}
        return pd.DataFrame({"": names, **descent_column, **self._reference_columns})


def outcome_sentence(descent: Descent) -> str:
    """A sentence that says whether descent converged, and what to change if it did not."""
    steps = text.count(descent.steps, "iteration")
    limit = text.number(descent.stable_below, 3)
    if descent.outcome == "converged":
        return f"Converged after {steps}: descent has reached the least-squares fit."
    if descent.outcome == "diverged":
        return f"Diverged: each step overshoots further, so there is no fit. Here the rate must stay below {limit}."
    if descent.rate >= descent.stable_below:
        return f"Not converged after {steps}, and it never will: here the rate must stay below {limit}."
    return f"Not converged after {steps}, so this is not yet a fit. Allow more, or a larger rate below {limit}."
