"""Where the blanks are, and how many rows each column's blanks cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core.base.values import blanks_of
from mlr_core.choices.recipe import Missing
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Prepared
from mlr_core.data.preparing.candidates import blank_policy
from mlr_core.data.preparing.steps import CLEANING
from mlr_core.data.preparing.survey import is_category

MOST_BANDS = 250


@dataclass(frozen=True)
class ColumnBlanks:
    """One column's blanks: how many there are, the rows that they cost, and what is done about them."""

    column: str
    count: int
    cost: int
    """The number of rows with a target that are lost, or would be lost, by dropping this column's blanks."""
    cost_alone: int
    """The number of rows that are lost to this column's blanks and to no other's."""
    policy: Missing | None
    """How the blanks are handled. It is None while the column is set aside."""
    policies: tuple[Missing, ...]
    """The ways of handling blanks that suit this column."""
    fill: float | str | None


def blanks_by_column(prepared: Prepared) -> list[ColumnBlanks]:
    """Return the blanks of each column that has any, with the emptiest column first.

    Rows that are held out or excluded by hand cost nothing.
    """
    frame = frame_for("exploring", prepared.source)
    rules = prepared.rules
    choices = prepared.choices
    rows = rules.without(*CLEANING).used(frame)
    required_blanks = np.zeros(len(frame), dtype=np.int16)  # in each row, the blanks that would drop it
    for column in rules.required:
        required_blanks += blanks_of(frame[column])
    has_target = ~blanks_of(frame[choices.target])[rows] if choices.target else np.True_

    columns = []
    for column in prepared.source.kinds:
        if is_inline(column):
            continue
        is_blank = blanks_of(frame[column])
        count = int(is_blank.sum())
        if not count:
            continue
        cost = int((is_blank[rows] & has_target).sum())
        own_blank = 1 if column in rules.required else 0
        cost_alone = int((required_blanks[rows][is_blank[rows]] == own_blank).sum())
        in_use = column in prepared.design.input_of or column in choices.roles
        policy = blank_policy(column, prepared.source.kinds, choices) if in_use else None
        policies = _policies(prepared, column) if count < len(frame) else ()
        columns.append(ColumnBlanks(column, count, cost, cost_alone, policy, policies, rules.fills.get(column)))
    return sorted(columns, key=lambda blanks: -blanks.count)


def _policies(prepared: Prepared, column: str) -> tuple[Missing, ...]:
    """Return the ways of handling blanks that suit a column."""
    choices = prepared.choices
    kind = prepared.source.kinds[column]
    if column in choices.roles or kind == "date":
        return ("drop",)
    if not is_category(column, kind, choices):
        return ("drop", "median", "mean", "mode")
    return ("drop", "mode") if choices.rule(column).ranks else ("drop", "mode", "level")


def missingness(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Return the share of blanks in each column, for each band of consecutive rows.

    A band is named for its first row. In a short table each band is one row.
    """
    band_size = math.ceil(len(frame) / MOST_BANDS)
    starts = np.arange(0, len(frame), band_size)
    lengths = np.diff(starts, append=len(frame))
    shares = {name: np.add.reduceat(blanks_of(frame[name]), starts, dtype=np.intp) / lengths for name in columns}
    return pd.DataFrame(shares, index=frame.index[starts])
