"""The Table: typed columns under their source row numbers, and how they came to be."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np
import numpy.typing as npt
import pandas as pd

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
    def reading(self) -> Reading: ...
    @property
    def digest(self) -> str: ...
    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        """`work(block)` for every block, in row order."""


def kind_of(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    return "number" if column.dtype.kind in "fiu" else "date" if column.dtype.kind == "M" else "text"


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

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str = "table") -> "Table":
        """A Table over a DataFrame's own memory."""
        typed = frame.set_axis(pd.RangeIndex(1, len(frame) + 1)).rename(columns=str)
        for column, dtype in typed.dtypes.items():
            if dtype.kind not in "fiuM":
                typed[column] = typed[column].astype("str").astype("category")
        return cls(typed, name)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {str(name): kind_of(column) for name, column in self.frame.items()}

    @cached_property
    def digest(self) -> str:
        """Changes whenever a cell of the source, or the numbering of its rows, does."""
        return self.source_digest or hashlib.sha256(pd.util.hash_pandas_object(self.frame).to_numpy()).hexdigest()

    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        yield work(self.frame)

    def take(self, positions: npt.NDArray[np.intp]) -> "Table":
        """Some rows, repeats allowed, under the same row numbers and digest: a fold or a resample."""
        return replace(self, frame=self.frame.take(positions), source_digest=self.digest)
