"""The separated rows of a logistic fit as groups that a reader can recognise, such as a level without events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import EVERY_ROW, At, Flags, Floats
from mlr_core.choices.recipe import Frozen, Variable
from mlr_core.data.event import Event
from mlr_core.data.preparing import Design, Prepared, RowRules
from mlr_core.data.preparing.encoding import Block, coded_values
from mlr_core.model.fitting.likelihood import is_separated
from mlr_core.model.fitting.passes import BlockCoder
from mlr_core.model.fitting.solution import Solution


class Condition(Frozen):
    """A variable's level, or the side of a value that it lies on."""

    variable: Variable
    relation: Literal["is", "above", "below"]
    value: float | str

    def holds(self, design: Design, rows: Block | pd.DataFrame, at: At = EVERY_ROW) -> Flags:
        """Flag the rows that meet the condition."""
        coding = design.coding_of[self.variable]
        values = coded_values(design, coding, rows, at)
        if isinstance(self.value, str):
            return np.asarray(values == coding.levels.index(self.value))
        return np.asarray(values > self.value if self.relation == "above" else values < self.value)

    def words(self, design: Design) -> str:
        """The condition in words, such as '“plan” is “gold”' or '“debt” is above 0'."""
        if isinstance(self.value, str):
            return f"{text.quoted(self.variable.name)} is {text.quoted(self.value)}"
        source = design.input_of[self.variable.column]
        name = text.quoted(self.variable.name if source.kind == "date" else source.column)
        if source.two_valued and source.kind == "number":
            return f"{name} is {text.number(source.high if self.relation == 'above' else source.low, 6)}"
        value = self.value if source.kind == "date" else design.coding_of[self.variable].decode(np.array(self.value))
        return f"{name} is {self.relation} {text.number(float(value), 6)}"


class Group(Frozen):
    """The rows that meet some conditions, and all have the same outcome."""

    conditions: tuple[Condition, ...]
    rows: int
    has_event: bool

    def holds(self, design: Design, rows: Block | pd.DataFrame, at: At = EVERY_ROW) -> Flags:
        """Flag the rows that belong to the group."""
        return np.asarray(np.all([condition.holds(design, rows, at) for condition in self.conditions], axis=0))

    def words(self, design: Design) -> str:
        """A clause such as '“churn” is “yes” in none of the 20 rows where “plan” is “gold”'."""
        assert design.event is not None
        where = " and ".join(condition.words(design) for condition in self.conditions)
        if self.rows == 1:
            return f"{happening(design.event, self.has_event)} in the only row where {where}"
        how_many = "all" if self.has_event else "none of the"
        return f"{happening(design.event)} in {how_many} {self.rows:,} rows where {where}"


def happening(event: Event, happens: bool = True) -> str:
    """The event as a clause, such as '“churn” is “yes”'."""
    return f"{text.quoted(event.column)} is {'' if happens else 'not '}{text.quoted(event.level)}"


class Separation(Frozen):
    """The rows whose outcome a model's terms tell without fail."""

    rows: int
    groups: tuple[Group, ...]
    other_rows: int
    """The separated rows that are in none of the groups."""
    terms: tuple[str, ...]
    """The terms that have infinite coefficients."""

    def other_words(self) -> str:
        """A clause on the separated rows that are in none of the groups."""
        together = "tells" if len(self.terms) == 1 else "together tell"
        rows = text.count(self.other_rows, "row")
        return f"{text.names(self.terms, most=4)} {together} the outcome without fail in {rows}"

    def clauses(self, design: Design) -> list[str]:
        """A clause for each group, and one for any other separated rows."""
        return [*(group.words(design) for group in self.groups), *([self.other_words()] if self.other_rows else [])]

    def pure_values(self, variable: Variable, values: Sequence[float | str]) -> list[float | str]:
        """Those of a category's levels, or of a number's two values, at which every row has the same outcome."""
        alone = (group.conditions[0] for group in self.groups if len(group.conditions) == 1)
        ends = {"above": max, "below": min}
        own = [condition for condition in alone if condition.variable == variable]
        return [each.value if each.relation == "is" else ends[each.relation](values) for each in own]


def separation_of(prepared: Prepared, solution: Solution, direction: Floats, terms: Sequence[str]) -> Separation:
    """Find the groups that hold the rows which a direction separates. `terms` are those that it moves."""
    design = prepared.design
    marker = _Marker(design, prepared.rules, solution, direction)
    crossings = _crossings(design, solution, terms)
    numbers = [
        variable for variable in {v for each in crossings for v in each} if not design.coding_of[variable].levels
    ]
    ranges = list(prepared.source.map(partial(_overlap_ranges, marker, numbers)))
    lows = np.min([low for low, _ in ranges], axis=0).tolist()
    highs = np.max([high for _, high in ranges], axis=0).tolist()
    bands = {variable: (low, high) for variable, low, high in zip(numbers, lows, highs, strict=True)}
    by_block = list(prepared.source.map(partial(_cell_counts, marker, crossings, bands)))
    groups: list[Group] = []
    for place, variables in enumerate(crossings):
        cells = pd.concat(tables[place] for tables in by_block).groupby(level=list(range(len(variables)))).sum()
        for group in _pure_cells(design, variables, bands, cells):
            if not any(set(known.conditions) <= set(group.conditions) for known in groups):
                groups.append(group)
    rows, other_rows = np.sum(list(prepared.source.map(partial(_count_separated, marker, groups))), axis=0).tolist()
    return Separation(rows=rows, groups=tuple(groups), other_rows=other_rows, terms=tuple(terms))


