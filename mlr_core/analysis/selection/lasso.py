"""The lasso as a selector of whole terms. Cross-validation picks the penalty; an ordinary fit follows.

Each term's columns are made orthonormal, after taking out its parts, and penalised together (the group lasso). So the
choice does not depend on units, origins or reference levels, and with only numbers it is the usual standardised lasso.
"""

import math
from functools import partial

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.analysis.selection.group_lasso import GroupLasso
from mlr_core.analysis.selection.moves import CurrentSubset
from mlr_core.analysis.selection.problem import SubsetProblem, column_scales, squared_norms
from mlr_core.analysis.selection.result import SearchStep, Selection
from mlr_core.analysis.selection.space import SelectionSpace
from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.data import capabilities
from mlr_core.data.preparing import Design, Encoder, RowRules
from mlr_core.data.splitting import EARLY, Splitter
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.factor import factor_of_rows, triangularise
from mlr_core.model.fitting.solution import RANK_TOLERANCE
from mlr_core.model.fitting.splits import splitter_for

_PENALTY_COUNT = 50
_TOLERANCE = 1e-4
_FOLD_TOLERANCE = 1e-2
"""Folds only compare errors, so they are solved less exactly."""
_MIN_ENTRY_PENALTY = 1e-9
"""If no term enters above this penalty, there is only rounding to explain."""


def lasso(space: SelectionSpace) -> Selection:
    """Select the terms that the group lasso keeps at a cross-validated penalty."""
    search = space.search
    problem = space.problem
    start = space.names_of(problem.locked)
    notes = tuple(space.ignored_errors_notes("The lasso"))
    standardiser, widths = _standardiser(problem)
    penalties = _penalty_grid(space, standardiser, widths)
    if not len(penalties):
        return Selection(search, space.pool, start, (), "Stopped: no term that is free can explain anything.", notes)

    has_columns = widths > 0
    weights = np.where(problem.locked, 0, np.sqrt(widths))
    solver = GroupLasso(widths[has_columns], weights[has_columns], penalties)
    standardised = problem.factor @ standardiser
    coefficients = solver.fit(standardised[:, :-1], standardised[:, -1], _TOLERANCE)
    norms = np.zeros((len(widths), len(penalties)))
    norms[has_columns] = solver.group_norms(coefficients)
    active = (norms > 0) | problem.locked[:, None]
    active |= problem.needs[problem.higher_order].T @ active[problem.higher_order]  # an interaction brings its parts

    table, folds_label = _cross_validate(space, solver, standardiser)
    table.insert(1, "terms", active.sum(axis=0))
    sizes = problem.intercept_size + widths @ active
    chosen = _chosen_penalty(table, search.penalty, usable=sizes < space.rows)
    table["chosen"] = table.index == chosen

    redundant = CurrentSubset(problem, active[:, chosen]).drop_redundant()
    steps = _steps(space, active[:, : chosen + 1] & ~redundant[:, None], norms, penalties)
    rule = "is within one standard error of the least" if search.penalty == "1se" else "is the least"
    ending = (
        f"Stopped at a penalty of {text.number(penalties[chosen], 2)}, the largest whose cross-validated error "
        f"{rule} ({folds_label}). The terms are then fitted as usual, without shrinking."
    )
    return Selection(search, space.pool, start, steps, ending, notes, penalties=table)


def _standardiser(problem: SubsetProblem) -> tuple[Floats, Positions]:
    """Return the matrix that maps the problem's columns to the lasso's, and each term's number of lasso columns.

    The target is the last column on both sides, and is scaled to length 1.
    """
    factor = problem.factor
    blocks = []
    for term, group in enumerate(problem.groups):
        block = np.zeros((factor.shape[1], len(group)))
        block[group, np.arange(len(group))] = 1
        _, needed_columns = problem.columns_of(problem.needs[term])
        parts = np.unique(needed_columns)
        if len(parts):  # an interaction is taken as its residuals on its lower-order terms
            block[parts] -= np.linalg.lstsq(factor[:, parts], factor[:, group], rcond=RANK_TOLERANCE)[0]
        used = np.union1d(group, parts)
        _, singular_values, right_vectors = np.linalg.svd(factor[:, used] @ block[used], full_matrices=False)
        nonzero = singular_values > RANK_TOLERANCE
        blocks.append(block @ right_vectors[nonzero].T / singular_values[nonzero])
    target = np.zeros((factor.shape[1], 1))
    target[-1] = 1 / np.linalg.norm(problem.target)
    widths = np.array([block.shape[1] for block in blocks], dtype=np.intp)
    return np.hstack([*blocks, target]), widths


def _penalty_grid(space: SelectionSpace, standardiser: Floats, widths: Positions) -> Floats:
    """Return penalties that fall geometrically, from where the first term enters to well below where noise would."""
    problem = space.problem
    total_squares = squared_norms(problem.target)
    residuals, _ = problem.residualise(problem.locked)
    inner_products = residuals[-1] @ problem.factor @ standardiser
    owner = np.repeat(np.arange(len(widths)), widths)
    explained_per_column = np.bincount(owner, inner_products[:-1] ** 2, len(widths)) / np.maximum(widths, 1)
    largest = math.sqrt(explained_per_column.max() / total_squares)
    if largest < _MIN_ENTRY_PENALTY:
        return np.empty(0)
    rss, size = space.full_fit
    if size >= space.rows:  # the full model is saturated, so the noise cannot be estimated
        smallest = 0.01 * largest
    else:
        noise = math.sqrt(rss / total_squares / space.rows)
        smallest = np.clip(0.1 * noise, 1e-7 * largest, 0.01 * largest)
    return np.geomspace(largest * 1.001, smallest, _PENALTY_COUNT)


