"""Words for what a case may come to: its prediction, its chance, what it would take, and how far predictions miss."""

import math
from typing import Any

import pandas as pd

from mlr_core.base import text
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.document import Column, Table
from mlr_core.questions.accuracy import MOST_GROUPS, worst_group
from mlr_core.questions.chance import Difference
from mlr_core.questions.goal_seek import Solved

_CENTS_BELOW = 1e6


def amount(value: float, cents: bool = True, target: str = "") -> str:
    """A prediction of the column `target`, with cents where four digits would drop them.

    >>> amount(181566.921), amount(181566.921, cents=False), amount(14.0231), amount(2.5e6 + 0.25)
    ('181,566.92', '181,567', '14.02', '2,500,000')
    """
    value = text.of_column(value, target)
    return text.fixed(value, 2) if cents and 100 <= abs(value) < _CENTS_BELOW else text.number(value)


def interval(low: float, high: float, target: str = "") -> str:
    """Write an interval as 'low to high', with the digits that it takes to tell the ends apart."""
    if math.isnan(high - low):
        return text.NO_NUMBER
    digits = 4
    if high != low:
        size_over_width = max(abs(low), abs(high)) / (high - low)
        digits = max(digits, 2 + math.ceil(math.log10(size_over_width)))
    return " to ".join(text.number(text.of_column(end, target), digits) for end in (low, high))


def in_words(value: Any, digits: int = 10) -> str:
    """An input's value. Years and postcodes are not written with a comma."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "blank"
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    if isinstance(value, float):
        number = text.number(value, digits)
        return number.replace(",", "") if abs(value) < 10_000 else number
    return str(value)


def predicted(fit: FitResult) -> str:
    """The name of what is predicted, such as 'price' or 'median price'."""
    return display.centre_of(fit, naming.outcome(fit))


def chance_sentence(fit: FitResult, chance: float, mark: float) -> str:
    """Say how likely one case is to come out above a mark."""
    share = text.percent(chance, 0 if 0.1 <= chance <= 0.9 else 1)
    # The far tails are never known well.
    if chance < 0.001:
        share = "under 0.1%"
    elif chance > 0.999:
        share = "over 99.9%"
    limit = text.number(text.of_column(mark, fit.target.column), 10)
    return f"The chance that one such case has {fit.target.column} above {limit} is {share}."


def difference_sentence(fit: FitResult, difference: Difference, first: str, second: str, cents: bool = True) -> str:
    """Say how the prediction for the case named `second` differs from that for `first`."""
    if math.isnan(difference.estimate):
        return f"The model cannot tell how {second} differs from {first}."
    if difference.estimate == 0:
        return f"{second} has the same predicted {predicted(fit)} as {first}."
    ratio = "" if math.isnan(difference.ratio) else f" ({text.percent(abs(difference.ratio - 1), 1)})"
    gap = f"{amount(abs(difference.estimate), cents)}{ratio} {'lower' if difference.estimate < 0 else 'higher'}"
    start = f"{second} has {gap} predicted {predicted(fit)} than {first}"
    if math.isnan(difference.low):
        return f"{start}; there is no interval for that."
    ends = (
        (-difference.high, -difference.low) if difference.estimate < 0 else (difference.low, difference.high)
    )  # as the gap is told
    bounds = f"{display.confidence_label(fit)} interval {interval(*ends)}"
    return f"{start} ({bounds}{', so it could be none' if difference.low < 0 < difference.high else ''})."


def solved_sentence(fit: FitResult, solved: Solved, cents: bool = True) -> str:
    """Say which values of the inputs reach a goal, or how near they come."""
    where = text.listing((f"{name} at {in_words(solved.inputs[name], 6)}" for name in solved.varied), most=6)
    value = amount(solved.predicted, cents, fit.target.column)
    what = predicted(fit)
    if isinstance(solved.aim, str):
        return f"The {solved.aim} predicted {what} is {value}, with {where}."
    goal = text.number(text.of_column(solved.aim, fit.target.column), 10)
    if solved.reached and value == amount(solved.aim, cents, fit.target.column):
        return f"The predicted {what} reaches {goal} with {where}."
    if solved.reached:
        return f"The predicted {what} reaches about {goal} ({value}) with {where}."
    return f"The predicted {what} comes no nearer to {goal} than {value}, with {where}."


def errors_sentence(fit: FitResult, errors: pd.DataFrame, by: str) -> str:
    """Say how far predictions miss, overall and in the worst group. `errors` is as `errors_by` gives it."""

    def miss(row: Any) -> str:
        return text.number(row.rmse) + ("" if math.isnan(row.percent) else f" ({text.percent(row.percent / 100, 1)})")

    overall = miss(errors.iloc[0])
    start = f"On rows that the model was not fitted on, its typical miss of {fit.target.column} is {overall}"
    worst = worst_group(errors)
    if worst is None:
        return f"{start}."
    return f"{start}. It is largest, at {miss(worst)}, where {by} is {worst.name}."


def errors_table(errors: pd.DataFrame, by: str) -> Table:
    """The table of errors by group, from the figures that `errors_by` gives."""
    columns = [
        Column(by, errors.index.tolist()),
        Column("Rows", errors.rows.tolist(), "number"),
        Column("Typical miss", errors.rmse.tolist(), "rough"),
        Column("In percent", (errors.percent / 100).tolist(), "percent"),
        Column("MAE", errors.mae.tolist(), "rough"),
        Column("Actual less predicted", errors.bias.tolist(), "rough"),
    ]
    pooled = f"The {MOST_GROUPS} levels with the largest misses are named, and the last row pools the others."
    return Table(columns, f"Errors by {by}", [pooled] if len(errors) > MOST_GROUPS + 1 else [])
