"""What a report says: the answer, how well it holds on unseen rows, and what to be careful about."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from mlr_core import explaining
from mlr_core.analysis.model import Model
from mlr_core.analysis.searching import search
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.notes import Note
from mlr_core.data import capabilities
from mlr_core.data.preparing.candidates import FOR_BLANKS
from mlr_core.exports.items import Context, Item
from mlr_core.exports.report.compared_models import ModelComparison
from mlr_core.model.printing import naming
from mlr_core.questions.blocks import Blocks
from mlr_core.questions.drivers import Drivers, drivers
from mlr_core.questions.inputs import Given
from mlr_core.questions.new_rows import NewRows
from mlr_core.validation import Validation, validate
from mlr_core.validation.cross_validation import notes_on_error

_OTHER_VALIDATION_SECONDS = 2


@dataclass(frozen=True, eq=False)
class ReportFindings:
    """What a report has to say about one model, each part worked out when it is first needed.

    It covers only the model's own terms: notes on other columns, and on single cells, are left out.
    """

    study: Study
    model: Model
    scenarios: Mapping[str, Given]
    questions: Sequence[Item]
    compared: ModelComparison | None
    given_selection: Selection | None
    given_validation: Validation | None
    other_models: Mapping[str, Model]
    history: NewRows | None = None

    @property
    def context(self) -> Context:
        """What the report's items are answered from."""
        return Context(self.model, self.study, self.scenarios, self.other_models, self.history)

    @property
    def models(self) -> list[Model]:
        """The report's model, and then any that it is compared with."""
        return [self.model, *(self.compared.models.values() if self.compared else ())]

    @cached_property
    def labelled(self) -> Callable[[str], str]:
        """A function that puts the reader's labels in place of the column names in a sentence."""
        return naming.relabelling(self.model)

    @cached_property
    def blocks(self) -> Blocks[Model] | None:
        """The steps of a hierarchical regression; None if there are none, or they need rows that are not at hand."""
        try:
            return self.model.blocks
        except MlrError:
            return None

    @cached_property
    def shares(self) -> explaining.Shares:
        return explaining.r2_shares(self.model)

    @cached_property
    def drivers(self) -> Drivers:
        return drivers(self.model, self.model.coverage)

    @cached_property
    def validation(self) -> Validation | None:
        """The validation that was handed in.

        Without one, the quick parts run for a model whose terms were selected, so its optimistic p-values do not stand
        alone.
        """
        if self.given_validation or self.model.prepared is None or not self.model.selected:
            return self.given_validation
        try:
            _ = self.study.model.prediction_error  # first, so that cross-validation has it and is never skipped
            return validate(self.study, within=_OTHER_VALIDATION_SECONDS)
        except MlrError:
            return None

    @cached_property
    def unseen_predictions(self) -> pd.DataFrame:
        """The actual and predicted values behind the model's prediction error; empty if the rows are not at hand."""
        if self.model.prepared is None or not self.model.prediction_error.measured:
            return pd.DataFrame(columns=["actual", "predicted"], dtype=float)
        return self.model.out_of_sample.predictions[["actual", "predicted"]].dropna()

    @property
    def error_notes(self) -> list[Note]:
        """What a reader must know of how the prediction error was measured."""
        if self.unseen_predictions.empty or not capabilities.supports("validation", self.model):
            return []
        return self.untold(notes_on_error(self.model))

    def untold(self, notes: Iterable[Note]) -> list[Note]:
        """The notes on the prediction error without those that the report's own sentences on it make needless."""
        needless = {"own_units", "refused"}
        if self.model.prepared and self.model.prediction_error.measured and self.model.out_of_sample.lacks_many_rows:
            needless.add("unscored")
        return [note for note in notes if note.code not in needless]

    @cached_property
    def selection(self) -> Selection | None:
        """The result of the recipe's search, run again if it was not handed in; None if it did not give this model."""
        choices = self.model.options
        if choices.search is None or choices.search.method == "all":
            return None
        try:
            selection = self.given_selection or search(self.model.pool, choices.search, survey=False)
        except MlrError:
            return None
        return selection if choices.by_hand or set(selection.terms) == set(self.model.asked) else None

    @property
    def how_chosen(self) -> str:
        """A sentence that says how the model's terms were chosen."""
        choices = self.model.options
        if not self.model.selected:
            return "The terms were given; no search chose among them."
        if choices.search is None or choices.search.method == "all":
            return "The terms were switched on and off by hand."
        searched = self.selection.summary if self.selection else f"{choices.search.label} chose the terms."
        return self.labelled(f"{searched} The terms were then changed by hand." if choices.by_hand else searched)

    @property
    def preparation(self) -> list[str]:
        """Sentences on what was done to the columns: filled blanks, too many blanks, pooled levels and ranks."""
        design = self.model.own_design
        notes = []
        for source in design.inputs:
            if source.fill is None or not self.model.prepared:
                continue
            blanks = self.model.prepared.survey.columns[source.column].blanks
            if blanks:
                if isinstance(source.fill, str):
                    value = text.quoted(source.fill)
                else:
                    value = text.number(text.of_column(source.fill, source.column, source.low, source.high), 6)
                notes.append(f"{text.count(blanks, 'blank')} in {text.quoted(source.column)} filled with {value}.")
        prepared = self.model.prepared
        if prepared and (untried := [name for name, why in prepared.set_aside.items() if why.startswith(FOR_BLANKS)]):
            notes.append(f"Not tried, for having too many blanks: {text.names(untried)}.")
        return [*map(self.labelled, notes), *self.recoding]

    @property
    def recoding(self) -> list[str]:
        """Sentences on copied rows that stayed, and on the model's pooled levels and ranks."""
        design = self.model.own_design
        notes = []
        if self.model.prepared and self.model.prepared.copies:
            notes.append(f"{text.count(self.model.prepared.copies, 'copied row')} stayed in the fit.")
        for coding in design.codings:
            name = text.quoted(coding.variable.name)
            if coding.merged:
                rare = text.count(len(coding.merged), "rare level")
                notes.append(f"In {name}, {text.quoted(coding.levels[-1])} pools {rare}.")
            if coding.ranks:
                notes.append(f"{name} counts from 1 in the order {text.names(coding.ranks, most=12)}.")
        return list(map(self.labelled, notes))
