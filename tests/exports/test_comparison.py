import json

import numpy as np
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.base.errors import ChoiceError, DisclosureError
from mlr_core.exports import formats
from tests.exports.kinds_of_model import frame, study


def models(*formulas, **options):
    return {f"M{at}": study(formula, **options).model for at, formula in enumerate(formulas, 1)}


def rows_of(compared):
    return {name: list(cells) for name, *cells in compared.shown.rows if name}


def test_models_are_refitted_on_the_rows_they_share():
    compared = mlr.compare(models("y ~ x", "y ~ x + holed"))
    small, large = (
        mlr.Study(frame().dropna(subset="holed"), formula=each).model for each in ("y ~ x", "y ~ x + holed")
    )
    assert rows_of(compared)["N"] == ["106", "106"]
    np.testing.assert_allclose(compared.models["M1"].estimates, small.estimates)
    assert compared.changes.r2_change["M2"] == pytest.approx(large.fit.r2 - small.fit.r2)
    assert compared.changes.p["M2"] == pytest.approx(large.coefficients.p["holed"])
    assert "alone, “M1” has 120" in " ".join(compared.shown.notes)
    assert rows_of(mlr.compare(models("y ~ x", "y ~ x + holed"), same_rows=False))["N"] == ["120", "106"]


def test_no_fence_or_test_share_is_drawn_twice():
    own = {
        "A": study("y ~ x", test_size=0.2).model,
        "B": study("y ~ x + holed", outliers="iqr", fence_multiplier=0.5).model,
    }
    shared = own["A"].rows.numbers.intersection(own["B"].rows.numbers)
    assert all(each.rows.numbers.equals(shared) for each in mlr.compare(own).models.values())


def test_groups_and_other_tables_keep_their_own_rows():
    halves = {"Low": study("y ~ z", where="x < 5").model, "High": study("y ~ z", where="x >= 5").model}
    assert mlr.compare(halves).notes[0].code == "own_rows"
    tables = {"A": study("y ~ x").model, "B": mlr.Study(frame()[::-1][:50], formula="y ~ x").model}
    assert rows_of(mlr.compare(tables))["N"] == ["120", "50"]


def test_absorbed_effects_are_tested_as_their_dummies_would_be():
    absorbed, dummies = mlr.compare(models("y ~ x", "y ~ x | g")), mlr.compare(models("y ~ x", "y ~ x + g"))
    np.testing.assert_allclose(absorbed.changes, dummies.changes)
    assert rows_of(absorbed)["g fixed effects"] == ["No", "Yes"]


def test_many_levels_and_curves_are_one_row():
    rows = frame().assign(zip=[f"z{at % 12}" for at in range(120)])
    compared = mlr.compare({each: mlr.Study(rows, formula=each).model for each in ("y ~ z", "y ~ z + zip + ns(x, 3)")})
    assert list(rows_of(compared))[:5] == ["Intercept", "z", "zip", "x (spline, 3 df)", "N"]
    assert rows_of(compared)["zip"] == ["No", "Yes"]
    assert compared.chart.layout.yaxis.ticktext == ("z",)


def test_stars_and_intervals_come_from_the_errors_shown():
    compared = mlr.compare(models("y ~ x", se="hc3"), below="interval", standardised=True, style="apa")
    found = compared.models["M1"].coefficients.loc["x"]
    r = np.corrcoef(frame().x, frame().y)[0, 1]
    cells = [f"{found.estimate:.2f}***", f"[{found.low:.2f}, {found.high:.2f}]", f"β = {r:.2f}"]
    assert compared.shown.columns[1].texts[2:5] == cells
    assert (rows_of(compared)["R²"], rows_of(compared)["Standard errors"]) == ([f"{r * r:.2f}"[1:]], ["Robust (HC3)"])


@pytest.mark.parametrize("ending", formats.endings())
def test_a_table_that_would_give_a_row_away_is_refused(ending, tmp_path):
    compared = mlr.compare(models("y ~ x", "y ~ x + shop"))
    with pytest.raises(DisclosureError):
        compared.save(tmp_path / f"a{ending}")
    assert compared.save(tmp_path / f"a{ending}", allow_rare_rows=True).stat().st_size


@pytest.mark.parametrize(
    "call",
    [lambda: mlr.compare({}), lambda: mlr.compare([1]), lambda: mlr.compare(models("y ~ x"), labels={"xx": "X"})],
)
def test_a_wrong_call_is_refused(call):
    with pytest.raises(ChoiceError):
        call()


def test_the_command_gives_the_same_table_and_spares_the_data(tmp_path, capsys):
    frame()[["y", "x", "holed"]].to_csv(data := tmp_path / "data.csv", index=False)
    words = ["compare", str(data), "--formula", "y ~ x", "--formula", "y ~ x + holed", "--name", "M1", "--name", "M2"]
    assert main([*words, "--label", "x=Size", "--unit", "x=kg", "--out", str(tmp_path / "a.md"), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["models"][0]["rows"]["dropped_by_reason"] == {"not in every model": 14}
    mlr.compare(models("y ~ x", "y ~ x + holed"), labels={"x": "Size"}, units={"x": "kg"}).save(tmp_path / "b.md")
    assert (tmp_path / "a.md").read_text() == (tmp_path / "b.md").read_text()
    assert "Size (kg)" in (tmp_path / "a.md").read_text()
    assert [main([*words, "--out", str(data)]), main(words[:-2]), main(words)] == [2, 2, 0]


def test_an_interaction_has_one_row_and_one_test_however_its_parts_are_ordered():
    swapped, alike = (
        mlr.compare(models("y ~ x * z + ns(w, 3):x", larger, se="hc1"))
        for larger in ("y ~ ns(w, 3) * x + z:x + z + I(z^2)", "y ~ x * z + ns(w, 3):x + I(z^2)")
    )
    assert rows_of(swapped) == rows_of(alike) and swapped.changes.p.notna().all()
    first, second = rows_of(mlr.compare(models("y ~ x * z", "y ~ z * x")))["x × z"]
    assert first == second != ""
