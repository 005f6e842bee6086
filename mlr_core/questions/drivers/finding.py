"""Find one input's effect, and the other inputs on which it depends.

A number moves from its 10th to its 90th percentile, and a category from its lowest common level to its highest. No
value is combined with a value of another input that it never has in the data. A tied input moves as its tie says.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from mlr_core.base.values import Floats, Labels
from mlr_core.data.preparing import Input
from mlr_core.model.fitting.coverage import Tie, Value
from mlr_core.questions.cases import Setting
from mlr_core.questions.drivers.moves import Mover, bends, change_of, jump_in, place_of_jump
from mlr_core.questions.drivers.result import Dependence, Driver, Leg, Reading
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.reading_points import ReadingPoints

_STORY_RATIO = 1.5
"""An interaction changes the story if the effect is this many times as large on one side, or has the other sign."""
_JUMP_POINTS = 31


def driver_of(points: ReadingPoints, source: Input) -> Driver:
    """The effect of one input, with the inputs that follow it and those that narrow its range."""
    tie = points.ties.get(source.name, Tie())
    driver = _moved(points, source) if points.moves(source) else Driver(source, None)
    followers = tuple(points.inputs[name] for name in tie.followers)
    return replace(driver, followers=followers, given=tuple(points.inputs[name] for name in tie.given))


def _moved(points: ReadingPoints, source: Input) -> Driver:
    """The driver of an input that has room to move."""
    commonest = points.commonest(source)
    marks, held = _values_with_data(points, source)
    mover = Mover(points, source, held)
    if source.levels:
        heights = _heights_of_levels(mover, marks)
        mover = Mover(points, source, held, groups=max(len(heights), 2))
        driver = _between(points, mover, *_levels_to_compare(source, heights))
        return replace(driver, levels_compared=len(heights), commonest=commonest)
    driver = replace(_between(points, mover, marks[0], marks[-1]), commonest=commonest)
    is_free = not commonest and source.name not in points.ties
    if driver.idle and is_free and bends(points.inputs, source) and _is_significant(points, source):
        # The input matters, but only beyond its usual values, as a step at a high value does.
        outer = points.percentiles(source)
        wider = _between(points, mover, outer.p1, outer.p99)
        return wider if wider.clear else driver
    return driver


def with_blank(inputs: Inputs, driver: Driver) -> Driver:
    """The driver with the effect of a blank, if a term asks whether its input is blank and that effect is clear."""
    source = driver.input
    if source.ranks or not any(source.name in each.tested_for_blanks for each in inputs.fit.own_design.definitions):
        return driver
    known = {source.name: source.typical}
    blank: Setting = {source.name: Labels(np.array([-1]), []) if source.levels else np.nan}
    before, after = (inputs.cases(case).matrix for case in (known, blank))
    change = change_of(inputs, inputs.fit.estimate(after - before), known, end=blank)
    return replace(driver, blank=change) if change and change.clear else driver


def _is_significant(points: ReadingPoints, source: Input) -> bool:
    """Whether the joint test of all the terms that an input enters rejects."""
    fit = points.inputs.fit
    return fit.p_of(fit.drop_test(points.inputs.terms[source.name])) < 1 - fit.options.confidence


def _values_with_data(points: ReadingPoints, source: Input) -> tuple[list[Value], dict[str, Value]]:
    """The marks of an input to move over, and the partners that must leave their typical value for it to move.

    Bays cannot vary in a house without a garage, so if that is the typical house they are read in one that has one.
    """
    marks = points.moves(source)
    held = dict(points.ties.get(source.name, Tie()).held)
    for partner in points.free_partners(source):
        typical = partner.typical if partner.levels else partner.typical_number
        sides = points.sides(partner)
        options = [typical, *sorted(sides, key=lambda side: -sides[side])]
        seen = {
            side: [mark for mark in marks if points.occur_together(source, mark, partner, side)] for side in options
        }
        is_enough = bool(source.levels) and len(seen[typical]) > 1
        best = typical if is_enough else max(options, key=lambda side: len(seen[side]))
        if len(seen[best]) > 1:
            marks = seen[best]
            if best != typical:
                held[partner.name] = best
    return marks, held


def _between(points: ReadingPoints, mover: Mover, start: Value, end: Value) -> Driver:
    """The driver for one move of an input, with a dependence for each partner that changes the story."""
    source = mover.source
    typical = mover.reading(start, end)
    found = (_dependence(points, mover, start, end, partner) for partner in points.free_partners(source))
    dependences = sorted(filter(None, found), key=lambda dependence: -dependence.contrast.least)
    if typical is None and not dependences:
        return _contrast_only(points, mover, start, end) or Driver(source, None)
    held = tuple((points.inputs[name], value) for name, value in mover.held.items())
    return Driver(source, typical, tuple(dependences), held=held)


def _heights_of_levels(mover: Mover, levels: list[Value]) -> dict[str, float]:
    """Each level's height on the fitted scale; of those that the data can compare, if there are two."""
    typical = mover.source.typical
    found = mover.differences(typical if typical in levels else levels[0], levels)
    heights = dict(zip(map(str, levels), np.broadcast_to(found.estimate, len(levels)).tolist(), strict=True))
    estimable = dict(compress(heights.items(), found.estimable))
    if separation := mover.inputs.fit.separation:
        pure = separation.pure_values(mover.source.variable, levels)
        mixed = {level: height for level, height in estimable.items() if level not in pure}
        estimable = mixed if len(mixed) > 1 else estimable
    return estimable if len(estimable) > 1 else heights


