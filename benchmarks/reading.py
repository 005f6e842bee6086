"""Reading a clean CSV against pandas.read_csv, wrapping a DataFrame against copying it, and whole commands
against processes that only move the bytes.

python -m benchmarks.reading [MEGABYTES]
"""

import io
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks import timing
from mlr_core.reading import Table, read, read_blocks
from mlr_core.samples import startups

ROWS = 20_000


def samples() -> dict[str, tuple[pd.DataFrame, dict]]:
    """Rows to repeat up to the size of the file, and how to write them."""
    rng = np.random.default_rng(0)
    floats = pd.DataFrame(rng.normal(size=(ROWS, 50))).add_prefix("x")
    mixed = pd.concat([(100 * floats.iloc[:, :10]).round(2), (50 * floats.iloc[:, 10:16]).astype(int)], axis=1)
    mixed["x0"] = mixed["x0"].mask(rng.random(ROWS) < 0.02)
    mixed["region"] = rng.choice(["North", "South", "East, inland", "West"], ROWS)
    mixed["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, ROWS), "D")
    return {
        "50 columns of 17-digit floats": (floats, {}),
        "50 columns of 6-digit floats": (floats, {"float_format": "%.6g"}),
        "numbers, blanks, a quoted category and dates": (mixed, {}),
    }


def write(path: Path, rows: pd.DataFrame, options: dict, megabytes: int) -> None:
    rows.to_csv(out := io.BytesIO(), index=False, **options)
    header, body = out.getvalue().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(header + b"\n")
        while file.tell() < megabytes * 10**6:
            file.write(body)


def commands(folder: Path, rows: int = 1_000_000) -> None:
    """`regress fit` and `regress predict` on 20 numbers and three categories of 50 levels."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 20)).round(6)).add_prefix("x")
    levels = {
        name: pd.Categorical.from_codes(rng.integers(0, 50, rows), [f"{name}{n}" for n in range(50)]) for name in "abc"
    }
    csv.write_csv(pa.table(frame.assign(**levels, y=frame.x0 + rng.normal(size=rows))), folder / "rows.csv")

    seconds, regress = partial(timing.of_process, folder), timing.REGRESS
    startups().to_csv(folder / "small.csv", index=False)
    ours, theirs = (
        seconds(regress, "fit", "small.csv", "--target", "Profit", repeats=7),
        seconds("import pandas", repeats=7),
    )
    timing.within("`regress fit`, 50 rows", ours, "importing pandas", theirs, 2)
    ours = seconds(regress, "fit", "rows.csv", "--target", "y")
    theirs = seconds("import pandas; pandas.read_csv('rows.csv')")
    timing.within(f"`regress fit`, {rows:,} rows of CSV", ours, "a process that reads it with pandas", theirs, 3)
    seconds(regress, "fit", "rows.csv", "--target", "y", "--save", "model.json", repeats=1)
    ours = seconds(regress, "predict", "model.json", "rows.csv", "--out", "scored.csv")
    theirs = seconds("from pyarrow import csv; csv.write_csv(csv.read_csv('rows.csv'), 'copy.csv')")
    timing.within("`regress predict`, CSV to CSV", ours, "one that reads and writes it with Arrow", theirs, 2.5)


def main(megabytes: int = 500) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clean.csv")
        for title, (rows, options) in samples().items():
            write(path, rows, options, megabytes)
            theirs, shape = timing.best_of(2, lambda: pd.read_csv(path).shape)
            ours, our_shape = timing.best_of(2, lambda: read(path).frame.shape)
            assert our_shape == shape
            timing.within(f"read {megabytes} MB: {title}", ours, "pandas.read_csv", theirs, 1.5)
        ours, count = timing.best_of(1, lambda: sum(len(block.frame) for block in read_blocks(path)))
        assert count == shape[0]
        timing.within("the last file, block by block", ours, "pandas.read_csv", theirs)
        commands(Path(folder), 2_000 * megabytes)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000_000, 50)))
    ours, _ = timing.best_of(3, lambda: Table.from_frame(frame))
    timing.faster("wrap a 1,000,000 × 50 DataFrame", ours, "copying it", timing.best_of(3, frame.copy)[0])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
