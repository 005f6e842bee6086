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
from mlr_core.analysis.selection.moves import Subset
from mlr_core.analysis.selection.problem import Problem, squares, units_of
from mlr_core.analysis.selection.result import SearchStep, Selection
from mlr_core.analysis.selection.space import SearchSpace
from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.data import capabilities
from mlr_core.data.preparing import Design, Encoder, RowRules
from mlr_core.data.splitting import EARLY, Splitter
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.factor import factor_of_rows, triangularise
from mlr_core.model.fitting.solution import RANK_TOLERANCE

_PENALTIES = 50
_TOLERANCE, _FOLD_TOLERANCE = 1e-4, 1e-2


def lasso(space: SearchSpace) -> Selection:
    search, problem = space.search, space.problem
    start, notes = space.named(problem.locked), tuple(space.errors_ignored("The lasso"))
    coding, widths = _standardising(problem)
    present = widths > 0
    weights = np.where(problem.locked, 0, np.sqrt(widths))[present]
    penalties = _penalties(space, coding, widths)
    if not len(penalties):
        return Selection(search, space.pool, start, (), "Stopped: no term that is free can explain anything.", notes)

    solver, coded = GroupLasso(widths[present], weights, penalties), problem.factor @ coding
    lengths = np.zeros((len(widths), len(penalties)))
    lengths[present] = solver.lengths(solver.fit(coded[:, :-1], coded[:, -1], _TOLERANCE))
    active = (lengths > 0) | problem.locked[:, None]
    active |= problem.needs[problem.compound].T @ active[problem.compound]
    table, folds = _cross_validated(space, solver, coding)
    table.insert(1, "terms", active.sum(axis=0))
    chosen = _chosen(table, search.penalty, usable=problem.base + widths @ active < space.rows)
    table["chosen"] = table.index == chosen

    idle = Subset(problem, active[:, chosen]).drop_idle()
    steps = _steps(space, active[:, : chosen + 1] & ~idle[:, None], lengths, penalties)
    rule = "is within one standard error of the least" if search.penalty == "1se" else "is the least"
    ending = (
        f"Stopped at a penalty of {text.number(penalties[chosen], 2)}, the largest whose cross-validated error "
        f"{rule} ({folds}). The terms are then fitted as usual, without shrinking."
    )
    return Selection(search, space.pool, start, steps, ending, notes, penalties=table)


def _standardising(problem: Problem) -> tuple[Floats, Positions]:
    """The map from the problem's columns to the lasso's, the target last; and each term's number of those."""
    factor, blocks = problem.factor, []
    for term, group in enumerate(problem.groups):
        block = np.zeros((factor.shape[1], len(group)))
        block[group, np.arange(len(group))] = 1
        if len(parts := np.unique(problem.columns_of(problem.needs[term])[1])):
            block[parts] -= np.linalg.lstsq(factor[:, parts], factor[:, group], rcond=RANK_TOLERANCE)[0]
        used = np.union1d(group, parts)
        _, values, rotation = np.linalg.svd(factor[:, used] @ block[used], full_matrices=False)
        real = values > RANK_TOLERANCE
        blocks.append(block @ rotation[real].T / values[real])
    target = np.zeros((factor.shape[1], 1))
    target[-1] = 1 / np.linalg.norm(problem.target)
    return np.hstack([*blocks, target]), np.array([block.shape[1] for block in blocks], dtype=np.intp)


def _penalties(space: SearchSpace, coding: Floats, widths: Positions) -> Floats:
    """From where the first term enters to well below where noise would."""
    problem = space.problem
    pull = problem.leftover(problem.locked)[0][-1] @ problem.factor @ coding
    owner = np.repeat(np.arange(len(widths)), widths)
    entry = np.bincount(owner, pull[:-1] ** 2, len(widths)) / np.maximum(widths, 1)
    top = math.sqrt(entry.max() / squares(problem.target))
    if top < 1e-9:
        return np.empty(0)
    rss, size = space.full_fit
    noise = math.sqrt(rss / squares(problem.target) / space.rows)
    lowest = 0.01 * top if size >= space.rows else np.clip(0.1 * noise, 1e-7 * top, 0.01 * top)
    return np.geomspace(top * 1.001, lowest, _PENALTIES)


