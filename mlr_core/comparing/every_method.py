"""Runs every search method on one study, so that the models they choose can be compared."""

from mlr_core import progress
from mlr_core.analysis.searching import search
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Method, Search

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


def every_method(study: Study, choices: Search) -> tuple[dict[str, Selection], list[Note]]:
    """What each method chooses with the levels and locks of `choices`, by name. One that is refused is in the notes."""
    selections = dict[str, Selection]()
    notes = list[Note]()
    for method, each in progress.each(_searches(choices).items(), "Running every method"):
        try:
            found = search(study, each, survey=False)
            study.with_recipe(found.recipe).fit()  # too many terms may be left for the rows
        except MlrError as error:
            notes.append(Note(f"{HEADINGS[method]}: {error.sentence}", code="refused"))
        else:
            selections[HEADINGS[method]] = found
    return selections, notes


def _searches(choices: Search) -> dict[Method, Search]:
    criterion = None if choices.measure == "p" else choices.criterion
    shared = choices.whole.but(criterion=criterion, alpha_enter=min(choices.entry_level, choices.alpha))
    best = shared.but(method="best", seconds=min(choices.seconds, BEST_SECONDS))
    return {method: best if method == "best" else shared.but(method=method) for method in HEADINGS}
