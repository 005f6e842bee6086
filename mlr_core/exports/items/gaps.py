"""The gap between two groups, as an item of a report."""

from typing import Literal

from mlr_core.explaining.gaps import gap_answer
from mlr_core.exports.items.base import Answer, Context, Item, register


@register
class GapQuestion(Item):
    """A raw difference between two groups, split into what each input explains and the rest."""

    kind: Literal["gap"] = "gap"
    about: str
    between: tuple[()] | tuple[str | float, str | float] = ()
    """The two groups; by default the first two."""

    COLUMN_FIELDS = ("about",)

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.drivers import gap_chart

        model = context.model
        gap = model.gap(self.about, self.between)
        worded = gap_answer(model, gap)
        return Answer(worded.title, worded.sentence, gap_chart(model, gap), worded.tables, worded.notes)

    def __str__(self) -> str:
        groups = [group if isinstance(group, str) else f"{group:g}" for group in self.between]
        return f"Gap by {self.about}" + (f": {' less '.join(groups)}" if groups else "")
