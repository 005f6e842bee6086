"""The candidate terms of one table, ready to be fitted in any combination."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import pandas as pd

from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Recipe, Variable
from mlr_core.data.capabilities import ModelKind
from mlr_core.data.preparing import Design, Prepared
from mlr_core.model.fitting.column_space import ColumnSpace
from mlr_core.model.fitting.covariance import Covariance, robust
from mlr_core.model.fitting.dependencies import Dependencies
from mlr_core.model.fitting.factor import Factor, factor_of
from mlr_core.model.fitting.family import Family
from mlr_core.model.fitting.fitter import Fitter
from mlr_core.model.fitting.logistic import LogisticSolution
from mlr_core.model.fitting.logistic_rows import rows_against
from mlr_core.model.fitting.result import FitResult
from mlr_core.model.fitting.rows import FittedRows
from mlr_core.model.fitting.saved import Saved
from mlr_core.model.fitting.score_tests import score_tests
from mlr_core.model.fitting.solver import Solver
from mlr_core.model.fitting.support import RowsOf
from mlr_core.model.fitting.terms import Candidates
from mlr_core.reading import Source


class TermPool:
    """The candidate terms of one table under one recipe. Searches choose from it, and models are fitted from it.

    It says what the terms are, and keeps to itself how they are fitted. A `Study` is a pool that reads and prepares
    its own rows; `TermPool.of` makes one from rows that are factored already, such as those of a fold.
    """

    recipe: Recipe

    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self.recipe = fitter.recipe

    @cached_property
    def fitter(self) -> Fitter:
        """The least-squares working, which only `fitting` and the searches' own algebra may read.

        A subclass that prepares its own rows has it made here, from its `factor` and `prepared`, when first needed.
        """
        factor = self.factor  # first, as it refuses a recipe without a target
        prepared = self.prepared
        assert prepared is not None
        return Fitter(prepared.design, factor, self.recipe, prepared)

    @staticmethod
    def of(
        design: Design, factor: Factor, recipe: Recipe, prepared: Prepared | None = None, saved: Saved | None = None
    ) -> "TermPool":
        """The pool of the rows behind this factor. Without `prepared` it cannot go back to those rows."""
        return TermPool(Fitter(design, factor, recipe, prepared, saved))

    @staticmethod
    def of_prepared(prepared: Prepared, recipe: Recipe) -> "TermPool":
        """The pool of rows that are prepared already. This factors them."""
        return TermPool.of(prepared.design, factor_of(prepared), recipe, prepared)

    def under(self, recipe: Recipe) -> "TermPool":
        """The same rows and candidates under a recipe that differs only in its modelling choices."""
        return TermPool(self.fitter.with_recipe(recipe))

    def with_rates_for(self, terms: Iterable[str] | None = None) -> "TermPool":
        """The pool in which the rates of carry-over and of serial errors are those of a model of these terms."""
        prepared = self.fitter.prepared
        if prepared is None or prepared.rates_fitted_for is None:
            return self
        if prepared.choices.serial == "level" and not self.intercept:
            raise ChoiceError("A moving level is an intercept that moves; keep the intercept, or use ar1 errors.")
        names = self.current_terms if terms is None else self.candidates.with_parts(terms)
        places = [0] if self.intercept else []
        places += [place for name in names for place in self.candidates[name].places]
        refitted = prepared.with_rates_for([self.design.columns[place] for place in places])
        return self if refitted is prepared else TermPool.of_prepared(refitted, self.recipe)

    def bare(self) -> "TermPool":
        """A pool of the same terms that holds nothing else, such as a study's models."""
        return self if type(self) is TermPool else TermPool(self.fitter)

    def _draw_on(self, other: "TermPool") -> None:
        """Take the rows and candidates of another pool, for a subclass that has no rows of its own."""
        self.fitter = other.fitter.with_recipe(self.recipe)

    @property
    def design(self) -> Design:
        """How every candidate term, and the target, is coded as columns of numbers."""
        return self.fitter.design

    @property
    def candidates(self) -> Candidates:
        """The candidate terms by name, each with its columns and the terms that it needs."""
        return self.fitter.candidates

    @property
    def current_terms(self) -> tuple[str, ...]:
        """The names of the candidates that the recipe leaves on."""
        return self.fitter.current_terms

    @property
    def target(self) -> Variable:
        """The column to explain, with its transform."""
        return self.fitter.target

    @property
    def family(self) -> Family:
        """The family of the pool's models."""
        return self.fitter.family

    @property
    def intercept(self) -> bool:
        """Whether the models have an intercept, or something that stands in for one."""
        return self.fitter.intercept

    @property
    def free_rows(self) -> int:
        """The most coefficients, the intercept included, that the rows leave room for."""
        return self.fitter.free_rows

    @cached_property
    def factor(self) -> Factor:
        """The triangular summary of the rows in use, which all the models share."""
        return self.fitter.factor

    @cached_property
    def prepared(self) -> Prepared | None:
        """The rows in use and their ledger; None where only their factor is at hand."""
        return self.fitter.prepared

    @property
    def available_source(self) -> Source | None:
        """The data, or None where it is not at hand. This is what `capabilities` asks for."""
        return self.fitter.source

    @property
    def model_kind(self) -> ModelKind:
        """What `capabilities` needs to know of the pool's models."""
        return self.fitter.model_kind

    @cached_property
    def saved(self) -> Saved | None:
        """What a model file says of the rows; None unless the pool was opened from one."""
        return self.fitter.saved

    def spanning_category(self, terms: Iterable[str]) -> str | None:
        """The first category among the terms. In a model without an intercept it keeps a dummy for every level."""
        return self.fitter.spanning_category(terms)

    def result_with(self, terms: Iterable[str] | None = None) -> FitResult:
        """The fit of these terms and their parts, with the recipe's errors; by default, of the current terms."""
        return self.fitter.fit(terms)

    def classical_result_with(self, terms: Iterable[str]) -> FitResult:
        """The fit of these terms and their parts with classical errors, which need no pass over the rows."""
        return self.fitter.result(self.fitter.solution(terms))

    def trial_with(self, terms: Iterable[str]) -> FitResult:
        """A fit of these terms to compare with another: by the exact solver, with classical errors.

        It is never refused for having too few rows.
        """
        return self.fitter.result(self.fitter.of_family(self.fitter.solve(terms)))

    def score_tests(self, fit: FitResult, terms: Sequence[str]) -> dict[str, tuple[float, int]]:
        """The score test of adding each term to a logistic fit, as its χ² and df. They share one pass over the rows."""
        return score_tests(self.fitter, fit.solution, terms)

    def result_like(self, fit: FitResult, covariance: Covariance | None = None) -> FitResult:
        """The estimates of a fit to these rows under this pool's choices, with given errors or else the recipe's."""
        if covariance is None:
            covariance = self.fitter.covariance_of(fit.solution)
        return self.fitter.result(fit.solution, covariance)

    def result_clustered_by(self, fit: FitResult, column: str) -> FitResult:
        """The estimates of a fit to these rows, with errors clustered by a column that the recipe need not declare."""
        assert self.prepared is not None
        choices = self.recipe.modelling.but(se="cluster")
        return self.result_like(fit, robust(fit.solution, self.prepared, choices, column))

    def dependencies_among(self, terms: Iterable[str]) -> Dependencies:
        """The exact dependencies among these terms and their parts, however few the rows."""
        return Dependencies(self.fitter.solve(terms), self.design, self.fitter.factor, self.candidates)

    def centred_space(self, terms: Iterable[str]) -> ColumnSpace:
        """The columns of these terms with an intercept, so that distances are from the centre of the data."""
        return ColumnSpace(self._centred.solve(terms))

    def centred_rows(self, terms: Iterable[str]) -> tuple[ColumnSpace, RowsOf]:
        """The `centred_space` of these terms, and a function that sets any block of the data against its columns."""
        assert self.prepared is not None
        solution = self._centred.solve(terms)
        return ColumnSpace(solution), partial(FittedRows, self.design, self.prepared.rules, solution)

    @cached_property
    def _centred(self) -> Solver:
        return self.fitter.with_intercept()

    def saved_of(self, fit: FitResult) -> Saved | None:
        """What a model file says of its rows, if this fit is of the very model that was saved."""
        return self.fitter.saved_for(fit.solution)

    def rows_against(self, fit: FitResult, frame: pd.DataFrame) -> FittedRows:
        """The residuals, fitted values and leverage of a fit. `frame` is the pool's whole table."""
        assert self.prepared is not None
        return rows_against(self.design, self.prepared.rules, fit.solution, frame)

    def least_squares_rows(self, fit: FitResult, frame: pd.DataFrame) -> FittedRows:
        """The rows against least squares on a fit's columns, whose geometry does not depend on the target."""
        assert self.prepared is not None
        solution = fit.solution.least_squares if isinstance(fit.solution, LogisticSolution) else fit.solution
        return FittedRows(self.design, self.prepared.rules, solution, frame)
