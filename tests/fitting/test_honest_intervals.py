"""The interval for one case within groups, after a search and near zero, and what is said of it."""

import io
import json
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.base.errors import ModelFileError
from mlr_core.choices.recipe import Recipe
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.workbook import workbook_bytes
from mlr_core.model.printing import display
from mlr_core.project import File, OpenProject
from mlr_core.project.migration import from_format_1
from tests.exports.test_workbook import input_cells

FIGURES = ["predicted", "low", "high"]


def coverage(model, new):
    found = model.predict(new)
    return new.y.between(found.low, found.high)


def two_spreads(rows, seed, kinds=("calm", "wild")):
    random = np.random.default_rng(seed)
    x, wild = random.normal(size=rows), random.random(rows) < 0.25
    y = 3 * x + np.where(wild, 4, 1) * random.normal(size=rows)
    return pd.DataFrame({"x": x, "kind": np.where(wild, kinds[1], kinds[0]), "y": y})


def prices(rows=1000, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    return pd.DataFrame({"x": x, "y": np.exp(5 + x + 0.5 * random.normal(size=rows))})


@pytest.mark.parametrize("rows", [100, 800])
@pytest.mark.parametrize("kinds", [("calm", "wild"), ("z", "a"), (0, 1)])
def test_it_holds_in_each_group(rows, kinds):
    new = two_spreads(4000, 99, kinds)
    inside = sum(coverage(mlr.Study(two_spreads(rows, seed, kinds), "y").model, new) for seed in range(10)) / 10
    assert inside.groupby(new.kind).mean().between(0.91, 0.985).all()


def test_it_holds_along_a_number_that_does_not_move_the_prediction():
    def table(rows, seed):
        data = two_spreads(rows, seed).drop(columns="kind")
        random = np.random.default_rng(seed + 1)
        return data.assign(z=(z := random.uniform(0.3, 3, rows)), y=3 * data.x + z * random.normal(size=rows))

    new = table(6000, 99)
    inside = sum(coverage(mlr.Study(table(800, seed), "y").model, new) for seed in range(0, 10, 2)) / 5
    assert inside.groupby(pd.qcut(new.z, 4)).mean().between(0.92, 0.99).all()


def test_a_noisier_group_that_is_switched_off_is_named():
    study = mlr.Study(two_spreads(800, 0), "y")
    without = study.with_recipe(study.switched("kind", False)).model
    assert [note.column for note in without.prediction_notes if note.code == "other_groups"] == ["kind"]
    assert all(note.code != "other_groups" for note in study.model.prediction_notes)


def test_the_file_and_the_chance_follow_the_groups_and_a_small_level_has_no_factor():
    data = two_spreads(800, 0)
    data.loc[:7, "kind"] = "rare"
    model = mlr.Study(data, "y").model
    saved = mlr.load_model(model_bytes(model))
    pd.testing.assert_frame_equal(saved.predict(data), model.predict(data))
    for kind in ("calm", "wild"):
        high = model.predict({"x": 0, "kind": kind}).high[0]
        assert saved.chance({"x": 0, "kind": kind}, above=high) == pytest.approx(0.025)
    [factor] = model.calibration.factors
    assert factor.factors[factor.coding_in(model.design).levels.index("rare")] == 1
    assert "also depends on “kind”" in model.prediction_notes[0]


@pytest.mark.parametrize("damage", [{"variable": "other"}, {"factors": [1.0]}, {"factors": [1.0, -1.0]}])
def test_a_damaged_factor_is_refused(damage):
    content = json.loads(model_bytes(mlr.Study(two_spreads(800, 0), "y").model))
    content["calibration"]["factors"][0] |= damage
    with pytest.raises(ModelFileError, match="interval"):
        mlr.load_model(json.dumps(content).encode())


@pytest.mark.parametrize("method", ["backward", "forward", "best", "lasso", "auto"])
def test_it_allows_for_a_search(method):
    def coverages(seed):
        random = np.random.default_rng(seed)
        data = pd.DataFrame(random.normal(size=(1050, 30 if method != "best" else 20))).add_prefix("x")
        data["y"] = 0.5 * data.iloc[:, :4].sum(axis=1) + random.normal(size=1050)
        model = mlr.Study(data[:50], "y").select(method).model
        return [coverage(each, data[50:]).mean() for each in (model, model.with_interval("classical"))]

    allowing, classical = np.mean([coverages(seed) for seed in range(6)], axis=0)
    assert max(classical, 0.91) <= allowing < 0.99


def test_folds_with_hardly_more_rows_than_columns_do_not_make_it_needlessly_wide():
    def covered(seed):
        random = np.random.default_rng(seed)
        data = pd.DataFrame(random.normal(size=(560, 50))).add_prefix("x")
        data["y"] = data.x0 + data.x1 + random.normal(size=560)
        return coverage(mlr.Study(data[:60], "y").select("backward").model, data[60:]).mean()

    assert 0.91 < np.mean([covered(seed) for seed in range(10)]) < 0.99


def test_a_search_of_few_columns_keeps_the_classical_interval_and_is_not_repeated():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(100, 5)), columns=list("abcdy")).assign(y=lambda d: d.y + d.a)
    model = mlr.Study(data, "y").select("backward").model
    assert model.interval == "classical" and "out_of_sample" not in vars(model)


