"""Words for what a case may come to: its prediction, its chance, what it would take, and how far predictions miss."""

import math
from typing import Any

import pandas as pd

from mlr_core.base import text
from mlr_core.explaining.misses import MissWords
from mlr_core.explaining.surprises import SurpriseWords
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Column, Table
from mlr_core.model.printing.quantity import amount as amount
from mlr_core.model.printing.quantity import interval as interval
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.accuracy import MOST_GROUPS
from mlr_core.questions.chance import Difference
from mlr_core.questions.goal_seek import Solved
from mlr_core.questions.phrasing import phrases_for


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
    return quantity_of(fit).predicted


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
    phrases = phrases_for(fit)
    size = phrases.difference_size(abs(difference.estimate), cents)
    gap = f"{size}{ratio} {'lower' if difference.estimate < 0 else 'higher'}"
    start = phrases.comparison(gap, first, second)
    if math.isnan(difference.low):
        return f"{start}; there is no interval for that."
    ends = (
        (-difference.high, -difference.low) if difference.estimate < 0 else (difference.low, difference.high)
    )  # as the gap is told
    bounds = f"{display.confidence_label(fit)} interval {phrases.difference_ends(*ends)}"
    return f"{start} ({bounds}{', so it could be none' if difference.low < 0 < difference.high else ''})."


def solved_sentence(fit: FitResult, solved: Solved, cents: bool = True) -> str:
    """Say which values of the inputs reach a goal, or how near they come."""
    where = text.listing((f"{name} at {in_words(solved.inputs[name], 6)}" for name in solved.varied), most=6)
    quantity = quantity_of(fit)
    value = quantity.figure(solved.predicted, cents)
    what = predicted(fit)
    if isinstance(solved.aim, str):
        return f"The {solved.aim} predicted {what} is {value}, with {where}."
    goal = quantity.exact(solved.aim)
    if solved.reached and value == quantity.figure(solved.aim, cents):
        return f"The predicted {what} reaches {goal} with {where}."
    if solved.reached:
        return f"The predicted {what} reaches about {goal} ({value}) with {where}."
    return f"The predicted {what} comes no nearer to {goal} than {value}, with {where}."


def miss_words(fit: FitResult) -> MissWords:
    """The writer of where this model is wrong."""
    return SurpriseWords(fit) if fit.family.gives_probabilities else MissWords(fit)


def errors_sentence(fit: FitResult, errors: pd.DataFrame, by: str) -> str:
    """Say how far predictions miss, overall and in the worst group. `errors` is as `errors_by` gives it."""
    return miss_words(fit).errors_sentence(errors, by)


def errors_table(errors: pd.DataFrame, by: str) -> Table:
    """The table of errors by group, from the figures that `errors_by` gives."""
    columns = [
        Column(by, errors.index.tolist()),
        Column("Rows", errors.rows.tolist(), "number"),
    ]
    if "observed" in errors:
        columns += [
            Column("Observed", errors.observed.tolist(), "percent"),
            Column("Predicted", errors.predicted.tolist(), "percent"),
            Column("AUC", errors.auc.tolist(), "fraction"),
            Column("Log loss", errors.log_loss.tolist(), "fraction"),
        ]
    else:
        columns += [
            Column("Typical miss (RMSE)", errors.rmse.tolist(), "rough"),
            Column("In percent", (errors.percent / 100).tolist(), "percent"),
            Column("MAE", errors.mae.tolist(), "rough"),
            Column("Actual less predicted", errors.bias.tolist(), "rough"),
        ]
    pooled = f"The {MOST_GROUPS} levels with the largest misses are named, and the last row pools the others."
    return Table(columns, f"Errors by {by}", [pooled] if len(errors) > MOST_GROUPS + 1 else [])
