"""The rates that least squares cannot give: that of serial errors, and of each carry-over that has none given.

`ar1` takes the slope of each residual on the one before it, again and again until it settles (Prais and Winsten). The
rate of `level` maximises the restricted likelihood. Rates of carry-over minimise the squared errors, one after another.
On a large table the rates come from a part of it, and the coefficients from all of it.
"""

import math
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base.values import At, Floats, Positions, numbers_of
from mlr_core.choices.expressions.history import MAX_RATE
from mlr_core.data.preparing import computing
from mlr_core.data.preparing.computing import ComputedTable
from mlr_core.data.preparing.definition import Definition
from mlr_core.data.preparing.demeaning import solve_effects
from mlr_core.data.preparing.design import Design, DesignColumn
from mlr_core.data.preparing.encoding import Encoder
from mlr_core.data.series import SerialErrors, Timeline
from mlr_core.data.series.serial import MAX_CORRELATION, MAX_SMOOTHING

_MAX_ROUNDS = 100
_MAX_SWEEPS = 8
_SETTLED_CORRELATION = 1e-7
_SETTLED_RATE = 0.004
_RANK_TOLERANCE = 1e-12
_MOST_ROWS = 20_000
_MOST_CELLS = 500_000
_GRID_STEPS = (0.1, 0.02, 0.005, 0.001)


def _whitener(columns: Floats) -> tuple[Floats, float]:
    """A matrix that turns some columns into an orthonormal basis of their span, and log det XᵀX.

    Cross-products lose digits, but keep far more than a rate needs.
    """
    gram = columns.T @ columns
    lengths = np.sqrt(gram.diagonal())
    lengths[lengths == 0] = 1
    values, vectors = np.linalg.eigh(gram / lengths / lengths[:, None])
    kept = values > _RANK_TOLERANCE
    whitener = vectors[:, kept] / np.sqrt(values[kept]) / lengths[:, None]
    return whitener, float(np.log(values[kept]).sum() + 2 * np.log(lengths).sum())


def least_squares(matrix: Floats) -> tuple[Floats, float, int]:
    """Regress the last column on the others. Return the slopes, log det XᵀX and the rank."""
    columns = matrix[:, :-1]
    whitener, log_determinant = _whitener(columns)
    return whitener @ (whitener.T @ (columns.T @ matrix[:, -1])), log_determinant, whitener.shape[1]


def _residuals(matrix: Floats, slopes: Floats) -> Floats:
    return np.asarray(matrix[:, -1] - matrix[:, :-1] @ slopes)


def fitted_serial(kind: str, matrix: Floats, gaps: Floats) -> SerialErrors:
    """The serial errors of a regression of the last column on the others, whose rows are in time order."""
    if kind == "ar1":
        return _prais_winsten(matrix, gaps)

    def deviance(rate: float) -> float:
        serial = SerialErrors(kind="level", rate=rate)
        filtered = serial.filtered(matrix, gaps)
        slopes, log_determinant, rank = least_squares(filtered)
        rss = float(np.square(_residuals(filtered, slopes)).sum())
        log_scales = float(np.log(serial.row_scales(gaps)).sum())
        return (len(matrix) - rank) * math.log(rss or 1e-300) + log_determinant - 2 * log_scales

    return SerialErrors(kind="level", rate=_best_rate(deviance, MAX_SMOOTHING, _GRID_STEPS[:2]))


def _prais_winsten(matrix: Floats, gaps: Floats) -> SerialErrors:
    serial = SerialErrors(kind="ar1")
    follows = np.flatnonzero(gaps == 1)
    for _ in range(_MAX_ROUNDS):
        slopes, _, _ = least_squares(serial.filtered(matrix, gaps))
        residuals = _residuals(matrix, slopes)
        before = residuals[follows - 1]
        rate = float(np.clip(residuals[follows] @ before / (before @ before or 1), -MAX_CORRELATION, MAX_CORRELATION))
        has_settled = abs(rate - serial.rate) < _SETTLED_CORRELATION
        serial = SerialErrors(kind="ar1", rate=rate)
        if has_settled:
            break
    return serial


def _best_rate(loss: Callable[[float], float], highest: float, steps: Sequence[float]) -> float:
    """The rate with the least loss, from ever finer grids. A loss may have several dips, so the first covers all."""
    losses: dict[float, float] = {}
    best = 0.0
    reach = highest
    for step in steps:
        progress.pulse()
        grid = np.arange(-reach, reach + step / 2, step) if losses else np.arange(0, highest + step, step)
        for rate in np.clip(best + grid, 0, highest).round(3).tolist():
            if rate not in losses:
                losses[rate] = loss(rate)
        best = min(losses, key=lambda rate: losses[rate] if math.isfinite(losses[rate]) else math.inf)
        reach = 0.6 * step
    return best


