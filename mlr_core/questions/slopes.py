"""The slope of an input, from the whole model: overall, in each group, or along a moderator."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.base.public import Plotted
from mlr_core.base.values import Floats
from mlr_core.data.preparing import Input
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.distributions import t_quantile
from mlr_core.model.fitting.inference import Estimates
from mlr_core.model.printing import naming
from mlr_core.questions import pairs
from mlr_core.questions.cases import Setting, count_of
from mlr_core.questions.reference_grid import ReferenceGrid

_POINTS = 201
_STEP = 1e-5
_DAYS_TO_STEP = {"trend_months": 365.25 / 2, "trend_weekdays": 7 / 2}


@dataclass(frozen=True, eq=False, repr=False)
class Slopes(Plotted):
    """The slopes of an input, for one unit of it and on the scale that was fitted, from `Model.slopes`.

    Attributes
    ----------
    table : DataFrame
        By name: estimate, se, p, low and high. Slopes of log-odds also have the `probability` where they are taken.
    differences : DataFrame
        Between the groups of `by`, as for means. Empty unless it has groups, and the slope depends on them.
    curve : DataFrame
        As `table`, by the value of a number `by` over its range. Else empty.
    johnson_neyman : list of float
        The values of a number `by` at which the slope starts or stops being clear.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> model.slopes("R&D Spend").table.estimate.round(2).tolist()
    [0.78]
    """

    _public = "table differences curve johnson_neyman in_data notes"

    of: Input
    by: Input | None
    table: pd.DataFrame
    differences: pd.DataFrame
    curve: pd.DataFrame
    johnson_neyman: list[float]
    point: float | None
    """Where the slope was taken, if it changes along the input itself."""
    moderated: bool
    """Whether the model lets the slope depend on `by`."""
    notes: list[Note]
    fit: FitResult = field(compare=False)
    """The model that was asked."""

    @property
    def in_data(self) -> list[bool]:
        """Whether the data reaches each Johnson–Neyman bound."""
        return [self.by is not None and self.by.low <= bound <= self.by.high for bound in self.johnson_neyman]


def slopes(fit: FitResult, of: str, by: str | None = None, at: Mapping[str, Any] | None = None) -> Slopes:
    """The slope of `of`: overall, in each group of `by`, or along `by` where that is a number."""
    grid = ReferenceGrid(fit, [of, by], at)
    predictor = grid[of]
    other = grid[by] if by else None
    if predictor.levels:
        raise ChoiceError(f"{text.quoted(of)} is a category, so it has no slope; ask for its means instead.")
    slope = _Slope(grid, predictor)
    marks = grid.marks(other) if other else {of: 0.0}
    weights = slope.weights({other.name: list(marks.values())} if other else {}, checked=True)
    found = slope.estimate(weights)
    moderated = other is not None and slope.depends_on(other)
    table = pairs.figures(found).set_axis(pd.Index(list(marks), name="name", dtype=str))
    compared = list(marks) if other and moderated and grid.groups(other) else [of]
    differences = pairs.differences(fit, weights[: len(compared)], compared)
    differences[["estimate", "se", "low", "high"]] /= slope.unit
    curve = table.iloc[:0]
    bounds = list[float]()
    if other and moderated and not grid.groups(other):
        values = np.linspace(other.low, other.high, _POINTS)
        curve = pairs.figures(slope.along(other, values)).set_axis(pd.Index(values, name=other.name))
        bounds = _johnson_neyman(slope, other, values)
    places: list[int] | None = slope.places
    if fit.family.gives_probabilities:
        table["probability"] = slope.probabilities({other.name: list(marks.values())} if other else {})
        places = None  # a probability, unlike a slope, depends on where all the other inputs are held
    notes = grid.notes([predictor, *filter(None, [other])], places)
    if other and other.name not in grid.at:
        notes += grid.beyond_the_data(other, list(marks.values()))
    if not fit.is_additive:
        notes.append(Note(f"The slopes are of {naming.fitted_scale(fit)}.", "fitted_scale", fit.target.column))
    point = slope.point if slope.depends_on(predictor) and other is not predictor else None
    notes += pairs.notes_on(fit, weights, found, list(marks))
    return Slopes(predictor, other, table, differences, curve, bounds, point, moderated, notes, fit)


class _Slope:
    """A central difference of the coded cases, so it holds under any transform, spline or computed column."""

    def __init__(self, grid: ReferenceGrid, predictor: Input) -> None:
        self.grid = grid
        self.predictor = predictor
        self.places = grid.places[predictor.name]
        mean, deviation = grid.moments(predictor)
        self.point = float(grid.at.get(predictor.name, mean))
        self.unit = deviation or 1.0
        """The weights are for this much of the input, which is the scale on which they are checked."""
        self._two_valued = not predictor.ranks and bool(grid.groups(predictor))

    def depends_on(self, other: Input) -> bool:
        if other is not self.predictor:
            return not set(self.places).isdisjoint(self.grid.places[other.name])
        if self._two_valued:
            return False
        points = np.linspace(other.low, other.high, 7)
        weights = self.grid.averaged({other.name: points}, self.places)
        return bool((np.abs(np.diff(weights, 2, axis=0)) > 1e-8 * np.abs(weights).max(axis=0)).any())

    def is_monotone_in(self, other: Input) -> bool:
        """Whether it enters in one plain form, so that the slope's course beyond the data is simple."""
        columns = self.grid.fit.linear_predictor.encoded_columns
        parts = {part for at in self.places for part, _ in columns[at].parts if other in self.grid.behind(part)}
        return len(parts) == 1 and all(each.straight == each and each.source == other.variable for each in parts)

    @property
    def _smallest_scale(self) -> float:
        """The least that a step is taken in proportion to. Near zero a logarithm or a root bends within a tiny step."""
        low = self.predictor.low
        columns = self.grid.fit.linear_predictor.encoded_columns
        parts = (
            part for at in self.places for part, _ in columns[at].parts if self.predictor in self.grid.behind(part)
        )
        may_bend = any(not part.function.linear or part.source != self.predictor.variable for part in parts)
        return 1e-3 * (min(self.unit, low or 1.0) if may_bend and low >= 0 else self.unit)

    @property
    def _least_step(self) -> float:
        """Half a year or half a week in days, for a trend that counts whole months or working days; else 0."""
        transforms = {variable.transform for variable in self.grid.forms(self.predictor)}
        return max((days for name, days in _DAYS_TO_STEP.items() if name in transforms), default=0.0)

    def weights(self, cells: Setting, checked: bool = False) -> Floats:
        """The weights on the model's columns that give the slope in each cell.

        With `checked`, a step or corner is refused.
        """
        name = self.predictor.name
        count = count_of(cells)
        point = np.broadcast_to(np.asarray(cells.get(name, self.point), dtype=float), count)
        step = _STEP * np.clip(10 * np.abs(point), self._smallest_scale, self.unit)
        step = np.maximum(step, self._least_step)
        step = point + np.maximum(step, 16 * np.spacing(np.abs(point))) - point  # one that floats can take exactly
        low = point - step
        high = point + step
        hold = self.grid.fit.own_design.holds.get(name)
        if hold and hold.log_edge is None:  # flat beyond the range, so at its ends the slope is the one within
            inside = (point >= self.predictor.low) & (point <= self.predictor.high)
            point = np.where(inside, point.clip(self.predictor.low + step, self.predictor.high - step), point)
            low = point - step
            high = point + step
        if self._two_valued:
            low = np.full(count, self.predictor.low)
            high = np.full(count, self.predictor.high)
        before, after = (self.grid.averaged({**cells, name: each}, self.places) for each in (low, high))
        per_unit = self.unit / (high - low)[:, None]
        weights = (after - before) * per_unit
        if checked and not (self._two_valued or self._least_step):
            bend = (after + before - 2 * self.grid.averaged({**cells, name: point}, self.places)) * per_unit
            k = len(self.grid.fit.columns)
            scales = self.grid.fit.column_space.scales
            rough = np.abs(bend[:, :k]) > 0.01 * (np.abs(weights[:, :k]) + scales)
            if rough.any():
                where = self.predictor.at(float(point[rough.any(axis=1)][0]))
                raise ChoiceError(f"The model has a step or a corner where {where}, so no slope; ask at another value.")
        return np.asarray(weights)

    def estimate(self, weights: Floats) -> Estimates:
        found = self.grid.fit.estimate(weights)
        return found._replace(**{name: getattr(found, name) / self.unit for name in ("estimate", "se", "low", "high")})

    def probabilities(self, cells: Setting) -> Floats:
        """The probability in each cell, at the value of the input that a step starts from."""
        start = self.predictor.low if self._two_valued else self.point
        weights = self.grid.averaged({self.predictor.name: np.full(count_of(cells), start), **cells})
        return self.grid.fit.family.inverse_link(self.grid.fit.mean(weights).estimate)

    def along(self, other: Input, values: Floats) -> Estimates:
        return self.estimate(self.weights({other.name: values}))


