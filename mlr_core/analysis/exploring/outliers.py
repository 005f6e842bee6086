"""Box plots, and the rows outside their fences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.values import At, Floats, Positions
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Fence, Prepared
from mlr_core.data.preparing.steps import Fences
from mlr_core.data.preparing.steps.blanks import filled_numbers
from mlr_core.data.preparing.steps.fences import can_be_fenced

MOST_LISTED = 1_000


@dataclass(frozen=True, eq=False)
class Box:
    """The numbers behind one box plot."""

    label: str
    quartiles: tuple[float, float, float]
    whiskers: tuple[float, float]
    """The last values inside the fences."""
    fence: Fence | None
    """Tukey's fences, or None for a column that has two values or an IQR of zero."""
    rows: Positions
    """The source rows outside the fences, with their `values`."""
    values: Floats

    @classmethod
    def of(cls, label: str, values: Floats, rows: Positions, multiplier: float = 1.5) -> "Box":
        fence = Fence.around(label, values, multiplier)
        outside = fence.outside(values) if fence else np.zeros(len(values), dtype=bool)
        first, median, third = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
        inside = values[~outside]
        whiskers = float(inside.min(initial=first)), float(inside.max(initial=third))
        return cls(label, (first, median, third), whiskers, fence, rows[outside], values[outside])


@dataclass(frozen=True, eq=False)
class FlaggedRows:
    """The rows that lie outside the fences of some columns."""

    rows: Positions
    """Every source row outside some fence."""
    share: float
    """Their share of the rows."""
    listed: pd.DataFrame
    """The rows that are farthest out, with the columns `beyond`, in IQRs past the fence, and `why`."""


class OutlierFinder:
    """Gives box plots and outliers over the rows that fences are learned from: those in use, ignoring any fence."""

    def __init__(self, prepared: Prepared, multiplier: float) -> None:
        self._prepared = prepared
        self._multiplier = multiplier
        self._frame = frame_for("fences", prepared.source)
        self._boxes: dict[str, Box] = {}

    @cached_property
    def _positions(self) -> At:
        return self._prepared.rules.without(Fences).used(self._frame)

    @cached_property
    def _row_numbers(self) -> Positions:
        return self._frame.index.to_numpy()[self._positions]

    def box(self, column: str) -> Box:
        if column not in self._boxes:
            values = filled_numbers(self._frame, column, self._prepared.rules.fills)[self._positions]
            self._boxes[column] = Box.of(column, values, self._row_numbers, self._multiplier)
        return self._boxes[column]

    def flagged(self, columns: Iterable[str]) -> FlaggedRows:
        """Return the rows that lie outside the fences of any of these columns."""
        all_boxes = map(self.box, progress.each(columns, "Finding outliers"))
        boxes = [box for box in all_boxes if len(box.rows)]
        farthest = np.zeros(self._row_numbers.max() + 1)
        for box in boxes:
            farthest[box.rows] = np.maximum(farthest[box.rows], _iqrs_beyond_fence(box))
        rows = np.flatnonzero(farthest)
        listed = rows[np.argsort(-farthest[rows], kind="stable")[:MOST_LISTED]]
        table = pd.DataFrame({"beyond": farthest[listed], "why": _reasons(boxes, listed)}, pd.Index(listed, name="row"))
        return FlaggedRows(rows, len(rows) / len(self._row_numbers), table)


def fenceable_columns(prepared: Prepared) -> list[str]:
    """Return the numeric columns in use that can be fenced, with the target first."""
    target = prepared.choices.target
    columns = list(prepared.design.input_of)
    if target:
        columns.insert(0, target)
    return [column for column in columns if can_be_fenced(column, prepared.source, prepared.choices)]


def _iqrs_beyond_fence(box: Box) -> Floats:
    assert box.fence is not None
    first, _, third = box.quartiles
    return np.maximum(box.fence.low - box.values, box.values - box.fence.high) / (third - first)


def _reasons(boxes: Sequence[Box], rows: Positions) -> list[str]:
    """Return, for each row, the fences that it lies outside, in words and with the farthest first."""
    reasons_by_row: dict[int, list[tuple[float, str]]] = {row: [] for row in rows.tolist()}
    for box in boxes:
        assert box.fence is not None
        shown = np.isin(box.rows, rows)
        for row, value, beyond in zip(box.rows[shown], box.values[shown], _iqrs_beyond_fence(box)[shown], strict=True):
            side, fence = ("below", box.fence.low) if value < box.fence.low else ("above", box.fence.high)
            reason = f"{box.label} is {_value_text(value, box)} ({side} {_value_text(fence, box)})"
            reasons_by_row[row].append((-beyond, reason))
    return [text.listing((reason for _, reason in sorted(reasons)), most=3) for reasons in reasons_by_row.values()]


def _value_text(value: float, box: Box) -> str:
    return text.number(text.of_column(value, box.label, *box.whiskers), 5)
