"""Computed columns. They are added to every block before anything else."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats, Labels, Positions, blanks_of, dates_of, labels_of, numbers_of
from mlr_core.choices.expressions import (
    Node,
    Type,
    Values,
    checked,
    evaluate,
    names_in,
    parse,
    written,
)
from mlr_core.choices.expressions.checking import Levels
from mlr_core.choices.expressions.conditions import why_no_condition
from mlr_core.choices.expressions.history import MENTIONS_HISTORY, History, is_history
from mlr_core.choices.recipe import Computed, Kind, Preparing
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing.definition import Definition
from mlr_core.data.preparing.recasting import recast
from mlr_core.data.series import Timeline, with_order
from mlr_core.data.series.recognising import check_order, facts_of
from mlr_core.reading import Source, Table

T = TypeVar("T")
_KINDS: dict[Type, Kind] = {"number": "number", "date": "date", "text": "category"}


@dataclass(frozen=True, eq=False)
class WholeSeries:
    """Every row of a table, from which lags are taken also for a fold or a resample that has only some of them."""

    frame: pd.DataFrame
    timeline: Timeline
    roles: tuple[str | None, str | None]
    """The order and the series column."""

    def in_rows(self, values: pd.DataFrame, numbers: pd.Index) -> pd.DataFrame:
        """Some columns of all the rows, cut down to the rows with these numbers."""
        return values if numbers.equals(self.frame.index) else values.loc[numbers]


@dataclass(frozen=True, eq=False)
class ComputedTable(Table):
    """A table with its computed columns at the end. Rows taken from it keep them."""

    asked: tuple[Computed, ...] = ()
    definitions: tuple[Definition, ...] = ()
    whole: WholeSeries | None = None
    """With its computed columns. It is kept only if one of them looks back."""

    def only_series_of(self, at: Positions) -> "ComputedTable":
        """The rows at these positions, with the past of their own series alone."""
        assert self.whole is not None
        whole = self.whole
        frame = self.frame.take(at)
        own_series = whole.timeline.series[whole.frame.index.get_indexer(frame.index)]
        is_kept = np.isin(whole.timeline.series, own_series)
        past = whole.frame[is_kept]
        timeline = Timeline.of(whole.timeline.calendar, whole.roles[1], past)
        return replace(self, frame=frame, whole=replace(whole, frame=past, timeline=timeline))

    def recomputed(self, definitions: Sequence[Definition], names: Collection[str]) -> dict[str, Any]:
        """The named columns of this table's rows, worked out again by other definitions."""
        assert self.whole is not None
        changed = [each for each in definitions if each.name in names]
        columns = self.whole.in_rows(_columns(self.whole.frame, changed, self.whole.timeline), self.frame.index)
        return {each.name: columns[each.name].array for each in changed}


@dataclass(frozen=True, eq=False)
class ComputedBlocks:
    """A source of many blocks that adds the computed columns to each. It stands in for its `base`."""

    base: Source
    asked: tuple[Computed, ...]
    definitions: tuple[Definition, ...]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.base, name)

    @property
    def kinds(self) -> dict[str, Kind]:
        return self.base.kinds | {each.name: each.kind for each in self.definitions}

    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        return self.base.map(partial(_on_completed, self.definitions, work))


def _on_completed(definitions: Sequence[Definition], work: Callable[[pd.DataFrame], T], block: pd.DataFrame) -> T:
    return work(completed(block, definitions))


def with_computed(source: Source, choices: Preparing) -> Source:
    """The source with the computed columns of these choices, and none of any earlier ones."""
    earlier = {each.name for each in definitions_in(source)}
    asked = choices.all_computed([name for name in source.kinds if name not in earlier])
    base = _recast(before := as_read(source), choices)
    whole = source.whole if isinstance(source, ComputedTable) else None
    if whole and whole.roles != (with_order(base, choices).order, choices.series):
        whole = None
    is_same = asked == (source.asked if isinstance(source, ComputedTable | ComputedBlocks) else ())
    # Fills were learned from certain rows, so they are never carried over.
    is_stale = any(each.fills or (each.history and not whole) for each in definitions_in(source))
    if base is before and is_same and not is_stale:
        return source
    if not asked:
        return base
    definitions = define(asked, base.kinds, base)
    if not any(each.history for each in definitions):
        return _computed(base, asked, definitions)
    return _computed(base, asked, definitions, whole or _whole_series(base, with_order(base, choices), definitions))


