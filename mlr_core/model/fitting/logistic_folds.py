"""The log-odds of each row by a logistic model of the same columns, refitted without the row's fold."""

from dataclasses import replace

import numpy as np

from mlr_core import progress
from mlr_core.base.values import Floats, Positions
from mlr_core.data.splitting import LeftOutGroups
from mlr_core.model.fitting import likelihood, newton
from mlr_core.model.fitting.likelihood import FullySeparatedError, NotConvergedError
from mlr_core.model.fitting.logistic import LogisticSolution
from mlr_core.model.fitting.logistic_rows import LogisticRows
from mlr_core.model.fitting.passes import BlockCoder, Passes

_MOST_REFITTED_ROWS = 20_000
_MOST_ROWS_PER_COLUMN = 200
_TOLERANCE = 1e-7
"""A fold needs no standard errors, so its last step may be larger. Its log-odds are good to about six decimals."""
_NEW_SHARE = 1e-6


def needs_refits(rows: LogisticRows, groups: LeftOutGroups) -> bool:
    """Whether one Newton step from the whole fit would be too rough for the folds."""
    are_many = len(rows.numbers) > max(_MOST_REFITTED_ROWS, _MOST_ROWS_PER_COLUMN * len(rows.solution.columns))
    return groups.forward or not are_many


def left_out_log_odds(rows: LogisticRows, groups: LeftOutGroups) -> Floats:
    """Each row's log-odds by its fold's model; NaN where that lacks the row's level, or cannot be fitted."""
    solution = rows.solution
    assert isinstance(solution, LogisticSolution)
    coder = BlockCoder(rows.design, solution.columns, solution.shift, rows.block)
    in_block = np.arange(len(rows.block))[rows.at]
    log_odds = np.full(len(in_block), np.nan)
    for number, fold in enumerate(progress.each(groups.folds, "Leaving rows out")):
        try:
            slopes, unseen = _refit(coder.rows(in_block[groups.training(number)]), solution)
        except (FullySeparatedError, NotConvergedError):
            continue
        log_odds[fold] = _predict(coder, in_block[fold], slopes, unseen)
    return log_odds


def _refit(training: Passes, whole: LogisticSolution) -> tuple[Floats, Floats | None]:
    """The slopes of a fold, and any directions along which its training rows do not vary."""
    start = whole.finite_slopes
    problem = replace(newton.Problem.of(training, whole.least_squares), tolerance=_TOLERANCE)
    sums = problem.sums(start)
    if not newton.is_regular(sums.information):
        problem, unseen = likelihood.in_spanned_columns(problem, whole.least_squares)
        return likelihood.maximise_problem(problem, whole.least_squares, start).slopes, unseen
    return likelihood.maximise_problem(problem, whole.least_squares, start, sums).slopes, None


def _predict(coder: BlockCoder, at: Positions, slopes: Floats, unseen: Floats | None) -> Floats:
    parts = []
    for piece in coder.pieces(at):
        log_odds = piece.x.times(slopes)
        if unseen is not None:
            log_odds[np.abs(piece.x.times(unseen)).max(axis=1) > _NEW_SHARE] = np.nan
        parts.append(log_odds)
    return np.concatenate(parts)
