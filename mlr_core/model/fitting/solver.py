"""Least squares on any subset of the candidate terms, from their factor alone."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from mlr_core.base.errors import ChoiceError
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Recipe
from mlr_core.data.preparing import Design
from mlr_core.model.fitting.factor import SWALLOWED_SHARE, Factor, totals_of
from mlr_core.model.fitting.solution import RANK_TOLERANCE, ROUNDING, Solution, solve_columns
from mlr_core.model.fitting.terms import Candidates

NO_TARGET = "Choose the target: the column of numbers that the model should explain."


class Solver:
    """Solves for any subset of a design's candidate terms, without the rows."""

    def __init__(self, design: Design, factor: Factor, recipe: Recipe) -> None:
        if design.target is None:
            raise ChoiceError(NO_TARGET)
        self.design = design
        self.factor = factor
        self.recipe = recipe
        self.target = design.target
        self.intercept = recipe.modelling.intercept or design.absorbed is not None
        self.absorbed_df = design.absorbed.df if design.absorbed else 0
        self.candidates = Candidates.of(design, recipe.modelling.each_dummy)

    @property
    def free_rows(self) -> int:
        """The rows less the coefficients of absorbed effects, apart from the one that is the intercept."""
        return self.factor.rows - max(self.absorbed_df - 1, 0)

    def with_intercept(self) -> "Solver":
        """A solver of the same candidates whose models have an intercept."""
        if self.intercept:
            return self
        return Solver(self.design, self.factor, self.recipe.with_modelling(intercept=True))

    @cached_property
    def working(self) -> Factor:
        """The factor that fits are cut from.

        Without an intercept it is unshifted, since nothing could make up for a shift.
        """
        if self.absorbed_df:  # about their means, the columns are orthogonal to the ones
            shifted_means = np.append(0, self.factor.r[0, 1:] / self.factor.r[0, 0])
            centred = self.factor.shifted(self.factor.shift + shifted_means)
            centred.r[0, 1:] = 0  # rounding here would pass for a link between a swallowed column and the others
            return centred
        return self.factor if self.intercept else self.factor.shifted(np.zeros_like(self.factor.shift))

    @cached_property
    def floors(self) -> Floats:
        """For each column of the factor, the length below which what it adds is only rounding."""
        spread = np.linalg.norm(self.factor.r[1:], axis=0)
        mean_part = np.abs(self.factor.r[0] + self.factor.r[0, 0] * self.factor.shift)
        # Dummies are not shifted, so their rounding follows their whole length.
        working_length = np.hypot(spread, self.working.r[0])
        return np.asarray(
            RANK_TOLERANCE * working_length
            + SWALLOWED_SHARE * totals_of(self.design)
            + ROUNDING * np.hypot(spread, mean_part)
        )

    def solve(self, terms: Iterable[str]) -> Solution:
        """Least squares on these terms and their parts, however few the rows."""
        asked = self.candidates.with_parts(terms)
        has_ones = self.intercept and not self.absorbed_df
        places = [0] if has_ones else []
        owners = [""] if has_ones else []
        places += [place for name in asked for place in self.candidates[name].places]
        owners += [name for name in asked for _ in self.candidates[name].places]
        columns = [self.design.columns[place] for place in places]
        matrix = self.working.r[:, [*places, -1]]
        floors = self.floors[places]
        name = None if self.intercept else self.spanning_category(asked)
        if name:
            # Its reference level gets a dummy too: the ones, less the other dummies.
            variable = self.candidates[name].term.parts[0]
            first = owners.index(name)
            coding = self.design.coding_of[variable]
            at = first + coding.levels.index(coding.reference)
            dummy = self.working.r[:, 0] - self.working.r[:, self.candidates[name].places].sum(axis=1)
            columns.insert(at, self.design.column((variable, coding.reference)))
            owners.insert(at, name)
            matrix = np.insert(matrix, at, dummy, axis=1)
            floors = np.insert(floors, at, self.floors[0])
        shift = self.working.shift[[*places, -1]] if self.intercept else np.zeros(len(columns) + 1)
        return solve_columns(asked, columns, owners, matrix, shift, floors, self.factor, self.absorbed_df)

    def spanning_category(self, terms: Iterable[str]) -> str | None:
        """The first category among the terms. Without an intercept it keeps all its levels."""
        if self.recipe.modelling.each_dummy:
            return None
        for name in terms:
            if len(self.candidates[name].term.parts) == 1 and self.design.columns_of[name][0].is_dummy:
                return name
        return None
