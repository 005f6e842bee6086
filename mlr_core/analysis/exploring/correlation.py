"""Correlations among the terms and with the target, as the model sees them: transformed, and in the rows in use."""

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
MAX_SORTED_VALUES = 1_500_000
_FEWEST_SAMPLED_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Correlations:
    """A correlation matrix of the target and some terms."""

    method: Method
    matrix: pd.DataFrame
    rows: int
    """The fewest rows that any of the correlations rests on."""
    estimated: bool
    """Whether those rows are only a sample of the rows in use."""


def ranking(pool: TermPool, method: Method = "pearson") -> pd.DataFrame:
    """Return each term's correlation with the target, with the strongest first.

    `r` is by this method, and `pearson` is what screening goes by. `signed` is false for a category's multiple
    correlation; the rank methods leave such terms out. `estimated` is true where `r` comes from a sample of the rows.
    """
    table = pd.DataFrame(index=pd.Index(list(pool.candidates), name="term", dtype=str))
    table["r"] = table["pearson"] = np.array([correlation(pool, name) for name in table.index], dtype=float)
    table["signed"] = np.array([len(candidate.places) == 1 for candidate in pool.candidates.values()], dtype=bool)
    table["estimated"] = False
    if method != "pearson":
        table = table[table.signed]
        rows = _rows_to_rank(pool, len(pool.candidates) + 1)
        places = [pool.candidates[name].places[0] for name in table.index]
        r = rank_correlations_with_target(pool, places, method, rows)
        table = table.assign(r=r, estimated=len(rows) < pool.factor.rows)
    return table.sort_values("r", key=abs, ascending=False, kind="stable")


def correlations(pool: TermPool, terms: Sequence[str], method: Method) -> Correlations:
    """Return the correlations among the target and some one-column terms.

    Pearson's come from the factor, so they use every row and any weights.
    """
    places = [-1, *(pool.candidates[name].places[0] for name in terms)]
    used = pool.factor.rows
    if method == "pearson":
        matrix = _pearson(centred_columns(pool, places))
        count = used
    else:
        sorts = math.comb(len(places), 2) if method == "kendall" else len(places)
        rows = _rows_to_rank(pool, sorts)
        values = _values_at(pool, places, rows)
        matrix = _kendall(values) if method == "kendall" else _spearman(values)
        count = len(rows)
        # The target's correlations must equal those of `ranking`, which is shown beside this matrix.
        ranking_rows = _rows_to_rank(pool, len(pool.candidates) + 1)
        if len(ranking_rows) != count:
            matrix[0, 1:] = matrix[1:, 0] = rank_correlations_with_target(pool, places[1:], method, ranking_rows)
            count = min(count, len(ranking_rows))
    names = [pool.design.columns[place].name for place in places]
    return Correlations(method, pd.DataFrame(matrix, index=names, columns=names), count, count < used)


def rank_correlations_with_target(pool: TermPool, places: Sequence[int], method: Method, rows: Positions) -> Floats:
    """The rank correlation of the target with the design's column at each of these places."""
    values = _values_at(pool, [-1, *places], rows)
    if method == "spearman":
        return _spearman(values)[0, 1:]
    columns = progress.each(range(1, values.shape[1]), "Ranking")
    return np.array([_kendall(values[:, [0, column]])[0, 1] for column in columns])


def rows_in_use(pool: TermPool, most: int | None = None) -> Positions:
    """Return the sorted positions in the table of every row in use, or of `most` drawn at random."""
    frame = frame_for("exploring", pool.available_source)
    assert pool.prepared is not None
    return pool.prepared.rules.positions(frame, most)


def _values_at(pool: TermPool, places: Sequence[int], rows: Positions) -> Floats:
    """Return these rows of the design's columns at these places."""
    columns = [pool.design.columns[place] for place in places]
    return Encoder(pool.design, frame_for("exploring", pool.available_source), columns).matrix(rows)


def _rows_to_rank(pool: TermPool, sorts: int) -> Positions:
    """Return the rows in use, or a sample of them if that many sorts of all of them would be slow."""
    return rows_in_use(pool, max(MAX_SORTED_VALUES // max(sorts, 1), _FEWEST_SAMPLED_ROWS))


def _pearson(centred: Floats) -> Floats:
    """Return the correlation matrix of centred columns, with NaN for a column that does not vary."""
    with np.errstate(invalid="ignore"):
        normalised = centred / np.linalg.norm(centred, axis=0)
    return np.asarray(np.clip(normalised.T @ normalised, -1, 1))


def _spearman(values: Floats) -> Floats:
    ranks = pd.DataFrame(values).rank().to_numpy()
    mean_rank = (len(values) + 1) / 2
    return _pearson(ranks - mean_rank)


def _kendall(values: Floats) -> Floats:
    """Return the matrix of Kendall's tau-b, which allows for ties."""
    from scipy.stats import kendalltau

    matrix = np.diag(np.where(np.ptp(values, axis=0) > 0, 1.0, np.nan))
    for first, second in progress.each(list(combinations(range(len(matrix)), 2)), "Ranking"):
        matrix[first, second] = matrix[second, first] = kendalltau(values[:, first], values[:, second]).statistic
    return matrix