def _johnson_neyman(slope: _Slope, other: Input, values: Floats) -> list[float]:
    """The moderator's values at which the slope's t crosses its critical value, on either side.

    Values beyond the data are searched only where the moderator enters in one simple form.
    """
    fit = slope.grid.fit
    if slope.is_monotone_in(other) and other is not slope.predictor and other.kind == "number" and not other.date_part:
        reach = (other.high - other.low) * np.geomspace(1e-2, 1e6, _POINTS)
        towards_zero = other.low * np.geomspace(1e-9, 1, _POINTS)
        values = np.unique(np.concatenate([other.low - reach, towards_zero, values, other.high + reach]))

    def t_at(points: Floats) -> Floats:
        found = slope.along(other, points)
        return np.where(found.estimable, found.t, np.nan)

    critical = t_quantile(fit.options.confidence, fit.covariance.df)
    return sorted(bound for level in (-critical, critical) for bound in _crossings(t_at, level, values))


def _crossings(function: Callable[[Floats], Floats], level: float, points: Floats, rounds: int = 4) -> list[float]:
    """Each round looks closer into every stretch whose ends lie on opposite sides."""
    gaps = function(points) - level
    starts = np.flatnonzero(((gaps[:-1] < 0) != (gaps[1:] < 0)) & np.isfinite(gaps[:-1] + gaps[1:]))
    if not rounds:
        return [float(points[at] + points[at + 1]) / 2 for at in starts[:1]]
    closer = (np.linspace(points[at], points[at + 1], _POINTS) for at in starts)
    return [bound for each in closer for bound in _crossings(function, level, each, rounds - 1)[:1]]
