"""Time jobs beside their peers in one run, and print ratios."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
REGRESS = "import sys; from mlr_app.cli import run; sys.exit(run())"


def best_of(repeats: int, job: Callable[[], T], clock: Callable[[], float] = time.perf_counter) -> tuple[float, T]:
    """The shortest time in seconds, and the job's result."""
    times = []
    for _ in range(repeats):
        result = None
        gc.collect()
        start = clock()
        result = job()
        times.append(clock() - start)
    return min(times), result


def of_process(folder: Path, script: str, *words: str, repeats: int = 2) -> float:
    command = [sys.executable, "-c", script, *words]
    return best_of(repeats, lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))[0]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def faster(job: str, ours: float, peer: str, theirs: float, at_least: float | None = None) -> None:
    """Report how many times faster we are than a peer."""
    ratio = theirs / ours
    verdict = "" if at_least is None else f"target {at_least:,g}×: {'met' if ratio >= at_least else 'MISSED'}"
    row(job, duration(ours), f"{peer} {duration(theirs)}", f"{ratio:,.1f}× faster", verdict)


def within(job: str, ours: float, peer: str, theirs: float, at_most: float | None = None, show=duration) -> None:
    """Report our cost as a multiple of a floor."""
    ratio = ours / theirs
    verdict = "" if at_most is None else f"target ≤ {at_most:g}×: {'met' if ratio <= at_most else 'MISSED'}"
    row(job, show(ours), f"{peer} {show(theirs)}", f"{ratio:.2f}× of it", verdict)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"
