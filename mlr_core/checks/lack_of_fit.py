"""Lack of fit: do rows with the same settings agree with each other better than with the model?"""

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.checks.result import Test
from mlr_core.fitting import FittedRows
from mlr_core.preparing.encoding import labels_for, level_codes, numbers_for
from mlr_core.values import Positions


def lack_of_fit(rows: FittedRows) -> Test | None:
    """None without replicates, or where the model already has a coefficient for every setting."""
    solution, settings = rows.solution, _settings(rows)
    distinct = int(settings.max()) + 1
    df, df_pure = distinct - len(solution.columns), solution.rows - distinct
    if df < 1 or df_pure < 1:
        return None
    weights = np.ones(solution.rows) if rows.root_weights is None else rows.root_weights**2
    means = np.bincount(settings, weights * rows.residuals) / np.bincount(settings, weights)
    pure = float(weights @ (rows.residuals - means[settings]) ** 2)
    if pure <= 1e-20 * solution.rss:  # the replicates are copies
        return None
    f = max(solution.rss - pure, 0) / df / (pure / df_pure)
    return Test("lack_of_fit", "Lack of fit", f"F({df}, {df_pure})", f, float(special.fdtrc(df, df_pure, f)))


def _settings(rows: FittedRows) -> Positions:
    """Each row's number among the distinct values of the model's variables, told apart by a 64-bit hash."""
    design, key = rows.design, np.zeros(rows.solution.rows, dtype=np.uint64)
    variables = dict.fromkeys(part.base for column in rows.solution.columns for part, _ in column.parts)
    for coding in sorted((design.coding_of[each] for each in variables), key=lambda each: bool(each.levels)):
        fill = design.input_of[coding.variable.column].fill
        if coding.levels:
            bits = level_codes(coding, labels_for(coding.variable, rows.block, fill))[rows.at].astype(np.uint64)
        else:
            bits = (numbers_for(coding, rows.block, fill)(rows.at) + 0.0).view(np.uint64)  # −0 is 0
        key = pd.util.hash_array(key + bits)
        if np.diff(np.sort(key)).all():  # measured values settle it within a column or two
            return np.arange(len(key))
    return pd.factorize(key)[0]
