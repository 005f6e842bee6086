"""The figures of several models, and what each adds to the one before it."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise

import pandas as pd

from mlr_core.comparing.shared_rows import on_shared_rows
from mlr_core.errors import ChoiceError
from mlr_core.model import Model
from mlr_core.selection import compare
from mlr_core.selection.comparing import data_of


class SideBySide:
    """`table` and `tests` are those of `selection.Comparison`, for the `models` as refitted."""

    def __init__(self, models: Mapping[str, Model], same_rows: bool = True) -> None:
        if not (isinstance(models, Mapping) and models and all(isinstance(each, Model) for each in models.values())):
            raise ChoiceError("Give the models by name, such as {'Base': study.fit(['x']), 'Full': study.fit()}.")
        named = {str(name): model for name, model in models.items()}
        self.models, refitting = on_shared_rows(named) if same_rows else (named, [])
        found = compare(self.models)
        self.table, self.tests, self.notes = found.table, found.tests, (*refitting, *found.notes)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """By name, against the model before: r2_change for the same rows and target; df, f and p if nested too."""
        tests = {frozenset((each.smaller, each.larger)): (each.df, each.f, each.p) for each in self.tests.itertuples()}
        rows = []
        for (before, earlier), (name, model) in pairwise(self.models.items()):
            alike = data_of(earlier) == data_of(model) and earlier.centred == model.centred
            change = model.fit.r2 - earlier.fit.r2 if alike else math.nan
            rows.append((name, change, *tests.get(frozenset((before, name)), (math.nan,) * 3)))
        return pd.DataFrame(rows, columns=["name", "r2_change", "df", "f", "p"]).set_index("name")
