"""A goal seek as a problem for the optimiser: its axes, its constraints and the points that meet its aim."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError, LimitError
from mlr_core.base.values import Floats
from mlr_core.data.preparing import Input
from mlr_core.model.fitting import offsets
from mlr_core.questions import optimiser
from mlr_core.questions.cases import Cases
from mlr_core.questions.conditions import Condition, Margin, together
from mlr_core.questions.goal_models import GoalModels, JointCases
from mlr_core.questions.inputs import Case
from mlr_core.questions.optimiser import TOLERANCE, Constraint, SearchAxis, SearchSpace
from mlr_core.questions.prediction import in_own_units
from mlr_core.questions.status import range_of

Aim = float | Literal["highest", "lowest"]
Vary = str | Iterable[str] | Mapping[str, tuple[Any, Any] | None]
"""Inputs, each over the data's range or from a low to a high of its own. An end that is None is the data's."""

MOST_VARIED = 20
WIDEST_RANGE = 10_000
"""A range may reach this many times as far as the data does. In a wider one the search would lose its digits."""
WHOLE_NUMBER_TOLERANCE = 0.01
"""How near whole numbers must come to a goal, as a share of how far the varied inputs move the prediction."""
ROUNDING_TOLERANCE = 1e-6
"""The share of an input, or of the prediction, by which rounding an answer may change it."""
GOAL_TOLERANCE = 1e-11
"""The share of the goal by which rounding an answer may move the prediction away from it."""


def _lowest(loss: optimiser.Function, spaces: Sequence[SearchSpace]) -> Floats:
    found = [optimiser.candidate_minima(loss, each) for each in progress.each(spaces, "Searching")]
    return spaces[0].nearest_first(np.vstack(found))


def _round_neighbours(value: float) -> Iterator[float]:
    """The shorter numbers that differ from the value only after a run of nines or zeros, the shortest first."""
    for digits in range(1, 10):
        if (rounded := float(f"{value:.{digits}g}")) == float(f"{value:.{digits + 3}g}"):
            yield rounded


class GoalProblem:
    """A goal seek as the optimiser sees it.

    A point has a number for each varied input: its value, or its level's place.
    """

    def __init__(self, models: GoalModels, case: Case, vary: Vary) -> None:
        names = [vary] if isinstance(vary, str) else vary
        ranges = dict(vary) if isinstance(vary, Mapping) else dict.fromkeys(names)
        if not ranges:
            raise ChoiceError("Nothing may change, so there is nothing to solve for; choose an input to vary.")
        if len(ranges) > MOST_VARIED:
            raise LimitError(f"Up to {MOST_VARIED} inputs can vary at once; choose those that you can change.")
        self.models = models
        self.inputs = inputs = models.main.inputs
        self.ranges = ranges
        self.case = case
        self.varied = {name: models[name] for name in ranges}
        self.choices: dict[str, np.ndarray] = {}
        self.axes = [self._axis(each, ranges[name]) for name, each in self.varied.items()]
        places = {name: max(np.flatnonzero(its == case[name]), default=0) for name, its in self.choices.items()}
        self.origin = np.nan_to_num(np.array([places.get(name, case[name]) for name in self.varied], dtype=float))
        self._places = sorted({place for name in ranges for place in inputs.places.get(name, ())})
        is_aliased = inputs.fit.dependencies.involve(self._places)
        self._held_part_is_constant = not is_aliased and offsets.is_constant(inputs.fit)
        """Whether the other columns add the same to every prediction, so that they need not be coded again."""

    def _axis(self, source: Input, given: tuple[Any, Any] | None) -> SearchAxis:
        """The range that an input is varied over: the given one, or else that of the data."""
        name = text.quoted(source.column)
        if source.choices and given:
            raise ChoiceError(f"{name} is a category, so it has no range; limit its levels with a condition.")
        if source.choices or (source.two_valued and not given):
            choices = np.array(source.choices, dtype=object) if source.choices else np.array([source.low, source.high])
            self.choices[source.column] = choices
            return SearchAxis(0, len(choices) - 1, whole=True, ordered=False)
        low, high = (
            own if end is None else float(self.models.owner(source.column).value_for(source.column, end))
            for end, own in zip(given or (None, None), (source.low, source.high), strict=True)
        )
        if not low <= high:
            raise ChoiceError(f"The range of {name} must run from a lower value to a higher one.")
        least, most = source.low, source.high
        if max(high, most) - min(low, least) > WIDEST_RANGE * (most - least or abs(most) or 1):
            raise LimitError(
                f"The range of {name} reaches over {WIDEST_RANGE:,} times as far as the data, which runs from "
                f"{range_of(source)}; narrow it, or leave an end out to take the data's."
            )
        if source.kind == "date":
            return SearchAxis(math.floor(low), math.floor(high), whole=True)
        if source.whole and math.ceil(low) > high:
            raise ChoiceError(f"{name} is always a whole number, and its range holds none; widen it.")
        return SearchAxis(math.ceil(low), math.floor(high), whole=True) if source.whole else SearchAxis(low, high)

    def setting(self, points: Floats) -> dict[str, Any]:
        """The varied inputs' values at each point, by name."""
        return {
            name: self.choices[name][values.astype(np.intp)] if name in self.choices else values
            for name, values in zip(self.varied, points.T, strict=True)
        }

    def values_at(self, point: Floats) -> Case:
        return {name: values.tolist()[0] for name, values in self.setting(point[None]).items()}

    def cases(self, points: Floats) -> Cases:
        return self.inputs.cases(self.case | self.setting(points))

    def predicted(self, points: Floats) -> Floats:
        """The prediction at each point, in the target's own units; NaN where the data cannot give one."""
        fit = self.inputs.fit
        cases = self.cases(points)
        with np.errstate(all="ignore"):
            if self._held_part_is_constant:
                varied = fit.linear_predictor.part(cases.part_of_matrix(self._places), self._places)
                values = self._held_part + varied
            else:
                values = np.where(cases.broken_aliases.any(axis=1), np.nan, cases.fitted())
        return in_own_units(fit, values.clip(*fit.design.fitted_bounds))

    @cached_property
    def _held_part(self) -> float:
        """What the inputs that do not vary add to every prediction, on the fitted scale."""
        fit = self.inputs.fit
        matrix = self.inputs.cases(self.case).matrix
        matrix[:, self._places] = 0
        found = fit.estimate(matrix, fit.linear_predictor.offset)
        return float(found.estimate[0]) if found.estimable[0] else math.nan

    @cached_property
    def _usual_size(self) -> float:
        """The size of an average outcome, in the target's own units."""
        fit = self.inputs.fit
        mean, deviation = fit.moments(fit.target)
        if fit.family.gives_probabilities:
            return mean
        return float(np.abs(in_own_units(fit, np.array([mean - deviation, mean + deviation]))).max())

    def spaces(self, conditions: Sequence[Condition]) -> list[SearchSpace]:
        """A search space for each way in which the conditions can all hold."""

        def constraint(margin: Margin) -> Constraint:
            def amount(points: Floats) -> Floats:
                return margin.at(JointCases(self.models, self.case | self.setting(points)))

            return Constraint(amount, margin.relation, margin.smooth)

        ways = together([each.ways for each in conditions])
        return [SearchSpace(self.axes, list(map(constraint, way)), self.origin) for way in ways]

    def best(self, aim: Aim, spaces: Sequence[SearchSpace]) -> tuple[Floats, bool]:
        """The points that are as good as any, the nearest first, and whether they reach the aim."""
        tried = self.predicted(np.vstack([each.feasible for each in spaces]))
        if not np.isfinite(tried).any():
            raise DataError("The model has no estimate for any such case; change the held inputs, or vary more.")
        size = optimiser.robust_spread(tried)
        middle = float(np.nanmedian(tried))
        if not isinstance(aim, str) and len(points := self._on_goal(aim, spaces, WHOLE_NUMBER_TOLERANCE * size)):
            return points, True
        # A far goal is approached as the highest or the lowest is, since it would swallow the digits.
        far = {"highest": math.inf, "lowest": -math.inf}[aim] if isinstance(aim, str) else aim
        goal = min(max(far, middle - 1e4 * size), middle + 1e4 * size)

        def loss(points: Floats) -> Floats:
            predicted = self.predicted(points)
            if goal == far:
                return np.asarray(np.abs(predicted - goal) / size)
            direction = math.copysign(1, goal - middle)
            return np.asarray(direction * (middle - predicted) / size)

        points = _lowest(loss, spaces)
        losses = loss(points)
        points = points[losses <= np.nanmin(losses) + TOLERANCE]
        if isinstance(aim, str):
            return points, True
        miss = abs(self.predicted(points[:1])[0] - aim)
        return points, bool(miss <= 100 * TOLERANCE * size)

    def _on_goal(self, goal: float, spaces: Sequence[SearchSpace], slack: float) -> Floats:
        """The points that hit the goal, the nearest first.

        Whole numbers seldom hit it exactly, so they are rounded from fractions that do, and may miss by `slack`.
        """
        on_goal = Constraint(lambda points: self.predicted(points) - goal, "==")
        distance = spaces[0].squared_distance
        exact = [SearchSpace(self.axes, [*each.constraints, on_goal], self.origin) for each in spaces]
        relaxed = [replace(axis, whole=not axis.ordered) for axis in self.axes]
        if relaxed == self.axes:
            return _lowest(distance, exact)
        if not all(axis.whole for axis in self.axes) and len(points := _lowest(distance, exact)):
            return points
        found = [np.zeros((0, len(self.axes)))]
        for space, with_goal in progress.each(list(zip(spaces, exact, strict=True)), "Searching"):
            if len(points := _lowest(distance, [SearchSpace(relaxed, with_goal.constraints, self.origin)])):
                points = with_goal.projected(points)
                found.append(points[space.allows(points) & (np.abs(on_goal.margin(points)) <= slack)])
        return spaces[0].nearest_first(np.vstack(found))

    def rounded(self, point: Floats, aim: Aim, spaces: Sequence[SearchSpace]) -> Floats:
        """The point without the solver's noise, such as 50000 for 49999.9999999, if that is allowed and as good."""
        [predicted] = self.predicted(point[None])
        if isinstance(aim, str):
            wanted = predicted
            slack = ROUNDING_TOLERANCE * max(abs(predicted), self._usual_size)
        else:
            wanted = aim
            slack = abs(predicted - aim) + GOAL_TOLERANCE * max(abs(aim), self._usual_size)
        for at, (axis, source) in enumerate(zip(self.axes, self.varied.values(), strict=True)):
            if axis.whole:
                continue
            value = float(point[at])
            noise = ROUNDING_TOLERANCE * max(abs(value), source.high - source.low)
            simpler = [self.origin[at], 0.0, *_round_neighbours(value)]
            simpler = [each for each in simpler if abs(each - value) <= noise and axis.low <= each <= axis.high]
            tried = np.tile(point, (len(simpler) + 1, 1))
            tried[:-1, at] = simpler
            as_good = np.abs(self.predicted(tried) - wanted) <= slack
            as_good &= np.any([each.allows(tried) for each in spaces], axis=0)
            if as_good.any():
                point = tried[as_good.argmax()]
        return point
