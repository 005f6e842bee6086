"""Fill each column's blanks, or drop the rows that have them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.notes import Note
from mlr_core.base.values import Flags, Floats, blanks_of, label_of, numbers_of
from mlr_core.choices.expressions.history import MENTIONS_HISTORY
from mlr_core.choices.recipe import Missing
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data.preparing.candidates import blank_policy
from mlr_core.data.preparing.filling import fill_value, ingredient_fills
from mlr_core.data.preparing.steps.base import Fills, Stage, Step
from mlr_core.data.preparing.unread import Unread, unread_in

_FILL_NAMES = {"median": "its median", "mean": "its mean", "mode": "its most frequent value", "level": "a new level"}


@dataclass(frozen=True, eq=False)
class Blanks(Step):
    """The step that fills some columns' blanks, and drops the rows with a blank in the others."""

    fills: Fills
    """For every column that is to be filled, blanks or not: new rows may have them."""
    filled: Mapping[str, tuple[int, Missing]]
    """How many blanks were filled in a column, and how."""
    required: tuple[str, ...]
    unread: tuple[Unread, ...] = ()
    """The source's cells that are filled and yet hold no value, so that their rows are not called blank."""

    @classmethod
    def learn(cls, stage: Stage) -> Self:
        """Learn each column's fill from the training rows, and note which columns must not be blank."""
        choices = stage.choices
        fills = {}
        filled = {}
        already_used = ingredient_fills(stage.source, stage.modelled)
        for column in dict.fromkeys([*stage.modelled, *already_used]):
            if not stage.columns[column].present:
                raise DataError(f"{text.quoted(column)} is blank in every row; choose another column.")
            if (policy := blank_policy(column, stage.source.kinds, choices)) != "drop":
                summary = stage.columns[column]
                if column in already_used:
                    # One column has one fill, even if filling its own ingredients has since moved its mean.
                    fills[column] = label_of(already_used[column]) if summary.counts else already_used[column]
                else:
                    fills[column] = fill_value(stage.source, column, policy, summary, stage.used)
                if summary.blanks:
                    filled[column] = (summary.blanks, policy)
        needed = (name for name in dict.fromkeys([*stage.modelled, *choices.roles]) if name not in fills)
        required = tuple(name for name in needed if stage.columns[name].blanks or choices.test_size)
        return cls(fills, filled, required, tuple(each for name in required for each in unread_in(stage.source, name)))

    def _gaps(self) -> Iterator[Unread]:
        for column in self.required:
            yield from (cells for cells in self.unread if cells.column == column)
            lacks = "no earlier value for" if is_inline(column) and MENTIONS_HISTORY.match(column) else "blank in"
            yield Unread(column, f"{lacks} {text.quoted(column)}")

    @property
    def reasons(self) -> list[str]:
        return [gap.reason for gap in self._gaps()]

    def apply(self, block: pd.DataFrame, held_out: Flags | None) -> Iterator[Flags]:
        return (blanks_of(block[gap.column]) & gap.covers(block.index) for gap in self._gaps())

    @property
    def learned(self) -> str:
        return "filling blanks" if self.filled else ""

    def notes(self) -> Iterator[Note]:
        for column, (blanks, policy) in self.filled.items():
            fill = self.fills[column]
            value = text.quoted(fill) if isinstance(fill, str) else text.number(text.of_column(fill, column), 6)
            what = f"{text.count(blanks, 'blank')} in {text.quoted(column)}"
            yield Note(f"Filled {what} with {_FILL_NAMES[policy]}, {value}.", "filled", column)
        if any(policy != "level" for _, policy in self.filled.values()):
            yield Note("Filled values count as if they were measured, which makes p-values optimistic.", "filled")


def filled_numbers(block: pd.DataFrame, column: str, fills: Fills) -> Floats:
    """A column as numbers, with its blanks filled if it has a fill."""
    values = numbers_of(block[column])
    return np.where(np.isfinite(values), values, float(fills[column])) if column in fills else values
