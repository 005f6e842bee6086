"""Progress and cancelling, for all long work.

The work calls `each`, `report` or `pulse`, and takes no callbacks. Whoever wants to know installs a listener with
`watched`, and cancels the work by raising from it. `Task` is the listener behind every progress bar. A listener hears
only the thread that installed it.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[float, str], object]
"""A function that is called with the share that is done, from 0 to 1, and with what is being done."""
UNSEEN_SECONDS = 1.0
"""Work that ends sooner than this gets no progress bar."""


class Cancelled(BaseException):
    """The user has cancelled the work. It is no Exception, so that no handler of a failed fit swallows it."""


@dataclass(eq=False)
class _Loop:
    """A running loop of `each`."""

    doing: str
    total: float
    done: int = 0


@dataclass
class _Watch:
    """A listener, with the loops that run under it from the outermost inwards, and the last report it heard."""

    listener: Listener
    loops: list[_Loop] = field(default_factory=list)
    last: tuple[float, str] = (0.0, "")


_watch = ContextVar[_Watch | None]("watch", default=None)
_stop_early = ContextVar[Callable[[], bool] | None]("stop_early", default=None)
_clock = ContextVar[Callable[[], float] | None]("clock", default=None)


@contextmanager
def watched(listener: Listener | None, stop_early: Callable[[], bool] | None = None) -> Iterator[None]:
    """Follow the work that is done inside a `with` block. An argument that is None keeps that of the surrounding block.

    Parameters
    ----------
    listener : callable or None
        Is called with the share that is done and a few words on the work. It cancels the work by raising.
    stop_early : callable, optional
        Once this returns True, a search that has a best model so far returns it. Other work is not affected.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> shares = []
    >>> with watched(lambda share, doing: shares.append(share)):
    ...     result = mlr.validation.stability(study, resamples=20)
    >>> max(shares) > 0.5
    True
    """
    watch_token = _watch.set(_Watch(listener) if listener else _watch.get())
    stop_token = _stop_early.set(stop_early or _stop_early.get())
    try:
        yield
    finally:
        _stop_early.reset(stop_token)
        _watch.reset(watch_token)


def should_stop_early() -> bool:
    """Whether the user wants a search to end here and return the best model that it has found."""
    stop_early = _stop_early.get()
    return stop_early is not None and stop_early()


def clock() -> float:
    """The time in seconds by which a search keeps to its budget."""
    return (_clock.get() or time.monotonic)()


@contextmanager
def counted_time(step: float) -> Iterator[None]:
    """Make the searches in this block end alike on any machine: each reading of `clock` takes `step` seconds.

    Nobody can stop them early either, though a listener can still cancel the work as a whole.
    """
    token = _clock.set(count(0.0, step).__next__)
    try:
        with watched(None, stop_early=lambda: False):
            yield
    finally:
        _clock.reset(token)


def report(share: float, doing: str) -> None:
    """Tell the listener how far the work has come, which is also its chance to cancel.

    Inside a loop of `each`, `share` is the share of the current item, and the outermost loop's words are shown.
    """
    watch = _watch.get()
    if watch is None:
        return
    for loop in reversed(watch.loops):
        share = min((loop.done + share) / loop.total, 1.0)
        doing = loop.doing or doing
    watch.last = share, doing
    watch.listener(share, doing)


def pulse() -> None:
    """Give the listener a chance to cancel, from work that does not know its share of the whole."""
    if watch := _watch.get():
        watch.listener(*watch.last)


def each(items: Iterable[T], doing: str = "", total: float | None = None) -> Iterator[T]:
    """Yield the items, with a report before each. Without `doing`, the words come from the work inside the loop.

    >>> with watched(lambda share, doing: print(share, doing)):
    ...     for fold in each("ab", "Folds"):
    ...         report(0.5, "Fitting")
    0.0 Folds
    0.25 Folds
    0.5 Folds
    0.75 Folds
    """
    watch = _watch.get()
    if watch is None:
        yield from items
        return
    if not total:
        total = len(items) if isinstance(items, Sized) else float("inf")
    loop = _Loop(doing, total)
    watch.loops.append(loop)
    try:
        for loop.done, item in enumerate(items):
            report(0, doing)
            yield item
    finally:
        watch.loops.remove(loop)


@dataclass(eq=False)
class Task:
    """The state of one piece of long work, which another thread may read to draw a bar, and may cancel.

    Cancelling raises `Cancelled` in the work at its next report. With `keeps_best_so_far` it asks a search to stop
    early instead, so that there is still a result.
    """

    keeps_best_so_far: bool = False
    share: float = 0.0
    doing: str = "Working"
    cancelled: bool = False
    ended: bool = False
    started: float = field(default_factory=time.monotonic)

    @property
    def is_long(self) -> bool:
        """Whether the work has run long enough to be given a progress bar."""
        return time.monotonic() - self.started >= UNSEEN_SECONDS

    def cancel(self) -> None:
        self.cancelled = True

    @contextmanager
    def running(self, while_long: Callable[[], object] | None = None) -> Iterator[None]:
        """Follow the work in this block. Once the work is long, each of its reports also calls `while_long`."""

        def listen(share: float, doing: str) -> None:
            self.share = share
            self.doing = doing or self.doing
            if self.cancelled and not self.keeps_best_so_far:
                raise Cancelled
            if while_long and self.is_long:
                while_long()

        try:
            with watched(listen, stop_early=lambda: self.cancelled and self.keeps_best_so_far):
                yield
        finally:
            self.ended = True


def __dir__() -> list[str]:
    return ["watched"]
