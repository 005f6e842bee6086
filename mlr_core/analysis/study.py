"""A study: one table with one set of choices, from which models are fitted and terms are searched."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from mlr_core.analysis import study_notes
from mlr_core.analysis.model import Model
from mlr_core.analysis.study_setup import Data, Setup, names_in
from mlr_core.base.errors import ChoiceError, MlrError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Method, Recipe, Search
from mlr_core.data.capabilities import ModelKind
from mlr_core.data.preparing import Prepared, prepare
from mlr_core.data.preparing.formula import parse_term
from mlr_core.data.preparing.outcome import evident_family
from mlr_core.data.preparing.prepared import aside_notes
from mlr_core.data.splitting import Splitter
from mlr_core.model.fitting import Factor, TermPool, factor_of
from mlr_core.model.fitting.solver import NO_TARGET
from mlr_core.progress import Listener, watched
from mlr_core.questions.accuracy import Accuracy
from mlr_core.reading import Table

# What only some studies need is imported by the method that needs it, to keep a plain fit's start short.
if TYPE_CHECKING:
    from mlr_core.analysis.advice import Suggestion
    from mlr_core.analysis.exploring.descriptives import Description
    from mlr_core.analysis.mediation import Mediation
    from mlr_core.analysis.selection import Selection

_LEVEL_IN_NAME = re.compile(r"\[(.*?)\](?=:|$)")  # such as the [north] of region[north]:x


class Study(TermPool):
    """One table and one set of choices. The rows are factored when a number is first asked for.

    Parameters
    ----------
    data : a Table, a pandas or Dask DataFrame, a path, or `FileBlocks` to read a path in bounded memory
    target, terms : the column to explain and the candidates; by default every usable column
    formula : both at once, such as ``"log(y) ~ a + I(a^2) + b * `c d`"``
    blocks : lists of terms that enter step by step; without `terms` or `formula` they are all the terms
    compute : new columns by name, such as ``{"age": "2015 - built"}``; each may use those before it
    categorical : columns of numbers or dates to code as categories
    reference : the reference level of some categories, by column
    exclude_rows : source row numbers, from 1
    family : ``"linear"`` or ``"logistic"``; by default logistic for a target of two levels, or of 0 and 1
    event : the level of the target whose probability is predicted; by default 1, true or yes, or else the rarer
    recipe : choices to start from
    **options : any other field of `Preparing` or `Modelling`, such as where, missing, copies, outliers, test_size,
        seed, weights, absorb, cluster (one name or two), order, series, serial, se, lags, intercept and confidence
    """

    def __init__(
        self,
        data: Data,
        target: str | None = None,
        *,
        terms: Iterable[str] | None = None,
        formula: str | None = None,
        blocks: Iterable[Iterable[str]] | None = None,
        compute: Mapping[str, str] | None = None,
        categorical: Iterable[str] = (),
        reference: Mapping[str, object] | None = None,
        exclude_rows: Iterable[int] = (),
        recipe: Recipe | None = None,
        **options: Any,
    ) -> None:
        setup = Setup(
            data,
            recipe or Recipe(),
            target=target,
            terms=terms,
            formula=formula,
            blocks=blocks,
            compute=compute,
            categorical=categorical,
            reference=reference,
            exclude_rows=exclude_rows,
            **options,
        )
        self.source = setup.source
        self.recipe = setup.recipe
        self.parsed_formula = setup.parsed_formula
        """The formula as it was read, if one was given."""
        self._formula_notes = [*aside_notes(setup.passed_over), *setup.dummy_notes]

    @classmethod
    def of_model(cls, model: Model) -> "Study":
        """The study whose current model this is. The rows are not prepared or factored again."""
        source = model.source
        assert source is not None
        search = model.options.search
        if search and search.method == "auto" and model.asked != model.pool.current_terms:
            model = Model.of(model.pool.under(model.recipe.with_modelling(by_hand=True)))  # as `fit(terms)` makes
        study = cls(source, recipe=model.recipe)
        vars(study).update(prepared=model.prepared, factor=model.factor, model=model)
        return study

    def with_recipe(self, recipe: Recipe) -> "Study":
        """A study of the same data under other choices. If only `modelling` differs, the rows are not read again."""
        if recipe.reading != self.recipe.reading:
            return Study(self.source.reread(recipe.reading), recipe=recipe)
        study = Study(self.source, recipe=recipe)
        if study.recipe.preparing == self.recipe.preparing:
            stages = ("_formula_notes", "prepared", "factor")
            vars(study).update({stage: vars(self)[stage] for stage in stages if stage in vars(self)})
        return study

    @property
    def table(self) -> Table:
        """The data as a table in memory. Data that is read block by block is refused."""
        if not isinstance(self.source, Table):
            raise ChoiceError("This data is read block by block, so there is no table in memory; use a sample of it.")
        return self.source

    @property
    def model_kind(self) -> ModelKind:
        """What `capabilities` needs to know of the study's models. Only a target that may be 0 and 1 costs a pass."""
        choices = self.recipe.preparing
        family = evident_family(self.source, choices)
        if family is None:
            with suppress(MlrError):  # whoever goes on to fit is told why the rows cannot be prepared
                family = self.prepared.design.family
        return ModelKind(self.source, choices, family or "linear")

    @cached_property
    def prepared(self) -> Prepared:
        """The design, the row ledger and counts, and what was set aside. It needs no target."""
        return prepare(self.source, self.recipe.preparing)

    @property
    def splitter(self) -> Splitter:
        """What decides this study's test share, folds, resamples and left-out rows."""
        family = self.model_kind.family
        event = None if family == "linear" else self.prepared.design.event
        return Splitter.of(self.recipe).keeping_share(family, event)

    @cached_property
    def factor(self) -> Factor:
        """The triangular summary of the rows in use, which all the study's models share. It needs a target."""
        if self.recipe.preparing.target is None:
            raise ChoiceError(NO_TARGET)
        return factor_of(self.prepared)

    @property
    def terms(self) -> list[str]:
        """The names of the candidate terms."""
        return list(self.candidates)

    @cached_property
    def model(self) -> Model:
        """The current model: every candidate that the recipe does not switch off."""
        for name in self.recipe.modelling.off:
            if not self.candidates.called(name) and not self._is_set_aside(name):
                raise unknown_name("term", name, self.candidates)
        return Model.of(self)

    def _is_set_aside(self, name: str) -> bool:
        """Whether a name that is no candidate would be one, but for a column set aside or a level merged."""
        design = self.design
        levels = _LEVEL_IN_NAME.findall(name)
        term_name = name if name in self.source.kinds else _LEVEL_IN_NAME.sub("", name)
        try:
            term = parse_term(term_name, self.source.kinds)
        except MlrError:
            return False
        merged = {level for coding in design.codings for level in coding.merged}
        return any(column not in design.input_of for column in term.columns) or not merged.isdisjoint(levels)

    def fit(self, terms: Iterable[str] | None = None) -> Model:
        """The current model, or the one with these candidates and their parts. It comes from the factor."""
        return self.model if terms is None else Model.of(self, names_in(terms))

    def select(
        self,
        method: Method = "backward",
        *,
        keep: Iterable[str] = (),
        each_dummy: bool | None = None,
        survey: bool = True,
        progress: Listener | None = None,
        cancelled: Callable[[], bool] | None = None,
        **options: Any,
    ) -> "Selection":
        """Search the candidates: all, backward, forward, bidirectional, best or lasso; or let auto add terms too.

        `options` are the fields of `Search`: criterion, alpha, alpha_enter, seconds. The terms in `keep` stay in.
        The result has the chosen `.model`, its `.recipe` and the `.steps`.
        """
        from mlr_core.analysis import searching

        pool = self if each_dummy is None else self.under(self.recipe.with_modelling(each_dummy=each_dummy))
        options.setdefault("alpha", self.recipe.modelling.alpha)
        search = Search.of(method=method, keep=tuple(names_in(keep)), **options)
        with watched(progress, stop_early=cancelled):
            return searching.search(pool, search, survey=survey)

    def describe(self, by: str | None = None) -> "Description":
        """Every column's summary (`.columns`, `.levels`) and the `.correlations`; with `by`, also its `.groups`."""
        from mlr_core.analysis.exploring.descriptives import describe

        return describe(self.source, self.recipe.preparing, by)

    def mediation(self, cause: str, through: Iterable[str], *, resamples: int = 5000) -> "Mediation":
        """Split a cause's effect into what runs `through` some mediators and what is direct, with bootstrap intervals.

        The current model's other terms are covariates. A cause or mediator that it lacks is added to it.
        """
        from mlr_core.analysis.mediation import mediation, recipe_with

        mediators = names_in(through)
        recipe = recipe_with(self, [cause, *mediators], list(self.source.kinds))
        study = self if recipe == self.recipe else self.with_recipe(recipe)
        return mediation(study.model, cause, mediators, resamples)

    def suggest(self, model: Model | None = None, most: int = 5) -> list["Suggestion"]:
        """The changes that would most cut a model's error on new rows, best first, each with `gain` and `recipe`."""
        from mlr_core.analysis.advice import Adviser

        return Adviser(model or self.model).suggestions(most)

    def entering(self, model: Model | None = None) -> pd.DataFrame:
        """For each term that is off, the test it would enter with: df, f, p."""
        from mlr_core.analysis.selection.entering import entering_tests

        return entering_tests(model or self.model)

    def switched(self, term: str, on: bool) -> Recipe:
        """The recipe after flipping a switch by hand. Parts come on with a term, and what needs it goes off."""
        known = self.candidates
        current = self.current_terms
        wanted = known.with_parts([*current, term])  # this also refuses an unknown term
        if not on:
            already_off = [name for name in known if name not in current]
            wanted = known.without([term, *already_off])
        return self.recipe.with_modelling(off=tuple(name for name in known if name not in wanted), by_hand=True)

    def holdout(self, model: Model | None = None) -> Accuracy | None:
        """Actual against predicted on the test rows; None without a test share."""
        if self.recipe.preparing.test_size is None:
            return None
        return (model or self.model).accuracy_on(Table(self.prepared.test_rows(), self.source.name))

    def on_all_rows(self, model: Model | None = None) -> tuple[Recipe, int] | None:
        """The recipe that wins back the rows lost to terms that are off, with its number of rows; else None."""
        return study_notes.on_all_rows(self.prepared, model or self.model)

    def notes(self, model: Model | None = None) -> list[Note]:
        """All that a reader should know: how the data was read and prepared, dependencies, the model's own notes."""
        return study_notes.notes_on(self, model or self.model, self._formula_notes)

    def __repr__(self) -> str:
        return f"<Study of {self.recipe.preparing.target} in {self.source.name}>"
