"""Out-of-sample predictions from running a study's whole Recipe again in folds.

The amount of work follows from the size of the data and never from a clock, so the result is the same on any machine.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, repeat

import numpy as np
import pandas as pd

from mlr_core.analysis.advice import plain_recipe
from mlr_core.analysis.advice.sample import MAX_ROWS, searched_rows
from mlr_core.analysis.model import Model
from mlr_core.analysis.out_of_sample import OutOfSample, predictions_for
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Positions
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data.splitting import EARLY, FOLDS, Folds, Splitter
from mlr_core.model.fitting import Factor
from mlr_core.reading import Table
from mlr_core.validation.replay import Replay, recipe_of_runs

_FEWER_FOLDS = 5
"""The number of folds for a slow search. Each fold then trains on fewer rows, which matters only in a small table."""
_SMALL_TABLE_ROWS = 200
_WIDE_COLUMNS = 150
_MOST_CELLS = 10_000_000
"""Rows times candidate columns. Beyond this the folds are made from a sample of the rows."""
_MOST_CELLS_IF_PREPARED = 2_000_000
"""The same, where each fold prepares its own rows instead of merging factors."""
_MIN_ROWS_PER_COLUMN = 20
_ENOUGH_HELD_OUT = 10_000
"""The automatic search is not repeated in further folds once this many independent rows have been predicted."""
_ENOUGH_HELD_OUT_IF_WIDE = 2_000
_MOST_HELD_OUT = 30_000


@dataclass(frozen=True, eq=False)
class Fold:
    """The result of one fold."""

    model: Model
    """The model that was prepared, searched and fitted without this fold's rows."""
    predictions: pd.DataFrame
    """The actual and predicted target of the held-out rows, and the fold's number."""
    unseen: dict[str, int]
    """For each category, the number of held-out rows whose level the training rows lack."""


