"""The `regress` command. Each command imports the library when it runs, so that help is instant."""

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

import cyclopts

from mlr_app.cli.app import app
from mlr_app.cli.ask import ask
from mlr_app.cli.clean import clean
from mlr_app.cli.compare import compare
from mlr_app.cli.describe import describe
from mlr_app.cli.export import export
from mlr_app.cli.fit import fit
from mlr_app.cli.forecast import forecast
from mlr_app.cli.inspect import inspect
from mlr_app.cli.mediate import mediate
from mlr_app.cli.predict import predict
from mlr_app.cli.progress_bar import progress_shown
from mlr_app.cli.refusals import worded
from mlr_app.cli.solve import solve
from mlr_core.base import text
from mlr_core.base.errors import MlrError

# Exit codes.
REFUSED = 2
INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 30_000

regress = cyclopts.App(
    name="regress",
    help="Multiple linear regression you can defend. With no command, opens the app.",
    default_parameter=cyclopts.Parameter(negative_iterable=()),
    result_action="return_value",
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    app,
    inspect,
    describe,
    clean,
    fit,
    compare,
    mediate,
    predict,
    forecast,
    ask,
    solve,
    export,
)
for position, command in enumerate(_COMMANDS):
    regress.command(command, sort_key=position)


def run() -> int:
    """The entry point of the installed command."""
    # Imports make many lasting objects, which the collector would visit again and again at its usual pace.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return main()
    finally:
        gc.freeze()  # the process is about to end, so a last collection would only cost time


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit code. A refusal is printed as one sentence, without a traceback."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    progress = nullcontext() if _is_app(words) else progress_shown()
    try:
        with _unwinding_on_terminate(), progress:
            regress(words or ["app"], exit_on_error=False, print_error=False)
    except MlrError as refusal:
        return _refuse(worded(refusal))
    except cyclopts.CycloptsError as mistake:
        return _refuse(str(mistake))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit complains
    except OSError as error:
        file = error.filename or "the file"
        reason = error.strerror or error
        return _refuse(f"Cannot use {file} ({reason}); check its name and folder.")
    except MemoryError:
        return _refuse("There is not enough memory for this; use fewer rows or terms.")
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _is_app(words: list[str]) -> bool:
    return words[:1] in ([], ["app"])


@contextmanager
def _unwinding_on_terminate() -> Iterator[None]:
    """Make a request to terminate unwind the stack as Ctrl+C does, so that no half-written file stays."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def _refuse(sentence: str) -> int:
    print(text.for_terminal(sentence), file=sys.stderr)
    return REFUSED
