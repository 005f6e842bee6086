"""Reading a clean CSV against pandas.read_csv, and wrapping a DataFrame against copying it.

python -m benchmarks.reading [MEGABYTES]
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import timing
from mlr_core.reading import Table, read, read_blocks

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
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000_000, 50)))
    ours, _ = timing.best_of(3, lambda: Table.from_frame(frame))
    timing.faster("wrap a 1,000,000 × 50 DataFrame", ours, "copying it", timing.best_of(3, frame.copy)[0])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
