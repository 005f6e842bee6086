"""Validated errors side by side: of the models that a user kept, and of every search method."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from mlr_core import text
from mlr_core.errors import MlrError
from mlr_core.notes import Note, distinct
from mlr_core.recipe import Method, Search
from mlr_core.recipe.search import CRITERION_LABELS
from mlr_core.searching import search
from mlr_core.selection import Selection
from mlr_core.study import Study
from mlr_core.validation.cost import cross_validation_seconds
from mlr_core.validation.cross_validation import CrossValidation, cross_validate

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
            f"{text.quoted(name)} predicts {text.quoted(result.target)}, not {text.quoted(target)}, so its validated "
            "RMSE cannot be compared and is not shown.",
            code="other_target",
            column=result.target,
        )
        for name, result in results.items()
        if name not in same
    ]
    scored = [result.predictions.dropna().index for result in same.values()]
    if any(not rows.equals(scored[0]) for rows in scored):
        counts = text.listing(f"{result.scored:,} for {text.quoted(name)}" for name, result in same.items())
        notes.append(Note(f"The validated RMSEs are not over the same rows: {counts}.", code="other_rows"))
    return {name: same[name].rmse if name in same else math.nan for name in results}, notes


@dataclass(frozen=True, eq=False)
class MethodComparison:
    selections: dict[str, Selection]
    """By heading. A method that was refused is in the notes."""
    rmse: dict[str, float]
    votes: dict[str, int]
    """For each candidate, how many searches keep it. All-in is no search."""
    method: str
    notes: tuple[Note, ...]

    @property
    def _searches(self) -> int:
        return sum(each.search.method != "all" for each in self.selections.values())

    @property
    def disputed(self) -> list[str]:
        return [name for name, votes in self.votes.items() if 0 < votes < self._searches]

    @property
    def sentence(self) -> str:
        always = [name for name, votes in self.votes.items() if votes == self._searches]
        never = [name for name, votes in self.votes.items() if not votes]
        sentences = [f"Every search keeps {text.names(always)}." if always else "No term is kept by every search."]
        if never:
            sentences.append(f"None keeps {text.names(never, 'or')}.")
        if self.disputed:
            sentences.append(f"They differ on {text.count(len(self.disputed), 'term')}, ticked below.")
        else:
            sentences.append("They agree on every term.")
        return " ".join(sentences)

    def shown(self) -> pd.DataFrame:
        """For people: a column a method."""
        disputed = self.disputed
        columns = {" ": ["Terms chosen", "Adjusted R²", "BIC", "Validated RMSE", *disputed]}
        for heading, selection in self.selections.items():
            fit = selection.model.fit
            columns[heading if selection.proven else f"{heading} (not proven)"] = [
                str(len(selection.terms)),
                text.fixed(fit.adj_r2, 4),
                text.fixed(fit.bic, 1),
                text.number(self.rmse.get(heading)),
                *("✓" if name in selection.terms else "" for name in disputed),
            ]
        return pd.DataFrame(columns)


def compare_methods(
    study: Study, choices: Search, progress: Callable[[float, str], object] | None = None
) -> MethodComparison:
    """Run every method with the levels and locks of `choices`, and cross-validate each whole search."""
    searches = _searches(choices)
    selections, rmse, notes = dict[str, Selection](), dict[str, float](), list[Note]()
    for done, (method, each) in enumerate(searches.items()):

        def report(share: float, done: int = done, label: str = each.label) -> None:
            if progress:
                progress((done + share) / len(searches), label)

        heading = HEADINGS[method]
        report(0)
        try:
            found = search(study.fitter, each, survey=False)
            searched = study.with_recipe(found.recipe)
            searched.fit()  # too many terms may be left for the rows
            selections[heading] = found
            notes += [Note(f"{heading}: {note}", note.code) for note in found.notes]
            validated = cross_validate(searched, progress=report)
            rmse[heading] = validated.rmse
            notes += validated.notes
        except MlrError as error:
            notes.append(Note(f"{heading}: {error}", code="refused"))
    chosen = [each.terms for each in selections.values() if each.search.method != "all"]
    stepwise, best = (CRITERION_LABELS[searches[method].measure] for method in ("backward", "best"))
    return MethodComparison(
        selections,
        rmse,
        {name: sum(name in terms for terms in chosen) for name in study.terms},
        f"Stepwise methods go by {stepwise} and the best subset by {best}. Validated RMSE is the error on unseen rows, "
        "in the target's units, with the search redone in each fold. Lower is better, as for BIC.",
        tuple(distinct(notes)),
    )


def compare_methods_seconds(study: Study, choices: Search) -> float:
    """About how long `compare_methods` takes."""
    seconds = 0.0
    for each in _searches(choices).values():
        try:
            seconds += cross_validation_seconds(study.with_recipe(study.recipe.with_modelling(search=each, off=())))
        except MlrError:  # a method that is refused takes no time
            continue
    return seconds


def _searches(choices: Search) -> dict[Method, Search]:
    criterion = None if choices.measure == "p" else choices.criterion
    shared = choices.whole.but(criterion=criterion, alpha_enter=min(choices.entry_level, choices.alpha))
    best = shared.but(method="best", seconds=min(choices.seconds, BEST_SECONDS))
    return {method: best if method == "best" else shared.but(method=method) for method in HEADINGS}
