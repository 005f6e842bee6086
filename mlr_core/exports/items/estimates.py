"""Adjusted means, slopes and tests of claims, as items of a report."""

from collections.abc import Callable
from typing import Literal, Self

from mlr_core.explaining.answers import Found, answer
from mlr_core.exports.items.base import Answer, Context, Item, register
from mlr_core.model.fitting import FitResult
from mlr_core.questions.claims import wald_test
from mlr_core.questions.means import means
from mlr_core.questions.slopes import slopes


@register
class Question(Item):
    """A request for adjusted means, slopes or a test."""

    kind: Literal["means", "slopes", "test"]
    about: str
    """An input; for a test, the claims."""
    by: str | None = None

    COLUMN_FIELDS = ("about", "by")

    def put_to(self, fit: FitResult) -> Found:
        """The figures that answer the question."""
        if self.kind == "test":
            return wald_test(fit, [claim for claim in self.about.split(";") if claim.strip()])
        return (means if self.kind == "means" else slopes)(fit, self.about, self.by)

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.answers import answer_chart

        result = self.put_to(context.model)
        worded = answer(context.model, result)
        return Answer(worded.title, worded.sentence, answer_chart(context.model, result), worded.tables, worded.notes)

    def renamed(self, new_name: Callable[[str], str]) -> Self:
        return self if self.kind == "test" else super().renamed(new_name)

    def __str__(self) -> str:
        asked = {"means": "Adjusted means of", "slopes": "Slope of", "test": "Test of"}[self.kind]
        return f"{asked} {self.about}" + (f" by {self.by}" if self.by else "")
