"""The automatic model's error on new rows, from running the whole search again inside folds, beside two yardsticks."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mlr_core import progress
from mlr_core.analysis.advice.recipes import pool_for
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import DataError, MlrError
from mlr_core.base.parallel import one_blas_thread, side_by_side
from mlr_core.base.public import Shown
from mlr_core.base.values import Floats, numbers_of
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Design
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.data.splitting import without_references
from mlr_core.model.fitting import TermPool
from mlr_core.questions import prediction
from mlr_core.questions.cases import Cases
from mlr_core.reading import Table

_MAX_TREE_LEVELS = 255
_MAX_TREE_COLUMNS = 200
"""Trees can be neither cancelled nor given a time budget, so they are not fitted to a wider table."""
_MIN_LOSS_RATIO = 1.02
"""The plain model counts as better if the search's error is more than this many times its own."""


@dataclass(frozen=True, repr=False)
class NestedValidation(Shown):
    """The RMSEs of three models, in the target's own units and over the same held-out rows.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), formula="Profit ~ x", compute={"x": "`R&D Spend` ^ 3"})
    >>> errors = study.select("auto").cross_validate()
    >>> errors.auto < errors.plain
    True
    """

    _public = "auto plain trees sentence method"

    auto: float
    """The RMSE of the automatic search, run afresh in each fold: its model's `prediction_error`."""
    plain: float
    """The RMSE of the model of every column as it stands; NaN if that cannot be fitted."""
    trees: float
    """The RMSE of scikit-learn's HistGradientBoostingRegressor on its defaults; NaN for a very wide table."""
    rows: int
    folds: str
    """The folds in words; '' where the search saw only a sample of the rows, and was tested on others."""
    cut_short: bool
    """Whether a fold's search ran out of time."""
    measure: str = "typical miss"
    """What the three figures are. For a logistic model they are log losses, and the trees are a classifier."""

    @property
    def sentence(self) -> str:
        """The search's error, with the others as shares of it, so that no model has two figures."""
        others = {"the plain model": self.plain, "boosted trees": self.trees}
        gaps = [_gap(self.auto, error, name) for name, error in others.items() if error > 0]
        sentence = f"Allowing for the search, the {self.measure} on new rows is {text.number(self.auto)}."
        if gaps:
            sentence += f" On the same folds and rows, it misses by {text.listing(gaps)}."
        if self.plain_is_better:
            sentence += " So the search does not beat the plain model here; prefer that one."
        return sentence

    @property
    def plain_is_better(self) -> bool:
        return self.auto > _MIN_LOSS_RATIO * self.plain

    @property
    def method(self) -> str:
        late = " In some, its time ran out." if self.cut_short else ""
        figure = "RMSE" if self.measure == "typical miss" else self.measure.capitalize()
        rows = f"{figure} over {text.count(self.rows, 'row')}"
        if not self.folds:
            return f"{rows} that the search did not see."
        return f"{rows} in {self.folds}; the whole search ran again in each.{late}"


def _gap(error: float, other_error: float, other: str) -> str:
    """Compare two errors in words, as in '12% less than the plain model'."""
    change = error / other_error - 1
    if round(change, 2) == 0:
        return f"as much as {other}"
    return f"{text.percent(abs(change))} {'less' if change < 0 else 'more'} than {other}"


@one_blas_thread()
def validate_search(plain: TermPool, model: Model) -> NestedValidation:
    """Set the prediction error of a search's model beside those of the plain model and boosted trees, on its folds."""
    table = plain.available_source
    assert isinstance(table, Table)
    searched = model.out_of_sample
    folds = searched.folds
    if folds is None:
        raise DataError("Too few rows or clusters are left in each.")
    scored = searched.predictions.dropna()
    recipe = without_references(plain.recipe).with_modelling(se="classical", solver="exact")
    recipe = recipe.with_preparing(
        terms=plain.design.terms, extra_terms=(), test_size=None, excluded_rows=(), where=None, copies="keep"
    )
    family = model.family
    recipe = recipe.with_preparing(family=family.name, event=model.event.level if model.event else None)

    def losses_in(fold: int) -> Floats:
        training, held_out = map(table.frame.take, folds.split(fold - 1))
        held_out = held_out[held_out.index.isin(scored.index)]
        fold_pool = pool_for(replace(table, frame=training, source_digest=table.digest), recipe)
        predicted = [_plain_predictions(fold_pool, held_out), _tree_predictions(fold_pool, held_out)]
        return family.loss(plain.design.target_values(held_out), np.array(predicted))

    numbers = np.unique(scored.fold).tolist()
    by_fold = progress.each(side_by_side(losses_in, numbers), "Trying the plain model and boosted trees", len(numbers))
    losses = np.concatenate(list(by_fold), axis=1)
    means = np.mean(losses, axis=1)
    plain_error, trees_error = family.error_of(means).tolist()
    cut_short = any(note.code == "not_proven" for note in searched.troubles)
    error = model.prediction_error.figure
    label = "" if searched.beyond_search else folds.label
    return NestedValidation(error, plain_error, trees_error, losses.shape[1], label, cut_short, family.measure)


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
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor  # slow to import

    assert pool.prepared is not None
    design = pool.design
    frame = frame_for("advice", pool.prepared.source)
    training = frame.iloc[pool.prepared.rules.used(frame)]
    if not 0 < len(design.codings) <= _MAX_TREE_COLUMNS:
        return np.full(len(held_out), math.nan)
    categories = [0 < len(coding.levels) <= _MAX_TREE_LEVELS for coding in design.codings]
    has_odds = pool.family.gives_probabilities
    kind = HistGradientBoostingClassifier if has_odds else HistGradientBoostingRegressor
    trees = kind(categorical_features=categories, random_state=0)
    weights = numbers_of(training[design.weights]) if design.weights else None
    with threadpool_limits(1, "openmp"):  # its threads wait for each other, which crawls on a busy machine
        trees.fit(_tree_matrix(design, training), design.target_values(training), sample_weight=weights)
        new = _tree_matrix(design, held_out)
        return np.asarray(trees.predict_proba(new)[:, -1] if has_odds else trees.predict(new))


def _tree_matrix(design: Design, rows: pd.DataFrame) -> Floats:
    """Code the rows for the trees, with one column for each variable and a number for each level."""
    return np.column_stack([coded_values(design, coding, rows) for coding in design.codings])
