"""Exact linear dependencies: columns that repeat others, and a target that the columns spell out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlr_core.base.values import Flags, Floats
from mlr_core.data.preparing import Design, DesignColumn
from mlr_core.model.fitting.cells import Cell, empty_cells
from mlr_core.model.fitting.factor import Factor
from mlr_core.model.fitting.solution import NEGLIGIBLE_SHARE, Alias, Solution
from mlr_core.model.fitting.terms import Candidates

_MAIN_SHARE = 1e-6
_CONSTANT_TOLERANCE = 1e-9


class Identity(NamedTuple):
    """A weighted sum of columns that holds in every row, without its rounding noise. Empty for a constant."""

    columns: list[DesignColumn]
    weights: Floats


@dataclass(frozen=True, eq=False)
class Dependencies:
    """What is left out of one set of terms because it repeats the rest, and what follows from that."""

    _solution: Solution
    _design: Design
    _factor: Factor
    _candidates: Candidates

    @property
    def aliases(self) -> tuple[Alias, ...]:
        """The columns that were left out, each with the combination of kept columns that it equals."""
        return self._solution.aliases

    @property
    def kept(self) -> tuple[DesignColumn, ...]:
        """The columns that have coefficients."""
        return self._solution.columns

    @property
    def are_real(self) -> bool:
        """Whether the dependencies lie in the data, and do not just follow from having too few rows for the columns."""
        return self._solution.df_residual > 0

    def among(self, aliases: Iterable[Alias]) -> "Dependencies":
        """The same dependencies with only these aliases, in this order."""
        return replace(self, _solution=replace(self._solution, aliases=tuple(aliases)))

    @cached_property
    def empty_cells(self) -> dict[str, list[Cell]]:
        """By term, the combinations of levels that no row has, where they cost an interaction a column."""
        return empty_cells(self._design, self._factor, self._candidates, self._solution)

    @property
    def swallowed(self) -> dict[str, DesignColumn]:
        """The terms that the absorbed effects alone explain in full, each with one of its columns."""
        return self._solution.swallowed

    @property
    def within_effects(self) -> bool:
        """Whether these dependencies hold only once absorbed effects are taken out of the columns."""
        return self._solution.absorbed_df > 0

    def aliased_with(self, place: int) -> list[str]:
        """The names of the left-out columns that the coefficient at this place cannot be told apart from."""
        return self._solution.aliased_with(place)

    def terms_behind(self, alias: Alias) -> list[str]:
        """The terms that a left-out column is made of. There are none if it is a constant."""
        owners = (self._solution.owners[place] for place in np.flatnonzero(alias.weights))
        return list(dict.fromkeys(filter(None, owners)))

    def main_columns_behind(self, alias: Alias) -> list[DesignColumn]:
        """The kept columns that make up more than a trace of a left-out one."""
        sizes = np.abs(alias.weights) * self._solution.column_lengths
        return [column for column, size in zip(self.kept, sizes, strict=True) if size > _MAIN_SHARE * sizes.max()]

    def weights_of(self, alias: Alias) -> Floats:
        """A left-out column as weights on the kept columns, unshifted."""
        return self._solution.unshift(alias.weights, alias.shift)

    def identity_of(self, alias: Alias) -> Identity:
        """The weighted sum of kept columns that a left-out column equals."""
        return self._identity(alias.weights, alias.shift)

    @property
    def target_is_exact(self) -> bool:
        """Whether the columns spell out the target, up to rounding."""
        return self._solution.exact

    def identity_of_target(self) -> Identity:
        """The weighted sum of columns that an exact target equals."""
        return self._identity(self._solution.slopes, self._solution.target_shift)

    def terms_behind_target(self) -> list[str]:
        """The terms that take part in `identity_of_target`."""
        shares = np.abs(self._solution.slopes) * self._solution.column_lengths
        places = self._solution.places
        return [name for name in places if shares[places[name]].max() > NEGLIGIBLE_SHARE * shares.max()]

    def _identity(self, weights: Floats, shift: float) -> Identity:
        """Turn weights on the shifted columns into an identity, leaving out the parts that are only rounding."""
        solution = self._solution
        unshifted = solution.unshift(weights, shift)
        contributions = np.abs(weights) * solution.column_lengths
        matters = contributions > NEGLIGIBLE_SHARE * contributions.max(initial=0)
        if solution.intercept:
            usual_sizes = np.abs(solution.shift) + solution.column_lengths / solution.column_lengths[0]
            matters[0] = abs(unshifted[0]) > _CONSTANT_TOLERANCE * (np.abs(weights) @ usual_sizes)
        first_slope = 1 if solution.intercept else 0
        if not matters[first_slope:].any():
            return Identity([], np.empty(0))
        return Identity([self.kept[place] for place in np.flatnonzero(matters)], unshifted[matters])

    @property
    def breakable(self) -> tuple[Alias, ...]:
        """The aliases that a new case could break, because the model asks for all that they are made of."""
        return self._solution.breakable_aliases

    def broken_by(self, encoded: Floats) -> Flags:
        """Flag where each case breaks a dependency that held in all the data, as (cases, breakable aliases).

        The cases are coded in the columns of `LinearPredictor.encoded`, as are the places of the methods below.
        """
        return self._solution.broken_aliases(encoded)

    def involve(self, places: Sequence[int]) -> bool:
        """Whether a breakable dependency ties any of the encoded columns at these places."""
        return bool(self.breakable) and bool(self._solution.relations[list(places)].any())

    def columns_broken_by(self, encoded: Floats) -> list[DesignColumn]:
        """The columns that are tied by the dependencies which any of these cases break."""
        broken = self.broken_by(encoded).any(axis=0)
        tied = np.flatnonzero(self._solution.relations[:, broken].any(axis=1))
        columns, _ = self._solution.encoded
        return [columns[place] for place in tied]

    def mismatch_weights(self) -> Floats:
        """The weights that give zero in every row of the data, scaled to a usual row.

        Their shape is (encoded columns, breakable aliases).
        """
        solution = self._solution
        sizes = [np.abs(alias.weights) @ solution.column_lengths / solution.ones_norm for alias in self.breakable]
        return np.asarray(solution.relations / np.where(sizes, sizes, 1))
