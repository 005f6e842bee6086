"""Box and Cox's profile likelihood for powers of the target, from one pass over the rows.

For each λ on a grid, z = (y^λ − 1)/λ, or log y at λ = 0, is regressed on the model's columns, with y in units of its
geometric mean. The log-likelihood is then −n/2 × log RSS, up to a constant.
"""

from typing import NamedTuple

import numpy as np

from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import numbers_of
from mlr_core.choices.recipe import TargetTransform
from mlr_core.model.fitting import FittedRows

POWERS: dict[TargetTransform | None, float] = {None: 1.0, "sqrt": 0.5, "log": 0.0}
_LAMBDAS = np.arange(-10, 21) / 10


class BoxCox(NamedTuple):
    """What the Box–Cox profile says of the target's powers."""

    power: float
    """The likeliest λ, to a tenth, from −1 to 2."""
    log_likelihood: dict[TargetTransform | None, float]
    """The log-likelihood of each transform on offer, up to a constant."""


@one_blas_thread()
def box_cox(rows: FittedRows) -> BoxCox | None:
    """The Box–Cox profile of the target in its own units; None unless all its values are above zero."""
    space = rows.column_space
    target_variable, _ = rows.design.columns[-1].parts[0]
    target = numbers_of(rows.column(target_variable.column))
    if target.min() <= 0:
        return None
    # In units of the geometric mean the Jacobian is 1, so sums of squares compare directly.
    logs = np.log(target) - np.log(target).mean()
    squares = np.zeros(len(_LAMBDAS))
    products = np.zeros((len(space.columns), len(_LAMBDAS)))
    is_log = _LAMBDAS == 0
    divisors = np.where(is_log, 1, _LAMBDAS)
    with np.errstate(over="ignore", invalid="ignore"):
        for place, piece in rows.pieces():
            powers = np.expm1(logs[place, None] * _LAMBDAS) / divisors
            powers[:, is_log] = logs[place, None]
            if not space.intercept:
                # Nothing could make up for the constant that the transform takes off, so it is put back.
                powers += np.where(is_log, np.log(target[0]) - logs[0], 1 / divisors)
            weighted = powers if rows.root_weights is None else powers * rows.root_weights[place, None] ** 2
            squares += np.einsum("ij,ij->j", powers, weighted)
            products += piece.cross(weighted)
        projected = space.coordinates(products)
        rss = np.maximum(squares - np.square(projected).sum(axis=0), 1e-14 * squares)
        rss = np.nan_to_num(rss, nan=np.inf)  # a power that overflows is ruled out
    likelihood = dict(zip(_LAMBDAS.tolist(), (-rows.n / 2 * np.log(rss)).tolist(), strict=True))
    likeliest = max(likelihood, key=likelihood.__getitem__)
    return BoxCox(likeliest, {name: likelihood[power] for name, power in POWERS.items()})
