"""Every feature on a small, a wide and a long table, in Python, on the command line and in the app.

python -m benchmarks.features [python] [command] [app] [small] [wide] [long]

Each time is also given as a multiple of a fresh process that reads the same file with pandas. In Python, a job is
marked SILENT if it goes two seconds with no progress report, and so with no chance to cancel.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import timing
from benchmarks.feature_jobs import beside, in_python, on_the_command_line
from benchmarks.feature_walk import in_the_app

SHAPES = {"small": (200, 6, 5), "wide": (4_000, 150, 150), "long": (500_000, 10, 30)}
"""Rows, columns of numbers, and levels of the larger category."""


def table(rows: int, numbers: int, levels: int) -> pd.DataFrame:
    """Skewed, correlated, curved and unevenly spread, with a few blanks."""
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, numbers)) + 0.6 * random.normal(size=(rows, 1))
    shop, region = random.integers(levels, size=rows), random.integers(4, size=rows)
    mean = 3 + 0.3 * x[:, 0] + 0.2 * np.sin(2 * x[:, 1]) + 0.1 * x[:, 2] * (region == 1) + shop / levels
    frame = pd.DataFrame(10 + x).add_prefix("x")
    frame.loc[random.random(rows) < 0.01, "x3"] = np.nan
    groups = {"shop": pd.Series(shop).map("shop {}".format), "region": np.array(["N", "E", "S", "W"])[region]}
    return frame.assign(x0=np.exp(x[:, 0]), **groups, y=np.exp(mean + 0.2 * random.normal(size=rows))).round(4)


def write_tables(path: Path, rows: int, numbers: int, levels: int) -> None:
    """Write a table, the same with a yes/no target, and the same as weekly series of at most 4,000 rows each."""
    frame = table(rows, numbers, levels)
    frame.to_csv(path, index=False)
    frame.assign(y=np.where(frame.y > frame.y.quantile(0.7), "yes", "no")).to_csv(beside(path, "yes_no"), index=False)
    store, week = np.divmod(np.arange(rows), rows if rows <= 4_000 else 2_500)
    series = frame.drop(columns=["shop", "region", "x3"]).copy()
    series = series.assign(
        date=np.datetime64("1950-01-02") + 7 * week,
        store=pd.Series(store).map("store {}".format),
        y=(frame.y + 20 * np.sin(2 * np.pi * week / 52.18) + 30 + week / 50).round(4),
    )
    series.to_csv(beside(path, "series"), index=False)


FACES = {"python": in_python, "command": on_the_command_line, "app": in_the_app}


def _target(job: str, shape: str) -> float | None:
    return (
        None
        if shape == "small"
        else {"Automatic model": 15, "Automatic model with its error": 15, "Validate a search": 10}.get(job)
    )


def main(asked: set[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(folder / "warm.csv", 150, 6, 5)
        if not asked & {*FACES} or "python" in asked:  # pays for the imports
            list(in_python(folder / "warm.csv"))
        for shape in [each for each in SHAPES if each in asked] or SHAPES:
            write_tables(path := folder / f"{shape}.csv", *SHAPES[shape])
            floor = timing.of_process(folder, f"import pandas; pandas.read_csv('{path.name}')", repeats=3)
            for face in [each for each in FACES if each in asked] or FACES:
                for job, seconds in FACES[face](path):
                    timing.within(f"{job}: {shape}, {face}", seconds, "reading it", floor, _target(job, shape))


if __name__ == "__main__":
    main(set(sys.argv[1:]))
