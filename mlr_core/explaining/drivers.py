"""Drivers as a reader gets them: the opening sentence, the table, and the numbers of each input's small chart."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.explaining.effects import Effect, effect_line, response_words
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.coverage import Value
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Column, Table
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.model.printing.styled import Strong
from mlr_core.questions.change import Change, signed_words, unit_words
from mlr_core.questions.drivers import Driver, Drivers, Reading
from mlr_core.questions.drivers.sentences import follower_words, leading_name, move_words, sentence, side_of
from mlr_core.questions.phrasing import phrases_for

_POINTS = 81
_MOST_TIED = 3


def leader_sentence(found: Drivers) -> str:
    """Say which input matters most; '' for a model with fewer than two."""
    clear = [driver for driver in found.ranked if driver.clear]
    if len(found.ranked) < 2:
        return ""
    if not clear:
        return "No single input stands out from chance, given the others."
    first = clear[0]
    common = [driver for driver in clear if not driver.rare]
    if first.rare and common:
        return (
            f"{common[0].input.shown} matters most in most cases, and {first.input.shown} in the few that differ in it."
        )
    rivals = [driver.input.shown for driver in clear[1:_MOST_TIED] if _rivals(driver, first)]
    tied = [leading_name(first.input), *rivals]
    return f"{text.listing(tied)} {'matters' if len(tied) == 1 else 'matter'} most."


def _rivals(driver: Driver, leader: Driver) -> bool:
    """Whether an input's effect is within the interval of the leader's, so that the data hardly orders the two."""
    is_plain = len(driver.readings) == 1 and not driver.rare
    return is_plain and driver.readings[0].main.change.ranking_sizes[0] > leader.strength


def named_sentence(driver: Driver) -> Strong:
    """A driver's sentence with the input's name in bold."""
    name = leading_name(driver.input)
    return Strong.of([(name, True), (sentence(driver).removeprefix(name), False)])


def where_words(driver: Driver, reading: Reading) -> str:
    """Where a reading holds, such as 'bmi is 35'; '' for the typical case."""
    side = [driver.story.moderator.at(side_of(reading))] if driver.story else []
    return text.listing([*side, *driver.conditions])


def interval_words(change: Change) -> str:
    """The interval of a change, such as '+9,200 to +11,300'."""
    _, low, high = change.sizes
    if np.isnan(low):
        return "withheld" if change.withheld else text.NO_NUMBER
    digits = phrases_for(change.fit).digits
    ends = [signed_words(change.fit, end, digits) for end in (low, high)]
    return f"{ends[0].removesuffix(' points')} to {ends[1]}"


def drivers_table(found: Drivers, most: int | None = None) -> Table:
    """The effects with their intervals and the shares. An input has a further line for each further side or leg."""
    fit = found.fit
    phrases = phrases_for(fit)
    rows: list[tuple[str, str, str, str, float | str]] = []
    for driver in found.ranked[:most]:
        lines = []
        for reading in driver.readings:
            where = f", where {where_words(driver, reading)}" if driver.story or driver.conditions else ""
            in_step = f", {follower_words(driver)}" if driver.followers else ""
            if driver.contrast_only:
                moderator = driver.dependences[0].moderator
                first, second = map(side_of, driver.dependences[0].sides)
                where = f", where {moderator.at(second)} against {moderator.words(first)}"
            for leg in reading.legs:
                effect = phrases.effect(leg.change)
                lines.append((move_words(driver.input, leg) + in_step + where, effect, interval_words(leg.change)))
        first_line, *others = lines or [("", text.NO_NUMBER, text.NO_NUMBER)]
        rows.append((driver.input.shown, *first_line, found.shares[driver.input.name]))
        rows += [("", *line, "") for line in others]
    names, moves, effects, intervals, shares = zip(*rows, strict=True) if rows else [()] * 5
    columns = [
        Column("Input", names),
        Column("Change", moves),
        Column(phrases.effect_heading, effects, "number"),
        Column(f"{display.confidence_label(fit)} {phrases.interval_heading}", intervals, "number"),
        Column(f"Share of {describing.shared_r2_name(fit)}", shares, "percent"),
    ]
    notes = [*found.effect_notes, found.share_note]
    if rest := found.ranked[len(found.ranked[:most]) :]:
        notes.insert(0, f"Not listed: {text.count(len(rest), 'input')} further down the ranking.")
    return Table(columns, f"Effects on {unit_words(fit)}", notes)


def driver_effect(found: Drivers, driver: Driver) -> Effect | None:
    """The prediction over the values that a driver is read at, with a line for each side; None if there is none."""
    if not driver.readings or driver.contrast_only:
        return None
    points = found.points
    along = driver.input
    moderator = driver.story.moderator if driver.story else None
    start, end, _ = driver.readings[0].whole
    values: list[Value]
    if along.levels:
        values = points.moves(along)
    elif along.two_valued:
        values = [along.low, along.high]
    elif along.ranks:
        values = np.arange(float(start), float(end) + 1).tolist()
    else:
        values = np.linspace(float(start), float(end), _POINTS).tolist()
    held = {source.name: value for source, value in driver.held}
    lines = []
    for reading in driver.readings:
        setting = held | ({moderator.name: side_of(reading)} if moderator else {})
        partners = [(points.inputs[name], at) for name, at in setting.items()]
        seen = [value for value in values if all(points.occur_together(along, value, *pair) for pair in partners)]
        others = {**held, **points.followers_at(along, seen)}
        lines.append(effect_line(points.inputs, along, seen, moderator, reading.side, others))
    table = pd.concat(lines, ignore_index=True)
    if table.empty:
        return None
    if along.two_valued:
        table["value"] = [along.words(value) for value in table.value]
    if along.levels or along.two_valued:
        along = replace(along, levels=tuple(dict.fromkeys(table.value)))
    fit = found.fit
    return Effect(along, moderator, table, response_words(fit), "", quantity_of(fit))
