"""How well the whole Recipe predicts rows that it has not seen."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from scipy import special

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.analysis.out_of_sample import OutOfSample, predictions_for
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Plotted
from mlr_core.data import capabilities
from mlr_core.questions.accuracy import Accuracy
from mlr_core.validation.hand_choices import hand_choices, hand_notes
from mlr_core.validation.refits import in_folds
from mlr_core.validation.replay import Replay

# The validated R² may fall this far below the fitted one before the sentence calls the gap out.
_NOTABLE_GAP = 0.05
_NOTABLE_AUC_GAP = 0.03


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CrossValidation(Accuracy, Plotted):
    """The accuracy of the held-out predictions of all the folds, from `cross_validate`. It has all that `Accuracy` has.

    Attributes
    ----------
    predictions : DataFrame
        By row number: actual, predicted and fold.
    fitted : Accuracy
        The same figures for the study's own model on the rows it was fitted on.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> result = mlr.cross_validate(study)
    >>> result.r2 < result.fitted.r2
    True
    """

    _public = "fitted sentence method notes"

    target: str
    transformed: bool
    """Whether the model is of a transform of the target, so that its own R² is on another scale."""
    fitted: Accuracy
    label: str
    """How the rows were left out, in words."""
    redone: tuple[str, ...]
    """The steps before the fit that each fold learned again, in words."""
    by_hand: tuple[str, ...]
    """The choices that could not be replayed."""
    unseen: dict[str, int]
    """For each category, the number of held-out rows with a level that their fold had not seen."""
    fold_terms: tuple[tuple[str, ...], ...]
    """The terms of each fold's model. Where no fold is refitted, it has the study's terms once."""
    notes: tuple[Note, ...]

    @property
    def sentence(self) -> str:
        """The verdict in one sentence."""
        if not math.isnan(self.log_loss):
            return self._sentence_on_probabilities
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
    def _sentence_on_probabilities(self) -> str:
        figures = f"AUC {text.fixed(self.auc)}, against {text.fixed(self.fitted.auc)} on the rows it was fitted on"
        figures += f"; log loss {text.number(self.log_loss)}"
        share = float(self.predictions.actual[self.predictions.predicted.notna()].mean())
        if not self.log_loss < special.entr(share) + special.entr(1 - share):
            return f"On unseen rows this predicts no better than their share of events: {figures}."
        if self.fitted.auc - self.auc > _NOTABLE_AUC_GAP:
            return f"Part of the fit does not carry over to unseen rows: {figures}."
        return f"The fit holds up on unseen rows: {figures}."

    @property
    def method(self) -> str:
        """How the figures were reached, in words."""
        return f"{self.label}. Redone each time: {text.listing([*self.redone, 'the fit'])}."


@one_blas_thread()
def cross_validate(study: Study, *, folds: int | None = None) -> CrossValidation:
    """Set the predictions behind the model's `prediction_error` beside its fit. A test share takes no part.

    Parameters
    ----------
    study : Study
        The study whose current model is tested. A search in its recipe runs again in every fold.
    folds : int, optional
        Redo preparing, the search and the fit in this many folds of all the rows instead.

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> round(mlr.cross_validate(study, folds=5).r2, 2)
    0.9
    """
    if folds is not None and folds < 2:
        raise ChoiceError(f"Cross-validation needs at least 2 folds, not {folds}.")
    capabilities.require("validation", study)
    replay = Replay(study, "Cross-validation", tests=False)
    if folds is None:
        progress.report(0, "Cross-validation")
        result = study.model.out_of_sample
    else:
        splitter = study.model.splitter
        assigned = splitter.folds(replay.frame, replay.eligible, folds)
        result = in_folds(replay, splitter, assigned, assigned.count)
    accuracy = Accuracy.of(result.predictions, study.family)
    unseen = _unseen_levels(replay, result)
    if accuracy.scored < 2:
        cause = "too few remain"
        if unseen:
            cause = f"each has a level of {text.names(unseen, 'or')} that its fold never saw"
        raise DataError(f"Cross-validation cannot predict the held-out rows: {cause}; switch that term off.")

    return CrossValidation(
        **vars(accuracy),
        target=study.target.column,
        transformed=study.target.transform is not None,
        fitted=_accuracy_in_sample(replay),
        label=_label(result),
        redone=tuple(_redone(replay, result)) if result.folds else (),
        by_hand=tuple(hand_choices(replay)),
        unseen=dict(unseen),
        fold_terms=result.fold_terms or (tuple(study.model.terms),),
        notes=tuple(_notes(replay, result)),
    )


def notes_on_error(model: Model) -> list[Note]:
    """The notes on what a model's prediction error leaves out or takes as given."""
    return _notes(Replay(Study.of_model(model), "Cross-validation", tests=False), model.out_of_sample)


def _notes(replay: Replay, result: OutOfSample) -> list[Note]:
    unscored = _unscored_notes(result, _unseen_levels(replay, result))
    return [*unscored, *hand_notes(hand_choices(replay)), *result.troubles, *_scope_notes(replay)]


def _label(result: OutOfSample) -> str:
    if result.folds is None or result.beyond_search:
        return f"Measured by {result.method}"
    if result.partial:
        return f"{result.folds.label}, on {text.count(len(result.predictions), 'row')}"
    return result.folds.label


def _redone(replay: Replay, result: OutOfSample) -> Iterator[str]:
    """Yield the steps before the fit that each fold learns again, in words."""
    yield from replay.study.prepared.learned
    if replay.search and result.searched:
        yield f"the search ({replay.search.stop})" if replay.search.stop else "the search"


def _unseen_levels(replay: Replay, result: OutOfSample) -> Counter[str]:
    """Count, for each category, the rows that were not predicted because their level was left out with them."""
    if result.folds or not result.predictions.predicted.hasnans:
        return Counter(result.unseen)
    predictions = result.predictions.reindex(replay.frame.index[replay.eligible])
    fold = predictions.fold.fillna(0)  # the early rows of a time order come before every fold
    unpredicted = predictions.predicted.isna() & (fold > 0)
    unseen = Counter[str]()
    for name, codes in replay.categories.items():
        by_level = fold.groupby(codes.of_row[replay.eligible])
        is_unseen = fold == by_level.transform("min")
        if not result.splitter.in_time:
            is_unseen &= fold == by_level.transform("max")
        unseen[name] = int((is_unseen & unpredicted).sum())
    return +unseen


def _accuracy_in_sample(replay: Replay) -> Accuracy:
    """Score the study's model on its own rows. Predictions do not depend on the errors, so the classical ones serve."""
    study = replay.study
    pool = study.under(replay.recipe.with_modelling(se="classical"))
    rows_in_use = replay.frame.iloc[study.prepared.rules.used(replay.frame)]
    return Accuracy.of(predictions_for(Model.of(pool), rows_in_use), study.family)


def _unscored_notes(result: OutOfSample, unseen: Counter[str]) -> Iterator[Note]:
    """Yield notes on the held-out rows that could not be predicted."""
    if unseen:
        where = text.listing(f"{text.count(rows, 'row')} in {text.quoted(name)}" for name, rows in unseen.most_common())
        sentence = f"Held-out levels that their fold never saw: {where}. Merging rare levels avoids this."
        yield Note(sentence, code="unseen_levels")
    if unscored := int(result.predictions.predicted.isna().sum()):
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
