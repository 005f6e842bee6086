"""Runs a search again on some rows, the same way on any machine, and only once for the same rows and choices.

A switch by hand changes nothing that a fold's search depends on, so after one the folds need only be refitted.
"""

import hashlib
import threading
from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakValueDictionary

from mlr_core import progress
from mlr_core.analysis.advice import plain_recipe
from mlr_core.analysis.advice.sample import MAX_ROWS
from mlr_core.analysis.searching import search
from mlr_core.analysis.selection import Selection
from mlr_core.choices.recipe import Recipe, Search, Term
from mlr_core.model.fitting import TermPool
from mlr_core.reading import Table

_MOST_REMEMBERED = 300
_WAIT_SECONDS = 0.1
# About how long an ordinary computer takes between two readings of `progress.clock`.
_SUBSET_STEP_SECONDS = 0.001
_AUTO_STEP_SECONDS = 0.005
_AUTO_CELL_SECONDS = 6e-8
_MOST_SUBSET_SECONDS = 2.0
"""All possible models finds its best early, and spends the rest of its time on a proof that a fold does not need."""

_running = WeakValueDictionary[Hashable, threading.Semaphore]()
"""A lock for each search that is under way, so that a second thread waits for its result."""


class Chosen(NamedTuple):
    """What a search chose. It holds no rows."""

    recipe: Recipe
    names: tuple[str, ...]
    terms: tuple[Term, ...]
    proven: bool

    @classmethod
    def at_step(cls, selection: Selection, step: int | None = None) -> "Chosen":
        """What a selection has chosen after this many steps, or by default after all."""
        step = len(selection.steps) if step is None else step
        names = selection.terms_at(step)
        terms = tuple(selection.pool.candidates[name].term for name in names)
        return cls(selection.recipe_at(step), names, terms, selection.proven)


def repeated(pool: TermPool, choices: Search) -> Selection:
    """Run a search with its time budget counted in steps, and without the locked terms that these rows lack."""
    locked = tuple(name for name in choices.keep if name in pool.candidates)
    step_seconds = _SUBSET_STEP_SECONDS
    if choices.method == "auto":
        cells = min(pool.factor.rows, MAX_ROWS) * len(pool.design.columns)
        step_seconds = _AUTO_STEP_SECONDS + _AUTO_CELL_SECONDS * cells
    with progress.counted_time(step_seconds):
        return search(pool, choices.but(keep=locked), survey=False)


def chosen_from(pool: TermPool, choices: Search, table: Table, rows: bytes) -> Chosen:
    """Return what a search chooses from the pool of some `rows` of a table, which remembers the result."""
    key = (table.digest, hashlib.sha1(rows).digest(), _what_decides(pool.recipe, choices))
    lock = _running.setdefault(key, threading.Semaphore())
    while not lock.acquire(timeout=_WAIT_SECONDS):
        progress.pulse()
    try:
        path = table.remembered.get(key)
        if path is None:
            path = _path_of(pool, choices)
            if len(table.remembered) >= _MOST_REMEMBERED:
                table.remembered.clear()
            table.remembered[key] = path
    finally:
        lock.release()
    chosen: Chosen = path[-1 if choices.steps is None else min(choices.steps, len(path) - 1)]
    return chosen


def _what_decides(recipe: Recipe, choices: Search) -> Hashable:
    """The choices that a search's result depends on."""
    if choices.method == "auto":
        recipe = plain_recipe(recipe, choices.keep)
        choices = choices.whole.but(recoded=())
    modelling = recipe.modelling.model_dump_json(include={"se", "lags", "intercept", "each_dummy"})
    return recipe.reading, recipe.preparing, modelling, choices


def _path_of(pool: TermPool, choices: Search) -> list[Chosen]:
    """Run a search. The automatic one is kept step by step, since the user may stop it at any."""
    if choices.method != "auto":
        earlier = tuple(map(_without_long_proof, choices.earlier))
        choices = _without_long_proof(choices).but(earlier=earlier)
        return [Chosen.at_step(repeated(pool, choices))]
    selection = repeated(pool, choices.whole)
    return [Chosen.at_step(selection, step) for step in range(len(selection.steps) + 1)]


def _without_long_proof(stage: Search) -> Search:
    return stage.but(seconds=min(stage.seconds, _MOST_SUBSET_SECONDS)) if stage.method == "best" else stage
