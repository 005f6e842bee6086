"""The rates that least squares cannot give: that of serial errors, and of each carry-over that has none given.

`ar1` takes the slope of each residual on the one before it, again and again until it settles (Prais and Winsten). The
rate of `level` maximises the restricted likelihood. Rates of carry-over minimise the squared errors, one after another.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import linalg

from mlr_core import progress
from mlr_core.base.values import At, Floats, Positions, numbers_of
from mlr_core.choices.expressions.history import MAX_RATE
from mlr_core.data.preparing import computing
from mlr_core.data.preparing.computing import ComputedTable
from mlr_core.data.preparing.definition import Definition
from mlr_core.data.preparing.demeaning import solve_effects
from mlr_core.data.preparing.design import Design, DesignColumn
from mlr_core.data.preparing.encoding import Encoder
from mlr_core.data.series import SerialErrors
from mlr_core.data.series.serial import MAX_CORRELATION, MAX_SMOOTHING

_MAX_ROUNDS = 100
_MAX_SWEEPS = 8
_SETTLED_CORRELATION = 1e-7
_SETTLED_RATE = 0.004
_RANK_TOLERANCE = 1e-9
_GRID_STEPS = (0.1, 0.02, 0.005, 0.001)


def least_squares(matrix: Floats) -> tuple[Floats, float, int]:
    """Regress the last column on the others. Return the slopes, log det XᵀX and the rank."""
    columns = matrix[:, :-1]
    lengths = np.linalg.norm(columns, axis=0)
    lengths[lengths == 0] = 1
    if not columns.size:
        return np.zeros(0), 0.0, 0
    scaled = columns / lengths
    slopes, _, rank, singular = linalg.lstsq(scaled, matrix[:, -1], _RANK_TOLERANCE, check_finite=False)
    return slopes / lengths, 2 * float(np.log(singular[:rank]).sum() + np.log(lengths).sum()), rank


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
        self._frame = frame
        self._at = at
        self._columns = [*columns, design.columns[-1]]
        self._timeline = design.series.timeline(frame, at)
        self._matrix = Encoder(design, frame, self._columns).matrix(at)

    def serial(self, kind: str) -> SerialErrors:
        """The serial errors of this kind that fit the model's residuals."""
        return fitted_serial(kind, self._matrix[self._timeline.order], self._timeline.gaps)

    def carry_over(self, table: ComputedTable, serial_kind: str | None) -> tuple[Definition, ...]:
        """The table's computed columns, with a rate fitted for each of the model's carry-overs that was given none."""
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

        def try_rate(rate: float) -> float:
            definitions[place] = before.with_rate(rate)
            frame = self._frame.assign(**table.recomputed(definitions, changing))
            columns = [self._columns[at] for at in moving]
            self._matrix[:, moving] = Encoder(self._design, frame, columns).matrix(self._at)
            return self._squared_error(serial)

        best = _best_rate(try_rate, MAX_RATE, _GRID_STEPS)
        try_rate(best)
        self._frame = self._frame.assign(**table.recomputed(definitions, changing))
        return abs(best - before.history.rate)

    def _squared_error(self, serial: SerialErrors | None) -> float:
        matrix = self._matrix
        if not np.isfinite(matrix).all():  # as for the log of a carry-over that is zero at this rate
            return math.inf
        if serial:
            matrix = serial.filtered(matrix[self._timeline.order], self._timeline.gaps)
        design = self._design
        weights = numbers_of(self._frame[design.weights])[self._at] if design.weights else np.ones(len(matrix))
        if design.absorbed:
            matrix = _within_levels(matrix, [codes[self._at] for codes in design.levels_in(self._frame)], weights)
        matrix = matrix * np.sqrt(weights)[:, None]
        slopes, _, _ = least_squares(matrix)
        return float(np.square(_residuals(matrix, slopes)).sum())


def _within_levels(matrix: Floats, levels: Sequence[Positions], weights: Floats) -> Floats:
    """The columns less the effects of each row's absorbed levels."""
    sums = [np.array([np.bincount(codes, column * weights) for column in matrix.T], dtype=float).T for codes in levels]
    tables = solve_effects(levels, weights, sums).tables
    return matrix - sum(table[codes] for table, codes in zip(tables, levels, strict=True))
