"""Rows of the design matrix in which a category stays a code. Sums by code and look-ups replace its dummies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas

from mlr_core.base.values import Floats, Positions


class ColumnLayout(NamedTuple):
    """Which columns of the design matrix are built as numbers, and which are each category's dummies."""

    width: int
    dense: Positions
    groups: tuple[Positions, ...]

    @property
    def dummies(self) -> Positions:
        return np.concatenate([np.empty(0, dtype=np.intp), *self.groups])

    def spread(self, values: Floats) -> Floats:
        """Values by column, rearranged to one row for each code of each group.

        A group's last code has no dummy, so is zero.
        """
        zero = np.zeros((1, *values.shape[1:]))
        return np.concatenate([part for group in self.groups for part in (values[group], zero)])

    @property
    def starts(self) -> Positions:
        """Where each group's codes start among the rows of `spread`, followed by their total."""
        return np.cumsum([0, *(len(group) + 1 for group in self.groups)])


class Norm:
    """The squared length ‖x @ root‖² of a row x, prepared so that its dummies cost only look-ups."""

    def __init__(self, layout: ColumnLayout, root: Floats) -> None:
        self.dense = root[layout.dense]
        self.linked = np.empty((0, 0))
        self.among = np.empty((0, 0))
        if layout.groups:
            # Turned so that the dense columns reach only the first few directions.
            turn, _ = np.linalg.qr(self.dense.T, mode="complete")
            few = min(self.dense.shape)
            turned = layout.spread(root) @ turn
            self.dense = self.dense @ turn[:, :few]
            self.linked = np.ascontiguousarray(turned[:, :few])
            self.among = turned[:, few:] @ turned[:, few:].T


@dataclass(frozen=True, eq=False)
class CodedRows:
    """Some rows of the design matrix X, with each large category as one code a row instead of its dummies."""

    layout: ColumnLayout
    dense: Floats
    """In Fortran order, shifted. A row with a level that the model has not seen has NaN here, or in `unknown`."""
    codes: Sequence[Positions]
    """For each group, which of its dummies is 1."""
    unknown: Positions

    def __len__(self) -> int:
        return len(self.dense)

    def column(self, place: int) -> Floats:
        """The values of one column that is not a dummy."""
        return self.dense[:, int(np.searchsorted(self.layout.dense, place))]

    @cached_property
    def _indicators(self) -> Any:
        """A sparse matrix with a column for each code of each group, which is 1 where a row has that code."""
        from scipy import sparse

        starts = self.layout.starts
        count = len(self.codes)
        indices = np.empty((len(self), count), dtype=np.int32)
        for column, codes, start in zip(indices.T, self.codes, starts, strict=False):
            np.add(codes, start, out=column, casting="unsafe")
        pointers = np.arange(0, indices.size + 1, count, dtype=np.int32)
        return sparse.csr_array((np.ones(indices.size), indices.ravel(), pointers), (len(self), starts[-1]))

    def times(self, values: Floats) -> Floats:
        """The product X @ values."""
        product = self.dense @ values[self.layout.dense]
        for group, codes in zip(self.layout.groups, self.codes, strict=True):
            product += np.concatenate([values[group], np.zeros((1, *values.shape[1:]))]).take(codes, axis=0)
        product[self.unknown] = np.nan
        return product

    def cross(self, vectors: Floats) -> Floats:
        """The product Xᵀ @ vectors, where the vectors have an entry for each row."""
        product = np.empty((self.layout.width, vectors.shape[1]))
        product[self.layout.dense] = self.dense.T @ vectors
        if self.codes:
            product[self.layout.dummies] = self._by_dummy(vectors)
        return product

    def _by_dummy(self, vectors: Floats) -> Floats:
        sums = self._indicators.T @ np.ascontiguousarray(vectors)
        return np.asarray(np.delete(sums, self.layout.starts[1:] - 1, axis=0))

    def gram(self, weights: Floats | None = None) -> Floats:
        """The cross-product matrix XᵀWX, with the dummies' part from counts."""
        layout = self.layout
        roots = None if weights is None else np.sqrt(weights)[:, None]
        scaled = self.dense if roots is None else self.dense * roots
        if not self.codes:
            return scaled.T @ scaled
        gram = np.zeros((layout.width, layout.width))
        gram[np.ix_(layout.dense, layout.dense)] = scaled.T @ scaled
        linked = self._by_dummy(scaled if roots is None else np.multiply(scaled, roots, order="C"))
        gram[np.ix_(layout.dummies, layout.dense)], gram[np.ix_(layout.dense, layout.dummies)] = linked, linked.T
        groups = list(zip(layout.groups, self.codes, strict=True))
        for group, codes in groups:
            gram[group, group] = np.bincount(codes, weights, len(group) + 1)[:-1]
        for (one, its), (other, theirs) in combinations(groups, 2):
            shape = len(one) + 1, len(other) + 1
            counts = np.bincount(its * shape[1] + theirs, weights, shape[0] * shape[1]).reshape(shape)[:-1, :-1]
            gram[np.ix_(one, other)], gram[np.ix_(other, one)] = counts, counts.T
        return gram

    def squares(self, norm: Norm) -> Floats:
        """Each row's squared length ‖x @ root‖², such as its leverage."""
        if not self.codes:
            turned = self.dense @ norm.dense
            return np.asarray(np.einsum("ij,ij->i", turned, turned))
        turned = self._indicators @ norm.linked
        if turned.size:
            turned = blas.dgemm(1.0, norm.dense, self.dense, 1.0, turned.T, trans_a=1, trans_b=1, overwrite_c=1).T
        squares = np.einsum("ij,ij->i", turned, turned)
        starts = self.layout.starts
        groups = [(slice(start, end), codes) for start, end, codes in zip(starts, starts[1:], self.codes, strict=False)]
        for own, codes in groups:
            squares += np.diag(norm.among)[own].take(codes)
        for (one, its), (other, theirs) in combinations(groups, 2):
            squares += (2 * norm.among[one, other]).take(its * (other.stop - other.start) + theirs)
        squares[self.unknown] = np.nan
        return np.asarray(squares.clip(min=0))
