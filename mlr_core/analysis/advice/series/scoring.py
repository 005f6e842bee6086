"""The rows of a series as arrays, and the AICc of any set of terms on them under the serial errors that fit best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlr_core import progress
from mlr_core.analysis.advice.series.cross_products import CrossProducts
from mlr_core.base.values import Floats, Positions, numbers_of
from mlr_core.choices import transforms
from mlr_core.choices.recipe import Term
from mlr_core.data import capabilities
from mlr_core.data.preparing import DesignColumn, Encoder
from mlr_core.data.series import SerialErrors, Timeline
from mlr_core.data.series.serial import MAX_SMOOTHING
from mlr_core.model.fitting import TermPool

INDEPENDENT = SerialErrors(kind="ar1")
MOVING_LEVELS = tuple(
    SerialErrors(kind="level", rate=tenths / 10) for tenths in range(1, round(10 * MAX_SMOOTHING) + 1)
)
FADING_ERRORS = tuple(SerialErrors(kind="ar1", rate=rate) for rate in (-0.6, -0.3, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9))
_MOST_ROWS = 5_000
_MOST_SERIES = 12
_FEWEST_SPARE_ROWS = 4


@dataclass(frozen=True, eq=False)
class Option:
    """A term that could be in a model of a series."""

    term: Term | None
    """None stands for columns that are no one term, such as all of a given model's."""
    values: Floats
    """Its columns, with a row for each row of the sample."""
    label: str = ""
    """What adding it is called, such as 'Add a trend'."""
    finding: str = ""
    """What having it says of the data, with {target} in place of the target's name."""
    cost: float = 0.0
    """What it adds to the AICc beyond its columns, for having been picked from many."""


class Score(NamedTuple):
    """How well some terms fit. AICc values compare only over the same rows."""

    aicc: float
    serial: SerialErrors
    sigma: float = math.nan
    """The standard deviation of the errors one period ahead, on the fitted scale."""
    t_of_last: float = math.nan
    """The t statistic of the candidate's last column."""


@dataclass(frozen=True, eq=False)
class SeriesSample:
    """The rows in use, in time order. Of very many, the latest rows of a few series are taken."""

    pool: TermPool
    timeline: Timeline
    """That of the whole table, in which only the sampled series have a place."""
    at: Positions
    gaps: Floats
    scale: str | None
    """The transform of the target."""
    kept: Positions | slice = field(default_factory=lambda: slice(None))
    """The rows among `at` that are scored."""
    _products: dict[tuple[SerialErrors, ...], CrossProducts] = field(default_factory=dict)

    @classmethod
    def of(cls, pool: TermPool) -> "SeriesSample":
        frame = capabilities.frame_for("advice", pool.available_source)
        assert pool.prepared is not None and pool.design.series is not None
        timeline = pool.design.series.timeline(frame)
        in_use = np.zeros(len(frame), dtype=bool)
        in_use[pool.prepared.rules.used(frame)] = True
        series = np.unique(timeline.series[in_use])
        is_sampled = np.isin(timeline.series, series[:: math.ceil(len(series) / _MOST_SERIES)])
        timeline = timeline.only(is_sampled)
        in_use &= is_sampled
        in_use &= timeline.periods >= np.sort(timeline.periods[in_use])[-_MOST_ROWS:][0]
        sampled = timeline.only(in_use)
        return cls(pool, timeline, sampled.order, sampled.gaps, pool.target.transform)

    def on_scale(self, scale: str | None) -> "SeriesSample":
        return replace(self, scale=scale)

    def where_known(self, options: Sequence[Option]) -> "SeriesSample":
        """The sample of the rows in which all these terms have a value, as a lag has not at the start."""
        is_known = np.all([np.isfinite(option.values).all(axis=1) for option in options], axis=0)
        if is_known.all() and isinstance(self.kept, slice):
            return self
        has_place = np.zeros(len(self.timeline), dtype=bool)
        has_place[self.at[is_known]] = True
        return replace(self, kept=np.flatnonzero(is_known), gaps=self.timeline.only(has_place).gaps, _products={})

    @property
    def rows(self) -> int:
        return len(self.gaps)

    def column(self, name: str) -> Floats:
        """A column of numbers in every row of the table, with its blanks filled as the model fills them."""
        values = numbers_of(capabilities.frame_for("advice", self.pool.available_source)[name])
        source = self.pool.design.input_of.get(name)
        return values if source is None or source.fill is None else np.nan_to_num(values, nan=float(source.fill))

    def encoded(self, columns: Sequence[DesignColumn]) -> Floats:
        """Some columns of the pool's design in the sample's rows, without those that are zero throughout."""
        frame = capabilities.frame_for("advice", self.pool.available_source)
        matrix = Encoder(self.pool.design, frame, columns).matrix(self.at)
        return np.asarray(matrix[:, matrix.any(axis=0)])

    @cached_property
    def _target(self) -> Floats:
        return transforms.named(self.scale).apply(self.column(self.pool.target.column)[self.at])[:, None]

    @cached_property
    def log_stretch(self) -> float:
        """The sum of the logarithms of the transform's slopes, by which likelihoods on different scales compare."""
        function = transforms.named(self.scale)
        if function.linear:
            return 0.0
        values = self.column(self.pool.target.column)[self.at][self.kept]
        step = 1e-6 * (np.abs(values) + 1e-3)
        return float(np.log((function.apply(values + step) - function.apply(values)) / step).sum())

    @cached_property
    def _root_weights(self) -> Floats:
        weights = self.pool.design.weights
        return np.sqrt(self.column(weights)[self.at][self.kept]) if weights else np.ones(self.rows)

    def score(self, options: Sequence[Option], serials: tuple[SerialErrors, ...]) -> Score:
        """Fit these terms under each kind of errors, and score them under the one of highest restricted likelihood."""
        return self.scores(options, [None], serials)[0]

    def scores(
        self,
        options: Sequence[Option],
        candidates: Sequence[Option | None],
        serials: tuple[SerialErrors, ...],
        recurring: bool = False,
    ) -> list[Score]:
        """The score of some terms together with each candidate in turn, where None adds nothing.

        `recurring` says that the same few candidates will be tried again.
        """
        progress.pulse()
        if serials not in self._products:
            self._products[serials] = CrossProducts(serials, self.kept, self.gaps, self._root_weights)
        products = self._products[serials]
        tried = [None if each is None else each.values for each in candidates]
        fits = products.fits([option.values for option in options], tried, self._target, recurring)
        n = self.rows
        restricted = (n - fits.widths[:, None]) * fits.log_rss + fits.log_determinant - 2 * products.log_scales
        cost = sum(option.cost for option in options)
        scores = []
        for place, best in enumerate(restricted.argmin(axis=1).tolist()):
            candidate = candidates[place]
            k = int(fits.widths[place])
            if n - k < _FEWEST_SPARE_ROWS:
                scores.append(Score(math.inf, serials[0]))
                continue
            log_rss = float(fits.log_rss[place, best])
            parameters = k + 1 + (serials[best].rate != 0)
            penalty = 2 * parameters * n / max(n - parameters - 1, 0.5) + cost + (candidate.cost if candidate else 0)
            aicc = n * (log_rss - math.log(n)) - 2 * (float(products.log_scales[best]) + self.log_stretch) + penalty
            sigma = math.sqrt(math.exp(log_rss) / (n - k))
            scores.append(Score(aicc, serials[best], sigma, float(fits.last_effect[place, best]) * math.sqrt(n - k)))
        return scores
