"""The answer of a goal seek as a decision: what to do, and how much that gains over the obvious other course."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.choices.expressions import Call, Name, Node, Number, Text, written
from mlr_core.choices.labels import with_unit
from mlr_core.data.preparing import Input
from mlr_core.explaining import case_words, outcomes
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.document import Column, Table
from mlr_core.model.printing.quantity import Quantity, from_to, quantity_of
from mlr_core.questions.chance import Difference
from mlr_core.questions.goal_models import Predictor
from mlr_core.questions.goal_seek import Solved

_MOST_NAMED = 6
_NEGLIGIBLE_SHARE = 1e-3
"""Less of a budget than this does not count as left over."""
_OPERATOR_WORDS = {
    "<=": "is at most",
    "<": "is below",
    ">=": "is at least",
    ">": "is above",
    "==": "is",
    "!=": "is not",
    "+": "plus",
    "-": "less",
    "*": "times",
    "/": "over",
    "and": "and",
    "or": "or",
}
_LOOSER = {"*": ("+", "-"), "/": ("+", "-", "*", "/"), "and": ("or",)}


class Baseline(NamedTuple):
    """The course that a decision is measured against."""

    case: dict[str, Any]
    is_even_split: bool


def baseline_of(solved: Solved) -> Baseline:
    """An even split of the budget if there is one and the data has such amounts; else the case it started from."""
    if (budget := solved.budget) and isinstance(solved.aim, str):
        share = budget.amount / len(budget.columns)
        if all(solved.sources[name].low <= share <= solved.sources[name].high for name in budget.columns):
            return Baseline(solved.start | dict.fromkeys(budget.columns, share), True)
    return Baseline(solved.start, False)


def decision_sentence(model: Model, solved: Solved) -> str:
    """Say what to do, and how its prediction differs from the baseline's, with the interval of that difference."""
    action = _action(model, solved)
    if not isinstance(solved.aim, str):
        goal = quantity_of(model).goal(solved.aim, case_words.of_target(model, solved.aim, 10))
        action = f"to {'reach' if solved.reached else 'come nearest to'} {goal}, {action}"
    baseline = baseline_of(solved)
    changed = [name for name in solved.varied if baseline.case[name] != solved.inputs[name]]
    opening = f"{action[0].upper()}{action[1:]}"
    if not changed:
        return f"{opening}, which is {'an even split' if baseline.is_even_split else 'no change'}."
    if baseline.is_even_split:
        against = "an even split"
    elif len(changed) <= 2:
        against = "with " + text.listing(_setting(model, solved, name, baseline.case, "at") for name in changed)
    else:
        against = "before"
    difference = model.difference(_own(model, baseline.case), _own(model, solved.inputs))
    gain = case_words.gain(model, difference, against, interval_last=baseline.is_even_split)
    if model.family.gives_probabilities and gain:
        gain = _gain_in_chance(model, solved, difference, against)
    sentences = [f"{opening}: {gain}." if gain else f"{opening}."]
    for name, other in solved.models.items():
        figures = (solved.also[name].predicted, other.predict(baseline.case).predicted.iloc[0])
        quantity = _quantity_of(other, model)
        after, before = map(quantity.value, figures)
        sentences.append(f"The predicted {quantity.name} is then {after}, against {before}.")
    return " ".join(sentences)


def _gain_in_chance(model: Model, solved: Solved, difference: Difference, against: str) -> str:
    """The answer's probability beside the baseline's, with the interval of the gap between them."""
    subject = f"the chance that {naming.happening(model)}" if isinstance(solved.aim, str) else "the chance"
    before, after = from_to(solved.predicted - difference.estimate, solved.predicted, 2).split(" to ")
    clause = f"{subject} is then {after}, against {before} {'with ' * against.startswith('an even')}{against}"
    if math.isnan(difference.low):
        return clause
    sign = math.copysign(100, difference.estimate)
    low, high = sorted((sign * difference.low, sign * difference.high))
    ends = f"{case_words.rough(low, 2)} to {case_words.rough(high, 2)} percentage points"
    return f"{clause} (a gap of {ends}{', so it could be none' if low < 0 else ''})"


def _quantity_of(other: Predictor, model: Model) -> Quantity:
    """The writer of another model's predictions, with the labels of the main one."""
    assert isinstance(other, Model)
    return quantity_of(other.labelled(model.labels))


def _own(model: Model, case: dict[str, Any]) -> dict[str, Any]:
    """A case without the inputs that only other models have."""
    return {name: value for name, value in case.items() if name in model.inputs or name == model.design.weights}


