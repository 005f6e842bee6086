"""How the terms go with each other and with the target, as the model sees them: transformed, in the rows in use."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base.values import Floats, Positions
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Encoder
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.term_correlation import centred_columns, correlation

Method = Literal["pearson", "spearman", "kendall"]

# Ranks take a sort for each column, and Kendall's tau one for each pair. Past this many values, rows are sampled.
SORTED_VALUES = 1_500_000
_FEWEST_SAMPLED_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Correlations:
    method: Method
    matrix: pd.DataFrame
    rows: int
    """How many the figures rest on, at the least."""
    estimated: bool
    """Whether that is only a sample of those in use."""


def ranking(pool: TermPool, method: Method = "pearson") -> pd.DataFrame:
    """By term, the strongest first: `r` with the target by this method, and `pearson`, which screening goes by.

    `signed` is false for a category's multiple correlation. Ranks have none, so their methods leave such terms out.
    `estimated` is true where `r` comes from a sample of the rows.
    """
    table = pd.DataFrame(index=pd.Index(list(pool.candidates), name="term", dtype=str))
    table["r"] = table["pearson"] = np.array([correlation(pool, name) for name in table.index], dtype=float)
    table["signed"] = np.array([len(each.places) == 1 for each in pool.candidates.values()], dtype=bool)
    table["estimated"] = False
    if method != "pearson":
        table, rows = table[table.signed], _rows_for(pool, len(pool.candidates) + 1)
        places = [pool.candidates[name].places[0] for name in table.index]
        table = table.assign(r=with_target(pool, places, method, rows), estimated=len(rows) < pool.factor.rows)
    return table.sort_values("r", key=abs, ascending=False, kind="stable")


def correlations(pool: TermPool, terms: Sequence[str], method: Method) -> Correlations:
    """Of the target and some one-column terms. Pearson's comes from the factor, so from every row, with any weights."""
    places, used = [-1, *(pool.candidates[name].places[0] for name in terms)], pool.factor.rows
    if method == "pearson":
        matrix, count = _cosines(centred_columns(pool, places)), used
    else:
        rows = _rows_for(pool, math.comb(len(places), 2) if method == "kendall" else len(places))
        matrix, count = (_kendall if method == "kendall" else _spearman)(_values_at(pool, places, rows)), len(rows)
        # The target's row must be that of `ranking`, which stands beside it.
        if len(ranked := _rows_for(pool, len(pool.candidates) + 1)) != count:
            matrix[0, 1:] = matrix[1:, 0] = with_target(pool, places[1:], method, ranked)
            count = min(count, len(ranked))
    names = [pool.design.columns[place].name for place in places]
    return Correlations(method, pd.DataFrame(matrix, index=names, columns=names), count, count < used)


def with_target(pool: TermPool, places: Sequence[int], method: Method, rows: Positions) -> Floats:
    """The rank correlation of the target with the design's column at each of these places."""
    values = _values_at(pool, [-1, *places], rows)
    if method == "spearman":
        return _spearman(values)[0, 1:]
    return np.array([_kendall(values[:, [0, at]])[0, 1] for at in progress.each(range(1, values.shape[1]), "Ranking")])


def rows_in_use(pool: TermPool, most: int | None = None) -> Positions:
    """Sorted positions in the table: of every row in use, or of `most` drawn at random."""
    frame = frame_for("exploring", pool.available_source)
    assert pool.prepared is not None
    return pool.prepared.rules.positions(frame, most)


def _values_at(pool: TermPool, places: Sequence[int], rows: Positions) -> Floats:
    """The design's columns at these places."""
    columns = [pool.design.columns[place] for place in places]
    return Encoder(pool.design, frame_for("exploring", pool.available_source), columns).matrix(rows)


def _rows_for(pool: TermPool, sorts: int) -> Positions:
    return rows_in_use(pool, max(SORTED_VALUES // max(sorts, 1), _FEWEST_SAMPLED_ROWS))


def _cosines(spread: Floats) -> Floats:
    """NaN for a column that does not vary."""
    with np.errstate(invalid="ignore"):
        unit = spread / np.linalg.norm(spread, axis=0)
    return np.asarray(np.clip(unit.T @ unit, -1, 1))


def _spearman(values: Floats) -> Floats:
    return _cosines(pd.DataFrame(values).rank().to_numpy() - (len(values) + 1) / 2)


def _kendall(values: Floats) -> Floats:
    """Tau-b, which allows for ties."""
    from scipy.stats import kendalltau

    matrix = np.diag(np.where(np.ptp(values, axis=0) > 0, 1.0, np.nan))
    for one, other in progress.each(list(combinations(range(len(matrix)), 2)), "Ranking"):
        matrix[one, other] = matrix[other, one] = kendalltau(values[:, one], values[:, other]).statistic
    return matrix
