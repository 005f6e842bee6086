"""What becomes of each source row: used, held out or dropped, and why."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from mlr_core import text
from mlr_core.preparing.values import EVERY_ROW, At, Flags, Floats, blanks_of, numbers_of
from mlr_core.reading import Unread

USED, HELD_OUT, FIRST_REASON = 0, 1, 2
Fates = npt.NDArray[np.int16]
Fills = Mapping[str, float | str]


@dataclass(frozen=True)
class Fence:
    """Tukey's fences: the quartiles, moved out by a multiple of the distance between them."""

    column: str
    low: float
    high: float

    @classmethod
    def around(cls, column: str, values: Floats, multiplier: float) -> "Fence | None":
        """None for a two-valued column or one whose IQR is zero, where fences would only remove the rarer value."""
        if not len(values) or ((values == values.min()) | (values == values.max())).all():
            return None
        first, third = np.quantile(values, [0.25, 0.75]).tolist()
        reach = multiplier * (third - first)
        return cls(column, first - reach, third + reach) if third > first else None

    def outside(self, values: Floats) -> Flags:
        return (values < self.low) | (values > self.high)


def filled_numbers(block: pd.DataFrame, column: str, fills: Fills) -> Floats:
    values = numbers_of(block[column])
    return np.where(np.isfinite(values), values, float(fills[column])) if column in fills else values


@dataclass(frozen=True, eq=False)
class RowRules:
    """Decides the rows of any block from that block alone. The first reason that applies is the one given."""

    excluded: tuple[int, ...] = ()
    held_out: Flags | None = None
    """By position, so only for a source of one block."""
    required: tuple[str, ...] = ()
    weights: str | None = None
    fills: Fills = field(default_factory=dict)
    fences: tuple[Fence, ...] = ()
    spared: tuple[int, ...] = ()
    unread: tuple[Unread, ...] = ()
    """The source's cells that are filled and yet hold no value, so that their rows are not called blank."""

    def _gaps(self) -> Iterator[Unread]:
        for column in self.required:
            yield from (cells for cells in self.unread if cells.column == column)
            yield Unread(column, f"blank in {text.quoted(column)}")

    @property
    def reasons(self) -> list[str]:
        """Indexed by fate."""
        return [
            "",
            "held out for testing",
            "excluded by hand",
            *(gap.reason for gap in self._gaps()),
            "its weight is zero",
            *(f"outside the IQR fences of {text.quoted(fence.column)}" for fence in self.fences),
        ]

    def fates(self, block: pd.DataFrame) -> Fates:
        fates = np.zeros(len(block), dtype=np.int16)
        training = np.True_ if self.held_out is None else ~self.held_out
        fenced = training & ~block.index.isin(self.spared) if self.spared else training
        tests: list[Any] = [
            block.index.isin(self.excluded) if self.excluded else None,
            *(blanks_of(block[gap.column]) & gap.covers(block.index) for gap in self._gaps()),
            numbers_of(block[self.weights]) == 0 if self.weights else None,
            *(fenced & fence.outside(filled_numbers(block, fence.column, self.fills)) for fence in self.fences),
        ]
        if self.held_out is not None:
            fates[self.held_out] = HELD_OUT
        for fate, applies in reversed(list(enumerate(tests, FIRST_REASON))):
            if applies is not None:
                fates[applies] = fate
        return fates

    def used(self, block: pd.DataFrame) -> At:
        fates = self.fates(block)
        return np.flatnonzero(fates == USED) if fates.any() else EVERY_ROW

    def ledger(self, block: pd.DataFrame) -> pd.DataFrame:
        """By source row number: `status` is used, filled, held out or dropped, and `reason` says why."""
        fates = self.fates(block).astype(np.int32)
        reasons = self.reasons
        statuses = ["used", "held out", *["dropped"] * (len(reasons) - FIRST_REASON)]
        holes = pd.DataFrame({column: blanks_of(block[column]) for column in self.fills}, index=range(len(block)))
        holes = holes[holes.any(axis=1) & (fates == USED)]
        if len(holes):
            groups = holes.groupby(list(holes.columns), sort=False).ngroup().to_numpy()
            fates[holes.index] = len(reasons) + groups
            for pattern in holes.drop_duplicates().to_numpy():
                reasons.append(f"blank filled in {text.names(holes.columns[pattern])}")
                statuses.append("filled")
        columns = {"status": pd.Categorical(statuses).take(fates), "reason": pd.Categorical(reasons).take(fates)}
        return pd.DataFrame(columns, index=block.index.rename("row"))


@dataclass(frozen=True)
class RowCounts:
    used: int
    test: int
    dropped: Mapping[str, int]
    """By reason."""

    @classmethod
    def of(cls, rules: RowRules, by_fate: list[int]) -> "RowCounts":
        dropped = zip(rules.reasons[FIRST_REASON:], by_fate[FIRST_REASON:], strict=True)
        return cls(by_fate[USED], by_fate[HELD_OUT], {reason: rows for reason, rows in dropped if rows})

    @property
    def read(self) -> int:
        return self.used + self.test + sum(self.dropped.values())
