"""The work that a tab is waiting for: how far it has come, and whether the user has cancelled it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mlr_core import progress


class Cancelled(BaseException):
    """Not an Exception, so that no handler of a failed fit takes it for one and carries on."""


@dataclass
class Task:
    started: float = field(default_factory=time.monotonic)
    share: float = 0.0
    doing: str = "Working"
    cancelled: bool = False

    @property
    def is_long(self) -> bool:
        return time.monotonic() - self.started >= progress.UNSEEN_SECONDS


class Activity:
    def __init__(self) -> None:
        self._by_thread: dict[int, Task] = {}

    @property
    def latest(self) -> Task | None:
        """A download may be built while the page is drawn."""
        return max(self._by_thread.copy().values(), key=lambda task: task.started, default=None)

    @contextmanager
    def watching(self, give_way: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Follows the work done in the block, and raises `Cancelled` in it. Long work calls `give_way` as it goes."""
        if (thread := threading.get_ident()) in self._by_thread:
            yield
            return
        task = self._by_thread[thread] = Task()

        def hear(share: float, doing: str) -> None:
            task.share, task.doing = share, doing or task.doing
            if task.cancelled:
                task.cancelled = False
                raise Cancelled
            if task.is_long:
                give_way()

        try:
            with progress.watched(hear):
                yield
        finally:
            del self._by_thread[thread]
