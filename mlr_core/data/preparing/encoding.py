"""Apply a Design to a block: rows in, columns of the design matrix out, a few thousand rows at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt
import pandas as pd

from mlr_core import progress
from mlr_core.base.values import EVERY_ROW, At, Floats, Labels, Positions, labels_of, numbers_of
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.data.preparing.design import Coding, Design, DesignColumn
from mlr_core.data.preparing.plan import ColumnPart, Plan

_PIECE_CELLS = 800_000
_FEWEST_PIECE_ROWS = 2_000
_NO_ROWS = np.empty(0, dtype=np.intp)
Values = npt.NDArray[Any]


class Block(Protocol):
    """Rows as the encoder reads them: those of a table, or a model's new or made-up cases."""

    count: int
    variables: Mapping[Variable, Floats | Labels]
    """Values that are given in place of a column's: a part of a date, or a rank that lies between two levels."""

    def numbers(self, name: str, is_date: bool = False) -> Values:
        """A column as numbers, a date as days since 1970. A blank is not finite."""

    def labels(self, name: str) -> Labels:
        """A column as levels."""

    def cells(self, name: str) -> pd.Series | Labels | Floats:
        """A column as it is held, whether as numbers or as levels."""


class _TableBlock:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self.count = len(frame)
        self.variables: Mapping[Variable, Floats | Labels] = {}

    def numbers(self, name: str, is_date: bool = False) -> Values:
        # Numbers keep their own type here, and are widened a piece at a time.
        return numbers_of(self._frame[name]) if is_date else self._frame[name].to_numpy()

    def labels(self, name: str) -> Labels:
        return labels_of(self._frame[name])

    def cells(self, name: str) -> pd.Series:
        return self._frame[name]


def _as_block(rows: Block | pd.DataFrame) -> Block:
    return _TableBlock(rows) if isinstance(rows, pd.DataFrame) else rows


def labels_for(variable: Variable, rows: Block | pd.DataFrame, fill: float | str | None) -> Labels:
    """Each row's level of a category or of a part of a date, with blanks filled."""
    block = _as_block(rows)
    if block.variables and isinstance(given := block.variables.get(variable.source), Labels):
        return given
    if levels := variable.function.levels:
        codes = variable.function.apply(block.numbers(variable.column, is_date=True))
        return Labels(np.nan_to_num(codes, nan=-1).astype(np.int8), levels)
    labels = block.labels(variable.column)
    return labels if fill is None else labels.filled(str(fill))


def level_codes(coding: Coding, labels: Labels) -> npt.NDArray[np.int32]:
    """Each row's position in the coding's levels or ranks; −1 for a blank or a level never seen."""
    known = coding.levels or coding.ranks
    code_of = {level: code for code, level in enumerate(known)}
    pooled = dict.fromkeys(coding.merged, len(known) - 1)  # the pool of rare levels comes last
    return labels.looked_up(code_of | pooled)


def numbers_for(coding: Coding, rows: Block | pd.DataFrame, fill: float | str | None) -> Callable[[At], Floats]:
    """A function that looks up a numeric variable in some rows: filled and transformed, but before any power."""
    block = _as_block(rows)
    variable = coding.variable
    if block.variables and variable.source in block.variables:
        return partial(_numbers_at, np.asarray(block.variables[variable.source]), coding, None)
    if coding.ranks:
        codes = level_codes(coding, labels_for(variable, block, fill))
        return partial(_numbers_at, np.where(codes < 0, np.nan, codes + 1.0), coding, None)
    if variable.function.takes == "date":
        part = variable.function.apply(block.numbers(variable.column, is_date=True))
        return partial(_numbers_at, part, coding, None)
    raw = block.numbers(variable.column)
    if fill is None and variable.transform is None and raw.dtype == np.float64:  # the commonest case by far
        return raw.__getitem__
    return partial(_numbers_at, raw, coding, fill)


def coded_values(design: Design, coding: Coding, block: Block | pd.DataFrame, at: At = EVERY_ROW) -> Floats:
    """A variable in some rows, before any power or curve, and a level as its position. NaN where it has no value."""
    fill = design.input_of[coding.variable.column].fill
    if not coding.levels:
        return numbers_for(coding, block, fill)(at)
    codes = level_codes(coding, labels_for(coding.variable, block, fill))[at]
    return np.where(codes < 0, np.nan, codes)


def _numbers_at(raw: Values, coding: Coding, fill: float | str | None, at: At) -> Floats:
    values = np.asarray(raw[at], dtype=np.float64)
    if fill is not None:
        values = np.where(np.isfinite(values), values, float(fill))
    return coding.code(values)


