"""How often the verdicts are wrong, by seeded simulation: `python -m benchmarks.verdicts [--quick]`."""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.timing import row
from mlr_core import report_card
from mlr_core.analysis.study import Study
from mlr_core.model.checks import TITLES, ReportCard

WELL_BEHAVED_RUNS = {50: 1000, 500: 500, 100_000: 60}
VIOLATION_RUNS = {50: 100, 500: 100, 100_000: 10}
Change = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def well_behaved(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """Two correlated normal predictors, a uniform one, a skewed one and a category; `e` holds the errors."""
    a = rng.normal(size=n)
    columns = {
        "a": a,
        "b": 0.5 * a + 0.87 * rng.normal(size=n),
        "u": rng.uniform(1, 10, n),
        "s": rng.gamma(3, size=n),
        "group": pd.Categorical.from_codes(rng.choice(3, n, p=[0.5, 0.3, 0.2]), ["A", "B", "C"]),
    }
    return pd.DataFrame(columns | {"e": rng.normal(size=n)})


def one_stray_row(data: pd.DataFrame, error: float, a: float) -> pd.DataFrame:
    data.loc[len(data) // 2, ["e", "a"]] = error, a
    return data


VIOLATIONS: list[tuple[str, str, Change]] = [
    ("linearity", "a square in the strongest predictor", lambda d, _: d.assign(e=d.e + 0.1 * (d.u - 5.5) ** 2)),
    ("linearity", "a square in a predictor with no slope", lambda d, _: d.assign(e=d.e + 0.4 * d.b**2)),
    ("linearity", "a missing interaction", lambda d, _: d.assign(e=d.e + 0.3 * d.a * (d.u - 5.5))),
    ("equal_variance", "spread in proportion to a predictor", lambda d, _: d.assign(e=d.e * d.u / 5)),
    ("equal_variance", "twice the spread in one group", lambda d, _: d.assign(e=d.e * (1 + (d.group == "C")))),
    ("equal_variance", "a bow tie", lambda d, _: d.assign(e=d.e * (0.5 + d.b.abs()))),
    ("normality", "exponential errors", lambda d, rng: d.assign(e=rng.exponential(size=len(d)))),
    ("normality", "t errors with 3 degrees of freedom", lambda d, rng: d.assign(e=rng.standard_t(3, len(d)))),
    ("independence", "AR(1) errors, ρ = 0.5", lambda d, _: d.assign(e=lfilter([1], [1, -0.5], d.e))),
    ("collinearity", "two predictors with r = 0.97", lambda d, rng: d.assign(b=d.a + rng.normal(0, 0.25, len(d)))),
    ("outliers", "one row 8σ off", lambda d, _: one_stray_row(d, 8, 0)),
    ("outliers", "one predictor value mistyped", lambda d, _: one_stray_row(d, -50, 50)),
]


def card_of(seed: int, n: int, change: Change | None = None) -> ReportCard:
    rng = np.random.default_rng([seed, n])
    data = well_behaved(rng, n)
    data = change(data, rng) if change else data
    target = 2 + data.a + 0.6 * data.u + 0.3 * data.s + (data.group == "B") + data.e
    return report_card(Study(data.drop(columns="e").assign(y=target), "y").model)


def false_alarms(thinning: int) -> None:
    row("Rows", "Data sets", "Any fail", "Any warn or fail", *(f"{title} fails" for title in TITLES.values()), "")
    for n, runs in WELL_BEHAVED_RUNS.items():
        seen: Counter[str] = Counter()
        for seed in range(runs := runs // thinning):
            checks = card_of(seed, n).checks
            failed = [check.name for check in checks if check.verdict == "fail"]
            seen.update(failed + ["fail"] * bool(failed) + ["flag"] * any(check.flagged for check in checks))
        rates = [f"{seen[key] / runs:.1%}" for key in ("fail", "flag", *TITLES)]
        row(f"{n:,}", f"{runs:,}", *rates, f"target ≤ 5%: {'met' if seen['fail'] <= 0.05 * runs else 'MISSED'}")


def detections(thinning: int) -> None:
    row("Check", "Violation", *(f"{n:,} rows: flagged (fail)" for n in VIOLATION_RUNS), "")
    for name, description, change in VIOLATIONS:
        cells, met = [], True
        for n, runs in VIOLATION_RUNS.items():
            checks = [card_of(seed, n, change)[name] for seed in range(max(runs // thinning, 2))]
            flagged, failed = np.mean([(check.flagged, check.verdict == "fail") for check in checks], axis=0)
            cells.append(f"{flagged:.0%} ({failed:.0%})")
            met &= n < 500 or flagged >= 0.9
        row(TITLES[name], description, *cells, f"target ≥ 90% from 500 rows: {'met' if met else 'MISSED'}")


if __name__ == "__main__":
    thinning = 5 if "--quick" in sys.argv else 1
    false_alarms(thinning)
    print()
    detections(thinning)
