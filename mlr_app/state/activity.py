"""The work that a browser tab is waiting for, which the frame shows in its one progress bar."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mlr_core.progress import Cancelled, Task


class Activity:
    """A tab's running tasks: those of its page, callbacks and downloads, and the background jobs it waits for."""

    def __init__(self) -> None:
        self._by_thread: dict[int, Task] = {}
        self._in_background: list[Task] = []

    @property
    def on_show(self) -> Task | None:
        """The task that the bar shows and Cancel ends: the newest, but a brief one never displaces a long one."""
        tasks = [*self._by_thread.copy().values(), *self._in_background]
        running = [task for task in tasks if not task.ended]
        return max(running, key=lambda task: (task.is_long, task.started), default=None)

    def follow(self, task: Task) -> None:
        """Show the task of a background job in the bar until it ends."""
        others = [other for other in self._in_background if other is not task and not other.ended]
        self._in_background = [*others, task]

    @contextmanager
    def watching(self, give_way: Callable[[], object] | None = None) -> Iterator[None]:
        """Show the work of this block in the bar, whose Cancel raises `Cancelled` in it.

        Long work calls `give_way` as it goes. A block inside another is part of the outer block's task.
        """
        thread = threading.get_ident()
        if outer := self._by_thread.get(thread):
            try:
                yield
            except Cancelled:
                outer.cancelled = False  # only this block was cancelled; the rest of the page is still drawn
                raise
            return
        task = Task()
        self._by_thread[thread] = task
        try:
            with task.running(while_long=give_way):
                yield
        finally:
            del self._by_thread[thread]
