"""What three categories of 50 levels add to each job on a million rows of 20 numbers; other jobs with many levels."""

import importlib.util
from functools import partial

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import mlr_core as mlr
from benchmarks.timing import best_of, faster, row, within

ROWS = 1_000_000


def table(rows: int = ROWS, columns: int = 20, categories: int = 3, levels: int = 50) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(columns, rows)).T + 5).add_prefix("x")
    names = np.array([f"level {number:03}" for number in range(levels)])
    for number in range(categories):
        frame[f"c{number}"] = names[random.integers(levels, size=rows)]
    return frame.assign(y=frame.x0 + random.normal(size=rows))


def under_hc3(study: mlr.Study) -> pd.DataFrame:
    return study.with_recipe(study.recipe.with_modelling(se="hc3")).fit(study.terms[1:]).coefficients


JOBS = {
    "The fit": lambda study, frame: mlr.Study(frame, "y").fit().coefficients,
    "The checks": lambda study, frame: study.fit(study.terms).report_card,
    "Cross-validation": lambda study, frame: mlr.cross_validate(study, folds=10),
    "The lasso": lambda study, frame: study.select("lasso"),
    "A switch under HC3": lambda study, frame: under_hc3(study),
    "The HTML report": lambda study, frame: mlr.Report(study.fit(study.terms)).html(),
}


def has(peer: str) -> bool:
    if importlib.util.find_spec(peer) is None:
        row(f"Beside {peer}", "", "not installed", "", "")
    return importlib.util.find_spec(peer) is not None


def categories() -> None:
    frames = [table(), table(categories=0)]
    studies = [mlr.Study(frame, "y") for frame in frames]
    for job, work in JOBS.items():
        ours, plain = (best_of(4, partial(work, *each))[0] for each in zip(studies, frames, strict=True))
        within(f"{job}, with the categories", ours, "without", plain, None if "HC3" in job or "report" in job else 2.5)
    matrix = frames[1].to_numpy()
    ours = best_of(5, partial(JOBS["The fit"], None, frames[0]))[0]
    within("The fit with the categories", ours, "a bare `A.T @ A`", best_of(7, lambda: matrix.T @ matrix)[0], 7)
    if has("polars_ols"):
        import polars as pl
        import polars_ols  # noqa: F401  (it registers `least_squares`)

        numbers, columns = pl.from_pandas(frames[1]), list(frames[1].columns[:-1])
        fit = pl.col("y").least_squares.ols(*columns, add_intercept=True, mode="statistics")
        theirs, found = best_of(3, lambda: numbers.select(fit))
        ours, table_ = best_of(4, partial(JOBS["The fit"], None, frames[1]))
        assert_allclose(found.to_series()[0]["coefficients"][:-1], table_.estimate[1:], rtol=1e-5)
        faster("The fit, 1M × 20", ours, "polars-ols", theirs, 2)


def validation() -> None:
    """Ten times the columns or levels is a hundred times the cross-products."""
    for what, sizes in (
        ("300 columns", [table(3_000, columns, categories=0) for columns in (300, 30)]),
        ("450 levels", [table(10_000, 8, categories=1, levels=levels) for levels in (450, 45)]),
    ):
        large, small = (best_of(1, partial(mlr.validate, mlr.Study(frame, "y")))[0] for frame in sizes)
        within(f"Every validation, at {what}", large, "a tenth as many", small, 100)


def panel() -> None:
    random = np.random.default_rng(1)
    frame = table(columns=10, categories=0).assign(
        firm=random.integers(50_000, size=ROWS), year=random.integers(20, size=ROWS)
    )
    terms = [f"x{number}" for number in range(10)]
    formula, smaller = (f"y ~ {' + '.join(each)} | firm + year" for each in (terms, terms[1:]))
    ours, found = best_of(4, lambda: mlr.Study(frame, formula=formula, cluster="firm").fit().coefficients)
    study = mlr.Study(frame, formula=formula)
    switch = best_of(20, lambda: study.fit(terms[1:]).coefficients)[0]
    if has("pyfixest"):
        import pyfixest

        theirs, fit = best_of(3, lambda: pyfixest.feols(formula, frame, vcov={"CRV1": "firm"}))
        assert_allclose(found.se, fit.se(), rtol=1e-4)
        faster("A panel: 50,000 firms and 20 years, clustered", ours, "pyfixest", theirs, 2)
        faster(
            "A switch in it",
            switch,
            "pyfixest's refit",
            best_of(2, lambda: pyfixest.feols(smaller, frame, vcov="iid"))[0],
            100,
        )


if __name__ == "__main__":
    categories()
    validation()
    panel()
