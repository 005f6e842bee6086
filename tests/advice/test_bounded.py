"""A bounded model gives the same tame answers in the library and in every export."""

import runpy
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.exports.scripts.python import python_script
from mlr_core.exports.scripts.r import r_script
from mlr_core.exports.scripts.table import ScriptTable
from mlr_core.questions.inputs import Inputs

rng = np.random.default_rng(5)
N = 120
DATA = pd.DataFrame(
    {
        "area": rng.uniform(20, 200, N).round(),
        "age": rng.uniform(0, 60, N).round(),
        "town": [*["Ely"] * 3, *["Rye"] * 3, *rng.choice(["Bath", "York", "York"], N - 6)],
        "roof": rng.choice(["flat", "tile", "tile", "slate"], N),
    }
)
DATA["price"] = np.exp(3 + np.log(DATA.area) - DATA.age / 40 + (DATA.town == "York") + rng.normal(0, 0.1, N))
FORMULA = 'log(price) ~ ns(log(area), 3) + I(max(age, 20)) + I(age * area) + town + I(roof == "tile")'
OLDEST, SMALLEST, LARGEST = DATA.age.max(), DATA.area.min(), DATA.area.max()
WILD = pd.DataFrame(
    [
        (90, 30, "Bath", "flat"),
        (90_000, 30, "Bath", "flat"),
        (-5, 1990, "York", "tile"),
        (90, 30, "Leeds", "thatch"),
        (90, 30, "Ely", "flat"),
        (SMALLEST, OLDEST, "Bath", "flat"),
    ],
    columns=["area", "age", "town", "roof"],
)


def model_of(bounded=True, formula=FORMULA, data=DATA):
    recipe = mlr.Recipe().with_rule("town", merge_below=5)
    return mlr.Study(data, formula=formula, recipe=recipe, bounded=bounded).model


@pytest.fixture(scope="module", params=["all held", "a log goes on", "a line goes on down to zero"])
def exported(request):
    if request.param == "all held":
        return model_of()
    if request.param == "a log goes on":
        return model_of("nonlinear", "log(price) ~ log(area) + age + town + roof")
    from_zero = DATA.assign(price=DATA.price - DATA.price.min())
    return model_of("nonlinear", "price ~ ns(area, 3) + age + town + roof", from_zero)


@pytest.fixture(scope="module")
def model():
    return model_of()


def test_inputs_and_the_prediction_are_held_to_the_data(model):
    tame = WILD.assign(
        area=WILD.area.clip(SMALLEST, LARGEST),
        age=WILD.age.clip(upper=OLDEST),
        town=WILD.town.replace("Leeds", "York"),
        roof=WILD.roof.replace("thatch", "tile"),
    )
    free, found = model_of(bounded=False).predict(tame).predicted, model.predict(WILD)
    assert free.iloc[-1] < DATA.price.min()
    assert found.predicted.tolist() == pytest.approx(free.clip(DATA.price.min(), DATA.price.max()).tolist())
    assert ((found.low < found.predicted) & (found.predicted < found.high)).all()


def test_a_prediction_that_is_held_says_so_though_every_input_is_ordinary():
    data = DATA.assign(price=(50 + DATA.area - 3 * DATA.age).clip(0, 150))
    model = mlr.Study(data, formula="price ~ area + age", bounded=True).model
    found = model.predict(pd.DataFrame({"area": [180, 110, 40], "age": [10, 30, 50]}))
    assert found.predicted[[0, 2]].tolist() == [150, 0]
    assert found.status[0] == "extrapolation: the prediction is held at 150, the highest “price” in the data"
    assert found.status[1] == "ok" and "extrapolation" not in found.status[2]
    trace = model.profile({"area": 180, "age": 10})["area"]
    assert trace.outside[trace.predicted == 150].all()


def test_the_status_says_what_was_used_instead(model):
    status = model.predict(WILD).status
    assert status[0] == "ok"
    assert status[1] == (
        f"extrapolation: “area” is 90000, and the data runs from {SMALLEST:.0f} to {LARGEST:.0f}, "
        f"so {LARGEST:.0f} was used"
    )
    assert "“town” is “Leeds”, a level that the model has not seen, so “York” was used" in status[3]
    assert "“town” is “Ely”, a level too rare to estimate, so “Other” was used" in status[4]


def test_a_blank_still_has_no_prediction(model):
    assert model.predict(WILD[:2].assign(area=[np.nan, 90], town=["Bath", None])).predicted.isna().all()


def test_the_model_file_and_the_grid_agree(exported, tmp_path):
    model = exported
    mlr.save_model(model, tmp_path / "model.json")
    pd.testing.assert_frame_equal(mlr.load_model(tmp_path / "model.json").predict(WILD), model.predict(WILD))
    known = WILD.drop(index=3)
    on_grid = Inputs.of(model).mean(known.to_dict("list")).estimate
    assert model.target.function.invert(on_grid) == pytest.approx(model.predict(known).predicted.to_numpy())


def test_the_python_script_agrees(exported, tmp_path):
    model = exported
    table = ScriptTable(model)
    (tmp_path / table.file_name).write_bytes(table.csv)
    (tmp_path / "fit.py").write_text(python_script(table))
    found = runpy.run_path(str(tmp_path / "fit.py"))["predict_bounded"](WILD)
    assert found.tolist() == pytest.approx(model.predict(WILD).predicted.tolist())


