"""How the size of a model's errors differs between groups, and along numbers, beyond what the prediction explains.

The size is taken to be a product of one factor for each of a few variables. They are chosen one at a time, by an F test
on the roots of the sizes, which are near normal. Each factor is a ratio of mean sizes that leans towards 1 where it has
few rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy import special

from mlr_core.base.values import Floats, Positions, sorted_quantiles
from mlr_core.data.preparing import Coding, Design
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.data.splitting import Splitter
from mlr_core.model.fitting.broken_line import HatBasis
from mlr_core.model.fitting.rows import FittedRows

_MOST_FACTORS = 4
_FEWEST_IN_GROUP = 10
"""A smaller group has no factor of its own, which would be unsure and would tell of its rows."""
_PRIOR_ROWS = 5
_POWER = 1.5
"""Sizes are averaged at this power. An interval ends in the tails, which 1 slights; 2 would follow a stray row."""
_MOST_VALUES_AS_GROUPS = 6
_KNOT_SHARES = (0.05, 0.35, 0.65, 0.95)
_MIN_RATIO = 1.25
"""A variable counts only if its largest factor is this many times its smallest."""
_MAX_P_IN_TAILS = 0.05
_MOST_CELLS = 1_000_000
_FEWEST_SAMPLED = 5_000
_MOST_SAMPLED = 40_000


@dataclass(frozen=True, eq=False)
class SpreadFactor:
    """What one variable multiplies the spread of the errors by: a broken line, with a level as its position from 0."""

    variable: str
    knots: Floats
    factors: Floats

    def coding_in(self, design: Design) -> Coding:
        """The coding of this factor's variable."""
        return next(coding for coding in design.codings if coding.variable.name == self.variable)

    def at(self, values: Floats) -> Floats:
        """The factor at these coded values of the variable."""
        return np.asarray(np.interp(values, self.knots, self.factors))

    @property
    def ratio(self) -> float:
        """The largest factor over the smallest."""
        return float(self.factors.max() / self.factors.min())


class _Candidate(NamedTuple):
    """A variable along which the spread may differ, over the sampled rows."""

    coding: Coding
    values: Floats
    knots: Floats
    basis: HatBasis
    counts: Floats
    """The number of rows behind each knot."""

    def p_value(self, measures: Floats) -> float:
        """The F test that some measure of the errors' size has the same mean at every knot with enough rows."""
        enough = self.counts >= _FEWEST_IN_GROUP
        deviations = measures - measures.mean()
        fitted = np.where(enough, self.basis.sums(deviations) / self.counts.clip(min=1), 0)
        explained = float(self.counts @ fitted**2)
        df = int(enough.sum()) - 1
        df_rest = len(measures) - df - 1
        rest = max(float(deviations @ deviations) - explained, 1e-12 * explained, 1e-300)
        return float(special.fdtrc(df, df_rest, explained / df / (rest / df_rest)))

    def matters(self, sizes: Floats) -> bool:
        """Whether the factors differ enough, and do so in the large errors too, which decide an interval."""
        return self.factor(sizes).ratio >= _MIN_RATIO and self.p_value(sizes**_POWER) < _MAX_P_IN_TAILS

    def factor(self, sizes: Floats) -> SpreadFactor:
        """The mean size at each knot, over the mean size of all the rows."""
        powers = sizes**_POWER
        ratios = (self.basis.sums(powers / powers.mean()) + _PRIOR_ROWS) / (self.counts + _PRIOR_ROWS)
        factors = ratios ** (1 / _POWER)
        factors[self.counts < _FEWEST_IN_GROUP] = 1
        return SpreadFactor(self.coding.variable.name, self.knots, factors)


