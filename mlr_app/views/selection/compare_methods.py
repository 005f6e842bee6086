"""Every method on the same rows, in one table."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import search_runs
from mlr_app.views.selection.validate import UNASKED_SECONDS
from mlr_core import text
from mlr_core.errors import MlrError
from mlr_core.recipe import Method, Search
from mlr_core.recipe.search import CRITERION_LABELS
from mlr_core.selection import Selection, search
from mlr_core.study import Study
from mlr_core.validation import cross_validate, cross_validation_seconds
from mlr_core.validation.suite import about

HEADINGS: dict[Method, str] = {
    "all": "All-in",
    "backward": "Backward",
    "forward": "Forward",
    "bidirectional": "Bidirectional",
    "best": "Best subset",
    "lasso": "Lasso",
}
BEST_SECONDS = 2.0
"""All possible models runs again in every fold, so here it gets a short budget."""


@dataclass(frozen=True)
class Outcome:
    selections: dict[str, Selection]
    errors: dict[str, float]
    notes: list[str]


def show(workspace: Workspace) -> None:
    study, searches = ui.require_study(rows=False), _searches(search_runs.choices_of(workspace))
    key = (searches, search_runs.context(workspace))
    outcome: Outcome | None = workspace.peek(("methods", key), upto="preparing")
    if outcome is None:
        seconds = workspace.cached(("methods cost", key), partial(_seconds, study, searches), upto="preparing")
        slot = st.empty()
        if seconds > UNASKED_SECONDS and not slot.button(f"Run all {len(searches)} methods"):
            ui.caption(f"With cross-validation this takes {about(seconds)}.")
            return
        slot.empty()
    outcome = workspace.cached(("methods", key), partial(_run, study, searches), upto="preparing")
    if outcome.selections:
        chosen = [each.terms for each in outcome.selections.values() if each.search.method != "all"]
        votes = {name: sum(name in terms for terms in chosen) for name in study.terms}
        ui.write(_agreement(votes, len(chosen)))
        plain_table.show(_table(outcome, [name for name in votes if 0 < votes[name] < len(chosen)]))
        measures = {each.method: CRITERION_LABELS[each.measure] for each in searches}
        ui.caption(
            f"Stepwise methods go by {measures['backward']} and the best subset by {measures['best']}, with the "
            "levels and locks of the Search tab. Validated RMSE is the error on unseen rows, in the target's units, "
            "with the search redone in each fold. Lower is better, as for BIC."
        )
        with st.container(horizontal=True, gap="xsmall"):
            for heading, selection in outcome.selections.items():
                adopt = partial(search_runs.adopt, workspace, selection)
                widgets.button(f"Use {heading.lower()}", adopt, undo=selection.search.label)
    ui.notes(outcome.notes, "on these methods")


def _searches(choices: Search) -> tuple[Search, ...]:
    penalised = None if choices.measure == "p" else choices.criterion
    shared = choices.but(criterion=penalised, alpha_enter=min(choices.entry_level, choices.alpha))
    best = shared.but(method="best", seconds=min(choices.seconds, BEST_SECONDS))
    return tuple(best if method == "best" else shared.but(method=method) for method in HEADINGS)


def _seconds(study: Study, searches: tuple[Search, ...]) -> float:
    recipes = (study.recipe.with_modelling(search=each, off=(), by_hand=False) for each in searches)
    try:
        return sum(cross_validation_seconds(study.with_recipe(recipe)) for recipe in recipes)
    except MlrError:  # a method that is refused is told in the table's notes
        return 0.0 if len(study.terms) < 50 else 2 * UNASKED_SECONDS


def _run(study: Study, searches: tuple[Search, ...]) -> Outcome:
    outcome, bar = Outcome({}, {}, []), st.empty()

    def report(done: int, share: float) -> None:
        bar.progress((done + share) / len(searches), text.for_markdown(f"{searches[done].label}…"))

    for done, choices in enumerate(searches):
        heading = HEADINGS[choices.method]
        report(done, 0)
        try:
            selection = outcome.selections[heading] = search(study.fitter, choices, survey=False)
            outcome.notes.extend(f"{heading}: {note}" for note in selection.notes)
            validated = cross_validate(study.with_recipe(selection.recipe), progress=partial(report, done))
            outcome.errors[heading] = validated.rmse
            outcome.notes.extend(validated.notes)
        except MlrError as error:
            outcome.notes.append(f"{heading}: {error}")
    bar.empty()
    return outcome


def _agreement(votes: dict[str, int], searches: int) -> str:
    always, never = ([name for name in votes if votes[name] == count] for count in (searches, 0))
    disputed = len(votes) - len(always) - len(never)
    sentences = [
        f"Every search keeps {text.names(always)}." if always else "No term is kept by every search.",
        f"None keeps {text.names(never, 'or')}." if never else "",
        f"They differ on {text.count(disputed, 'term')}, ticked below." if disputed else "They agree on every term.",
    ]
    return " ".join(sentences)


def _table(outcome: Outcome, disputed: list[str]) -> pd.DataFrame:
    columns = {" ": ["Terms chosen", "Adjusted R²", "BIC", "Validated RMSE", *disputed]}
    for heading, selection in outcome.selections.items():
        fit, unproven = selection.model.fit, selection.subsets and not selection.subsets.proven
        figures = [str(len(selection.terms)), text.fixed(fit.adj_r2, 4), text.fixed(fit.bic, 1)]
        ticks = ["✓" if name in selection.terms else "" for name in disputed]
        error = text.number(outcome.errors.get(heading))
        columns[f"{heading} (not proven)" if unproven else heading] = [*figures, error, *ticks]
    return pd.DataFrame(columns)
