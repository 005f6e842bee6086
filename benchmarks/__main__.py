"""Every speed and memory figure, as a Markdown table: `python -m benchmarks [PART ...]`."""

import subprocess
import sys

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
    "features",
)

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no part {unknown.pop()}; choose from {', '.join(PARTS)}.")
row("Job", "Ours", "Beside", "Ratio", "Target")
row(*["---"] * 5)
# Each in a process of its own, so that one's memory does not slow the next.
failed = [part for part in sys.argv[1:] or PARTS if subprocess.call([sys.executable, "-m", f"benchmarks.{part}"])]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
