"""A row that is alone in its level of an absorbed column is fitted exactly by that effect, and tells nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import Flags, codes_of
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing.steps.base import Stage, Step


@dataclass(frozen=True, eq=False)
class Singletons(Step):
    """The step that drops each row that is alone in its level of an absorbed column."""

    rows: dict[str, Flags]
    """By absorbed column and position."""

    @classmethod
    def learn(cls, stage: Stage) -> Self | None:
        """Find the lone rows. Each row that leaves may leave another alone, so the search repeats until none does."""
        if not stage.choices.absorb:
            return None
        frame = frame_for("absorbing", stage.source)
        left = np.arange(len(frame))[stage.used(frame)]
        codes = {column: codes_of(frame[column])[0] for column in stage.choices.absorb}
        gone = dict[str, Flags]()
        before = -1
        while len(left) != before:
            before = len(left)
            for column, every in codes.items():
                its = every if len(left) == len(frame) else every[left]
                if (alone := np.bincount(its) == 1).any():
                    gone.setdefault(column, np.zeros(len(frame), dtype=bool))[left[alone[its]]] = True
                    left = left[~alone[its]]
        return cls(gone)

    @property
    def reasons(self) -> list[str]:
        return [f"alone in its level of {text.quoted(column)}" for column in self.rows]

    def apply(self, block: pd.DataFrame, held_out: Flags | None) -> Iterator[Flags]:
        yield from self.rows.values()

    @property
    def learned(self) -> str:
        return "the absorbed effects"
