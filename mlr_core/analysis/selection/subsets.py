"""Selection among all possible models: runs the exact search, and reports it in the names and units of a pool."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from mlr_core.analysis.selection import exact
from mlr_core.analysis.selection.problem import PenalisedCriterion, squared_norms
from mlr_core.analysis.selection.result import Selection, Subsets
from mlr_core.analysis.selection.space import SelectionSpace
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Search
from mlr_core.choices.recipe.search import CRITERION_LABELS


def best_subsets(space: SelectionSpace, survey: bool) -> Selection:
    """Select the best of all possible models. With `survey`, also find the runners-up and the best of each size."""
    search = space.search
    space.require_more_rows("Searching all possible models")
    scorer = space.scorer(cast(PenalisedCriterion, search.measure))
    solution = exact.solve(
        space.problem,
        scorer,
        search.seconds,
        survey=survey,
        runners_up=search.rank is not None,
        size=search.size,
    )
    subsets = Subsets(
        _table(space, solution.ranking, [place < solution.proven_places for place in range(len(solution.ranking))]),
        _table(space, solution.by_size, [record.size in solution.proven_sizes for record in solution.by_size]),
        proven=solution.proven_places > 0,
    )
    notes = space.ignored_errors_notes("Searching all possible models")
    label = CRITERION_LABELS[search.measure]
    chosen, scope = _chosen_subset(subsets, search)
    if chosen.proven:
        ending = f"Proven: no other choice of terms{scope} has a better {label}."
    else:
        if solution.cancelled:
            why = "the search was cancelled"
        elif subsets.proven:  # the runners-up and the sizes have a shorter budget of their own
            why = "its time ran out"
        else:
            why = f"the time budget of {text.number(search.seconds)} s ran out"
        ending = f"This is the best model found by {label}{scope}, but it is not proven to be the best: {why}."
        notes.append(Note(ending, code="not_proven", severity="warning"))
    proven = bool(chosen.proven)
    return Selection(search, space.pool, chosen.terms, (), ending, tuple(notes), subsets, proven=proven)


def _chosen_subset(subsets: Subsets, search: Search) -> tuple[pd.Series, str]:
    """Return the subset that the search asks for, or the nearest to it, and words for what it is the best of."""
    if search.size is not None:
        row = subsets.by_size.iloc[int(np.argmin(abs(subsets.by_size["size"] - search.size)))]
        return row, f" with {text.count(row['size'], 'coefficient')}"
    rank = 1 if search.rank is None else search.rank
    better_count = min(rank, len(subsets.ranking)) - 1
    scope = f" outside the best {better_count}" if better_count else ""
    return subsets.ranking.iloc[better_count], scope


def _table(space: SelectionSpace, records: Sequence[exact.Record], proven: list[bool]) -> pd.DataFrame:
    rss = np.array([record.rss for record in records])
    size = np.array([record.size for record in records], dtype=int)
    return pd.DataFrame(
        {
            "terms": [tuple(space.names[term] for term in record.terms) for record in records],
            "size": size,
            "r2": 1 - rss / squared_norms(space.problem.target),
            "value": space.criterion_value(cast(PenalisedCriterion, space.search.measure), rss, size),
            "proven": np.array(proven, dtype=bool),
        }
    )
