"""Keep the rows that meet a condition."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import pandas as pd

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Flags
from mlr_core.choices.expressions import Node, names_in, written
from mlr_core.data.preparing import computing
from mlr_core.data.preparing.steps.base import Stage, Step


@dataclass(frozen=True)
class RowFilter(Step):
    """The step that drops the rows that do not meet the filter."""

    condition: Node
    target: str | None
    """The target, if the condition depends on it."""

    @classmethod
    def learn(cls, stage: Stage) -> Self | None:
        if (where := stage.choices.where) is None:
            return None
        condition = computing.condition(where, stage.source)
        target = stage.choices.target
        read = computing.ingredients(names_in(condition), computing.definitions_in(stage.source))
        return cls(condition, target if target in read else None)

    @property
    def reasons(self) -> list[str]:
        return [f"does not meet the filter {written(self.condition)}"]

    def apply(self, block: pd.DataFrame, held_out: Flags | None) -> Iterator[Flags]:
        yield computing.truth(self.condition, block) != 1

    def notes(self) -> Iterator[Note]:
        if self.target is not None:
            yield Note(
                f"The filter depends on the target {text.quoted(self.target)}. Rows then stay or leave by their own "
                "error, which biases the slopes, usually towards zero; and a new case's target is not yet known.",
                "filter_on_target",
                self.target,
                "warning",
            )
