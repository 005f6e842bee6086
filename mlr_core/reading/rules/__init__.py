"""Column rules, one to a file. Each proposes a meaning for a column's cells, or returns None to pass it on."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.reading.columns import Column, Context, kind_of
from mlr_core.reading.findings import excerpt
from mlr_core.reading.numerals import NO_NUMBER
from mlr_core.reading.rules import dates, durations, identifiers, labels, missing_codes, numbers, words

RULES: tuple[Callable[[Column], Any], ...] = (
    labels.propose,
    dates.propose,
    identifiers.propose,
    durations.propose,
    numbers.propose,
    words.propose,
)


def interpret(context: Context) -> dict[str, Any]:
    """Each column's values, by the first rule that takes it."""
    context.decimal = _convention(context, "decimal", "number", lambda c: c.cells.is_numeric and c.cells.numbers.mark)
    context.day_first = _convention(context, "day_first", "date", lambda c: c.cells.dates and c.cells.dates.day_first)
    values = {column.name: _proposed(column) for column in context.columns}
    numeric = [column for column in context.columns if kind_of(values[column.name]) == "number"]
    values |= missing_codes.blanked(numeric, values)
    _note_blanks(context, values)
    return values


def _proposed(column: Column) -> Any:
    values = next(values for rule in RULES if (values := rule(column)) is not None)
    is_users = column.kind and not column.context.reading.borrowed and column.context.known_levels is None
    if is_users and column.unreadable is not None and pd.isna(values).all():
        raise ChoiceError(
            f"No cell of {column.quoted} is a {column.kind} (the first is {excerpt(column.unreadable.iloc[0])}), "
            "so that kind would blank the whole column; choose another."
        )
    return values


def _convention(context: Context, rule: str, kind: str, shown_by: Callable[[Any], Any]) -> Any:
    """What the columns that show a convention agree on. One that defies a borrowed rule outranks it."""
    shown = [(column, shown_by(column)) for column in context.columns if column.kind in (None, kind, "text")]
    shown = [(column, value) for column, value in shown if value is not None and (value or rule == "day_first")]
    if context.reading.borrowed and any(c.kind == kind and c.rule(rule) not in (None, value) for c, value in shown):
        context.reading = context.reading.but(**{rule: None})
        for column in context.columns:
            column.own = column.own.but(**{rule: None})
    return shown[0][1] if len({value for _, value in shown}) == 1 else None


def _note_blanks(context: Context, values: dict[str, Any]) -> None:
    stood = {column.name: column.unreadable for column in context.columns if column.unreadable is not None}
    signs = {name: found for name, cells in stood.items() if (found := [c for c in cells.unique() if c in NO_NUMBER])}
    if signs:
        shown = text.names(dict.fromkeys(sign for found in signs.values() for sign in found))
        context.findings.note("blank_words", f"Read as blank: {shown} in {text.names(signs)}.")
    floats = {name: each for name, each in values.items() if each.dtype.kind == "f" and not context.is_frame}
    if empty := [name for name, each in floats.items() if np.isnan(each[:100]).all() and np.isnan(each).all()]:
        context.findings.note("empty_columns", f"There are no values in {text.names(empty)}.")
