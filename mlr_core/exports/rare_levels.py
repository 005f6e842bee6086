"""Levels so rare that a shared model says something about single rows."""

from itertools import accumulate, compress

import numpy as np

from mlr_core import text
from mlr_core.model import Model
from mlr_core.preparing import Coding
from mlr_core.recipe import Recipe

FEWEST_ROWS = 5
RISK = f"Some levels have under {FEWEST_ROWS} rows, so the shared model can give away those rows' values"
WAY_OUT = "If the data is private, merge them or take their terms out first."
_MOST_NAMED = 20


def _rare(model: Model, all_candidates: bool) -> list[Coding]:
    codings = (model.design if all_candidates else model.own_design).codings
    return [coding for coding in codings if min(coding.counts, default=FEWEST_ROWS) < FEWEST_ROWS]


def rare_levels(model: Model, all_candidates: bool = False) -> dict[str, dict[str, int]]:
    """By variable and level, the rows of each level that has under five."""
    return {
        coding.variable.name: {
            level: rows for level, rows in zip(coding.levels, coding.counts, strict=True) if rows < FEWEST_ROWS
        }
        for coding in _rare(model, all_candidates)
    }


def _rare_flags(model: Model, all_candidates: bool) -> list[str]:
    """Columns of zeros and ones, and pairs of levels, that single out a few rows. Weights hide the count."""
    design, factor = model.design, model.factor
    if design.weights is not None:
        return []
    r = factor.shifted(np.zeros_like(factor.shift)).r
    sums, squares = r[:, 0] @ r, np.einsum("ij,ij->j", r, r)
    rarer = np.minimum(sums, factor.rows - sums).round()
    few = np.isclose(sums, squares) & (rarer > 0) & (rarer < FEWEST_ROWS)
    shared = design.columns[1:-1] if all_candidates else model.columns
    return [
        column.name
        for column in compress(design.columns, few)
        if column in shared and (len(column.parts) > 1 or column.parts[0][1] is None)
    ]


def rare_names(model: Model, all_candidates: bool = False) -> list[str]:
    """A phrase for each variable: '“Ely” and “Rye” of “town”'."""
    rare, flags = rare_levels(model, all_candidates), _rare_flags(model, all_candidates)
    phrases = [f"{text.names(levels, most=_MOST_NAMED)} of {text.quoted(name)}" for name, levels in rare.items()]
    return phrases + [text.names(flags, most=_MOST_NAMED)] * bool(flags)


def rare_levels_note(model: Model, all_candidates: bool = False) -> str | None:
    phrases = rare_names(model, all_candidates)
    return f"{RISK}: {'; '.join(phrases)}. {WAY_OUT}" if phrases else None


def merged(model: Model, all_candidates: bool = False) -> Recipe:
    """The model's recipe, with rare levels pooled into one that is not rare itself.

    Where that takes every level, the column drops out. Months and weekdays cannot be pooled.
    """
    recipe = model.recipe
    for coding in _rare(model, all_candidates):
        if not coding.variable.function.levels:
            column = coding.variable.column
            recipe = recipe.with_rule(
                column, merge_below=max(_threshold(coding), recipe.preparing.rule(column).merge_below)
            )
    return recipe


def _threshold(coding: Coding) -> int:
    counts = sorted(coding.counts)
    enough = (rows for rows, pooled in zip(counts, accumulate(counts), strict=True) if pooled >= FEWEST_ROWS)
    return max(FEWEST_ROWS, next(enough, counts[-1]) + 1)
