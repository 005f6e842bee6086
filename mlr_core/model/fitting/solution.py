"""Least squares on some columns of the triangular QR factor, leaving out those that repeat earlier ones.

The chosen columns of the factor and the target's are made triangular again by Householder reflections. That gives R,
Qᵀy (`qty`) and the residual sum of squares, and the slopes b solve Rb = Qᵀy. A column that adds only rounding to those
before it is passed over, as in R's `lm`, and recorded as an `Alias`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Flags, Floats
from mlr_core.data.preparing import ONES, DesignColumn
from mlr_core.data.preparing.coded import ColumnLayout, Norm
from mlr_core.model.fitting.factor import SAFE_CONDITION, Factor, triangularise

RANK_TOLERANCE = 1e-10
"""A column is dependent when this little of its spread is new. NIST's Filip, which is not, gets down to 6e-8."""
ROUNDING = 4 * float(np.finfo(float).eps)
_EXACT_TOLERANCE = 1e-13
"""A fit is exact when its residuals are this small beside what it explains."""
_ALIAS_TOLERANCE = 1e-6
"""A case breaks a dependency when it misses it by this share of the size of the values in it."""
NEGLIGIBLE_SHARE = 1e-7
"""A part of a whole that is this small is rounding."""


@dataclass(frozen=True, eq=False)
class Alias:
    """A column that was left out because it is a combination of those kept."""

    column: DesignColumn
    term: str
    shift: float
    weights: Floats
    """The weights on the solution's shifted columns that add up to this one."""


@dataclass(frozen=True, eq=False)
class Solution:
    """The least-squares solution for one set of terms, with k columns.

    It works in shifted columns and a shifted target, where no digits cancel; `unshift` leads back to the real ones.
    """

    asked: tuple[str, ...]
    """The terms that were asked for, including any that had to be left out."""
    columns: tuple[DesignColumn, ...]
    owners: tuple[str, ...]
    """Each column's term; '' for the intercept."""
    r: Floats
    """(k, k): the factor of the columns."""
    qty: Floats
    """(k,): Qᵀy, the target in the orthonormal basis of the columns."""
    rss: float
    shift: Floats
    """What was taken off each column."""
    target_shift: float
    rows: int
    aliases: tuple[Alias, ...]
    ones_norm: float
    """The root of the sum of the weights."""
    absorbed_df: int
    """The coefficients that absorbed effects stand for. With any, there is no intercept and each shift is a mean."""

    @property
    def intercept(self) -> bool:
        return self.columns[:1] == (ONES,)

    @property
    def centred(self) -> bool:
        """Whether sums of squares are about the mean."""
        return self.intercept or self.absorbed_df > 0

    @property
    def df_residual(self) -> int:
        return self.rows - len(self.columns) - self.absorbed_df

    @property
    def dispersion(self) -> float:
        """The variance of a weighted residual: σ², unless the family fixes it."""
        return self.rss / self.df_residual

    @property
    def test_df(self) -> float:
        """The degrees of freedom of t and F. They are infinite where the dispersion is fixed, which gives z and χ²."""
        return self.df_residual

    @property
    def undetermined(self) -> Floats | None:
        """(k, m): directions of the slopes that have no finite estimate, orthonormal once multiplied by R."""
        return None

    @cached_property
    def flat(self) -> Flags:
        """Which reported coefficients have a likelihood too flat for a test. Least squares has none."""
        return np.zeros(len(self.columns), dtype=bool)

    @property
    def runaway(self) -> Floats | None:
        """The direction in which the slopes go to infinity, if they do."""
        return None

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Each estimated term's positions among the columns."""
        places: dict[str, list[int]] = {}
        for place, owner in enumerate(self.owners):
            if owner:
                places.setdefault(owner, []).append(place)
        return places

    @cached_property
    def r_inverse(self) -> Floats:
        return lapack.dtrtri(self.r)[0] if self.columns else self.r

    @cached_property
    def slopes(self) -> Floats:
        """The coefficients of the shifted columns; only the intercept's differs from what is reported."""
        return lapack.dtrtrs(self.r, self.qty)[0] if self.columns else self.qty

    @cached_property
    def column_lengths(self) -> Floats:
        """The length of each shifted, weighted column."""
        return np.asarray(np.linalg.norm(self.r, axis=0))

    @cached_property
    def well_conditioned(self) -> bool:
        """Whether cross-products of the columns keep enough digits, without the orthonormal basis."""
        return bool(np.linalg.norm(self.r_inverse * self.column_lengths[:, None]) <= SAFE_CONDITION / 10)

    @property
    def explained(self) -> float:
        """The model's sum of squares: about the mean or the absorbed effects, or else about zero."""
        of_terms = self.qty[1:] if self.intercept else self.qty
        return float(np.sum(of_terms**2))

    @cached_property
    def exact(self) -> bool:
        """Whether the residuals are no more than rounding."""
        ones = abs(self.r[0, 0]) if self.intercept else 0.0
        magnitude = abs(self.target_shift) * ones + np.abs(self.slopes) @ (
            self.column_lengths + np.abs(self.shift) * ones
        )
        return math.sqrt(self.rss) <= _EXACT_TOLERANCE * math.sqrt(self.explained) + ROUNDING * float(magnitude)

    def aliased_with(self, place: int) -> list[str]:
        """The left-out columns that this coefficient cannot be told apart from."""
        return [alias.column.name for alias in self.aliases if alias.weights[place]]

    @cached_property
    def swallowed(self) -> dict[str, DesignColumn]:
        """The terms that the absorbed effects alone explain in full, each with one of its columns."""
        others = {*self.places, *(alias.term for alias in self.aliases if alias.weights.any())}
        return {alias.term: alias.column for alias in self.aliases if self.absorbed_df and alias.term not in others}

    @cached_property
    def breakable_aliases(self) -> tuple[Alias, ...]:
        """The aliases that a new case could break: those whose variables all occur in the columns that are kept."""
        known = {part.base for column in self.columns for part, _ in column.parts}
        return tuple(alias for alias in self.aliases if all(part.base in known for part, _ in alias.column.parts))

    @cached_property
    def encoded(self) -> tuple[tuple[DesignColumn, ...], Floats]:
        """The columns that a case is coded in, and their shifts: those kept, then those of the `breakable_aliases`."""
        columns = (*self.columns, *(alias.column for alias in self.breakable_aliases))
        return columns, np.array([*self.shift, *(alias.shift for alias in self.breakable_aliases)])

    @cached_property
    def relations(self) -> Floats:
        """For each breakable alias, weights on the `encoded` columns that give zero in every row of the data."""
        aliases = self.breakable_aliases
        return np.vstack([np.column_stack([alias.weights for alias in aliases]), -np.eye(len(aliases))])

    def broken_aliases(self, weights: Floats) -> Flags:
        """Flag where rows of weights on the `encoded` columns break a dependency of the data, as (rows, aliases)."""
        aliases = self.breakable_aliases
        if not aliases:
            return np.zeros((len(weights), 0), dtype=bool)
        spread = np.append(self.column_lengths / self.ones_norm, np.zeros(len(aliases)))
        _, shifts = self.encoded
        # A column with a large shift has lost digits, so a small part of the shift counts towards its size.
        sizes = np.abs(weights) + spread + _ALIAS_TOLERANCE * np.abs(shifts)
        tolerance = _ALIAS_TOLERANCE * sizes @ np.abs(self.relations)
        return np.asarray(np.abs(weights @ self.relations) > tolerance)

    def leverage_form(self, layout: ColumnLayout) -> Norm:
        """The quadratic form that gives the leverage of rows coded in the solution's columns. It is made only once."""
        if not self._leverage_forms:
            self._leverage_forms.append(Norm(layout, self.r_inverse))
        return self._leverage_forms[0]

    @cached_property
    def _leverage_forms(self) -> list[Norm]:
        return []

    def unshift(self, weights: Floats, shift: float = 0.0) -> Floats:
        """Turn weights on the shifted columns (along axis 0) into weights on the real ones. Only the intercept's
        changes.

        `shift` is what was taken off the quantity that the weights add up to.
        """
        weights = weights.copy()
        if self.intercept:
            weights[0] += shift - self.shift @ weights
        return weights


