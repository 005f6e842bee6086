"""Runs every search method on one study, so that the models they choose can be compared."""

from mlr_core import progress
from mlr_core.analysis.searching import search
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Criterion, Method, Search
from mlr_core.data.capabilities import RULED_OUT_BY_FAMILY, Feature

HEADINGS: dict[Method, str] = {
    "all": "All-in",
    "backward": "Backward",
    "forward": "Forward",
    "bidirectional": "Bidirectional",
    "best": "Best subset",
    "lasso": "Lasso",
}
_FEATURES: dict[str | None, Feature] = {
    "best": "best_subsets",
    "lasso": "lasso",
    "adj-r2": "sums_of_squares",
    "cp": "sums_of_squares",
}
BEST_SECONDS = 2.0
"""The time budget of the best-subset search, which is short because validation runs it again in every fold."""


def every_method(study: Study, choices: Search) -> tuple[dict[str, Selection], list[Note]]:
    """Return what each method chooses with the levels and locks of `choices`, and a note on each refused one."""
    selections: dict[str, Selection] = {}
    notes: list[Note] = []
    searches = {method: settings for method, settings in _searches(choices).items() if suits_family(method, study)}
    for method, settings in progress.each(searches.items(), "Running every method"):
        try:
            selection = search(study, settings, survey=False)
            study.with_recipe(selection.recipe).fit()  # too many terms may be left for the rows
        except MlrError as error:
            notes.append(Note(f"{HEADINGS[method]}: {error.sentence}", code="refused"))
        else:
            selections[HEADINGS[method]] = selection
    return selections, notes


def suits_family(setting: Method | Criterion | None, study: Study) -> bool:
    """Whether a search's method or criterion has a meaning for the study's kind of target."""
    return _FEATURES.get(setting) not in RULED_OUT_BY_FAMILY[study.family.name]


def _searches(choices: Search) -> dict[Method, Search]:
    """Return each method's settings, which are those of `choices` as far as they suit every method."""
    criterion = None if choices.measure == "p" else choices.criterion
    shared = choices.whole.but(criterion=criterion, alpha_enter=min(choices.entry_level, choices.alpha))
    best = shared.but(method="best", seconds=min(choices.seconds, BEST_SECONDS))
    return {method: best if method == "best" else shared.but(method=method) for method in HEADINGS}
