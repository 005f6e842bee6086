"""The lasso as a selector of whole terms. Cross-validation picks the penalty; an ordinary fit follows.

Each term's columns are made orthonormal, after taking out its parts, and penalised together (the group lasso). So the
choice does not depend on units, origins or reference levels, and with only numbers it is the usual standardised lasso.
"""

import math

import numpy as np
import pandas as pd

from mlr_core import progress, text
from mlr_core.fitting.solution import RANK_TOLERANCE
from mlr_core.selection.lasso.solver import GroupLasso
from mlr_core.selection.lasso.splits import splits
from mlr_core.selection.moves import Subset
from mlr_core.selection.problem import Problem, squares, units_of
from mlr_core.selection.result import SearchStep, Selection
from mlr_core.selection.space import SearchSpace
from mlr_core.values import Flags, Floats, Positions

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
        return Selection(search, space.fitter, start, (), "Stopped: no term that is free can explain anything.", notes)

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
    return Selection(search, space.fitter, start, steps, ending, notes, penalties=table)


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
    pairs, described = splits(space.fitter)
    coding = coding / units_of(space.fitter)[:, None]
    whole = space.fitter.factor.r[0, 0] ** 2
    parts = {id(part): part for training, test in pairs for part in (*training, test)}
    coded = {key: part @ coding for key, part in parts.items()}
    errors, shares = [], []
    for training, test in progress.each(pairs, "Cross-validating the lasso"):
        ones, rows = (
            np.concatenate([part[:, 0] for part in training]),
            np.vstack([coded[id(part)] for part in training]),
        )
        means = ones @ rows / squares(ones) if space.fitter.intercept else np.zeros(rows.shape[1])
        rows = (rows - np.outer(ones, means)) * math.sqrt(whole / squares(ones))
        slopes = solver.fit(rows[:, :-1], rows[:, -1], _FOLD_TOLERANCE)
        unseen = coded[id(test)] - np.outer(test[:, 0], means)
        shares.append(squares(test[:, 0]) / whole)
        errors.append(squares(unseen[:, -1] - slopes.T @ unseen[:, :-1].T) / shares[-1])
    mean = np.average(errors, axis=0, weights=shares)
    se = np.sqrt(np.average((errors - mean) ** 2, axis=0, weights=shares) / (len(pairs) - 1))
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
