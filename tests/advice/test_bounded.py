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


def model_of(bounded=True):
    recipe = mlr.Recipe().with_rule("town", merge_below=5)
    return mlr.Study(DATA, formula=FORMULA, recipe=recipe, bounded=bounded).model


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
    assert found.status.tolist() == [
        "extrapolation: the prediction is held at 150, the highest “price” in the data",
        "ok",
        "ok",
    ]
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


def test_the_model_file_and_the_grid_agree(model, tmp_path):
    mlr.save_model(model, tmp_path / "model.json")
    pd.testing.assert_frame_equal(mlr.load_model(tmp_path / "model.json").predict(WILD), model.predict(WILD))
    known = WILD.drop(index=3)
    on_grid = Inputs.of(model).mean(known.to_dict("list")).estimate
    assert np.exp(on_grid) == pytest.approx(model.predict(known).predicted.to_numpy())


def test_the_python_script_agrees(model, tmp_path):
    table = ScriptTable(model)
    (tmp_path / table.file_name).write_bytes(table.csv)
    (tmp_path / "fit.py").write_text(python_script(table))
    found = runpy.run_path(str(tmp_path / "fit.py"))["predict_bounded"](WILD)
    assert found.tolist() == pytest.approx(model.predict(WILD).predicted.tolist())


@pytest.mark.needs("Rscript")
def test_the_r_script_agrees(model, tmp_path):
    table = ScriptTable(model)
    (tmp_path / table.file_name).write_bytes(table.csv)
    WILD.to_csv(tmp_path / "new.csv", index=False)
    ask = 'writeLines(format(predict_bounded(read.csv("new.csv")), digits = 15), "out.txt")'
    (tmp_path / "fit.R").write_text(r_script(table) + ask)
    subprocess.run(["Rscript", "fit.R"], cwd=tmp_path, check=True, capture_output=True)
    assert np.loadtxt(tmp_path / "out.txt") == pytest.approx(model.predict(WILD).predicted.to_numpy())


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_the_workbook_agrees(model, tmp_path):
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
