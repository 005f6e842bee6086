"""Logistic fits of any subset of the candidate terms.

Least squares on the same columns, which costs no pass over the rows, settles which columns repeat others. Newton's
method starts from it too, as R's `glm` does, so that a fit does not depend on those before it. For many rows it starts
closer: from the nearest model that has been fitted to them, or else from the fit of a sample.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg, special

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.errors import DataError, TooManyTermsError
from mlr_core.base.values import Flags, Floats
from mlr_core.data import capabilities
from mlr_core.data.capabilities import Subject
from mlr_core.data.preparing import Prepared
from mlr_core.model.fitting import guided, newton, passes
from mlr_core.model.fitting.factor import Factor, triangularise
from mlr_core.model.fitting.likelihood import FullySeparatedError, Maximum, NotConvergedError, maximise
from mlr_core.model.fitting.separation import Separation, happening, separation_of
from mlr_core.model.fitting.solution import NEGLIGIBLE_SHARE, Solution
from mlr_core.model.fitting.solver import Solver

_SAMPLE_ROWS = 20_000
_SAMPLE_ROWS_PER_COLUMN = 100
_ROWS_PER_GUIDING_ROW = 8
_REMEMBERED_CELLS = 2_000_000
_MOST_REMEMBERED = 200
_MOST_SUSPECTS = 30
_RUNAWAY_SHARE = 0.05
_FLAT_ERROR = 30.0
_FLAT_INFLATION = 10.0
"""A likelihood is flat along a coefficient whose error, in log-odds over its column's range, is beyond the first of
these, and is the second times what its column's overlap with the others explains."""
_FIRST_WORKING_TARGET = math.log(3) + 4 / 3
"""η + (y − p) / v for an event at a probability of ¾."""


class SeparationError(TooManyTermsError):
    """Some terms tell the outcome of every row, so their coefficients have no finite estimates."""

    def __init__(self, sentence: str, terms: Iterable[str] = ()) -> None:
        super().__init__(sentence)
        self.terms = tuple(terms)


@dataclass(frozen=True, eq=False)
class LogisticSolution(Solution):
    """The maximum of a logistic likelihood, in the form of its last weighted least-squares step.

    RᵀR is the information, `qty` is R times the slopes, and `rss` is the deviance.
    """

    least_squares: Solution
    """The solution of the same columns by least squares, which knows their sizes without the variances."""
    maximum: Maximum
    null_deviance: float
    separation: Separation | None

    @classmethod
    def of(cls, least_squares: Solution, maximum: Maximum, factor: Factor, separation: Separation | None) -> Self:
        """Put a maximum in the place of the least-squares solution of the same columns."""
        shared = {field.name: getattr(least_squares, field.name) for field in fields(Solution)}
        shared |= {"r": maximum.r, "qty": maximum.r @ maximum.slopes, "rss": maximum.deviance, "target_shift": 0.0}
        if least_squares.intercept:
            shared["ones_norm"] = abs(float(maximum.r[0, 0]))
        share = event_share(factor) if least_squares.intercept else 0.5
        null_deviance = 2 * float(factor.r[0, 0] ** 2 * (special.entr(share) + special.entr(1 - share)))
        return cls(
            **shared, least_squares=least_squares, maximum=maximum, null_deviance=null_deviance, separation=separation
        )

    @cached_property
    def slopes(self) -> Floats:
        return self.maximum.slopes

    @cached_property
    def finite_slopes(self) -> Floats:
        """The slopes without what stands in for infinity: a start for a fit to like rows or columns."""
        limit = self.maximum.limit
        return self.slopes if limit is None else limit.without(self.slopes, self.r)

    @cached_property
    def exact(self) -> bool:
        return False

    @property
    def explained(self) -> float:
        return max(self.null_deviance - self.rss, 0.0)

    @property
    def dispersion(self) -> float:
        return 1.0

    @property
    def test_df(self) -> float:
        return math.inf

    @cached_property
    def flat(self) -> Flags:
        """Which reported coefficients rest on rows so nearly separated that their error and test mean nothing."""
        plain = self.least_squares
        errors = np.linalg.norm(self.unshift(self.r_inverse), axis=1)
        usual_variance = self.rss / plain.ones_norm**2 / 6  # about the mean of p(1 − p)
        usual_errors = np.linalg.norm(plain.unshift(plain.r_inverse), axis=1) / math.sqrt(usual_variance)
        ranges = np.where([column.is_dummy for column in self.columns], 1, 4 * plain.column_lengths / plain.ones_norm)
        is_huge = (errors * ranges > _FLAT_ERROR) & (errors > _FLAT_INFLATION * usual_errors)
        return np.asarray(is_huge & (np.abs(self.unshift(self.finite_slopes)) < errors))

    @property
    def undetermined(self) -> Floats | None:
        return self.maximum.limit.undetermined if self.maximum.limit else None

    @property
    def runaway(self) -> Floats | None:
        return self.maximum.limit.direction if self.maximum.limit else None


