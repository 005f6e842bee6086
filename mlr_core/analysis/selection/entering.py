"""The test that each term that is off would get, were it switched on."""

import math
from itertools import compress

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.analysis.selection.moves import Subset
from mlr_core.analysis.selection.problem import Problem
from mlr_core.base.errors import TooFewRowsError
from mlr_core.data import capabilities
from mlr_core.data.preparing import Encoder
from mlr_core.model.fitting.covariance import LEVERAGE_POWERS
from mlr_core.model.fitting.inference import FTest
from mlr_core.model.fitting.result import tests_table

# With less left over than these, of the target and of a column or a row's leverage, a real refit decides.
_NEARLY_EXACT, _CLEARLY_NEW = 1e-12, 1e-4


def entering_tests(model: Model, terms: list[str] | None = None) -> pd.DataFrame:
    """By term: df, f, p, log_p, withheld. df is 0 where the term would add nothing or leave no rows to test with.

    With classical errors this comes from the factor. With robust errors the terms of one column share a pass over the
    rows where they can, and each other term costs a fit.
    """
    names = [name for name in model.candidates if name not in model.asked] if terms is None else terms
    known = _from_factor(model) if names and model.centred and not model.exact else {}
    if model.covariance.robust:
        known = _under_white_errors(model, [name for name in names if name in known and known[name][0].df == 1])
    found = [known.get(name) or _by_refit(model, name) for name in progress.each(names, "Testing terms")]
    tests = {name: test for name, (test, _) in zip(names, found, strict=True)}
    return tests_table(tests, np.array([df_residual for _, df_residual in found], dtype=float))


def _from_factor(model: Model) -> dict[str, tuple[FTest, int]]:
    """For the terms whose parts are in, and that neither repeat others nor complete the fit."""
    problem, names = Problem.of(model.pool), list(model.candidates)
    moves = Subset(problem, np.isin(names, model.asked)).additions()
    free = model.pool.free_rows
    plain = (moves.df == problem.widths[moves.terms]) & (moves.rss_with > _NEARLY_EXACT) & (moves.size_with < free)
    rows = zip(*(each[plain].tolist() for each in (moves.terms, *moves.f_tests(free))), strict=True)
    return {names[term]: (FTest(df, f), df_residual) for term, f, df, df_residual in rows}


def _under_white_errors(model: Model, terms: list[str]) -> dict[str, tuple[FTest, int]]:
    """By Frisch and Waugh, the part of a column that the model lacks gives its slope, residuals and leverages."""
    kind, design, df = model.covariance.kind, model.design, model.df_residual - 1
    if not (terms and kind in LEVERAGE_POWERS) or not capabilities.supports("added_variable_tests", model):
        return {}
    rows, r, k = model.rows, model.factor.r, len(model.columns)
    places = [design.place_of[column.parts] for column in model.columns]
    places += [model.candidates[name].places[0] for name in terms]
    inverse = model.solution.r_inverse
    overlap = inverse @ ((r[:, places[:k]] @ inverse).T @ r[:, places[k:]])
    left = r[:, places[k:]] - r[:, places[:k]] @ overlap
    lengths = np.linalg.norm(left, axis=0)
    gains, variances = r[:, -1] @ left / lengths, np.zeros(len(terms))
    sound = model.solution.well_conditioned & (lengths > _CLEARLY_NEW * np.linalg.norm(r[:, places[k:]], axis=0))
    encoder = Encoder(design, rows.block, [design.columns[place] for place in places])
    for place, piece in encoder.pieces(rows.at, model.factor.shift[places]):
        new = (piece[:, k:].T - overlap.T @ piece[:, :k].T) / lengths[:, None]
        if rows.root_weights is not None:
            new *= rows.root_weights[place]
        # A row that the model already fits by itself has no part in what is new.
        room = np.where(rows.leverage[place] < 1, 1 - rows.leverage[place], 1) - new**2
        sound &= room.min(axis=1) > _CLEARLY_NEW
        scores = new * (rows.weighted_residuals[place] - gains[:, None] * new)
        variances += np.vecdot(scores, scores / room.clip(min=_CLEARLY_NEW) ** LEVERAGE_POWERS[kind])
    sound &= variances > 0
    f = gains[sound] ** 2 / variances[sound] * (df / model.n if kind == "hc1" else 1)
    return {name: (FTest(1, each), df) for name, each in zip(compress(terms, sound), f.tolist(), strict=True)}


def _by_refit(model: Model, name: str) -> tuple[FTest, int]:
    try:
        larger = model.pool.result_with([*model.asked, name])
    except TooFewRowsError:
        return FTest(0, math.nan), 1
    if name not in larger.places or len(larger.columns) == len(model.columns):
        return FTest(0, math.nan), 1
    test = larger.term_test(name)
    completes_the_fit = larger.exact and not model.exact
    return test._replace(f=math.inf) if completes_the_fit else test, larger.covariance.df
