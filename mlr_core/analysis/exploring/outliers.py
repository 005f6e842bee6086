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
    label: str
    quartiles: tuple[float, float, float]
    whiskers: tuple[float, float]
    """The last values inside the fences."""
    fence: Fence | None
    """None for a column that is never fenced: it has two values, or its IQR is zero."""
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
class Flagged:
    rows: Positions
    """Every source row outside some fence."""
    share: float
    listed: pd.DataFrame
    """The farthest of them, by row: `beyond`, in IQRs past the fence, and `why`."""


class Fencing:
    """The columns that can be fenced, over the rows that fences are learned from: those in use but for any fence."""

    def __init__(self, prepared: Prepared, multiplier: float) -> None:
        self._prepared, self._multiplier = prepared, multiplier
        self._frame = frame_for("fences", prepared.source)
        self._boxes: dict[str, Box] = {}

    @cached_property
    def _at(self) -> At:
        return self._prepared.rules.without(Fences).used(self._frame)

    @cached_property
    def _rows(self) -> Positions:
        return self._frame.index.to_numpy()[self._at]

    def box(self, column: str) -> Box:
        if column not in self._boxes:
            values = filled_numbers(self._frame, column, self._prepared.rules.fills)[self._at]
            self._boxes[column] = Box.of(column, values, self._rows, self._multiplier)
        return self._boxes[column]

    def flagged(self, columns: Iterable[str]) -> Flagged:
        boxes = [box for box in map(self.box, progress.each(columns, "Finding outliers")) if len(box.rows)]
        farthest = np.zeros(self._rows.max() + 1)
        for box in boxes:
            farthest[box.rows] = np.maximum(farthest[box.rows], _beyond(box))
        rows = np.flatnonzero(farthest)
        listed = rows[np.argsort(-farthest[rows], kind="stable")[:MOST_LISTED]]
        table = pd.DataFrame({"beyond": farthest[listed], "why": _reasons(boxes, listed)}, pd.Index(listed, name="row"))
        return Flagged(rows, len(rows) / len(self._rows), table)


def fenceable(prepared: Prepared) -> list[str]:
    """The numbers in use, the target first."""
    target = prepared.choices.target
    columns = [*([target] if target else []), *prepared.design.input_of]
    return [column for column in columns if can_be_fenced(column, prepared.source, prepared.choices)]


def _beyond(box: Box) -> Floats:
    assert box.fence is not None
    return np.maximum(box.fence.low - box.values, box.values - box.fence.high) / (box.quartiles[2] - box.quartiles[0])


def _reasons(boxes: Sequence[Box], rows: Positions) -> list[str]:
    found: dict[int, list[tuple[float, str]]] = {row: [] for row in rows.tolist()}
    for box in boxes:
        assert box.fence is not None
        shown = np.isin(box.rows, rows)
        for row, value, beyond in zip(box.rows[shown], box.values[shown], _beyond(box)[shown], strict=True):
            side, fence = ("below", box.fence.low) if value < box.fence.low else ("above", box.fence.high)
            own, limit = (text.number(text.of_column(each, box.label, *box.whiskers), 5) for each in (value, fence))
            found[row].append((-beyond, f"{box.label} is {own} ({side} {limit})"))
    return [text.listing((reason for _, reason in sorted(reasons)), most=3) for reasons in found.values()]
