"""The chart of what matters most, as an item of a report."""

from typing import Literal

from mlr_core.base.errors import DataError
from mlr_core.explaining.drivers import drivers_table, leader_sentence
from mlr_core.exports.items.base import Answer, Context, Item, register
from mlr_core.questions.drivers import drivers
from mlr_core.questions.drivers.sentences import sentence


@register
class Ranking(Item):
    """The model's inputs, ranked by their effects."""

    kind: Literal["drivers"] = "drivers"

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.drivers import MOST_INPUTS, ranking_chart

        found = drivers(context.model, context.model.coverage)
        if not found.ranked:
            raise DataError("The model has no inputs to rank; switch a term on.")
        words = leader_sentence(found) or sentence(found.ranked[0])
        return Answer(str(self), words, ranking_chart(found), [drivers_table(found, MOST_INPUTS)])

    def __str__(self) -> str:
        return "What matters most"
