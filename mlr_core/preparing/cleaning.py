"""Learn the values that fill blanks and the fences that remove outliers."""

from collections.abc import Iterable

import numpy as np

from mlr_core import text
from mlr_core.capabilities import frame_for
from mlr_core.errors import DataError
from mlr_core.notes import Note
from mlr_core.preparing.candidates import blank_policy
from mlr_core.preparing.ledger import Fence, RowRules, filled_numbers
from mlr_core.preparing.survey import Survey, is_category
from mlr_core.preparing.values import BLANK_LEVEL, in_order, numbers_of
from mlr_core.reading import Source
from mlr_core.recipe import Preparing

_FILL_NAMES = {"median": "its median", "mean": "its mean", "mode": "its most frequent value", "level": "a new level"}


def learn_fills(
    source: Source, columns: Iterable[str], choices: Preparing, survey: Survey, rules: RowRules
) -> dict[str, float | str]:
    """A value for every column that is to be filled, blanks or not: new rows may have them."""
    fills: dict[str, float | str] = {}
    for column in columns:
        policy, summary = blank_policy(column, source.kinds, choices), survey.columns[column]
        if not summary.present:
            raise DataError(f"{text.quoted(column)} is blank in every row; choose another column.")
        if policy == "level":
            fills[column] = BLANK_LEVEL
        elif policy == "mean":
            fills[column] = summary.mean
        elif policy == "mode" and summary.counts:
            fills[column] = max(in_order(summary.counts), key=lambda level: summary.counts[level])
        elif policy != "drop":
            frame = frame_for("median_fill", source)
            values = numbers_of(frame[column])[rules.used(frame)]
            values = values[np.isfinite(values)]
            if policy == "median":
                fills[column] = float(np.median(values))
            else:
                distinct, counts = np.unique(values, return_counts=True)
                fills[column] = float(distinct[counts.argmax()])
    return fills


def fill_notes(source: Source, choices: Preparing, survey: Survey, rules: RowRules) -> list[Note]:
    notes = []
    invented = False
    for column, fill in rules.fills.items():
        if blanks := survey.columns[column].blanks:
            policy = blank_policy(column, source.kinds, choices)
            invented |= policy != "level"
            value = text.quoted(fill) if isinstance(fill, str) else text.number(fill, 6)
            what = f"{text.count(blanks, 'blank')} in {text.quoted(column)}"
            notes.append(Note(f"Filled {what} with {_FILL_NAMES[policy]}, {value}.", "filled", column))
    if invented:
        notes.append(Note("Filled values count as if they were measured, which makes p-values optimistic.", "filled"))
    return notes


def can_be_fenced(column: str, source: Source, choices: Preparing) -> bool:
    return source.kinds[column] == "number" and not is_category(column, "number", choices)


def learn_fences(source: Source, columns: Iterable[str], choices: Preparing, rules: RowRules) -> tuple[Fence, ...]:
    """Every fence comes from the same rows, so the order of the columns does not matter."""
    asked = [column for column in columns if choices.outliers == "iqr" or choices.rule(column).fence]
    if not (fenced := [column for column in asked if can_be_fenced(column, source, choices)]):
        return ()
    frame = frame_for("fences", source)
    at = rules.used(frame)
    fences = (
        Fence.around(column, filled_numbers(frame, column, rules.fills)[at], choices.fence_multiplier)
        for column in fenced
    )
    return tuple(fence for fence in fences if fence)
