"""The prediction along each input, or over two of them, with the others held where a case has them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.data.preparing import Input
from mlr_core.questions.inputs import Case, Inputs
from mlr_core.questions.region import Region
from mlr_core.questions.trace import Surface, Trace, surface, traces

MOST_LEVELS = 30
_MANY_INPUTS = 30
_MOST_STEPS, _MOST_STEPS_OF_MANY = 60, 24


@dataclass(frozen=True, eq=False)
class Profiler:
    """Traces and contours through one case, with the parts beyond the data marked."""

    inputs: Inputs
    region: Region

    def traces(self, case: Case) -> dict[str, Trace]:
        """A trace for each input, those that matter most first. Each runs over round values and the case's own."""
        along = {name: self._values(self.inputs[name], case[name]) for name in self.inputs.by_importance}
        return traces(self.inputs, along, case, self.region)

    def surface(
        self, case: Case, x: str, y: str, points: int = 41, ends: Mapping[str, tuple[float, float]] | None = None
    ) -> Surface:
        across = self.inputs[x]
        up = self.inputs[y]
        if x == y or across.kind != "number" or up.kind != "number":
            raise ChoiceError(f"A contour needs two different numbers, and {text.names([x, y])} are not; choose again.")
        return surface(self.inputs, x, y, points, case, self.region, ends)

    def _values(self, source: Input, own: Any) -> list[Any]:
        if not source.choices:
            most = _MOST_STEPS if len(self.inputs) <= _MANY_INPUTS else _MOST_STEPS_OF_MANY
            return sorted({*_steps_over(source, most), *_steps_out_to(source, own, most)})
        if len(source.choices) <= MOST_LEVELS:
            return list(source.choices)
        codings = (each for each in self.inputs.fit.own_design.codings if each.variable.column == source.column)
        counts = {level: count for each in codings for level, count in zip(each.levels, each.counts, strict=False)}
        shown = {own, *sorted(source.choices, key=lambda level: -counts.get(level, 0))[:MOST_LEVELS]}
        return [level for level in source.choices if level in shown]


def _steps_over(source: Input, most: int) -> list[float]:
    """The ends of a number's range and round values between, so that a drag lands on what one would type."""
    low, high = source.low, source.high
    if source.kind == "date":
        low = float(math.floor(low))
        high = float(math.floor(high))
    if source.two_valued or low == high:
        return [low, high]
    between = round_values(low, high, most, whole=source.whole or source.kind == "date")
    return [low, *(value for value in between if low < value < high), high]


def _steps_out_to(source: Input, own: float, most: int) -> list[float]:
    """The case's own value and, if that is far beyond the data, round values on the way, so no line skips them."""
    if not math.isfinite(own):
        return []
    low, high = (source.high, own) if own > source.high else (own, source.low)
    if not (source.has_range and math.isfinite(high - low) and high - low > (source.high - source.low) / 4):
        return [own]
    return [own, *round_values(low, high, most, whole=source.whole or source.kind == "date")]


def round_values(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    """At most `most` round values in a range, in steps of 1, 2 or 5 times a power of ten."""
    power = math.floor(math.log10((high - low) / most))
    step = next(each * 10.0**power for each in (1, 2, 5, 10, 20) if (high - low) / (each * 10.0**power) <= most)
    step = max(step, 1.0) if whole else step
    return [round(at * step, max(0, -power)) for at in range(math.ceil(low / step), math.floor(high / step) + 1)]
