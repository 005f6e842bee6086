"""Items about the model's misses: their size by group, and the rows that stand out."""

from dataclasses import replace
from typing import Literal

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.explaining import case_words, outcomes
from mlr_core.exports.items.base import Answer, Context, Item, register
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import Column, Table
from mlr_core.questions.accuracy import FEWEST_GROUP_ROWS

_ROWS_ON_A_SIDE = 5


@register
class ErrorsByGroup(Item):
    """The prediction error for each level, or each fifth, of a column."""

    kind: Literal["errors"] = "errors"
    by: str

    COLUMN_FIELDS = ("by",)

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.prediction import errors_chart

        model = context.model
        by = model.labels.name(self.by)
        errors = model.errors(self.by)
        if not errors.rows.iloc[0]:
            raise DataError("No row can be predicted without having been fitted, so there is no error to show.")
        notes = [f"Measured by {model.prediction_error.method}."]
        # The error of a very small group is little more than its rows' own values.
        is_shown = errors.rows >= FEWEST_GROUP_ROWS
        is_shown.iloc[0] = True
        if hidden := int((~is_shown).sum()):
            notes.append(f"Not shown: {text.count(hidden, 'group')} of under {FEWEST_GROUP_ROWS} rows.")
        sentence = case_words.relabelled_target(model, outcomes.errors_sentence(model, errors, by))
        chart = errors_chart(model, errors[is_shown], by)
        table = replace(outcomes.errors_table(errors[is_shown], by), caption="")
        return Answer(f"Errors by {by}", sentence, chart, [table], notes)

    def __str__(self) -> str:
        return f"Errors by {self.by}"


@register
class Standouts(Item):
    """The rows that lie furthest above and below their predictions."""

    kind: Literal["standouts"] = "standouts"
    named_by: str | None = None
    ranked_by: Literal["difference", "percent"] = "difference"

    COLUMN_FIELDS = ("named_by",)
    HOLDS_ROWS = True

    def answer(self, context: Context) -> Answer:
        model = context.model
        ranked = model.standouts(self.named_by).sort_values(self.ranked_by, ascending=False, kind="stable")
        names = ranked.name.astype("str").fillna("(blank)") if self.named_by else "Row " + ranked.index.astype(str)
        ranked = ranked.assign(name=names)
        gaps = ranked[self.ranked_by]
        sides = {"above": ranked[gaps > 0][:_ROWS_ON_A_SIDE], "below": ranked[gaps < 0][::-1][:_ROWS_ON_A_SIDE]}
        sides = {side: rows for side, rows in sides.items() if len(rows)}
        if not sides:
            raise DataError("No row differs from its prediction, so none stands out.")
        if model.family.gives_probabilities:
            return self._surprises(model, sides)
        sentences = [
            f"{rows.name.iloc[0]} lies furthest {side} its prediction: "
            f"{case_words.of_target(model, rows.actual.iloc[0])} "
            f"where {case_words.of_target(model, rows.predicted.iloc[0])} was expected."
            for side, rows in sides.items()
        ]
        tables = [self._table(model, rows, side) for side, rows in sides.items()]
        return Answer("Who stands out", " ".join(sentences), None, tables, [outcomes.standouts_note(model)])

    def _surprises(self, model: Model, sides: dict[str, pd.DataFrame]) -> Answer:
        """The answer for a yes/no target: the rows whose outcome the model thought least likely."""
        sentences = []
        tables = []
        for side, rows in sides.items():
            level = text.quoted(naming.level_of(model, rows.actual.iloc[0]))
            sentences.append(
                f"{rows.name.iloc[0]} is {level}, although its predicted {case_words.outcome(model)} was "
                f"{case_words.of_target(model, rows.predicted.iloc[0])}."
            )
            columns = [
                Column(model.labels.name(self.named_by) if self.named_by else "Row", rows.name.tolist()),
                Column(f"Predicted {case_words.outcome(model)}", rows.predicted.tolist(), "percent"),
            ]
            tables.append(Table(columns, outcomes.standouts_title(model, side)))
        return Answer("Who stands out", " ".join(sentences), None, tables, [outcomes.standouts_note(model)])

    def _table(self, model: Model, rows: pd.DataFrame, side: str) -> Table:
        columns = [
            Column(model.labels.name(self.named_by) if self.named_by else "Row", rows.name.tolist()),
            Column(f"Actual {model.labels.axis(model.target.column)}", rows.actual.tolist(), "number"),
            Column("Predicted", rows.predicted.tolist(), "number"),
            Column("Gap", rows.difference.tolist(), "number"),
            Column("In percent", (rows.percent / 100).tolist(), "percent"),
        ]
        return Table(columns, outcomes.standouts_title(model, side))

    def __str__(self) -> str:
        named = f" by {self.named_by}" if self.named_by else ""
        return f"Standouts{named}{', in percent' if self.ranked_by == 'percent' else ''}"
