"""Computed columns. They are added to every block before anything else."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats, Labels, blanks_of, dates_of, labels_of, level_key, numbers_of
from mlr_core.choices.expressions import (
    Call,
    Name,
    Node,
    Number,
    Text,
    Type,
    Values,
    checked,
    evaluate,
    names_in,
    parse,
    written,
)
from mlr_core.choices.expressions.conditions import why_no_condition
from mlr_core.choices.expressions.tree import walk
from mlr_core.choices.recipe import Computed, Kind, Preparing
from mlr_core.data.preparing.recasting import recast
from mlr_core.reading import Source, Table

T = TypeVar("T")
ColumnFills = tuple[tuple[str, float | str], ...]
"""Pairs of a column and the value that fills its blanks."""
_KINDS: dict[Type, Kind] = {"number": "number", "date": "date", "text": "category"}


@dataclass(frozen=True)
class Definition:
    """A computed column, checked against the columns before it."""

    name: str
    tree: Node
    """The expression as the user wrote it."""
    kind: Kind
    fills: ColumnFills = ()
    """What stands in for a blank in the columns that it reads: a number, or a level where the column holds text."""

    @cached_property
    def reads(self) -> list[str]:
        """The columns that its expression names."""
        return names_in(self.tree)

    @property
    def fillable(self) -> list[str]:
        """The columns that it reads, but for those whose blanks it deals with itself through `is_blank`."""
        tests = (node for node in walk(self.tree) if isinstance(node, Call) and node.function == "is_blank")
        tested = {name for test in tests for name in names_in(test)}
        return [name for name in names_in(self.tree) if name not in tested]

    @property
    def tolerates_blanks(self) -> bool:
        """Whether it can have a value in a row where a column that it reads is blank."""
        calls = (node.function for node in walk(self.tree) if isinstance(node, Call))
        return not {"is_blank", "ifelse", "and", "or"}.isdisjoint(calls)

    def with_fills(self, fills: Mapping[str, float | str], kinds: Mapping[str, Kind]) -> "Definition":
        """The same column, reading these fills in place of blanks. A number has no value for a new level."""
        usable = [
            (name, fills[name])
            for name in self.fillable
            if name in fills and (kinds[name] != "number" or _as_number(fills[name]) is not None)
        ]
        typed = ((name, _as_number(fill) if kinds[name] == "number" else fill) for name, fill in usable)
        return replace(self, fills=cast(ColumnFills, tuple(typed)))

    @cached_property
    def filled_tree(self) -> Node:
        """The expression as it is evaluated, with its fills written into it."""
        return _with_fills(self.tree, dict(self.fills)) if self.fills else self.tree


def _as_number(fill: float | str) -> float | None:
    number = level_key(fill) if isinstance(fill, str) else fill
    return None if isinstance(number, str) else number


def _with_fills(node: Node, fills: Mapping[str, float | str]) -> Node:
    match node:
        case Name(name) if name in fills:
            fill = fills[name]
            return _unless_blank(name, node, Text(fill) if isinstance(fill, str) else Number(fill))
        case Call("number", (Name(name),)) if name in fills:
            number = _as_number(fills[name])
            return node if number is None else _unless_blank(name, node, Number(number))
        case Call(_, arguments):
            return replace(node, arguments=tuple(_with_fills(each, fills) for each in arguments))
    return node


def _unless_blank(column: str, value: Node, fill: Node) -> Node:
    return Call("ifelse", (Call("is_blank", (Name(column),)), fill, value))


@dataclass(frozen=True, eq=False)
class ComputedTable(Table):
    """A table with its computed columns at the end. Rows taken from it keep them."""

    asked: tuple[Computed, ...] = ()
    definitions: tuple[Definition, ...] = ()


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
    is_same = asked == (source.asked if isinstance(source, ComputedTable | ComputedBlocks) else ())
    # Fills were learned from certain rows, so they are never carried over.
    if base is before and is_same and not any(each.fills for each in definitions_in(source)):
        return source
    if not asked:
        return base
    return _computed(base, asked, define(asked, base.kinds, base))


def redefined(source: Source, definitions: Sequence[Definition]) -> Source:
    """The source with its computed columns worked out again by these definitions."""
    assert isinstance(source, ComputedTable | ComputedBlocks)
    return _computed(as_read(source), source.asked, tuple(definitions))


def _computed(base: Source, asked: tuple[Computed, ...], definitions: tuple[Definition, ...]) -> Source:
    if not isinstance(base, Table):
        return cast(Source, ComputedBlocks(base, asked, definitions))
    table = replace(base, frame=completed(base.frame, definitions), find_digest=lambda: base.digest)
    return ComputedTable(**_table_fields(table), asked=asked, definitions=definitions)


def _recast(source: Source, choices: Preparing) -> Source:
    """The source with a labelled scale as its codes where numbers are needed, and numbers as typed where labels are."""
    parts = [part for term in choices.named_terms for part in term.parts]
    numbers = [choices.target, choices.weights, choices.order]
    numbers += [part.column for part in parts if part.transform or part != part.straight]
    labels = [rule.column for rule in choices.rules if rule.categorical]
    labels += {*choices.clusters, *choices.absorb} - {part.column for part in parts}
    return recast(source, list(filter(None, numbers)), labels)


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
            return levels_in(cast(Source, ComputedBlocks(source, (), tuple(definitions))), column)
        return levels_in(source, column)

    for each in asked:
        if each.name in known:
            raise ChoiceError(f"There already is a column {text.quoted(each.name)}; give the new one another name.")
        tree, its_type = checked(each.expression, known, levels)
        known[each.name] = _KINDS[its_type]
        definitions.append(Definition(each.name, tree, known[each.name]))
    return tuple(definitions)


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


def made_from(column: str | None, definitions: Sequence[Definition]) -> list[str]:
    """The computed columns that depend on this one."""
    found: dict[str, None] = {}
    for each in definitions:
        if any(name == column or name in found for name in each.reads):
            found[each.name] = None
    return list(found)


def values_of(column: pd.Series) -> Values:
    return numbers_of(column) if column.dtype.kind in "fiubM" else labels_of(column)


def truth(tree: Node, block: pd.DataFrame) -> Floats:
    """A condition in each row: 1 where it holds, 0 where it does not, and NaN where a blank leaves it open."""
    values = evaluate(tree, lambda name: values_of(block[name]), len(block))
    assert not isinstance(values, Labels)
    return np.abs(np.sign(values))


def completed(block: pd.DataFrame, definitions: Sequence[Definition]) -> pd.DataFrame:
    """The block with these columns added."""
    found: dict[str, Values] = {}

    def column(name: str) -> Values:
        return found[name] if name in found else values_of(block[name])

    for each in definitions:
        found[each.name] = evaluate(each.filled_tree, column, len(block))
    added = {each.name: _as_array(found[each.name], each.kind) for each in definitions}
    return pd.concat([block, pd.DataFrame(added, index=block.index)], axis="columns") if added else block


def _as_array(values: Values, kind: Kind) -> Any:
    if isinstance(values, Labels):
        return pd.Categorical.from_codes(values.codes, pd.Index(list(values.names), dtype="str"))
    return dates_of(values) if kind == "date" else values


def undefined_notes(source: Source, columns: Collection[str]) -> Iterator[Note]:
    """A note for each of these computed columns that is blank in rows where all that it reads is there."""
    for each in (each for each in definitions_in(source) if each.name in columns):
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