def test_it_stops_at_zero_and_nothing_negative_is_ok():
    model = mlr.Study(prices(), "y").model
    found = model.predict(prices())
    assert (found.low[found.predicted >= 0] >= 0).all() and (found.low <= found.predicted).all()
    for each in (found, model.with_interval("classical").predict(prices())):
        is_negative = each[["predicted", "low", "mean_low"]].min(axis=1) < 0
        assert is_negative.any() and (each.status.str.contains("below zero: .* its log") == is_negative).all()


def test_the_chance_stops_at_zero_too():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.uniform(0, 10, 600)}).assign(y=lambda d: d.x + 3 * random.lognormal(size=600))
    model = mlr.Study(data.assign(y=(data.y - 4).clip(lower=0)), "y").model
    assert model.predict({"x": 1}).low[0] == 0
    assert model.chance({"x": 1}, below=0) == 0 and model.chance({"x": 1}, above=-0.1) == 1
    assert model.chance({"x": 1}, above=0) < 0.9
    assert "square root" in model.predict({"x": -5}).status[0]


def test_a_target_that_can_be_negative_is_left_alone():
    found = mlr.Study(prices().assign(y=lambda d: d.y - 50), "y").model.predict(prices())
    assert ((found.low < 0) & (found.predicted > 0)).any() and not found.status.str.contains("zero").any()


@pytest.mark.parametrize(("sign", "word", "end"), [(1, "low", "low"), (-1, "high", "high")])
def test_a_stretched_interval_says_which_way_the_model_runs(sign, word, end):
    data = prices().assign(y=lambda d: sign * d.y)
    found = mlr.Study(data, "y").model.predict(data)
    is_said = found.status.str.contains(f"the model runs {word} here")
    assert is_said.any() and (is_said == (found[end] == found.predicted)).all()
    assert (sign * (data.y - found.predicted)[is_said] > 0).mean() > 0.95


def test_a_project_of_format_1_keeps_its_interval_until_it_is_edited():
    file = File(name="t.csv", data=two_spreads(800, 0).assign(y=lambda d: d.y + 13).query("y > 0").to_csv().encode())
    opened = OpenProject().with_file(file, Recipe().with_preparing(target="y"))
    old = opened.at(from_format_1(opened.project))
    assert (old.model.calibration.factors, old.model.calibration.stops_at_zero) == ((), False)
    edited = old.edited(old.project.recipe.with_modelling(se="hc3")).model
    assert edited.calibration.factors and edited.calibration.stops_at_zero


@pytest.mark.parametrize(("skewed", "centre"), [(False, "median"), (True, "geometric mean")])
def test_half_lie_above_only_where_they_do(skewed, centre, tmp_path):
    random = np.random.default_rng(0)
    errors = random.exponential(size=1000) if skewed else random.normal(size=1000)
    data = pd.DataFrame({"x": random.normal(size=1000)}).assign(y=lambda d: np.exp(d.x + errors))
    study = mlr.Study(data, formula="log(y) ~ x")
    share = (data.y > study.model.predict(data).predicted).mean()
    mlr.Report(study).save(tmp_path / "report.html")
    saved = mlr.load_model(model_bytes(study.model))
    for words in (" ".join(saved.prediction_notes), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert ("half of such cases" in words) != skewed
        assert (f"{share:.0%} of cases lie above" in words) == skewed
    assert display.centre(study.model) == display.centre(saved) == centre


def test_half_overall_is_not_half_of_such_cases():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.uniform(-3, 3, 1000)})
    data["y"] = np.exp(data.x + np.sin(2 * data.x) + 0.2 * random.normal(size=1000))
    balance = mlr.Study(data, formula="log(y) ~ x").model.balance
    assert balance.share_above == pytest.approx(0.5, abs=0.05) and not balance.even


@pytest.mark.needs("soffice")
def test_the_calculator_gives_the_same_interval_and_remarks(tmp_path):
    data = prices().assign(kind=two_spreads(1000, 1).kind)
    data["y"] *= np.exp(np.where(data.kind == "wild", np.random.default_rng(2).normal(size=1000), 0))
    model = mlr.Study(data, "y").model
    found = model.predict(data)
    stops = (found.low == 0) & (found.status == "ok")
    rows = [flags.idxmax() for flags in (stops, found.predicted < 0, found.status.str.contains("the lower bound"))]
    rows.append((found.low > 0).idxmax())
    assert model.calibration.factors and len(set(rows)) == 4
    for row in rows:
        book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(model)))
        for name, cell in input_cells(book["Calculator"], model).items():
            cell.value = data[name][row]
        book.save(tmp_path / f"{row}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out"]
    subprocess.run([*command, *tmp_path.glob("*.xlsx")], check=True, capture_output=True)
    for row in rows:
        sheet = openpyxl.load_workbook(tmp_path / "out" / f"{row}.xlsx", data_only=True)["Calculator"]
        assert [sheet[cell].value for cell in ("B4", "B5", "C5")] == pytest.approx(found.loc[row, FIGURES].tolist())
        first_remark = found.status[row].split("; ")[0].partition(": ")[2]
        assert (sheet["A7"].value or "").strip(" .").lower() == first_remark