def event_share(factor: Factor) -> float:
    """The share of the rows that have the event, under any weights."""
    share, _ = factor.moments(-1)
    return share


def solve(solver: Solver, least_squares: Solution, prepared: Prepared | None, subject: Subject) -> LogisticSolution:
    """Fit the columns of a least-squares solution by maximum likelihood, or recall that fit."""
    factor = solver.factor
    known = factor.iterated.get(least_squares.columns)
    if isinstance(known, LogisticSolution):
        return LogisticSolution.of(least_squares, known.maximum, factor, _renamed(known, least_squares))
    capabilities.require("iterating", subject)
    assert prepared is not None
    _require_both_outcomes(solver)
    try:
        maximum = _maximum(least_squares, prepared, factor)
    except FullySeparatedError:
        raise _separation_error(solver, least_squares, prepared) from None
    except NotConvergedError as failure:
        raise _convergence_error(failure, least_squares) from None
    separation = None
    if maximum.limit:
        direction = maximum.limit.direction
        separation = separation_of(prepared, least_squares, direction, terms_along(direction, least_squares))
    solution = LogisticSolution.of(least_squares, maximum, factor, separation)
    remember(solution, factor)
    return solution


def _renamed(known: LogisticSolution, least_squares: Solution) -> Separation | None:
    """A remembered fit's separation, with its terms named as they are now: whole, or dummy by dummy."""
    if known.separation is None or known.runaway is None:
        return None
    return known.separation.but(terms=tuple(terms_along(known.runaway, least_squares)))


