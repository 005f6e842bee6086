"""How often a logistic model's verdicts are wrong, by seeded simulation: `python -m benchmarks.logistic_verdicts`."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.timing import row
from benchmarks.verdicts import Change, well_behaved
from mlr_core import Study
from mlr_core.model.checks import ReportCard

WELL_BEHAVED_RUNS = {200: 500, 2_000: 300, 100_000: 20}
VIOLATION_RUNS = {200: 100, 2_000: 100, 100_000: 5}


def mistyped(data: pd.DataFrame) -> pd.DataFrame:
    data.loc[len(data) // 2, ["e", "a"]] = -1000, 50
    return data


def in_firms(data: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    firm = rng.integers(len(data) // 15, size=len(data))
    return data.assign(firm=firm, e=data.e + 1.5 * rng.normal(size=len(data))[firm])


def drifting(data: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return data.assign(e=data.e + lfilter([1], [1, -0.9], rng.normal(size=len(data))))


VIOLATIONS: list[tuple[str, str, Change]] = [
    ("linearity", "a square in a predictor", lambda d, _: d.assign(e=d.e + 0.4 * d.b**2)),
    ("calibration", "a missing interaction", lambda d, _: d.assign(e=d.e + 0.4 * d.a * (d.u - 5.5))),
    ("events", "a level without events", lambda d, _: d.assign(e=d.e - 1000 * (d.group == "C"))),
    ("independence", "firms of 15 rows", in_firms),
    ("independence", "log-odds that drift", drifting),
    ("collinearity", "two predictors with r = 0.97", lambda d, rng: d.assign(b=d.a + rng.normal(0, 0.25, len(d)))),
    ("outliers", "one predictor value mistyped", lambda d, _: mistyped(d)),
]


def card_of(seed: int, n: int, change: Change | None = None) -> ReportCard:
    rng = np.random.default_rng([seed, n])
    data = well_behaved(rng, n).assign(e=rng.logistic(size=n))
    data = change(data, rng) if change else data
    has_event = -3 + data.a + 0.3 * data.u + 0.2 * data.s + 0.5 * (data.group == "B") + data.e > 0
    return Study(data.assign(y=has_event), formula="y ~ a + b + u + s + group").model.report_card


def main() -> None:
    row("Rows", "Data sets", "Any fail", "Any warn or fail", "Flagged")
    for n, runs in WELL_BEHAVED_RUNS.items():
        cards = [card_of(seed, n).checks for seed in range(runs)]
        failed = np.mean([any(check.verdict == "fail" for check in checks) for checks in cards])
        flagged = np.mean([any(check.flagged for check in checks) for checks in cards])
        by_check = Counter(check.name for checks in cards for check in checks if check.flagged)
        row(f"{n:,}", f"{runs:,}", f"{failed:.1%}", f"{flagged:.1%}", str(dict(by_check)))
    print()
    row("Check", "Violation", *(f"{n:,} rows: flagged" for n in VIOLATION_RUNS))
    for name, description, change in VIOLATIONS:
        rates = (
            np.mean([card_of(seed, n, change)[name].flagged for seed in range(runs)])
            for n, runs in VIOLATION_RUNS.items()
        )
        row(name, description, *(f"{rate:.0%}" for rate in rates))


if __name__ == "__main__":
    main()
