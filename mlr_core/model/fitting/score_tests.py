"""Score tests of terms that a logistic model lacks, all from one pass over the rows at its own slopes.

With H the information and g the score over the model's columns (1) and a term's (2), the statistic is
g₂ᵀ(H₂₂ − H₂₁H₁₁⁻¹H₁₂)⁻¹g₂. It is close to the fall in deviance that a refit with the term would give.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from mlr_core.model.fitting import newton, passes
from mlr_core.model.fitting.fitter import Fitter
from mlr_core.model.fitting.solution import Solution

_MIN_NEW_SHARE = 1e-9


def score_tests(fitter: Fitter, solution: Solution, terms: Sequence[str]) -> dict[str, tuple[float, int]]:
    """The χ² and the degrees of freedom of adding each term. Both are 0 for a term that would add nothing."""
    assert fitter.prepared is not None
    k = len(solution.columns)
    places = [place for name in terms for place in fitter.candidates[name].places]
    columns = [*solution.columns, *(fitter.design.columns[place] for place in places)]
    rows = passes.rows_in_use(fitter.prepared, columns, np.append(solution.shift, fitter.working.shift[places]))
    slopes = np.append(solution.slopes, np.zeros(len(places)))
    sums = rows.total(partial(newton.sums_at, slopes, None, None), newton.Sums.plus)
    explained = solution.r_inverse.T @ sums.information[:k]
    tests = {}
    start = k
    for name in terms:
        own = slice(start, start + len(fitter.candidates[name].places))
        start = own.stop
        lengths = np.sqrt(np.diag(sums.information)[own])
        lengths[lengths == 0] = 1
        unexplained = sums.information[own, own] - explained[:, own].T @ explained[:, own]
        sizes, directions = np.linalg.eigh(unexplained / lengths / lengths[:, None])
        is_new = sizes > _MIN_NEW_SHARE
        scores = (sums.score[own] / lengths) @ directions[:, is_new]
        tests[name] = (float(scores**2 @ (1 / sizes[is_new])), int(is_new.sum()))
    return tests
