"""Chooses a model's prediction interval: the classical one, or one that is calibrated on its left-out errors."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mlr_core.analysis.checked_fit import CheckedFit
from mlr_core.analysis.out_of_sample import OutOfSample
from mlr_core.base import text
from mlr_core.base.errors import DataError, MlrError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.choices.recipe import Search
from mlr_core.data import capabilities
from mlr_core.data.preparing import Coding
from mlr_core.data.splitting import Splitter
from mlr_core.model.checks import CheckName
from mlr_core.model.checks.card import FEWEST_DF
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.calibration import FEWEST_ROWS, FEWEST_ROWS_ON_REQUEST, Calibration
from mlr_core.model.fitting.left_out import LeftOutErrors, one_by_one
from mlr_core.model.fitting.spread import SpreadFactor, SpreadSearch, group_codings
from mlr_core.questions.prediction import on_fitted_scale

_BEHIND_THE_INTERVAL: tuple[CheckName, ...] = ("linearity", "equal_variance", "normality")
_GROUP_P = 0.001
_GLARING_GROUP_RATIO = 2.0
_OPTIMISM_PER_COLUMN = 0.4
"""A search by AIC among p useless columns in n rows makes new errors 1 + 0.4 p / n times the size of left-out ones."""
_COLUMNS_TRIED_PER_TERM = 2
"""The automatic search makes its own candidates, so each coefficient that it kept stands for this many passed over."""
_SPARSE_SHARE = 1 / 3
"""What a search can gain by chance is known only for a model with at most this many coefficients for each row."""
_MATERIAL_ALLOWANCE = 1.05
"""An interval that is too narrow by less than this factor still covers 94% where it promises 95%."""


@one_blas_thread()
def calibration_for(model: CheckedFit, out_of_sample: Callable[[], OutOfSample]) -> Calibration | None:
    """The table behind a model's prediction interval, or None where the classical interval will do.

    `out_of_sample` gives the predictions of folds that repeat the search. It takes time, so it is seldom called.
    """
    asked = model.options.interval
    if asked == "classical" or model.exact:
        return None
    saved = model.pool.saved_of(model)
    if saved and saved.calibration:
        return saved.calibration
    if asked == "calibrated":
        capabilities.require("calibration", model)
    elif not capabilities.supports("calibration", model):
        return None
    from_errors = asked == "calibrated" or (model.n >= FEWEST_ROWS and _is_classical_doubtful(model))
    if model.options.first_edition_interval:
        calibration = _of_first_edition(model) if from_errors else None
    else:
        calibration = _calibrated(model, from_errors, out_of_sample)
    if calibration is None and asked == "calibrated":
        raise DataError(
            f"A calibrated interval needs {FEWEST_ROWS_ON_REQUEST} rows that can each be left out; "
            "use the classical interval, or more rows."
        )
    return calibration


def _is_classical_doubtful(model: CheckedFit) -> bool:
    """Whether a check has flagged an assumption that the classical prediction interval rests on."""
    return any(check.flagged for check in model.report_card.checks if check.name in _BEHIND_THE_INTERVAL)


def _of_first_edition(model: CheckedFit) -> Calibration | None:
    """The interval of a project of format 1: rows leave one by one, and only the prediction decides the spread."""
    return Calibration.of(model.rows, *one_by_one(model.rows), codings=(), splitter=Splitter.of(model.choices))


def _calibrated(model: CheckedFit, from_errors: bool, out_of_sample: Callable[[], OutOfSample]) -> Calibration | None:
    """Calibrate on the errors' own shape if `from_errors`, or else on a t curve if groups or a search call for it."""
    calibration = None
    if from_errors:
        left_out = model.left_out_errors
        codings = model.own_design.codings
        calibration = Calibration.of(model.rows, left_out.errors, left_out.precision, codings, left_out.splitter)
        if calibration is None and model.options.interval == "calibrated":
            return None
    allowance = _search_allowance(model, out_of_sample)
    if calibration is None:
        factors = _unequal_groups(model, group_codings(model.own_design))
        if not factors and allowance < _MATERIAL_ALLOWANCE:
            return None
        left_out = model.left_out_errors
        calibration = Calibration.along_t_curve(model.rows, left_out.errors, left_out.precision, factors)
    if calibration is None:
        return None
    return replace(calibration, search_allowance=allowance, stops_at_zero=model.target_sign is not None)


def _unequal_groups(model: CheckedFit, codings: Sequence[Coding]) -> list[SpreadFactor]:
    """The spread of each group, for those of these categories whose groups clearly scatter differently."""
    if not codings or model.n < FEWEST_ROWS_ON_REQUEST:
        return []
    rows = model.rows
    usable = np.flatnonzero(rows.leverage < 1)
    search = SpreadSearch(rows, codings, usable, Splitter.of(model.choices))
    sampled = usable[search.sample]
    sizes = np.abs(rows.weighted_residuals[sampled]) / np.sqrt(1 - rows.leverage[sampled])
    factors = search.factors(sizes, _GROUP_P)
    if model.n < FEWEST_ROWS and not any(factor.ratio >= _GLARING_GROUP_RATIO for factor in factors):
        return []
    return factors