def out_of_sample_by_refits(model: Model, splitter: Splitter) -> OutOfSample:
    """Repeat the preparing, search and fit behind a model in folds, on fewer rows where all would take long."""
    replay = Replay(Study.of_model(model), "Cross-validation", tests=False)
    if replay.automatic and splitter.independent and (result := _beyond_the_search(replay, splitter)):
        return result
    methods = {stage.method for stage in replay.search.stages} if replay.search else set()
    width = len(model.design.columns)
    most_cells = _MOST_CELLS if replay.can_skip_preparing else _MOST_CELLS_IF_PREPARED
    rows = splitter.subsample(replay.eligible, max(most_cells // width, _MIN_ROWS_PER_COLUMN * width))
    is_slow = "auto" in methods or (bool(methods) and width > _WIDE_COLUMNS)
    folds = splitter.folds(replay.frame, rows, _FEWER_FOLDS if is_slow and len(rows) > _SMALL_TABLE_ROWS else FOLDS)
    fold_count = folds.count
    if "auto" in methods and splitter.independent:
        enough = _ENOUGH_HELD_OUT_IF_WIDE if width > _WIDE_COLUMNS else _ENOUGH_HELD_OUT
        fold_count = min(fold_count, -(-enough * folds.count // len(rows)))
    result = in_folds(replay, splitter, folds, fold_count)
    return replace(result, partial=len(rows) < len(replay.eligible) or fold_count < folds.count)


def _beyond_the_search(replay: Replay, splitter: Splitter) -> OutOfSample | None:
    """Predict rows that the automatic search never saw, by its terms fitted to those that it did.

    In a long table it sees only a sample, so it need not run again. The result is None if too few rows are left.
    """
    study = replay.study
    if len(replay.eligible) < MAX_ROWS + _ENOUGH_HELD_OUT:
        return None
    assert replay.search is not None
    plain = Study(study.table, recipe=plain_recipe(study.recipe, replay.search.keep))
    is_seen = np.isin(replay.eligible, searched_rows(plain.prepared, plain.recipe))
    units = splitter.units(replay.frame, replay.eligible)
    has_seen_copy = np.bincount(units.of_row, is_seen)[units.of_row] > 0
    held_out = splitter.subsample(replay.eligible[~has_seen_copy], _MOST_HELD_OUT)
    if len(held_out) < _ENOUGH_HELD_OUT:
        return None
    training = replay.eligible[is_seen]
    model = Model.of(replay.pool_from_frame(replay.frame.take(training), replay.recipe.with_modelling(search=None)))
    return OutOfSample(
        predictions_for(model, replay.frame.take(held_out)).assign(fold=1),
        splitter,
        copies=units.copies,
        folds=splitter.one_split(replay.frame, training, held_out),
        partial=True,
        beyond_search=True,
        unseen=_unseen_levels(replay, training, held_out),
        fold_terms=(tuple(model.terms),),
    )


def model_of_sample(model: Model, sample: pd.DataFrame) -> Model:
    """Fit the recipe of a model of data beyond memory to a sample of its rows."""
    assert model.source is not None
    computed = [column.name for column in model.choices.preparing.compute]
    as_read = sample.drop(columns=[*computed, *filter(is_inline, sample.columns)])
    table = Table(as_read, model.source.name, model.choices.reading, source_digest=model.source.digest)
    return Study(table, recipe=recipe_of_runs(Study.of_model(model), tests=False)).model


@one_blas_thread()
def in_folds(replay: Replay, splitter: Splitter, folds: Folds, count: int) -> OutOfSample:
    """Predict each of the first `count` folds by a model that was prepared, searched and fitted without it."""
    if folds.count < (1 if folds.forward else 2):
        units = text.count(folds.units.count, "moment" if folds.forward else "cluster")
        raise DataError(f"Cross-validation cannot make two folds of {units}; choose another cluster or order column.")
    # Only what is needed of each fold is kept, since its model may hold a copy of the rows.
    predictions = []
    fold_terms = []
    unseen = Counter[str]()
    for fold in run_folds(replay, folds, range(count)):
        predictions.append(fold.predictions)
        fold_terms.append(tuple(fold.model.terms))
        unseen += Counter(fold.unseen)
    return OutOfSample(
        pd.concat(predictions).sort_index(kind="stable"),
        splitter,
        copies=folds.units.copies,
        folds=folds,
        searched=replay.search is not None,
        unseen=dict(unseen),
        fold_terms=tuple(fold_terms),
        troubles=tuple(replay.troubles("fold")),
    )


def run_folds(replay: Replay, folds: Folds, numbers: Sequence[int] | None = None) -> Iterator[Fold]:
    """Yield the result of each fold that can be fitted. `numbers` may name the first few folds alone."""
    numbers = range(folds.count) if numbers is None else numbers
    factors = training_factors(replay, folds) if replay.can_skip_preparing else repeat(None)
    numbered = zip(numbers, factors, strict=False)
    return replay.each(numbered, len(numbers), lambda run: run_fold(replay, folds, *run))


def training_factors(replay: Replay, folds: Folds) -> Iterator[Factor]:
    """Yield the factor of each fold's training rows, by merging the folds' own factors from one pass over the rows."""
    early = replay.factor_at(folds.held_out(EARLY))
    own = [replay.factor_at(folds.held_out(fold)) for fold in range(folds.count)]
    before_each = accumulate(own[:-1], Factor.merge, initial=early)
    # A stack whose top is the merger of all the folds after the current one. Going forward, they do not train.
    after_each = [] if folds.forward else list(accumulate(reversed(own[1:]), Factor.merge))
    for before in before_each:
        yield before.merge(after_each.pop()) if after_each else before


def run_fold(replay: Replay, folds: Folds, number: int, training_factor: Factor | None) -> Fold:
    """Learn a model from one fold's training rows, and predict its held-out rows."""
    training, held_out = folds.split(number)
    model = replay.model_from(replay.pool_from_positions(training, training_factor), training)
    predictions = predictions_for(model, replay.frame.take(held_out))
    unseen = _unseen_levels(replay, training, held_out)
    return Fold(model, predictions.assign(fold=number + 1), unseen)


def _unseen_levels(replay: Replay, training: Positions, held_out: Positions) -> dict[str, int]:
    """Count, for each category, the held-out rows whose level no training row has."""
    unseen = {}
    for name, codes in replay.categories.items():
        is_missing = codes.missing_from(training)
        unseen[name] = int(is_missing[codes.of_row[held_out]].sum())
    return unseen
