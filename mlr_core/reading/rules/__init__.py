"""Column rules, one to a file. Each proposes a meaning for a column's cells, or returns None to pass it on."""

from typing import Any

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.reading.columns import SourceColumn, TableContext, kind_of
from mlr_core.reading.numerals import NO_NUMBER
from mlr_core.reading.rules import dates, durations, formulas, identifiers, labels, numbers, words
from mlr_core.reading.rules import missing_codes as missing_codes

RULES = (labels, dates, identifiers, durations, numbers, words)
"""The rules in the order in which they are tried."""


def interpret(context: TableContext) -> dict[str, Any]:
    """Each column's values, by the first rule that takes it."""
    for column in context.columns:
        formulas.settle(column)
    _settle_conventions(context)
    values = {column.name: _values_by_first_rule(column) for column in context.columns}
    numeric = {column: values[column.name] for column in context.columns if kind_of(values[column.name]) == "number"}
    values |= missing_codes.blank_codes(numeric)
    _note_blank_words(context)
    percents = [column.name for column in context.columns if column.cells.is_percent and "unit" in column.settled]
    if percents:
        context.findings.note("percent", f"Percentages were read as shown, 15% as 15, in {text.names(percents)}.")
    if not context.grid.is_frame:
        empty = [name for name, column_values in values.items() if _is_empty(column_values)]
        if empty:
            context.findings.note("empty_columns", f"There are no values in {text.names(empty)}.")
    return values


def _settle_conventions(context: TableContext) -> None:
    """Find the decimal mark and the order of day and month that the file's columns agree on."""
    cells_of = {column: column.cells for column in context.columns if column.kind != "category"}
    marks = {column: cells.numbers.mark for column, cells in cells_of.items() if cells.numbers and cells.is_numeric}
    _record_agreement(context, "decimal", marks)
    orders = {column: cells.dates.day_first for column, cells in cells_of.items() if cells.dates}
    _record_agreement(context, "day_first", orders)


def _note_blank_words(context: TableContext) -> None:
    """Say which signs for no value, such as NA, were read as blank, and in which columns."""
    signs: list[tuple[str, str]] = []
    for column in context.columns:
        if column.unreadable is not None:
            signs += [(column.name, cell) for cell in column.unreadable.unique() if cell in NO_NUMBER]
    if signs:
        where = text.names(dict.fromkeys(name for name, _ in signs))
        what = text.names(dict.fromkeys(cell for _, cell in signs))
        context.findings.note("blank_words", f"Read as blank: {what} in {where}.")


def _is_empty(values: Any) -> bool:
    """Whether a column of numbers has only blanks. Its first rows usually spare a look at the rest."""
    return bool(values.dtype.kind == "f" and np.isnan(values[:100]).all() and np.isnan(values).all())


def _values_by_first_rule(column: SourceColumn) -> Any:
    """The column's values by the first rule that takes it. A chosen kind that fits no cell is refused."""
    progress.pulse()
    numbers.offer_other_answers(column)
    proposals = (rule.propose(column) for rule in RULES)
    values = next(proposal for proposal in proposals if proposal is not None)
    is_chosen_by_user = column.kind and not column.context.reading.borrowed and 1 in column.context.rows[:1]
    if is_chosen_by_user and column.unreadable is not None and pd.isna(values).all():
        fault = f"No cell of {text.quoted(column.name)} is a {column.kind}, so that kind would blank the whole column"
        raise ChoiceError(f"{fault}; choose another.")
    return values


def _record_agreement(context: TableContext, rule: str, by_column: dict[SourceColumn, Any]) -> None:
    """Record the value of a convention if all columns that show one agree.

    A column that contradicts a convention borrowed from another file cancels that convention.
    """
    shown = {column: value for column, value in by_column.items() if value is not None}
    defied = any(column.kind != "text" and column.rule(rule) not in (None, value) for column, value in shown.items())
    if defied and context.reading.borrowed:
        context.reading = context.reading.but(**{rule: None})
        for column in context.columns:
            column.overrides = column.overrides.but(**{rule: None})
    context.shown[rule] = next(iter(shown.values())) if len(set(shown.values())) == 1 else None
