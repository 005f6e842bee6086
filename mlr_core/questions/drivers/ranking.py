"""All the drivers of a model, ranked."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import date_of
from mlr_core.data.preparing import Input
from mlr_core.model.fitting import FitResult, describing
from mlr_core.model.fitting.coverage import Coverage, Value
from mlr_core.model.printing import display
from mlr_core.questions.change import depends_on_start
from mlr_core.questions.drivers.finding import driver_of, with_blank
from mlr_core.questions.drivers.moves import Mover
from mlr_core.questions.drivers.result import Driver, Reading
from mlr_core.questions.drivers.sentences import sentence, side_of
from mlr_core.questions.drivers.shares import input_shares
from mlr_core.questions.dynamics import timing_of
from mlr_core.questions.entry_orders import AverageGains, method_sentence
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.phrasing import phrases_for
from mlr_core.questions.reading_points import ReadingPoints

_COLUMNS = [
    "name",
    "share",
    "effect",
    "low",
    "high",
    "unit",
    "start",
    "end",
    "held",
    "in_step",
    "clear",
    "sides",
    "sentence",
]
_TIMING_COLUMNS = ("immediate", "long_run")


@one_blas_thread()
def drivers(fit: FitResult, coverage: Coverage) -> "Drivers":
    """The effect of each input of a model, read where `coverage` says that its data lies."""
    points = ReadingPoints(Inputs.to_explain(fit), coverage)
    found = [driver_of(points, source) for source in progress.each(points.inputs.values(), "Finding the drivers")]
    found = [with_blank(points.inputs, _with_timing(points, driver)) for driver in found]

    def rank(driver: Driver) -> tuple[bool, bool, float, bool, float]:
        size = max((reading.main.change.ranking_sizes[0] for reading in driver.readings), default=0.0)
        return not driver.clear, driver.rests_on_few(fit.n), -driver.strength, driver.idle, -size

    return Drivers(points, sorted(found, key=rank))


def _with_timing(points: ReadingPoints, driver: Driver) -> Driver:
    """The driver with the timing of its effect. A season and the target's own past do not last, so they have none."""
    inputs = points.inputs
    source = driver.input
    if driver.typical is None or source.date_part or source.column in inputs.fit.own_design.target_lags:
        return driver
    start, end, change = driver.typical.whole
    held = {partner.name: value for partner, value in driver.held}
    before, after = ({**held, **Mover(points, source).at(value)} for value in (start, end))
    return replace(driver, timing=timing_of(inputs, before, after, change))


