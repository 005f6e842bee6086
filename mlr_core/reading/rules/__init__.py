"""Column rules, one to a file. Each proposes a meaning for a column's cells, or returns None to pass it on."""

from typing import Any

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.reading.columns import Column, Context, kind_of
from mlr_core.reading.numerals import NO_NUMBER
from mlr_core.reading.rules import dates, durations, formulas, identifiers, labels, numbers, words
from mlr_core.reading.rules import missing_codes as missing_codes

RULES = (labels, dates, identifiers, durations, numbers, words)


def interpret(context: Context) -> dict[str, Any]:
    """Each column's values, by the first rule that takes it."""
    for column in context.columns:
        formulas.settle(column)
    telling = [column for column in context.columns if column.kind != "category"]
    _agree(context, "decimal", {c: c.cells.numbers.mark for c in telling if c.cells.numbers and c.cells.is_numeric})
    _agree(context, "day_first", {c: c.cells.dates.day_first for c in telling if c.cells.dates})
    values = {column.name: _proposed(column) for column in context.columns}
    values |= missing_codes.blanked({c: values[c.name] for c in context.columns if kind_of(values[c.name]) == "number"})
    stood = {column.name: column.unreadable.unique() for column in context.columns if column.unreadable is not None}
    if signs := [(name, cell) for name, cells in stood.items() for cell in cells if cell in NO_NUMBER]:
        where, what = (text.names(dict.fromkeys(part)) for part in zip(*signs, strict=True))
        context.findings.note("blank_words", f"Read as blank: {what} in {where}.")
    if percents := [column.name for column in context.columns if column.cells.is_percent and "unit" in column.settled]:
        context.findings.note("percent", f"Percentages were read as shown, 15% as 15, in {text.names(percents)}.")
    floats = {name: each for name, each in values.items() if each.dtype.kind == "f" and not context.grid.is_frame}
    if empty := [name for name, each in floats.items() if np.isnan(each[:100]).all() and np.isnan(each).all()]:
        context.findings.note("empty_columns", f"There are no values in {text.names(empty)}.")
    return values


def _proposed(column: Column) -> Any:
    progress.pulse()
    numbers.offer_other_answers(column)
    values = next(values for rule in RULES if (values := rule.propose(column)) is not None)
    is_users = column.kind and not column.context.reading.borrowed and 1 in column.context.rows[:1]
    if is_users and column.unreadable is not None and pd.isna(values).all():
        fault = f"No cell of {text.quoted(column.name)} is a {column.kind}, so that kind would blank the whole column"
        raise ChoiceError(f"{fault}; choose another.")
    return values


def _agree(context: Context, rule: str, found: dict[Column, Any]) -> None:
    """A column that defies a borrowed convention outranks it."""
    shown = {column: value for column, value in found.items() if value is not None}
    defied = any(column.kind != "text" and column.rule(rule) not in (None, value) for column, value in shown.items())
    if defied and context.reading.borrowed:
        context.reading = context.reading.but(**{rule: None})
        for column in context.columns:
            column.own = column.own.but(**{rule: None})
    context.shown[rule] = next(iter(shown.values())) if len(set(shown.values())) == 1 else None
