"""Passes over the rows in use for a fit that iterates. Each pass works on pieces of rows, and adds up their results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base.parallel import in_parallel, one_blas_thread
from mlr_core.base.values import At, Floats, Positions, numbers_of
from mlr_core.data.preparing import Design, DesignColumn, Encoder, Prepared
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.data.splitting import Splitter
from mlr_core.reading import Source, Table

T = TypeVar("T")
_HELD_CELLS = 2_000_000
"""Up to this many cells are coded once and kept between passes."""
_PIECE_CELLS = 200_000
_FEWEST_PIECE_ROWS = 2_000
_STRETCH_ROWS = 131_072  # the rows that one thread takes at a time


class Piece(NamedTuple):
    """A few thousand rows: their shifted columns, their target and any weights."""

    x: CodedRows
    y: Floats
    weights: Floats | None


class Passes(Protocol):
    """Some rows that can be gone through any number of times."""

    def total(self, work: Callable[[Piece], T], merge: Callable[[T, T], T]) -> T:
        """Do some work on every piece, and merge the results in order."""


@dataclass(frozen=True, eq=False)
class Held:
    """Rows that are coded once and kept in memory."""

    pieces: Sequence[Piece]

    @property
    def weight(self) -> float:
        """The sum of the rows' weights."""
        return float(sum(len(piece.y) if piece.weights is None else piece.weights.sum() for piece in self.pieces))

    def total(self, work: Callable[[Piece], T], merge: Callable[[T, T], T]) -> T:
        """Do some work on every piece, and merge the results in order."""
        progress.pulse()
        return reduce(merge, map(work, self.pieces))


@dataclass(frozen=True, eq=False)
class BlockCoder:
    """Cuts one block's rows into pieces of some columns."""

    design: Design
    columns: Sequence[DesignColumn]
    shift: Floats
    block: pd.DataFrame

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.design, self.block, self.columns)

    @cached_property
    def _weights(self) -> Floats | None:
        return numbers_of(self.block[self.design.weights]) if self.design.weights else None

    @cached_property
    def _target(self) -> Floats:
        return self.design.target_values(self.block)

    def ready(self) -> Self:
        """Read the block's columns now, so that threads can share them."""
        _ = self._encoder, self._weights, self._target
        return self

    def pieces(self, at: At, keep: bool = False) -> Iterator[Piece]:
        """Yield the rows `at` in pieces. Each overwrites the last, unless they are to `keep`."""
        width = len(self._encoder.layout.dense)
        size = max(_FEWEST_PIECE_ROWS, _PIECE_CELLS // max(width, 1))
        buffer = None if keep else np.empty(size * width)
        for some in _cut(at, len(self.block), size):
            y = self._target[some]
            out = None if buffer is None else buffer[: len(y) * width].reshape((len(y), width), order="F")
            weights = None if self._weights is None else self._weights[some]
            yield Piece(self._encoder.coded(some, self.shift, out), y, weights)

    def rows(self, at: At) -> Passes:
        """The rows `at`, kept in memory if they are few."""
        count = len(range(len(self.block))[at]) if isinstance(at, slice) else len(at)
        if count * max(len(self._encoder.layout.dense), 1) <= _HELD_CELLS:
            return Held(list(self.pieces(at, keep=True)))
        return _InTable(self.ready(), at)


def _cut(at: At, rows: int, size: int) -> list[At]:
    """Cut a choice of rows into parts of at most this size."""
    if not isinstance(at, slice):
        return [at[start : start + size] for start in range(0, len(at), size)]
    chosen = range(rows)[at]
    parts = (chosen[start : start + size] for start in range(0, len(chosen), size))
    return [slice(part.start, part.stop, part.step) for part in parts]


@dataclass(frozen=True, eq=False)
class _InTable:
    """Rows of a table in memory, which threads code afresh in each pass."""

    coder: BlockCoder
    at: At

    def total(self, work: Callable[[Piece], T], merge: Callable[[T, T], T]) -> T:
        def of_stretch(at: At) -> T:
            return reduce(merge, map(work, self.coder.pieces(at)))

        return reduce(merge, in_parallel(of_stretch, _cut(self.at, len(self.coder.block), _STRETCH_ROWS)))


@dataclass(frozen=True, eq=False)
class _InBlocks:
    """Rows of a source that is read again, block by block, in each pass. Only the totals leave a block."""

    source: Source
    coder: Callable[[pd.DataFrame], BlockCoder]
    used: Callable[[pd.DataFrame], At]

    def total(self, work: Callable[[Piece], T], merge: Callable[[T, T], T]) -> T:
        by_block: Iterable[list[T]] = self.source.map(partial(_block_total, self.coder, self.used, work, merge))
        return reduce(merge, (total for totals in by_block for total in totals))


def _block_total(
    coder: Callable[[pd.DataFrame], BlockCoder],
    used: Callable[[pd.DataFrame], At],
    work: Callable[[Piece], T],
    merge: Callable[[T, T], T],
    block: pd.DataFrame,
) -> list[T]:
    """The total of one block in a list, which is empty if none of its rows is in use."""
    with one_blas_thread():
        results = [work(piece) for piece in coder(block).pieces(used(block))]
    return [reduce(merge, results)] if results else []


def rows_in_use(prepared: Prepared, columns: Sequence[DesignColumn], shift: Floats) -> Passes:
    """All the rows in use, coded in these columns, wherever they are kept."""
    coder = partial(BlockCoder, prepared.design, columns, shift)
    if isinstance(prepared.source, Table):
        frame = prepared.source.frame
        return coder(frame).rows(prepared.rules.used(frame))
    return _InBlocks(prepared.source, coder, prepared.rules.used)


def sample_of(prepared: Prepared, of_blocks: pd.DataFrame | None, most: int) -> tuple[pd.DataFrame, Positions]:
    """A frame and at most this many of its rows in use, drawn at random. `of_blocks` is that of data in blocks."""
    frame = prepared.source.frame if isinstance(prepared.source, Table) else of_blocks
    assert frame is not None
    return frame, Splitter.while_preparing(prepared.choices).subsample(prepared.rules.positions(frame), most)
