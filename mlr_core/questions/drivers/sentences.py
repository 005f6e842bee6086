"""A driver as one sentence, which starts with the input's name."""

import math
from collections.abc import Iterator

from mlr_core.base import text
from mlr_core.data.preparing import Input
from mlr_core.model.fitting.coverage import Value
from mlr_core.model.printing import naming
from mlr_core.questions.accuracy import FEWEST_GROUP_ROWS
from mlr_core.questions.change import Change, signed_words
from mlr_core.questions.drivers.result import Dependence, Driver, Leg, Reading
from mlr_core.questions.phrasing import change_words

_STEEPER = {"low": "more steeply at the low end", "high": "more steeply at the high end"}
_STEEPER_IN_TIME = {"low": "more steeply early on", "high": "more steeply later on"}


def leading_name(source: Input) -> str:
    """An input's name at the start of a sentence. A column's stays as typed; one such as 'time' gets a capital."""
    is_ours = source.kind == "date" or source.date_part is not None
    return source.shown[:1].upper() + source.shown[1:] if is_ours and source.label else source.shown


def sentence(driver: Driver) -> str:
    """What goes with the input, and where that depends on another."""
    name = leading_name(driver.input)
    given = text.listing([source.shown for source in driver.given])
    if not driver.readings:
        return f"{name} cannot be told apart from {given or 'the other inputs'} in this data."
    in_step = f", {follower_words(driver)}," if driver.followers else ""
    if not (driver.clear or driver.withheld):
        among = " among its common levels" if driver.has_rare_levels and not given else ""
        known = " where it is known" if driver.blank else ""
        beyond = f", given {given}" if given else ""
        return f"{name}{in_step} makes no clear difference{among}{known}{beyond}{_clauses(_blank_clauses(driver))}."
    subject = f"{name} {move_words(driver.input, driver.readings[0].whole)}{in_step}"
    if driver.contrast_only:
        told = _contrast(driver.dependences[0])
    elif driver.story:
        told = _both_sides(driver.input, driver.story)
    else:
        (reading,) = driver.readings
        told = _legs(driver.input, reading) + _shape(driver.input, reading)
    where = f", in cases where {text.listing(driver.conditions)}" if driver.conditions else ""
    return f"{subject} {told}{where}{_remarks(driver)}."


def move_words(source: Input, leg: Leg) -> str:
    """A move of an input, such as 'from 19 to 59' or '“yes” rather than “no”'."""
    start, end = source.words(leg.start), source.words(leg.end)
    return f"{end} rather than {start}" if source.levels or source.two_valued else f"from {start} to {end}"


def follower_words(driver: Driver) -> str:
    """A phrase such as 'with weight and length moving in step', for a driver that has followers."""
    names = text.listing([source.shown for source in driver.followers], most=3)
    return f"with {names} moving in step"


def _legs(source: Input, reading: Reading, previous: Change | None = None) -> str:
    """The change along each leg of a reading, with the value at which each turns."""
    clauses = []
    for leg in reading.legs:
        turn = "" if leg is reading.legs[-1] else f" up to {source.words(leg.end)}"
        clauses.append(change_words(leg.change, previous) + turn)
        previous = leg.change
    return ", then ".join(clauses)


def _shape(source: Input, reading: Reading) -> str:
    """A clause on a reading's jump or its steeper end; '' if it has neither."""
    if reading.jump is not None:
        return f", with a jump {source.preposition} {source.words(reading.jump)}"
    wording = _STEEPER_IN_TIME if source.kind == "date" or source.date_part else _STEEPER
    return f", {wording[reading.steeper]}" if reading.steeper else ""


def _both_sides(source: Input, dependence: Dependence) -> str:
    """The effect on each side of a moderator."""
    moderator = dependence.moderator
    first, second = dependence.sides
    on_first = f"{_legs(source, first)} where {moderator.at(side_of(first))}"
    on_second = _legs(source, second, first.legs[-1].change)
    on_second += f" where it is {moderator.words(side_of(second))}"
    first_shape = _shape(source, first)
    second_shape = _shape(source, second)
    if first_shape == second_shape:
        told = f"{on_first}, and {on_second}{second_shape}"
    else:
        told = f"{on_first}{first_shape}, and {on_second}{second_shape}"
    if dependence.jump is None:
        return told
    return f"{told}: the difference jumps where {moderator.at(dependence.jump)}"


