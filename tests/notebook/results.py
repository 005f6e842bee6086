"""One of every kind of public object, from data whose names and levels try to be markup."""

from functools import cache

import numpy as np
import pandas as pd

import mlr_core as mlr
from mlr_core import samples, validation

TRAP = "<script>$x$\x1b[31m"
X, GROUP, Y = f"x{TRAP}", f"g{TRAP}", f"y{TRAP}"
LEVELS = [f"a{TRAP}", "b", "c"]


def frame(family="linear", rows=150):
    random = np.random.default_rng(1)
    x = random.normal(size=rows)
    m = x + random.normal(size=rows)
    group = random.choice(LEVELS, rows)
    y = 10 + x + 0.5 * m + (group == "b") + random.normal(size=rows)
    if family == "logistic":
        y = np.where(y + random.logistic(size=rows) > 10.5, f"yes{TRAP}", "no")
    return pd.DataFrame({X: x, "m": m, GROUP: group, "noise": random.normal(size=rows), Y: y})


@cache
def study(family="linear"):
    table = mlr.read(frame(family), name=f"file{TRAP}")
    return mlr.Study(table, Y, blocks=[[GROUP], [X, "m", "noise"]], test_size=0.2)


@cache
def series_model():
    formula = "Sales ~ trend(Week) + fourier(Week, 1) + Price + adstock(TV, 0.7)"
    return mlr.Study(samples.weekly_sales(), formula=formula).fit()


RESULTS = {
    "table": lambda study: study.table,
    "study": lambda study: study,
    "description": lambda study: study.describe(by=GROUP),
    "model": lambda study: study.model,
    "summary": lambda study: study.model.summary(),
    "figures of fit": lambda study: study.model.fit,
    "prediction error": lambda study: study.model.prediction_error,
    "holdout": lambda study: study.holdout(),
    "card": lambda study: mlr.report_card(study.model),
    "selection": lambda study: study.select("backward"),
    "comparison": lambda study: mlr.compare({f"Base{TRAP}": study.fit([GROUP]), "Full": study.model}),
    "means": lambda study: study.model.means(GROUP),
    "slopes": lambda study: study.model.slopes(X, by=GROUP),
    "test": lambda study: study.model.test(f"`{X}` = m"),
    "difference": lambda study: study.model.difference({X: 0}, {X: 1}),
    "solved": lambda study: study.model.solve(maximize=True, vary=[X, GROUP]),
    "blocks": lambda study: study.model.blocks,
    "cross-validation": mlr.cross_validate,
    "stability": lambda study: validation.stability(study, resamples=10),
    "noise": lambda study: validation.noise_baseline(study, shuffles=10),
    "confirmation": validation.confirm,
    "sensitivity": validation.sensitivity,
}
LINEAR_RESULTS = {
    "best subsets": lambda study: study.select("best"),
    "lasso": lambda study: study.select("lasso"),
    "automatic": lambda study: study.select("auto"),
    "validation": mlr.validate,
    "gap": lambda study: study.model.gap(GROUP),
    "mediation": lambda study: study.mediation(X, ["m"], resamples=1000),
    "back-test": lambda _: series_model().back_test(26),
}
CASES = [
    *((family, name) for family in ("linear", "logistic") for name in RESULTS),
    *(("linear", name) for name in LINEAR_RESULTS),
]


@cache
def result(family, name):
    return (RESULTS | LINEAR_RESULTS)[name](study(family))
