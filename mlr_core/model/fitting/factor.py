"""The triangular factor of [1 | X | y]: one pass over the rows, and every fit comes from it.

R is the triangle of a QR decomposition of the shifted, weighted columns. It comes from the Cholesky decomposition of
their cross-products where that keeps enough digits, and otherwise from Householder reflections. The factors of separate
blocks of rows merge into the factor of them all, so the rows need never be in memory together.
"""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.parallel import in_parallel, one_blas_thread
from mlr_core.base.public import Public
from mlr_core.base.values import At, Floats, numbers_of
from mlr_core.data.preparing import Design, Encoder, Prepared, RowRules
from mlr_core.data.preparing.encoding import count_of
from mlr_core.model.fitting.filtered import FilteredEncoder
from mlr_core.model.fitting.row_sample import RowSampler, joined
from mlr_core.reading import Table

# Below this much arithmetic, Householder is instant anyway.
_HOUSEHOLDER_FLOPS = 2e7
# Cholesky's error grows with the square of the condition number; this keeps about nine digits.
SAFE_CONDITION = 3e3
# LAPACK's estimate of the condition is trusted where it is this many times better than needed.
_ESTIMATE_MARGIN = 3
_SHIFT_SAMPLE_ROWS = 500
_STRETCH_ROWS = 65_536  # the rows that one thread takes at a time
_LARGEST_VALUE = 1e150
SWALLOWED_SHARE = 1e-8
"""Absorbed effects explain a column in full if they leave less than this share of its length."""


@dataclass(frozen=True, eq=False)
class Factor(Public):
    """A summary of some rows that is enough for any least-squares fit to them.

    Attributes
    ----------
    r : ndarray
        Square and upper triangular; RᵀR = AᵀWA, where A is [1 | X | y] less `shift` and W holds the weights.
    shift : ndarray
        Near each column's mean, so that large values cost no digits; 0 for the ones.
    rows : int
        The number of rows.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> import numpy as np
    >>> columns = np.array([[1.0, 0, 1], [1, 1, 3], [1, 2, 5]])
    >>> r = mlr.Factor(np.linalg.qr(columns, mode="r"), shift=np.zeros(3), rows=3).r
    >>> np.linalg.solve(r[:2, :2], r[:2, 2]).round(9).tolist()
    [1.0, 2.0]
    """

    _public = "r shift rows merge"

    r: Floats
    shift: Floats
    rows: int
    log_weights: float = 0.0
    """Σ log w, which the likelihood needs."""
    sample: pd.DataFrame | None = None
    """For data beyond memory: some of the rows, on which the prediction error is measured."""

    @cached_property
    def iterated(self) -> dict[Hashable, object]:
        """The fits to these rows that took more than the factor, by their columns. All who share it share them."""
        return {}

    @property
    def mean_weight(self) -> float:
        """The average of the rows' weights, which is 1 without any."""
        return float(self.r[0, 0] ** 2 / self.rows)

    def shifted(self, shift: Floats) -> "Factor":
        """This factor with another `shift` taken off the columns. Only the row of the ones changes."""
        r = self.r.copy()
        r[0] += r[0, 0] * (self.shift - shift)
        return replace(self, r=r, shift=shift)

    def merge(self, other: "Factor") -> "Factor":
        """Give the factor of this one's rows and another's together.

        Parameters
        ----------
        other : Factor
            A factor of the same columns.

        Returns
        -------
        Factor

        Examples
        --------
        >>> import mlr_core as mlr
        >>> import numpy as np
        >>> factor = mlr.Factor(np.eye(3), shift=np.zeros(3), rows=3)
        >>> factor.merge(factor).rows
        6
        """
        if not self.rows:
            return other
        r = _merge_triangles([self.r, other.shifted(self.shift).r])
        return Factor(r, self.shift, self.rows + other.rows, self.log_weights + other.log_weights)

    def moments(self, place: int) -> tuple[float, float]:
        """A column's mean and standard deviation, under any weights."""
        column = self.r[:, place]
        ones = self.r[0, 0]
        deviation = np.linalg.norm(column[1:]) / abs(ones) * math.sqrt(self.rows / max(self.rows - 1, 1))
        return float(self.shift[place] + column[0] / ones), float(deviation)


