"""The Search tab of the Selection page: choose a method, run it, and look at how it got there."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.search_job import SearchJob
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import pending, search_results, search_runs
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Method, Recipe, Search, editing
from mlr_core.choices.recipe.search import CRITERION_LABELS, METHOD_LABELS, STEPWISE
from mlr_core.comparing.every_method import suits_family
from mlr_core.data import capabilities
from mlr_core.project import OpenProject, Project

MOST_SECONDS = 600.0
ABOUT: dict[Method, str] = {
    "backward": "Starts with the terms that are on and removes the weakest, one at a time.",
    "forward": "Starts with no term and adds the strongest, one at a time.",
    "bidirectional": "Adds the strongest term, then removes any that no longer earn their place.",
    "best": "Finds the best of all combinations of terms, and proves that none is better.",
    "lasso": "Shrinks weak terms to zero, as far as cross-validation allows, then fits the rest as usual.",
    "correlation": "Switches off the terms that are only weakly correlated with the target.",
    "all": "Switches every term on.",
}
_EVERY_CANDIDATE = "It looks at every candidate, on or off, and sets the switches above."
PENALTIES = {"1se": "Simplest within one SE", "min": "Least error"}


def render(workspace: Workspace) -> None:
    """Draw the Search tab: the form, then a running search, a finished one on offer, or the last one's result."""
    _show_form(workspace)
    if (job := search_runs.job_of(workspace)) and not job.result.done():
        pending.wait_for(workspace, job, "Searching all possible models…")
    elif job:
        _offer(workspace, job)
    elif selection := search_runs.latest(workspace, whole=True):
        search_results.show(workspace, selection)
    elif earlier := workspace.recipe.modelling.search:
        ui.caption(f"{earlier.label} set the switches earlier. Run it again to see its path on the present data.")


def _show_form(workspace: Workspace) -> None:
    """Draw the choice of method, its options, the locked terms and the button that runs it."""
    choices = search_runs.choices_of(workspace)
    study = ui.require_study(rows=False)

    def setting(name: str) -> Callable[[Any], Project]:
        return lambda value: workspace.project.but(search=_with_setting(search_runs.settings(workspace), name, value))

    def run() -> Recipe | None:
        return search_runs.run(workspace, search_runs.choices_of(workspace))

    def set_each_dummy(each_dummy: bool) -> OpenProject:
        """Store the locks in the Project first, or they would leave with the search that held them."""
        locked = workspace.opened.at(workspace.project.but(search=search_runs.settings(workspace)))
        return locked.edited(editing.with_each_dummy(workspace.recipe, each_dummy))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        methods = _methods(study, choices.method)
        widgets.select("Method", methods, choices.method, setting("method"), key="search_method", width=220)
        _show_options(study, choices, setting)
        widgets.button("Run search", run, undo=choices.label)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.multiselect("Lock in", study.terms, choices.keep, setting("keep"), placeholder="No term", width=376)
        each_dummy = workspace.recipe.modelling.each_dummy
        if each_dummy or any(coding.levels for coding in study.design.coding_of.values()):
            hint = "Treat each level of a category as a term. The result then depends on the reference level."
            widgets.toggle("Each dummy on its own", each_dummy, set_each_dummy, help=hint)
    scope = "Click All on first to start with every term." if choices.method == "backward" else _EVERY_CANDIDATE
    ui.caption(f"{ABOUT[choices.method]} {scope}")


def _methods(study: Study, chosen: Method) -> dict[Method, str]:
    """The methods that this study supports, with their labels. The chosen one stays, so that the menu can show it."""
    has_lasso = chosen == "lasso" or capabilities.supports("lasso", study)
    suitable = {method: label for method, label in METHOD_LABELS.items() if suits_family(method, study)}
    return {method: label for method, label in suitable.items() if method != "lasso" or has_lasso}


def _show_options(study: Study, choices: Search, setting: Callable[[str], Callable[[Any], Project]]) -> None:
    """Draw the options that the chosen method has."""
    method = choices.method
    number = partial(widgets.number, format="%g", width=140)
    if method in (*STEPWISE, "best"):
        suitable = {key: words for key, words in CRITERION_LABELS.items() if suits_family(key, study)}
        criteria = {key: words for key, words in suitable.items() if key != "p" or method != "best"}
        widgets.select("Criterion", criteria, choices.measure, setting("criterion"), width=140)
    if method in STEPWISE and choices.measure == "p":
        if method != "backward":
            number("Level to enter", choices.entry_level, setting("alpha_enter"), step=0.01)
        if method != "forward":
            number("Level to stay", choices.alpha, setting("alpha"), step=0.01)
    if method == "best":
        seconds = min(float(choices.seconds), MOST_SECONDS)
        number("Time budget (s)", seconds, setting("seconds"), step=10.0, max_value=MOST_SECONDS)
    if method == "lasso":
        widgets.select("Penalty", PENALTIES, choices.penalty, setting("penalty"), width=220)
    if method == "correlation":
        number("Least correlation", choices.threshold, setting("threshold"), step=0.05)


def _with_setting(choices: Search, name: str, value: Any) -> Search:
    """Return the choices with one changed. A new method starts from its own default criterion and entry level."""
    if name == "method":
        return choices.but(method=value, criterion=None, alpha_enter=None)
    return choices.but(**{name: value})


def _offer(workspace: Workspace, job: SearchJob) -> None:
    """Offer the result of a slow search. It never sets the switches unasked, since the user may have moved on."""

    def dismiss() -> None:
        workspace.job = None

    try:
        selection = job.result.result()
    except MlrError:
        dismiss()
        raise
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        adopt = partial(search_runs.adopt_job, workspace, job)
        widgets.button("Use this model", adopt, undo=selection.search.label, type="primary")
        widgets.button("Dismiss", dismiss, type="tertiary")
        ui.caption("The search has ended. The switches above are still as you left them.")
    search_results.show(workspace, selection)