def remember(solution: LogisticSolution, factor: Factor) -> None:
    """Keep a fit with the factor of its rows, for the models that follow. The oldest are forgotten first."""
    known = factor.iterated
    room = min(_MOST_REMEMBERED, max(_REMEMBERED_CELLS // len(factor.r) ** 2, 4))
    for columns in list(known)[: max(len(known) + 1 - room, 0)]:
        known.pop(columns, None)
    known[solution.columns] = solution


def terms_along(direction: Floats, solution: Solution, share: float = NEGLIGIBLE_SHARE) -> list[str]:
    """The terms whose coefficients move along a direction, by more than a share of the largest move."""
    sizes = np.abs(direction) * solution.column_lengths
    return [name for name, places in solution.places.items() if sizes[places].max() > share * sizes.max()]


def _require_both_outcomes(solver: Solver) -> None:
    """Refuse rows that all have the event, or all lack it."""
    event = solver.design.event
    if event and np.linalg.norm(solver.factor.r[1:, -1]) <= solver.floors[-1]:
        how_many = "all" if event_share(solver.factor) > 0.5 else "none"
        raise DataError(
            f"{happening(event)} in {how_many} of the {text.count(solver.factor.rows, 'row')} in use, "
            "so there is nothing to explain; choose another event, or use more rows."
        )


def _maximum(least_squares: Solution, prepared: Prepared, factor: Factor) -> Maximum:
    """Maximise the likelihood: from least squares for few rows, else from a like model or from a sample."""
    rows = passes.rows_in_use(prepared, least_squares.columns, least_squares.shift)
    if factor.rows <= 2 * _SAMPLE_ROWS or not least_squares.columns:
        return maximise(rows, least_squares, first_step(least_squares))
    most = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_COLUMN * len(least_squares.columns))
    nearest = _nearest_fit(least_squares, factor)
    is_guided = least_squares.well_conditioned and factor.rows >= _ROWS_PER_GUIDING_ROW * most
    if nearest and not is_guided:
        return maximise(rows, least_squares, _carried_over(nearest, least_squares))
    sample = _sample(least_squares, prepared, factor, most)
    if nearest and set(least_squares.columns) <= set(nearest.columns):
        start = _carried_over(nearest, least_squares)
    else:
        start = np.zeros(len(least_squares.columns))
        if least_squares.intercept:
            start[0] = special.logit(event_share(factor))
        start = newton.shrunk_slopes(newton.Problem.of(sample, least_squares), start)
    return guided.maximise(rows, sample, least_squares, start) if is_guided else maximise(rows, least_squares, start)


def _nearest_fit(least_squares: Solution, factor: Factor) -> LogisticSolution | None:
    """The remembered fit whose columns are most like these, if it has more than half of them."""
    wanted = set(least_squares.columns)
    fitted = [each for each in list(factor.iterated.values()) if isinstance(each, LogisticSolution)]
    alike = [each for each in fitted if each.intercept == least_squares.intercept and each.runaway is None]
    nearest = min(reversed(alike), key=lambda each: len(wanted.symmetric_difference(each.columns)), default=None)
    return nearest if nearest and 2 * len(wanted.intersection(nearest.columns)) > len(wanted) else None


def first_step(least_squares: Solution) -> Floats:
    """The slopes after one step from probabilities of ¼ and ¾, which is least squares on a stretched target."""
    if not least_squares.intercept:
        return np.zeros(len(least_squares.columns))
    slopes = least_squares.slopes.copy()
    slopes[0] += least_squares.target_shift - 0.5
    return 2 * _FIRST_WORKING_TARGET * slopes


def _sample(least_squares: Solution, prepared: Prepared, factor: Factor, most: int) -> passes.Held:
    frame, at = passes.sample_of(prepared, factor.sample, most)
    coder = passes.BlockCoder(prepared.design, least_squares.columns, least_squares.shift, frame.take(at))
    return passes.Held(list(coder.pieces(slice(None), keep=True)))


def _carried_over(earlier: LogisticSolution, least_squares: Solution) -> Floats:
    """The slopes of an earlier fit, with the shared columns standing in for any that are gone. New ones start at 0."""
    place_of = {column: place for place, column in enumerate(earlier.columns)}
    shared = [place for place, column in enumerate(least_squares.columns) if column in place_of]
    were_at = [place_of[least_squares.columns[place]] for place in shared]
    r = triangularise(np.column_stack([earlier.r[:, were_at], earlier.qty]))
    slopes = np.zeros(len(least_squares.columns))
    slopes[shared] = linalg.solve_triangular(r[:-1, :-1], r[:-1, -1])
    return slopes


def _convergence_error(failure: NotConvergedError, least_squares: Solution) -> SeparationError:
    """The refusal of a fit that neither converges nor proves separated, as where a curve plunges in a tail."""
    terms = list(least_squares.places)
    if failure.step is not None:
        terms = terms_along(failure.step, least_squares, _RUNAWAY_SHARE) or terms
    return SeparationError(
        f"The fit does not converge, because {text.names(terms, most=4)} can all but tell the outcome in some rows; "
        f"take {'it' if len(terms) == 1 else 'one of them'} out, or use a simpler form.",
        terms,
    )


def _separation_error(solver: Solver, least_squares: Solution, prepared: Prepared) -> SeparationError:
    """The refusal of terms that tell every outcome, which names as few of them as will do that."""

    def separates(terms: Iterable[str]) -> bool:
        columns = solver.solve(terms)
        sample = _sample(columns, prepared, solver.factor, _SAMPLE_ROWS)
        try:
            maximise(sample, columns, first_step(columns))
        except (FullySeparatedError, NotConvergedError) as failure:
            return isinstance(failure, FullySeparatedError)
        return False

    assert solver.design.event is not None
    target = text.quoted(solver.design.event.column)
    by_strength = sorted(least_squares.places, key=lambda name: solver.solve([name]).rss)
    for name in progress.each(by_strength[:_MOST_SUSPECTS], "Looking for the input that tells the outcome"):
        if separates([name]):
            return SeparationError(
                f"{text.quoted(name)} separates the outcomes fully: it tells {target} in every row, so it has no "
                "finite odds ratio. If it is made from the target, or known only afterwards, take it out.",
                [name],
            )
    needed = by_strength
    while len(needed) > _MOST_SUSPECTS and separates(needed[: len(needed) * 3 // 4]):
        needed = needed[: len(needed) * 3 // 4]
    for name in reversed(needed[:_MOST_SUSPECTS]):
        if separates(others := [other for other in needed if other != name]):
            needed = others
    rows = text.count(least_squares.rows, "row")
    return SeparationError(
        f"{text.names(needed, most=6)} together separate the outcomes fully: they tell {target} in all {rows}, so "
        "they have no finite odds ratios; take one of them out, or use more rows.",
        needed,
    )
