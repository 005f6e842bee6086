"""The test that each term that is off would get, were it switched on."""

import math

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.errors import TooFewRowsError
from mlr_core.fitting.inference import FTest
from mlr_core.fitting.result import tests_table
from mlr_core.model import Model
from mlr_core.selection.moves import Subset
from mlr_core.selection.problem import Problem

# With less left over than this, a real refit decides whether the fit is exact.
_NEARLY_EXACT = 1e-12


def entering_tests(model: Model, terms: list[str] | None = None) -> pd.DataFrame:
    """By term: df, f, p, log_p, withheld. df is 0 where the term would add nothing or leave no rows to test with.

    With classical errors this comes from the factor; with robust errors each term costs a pass over the rows.
    """
    names = [name for name in model.candidates if name not in model.asked] if terms is None else terms
    simple = model.centred and not (model.covariance.robust or model.exact)
    known = _from_factor(model) if simple and names else {}
    found = [known.get(name) or _by_refit(model, name) for name in progress.each(names, "Testing terms")]
    tests = {name: test for name, (test, _) in zip(names, found, strict=True)}
    return tests_table(tests, np.array([df_residual for _, df_residual in found], dtype=float))


def _from_factor(model: Model) -> dict[str, tuple[FTest, int]]:
    """For the terms whose parts are in, and that neither repeat others nor complete the fit."""
    problem, names = Problem.of(model.fitter), list(model.candidates)
    moves = Subset(problem, np.isin(names, model.asked)).additions()
    free = model.fitter.free_rows
    plain = (moves.df == problem.widths[moves.terms]) & (moves.rss_with > _NEARLY_EXACT) & (moves.size_with < free)
    rows = zip(*(each[plain].tolist() for each in (moves.terms, *moves.f_tests(free))), strict=True)
    return {names[term]: (FTest(df, f), df_residual) for term, f, df, df_residual in rows}


def _by_refit(model: Model, name: str) -> tuple[FTest, int]:
    try:
        larger = model.fitter.fit([*model.asked, name])
    except TooFewRowsError:
        return FTest(0, math.nan), 1
    if name not in larger.places or len(larger.columns) == len(model.columns):
        return FTest(0, math.nan), 1
    test = larger.term_test(name)
    completes_the_fit = larger.exact and not model.exact
    return test._replace(f=math.inf) if completes_the_fit else test, larger.covariance.df
