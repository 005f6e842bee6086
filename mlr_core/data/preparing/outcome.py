"""Decide from the target whether a model is linear or logistic, and which level is the event."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ANY_VALUE, ChoiceError, DataError, WayOut, unknown_name
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats, in_order, labels_of, level_key, numbers_of
from mlr_core.choices.recipe import Preparing
from mlr_core.data import capabilities
from mlr_core.data.capabilities import FamilyName, ModelKind
from mlr_core.data.event import Event
from mlr_core.data.preparing.design import Coding, Design
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.data.preparing.summary import RowPicker, Summary
from mlr_core.data.preparing.survey import is_category
from mlr_core.reading import Source, Table

_YES = (1.0, "true", "yes")
"""The `level_key` of the levels that are the event unless another is chosen."""
_GLANCE_ROWS = 1_000


class Outcome(NamedTuple):
    """The family of a study's models, and the event if the target counts as 1 or 0."""

    family: FamilyName = "linear"
    event: Event | None = None
    notes: tuple[Note, ...] = ()


def evident_family(source: Source, choices: Preparing) -> FamilyName | None:
    """The family where the choices, the target's kind or its first rows settle it; None if it takes all the rows."""
    target = choices.target
    if choices.family != "auto":
        return choices.family
    if target is None or target not in source.kinds or choices.absorb or choices.target_transform:
        return "linear"
    if choices.event is not None or is_category(target, source.kinds[target], choices):
        return "logistic"
    if isinstance(source, Table) and not (choices.where or choices.excluded_rows):
        first = numbers_of(source.frame[target].iloc[:_GLANCE_ROWS])
        if (np.isfinite(first) & (first != 0) & (first != 1)).any():
            return "linear"
    return None


def outcome_of(source: Source, choices: Preparing, pick: RowPicker, summary: Summary | None = None) -> Outcome:
    """Settle the family and the event from the picked rows. A `summary` of the target in those rows saves a pass."""
    target = choices.target
    if target is None:
        return Outcome()
    has_levels = is_category(target, source.kinds[target], choices)
    is_asked_for = has_levels or choices.event is not None or choices.family == "logistic"
    if is_asked_for:
        counts = summary.counts if summary and has_levels else _level_counts(source, target, pick)
        if not counts:  # a later step refuses a blank target in its own words
            return Outcome()
        event = _event_among(counts, source, choices)
    elif (
        choices.family == "linear" or choices.target_transform or not _is_zeros_and_ones(source, choices, pick, summary)
    ):
        return Outcome()
    else:
        event = Event(column=target, level="1", other="0")
    if choices.target_transform:
        raise ChoiceError(f"{text.quoted(target)} counts as yes or no, so it has no {choices.target_transform} scale.")
    if choices.family == "linear":
        return Outcome("linear", event)
    if choices.absorb and choices.family == "auto":
        return Outcome("linear", event if is_asked_for else None, (_stays_linear_note(event),))
    kind = ModelKind(source, choices, "logistic")
    if choices.absorb:
        capabilities.require("absorbing", kind)
    if choices.serial:
        capabilities.require("serial_errors", kind)
    return Outcome("logistic", event)


def _is_zeros_and_ones(source: Source, choices: Preparing, pick: RowPicker, summary: Summary | None) -> bool:
    """Whether a target of numbers holds both 0 and 1, and nothing else."""
    if summary is None:
        if evident_family(source, choices) == "linear":
            return False
        summary = sum(source.map(partial(_summary_of, str(choices.target), pick)), Summary())
    return (summary.low, summary.high) == (0, 1) and summary.ends_only


def _summary_of(column: str, pick: RowPicker, block: pd.DataFrame) -> Summary:
    return Summary.of_numbers(numbers_of(block[column])[pick(block)])


def _level_counts(source: Source, column: str, pick: RowPicker) -> Counter[str]:
    return sum(source.map(partial(_counts_in, column, pick)), Counter[str]())


def _counts_in(column: str, pick: RowPicker, block: pd.DataFrame) -> Counter[str]:
    return Counter(labels_of(block[column]).counts(pick(block)))


