"""Share a pass over the rows among the processor's cores.

BLAS's own threads wait for each other on every small piece, which is ten times slower once another program wants a
core. So each of our threads takes a long stretch of rows, and BLAS keeps to one thread meanwhile.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import cache, cached_property
from itertools import islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from mlr_core import progress

T = TypeVar("T")
Item = TypeVar("Item")
_MOST_THREADS = 8
_PULSE_SECONDS = 0.1


class _OneBlasThread:
    """A context in which BLAS keeps to one thread.

    The setting belongs to the process, so the last to leave restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._passes = 0
        self._undo = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._passes:
                self._undo.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._passes += 1
        try:
            yield
        finally:
            with self._lock:
                self._passes -= 1
                if not self._passes:
                    self._undo.close()


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own)

    return ThreadpoolController()


one_blas_thread = _OneBlasThread()


def _threads() -> int:
    return min(os.cpu_count() or 1, _MOST_THREADS)


def in_parallel(work: Callable[[Item], T], items: Sequence[Item]) -> Iterator[T]:
    """Apply a function to each item on threads. Results come in order, so their sum does not depend on the cores."""
    threads = min(len(items), _threads())
    pool = ThreadPoolExecutor(threads) if threads > 1 else None
    try:
        for result in pool.map(work, items) if pool else map(work, items):
            progress.pulse()
            yield result
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def begun(work: Callable[[Item], T], items: Iterable[Item]) -> Generator[tuple[Item, Future[T]]]:
    """Start the work on each item on threads, and yield each item with its future. Only a few start in advance."""
    threads = _threads()
    with ThreadPoolExecutor(threads) as pool:
        coming = ((item, pool.submit(work, item)) for item in items)
        waiting = deque(islice(coming, threads))
        while waiting:
            waiting.extend(islice(coming, 1))
            yield waiting.popleft()


def side_by_side(work: Callable[[Item], T], items: Iterable[Item]) -> Generator[T]:
    """Yield the results of long jobs in order, while a few run on threads. A cancel here stops those too."""
    abandoned = threading.Event()

    def stop_if_abandoned(share: float, doing: str) -> None:
        if abandoned.is_set():
            raise progress.Cancelled

    def run(item: Item) -> T:
        with progress.watched(stop_if_abandoned):
            return work(item)

    with closing(begun(run, items)) as jobs:
        try:
            for _, job in jobs:
                while not wait([job], _PULSE_SECONDS).done:
                    progress.pulse()
                yield job.result()
        finally:
            abandoned.set()


def one_ahead(items: Iterator[T]) -> Iterator[T]:
    """Yield the items while a thread fetches the next one.

    The first is fetched without a thread, since it may be a whole workbook, and Ctrl+C cannot stop a thread.
    """
    fetched = list(islice(items, 1))
    with ThreadPoolExecutor(1) as pool:
        while fetched:
            coming = pool.submit(lambda: list(islice(items, 1)))
            yield fetched.pop()
            fetched = coming.result()


class cached_apart(cached_property[T]):
    """A `cached_property` without a lock. Python 3.11's has one lock for all objects, which would serialise threads."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
