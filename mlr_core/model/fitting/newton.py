"""Maximum likelihood for the logistic family, by Newton's method over passes of the rows.

With slopes b, a row has the log-odds η = xb, the probability p = 1 / (1 + e^−η) and the variance v = p(1 − p). A pass
sums the deviance, the score g = Xᵀw(y − p) and the information H = XᵀwvX. The step δ solves Hδ = g, and is halved
while the deviance rises.

The size of a step is the root mean square of xδ, the change in the rows' log-odds. Where outcomes are separated it
stays large while the gain gᵀδ dwindles, so a small step is proof that the maximum exists (Albert and Anderson, 1984).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from mlr_core.base.values import Floats
from mlr_core.model.fitting.passes import Passes, Piece
from mlr_core.model.fitting.solution import Solution

TOLERANCE = 1e-13
"""A fit has converged when a step would remove less than this share of the deviance."""
ON_THE_BOUNDARY = 0.5
"""A separating direction moves each separated row's log-odds by at least 1, so a row that it moves less is not."""
_MOST_PASSES = 100
_LARGEST_STEP = 5.0
_DEVIANCE_ROUNDING = 1e-11
_FAINT_RIDGE = 1e-13
_MIN_NEW_SHARE = 1e-9


class Sums(NamedTuple):
    """What one pass adds up at some slopes."""

    deviance: float
    score: Floats
    information: Floats
    misclassified: int
    """The rows whose outcome is not the likelier one."""

    def plus(self, other: "Sums") -> "Sums":
        """The sums over both sets of rows."""
        return Sums(
            self.deviance + other.deviance,
            self.score + other.score,
            self.information + other.information,
            self.misclassified + other.misclassified,
        )


def sums_at(slopes: Floats, basis: Floats | None, separating: Floats | None, piece: Piece) -> Sums:
    """One piece's sums, apart from the rows that the direction `separating` sets apart.

    With a `basis`, the score and the information are those of the columns times it, which keeps their digits.
    """
    x, y, weights = piece
    signs = 2 * y - 1
    margins = signs * x.times(slopes)
    is_wrong = margins <= 0
    if separating is not None:
        counts = signs * x.times(separating) < ON_THE_BOUNDARY
        weights = np.where(counts, 1.0 if weights is None else weights, 0.0)
        is_wrong &= counts
    odds = np.exp(-np.abs(margins))  # of the less likely outcome
    likelier = 1 / (1 + odds)
    unlikelier = odds * likelier
    losses = np.log1p(odds) - np.minimum(margins, 0)
    residuals = signs * np.where(is_wrong, likelier, unlikelier)
    variances = likelier * unlikelier
    if weights is not None:
        losses *= weights
        residuals *= weights
        variances *= weights
    if basis is None:
        score = x.cross(residuals[:, None])[:, 0]
        information = x.gram(variances)
    else:
        turned = x.times(basis)
        score = residuals @ turned
        turned *= np.sqrt(variances)[:, None]
        information = turned.T @ turned
    return Sums(2 * float(losses.sum()), score, information, int(np.count_nonzero(is_wrong)))


@dataclass(frozen=True, eq=False)
class Problem:
    """The likelihood of some rows, as a function of the slopes of k columns."""

    rows: Passes
    scale: Floats
    """(k, k): the length of `scale @ δ` is the size of a step δ."""
    basis: Floats | None = None
    """(k, m): the directions in which the slopes may move. None stands for the k columns themselves."""
    separating: Floats | None = None
    """A direction whose separated rows take no part."""
    tolerance: float = TOLERANCE
    well_conditioned: bool = False
    """Whether the columns' own sums keep enough digits to be turned into the basis afterwards, which is quicker."""

    @classmethod
    def of(cls, rows: Passes, least_squares: Solution) -> "Problem":
        """The problem for the columns of a least-squares solution, which knows their sizes and their conditioning."""
        basis = None if least_squares.well_conditioned else least_squares.r_inverse
        return cls(rows, least_squares.r / least_squares.ones_norm, basis)

    def sums(self, slopes: Floats) -> Sums:
        """Make one pass at these slopes."""
        basis = self.basis
        if basis is None or not self.well_conditioned:
            return self.rows.total(partial(sums_at, slopes, basis, self.separating), Sums.plus)
        sums = self.rows.total(partial(sums_at, slopes, None, self.separating), Sums.plus)
        return sums._replace(score=sums.score @ basis, information=basis.T @ sums.information @ basis)

    def in_columns(self, coordinates: Floats) -> Floats:
        """Turn a move along the basis into one of the slopes."""
        return coordinates if self.basis is None else self.basis @ coordinates

    def size_of(self, step: Floats) -> float:
        """The root mean square change that a step makes to the rows' log-odds."""
        return float(np.linalg.norm(self.scale @ step))


