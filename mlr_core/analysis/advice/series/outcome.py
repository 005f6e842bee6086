"""The automatic search on a series, from the plain model's pool to the recipe and the steps of what it found."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from mlr_core.analysis.advice.series import options
from mlr_core.analysis.advice.series.scoring import INDEPENDENT, Option, SeriesSample
from mlr_core.analysis.advice.series.search import SeriesModel, best_model
from mlr_core.analysis.advice.steps import AutoStep
from mlr_core.base import text
from mlr_core.base.values import labels_of
from mlr_core.choices.recipe import Recipe, Term, editing
from mlr_core.data import capabilities
from mlr_core.model.fitting import TermPool


class SeriesOutcome(NamedTuple):
    """What the search found on a series."""

    model: SeriesModel
    recipe: Recipe
    locked: list[Option]

    def steps(self, final: TermPool) -> Iterator[AutoStep]:
        """Yield the steps from the locked terms to the model, each time with the term that gains most."""
        sample = self.model.sample
        serials = (self.model.score.serial,)
        present = list(self.locked)
        waiting = [option for option in self.model.terms if option not in present]
        sigma = sample.score(present, serials).sigma
        # Under a log, σ is a share of the target.
        size = float(np.median(sample.column(final.target.column)[sample.at])) if sample.scale else 1.0
        while waiting:
            ready = [option for option in waiting if option.term and len(option.term.parts) == 1] or waiting
            scores = sample.scores(present, ready, serials)
            sigmas = {option: score.sigma for option, score in zip(ready, scores, strict=True)}
            best = min(sigmas, key=sigmas.__getitem__)
            waiting.remove(best)
            present.append(best)
            names = names_in(final, present)
            reason = best.finding.format(target=text.quoted(final.target.column))
            for name in names_in(final, [best]):
                error = size * sigmas[best]
                yield AutoStep("add", name, math.nan, reason, names, error=error, gain=size * sigma - error)
            sigma = sigmas[best]


def names_in(pool: TermPool, terms: Collection[Option]) -> tuple[str, ...]:
    """The names that some options have among a pool's candidates."""
    wanted = {_key(option.term) for option in terms if option.term}
    return tuple(name for name, candidate in pool.candidates.items() if _key(candidate.term) in wanted)


def _key(term: Term) -> frozenset[str]:
    """What identifies a term whatever the order of its parts, and whichever form a trend or a season has."""
    return frozenset(part.name for part in term.parts)


def search_series(
    plain: TermPool, keep: Collection[str], leaking: Collection[str], should_stop: Callable[[], bool]
) -> SeriesOutcome | None:
    """Search the terms of time and of the inputs. The result is None if time plays no part."""
    sample = SeriesSample.of(plain)
    if len(sample.timeline.repeated_rows):
        return None  # a resample repeats rows, so it is no series
    locked_names = plain.candidates.with_parts(keep)
    locked = [options.as_it_is(sample, name) for name in locked_names]
    roles = plain.recipe.preparing.roles
    inputs = [
        options.as_it_is(sample, name)
        for name, candidate in plain.candidates.items()
        if name not in locked_names
        and not any(column in leaking or roles.get(column) in ("order", "series") for column in candidate.term.columns)
    ]
    levels = _series_levels(sample, locked_names)
    model = best_model(sample, [*locked, *levels], [each for each in inputs if each.values.size], should_stop)
    return None if model is None else SeriesOutcome(model, _recipe_of(plain, model), locked)


def _series_levels(sample: SeriesSample, locked: Collection[str]) -> list[Option]:
    """The term that gives each of several series its own level, unless it is locked already."""
    column = sample.pool.recipe.preparing.series
    if column is None or column in locked:
        return []
    codes = labels_of(capabilities.frame_for("advice", sample.pool.available_source)[column]).codes[sample.at]
    dummies = np.asarray(codes[:, None] == np.unique(codes)[1:], dtype=float)
    finding = f"{{target}} differs by {options.braced(column)}"
    return [Option(Term.over(column), dummies, finding=finding)] if dummies.size else []


def _recipe_of(plain: TermPool, model: SeriesModel) -> Recipe:
    """The plain recipe with the model's terms as candidates, and with its scale, errors and bounds."""
    recipe = plain.recipe
    series = recipe.preparing.series
    if series is not None and any(option.term == Term.over(series) for option in model.fixed):
        is_number = plain.available_source is not None and plain.available_source.kinds[series] == "number"
        recipe = recipe.with_rule(series, categorical=is_number or recipe.preparing.rule(series).categorical)
        if series not in plain.candidates:
            recipe = editing.with_term(recipe, Term.over(series))
    known = {_key(candidate.term) for candidate in plain.candidates.values()}
    for option in model.chosen.values():
        if option.term and _key(option.term) not in known:
            recipe = editing.with_term(recipe, editing.as_asked(recipe.preparing, option.term))
    serial = model.score.serial
    return recipe.with_preparing(
        target_transform=model.sample.scale,
        serial=None if serial == INDEPENDENT else serial.kind,
        trend_pace=model.trend_pace,
        bounded="nonlinear",
    )
