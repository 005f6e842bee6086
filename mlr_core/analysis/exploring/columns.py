"""What each column holds, and what the model makes of it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.values import Floats, blanks_of, date_of, in_order, labels_of, numbers_of
from mlr_core.choices.recipe import Kind
from mlr_core.data.preparing import Coding, Prepared
from mlr_core.data.preparing.summary import Summary
from mlr_core.data.preparing.survey import is_category
from mlr_core.reading import Table

FEW_VALUES = 15
"""A column of numbers with at most this many distinct values may be a set of codes or groups."""
_MIN_ROWS_PER_CODE = 3
_SAMPLE_ROWS = 2_000
_LONGEST_DETAILS = 30
"""The characters that fit the last cell of the overview of the columns."""


@dataclass(frozen=True)
class ColumnContents:
    """What a column holds, as it was read."""

    blanks: int
    values: str
    """The values in words: their range, or the levels, which are only counted if they are many."""
    may_be_category: bool
    """Whether it holds a few whole numbers, each in several rows. Such numbers are often codes."""


@dataclass(frozen=True)
class ColumnUse:
    """What the model makes of a column."""

    kind: Kind
    """The kind as the model takes it, so numbers that are coded as a category count as a category."""
    role: str
    """One of `Preparing.roles`, or target, predictor, input (of a computed column) or set aside."""
    terms: tuple[str, ...]
    reason: str
    """Why the column is set aside, or which computed columns use it."""


def contents(table: Table, names: Iterable[str]) -> dict[str, ColumnContents]:
    """Return what each of these columns holds, by its name."""
    columns = progress.each(names, "Describing the columns")
    return {name: _contents(table.frame[name], table.kinds[name]) for name in columns}


def _contents(column: pd.Series, kind: Kind) -> ColumnContents:
    if kind in ("number", "date"):
        values = numbers_of(column)
        summary = Summary.of_numbers(values)
        if not summary.present:
            return ColumnContents(summary.blanks, "", False)
        may_be_category = kind == "number" and _looks_like_codes(values)
        return ColumnContents(summary.blanks, _range_text(str(column.name), summary, kind), may_be_category)
    blanks = int(blanks_of(column).sum())
    if kind == "text":
        return ColumnContents(blanks, _examples(column.iloc[:_SAMPLE_ROWS].dropna().tolist()), False)
    levels = list(level_counts(column))
    listed = ", ".join(levels)
    details = listed if 0 < len(listed) <= _LONGEST_DETAILS else text.count(len(levels), "level")
    return ColumnContents(blanks, details, False)


def _examples(cells: list[str]) -> str:
    listed = ", ".join(cells[:_LONGEST_DETAILS])
    return listed if len(listed) <= _LONGEST_DETAILS else f"{listed[: _LONGEST_DETAILS - 1]}…"


def _range_text(column: str, summary: Summary, kind: Kind) -> str:
    ends = list(dict.fromkeys((summary.low, summary.high)))
    if kind == "date":
        return " to ".join(str(date_of(end).date()) for end in ends)
    return " to ".join(text.number(text.of_column(end, column, summary.low, summary.high)) for end in ends)


def _looks_like_codes(values: Floats) -> bool:
    # The first rows clear most columns; only the suspects are counted in full.
    for part in (values[:_SAMPLE_ROWS], values):
        present = part[np.isfinite(part)]
        distinct = pd.unique(present)
        has_fractions = (distinct % 1).any()
        if len(distinct) > FEW_VALUES or has_fractions:
            return False
    return len(distinct) > 2 and len(present) >= _MIN_ROWS_PER_CODE * len(distinct)


def level_counts(column: pd.Series) -> dict[str, int]:
    """Return the number of rows at each level, in the levels' own order if they have one."""
    counts = labels_of(column).counts()
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    return counts if ordered else {level: counts[level] for level in in_order(counts)}


def uses(prepared: Prepared) -> dict[str, ColumnUse]:
    """Return what the model makes of each column, by its name."""
    choices = prepared.choices
    terms: dict[str, list[str]] = {}
    for name, term in prepared.design.term_named.items():
        for column in term.columns:
            terms.setdefault(column, []).append(name)

    def use(column: str, kind: Kind) -> ColumnUse:
        if column in choices.roles:
            role = choices.roles[column]
        elif column in terms:
            role = "predictor"
        elif computed := prepared.design.read_by(column):
            return ColumnUse(kind, "input", (), f"used through {text.listing(computed, most=2)}")
        else:
            role = "set aside"
        reason = prepared.set_aside.get(column, "it is not among the terms") if role == "set aside" else ""
        if kind == "number" and is_category(column, kind, choices):
            kind = "category"
        return ColumnUse(kind, role, tuple(terms.get(column, ())), reason)

    return {column: use(column, kind) for column, kind in prepared.source.kinds.items()}


def dummy_coding(coding: Coding, most: int = 50) -> pd.DataFrame:
    """Return a table of each level's number of rows and, for up to `most` levels, its value in each dummy."""
    dummies = []
    if len(coding.levels) <= most:
        dummies = [level for level in coding.levels if level != coding.reference]
    columns = {f"[{dummy}]": [int(level == dummy) for level in coding.levels] for dummy in dummies}
    return pd.DataFrame({"Rows": coding.counts, **columns}, index=pd.Index(coding.levels, name="Level"))
