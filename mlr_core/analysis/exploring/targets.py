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
    """A column of numbers with a name that targets often have, else the last one; never one that would be refused."""
    asked = {question.column for question in table.questions}
    numbers = [name for name, kind in table.kinds.items() if kind == "number" and name not in asked]
    named = [name for name in numbers if text.folded(name).replace(" ", "").replace("_", "") in _USUAL_TARGETS]
    last = [name for name in numbers if name == table.frame.columns[-1] and name not in named]
    return next((name for name in [*reversed(named), *last] if _can_be_fitted(table, name)), None)


def _can_be_fitted(table: Table, target: str) -> bool:
    """Questions about other columns are no fault of the target's."""
    try:
        prepared = prepare(replace(table, questions=()), Preparing(target=target))
    except MlrError:
        return False
    return prepared.counts.used >= len(prepared.design.columns) and not is_identifier(table.frame[target])
