"""An effect plot, as an item of a report."""

from typing import Literal

from mlr_core import explaining
from mlr_core.base.errors import DataError
from mlr_core.exports.items.base import Answer, Context, Item, register


@register
class EffectPlot(Item):
    """The prediction along one input, with a line for each value of another."""

    kind: Literal["effect"] = "effect"
    about: str
    by: str | None = None

    COLUMN_FIELDS = ("about", "by")

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.explaining import effect_chart

        effect = explaining.effect(context.model, self.about, self.by)
        along, table = effect.along, effect.table

        def at(place: int) -> str:
            row = table.iloc[place]
            where = along.at(row.value) + (f" and {effect.by.at(row.mark)}" if effect.by else "")
            return f"{effect.quantity.value(row.predicted)} where {where}"

        if table.empty:
            raise DataError(f"The model has no prediction along {along.shown}.")
        lowest, highest = at(int(table.predicted.argmin())), at(int(table.predicted.argmax()))
        title = f"{effect.response} by {along.shown}" + (f" and {effect.by.shown}" if effect.by else "")
        sentence = f"{effect.response} runs from {lowest}, to {highest}."
        return Answer(title, sentence, effect_chart(effect), notes=[effect.caption])

    def __str__(self) -> str:
        return f"Effect of {self.about}" + (f" by {self.by}" if self.by else "")