def _contrast(dependence: Dependence) -> str:
    """A difference in differences."""
    moderator = dependence.moderator
    first, second = map(side_of, dependence.sides)
    compared = f"where {moderator.at(second)}, compared with where it is {moderator.words(first)}"
    return f"{change_words(dependence.contrast)} {compared}"


def side_of(reading: Reading) -> Value:
    """The moderator's value in a reading that is one side of a dependence."""
    assert reading.side is not None
    return reading.side


def _timing_clauses(driver: Driver) -> Iterator[str]:
    """What a lasting change does in its first period and in the long run, where that differs from the effect."""
    if driver.timing is None or driver.typical is None:
        return
    steady = driver.typical.whole.change
    immediate, long_run = driver.timing
    series = steady.fit.design.series
    assert series is not None
    first = f"the first {series.calendar.noun}"
    if not math.isclose(immediate.estimate, steady.estimate):
        at_once = f"the change is {signed_words(steady.fit, immediate.sizes[0])}"
        in_first = f"in {first} {at_once}" if immediate.estimate else f"none of it comes in {first}"
        yield f"that is in the long run, and {in_first}" if long_run is steady else in_first
    if long_run is not None and long_run is not steady:
        passed_on = f"as each {series.calendar.noun} builds on earlier ones"
        yield f"{passed_on}, the change comes to {signed_words(steady.fit, long_run.sizes[0])} in the long run"


def _groups_with_one_outcome(driver: Driver) -> list[str]:
    """A clause on the input's largest group in which the event always happens, or never; none if that is tiny."""
    fit = driver.readings[0].whole.change.fit
    groups = fit.separation.groups if fit.separation else ()
    own = [group for group in groups if [each.variable for each in group.conditions] == [driver.input.variable]]
    own.sort(key=lambda group: -group.rows)
    return [naming.relabelling(fit)(group.words(fit.design)) for group in own[:1] if group.rows >= FEWEST_GROUP_ROWS]


def _blank_clauses(driver: Driver) -> list[str]:
    """A clause on what goes with a blank in the input; none if the model finds nothing in that."""
    if driver.blank is None:
        return []
    return [f"a blank rather than {driver.input.words(driver.input.typical)} {change_words(driver.blank)}"]


def _clauses(clauses: list[str]) -> str:
    return "".join(f"; {clause}" for clause in clauses)


def _remarks(driver: Driver) -> str:
    """Clauses on how the levels were chosen, what else the effect depends on, and how far it can be trusted."""
    remarks = list(_timing_clauses(driver))
    narrowed = text.listing(driver.limits)
    if driver.levels_compared > 2:
        kind = "levels" if driver.levels_compared == len(driver.input.levels) else "common levels"
        where = "in a typical case " if driver.story else ""
        among = (
            f"{driver.levels_compared:,} {kind} where {narrowed}" if narrowed else f"{driver.levels_compared:,} {kind}"
        )
        remarks.append(f"{where}that is the widest gap among its {among}")
    elif narrowed:
        usual = "those are its levels nearest to" if driver.input.levels else "that is its usual range"
        remarks.append(f"{usual} where {narrowed}")
    others = [dependence.moderator.shown for dependence in driver.dependences if dependence is not driver.story]
    if others and not driver.contrast_only:
        remarks.append(f"the size {'also ' if driver.story else ''}depends on {text.listing(others, most=3)}")
    if driver.commonest and driver.rare:
        value, share = driver.commonest
        most = "over 99%" if share > 0.99 else text.percent(share)
        remarks.append(f"{driver.input.at(value)} in {most} of cases")
    remarks += _groups_with_one_outcome(driver)
    if driver.withheld:
        remarks.append("too few cases show it to say how sure that is")
    return _clauses([*remarks, *_blank_clauses(driver)])
