"""The columns that advice leaves out because they give the target away, and the notes that say so."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from mlr_core.analysis.exploring.leaks import Leak, target_leaks
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.model.fitting import TermPool


class Leaks(NamedTuple):
    """What gives the target away."""

    columns: set[str]
    """The columns that do so all but exactly, except those that the user asked to use."""
    close: list[Leak]
    """The leaks among the other columns, which could be honest predictors."""


def find_leaks(pool: TermPool) -> Leaks:
    """Look for the columns that give the target away."""
    leaking: set[str] = set()
    while True:  # one leak can hide another, so look again without those found
        leaks = _leaks_without(pool, leaking)
        columns = {column for leak in leaks if leak.all_but_exact for column in leak.columns}
        if not columns:
            return Leaks({column for column in leaking if pool.recipe.preparing.rule(column).role != "use"}, leaks)
        leaking |= columns


def _leaks_without(pool: TermPool, columns: set[str]) -> list[Leak]:
    """Return the leaks among the candidates that have none of these columns."""
    off = tuple(name for name, candidate in pool.candidates.items() if columns.intersection(candidate.term.columns))
    return target_leaks(pool.under(pool.recipe.with_modelling(off=off)))


def leak_notes(leaking: set[str], close: list[Leak], used: Collection[str]) -> Iterator[Note]:
    """Yield a note for each column that was left out as a leak, and for each near leak that the model uses."""
    for column in sorted(leaking):
        reason = "it all but gives the target away. If it is fair to use, lock it in"
        yield Note(f"The search left out {text.quoted(column)}: {reason}.", "leak", column, "warning")
    for leak in close:
        if all(column in used for column in leak.columns):
            sentence = (
                f"The model uses {text.names(leak.columns)}, which follows the target very closely ({leak.evidence}). "
                "If it is made from the target, or known only afterwards, set it aside and search again."
            )
            yield Note(sentence, "possible_leak", leak.columns[0], "warning")
