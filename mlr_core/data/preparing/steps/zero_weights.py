"""A row that weighs nothing must not count towards the degrees of freedom."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import pandas as pd

from mlr_core.base.values import Flags, numbers_of
from mlr_core.data.preparing.steps.base import Stage, Step


@dataclass(frozen=True)
class ZeroWeights(Step):
    """The step that drops the rows whose weight is zero."""

    column: str

    @classmethod
    def learn(cls, stage: Stage) -> Self | None:
        return None if stage.choices.weights is None else cls(stage.choices.weights)

    @property
    def reasons(self) -> list[str]:
        return ["its weight is zero"]

    def apply(self, block: pd.DataFrame, held_out: Flags | None) -> Iterator[Flags]:
        yield numbers_of(block[self.column]) == 0