def triangularise(matrix: Floats) -> Floats:
    """The square R of a Householder QR, with zero rows added if the matrix is wide."""
    rows, width = matrix.shape
    r = np.zeros((width, width), order="F")
    size = min(rows, width)
    if size:
        packed, _, _ = lapack.dgeqrt(min(size, 32), matrix)
        r[:size] = np.triu(packed[:size])
    return r


def factor_of(prepared: Prepared) -> Factor:
    """The factor of all the rows in use. A column too large or too small to compute with is refused."""
    if isinstance(prepared.source, Table):
        factor = factor_of_block(prepared.design, prepared.rules, prepared.source.frame)
    else:
        factor = _factor_of_blocks(prepared)
    # A column that is too large turns itself and all later ones into NaN, so the first bad column is the one to name.
    sizes = np.abs(factor.r).max(axis=0) + np.abs(factor.shift)
    for column, size in zip(prepared.design.columns, sizes, strict=True):
        if not size < _LARGEST_VALUE or 0 < size < 1 / _LARGEST_VALUE:
            extreme = "small" if size < 1 else "large"
            raise DataError(f"{text.quoted(column.name)} is too {extreme} to compute with; give it in other units.")
    return factor if prepared.design.absorbed is None else _without_swallowed(factor, totals_of(prepared.design))


def _factor_of_blocks(prepared: Prepared) -> Factor:
    """The factor of data beyond memory. The same pass draws its `sample`, which saves reading the data again."""
    work = partial(_factor_and_sample, prepared.design, RowSampler.of(prepared))
    factor = None
    samples = []
    for block_factor, sample in prepared.source.map(work):
        factor = block_factor if factor is None else factor.merge(block_factor)
        samples.append(sample)
    assert factor is not None
    return replace(factor, sample=joined(samples))


def _factor_and_sample(design: Design, sampler: RowSampler, block: pd.DataFrame) -> tuple[Factor, pd.DataFrame]:
    return factor_of_block(design, sampler.rules, block), sampler(block)


def totals_of(design: Design) -> Floats:
    """Each column's length about its mean before absorbed effects were taken out; zeros without any."""
    absorbed = design.absorbed
    if absorbed is None:
        return np.zeros(len(design.columns))
    return absorbed.totals[[absorbed.place_of[column.parts] for column in design.columns]]


def _without_swallowed(factor: Factor, totals: Floats) -> Factor:
    """Set to zero the rounding that absorbed effects leave of a column which they explain in full."""
    r = factor.r.copy()
    swallowed = np.linalg.norm(r[1:], axis=0) <= SWALLOWED_SHARE * totals
    r[1:, swallowed] = 0
    if not r[1:, -1].any():
        raise DataError(
            "The target does not vary within the absorbed levels, so nothing is left to explain; absorb less."
        )
    return replace(factor, r=r)


def factor_of_block(design: Design, rules: RowRules, block: pd.DataFrame) -> Factor:
    """The factor of one block's rows in use."""
    return factor_of_rows(design, block, rules.used(block))


