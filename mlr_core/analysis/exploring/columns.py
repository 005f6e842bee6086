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
_ROWS_PER_VALUE = 3
_SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Contents:
    """A column as it was read."""

    blanks: int
    values: str
    """In words: a range, or the levels."""
    may_be_category: bool
    """A few whole numbers, each in several rows, are often codes."""


@dataclass(frozen=True)
class Use:
    kind: Kind
    """As the model takes it, so numbers that are coded as a category count as one."""
    role: str
    """One of `Preparing.roles`, or target, predictor, input (of a computed column) or set aside."""
    terms: tuple[str, ...]
    reason: str
    """Why it is set aside."""


def contents(table: Table, names: Iterable[str]) -> dict[str, Contents]:
    columns = progress.each(names, "Describing the columns")
    return {name: _contents(table.frame[name], table.kinds[name]) for name in columns}


def _contents(column: pd.Series, kind: Kind) -> Contents:
    if kind in ("number", "date"):
        values = numbers_of(column)
        summary = Summary.of_numbers(values)
        if not summary.present:
            return Contents(summary.blanks, "", False)
        return Contents(
            summary.blanks, _range(str(column.name), summary, kind), kind == "number" and _looks_like_codes(values)
        )
    blanks = int(blanks_of(column).sum())
    if kind == "text":
        return Contents(blanks, _some(column.iloc[:_SAMPLE_ROWS].dropna().tolist()), False)
    levels = list(level_counts(column))
    return Contents(blanks, f"{text.count(len(levels), 'level')}: {_some(levels)}", False)


def _some(cells: list[str]) -> str:
    return ", ".join(cell[:40] for cell in cells[:3]) + ("…" if len(cells) > 3 else "")


def _range(column: str, summary: Summary, kind: Kind) -> str:
    ends = list(dict.fromkeys((summary.low, summary.high)))
    if kind == "date":
        return " to ".join(str(date_of(end).date()) for end in ends)
    return " to ".join(text.number(text.of_column(end, column, summary.low, summary.high)) for end in ends)


def _looks_like_codes(values: Floats) -> bool:
    # The first rows clear most columns; only the suspects are counted in full.
    for part in (values[:_SAMPLE_ROWS], values):
        present = part[np.isfinite(part)]
        distinct = pd.unique(present)
        if len(distinct) > FEW_VALUES or (distinct % 1).any():
            return False
    return len(distinct) > 2 and len(present) >= _ROWS_PER_VALUE * len(distinct)


def level_counts(column: pd.Series) -> dict[str, int]:
    """Rows by level, in the levels' own order if they have one."""
    counts = labels_of(column).counts()
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    return counts if ordered else {level: counts[level] for level in in_order(counts)}


def uses(prepared: Prepared) -> dict[str, Use]:
    choices = prepared.choices
    terms: dict[str, list[str]] = {}
    for name, term in prepared.design.term_named.items():
        for column in term.columns:
            terms.setdefault(column, []).append(name)

    def use(column: str, kind: Kind) -> Use:
        role = choices.roles.get(column) or ("predictor" if column in terms else "set aside")
        if role == "set aside" and (through := prepared.design.read_by(column)):
            return Use(kind, "input", (), f"used through {text.listing(through, most=2)}")
        reason = prepared.set_aside.get(column, "it is not among the terms") if role == "set aside" else ""
        coded = "category" if kind == "number" and is_category(column, kind, choices) else kind
        return Use(coded, role, tuple(terms.get(column, ())), reason)

    return {column: use(column, kind) for column, kind in prepared.source.kinds.items()}


def dummy_coding(coding: Coding, most: int = 50) -> pd.DataFrame:
    """By level: its rows and, unless they are over `most`, its value in each dummy."""
    dummies = [level for level in coding.levels if level != coding.reference and len(coding.levels) <= most]
    columns = {f"[{dummy}]": [int(level == dummy) for level in coding.levels] for dummy in dummies}
    return pd.DataFrame({"Rows": coding.counts, **columns}, index=pd.Index(coding.levels, name="Level"))
