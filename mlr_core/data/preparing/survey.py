"""The first pass: each column's blanks, range and levels in the rows that may be learned from."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.parallel import in_parallel
from mlr_core.base.values import EVERY_ROW, At, blanks_of, labels_of, numbers_of
from mlr_core.choices.recipe import Preparing, Variable
from mlr_core.data.preparing.summary import RowPicker, Summary, summed
from mlr_core.reading import Source
from mlr_core.reading.columns import kind_of

_ROWS_WORTH_THREADS = 200_000
# A house sold twice does not make its id a measurement.
_DISTINCT_SHARE = 0.95
_COUNTER_SPREAD = 1.5
_IDENTIFIER_NAME = re.compile(r"^\s*$|^\(?(unnamed|row ?names?)\b|(?<![a-z])(id|idx|index)(?![a-z])")
_COUNTER_NAME = re.compile(
    r"^(n|rows?|line|case|record|entry|item|subject|participant|respondent|instant|rownum|s/?n|s[lr]?no|\.{3}1|序号|编号)$"
    r"|(?<![a-z])(no|nr|nro|num|number|nummer|n[uú]mero|obs|observation|serial|seq|n\.?[°º])\.?$|[#№]$"
)
"""These name measurements too, such as nitric oxide and the Mach number, so the values must count the rows."""
_UNIT_NAME = re.compile(
    r"(?<![a-z])(id|code|firm|company|subject|participant|person|patient|worker|customer|household|site|school|class"
    r"|store|shop|plant|country|state|county|unit|cluster|group|batch|nr)(id)?$"
)


@dataclass(frozen=True)
class Survey:
    """What the first pass found: each column's summary, the identifiers, and which blanks occur together."""

    columns: dict[str, Summary]
    identifiers: frozenset[str]
    blank_patterns: Counter[frozenset[str]]
    """For rows that have a target and some blank: which columns are blank, and in how many rows."""

    def rows_lost(self, columns: set[str]) -> int:
        """How many rows have a blank in any of these columns."""
        return sum(rows for pattern, rows in self.blank_patterns.items() if not columns.isdisjoint(pattern))


def is_category(column: str, kind: str, choices: Preparing) -> bool:
    if kind != "number":
        return kind in ("category", "text")
    return choices.rule(column).categorical or _is_absorbed_unit(column, choices)


def _is_absorbed_unit(column: str, choices: Preparing) -> bool:
    """Whether it numbers the units of a panel and is in a term. `firm:year` then means a trend for each firm."""
    if column not in choices.absorb or not is_named_as_unit(column):
        return False
    forms = {part for term in choices.named_terms for part in term.parts if part.column == column}
    return forms == {Variable(column=column)}


def is_named_as_unit(name: str) -> bool:
    """Whether a column's name, such as `firm` or `subject_id`, says which unit a row belongs to."""
    return bool(_UNIT_NAME.search(text.words_of(name)))


def survey(source: Source, columns: Sequence[str], choices: Preparing, pick: RowPicker) -> Survey:
    """Summarise these columns over the rows that `pick` chooses in each block."""
    parts = list(source.map(partial(_survey_block, columns=columns, choices=choices, pick=pick)))
    return Survey(
        summed(part.columns for part in parts),
        frozenset.intersection(*(part.identifiers for part in parts)),
        sum((part.blank_patterns for part in parts), Counter()),
    )


def summarise(
    column: pd.Series, at: At, choices: Preparing, fill: float | str | None = None, moments: bool = False
) -> Summary:
    """One column's summary in the rows `at`, after filling its blanks if a `fill` is given."""
    name = str(column.name)
    if is_category(name, kind_of(column), choices):
        labels = labels_of(column)
        ordered = isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)
        return Summary.of_labels(labels if fill is None else labels.filled(str(fill)), at, ordered)
    # Whole numbers keep their type, which saves a copy.
    values = (column.to_numpy() if column.dtype == np.int64 else numbers_of(column))[at]
    if fill is not None:
        values = np.where(np.isfinite(values), values, np.float64(fill))
    return Summary.of_numbers(values, moments or (choices.rule(name).missing or choices.missing) == "mean")


def _survey_block(block: pd.DataFrame, columns: Sequence[str], choices: Preparing, pick: RowPicker) -> Survey:
    at = pick(block)
    each = in_parallel if len(block) > _ROWS_WORTH_THREADS else map
    series = [block[name] for name in columns]
    summaries = dict(zip(columns, each(lambda column: summarise(column, at, choices), series), strict=True))
    identifiers = frozenset(name for name in columns if is_identifier(block[name], at))
    holed = [name for name in columns if summaries[name].blanks]
    return Survey(summaries, identifiers, _blank_patterns(block, at, holed, choices.target))


def is_identifier(column: pd.Series, at: At = EVERY_ROW) -> bool:
    """Whether a column is a row's id: whole numbers that tell the rows apart, under a name that says so."""
    name = text.words_of(str(column.name))
    says_id = bool(_IDENTIFIER_NAME.search(name))
    if kind_of(column) != "number" or not (says_id or _COUNTER_NAME.search(name)):
        return False
    picked = column.iloc[at]
    # A resample repeats rows, which says nothing about the column.
    picked = picked[~picked.index.duplicated()]
    picked = picked[~blanks_of(picked)]
    values = numbers_of(picked)
    if (values != np.round(values)).any() or len(pd.unique(values)) < _DISTINCT_SHARE * len(values):
        return False
    if says_id:
        return True
    # Sorted by another column, or with rows taken out, a counter still leaves few numbers unused.
    return len(values) > 2 and bool(np.ptp(values) <= _COUNTER_SPREAD * np.ptp(picked.index.to_numpy()))


def _blank_patterns(block: pd.DataFrame, at: At, holed: list[str], target: str | None) -> Counter[frozenset[str]]:
    """For each set of columns that are blank together, the number of rows that have a target and just those blanks."""
    predictors = [name for name in holed if name != target]
    if not predictors:
        return Counter()
    blanks = np.column_stack([blanks_of(block[name])[at] for name in predictors])
    counted = blanks.any(axis=1)
    if target in holed:
        counted &= ~blanks_of(block[target])[at]
    packed = np.packbits(blanks[counted], axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, rows = np.unique(keys, return_index=True, return_counts=True)
    names = np.array(predictors, dtype=object)
    patterns = (frozenset(names[row]) for row in blanks[counted][first])
    return Counter(dict(zip(patterns, rows.tolist(), strict=True)))
