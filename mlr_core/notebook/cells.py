"""What each kind of result shows in a cell. The sentences and tables are those of the app and the report."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import cast

from mlr_core import reading
from mlr_core.analysis.advice import NestedValidation
from mlr_core.analysis.exploring.descriptives import Description
from mlr_core.analysis.mediation import Mediation
from mlr_core.analysis.model import Model
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.selection.tables import ranking_table
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.public import Shown
from mlr_core.comparing.compared import ComparedModels
from mlr_core.explaining import case_words, mediation
from mlr_core.explaining.answers import WrittenAnswer, answer
from mlr_core.explaining.blocks import steps_table
from mlr_core.explaining.gaps import gap_answer
from mlr_core.explaining.tables import card_table
from mlr_core.exports.items import Answer
from mlr_core.exports.items.optimum import Optimum
from mlr_core.exports.scoring import Scoring
from mlr_core.exports.validation_tables import table_of
from mlr_core.model.checks import ReportCard
from mlr_core.model.fitting.family import FitStatistics
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Block, Column, Items, Paragraph, Section, Table
from mlr_core.notebook import models
from mlr_core.questions.accuracy import Accuracy
from mlr_core.questions.blocks import Blocks
from mlr_core.questions.chance import Difference
from mlr_core.questions.claims import ClaimTest
from mlr_core.questions.gap import Gap
from mlr_core.questions.goal_seek import Solved
from mlr_core.questions.means import Means
from mlr_core.questions.slopes import Slopes
from mlr_core.validation import Confirmation, CrossValidation, NoiseBaseline, Sensitivity, Stability, Validation
from mlr_core.validation.back_test import BackTest
from mlr_core.validation.suite import Result

_MOST_CORRELATIONS = 10


def blocks_of(result: Shown) -> Iterable[Block]:
    """The paragraphs and tables that show a result."""
    match result:
        case reading.Table():
            return models.table_blocks(result)
        case Study():
            return models.study_blocks(result)
        case Model():
            return models.model_blocks(result)
        case models.Summary():
            return result.blocks
        case FitStatistics():
            return [models.statistics_table(result)]
        case Description():
            return _description(result)
        case ReportCard():
            return [card_table(result), Items(result.notes, "quiet")]
        case Selection():
            return _selection(result)
        case ComparedModels():
            return [result.shown, Items(result.explanations, "quiet")]
        case Means() | Slopes() | ClaimTest():
            return _answer(answer(result.fit, result))
        case Gap():
            return _answer(gap_answer(result.fit, result))
        case Solved():
            return _solved(result)
        case Difference():
            return _difference(result)
        case Blocks():
            return [steps_table(result)]
        case Mediation():
            words = mediation.title(result), mediation.sentence(result)
            return _answer(WrittenAnswer(*words, [mediation.table(result)], mediation.notes(result)))
        case PredictionError():
            return [Paragraph(result.sentence)]
        case BackTest() | NestedValidation():
            return [Paragraph(result.sentence), Paragraph(result.method, "quiet")]
        case Validation():
            return _validation(result)
        case CrossValidation() | Stability() | NoiseBaseline() | Confirmation() | Sensitivity():
            return _part_of_validation(result)
        case Accuracy():
            return [_accuracy(result)]
        case Scoring():
            return [Items(result.notes)]
    raise NotImplementedError(f"{type(result).__name__} has no case in blocks_of.")


def _answer(written: WrittenAnswer | Answer) -> Iterator[Block]:
    notes = Paragraph(" ".join(filter(None, written.notes)), "quiet")
    yield Section(written.title, [Paragraph(written.sentence), *written.tables, notes])


def _solved(solved: Solved) -> Iterator[Block]:
    written = Optimum.behind(solved).written(solved)
    also = [f"Predicted {target}: {text.number(other.predicted)}." for target, other in solved.also.items()]
    caveats = [note for note in solved.notes if note.code in ("several", "association")]
    return _answer(replace(written, sentence=" ".join([written.sentence, *also]), notes=[*written.notes, *caveats]))


def _difference(difference: Difference) -> Iterator[Block]:
    model = cast(Model, difference.fit)
    if math.isnan(difference.estimate):
        yield Paragraph("The model cannot give the difference between these two cases.")
        return
    yield Paragraph(f"For the second case the model predicts {case_words.gain(model, difference, 'for the first')}.")
    level = display.confidence_label(model)
    figures = {"Difference": difference.estimate, f"{level} low": difference.low, f"{level} high": difference.high}
    if not math.isnan(difference.ratio):
        figures["Ratio"] = difference.ratio
    columns = [Column(heading, [figure], "number") for heading, figure in figures.items()]
    yield Table([*columns, Column(display.p_heading(model), [difference.p], "p")])


def _description(description: Description) -> Iterator[Block]:
    yield from description.tables()
    if len(description.correlations):
        yield description.correlation_table(_MOST_CORRELATIONS)


def _selection(selection: Selection) -> Iterator[Block]:
    yield Paragraph(selection.summary)
    yield Items([step.sentence for step in selection.steps], numbered=True)
    yield Paragraph(selection.ending)
    if selection.subsets:
        yield replace(ranking_table(selection, selection.subsets), caption="The best models")
    yield Items(selection.notes, "quiet")
    try:
        yield from models.model_blocks(selection.model)
    except MlrError as refusal:
        yield Paragraph(refusal.sentence)


def _validation(validation: Validation) -> Iterator[Block]:
    for title, result in validation.results.items():
        yield Section(title, list(_part_of_validation(result)))
    if validation.skipped:
        yield Section("Not validated", [Items([f"{title}: {why}" for title, why in validation.skipped.items()])])


def _part_of_validation(result: Result) -> Iterator[Block]:
    yield Paragraph(result.sentence)
    if (table := table_of(result)) is not None:
        yield table
    yield Paragraph(" ".join([result.method, *result.notes]), "quiet")


def _accuracy(accuracy: Accuracy) -> Table:
    if math.isnan(accuracy.log_loss):
        figures = {"RMSE": accuracy.rmse, "MAE": accuracy.mae, "R²": accuracy.r2}
    else:
        figures = {"AUC": accuracy.auc, "Log loss": accuracy.log_loss, "Brier score": accuracy.brier}
    columns = [Column(heading, [figure], "number") for heading, figure in figures.items()]
    return Table([Column("Rows", [accuracy.scored], "number"), *columns])
