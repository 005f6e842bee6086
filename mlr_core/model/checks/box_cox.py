"""Box and Cox's likelihood for powers of the target, from one pass over the rows."""

from typing import NamedTuple

import numpy as np

from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import numbers_of
from mlr_core.choices.recipe import TargetTransform
from mlr_core.model.fitting import FittedRows

POWERS: dict[TargetTransform | None, float] = {None: 1.0, "sqrt": 0.5, "log": 0.0}
_GRID = np.arange(-10, 21) / 10


class BoxCox(NamedTuple):
    power: float
    """The likeliest λ, to a tenth, from −1 to 2."""
    log_likelihood: dict[TargetTransform | None, float]
    """Of the transforms on offer, up to a constant."""


@one_blas_thread()
def box_cox(rows: FittedRows) -> BoxCox | None:
    """The Box–Cox profile of the target in its own units; None unless all its values are above zero."""
    space = rows.column_space
    target = numbers_of(rows.column(rows.design.columns[-1].parts[0][0].column))
    if target.min() <= 0:
        return None
    # In units of the geometric mean the Jacobian is 1, so sums of squares compare directly.
    logs = np.log(target) - np.log(target).mean()
    squares = np.zeros(len(_GRID))
    products = np.zeros((len(space.columns), len(_GRID)))
    with np.errstate(over="ignore", invalid="ignore"):
        for place, piece in rows.pieces():
            powers = np.expm1(logs[place, None] * _GRID) / np.where(_GRID, _GRID, 1)
            powers[:, _GRID == 0] = logs[place, None]
            if not space.intercept:
                powers += np.where(_GRID, 1 / np.where(_GRID, _GRID, 1), np.log(target[0]) - logs[0])
            weighted = powers if rows.root_weights is None else powers * rows.root_weights[place, None] ** 2
            squares += np.einsum("ij,ij->j", powers, weighted)
            products += piece.cross(weighted)
        projected = space.coordinates(products)
        rss = np.nan_to_num(np.maximum(squares - np.square(projected).sum(axis=0), 1e-14 * squares), nan=np.inf)
    likelihood = dict(zip(_GRID.tolist(), (-rows.n / 2 * np.log(rss)).tolist(), strict=True))
    return BoxCox(max(likelihood, key=likelihood.__getitem__), {name: likelihood[at] for name, at in POWERS.items()})
