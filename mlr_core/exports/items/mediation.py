"""A mediation, as an item of a report."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from mlr_core.analysis.mediation import RESAMPLES, Mediation, mediation
from mlr_core.base import text
from mlr_core.explaining import mediation as wording
from mlr_core.exports.items.base import Answer, Context, Item, register


@register
class MediationPaths(Item):
    """How much of a cause's effect runs through some mediators."""

    kind: Literal["mediation"] = "mediation"
    cause: str
    through: tuple[str, ...] = Field(min_length=1)
    resamples: int = RESAMPLES

    COLUMN_FIELDS = ("cause", "through")

    def answer(self, context: Context) -> Answer:
        return written(mediation(context.model, self.cause, self.through, self.resamples))

    def answer_for_paper(self, context: Context) -> Answer:
        from mlr_core.charts.mediation import key

        found = mediation(context.model, self.cause, self.through, self.resamples)
        return replace(written(found), sentence=wording.apa_sentences(found), chart_note=key(found))

    def __str__(self) -> str:
        return f"Mediation of {self.cause} through {text.listing(self.through, most=3)}"


def written(found: Mediation) -> Answer:
    """A mediation in a sentence, a path diagram and a table."""
    from mlr_core.charts.mediation import path_diagram

    tables = [wording.table(found)]
    return Answer(wording.title(found), wording.sentence(found), path_diagram(found), tables, wording.notes(found))
