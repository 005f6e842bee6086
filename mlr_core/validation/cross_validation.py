"""How well the whole Recipe predicts rows that it has not seen."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, repeat

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Positions, numbers_of
from mlr_core.data.splitting import EARLY, FOLDS, Folds
from mlr_core.model.fitting import Factor, TermPool
from mlr_core.questions import prediction
from mlr_core.questions.accuracy import Accuracy
from mlr_core.validation.hand_choices import hand_choices, hand_notes
from mlr_core.validation.replay import Replay

# The validated R² may fall this far below the fitted one before the sentence calls the gap out.
_NOTABLE_GAP = 0.05


@dataclass(frozen=True, eq=False)
class Fold:
    """The result of one fold."""

    model: Model
    """The model that was prepared, searched and fitted without this fold's rows."""
    predictions: pd.DataFrame
    """The actual and predicted target of the held-out rows, and the fold's number."""
    unseen: dict[str, int]
    """For each category, the number of held-out rows whose level the training rows lack."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossValidation(Accuracy):
    """The accuracy of the held-out predictions of all the folds, in the target's own units.

    `predictions` has the columns actual, predicted and fold, and is indexed by row number.
    """

    target: str
    transformed: bool
    """Whether the model is of a transform of the target, so that its own R² is on another scale."""
    fitted: Accuracy
    """The same figures for the study's own model on the rows it was fitted on."""
    label: str
    """The folds in words."""
    redone: tuple[str, ...]
    """The steps before the fit that each fold learned again, in words."""
    by_hand: tuple[str, ...]
    """The choices that could not be replayed."""
    unseen: dict[str, int]
    """For each category, the number of held-out rows with a level that their fold had not seen."""
    fold_terms: tuple[tuple[str, ...], ...]
    """The terms of each fold's model."""
    notes: tuple[Note, ...]

    @property
    def sentence(self) -> str:
        """The verdict in one sentence."""
        errors = f"the typical miss in {text.quoted(self.target)} is {text.number(self.rmse)}"
        r2 = f"R² of {text.quoted(self.target)} in its own units" if self.transformed else "R²"
        figures = f"{r2} {text.fixed(self.r2)}, against {text.fixed(self.fitted.r2)} on the rows it was fitted on"
        if not self.r2 > 0:
            return f"On unseen rows this predicts no better than their mean: {figures}."
        if self.r2 > 1 - 1e-12:
            return "Unseen rows are predicted exactly; if a term is made from the target, take it out."
        if self.fitted.r2 - self.r2 > _NOTABLE_GAP:
            return f"Part of the fit does not carry over to unseen rows: {figures}; {errors}."
        return f"The fit holds up on unseen rows: {figures}; {errors}."

    @property
    def method(self) -> str:
        """How the figures were reached, in words."""
        return f"{self.label}. Redone in each: {text.listing([*self.redone, 'the fit'])}."


@one_blas_thread()
def cross_validate(study: Study, *, folds: int = FOLDS) -> CrossValidation:
    """Redo preparing, the search and the fit without each fold, then predict it. A test share takes no part."""
    if folds < 2:
        raise ChoiceError(f"Cross-validation needs at least 2 folds, not {folds}.")
    replay = Replay(study, "Cross-validation", tests=False)
    assigned = study.splitter.folds(replay.frame, replay.eligible, folds)
    if assigned.count < 2:
        units = text.count(assigned.units.count, "moment" if assigned.forward else "cluster")
        raise DataError(f"Cross-validation cannot make two folds of {units}; choose another cluster or order column.")

    # Only what is needed of each fold is kept, since its model may hold a copy of the rows.
    predictions = []
    fold_terms = []
    unseen = Counter[str]()
    for fold in run_folds(replay, assigned):
        predictions.append(fold.predictions)
        fold_terms.append(tuple(fold.model.terms))
        unseen += Counter(fold.unseen)
    accuracy = Accuracy.of(pd.concat(predictions).sort_index(kind="stable"))
    if accuracy.scored < 2:
        cause = "too few remain"
        if unseen:
            cause = f"each has a level of {text.names(unseen, 'or')} that its fold never saw"
        raise DataError(f"Cross-validation cannot predict the held-out rows: {cause}; switch that term off.")

    by_hand = hand_choices(replay)
    redone = list(study.prepared.learned)
    if replay.search:
        redone.append(f"the search ({replay.search.stop})" if replay.search.stop else "the search")
    notes = [*_unscored_notes(accuracy, unseen), *hand_notes(by_hand), *replay.troubles("fold"), *_scope_notes(replay)]
    return CrossValidation(
        **vars(accuracy),
        target=study.target.column,
        transformed=study.target.transform is not None,
        fitted=_accuracy_in_sample(replay),
        label=assigned.label,
        redone=tuple(redone),
        by_hand=tuple(by_hand),
        unseen=dict(unseen),
        fold_terms=tuple(fold_terms),
        notes=tuple(notes),
    )


