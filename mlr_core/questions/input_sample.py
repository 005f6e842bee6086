"""A sample of a model's inputs, and how far some of them fix another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlr_core.base.values import Flags, Floats
from mlr_core.data.preparing import Input
from mlr_core.model.fitting.coverage import Value
from mlr_core.questions.reading_points import ReadingPoints

MIN_FREE_SHARE = 0.2
"""An input is tied if the others leave less of its variance, as at a VIF above 5.

Its 10th and 90th percentiles then lie almost three residual deviations from where the typical others put it.
"""
NO_SHARE = 1e-6
"""A share of variance below this is rounding."""
_RIDGE = 1e-9
"""Keeps the regressions solvable where some inputs are an exact sum of others."""
_MOST_ROWS = 3_000
_SCREENING_ROWS = 30


def is_grouping(source: Input) -> bool:
    """Whether an input only sorts the rows into groups."""
    return bool(source.levels) or source.two_valued


class InputSample:
    """Some rows as a matrix, with a column for each number, and for each common level of a category that fixes one."""

    def __init__(self, points: ReadingPoints, sources: Sequence[Input], values: Mapping[str, Floats]) -> None:
        """`values` has each input's number, or the place of its level, in each row."""
        self.points = points
        step = -(-len(values[sources[0].name]) // _MOST_ROWS)
        filled = {}
        for source in sources:
            sampled = values[source.name][::step]
            filled[source.name] = np.where(np.isfinite(sampled), sampled, _typical_code(source))
        kept = np.all([self._is_ordinary(source, filled[source.name]) for source in sources], axis=0)
        self.rows = int(kept.sum())
        self.values = {name: each[kept] for name, each in filled.items()}
        varying = [source for source in sources if self.rows and np.ptp(self.values[source.name]) > 0]
        self.numbers = [source for source in varying if not is_grouping(source)]
        self._fixed = {source.name: self._fixed_by(source) for source in varying if is_grouping(source)}
        # Many categories together leave no row like the typical one in any case, so only one that ties alone counts.
        self.sources = [source for source in varying if not source.levels or self._fixed[source.name]]
        blocks = [self._columns(source, self.values[source.name]) for source in self.sources]
        ends = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
        self.places = {source.name: slice(*ends[at : at + 2]) for at, source in enumerate(self.sources)}
        self.matrix = np.concatenate([np.empty((0, self.rows)), *(block.T for block in blocks)]).T
        typical = (self._columns(source, np.array([_typical_code(source)]))[0] for source in self.sources)
        self.centre = np.concatenate([np.empty(0), *typical])
        """The case in which the inputs that do not move are held."""
        self.means = self.matrix.sum(axis=0) / max(self.rows, 1)
        self.standard = self.matrix - self.means
        lengths = np.sqrt(np.einsum("ij,ij->j", self.standard, self.standard))
        self.lengths = np.where(lengths > 0, lengths, 1)
        self.standard /= self.lengths
        self.correlations = self.standard.T @ self.standard + _RIDGE * np.eye(ends[-1])

    def _is_ordinary(self, source: Input, values: Floats) -> Flags:
        """The rows in which a number is not far out. One wild row would tie every input in which it is wild."""
        if is_grouping(source) or source.name in self.points.coverage.exceptions:
            return np.ones(len(values), dtype=bool)
        outer = self.points.percentiles(source)
        reach = (outer.p99 - outer.p1) or np.inf
        return (outer.p1 - reach <= values) & (values <= outer.p99 + reach)

    def _fixed_by(self, grouping: Input) -> set[str]:
        """The numbers that vary too little within the groups of an input."""
        _, codes, sizes = np.unique(self.values[grouping.name], return_inverse=True, return_counts=True)
        fixed = set()
        for number in self.numbers if self.rows > len(sizes) else ():
            deviations = self.values[number.name] - self.values[number.name].mean()
            between = np.sum(np.bincount(codes, deviations) ** 2 / sizes) / (deviations @ deviations)
            if self.adjusted(1 - between, len(sizes) - 1) < MIN_FREE_SHARE:
                fixed.add(number.name)
        return fixed

    def _columns(self, source: Input, values: Floats) -> Floats:
        if not source.levels:
            return values[:, None]
        codes = [source.levels.index(level) for level in self.points.common_levels(source)]
        return np.asarray(values[:, None] == np.array(codes), dtype=float)

    def of(self, source: Input) -> Floats:
        """An input's columns."""
        return self.matrix[:, self.places[source.name]]

    def centre_of(self, number: Input) -> float:
        """The value at which a number is held."""
        return float(self.centre[self.places[number.name].start])

    def groups(self, grouping: Input) -> dict[Value, Flags]:
        """The rows that have each common value of an input."""
        levels = grouping.levels
        codes = {side: levels.index(side) if isinstance(side, str) else side for side in self.points.sides(grouping)}
        rows = {side: self.values[grouping.name] == code for side, code in codes.items()}
        return {side: at for side, at in rows.items() if at.any()}

    def rows_like_centre(self, groupings: Sequence[Input]) -> Flags:
        """The rows that are in the typical group of each of these inputs; all rows if there are none such."""
        alike = np.ones(self.rows, dtype=bool)
        for source in groupings:
            alike &= self.values[source.name] == _typical_code(source)
        return alike if alike.any() else ~alike

    def fixes(self, grouping: Input, other: Input) -> bool:
        """Whether another input is a number that varies too little within this one's groups."""
        return other.name in self._fixed[grouping.name]

    def adjusted(self, free_share: float, regressors: int) -> float:
        """A share of unexplained variance, adjusted for what so many regressors explain by chance."""
        return free_share * (self.rows - 1) / max(self.rows - 1 - regressors, 1)

    def closeness(self, number: Input, other: Input) -> float:
        """The share of a number's variance that one other input explains."""
        places = self.places[other.name]
        cross = self.correlations[places, self.places[number.name].start]
        slopes = np.linalg.solve(self.correlations[places, places], cross) if other.levels else cross
        return float(cross @ slopes)

    def never_above(self, one: Input, other: Input) -> bool:
        """Whether one number is at most the other in every row, as a part is at most its whole."""
        return bool(np.all(self.values[one.name] <= self.values[other.name]))

    def passed_by(self, number: Input, start: float, end: float, others: Sequence[Input]) -> list[Input]:
        """The held numbers that a move would take this one past, though no row has it on that side of them."""
        first_rows = self.matrix[:_SCREENING_ROWS]
        gaps = first_rows - first_rows[:, self.places[number.name]]
        is_ceiling = (gaps.min(axis=0) >= 0) & (self.centre < end)
        is_floor = (gaps.max(axis=0) <= 0) & (self.centre > start)
        passed = []
        is_ceiling[self.places[number.name]] = is_floor[self.places[number.name]] = False
        for other in others if is_ceiling.any() or is_floor.any() else ():
            at = self.places[other.name].start
            if is_ceiling[at] or is_floor[at]:
                pair = (number, other) if is_ceiling[at] else (other, number)
                if not is_grouping(other) and self.never_above(*pair):
                    passed.append(other)
        return passed

    def tied_numbers(self) -> set[str]:
        """The numbers that cannot go from their 10th to their 90th percentile while all other inputs stay put."""
        inflation = np.diag(np.linalg.inv(self.correlations))
        regressors = len(inflation) - 1 - sum(bool(source.levels) for source in self.sources)
        return {
            number.name
            for number in self.numbers
            if self.adjusted(1 / inflation[self.places[number.name].start], regressors) < MIN_FREE_SHARE
            or self.passed_by(number, *self.points.span(number), self.numbers)
        }


@dataclass(frozen=True, eq=False)
class Held:
    """Some inputs that stay put, with a partial Cholesky factor of the correlations that is pivoted on them."""

    sample: InputSample
    sources: tuple[Input, ...] = ()
    factor: Floats | None = None

    def plus(self, source: Input) -> "Held":
        """These inputs and one more."""
        factor = np.empty((len(self.sample.means), 0)) if self.factor is None else self.factor
        places = self.sample.places[source.name]
        left = self.sample.correlations[:, places] - factor @ factor[places].T
        sizes, directions = np.linalg.eigh(left[places])
        is_new = sizes > NO_SHARE
        added = left @ directions[:, is_new] / np.sqrt(sizes[is_new])
        return replace(self, sources=(*self.sources, source), factor=np.hstack([factor, added]))

    def free_share(self, number: Input) -> float:
        """The share of a number's variance that these inputs leave."""
        if self.factor is None:
            return 1.0
        explained = self.factor[self.sample.places[number.name].start]
        return self.sample.adjusted(1 - float(explained @ explained), len(explained))

    def regress(self, columns: Floats) -> tuple[Floats, Floats]:
        """What these inputs lead one to expect of some columns in the central case, and the columns' residuals."""
        sample = self.sample
        at = np.r_[tuple(sample.places[source.name] for source in self.sources) or slice(0, 0)]
        means = columns.mean(axis=0)
        cross = (sample.standard.T @ (columns - means))[at]
        slopes = np.zeros((len(sample.means), columns.shape[1]))
        slopes[at] = np.linalg.solve(sample.correlations[np.ix_(at, at)], cross)
        centre = (sample.centre - sample.means) / sample.lengths
        return means + centre @ slopes, columns - means - sample.standard @ slopes


def _typical_code(source: Input) -> float:
    """An input's typical value as a number; for a category, the place of that level."""
    if not source.levels:
        return source.typical_number
    return source.levels.index(source.typical) if source.typical in source.levels else -1