class Encoder:
    """Builds some columns of the design matrix for one block. A value that cannot be coded is not finite."""

    def __init__(
        self,
        design: Design,
        rows: Block | pd.DataFrame,
        columns: Sequence[DesignColumn],
        absorbed_codes: Sequence[Positions] = (),
    ) -> None:
        """Prepare to encode these columns. Given each row's absorbed levels, their effects are removed."""
        block = _as_block(rows)
        self.row_count = block.count
        self._effects = []
        if absorbed_codes and (absorbed := design.absorbed):
            places = [absorbed.place_of[column.parts] for column in columns]
            pairs = zip(absorbed.effects, absorbed_codes, strict=True)
            self._effects = [([effect.table[place] for place in places], codes) for effect, codes in pairs]
        self._plan = Plan.of(design, columns)
        self.layout = self._plan.layout
        self._design = design
        self._unknown_levels = set[int]()
        self._lookups = [self._lookup(slot, block) for slot in range(len(self._plan.codings))]

    def _lookup(self, slot: int, block: Block) -> Callable[[At], Values]:
        """A function that gives a coding's numbers, spline columns or level codes in some rows."""
        coding = self._plan.codings[slot]
        if (event := self._design.event) and coding.variable == self._design.target:
            return event.indicator(block.cells(event.column)).__getitem__
        source = self._design.input_of.get(coding.variable.column)
        fill = source.fill if source else None
        if not coding.levels:
            numbers = numbers_for(coding, block, fill)
            return (lambda at: coding.curve(numbers(at))) if coding.variable.spline else numbers
        codes = level_codes(coding, labels_for(coding.variable, block, fill))
        if codes.min(initial=0) < 0:
            self._unknown_levels.add(slot)
        return codes.__getitem__

    def coded(self, at: At = EVERY_ROW, shift: Floats | None = None, out: Floats | None = None) -> CodedRows:
        """The rows `at`, with large categories left as codes. `shift` is subtracted from each column that is built."""
        plan = self._plan
        rows = count_of(at, self.row_count)
        out = np.empty((rows, len(plan.dense_parts)), order="F") if out is None else out
        offsets = [0.0] * len(plan.dense_parts) if shift is None else shift[self.layout.dense].tolist()
        with np.errstate(all="ignore"):
            values = [lookup(at) for lookup in self._lookups]
            for cells, parts, offset in zip(out.T, plan.dense_parts, offsets, strict=True):
                np.subtract(self._product(parts, values), offset, out=cells)
        for tables, codes in self._effects:
            row_codes = codes[at]
            for cells, table in zip(out.T, tables, strict=True):
                cells -= table.take(row_codes, mode="wrap")  # an unknown level, −1, takes the last entry, which is NaN
        # For each large category, which of its dummies is 1. A code past the last, as for the reference, means none.
        dummies = [group.dummy_of[tuple(values[slot] for slot in group.slots)] for group in plan.groups]
        unknown = [values[slot] < 0 for group in plan.groups for slot in group.slots if slot in self._unknown_levels]
        return CodedRows(self.layout, out, dummies, np.flatnonzero(np.any(unknown, axis=0)) if unknown else _NO_ROWS)

    def _product(self, parts: list[ColumnPart], values: list[Values]) -> Any:
        """One column of the matrix, as the product of its parts."""
        product: Any = 1.0
        for index, (slot, level, power, spline_column) in enumerate(parts):
            part = values[slot] if level is None else values[slot] == level
            if spline_column:  # numbered from 1
                part = part[spline_column - 1]
            if slot in self._unknown_levels:
                part = np.where(values[slot] < 0, np.nan, part)
            if power > 1:
                part = part**power
            product = product * part if index else part
        return product

    def matrix(self, at: At = EVERY_ROW, shift: Floats | None = None, out: Floats | None = None) -> Floats:
        """The rows `at` as a matrix (rows, columns) in Fortran order, with `shift` subtracted from each column."""
        layout = self.layout
        if not layout.groups:
            return self.coded(at, shift, out).dense
        coded = self.coded(at, shift)
        out = np.empty((len(coded), layout.width), order="F") if out is None else out
        out[:] = 0
        out[:, layout.dense] = coded.dense
        for group, codes in zip(layout.groups, coded.codes, strict=True):
            rows = np.flatnonzero(codes < len(group))
            out[rows, group[codes[rows]]] = 1
        if shift is not None and shift[layout.dummies].any():
            out[:, layout.dummies] -= shift[layout.dummies]
        out[coded.unknown[:, None], layout.dummies] = np.nan
        return out

    def pieces(self, at: At = EVERY_ROW, shift: Floats | None = None) -> Iterator[tuple[slice, Floats]]:
        """The matrix in pieces that fit the cache, each with its place among the rows. Each overwrites the last."""
        for place, some, out in self._stretches(at, self.layout.width):
            yield place, self.matrix(some, shift, out)

    def coded_pieces(self, at: At = EVERY_ROW, shift: Floats | None = None) -> Iterator[tuple[slice, CodedRows]]:
        """The rows `at` in pieces that fit the cache, with large categories left as codes.

        Each piece overwrites the last.
        """
        for place, some, out in self._stretches(at, len(self.layout.dense)):
            yield place, self.coded(some, shift, out)

    def _stretches(self, at: At, width: int) -> Iterator[tuple[slice, At, Floats]]:
        total = count_of(at, self.row_count)
        size = max(_FEWEST_PIECE_ROWS, _PIECE_CELLS // max(width, 1))
        buffer = np.empty(min(size, total) * width)
        for start in range(0, total, size):
            progress.pulse()
            place = slice(start, min(start + size, total))
            rows = place.stop - start
            yield place, _part_of(at, place, self.row_count), buffer[: rows * width].reshape((rows, width), order="F")


def _part_of(at: At, place: slice, rows: int) -> At:
    if not isinstance(at, slice):
        return at[place]
    part = range(rows)[at][place]
    return slice(part.start, part.stop, part.step)


def count_of(at: At, rows: int) -> int:
    """The number of rows that `at` picks from a block of this many."""
    return len(range(rows)[at]) if isinstance(at, slice) else len(at)
