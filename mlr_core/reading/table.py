"""The Table: typed columns under their source row numbers, and how they came to be."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Protocol, TypeVar

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa

from mlr_core import text
from mlr_core.errors import ReadError
from mlr_core.reading.columns import Typist, kind_of
from mlr_core.reading.findings import Findings, Guess, OverridableError
from mlr_core.reading.frames import from_pandas
from mlr_core.reading.grid import Raw
from mlr_core.reading.names import apply_names, distinct_names
from mlr_core.recipe import Kind, Reading

T = TypeVar("T")


class Source(Protocol):
    """Rows that can be gone through again, block by block: a Table, a large file, a cluster's partitions.

    A block is a DataFrame in the form of `Table.frame`. Its categories may differ from block to block.
    """

    @property
    def name(self) -> str: ...
    @property
    def kinds(self) -> dict[str, Kind]: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    @property
    def guesses(self) -> tuple[Guess, ...]: ...
    @property
    def reading(self) -> Reading: ...
    @property
    def digest(self) -> str: ...
    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        """`work(block)` for every block, in row order."""


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    """Indexed by source row number from 1, with distinct str names. Numbers have a NumPy float or integer dtype,
    categories are Categoricals of str, dates are datetime64 without a zone, and text is `str`. Never altered."""
    name: str = "table"
    notes: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    """The overrides that it was read with."""
    source_digest: str | None = None
    guesses: tuple[Guess, ...] = ()
    sheets: tuple[str, ...] = ()
    names_in_file: tuple[str, ...] = ()
    """The columns' names before any rename."""
    settled: Reading = field(default_factory=Reading)
    """How to read another file with these columns: their names, kinds, formats and missing codes."""
    unreadable: Mapping[str, "pd.Series[str]"] = field(default_factory=dict, repr=False)
    """By column and row number, the text of each filled cell that was read as blank."""
    raw_columns: Callable[[], list[Raw]] | None = field(default=None, repr=False)
    """Fetches the cells again, so that a large table need not hold them twice."""
    find_digest: Callable[[], str] | None = field(default=None, repr=False)
    first_row: int = 1

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str = "table", reading: Reading | None = None) -> "Table":
        """A Table over a DataFrame's own memory. Its number columns are neither copied nor scanned."""
        if frame.columns.empty:
            raise ReadError("The table has no columns.")
        reading, findings, frame = reading or Reading(), Findings(), frame.copy(deep=False)
        grid = from_pandas(frame)
        in_file = distinct_names(grid.names, findings)
        names, rules = apply_names(in_file, reading)
        typist = Typist(dict(zip(names, grid.columns, strict=True)), rules, findings, in_memory=True)
        typed = typist.frame()
        # Unchanged columns stay in the frame's own blocks, where pandas guards them from later edits.
        shared = frame.set_axis(typed.index).set_axis(typed.columns, axis="columns")
        for column in names:
            if not _shares_memory(shared[column], typed[column]):
                shared[column] = typed[column]
        table = cls.of(shared, typist, name, reading, findings, partial(_raw_columns, frame))
        return replace(table, names_in_file=tuple(in_file))

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        typist: Typist,
        name: str,
        reading: Reading,
        findings: Findings,
        raw_columns: Callable[[], list[Raw]],
    ) -> "Table":
        table = cls(frame, name, tuple(findings.notes), reading, None, tuple(findings.guesses))
        settled = Reading(
            borrowed=True,
            borrowed_delimiter=typist.delimiter or "",
            decimal=reading.decimal or typist.decimal,
            day_first=typist.day_first if reading.day_first is None else reading.day_first,
            missing_codes=reading.missing_codes,
            find_missing_codes=reading.find_missing_codes,
            na_is_level=reading.na_is_level,
            fold_levels=reading.fold_levels,
            renames=reading.renames,
            kinds=tuple(table.kinds.items()),
            columns=typist.settled_columns(),
        )
        first_row = int(frame.index[0]) if len(frame) else 1
        return replace(
            table, settled=settled, unreadable=typist.unreadable, raw_columns=raw_columns, first_row=first_row
        )

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {str(name): kind_of(column) for name, column in self.frame.items()}

    @cached_property
    def digest(self) -> str:
        """Changes whenever a cell of the source, or the numbering of its rows, does."""
        if self.source_digest:
            return self.source_digest
        if self.find_digest:
            with suppress(ReadError):  # a large file that has since changed or gone
                return self.find_digest()
        return hashlib.sha256(pd.util.hash_pandas_object(self.frame).to_numpy().tobytes()).hexdigest()

    def as_typed(self) -> pd.DataFrame:
        """The same rows and columns as text, each cell as it stood in the source: "00123", "$1,200"."""
        raws = self.raw_columns() if self.raw_columns else _raw_columns(self.frame)
        cells = {
            name: pd.Series(raw.text().cast(pa.large_string()), dtype="str")
            for name, raw in zip(self.frame.columns, raws, strict=True)
        }
        typed = pd.DataFrame(cells, copy=False)
        if self.raw_columns:
            typed = typed.take(self.frame.index.to_numpy() - self.first_row)
        return typed.set_axis(self.frame.index)

    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        yield work(self.frame)

    def take(self, positions: npt.NDArray[np.intp]) -> "Table":
        """Some rows, repeats allowed, under the same row numbers and digest: a fold or a resample."""
        return replace(self, frame=self.frame.take(positions), source_digest=self.digest)


def check_dates(source: Source, columns: Collection[str]) -> None:
    """Refuse to compute with dates whose order of day and month nothing has settled."""
    for guess in source.guesses:
        if (guess.field, guess.value) == ("day_first", None) and guess.column and guess.column in columns:
            raise OverridableError(
                f"The dates in {text.quoted(guess.column)} could have the day or the month first, and nothing in "
                "the file tells which; choose their order (--dates).",
                guess.field,
                guess.column,
            )


def _raw_columns(frame: pd.DataFrame) -> list[Raw]:
    return from_pandas(frame).columns


def _shares_memory(given: "pd.Series[float]", typed: "pd.Series[float]") -> bool:
    return isinstance(given.dtype, np.dtype) and given.dtype == typed.dtype and np.may_share_memory(given, typed)
