"""What a filter or a computed column would give, before it is applied."""

import numpy as np
import pandas as pd

from mlr_core.choices.expressions import names_in
from mlr_core.choices.recipe import Computed, Preparing
from mlr_core.data.preparing import computing
from mlr_core.reading import Table

_SHOWN_ROWS = 4
_SHOWN_INPUTS = 3


def filter_counts(table: Table, typed: str) -> tuple[int, int]:
    """Return how many rows meet a condition, and how many fail it only because of a blank."""
    truth = computing.truth(computing.condition(typed, table), table.frame)
    return int((truth == 1).sum()), int(np.isnan(truth).sum())


def column_preview(table: Table, choices: Preparing, name: str) -> tuple[pd.DataFrame, int]:
    """The first rows of a computed column beside its inputs, and how many of all its rows are blank."""
    source = computing.with_computed(table, Preparing(compute=_up_to(choices.compute, name)))
    assert isinstance(source, Table)
    inputs = names_in(computing.definitions_in(source)[-1].tree)[:_SHOWN_INPUTS]
    return source.frame[[*inputs, name]].head(_SHOWN_ROWS), int(source.frame[name].isna().sum())


def _up_to(computed: tuple[Computed, ...], name: str) -> tuple[Computed, ...]:
    """Return the computed columns up to and including the one with this name."""
    names = [column.name for column in computed]
    return computed[: names.index(name) + 1]
