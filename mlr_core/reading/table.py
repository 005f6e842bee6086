"""The Table: columns with a meaning under their source row numbers, and how they came to have it."""

import hashlib
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ReadError
from mlr_core.base.notes import Note
from mlr_core.base.public import Shown
from mlr_core.base.strings import as_series
from mlr_core.base.values import Positions
from mlr_core.choices.recipe import Kind, Reading
from mlr_core.choices.recipe.overrides import Guess, OpenQuestion
from mlr_core.reading import rules
from mlr_core.reading.columns import TableContext, kind_of
from mlr_core.reading.findings import Findings
from mlr_core.reading.formats.arrow import Frame, as_pandas
from mlr_core.reading.formats.frames import from_pandas
from mlr_core.reading.grid import ROLE_WORDS, CellGrid, Cells, Role
from mlr_core.reading.names import apply_names, distinct_names
from mlr_core.reading.precision import with_doubles

T = TypeVar("T")
ByColumn = Mapping[str, "pd.Series[Any]"]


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
    def unreadable(self) -> ByColumn: ...
    @property
    def codes(self) -> Collection[str]: ...
    @property
    def reading(self) -> Reading: ...
    @property
    def settled(self) -> Reading: ...
    @property
    def digest(self) -> str: ...
    def reread(self, reading: Reading) -> "Source": ...
    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        """The result of `work` on every block, in row order."""


def check_answered(source: Source, columns: Collection[str]) -> None:
    """Refuse to compute with rows or columns whose reading the file leaves open."""
    for question in source.questions:
        if question.column is None or question.column in columns:
            raise question.refusal()