def _event_among(counts: Mapping[str, int], source: Source, choices: Preparing) -> Event:
    """The chosen level, or else 1, true or yes, or else the rarer of two."""
    target = str(choices.target)
    levels = in_order(counts)
    if choices.event is not None:
        level = _level_named(choices.event, levels, target)
    elif len(levels) > 2:
        raise many_levels_error(target, source.kinds, levels)
    else:
        affirmative = (level for level in levels if level_key(level) in _YES)
        level = next(affirmative, min(reversed(levels), key=counts.__getitem__))
    others = [other for other in levels if other != level]
    return Event(column=target, level=level, other=others[0] if len(others) == 1 else None)


def _level_named(name: str, levels: list[str], target: str) -> str:
    """The level that a name means: exactly, in another spelling, or as another way to say yes or no."""
    synonyms = [keys for keys in (_YES, (0.0, "false", "no")) if level_key(name) in keys and len(levels) <= 2]
    if name in levels:
        return name
    for keys in ((level_key(name),), *synonyms):
        if matches := [level for level in levels if level_key(level) in keys]:
            return matches[0]
    raise unknown_name("level", name, levels, f"the rows of {text.quoted(target)}")


def many_levels_error(target: str, kinds: Mapping[str, str], levels: list[str]) -> DataError:
    """The refusal of a target that has more than two levels, none of them chosen as the event."""
    name = text.quoted(target)
    if kinds[target] == "number":
        held = f"has {len(levels):,} values"
        instead = "fit it as a number"
    else:
        numbers = [other for other, kind in kinds.items() if kind == "number"]
        held = f"holds {'text' if kinds[target] == 'text' else 'categories'}"
        instead = "choose a column of numbers" + (f", such as {text.quoted(numbers[-1])}" if numbers else "")
    one_level = f"choose one of its levels, such as {text.quoted(levels[0])}, as the event to predict"
    return DataError(f"The target {name} {held}; {instead}, or {one_level}.", WayOut.of(event=ANY_VALUE))


def _stays_linear_note(event: Event) -> Note:
    sentence = (
        f"With absorbed effects the model stays linear: each coefficient is a change in the probability that "
        f"{text.quoted(event.column)} is {text.quoted(event.level)}, and a prediction can fall outside 0 to 1."
    )
    return Note(sentence, "stays_linear", event.column)


def with_mixed_references(
    design: Design, source: Source, choices: Preparing, pick: RowPicker
) -> tuple[Design, list[Note]]:
    """Move each default reference off a level with only one outcome, against which no odds ratio would exist."""
    codings = [each for each in design.codings if each.levels and choices.rule(each.variable.column).reference is None]
    if design.family == "linear" or not codings:
        return design, []
    by_block = source.map(partial(_outcomes_by_level, design, codings, pick))
    moved = {}
    for coding, *counts in zip(codings, *by_block, strict=True):
        is_mixed = np.sum(counts, axis=0).all(axis=1)
        if is_mixed.any() and not is_mixed[coding.levels.index(str(coding.reference))]:
            moved[coding] = coding.but(reference=coding.levels[int(is_mixed.argmax())])
    if not moved:
        return design, []
    return design.but(codings=[moved.get(each, each) for each in design.codings]), list(_moved_notes(moved))


def _outcomes_by_level(design: Design, codings: list[Coding], pick: RowPicker, block: pd.DataFrame) -> list[Floats]:
    """For each category, its rows without and with the event, as an array of (levels, 2)."""
    at = pick(block)
    outcomes = design.target_values(block)[at].astype(np.intp)
    tables = []
    for coding in codings:
        levels = coded_values(design, coding, block, at).astype(np.intp)
        tables.append(np.bincount(2 * levels + outcomes, minlength=2 * len(coding.levels)).reshape(-1, 2).astype(float))
    return tables


def _moved_notes(moved: Mapping[Coding, Coding]) -> Iterator[Note]:
    for old, new in moved.items():
        sentence = (
            f"The reference of {text.quoted(old.variable.name)} is {text.quoted(str(new.reference))}, "
            f"since every row of {text.quoted(str(old.reference))} has the same outcome."
        )
        yield Note(sentence, "reference_moved", old.variable.column)
