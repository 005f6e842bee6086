"""The Table: columns with a meaning under their source row numbers, and how they came to have it."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from mlr_core import text
from mlr_core.errors import ReadError
from mlr_core.notes import Note
from mlr_core.reading import rules
from mlr_core.reading.arrays import Positions
from mlr_core.reading.cells import Cells
from mlr_core.reading.columns import Column, Context, kind_of
from mlr_core.reading.findings import Findings, Guess, OpenQuestion, Unread, excerpt
from mlr_core.reading.formats.frames import from_pandas
from mlr_core.reading.grid import Grid
from mlr_core.reading.names import apply_names, distinct_names
from mlr_core.reading.numerals import NO_NUMBER, is_number
from mlr_core.reading.rows import ROLE_WORDS, Role
from mlr_core.reading.rules.missing_codes import suspects
from mlr_core.reading.typed import Typed
from mlr_core.recipe import Kind, Reading
from mlr_core.recipe.reading import CellRules, ColumnReading

T = TypeVar("T")
_NAMED_CELLS = 3


class Source(Protocol):
    """Rows that can be gone through again, block by block: a Table, a large file, a cluster's partitions.

    A block is a DataFrame in the form of `Table.frame`. Its categories may differ from block to block.
    """

    @property
    def name(self) -> str: ...
    @property
    def kinds(self) -> dict[str, Kind]: ...
    @property
    def notes(self) -> tuple[Note, ...]: ...
    @property
    def questions(self) -> tuple[OpenQuestion, ...]: ...
    @property
    def unread(self) -> tuple[Unread, ...]: ...
    @property
    def reading(self) -> Reading: ...
    @property
    def settled(self) -> Reading: ...
    @property
    def digest(self) -> str: ...
    def recast(self, numbers: Collection[str] = (), labels: Collection[str] = ()) -> "Source": ...
    def reread(self, reading: Reading) -> "Source": ...
    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        """`work(block)` for every block, in row order."""


def check_answered(source: Source, columns: Collection[str]) -> None:
    """Refuse to compute with rows or columns whose reading the file leaves open."""
    for question in source.questions:
        if question.column is None or question.column in columns:
            raise question.refusal()


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    """Indexed by source row number from 1, with distinct str names. Numbers have a NumPy float or integer dtype,
    categories are Categoricals of str, dates are datetime64 without a zone, and text is `str`. Never altered."""
    name: str = "table"
    findings: Findings = field(default_factory=Findings, repr=False)
    reading: Reading = field(default_factory=Reading)
    """The overrides that it was read with."""
    source_digest: str | None = None
    sheets: tuple[str, ...] = ()
    names_in_file: tuple[str, ...] = ()
    """The columns' names before any rename."""
    settled: Reading = field(default_factory=Reading)
    """How to read another file with these columns: their names, kinds, formats and missing codes."""
    units: Mapping[str, str] = field(default_factory=dict)
    """By column, as written beside its numbers or under its name."""
    unreadable: Mapping[str, "pd.Series[str]"] = field(default_factory=dict, repr=False)
    """By column and row number, the text of each filled cell that was read as blank."""
    not_data: Mapping[int, str] = field(default_factory=dict, repr=False)
    """By row number, what each row is that only `keep_every_row` kept. It is blank in `frame`."""
    typed: Typed | None = field(default=None, repr=False)
    recast_as: Mapping[str, Kind] = field(default_factory=dict, repr=False)
    find_digest: Callable[[], str] | None = field(default=None, repr=False)
    read_again: Callable[[Reading], "Table"] | None = field(default=None, repr=False)
    is_frame: bool = field(default=False, repr=False)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str = "table", reading: Reading | None = None) -> "Table":
        """A Table over a DataFrame's own memory. Its numbers are taken as given, and not copied."""
        if frame.columns.empty:
            raise ReadError("The table has no columns.")
        frame = frame.copy(deep=False)
        table = cls.of(from_pandas(frame), name, reading or Reading(), Findings(), is_frame=True)
        # Unchanged columns stay in the frame's own blocks, where pandas guards them from later edits.
        shared = frame.set_axis(table.frame.index).set_axis(table.frame.columns, axis="columns")
        for column, values in table.frame.items():
            if not _shares_memory(shared[column], values):
                shared[column] = values
        return replace(table, frame=shared, read_again=partial(cls.from_frame, frame, name))

    @classmethod
    def of(
        cls, grid: Grid, name: str, reading: Reading, findings: Findings, first_row: int = 1, **context: Any
    ) -> "Table":
        """Give each column of the grid a meaning. `context` holds further fields of `Context`."""
        in_file = distinct_names(grid.names, findings)
        names, named = apply_names(in_file, reading)
        rows = pd.RangeIndex(first_row, first_row + len(grid))
        shared = Context(named, findings, rows, grid.delimiter, grid.day_zero, **context)
        kinds, own = dict(named.kinds), {each.name: each for each in named.columns}
        others = grid.facts["role"] > Role.BLANK
        for column, cells in zip(names, grid.columns, strict=True):
            kind = kinds.get(column, "text" if named.rest_as_text else None)
            cells = cells.blanked(others) if others.any() else cells
            shared.columns.append(Column(column, cells, kind, own.get(column) or ColumnReading(name=column), shared))
        values = rules.interpret(shared)
        frame = pd.DataFrame(values, index=rows, copy=False)
        units = {names[at]: unit for at, unit in grid.units.items() if unit.strip("-") and at < len(names)}
        return cls(
            frame,
            name,
            findings.taken(),
            reading,
            names_in_file=tuple(in_file),
            settled=_settled(shared, values),
            units=units | {each.name: each.settled["unit"] for each in shared.columns if "unit" in each.settled},
            unreadable={each.name: each.unreadable for each in shared.columns if each.unreadable is not None},
            not_data={first_row + int(at): ROLE_WORDS[grid.facts["role"][at]] for at in np.flatnonzero(others)},
            typed=Typed(frame, grid.columns.copy, {each.name: each.as_numbers for each in shared.columns}),
            is_frame=shared.is_frame,
        )

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {str(name): kind_of(column) for name, column in self.frame.items()}

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """A DataFrame's numbers are looked at only now, so that a fit does not wait for it."""
        unseen = [name for name, kind in self.kinds.items() if self.is_frame and kind == "number"]
        return *self.findings.notes, *(
            Note(
                f"{each.described(name)}; it was taken as given, but may be a code for a missing value.",
                "possible_code",
                name,
                "warning",
            )
            for name in unseen
            for each in suspects(self.frame[name].to_numpy())
            if each.verdict in ("code", "open")
        )

    @property
    def guesses(self) -> tuple[Guess, ...]:
        return tuple(self.findings.guesses)

    @property
    def questions(self) -> tuple[OpenQuestion, ...]:
        return tuple(self.findings.questions)

    @cached_property
    def unread(self) -> tuple[Unread, ...]:
        """`unreadable` by cause, for the row ledger."""
        found = []
        for column, cells in self.unreadable.items():
            common = cells.value_counts().index[:_NAMED_CELLS]
            found += [
                Unread(column, self._why_unread(column, cell), cells.index[cells == cell].to_numpy()) for cell in common
            ]
            if len(rest := cells.index[~cells.isin(common)]):
                found.append(Unread(column, f"another cell that is no value in {text.quoted(column)}", rest.to_numpy()))
        return tuple(found)

    def _why_unread(self, column: str, cell: str) -> str:
        where = f"{excerpt(cell)} in {text.quoted(column)}"
        if cell in NO_NUMBER:
            return f"{where} stands for no value"
        is_code = self.kinds[column] == "category" or (self.kinds[column] == "number" and is_number(cell))
        return f"{where} is a code for a missing value" if is_code else f"{where} is not a {self.kinds[column]}"

    @cached_property
    def digest(self) -> str:
        """Changes whenever a cell of the source, or the numbering of its rows, does."""
        if self.source_digest:
            return self.source_digest
        if self.find_digest:
            with suppress(ReadError):  # a large file that has since changed or gone
                return self.find_digest()
        frame = self.typed.frame if self.typed and self.recast_as else self.frame
        return hashlib.sha256(pd.util.hash_pandas_object(frame).to_numpy().tobytes()).hexdigest()

    def cells(self) -> Sequence[Cells]:
        """The same rows and columns as the source holds them."""
        read = self.typed.of_rows(self.frame.index) if self.typed else []
        return [*read, *from_pandas(self.frame.iloc[:, len(read) :]).columns]

    def as_typed(self) -> pd.DataFrame:
        """The same rows and columns as text, each cell as it stood in the source: "00123", "$1,200"."""
        columns = (pd.Series(cells.text().cast(pa.large_string()), dtype="str").array for cells in self.cells())
        return pd.DataFrame(dict(zip(self.frame.columns, columns, strict=True)), self.frame.index, copy=False)

    def recast(self, numbers: Collection[str] = (), labels: Collection[str] = ()) -> "Table":
        """For a model that takes some columns as numbers and others as labels, whatever they were read as.

        A labelled scale gives its codes, and numbers give their cells as typed, so that 3.1 is not 3.10.
        """
        asked: dict[str, Kind] = {**dict.fromkeys(numbers, "number"), **dict.fromkeys(labels, "category")}
        typed = self.typed
        wanted = {name: kind for name, kind in asked.items() if typed and typed.recast(name, kind) is not None}
        if typed is None or wanted == self.recast_as:
            return self
        frame = self.frame.copy(deep=False)
        for name in {*wanted, *self.recast_as}:
            column = typed.recast(name, wanted[name]) if name in wanted else typed.frame[name]
            frame[name] = column.loc[frame.index].array
        return replace(self, frame=frame, recast_as=wanted)

    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        yield work(self.frame)

    def reread(self, reading: Reading) -> "Table":
        """The whole source again, with other overrides."""
        return self.read_again(reading) if self.read_again else Table.from_frame(self.frame, self.name, reading)

    def take(self, positions: Positions) -> "Table":
        """Some rows, repeats allowed, under the same row numbers and digest: a fold or a resample."""
        return replace(self, frame=self.frame.take(positions), source_digest=self.digest)


def _settled(context: Context, values: Mapping[str, Any]) -> Reading:
    reading = context.reading
    columns = (each.own.but(**each.settled) if each.settled else each.own for each in context.columns)
    return Reading(
        **{name: getattr(reading, name) for name in CellRules.model_fields}
        | {"decimal": reading.decimal or context.decimal}
        | {"day_first": context.day_first if reading.day_first is None else reading.day_first},
        borrowed=True,
        borrowed_delimiter=context.delimiter or "",
        renames=reading.renames,
        kinds=tuple((name, kind_of(column)) for name, column in values.items()),
        columns=tuple(each for each in columns if each.model_fields_set != {"name"}),
    )


def _shares_memory(given: "pd.Series[float]", typed: "pd.Series[float]") -> bool:
    return isinstance(given.dtype, np.dtype) and given.dtype == typed.dtype and np.may_share_memory(given, typed)
