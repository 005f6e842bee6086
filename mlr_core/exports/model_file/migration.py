"""What format 1 did not record, worked out from what it did."""

from dataclasses import replace

from mlr_core.exports.rare_levels import DISCLOSING_LEVERAGE
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.restoring import with_unsupported_directions
from mlr_core.model.fitting.saved import Saved


def from_format_1(saved: Saved, fit: FitResult) -> Saved:
    """Add what format 1 lacks: whether the file holds a row, and the directions that its errors cannot support."""
    lone_level = any(1 in coding.counts for coding in fit.design.codings)
    leverage = saved.max_leverage_of_all or saved.max_leverage
    lone_row = fit.design.weights is None and leverage.all_terms >= DISCLOSING_LEVERAGE
    covariance = with_unsupported_directions(saved.covariance, fit)
    return replace(saved, covariance=covariance, holds_a_row=lone_level or lone_row)