def _cross_validated(space: SearchSpace, solver: GroupLasso, coding: Floats) -> tuple[pd.DataFrame, str]:
    """Each penalty's mean squared error on rows that were left out, as a share of the target's variance."""
    reduced, folds, described = reduced_folds(space.pool)
    ones, coded = reduced[:, 0], reduced @ (coding / units_of(space.pool)[:, None])
    errors, shares = [], []
    for training, test in progress.each(folds, "Cross-validating the lasso"):
        share, test_share = squares(ones[training]) / squares(ones), squares(ones[test]) / squares(ones)
        rows = coded[training]
        means = ones[training] @ rows / squares(ones[training]) if space.pool.intercept else np.zeros(rows.shape[1])
        rows = (rows - np.outer(ones[training], means)) / math.sqrt(share)
        slopes = solver.fit(rows[:, :-1], rows[:, -1], _FOLD_TOLERANCE)
        unseen = coded[test] - np.outer(ones[test], means)
        errors.append(squares(unseen[:, -1] - slopes.T @ unseen[:, :-1].T) / test_share)
        shares.append(test_share)
    mean = np.average(errors, axis=0, weights=shares)
    se = np.sqrt(np.average((errors - mean) ** 2, axis=0, weights=shares) / (len(folds) - 1))
    return pd.DataFrame({"penalty": solver.penalties, "error": mean, "se": se}), described


def _chosen(table: pd.DataFrame, rule: str, usable: Flags) -> int:
    """`usable` are the penalties whose terms leave rows for an ordinary fit."""
    errors = np.where(usable, table.error, np.inf)
    least = int(np.argmin(errors))
    return least if rule == "min" else int(np.argmax(errors <= errors[least] + table.se[least]))


def _steps(space: SearchSpace, active: Flags, lengths: Floats, penalties: Floats) -> tuple[SearchStep, ...]:
    """The changes from one penalty to the next, one term at a time; parts come in first and leave last."""
    problem, steps = space.problem, []
    on = problem.locked.copy()
    for place, wanted in enumerate(active.T):
        penalty = f"a penalty of {text.number(penalties[place], 2)}"
        while (leaving := np.flatnonzero(problem.removable(on) & ~wanted)).size:
            on[leaving[-1]] = False
            reason = f"it shrinks to zero at {penalty}"
            steps.append(SearchStep("remove", space.names[leaving[-1]], math.nan, reason, space.named(on)))
        while (entering := np.flatnonzero(problem.addable(on) & wanted)).size:
            term = entering[np.argmax(lengths[entering, place])]
            on[term] = True
            reason = f"it enters at {penalty}" if lengths[term, place] else f"a term that enters at {penalty} needs it"
            steps.append(SearchStep("add", space.names[term], math.nan, reason, space.named(on)))
    return tuple(steps)


def reduced_folds(pool: TermPool) -> tuple[Floats, list[tuple[Flags, Flags]], str]:
    """A few rows with each fold's cross-products of [1 | X | y]; which train and which test; and the folds in words."""
    prepared, splitter = pool.prepared, Splitter.of(pool.recipe)
    capabilities.require("lasso" if splitter.independent else "grouped_lasso", pool)
    assert prepared is not None
    folds, label = dict[int, Floats](), ""
    work = partial(_folds_of_block, prepared.design, prepared.rules, splitter, pool.fitter.working.shift)
    for parts, described in prepared.source.map(work):
        label = described if len(parts) > len(folds) else label
        folds |= {fold: _stacked(folds.get(fold), part) for fold, part in parts.items()}
    fold_of = np.repeat(list(folds), [len(part) for part in folds.values()])
    tested = sorted(folds.keys() - {EARLY})
    pairs = [(splitter.is_training(fold_of, fold), fold_of == fold) for fold in tested]
    if len(pairs) < 2:
        raise DataError("There are too few rows, clusters or times to cross-validate the lasso; use another method.")
    return np.vstack(list(folds.values())), pairs, label


def _folds_of_block(
    design: Design, rules: RowRules, splitter: Splitter, shift: Floats, block: pd.DataFrame
) -> tuple[dict[int, Floats], str]:
    at, folds = rules.positions(block), dict[int, Floats]()
    if not len(at):
        return folds, ""
    assigned = splitter.folds(block, at)
    encoder = Encoder(design, block, design.columns)
    for fold in np.unique(assigned.fold_of):
        r = factor_of_rows(design, block, assigned.held_out(fold), encoder).shifted(shift).r
        folds[int(fold)] = r[r.any(axis=1)]
    return folds, assigned.label


def _stacked(rows: Floats | None, more: Floats) -> Floats:
    both = more if rows is None else np.vstack([rows, more])
    return triangularise(both) if len(both) > 2 * both.shape[1] else both
