"""Fit any subset of the candidate terms from their factor."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from mlr_core import capabilities, text
from mlr_core.errors import ChoiceError, TooFewRowsError
from mlr_core.fitting import covariance, gradient
from mlr_core.fitting.factor import Factor
from mlr_core.fitting.result import FitResult
from mlr_core.fitting.saved import Saved
from mlr_core.fitting.solution import RANK_TOLERANCE, ROUNDING, Solution, solve_columns
from mlr_core.fitting.terms import Candidates
from mlr_core.preparing import Design, Prepared
from mlr_core.preparing.values import Floats
from mlr_core.reading import Source
from mlr_core.recipe import Recipe

NO_TARGET = "Choose the target: the column of numbers that the model should explain."


class Fitter:
    """Needs `prepared`, and through it the rows, only for robust errors and residuals.

    A model file brings `saved` in its place. `judge` gives a model's `unequal_variance`; the checks sit above fitting.
    """

    def __init__(
        self,
        design: Design,
        factor: Factor,
        recipe: Recipe,
        prepared: Prepared | None = None,
        saved: Saved | None = None,
        judge: Callable[..., str | None] | None = None,
    ) -> None:
        if design.target is None:
            raise ChoiceError(NO_TARGET)
        self.design, self.factor, self.recipe, self.prepared = design, factor, recipe, prepared
        self.saved, self.judge = saved, judge
        self.target = design.target
        self.intercept = recipe.modelling.intercept
        self.candidates = Candidates.of(design, recipe.modelling.each_dummy)

    def with_recipe(self, recipe: Recipe) -> "Fitter":
        """The same rows and candidates under other modelling choices."""
        return Fitter(self.design, self.factor, recipe, self.prepared, self.saved, self.judge)

    @property
    def source(self) -> Source | None:
        """None without the data. `capabilities` says what each kind of source supports."""
        return self.prepared.source if self.prepared else None

    def saved_for(self, solution: Solution) -> Saved | None:
        """What the model file says of its rows, if this is the very model that was saved."""
        return self.saved if self.saved and self.saved.columns == solution.columns else None

    @cached_property
    def working(self) -> Factor:
        """The factor that fits are cut from. Only an intercept can absorb a shift."""
        return self.factor if self.intercept else self.factor.shifted(np.zeros_like(self.factor.shift))

    @cached_property
    def floors(self) -> Floats:
        """For each column of the factor, the length below which what it adds is only rounding."""
        spread = np.linalg.norm(self.factor.r[1:], axis=0)
        mean_part = np.abs(self.factor.r[0] + self.factor.r[0, 0] * self.factor.shift)
        # Dummies are not shifted, so their rounding follows their whole length.
        handled = np.hypot(spread, self.working.r[0])
        return np.asarray(RANK_TOLERANCE * handled + ROUNDING * np.hypot(spread, mean_part))

    def solve(self, terms: Iterable[str]) -> Solution:
        """Least squares on these terms and their parts, however few the rows."""
        asked = self.candidates.with_parts(terms)
        places = [0] * self.intercept + [place for name in asked for place in self.candidates[name].places]
        owners = [""] * self.intercept + [name for name in asked for _ in self.candidates[name].places]
        columns = [self.design.columns[place] for place in places]
        matrix, floors = self.working.r[:, [*places, -1]], self.floors[places]
        if not self.intercept and (name := self.spanning_category(asked)):
            # Its reference level gets a dummy too: the ones, less the other dummies.
            variable, first = self.candidates[name].term.parts[0], owners.index(name)
            coding = self.design.coding_of[variable]
            at = first + coding.levels.index(coding.reference)
            dummy = self.working.r[:, 0] - self.working.r[:, self.candidates[name].places].sum(axis=1)
            columns.insert(at, self.design.column((variable, coding.reference)))
            owners.insert(at, name)
            matrix, floors = np.insert(matrix, at, dummy, axis=1), np.insert(floors, at, self.floors[0])
        shift = self.working.shift[[*places, -1]] if self.intercept else np.zeros(len(columns) + 1)
        return solve_columns(asked, columns, owners, matrix, shift, floors, self.factor)

    def spanning_category(self, terms: Iterable[str]) -> str | None:
        """The first category among the terms. Without an intercept it keeps all its levels."""
        if self.recipe.modelling.each_dummy:
            return None
        singles = (name for name in terms if len(self.candidates[name].term.parts) == 1)
        return next((name for name in singles if self.design.columns_of[name][0].parts[0][1] is not None), None)

    def fit(self, terms: Iterable[str] | None = None) -> FitResult:
        """The model with these terms and their parts; by default, with those that the recipe leaves on."""
        solution = self.solve(self.current_terms if terms is None else terms)
        if not self.intercept and (dummy := next((n for n in solution.asked if n != self.candidates[n].whole), None)):
            raise ChoiceError(
                "Without an intercept, taking each dummy on its own would hold the reference level of "
                f"{text.quoted(self.candidates[dummy].whole)} at zero; keep the intercept, or keep categories whole."
            )
        if solution.df_residual < 1:
            raise _too_few_rows(solution)
        solution = gradient.descended(solution) if self.recipe.modelling.solver == "gradient" else solution
        return self.result(solution, self.covariance_of(solution))

    def result(self, solution: Solution, errors: covariance.Covariance | None = None) -> FitResult:
        """A solution with its covariance; classical unless given."""
        errors = errors or covariance.classical(solution)
        return FitResult(self.design, self.factor, self.candidates, self.recipe, solution, errors)

    @cached_property
    def current_terms(self) -> tuple[str, ...]:
        return self.candidates.without(self.recipe.modelling.off)

    def covariance_of(self, solution: Solution) -> covariance.Covariance:
        if self.recipe.modelling.se == "classical":
            return covariance.classical(solution)
        if (saved := self.saved_for(solution)) and saved.covariance.kind == self.recipe.modelling.se:
            return saved.covariance
        capabilities.require("robust_errors", self.source)
        assert self.prepared is not None
        return covariance.robust(solution, self.prepared, self.recipe.modelling)


def _too_few_rows(solution: Solution) -> TooFewRowsError:
    owners = Counter([*solution.owners, *(alias.term for alias in solution.aliases)])
    [(widest, width)] = owners.most_common(1)
    cause = f", {width:,} of them for {text.quoted(widest)}" if width > 1 else ""
    return TooFewRowsError(
        f"{text.count(solution.rows, 'row')} in use are too few for {text.count(owners.total(), 'coefficient')}"
        f"{cause}; use more rows or fewer terms, or let forward selection or the lasso choose them."
    )
