"""Scripts of models with absorbed effects or two-way clusters, and one script for several models."""

import os
import runpy
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.base.errors import ChoiceError
from tests.exports import kinds_of_model

RSCRIPT = os.environ.get("MLR_FIXEST_RSCRIPT", "Rscript")
"""An Rscript that has fixest, which Debian does not package."""
RUN = """source("all.R"); for (at in seq_along(models))
    write.csv(unclass(models[[at]]$results)[, 1:4, drop = FALSE], paste0(at, ".out"), row.names = FALSE)"""


@cache
def panel():
    random = np.random.default_rng(3)
    firm, year = np.divmod(np.arange(480), 12)
    frame = pd.DataFrame({"firm": [f"f{each}" for each in firm], "year": 2000 + year, "day": np.arange(480)})
    frame["sector"] = [f"s{each // 4}" for each in firm]
    frame["era"] = [f"e{each % 3 + 3 * (own >= 20)}" for each, own in zip(year, firm, strict=True)]
    frame["x"] = random.normal(size=480) + firm / 20
    frame["R&D spend"] = random.uniform(1, 9, 480)
    frame["huge"] = 1e7 + random.normal(size=480)
    frame["kind"] = random.choice(["a", "b", "=c"], 480)
    frame["treat"] = (firm % 2).astype(float)
    frame["post"] = (year > 5).astype(float)
    frame["w"] = random.uniform(0.5, 2, 480)
    shocks = random.normal(size=40)[firm] * frame.x + random.normal(size=12)[year] * frame.x
    frame["y"] = 50 + frame.x + frame.treat * frame.post + shocks + random.normal(size=480)
    return frame.sample(430, random_state=0).reset_index(drop=True)


ABSORBED = {
    "classical": ("y ~ x + kind | firm", {}),
    "two effects": ("log(y) ~ x * log(`R&D spend`) + I(x^2) | firm + year", {"se": "hc1"}),
    "clustered": ("y ~ x + scale(`R&D spend`) | firm + year", {"cluster": "firm", "weights": "w"}),
    "two-way": ("y ~ x | firm + year", {"cluster": ["firm", "year"]}),
    "by sector": ("y ~ x + I(x > 1) | firm + sector + year", {"cluster": "sector"}),
    "did": ("y ~ treat * post | firm + year", {"cluster": "firm"}),
    "event study": ("y ~ treat * C(year) | firm + year", {"cluster": "firm"}),
    "curves": ("y ~ ns(x, 2) * treat + scale(w) + C(post) | firm", {}),
    "hc0": ("y ~ x | firm", {"se": "hc0"}),
    "hc2": ("y ~ x + kind | firm + sector", {"se": "hc2"}),
    "hc3": ("y ~ x + kind | firm", {"se": "hc3", "weights": "w"}),
    "hac": ("y ~ x + kind | year", {"se": "hac", "order": "day", "lags": 3}),
    "overlapping": ("y ~ x | firm + era", {"weights": "w"}),
    "overlapping, hc1": ("y ~ x | firm + era", {"se": "hc1"}),
    "overlapping, clustered": ("y ~ x | firm + era", {"cluster": "firm"}),
    "overlapping, two-way": ("y ~ x | firm + era", {"cluster": ["firm", "year"]}),
    "huge": ("y ~ x + huge | firm", {"where": "year > 2001"}),
}
PLAIN = {
    "pooled": ("y ~ x + kind", {}),
    "pooled, two-way": ("y ~ x", {"cluster": ["firm", "year"], "weights": "w"}),
    "huge, two-way": ("y ~ x + huge", {"cluster": ["firm", "year"]}),
}


def compared(kinds):
    models = {name: mlr.Study(panel(), formula=formula, **options).fit() for name, (formula, options) in kinds.items()}
    return mlr.compare(models, same_rows=False)


def figures_of(result):
    """Estimates, errors and p-values from whatever a Python script keeps of a model."""
    if isinstance(result, pd.DataFrame):
        return result[["Estimate", "Std. Error", "Pr(>|t|)"]].to_numpy()
    if hasattr(result, "params"):
        return np.column_stack([result.params, result.bse, result.pvalues])
    return np.column_stack([result.effect, np.ravel(result.sd), np.ravel(result.pvalue)])


