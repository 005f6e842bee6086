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
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.model.checks import CheckName
from mlr_core.model.fitting import describing
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.document import Block, Figure, Items, Paragraph, Section, Table, columns_of
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.landmarks import values_along
from mlr_core.questions.status import EXTRAPOLATION

_MOST_HEADLINES = 4
_MOST_BARS = 5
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
}


def first_page(findings: ReportFindings) -> Iterator[Block]:
    """The blocks of the manager's page: the answer, what matters most, the typical miss, caveats and scenarios."""
    yield Paragraph(answer(findings), "lead")
    yield Items(headlines(findings))
    if len(findings.model.terms) > 1:
        yield _shares_figure(findings)
    yield Section("How far off a prediction usually is", [Paragraph(_misses_sentence(findings))])
    yield Section("Where not to trust it", [Items(list(_caveats(findings)))])
    if findings.scenarios:
        yield Section("Scenarios", [_scenarios(findings)])


def answer(findings: ReportFindings) -> str:
    """The opening sentences: how much the model accounts for, and which input matters most."""
    model = findings.model
    target = naming.outcome(findings.model)
    inputs = len(Inputs.to_explain(model))
    if not inputs:
        which = describing.rows_predicted_alike(model)
        return f"The model uses no input, so it predicts the same {target} for {which}."
    explained = float(findings.shares.r2.sum())
    share = text.percent(explained, 2 if 0.995 < explained < 1 else 0)
    subject = f"The model's {text.count(inputs, 'input')} {'accounts' if inputs == 1 else 'account'}"
    start = f"{subject} for {share} of {_what_is_explained(model)}."
    if not findings.clear_terms:
        return f"{start} No single input stands out from chance, given the others."
    if len(model.terms) == 1:
        return start
    ranked = findings.shares.ranked.rename(lambda name: naming.in_plain_words(model, name))
    tied = ranked[ranked >= ranked.iloc[0] - 2 * findings.shares.error]
    if len(tied) > 1:
        return f"{start} {text.names(dict.fromkeys(tied.index), most=3)} matter most."
    return f"{start} {text.quoted(ranked.index[0])} matters most."


def _what_is_explained(model: Model) -> str:
    """What R² is a share of, in plain words."""
    phrase = f"the {'differences in' if model.centred else 'size of'} {naming.outcome(model)}"
    phrase = describing.explained_by_terms(model, phrase)
    if isinstance(model.target.function, Logarithm):
        return f"{phrase}, counted in percent"
    return phrase if model.target.function.linear else f"{phrase}, with the large ones played down"


def headlines(findings: ReportFindings) -> list[str]:
    """A sentence for each of the leading terms, and one for the inputs that show no clear link.

    An interaction follows its part, which alone would tell half the story. A curve replaces its straight line.
    """
    model = findings.model
    candidates = findings.model.candidates
    clear = findings.clear_terms
    terms = list[str]()
    for name in clear:
        containing = candidates.needing(name, clear)
        if not containing:
            terms.append(name)
            continue
        larger = containing[0]
        is_curve = len(candidates[larger].term.columns) == 1
        if not (is_curve or _is_subject(model, name, larger)):
            terms.append(name)
        terms.append(larger)
    sentences = explaining.headlines(model, list(dict.fromkeys(terms))[:_MOST_HEADLINES])
    linked = {naming.in_plain_words(model, name) for name in candidates.with_parts(clear)}
    all_names = dict.fromkeys(naming.in_plain_words(model, name) for name in model.terms)
    unclear = [name for name in all_names if name not in linked]
    if unclear:
        sentences.append(f"Given the others, the data shows no clear link with {text.names(unclear, 'or', 4)}.")
    return list(dict.fromkeys(sentences))


def _is_subject(model: Model, part: str, interaction: str) -> bool:
    """Whether the interaction's sentence gives this part's slope already."""
    parts = model.candidates[interaction].term.parts
    first = next((variable for variable in parts if not model.design.coding_of[variable.base].levels), None)
    return first is not None and not first.spline and model.candidates[part].term.parts == (first,)


def _shares_figure(findings: ReportFindings) -> Figure:
    """A chart of the shares of R², added up by the columns behind the terms, so that a curve's parts are one bar."""
    by_columns = findings.shares.r2.groupby(lambda name: naming.in_plain_words(findings.model, name), sort=False).sum()
    chart = theme.for_paper(shares_chart(explaining.Shares(by_columns, ""), _MOST_BARS))
    axis = text.for_plotly(f"Share of {_what_is_explained(findings.model)}")
    return Figure(chart.update_layout(xaxis_title_text=axis, height=105 + 20 * len(chart.data[0].x), margin_t=55))


