"""The maximum of a logistic likelihood, also where it lies at infinity.

Rows are *separated* where some direction d of the slopes moves each of them towards its own outcome, and moves no
other row at all: a level without events is the usual case. The likelihood then rises for ever along d. In the limit
those rows are predicted exactly, and the other rows, which *overlap*, decide all the combinations of slopes that they
can (Geyer, 2009). Newton's steps come to point along d, so a step suggests the rows, and a pass then proves it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.model.fitting import newton
from mlr_core.model.fitting.factor import Factor, cholesky_if_safe, triangularise
from mlr_core.model.fitting.newton import ON_THE_BOUNDARY, Iterate, Problem, Sums
from mlr_core.model.fitting.passes import Passes, Piece
from mlr_core.model.fitting.solution import ROUNDING, Solution, solve_columns

STAND_IN = 100.0
"""The log-odds that stand in for infinity in a separated row."""
_MOVING = 0.01
"""A row is suspected of being separated if a step moves its log-odds this far towards its outcome."""
_ZERO_MARGIN = 1e-8
_ROUNDING_SHARE = 1e-6
"""A direction may move an overlapping row by this share of its least move of a separated one."""
_RANK_TOLERANCE = 1e-10
_FLOOR = 1e-5
"""Steps that stop shrinking below this size are rounding."""


class FullySeparatedError(Exception):
    """The columns tell every row's outcome, so nothing is left to estimate."""


class NotConvergedError(Exception):
    """Newton's method found neither a maximum nor a separating direction."""

    def __init__(self, step: Floats | None) -> None:
        self.step = step
        """The last step, which points along the columns that all but separate the outcomes."""


@dataclass(frozen=True, eq=False)
class Limit:
    """How a maximum lies at infinity."""

    direction: Floats
    """(k,): moves each separated row's log-odds at least 1 towards its outcome, and no other row's."""
    undetermined: Floats
    """(k, m): the directions of the slopes about which the overlapping rows say nothing, orthonormal under R."""

    def without(self, slopes: Floats, r: Floats) -> Floats:
        """The slopes less their part along the undetermined directions, which moves no overlapping row."""
        return np.asarray(slopes - self.undetermined @ ((r @ self.undetermined).T @ (r @ slopes)))


@dataclass(frozen=True, eq=False)
class Maximum:
    """The slopes that maximise the likelihood, with their information."""

    slopes: Floats
    """In the limit, these hold a multiple of its direction that puts the separated rows near `STAND_IN` or beyond."""
    r: Floats
    """Upper triangular, with RᵀR the information. Undetermined directions are given some, so that R has an inverse."""
    deviance: float
    limit: Limit | None = None


def maximise(rows: Passes, least_squares: Solution, start: Floats) -> Maximum:
    """Maximise the likelihood of some rows over the columns of their least-squares solution."""
    return maximise_problem(Problem.of(rows, least_squares), least_squares, start)


def in_spanned_columns(problem: Problem, least_squares: Solution) -> tuple[Problem, Floats | None]:
    """Restrict the problem of a part of the rows to the columns that it tells apart; also return what it does not."""
    spanned = _solve_without(np.zeros(len(least_squares.columns)), problem, least_squares)
    if not spanned.aliases:
        return problem, None
    null_space, places = _null_space(spanned, least_squares)
    usual_sizes = least_squares.column_lengths[places] / least_squares.ones_norm
    return _without_separated(problem, None, spanned, least_squares), null_space / usual_sizes


def maximise_problem(problem: Problem, least_squares: Solution, start: Floats, sums: Sums | None = None) -> Maximum:
    """Maximise a likelihood. `sums` are those at the start, if they are known.

    Of a problem that is restricted to some of the columns, only the slopes and the deviance are to be read.
    """
    overlap = None
    while True:
        reached, found = _climb(problem, least_squares, start, sums)
        if found is None:
            break
        separating, overlap = found
        problem = _without_separated(problem, separating, overlap, least_squares)
        start = _within(overlap, least_squares, reached.slopes)
        sums = None
    slopes = reached.slopes + reached.step
    deviance = max(reached.sums.deviance - reached.gain, 0.0)
    if overlap is None:
        is_whitened = problem.basis is not None and len(reached.root) == len(slopes)
        r = np.asfortranarray(reached.root @ least_squares.r) if is_whitened else reached.root
        return Maximum(slopes, r, deviance)
    return _at_the_limit(problem, least_squares, overlap, Maximum(slopes, reached.root, deviance))