@dataclass(frozen=True, eq=False, repr=False)
class Table(Shown):
    """A table that has been read: its typed columns, with the guesses, notes and open questions of the reading.

    Attributes
    ----------
    frame : DataFrame
        Indexed by source row number from 1, with distinct str names. Numbers have a NumPy float or integer dtype,
        categories are Categoricals of str, dates are datetime64 without a zone, and text is `str`. Never alter it.
    questions : tuple of OpenQuestion
        What the file leaves open. Until one is answered, `frame` shows one possible reading.
    reading, settled : Reading
        The overrides that it was read with; and how to read another file with these columns in the same way.
    unreadable : dict of Series
        By column and row number, the text of each filled cell that was read as blank.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> mlr.read(b"day,rent\\n2024-01-31,950\\n2024-02-29,975\\n").kinds
    {'day': 'date', 'rent': 'number'}
    """

    _public = """
        frame name kinds units notes questions unreadable not_data reading settled digest as_typed reread from_frame
    """

    frame: pd.DataFrame
    name: str = "table"
    reading: Reading = field(default_factory=Reading)
    settled: Reading = field(default_factory=Reading)
    read_notes: tuple[Note, ...] = ()
    guesses: tuple[Guess, ...] = ()
    questions: tuple[OpenQuestion, ...] = ()
    sheets: tuple[str, ...] = ()
    names_in_file: tuple[str, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    unreadable: ByColumn = field(default_factory=dict)
    codes: ByColumn = field(default_factory=dict)
    """The numbers behind columns that were read as labels."""
    replaced: ByColumn = field(default_factory=dict)
    """The columns as they were read, where a model takes them otherwise."""
    not_data: Mapping[int, str] = field(default_factory=dict)
    """By row number, what each row is that only `keep_every_row` kept. It is blank in `frame`."""
    fetch: Callable[[], list[Cells]] | None = None
    """The cells of all rows from `first_row` on. A large file is parsed again, so that it is not held twice."""
    first_row: int = 1
    source_digest: str | None = None
    find_digest: Callable[[], str] | None = None
    """Computes the digest of the source, where `source_digest` does not already hold it."""
    read_again: Callable[[Reading], "Table"] | None = None
    """Reads the source again with other overrides."""
    is_frame: bool = False
    share_read: float = 1.0
    """For a block, how much of its file has been read with it."""
    variable_labels: Mapping[str, str] = field(default_factory=dict)
    """What a statistics package's file calls each column, for those that the user has not renamed."""
    remembered: dict[Hashable, Any] = field(default_factory=dict)
    """Results of slow work on these rows, which hold no rows. Tables that are made from this one share them."""
    row_labels: "pd.Index[Any] | None" = None
    """The index of the DataFrame that it was made from."""

    @classmethod
    def from_frame(cls, frame: Frame, name: str = "table", reading: Reading | None = None) -> "Table":
        """Make a table over a frame's own memory. Unbroken columns of doubles or whole numbers are not copied.

        Parameters
        ----------
        frame : DataFrame
            A frame of pandas, or any with Arrow's stream interface, such as those of Polars, Arrow and DuckDB.
        name : str
            What to call the table.
        reading : Reading, optional
            Overrides, such as the kinds of some columns.

        Returns
        -------
        Table

        Examples
        --------
        >>> import mlr_core as mlr
        >>> import pyarrow as pa
        >>> mlr.Table.from_frame(pa.table({"rent": [950, 975], "shared": [True, False]})).kinds
        {'rent': 'number', 'shared': 'category'}
        """
        frame = as_pandas(frame)
        if frame.columns.empty:
            raise ReadError("The table has no columns.")
        frame = frame.copy(deep=False)
        reading = reading or Reading()
        grid = with_doubles(from_pandas(frame), reading)
        grid.parse_ahead()
        table = cls.of(grid, name, reading, Findings())
        # Unchanged columns stay in the frame's own blocks, where pandas guards them from later edits.
        shared = frame.set_axis(table.frame.index).set_axis(table.frame.columns, axis="columns")
        for column, values in table.frame.items():
            given = shared[column]
            if not (given.dtype.kind in "fiuM" and given.dtype == values.dtype and np.may_share_memory(given, values)):
                shared[column] = values
        return replace(table, frame=shared, row_labels=frame.index, read_again=partial(cls.from_frame, frame, name))

    @classmethod
    def of(cls, grid: CellGrid, name: str, reading: Reading, findings: Findings, first_row: int = 1) -> "Table":
        """Give each column of the grid a meaning."""
        in_file = distinct_names(grid.names, findings)
        names, named = apply_names(in_file, reading)
        context = TableContext(
            replace(grid, names=names), named, findings, pd.RangeIndex(first_row, first_row + len(grid))
        )
        values = rules.interpret(context)
        columns = context.columns
        roles = grid.roles
        settled = context.settled(values)
        context.columns = []  # the reference cycle would keep every cell in memory until it is collected
        units = {column.name: column.settled.get("unit", column.stated_unit) for column in columns}
        return cls(
            pd.DataFrame(values, index=context.rows, copy=False),
            name,
            reading,
            settled,
            *findings.take_all(),
            names_in_file=tuple(in_file),
            units={column_name: unit for column_name, unit in units.items() if unit},
            unreadable={column.name: column.unreadable for column in columns if column.unreadable is not None},
            codes={
                column.name: pd.Series(column.codes, context.rows) for column in columns if column.codes is not None
            },
            not_data={first_row + int(at): ROLE_WORDS[roles[at]] for at in np.flatnonzero(roles > Role.BLANK)},
            fetch=partial(list, grid.columns),
            first_row=first_row,
            is_frame=grid.is_frame,
            sheets=grid.sheets,
            share_read=grid.share_read,
            variable_labels={
                column: cells.variable_label
                for column, original, cells in zip(names, in_file, grid.columns, strict=False)
                if cells.variable_label and column == original
            },
        )

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """Each column's kind: number, category, date or text."""
        return {str(name): kind_of(column) for name, column in self.frame.items()}

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """What the reader has to say of the table.

        A DataFrame is searched for missing codes only here, so that a fit need not wait.
        """
        possible_codes = rules.missing_codes.notes_on(self.frame) if self.is_frame else ()
        return *self.read_notes, *possible_codes

    @cached_property
    def digest(self) -> str:
        """A hash that changes whenever a cell of the source, or the numbering of its rows, does."""
        if self.source_digest:
            return self.source_digest
        if self.find_digest:
            with suppress(ReadError):  # a large file that has since changed or gone
                return self.find_digest()
        return hashlib.sha256(pd.util.hash_pandas_object(self.frame).to_numpy().tobytes()).hexdigest()

    def cells(self) -> list[Cells]:
        """The table's rows and columns as the source holds them."""
        read = self.fetch() if self.fetch else []
        rows = self.frame.index.to_numpy() - self.first_row
        if read and not np.array_equal(rows, np.arange(len(read[0]))):
            read = [cells.rows(rows) for cells in read]
        return read + from_pandas(self.frame.iloc[:, len(read) :]).columns

    def as_typed(self) -> pd.DataFrame:
        """Give the table as text, with each cell as it stood in the source.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import mlr_core as mlr
        >>> mlr.read(b"rent,size\\n$950,40\\n$975,45\\n").as_typed()["rent"].tolist()
        ['$950', '$975']
        """
        columns = (as_series(cells.text()).array for cells in self.cells())
        return pd.DataFrame(dict(zip(self.frame.columns, columns, strict=True)), self.frame.index, copy=False)

    def reread(self, reading: Reading) -> "Table":
        """Read the whole source again with other overrides.

        Parameters
        ----------
        reading : Reading
            The overrides, in place of those that the table was read with.

        Returns
        -------
        Table

        Examples
        --------
        >>> import mlr_core as mlr
        >>> table = mlr.read(b"floor,rent\\n1,950\\n2,975\\n")
        >>> table.reread(table.reading.with_kind("floor", "category")).kinds
        {'floor': 'category', 'rent': 'number'}
        """
        return self.read_again(reading) if self.read_again else Table.from_frame(self.frame, self.name, reading)

    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        yield work(self.frame)

    def take(self, positions: Positions) -> "Table":
        """The rows at these positions, repeats allowed, under their row numbers and digest: a fold or a resample."""
        return replace(self, frame=self.frame.take(positions), source_digest=self.digest)

    def __repr__(self) -> str:
        return f"<Table {text.for_terminal(self.name)}: {len(self.frame):,} × {len(self.kinds):,}>"
