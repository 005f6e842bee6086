"""Work in a thread of its own, so that the page stays in use meanwhile."""

import threading
import weakref
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

from mlr_app.state.activity import Cancelled, Task
from mlr_core import progress
from mlr_core.analysis.searching import search
from mlr_core.choices.recipe import Search
from mlr_core.model.fitting import Fitter

T = TypeVar("T")


class Job(Generic[T]):
    """`basis` is the data and choices that its result holds for."""

    def __init__(self, run: Callable[[], T], basis: Hashable, stop: threading.Event | None = None) -> None:
        """Cancel ends it with `Cancelled`, unless `run` itself watches `stop` and returns what it has."""
        self.basis = basis
        self.cancel = cancel = stop or threading.Event()
        self.result = result = Future[T]()
        self.task = task = Task(doing="Starting")

        def hear(share: float, doing: str) -> None:
            task.share, task.doing = share, doing or task.doing
            if cancel.is_set() and stop is None:
                raise Cancelled

        def work() -> None:
            try:
                with progress.watched(hear):
                    result.set_result(run())
            except Cancelled:  # a new one, as this one's traceback would hold every array until the next collection
                result.set_exception(Cancelled())
            except Exception as error:
                result.set_exception(error)

        # Work that nobody can collect must not hold on to the rows, so the thread must not hold the job.
        weakref.finalize(self, cancel.set)
        threading.Thread(target=work, daemon=True).start()

    def ends_within(self, seconds: float) -> bool:
        return bool(wait([self.result], seconds).done)


class SearchJob(Job[Any]):
    """Its result is a Selection. Cancel keeps the best model so far."""

    def __init__(self, fitter: Fitter, choices: Search, basis: Hashable) -> None:
        stop = threading.Event()
        super().__init__(lambda: search(fitter, choices, cancelled=stop.is_set), basis, stop)


class AutoRun(SearchJob):
    """The automatic search, and what is worked out from its result once the page asks."""

    @cached_property
    def validation(self) -> Job[Any]:
        return Job(self.result.result().cross_validate, self.basis)

    @cached_property
    def effect(self) -> Callable[[int], Any]:
        return cache(self.result.result().effect)