def _climb(
    problem: Problem, least_squares: Solution, start: Floats, sums: Sums | None
) -> tuple[Iterate, tuple[Floats, Solution] | None]:
    """Step until the fit converges, or until more rows prove separated. Then also return the direction and overlap."""
    last = None
    for count, current in enumerate(newton.iterates(problem, start, sums)):
        if not current.sums.misclassified:
            raise FullySeparatedError
        keeps_its_size = last is not None and current.size > 0.7 * last.size
        if _has_converged(current, problem, least_squares) or (keeps_its_size and _is_rounding(current, least_squares)):
            return current, None
        runs_off = last is not None and keeps_its_size and count >= 2 and current.gain < 0.8 * last.gain
        if runs_off and (found := _separation_along(current.step, problem, least_squares)):
            return current, found
        last = current
    raise NotConvergedError(last.step if last else None)


def _has_converged(current: Iterate, problem: Problem, least_squares: Solution) -> bool:
    """Whether the step is within the tolerance, and could not hide a single row that is still running away."""
    is_small = current.gain < problem.tolerance * current.sums.deviance
    return is_small and current.size < 0.1 / math.sqrt(least_squares.rows)


def _is_rounding(current: Iterate, least_squares: Solution) -> bool:
    """Whether a step that fails to shrink is only the noise of ill-conditioned columns."""
    return current.size < _FLOOR and not least_squares.well_conditioned


def _separation_along(step: Floats, problem: Problem, least_squares: Solution) -> tuple[Floats, Solution] | None:
    """Prove that rows which a step moves are separated. Return the direction, and least squares on the overlap."""
    others = _solve_without(step * (ON_THE_BOUNDARY / _MOVING), problem, least_squares)
    if not others.aliases:
        return None
    null_space, places = _null_space(others, least_squares)
    directions = null_space @ np.column_stack(list(_simplest_first(step[places], others)))
    margins = problem.rows.total(partial(_margins, directions, problem.separating), _Margins.merge)
    rounding = np.minimum(_ZERO_MARGIN, _ROUNDING_SHARE * margins.least_positive)
    proven = np.flatnonzero((margins.lowest > -rounding) & np.isfinite(margins.least_positive))
    if not len(proven):
        return None
    best = proven[np.argmax(margins.positive[proven])]
    direction = directions[:, best] / margins.least_positive[best]
    if problem.separating is not None:  # the rows separated earlier must stay so
        worst = margins.lowest_earlier[best] / margins.least_positive[best]
        direction = direction + problem.separating * (1 + np.ceil(max(-worst, 0)))
    overlap = _solve_without(direction, replace(problem, separating=None), least_squares)
    return (direction, overlap) if overlap.aliases else None


def _simplest_first(moves: Floats, others: Solution) -> Iterator[Floats]:
    """Yield the ways to move the undetermined columns: whole steps of dummies, any steps of those, and all."""
    of_dummies = moves * [alias.column.is_dummy for alias in others.aliases]
    yield np.round(of_dummies)
    yield np.round(moves)
    yield of_dummies
    yield moves


class _Margins(NamedTuple):
    """For each of some directions, how far it moves the rows towards their outcomes."""

    lowest: Floats
    least_positive: Floats
    positive: Floats
    """The number of rows that it moves."""
    lowest_earlier: Floats
    """The lowest among the rows that were separated already, which the other fields leave out."""

    def merge(self, other: "_Margins") -> "_Margins":
        return _Margins(
            np.minimum(self.lowest, other.lowest),
            np.minimum(self.least_positive, other.least_positive),
            self.positive + other.positive,
            np.minimum(self.lowest_earlier, other.lowest_earlier),
        )


def is_separated(direction: Floats | None, piece: Piece) -> np.ndarray:
    """Flag the rows of a piece that a direction sets apart."""
    if direction is None:
        return np.zeros(len(piece.y), dtype=bool)
    return np.asarray((2 * piece.y - 1) * piece.x.times(direction) >= ON_THE_BOUNDARY)


def _margins(directions: Floats, earlier: Floats | None, piece: Piece) -> _Margins:
    margins = piece.x.times(directions) * (2 * piece.y - 1)[:, None]
    is_earlier = is_separated(earlier, piece)
    rest = margins[~is_earlier]
    is_positive = rest > _ZERO_MARGIN
    return _Margins(
        rest.min(axis=0, initial=0),
        np.where(is_positive, rest, np.inf).min(axis=0, initial=np.inf),
        is_positive.sum(axis=0),
        margins[is_earlier].min(axis=0, initial=0),
    )