@one_blas_thread()
def solve_columns(
    asked: tuple[str, ...],
    columns: Sequence[DesignColumn],
    owners: Sequence[str],
    matrix: Floats,
    shift: Floats,
    floors: Floats,
    factor: Factor,
    absorbed_df: int = 0,
) -> Solution:
    """Regress the last column of `matrix` on the others. `shift` has an entry for each, the target last.

    A column is kept only if the length that it adds to those before it is above its entry in `floors`.
    """
    k = len(columns)
    r = triangularise(matrix)
    kept = list(range(k))
    left_out = list[int]()
    dependent = np.flatnonzero(np.abs(np.diag(r)[:k]) <= floors)
    if dependent.size:
        kept, left_out = _skip_dependent(r, floors, int(dependent[0]))
    rank = len(kept)
    triangle = np.asfortranarray(r[:rank, kept]) if left_out else r[:k, :k]
    aliases = tuple(
        Alias(columns[place], owners[place], float(shift[place]), _alias_weights(triangle, r[:rank, place]))
        for place in left_out
    )
    return Solution(
        asked=asked,
        columns=tuple(columns[place] for place in kept),
        owners=tuple(owners[place] for place in kept),
        r=triangle,
        qty=r[:rank, k],
        rss=float(r[rank:, k] @ r[rank:, k]),
        shift=shift[kept],
        target_shift=float(shift[k]),
        rows=factor.rows,
        aliases=aliases,
        ones_norm=abs(float(factor.r[0, 0])),
        absorbed_df=absorbed_df,
    )


def _skip_dependent(r: Floats, floors: Floats, first: int) -> tuple[list[int], list[int]]:
    """Carry on the Householder steps in place from the first dependent column, passing over each such column.

    It returns the places of the columns that were kept, and of those left out.
    """
    kept = list(range(first))
    left_out = []
    for place in range(first, len(floors)):
        rank = len(kept)
        rest = r[rank : place + 1, place:]
        size = math.sqrt(rest[:, 0] @ rest[:, 0])
        if size <= floors[place]:
            left_out.append(place)
            rest[:, 0] = 0
        else:
            kept.append(place)
            reflector = rest[:, 0].copy()
            reflector[0] += math.copysign(size, reflector[0])
            rest -= np.outer(reflector, (reflector @ rest) / (size * abs(reflector[0])))
            rest[1:, 0] = 0
    return kept, left_out


def _alias_weights(triangle: Floats, column: Floats) -> Floats:
    """The weights on the kept columns that make up a left-out one, with zeros for those that are only rounding."""
    if not len(column):
        return column
    weights = lapack.dtrtrs(triangle, column)[0]
    contributions = np.abs(weights) * np.linalg.norm(triangle, axis=0)
    return np.where(contributions > NEGLIGIBLE_SHARE * np.linalg.norm(column), weights, 0.0)
