"""How the terms go with each other and with the target, as the model sees them: transformed, in the rows in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from mlr_core.exploring.outliers import Box
from mlr_core.exploring.sampling import rows_in_use, rows_of, sampled
from mlr_core.fitting import Fitter
from mlr_core.preparing import Encoder
from mlr_core.preparing.encoding import labels_for, level_codes
from mlr_core.preparing.values import Floats, Positions
from mlr_core.selection.change import correlation

Method = Literal["pearson", "spearman", "kendall"]

MOST_RANKED_ROWS = 50_000
MOST_PLOTTED_ROWS = 200_000
MOST_PLOTTED_LEVELS = 12
# Kendall's tau takes a sort for every pair of columns.
_KENDALL_ROWS_TIMES_PAIRS = 3_000_000
_FEWEST_KENDALL_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Correlations:
    method: Method
    matrix: pd.DataFrame
    rows: int
    """Fewer than those in use if they are a sample."""


@dataclass(frozen=True, eq=False)
class Scatter:
    x: Floats
    y: Floats
    rows: Positions


def ranking(fitter: Fitter) -> pd.DataFrame:
    """By term, the strongest first: `r` with the target, and `signed`, false for a category's multiple correlation."""
    table = pd.DataFrame(
        {
            "r": np.array([correlation(fitter, name) for name in fitter.candidates], dtype=float),
            "signed": np.array([len(each.places) == 1 for each in fitter.candidates.values()], dtype=bool),
        },
        index=pd.Index(list(fitter.candidates), name="term", dtype=str),
    )
    return table.sort_values("r", key=abs, ascending=False, kind="stable")


def correlations(fitter: Fitter, terms: Sequence[str], method: Method) -> Correlations:
    """Of the target and some one-column terms. Pearson's comes from the factor, so from every row, with any weights."""
    places = [-1, *(fitter.candidates[name].places[0] for name in terms)]
    if method == "pearson":
        spread, rows = fitter.factor.r[1:, places], fitter.factor.rows
        matrix = _cosines(spread * (np.linalg.norm(spread, axis=0) > fitter.floors[places]))
    else:
        pairs = max(1, len(places) * (len(places) - 1) // 2)
        affordable = max(_KENDALL_ROWS_TIMES_PAIRS // pairs, _FEWEST_KENDALL_ROWS)
        most = min(MOST_RANKED_ROWS, affordable) if method == "kendall" else MOST_RANKED_ROWS
        values = sampled(fitter, places, most)
        matrix, rows = (_kendall if method == "kendall" else spearman)(values), len(values)
    names = [fitter.design.columns[place].name for place in places]
    return Correlations(method, pd.DataFrame(matrix, index=names, columns=names), rows)


def _cosines(spread: Floats) -> Floats:
    """NaN for a column that does not vary."""
    with np.errstate(invalid="ignore"):
        unit = spread / np.linalg.norm(spread, axis=0)
    return np.asarray(np.clip(unit.T @ unit, -1, 1))


def spearman(values: Floats) -> Floats:
    return _cosines(pd.DataFrame(values).rank().to_numpy() - (len(values) + 1) / 2)


def _kendall(values: Floats) -> Floats:
    """Tau-b, which allows for ties."""
    from scipy.stats import kendalltau

    matrix = np.diag(np.where(np.ptp(values, axis=0) > 0, 1.0, np.nan))
    for one, other in combinations(range(len(matrix)), 2):
        matrix[one, other] = matrix[other, one] = kendalltau(values[:, one], values[:, other]).statistic
    return matrix


def plottable(fitter: Fitter, terms: Sequence[str]) -> list[str]:
    """Those of one variable: an interaction has no axis of its own."""
    return [name for name in terms if len(fitter.candidates[name].term.parts) == 1]


def against_target(fitter: Fitter, terms: Sequence[str]) -> dict[str, Scatter | list[Box]]:
    """Points for a number; for a category, a box of the target for each of its commonest levels."""
    prepared, design = rows_of(fitter), fitter.design
    frame = prepared.frame_for("Plotting the data").take(rows_in_use(prepared, MOST_PLOTTED_ROWS))
    rows, target = frame.index.to_numpy(), Encoder(design, frame, design.columns[-1:]).matrix()[:, 0]

    def view(name: str) -> Scatter | list[Box]:
        candidate = fitter.candidates[name]
        variable = candidate.term.parts[0]
        coding = design.coding_of[variable.base]
        if not coding.levels:
            return Scatter(Encoder(design, frame, [design.columns[candidate.places[0]]]).matrix()[:, 0], target, rows)
        codes = level_codes(coding, labels_for(variable, frame, design.input_of[variable.column].fill))
        commonest = np.sort(np.argsort(np.negative(coding.counts), kind="stable")[:MOST_PLOTTED_LEVELS])
        groups = ((coding.levels[code], codes == code) for code in commonest)
        return [Box.of(level, target[within], rows[within]) for level, within in groups if within.any()]

    return {name: view(name) for name in terms}
