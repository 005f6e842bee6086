"""Where the blanks are, and how many rows each column's blanks cost."""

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
class Blanks:
    column: str
    count: int
    cost: int
    """Rows with a target that dropping its blanks loses, or would lose."""
    cost_alone: int
    """Those of them that no other column's blanks lose."""
    policy: Missing | None
    """None while the column is set aside."""
    policies: tuple[Missing, ...]
    """Those that it can take."""
    fill: float | str | None


def blanks_by_column(prepared: Prepared) -> list[Blanks]:
    """The columns that have any, the emptiest first. Rows held out or excluded by hand cost nothing."""
    frame, rules, choices = frame_for("exploring", prepared.source), prepared.rules, prepared.choices
    at = rules.without(*CLEANING).used(frame)
    losses = np.zeros(len(frame), dtype=np.int16)
    for column in rules.required:
        losses += blanks_of(frame[column])
    with_target = ~blanks_of(frame[choices.target])[at] if choices.target else np.True_
    found = []
    for column in (name for name in prepared.source.kinds if not is_inline(name)):
        if count := int((blank := blanks_of(frame[column])).sum()):
            cost = int((blank[at] & with_target).sum())
            alone = int((losses[at][blank[at]] == (column in rules.required)).sum())
            in_use = column in prepared.design.input_of or column in choices.roles
            policy = blank_policy(column, prepared.source.kinds, choices) if in_use else None
            policies = _policies(prepared, column) if count < len(frame) else ()
            found.append(Blanks(column, count, cost, alone, policy, policies, rules.fills.get(column)))
    return sorted(found, key=lambda each: -each.count)


def _policies(prepared: Prepared, column: str) -> tuple[Missing, ...]:
    choices, kind = prepared.choices, prepared.source.kinds[column]
    if column in choices.roles or kind == "date":
        return ("drop",)
    if not is_category(column, kind, choices):
        return ("drop", "median", "mean", "mode")
    return ("drop", "mode") if choices.rule(column).ranks else ("drop", "mode", "level")


def missingness(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The share blank, by column and band of rows. A band is named for its first row; a short table's are one row."""
    size = -(-len(frame) // MOST_BANDS)
    starts = np.arange(0, len(frame), size)
    lengths = np.diff(starts, append=len(frame))
    shares = {name: np.add.reduceat(blanks_of(frame[name]), starts, dtype=np.intp) / lengths for name in columns}
    return pd.DataFrame(shares, index=frame.index[starts])
