"""20M × 20 from a folder of Parquet files and from one CSV file: peak memory, and a cluster that loses a worker."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.testing import assert_allclose

from benchmarks.timing import duration, megabytes, row, within

PARTS, PART_ROWS, COLUMNS = 20, 1_000_000, 20
# The command's own peak. A child's ru_maxrss would start from this process's.
MEASURED = """import sys; from mlr_app.cli import main; code = main(sys.argv[1:])
print(*(line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line), file=sys.stderr); sys.exit(code)"""


def write(folder: Path) -> np.ndarray:
    """Returns the coefficients, by the normal equations over the same rows."""
    (folder / "parts").mkdir()
    random, gram = np.random.default_rng(0), 0.0
    names = [*(f"x{number}" for number in range(COLUMNS)), "y"]
    with pyarrow.csv.CSVWriter(folder / "all.csv", pa.schema(dict.fromkeys(names, pa.float64()))) as csv:
        for part in range(PARTS):
            x = random.normal(size=(COLUMNS, PART_ROWS))
            cells = np.vstack(
                [np.ones(PART_ROWS), x, 3 + np.arange(1, COLUMNS + 1) @ x + random.normal(size=PART_ROWS)]
            )
            cells = cells.round(4)
            gram += cells @ cells.T
            table = pa.table(list(cells[1:]), names=names)
            pyarrow.parquet.write_table(table, folder / "parts" / f"part.{part}.parquet", use_dictionary=False)
            csv.write_table(table)
    return np.linalg.solve(gram[:-1, :-1], gram[:-1, -1])


def fit(
    path: Path, expected: np.ndarray, *options: str, meanwhile: Callable[[], None] | None = None
) -> tuple[float, int]:
    """Seconds and peak bytes of `regress fit`."""
    start = time.perf_counter()
    command = [sys.executable, "-c", MEASURED, "fit", str(path), "--target", "y", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        if meanwhile:
            meanwhile()
            assert process.poll() is None, "the fit ended before it could be disturbed"
        printed, said = process.communicate()
    assert process.returncode == 0, said
    result = json.loads(printed)
    assert result["rows"]["used"] == PARTS * PART_ROWS
    assert_allclose([each["estimate"] for each in result["coefficients"]], expected, rtol=1e-10)
    return time.perf_counter() - start, 1024 * int(said.split()[-1])


def on_a_cluster(parts: Path, expected: np.ndarray) -> None:
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options, silence_logs=50) as cluster, Client(cluster) as client:
        seconds, _ = fit(parts, expected, "--scheduler", cluster.scheduler_address)
        row("20M × 20 on two Dask workers", duration(seconds), "NumPy", "same coefficients", "met")

        def kill_a_worker() -> None:
            time.sleep(0.6 * seconds)
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)

        seconds, _ = fit(parts, expected, "--scheduler", cluster.scheduler_address, meanwhile=kill_a_worker)
        row("The same, one worker killed mid-run", duration(seconds), "NumPy", "same coefficients", "met")


def main() -> None:
    """Needs Linux, and 7 GB in the folder for temporary files."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        expected = write(folder)
        for what, path in (("20 Parquet files", folder / "parts"), ("one CSV file", folder / "all.csv")):
            seconds, peak = fit(path, expected)
            within(f"Memory, 20M × 20 from {what} ({duration(seconds)})", peak, "the bound", 1e9, 1, show=megabytes)
        on_a_cluster(folder / "parts", expected)


if __name__ == "__main__":
    main()
