"""What becomes of each source row: used, held out or dropped, and why."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import numpy.typing as npt
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import EVERY_ROW, At, Flags, Positions, blanks_of
from mlr_core.data.preparing.steps import Blanks, ByHand, Fences, HoldOut, Step
from mlr_core.data.preparing.steps.base import Fills
from mlr_core.data.preparing.steps.fences import Fence

USED = 0
HELD_OUT = 1
FIRST_REASON = 2
Fates = npt.NDArray[np.int16]
S = TypeVar("S", bound=Step)


@dataclass(frozen=True, eq=False)
class RowRules:
    """The learned steps that decide each row's fate. The first reason that applies to a row is the one given."""

    steps: tuple[Step, ...] = ()

    def step(self, kind: type[S]) -> S | None:
        return next((each for each in self.steps if isinstance(each, kind)), None)

    def then(self, step: Step | None) -> "RowRules":
        return self if step is None else RowRules((*self.steps, step))

    def without(self, *kinds: type[Step]) -> "RowRules":
        return RowRules(tuple(each for each in self.steps if not isinstance(each, kinds)))

    @property
    def held_out(self) -> Flags | None:
        return found.rows if (found := self.step(HoldOut)) else None

    @property
    def excluded(self) -> tuple[int, ...]:
        return (self.step(ByHand) or ByHand()).excluded

    @property
    def spared(self) -> tuple[int, ...]:
        return (self.step(ByHand) or ByHand()).spared

    @property
    def fills(self) -> Fills:
        return found.fills if (found := self.step(Blanks)) else {}

    @property
    def required(self) -> tuple[str, ...]:
        """The columns whose blanks drop a row."""
        return found.required if (found := self.step(Blanks)) else ()

    @property
    def fences(self) -> tuple[Fence, ...]:
        return found.fences if (found := self.step(Fences)) else ()

    @property
    def reasons(self) -> list[str]:
        """The words for each fate: none for a row in use, then held out, then each step's reasons."""
        return ["", "held out for testing", *(reason for step in self.steps for reason in step.reasons)]

    def fates(self, block: pd.DataFrame) -> Fates:
        """Each row's fate as a position in `reasons`."""
        fates = np.zeros(len(block), dtype=np.int16)
        held_out = self.held_out
        if held_out is not None:
            fates[held_out] = HELD_OUT
        for fate, applies in enumerate(
            (rows for step in self.steps for rows in step.apply(block, held_out)), FIRST_REASON
        ):
            fates[applies & (fates < FIRST_REASON)] = fate
        return fates

    def used(self, block: pd.DataFrame) -> At:
        """The rows of a block that the model is fitted on."""
        if self.held_out is None and len(self.reasons) == FIRST_REASON:
            return EVERY_ROW
        fates = self.fates(block)
        return np.flatnonzero(fates == USED) if fates.any() else EVERY_ROW

    def positions(self, block: pd.DataFrame, most: int | None = None, seed: int = 0) -> Positions:
        """The sorted positions of the rows in use, or of `most` of them drawn at random."""
        used = np.arange(len(block))[self.used(block)]
        if most is None or len(used) <= most:
            return used
        return np.sort(np.random.default_rng(seed).choice(used, most, replace=False))

    def ledger(self, block: pd.DataFrame) -> pd.DataFrame:
        """Each row's `status` (used, filled, held out or dropped) and `reason`, by source row number."""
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
    """How many rows are used, held out for testing, and dropped for each reason."""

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
