"""Undo and Redo: the Projects that came before the present one, and after it."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mlr_core.project.parts import File
from mlr_core.project.value import Project

UNDO_STEPS = 1000
EARLIER_FILE_BYTES = 2 * 1024**3
"""The most bytes kept of files that only Undo still reaches. The last one stays whatever its size."""


class HistoryEntry(NamedTuple):
    """One step of Undo or Redo."""

    label: str
    """The action, in words."""
    project: Project
    """Where undoing it leads, or redoing it."""


@dataclass(frozen=True)
class History:
    """The present Project, with the steps that Undo and Redo can take from it."""

    present: Project = field(default_factory=Project)
    past: tuple[HistoryEntry, ...] = ()
    future: tuple[HistoryEntry, ...] = ()
    """The steps that Redo can take. In `past` and here, the step next to the present comes last."""

    def then(self, project: Project, label: str) -> "History":
        """Return the history after an action, which ends any Redo. An action that changes nothing is no step."""
        if project == self.present:
            return replace(self, present=project)
        past = (*self.past, HistoryEntry(label, self.present))[-UNDO_STEPS:]
        if project.file is not self.present.file:
            past = _latest_that_fit(past)
        return History(project, past)

    def undone(self) -> "History":
        if not self.past:
            return self
        label, project = self.past[-1]
        return History(project, self.past[:-1], (*self.future, HistoryEntry(label, self.present)))

    def redone(self) -> "History":
        if not self.future:
            return self
        label, project = self.future[-1]
        return History(project, (*self.past, HistoryEntry(label, self.present)), self.future[:-1])

    @property
    def files(self) -> list[File]:
        """The files that any step holds, each once."""
        projects = (self.present, *(step.project for step in (*self.past, *self.future)))
        return list({id(project.file): project.file for project in projects if project.file}.values())


def _latest_that_fit(past: tuple[HistoryEntry, ...]) -> tuple[HistoryEntry, ...]:
    """Return the latest steps whose files together fit in `EARLIER_FILE_BYTES`."""
    sizes: dict[int, int] = {}
    for at in reversed(range(len(past))):
        if file := past[at].project.file:
            sizes[id(file)] = len(file.data)
        if len(sizes) > 1 and sum(sizes.values()) > EARLIER_FILE_BYTES:
            return past[at + 1 :]
    return past
