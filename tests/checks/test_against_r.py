import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mlr_core import report_card
from mlr_core.analysis.study import Study
from mlr_core.model.checks.normality import shapiro_wilk

pytestmark = pytest.mark.needs("Rscript")
CASES = [
    ("y ~ a + b + g", "-"),
    ("y ~ a + b + g", "w"),
    ("log(y) ~ a + I(a^2) + b * g", "-"),
    ("y ~ a + b - 1", "-"),
    ("y ~ a + b - 1", "w"),
    ("y ~ a - 1", "-"),
    ("y ~ g + a - 1", "-"),
]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(3)
    a, b, w = rng.uniform(1, 9, 90), rng.normal(50, 4, 90), rng.uniform(0.2, 30, 90)
    frame = pd.DataFrame({"a": a, "b": b + a, "g": rng.choice(list("pqr"), 90), "w": w})
    frame["y"] = 40 + a + 0.1 * a**2 + b + rng.normal(size=90) * a
    frame.loc[[4, 17], "y"] = np.nan
    return frame


@pytest.fixture(scope="module")
def from_r(data, tmp_path_factory):
    data.to_csv(path := tmp_path_factory.mktemp("r") / "data.csv", index=False)
    command = ["Rscript", Path(__file__).with_name("reference.R"), path, *(word for case in CASES for word in case)]
    run = subprocess.run(command, capture_output=True, text=True)
    assert not run.returncode, run.stderr
    return dict(zip(CASES, json.loads(run.stdout), strict=True))


@pytest.mark.parametrize(("formula", "weights"), CASES)
def test_every_statistic_is_rs(data, from_r, formula, weights):
    model = Study(data, formula=formula, weights=None if weights == "-" else weights).model
    card, expected = report_card(model), from_r[formula, weights]
    for key, figures in expected["tests"].items():
        assert (card.tests[key].statistic, card.tests[key].p) == pytest.approx(figures, rel=1e-6), key
    assert card.tests["durbin_watson"].statistic == pytest.approx(expected["durbin_watson"][0])
    for name in ("cooks_d", "leverage", "studentized"):
        np.testing.assert_allclose(getattr(card.influence, name), expected[name], rtol=1e-7)
    np.testing.assert_allclose(card.influence.dfbetas(), expected["dfbetas"], atol=1e-9)
    if expected["gvif"]:
        np.testing.assert_allclose(model.term_tests.gvif, expected["gvif"], rtol=1e-7)


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 200, 5000])
def test_shapiro_wilk_is_scipys_in_every_range(n):
    values = np.sort(np.random.default_rng(n).gamma(30, size=n))
    ours, theirs = shapiro_wilk(values), stats.shapiro(values)
    assert ours.statistic == pytest.approx(theirs.statistic, rel=1e-7)
    assert ours.p == pytest.approx(theirs.pvalue, rel=1e-3)