def factor_of_rows(design: Design, block: pd.DataFrame, at: At, encoder: Encoder | None = None) -> Factor:
    """The factor of the block's rows at the positions `at`.

    An `encoder` of all the design's columns over this block may be given, to save making one for every fold.
    """
    width = len(design.columns)
    rows = count_of(at, len(block))
    if not rows:
        return Factor(np.zeros((width, width)), np.zeros(width), 0)
    if design.serial:
        return _filtered_factor(design, block, at)
    if encoder is None:
        encoder = Encoder(design, block, design.columns, design.levels_in(block))
    step = math.ceil(rows / _SHIFT_SAMPLE_ROWS)
    sample = slice(None, None, step) if isinstance(at, slice) else at[::step]
    with np.errstate(all="ignore"):
        shift = encoder.matrix(sample).mean(axis=0)
    shift[[column.is_dummy for column in design.columns]] = 0
    weights = numbers_of(block[design.weights])[at] if design.weights else None

    def pieces(start: int) -> Iterator[Floats]:
        stretch = slice(start, min(start + _STRETCH_ROWS, rows))
        for place, piece in encoder.pieces(stretch if isinstance(at, slice) else at[stretch], shift):
            if weights is not None:
                piece *= np.sqrt(weights[stretch][place])[:, None]
            yield piece

    def gram(start: int) -> Floats:
        stretch = slice(start, min(start + _STRETCH_ROWS, rows))
        coded = encoder.coded_pieces(stretch if isinstance(at, slice) else at[stretch], shift)
        with np.errstate(all="ignore"):
            grams = (piece.gram(None if weights is None else weights[stretch][place]) for place, piece in coded)
            return reduce(np.add, grams)

    def householder(start: int) -> Floats:
        return _merge_triangles(map(triangularise, pieces(start)))

    starts = range(0, rows, _STRETCH_ROWS)
    r = None
    with one_blas_thread():
        if rows > 2 * width and rows * width**2 > _HOUSEHOLDER_FLOPS:
            r = cholesky_if_safe(reduce(np.add, in_parallel(gram, starts)))
        if r is None:
            r = _merge_triangles(in_parallel(householder, starts))
    log_weights = 0.0 if weights is None else float(np.log(weights).sum())
    return Factor(r, shift, rows, log_weights)


def _filtered_factor(design: Design, block: pd.DataFrame, at: At) -> Factor:
    """The factor of rows whose errors are serial, which is that of generalised least squares."""
    encoder = FilteredEncoder(design, block, design.columns, at)
    shift = np.where([column.is_dummy for column in design.columns], 0.0, encoder.means)
    matrix = encoder.matrix(at, shift)
    return Factor(triangularise(matrix), shift, len(matrix), encoder.log_weights)


def _merge_triangles(triangles: Iterable[Floats]) -> Floats:
    """The R of the matrix that has these triangles one under another."""
    return reduce(lambda r, more: np.asarray(lapack.dtpqrt(len(r), min(len(r), 32), r, more)[0]), triangles)


def cholesky_if_safe(gram: Floats) -> Floats | None:
    """R from the cross-products, several times faster than by Householder; None if too few digits would be right."""
    if not (np.isfinite(gram).all() and gram.any()):
        return None
    # A level that this block lacks is a column of zeros, and its factor is zeros too.
    present = np.flatnonzero(np.diag(gram))
    norms = np.sqrt(np.diag(gram)[present])
    correlations = gram[np.ix_(present, present)] / norms / norms[:, None]
    scaled, failed = lapack.dpotrf(correlations)
    if failed:
        return None
    # LAPACK's quick estimate overstates the condition number. The true one is worked out only where that leaves a
    # doubt.
    reciprocal, _ = lapack.dpocon(scaled, np.abs(correlations).sum(axis=0).max())
    if reciprocal * SAFE_CONDITION**2 < _ESTIMATE_MARGIN and np.linalg.cond(scaled) > SAFE_CONDITION:
        return None
    r = np.zeros_like(gram, order="F")
    r[np.ix_(present, present)] = scaled * norms
    return r


def packed_r(tall: Floats) -> Floats:
    """The R of a QR decomposition, with LAPACK's working left below the diagonal.

    It calls LAPACK directly, as NumPy's wrapper costs more than the arithmetic on a term's few columns.
    """
    return np.asarray(lapack.dgeqrf(tall)[0][: tall.shape[1]])
