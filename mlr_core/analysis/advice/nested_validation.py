"""The automatic model's error on new rows, from running the whole search again inside folds, beside two yardsticks."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mlr_core import progress
from mlr_core.analysis.advice.recipes import pool_for
from mlr_core.base import text
from mlr_core.base.errors import DataError, MlrError
from mlr_core.base.values import Floats, numbers_of
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Design
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.data.preparing.steps import Fences
from mlr_core.data.splitting import without_references
from mlr_core.model.fitting import FitResult, TermPool
from mlr_core.model.fitting.splits import splitter_for
from mlr_core.questions import prediction
from mlr_core.questions.cases import Cases
from mlr_core.reading import Table

FOLDS = 5
MAX_ROWS = 100_000
_MAX_TREE_LEVELS = 255
_MAX_TREE_COLUMNS = 200
"""Trees can be neither cancelled nor given a time budget, so they are not fitted to a wider table."""
_MIN_LOSS_RATIO = 1.02
"""The plain model counts as better if the search's error is more than this many times its own."""


@dataclass(frozen=True)
class NestedValidation:
    """The RMSEs of three models, in the target's own units and over the same held-out rows."""

    auto: float
    """The RMSE of the automatic search, run afresh in each fold."""
    plain: float
    """The RMSE of the model of every column as it stands; NaN if that cannot be fitted."""
    trees: float
    """The RMSE of scikit-learn's HistGradientBoostingRegressor on its defaults; NaN for a very wide table."""
    rows: int
    folds: str
    cut_short: bool
    """Whether a fold's search ran out of time."""

    @property
    def sentence(self) -> str:
        others = {"the plain model": self.plain, "boosted trees": self.trees}
        against = text.listing(f"{text.number(error)} for {name}" for name, error in others.items() if error >= 0)
        verdict = " So the search does not beat the plain model here; prefer that one." if self.plain_is_better else ""
        miss = f"Allowing for the search, the typical miss on new rows is {text.number(self.auto)}"
        return f"{miss}, against {against}.{verdict}"

    @property
    def plain_is_better(self) -> bool:
        return self.auto > _MIN_LOSS_RATIO * self.plain

    @property
    def method(self) -> str:
        late = " In some, its time ran out." if self.cut_short else ""
        return f"RMSE over {text.count(self.rows, 'row')} in {self.folds}; the whole search ran again in each.{late}"


def validate_search(plain: TermPool, search: Callable[[TermPool], tuple[FitResult, bool]]) -> NestedValidation:
    """Cross-validate a search beside the plain model and boosted trees.

    `search` returns the model that it finds in one fold, and whether it ran to its end.
    """
    prepared = plain.prepared
    table = plain.available_source
    assert prepared is not None and isinstance(table, Table)
    frame = table.frame
    splitter = splitter_for(plain.design, plain.recipe)
    # Each fold learns its own fences, so the rows outside the study's fences take part too.
    positions = prepared.rules.without(Fences).positions(frame)
    folds = splitter.folds(frame, splitter.subsample(positions, MAX_ROWS), FOLDS)
    if folds.count < 2:
        raise DataError("The rows do not make two folds; choose another cluster or order column.")
    recipe = without_references(plain.recipe).with_modelling(se="classical", solver="exact")
    recipe = recipe.with_preparing(
        terms=plain.design.terms, extra_terms=(), test_size=None, excluded_rows=(), where=None
    )
    fold_errors = []
    all_ended = True
    for fold in progress.each(range(folds.count), "Searching again inside folds"):
        training, held_out = map(frame.take, folds.split(fold))
        fold_pool = pool_for(replace(table, frame=training, source_digest=table.digest), recipe)
        model, ended = search(fold_pool)
        all_ended &= ended
        predicted = [
            prediction.predicted(model, held_out),
            _plain_predictions(fold_pool, held_out),
            _tree_predictions(fold_pool, held_out),
        ]
        fold_errors.append(np.array(predicted) - numbers_of(held_out[plain.target.column]))
    errors = np.concatenate(fold_errors, axis=1)
    errors = errors[:, np.isfinite(errors[0])]
    auto_rmse, plain_rmse, trees_rmse = np.sqrt(np.mean(errors**2, axis=1)).tolist()
    return NestedValidation(auto_rmse, plain_rmse, trees_rmse, errors.shape[1], folds.label, cut_short=not all_ended)


def _plain_predictions(pool: TermPool, held_out: pd.DataFrame) -> Floats:
    """Predict with every column as it stands. An unseen level counts as the commonest, so that no row is lost."""
    try:
        fit = pool.result_with()
    except MlrError:
        return np.full(len(held_out), math.nan)
    given = Cases.of_frame(fit, held_out)
    known_levels = {
        predictor.column: predictor.or_commonest(given.labels(predictor.column))
        for predictor in fit.own_design.inputs
        if predictor.choices
    }
    return prediction.predicted(fit, replace(given, setting={**given.setting, **known_levels}))


def _tree_predictions(pool: TermPool, held_out: pd.DataFrame) -> Floats:
    """Predict with boosted trees that are trained on the same rows and columns."""
    from sklearn.ensemble import HistGradientBoostingRegressor  # it takes a second to import

    assert pool.prepared is not None
    design = pool.design
    frame = frame_for("advice", pool.prepared.source)
    training = frame.iloc[pool.prepared.rules.used(frame)]
    if not 0 < len(design.codings) <= _MAX_TREE_COLUMNS:
        return np.full(len(held_out), math.nan)
    categories = [0 < len(coding.levels) <= _MAX_TREE_LEVELS for coding in design.codings]
    trees = HistGradientBoostingRegressor(categorical_features=categories, random_state=0)
    weights = numbers_of(training[design.weights]) if design.weights else None
    with threadpool_limits(1, "openmp"):  # its threads wait for each other, which crawls on a busy machine
        trees.fit(_tree_matrix(design, training), numbers_of(training[pool.target.column]), sample_weight=weights)
        return np.asarray(trees.predict(_tree_matrix(design, held_out)))


def _tree_matrix(design: Design, rows: pd.DataFrame) -> Floats:
    """Code the rows for the trees, with one column for each variable and a number for each level."""
    return np.column_stack([coded_values(design, coding, rows) for coding in design.codings])
