"""The candidate terms of one table, ready to be fitted in any combination."""

from collections.abc import Iterable
from functools import cached_property

from mlr_core.choices.recipe import Recipe, Variable
from mlr_core.data.capabilities import ModelKind
from mlr_core.data.preparing import Design, Prepared
from mlr_core.model.fitting.factor import Factor
from mlr_core.model.fitting.fitter import Fitter
from mlr_core.model.fitting.saved import Saved
from mlr_core.model.fitting.terms import Candidates
from mlr_core.reading import Source


class TermPool:
    """The candidate terms of one table under one recipe. Searches choose from it, and models are fitted from it.

    It says what the terms are, and keeps to itself how they are fitted. A `Study` is a pool that reads and prepares
    its own rows; `TermPool.of` makes one from rows that are factored already, such as those of a fold.
    """

    recipe: Recipe
    fitter: Fitter

    def __init__(self, fitter: Fitter) -> None:
        self.fitter, self.recipe = fitter, fitter.recipe

    @staticmethod
    def of(design: Design, factor: Factor, recipe: Recipe, prepared: Prepared | None = None) -> "TermPool":
        """The pool of the rows behind this factor. Without `prepared` it cannot go back to those rows."""
        return TermPool(Fitter(design, factor, recipe, prepared))

    def under(self, recipe: Recipe) -> "TermPool":
        """The same rows and candidates under a recipe that differs only in its modelling choices."""
        return TermPool(self.fitter.with_recipe(recipe))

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
    def intercept(self) -> bool:
        """Whether the models have an intercept, or something that stands in for one."""
        return self.fitter.intercept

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
