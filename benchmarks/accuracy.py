"""The automatic model's error on new rows beside boosted trees' and the plain model's: `python -m benchmarks.accuracy`.

The tables are simulated, or ship with scikit-learn and statsmodels. The whole search runs inside each of five folds.
"""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn import datasets
from statsmodels import datasets as shipped

from benchmarks.timing import duration, row
from mlr_core.analysis.study import Study

ROWS = 1_500
NOISE_RUNS = 100


def simulated(rows: int = ROWS) -> Iterator[tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.uniform(0, 10, (rows, 8)), columns=list("abcdefgh"))
    x = x.assign(
        size=np.exp(rng.normal(5, 0.8, rows)), zone=rng.integers(1, 16, rows), on=rng.choice(["no", "yes"], rows)
    )
    on, noise = x.on == "yes", rng.normal(size=rows)
    yield "Straight lines", x.assign(y=x.a + x.b / 2 - x.c / 4 + 2 * on + 2 * noise)
    yield "A jump in one group", x.assign(y=x.a + 12 * (x.b >= 6) * on + np.sin(x.c) + noise)
    growth = 0.7 * np.log(x["size"]) + x.zone * 7 % 5 / 5 - (x.a - 5) ** 2 / 40
    yield "Prices by size and zone", x.assign(y=np.exp(growth + noise / 5))
    yield "Three-way thresholds", x.assign(y=5 * ((x.a > 5) & (x.b > 3) & (x.c < 7)) + x.d / 3 + noise)
    for number, make in enumerate((datasets.make_friedman1, datasets.make_friedman2, datasets.make_friedman3), 1):
        columns, y = make(rows, noise=(1, 100, 0.1)[number - 1], random_state=0)
        yield f"Friedman {number}", pd.DataFrame(columns).add_prefix("x").assign(y=y)


def real() -> Iterator[tuple[str, pd.DataFrame]]:
    yield "Diabetes", datasets.load_diabetes(as_frame=True, scaled=False).frame.rename(columns={"target": "y"})
    for name, target in (("anes96", "PID"), ("fair", "affairs"), ("grunfeld", "invest"), ("engel", "foodexp")):
        yield name, getattr(shipped, name).load_pandas().data.rename(columns={target: "y"})


def main() -> None:
    row("Table", "Rows", "Terms", "One search", "RMSE over the plain model's", "RMSE over boosted trees'")
    row(*["---"] * 6)
    ratios = []
    for name, table in (*simulated(), *real()):
        start = time.process_time()
        found = Study(table, "y").select("auto")
        seconds, validated = time.process_time() - start, found.cross_validate()
        ratios.append([validated.auto / validated.plain, validated.auto / validated.trees])
        row(name, f"{len(table):,}", str(len(found.terms)), duration(seconds), *(f"{each:.2f}" for each in ratios[-1]))
    row("Geometric mean", "", "", "", *(f"{each:.2f}" for each in np.exp(np.log(ratios).mean(axis=0))))

    rng = np.random.default_rng(1)
    sizes = zip(rng.choice([50, 200, 1000], NOISE_RUNS), rng.choice([3, 10, 30], NOISE_RUNS), strict=True)
    noise = (pd.DataFrame(rng.normal(size=(rows, columns + 1))).add_prefix("x") for rows, columns in sizes)
    empty = sum(not Study(table, "x0").select("auto").terms for table in noise)
    print(f"\nOn pure noise it chose no term in {empty} of {NOISE_RUNS} runs.")

    large = dict(simulated(1_000_000))["Prices by size and zone"]
    start = time.process_time()
    Study(large, "y").select("auto").model  # noqa: B018
    print(f"A million rows of {large.shape[1] - 1} columns took {duration(time.process_time() - start)} of CPU.")


if __name__ == "__main__":
    main()
