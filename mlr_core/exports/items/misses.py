"""Items about the model's misses: their size by group, and the rows that stand out."""

from dataclasses import replace
from typing import Literal

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.explaining import case_words, outcomes
from mlr_core.exports.items.base import Answer, Context, Item, register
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
        words = outcomes.miss_words(model)
        heading = model.labels.name(self.named_by) if self.named_by else "Row"
        sentences = [words.standout_sentence(rows, side) for side, rows in sides.items()]
        tables = [
            Table([Column(heading, rows.name.tolist()), *words.standout_columns(rows)], words.standouts_title(side))
            for side, rows in sides.items()
        ]
        return Answer("Who stands out", " ".join(sentences), None, tables, [words.standouts_note])

    def __str__(self) -> str:
        named = f" by {self.named_by}" if self.named_by else ""
        return f"Standouts{named}{', in percent' if self.ranked_by == 'percent' else ''}"