@one_blas_thread()
def notes_on_other_groups(model: CheckedFit) -> list[Note]:
    """A warning for each category that is switched off although its groups miss by clearly different amounts.

    A new row need not have such a column, so the interval cannot follow it.
    """
    inputs = model.own_design.input_of
    codings = [
        coding
        for coding in group_codings(model.design)
        if not inputs.keys() & {coding.variable.column, *model.design.raw_columns(coding.variable.column)}
    ]
    if not codings or model.exact or not capabilities.supports("calibration", model):
        return []
    notes = []
    for factor in _unequal_groups(model, codings):
        if factor.ratio >= _GLARING_GROUP_RATIO:
            column = factor.coding_in(model.design).variable.column
            sentence = (
                f"Misses are {text.number(factor.ratio, 2)} times as large for some values of {text.quoted(column)} as "
                "for others. It is not in the model, so the prediction interval may not allow for that; with its "
                "term switched on, it would."
            )
            notes.append(Note(sentence, "other_groups", column, severity="warning"))
    return notes


def _search_allowance(model: CheckedFit, out_of_sample: Callable[[], OutOfSample]) -> float:
    """How many times larger the errors on new rows are than the left-out errors of terms that a search chose.

    Where the search had few candidates for its rows, a formula gives that. Otherwise it is measured on the folds of
    the model's prediction error, in which the search runs again.
    """
    search = model.options.search
    if search is None or search.method == "all":
        return 1.0
    kept = len(model.columns) - 1 if model.intercept else len(model.columns)
    passed_over = len(model.design.columns) - 2 - kept  # all but the ones and the target
    if _is_automatic(search):
        passed_over += _COLUMNS_TRIED_PER_TERM * kept
    per_column = _OPTIMISM_PER_COLUMN / _independent_rows(model.left_out_errors)
    if 1 + per_column * (kept + passed_over) > _MATERIAL_ALLOWANCE:
        with suppress(MlrError):  # too few rows to search without some
            if measured := _measured_allowance(model, out_of_sample()):
                return max(min(measured, _largest_allowance(model, search)), 1.0)
    return 1 + per_column * passed_over


def _largest_allowance(model: CheckedFit, search: Search) -> float:
    """The most that a search among given columns can have flattered this model.

    A fold has fewer rows. If that leaves hardly more rows than columns, it overstates the errors many times over.
    """
    if _is_automatic(search) or _independent_rows(model.left_out_errors) < model.n:
        return math.inf
    # The best k of p useless columns each take about (2 + 2 log(p / k)) / n of the noise that is left. The share that
    # they take in all is missing from the residuals, and is added to the errors on new rows.
    kept = max(len(model.columns), 1)
    noise_left = math.exp(-kept * (2 + 2 * math.log(len(model.design.columns) / kept)) / model.n)
    limits = [math.sqrt((2 - noise_left) / noise_left) if kept <= _SPARSE_SHARE * model.n else math.inf]
    if search.stages[0].method == "backward":  # it does no worse than the model that it starts from
        full = model.pool.trial_with(model.candidates)
        if full.df_residual >= FEWEST_DF:
            limits.append(_expected_miss(full) / _expected_miss(model))
    return min(limits)


def _is_automatic(search: Search) -> bool:
    return any(stage.method == "auto" for stage in search.stages)


def _expected_miss(fit: FitResult) -> float:
    """The RMSE that a fit's σ and number of coefficients imply for new rows with normal inputs."""
    return fit.sigma * math.sqrt(1 + len(fit.columns) / (fit.df_residual - 1))


def _independent_rows(left_out: LeftOutErrors) -> int:
    """The number of rows, counting a cluster or a row with its copies once."""
    blocks = left_out.groups.block_of
    return len(left_out.errors) if blocks is None else int(blocks.max()) + 1


def _measured_allowance(model: CheckedFit, out_of_sample: OutOfSample) -> float | None:
    """The mean size of the errors with the search repeated, over that with the terms fixed, on the fitted scale."""
    if not out_of_sample.searched:
        return None
    rows = model.rows
    predicted = out_of_sample.predictions.predicted
    predicted = predicted[~predicted.index.duplicated()].reindex(rows.numbers)
    with np.errstate(all="ignore"):
        searched = rows.actual - on_fitted_scale(model, predicted.to_numpy())
    fixed = rows.actual - model.left_out.clip(*model.design.fitted_bounds)
    sizes = np.abs([searched, fixed]) * np.sqrt(rows.weights())
    searched_total, fixed_total = sizes[:, np.isfinite(sizes).all(axis=0)].sum(axis=1)
    return float(searched_total / fixed_total) if fixed_total > 0 else None
