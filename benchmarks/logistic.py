"""A yes/no target from a DataFrame to p-values, and a switch, beside glum, scikit-learn and statsmodels.

Times are the processor's, summed over threads, so more cores favour nobody. Set `OMP_NUM_THREADS=1`, or the peers are
charged for threads that only wait.
"""

import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import mlr_core as mlr
from benchmarks.timing import best_of, duration, faster, row

ROWS, COLUMNS = 1_000_000, 20
cpu_time = partial(best_of, clock=time.process_time)


def table(rows: int) -> pd.DataFrame:
    """Predictors correlated 0.2, with effects of all sizes. About a third of the rows have the event."""
    random = np.random.default_rng(0)
    x = random.normal(size=(COLUMNS, rows)) + 0.5 * random.normal(size=rows)
    chance = expit(-1 + 0.25 * random.normal(size=COLUMNS) @ x)
    return pd.DataFrame(x.T + 10).add_prefix("x").assign(y=1 * (random.random(rows) < chance))


def by_statsmodels(x: pd.DataFrame, y: pd.Series) -> pd.Series:
    fit = sm.Logit(y, sm.add_constant(x)).fit(disp=False)
    return fit.params / fit.bse


def by_glum(x: pd.DataFrame, y: pd.Series, tests: bool = True) -> object:
    from glum import GeneralizedLinearRegressor

    fit = GeneralizedLinearRegressor(family="binomial", alpha=0).fit(x, y)
    return fit.coef_table(x, y, robust=False, dispersion=1.0) if tests else fit


def peers() -> dict[str, Callable[[pd.DataFrame, pd.Series], object]]:
    with_glum = {"glum": by_glum, "glum (no p-values)": partial(by_glum, tests=False)} if find_spec("glum") else {}
    scikit_learn = LogisticRegression(C=np.inf, solver="newton-cholesky")
    return with_glum | {"scikit-learn (no p-values)": scikit_learn.fit, "statsmodels": by_statsmodels}


def mean_switch(frame: pd.DataFrame) -> float:
    """The mean time to switch each term off in turn, with the model's tests."""

    def switch_each(study: mlr.Study) -> list[pd.DataFrame]:
        return [study.with_recipe(study.switched(name, False)).model.coefficients for name in study.model.terms]

    times = []
    for _ in range(2):
        study = mlr.Study(frame, target="y")
        study.fit()
        times.append(cpu_time(1, partial(switch_each, study))[0] / COLUMNS)
    return min(times)


def main() -> None:
    frame = table(ROWS)
    x = frame.drop(columns="y")
    fit, coefficients = cpu_time(7, lambda: mlr.Study(frame, target="y").fit().coefficients)
    assert_allclose(coefficients.t, by_statsmodels(x, frame.y), rtol=1e-5)
    switch = mean_switch(frame)
    for name, peer in peers().items():
        faster("Yes/no: DataFrame to p-values, 1M × 20", fit, name, cpu_time(3, partial(peer, x, frame.y))[0], 2.5)
        refit, _ = cpu_time(3, partial(peer, x.iloc[:, 1:], frame.y))
        faster("Yes/no: a switch, 1M × 20", switch, f"a refit by {name}", refit, 5)
    row("Yes/no: a switch, 10,000 × 20", duration(mean_switch(table(10_000))), "", "", "")


if __name__ == "__main__":
    main()
