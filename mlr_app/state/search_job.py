"""A search in a thread of its own, so that Cancel can keep what it has found. Its time budget ends it."""

import threading
import weakref
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from mlr_core.fitting import Fitter
from mlr_core.recipe import Search
from mlr_core.searching import search
from mlr_core.selection import Progress, Selection

T = TypeVar("T")


class Job(Generic[T]):
    def __init__(self, run: Callable[[Progress, Callable[[], bool]], T], basis: Hashable) -> None:
        """`run` is given what reports its progress, and what tells whether it is cancelled."""
        self.basis = basis
        """The data and choices that its result holds for."""
        self.cancel = cancel = threading.Event()
        self.result = result = Future[T]()
        self._progress = progress = [(0.0, "Starting")]

        def report(share: float, doing: str) -> None:
            progress[0] = share, doing

        def work() -> None:
            try:
                result.set_result(run(report, cancel.is_set))
            except Exception as error:
                result.set_exception(error)

        # A search that nobody can collect must not hold on to the rows, so the thread must not hold the job.
        weakref.finalize(self, cancel.set)
        threading.Thread(target=work, daemon=True).start()

    @property
    def progress(self) -> tuple[float, str]:
        return self._progress[0]

    def ends_within(self, seconds: float) -> bool:
        return bool(wait([self.result], seconds).done)


class SearchJob(Job[Selection]):
    def __init__(self, fitter: Fitter, choices: Search, basis: Hashable) -> None:
        super().__init__(lambda report, ended: search(fitter, choices, progress=report, cancelled=ended), basis)
