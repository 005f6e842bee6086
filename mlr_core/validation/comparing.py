"""Validated errors side by side: of the models that a user kept, among them those of every search method."""

import math
from collections.abc import Mapping

from mlr_core import progress
from mlr_core.analysis.searching import search
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Method, Search
from mlr_core.validation.cross_validation import CrossValidation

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


def comparable_rmse(results: Mapping[str, CrossValidation], target: str) -> tuple[dict[str, float], list[Note]]:
    """Each model's own validated RMSE, by name, and NaN for a model of another column than `target`.

    Errors are in the column's own units, so a model of its log compares with one of the column itself.
    """
    same = {name: result for name, result in results.items() if result.target == target}
    notes = [
        Note(
            f"{text.quoted(name)} predicts {text.quoted(result.target)}, not {text.quoted(target)}, so its typical "
            "miss cannot be compared and is not shown.",
            code="other_target",
            column=result.target,
        )
        for name, result in results.items()
        if name not in same
    ]
    scored = [result.predictions.dropna().index for result in same.values()]
    if any(not rows.equals(scored[0]) for rows in scored):
        counts = text.listing(f"{result.scored:,} for {text.quoted(name)}" for name, result in same.items())
        notes.append(Note(f"The typical misses are not over the same rows: {counts}.", code="other_rows"))
    return {name: same[name].rmse if name in same else math.nan for name in results}, notes


def every_method(study: Study, choices: Search) -> tuple[dict[str, Selection], list[Note]]:
    """What each method chooses with the levels and locks of `choices`, by name. One that is refused is in the notes."""
    selections, notes = dict[str, Selection](), list[Note]()
    for method, each in progress.each(_searches(choices).items(), "Running every method"):
        try:
            found = search(study.fitter, each, survey=False)
            study.with_recipe(found.recipe).fit()  # too many terms may be left for the rows
        except MlrError as error:
            notes.append(Note(f"{HEADINGS[method]}: {error}", code="refused"))
        else:
            selections[HEADINGS[method]] = found
    return selections, notes


def _searches(choices: Search) -> dict[Method, Search]:
    criterion = None if choices.measure == "p" else choices.criterion
    shared = choices.whole.but(criterion=criterion, alpha_enter=min(choices.entry_level, choices.alpha))
    best = shared.but(method="best", seconds=min(choices.seconds, BEST_SECONDS))
    return {method: best if method == "best" else shared.but(method=method) for method in HEADINGS}
