"""The page for a manager. It uses no word that takes a course in statistics."""

from collections.abc import Iterator

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.charts import theme
from mlr_core.charts.drivers import ranking_chart
from mlr_core.data import capabilities
from mlr_core.explaining.drivers import leader_sentence, named_sentence
from mlr_core.explaining.outcomes import in_words, predicted
from mlr_core.exports.report.family_parts import parts_for
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.exports.report.for_readers import without_advice
from mlr_core.model.checks import Check, CheckName
from mlr_core.model.fitting import describing
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Block, Figure, Items, Paragraph, Section, Table, columns_of
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.model.printing.styled import Strong
from mlr_core.questions.drivers import Driver, Drivers
from mlr_core.questions.status import EXTRAPOLATION
from mlr_core.reading import Table as DataTable

_MOST_HEADLINES = 5
_MOST_NAMED = 4
_MOST_RANGES = 3
_MOST_SETTINGS = 4
_NOTABLE_COPIES = 0.02
"""Fewer copies than this share of the rows hardly change a finding."""
_FAILED_CHECK_SENTENCES: dict[CheckName, str] = {
    "linearity": "The model misses a bend in the data, so it runs too high for some cases and too low for others.",
    "equal_variance": "Its misses are much larger for some kinds of case than for others.",
    "normality": "Its misses are uneven: now and then one is far larger than usual, or they lean to one side.",
    "independence": "Related rows miss in the same way, so the findings may be less sure than they look.",
    "collinearity": "Some inputs move together, so it is unclear how much of the link belongs to each.",
    "outliers": "A few unusual rows sway the findings.",
    "calibration": "Some of its chances are too high or too low, so trust their order more than their size.",
    "events": "One outcome is too rare, overall or in some group, to pin down every finding.",
}
_MILDER_DOUBTS: dict[CheckName, str] = {
    "linearity": "it may miss a bend",
    "equal_variance": "some kinds of case may have larger misses",
    "normality": "the misses are somewhat uneven",
    "independence": "related rows may miss alike",
    "collinearity": "some inputs move together",
    "outliers": "a few rows are unusual",
    "calibration": "some chances may be too high or too low",
    "events": "one outcome is rare, overall or in some group",
}


def first_page(findings: ReportFindings) -> Iterator[Block]:
    """The blocks of the manager's page: the answer, what matters most, the typical miss, caveats and scenarios."""
    found = findings.drivers
    yield Paragraph(answer(findings), "lead")
    yield Items(headlines(findings))
    if len(found.ranked) > 1 and leading(found):
        yield _ranking_figure(found)
    misses = parts_for(findings.model).misses(findings.model, findings.unseen_predictions)
    yield Section(misses.heading, [Paragraph(misses.sentence)])
    yield Section("Where not to trust it", [Items(list(_caveats(findings, misses.tells_of_tail)))])
    if findings.scenarios:
        yield Section("Scenarios", [_scenarios(findings)])


def answer(findings: ReportFindings) -> str:
    """The opening sentences: which input matters most, and how much the model accounts for."""
    model = findings.model
    inputs = len(findings.drivers.ranked)
    if not inputs:
        which = describing.rows_predicted_alike(model)
        return f"The model uses no input, so it predicts the same {quantity_of(model).name} for {which}."
    account = parts_for(model).account(model, inputs)
    leader = leader_sentence(findings.drivers)
    return Strong.of([(leader, True), (f" {account}", False)]) if leader else account


def leading(found: Drivers) -> list[Driver]:
    """The drivers that get a sentence of their own on this page."""
    return [driver for driver in found.ranked if driver.readings and not driver.idle][:_MOST_HEADLINES]


def headlines(findings: ReportFindings) -> list[str]:
    """A sentence for each of the leading inputs, and one for each kind of the others."""
    found = findings.drivers
    told = leading(found)
    sentences: list[str] = list(map(named_sentence, told))
    others = [driver for driver in found.ranked if driver not in told]
    lesser = [driver.input.shown for driver in others if driver.readings and not driver.idle]
    idle = [driver.input.shown for driver in others if driver.idle]
    unknown = [driver.input.shown for driver in others if not driver.readings]
    if lesser:
        sentences.append(
            f"Next in line {'is' if len(lesser) == 1 else 'are'} {text.listing(lesser, most=_MOST_NAMED)}."
        )
    if idle:
        start = "Given the other inputs, the" if len(found.ranked) > 1 else "The"
        aside = ", rare levels aside" if any(driver.idle and driver.has_rare_levels for driver in others) else ""
        sentences.append(f"{start} data shows no clear link with {text.listing(idle, 'or', _MOST_NAMED)}{aside}.")
    if unknown:
        sentences.append(
            f"The data cannot tell {text.listing(unknown, 'or', _MOST_NAMED)} apart from the other inputs."
        )
    return sentences


def _ranking_figure(found: Drivers) -> Figure:
    """The chart of the leading effects, low enough to leave the page its room."""
    chart = theme.for_paper(ranking_chart(found, _MOST_HEADLINES, plain=True))
    return Figure(chart.update_layout(height=105 + 18 * len(chart.layout.yaxis.tickvals), margin_t=55))


