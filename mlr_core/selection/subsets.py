"""All possible models: the exact search, in the names and units of a fitter."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.recipe.search import CRITERION_LABELS
from mlr_core.selection import exact
from mlr_core.selection.criteria import Penalised
from mlr_core.selection.problem import squares
from mlr_core.selection.result import Selection, Subsets
from mlr_core.selection.setting import Setting


def best_subsets(
    setting: Setting, survey: bool, progress: exact.Progress | None, cancelled: Callable[[], bool] | None
) -> Selection:
    search = setting.search
    setting.require_more_rows("Searching all possible models")
    scorer = setting.scorer(cast(Penalised, search.measure))
    found = exact.solve(setting.problem, scorer, search.seconds, survey=survey, progress=progress, cancelled=cancelled)
    subsets = Subsets(
        _table(setting, found.ranking, [place < found.proven_places for place in range(len(found.ranking))]),
        _table(setting, found.by_size, [record.size in found.proven_sizes for record in found.by_size]),
        proven=found.proven_places > 0,
        cancelled=found.cancelled,
        nodes=found.nodes,
    )
    notes, label = setting.errors_ignored("Searching all possible models"), CRITERION_LABELS[search.measure]
    if subsets.proven:
        ending = f"Proven: no other choice of terms has a better {label}."
    else:
        why = (
            "the search was cancelled"
            if found.cancelled
            else f"the time budget of {text.number(search.seconds)} s ran out"
        )
        ending = f"This is the best model found by {label}, but it is not proven to be the best: {why}."
        notes.append(ending)
    return Selection(search, setting.fitter, subsets.ranking.terms.iloc[0], (), ending, tuple(notes), subsets)


def _table(setting: Setting, records: Sequence[exact.Record], proven: list[bool]) -> pd.DataFrame:
    rss, size = np.array([record.rss for record in records]), np.array([record.size for record in records], dtype=int)
    return pd.DataFrame(
        {
            "terms": [tuple(setting.names[term] for term in record.terms) for record in records],
            "size": size,
            "r2": 1 - rss / squares(setting.problem.target),
            "value": setting.value(cast(Penalised, setting.search.measure), rss, size),
            "proven": np.array(proven, dtype=bool),
        }
    )
