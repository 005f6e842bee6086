"""The reviewer's sentences: on coefficients that can be read alone, and on drivers that need more than a row."""

from collections.abc import Iterator

from mlr_core import explaining
from mlr_core.choices.transforms import Logarithm
from mlr_core.data.preparing import DesignColumn
from mlr_core.explaining.drivers import named_sentence
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.exports.report.first_page import leading
from mlr_core.model.fitting import describing
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import Block, Table, columns_of
from mlr_core.questions.drivers import Drivers
from mlr_core.questions.reading_points import ReadingPoints

_MOST_SENTENCES = 20
_MOST_FURTHER_SENTENCES = 8


def coefficients_in_words(findings: ReportFindings) -> Iterator[Block]:
    """A table with a sentence for each leading coefficient that can be read alone; nothing if there is none."""
    model = findings.model
    found = findings.drivers
    folded = {place for places in naming.folded(model).values() for place in places}
    readable = [
        place
        for driver in found.ranked
        for term in found.points.inputs.terms[driver.input.name]
        for place in model.places[term]
        if place not in folded and _stands_alone(found.points, model.columns[place])
    ]
    places = sorted(readable[:_MOST_SENTENCES])
    names = (naming.coefficient(model, model.columns[place]) for place in places)
    rows = list(zip(names, explaining.sentences(model, places).values(), strict=True))
    rows += [(term.heading, term.meaning) for term in describing.unlisted_terms(model)]
    notes = [explaining.ASSOCIATION]
    if len(places) < len(readable):
        notes.append("These are the coefficients of the leading inputs.")
    if len(readable) < len(model.columns) - int(model.intercept):
        notes.append("Curves, interactions and rare or many levels are not read one coefficient at a time.")
    if rows:
        yield Table(columns_of(("Term", "In words"), rows, "words", 2), notes=notes)


def _stands_alone(points: ReadingPoints, column: DesignColumn) -> bool:
    """Whether a coefficient is the whole effect of a number, or the gap between two common levels."""
    inputs = points.inputs
    (variable, level), *others = column.parts
    source = inputs.direct_input(variable)
    if others or source is None or variable.spline or variable.power > 1:
        return False
    if len(inputs.forms(source)) > 1 or inputs.partners(source):
        return False
    if level is not None:
        return {level, source.reference} <= points.common_levels(source).keys()
    return not (isinstance(variable.function, Logarithm) and variable.function.offset)


def further_sentences(found: Drivers) -> list[str]:
    """The sentences of the drivers that the manager's page leaves out and whose shape a row of figures cannot show."""
    told = leading(found)
    sentences: list[str] = []
    for driver in found.ranked:
        has_shape = any(reading.jump is not None or reading.steeper for reading in driver.readings)
        if driver.clear and driver not in told and (has_shape or driver.dependences):
            sentences.append(named_sentence(driver))
    return sentences[:_MOST_FURTHER_SENTENCES]
