"""Running a search for a workspace, and remembering its results."""

from collections.abc import Hashable
from contextlib import suppress

from mlr_app.state.search_job import SearchJob
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.searching import eliminate_from_current, search
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Study
from mlr_core.base.errors import ChoiceError, MlrError
from mlr_core.choices.recipe import Modelling, Recipe, Search
from mlr_core.comparing.every_method import suits_family
from mlr_core.model.fitting.solver import NO_TARGET

BLINK_SECONDS = 0.4
"""A search that takes longer is no longer the answer to a click: it is offered, never applied."""
_MOST_SEARCHES_KEPT = 8
# A search within these sizes is quick enough to be run again unasked.
_QUICK_TERMS = 200
_QUICK_SUBSET_TERMS = 20
_QUICK_CELLS = 20_000_000


def context(workspace: Workspace) -> Modelling:
    """The modelling choices that a search starts from, without those that it sets."""
    return workspace.recipe.modelling.but(off=(), search=None, by_hand=False, confirmed=None)


def settings(workspace: Workspace) -> Search:
    """What the Search tab is set to, with any locks that wait for their terms."""
    modelling = workspace.recipe.modelling
    last = workspace.project.search or modelling.search
    if last is None or last.method == "auto":  # that one has a panel of its own
        return Search(alpha=modelling.alpha, keep=last.keep if last else ())
    study = workspace.study
    if study and not (suits_family(last.method, study) and suits_family(last.criterion, study)):
        return Search(alpha=modelling.alpha, keep=last.keep)  # it was set for another kind of target
    return last.whole.afresh


def choices_of(workspace: Workspace) -> Search:
    """Return the settings for the next search, without locks on terms that the study lacks."""
    choices = settings(workspace)
    known = workspace.study.terms if workspace.study else []
    return choices.but(keep=tuple(name for name in choices.keep if name in known))


def run(workspace: Workspace, choices: Search) -> Recipe | None:
    """Run a search and return the recipe that it chose, or None while a best-subset search is still at work."""
    if workspace.study is None:
        raise ChoiceError(NO_TARGET)
    if choices.method == "backward":
        return adopt(workspace, eliminate_from_current(workspace.study, choices, latest(workspace)))
    if choices.method != "best":
        return adopt(workspace, search(workspace.study, choices))
    workspace.job = SearchJob(workspace.study, choices, _basis(workspace))
    return adopt_job(workspace, workspace.job) if workspace.job.ends_within(BLINK_SECONDS) else None


def adopt(workspace: Workspace, selection: Selection) -> Recipe:
    """Remember a search's result, and return the recipe with its switches set."""
    selection.model  # noqa: B018 - refuse here if too many terms are left for the rows
    _remember(workspace, selection.search, selection)
    workspace.view.steps = {}
    return selection.recipe


def adopt_job(workspace: Workspace, job: SearchJob) -> Recipe:
    """Adopt the result of a finished background search."""
    workspace.job = None
    return adopt(workspace, job.result.result())


def job_of(workspace: Workspace) -> SearchJob | None:
    """The search that is at work or waits to be taken, if it speaks of the present rows and choices."""
    return workspace.job if workspace.job and workspace.job.basis == _basis(workspace) else None


def latest(workspace: Workspace, whole: bool = False) -> Selection | None:
    """The search that set the switches, or with `whole` all of it where the user stopped it early.

    A quick one is run again if need be, as after opening a project. It counts only if it still leads to these terms.
    """
    study, modelling = workspace.study, workspace.recipe.modelling
    if study is None or modelling.search is None or modelling.search.method == "auto":
        return None
    choices = modelling.search.whole if whole else modelling.search
    key = choices, context(workspace)
    if key not in workspace.searches:
        _remember(workspace, choices, None)
        is_quick = all(_is_quick(study, stage) for stage in choices.stages)
        with suppress(MlrError):
            workspace.searches[key] = search(study, choices) if is_quick else None
    selection = workspace.searches[key]
    if selection is None or modelling.by_hand:
        return selection
    adopted = selection.recipe_for(study.current_terms).modelling
    return selection if adopted.search == modelling.search and not adopted.by_hand else None


def _remember(workspace: Workspace, choices: Search, selection: Selection | None) -> None:
    """Remember a search's result, and forget the oldest beyond `_MOST_SEARCHES_KEPT`."""
    key = choices, context(workspace)
    searches = [*workspace.searches.items(), (key, selection)]
    workspace.searches = dict(searches[-_MOST_SEARCHES_KEPT:])


def _basis(workspace: Workspace) -> Hashable:
    """Return the data and choices that a search's result depends on."""
    return workspace.fingerprint("preparing"), context(workspace)


def _is_quick(study: Study, choices: Search) -> bool:
    """Return whether this search is small enough to run again without being asked."""
    terms = len(study.terms)
    columns = len(study.design.columns)
    reads_rows = choices.method == "lasso" or study.recipe.modelling.se != "classical"
    if reads_rows and study.factor.rows * columns * terms > _QUICK_CELLS:
        return False
    return terms <= (_QUICK_SUBSET_TERMS if choices.method == "best" else _QUICK_TERMS)
