"""All possible models: the exact search, in the names and units of a pool."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from mlr_core.analysis.selection import exact
from mlr_core.analysis.selection.problem import Penalised, squares
from mlr_core.analysis.selection.result import Selection, Subsets
from mlr_core.analysis.selection.space import SearchSpace
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Search
from mlr_core.choices.recipe.search import CRITERION_LABELS


def best_subsets(space: SearchSpace, survey: bool) -> Selection:
    search = space.search
    space.require_more_rows("Searching all possible models")
    scorer = space.scorer(cast(Penalised, search.measure))
    found = exact.solve(
        space.problem,
        scorer,
        search.seconds,
        survey=survey,
        runners_up=search.rank is not None,
        size=search.size,
    )
    subsets = Subsets(
        _table(space, found.ranking, [place < found.proven_places for place in range(len(found.ranking))]),
        _table(space, found.by_size, [record.size in found.proven_sizes for record in found.by_size]),
        proven=found.proven_places > 0,
    )
    notes, label = space.errors_ignored("Searching all possible models"), CRITERION_LABELS[search.measure]
    chosen, among = _chosen(subsets, search)
    if chosen.proven:
        ending = f"Proven: no other choice of terms{among} has a better {label}."
    else:
        why = "the search was cancelled" if found.cancelled else "its time ran out"
        if not (subsets.proven or found.cancelled):
            why = f"the time budget of {text.number(search.seconds)} s ran out"
        ending = f"This is the best model found by {label}{among}, but it is not proven to be the best: {why}."
        notes.append(Note(ending, code="not_proven", severity="warning"))
    proven = bool(chosen.proven)
    return Selection(search, space.pool, chosen.terms, (), ending, tuple(notes), subsets, proven=proven)


def _chosen(subsets: Subsets, search: Search) -> tuple[pd.Series, str]:
    """The row that the search asks for, or the nearest that these rows have; and what it is the best of, in words."""
    if search.size is not None:
        row = subsets.by_size.iloc[int(np.argmin(abs(subsets.by_size["size"] - search.size)))]
        return row, f" with {text.count(row['size'], 'coefficient')}"
    above = min(search.rank or 1, len(subsets.ranking)) - 1
    return subsets.ranking.iloc[above], f" outside the best {above}" if above else ""


def _table(space: SearchSpace, records: Sequence[exact.Record], proven: list[bool]) -> pd.DataFrame:
    rss, size = np.array([record.rss for record in records]), np.array([record.size for record in records], dtype=int)
    return pd.DataFrame(
        {
            "terms": [tuple(space.names[term] for term in record.terms) for record in records],
            "size": size,
            "r2": 1 - rss / squares(space.problem.target),
            "value": space.value(cast(Penalised, space.search.measure), rss, size),
            "proven": np.array(proven, dtype=bool),
        }
    )