class RateFitter:
    """Fits the rates for one model: some of a design's columns, over the rows `at` of its table."""

    def __init__(self, design: Design, frame: pd.DataFrame, at: At, columns: Sequence[DesignColumn]) -> None:
        assert design.series is not None
        self._design = design
        self._at = _rows_for_rates(design.series.timeline(frame, at), np.arange(len(frame))[at], len(columns))
        self._frame = frame.take(self._at)
        self._timeline = design.series.timeline(self._frame)
        matrix = Encoder(design, self._frame, [*columns, design.columns[-1]]).matrix()
        # The dummies of series that were passed over are constant here.
        varies = np.ptp(matrix, axis=0) > 0
        is_needed = [varies[place] or not (column.parts and column.is_dummy) for place, column in enumerate(columns)]
        self._columns = [*compress(columns, is_needed), design.columns[-1]]
        self._matrix = matrix[:, [*is_needed, True]]

    def serial(self, kind: str) -> SerialErrors:
        """The serial errors of this kind that fit the model's residuals."""
        return fitted_serial(kind, self._matrix[self._timeline.order], self._timeline.gaps)

    def carry_over(self, table: ComputedTable, serial_kind: str | None) -> tuple[Definition, ...]:
        """The table's computed columns, with a rate fitted for each of the model's carry-overs that was given none."""
        table = table.only_series_of(self._at)
        definitions = list(table.definitions)
        modelled = [part.column for column in self._columns for part, _ in column.parts]
        read = computing.ingredients(modelled, definitions)
        places = [place for place, each in enumerate(definitions) if each.fits_rate and each.name in read]
        for _ in range(_MAX_SWEEPS if len(places) > 1 or serial_kind else 1):
            serial = self.serial(serial_kind) if serial_kind else None
            moved = [self._refit(table, definitions, place, serial) for place in places]
            if max(moved, default=0) < _SETTLED_RATE:
                break
        return tuple(definitions)

    def _refit(
        self, table: ComputedTable, definitions: list[Definition], place: int, serial: SerialErrors | None
    ) -> float:
        """Give one definition its best rate with the others as they are, and return how far that rate moved."""
        before = definitions[place]
        assert before.history is not None
        changing = {before.name, *computing.made_from(before.name, definitions, through_lags=True)}
        moving = [at for at, column in enumerate(self._columns) if any(p.column in changing for p, _ in column.parts)]

        fixed = self._with_equal_errors(np.delete(self._matrix[:, :-1], moving, axis=1), serial)
        basis = fixed @ _whitener(fixed)[0]

        def try_rate(rate: float) -> float:
            definitions[place] = before.with_rate(rate)
            frame = self._frame.assign(**table.recomputed(definitions, changing))
            columns = [self._columns[at] for at in moving]
            self._matrix[:, moving] = Encoder(self._design, frame, columns).matrix()
            if not np.isfinite(self._matrix[:, moving]).all():  # as for the log of a carry-over that is zero here
                return math.inf
            rest = self._with_equal_errors(self._matrix[:, [*moving, -1]], serial)
            rest -= basis @ (basis.T @ rest)
            return float(np.square(_residuals(rest, least_squares(rest)[0])).sum())

        best = _best_rate(try_rate, MAX_RATE, _GRID_STEPS)
        try_rate(best)
        self._frame = self._frame.assign(**table.recomputed(definitions, changing))
        return abs(best - before.history.rate)

    def _with_equal_errors(self, matrix: Floats, serial: SerialErrors | None) -> Floats:
        """Some columns after the serial errors' filter, the absorbed effects and the weights."""
        if serial:
            matrix = serial.filtered(matrix[self._timeline.order], self._timeline.gaps)
        design = self._design
        weights = numbers_of(self._frame[design.weights]) if design.weights else np.ones(len(matrix))
        if design.absorbed and matrix.size:
            matrix = _within_levels(matrix, design.levels_in(self._frame), weights)
        return np.asarray(matrix * np.sqrt(weights)[:, None])


def _rows_for_rates(timeline: Timeline, at: Positions, width: int) -> Positions:
    """The rows `at` or, if they are many, the latest rows of evenly spread series among them."""
    series = np.unique(timeline.series)
    step = math.ceil(max(len(at) / _MOST_ROWS, math.sqrt(len(at) * width / _MOST_CELLS)))
    is_kept = np.isin(timeline.series, series[::step])
    if is_kept.sum() > _MOST_ROWS:
        is_kept &= timeline.periods >= np.sort(timeline.periods[is_kept])[-_MOST_ROWS]
    return at[is_kept]


def _within_levels(matrix: Floats, levels: Sequence[Positions], weights: Floats) -> Floats:
    """The columns less the effects of each row's absorbed levels."""
    sums = [np.array([np.bincount(codes, column * weights) for column in matrix.T], dtype=float).T for codes in levels]
    tables = solve_effects(levels, weights, sums).tables
    return matrix - sum(table[codes] for table, codes in zip(tables, levels, strict=True))