def _cross_validate(space: SelectionSpace, solver: GroupLasso, standardiser: Floats) -> tuple[pd.DataFrame, str]:
    """Return each penalty's cross-validated error with its standard error, and the folds in words.

    The error is the mean squared error, as a share of the target's variance.
    """
    reduced, folds, folds_label = reduced_folds(space.pool)
    ones = reduced[:, 0]  # its sum of squares over a fold is the fold's total weight
    standardised = reduced @ (standardiser / column_scales(space.pool)[:, None])
    errors = []
    test_shares = []
    for training, test in progress.each(folds, "Cross-validating the lasso"):
        training_share = squared_norms(ones[training]) / squared_norms(ones)
        test_share = squared_norms(ones[test]) / squared_norms(ones)
        training_rows = standardised[training]
        means = np.zeros(training_rows.shape[1])
        if space.pool.intercept:
            means = ones[training] @ training_rows / squared_norms(ones[training])
        # Rescaling keeps a penalty as strong in a fold as it is on all rows.
        training_rows = (training_rows - np.outer(ones[training], means)) / math.sqrt(training_share)
        slopes = solver.fit(training_rows[:, :-1], training_rows[:, -1], _FOLD_TOLERANCE)
        test_rows = standardised[test] - np.outer(ones[test], means)
        test_residuals = test_rows[:, -1] - slopes.T @ test_rows[:, :-1].T
        errors.append(squared_norms(test_residuals) / test_share)
        test_shares.append(test_share)
    mean = np.average(errors, axis=0, weights=test_shares)
    variance = np.average((errors - mean) ** 2, axis=0, weights=test_shares)
    se = np.sqrt(variance / (len(folds) - 1))
    return pd.DataFrame({"penalty": solver.penalties, "error": mean, "se": se}), folds_label


def _chosen_penalty(table: pd.DataFrame, rule: str, usable: Flags) -> int:
    """Return the place of the penalty with the least error, or of the largest within one standard error of that.

    `usable` flags the penalties whose terms leave enough rows for an ordinary fit.
    """
    errors = np.where(usable, table.error, np.inf)
    least = int(np.argmin(errors))
    if rule == "min":
        return least
    return int(np.argmax(errors <= errors[least] + table.se[least]))


def _steps(space: SelectionSpace, active: Flags, norms: Floats, penalties: Floats) -> tuple[SearchStep, ...]:
    """Return the changes from each penalty to the next, one term a step. Lower-order terms enter first, leave last."""
    problem = space.problem
    steps = []
    on = problem.locked.copy()
    for place, wanted in enumerate(active.T):
        penalty = f"a penalty of {text.number(penalties[place], 2)}"
        while True:
            leaving = np.flatnonzero(problem.removable(on) & ~wanted)
            if not len(leaving):
                break
            term = leaving[-1]
            on[term] = False
            reason = f"it shrinks to zero at {penalty}"
            steps.append(SearchStep("remove", space.names[term], math.nan, reason, space.names_of(on)))
        while True:
            entering = np.flatnonzero(problem.addable(on) & wanted)
            if not len(entering):
                break
            term = entering[np.argmax(norms[entering, place])]
            on[term] = True
            reason = f"it enters at {penalty}" if norms[term, place] else f"a term that enters at {penalty} needs it"
            steps.append(SearchStep("add", space.names[term], math.nan, reason, space.names_of(on)))
    return tuple(steps)


def reduced_folds(pool: TermPool) -> tuple[Floats, list[tuple[Flags, Flags]], str]:
    """Reduce each fold to a few rows with the same cross-products of [1 | X | y], in one pass over the data.

    Return those rows, flags for each fold's training and test rows among them, and the folds in words.
    """
    prepared = pool.prepared
    splitter = Splitter.of(pool.recipe)
    if capabilities.supports("grouped_lasso", pool):
        splitter = splitter_for(pool.design, pool.recipe)
    capabilities.require("lasso" if splitter.independent else "grouped_lasso", pool)
    assert prepared is not None
    folds = dict[int, Floats]()
    label = ""
    factor_block = partial(_fold_factors, prepared.design, prepared.rules, splitter, pool.fitter.working.shift)
    for factors, block_label in prepared.source.map(factor_block):
        if len(factors) > len(folds):
            label = block_label
        for fold, factor in factors.items():
            folds[fold] = _stacked(folds.get(fold), factor)
    fold_of = np.repeat(list(folds), [len(factor) for factor in folds.values()])
    tested = sorted(folds.keys() - {EARLY})
    pairs = [(splitter.is_training(fold_of, fold), fold_of == fold) for fold in tested]
    if len(pairs) < 2:
        raise DataError("There are too few rows, clusters or times to cross-validate the lasso; use another method.")
    return np.vstack(list(folds.values())), pairs, label


def _fold_factors(
    design: Design, rules: RowRules, splitter: Splitter, shift: Floats, block: pd.DataFrame
) -> tuple[dict[int, Floats], str]:
    """Return the triangular factor of each fold's rows in one block, and the folds in words."""
    positions = rules.positions(block)
    folds = dict[int, Floats]()
    if not len(positions):
        return folds, ""
    assigned = splitter.folds(block, positions)
    encoder = Encoder(design, block, design.columns)
    for fold in np.unique(assigned.fold_of):
        r = factor_of_rows(design, block, assigned.held_out(fold), encoder).shifted(shift).r
        folds[int(fold)] = r[r.any(axis=1)]
    return folds, assigned.label


def _stacked(rows: Floats | None, more: Floats) -> Floats:
    """Return rows with the cross-products of both arguments, reduced to a triangle once they are many."""
    both = more if rows is None else np.vstack([rows, more])
    return triangularise(both) if len(both) > 2 * both.shape[1] else both
