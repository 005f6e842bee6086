"""Every speed and memory figure, as a Markdown table: `python -m benchmarks [--alone] [PART ...]`.

Each part runs first on the released commit, unless `--alone` is given.
"""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import released
from benchmarks.timing import row

PARTS = (
    "fitting",
    "categories",
    "logistic",
    "checks",
    "selection",
    "reading",
    "clicks",
    "profiler",
    "beyond_memory",
    "memory",
    "series",
    "starting",
    "features",
)


def run(part: str, release: Path | None) -> None:
    """Print a part's rows, each beside the same job's figure in the released commit's folder."""
    before = {job: figure for job, figure, *_ in released.rows_of(part, release, quiet=True)} if release else {}
    for job, figure, *rest in released.rows_of(part, released.ROOT):
        row(job, figure, *rest, released.beside(figure, before.get(job)) if release else "")


def main(words: list[str]) -> str | int:
    parts = [word for word in words if word != "--alone"]
    if unknown := set(parts) - set(PARTS):
        return f"There is no part {unknown.pop()}; choose from {', '.join(PARTS)}."
    row("Job", "Ours", "Beside", "Ratio", "Target", "Released")
    row(*["---"] * 6)
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        release = None if "--alone" in words else Path(folder)
        if release:
            released.export(release)
        for root in filter(None, [release, released.ROOT]):  # as an installed package is
            for package in ("mlr_core", "mlr_app"):
                compileall.compile_dir(root / package, quiet=1)
        for part in parts or PARTS:
            try:
                run(part, release)
            except subprocess.CalledProcessError:
                failed.append(part)
    return f"Failed: {', '.join(failed)}" if failed else 0


sys.exit(main(sys.argv[1:]))
