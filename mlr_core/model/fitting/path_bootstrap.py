"""The paths of a mediation model, and their bootstrap, from sums of cross products.

Z holds the model's weighted columns in the order covariates, cause, mediators, and then the target. With Z = QR, every
equation of the model is in the last rows of R. A resample that takes unit u some c times has the cross products
G = Σ c Qᵤ'Qᵤ, so all resamples come from one matrix product. Taking the covariates out of G and factoring the rest as
U'U gives the resample's own last rows, U R. As G is near the identity, no digits are lost.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mlr_core import progress
from mlr_core.base.parallel import one_blas_thread, side_by_side
from mlr_core.base.values import Floats, Positions
from mlr_core.data.splitting.resampling import Resampler
from mlr_core.model.fitting.rows import FittedRows

_MOST_UNITS = 10_000
"""Pooling more units into this many moves an interval's width by about 1%, as the resampling itself does."""
_MOST_PRODUCTS = 20_000_000
"""The most cross products to hold, over all units."""
_CELLS_IN_A_BATCH = 2_000_000
_RIDGE = 1e-11
"""Lets a resample lack a rare level of a covariate, and changes nothing else."""
_LEAST_SPREAD = 1e-7
"""A cause or mediator that keeps less of its spread in a resample has no paths there."""


class Paths(NamedTuple):
    """The coefficients of a mediation model, with a row for each sample of rows."""

    a: Floats
    """From the cause to each mediator."""
    b: Floats
    """From each mediator to the target."""
    direct: Floats


class PathBootstrap:
    """A model's paths from one column through others to its target. The columns are given by their places."""

    def __init__(self, rows: FittedRows, cause: int, mediators: Sequence[int]) -> None:
        solution = rows.solution
        count = len(solution.columns)
        self._rows = rows
        self._covariates = count - 1 - len(mediators)
        # The model's own basis, with the residuals as one more direction, holds the target too.
        r = np.pad(solution.r, (0, 1))
        r[:-1, -1] = solution.r @ solution.slopes
        r[-1, -1] = np.sqrt(solution.rss)
        others = [place for place in range(count) if place != cause and place not in mediators]
        self._rotation, reordered = np.linalg.qr(r[:, [*others, cause, *mediators, count]])
        self._last_rows = reordered[self._covariates :, self._covariates :]

    @property
    def estimates(self) -> Paths:
        """The paths in the model's own rows."""
        return _paths_of(self._last_rows[None])

    @property
    def most_units(self) -> int:
        """The most units to resample. More should be pooled."""
        width = len(self._rotation)
        return min(_MOST_UNITS, _MOST_PRODUCTS // (width * (width + 1) // 2))

    def resampled(self, resampler: Resampler, resamples: int) -> Paths:
        """The paths in each resample, leaving out those in which the cause or a mediator does not vary."""
        width = len(self._rotation)
        upper = np.triu_indices(width)
        products = self._products_by_unit(resampler.units.of_row, resampler.units.count)
        places = np.empty((width, width), dtype=np.intp)
        places[upper] = places.T[upper] = np.arange(len(upper[0]))
        batch = max(_CELLS_IN_A_BATCH // max(products.shape), 1)
        starts = range(0, resamples, batch)
        draws = (resampler.counts(min(batch, resamples - start)) for start in starts)
        batches = side_by_side(lambda counts: self._last_rows_of((counts @ products).take(places, axis=1)), draws)
        with one_blas_thread():
            factors = list(progress.each(batches, "Resampling", len(starts)))
        return _paths_of(np.concatenate(factors))

    def _products_by_unit(self, unit_of: Positions, units: int) -> Floats:
        """For each unit, the upper triangle of Qᵤ'Qᵤ."""
        rows = self._rows
        upper = np.triu_indices(len(self._rotation))
        products = np.zeros((units, len(upper[0])))
        order = np.argsort(unit_of, kind="stable")
        residuals = rows.weighted_residuals[order] / np.sqrt(rows.rss)
        for place, basis in rows.basis(order):
            q = np.column_stack([basis, residuals[place]]) @ self._rotation
            of_row = unit_of[order[place]]
            starts = np.flatnonzero(np.diff(of_row, prepend=-1))
            for start, end in pairwise([*starts.tolist(), len(q)]):
                products[of_row[start]] += (q[start:end].T @ q[start:end])[upper]
        return products

    def _last_rows_of(self, gram: Floats) -> Floats:
        """The last rows of R for each of these resamples that has paths."""
        k = self._covariates
        np.einsum("rii->ri", gram)[:] += _RIDGE
        remainder = gram[:, k:, k:] - gram[:, k:, :k] @ np.linalg.solve(gram[:, :k, :k], gram[:, :k, k:])
        remainder = remainder[np.linalg.eigvalsh(remainder[:, :-1, :-1])[:, 0] > _LEAST_SPREAD]
        remainder[:, -1, -1] += 1  # no path depends on it, and a resample that fits exactly can then be factored
        return np.asarray(np.linalg.cholesky(remainder, upper=True) @ self._last_rows)


def _paths_of(factors: Floats) -> Paths:
    """The paths from triangular factors of the cause, the mediators and the target."""
    a = factors[:, 0, 1:-1] / factors[:, 0, :1]
    slopes = np.asarray(np.linalg.solve(factors[:, :-1, :-1], factors[:, :-1, -1:]), dtype=float)[:, :, 0]
    return Paths(a, slopes[:, 1:], slopes[:, 0])
