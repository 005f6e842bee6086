"""The answer of a goal seek as a decision: what to do, and how much that gains over the obvious other course."""

import math
from typing import Any, NamedTuple

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.choices.labels import with_unit
from mlr_core.data.preparing import Input
from mlr_core.explaining import outcomes
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import Column, Table
from mlr_core.questions.chance import Difference
from mlr_core.questions.goal_seek import Solved

_MOST_NAMED = 6
_NEGLIGIBLE_SHARE = 1e-3
"""Less of a budget than this does not count as left over."""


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
        goal = f"{naming.outcome(model)} of {_of_target(model, solved.aim, 10)}"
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
    return f"{opening}{_gain(model, difference, against)}."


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
        clauses.append(f"keep the other {with_unit(_rough(left), unit)}")
    return ", and ".join(filter(None, [*clauses, setting]))


def _setting(model: Model, solved: Solved, name: str, case: dict[str, Any], word: str) -> str:
    return f"{model.labels.name(name)} {word} {_value(model, solved.sources[name], case[name])}"


def _value(model: Model, source: Input, value: Any) -> str:
    """An input's value, rounded to a few hundredths of its range at the most."""
    if source.kind != "number" or not math.isfinite(value):
        return text.quoted(value) if isinstance(value, str) else outcomes.in_words(value)
    digits = 3 + int(math.log10(max(1, abs(value) / (source.high - source.low or 1)) * 2))
    is_short = value == float(f"{value:.{digits + 1}g}")
    return model.labels.with_unit(source.column, _rough(value, digits + is_short))


def _rough(value: float, digits: int = 3) -> str:
    """A number with only its leading digits, such as 53,500."""
    return text.number(float(f"{value:.{digits}g}"), digits)


def _of_target(model: Model, value: float, digits: int) -> str:
    return model.labels.with_unit(model.target.column, text.number(value, digits))


def _gain(model: Model, difference: Difference, against: str) -> str:
    """The clause on how the prediction differs from the baseline's; '' if the model cannot tell."""
    if math.isnan(difference.estimate):
        return ""
    outcome = naming.outcome(model)
    if difference.estimate == 0:
        return f": the same {outcome} as {against}"
    sign = math.copysign(1, difference.estimate)
    size = model.labels.gap(model.target.column, _rough(abs(difference.estimate)))
    clause = f": about {size} {'more' if sign > 0 else 'less'} {outcome} than {against}"
    if math.isnan(difference.low):
        return clause
    low, high = sorted((sign * difference.low, sign * difference.high))
    digits = next((digits for digits in range(3, 10) if _rough(low, digits) != _rough(high, digits)), 3)
    ends = " to ".join(model.labels.with_unit(model.target.column, _rough(end, digits)) for end in (low, high))
    return f"{clause} ({ends}{', so it could be none' if low < 0 else ''})"


def decision_table(model: Model, solved: Solved, headings: tuple[str, str], cents: bool = False) -> Table:
    """The answer beside its baseline: the prediction, its interval for one case, and the varied inputs.

    `headings` are those of the starting case and of the answer. An even split has its own.
    """
    baseline = baseline_of(solved)
    labels = model.labels
    target = model.target.column
    has_interval = not math.isnan(solved.low)
    names = [f"Predicted {outcomes.predicted(model)}" + (f" ({unit})" if (unit := labels.unit(target)) else "")]
    names += ["Likely range for one case"] * has_interval
    names += [f"Predicted {labels.axis(name)}" for name in solved.also]
    columns = [Column("", [*names, *map(labels.axis, solved.varied)])]
    cases = {"Even split" if baseline.is_even_split else headings[0]: baseline.case, headings[1]: solved.inputs}
    for heading, case in cases.items():
        row = model.predict(case).iloc[0]
        cells = [outcomes.amount(row.predicted, cents, target)]
        cells += [outcomes.interval(row.low, row.high, target)] * has_interval
        for name, other in solved.models.items():
            cells.append(outcomes.amount(other.predict(case).predicted.iloc[0], cents, name))
        cells += [outcomes.in_words(case[name], 5) for name in solved.varied]
        columns.append(Column(heading, cells, "number"))
    return Table(columns)
