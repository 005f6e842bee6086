"""Influence in a logistic model: does one row steer the fit, or have an outcome that the model all but rules out?"""

import math
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.base import text
from mlr_core.base.values import Floats, Positions
from mlr_core.model.checks.influence import Influence
from mlr_core.model.checks.outliers import (
    FAIL_COOK,
    FAR_OUT_P,
    MOST_LISTED,
    WARN_COOK,
    Outliers,
    rows_as_subject,
    steering_message,
)
from mlr_core.model.checks.result import Check, Test, Verdict
from mlr_core.model.fitting.logistic_rows import LogisticRows


class LogisticInfluence(Influence):
    """Each row's influence by Pregibon's one-step formulas, as R gives them for `glm`."""

    rows: LogisticRows

    @cached_property
    def standardized(self) -> Floats:
        """Each Pearson residual over its own standard deviation."""
        return self.rows.weighted_residuals / np.sqrt(self._one_minus_leverage)

    @cached_property
    def studentized(self) -> Floats:
        """The signed root of the fall in deviance when a row is left out, as in R's `rstudent`."""
        deviances = self.rows.deviance_residuals
        return np.asarray(np.sign(deviances) * np.sqrt(deviances**2 + self.leverage * self.standardized**2))

    def dfbetas(self, positions: Positions | None = None, coefficients: list[str] | None = None) -> pd.DataFrame:
        return self._changes(self.standardized, positions, coefficients)


def examine(influence: LogisticInfluence) -> Outliers:
    """Find the rows that steer the fit or defy it, and judge them."""
    rows = influence.rows
    ranked = influence.most_influential(MOST_LISTED)
    if not len(ranked):
        check = Check("outliers", "unknown", "The model has no coefficients for a row to move.")
        return Outliers(check, influence.table(ranked), (), ())
    cooks = influence.cooks_d[ranked]
    surprising, chances, surprise_p = _surprises(rows)
    steering = ranked[cooks > WARN_COOK]
    listed = influence.table(np.unique(np.concatenate([ranked[:1], steering, surprising])))
    tests = (
        Test("cooks_distance", "Largest Cook's distance", "D", float(cooks[0])),
        Test("least_likely", "Least likely outcome", "probability", float(chances[0]), surprise_p),
    )
    verdict: Verdict = "ok"
    suspects: tuple[int, ...] = ()
    if len(steering):
        verdict = "fail" if cooks[0] > FAIL_COOK else "warn"
        suspects = tuple(rows.numbers[ranked[cooks > (FAIL_COOK if verdict == "fail" else WARN_COOK)]].tolist())
        message = steering_message(influence, ranked[:1], suspects)
    elif len(surprising):
        verdict = "warn"
        suspects = tuple(rows.numbers[surprising].tolist())
        odds = f"{'' if len(suspects) == 1 else 'as little as '}1 in {text.number(float(f'{1 / chances[0]:.2g}'))}"
        message = (
            f"{rows_as_subject(suspects)} had an outcome to which the model gives {odds}, less than chance "
            "explains; no single row steers the coefficients, but look for a mistake in the data."
        )
    else:
        largest = f"the largest Cook's distance is {text.number(cooks[0], 2)}, in row {rows.numbers[ranked[0]]:,}"
        message = f"No single row steers the fit or defies it ({largest})."
    listed = listed.sort_values("cooks_d", ascending=False, kind="stable")
    return Outliers(Check("outliers", verdict, message, tests), listed, suspects, ())


def _surprises(rows: LogisticRows) -> tuple[Positions, Floats, float]:
    """The rows whose outcome is too unlikely, the probabilities of the least likely outcomes, and the first one's p.

    The p-value is the chance that any of the rows has an outcome at least as unlikely.
    """
    margins = ((2 * rows.actual - 1) * rows.fitted).clip(min=-700)
    unlikeliest = np.argpartition(margins, min(MOST_LISTED, len(margins) - 1))[:MOST_LISTED]
    unlikeliest = unlikeliest[np.argsort(margins[unlikeliest], kind="stable")]
    chances = special.expit(margins[unlikeliest])
    of_upsets = special.expit(-np.abs(margins))
    as_rare = np.sort(of_upsets[of_upsets <= chances[-1] * (1 + 1e-9)])
    expected = np.append(0, np.cumsum(as_rare))[np.searchsorted(as_rare, chances * (1 + 1e-9), side="right")]
    is_far = (expected < FAR_OUT_P) & (margins[unlikeliest] < 0)
    return unlikeliest[is_far], chances, -math.expm1(-expected[0])