def assert_same(theirs, model, name):
    ours = model.coefficients[["estimate", "se", "p"]].to_numpy()
    theirs, ours = (figures[figures[:, 0].argsort()] for figures in (theirs, ours))
    np.testing.assert_allclose(np.where(np.isnan(ours), np.nan, theirs), ours, rtol=1e-5, atol=1e-9, err_msg=name)


def assert_python_agrees(comparison, folder):
    found = runpy.run_path(str(comparison.save(folder / "all.py")))["models"]
    assert list(found) == list(comparison.models)
    for name, model in comparison.models.items():
        assert_same(figures_of(found[name]), model, name)


def assert_r_agrees(comparison, folder, program="Rscript"):
    comparison.save(folder / "all.R")
    done = subprocess.run([program, "-e", RUN], cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    for place, (name, model) in enumerate(comparison.models.items(), 1):
        assert_same(pd.read_csv(folder / f"{place}.out").dropna().to_numpy()[:, [0, 1, 3]], model, name)


def awkward_models():
    kinds = ["awkward", "transforms"]
    return mlr.compare({f'"{kind}"\n{{x}}': kinds_of_model.model_of(kind) for kind in kinds}, same_rows=False)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_pyfixest_reproduces_every_model(tmp_path):
    assert_python_agrees(compared(ABSORBED | PLAIN), tmp_path)


if "MLR_FIXEST_RSCRIPT" in os.environ:

    def test_fixest_reproduces_every_model(tmp_path):
        assert_r_agrees(compared(ABSORBED), tmp_path, RSCRIPT)


def test_python_reproduces_models_without_effects(tmp_path):
    assert_python_agrees(compared(PLAIN), tmp_path)
    assert_python_agrees(awkward_models(), tmp_path)


@pytest.mark.needs("Rscript")
def test_r_reproduces_models_without_effects(tmp_path):
    assert_r_agrees(compared(PLAIN), tmp_path)
    assert_r_agrees(awkward_models(), tmp_path)


def test_the_r_script_calls_feols_as_an_economist_would():
    script = mlr.Report(compared({"a": ABSORBED["two-way"]}).models["a"]).files("a.R")["a.R"].decode()
    assert "Needs R with the package fixest." in script
    assert "formula <- y ~ x | firm + year\nfit <- fixest::feols(formula, data, vcov = ~firm + year" in script


def test_models_of_the_same_rows_share_one_table(tmp_path):
    panel().to_csv(data := tmp_path / "firms.csv", index=False)
    formulas = ["--formula", "y ~ x", "--formula", "y ~ x + kind | firm"]
    assert main(["compare", str(data), *formulas, "--cluster", "firm", "--out", str(tmp_path / "all.R")]) == 0
    [table] = tmp_path.glob("cleaned-*.csv")
    assert sorted(pd.read_csv(table)) == ["firm", "kind", "source row", "x", "y"]


def test_a_model_without_a_script_is_named():
    study = mlr.Study(panel(), formula="y ~ x - 1")
    with pytest.raises(ChoiceError, match=r"Empty: .* nothing to fit"):
        mlr.compare({"Full": study.fit(), "Empty": study.fit([])}).files("all.R")


def series():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"month": pd.date_range("2010-01-01", periods=90, freq="MS"), "tv": random.uniform(1, 9, 90)})
    return frame.assign(price=random.uniform(1, 9, 90), y=50 + frame.tv + random.normal(size=90))


def in_time():
    formulas = [
        "y ~ trend(month) + season(month) + adstock(tv, 0.5)",
        "y ~ fourier(month, 2) * tv + log(lag(y, 2)) + diff(price) + I(lag(price) > 5)",
    ]
    return mlr.compare({formula: mlr.Study(series(), formula=formula).model for formula in formulas}, same_rows=False)


def test_python_reproduces_time_terms(tmp_path):
    assert_python_agrees(in_time(), tmp_path)


@pytest.mark.needs("Rscript")
def test_r_reproduces_time_terms(tmp_path):
    assert_r_agrees(in_time(), tmp_path)


def test_serial_errors_are_refused():
    with pytest.raises(ChoiceError, match="serial errors"):
        mlr.Report(mlr.Study(series(), formula="y ~ tv", serial="ar1")).files("a.R")
