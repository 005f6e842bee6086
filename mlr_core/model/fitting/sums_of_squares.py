"""How a least-squares fit divides the target's sum of squares among its terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from mlr_core.base.values import Floats
from mlr_core.model.fitting import covariance, inference
from mlr_core.model.fitting.factor import triangularise
from mlr_core.model.fitting.logistic import LogisticSolution
from mlr_core.model.fitting.result import FitResult


class TermSquares(NamedTuple):
    """One sum of squares for each term that has estimates."""

    sequential: list[float]
    """Type I: the term after those before it."""
    adjusted: list[float]
    """Type II: the term after all others, ignoring the interactions that contain it."""


def by_term(fit: FitResult) -> TermSquares:
    """The sums of squares of an analysis of variance. They are the same under any kind of standard error."""
    solution = fit.solution
    sequential = [float(np.sum(solution.qty[places] ** 2)) for places in solution.places.values()]
    classical = covariance.classical(solution)
    tests = (inference.term_test(name, solution, classical, fit.candidates, fit.design) for name in fit.terms)
    return TermSquares(sequential, [test.f * test.df * fit.sigma**2 for test in tests])


class EntryGains:
    """What each term of a fit adds to R² as the terms enter in some order. A term is its position in `fit.terms`.

    A logistic fit has no R². Its gains are those in Wald's χ², scaled so that they add up to the share of the deviance
    that the model explains, which spares a refit for each set of terms.
    """

    def __init__(self, fit: FitResult) -> None:
        solution = fit.solution
        first_slope = 1 if solution.intercept else 0
        self._matrix = np.column_stack([solution.r, solution.qty])[first_slope:]
        if isinstance(solution, LogisticSolution):
            roots = (solution.r @ solution.finite_slopes)[first_slope:]
            self._matrix[:, -1] = roots * np.sqrt(solution.explained) / (np.linalg.norm(roots) or 1.0)
        self._matrix[:, -1] /= np.sqrt(solution.explained + solution.rss)
        self._gram = self._matrix.T @ self._matrix if solution.well_conditioned else None
        """The cross-products, which give the gains several times faster where they keep enough digits."""
        self._places = list(solution.places.values())

    @property
    def width(self) -> int:
        """The number of columns that one order has to factorise."""
        return len(self._matrix)

    def in_order(self, order: Sequence[int]) -> Floats:
        """By term, its gain in R² when these terms enter in this order; zero for a term that is not among them."""
        columns = [place for term in order for place in self._places[term]]
        if self._gram is None or not columns:
            squares = triangularise(self._matrix[:, [*columns, -1]])[:-1, -1] ** 2
        else:
            lower, _ = lapack.dpotrf(self._gram.take(columns, 0).take(columns, 1).T, lower=True, overwrite_a=True)
            squares = lapack.dtrtrs(lower, self._gram[columns, -1], lower=True)[0] ** 2
        owners = [term for term in order for _ in self._places[term]]
        return np.bincount(owners, squares, minlength=len(self._places)).astype(float)
