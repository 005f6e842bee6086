"""Fences are learned from the rows in use, so an edit can move them. No row may come or go unseen for that."""

import numpy as np

from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.choices.recipe import Preparing, editing
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing.ledger import USED
from mlr_core.data.preparing.steps import Fences


def steadied(before: Study, after: Study) -> tuple[Study, list[str]]:
    """`after`, and what to tell. Excluding rows by hand changes those rows only: the outliers stay as they were."""
    old, new = before.recipe.preparing, after.recipe.preparing
    if new.held_outliers and not after.prepared.rules.fences:
        released = after.with_recipe(after.recipe.but(preparing=editing.without_held_outliers(new)))
        return released, [f"No fence is left, so no outlier is kept out ({_rows(list(new.held_outliers))})."]
    if not before.prepared.rules.fences or _fence_choices(old) != _fence_choices(new):
        return after, []
    back, gone = _moved(before, after)
    if new.but(excluded_rows=old.excluded_rows, held_outliers=old.held_outliers, rows_digest=old.rows_digest) != old:
        changes = [f"{words}: {_rows(rows)}" for words, rows in (("back in use", back), ("now outside", gone)) if rows]
        return after, [f"That moved the outlier fences ({'; '.join(changes)})."] if changes else []
    held_back: list[int] = []
    while back or gone:  # each row that is kept out moves the fences again
        held_back += back
        new = new.but(
            excluded_rows=tuple(sorted([*new.excluded_rows, *back])),
            held_outliers=tuple(sorted([*new.held_outliers, *back])),
            spared_rows=tuple(sorted([*new.spared_rows, *gone])),
            rows_digest=after.table.digest,
        )
        after = after.with_recipe(after.recipe.but(preparing=new))
        back, gone = _moved(before, after)
    note = f"That moved the outlier fences. To stay out, {_rows(sorted(held_back))} joined those excluded by hand."
    return after, [note] if held_back else []


def _fence_choices(choices: Preparing) -> tuple[object, ...]:
    fenced = [rule.column for rule in choices.rules if rule.fence]
    return choices.outliers, choices.fence_multiplier, choices.spared_rows, fenced


def _moved(before: Study, after: Study) -> tuple[list[int], list[int]]:
    """The rows that were outside the fences and are now in use, and those that went the other way."""
    used = []
    fenced = []
    for study in (before, after):  # they have the same rows, but each has its own computed columns
        frame = frame_for("fences", study.prepared.source)
        rules = study.prepared.rules
        fates = rules.fates(frame)
        used.append(fates == USED)
        fenced.append(np.not_equal(fates, rules.without(Fences).fates(frame)))
    return frame.index[fenced[0] & used[1]].tolist(), frame.index[used[0] & fenced[1]].tolist()


def _rows(numbers: list[int]) -> str:
    return f"{'row' if len(numbers) == 1 else 'rows'} {text.listing(numbers, most=5)}"