def _action(model: Model, solved: Solved) -> str:
    """The values of the varied inputs as an instruction, the largest share of any budget first."""
    budget = solved.budget
    spent = sorted(budget.columns, key=lambda name: -solved.inputs[name]) if budget else []
    settings = [_setting(model, solved, name, solved.inputs, "to") for name in solved.varied if name not in spent]
    setting = f"set {text.listing(settings, most=_MOST_NAMED)}" if settings else ""
    if budget is None:
        return setting
    labels = model.labels
    parts = [
        f"{_value(model, solved.sources[name], solved.inputs[name]) if solved.inputs[name] else 'nothing'} "
        f"into {labels.name(name)}"
        for name in spent
    ]
    unit = labels.unit(spent[0])
    total = with_unit(text.number(budget.amount, 10), unit)
    clauses = [f"of {total}, put {text.listing(parts, most=_MOST_NAMED)}"]
    left = budget.amount - sum(solved.inputs[name] for name in spent)
    if left > _NEGLIGIBLE_SHARE * abs(budget.amount):
        clauses.append(f"keep the other {with_unit(case_words.rough(left), unit)}")
    return ", and ".join(filter(None, [*clauses, setting]))


def _setting(model: Model, solved: Solved, name: str, case: dict[str, Any], word: str) -> str:
    return f"{model.labels.name(name)} {word} {_value(model, solved.sources[name], case[name])}"


def _value(model: Model, source: Input, value: Any) -> str:
    """An input's value in three digits, or more where its range is narrow."""
    if source.kind != "number" or not math.isfinite(value):
        return text.quoted(value) if isinstance(value, str) else outcomes.in_words(value)
    digits = 3 + int(math.log10(max(1, abs(value) / (source.high - source.low or 1)) * 2))
    is_short = value == float(f"{value:.{digits + 1}g}")
    return model.labels.with_unit(source.column, case_words.rough(value, digits + is_short))


def condition_in_words(model: Model, node: Node) -> str:
    """A condition as prose, such as 'TV plus radio is at most 50'."""

    def joined(arguments: Sequence[Node], word: str) -> str:
        # A part with a looser operator than its whole keeps its brackets.
        looser = _LOOSER.get(getattr(node, "function", ""), ())
        parts = ((condition_in_words(model, part), getattr(part, "function", "") in looser) for part in arguments)
        return f" {word} ".join(f"({words})" if is_looser else words for words, is_looser in parts)

    match node:
        case Name(name):
            return model.labels.name(name)
        case Number(value):
            return text.number(value, 10)
        case Text(value):
            return text.quoted(value)
        case Call("in", (subject, *options)):
            among = text.listing((condition_in_words(model, option) for option in options), "or")
            return f"{condition_in_words(model, subject)} is {among}"
        case Call("-", (left, Call("+" | "-") as right)):
            return f"{condition_in_words(model, left)} less ({condition_in_words(model, right)})"
        case Call(function, (_, _, *_) as arguments) if function in _OPERATOR_WORDS:
            return joined(arguments, _OPERATOR_WORDS[function])
    return written(node).replace("`", "")


def decision_table(model: Model, solved: Solved, headings: tuple[str, str], cents: bool = False) -> Table:
    """The answer beside its baseline: the prediction, its interval for one case, and the varied inputs.

    `headings` are those of the starting case and of the answer. An even split has its own.
    """
    baseline = baseline_of(solved)
    labels = model.labels
    quantity = quantity_of(model)
    has_interval = not math.isnan(solved.low)
    names = [f"Predicted {case_words.predicted(model)}" + (f" ({quantity.unit})" if quantity.unit else "")]
    names += [f"{display.confidence_label(model)} prediction interval"] * has_interval
    names += [f"Predicted {_quantity_of(other, model).heading}" for other in solved.models.values()]
    columns = [Column("", [*names, *map(labels.axis, solved.varied)])]
    cases = {"Even split" if baseline.is_even_split else headings[0]: baseline.case, headings[1]: solved.inputs}
    for heading, case in cases.items():
        row = model.predict(case).iloc[0]
        cells = [quantity.figure(row.predicted, cents)]
        cells += [quantity.figures(row.low, row.high)] * has_interval
        for other in solved.models.values():
            cells.append(_quantity_of(other, model).figure(other.predict(case).predicted.iloc[0], cents))
        cells += [outcomes.in_words(case[name], 5) for name in solved.varied]
        columns.append(Column(heading, cells, "number"))
    return Table(columns)