@pytest.mark.needs("Rscript")
def test_the_r_script_agrees(exported, tmp_path):
    model = exported
    table = ScriptTable(model)
    (tmp_path / table.file_name).write_bytes(table.csv)
    WILD.to_csv(tmp_path / "new.csv", index=False)
    ask = 'writeLines(format(predict_bounded(read.csv("new.csv")), digits = 15), "out.txt")'
    (tmp_path / "fit.R").write_text(r_script(table) + ask)
    subprocess.run(["Rscript", "fit.R"], cwd=tmp_path, check=True, capture_output=True)
    assert np.loadtxt(tmp_path / "out.txt") == pytest.approx(model.predict(WILD).predicted.to_numpy())


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_the_workbook_agrees(exported, tmp_path):
    model = exported
    mlr.Report(model).save(tmp_path / "book.xlsx")
    for place, case in WILD.iterrows():
        book = openpyxl.load_workbook(tmp_path / "book.xlsx")
        for name, value, *_ in book["Calculator"].iter_rows():
            if name.value in WILD:
                value.value = case[name.value]
        book.save(tmp_path / f"case{place}.xlsx")
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to"]
    files = sorted(tmp_path.glob("case*.xlsx"))
    subprocess.run([*office, "xlsx", "--outdir", tmp_path / "out", *files], check=True, capture_output=True)
    sheets = [openpyxl.load_workbook(tmp_path / "out" / each.name, data_only=True)["Calculator"] for each in files]
    found = [[sheet[cell].value for cell in ("B4", "B5", "C5")] for sheet in sheets]
    assert found == pytest.approx(model.predict(WILD)[["predicted", "low", "high"]].to_numpy())
    assert [sheet["A7"].value.startswith("Extrapolation") for sheet in sheets[:4]] == [False, True, True, True]


@pytest.mark.parametrize(
    ("formula", "held"),
    [
        ("price ~ area + log(age + 1)", set()),
        ("price ~ area * roof + I(max(age, 20)) + area:I(age >= 30) + area:lift", set()),
        ("sqrt(price) ~ area + age", set()),
        ("price ~ ns(area, 3) + age", {"area"}),
        ("price ~ area + I(age^2)", {"age"}),
        ("price ~ area * age + year", {"area", "age"}),
        ("price ~ I(age / area) + I(lift / 2)", {"area", "age"}),
        ("log(price) ~ log(area) + age", {"age"}),
        ("log(price) ~ I(log(area) + 1) + I(min(age, 30))", {"age"}),
        ("log(price) ~ year + sale + area:year", {"area"}),
    ],
)
def test_only_what_can_explode_is_held(formula, held):
    data = DATA.assign(year=2000 + DATA.index % 20, sale=DATA.index + 1, lift=DATA.index % 2)
    model = mlr.Study(data, formula=formula, bounded="nonlinear").model
    free = mlr.Study(data, formula=formula).model
    for name in ("area", "age", "year", "sale", "lift"):
        if name in model.own_design.input_of:
            beyond = data[:1].assign(**{name: data[name].max() + 50})
            used = beyond.assign(**{name: data[name].max()}) if name in held else beyond
            row = model.predict(beyond).iloc[0]
            assert row.predicted == pytest.approx(free.predict(used).predicted.iloc[0])
            assert row.status.startswith("extrapolation") and ("was used" in row.status) == (name in held)


def test_a_value_without_a_logarithm_counts_as_the_lowest():
    model = mlr.Study(DATA, formula="log(price) ~ log(area)", bounded="nonlinear").model
    found = model.predict(pd.DataFrame({"area": [0, SMALLEST, SMALLEST / 2]}))
    assert found.predicted[0] == found.predicted[1] > found.predicted[2]
    assert found.status[0].endswith(f"so {SMALLEST:.0f} was used")


@pytest.mark.parametrize("time", [np.arange(1960, 2020), pd.date_range("2015", periods=60, freq="MS")])
def test_the_automatic_model_lets_growth_go_on(time):
    sales = 100 * np.exp(0.05 * np.arange(60) + np.random.default_rng(0).normal(0, 0.02, 60))
    data = pd.DataFrame({"when": time, "sales": sales})
    model = mlr.Study(data[:48], "sales", terms=["when"]).select("auto").model
    assert model.predict(data[48:]).predicted.to_numpy() == pytest.approx(sales[48:], rel=0.1)


def test_goal_seek_reaches_beyond_the_highest_target():
    model = mlr.Study(DATA, formula="price ~ area + age", bounded="nonlinear").model
    goal = 2 * DATA.price.max()
    assert model.solve(goal, vary={"area": (0, 5000)}).predicted == pytest.approx(goal, rel=1e-3)


def test_the_interval_for_the_mean_stops_at_a_floor_of_zero():
    data = DATA.assign(price=(50 + DATA.area - 3 * DATA.age).clip(lower=0))
    row = mlr.Study(data, formula="price ~ area + age", bounded="nonlinear").model.predict({"area": 40, "age": 50})
    assert row.predicted.iloc[0] == row.mean_low.iloc[0] == 0 < row.mean_high.iloc[0]
