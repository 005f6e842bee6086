"""Remove the training rows that lie outside the IQR fences of some columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import Flags, Floats
from mlr_core.choices.recipe import Preparing
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing.steps.base import Fills, Stage, Step
from mlr_core.data.preparing.steps.blanks import filled_numbers
from mlr_core.data.preparing.steps.by_hand import ByHand
from mlr_core.data.preparing.survey import is_category
from mlr_core.reading import Source


@dataclass(frozen=True)
class Fence:
    """Tukey's fences: the quartiles, moved out by a multiple of the distance between them."""

    column: str
    low: float
    high: float

    @classmethod
    def around(cls, column: str, values: Floats, multiplier: float) -> "Fence | None":
        """The fences of some values; None for two-valued ones or an IQR of zero, where fences would remove the rarer
        value.
        """
        if not len(values) or ((values == values.min()) | (values == values.max())).all():
            return None
        first, third = np.quantile(values, [0.25, 0.75]).tolist()
        reach = multiplier * (third - first)
        return cls(column, first - reach, third + reach) if third > first else None

    def outside(self, values: Floats) -> Flags:
        return (values < self.low) | (values > self.high)


def can_be_fenced(column: str, source: Source, choices: Preparing) -> bool:
    if column == choices.target and choices.event is not None:
        return False
    return source.kinds[column] == "number" and not is_category(column, "number", choices)


@dataclass(frozen=True, eq=False)
class Fences(Step):
    """The step that drops training rows outside the fences. Held-out and spared rows stay."""

    fences: tuple[Fence, ...]
    fills: Fills
    spared: tuple[int, ...]

    @classmethod
    def learn(cls, stage: Stage) -> Self | None:
        """Learn the fences. All come from the same rows, so the order of the columns does not matter."""
        choices = stage.choices
        asked = [column for column in stage.modelled if choices.outliers == "iqr" or choices.rule(column).fence]
        if not (fenced := [column for column in asked if can_be_fenced(column, stage.source, choices)]):
            return None
        frame = frame_for("fences", stage.source)
        at = stage.used(frame)
        multiplier = choices.fence_multiplier
        fences = (Fence.around(column, filled_numbers(frame, column, stage.fills)[at], multiplier) for column in fenced)
        return cls(tuple(filter(None, fences)), stage.fills, (ByHand.learn(stage) or ByHand()).spared)

    @property
    def reasons(self) -> list[str]:
        return [f"outside the IQR fences of {text.quoted(fence.column)}" for fence in self.fences]

    def apply(self, block: pd.DataFrame, held_out: Flags | None) -> Iterator[Flags]:
        exempt = block.index.isin(self.spared) if held_out is None else block.index.isin(self.spared) | held_out
        return (~exempt & fence.outside(filled_numbers(block, fence.column, self.fills)) for fence in self.fences)

    @property
    def learned(self) -> str:
        return "the outlier fences"
