"""Least squares on a series under several kinds of serial errors at once, from cross-products that are kept.

The columns that a search holds are filtered and multiplied only once. The Cholesky factor of their cross-products
leaves the Schur complement of the candidates and the target, from which each candidate's fit takes a few operations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlr_core.base.values import Floats, Positions
from mlr_core.data.series import SerialErrors

_RIDGE = 1e-11
"""Added to cross-products of length 1, so that a term which repeats others is merely useless."""


class Fits(NamedTuple):
    """The fits with each candidate (rows) under each kind of errors (columns)."""

    widths: Positions
    """For each candidate, the number of coefficients."""
    log_rss: Floats
    log_determinant: Floats
    """Of the columns' cross-products."""
    last_effect: Floats
    """The target's coordinate along what is new in the candidate's last column, over the root of the RSS."""


class CrossProducts:
    """Fits any of the columns that it is given, each an array with a row for each row of a sample."""

    def __init__(
        self, serials: Sequence[SerialErrors], kept: Positions | slice, gaps: Floats, root_weights: Floats
    ) -> None:
        self._serials = serials
        self._kept = kept
        self._gaps = gaps
        self._root_weights = root_weights[:, None]
        self.log_scales = np.array([np.log(serial.row_scales(gaps)).sum() for serial in serials])
        self._columns = self._filtered(self._root_weights)
        """The held columns as (filters, columns, rows). The intercept is the first, and there is room for more."""
        self._gram = self._columns @ self._columns.mT
        self._places: dict[int, tuple[Floats, range]] = {}
        """By the identity of each held array: the array, which keeps that identity its own, and its places."""

    def _filtered(self, weighted: Floats) -> Floats:
        return np.array([serial.filtered(weighted, self._gaps).T for serial in self._serials])

    def _prepared(self, blocks: Sequence[Floats]) -> Floats:
        """Some arrays side by side: centred, weighted and filtered."""
        values = np.concatenate([block.T for block in blocks]).T[self._kept]
        return self._filtered((values - values.mean(axis=0)) * self._root_weights)

    def _hold(self, blocks: Sequence[Floats]) -> list[int]:
        """Keep the arrays that are new, and return the places of all their columns."""
        if new := [block for block in blocks if id(block) not in self._places]:
            start = end = self._gram.shape[1]
            for block in new:
                self._places[id(block)] = block, range(end, end := end + block.shape[1])
            if end > self._columns.shape[1]:
                held = self._columns[:, :start]
                self._columns = np.empty((len(held), end + end // 2, held.shape[2]))
                self._columns[:, :start] = held
            self._columns[:, start:end] = self._prepared(new)
            products = self._columns[:, start:end] @ self._columns[:, :end].mT
            self._gram = _bordered(self._gram, products[:, :, :start], products[:, :, start:])
        return [place for block in blocks for place in self._places[id(block)][1]]

    def _gram_of(self, held: Sequence[Floats], tried: Sequence[Floats], target: Floats, recurring: bool) -> Floats:
        """The cross-products of the intercept and these arrays, in this order."""
        if recurring or not tried:
            order = np.array([0, *self._hold([*held, *tried, target])])
            return self._gram[:, order[:, None], order]
        *places, at_target = 0, *self._hold([*held, target])
        order = np.array([at_target, *places])
        columns = self._prepared(tried)
        cross = columns @ self._columns[:, : self._gram.shape[1]].mT
        gram = _bordered(self._gram[:, order[:, None], order], cross[:, :, order], columns @ columns.mT)
        return np.roll(gram, -1, axis=(1, 2))

    def fits(
        self, held: Sequence[Floats], candidates: Sequence[Floats | None], target: Floats, recurring: bool
    ) -> Fits:
        """Regress the target on an intercept, the held arrays and each candidate in turn.

        Candidates that are `recurring` are held too, which pays only for a few.
        """
        widths = np.array([0 if each is None else each.shape[1] for each in candidates])
        gram = self._gram_of(held, [each for each in candidates if each is not None], target, recurring)
        lengths = np.sqrt(gram.diagonal(axis1=1, axis2=2)).clip(min=1e-150)
        lower = np.linalg.cholesky(gram / lengths[:, :, None] / lengths[:, None, :] + _RIDGE * np.eye(gram.shape[1]))
        lower *= lengths[:, :, None]
        k = gram.shape[1] - int(widths.sum()) - 1
        factors = _factor_of_each(lower[:, k:, k:], widths)
        pivots = factors.diagonal(axis1=2, axis2=3)
        of_held = np.log(lower.diagonal(axis1=1, axis2=2)[:, :k]).sum(axis=1)
        log_determinant = 2 * (of_held + np.log(pivots[:, :, :-1]).sum(axis=2))
        return Fits(k + widths, 2 * np.log(pivots[:, :, -1]), log_determinant, factors[:, :, -1, -2] / pivots[:, :, -1])


def _bordered(gram: Floats, cross: Floats, corner: Floats) -> Floats:
    """Symmetric matrices with further rows and columns."""
    return np.concatenate([np.concatenate([gram, cross.mT], axis=2), np.concatenate([cross, corner], axis=2)], axis=1)


def _factor_of_each(root: Floats, widths: Positions) -> Floats:
    """The Cholesky factor of each candidate with the target, as (candidates, filters, columns, columns).

    `root` is that of all the candidates with the target. Narrow ones get leading columns of an identity matrix, so
    that one call factors them all.
    """
    filters, size, _ = root.shape
    widest = max(int(widths.max()), 1)
    products = _bordered(root @ root.mT, np.zeros((filters, widest, size)), np.tile(np.eye(widest), (filters, 1, 1)))
    steps = np.arange(widest)
    own = np.cumsum(widths)[:, None] - widest + steps
    places = np.where(steps >= widest - widths[:, None], own, size + steps)
    places = np.column_stack([places, np.full(len(widths), size - 1)])
    return np.asarray(np.linalg.cholesky(products[:, places[:, :, None], places[:, None, :]].swapaxes(0, 1)))
