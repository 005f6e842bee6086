"""The rows of a series as arrays, and the AICc of any set of terms on them under the serial errors that fit best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlr_core import progress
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
_RIDGE = 1e-11
"""Added to cross-products of length 1, so that a term which repeats others is merely useless."""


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
    """The t statistic of the last column."""


@dataclass(frozen=True, eq=False)
class SeriesSample:
    """The rows in use, in time order. Of very many, the latest rows of a few series are taken."""

    pool: TermPool
    timeline: Timeline
    """That of the whole table."""
    at: Positions
    gaps: Floats
    scale: str | None
    """The transform of the target."""
    kept: Positions | slice = field(default_factory=lambda: slice(None))
    """The rows among `at` that are scored."""
    _filtered: dict[tuple[Option, tuple[SerialErrors, ...]], Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, pool: TermPool) -> "SeriesSample":
        frame = capabilities.frame_for("advice", pool.available_source)
        assert pool.prepared is not None and pool.design.series is not None
        timeline = pool.design.series.timeline(frame)
        in_use = np.zeros(len(frame), dtype=bool)
        in_use[pool.prepared.rules.used(frame)] = True
        series = np.unique(timeline.series[in_use])
        in_use &= np.isin(timeline.series, series[:: math.ceil(len(series) / _MOST_SERIES)])
        in_use &= timeline.periods >= np.sort(timeline.periods[in_use])[-_MOST_ROWS:][0]
        sampled = timeline.only(in_use)
        return cls(pool, timeline, sampled.order, sampled.gaps, pool.target.transform)

    def on_scale(self, scale: str | None) -> "SeriesSample":
        return replace(self, scale=scale)

    def where_known(self, options: Sequence[Option]) -> "SeriesSample":
        """The sample of the rows in which all these terms have a value, as a lag has not at the start."""
        is_known = np.all([np.isfinite(option.values).all(axis=1) for option in options], axis=0)
        has_place = np.zeros(len(self.timeline), dtype=bool)
        has_place[self.at[is_known]] = True
        return replace(self, kept=np.flatnonzero(is_known), gaps=self.timeline.only(has_place).gaps, _filtered={})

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
    def _target(self) -> Option:
        values = transforms.named(self.scale).apply(self.column(self.pool.target.column)[self.at])
        return Option(None, values[:, None])

    @cached_property
    def _ones(self) -> Option:
        return Option(None, np.ones((len(self.at), 1)))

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

    def _columns(self, option: Option, serials: tuple[SerialErrors, ...]) -> Floats:
        """An option's columns after each filter, as (filters, rows, columns)."""
        if (option, serials) not in self._filtered:
            values = option.values[self.kept]
            if option is not self._ones:
                values = values - values.mean(axis=0)
            values = values * self._root_weights[:, None]
            self._filtered[option, serials] = np.array([serial.filtered(values, self.gaps) for serial in serials])
        return self._filtered[option, serials]

    def _log_scales(self, serial: SerialErrors) -> float:
        return float(np.log(serial.row_scales(self.gaps)).sum())

    def score(self, options: Sequence[Option], serials: tuple[SerialErrors, ...]) -> Score:
        """Fit these terms under each kind of errors, and score them under the one of highest restricted likelihood."""
        progress.pulse()
        n = self.rows
        k = 1 + sum(option.values.shape[1] for option in options)
        if n - k < _FEWEST_SPARE_ROWS:
            return Score(math.inf, serials[0])
        matrix = np.concatenate([self._columns(option, serials) for option in (self._ones, *options, self._target)], 2)
        gram = matrix.transpose(0, 2, 1) @ matrix
        lengths = np.sqrt(np.einsum("gii->gi", gram)).clip(min=1e-150)
        lower = np.linalg.cholesky(gram / lengths[:, :, None] / lengths[:, None, :] + _RIDGE * np.eye(k + 1))
        diagonal = np.einsum("gii->gi", lower) * lengths
        log_rss = 2 * np.log(diagonal[:, -1])
        log_scales = np.array([self._log_scales(serial) for serial in serials])
        restricted = (n - k) * log_rss + 2 * np.log(diagonal[:, :-1]).sum(axis=1) - 2 * log_scales
        best = int(restricted.argmin())
        parameters = k + 1 + (serials[best].rate != 0)
        penalty = 2 * parameters * n / max(n - parameters - 1, 0.5) + sum(option.cost for option in options)
        aicc = n * (log_rss[best] - math.log(n)) - 2 * (log_scales[best] + self.log_stretch) + penalty
        t = lower[best, -1, -2] / lower[best, -1, -1] * math.sqrt(n - k)
        return Score(float(aicc), serials[best], float(diagonal[best, -1]) / math.sqrt(n - k), float(t))