class SpreadSearch:
    """Seeks the variables of a model that the size of its errors depends on, in a sample of the rows if they are many.

    `usable` holds the places of the rows that have an error, and `sample` the places among those of the rows that are
    searched. Throughout, `sizes` has an entry for each row of the sample.
    """

    def __init__(self, rows: FittedRows, codings: Sequence[Coding], usable: Positions, splitter: Splitter) -> None:
        most_rows = min(max(_MOST_CELLS // max(len(codings), 1), _FEWEST_SAMPLED), _MOST_SAMPLED)
        self.sample = splitter.subsample(np.arange(len(usable)), most_rows)
        self._rows = rows
        self._in_block = np.arange(len(rows.block))[rows.at][usable[self.sample]]
        candidates = (self._candidate(coding) for coding in codings)
        self._candidates = [entry for entry in candidates if np.count_nonzero(entry.counts >= _FEWEST_IN_GROUP) > 1]

    def _candidate(self, coding: Coding) -> _Candidate:
        values = coded_values(self._rows.design, coding, self._rows.block, self._in_block)
        knots = np.arange(len(coding.levels), dtype=float) if coding.levels else _knots_along(values)
        basis = HatBasis(values, knots)
        return _Candidate(coding, values, knots, basis, basis.sums(np.ones(len(values))))

    def factors(self, sizes: Floats, max_p: float) -> list[SpreadFactor]:
        """Choose the factors, the clearest first. `max_p` is shared among all the variables that are tried."""
        remaining = self._candidates
        chosen: list[SpreadFactor] = []
        while remaining and len(chosen) < _MOST_FACTORS and sizes.any():
            roots = np.sqrt(sizes)
            p_values = [candidate.p_value(roots) * len(self._candidates) for candidate in remaining]
            ranked = sorted(zip(p_values, remaining, strict=True), key=itemgetter(0))
            remaining = [candidate for p, candidate in ranked if p < max_p and candidate.matters(sizes)]
            if remaining:
                best = remaining.pop(0)
                chosen.append(best.factor(sizes))
                sizes = sizes / chosen[-1].at(best.values)
        return chosen

    def refitted(self, factors: Sequence[SpreadFactor], sizes: Floats) -> list[SpreadFactor]:
        """Fit each of these factors again in turn, to what the others leave of the sizes."""
        left = sizes / self.product_in_sample(factors)
        refitted = []
        for factor in factors:
            candidate = self._candidate_of(factor)
            left = left * factor.at(candidate.values)
            refitted.append(candidate.factor(left))
            left = left / refitted[-1].at(candidate.values)
        return refitted

    def _candidate_of(self, factor: SpreadFactor) -> _Candidate:
        return next(entry for entry in self._candidates if entry.coding.variable.name == factor.variable)

    def product_in_sample(self, factors: Sequence[SpreadFactor]) -> Floats:
        """The product of these factors for each row of the sample."""
        return np.asarray(np.prod([factor.at(self._candidate_of(factor).values) for factor in factors], axis=0))


def product_of(factors: Sequence[SpreadFactor], rows: FittedRows) -> Floats:
    """The product of these factors for each of a model's rows."""
    product = np.ones(rows.n)
    for factor in factors:
        product *= factor.at(coded_values(rows.design, factor.coding_in(rows.design), rows.block, rows.at))
    return product


def _knots_along(values: Floats) -> Floats:
    """A knot at each common value of a number that has few, or else at four quantiles."""
    ordered = np.sort(values)
    if np.count_nonzero(np.diff(ordered)) < _MOST_VALUES_AS_GROUPS:
        distinct, counts = np.unique(ordered, return_counts=True)
        if counts.max() >= _FEWEST_IN_GROUP:
            return distinct[counts >= _FEWEST_IN_GROUP]
    return np.unique(sorted_quantiles(ordered, _KNOT_SHARES))


def group_codings(design: Design) -> list[Coding]:
    """The codings of a design that sort the rows into groups: categories, and numbers with two values."""
    return [coding for coding in design.codings if coding.levels or design.input_of[coding.variable.column].two_valued]