def _whole_series(base: Source, choices: Preparing, definitions: Sequence[Definition]) -> WholeSeries:
    """The rows with their places in time. Rows that make no series are refused."""
    frame = frame_for("time_terms", base)
    roles = ingredients(filter(None, [choices.order, choices.series]), definitions)
    placed = completed(frame, [each for each in definitions if each.name in roles and not each.history])
    check_order(choices, {**base.kinds, **{each.name: each.kind for each in definitions if not each.history}})
    calendar = facts_of(placed, str(choices.order), choices.series).required_calendar(frame)
    return WholeSeries(frame, Timeline.of(calendar, choices.series, placed), (choices.order, choices.series))


def redefined(source: Source, definitions: Sequence[Definition]) -> Source:
    """The source with its computed columns worked out again by these definitions."""
    assert isinstance(source, ComputedTable | ComputedBlocks)
    whole = source.whole if isinstance(source, ComputedTable) else None
    return _computed(as_read(source), source.asked, tuple(definitions), whole)


def _computed(
    base: Source, asked: tuple[Computed, ...], definitions: tuple[Definition, ...], whole: WholeSeries | None = None
) -> Source:
    if not isinstance(base, Table):
        return cast(Source, ComputedBlocks(base, asked, definitions))
    if whole is None:
        frame = completed(base.frame, definitions)
    else:
        all_rows = base.frame if base.frame.index.equals(whole.frame.index) else whole.frame[base.frame.columns]
        whole = replace(whole, frame=completed(all_rows, definitions, whole.timeline))
        added = whole.in_rows(whole.frame.iloc[:, len(all_rows.columns) :], base.frame.index)
        frame = pd.concat([base.frame, added], axis="columns")
    table = replace(base, frame=frame, find_digest=lambda: base.digest)
    return ComputedTable(**_table_fields(table), asked=asked, definitions=definitions, whole=whole)


def _recast(source: Source, choices: Preparing) -> Source:
    """The source with a labelled scale as its codes where numbers are needed, and numbers as typed where labels are."""
    parts = [part for term in choices.named_terms for part in term.parts]
    numbers = [None if is_labelled_outcome(source, choices) else choices.target, choices.weights, choices.order]
    numbers += [part.column for part in parts if part.transform or part != part.straight]
    labels = [rule.column for rule in choices.rules if rule.categorical]
    labels += {*choices.clusters, *choices.absorb, *filter(None, [choices.series])} - {part.column for part in parts}
    return recast(source, list(filter(None, numbers)), labels)


def is_labelled_outcome(source: Source, choices: Preparing) -> bool:
    """Whether the target is a labelled scale that stays in its labels, because it counts as yes or no."""
    target = choices.target
    if target is None or target not in source.codes:
        return False
    if choices.event is not None or choices.family == "logistic":
        return True
    if choices.family == "linear" or choices.target_transform or not isinstance(source, Table):
        return False
    return source.codes[target].nunique() == 2


def as_read(source: Source) -> Source:
    """The source without its computed columns."""
    if isinstance(source, ComputedTable):
        frame = source.frame.drop(columns=[each.name for each in source.definitions])
        return replace(Table(**_table_fields(source)), frame=frame)
    return source.base if isinstance(source, ComputedBlocks) else source


def _table_fields(table: Table) -> dict[str, Any]:
    return {each.name: getattr(table, each.name) for each in fields(Table)}


def definitions_in(source: Source) -> tuple[Definition, ...]:
    return source.definitions if isinstance(source, ComputedTable | ComputedBlocks) else ()


def define(
    asked: Iterable[Computed], kinds: Mapping[str, Kind], source: Source | None = None
) -> tuple[Definition, ...]:
    """Check computed columns in order, each against the table's columns and those before it."""
    known = dict(kinds)
    definitions = list[Definition]()

    def levels(column: str) -> Sequence[str] | None:
        if source is None:
            return None
        if known[column] == "number" and any(each.name == column for each in definitions):
            if any(each.history for each in definitions):
                return None
            return levels_in(cast(Source, ComputedBlocks(source, (), tuple(definitions))), column)
        return levels_in(source, column)

    for each in asked:
        if each.name in known:
            raise ChoiceError(f"There already is a column {text.quoted(each.name)}; give the new one another name.")
        definitions.append(_definition(each, known, levels))
        known[each.name] = definitions[-1].kind
    return tuple(definitions)


def _definition(asked: Computed, kinds: Mapping[str, Kind], levels: Levels) -> Definition:
    call = parse(asked.expression) if MENTIONS_HISTORY.match(asked.expression) else None
    if call is None or not is_history(call):
        tree, its_type = checked(asked.expression, kinds, levels)
        return Definition(asked.name, tree, _KINDS[its_type])
    history = History.of_call(call)
    tree, its_type = checked(written(history.of), kinds, levels)
    if its_type != "number" and history.function != "lag":
        raise ChoiceError(
            f"{history.function}() needs numbers, which {text.quoted(written(history.of))} does not hold."
        )
    history = replace(history, of=tree)
    return Definition(asked.name, history.steady, _KINDS[its_type], history=history)


