"""Keep only the first of each set of copied rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mlr_core.base.values import Flags
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing.steps.base import Stage, Step
from mlr_core.data.splitting import Splitter


@dataclass(frozen=True, eq=False)
class Copies(Step):
    """The step that drops each copy of an earlier row. Rows that merely tie stay."""

    rows: pd.Index
    """The numbers of the rows to drop."""

    @classmethod
    def learn(cls, stage: Stage) -> Self | None:
        if stage.choices.copies == "keep":
            return None
        frame = frame_for("copies", stage.source)
        originals = Splitter.while_preparing(stage.choices).originals(frame)
        return None if originals is None else cls(frame.index[originals != np.arange(len(frame))])

    @property
    def reasons(self) -> list[str]:
        return ["a copy of an earlier row"]

    def apply(self, block: pd.DataFrame, held_out: Flags | None) -> Iterator[Flags]:
        yield block.index.isin(self.rows)
