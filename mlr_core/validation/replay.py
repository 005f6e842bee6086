"""Run a study's whole Recipe again on other rows: a fold, a resample, or the same rows with a shuffled target."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.analysis.advice import plain_recipe
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import DataError, MlrError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import cached_apart
from mlr_core.base.values import Flags, Positions
from mlr_core.choices.recipe import Recipe, Search
from mlr_core.data import capabilities
from mlr_core.data.preparing import Encoder
from mlr_core.data.preparing.encoding import labels_for
from mlr_core.data.preparing.steps import Fences
from mlr_core.data.splitting import without_references
from mlr_core.model.fitting import Factor, TermPool
from mlr_core.model.fitting.factor import factor_of_rows
from mlr_core.model.fitting.resampled import target_varies
from mlr_core.validation.auto_edits import with_edits
from mlr_core.validation.repeated_search import Chosen, chosen_from, repeated
from mlr_core.validation.term_estimates import term_log_p

T = TypeVar("T")
Result = TypeVar("Result")

RUNS = 100
FEWER_RUNS = 40
_MOST_CELLS_FOR_ALL_RUNS = 1_000_000
_GLANCED_ROWS = 10_000
"""Of many rows, so many usually show that no level is missing."""
_METHODS_WITHOUT_P_VALUES = ("all", "correlation", "auto")


class Switches(NamedTuple):
    """The terms in which the study's model differs from what its search chooses on the study's own rows."""

    on: list[str]
    off: list[str]


class LevelCodes(NamedTuple):
    """One category's level in every row of the table, numbered among the levels that the eligible rows have."""

    of_row: Positions
    levels: int

    def missing_from(self, at: Positions) -> Flags:
        """Flag each level that none of these rows has."""
        missing = np.bincount(self.of_row[at[:: 1 + len(at) // _GLANCED_ROWS]], minlength=self.levels) == 0
        return np.asarray(np.bincount(self.of_row[at], minlength=self.levels) == 0 if missing.any() else missing)


class Replay:
    """Repeats a study's preparing, search and fit for one validation, and counts the runs that go wrong.

    `what` names the validation in messages. `tests=False` says that the runs' p-values will not be read, so robust
    errors are computed only if the search needs them.
    """

    def __init__(self, study: Study, what: str, *, tests: bool = True) -> None:
        self.study = study
        self.what = what
        self.frame = capabilities.frame_for("validation", study.prepared.source)
        self.recipe = recipe_of_runs(study, tests)
        self._failures: list[str] = []
        self._searches_out_of_time = 0

    @property
    def search(self) -> Search | None:
        """The search that every run repeats, or None if the runs keep the study's terms."""
        search = self.study.recipe.modelling.search
        return None if search is None or search.method == "all" else search

    @property
    def automatic(self) -> bool:
        """Whether the runs repeat the automatic search."""
        return self.search is not None and self.search.method == "auto"

    @cached_property
    def eligible(self) -> Positions:
        """The rows to draw from: those in use, and the outliers, since each run learns its own fences."""
        return self.study.prepared.rules.without(Fences).positions(self.frame)

    @property
    def can_skip_preparing(self) -> bool:
        """Whether a run can skip preparing, which would learn nothing new, and work from a factor alone."""
        robust = self.recipe.modelling.se != "classical"
        search_reads_rows = any(stage.method in ("lasso", "auto") for stage in _stages(self.recipe))
        shares_design = capabilities.supports("folds_from_factors", self.study) and not self.study.prepared.learned
        return shares_design and not (robust or search_reads_rows)

    def pool_from_frame(self, frame: pd.DataFrame, recipe: Recipe | None = None) -> TermPool:
        """Prepare some rows from the start, and return their candidate terms."""
        table = replace(self.study.table, frame=frame, source_digest=self.study.table.digest)
        return Study(table, recipe=recipe or self._recipe_to_prepare)

    @cached_property
    def _recipe_to_prepare(self) -> Recipe:
        """The runs' recipe. The automatic search starts from the plain model, so its own terms need no preparing."""
        return plain_recipe(self.recipe, self.search.keep) if self.search and self.automatic else self.recipe

    def pool_from_positions(self, at: Positions, factor: Factor | None = None) -> TermPool:
        """Return the candidate terms of the rows at these positions. Their factor, if given, saves a pass over them."""
        # Rows that lack a level get other columns, and a constant target is refused, so both need preparing.
        if self.can_skip_preparing and self._has_every_level(at):
            pool = self.pool_from_factor(factor or self.factor_at(np.sort(at)))
            if target_varies(pool):
                return pool
        return self.pool_from_frame(self.frame.take(at))

    def pool_from_factor(self, factor: Factor) -> TermPool:
        """Return the candidate terms of a factor of the study's own columns."""
        return TermPool.of(self.study.prepared.design, factor, self.recipe)

    def factor_at(self, at: Positions) -> Factor:
        """Factor the rows at these positions, coded in the study's own columns."""
        return factor_of_rows(self.study.prepared.design, self.frame, at, self._encoder)

    @cached_property
    def _encoder(self) -> Encoder:
        design = self.study.prepared.design
        return Encoder(design, self.frame, design.columns)

    @cached_property
    def categories(self) -> dict[str, LevelCodes]:
        """The level of every row, for each category among the candidates."""
        design = self.study.prepared.design
        categories = {}
        for variable in (coding.variable for coding in design.codings if coding.levels):
            fill = design.input_of[variable.column].fill
            codes = labels_for(variable, self.frame, fill).codes
            present = np.unique(codes[self.eligible])
            categories[variable.name] = LevelCodes(np.searchsorted(present, codes), len(present))
        return categories

    def _has_every_level(self, at: Positions) -> bool:
        return not any(codes.missing_from(at).any() for codes in self.categories.values())

    def _chosen(self, pool: TermPool, at: Positions | None) -> Chosen:
        """Run the search on a pool. If it is the pool of the rows `at`, the result is remembered."""
        assert self.search is not None
        if at is None:
            chosen = Chosen.at_step(repeated(pool, self.search))
        else:
            chosen = chosen_from(pool, self.search, self.study.table, self.frame.index[at].to_numpy().tobytes())
        self._searches_out_of_time += not chosen.proven
        return chosen

    @cached_apart
    def _on_own_rows(self) -> Chosen:
        """What the search chooses on the study's own rows."""
        assert self.search is not None
        return chosen_from(self.study, self.search, self.study.table, self.frame.index.to_numpy().tobytes())

    def chosen_terms(self, pool: TermPool, at: Positions | None = None) -> tuple[str, ...]:
        """Return the terms that the search chooses from this pool; without a search, the study's own."""
        return self._chosen(pool, at).names if self.search else pool.current_terms

    @cached_apart
    def switches(self) -> Switches:
        """The terms that the model has beyond the search's choice, and those of that choice which it lacks.

        They were switched by hand, or kept as they were when the rows or the target's scale changed after the search.
        """
        by_hand = self.study.recipe.modelling.by_hand
        if self.search is None or (self.automatic and not by_hand):
            return Switches([], [])
        found = self._on_own_rows
        if not found.proven and not by_hand:
            return Switches([], [])  # a search that runs out of time may end elsewhere each time
        current = self.study.current_terms
        return Switches(
            on=[name for name in current if name not in found.names],
            off=[name for name in found.names if name not in current],
        )

    def model_from(self, pool: TermPool, at: Positions | None = None) -> Model:
        """Search this pool, make the same changes as the user did, and fit the result. `at` may name its rows."""
        if self.automatic:
            return self._automatic_model(pool, at)
        switches = self.switches
        wanted = {*self.chosen_terms(pool, at), *switches.on}
        allowed = pool.candidates.without(switches.off)
        model = Model.of(pool, [name for name in allowed if name in wanted])
        return self._no_larger_than_study(model) if switches.off else model

    def _automatic_model(self, pool: TermPool, at: Positions | None) -> Model:
        assert isinstance(pool, Study)
        chosen = self._chosen(pool, at)
        recipe = chosen.recipe
        model = self.study.model
        scale = model.target.transform
        # Only the search on the study's own rows can tell whether another scale was the user's choice.
        other_scale = recipe.preparing.target_transform != scale
        if model.options.by_hand or (other_scale and self._on_own_rows.recipe.preparing.target_transform != scale):
            recipe = with_edits(chosen, self._on_own_rows, model)
        return Study(pool.source, recipe=recipe).model

    def _no_larger_than_study(self, model: Model) -> Model:
        """If the user removed terms, a run may keep no more terms than they did. The weakest newcomers go first."""
        current = self.study.current_terms
        surplus = len(model.asked) - len(current)
        if surplus <= 0:
            return model
        newcomers = [name for name in model.asked if name not in current]
        log_p = pd.Series(term_log_p(model), model.terms).reindex(newcomers)
        weakest = log_p.sort_values(kind="stable").index[-surplus:]
        allowed = model.pool.candidates.without(list(weakest))
        return Model.of(model.pool, [name for name in model.asked if name in allowed])

    def each(self, items: Iterable[T], total: int, run: Callable[[T], Result]) -> Iterator[Result]:
        """Yield `run(item)` for each item, passing over runs that cannot be fitted. If none can, raise a DataError."""
        for item in progress.each(items, self.what, total):
            try:
                yield run(item)
            except MlrError as error:
                self._failures.append(error.sentence)
        if len(self._failures) == total:
            raise DataError(f"{self.what} could not fit any of its {total:,} runs. In the first: {self._failures[0]}")

    def troubles(self, noun: str) -> Iterator[Note]:
        """Yield notes on the runs that failed or ran out of time. `noun` is the word for one run, such as 'fold'."""
        if self._failures:
            failed = f"Left out {text.count(len(self._failures), noun)} that could not be fitted."
            yield Note(failed, code="failed_runs", severity="warning")
            yield Note(f"In the first of them: {self._failures[0]}", code="refused")
        if self._searches_out_of_time:
            searches = text.count(self._searches_out_of_time, "search", "searches")
            yield Note(f"The time budget ran out in {searches}.", code="not_proven")


def usual_runs(study: Study) -> int:
    """How many resamples or shuffles are drawn unless the caller says: fewer where each takes long."""
    is_large = study.factor.rows * len(study.design.columns) > _MOST_CELLS_FOR_ALL_RUNS
    return FEWER_RUNS if is_large else RUNS


def with_fixed_candidates(study: Study) -> Recipe:
    """Return the study's recipe with its candidates named, so that other rows cannot bring back a column set aside."""
    return study.recipe.with_preparing(terms=study.prepared.design.terms, extra_terms=())


def recipe_of_runs(study: Study, tests: bool) -> Recipe:
    """Adapt the study's recipe to rows that have already been filtered and split."""
    modelling = study.recipe.modelling
    needs_own_errors = tests or any(map(_depends_on_errors, _stages(study.recipe)))
    recipe = with_fixed_candidates(study).with_preparing(test_size=None, excluded_rows=(), where=None, copies="keep")
    # Other rows must not choose another family, or another level as the rarer.
    design = study.prepared.design
    recipe = recipe.with_preparing(family=design.family, event=design.event.level if design.event else None)
    recipe = recipe.with_modelling(se=modelling.se if needs_own_errors else "classical", solver="exact")
    # Where each dummy is a term of its own, the reference level decides what the terms are.
    return recipe if modelling.each_dummy else without_references(recipe)


def _stages(recipe: Recipe) -> tuple[Search, ...]:
    return tuple(recipe.modelling.search.stages) if recipe.modelling.search else ()


def _depends_on_errors(stage: Search) -> bool:
    """Whether the kind of standard errors can change a search: through its p-values, or through the lasso's folds."""
    uses_p_values = stage.method not in _METHODS_WITHOUT_P_VALUES and stage.measure == "p"
    return uses_p_values or stage.method == "lasso"
