"""Predictions of rows by a model that has not seen them: the evidence behind a model's prediction error."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats
from mlr_core.data.preparing import Prepared
from mlr_core.data.preparing.steps import Fences
from mlr_core.data.splitting import Folds, Splitter
from mlr_core.model.fitting import FitResult, FittedRows
from mlr_core.model.fitting.left_out import LeftOutErrors
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.questions import prediction
from mlr_core.questions.accuracy import Accuracy

_EXACT_R2 = 1 - 1e-12
_NOTABLE_SHARE = 0.005
"""Rows with a level of their own are often the hardest, so the method says when more than this share are missing."""


@dataclass(frozen=True, eq=False)
class OutOfSample:
    """Rows with their predictions by models that were fitted without them, and how those models were made."""

    predictions: pd.DataFrame
    """The actual and predicted target in its own units, and each row's fold from 1, by row number."""
    splitter: Splitter
    copies: bool
    """Whether copies of a row were kept together."""
    folds: Folds | None = None
    """The folds, if preparing and the fit were run again in each. Otherwise the errors come from the leverages."""
    searched: bool = False
    """Whether each fold ran the search again."""
    search_failed: bool = False
    """Whether a search chose the terms, but had too few rows or clusters to run again without some."""
    beyond_search: bool = False
    """Whether the rows are some that the search never saw, so that it did not have to run again."""
    partial: bool = False
    """Whether only some of the rows took part, because all of them would take long."""
    unseen: dict[str, int] = field(default_factory=dict)
    """For each category, the number of held-out rows with a level that their fold had not seen."""
    fold_terms: tuple[tuple[str, ...], ...] = ()
    troubles: tuple[Note, ...] = ()
    """Notes on the folds that failed or were cut short."""
    horizon: str = ""
    """For the back-test of a series, how far ahead it looks, such as '12 months'."""

    @property
    def method(self) -> str:
        """How the rows were left out, in a few words."""
        method = self.splitter.method(self.copies, self.folds.count if self.folds else None)
        if self.beyond_search:
            method = "leaving out rows that the search did not see"
        if self.horizon:
            method += f", up to {self.horizon} ahead"
        if self.searched:
            method += ", repeating the search"
        if self.search_failed:
            method += ", not allowing for the search"
        if self.partial:
            method += f", on {len(self.predictions):,} rows"
        if self.lacks_many_rows:
            unpredicted = int(self.predictions.predicted.isna().sum())
            method += f", apart from {text.count(unpredicted, 'row')} that the others cannot predict"
        return method

    @property
    def lacks_many_rows(self) -> bool:
        """Whether so many rows have no prediction that the `method` says so."""
        return bool(self.predictions.predicted.isna().sum() > _NOTABLE_SHARE * len(self.predictions))

    def is_press(self, fit: FitResult) -> bool:
        """Whether these are the textbook leave-one-out predictions of exactly the model's rows."""
        one_by_one = self.splitter.independent and not (
            self.copies or self.folds or self.partial or self.splitter.event
        )
        return one_by_one and len(self.predictions) == fit.n and not self.predictions.predicted.hasnans

    def prediction_error(self, fit: FitResult) -> PredictionError | None:
        """Sum up the predictions of this model's rows. The result is None if too few rows could be predicted."""
        accuracy = Accuracy.of(self.predictions, fit.family)
        if accuracy.scored < 2:
            return None
        if fit.family.gives_probabilities:
            figures = {"log_loss": accuracy.log_loss, "auc": accuracy.auc, "brier": accuracy.brier}
            return PredictionError(accuracy.rmse, accuracy.mae, self.method, measured=True, **figures)
        if fit.exact and accuracy.r2 > _EXACT_R2:
            return PredictionError(0.0, 0.0, self.method, 1.0)
        r2 = accuracy.on_scale(fit.target.function).r2 if fit.target.transform else accuracy.r2
        return PredictionError(accuracy.rmse, accuracy.mae, self.method, r2)


def against_actual(fit: FitResult, rows: FittedRows, linear_predictor: Floats) -> pd.DataFrame:
    """The rows' actual target beside what a linear predictor for each comes to, in the target's own units."""
    actual = fit.design.target_values(rows.block)[rows.at]
    predicted = prediction.in_own_units(fit, linear_predictor.clip(*fit.design.fitted_bounds))
    return pd.DataFrame({"actual": actual, "predicted": predicted}, rows.numbers.rename("row"))


def needs_refits(fit: FitResult, prepared: Prepared, splitter: Splitter) -> bool:
    """Whether fences, bounds or knots that were learned from the left-out clusters or times would flatter the model."""
    if splitter.independent:
        return False
    has_curve = any(coding.knots for coding in fit.own_design.codings)
    return bool(prepared.rules.fences) or bool(prepared.choices.bounded) or (has_curve and splitter.in_time)


def from_leverages(fit: FitResult, prepared: Prepared, rows: FittedRows, left_out: LeftOutErrors) -> OutOfSample:
    """Predict each row by the same terms fitted without it. Rows outside a fence count too, as new rows would."""
    groups = left_out.groups
    predictions = against_actual(fit, rows, left_out.predicted)
    predictions["fold"] = np.arange(len(predictions)) + 1 if groups.fold_of is None else groups.fold_of + 1
    if groups.forward:
        predictions = predictions[predictions.fold > 0]
    if prepared.rules.fences:
        frame = rows.block
        fenced = np.setdiff1d(prepared.rules.without(Fences).positions(frame), prepared.rules.positions(frame))
        outside = predictions_for(fit, frame.take(fenced)).assign(fold=0)
        predictions = pd.concat([predictions, outside]).sort_index(kind="stable")
    in_sets = groups.block_of is not None and groups.block_of.max() + 1 < len(groups.block_of)
    has_copies = left_out.splitter.independent and bool(in_sets)
    return OutOfSample(predictions, left_out.splitter, copies=has_copies)


def predictions_for(fit: FitResult, rows: pd.DataFrame) -> pd.DataFrame:
    """The actual and predicted target of some rows of the model's own table, by row number."""
    actual = fit.design.target_values(rows)
    predicted = prediction.predicted(fit, rows)
    return pd.DataFrame({"actual": actual, "predicted": predicted}, index=rows.index.rename("row"))
