"""The page for a manager. It uses no word that takes a course in statistics."""

from collections.abc import Iterator, Mapping

import numpy as np

from mlr_core import explaining, text
from mlr_core.checks import CheckName
from mlr_core.errors import MlrError
from mlr_core.explaining.outcomes import in_words, predicted
from mlr_core.explaining.predictors import TermGrid
from mlr_core.exports.report import figures
from mlr_core.exports.report.findings import Findings
from mlr_core.model import Model
from mlr_core.printing import display, naming
from mlr_core.printing.document import Block, Column, Items, Paragraph, Section, Table
from mlr_core.questions.inputs import Given
from mlr_core.questions.status import EXTRAPOLATION

_MOST_RANGES, _MOST_SETTINGS = 3, 4
_FAILED: dict[CheckName, str] = {
    "linearity": "The model misses a bend in the data, so it runs too high for some cases and too low for others.",
    "equal_variance": "Its misses are much larger for some kinds of case than for others.",
    "normality": "Its misses are uneven: now and then one is far larger than usual, or they lean to one side.",
    "independence": "Related rows miss in the same way, so the findings may be less sure than they look.",
    "collinearity": "Some inputs move together, so it is unclear how much of the link belongs to each.",
    "outliers": "A few unusual rows sway the findings.",
}


def first_page(findings: Findings, scenarios: Mapping[str, Given]) -> Iterator[Block]:
    model = findings.model
    yield Paragraph(answer(findings), "lead")
    yield Items(findings.headlines)
    if len(model.terms) > 1:
        yield figures.shares(model, findings.shares)
    yield Section("How far off a prediction usually is", [Paragraph(_misses(findings))])
    yield Section("Where not to trust it", [Items(list(_caveats(findings)))])
    if scenarios:
        yield Section("Scenarios", [_scenarios(model, scenarios)])


def answer(findings: Findings) -> str:
    model, target = findings.model, naming.outcome(findings.model)
    inputs = len(TermGrid.by_inputs(model).predictors)
    if not inputs:
        groups = text.listing(map(model.labels.name, model.choices.preparing.absorb))
        which = f"every row of the same {groups}" if groups else "every row"
        return f"The model uses no input, so it predicts the same {target} for {which}."
    explained = float(findings.shares.r2.sum())
    share = text.percent(explained, 2 if 0.995 < explained < 1 else 0)
    subject = f"The model's {text.count(inputs, 'input')} {'accounts' if inputs == 1 else 'account'}"
    start = f"{subject} for {share} of {figures.differences(model)}."
    if not findings.clear_terms:
        return f"{start} No single input stands out from chance, given the others."
    if len(model.terms) == 1:
        return start
    ranked = findings.shares.ranked.rename(lambda name: naming.in_plain_words(model, name))
    if len(level := ranked[ranked >= ranked.iloc[0] - 2 * findings.shares.error]) > 1:
        return f"{start} {text.names(dict.fromkeys(level.index), most=3)} matter most."
    return f"{start} {text.quoted(ranked.index[0])} matters most."


def _misses(findings: Findings) -> str:
    model, accuracy = findings.model, findings.unseen.accuracy
    if accuracy is None:
        return f"{findings.unseen.method} Expect a worse fit on new rows than on these."
    misses = (accuracy.predictions.actual - accuracy.predictions.predicted).abs().dropna()
    sizes = (accuracy.rmse, np.quantile(misses, 0.9))
    typical, most = (model.labels.gap(model.target.column, text.number(each, 3)) for each in sizes)
    said = f"On rows it had not seen, the model's typical miss for {naming.outcome(model)} was {typical}."
    if accuracy.r2 <= 0:
        return f"{said} That is no better than always guessing the average."
    return f"{said} About nine misses in ten were under {most}." if accuracy.scored >= 10 else said


def _caveats(findings: Findings) -> Iterator[str]:
    model, checks = findings.model, findings.model.report_card.checks
    yield "These are links, not causes: changing an input need not change the outcome."
    grid = TermGrid.by_inputs(model)
    ranked = (grid.predictors[name] for name in explaining.inputs_by_share(model, findings.shares))
    numbers = [each for each in ranked if not (each.levels or each.ranks) and each.high - each.low != 1][:_MOST_RANGES]
    ranges = [
        "{} from {} to {}".format(each.shown, *map(each.words, grid.values_along(each)[[0, -1]])) for each in numbers
    ]
    yield "It holds only for cases like those in the data" + (f", with {text.listing(ranges)}." if ranges else ".")
    if model.exact:
        yield "The fit is perfect, which usually means that an input was worked out from the outcome."
    if model.selected:
        yield "The inputs were picked by looking at this same data, so the links look surer than they are."
    if findings.unseen.accuracy and model.options.by_hand:
        yield "As they were picked by hand, real misses may be larger too."
    yield from (_FAILED[check.name] for check in checks if check.verdict == "fail")
    if warned := sum(check.verdict == "warn" for check in checks):
        yield f"Of the six checks on the model, {warned} {'raises' if warned == 1 else 'raise'} a milder doubt."
    if findings.prepared and (dropped := sum((counts := findings.prepared.counts).dropped.values())):
        yield f"{dropped:,} of {text.count(counts.read, 'row')} were left out, and may differ from the rest."
    if display.centre(model) == "median":
        yield "A prediction is a middle value, with half of such cases above it; adding them up understates a total."


def _scenarios(model: Model, scenarios: Mapping[str, Given]) -> Table:
    """Each is told by the inputs in which it is not typical."""
    labels, target, rows, notes = model.labels, model.target.column, [], []
    typical = {each.column: each.start for each in model.own_design.inputs}
    for name, given in scenarios.items():
        case = typical | dict(given)
        try:
            found = model.predict([case]).iloc[0]
        except MlrError as error:
            notes.append(f"{name}: {error}")
            continue
        settings = [
            f"{labels.name(column)} {labels.with_unit(column, in_words(value, 6))}"
            for column, value in case.items()
            if value != typical.get(column)
        ]
        middle, low, high = (
            labels.with_unit(target, text.number(each)) for each in found[["predicted", "low", "high"]]
        )
        spread = text.NO_NUMBER if np.isnan(found.low) else f"{low} to {high}"
        rows.append((name, text.listing(settings, most=_MOST_SETTINGS) or "All typical", middle, spread))
        if np.isnan(found.predicted):
            notes.append(f"{name}: {naming.relabelling(model)(found.status).rstrip('.')}.")
        elif EXTRAPOLATION in found.status:  # its own words would give the data's exact extremes
            notes.append(f"{text.quoted(name)} lies beyond the cases in the data, so do not rely on it.")
    headings = ("Scenario", "Inputs", f"Predicted {predicted(model)}", "Likely range")
    columns = [
        Column(heading, [row[at] for row in rows], "words" if at < 2 else "number")
        for at, heading in enumerate(headings)
    ]
    about = f"Inputs not named are typical. About {display.confidence_label(model)} of such cases fall in the range."
    return Table(columns, notes=[about, *notes])
