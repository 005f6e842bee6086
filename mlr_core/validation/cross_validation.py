"""How well the whole Recipe predicts rows that it has not seen."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, repeat

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Positions, numbers_of
from mlr_core.data.splitting import FOLDS, Folds
from mlr_core.model.fitting import Factor, Fitter
from mlr_core.questions import prediction
from mlr_core.questions.accuracy import Accuracy
from mlr_core.validation.replay import Replay, hand_choices, hand_notes

# The validated R² may fall this far below the fitted one before the sentence calls the gap out.
_NOTABLE_GAP = 0.05


@dataclass(frozen=True, eq=False)
class Fold:
    model: Model
    """What was learned without this fold's rows."""
    predictions: pd.DataFrame
    unseen: dict[str, int]
    """By column, the held-out rows whose level the training rows lack."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossValidation(Accuracy):
    """Errors are in the target's own units. `predictions` holds actual, predicted and fold, by row number."""

    target: str
    transformed: bool
    """Whether the model is of a transform of the target, so that its own R² is on another scale."""
    fitted: Accuracy
    """The same figures for the study's own model on the rows it was fitted on."""
    label: str
    redone: tuple[str, ...]
    by_hand: tuple[str, ...]
    """The choices that could not be replayed."""
    unseen: dict[str, int]
    """By column, the held-out rows with a level that their fold had not seen."""
    fold_terms: tuple[tuple[str, ...], ...]
    notes: tuple[Note, ...]

    @property
    def sentence(self) -> str:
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
        return f"{self.label}. Redone in each: {text.listing([*self.redone, 'the fit'])}."


@one_blas_thread()
def cross_validate(study: Study, *, folds: int = FOLDS) -> CrossValidation:
    """Redo preparing, the search and the fit without each fold, then predict it. A test share takes no part."""
    if folds < 2:
        raise ChoiceError(f"Cross-validation needs at least 2 folds, not {folds}.")
    replay = Replay(study, "Cross-validation", tests=False)
    assigned = study.splitter.folds(replay.frame, replay.pool, folds)
    if assigned.count < 2:
        units = text.count(assigned.units.count, "moment" if assigned.units.order else "cluster")
        raise DataError(f"Cross-validation cannot make two folds of {units}; choose another cluster or order column.")
    parts, unseen, terms = [], Counter[str](), []
    for fold in run_folds(replay, assigned):
        parts.append(fold.predictions)
        unseen += Counter(fold.unseen)
        terms.append(tuple(fold.model.terms))
    accuracy = Accuracy.of(pd.concat(parts).sort_index(kind="stable"))
    if accuracy.scored < 2:
        cause = (
            f"each has a level of {text.names(unseen, 'or')} that its fold never saw" if unseen else "too few remain"
        )
        raise DataError(f"Cross-validation cannot predict the held-out rows: {cause}; switch that term off.")
    by_hand, redone = hand_choices(replay), list(study.prepared.learned)
    if replay.search:
        redone.append(f"the search ({replay.search.stop})" if replay.search.stop else "the search")
    notes = [*_unscored_notes(accuracy, unseen), *hand_notes(by_hand), *replay.troubles("fold"), *_scope_notes(replay)]
    return CrossValidation(
        **vars(accuracy),
        target=study.fitter.target.column,
        transformed=study.fitter.target.transform is not None,
        fitted=_accuracy_in_sample(replay),
        label=assigned.label,
        redone=tuple(redone),
        by_hand=tuple(by_hand),
        unseen=dict(unseen),
        fold_terms=tuple(terms),
        notes=tuple(notes),
    )


def run_folds(replay: Replay, folds: Folds) -> Iterator[Fold]:
    factors = _training_factors(replay, folds) if replay.from_factors else repeat(None)
    runs = zip(range(folds.count), factors, strict=False)
    return replay.each(runs, folds.count, partial(_run_fold, replay, folds))


def _training_factors(replay: Replay, folds: Folds) -> Iterator[Factor]:
    """From one pass over the rows: each fold's own factor, merged with the others'."""
    early, *parts = (replay.factor_at(folds.at[folds.fold_of == fold]) for fold in range(-1, folds.count))
    later = [] if folds.units.order else list(accumulate(parts[:0:-1], Factor.merge))
    for before in accumulate(parts[:-1], Factor.merge, initial=early):
        yield before.merge(later.pop()) if later else before


def _run_fold(replay: Replay, folds: Folds, run: tuple[int, Factor | None]) -> Fold:
    number, factor = run
    training, held_out = folds.split(number)
    model, rows = replay.model_from(replay.fitter_at(training, factor)), replay.frame.take(held_out)
    unseen = _unseen_levels(replay, training, held_out)
    return Fold(model, _predictions(model, rows).assign(fold=number + 1), unseen)


def _predictions(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    actual, predicted = numbers_of(rows[model.target.column]), prediction.predicted(model, rows)
    return pd.DataFrame({"actual": actual, "predicted": predicted}, index=rows.index.rename("row"))


def _unseen_levels(replay: Replay, training: Positions, held_out: Positions) -> dict[str, int]:
    unseen = {}
    for name, (codes, levels) in replay.levels.items():
        lacking = np.bincount(codes[training], minlength=levels) == 0
        unseen[name] = int(lacking[codes[held_out]].sum())
    return unseen


def _accuracy_in_sample(replay: Replay) -> Accuracy:
    fitter = replay.study.fitter
    model = Model.of(Fitter(fitter.design, fitter.factor, replay.recipe.with_modelling(se="classical")))
    return Accuracy.of(_predictions(model, replay.frame.iloc[replay.study.prepared.rules.used(replay.frame)]))


def _unscored_notes(accuracy: Accuracy, unseen: Counter[str]) -> Iterator[Note]:
    if unseen:
        where = text.listing(f"{text.count(rows, 'row')} in {text.quoted(name)}" for name, rows in unseen.most_common())
        sentence = f"Held-out levels that their fold never saw: {where}. Merging rare levels avoids this."
        yield Note(sentence, code="unseen_levels")
    if unscored := len(accuracy.predictions) - accuracy.scored:
        rows = text.count(unscored, "held-out row")
        yield Note(f"The errors leave out {rows} that the model could not predict.", code="unscored")


def _scope_notes(replay: Replay) -> Iterator[Note]:
    prepared, target = replay.study.prepared, replay.study.fitter.target.column
    if prepared.counts.test:
        yield Note(f"The {text.count(prepared.counts.test, 'row')} of the test share took no part.", code="test_share")
    if len(replay.pool) > prepared.counts.used:
        yield Note("Held-out rows are predicted even if they lie outside a fence, as new rows would be.", code="fences")
    if prepared.choices.target_transform:
        yield Note(f"The cross-validated figures are of {text.quoted(target)} in its own units.", "own_units", target)
    if weights := prepared.choices.weights:
        sentence = "Each fit uses the weights, but every held-out row counts the same in the errors."
        yield Note(sentence, code="weights", column=weights)
