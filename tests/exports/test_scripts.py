import ast
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mlr_core.base.errors import ChoiceError
from mlr_core.exports.scripts import ScriptTable, python_script, r_script, script_files
from tests.exports.kinds_of_model import KINDS, NAMES, model_of, study, yes_no

needs_r = pytest.mark.needs("Rscript")
RUN_ALL = """
for (file in list.files(pattern = "[.]R$")) {
    found <- new.env()
    try({
        source(file, found)
        write.csv(unclass(found$results)[, 1:4, drop = FALSE], paste0(file, ".out"), row.names = FALSE)
    })
}
"""


def assert_same_where_stated(theirs, ours, kind):
    """A logistic model's errors come from its last step, which costs a small p-value some digits."""
    tolerance = 5e-5 if kind.startswith("logistic") else 1e-6
    np.testing.assert_allclose(np.where(np.isnan(ours), np.nan, theirs), ours, rtol=tolerance, atol=1e-12)


def test_a_script_warns_of_the_figures_that_are_withheld():
    assert "# Ignore the errors and p-values of “treated”" in r_script(ScriptTable(model_of("one_treated_cluster")))


def written(kind, folder, write, ending):
    table = ScriptTable(model_of(kind))
    (folder / table.file_name).write_bytes(table.csv)
    (script := folder / f"{kind}{ending}").write_text(write(table), encoding="utf-8")
    return script


@pytest.mark.parametrize("kind", KINDS)
def test_python_reproduces_the_table(kind, tmp_path, capsys):
    found = runpy.run_path(str(written(kind, tmp_path, python_script, ".py")))
    theirs = found.get("results") or found["fit"].t_test(np.eye(found["X"].shape[1]))
    ours = model_of(kind).coefficients
    assert list(found["X"]) == list(ours.index)
    figures = np.column_stack([theirs.effect, np.ravel(theirs.sd), np.ravel(theirs.pvalue)])
    assert_same_where_stated(figures, ours[["estimate", "se", "p"]].to_numpy(), kind)
    assert "std err" in capsys.readouterr().out


@pytest.fixture(scope="module")
def run_by_r(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    for kind in KINDS:
        written(kind, folder, r_script, ".R")
    done = subprocess.run(["Rscript", "-e", RUN_ALL], cwd=folder, capture_output=True, text=True, errors="replace")
    return folder, done.stderr


@needs_r
@pytest.mark.parametrize("kind", KINDS)
def test_r_reproduces_the_table(kind, run_by_r):
    folder, errors = run_by_r
    assert (folder / f"{kind}.R.out").exists(), errors
    theirs = pd.read_csv(folder / f"{kind}.R.out").dropna().to_numpy()
    ours = model_of(kind).coefficients.to_numpy()[:, :4]
    # R may order the columns of an interaction differently.
    assert_same_where_stated(theirs[theirs[:, 0].argsort()], ours[ours[:, 0].argsort()], kind)


@needs_r
def test_r_finds_its_table_from_another_folder_and_in_the_c_locale(tmp_path, monkeypatch):
    (folder := tmp_path / "my files").mkdir()
    monkeypatch.setenv("LC_ALL", "C")
    script = written("awkward", folder, r_script, ".R")
    done = subprocess.run(["Rscript", script], cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert f"on {model_of('awkward').fit.df_residual} degrees of freedom" in done.stdout, done.stderr


def test_python_needs_only_pandas_and_statsmodels():
    tree = ast.parse(python_script(ScriptTable(model_of("transforms"))))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {(getattr(node, "module", None) or node.names[0].name).split(".")[0] for node in imports}
    assert modules - sys.stdlib_module_names == {"numpy", "pandas", "statsmodels"}


@pytest.mark.parametrize("write", [python_script, r_script])
def test_a_script_is_short_and_says_what_it_shows(write):
    model = study("y ~ x + z + g", se="hc3").select("backward").model
    script = write(ScriptTable(model))
    assert "optimistic" in script
    assert "robust (HC3)" in script
    assert len(script.splitlines()) < 30


def test_the_table_holds_only_the_models_columns_and_rows_in_use():
    model = study("y ~ x + z", exclude_rows=[2]).fit(["x"])
    table = ScriptTable(model).frame
    assert list(table) == ["y", "x", "source row"]
    assert table["source row"].tolist()[:2] == [1, 3]


def test_no_cell_of_the_table_is_a_formula():
    table = ScriptTable(model_of("awkward"))
    assert b'"=' not in table.csv
    assert table.frame[NAMES[2]].nunique() == len(model_of("awkward").design.input_of[NAMES[2]].choices)


def test_an_empty_model_is_refused():
    with pytest.raises(ChoiceError, match="nothing to fit"):
        ScriptTable(study("y ~ x - 1").fit([]))


def test_one_script_fits_several_logistic_models(tmp_path):
    models = {"Small": yes_no("churn ~ x").model, "Large": yes_no("churn ~ x + g", se="hc1").model}
    for name, content in script_files(models, "both.py", ".py").items():
        (tmp_path / name).write_bytes(content)
    found = runpy.run_path(str(tmp_path / "both.py"))["models"]
    for name, model in models.items():
        np.testing.assert_allclose(found[name].effect, model.estimates, rtol=1e-6)
