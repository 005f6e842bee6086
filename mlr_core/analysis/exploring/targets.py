"""Which column to suggest as the target."""

from dataclasses import replace

from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Preparing
from mlr_core.data.preparing import prepare
from mlr_core.data.preparing.survey import is_identifier
from mlr_core.reading import Table

_USUAL_TARGETS = ("y", "target", "outcome", "response", "price", "saleprice", "sales", "profit")


def likely_target(table: Table) -> str | None:
    """Return a numeric column with a name that targets often have, or else the last column if it is numeric.

    A column that would be refused as a target is never returned.
    """
    unsettled = {question.column for question in table.questions}
    numeric = [name for name, kind in table.kinds.items() if kind == "number" and name not in unsettled]
    candidates = [name for name in reversed(numeric) if _has_usual_name(name)]
    candidates += [name for name in numeric if name == table.frame.columns[-1] and name not in candidates]
    return next((name for name in candidates if _can_be_fitted(table, name)), None)


def _has_usual_name(column: str) -> bool:
    return text.folded(column).replace(" ", "").replace("_", "") in _USUAL_TARGETS


def _can_be_fitted(table: Table, target: str) -> bool:
    """Return whether a model of this target can be prepared, ignoring open questions about other columns."""
    try:
        prepared = prepare(replace(table, questions=()), Preparing(target=target))
    except MlrError:
        return False
    return prepared.counts.used >= len(prepared.design.columns) and not is_identifier(table.frame[target])
