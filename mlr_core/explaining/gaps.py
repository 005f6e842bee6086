"""A gap between two groups in words, with the table of its parts."""

import math

import numpy as np

from mlr_core.base import text
from mlr_core.explaining.answers import WrittenAnswer
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming, plain_names
from mlr_core.model.printing.document import Column, Table
from mlr_core.questions.change import amount_words, in_percent, sizes_of
from mlr_core.questions.gap import Gap

RAW = "Raw gap"
ADJUSTED = "Left unexplained"
_DIGITS = 3
_MOST_NAMED = 3
_NOTABLE_SHARE = 0.05
"""A part is named in the sentence if it is clear, and at least this share of the raw gap."""
_CAUTION = (
    "A part is the groups' difference in an input times what that input is worth in the model. What is left may be "
    "due to inputs that the model lacks, and what is explained need not be fair."
)


def gap_answer(fit: FitResult, gap: Gap) -> WrittenAnswer:
    """Put a gap into sentences, with its table and notes."""
    title = f"Gap in {naming.outcome(fit)} by {gap.of.shown}: {gap.of.words(gap.first)} less {gap.of.words(gap.second)}"
    notes = [*map(naming.relabelling(fit), gap.notes), _CAUTION]
    if not fit.target.function.linear:
        notes.append(f"The parts add up on the scale that was fitted, that of the {scale_words(fit)}.")
    sentence = " ".join(filter(None, [_raw_sentence(fit, gap), _parts_sentence(gap), _rest_sentence(fit, gap)]))
    return WrittenAnswer(title, sentence, [_table(fit, gap)], [*notes, *display.basis(fit)])


def scale_words(fit: FitResult) -> str:
    """What a gap is measured in, such as 'wage ($)' or 'log of wage'."""
    return (
        plain_names.of_variable(fit.target, fit.labels) if fit.target.transform else fit.labels.axis(fit.target.column)
    )


def _size(fit: FitResult, value: float) -> str:
    """A difference on the fitted scale with its direction, such as '20.6% lower'."""
    direction = "lower" if value < 0 else "higher"
    if fit.target.function.linear or in_percent(fit):
        return f"{amount_words(fit, float(sizes_of(fit, np.array(value), math.nan)), _DIGITS)} {direction}"
    return f"{text.number(abs(value), _DIGITS)} {direction}"


def _raw_sentence(fit: FitResult, gap: Gap) -> str:
    target = naming.outcome(fit)
    if in_percent(fit):
        subject = f"The geometric mean of {target}"
    else:
        subject = f"The mean {target if fit.target.function.linear else scale_words(fit)}"
    groups = f"where {gap.of.at(gap.first)} than where it is {gap.of.words(gap.second)}"
    return f"{subject} is {_size(fit, gap.raw)} {groups}."


def _parts_sentence(gap: Gap) -> str:
    """Say how much of the gap the other inputs explain, and which of them work with it and against it."""
    parts = gap.parts
    if parts.empty:
        return ""
    could_be_none = (parts.low < 0) & (parts.high > 0)
    notable = parts[(parts.estimate.abs() >= _NOTABLE_SHARE * abs(gap.raw)) & ~could_be_none]
    with_gap = notable.label[notable.estimate * gap.raw > 0].iloc[:_MOST_NAMED]
    against = notable.label[notable.estimate * gap.raw < 0].iloc[:_MOST_NAMED]
    share = gap.explained / gap.raw if gap.raw else 0.0
    if share > 1:
        sentence = "The other inputs explain all of that and more"
    elif share >= 0.005:
        sentence = f"The other inputs explain {text.percent(share)} of that"
    else:
        sentence = "Together the other inputs explain none of that"
    if len(with_gap) and share >= 0.005:
        sentence += f", most clearly {text.listing(with_gap)}"
    if len(against):
        sentence += f"; {text.listing(against)} {'works' if len(against) == 1 else 'work'} the other way"
    return f"{sentence}."


def _rest_sentence(fit: FitResult, gap: Gap) -> str:
    interval = ""
    if not math.isnan(gap.low):
        nearer, further = sorted([gap.low, gap.high], key=abs) if gap.low * gap.high > 0 else (gap.low, gap.high)
        ends = f"{_size(fit, nearer)} to {_size(fit, further)}"
        doubt = "" if gap.low * gap.high > 0 else ", so it could be none"
        interval = f" ({display.confidence_label(fit)} interval {ends}{doubt})"
    if gap.parts.empty:
        return f"The model has no other input to explain that{interval}."
    return f"With those alike, it is {_size(fit, gap.adjusted)}{interval}."


def _table(fit: FitResult, gap: Gap) -> Table:
    """The raw gap, each input's part and the rest, with their shares of the raw gap."""
    parts = gap.parts
    level = display.confidence_label(fit)
    estimates = [gap.raw, *parts.estimate, gap.adjusted]
    columns = [
        Column("Part", [RAW, *parts.label, ADJUSTED]),
        Column("Estimate", estimates, "number"),
        Column(f"{level} low", ["", *parts.low, gap.low], "number"),
        Column(f"{level} high", ["", *parts.high, gap.high], "number"),
        Column("Share of the gap", [estimate / gap.raw if gap.raw else math.nan for estimate in estimates], "percent"),
    ]
    return Table(columns, f"Gap in {scale_words(fit)}", summary_from=len(estimates) - 1)
