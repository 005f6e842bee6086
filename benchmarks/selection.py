"""Backward elimination beside statsmodels and R's step, and all possible models beside R's leaps.

`python -m benchmarks.selection [backward] [leaps] [reach]` runs some of the parts.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

import mlr_core as mlr
from benchmarks.timing import best_of, duration, faster, row
from mlr_core.analysis.selection import Selection

R_STEP = """seconds <- system.time(fit <- step(lm(y ~ ., d), direction = "backward", trace = 0))[["elapsed"]]
    cat(seconds, labels(terms(fit)))"""
R_LEAPS = """p <- ncol(d) - 1; n <- nrow(d); library(leaps)
    seconds <- system.time(s <- summary(regsubsets(y ~ ., d, nvmax = p, really.big = TRUE)))[["elapsed"]]
    cat(seconds, "\\n")
    for (k in c(log(n), 2)) cat(names(which(s$which[which.min(n * log(s$rss) + k * 1:p), -1])), "\\n")
    cat(sprintf("%.17g", s$rsq))"""


def table(rows: int, terms: int, seed: int = 0, effect: float = 0.3) -> pd.DataFrame:
    """Predictors correlated 0.2 with unit variance; every fifth is real; the noise has unit variance."""
    random = np.random.default_rng(seed)
    x = np.sqrt(0.8) * random.normal(size=(terms, rows)) + np.sqrt(0.2) * random.normal(size=rows)
    return pd.DataFrame(x.T).add_prefix("x").assign(y=effect * x[::5].sum(axis=0) + random.normal(size=rows))


def ours(frame: pd.DataFrame, method: str, repeats: int = 5, **options) -> tuple[float, Selection]:
    """From the DataFrame to the chosen model's coefficients."""

    def job() -> Selection:
        found = mlr.Study(frame, target="y").select(method, **options)
        assert len(found.model.coefficients)
        return found

    return best_of(repeats, job)


def in_r(frame: pd.DataFrame, script: str) -> list[list[str]]:
    """The words of each line that a script prints. It times itself, from its data frame `d`."""
    loading = f"""d <- as.data.frame(matrix(readBin("cells", "double", {frame.size}), {len(frame)}))
        names(d) <- c(paste0("x", 2:ncol(d) - 2), "y")\n"""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_numpy().T.tofile(Path(folder, "cells"))
        printed = subprocess.check_output(["Rscript", "-"], input=loading + script, cwd=folder, text=True)
    return [line.split() for line in printed.splitlines()]


def statsmodels_loop(frame: pd.DataFrame) -> tuple[str, ...]:
    terms = list(frame.columns[:-1])
    while terms:
        p = sm.OLS(frame.y, sm.add_constant(frame[terms])).fit().pvalues.drop("const")
        if p.max() <= 0.05:
            break
        terms.remove(p.idxmax())
    return tuple(terms)


def backward() -> None:
    frame = table(100_000, 50)
    seconds, found = ours(frame, "backward")
    theirs, terms = best_of(1, lambda: statsmodels_loop(frame))
    assert found.terms == terms
    faster("Backward by p, 100,000 × 50", seconds, "statsmodels loop", theirs, at_least=100)
    if shutil.which("Rscript"):
        frame = frame.head(10_000)
        seconds, found = ours(frame, "backward", criterion="aic")
        [[r_seconds, *r_terms]] = in_r(frame, R_STEP)
        assert list(found.terms) == r_terms
        faster("Backward by AIC, 10,000 × 50", seconds, "R step", float(r_seconds))


def leaps() -> None:
    if not shutil.which("Rscript"):
        return row("All possible models beside leaps", "skipped: R is not installed")
    frame = table(1000, 50)
    # With the strongest columns first, leaps takes seconds instead of minutes.
    strongest_first = mlr.Study(frame, target="y").fit().term_tests.f.sort_values(ascending=False).index
    frame = frame[[*strongest_first, "y"]].set_axis(frame.columns, axis=1)
    [theirs], by_bic, by_aic, r2 = in_r(frame, R_LEAPS)
    for criterion, terms in (("bic", by_bic), ("aic", by_aic)):
        seconds, found = ours(frame, "best", criterion=criterion, survey=False)
        assert found.subsets.proven and list(found.terms) == terms
        faster(f"Best by {criterion.upper()}, 1,000 × 50", seconds, "R leaps", float(theirs), at_least=20)
    seconds, found = ours(frame, "best", repeats=1)
    sizes = found.subsets.by_size.iloc[1:]
    np.testing.assert_allclose(sizes.r2[sizes.proven], np.array(r2, dtype=float)[sizes.proven], rtol=1e-9)
    job = f"The best, the runners-up and each size ({sizes.proven.sum()} of 50 proven)"
    return faster(job, seconds, "R leaps", float(theirs))


def reach() -> None:
    for terms in (80, 100, 150):
        for criterion in ("bic", "aic") if terms <= 100 else ("bic",):
            runs = [ours(table(1000, terms, seed), "best", 1, criterion=criterion, survey=False) for seed in range(5)]
            proven, slowest = sum(found.subsets.proven for _, found in runs), max(seconds for seconds, _ in runs)
            job = f"Best by {criterion.upper()}, 1,000 × {terms}"
            row(job, f"proven on {proven} of {len(runs)} tables", "", f"slowest {duration(slowest)}", "")


if __name__ == "__main__":
    parts = {"backward": backward, "leaps": leaps, "reach": reach}
    for name in sys.argv[1:] or parts:
        parts[name]()
