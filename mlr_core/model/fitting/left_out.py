"""Each row's error in the fit without it, without its group or without the later rows, found without refitting.

Q is the model's weighted columns made orthonormal, and r its weighted residuals. A fit to the training rows t differs
from the full fit by δ = (Q_t'Q_t)⁻¹ Q_t'r_t, so a left-out row q misses by r − qδ, with variance
σ² (1 + q (Q_t'Q_t)⁻¹ q'). For one row of leverage h that is r / (1 − h), with variance σ² / (1 − h). Left out with its
copies, m rows in all, it misses by r / (1 − mh). Absorbed effects are first fitted again to the training rows.

For a logistic model the same δ is one Newton step. That is close for many rows; with few, each fold is refitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from mlr_core import progress
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Floats, Positions
from mlr_core.data.preparing.demeaning import solve_effects
from mlr_core.data.splitting import LeftOutGroups, Splitter
from mlr_core.model.fitting.logistic_folds import left_out_log_odds, needs_refits
from mlr_core.model.fitting.logistic_rows import LogisticRows
from mlr_core.model.fitting.rows import FULL_LEVERAGE, FittedRows

_NEGLIGIBLE = 1 - FULL_LEVERAGE
_MIN_PREDICTED_SHARE = 0.5
"""If the model can predict fewer of the left-out rows, it needs their cluster's or period's own level."""


@dataclass(frozen=True, eq=False)
class LeftOutErrors:
    """Each row's prediction error when it is left out of the fit.

    Arrays have one entry per row in use. They are NaN for a row that the other rows cannot predict, and for the early
    rows of a time order.
    """

    errors: Floats
    """The actual value less the left-out prediction, on the fitted scale. For a logistic model, read `predicted`."""
    precision: Floats
    """σ² over the variance of the weighted error: 1 − leverage for a row that is left out alone."""
    splitter: Splitter
    """The splitter that the rows were left out by, which is a relaxed one if the model needs that."""
    groups: LeftOutGroups
    predicted: Floats
    """The left-out linear predictor."""

    @classmethod
    @one_blas_thread()
    def of(cls, rows: FittedRows, splitter: Splitter) -> "LeftOutErrors":
        """Leave the rows out in the groups that the splitter names."""
        in_use = np.arange(len(rows.block))[rows.at]
        groups = splitter.left_out_by_model(rows.block, in_use)
        if groups.folds:
            if isinstance(rows, LogisticRows) and needs_refits(rows, groups):
                predicted = left_out_log_odds(rows, groups)
                errors = rows.residuals - (predicted - rows.fitted)
                precision = np.where(np.isnan(predicted), np.nan, 1.0)
            else:
                errors, precision = _by_group(rows, groups)
                predicted = rows.less(errors)
            predicted_share = np.isfinite(errors).sum() / sum(map(len, groups.folds))
            if splitter.independent or predicted_share >= _MIN_PREDICTED_SHARE:
                return cls(errors, precision, splitter, groups, predicted)
        elif splitter.independent or (splitter.grouped and _differ(rows, splitter)):
            errors, precision = one_by_one(rows, groups.copies)
            return cls(errors, precision, splitter, groups, rows.less(errors))
        return cls.of(rows, splitter.relaxed())


def _differ(rows: FittedRows, splitter: Splitter) -> bool:
    """Whether the rows are of more than one cluster."""
    return rows.column(str(splitter.cluster)).nunique() > 1


def one_by_one(rows: FittedRows, copies: Positions | None = None) -> tuple[Floats, Floats]:
    """Return the errors and their precisions with each row left out alone, or with this many identical rows in all."""
    joint_leverage = rows.leverage if copies is None else copies * rows.leverage
    remaining = np.where(joint_leverage < FULL_LEVERAGE, 1 - joint_leverage, np.nan)
    precision = remaining if copies is None else remaining / (remaining + rows.leverage)
    return rows.residuals / remaining, precision


def _by_group(rows: FittedRows, groups: LeftOutGroups) -> tuple[Floats, Floats]:
    """Return the errors and their precisions with each of the groups left out in turn."""
    errors = np.full(len(rows.numbers), np.nan)
    precision = np.full(len(rows.numbers), np.nan)
    folds = _with_effects_refitted(rows, groups) if rows.design.absorbed else _plain_folds(rows, groups)
    for fold, (training_gram, pieces) in zip(progress.each(groups.folds, "Leaving rows out"), folds, strict=False):
        sizes, directions = np.linalg.eigh(training_gram[:-1, :-1])
        # A direction that only the left-out rows span, such as a level of their own, is unknown to the training rows.
        known = sizes > _NEGLIGIBLE
        change = (training_gram[-1, :-1] @ directions[:, known]) / sizes[known]
        for place, piece, effects_leverage in pieces:
            q = piece[:, :-1] @ directions
            predictable = np.square(q[:, ~known]).sum(axis=1) <= _NEGLIGIBLE
            q = q[:, known]
            leverage = np.square(q) @ (1 / sizes[known]) + effects_leverage
            errors[fold[place]] = np.where(predictable, piece[:, -1] - q @ change, np.nan)
            precision[fold[place]] = np.where(predictable, 1 / (1 + leverage), np.nan)
    if rows.root_weights is not None:
        errors /= rows.root_weights
    return errors, precision


_Pieces = Iterator[tuple[slice, Floats, Floats | float]]
"""Some rows of [Q | r] piece by piece: their place, their values, and the leverage that absorbed effects add."""


def _pieces(rows: FittedRows, places: Positions) -> _Pieces:
    residuals = rows.weighted_residuals[places]
    for place, q in rows.basis(places):
        yield place, np.column_stack([q, residuals[place]]), 0.0


def _plain_folds(rows: FittedRows, groups: LeftOutGroups) -> Iterator[tuple[Floats, _Pieces]]:
    """Yield, for each fold, the cross-products of [Q | r] in its training rows, and its own rows of [Q | r]."""
    width = len(rows.solution.columns) + 1

    def gram_of(places: Positions) -> Floats:
        return sum((piece.T @ piece for _, piece, _ in _pieces(rows, places)), np.zeros((width, width)))

    own_grams = map(gram_of, groups.folds)
    if groups.forward:
        training_grams: Iterator[Floats] = accumulate(own_grams, initial=gram_of(groups.early))
    else:
        whole = np.diag([*np.ones(width - 1), rows.rss])  # Q is orthonormal, and orthogonal to r
        training_grams = (whole - gram for gram in own_grams)
    for fold, gram in zip(groups.folds, training_grams, strict=False):
        yield gram, _pieces(rows, fold)


def _with_effects_refitted(rows: FittedRows, groups: LeftOutGroups) -> Iterator[tuple[Floats, _Pieces]]:
    """Yield what `_plain_folds` does, after taking out the effects as each fold's training rows estimate them.

    The effects follow from the training rows' sums by level, and take effects' · sums off their cross-products.
    """
    from scipy import sparse

    count = len(rows.numbers)
    roots = np.ones(count) if rows.root_weights is None else rows.root_weights
    weights = roots**2
    level_counts = [int(levels.max()) + 1 for levels in rows.levels]

    def matrix_of(places: Positions) -> Floats:
        return np.vstack([piece for _, piece, _ in _pieces(rows, places)])

    def totals_of(places: Positions, matrix: Floats) -> list[Floats]:
        """The cross-products of some rows, then their weighted sums by level for each absorbed column."""
        totals = [matrix.T @ matrix]
        for levels, level_count in zip(rows.levels, level_counts, strict=True):
            entries = (roots[places], levels[places], np.arange(len(places) + 1))
            weighted_dummies = sparse.csc_array(entries, shape=(level_count, len(places)))
            totals.append(np.asarray(weighted_dummies @ matrix))
        return totals

    start = groups.early if groups.forward else np.arange(count)
    running = totals_of(start, matrix_of(start))
    for number, fold in enumerate(groups.folds):
        left_out = matrix_of(fold)
        own = totals_of(fold, left_out)
        if groups.forward:
            gram, *sums = running
            running = list(map(np.add, running, own))
        else:
            gram, *sums = map(np.subtract, running, own)

        training = groups.training(number)
        level_weights = [
            np.bincount(levels[training], weights[training], level_count)
            for levels, level_count in zip(rows.levels, level_counts, strict=True)
        ]
        # The levels are numbered anew among those that the training rows have, and the others get −1.
        codes_of = [np.where(weight > 0, np.cumsum(weight > 0) - 1, -1) for weight in level_weights]
        sums = [by_level[weight > 0] for by_level, weight in zip(sums, level_weights, strict=True)]
        training_codes = [code_of[levels[training]] for code_of, levels in zip(codes_of, rows.levels, strict=True)]
        effects = solve_effects(training_codes, weights[training], sums).tables

        leverage = np.zeros(len(fold))
        for place, levels in enumerate(rows.levels):
            codes = codes_of[place][levels[fold]]
            gram = gram - effects[place].T @ sums[place]
            left_out -= effects[place][codes] * roots[fold, None]
            left_out[codes < 0] = np.nan
            leverage += weights[fold] / np.where(codes < 0, np.nan, level_weights[place][levels[fold]])
        yield gram, iter([(slice(None), left_out, leverage)])
