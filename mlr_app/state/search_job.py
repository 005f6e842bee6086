"""Work in a thread of its own, so that the page stays in use meanwhile."""

import threading
import weakref
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

from mlr_core.analysis.searching import search
from mlr_core.choices.recipe import Search
from mlr_core.model.fitting import TermPool
from mlr_core.progress import Cancelled, Task

T = TypeVar("T")


class Job(Generic[T]):
    """Work that starts at once in a background thread. `basis` names the data and choices that its result holds for.

    `task` has its progress and cancels it. `result` then holds `Cancelled`, unless the job `keeps_best_so_far`.
    """

    def __init__(self, run: Callable[[], T], basis: Hashable, keeps_best_so_far: bool = False) -> None:
        self.basis = basis
        result = Future[T]()
        task = Task(keeps_best_so_far, doing="Starting")
        self.result = result
        self.task = task

        def work() -> None:
            try:
                with task.running():
                    value = run()
                result.set_result(value)
            except Cancelled:  # a new one, as this one's traceback would hold every array until the next collection
                result.set_exception(Cancelled())
            except Exception as error:
                result.set_exception(error)

        # Work that nobody can collect must not hold on to the rows, so the thread must not hold the job.
        weakref.finalize(self, task.cancel)
        threading.Thread(target=work, daemon=True).start()

    def ends_within(self, seconds: float) -> bool:
        """Wait for at most this long, and say whether the job has ended."""
        return bool(wait([self.result], seconds).done)


class SearchJob(Job[Any]):
    """A search in the background, whose result is a Selection. Cancelling it keeps the best model so far."""

    def __init__(self, pool: TermPool, choices: Search, basis: Hashable) -> None:
        pool = pool.bare()  # the rows are factored here, not in the thread
        super().__init__(lambda: search(pool, choices), basis, keeps_best_so_far=True)


class AutoRun(SearchJob):
    """The automatic search, and what is worked out from its result once the page asks."""

    @cached_property
    def validation(self) -> Job[Any]:
        """The job that cross-validates the whole search. It starts when it is first asked for."""
        return Job(self.result.result().cross_validate, self.basis)

    @cached_property
    def effect(self) -> Callable[[int], Any]:
        """A function from a step's number to the effect that its card pictures, computed once for each."""
        return cache(self.result.result().effect)