def _misses_sentence(findings: ReportFindings) -> str:
    """Sentences on how far off a prediction usually is on unseen rows."""
    model = findings.model
    error = model.prediction_error
    outcome = naming.outcome(model)
    typical = model.labels.gap(model.target.column, text.number(error.rmse))
    if not error.measured:
        if model.target.transform:
            outcome, typical = naming.target(model), text.number(error.rmse)
        fitted = f"On the rows it was built from, the model's typical miss for {outcome} was {typical}."
        return f"{fitted} No rows were at hand to test it on, so expect larger misses on new ones."
    sentence = f"On rows it had not seen, the model's typical miss for {outcome} was {typical}."
    if error.r2 <= 0:
        return f"{sentence} That is no better than always guessing the average."
    if len(findings.misses) < 10:
        return sentence
    ninth_decile = model.labels.gap(model.target.column, text.number(float(findings.misses.quantile(0.9)), 3))
    return f"{sentence} About nine misses in ten were under {ninth_decile}."


def _caveats(findings: ReportFindings) -> Iterator[str]:
    """A sentence for each reason not to trust the model."""
    model = findings.model
    checks = model.report_card.checks
    yield "These are links, not causes: changing an input need not change the outcome."
    inputs = Inputs.to_explain(model)
    ranked = (inputs[name] for name in findings.inputs)
    numbers = [number for number in ranked if not (number.levels or number.ranks) and number.high - number.low != 1]
    ranges = []
    for number in numbers[:_MOST_RANGES]:
        first, *_, last = values_along(number)
        ranges.append(f"{number.shown} from {number.words(first)} to {number.words(last)}")
    yield "It holds only for cases like those in the data" + (f", with {text.listing(ranges)}." if ranges else ".")
    if model.exact:
        yield "The fit is perfect, which usually means that an input was worked out from the outcome."
    if model.selected:
        yield "The inputs were picked by looking at this same data, so the links look surer than they are."
    if model.prediction_error.measured and model.options.by_hand:
        yield "As they were picked by hand, real misses may be larger too."
    yield from (_FAILED_CHECK_SENTENCES.get(check.name, check.message) for check in checks if check.verdict == "fail")
    warned = sum(check.verdict == "warn" for check in checks)
    if warned:
        yield f"Of the checks on the model, {warned} {'raises' if warned == 1 else 'raise'} a milder doubt."
    if model.prepared:
        counts = model.prepared.counts
        if (copies := model.prepared.copies) > _NOTABLE_COPIES * counts.used:
            repeats = text.count(copies, "row is a copy of another", "rows are copies of others")
            yield f"{repeats}, so the links look surer than they are."
        dropped = sum(counts.dropped.values())
        if dropped:
            yield f"{dropped:,} of {text.count(counts.read, 'row')} were left out, and may differ from the rest."
    if not model.target.function.linear:
        middle = "A prediction is lower than the average of its cases, so adding them up understates a total."
        yield f"{middle} {display.share_above(model)}".rstrip()


def _scenarios(findings: ReportFindings) -> Table:
    """A table of the scenarios' predictions. Each is described by the inputs in which it is not typical."""
    model = findings.model
    rows = []
    notes = []
    labels = model.labels
    target = model.target.column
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
        middle, low, high = (
            labels.with_unit(target, text.number(figure)) for figure in prediction[["predicted", "low", "high"]]
        )
        spread = text.NO_NUMBER if np.isnan(prediction.low) else f"{low} to {high}"
        rows.append((name, text.listing(settings, most=_MOST_SETTINGS) or "All typical", middle, spread))
        if np.isnan(prediction.predicted):
            notes.append(f"{name}: {findings.labelled(prediction.status).rstrip('.')}.")
        elif EXTRAPOLATION in prediction.status:  # the status itself would give away the data's exact extremes
            notes.append(f"{text.quoted(name)} lies beyond the cases in the data, so do not rely on it.")
        elif prediction.predicted < 0 and model.target_sign:
            notes.append(f"{text.quoted(name)} is predicted below zero, where no case in the data lies.")
    columns = columns_of(("Scenario", "Inputs", f"Predicted {predicted(model)}", "Likely range"), rows, "number", 2)
    how_to_read = (
        f"Inputs not named are typical. About {display.confidence_label(model)} of such cases fall in the range."
    )
    return Table(columns, notes=[how_to_read, *notes])