def _solve_without(direction: Floats, problem: Problem, least_squares: Solution) -> Solution:
    """Find which columns repeat others once the rows that a direction sets apart are gone, with any earlier ones."""
    r = cholesky_if_safe(problem.rows.total(partial(_gram_without, direction, problem.separating), np.add))
    if r is None:
        r = problem.rows.total(partial(_factor_without, direction, problem.separating), _merged)
    lengths = least_squares.column_lengths
    floors = _RANK_TOLERANCE * lengths + ROUNDING * np.abs(least_squares.shift) * least_squares.ones_norm
    matrix = np.pad(r, ((0, 1), (0, 1)))  # with a target of zeros
    shift = np.append(least_squares.shift, 0)
    whole = Factor(np.array([[least_squares.ones_norm]]), shift, least_squares.rows)
    return solve_columns(least_squares.asked, least_squares.columns, least_squares.owners, matrix, shift, floors, whole)


def _gram_without(direction: Floats, earlier: Floats | None, piece: Piece) -> Floats:
    stays = ~(is_separated(direction, piece) | is_separated(earlier, piece))
    return piece.x.gram(np.where(stays, 1.0 if piece.weights is None else piece.weights, 0.0))


def _factor_without(direction: Floats, earlier: Floats | None, piece: Piece) -> Floats:
    stays = ~(is_separated(direction, piece) | is_separated(earlier, piece))
    matrix = piece.x.times(np.eye(len(direction)))[stays]
    if piece.weights is not None:
        matrix *= np.sqrt(piece.weights[stays])[:, None]
    return triangularise(matrix)


def _merged(first: Floats, second: Floats) -> Floats:
    return triangularise(np.vstack([first, second]))


def _places_in(overlap: Solution, least_squares: Solution) -> tuple[list[int], list[int]]:
    """The places of the columns that the overlapping rows can tell apart, and of those that they cannot."""
    place_of = {column: place for place, column in enumerate(least_squares.columns)}
    return [place_of[column] for column in overlap.columns], [place_of[alias.column] for alias in overlap.aliases]


def _null_space(overlap: Solution, least_squares: Solution) -> tuple[Floats, list[int]]:
    """The directions that move no overlapping row, one for each undetermined column, and those columns' places."""
    kept, undetermined = _places_in(overlap, least_squares)
    null_space = np.zeros((len(least_squares.columns), len(undetermined)))
    null_space[undetermined] = np.eye(len(undetermined))
    null_space[kept] = -np.column_stack([alias.weights for alias in overlap.aliases])
    return null_space, undetermined


def _within(overlap: Solution, least_squares: Solution, slopes: Floats) -> Floats:
    """The slopes that give the overlapping rows the same log-odds, with zero for the undetermined columns."""
    null_space, places = _null_space(overlap, least_squares)
    return np.asarray(slopes - null_space @ slopes[places])


def _without_separated(
    problem: Problem, direction: Floats | None, overlap: Solution, least_squares: Solution
) -> Problem:
    """The problem of the overlapping rows, in the columns that they can tell apart."""
    kept, _ = _places_in(overlap, least_squares)
    k = len(least_squares.columns)
    basis = np.zeros((k, len(kept)))
    basis[kept] = overlap.r_inverse
    scale = np.zeros((len(kept), k))
    scale[:, kept] = overlap.r / least_squares.ones_norm
    return replace(problem, scale=scale, basis=basis, separating=direction, well_conditioned=overlap.well_conditioned)


def _at_the_limit(problem: Problem, least_squares: Solution, overlap: Solution, of_overlap: Maximum) -> Maximum:
    """Extend the maximum of the overlapping rows to all the rows and columns."""
    assert problem.separating is not None
    kept, _ = _places_in(overlap, least_squares)
    null_space, undetermined = _null_space(overlap, least_squares)
    k = len(least_squares.columns)
    # In the overlapping rows an undetermined column is a combination of the kept ones, so it shares their information.
    stacked = np.zeros((k, k))
    stacked[: len(kept), kept] = of_overlap.r @ overlap.r
    stacked[: len(kept), undetermined] = -stacked[: len(kept), kept] @ null_space[kept]
    lengths = least_squares.column_lengths[undetermined]
    stacked[len(kept) :, undetermined] = np.diag(lengths)
    against = problem.rows.total(partial(_furthest_against, of_overlap.slopes, problem.separating), max)
    multiple = STAND_IN * np.ceil(0.6 + against / STAND_IN)
    limit = Limit(problem.separating, null_space / lengths)
    return Maximum(
        of_overlap.slopes + multiple * problem.separating, triangularise(stacked), of_overlap.deviance, limit
    )


def _furthest_against(slopes: Floats, direction: Floats, piece: Piece) -> float:
    """How far the slopes put any separated row on the wrong side of even odds."""
    margins = (2 * piece.y - 1) * piece.x.times(slopes)
    return float(-margins[is_separated(direction, piece)].min(initial=0))