def _caveats(findings: ReportFindings, tail_is_told: bool) -> Iterator[str]:
    """A sentence for each reason not to trust the model. Uneven misses are left out if their `tail_is_told`."""
    model = findings.model
    checks = [check for check in model.report_card.checks if not (tail_is_told and check.name == "normality")]
    yield "These are links, not causes: changing an input need not change the outcome."
    yield _range_sentence(findings.drivers)
    if model.exact:
        yield "The fit is perfect, which usually means that an input was worked out from the outcome."
    if model.selected:
        yield "The inputs were picked by looking at this same data, so the links look surer than they are."
    if model.prediction_error.measured and model.options.by_hand:
        yield "As they were picked by hand, real misses may be larger too."
    yield from (
        _FAILED_CHECK_SENTENCES.get(check.name) or without_advice(check.message)
        for check in checks
        if check.verdict == "fail"
    )
    if warned := [check for check in checks if check.verdict == "warn"]:
        yield _milder_doubts(warned)
    if model.prepared:
        counts = model.prepared.counts
        if (copies := model.prepared.copies) > _NOTABLE_COPIES * counts.used:
            repeats = text.count(copies, "row is a copy of another", "rows are copies of others")
            yield f"{repeats}, so the links look surer than they are."
        dropped = sum(counts.dropped.values()) - _rows_at_the_ends(model)
        if dropped:
            yield f"{dropped:,} of {text.count(counts.read, 'row')} were left out, and may differ from the rest."
    if not model.target.function.linear:
        middle = "A prediction is lower than the average of its cases, so adding them up understates a total."
        yield f"{middle} {display.share_above(model)}".rstrip()


def _range_sentence(found: Drivers) -> str:
    """The caveat on cases unlike the data, with the range in which nearly all rows have the leading numbers."""
    points = found.points
    numbers = [
        driver.input
        for driver in found.ranked
        if not (
            driver.input.levels
            or driver.input.ranks
            or driver.input.date_part
            or driver.input.calendar  # a series is meant to be carried past its last period
            or driver.commonest
            or points.is_estimated(driver.input)
        )
    ]
    ranges = []
    for number in numbers[:_MOST_RANGES]:
        percentiles = points.percentiles(number)
        ranges.append(f"{number.shown} from {number.words(percentiles.p1)} to {number.words(percentiles.p99)}")
    start = "It holds only for cases like those in the data"
    return f"{start}, most of which have {text.listing(ranges)}." if ranges else f"{start}."


def _milder_doubts(checks: list[Check]) -> str:
    """A sentence that names the checks that gave a warning, each with what it means."""
    named = []
    for check in checks:
        meaning = f" ({_MILDER_DOUBTS[check.name]})" if check.name in _MILDER_DOUBTS else ""
        named.append(f"on {check.title.lower().removesuffix(' of the logit')}{meaning}")
    start = "A milder doubt comes from the check" if len(checks) == 1 else "Milder doubts come from the checks"
    return f"{start} {text.listing(named)}."


def _scenarios(findings: ReportFindings) -> Table:
    """A table of the scenarios' predictions. Each is described by the inputs in which it is not typical."""
    model = findings.model
    rows = []
    notes = []
    labels = model.labels
    quantity = quantity_of(model)
    has_range = capabilities.supports("case_interval", model)
    ends = ["low", "high"] if has_range else ["mean_low", "mean_high"]
    typical = {source.column: source.start for source in model.own_design.inputs}
    for name, given in findings.scenarios.items():
        case = typical | dict(given)
        try:
            prediction = model.predict([case]).iloc[0]
        except MlrError:
            notes.append(f"{name}: left out, as this model cannot use its inputs.")
            continue
        settings = [
            f"{labels.name(column)} {labels.with_unit(column, in_words(value, 6))}"
            for column, value in case.items()
            if value != typical.get(column)
        ]
        middle, low, high = map(quantity.value, prediction[["predicted", *ends]])
        spread = text.NO_NUMBER if np.isnan(prediction[ends[0]]) else f"{low} to {high}"
        rows.append((name, text.listing(settings, most=_MOST_SETTINGS) or "All typical", middle, spread))
        if np.isnan(prediction.predicted):
            notes.append(f"{name}: {findings.labelled(prediction.status).rstrip('.')}.")
        elif EXTRAPOLATION in prediction.status:  # the status itself would give away the data's exact extremes
            notes.append(f"{text.quoted(name)} lies beyond the cases in the data, so do not rely on it.")
        elif prediction.predicted < 0 and model.target_sign:
            notes.append(f"{text.quoted(name)} is predicted below zero, where no case in the data lies.")
    columns = columns_of(("Scenario", "Inputs", f"Predicted {predicted(model)}", "Likely range"), rows, "number", 2)
    how_to_read = "Inputs not named are typical. "
    if has_range:
        how_to_read += f"About {display.confidence_label(model)} of such cases fall in the range."
    else:
        how_to_read += "The range shows how high or low the chance may really be."
    return Table(columns, notes=[how_to_read, *notes])


def _rows_at_the_ends(model: Model) -> int:
    """How many of a series' rows lie before or after those in use: a plan, or those that a lag only looks back to."""
    series = model.design.series
    if series is None or not isinstance(model.source, DataTable) or model.choices.preparing.test_size:
        return 0
    moments = model.source.frame[series.calendar.column]
    in_use = model.rows.column(series.calendar.column)
    return int(((moments < in_use.min()) | (moments > in_use.max())).sum())