class Iterate(NamedTuple):
    """The state after one pass."""

    slopes: Floats
    sums: Sums
    root: Floats
    """The upper Cholesky factor of the information."""
    step: Floats
    size: float
    gain: float
    """The fall in deviance that the step promises."""


def iterates(problem: Problem, start: Floats, sums: Sums | None = None) -> Iterator[Iterate]:
    """Yield Newton's iterates until the caller has seen enough, or no more progress can be made.

    `sums` are those at the start, if they are known.
    """
    slopes = start
    last: Iterate | None = None
    share = 1.0
    for _ in range(_MOST_PASSES):
        sums = sums or problem.sums(slopes)
        if last and not sums.deviance <= last.sums.deviance * (1 + _DEVIANCE_ROUNDING):
            share /= 2
        else:
            root = cholesky(sums.information)
            if root is None:
                return
            coordinates = lapack.dpotrs(root, sums.score)[0] if len(root) else sums.score
            step = problem.in_columns(coordinates)
            last = Iterate(slopes, sums, root, step, problem.size_of(step), float(coordinates @ sums.score))
            yield last
            # Far from the maximum the variances can be tiny, and a whole step would overshoot by miles.
            share = min(1.0, max(_LARGEST_STEP, problem.size_of(slopes)) / max(last.size, 1.0))
        slopes = last.slopes + share * last.step
        sums = None


def cholesky(information: Floats) -> Floats | None:
    """The upper Cholesky factor, with a faint ridge if rounding has made the matrix singular; None if that fails."""
    if not len(information):
        return information
    if not np.isfinite(information).all():
        return None
    root, failed = lapack.dpotrf(information)
    if failed:
        diagonal = np.diag(information)
        ridge = _FAINT_RIDGE * np.where(diagonal > 0, diagonal, diagonal.max())
        root, failed = lapack.dpotrf(information + np.diag(ridge))
    return None if failed else np.asarray(root)


def is_regular(information: Floats) -> bool:
    """Whether the rows behind this information clearly tell all the columns apart."""
    root, failed = lapack.dpotrf(information) if len(information) else (information, 0)
    return not failed and bool((np.diag(root) ** 2 > _MIN_NEW_SHARE * np.diag(information)).all())


def shrunk_slopes(problem: Problem, start: Floats) -> Floats:
    """Rough slopes under a weak prior at `start`, which exist even where the rows are separated. They start a fit."""
    basis = np.eye(len(start)) if problem.basis is None else problem.basis
    prior = 0.05 * (problem.scale @ basis).T @ (problem.scale @ basis)
    moved: Floats = np.zeros(basis.shape[1])
    lowest = math.inf
    step = moved
    for _ in range(15):
        sums = problem.sums(start + basis @ moved)
        penalised = sums.deviance + float(moved @ prior @ moved)
        if not penalised <= lowest:
            step = step / 2
            moved = moved - step
            continue
        lowest = penalised
        step = np.asarray(np.linalg.solve(sums.information + prior, sums.score - prior @ moved), dtype=float)
        moved = moved + step
        if problem.size_of(basis @ step) < 0.02:
            break
    return np.asarray(start + basis @ moved)
