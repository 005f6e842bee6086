"""Running a search for a workspace, and keeping what it found."""

import threading
import weakref
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from mlr_app.state.workspace import Workspace
from mlr_core.errors import ChoiceError
from mlr_core.fitting import Fitter
from mlr_core.fitting.fitter import NO_TARGET
from mlr_core.recipe import Modelling, Recipe, Search
from mlr_core.selection import Selection, search

CHOICES = "search_choices"
_KEPT = 8
_BLINK_SECONDS = 0.4


class Job:
    """A search in a thread of its own, so that Cancel can keep what it has found. Its time budget ends it."""

    def __init__(self, fitter: Fitter, choices: Search) -> None:
        self.progress = (0.0, "Starting")
        self.cancel = threading.Event()
        self.result: Future[Selection] = Future()
        threading.Thread(target=self._work, args=(fitter, choices), daemon=True).start()

    def _work(self, fitter: Fitter, choices: Search) -> None:
        try:
            self.result.set_result(search(fitter, choices, progress=self._report, cancelled=self.cancel.is_set))
        except Exception as error:
            self.result.set_exception(error)

    def _report(self, share: float, doing: str) -> None:
        self.progress = share, doing

    def ends_within(self, seconds: float) -> bool:
        return bool(wait([self.result], seconds).done)


@dataclass
class Runs:
    """The searches over one set of rows and candidates."""

    found: dict[Search, Selection] = field(default_factory=dict)
    job: Job | None = None
    step: tuple[Selection, int] | None = None
    """Where the user is on a path."""

    def keep(self, selection: Selection) -> Recipe:
        selection.model  # noqa: B018 - refuse here if too many terms are left for the rows
        self.found = dict([*self.found.items(), (selection.search, selection)][-_KEPT:])
        return selection.recipe

    def finish(self, job: Job) -> Recipe:
        self.job = None
        return self.keep(job.result.result())


def context(workspace: Workspace) -> Modelling:
    """The modelling choices that a search starts from, without those that it sets."""
    return workspace.recipe.modelling.but(off=(), search=None, by_hand=False, confirmed=None)


def runs_of(workspace: Workspace) -> Runs:
    return workspace.cached(("searches", context(workspace)), Runs, upto="preparing")


def choices_of(workspace: Workspace) -> Search:
    """What the Search tab is set to."""
    modelling, known = workspace.recipe.modelling, workspace.study.terms if workspace.study else []
    choices: Search = workspace.extras.get(CHOICES) or modelling.search or Search(alpha=modelling.alpha)
    return choices.but(keep=tuple(name for name in choices.keep if name in known))


def run(workspace: Workspace, choices: Search) -> Recipe | None:
    """The recipe with the switches set; None while all possible models is still at work."""
    if workspace.study is None:
        raise ChoiceError(NO_TARGET)
    runs = runs_of(workspace)
    if runs.job:
        runs.job.cancel.set()
    runs.job, workspace.extras[CHOICES] = None, choices
    if choices.method != "best":
        return runs.keep(search(workspace.study.fitter, choices))
    runs.job = Job(workspace.study.fitter, choices)
    weakref.finalize(runs, runs.job.cancel.set)  # a search that nobody can collect must not hold on to the rows
    return runs.finish(runs.job) if runs.job.ends_within(_BLINK_SECONDS) else None


def latest(workspace: Workspace) -> Selection | None:
    """The search that last set the switches, if it ran on the present rows and choices."""
    choices = workspace.recipe.modelling.search
    return runs_of(workspace).found.get(choices) if choices else None