def _levels_to_compare(source: Input, heights: dict[str, float]) -> tuple[str, str]:
    """The lowest and the highest level. Of only two, the move is from the reference to the other."""
    if len(source.levels) == 2:
        first, second = sorted(source.levels, key=lambda level: level != source.reference)
        return first, second
    ordered = sorted(heights, key=heights.__getitem__)
    return ordered[0], ordered[-1]


def _sides_with_data(points: ReadingPoints, source: Input, start: Value, end: Value, partner: Input) -> list[Value]:
    """The sides of a partner on which the data has both ends of a move."""

    def has_both_ends(side: Value) -> bool:
        return all(points.occur_together(source, value, partner, side) for value in (start, end))

    return list(filter(has_both_ends, points.sides(partner)))


def _dependence(points: ReadingPoints, mover: Mover, start: Value, end: Value, partner: Input) -> Dependence | None:
    """A move's effect on the two sides of a partner where it differs most; None if that does not change the story."""
    inputs = points.inputs
    source = mover.source
    move = mover.at(start), mover.at(end)
    sides = _sides_with_data(points, source, start, end, partner)
    if len(sides) < 2:
        return None
    found = inputs.difference(*move, {**mover.held, partner.name: sides})
    effects = np.where(found.estimable, np.broadcast_to(found.estimate, len(sides)), np.nan)
    if np.isfinite(effects).sum() < 2:
        return None
    extremes = sorted([int(np.nanargmin(effects)), int(np.nanargmax(effects))])
    smaller, larger = sorted(effects[extremes].tolist(), key=abs)
    if smaller * larger >= 0 and abs(larger) <= _STORY_RATIO * abs(smaller):
        return None
    first, second = ({**mover.held, partner.name: sides[place]} for place in extremes)
    difference = inputs.difference_in_differences(*move, first, second)
    contrast = change_of(inputs, difference, {**second, **move[0]}, len(sides))
    if contrast is None or not contrast.clear:
        return None
    readings = []
    for side in (sides[place] for place in extremes):
        reading = Mover(points, source, {**mover.held, partner.name: side}, mover.groups).reading(start, end)
        if reading is None:
            return None
        readings.append(replace(reading, side=side, weight=points.sides(partner)[side]))
    if not any(reading.main.change.clear for reading in readings):
        return None
    if partner.levels or partner.two_valued:
        readings.sort(key=lambda reading: -abs(reading.main.change.estimate))
    jump = _jump_along(mover, partner, move, sides) if bends(inputs, partner) else None
    return Dependence(partner, (readings[0], readings[1]), contrast, jump)


def _jump_along(mover: Mover, partner: Input, move: tuple[Setting, Setting], sides: list[Value]) -> float | None:
    """The value of a numeric partner at which a move's effect jumps, if it does between the two sides."""

    def curve(values: Floats) -> Floats:
        found = mover.inputs.difference(*move, {**mover.held, partner.name: values})
        return np.broadcast_to(found.estimate, len(values))

    values = np.linspace(float(sides[0]), float(sides[-1]), _JUMP_POINTS)
    bracket = jump_in(curve, values, curve(values))
    return None if bracket is None else place_of_jump(partner, bracket, values)


def _contrast_only(points: ReadingPoints, mover: Mover, start: Value, end: Value) -> Driver | None:
    """The driver for a difference in differences, where the data shows that but neither difference; else None."""
    inputs = points.inputs
    source = mover.source
    move = mover.at(start), mover.at(end)
    for partner in points.free_partners(source):
        sides = _sides_with_data(points, source, start, end, partner)
        if len(sides) < 2:
            continue
        first, last = ({partner.name: side} for side in (sides[0], sides[-1]))
        contrast = change_of(inputs, inputs.difference_in_differences(*move, first, last), {**last, **move[0]})
        if contrast is not None:
            leg = Leg(start, end, contrast)
            reading = Reading(leg, (leg,))
            compared = replace(reading, side=sides[0]), replace(reading, side=sides[-1])
            return Driver(source, reading, (Dependence(partner, compared, contrast),), contrast_only=True)
    return None
