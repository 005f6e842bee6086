"""Move one input of a model, and find the change in the prediction and the shape of the way there."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.data.preparing import Input
from mlr_core.model.fitting.coverage import Value
from mlr_core.model.fitting.inference import Estimates
from mlr_core.questions import tukey
from mlr_core.questions.cases import Setting
from mlr_core.questions.change import Change, depends_on_start, sizes_of
from mlr_core.questions.drivers.result import Leg, Reading
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.reading_points import ReadingPoints, short_value

_POINTS = 61
# The least that counts as a turn or a jump, as a share of the distance from a curve's lowest point to its highest.
_MIN_TURN_SHARE = 0.1
_MIN_JUMP_SHARE = 0.15
_JUMP_OVER_NEIGHBOURS = 5
_STEEPER_HALF_RATIO = 1.5
"""A curve is steeper at one end if that half of it changes this many times as much as the other."""

Curve = Callable[[Floats], Floats]
"""Heights on the fitted scale at some values of a number."""


def change_of(
    inputs: Inputs, found: Estimates, start: Setting, groups: int = 2, end: Setting | None = None
) -> Change | None:
    """One estimate as a change from the case `start`; None if the data cannot show it.

    For the widest gap among several `groups`, the interval has Tukey's correction. With the case at the `end`,
    that of a probability allows for the uncertainty of both.
    """
    fit = inputs.fit
    estimate = float(found.estimate[0])
    if not found.estimable[0] or not math.isfinite(estimate):
        return None
    margin = float(found.high[0]) - estimate
    if groups > 2 and margin > 0:
        margin = float(found.se[0]) * tukey.quantile(fit.options.confidence, groups, found.df)
    change = Change(fit, estimate, estimate - margin, estimate + margin)
    if not depends_on_start(fit):
        return change
    before = inputs.mean(start)
    errors = None
    if fit.family.gives_probabilities and end is not None:
        errors = float(before.se[0]), float(inputs.mean(end).se[0]), float(found.se[0])
    return replace(change, base=float(before.estimate[0]), errors=errors)


class Mover:
    """Moves one input and those that follow it, with the others as `held` or else typical."""

    def __init__(self, points: ReadingPoints, source: Input, held: Setting | None = None, groups: int = 2) -> None:
        self.points = points
        self.inputs = points.inputs
        self.source = source
        self.held = dict(held or {})
        self.groups = groups

    def at(self, values: Value | Sequence[Value] | Floats) -> Setting:
        """The input at these values, and its followers where they then are."""
        return {self.source.name: values, **self.points.followers_at(self.source, values)}

    def differences(self, start: Value, ends: Value | Sequence[Value] | Floats) -> Estimates:
        """The change on the fitted scale from `start` to each of the `ends`."""
        found = self.inputs.difference(self.at(start), self.at(ends), self.held)
        if self.inputs.fit.separation is None or np.isfinite(found.estimate).all():
            return found
        # A group with only one outcome lies at infinite log-odds, for which the predictions have finite stand-ins.
        before, after = (self.inputs.mean({**self.held, **self.at(value)}).estimate for value in (start, ends))
        return found._replace(estimate=np.where(np.isfinite(found.estimate), found.estimate, after - before))

    def leg(self, start: Value, end: Value) -> Leg | None:
        """The move between two values; None if the data cannot show its effect."""
        before, after = ({**self.held, **self.at(value)} for value in (start, end))
        change = change_of(self.inputs, self.differences(start, end), before, self.groups, after)
        return None if change is None else Leg(start, end, change)

    def reading(self, start: Value, end: Value) -> Reading | None:
        """The move between two values with its turns, any jump and its steeper end."""
        whole = self.leg(start, end)
        if whole is None:
            return None
        if isinstance(start, str) or isinstance(end, str) or not self._has_shape:
            return Reading(whole, (whole,))

        def curve(values: Floats) -> Floats:
            return self.differences(start, values).estimate

        values = np.linspace(start, end, _POINTS)
        heights = curve(values)
        if not np.isfinite(heights).all():
            return Reading(whole, (whole,))
        if bracket := jump_in(curve, values, heights):
            across = self.leg(*bracket)
            if across and across.change.clear and self._is_own(across):
                return Reading(whole, self._legs(whole, values, heights), place_of_jump(self.source, bracket, values))
        legs = self._legs(whole, values, heights)
        if len(legs) > 1 or not whole.change.clear:
            return Reading(whole, legs)
        if depends_on_start(self.inputs.fit):
            heights = sizes_of(self.inputs.fit, heights, whole.change.base)
        return Reading(whole, legs, steeper=_steeper_end(heights))

    @property
    def _has_shape(self) -> bool:
        """Whether the way between two values is worth telling. A category that follows would make jumps of its own."""
        followers = [self.inputs[name] for name in self.points.followers_at(self.source, self.source.low)]
        if self.source.two_valued or any(each.levels or each.two_valued for each in followers):
            return False
        return bool(followers) or bends(self.inputs, self.source)

    def _is_own(self, jump: Leg) -> bool:
        """Whether a jump comes from the input itself, rather than from one that follows it."""
        before = {**self.held, **self.at(jump.start)}
        alone = self.inputs.difference({self.source.name: jump.start}, {self.source.name: jump.end}, before)
        return not abs(alone.estimate[0]) < abs(jump.change.estimate) / 2

    def _legs(self, whole: Leg, values: Floats, heights: Floats) -> tuple[Leg, ...]:
        """The move cut at its peak and its trough, as far as every leg then has a clear change."""
        width = float(values[-1] - values[0])
        extremes = sorted({int(heights.argmax()), int(heights.argmin())} - {0, len(values) - 1})
        candidates = [extremes, *([extreme] for extreme in extremes if len(extremes) > 1)]
        for turns in filter(None, candidates):
            places = [short_value(self.source, float(values[turn]), width, 2) for turn in turns]
            legs = [self.leg(*ends) for ends in pairwise([whole.start, *places, whole.end])]
            notable = [leg for leg in legs if leg and leg.change.clear]
            notable = [leg for leg in notable if abs(leg.change.estimate) > _MIN_TURN_SHARE * np.ptp(heights)]
            alternate = all(one.change.estimate * other.change.estimate < 0 for one, other in pairwise(notable))
            if len(notable) == len(legs) and alternate:
                return tuple(notable)
        return (whole,)


def bends(inputs: Inputs, source: Input) -> bool:
    """Whether the linear predictor can be anything but a straight line along a number."""
    if source.levels or source.two_valued:
        return False
    forms = inputs.forms(source)
    is_plain = (not form.spline and form.power == 1 and form.function.linear for form in forms)
    return not (all(is_plain) and all(map(inputs.direct_input, forms)))


def jump_in(curve: Curve, values: Floats, heights: Floats) -> tuple[float, float] | None:
    """Two values very close to each other between which a curve makes its largest jump; None if it has none."""
    steps = np.abs(np.diff(heights))
    at = int(steps.argmax())
    neighbours = np.delete(steps[max(at - 1, 0) : at + 2], min(at, 1))
    if not steps[at] > max(_MIN_JUMP_SHARE * np.ptp(heights), _JUMP_OVER_NEIGHBOURS * neighbours.max()):
        return None
    before, after = values[at], values[at + 1]
    for _ in range(3):
        closer = np.linspace(before, after, _POINTS)
        closer_steps = np.abs(np.diff(curve(closer)))
        place = int(closer_steps.argmax())
        before, after = closer[place], closer[place + 1]
    # A steep but smooth rise, as of a logarithm near zero, shrinks with the bracket.
    return (float(before), float(after)) if closer_steps[place] > steps[at] / 2 else None


def place_of_jump(source: Input, bracket: tuple[float, float], values: Floats) -> float:
    """A short value for where a jump lies. For a rank, it is the first one past the jump."""
    width = float(abs(values[-1] - values[0]))
    return float(math.ceil(bracket[0])) if source.ranks else short_value(source, bracket[1], width, 3)


def _steeper_end(heights: Floats) -> Literal["low", "high"] | None:
    """The half of a curve that changes clearly more than the other, if either does."""
    middle = heights[len(heights) // 2]
    early = abs(middle - heights[0])
    late = abs(heights[-1] - middle)
    if not max(early, late) > _STEEPER_HALF_RATIO * min(early, late):
        return None
    return "low" if early > late else "high"
