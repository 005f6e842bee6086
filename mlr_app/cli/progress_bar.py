"""One bar for every command: on standard error, if that is a terminal, once the work has taken a second."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from mlr_core.base import text
from mlr_core.progress import UNSEEN_SECONDS, Task

_REDRAW_SECONDS = 0.1


class _Bar(threading.Thread):
    """A thread that draws a task's progress on the terminal until `end` is called."""

    def __init__(self, task: Task, terminal: TextIO) -> None:
        super().__init__(daemon=True)
        self._task = task
        self._terminal = terminal
        self._ended = threading.Event()

    def run(self) -> None:
        """Wait until the work has taken long enough to need a bar, then redraw the bar until it ends."""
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
                share = self._task.share
                bar = ProgressBar(1, share, width=24, pulse=not share)
                line = Table.grid(padding=(0, 1))
                line.add_row(bar, Text(f"{text.for_terminal(self._task.doing)} (Ctrl+C cancels)"))
                live.update(line, refresh=True)

    def end(self) -> None:
        self._ended.set()
        self.join()


class _AfterTheBar:
    """A stream that removes the bar before its first write, so that the bar never draws over output."""

    def __init__(self, stream: TextIO, end_bar: Callable[[], None]) -> None:
        self._stream, self._end_bar = stream, end_bar

    def write(self, words: str) -> int:
        self._end_bar()
        return self._stream.write(words)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def progress_shown() -> Iterator[None]:
    """Show the progress of the work in this block, until it ends or writes to the terminal."""
    with ExitStack() as stack:
        if sys.stderr.isatty():
            task = Task()
            bar = _Bar(task, sys.stderr)
            bar.start()
            stack.callback(bar.end)
            stack.enter_context(task.running())
            for redirect, stream in ((redirect_stdout, sys.stdout), (redirect_stderr, sys.stderr)):
                if stream.isatty():
                    guarded: Any = _AfterTheBar(stream, bar.end)
                    stack.enter_context(redirect(guarded))
        yield
