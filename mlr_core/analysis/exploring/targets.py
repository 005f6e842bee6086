"""Which column to suggest as the target, and which of its levels could be the event."""

from dataclasses import replace

import numpy as np

from mlr_core.analysis.exploring.columns import level_counts
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.values import codes_of, numbers_of
from mlr_core.choices.recipe import Preparing
from mlr_core.data.preparing import prepare
from mlr_core.data.preparing.survey import is_identifier
from mlr_core.reading import Table

_USUAL_TARGETS = ("y", "target", "outcome", "response", "price", "saleprice", "sales", "profit")
_USUAL_EVENTS = ("churn", "churned", "default", "defaulted", "survived", "diagnosis", "fraud", "label", "class")
MOST_LEVELS = 30
"""A category with more levels is not taken as a target without being told its event."""


def likely_target(table: Table) -> str | None:
    """Return a column with a name that targets often have, or else the last one. It holds numbers or two levels.

    A column that would be refused as a target is never returned.
    """
    unsettled = {question.column for question in table.questions}
    last = table.frame.columns[-1]
    named = [name for name in reversed(list(table.kinds)) if _plain_name(name) in (*_USUAL_TARGETS, *_USUAL_EVENTS)]
    # A number with a usual name goes first, as a column such as "class" is often only an input.
    named.sort(key=lambda name: _plain_name(name) not in _USUAL_TARGETS)
    candidates = (name for name in dict.fromkeys([*named, last]) if name not in unsettled)
    return next((name for name in candidates if _is_plausible(table, name) and _can_be_fitted(table, name)), None)


def _plain_name(column: str) -> str:
    return text.folded(column).replace(" ", "").replace("_", "")


def _is_plausible(table: Table, name: str) -> bool:
    """Whether a column is of a kind that its name or its place suggests as a target."""
    kind = table.kinds[name]
    if _marks_an_era(table, name):
        return False
    if kind == "number" and (name == table.frame.columns[-1] or _plain_name(name) in _USUAL_TARGETS):
        return True
    return kind in ("number", "category") and table.frame[name].nunique() == 2


def _marks_an_era(table: Table, name: str) -> bool:
    """Whether a column changes just once in rows that are in date order, as a mark for a new law does."""
    dates = (table.frame[column] for column, kind in table.kinds.items() if kind == "date")
    if not any(each.is_monotonic_increasing or each.is_monotonic_decreasing for each in dates):
        return False
    codes, _ = codes_of(table.frame[name].dropna())
    return bool(np.count_nonzero(np.diff(codes)) == 1)


def levels_of(table: Table, choices: Preparing) -> dict[str, int]:
    """The number of rows at each level of a target that is a category; nothing for any other target."""
    target = choices.target
    if target not in table.kinds or (table.kinds[target] != "category" and not choices.rule(target).categorical):
        return {}
    return level_counts(table.frame[target])


def holds_zeros_and_ones(table: Table, column: str) -> bool:
    """Whether a column of numbers holds both 0 and 1, and nothing else."""
    if table.kinds[column] != "number":
        return False
    values = numbers_of(table.frame[column])
    zeros, ones, blanks = (np.count_nonzero(flags) for flags in (values == 0, values == 1, np.isnan(values)))
    return bool(zeros and ones and zeros + ones + blanks == len(values))


def _can_be_fitted(table: Table, target: str) -> bool:
    """Return whether a model of this target can be prepared, ignoring open questions about other columns."""
    try:
        prepared = prepare(replace(table, questions=()), Preparing(target=target))
    except MlrError:
        return False
    return prepared.counts.used >= len(prepared.design.columns) and not is_identifier(table.frame[target])
