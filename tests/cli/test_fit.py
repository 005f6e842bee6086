import json
import subprocess
import sys

import pytest
import statsmodels.formula.api as smf

from mlr_app.cli import main
from tests.tables import mixed

FRAME = mixed()[["a", "b", "c", "g", "y"]]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("t.csv", index=False)


@pytest.fixture
def fit(capsys):
    def run(*words):
        assert main(["fit", *words, "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run


def test_the_json_has_the_numbers_of_statsmodels(fit):
    result = fit("t.csv", "--target", "y", "--terms", "a", "g", "--reference", "g=south", "--exclude-rows", "2", "5")
    oracle = smf.ols("y ~ a + C(g, Treatment('south'))", FRAME.drop([1, 4])).fit()
    assert [each["name"] for each in result["coefficients"]] == ["Intercept", "a", "g[east]", "g[north]"]
    assert [each["p"] for each in result["coefficients"]] == pytest.approx(oracle.pvalues.iloc[[0, 3, 1, 2]].tolist())
    assert result["fit"]["r2"] == pytest.approx(oracle.rsquared)
    assert result["rows"]["dropped"] == [{"row": row, "reason": "excluded by hand"} for row in (2, 5)]
    assert (result["steps"], result["holdout"], result["validation"], result["optimistic"]) == ([], None, None, False)
    assert len(result["checks"]) == 6


def test_a_number_that_does_not_exist_is_null(fit):
    FRAME.eval("y = 2 * a").to_csv("t.csv", index=False)
    slope = fit("t.csv", "--formula", "y ~ a")["coefficients"][1]
    assert (slope["estimate"], slope["p"]) == (pytest.approx(2), None)


def test_a_search_is_marked_optimistic_and_can_be_run_again(fit, capsys):
    result = fit("t.csv", "--target", "y", "--select", "backward", "--save", "m.json")
    assert ([step["term"] for step in result["steps"]], result["optimistic"]) == (["c"], True)
    mixed(200, seed=1).assign(y=lambda rows: rows.y + rows.c)[FRAME.columns].to_csv("next.csv", index=False)
    assert fit("next.csv", "--recipe", "m.json")["terms"] == ["a", "b", "c", "g"]
    assert main(["fit", "t.csv", "--target", "y", "--select", "backward"]) == 0
    printed = capsys.readouterr().out
    assert "Removed “c”" in printed
    assert "p (optimistic)" in printed


def test_blocks_give_the_same_coefficients_and_say_what_they_cannot_check(fit):
    whole, blocks = (fit("t.csv", "--target", "y", flag) for flag in ("--no-blocks", "--blocks"))
    assert blocks["coefficients"] == [pytest.approx(each) for each in whole["coefficients"]]
    assert {each["name"]: each["verdict"] for each in blocks["checks"]}["normality"] == "unknown"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("t.csv", "--target COLUMN"),
        ("absent.csv --target y", "absent.csv"),
        ("t.csv --target yy", "did you mean “y”"),
        ("t.csv --tagret y", "--target"),
        ("t.csv --target y --se hc9", "hc3"),
        ("t.csv --target y --formula y~a", "one or the other"),
        ("t.csv --target y --keep a", "add --select"),
        ("t.csv --target y --lags 2", "--se hac"),
        ("t.csv --target y --reference g", "COLUMN=LEVEL"),
        ("t.csv --target y --alpha 5", "alpha cannot be 5"),
        ("t.csv --target y --save t.csv", "overwrite"),
        ("t.csv --target y --save nowhere/m.json", "Cannot write"),
        ("t.csv --recipe m.json --missing mean", "leave out --missing"),
        ("t.csv --target y --blocks --missing median", "block by block"),
    ],
)
def test_a_refusal_is_one_sentence_and_nothing_else(words, said, capsys):
    assert main(["fit", *words.split()]) == 2
    printed = capsys.readouterr()
    assert said in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)


@pytest.mark.parametrize("code", ["from mlr_app.cli import main; main(['--help'])", "from mlr_core import Study, read"])
def test_starting_loads_no_heavy_library(code):
    listing = f"{code}; import sys; print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True).stderr.split()
    assert "mlr_core" in loaded
    assert {"statsmodels", "sklearn", "streamlit", "plotly", "dask"}.isdisjoint(loaded)
    assert {"mlr_core.analysis.selection", "mlr_core.analysis.advice", "mlr_core.validation"}.isdisjoint(loaded)
