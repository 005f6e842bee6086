"""The cut-off of a yes/no model, as an item of a report."""

from typing import Literal

from pydantic import Field

from mlr_core.base import text
from mlr_core.data import capabilities
from mlr_core.explaining.cut_offs import confusion_table, cut_off_sentence
from mlr_core.exports.items.base import Answer, Context, Item, register
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.cut_off import Confusion, ranking_of


@register
class CutOff(Item):
    """Who is caught and who is missed among unseen rows, if those at or above a probability are flagged."""

    kind: Literal["cut_off"] = "cut_off"
    at: float | None = Field(None, gt=0, lt=1)
    """None stands for the share of events."""

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.cut_offs import roc_chart

        model = context.model
        capabilities.require("cut_off", model)
        ranking = ranking_of(model.out_of_sample.predictions)
        confusion = Confusion.at(ranking, self.at)
        title = f"Who is caught at a cut-off of {quantity_of(model).exact(confusion.cut_off)}"
        note = (
            "A row is flagged if its predicted probability reaches the cut-off. "
            f"Measured by {model.prediction_error.method}."
        )
        chart = roc_chart(ranking, confusion, height=300)
        return Answer(title, cut_off_sentence(model, confusion), chart, [confusion_table(model, confusion)], [note])

    def __str__(self) -> str:
        return "Cut-off" if self.at is None else f"Cut-off of {text.number(100 * self.at)}%"
