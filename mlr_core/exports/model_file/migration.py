"""What format 1 did not record, worked out from what it did."""

from dataclasses import replace

import numpy as np

from mlr_core.data.preparing import Design
from mlr_core.exports.rare_levels import DISCLOSING_LEVERAGE
from mlr_core.model.fitting import Solution
from mlr_core.model.fitting.covariance import Covariance
from mlr_core.model.fitting.saved import Saved

# The file holds a root of the meat, whose zeros are therefore only good to the root of the rounding.
_EMPTY = 1e-6


def from_format_1(saved: Saved, design: Design, solution: Solution) -> Saved:
    lone_level = any(1 in coding.counts for coding in design.codings)
    leverage = saved.max_leverage_of_all or saved.max_leverage
    lone_row = design.weights is None and leverage.all_terms >= DISCLOSING_LEVERAGE
    return replace(saved, covariance=_with_unsupported(saved.covariance, solution), holds_a_row=lone_level or lone_row)


def _with_unsupported(covariance: Covariance, solution: Solution) -> Covariance:
    """They are the directions with no variance, unless there are too few clusters to fill the others anyway."""
    if not covariance.robust or solution.exact or not solution.columns:
        return covariance
    directions, sizes, _ = np.linalg.svd(solution.r @ covariance.root)
    empty = sizes <= _EMPTY * np.sqrt(solution.rss / solution.rows)
    if not empty.any() or (covariance.kind == "cluster" and (~empty).sum() >= covariance.df):
        return covariance
    return replace(covariance, unsupported=solution.r_inverse @ directions[:, empty])
