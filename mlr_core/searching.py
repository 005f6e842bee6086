"""The one entry to every method."""

from collections.abc import Callable

from mlr_core.advice import search_automatically
from mlr_core.fitting import Fitter
from mlr_core.parallel import one_blas_thread
from mlr_core.recipe import Search
from mlr_core.selection.lasso import lasso
from mlr_core.selection.result import Selection
from mlr_core.selection.space import SearchSpace
from mlr_core.selection.stepwise import screen, stepwise
from mlr_core.selection.subsets import best_subsets


@one_blas_thread()
def search(
    fitter: Fitter, choices: Search, *, survey: bool = True, cancelled: Callable[[], bool] | None = None
) -> Selection:
    """Search all the candidates, whichever are switched on now.

    All possible models and `auto` return what they have once `cancelled()` is true.
    Without `survey` the former skips the runners-up and the best of each size.
    """
    if choices.method == "auto":
        return search_automatically(fitter, choices, cancelled)
    space = SearchSpace(fitter, choices)
    if choices.method == "all" or not space.names:
        space.require_more_rows("The model with every term")
        return Selection(choices, space.fitter, tuple(space.names), (), "Every term is in; nothing was searched.")
    if choices.method == "best":
        return best_subsets(space, survey, cancelled)
    return {"lasso": lasso, "correlation": screen}.get(choices.method, stepwise)(space).cut_at_chosen_step()
