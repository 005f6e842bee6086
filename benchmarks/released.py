"""Runs a part of the benchmark on the released commit, and sets today's figures beside its."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

RELEASED = "60a2c21"
MOST_RATIO = 1.15
ROOT = Path(__file__).resolve().parents[1]
_UNITS = {"s": 1.0, "ms": 1e-3, "MB": 1e6}


def export(folder: Path) -> None:
    """Write the released commit into a folder, with today's parts of the benchmark where it has none."""
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    for part in (ROOT / "benchmarks").glob("*.py"):
        if not (folder / "benchmarks" / part.name).exists():
            shutil.copy(part, folder / "benchmarks")


def rows_of(part: str, root: Path, quiet: bool = False) -> Iterator[list[str]]:
    """Yield the cells of each row that a part prints. It has a process of its own, so its memory slows no other."""
    command = [sys.executable, "-m", f"benchmarks.{part}"]
    environment = os.environ | {"PYTHONPATH": str(root)}
    errors = subprocess.DEVNULL if quiet else None
    with subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True) as run:
        assert run.stdout is not None
        yield from ([cell.strip() for cell in line.strip()[1:-1].split("|")] for line in run.stdout if line[0] == "|")
    if run.returncode and not quiet:
        raise subprocess.CalledProcessError(run.returncode, command)


def amount(figure: str) -> float | None:
    """A time in seconds or a size in bytes; None for a cell that holds neither."""
    found = re.fullmatch(r"([\d,.e+-]+) (s|ms|MB)", figure)
    return float(found[1].replace(",", "")) * _UNITS[found[2]] if found else None


def beside(today: str, released: str | None) -> str:
    """The released figure with the ratio of today's to it, and a verdict.

    >>> beside("120 ms", "0.1 s"), beside("1.10 s", "1.00 s"), beside("5 ms", None)
    ('0.1 s, 1.20×: MISSED', '1.00 s, 1.10×', 'new')
    """
    ours, theirs = amount(today), amount(released or "")
    if ours is None:
        return ""
    if not theirs:
        return "new"
    return f"{released}, {ours / theirs:.2f}×{': MISSED' if ours > MOST_RATIO * theirs else ''}"
