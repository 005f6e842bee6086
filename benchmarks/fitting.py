"""From a DataFrame to p-values, and a toggle, beside statsmodels, scikit-learn and R."""

import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

import mlr_core as mlr
from benchmarks.timing import best_of, faster, megabytes, row, within

ROWS, COLUMNS = 1_000_000, 50
HEAVY = ("statsmodels", "sklearn", "streamlit", "plotly")


def table(rows: int, categories: int = 0) -> pd.DataFrame:
    """Predictors correlated 0.2, with effects small enough that p-values can be compared."""
    random = np.random.default_rng(0)
    x = random.normal(size=(COLUMNS, rows)) + 0.5 * random.normal(size=rows)
    frame = pd.DataFrame(x.T + 10).add_prefix("x")
    levels = np.array([f"level {number:02}" for number in range(20)])
    for number in range(categories):
        frame[f"c{number}"] = levels[random.integers(20, size=rows)]
    return frame.assign(y=random.normal(size=COLUMNS) @ x / np.sqrt(rows) + random.normal(size=rows))


def p_values(frame: pd.DataFrame) -> pd.Series:
    return mlr.Study(frame, target="y").fit().coefficients.p


def statsmodels_p_values(frame: pd.DataFrame, terms: list[str]) -> pd.Series:
    return sm.OLS(frame.y, sm.add_constant(frame[terms])).fit().pvalues


def r_lm(frame: pd.DataFrame) -> tuple[float, np.ndarray]:
    """Timed inside R, from its data frame."""
    script = f"""d <- as.data.frame(matrix(readBin("cells", "double", {frame.size}), {len(frame)}))
        seconds <- system.time(p <- coef(summary(lm(V{frame.shape[1]} ~ ., d)))[, 4])[["elapsed"]]
        cat(sprintf("%.17g", c(seconds, p)))"""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_numpy().T.tofile(Path(folder, "cells"))
        seconds, *p = map(float, subprocess.check_output(["Rscript", "-"], input=script.encode(), cwd=folder).split())
    return seconds, np.array(p)


def peak_memory(job: str, frame: pd.DataFrame) -> None:
    """The table, plus the most that NumPy and Arrow held beside it during the fit."""
    import pyarrow as pa

    pool, usual = pa.proxy_memory_pool(pa.default_memory_pool()), pa.default_memory_pool()
    pa.set_memory_pool(pool)
    tracemalloc.start()
    p_values(frame)
    extra = tracemalloc.get_traced_memory()[1] + pool.max_memory()
    tracemalloc.stop()
    pa.set_memory_pool(usual)
    POOLS.append(pool)
    size = frame.memory_usage(deep=True).sum()
    within(job, size + extra, "the table", size, 1.5, show=megabytes)


POOLS: list[object] = []
"""A pool must outlive whatever was allocated from it."""


def numbers() -> None:
    frame, job = table(ROWS), "DataFrame to p-values, 1M × 50"
    terms = list(frame.columns[:-1])
    ours, p = best_of(7, lambda: p_values(frame))
    theirs, expected = best_of(2, lambda: statsmodels_p_values(frame, terms))
    assert_allclose(p, expected, rtol=1e-6)
    faster(job, ours, "statsmodels", theirs, 20)

    study = mlr.Study(frame, target="y")
    theirs, peer = best_of(3, lambda: LinearRegression().fit(frame[terms], frame.y))
    assert_allclose(study.fit().coefficients.estimate.iloc[1:], peer.coef_, rtol=1e-6)
    faster(job, ours, "scikit-learn (no p-values)", theirs, 5)
    if shutil.which("Rscript"):
        theirs, expected = r_lm(frame)
        assert_allclose(p, expected, rtol=1e-6)
        faster(job, ours, "R `lm`", theirs)
    matrix = np.column_stack([np.ones(ROWS), frame])
    within(job, ours, "a bare `A.T @ A`", best_of(7, lambda: matrix.T @ matrix)[0], 1.6)

    toggle, p = best_of(50, lambda: study.fit(terms[1:]).coefficients.p)
    theirs, expected = best_of(1, lambda: statsmodels_p_values(frame, terms[1:]))
    assert_allclose(p, expected, rtol=1e-6)
    faster("A toggle, 1M × 50", toggle, "statsmodels' refit", theirs, 1000)
    peak_memory("Peak memory, 1M × 50", frame)

    tenth = table(ROWS // 10)
    within("Ten times the rows: 1M", ours, "100,000", best_of(7, lambda: p_values(tenth))[0], 12)


def categories() -> None:
    frame, job = table(ROWS, categories=10), "The same plus 10 categories of 20 levels"
    ours, p = best_of(3, lambda: p_values(frame))
    theirs, expected = best_of(1, lambda: smf.ols("y ~ " + " + ".join(frame.columns[:-1]), frame).fit().pvalues)
    assert_allclose(p, expected.rename(lambda name: name.replace("[T.", "["))[p.index], rtol=1e-6)
    faster(job, ours, "statsmodels' formulas", theirs, 20)
    peak_memory("Peak memory with the categories", frame)


def imports() -> None:
    for job, code in (
        ("`import mlr_core`", "import mlr_core; mlr_core.Study"),
        ("`regress --help`", "from mlr_app.cli import main; main(['--help'])"),
    ):
        listing = f"{code}; import sys; print(*(name for name in {HEAVY} if name in sys.modules), file=sys.stderr)"
        loaded = subprocess.run(
            [sys.executable, "-c", listing], capture_output=True, text=True, check=True
        ).stderr.strip()
        row(
            job,
            f"loads {loaded or 'none'}",
            "of " + ", ".join(HEAVY),
            "",
            f"target none: {'MISSED' if loaded else 'met'}",
        )


def main() -> None:
    numbers()
    categories()
    imports()


if __name__ == "__main__":
    main()
