"""Fences are learned from the rows in use, so an edit can move them. No row may come or go unseen for that."""

import numpy as np

from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.choices.recipe import Preparing, editing
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing.ledger import USED
from mlr_core.data.preparing.steps import Fences


def keep_outliers_steady(before: Study, after: Study) -> tuple[Study, list[str]]:
    """Return the study after an edit, with notes on any rows that the edit moved across the fences.

    If the edit only excluded rows by hand, it changes those rows alone: the outliers stay as they were.
    """
    old, new = before.recipe.preparing, after.recipe.preparing
    if new.held_outliers and not after.prepared.rules.fences:
        released = after.with_recipe(after.recipe.but(preparing=editing.without_held_outliers(new)))
        return released, [f"No fence is left, so no outlier is kept out ({_named_rows(list(new.held_outliers))})."]
    if not before.prepared.rules.fences or _fence_choices(old) != _fence_choices(new):
        return after, []
    back_in_use, newly_outside = _rows_that_crossed(before, after)
    but_for_exclusions = new.but(
        excluded_rows=old.excluded_rows, held_outliers=old.held_outliers, rows_digest=old.rows_digest
    )
    if but_for_exclusions != old:
        moves = {"back in use": back_in_use, "now outside": newly_outside}
        changes = [f"{words}: {_named_rows(rows)}" for words, rows in moves.items() if rows]
        notes = [f"That moved the outlier fences ({'; '.join(changes)})."] if changes else []
        return after, notes
    held_back: list[int] = []
    while back_in_use or newly_outside:  # each row that is kept out moves the fences again
        held_back += back_in_use
        new = new.but(
            excluded_rows=tuple(sorted([*new.excluded_rows, *back_in_use])),
            held_outliers=tuple(sorted([*new.held_outliers, *back_in_use])),
            spared_rows=tuple(sorted([*new.spared_rows, *newly_outside])),
            rows_digest=after.table.digest,
        )
        after = after.with_recipe(after.recipe.but(preparing=new))
        back_in_use, newly_outside = _rows_that_crossed(before, after)
    note = (
        f"That moved the outlier fences. To stay out, {_named_rows(sorted(held_back))} joined those excluded by hand."
    )
    return after, [note] if held_back else []


def _fence_choices(choices: Preparing) -> tuple[object, ...]:
    fenced = [rule.column for rule in choices.rules if rule.fence]
    return choices.outliers, choices.fence_multiplier, choices.spared_rows, fenced


def _rows_that_crossed(before: Study, after: Study) -> tuple[list[int], list[int]]:
    """The rows that were outside the fences and are now in use, and those that went the other way."""
    used = []
    fenced = []
    for study in (before, after):  # they have the same rows, but each has its own computed columns
        frame = frame_for("fences", study.prepared.source)
        rules = study.prepared.rules
        fates = rules.fates(frame)
        used.append(fates == USED)
        fenced.append(np.not_equal(fates, rules.without(Fences).fates(frame)))
    used_before, used_after = used
    fenced_before, fenced_after = fenced
    return frame.index[fenced_before & used_after].tolist(), frame.index[used_before & fenced_after].tolist()


def _named_rows(numbers: list[int]) -> str:
    return f"{'row' if len(numbers) == 1 else 'rows'} {text.listing(numbers, most=5)}"
