"""One bar for every command: on standard error, if that is a terminal, once the work has taken a second."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from mlr_core import progress
from mlr_core.base import text
from mlr_core.progress import UNSEEN_SECONDS

_REDRAW_SECONDS = 0.1


class _Bar(threading.Thread):
    def __init__(self, terminal: TextIO) -> None:
        super().__init__(daemon=True)
        self._terminal, self._ended = terminal, threading.Event()
        self._state = 0.0, "Working"

    def hear(self, share: float, doing: str) -> None:
        self._state = share, doing or self._state[1]

    def run(self) -> None:
        if self._ended.wait(UNSEEN_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        options: Any = {"auto_refresh": False, "transient": True, "redirect_stdout": False, "redirect_stderr": False}
        with Live(console=Console(file=self._terminal), **options) as live:
            while not self._ended.wait(_REDRAW_SECONDS):
                share, doing = self._state
                line, bar = Table.grid(padding=(0, 1)), ProgressBar(1, share, width=24, pulse=not share)
                line.add_row(bar, Text(f"{text.for_terminal(doing)} (Ctrl+C cancels)"))
                live.update(line, refresh=True)

    def end(self) -> None:
        self._ended.set()
        self.join()


class _AfterTheBar:
    """The terminal, for output that must not be drawn over."""

    def __init__(self, stream: TextIO, end_bar: Callable[[], None]) -> None:
        self._stream, self._end_bar = stream, end_bar

    def write(self, words: str) -> int:
        self._end_bar()
        return self._stream.write(words)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def progress_shown() -> Iterator[None]:
    """Until the block ends, or writes to the terminal."""
    with ExitStack() as stack:
        if sys.stderr.isatty():
            bar = _Bar(sys.stderr)
            bar.start()
            stack.callback(bar.end)
            stack.enter_context(progress.watched(bar.hear))
            for redirect, stream in ((redirect_stdout, sys.stdout), (redirect_stderr, sys.stderr)):
                if stream.isatty():
                    guarded: Any = _AfterTheBar(stream, bar.end)
                    stack.enter_context(redirect(guarded))
        yield