@dataclass(frozen=True, eq=False)
class Drivers:
    """A model's inputs with their effects. The shares of R² are worked out when they are first needed."""

    points: ReadingPoints
    ranked: list[Driver]
    """By the least effect that its interval allows, so that one with no clear effect is never ahead of one with."""

    @property
    def fit(self) -> FitResult:
        return self.points.inputs.fit

    @cached_property
    def _gains(self) -> AverageGains:
        return input_shares(self.points.inputs)

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each input's Shapley share of R², by name."""
        return dict(zip(self.points.inputs, self._gains.shares.tolist(), strict=True))

    @property
    def table(self) -> pd.DataFrame:
        """A row for each input, by name.

        `effect`, `low` and `high` are the change in the prediction as the input goes from `start` to `end` with the
        others typical, as `held` or moving `in_step` between two values of their own, in the `unit`. `sides` has the
        same figures for each side of any input that changes the story. A model with lags or carry-over also has the
        `immediate` and the `long_run` effect.
        """
        unit = phrases_for(self.fit).unit
        rows = []
        for driver in self.ranked:
            name = driver.input.name
            row = {"name": name, "share": self.shares[name], "unit": unit, **_figures(driver.typical)}
            for reading in driver.readings[:1]:
                row["start"] = _as_given(driver.input, reading.whole.start)
                row["end"] = _as_given(driver.input, reading.whole.end)
            row["held"] = self._held(driver)
            row["in_step"] = self._in_step(driver)
            row |= _timing_figures(driver)
            rows.append(row | {"clear": driver.clear, "sides": _sides(driver), "sentence": sentence(driver)})
        return pd.DataFrame(rows, columns=[*_COLUMNS, *(_TIMING_COLUMNS if self.fit.looks_back else ())]).set_index(
            "name"
        )

    def _held(self, driver: Driver) -> dict[str, Value]:
        """The inputs that stay at another value than their typical one while this one moves."""
        inputs = self.points.inputs
        moving = {source.name for source in (driver.input, *driver.followers)}
        held: dict[str, Value] = {name: tie.usual for name, tie in self.points.ties.items() if tie.usual is not None}
        held |= {source.name: value for source, value in driver.held}
        return {name: _as_given(inputs[name], value) for name, value in held.items() if name not in moving}

    def _in_step(self, driver: Driver) -> dict[str, list[Value]]:
        """The first and the last value of each input that follows this one."""
        if not driver.readings:
            return {}
        start, end, _ = driver.readings[0].whole
        paths = self.points.followers_at(driver.input, [start, end])
        return {
            name: [_as_given(self.points.inputs[name], value) for value in np.asarray(path).tolist()]
            for name, path in paths.items()
        }

    @property
    def effect_notes(self) -> list[str]:
        """What a reader must know of how the effects were read."""
        notes = [
            "An effect is the change in the prediction from a number's 10th to its 90th percentile, or between a "
            "category's lowest and highest common level, with the other inputs typical. Inputs are ranked by the "
            f"least effect that their {display.confidence_label(self.fit)} interval allows."
        ]
        if self.points.ties:
            notes.append(
                "Where inputs are closely tied, the one with the strongest effect of its own takes the others along, "
                "as in the data, and each of those moves only as far as it does beside that one."
            )
        if any(map(self._is_read_more_widely, self.ranked)):
            notes.append("A number that hardly varies, or matters only further out, is read over a wider range.")
        if any(driver.clear and driver.rests_on_few(self.fit.n) for driver in self.ranked):
            notes.append("One that varies in only a handful of rows comes after the other clear ones.")
        if depends_on_start(self.fit):
            notes.append("In other cases than the typical one, an effect has another size.")
        if estimated := [source.shown for source in self.points.inputs.values() if self.points.is_estimated(source)]:
            names = text.names(estimated, most=3)
            notes.append(
                f"The model file has no percentiles of {names}, so they are estimated from the spread. Nor does it say "
                "which inputs are tied, so each moves alone."
            )
        return notes

    def _is_read_more_widely(self, driver: Driver) -> bool:
        """Whether a number's move reaches past its 10th or its 90th percentile."""
        source = driver.input
        if source.levels or source.two_valued or driver.given or not driver.readings:
            return False
        start, end, _ = driver.readings[0].whole
        usual = self.points.percentiles(source)
        return float(start) < usual.p10 or float(end) > usual.p90

    @property
    def share_note(self) -> str:
        """What the shares are, and how exact."""
        method = method_sentence(self.fit, "An input", "Shapley", self._gains.orders, self._gains.error)
        total = text.percent(sum(self.shares.values()), 1)
        return f"{method} Together they are the {describing.shared_r2_name(self.fit)} of {total}."


def _figures(reading: Reading | None) -> dict[str, float]:
    sizes = [math.nan] * 3 if reading is None else reading.whole.change.sizes
    return dict(zip(("effect", "low", "high"), sizes, strict=True))


def _timing_figures(driver: Driver) -> dict[str, float]:
    at_once = driver.typical.whole.change if driver.typical else None
    changes = driver.timing or (at_once, at_once)
    return {
        name: change.sizes[0] if change else math.nan for name, change in zip(_TIMING_COLUMNS, changes, strict=True)
    }


def _sides(driver: Driver) -> list[dict[str, Any]]:
    """The figures on each side of each input that the effect depends on."""
    if driver.contrast_only:
        return []
    return [
        {"by": each.moderator.name, "at": _as_given(each.moderator, side_of(reading)), **_figures(reading)}
        for each in driver.dependences
        for reading in each.sides
    ]


def _as_given(source: Input, value: Value) -> Value:
    """A value as a user would give it: a rank as its level, and a date as text."""
    if isinstance(value, str):
        return value
    if source.ranks:
        return source.ranks[round(value) - 1]
    return date_of(value).date().isoformat() if source.kind == "date" else value
