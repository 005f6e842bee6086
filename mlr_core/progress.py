"""How far long work has come. The work reports here, and whoever draws a bar listens, so nothing passes callbacks down.

A listener cancels the work by raising. It hears only its own thread.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[float, str], object]
"""Called with the share that is done, from 0 to 1, and what is being done."""
UNSEEN_SECONDS = 1.0
"""Work that ends sooner gets no bar."""


@dataclass(eq=False)
class _Loop:
    doing: str
    total: float
    done: int = 0


@dataclass
class _Watch:
    listener: Listener
    loops: list[_Loop] = field(default_factory=list)
    last: tuple[float, str] = (0.0, "")


_watch = ContextVar[_Watch | None]("watch", default=None)


@contextmanager
def watched(listener: Listener | None) -> Iterator[None]:
    """None leaves the present listener in place."""
    token = _watch.set(_Watch(listener) if listener else _watch.get())
    try:
        yield
    finally:
        _watch.reset(token)


def report(share: float, doing: str) -> None:
    """Inside a loop of `each`, the share is one of the present item, and the outermost words stand."""
    if watch := _watch.get():
        for loop in reversed(watch.loops):
            share, doing = min((loop.done + share) / loop.total, 1.0), loop.doing or doing
        watch.last = share, doing
        watch.listener(share, doing)


def pulse() -> None:
    """A chance to cancel, in work that is too deep to know its share of the whole."""
    if watch := _watch.get():
        watch.listener(*watch.last)


def each(items: Iterable[T], doing: str = "", total: float | None = None) -> Iterator[T]:
    """The same items, with a report before each. Without `doing`, the words come from the work inside.

    >>> with watched(lambda share, doing: print(share, doing)):
    ...     for fold in each("ab", "Folds"):
    ...         report(0.5, "Fitting")
    0.0 Folds
    0.25 Folds
    0.5 Folds
    0.75 Folds
    """
    if (watch := _watch.get()) is None:
        yield from items
        return
    watch.loops.append(loop := _Loop(doing, total or (len(items) if isinstance(items, Sized) else float("inf"))))
    try:
        for loop.done, item in enumerate(items):
            report(0, doing)
            yield item
    finally:
        watch.loops.remove(loop)
