"""The folds of the rows in use, each reduced to a few rows, for a search that cross-validates inside itself."""

from functools import partial

import numpy as np
import pandas as pd

from mlr_core import capabilities
from mlr_core.errors import DataError
from mlr_core.fitting import Fitter
from mlr_core.fitting.factor import factor_of_rows, triangularise
from mlr_core.preparing import Design, Encoder, RowRules
from mlr_core.recipe import Recipe
from mlr_core.selection.folds import assign_folds
from mlr_core.values import Floats

Split = tuple[list[Floats], Floats]
"""The training folds and the held-out one, as rows with the cross-products of [1 | X | y]."""


def splits(fitter: Fitter) -> tuple[list[Split], str]:
    """Every split, and how the rows were assigned, in words."""
    prepared, recipe = fitter.prepared, fitter.recipe
    grouped = recipe.preparing.cluster or recipe.preparing.order or recipe.modelling.se == "hac"
    capabilities.require("grouped_lasso" if grouped else "lasso", fitter.source, fitter.design.absorbed)
    assert prepared is not None
    folds, label = dict[int, Floats](), ""
    work = partial(_folds_of_block, prepared.design, prepared.rules, recipe, fitter.working.shift)
    for parts, described in prepared.source.map(work):
        label = described if len(parts) > len(folds) else label
        folds |= {fold: _stacked(folds.get(fold), part) for fold, part in parts.items()}
    in_time = -1 in folds
    pairs = [
        ([part for other, part in folds.items() if (other < fold if in_time else other != fold)], folds[fold])
        for fold in sorted(folds.keys() - {-1})
    ]
    if len(pairs) < 2:
        raise DataError("There are too few rows, clusters or times to cross-validate the lasso; use another method.")
    return pairs, label


def _folds_of_block(
    design: Design, rules: RowRules, recipe: Recipe, shift: Floats, block: pd.DataFrame
) -> tuple[dict[int, Floats], str]:
    at, folds = np.arange(len(block))[rules.used(block)], dict[int, Floats]()
    if not len(at):
        return folds, ""
    assigned = assign_folds(block, at, recipe)
    encoder = Encoder(design, block, design.columns)
    for fold in np.flatnonzero(np.bincount(assigned.fold_of + 1)) - 1:
        r = factor_of_rows(design, block, at[assigned.fold_of == fold], encoder).shifted(shift).r
        folds[int(fold)] = r[r.any(axis=1)]
    return folds, assigned.label


def _stacked(rows: Floats | None, more: Floats) -> Floats:
    both = more if rows is None else np.vstack([rows, more])
    return triangularise(both) if len(both) > 2 * both.shape[1] else both
