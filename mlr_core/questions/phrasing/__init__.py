"""The phrases for a change in a prediction: one set for amounts, and one for probabilities."""

from mlr_core.model.fitting import FitResult
from mlr_core.questions.change import Change
from mlr_core.questions.phrasing.amounts import Phrases
from mlr_core.questions.phrasing.probabilities import ProbabilityPhrases


def phrases_for(fit: FitResult) -> Phrases:
    """The writer of changes in this model's predictions."""
    return ProbabilityPhrases(fit) if fit.family.gives_probabilities else Phrases(fit)


def change_words(change: Change, previous: Change | None = None) -> str:
    """What a move of an input does, such as 'adds about 13,000 to charges'.

    After a `previous` change in the same sentence, it leaves out what that has said already.
    """
    if not (change.clear or change.withheld):
        return "makes no clear difference"
    if previous and not (previous.clear or previous.withheld):
        previous = None
    return phrases_for(change.fit).move(change, previous)
