"""The whole report card at 1,000,000 × 50, beside one statsmodels fit: `python benchmarks/checks.py`."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from timing import best_of, within

from mlr_core.checks import equal_variance_of, report_card
from mlr_core.study import Study

ROWS, COLUMNS = 1_000_000, 50

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    predictors = pd.DataFrame(rng.normal(size=(COLUMNS, ROWS)).T).add_prefix("x")
    target = predictors @ rng.normal(size=COLUMNS) + rng.normal(size=ROWS)
    study = Study(predictors.assign(y=target), "y")
    fit = study.fitter.fit  # a new Model each time, so that nothing is remembered

    theirs, _ = best_of(2, lambda: sm.OLS(target, sm.add_constant(predictors)).fit().pvalues)
    for job, work in (("Report card", report_card), ("Equal variance alone", equal_variance_of)):
        ours, _ = best_of(3, lambda work=work: work(fit()))
        within(f"{job}, {ROWS:,} × {COLUMNS}", ours, "one statsmodels fit", theirs, at_most=1)
