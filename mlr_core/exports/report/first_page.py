"""The page for a manager. It uses no word that takes a course in statistics."""

from collections.abc import Iterator

import numpy as np

from mlr_core import explaining
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.charts import theme
from mlr_core.charts.explaining import shares_chart
from mlr_core.choices.transforms import Logarithm
from mlr_core.explaining.outcomes import in_words, predicted
from mlr_core.exports.report.findings import Findings
from mlr_core.model.checks import CheckName
from mlr_core.model.fitting import describing
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.document import Block, Figure, Items, Paragraph, Section, Table, columns_of
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.landmarks import values_along
from mlr_core.questions.status import EXTRAPOLATION

_MOST_HEADLINES, _MOST_BARS, _MOST_RANGES, _MOST_SETTINGS = 4, 5, 3, 4
_FAILED: dict[CheckName, str] = {
    "linearity": "The model misses a bend in the data, so it runs too high for some cases and too low for others.",
    "equal_variance": "Its misses are much larger for some kinds of case than for others.",
    "normality": "Its misses are uneven: now and then one is far larger than usual, or they lean to one side.",
    "independence": "Related rows miss in the same way, so the findings may be less sure than they look.",
    "collinearity": "Some inputs move together, so it is unclear how much of the link belongs to each.",
    "outliers": "A few unusual rows sway the findings.",
}


def first_page(findings: Findings) -> Iterator[Block]:
    yield Paragraph(answer(findings), "lead")
    yield Items(headlines(findings))
    if len(findings.model.terms) > 1:
        yield _shares(findings)
    yield Section("How far off a prediction usually is", [Paragraph(_misses(findings))])
    yield Section("Where not to trust it", [Items(list(_caveats(findings)))])
    if findings.scenarios:
        yield Section("Scenarios", [_scenarios(findings)])


def answer(findings: Findings) -> str:
    model, target = findings.model, naming.outcome(findings.model)
    inputs = len(Inputs.to_explain(model))
    if not inputs:
        which = describing.rows_predicted_alike(model)
        return f"The model uses no input, so it predicts the same {target} for {which}."
    explained = float(findings.shares.r2.sum())
    share = text.percent(explained, 2 if 0.995 < explained < 1 else 0)
    subject = f"The model's {text.count(inputs, 'input')} {'accounts' if inputs == 1 else 'account'}"
    start = f"{subject} for {share} of {_differences(model)}."
    if not findings.clear_terms:
        return f"{start} No single input stands out from chance, given the others."
    if len(model.terms) == 1:
        return start
    ranked = findings.shares.ranked.rename(lambda name: naming.in_plain_words(model, name))
    if len(level := ranked[ranked >= ranked.iloc[0] - 2 * findings.shares.error]) > 1:
        return f"{start} {text.names(dict.fromkeys(level.index), most=3)} matter most."
    return f"{start} {text.quoted(ranked.index[0])} matters most."


def _differences(model: Model) -> str:
    """What R² is a share of, in plain words."""
    said = f"the {'differences in' if model.centred else 'size of'} {naming.outcome(model)}"
    said = describing.explained_by_terms(model, said)
    if isinstance(model.target.function, Logarithm):
        return f"{said}, counted in percent"
    return said if model.target.function.linear else f"{said}, with the large ones played down"


def headlines(findings: Findings) -> list[str]:
    """An interaction follows its part, which alone would tell half the story; a curve replaces its line."""
    model, candidates, clear, terms = findings.model, findings.model.candidates, findings.clear_terms, list[str]()
    for name in clear:
        larger = candidates.needing(name, clear)[:1]
        is_curved = larger and len(candidates[larger[0]].term.columns) == 1
        terms += larger if is_curved or (larger and _is_subject(model, name, larger[0])) else [name, *larger]
    sentences = explaining.headlines(model, list(dict.fromkeys(terms))[:_MOST_HEADLINES])
    linked = {naming.in_plain_words(model, name) for name in candidates.with_parts(clear)}
    every = dict.fromkeys(naming.in_plain_words(model, name) for name in model.terms)
    if unclear := [name for name in every if name not in linked]:
        sentences.append(f"Given the others, the data shows no clear link with {text.names(unclear, 'or', 4)}.")
    return list(dict.fromkeys(sentences))


def _is_subject(model: Model, part: str, interaction: str) -> bool:
    """Whether the interaction's sentence gives this part's slope already."""
    parts = model.candidates[interaction].term.parts
    first = next((each for each in parts if not model.design.coding_of[each.base].levels), None)
    return first is not None and not first.spline and model.candidates[part].term.parts == (first,)


def _shares(findings: Findings) -> Figure:
    """By the columns behind the terms, so that a curve's parts are one bar."""
    by_columns = findings.shares.r2.groupby(lambda name: naming.in_plain_words(findings.model, name), sort=False).sum()
    chart = theme.for_paper(shares_chart(explaining.Shares(by_columns, ""), _MOST_BARS))
    axis = text.for_plotly(f"Share of {_differences(findings.model)}")
    return Figure(chart.update_layout(xaxis_title_text=axis, height=105 + 20 * len(chart.data[0].x), margin_t=55))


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
    inputs = Inputs.to_explain(model)
    ranked = (inputs[name] for name in findings.inputs)
    numbers = [each for each in ranked if not (each.levels or each.ranks) and each.high - each.low != 1][:_MOST_RANGES]
    ranges = []
    for each in numbers:
        first, *_, last = values_along(each)
        ranges.append(f"{each.shown} from {each.words(first)} to {each.words(last)}")
    yield "It holds only for cases like those in the data" + (f", with {text.listing(ranges)}." if ranges else ".")
    if model.exact:
        yield "The fit is perfect, which usually means that an input was worked out from the outcome."
    if model.selected:
        yield "The inputs were picked by looking at this same data, so the links look surer than they are."
    if findings.unseen.accuracy and model.options.by_hand:
        yield "As they were picked by hand, real misses may be larger too."
    yield from (_FAILED.get(check.name, check.message) for check in checks if check.verdict == "fail")
    if warned := sum(check.verdict == "warn" for check in checks):
        yield f"Of the checks on the model, {warned} {'raises' if warned == 1 else 'raise'} a milder doubt."
    if model.prepared and (dropped := sum((counts := model.prepared.counts).dropped.values())):
        yield f"{dropped:,} of {text.count(counts.read, 'row')} were left out, and may differ from the rest."
    if display.centre(model) == "median":
        yield "A prediction is a middle value, with half of such cases above it; adding them up understates a total."


def _scenarios(findings: Findings) -> Table:
    """Each is told by the inputs in which it is not typical."""
    model, rows, notes = findings.model, [], []
    labels, target = model.labels, model.target.column
    typical = {each.column: each.start for each in model.own_design.inputs}
    for name, given in findings.scenarios.items():
        case = typical | dict(given)
        try:
            found = model.predict([case]).iloc[0]
        except MlrError:
            notes.append(f"{name}: left out, as this model cannot use its inputs.")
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
            notes.append(f"{name}: {findings.labelled(found.status).rstrip('.')}.")
        elif EXTRAPOLATION in found.status:  # its own words would give the data's exact extremes
            notes.append(f"{text.quoted(name)} lies beyond the cases in the data, so do not rely on it.")
    columns = columns_of(("Scenario", "Inputs", f"Predicted {predicted(model)}", "Likely range"), rows, "number", 2)
    about = f"Inputs not named are typical. About {display.confidence_label(model)} of such cases fall in the range."
    return Table(columns, notes=[about, *notes])
