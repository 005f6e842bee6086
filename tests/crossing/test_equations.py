"""Each spelling of the equation gives what `predict` gives, on the drawn models and on rows with faults in them."""

import runpy
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot

import mlr_core as mlr
from mlr_core import Report, Study
from mlr_core.data.capabilities import supports
from mlr_core.exports.equation import DIALECTS
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.scripts import python_script, r_script
from tests.crossing import test_routes, test_yes_no
from tests.equation.engines import assert_as_predicted, engine, in_calculators, in_r, with_faults  # noqa: F401

DRAWS = [("number", seed) for seed in test_routes.SEEDS]
DRAWS += [("yes_no", seed) for seed in test_routes.SEEDS[: len(test_routes.SEEDS) // 2]]
for_each_draw = pytest.mark.parametrize(("target", "seed"), DRAWS)


@cache
def drawn(target, seed):
    opened = (test_routes if target == "number" else test_yes_no).drawn(seed)
    inputs = [source.column for source in opened.model.own_design.inputs]
    return opened.model, with_faults(opened.table.frame[inputs], opened.model)


@for_each_draw
def test_an_engine_predicts_as_the_model_does(engine, target, seed):  # noqa: F811
    model, rows = drawn(target, seed)
    assert_as_predicted(engine(model, rows), model, rows)


@pytest.mark.needs("Rscript")
def test_r_predicts_as_the_model_does(tmp_path):
    cases = [drawn(*draw) for draw in DRAWS]
    for found, (model, rows) in zip(in_r(cases, tmp_path), cases, strict=True):
        assert_as_predicted(found, model, rows)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "seed"), DRAWS[::3])
def test_the_saved_model_gives_one_select_in_the_dialects_that_are_not_run(target, seed):
    model = mlr.load_model(model_bytes(drawn(target, seed)[0], allow_rare_rows=True))
    for name, dialect in DIALECTS.items():
        if not dialect.is_run:
            [query] = sqlglot.parse(model.to_sql("sales.rows", name, allow_rare_rows=True), dialect.sqlglot)
            assert isinstance(query, sqlglot.exp.Select)
            assert "predicted" in {alias.alias for alias in query.find_all(sqlglot.exp.Alias)}


def without_offsets(target):
    return {
        seed: drawn(kind, seed)
        for kind, seed in DRAWS
        if kind == target and supports("calculator", drawn(kind, seed)[0])
    }


def test_the_python_scripts_give_the_probabilities(tmp_path):
    for seed, (model, _) in without_offsets("yes_no").items():
        found = runpy.run_path(str(test_routes.write_script(seed, tmp_path, python_script, ".py", model)))
        np.testing.assert_allclose(found["probability"], model.rows.predicted, atol=1e-6)


@pytest.mark.needs("Rscript")
def test_the_r_scripts_give_the_probabilities(tmp_path):
    cases = without_offsets("yes_no")
    for seed, (model, _) in cases.items():
        test_routes.write_script(seed, tmp_path, r_script, ".R", model)
    run_all = """for (file in list.files(pattern = "[.]R$")) {
        source(file, found <- new.env())
        writeLines(format(found$probability, digits = 17), paste0(file, ".out"))
    }"""
    done = subprocess.run(["Rscript", "-e", run_all], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for seed, (model, _) in cases.items():
        np.testing.assert_allclose(np.loadtxt(tmp_path / f"{seed}.R.out"), model.rows.predicted, atol=1e-6)


def test_predict_bounded_takes_raw_rows(tmp_path):
    bounded = {seed: case for seed, case in without_offsets("number").items() if case[0].design.bounds}
    assert bounded
    for seed, (model, rows) in bounded.items():
        found = runpy.run_path(str(test_routes.write_script(seed, tmp_path, python_script, ".py")))
        assert_as_predicted(found["predict_bounded"](rows), model, rows)


@pytest.mark.needs("soffice")
def test_the_calculators_on_rows_with_faults(tmp_path):
    models = [*without_offsets("number").values(), *without_offsets("yes_no").values()][::3]
    cases = [(model, rows[-40:].sample(1, random_state=place)) for place, (model, rows) in enumerate(models)]
    for (model, row), sheet in zip(cases, in_calculators(cases, tmp_path), strict=True):
        found = [sheet[cell].value for cell in ("B4", "B6", "C6")]
        expected = model.predict(row)[["predicted", "mean_low", "mean_high"]].iloc[0]
        np.testing.assert_allclose([np.nan if each == "–" else each for each in found], expected, 1e-9, 1e-12)


@pytest.mark.filterwarnings("error:overflow")
def test_the_python_script_gives_no_warning_for_an_odds_ratio_beyond_any_number(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    rows = pd.DataFrame({"x": x / 1e5, "y": (x + random.logistic(size=200) > 0) * 1})
    script, _ = Report(Study(rows, "y")).save(tmp_path / "fit.py")
    monkeypatch.chdir(tmp_path)
    assert np.isinf(runpy.run_path(str(script))["odds"][1, 0])
