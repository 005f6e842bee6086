"""Fit any subset of the candidate terms from their factor."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, TooFewRowsError
from mlr_core.base.parallel import one_blas_thread
from mlr_core.choices.recipe import Recipe
from mlr_core.data import capabilities
from mlr_core.data.capabilities import ModelKind
from mlr_core.data.preparing import Design, Prepared
from mlr_core.model.fitting import covariance, gradient, logistic
from mlr_core.model.fitting.factor import Factor
from mlr_core.model.fitting.family import FAMILIES, LINEAR, Family
from mlr_core.model.fitting.result import FitResult
from mlr_core.model.fitting.saved import Saved
from mlr_core.model.fitting.solution import Solution
from mlr_core.model.fitting.solver import Solver
from mlr_core.reading import Source


class Fitter(Solver):
    """A solver that makes whole fits, with the recipe's standard errors.

    It needs `prepared`, and through it the rows, only for robust errors and for a family that iterates. A model file
    brings `saved` in its place.
    """

    def __init__(
        self,
        design: Design,
        factor: Factor,
        recipe: Recipe,
        prepared: Prepared | None = None,
        saved: Saved | None = None,
    ) -> None:
        super().__init__(design, factor, recipe)
        self.prepared = prepared
        self.saved = saved
        self.family: Family = FAMILIES[design.family]

    def with_recipe(self, recipe: Recipe) -> "Fitter":
        """The same rows and candidates under other modelling choices."""
        return Fitter(self.design, self.factor, recipe, self.prepared, self.saved)

    @property
    def source(self) -> Source | None:
        """The data, or None where it is not at hand. `capabilities` says what each kind of source supports."""
        return self.prepared.source if self.prepared else None

    @property
    def model_kind(self) -> ModelKind:
        """What `capabilities` needs to know of the models fitted here."""
        return ModelKind(self.source, self.recipe.preparing, self.family.name)

    def saved_for(self, solution: Solution) -> Saved | None:
        """What the model file says of its rows, if this is the very model that was saved."""
        return self.saved if self.saved and self.saved.columns == solution.columns else None

    @one_blas_thread()
    def fit(self, terms: Iterable[str] | None = None) -> FitResult:
        """The model with these terms and their parts; by default, with those that the recipe leaves on."""
        solution = self.solution(self.current_terms if terms is None else terms)
        return self.result(solution, self.covariance_of(solution))

    def solution(self, terms: Iterable[str]) -> Solution:
        """Solve for these terms with the recipe's solver, and refuse a set of terms that cannot be a model."""
        solution = self.solve(terms)
        dummies = [name for name in solution.asked if name != self.candidates[name].whole]
        if dummies and not self.intercept:
            raise ChoiceError(
                "Without an intercept, taking each dummy on its own would hold the reference level of "
                f"{text.quoted(self.candidates[dummies[0]].whole)} at zero; "
                "keep the intercept, or keep categories whole."
            )
        if solution.df_residual < 1:
            raise _too_few_rows(solution)
        if self.recipe.modelling.solver == "gradient":
            capabilities.require("gradient_descent", self)
            return gradient.solve_by_descent(solution)
        return self.of_family(solution)

    def of_family(self, least_squares: Solution) -> Solution:
        """The family's own solution for the columns of a least-squares one."""
        if self.family is LINEAR:
            return least_squares
        with one_blas_thread():
            return logistic.solve(self, least_squares, self.prepared, self)

    def result(self, solution: Solution, errors: covariance.Covariance | None = None) -> FitResult:
        """The fit that has this solution and these errors, or by default classical ones."""
        if errors is None:
            errors = covariance.classical(solution)
        return FitResult(self.design, self.factor, self.candidates, self.recipe, solution, errors, family=self.family)

    @cached_property
    def current_terms(self) -> tuple[str, ...]:
        """The names of the candidates that the recipe leaves on."""
        return self.candidates.without(self.recipe.modelling.off)

    def covariance_of(self, solution: Solution) -> covariance.Covariance:
        """The covariance of the kind that the recipe asks for."""
        if self.recipe.modelling.se == "classical":
            return covariance.classical(solution)
        saved = self.saved_for(solution)
        if saved and saved.covariance.kind == self.recipe.modelling.se:
            return saved.covariance
        capabilities.require("robust_errors", self)
        assert self.prepared is not None
        return covariance.robust(solution, self.prepared, self.recipe.modelling)


def _too_few_rows(solution: Solution) -> TooFewRowsError:
    """The error for a model with no residual degrees of freedom, which names its widest term."""
    owners = Counter([*solution.owners, *(alias.term for alias in solution.aliases)])
    [(widest, width)] = owners.most_common(1)
    cause = f", {width:,} of them for {text.quoted(widest)}" if width > 1 else ""
    return TooFewRowsError(
        f"{text.count(solution.rows, 'row')} in use are too few for {text.count(owners.total(), 'coefficient')}"
        f"{cause}; use more rows or fewer terms, or let forward selection or the lasso choose them."
    )
