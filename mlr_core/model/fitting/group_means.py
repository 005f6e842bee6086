"""The means of a design's columns within a group of rows, under any weights."""

import numpy as np

from mlr_core.base.errors import ChoiceError
from mlr_core.base.values import Floats, numbers_of
from mlr_core.data import capabilities
from mlr_core.data.preparing import Design, Encoder
from mlr_core.model.fitting.pool import TermPool
from mlr_core.model.fitting.result import FitResult


def cross_products(fit: FitResult, pool: TermPool, places: list[int]) -> tuple[Floats, Floats]:
    """The weighted cross-products of the design's columns at these places with all its columns, and their shifts.

    Each column is less its shift. The first is the column of ones, and the last is the target.
    """
    factor = fit.factor
    design = fit.design
    if design.absorbed is None:
        return factor.r[:, places].T @ factor.r, factor.shift
    # The factor holds only what the absorbed effects leave, so this goes back to the rows.
    if pool.prepared is None:
        raise ChoiceError("With fixed effects a gap needs the rows, and this model was opened without them; open them.")
    frame = capabilities.frame_for("absorbing", pool.prepared.source)
    used = pool.prepared.rules.used(frame)
    weights = numbers_of(frame[design.weights])[used] if design.weights else None
    products = np.zeros((len(places), len(design.columns)))
    for place, piece in Encoder(design, frame, design.columns).pieces(used, factor.shift):
        chosen = piece[:, places] if weights is None else piece[:, places] * weights[place, None]
        products += chosen.T @ piece
    return products, factor.shift


def offset_names(design: Design) -> list[str]:
    """The columns whose effects add to a prediction without a coefficient."""
    return design.absorbed.columns if design.absorbed else []