class _Marked(NamedTuple):
    """One block's rows in use, with their outcomes and whether they are separated."""

    at: At
    events: Floats
    separated: Flags


@dataclass(frozen=True, eq=False)
class _Marker:
    """Marks the separated rows of any block."""

    design: Design
    rules: RowRules
    solution: Solution
    direction: Floats

    def __call__(self, block: pd.DataFrame) -> _Marked:
        at = self.rules.used(block)
        pieces = BlockCoder(self.design, self.solution.columns, self.solution.shift, block).pieces(at)
        flags = [np.zeros(0, dtype=bool), *(is_separated(self.direction, piece) for piece in pieces)]
        return _Marked(at, self.design.target_values(block)[at], np.concatenate(flags))


def _crossings(design: Design, solution: Solution, terms: Sequence[str]) -> list[tuple[Variable, ...]]:
    """The sets of variables whose cells may be separated: each variable of the terms alone, then each term's."""
    of_terms = [
        tuple(dict.fromkeys(part.base for part, _ in solution.columns[solution.places[name][0]].parts))
        for name in terms
    ]
    alone = [(variable,) for variables in of_terms for variable in variables]
    return sorted(dict.fromkeys([*alone, *of_terms]), key=len)


def _overlap_ranges(marker: _Marker, numbers: Sequence[Variable], block: pd.DataFrame) -> tuple[Floats, Floats]:
    """The lowest and the highest value of each number among one block's overlapping rows."""
    at, _, separated = marker(block)
    design = marker.design
    columns = [coded_values(design, design.coding_of[variable], block, at)[~separated] for variable in numbers]
    lows = [values.min(initial=np.inf) for values in columns]
    highs = [values.max(initial=-np.inf) for values in columns]
    return np.array(lows), np.array(highs)


Bands = dict[Variable, tuple[float, float]]
"""For each number, the range of the overlapping rows."""


def _cell_counts(
    marker: _Marker, crossings: Sequence[tuple[Variable, ...]], bands: Bands, block: pd.DataFrame
) -> list[pd.DataFrame]:
    """For each crossing, count each cell's rows, events and separated rows. A number is below, in or above its band."""
    at, events, separated = marker(block)
    design = marker.design
    codes = {}
    for variable in {variable for variables in crossings for variable in variables}:
        values = coded_values(design, design.coding_of[variable], block, at)
        if variable in bands:
            low, high = bands[variable]
            values = (values > high).astype(float) - (values < low)
        codes[variable] = values.astype(int)
    counts = pd.DataFrame({"rows": 1, "events": events, "separated": separated.astype(int)})
    return [counts.groupby([codes[variable] for variable in variables]).sum() for variables in crossings]


def _pure_cells(design: Design, variables: Sequence[Variable], bands: Bands, cells: pd.DataFrame) -> Iterator[Group]:
    """Yield a group for each cell whose rows are all separated, and all have the same outcome."""
    pure = cells[(cells.separated == cells.rows) & ((cells.events == 0) | (cells.events == cells.rows))]
    for key, rows, events in zip(pure.index, pure.rows.tolist(), pure.events.tolist(), strict=True):
        conditions = []
        for variable, code in zip(variables, np.atleast_1d(key).tolist(), strict=True):
            if variable not in bands:
                conditions.append(
                    Condition(variable=variable, relation="is", value=design.coding_of[variable].levels[code])
                )
            elif code:
                low, high = bands[variable]
                relation, value = ("above", high) if code > 0 else ("below", low)
                conditions.append(Condition(variable=variable, relation=relation, value=value))
        # A number that varies among the overlapping rows only happens to be beyond their range in these.
        is_threshold = all(bands[each][0] == bands[each][1] for each in variables if each in bands)
        if len(conditions) == len(variables) and (is_threshold or len(variables) == 1):
            yield Group(conditions=tuple(conditions), rows=rows, has_event=events > 0)


def _count_separated(marker: _Marker, groups: Sequence[Group], block: pd.DataFrame) -> tuple[int, int]:
    """Count one block's separated rows, and those of them that are in none of the groups."""
    at, _, separated = marker(block)
    outside = separated.copy()
    for group in groups:
        outside &= ~group.holds(marker.design, block, at)
    return int(separated.sum()), int(outside.sum())
