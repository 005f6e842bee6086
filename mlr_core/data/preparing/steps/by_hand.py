"""Leave out the rows that the user picked."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import pandas as pd

from mlr_core.base.notes import Note
from mlr_core.base.values import Flags
from mlr_core.data.preparing.steps.base import Stage, Step


@dataclass(frozen=True)
class ByHand(Step):
    """The step that drops the rows that the user excluded."""

    excluded: tuple[int, ...] = ()
    spared: tuple[int, ...] = ()
    """The rows that fences must leave alone."""

    @classmethod
    def learn(cls, stage: Stage) -> Self | None:
        choices = stage.choices
        if not (choices.excluded_rows or choices.spared_rows):
            return None
        if choices.rows_digest is not None and choices.rows_digest != stage.source.digest:
            return cls()
        return cls(choices.excluded_rows, choices.spared_rows)

    @property
    def reasons(self) -> list[str]:
        return ["excluded by hand"]

    def apply(self, block: pd.DataFrame, held_out: Flags | None) -> Iterator[Flags]:
        yield block.index.isin(self.excluded)

    def notes(self) -> Iterator[Note]:
        if not (self.excluded or self.spared):
            yield Note("Rows picked by hand in other data were not carried over to this data.", "rows_of_other_data")