def condition(typed: str, source: Source) -> Node:
    """A filter, checked against the source's columns."""
    levels = partial(levels_in, source)
    tree, its_type = checked(typed, source.kinds, levels)
    if its_type != "number" or why_no_condition(tree, source.kinds, levels):
        raise ChoiceError(
            f"The filter {text.quoted(typed[:80])} is no condition; write one such as age >= 18, or x in [1, 2]."
        )
    return tree


def levels_in(source: Source, column: str) -> Sequence[str] | None:
    if column not in source.kinds:
        return None
    return list(dict.fromkeys(level for part in source.map(partial(_levels_of, column)) for level in part))


def _levels_of(column: str, block: pd.DataFrame) -> Sequence[str]:
    return labels_of(block[column]).names


def ingredients(columns: Iterable[str], definitions: Sequence[Definition]) -> list[str]:
    """The names of these columns, and of all the columns that they are computed from."""
    wanted = dict.fromkeys(columns)
    for each in reversed(definitions):
        if each.name in wanted:
            wanted |= dict.fromkeys(each.reads)
    return list(wanted)


def in_order_of_computing(
    column: str, definition_of: Mapping[str, Definition], at_hand: Collection[str]
) -> list[Definition]:
    """The computed columns that must be worked out to get this one, which comes last, given those `at_hand`."""
    wanted = set[str]()
    waiting = [column]
    while waiting:
        if (name := waiting.pop()) in definition_of and name not in wanted and name not in at_hand:
            wanted.add(name)
            waiting += definition_of[name].reads
    return [each for each in definition_of.values() if each.name in wanted]


def made_from(column: str | None, definitions: Sequence[Definition], through_lags: bool = False) -> list[str]:
    """The computed columns that depend on this one's value in their own period or, `through_lags`, in any."""
    found: dict[str, None] = {}
    for each in definitions:
        if (through_lags or not each.is_lag) and any(name == column or name in found for name in each.reads):
            found[each.name] = None
    return list(found)


def values_of(column: pd.Series) -> Values:
    return numbers_of(column) if column.dtype.kind in "fiubM" else labels_of(column)


def truth(tree: Node, block: pd.DataFrame) -> Floats:
    """A condition in each row: 1 where it holds, 0 where it does not, and NaN where a blank leaves it open."""
    values = evaluate(tree, lambda name: values_of(block[name]), len(block))
    assert not isinstance(values, Labels)
    return np.abs(np.sign(values))


def completed(block: pd.DataFrame, definitions: Sequence[Definition], timeline: Timeline | None = None) -> pd.DataFrame:
    """The block with these columns added. Those that look back need the `timeline` of its rows."""
    return pd.concat([block, _columns(block, definitions, timeline)], axis="columns") if definitions else block


def _columns(block: pd.DataFrame, definitions: Sequence[Definition], timeline: Timeline | None) -> pd.DataFrame:
    found: dict[str, Values] = {}

    def column(name: str) -> Values:
        return found[name] if name in found else values_of(block[name])

    for each in definitions:
        found[each.name] = each.values(column, len(block), timeline)
    return pd.DataFrame({each.name: _as_array(found[each.name], each.kind) for each in definitions}, index=block.index)


def _as_array(values: Values, kind: Kind) -> Any:
    if isinstance(values, Labels):
        return pd.Categorical.from_codes(values.codes, pd.Index(list(values.names), dtype="str"))
    return dates_of(values) if kind == "date" else values


def undefined_notes(source: Source, columns: Collection[str]) -> Iterator[Note]:
    """A note for each of these computed columns that is blank in rows where all that it reads is there."""
    for each in (each for each in definitions_in(source) if each.name in columns and not each.history):
        if rows := sum(source.map(partial(_undefined_rows, each))):
            where = f"{text.count(rows, 'row')}, where {written(each.tree)} does not exist"
            yield Note(f"{text.quoted(each.name)} is blank in {where}.", "undefined", each.name, "warning")


def _undefined_rows(definition: Definition, block: pd.DataFrame) -> int:
    undefined = blanks_of(block[definition.name])
    for name in names_in(definition.tree):
        undefined = undefined & ~blanks_of(block[name])
    return int(undefined.sum())


def columns_read(choices: Preparing) -> list[str]:
    """The columns that the filter names."""
    return [] if choices.where is None else names_in(parse(choices.where))
