"""The triangular factor of [1 | X | y]: one pass over the rows, and every fit comes from it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.parallel import in_parallel, one_blas_thread
from mlr_core.base.values import At, Floats, numbers_of
from mlr_core.data.preparing import Design, Encoder, Prepared, RowRules
from mlr_core.data.preparing.encoding import count_of

# Below this much arithmetic, Householder is instant anyway.
_HOUSEHOLDER_FLOPS = 2e7
# Cholesky's error grows with the square of the condition number; this keeps about nine digits.
SAFE_CONDITION = 3e3
_ESTIMATE_MARGIN = 3
_SHIFT_SAMPLE_ROWS = 500
_STRETCH_ROWS = 65_536
_LARGEST_VALUE = 1e150
SWALLOWED_SHARE = 1e-8


@dataclass(frozen=True, eq=False)
class Factor:
    r: Floats
    """Square and upper triangular; RᵀR = AᵀWA, where A is [1 | X | y] less `shift` and W holds the weights."""
    shift: Floats
    """Near each column's mean, so that large values cost no digits; 0 for the ones."""
    rows: int
    log_weights: float = 0.0
    """Σ log w, which the likelihood needs."""

    @property
    def mean_weight(self) -> float:
        """The average of the rows' weights, which is 1 without any."""
        return float(self.r[0, 0] ** 2 / self.rows)

    def shifted(self, shift: Floats) -> "Factor":
        """The same factor about another origin. Only the row of the ones changes."""
        r = self.r.copy()
        r[0] += r[0, 0] * (self.shift - shift)
        return replace(self, r=r, shift=shift)

    def merge(self, other: "Factor") -> "Factor":
        """The factor of both sets of rows."""
        if not self.rows:
            return other
        r = _stacked([self.r, other.shifted(self.shift).r])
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
    if size := min(rows, width):
        packed, _, _ = lapack.dgeqrt(min(size, 32), matrix)
        r[:size] = np.triu(packed[:size])
    return r


def factor_of(prepared: Prepared) -> Factor:
    """Each block's factor, merged."""
    factor = reduce(Factor.merge, prepared.source.map(partial(factor_of_block, prepared.design, prepared.rules)))
    # Householder overflows to NaN from the first such column on.
    sizes = np.abs(factor.r).max(axis=0) + np.abs(factor.shift)
    for column, size in zip(prepared.design.columns, sizes, strict=True):
        if not size < _LARGEST_VALUE or 0 < size < 1 / _LARGEST_VALUE:
            extreme = "small" if size < 1 else "large"
            raise DataError(f"{text.quoted(column.name)} is too {extreme} to compute with; give it in other units.")
    return factor if prepared.design.absorbed is None else _without_swallowed(factor, totals_of(prepared.design))


def totals_of(design: Design) -> Floats:
    """Each column's length about its mean before absorbed effects were taken out; zeros without any."""
    if (absorbed := design.absorbed) is None:
        return np.zeros(len(design.columns))
    return absorbed.totals[[absorbed.place_of[column.parts] for column in design.columns]]


def _without_swallowed(factor: Factor, totals: Floats) -> Factor:
    """What the effects leave of a column that they explain is rounding, which must not pass for variation."""
    r = factor.r.copy()
    r[1:, np.linalg.norm(r[1:], axis=0) <= SWALLOWED_SHARE * totals] = 0
    if not r[1:, -1].any():
        raise DataError(
            "The target does not vary within the absorbed levels, so nothing is left to explain; absorb less."
        )
    return replace(factor, r=r)


def factor_of_block(design: Design, rules: RowRules, block: pd.DataFrame) -> Factor:
    return factor_of_rows(design, block, rules.used(block))


def factor_of_rows(design: Design, block: pd.DataFrame, at: At, encoder: Encoder | None = None) -> Factor:
    """`encoder` is that of all the design's columns over this block, to save making it for every fold."""
    width = len(design.columns)
    if not (rows := count_of(at, len(block))):
        return Factor(np.zeros((width, width)), np.zeros(width), 0)
    encoder = encoder or Encoder(design, block, design.columns, design.levels_in(block))
    step = math.ceil(rows / _SHIFT_SAMPLE_ROWS)
    with np.errstate(all="ignore"):
        shift = encoder.matrix(slice(None, None, step) if isinstance(at, slice) else at[::step]).mean(axis=0)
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
            return reduce(
                np.add, (piece.gram(None if weights is None else weights[stretch][place]) for place, piece in coded)
            )

    starts = range(0, rows, _STRETCH_ROWS)
    r = None
    with one_blas_thread():
        if rows > 2 * width and rows * width**2 > _HOUSEHOLDER_FLOPS:
            r = _cholesky_if_safe(reduce(np.add, in_parallel(gram, starts)))
        if r is None:
            r = _stacked(in_parallel(lambda start: _stacked(map(triangularise, pieces(start))), starts))
    return Factor(r, shift, rows, 0.0 if weights is None else float(np.log(weights).sum()))


def _stacked(triangles: Iterable[Floats]) -> Floats:
    """The R of triangles set one under another."""
    return reduce(lambda r, more: np.asarray(lapack.dtpqrt(len(r), min(len(r), 32), r, more)[0]), triangles)


def _cholesky_if_safe(gram: Floats) -> Floats | None:
    """Several times faster than Householder. None where the result shows that it was not safe."""
    if not np.isfinite(gram).all():
        return None
    # A level that this block lacks is a column of zeros, and its factor is zeros too.
    present = np.flatnonzero(np.diag(gram))
    norms = np.sqrt(np.diag(gram)[present])
    correlations = gram[np.ix_(present, present)] / norms / norms[:, None]
    scaled, failed = lapack.dpotrf(correlations)
    if failed:
        return None
    # LAPACK's quick estimate is of a norm that overstates; only where it is in doubt is the true figure worth its cost.
    reciprocal, _ = lapack.dpocon(scaled, np.abs(correlations).sum(axis=0).max())
    if reciprocal * SAFE_CONDITION**2 < _ESTIMATE_MARGIN and np.linalg.cond(scaled) > SAFE_CONDITION:
        return None
    r = np.zeros_like(gram, order="F")
    r[np.ix_(present, present)] = scaled * norms
    return r


def packed_r(tall: Floats) -> Floats:
    """R of a QR, with scraps below the diagonal. NumPy's wrapper costs more than a term's few columns do."""
    return np.asarray(lapack.dgeqrf(tall)[0][: tall.shape[1]])
