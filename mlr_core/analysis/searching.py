"""The entry point to every method of selection. It also replays the earlier searches that a Search records."""

from collections.abc import Collection

from mlr_core.analysis.advice import search_automatically
from mlr_core.analysis.selection.lasso import lasso
from mlr_core.analysis.selection.refitting import stepwise_by_refits
from mlr_core.analysis.selection.result import Selection
from mlr_core.analysis.selection.space import SelectionSpace
from mlr_core.analysis.selection.stepwise import screen, stepwise
from mlr_core.analysis.selection.subsets import best_subsets
from mlr_core.base.parallel import one_blas_thread
from mlr_core.choices.recipe import Search
from mlr_core.choices.recipe.search import MOST_EARLIER
from mlr_core.data import capabilities
from mlr_core.model.fitting import TermPool


@one_blas_thread()
def search(pool: TermPool, choices: Search, *, survey: bool = True) -> Selection:
    """Search all the candidates, whichever are switched on now, unless `choices` say where to start.

    All possible models and `auto` return what they have once `progress.should_stop_early()` is true.
    Without `survey`, all possible models skips the runners-up and the best of each size.
    """
    if choices.method == "auto":
        return search_automatically(pool, choices)
    start = None
    for stage in choices.earlier:
        locked = tuple(name for name in stage.keep if name in pool.candidates)  # other rows may lack a level
        start = _run(pool, stage.but(keep=locked), _after_switches(pool, stage, start), survey=False).terms
    return _run(pool, choices, _after_switches(pool, choices, start), survey)


@one_blas_thread()
def eliminate_from_current(pool: TermPool, choices: Search, earlier: Selection | None) -> Selection:
    """Backward elimination from the terms that are switched on.

    `earlier` is the search that last set those switches, if any. The result's Search records it, and the switches
    flipped since, so that `search` can go the same way on other rows.
    """
    current = pool.current_terms
    if earlier is None or earlier.search.method == "all" or len(earlier.search.stages) > MOST_EARLIER:
        stages: tuple[Search, ...] = ()
        before = tuple(pool.candidates)
    else:
        stages = earlier.search.stages
        before = earlier.terms
    switched_off = tuple(name for name in before if name not in current)
    switched_on = tuple(name for name in current if name not in before)
    unchanged = not switched_off and not switched_on
    if earlier and stages and unchanged and earlier.search.whole.afresh == choices:
        return _run(pool, earlier.search.whole, earlier.start)  # the same search again adds no stage
    return _run(pool, choices.but(earlier=stages, switched_off=switched_off, switched_on=switched_on), current)


def _after_switches(pool: TermPool, stage: Search, terms: Collection[str] | None) -> Collection[str] | None:
    """The terms after the switches that were flipped by hand before a search. None stands for all of them."""
    if terms is None and not stage.switched_off:
        return None
    candidates = pool.candidates
    wanted = set(candidates if terms is None else terms)
    wanted.update(candidates.with_parts(filter(candidates.called, stage.switched_on)))
    return {name for name in candidates.without(stage.switched_off) if name in wanted}


def _run(pool: TermPool, choices: Search, start: Collection[str] | None, survey: bool = True) -> Selection:
    """Run one search, other than the automatic one, among the terms in `start`. None stands for all of them."""
    space = SelectionSpace(pool, choices, start)
    if choices.method == "all" or not space.names:
        space.require_more_rows("The model with every term")
        return Selection(choices, space.pool, tuple(space.names), (), "Every term is in; nothing was searched.")
    if choices.method == "best":
        capabilities.require("best_subsets", pool)
        return best_subsets(space, survey)
    if choices.method == "lasso":
        selection = lasso(space)
    elif choices.method == "correlation":
        selection = screen(space)
    elif capabilities.supports("sums_of_squares", pool):
        selection = stepwise(space)
    else:
        selection = stepwise_by_refits(space)
    return selection.cut_at_chosen_step()
