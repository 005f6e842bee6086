"""Seeded simulations of what selection does to p-values: `python -m benchmarks.honesty [RUNS]`."""

import math
import sys

import numpy as np
import pandas as pd

from benchmarks.timing import row
from mlr_core import Study
from mlr_core.validation import confirm, cross_validate, noise_baseline

ALPHA = 0.05


def data(seed: int, rows: int, real: int = 0) -> pd.DataFrame:
    """Twenty independent predictors, of which the first `real` matter."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 20))).add_prefix("x")
    return frame.assign(y=0.5 * frame.iloc[:, :real].sum(axis=1) + random.normal(size=rows))


def after_backward(frame: pd.DataFrame, **options: float) -> Study:
    study = Study(frame, "y", **options)
    return study.with_recipe(study.select("backward").recipe)


def share(what: str, outcomes: list[bool]) -> None:
    mean = float(np.mean(outcomes))
    row(what, f"{mean:.1%} ± {math.sqrt(mean * (1 - mean) / len(outcomes)):.1%}", f"of {len(outcomes):,}")


def selection_in_noise(runs: int) -> None:
    studies = [after_backward(data(seed, 100)) for seed in range(runs)]
    found = [bool((study.model.term_tests.p < ALPHA).any()) for study in studies]
    share("Noise: backward elimination reports a significant term", found)
    share("Noise: the chosen model's own F test rejects", [study.model.fit.p < ALPHA for study in studies])
    share("Noise: the cross-validated R² is above 0", [cross_validate(study).r2 > 0 for study in studies[: runs // 4]])
    baselines = [noise_baseline(study, shuffles=19) for study in studies[: runs // 4]]
    share("Noise: the model beats all of 19 shuffles (5% if exact)", [each.p <= ALPHA for each in baselines])


def confirmation(runs: int, real: int) -> None:
    """The predictors are independent, so a noise term's coefficient is zero whichever terms stand beside it."""
    table = pd.concat(confirm(after_backward(data(seed, 200, real), test_size=0.5)).table for seed in range(runs))
    is_real = table.index.isin([f"x{place}" for place in range(real)])
    setting = f"{real} real terms" if real else "Noise"
    share(f"{setting}: chosen null terms significant on the training rows", list(table.training_p[~is_real] < ALPHA))
    share(f"{setting}: the same terms significant on the held-out rows", list(table.p[~is_real] < ALPHA))
    if real:
        share(f"{setting}: chosen real terms confirmed", list(table.confirmed[is_real]))


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    selection_in_noise(runs)
    confirmation(runs, real=0)
    confirmation(runs, real=3)