def run_folds(replay: Replay, folds: Folds) -> Iterator[Fold]:
    """Yield the result of each fold that can be fitted."""
    factors = _training_factors(replay, folds) if replay.from_factors else repeat(None)
    numbered = zip(range(folds.count), factors, strict=False)
    return replay.each(numbered, folds.count, lambda run: run_fold(replay, folds, *run))


def _training_factors(replay: Replay, folds: Folds) -> Iterator[Factor]:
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
    model = replay.model_from(replay.pool_at(training, training_factor))
    predictions = _predictions(model, replay.frame.take(held_out))
    unseen = _unseen_levels(replay, training, held_out)
    return Fold(model, predictions.assign(fold=number + 1), unseen)


def _predictions(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    actual = numbers_of(rows[model.target.column])
    predicted = prediction.predicted(model, rows)
    return pd.DataFrame({"actual": actual, "predicted": predicted}, index=rows.index.rename("row"))


def _unseen_levels(replay: Replay, training: Positions, held_out: Positions) -> dict[str, int]:
    """Count, for each category, the held-out rows whose level no training row has."""
    unseen = {}
    for name, codes in replay.categories.items():
        is_missing = codes.missing_from(training)
        unseen[name] = int(is_missing[codes.of_row[held_out]].sum())
    return unseen


def _accuracy_in_sample(replay: Replay) -> Accuracy:
    """Score the study's model on its own rows. Predictions do not depend on the errors, so the classical ones serve."""
    study = replay.study
    pool = TermPool.of(study.design, study.factor, replay.recipe.with_modelling(se="classical"))
    rows_in_use = replay.frame.iloc[study.prepared.rules.used(replay.frame)]
    return Accuracy.of(_predictions(Model.of(pool), rows_in_use))


def _unscored_notes(accuracy: Accuracy, unseen: Counter[str]) -> Iterator[Note]:
    """Yield notes on the held-out rows that could not be predicted."""
    if unseen:
        where = text.listing(f"{text.count(rows, 'row')} in {text.quoted(name)}" for name, rows in unseen.most_common())
        sentence = f"Held-out levels that their fold never saw: {where}. Merging rare levels avoids this."
        yield Note(sentence, code="unseen_levels")
    if unscored := len(accuracy.predictions) - accuracy.scored:
        rows = text.count(unscored, "held-out row")
        yield Note(f"The errors leave out {rows} that the model could not predict.", code="unscored")


def _scope_notes(replay: Replay) -> Iterator[Note]:
    """Yield notes on which rows and which units the figures are about."""
    prepared = replay.study.prepared
    target = replay.study.target.column
    if prepared.counts.test:
        yield Note(f"The {text.count(prepared.counts.test, 'row')} of the test share took no part.", code="test_share")
    if len(replay.eligible) > prepared.counts.used:
        yield Note("Held-out rows are predicted even if they lie outside a fence, as new rows would be.", code="fences")
    if prepared.choices.target_transform:
        yield Note(f"The cross-validated figures are of {text.quoted(target)} in its own units.", "own_units", target)
    if weights := prepared.choices.weights:
        sentence = "Each fit uses the weights, but every held-out row counts the same in the errors."
        yield Note(sentence, code="weights", column=weights)
