import codecs
import io
import json

import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.exports import scoring
from tests.shops import shops


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "_ROWS_PER_BLOCK", 7)
    new = shops(20, seed=1)
    new.loc[9, "town"] = "Köln"
    new.to_csv("new.csv", index=False)
    model = mlr.Study(shops(), formula="log(sales) ~ log(area) + town").model
    mlr.save_model(model, "m.json")
    return model


def test_csv_goes_to_standard_output_and_notes_to_standard_error(model, capsys):
    assert main(["predict", "m.json", "new.csv", "--confidence", "0.8"]) == 0
    out, notes = capsys.readouterr()
    expected = pd.read_csv("new.csv").join(model.predict("new.csv", 0.8).reset_index(drop=True))
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out))[list(expected)], expected)
    assert "Predicted 19 of 20 rows" in notes and "median" in notes and "80% interval" in notes


def test_json_is_one_object_however_many_blocks(model, capsys):
    assert main(["predict", "m.json", "new.csv", "--json", "--out", "out.parquet"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [each["row"] for each in found["predictions"]] == list(range(1, 21))
    assert found["predictions"][9]["predicted"] is None and "Köln" in found["predictions"][9]["status"]
    assert found["predictions"][0]["low"] == pd.read_parquet("out.parquet").low[0]
    assert found["accuracy"]["scored"] == 19


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["m.json", "new.csv", "--out", "./new.csv"], "overwrite"),
        (["m.json", "new.csv", "--out", "out.pdf", "--json"], ".xlsx"),
        (["new.csv", "m.json"], "“new.csv” is not a model file"),
        (["gone.json", "new.csv"], "gone.json"),
        (["m.json", "gone.csv", "--json"], "gone.csv"),
        (["m.json", "new.csv", "--confidence", "95"], "confidence"),
        (["m.json", "new.csv", "--kind", "area=text"], "must be read as a number"),
    ],
)
def test_a_refusal_is_a_sentence_and_nothing_else(model, capsys, words, said):
    assert main(["predict", *words]) == 2
    out, error = capsys.readouterr()
    assert out == "" and said in error


def test_a_rename_brings_a_column_under_the_models_name(model, capsys):
    pd.read_csv("new.csv").rename(columns={"area": "m2"}).to_csv("other.csv", index=False)
    assert main(["predict", "m.json", "other.csv", "--rename", "m2=area"]) == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out)).predicted.count() == 19


def test_a_decimal_mark_that_is_given_outranks_every_guess(model, capsys, tmp_path):
    (tmp_path / "other.csv").write_text("area;town\n1,200;York\n")
    assert main(["predict", "m.json", "other.csv", "--decimal", "point", "--json"]) == 0
    assert "“area” is 1200," in json.loads(capsys.readouterr().out)["predictions"][0]["status"]


def test_an_accent_in_a_later_block_still_opens_in_excel(model, tmp_path):
    mlr.save_model(mlr.Study(shops(), formula="sales ~ area").model, "area.json")
    pd.DataFrame({"area": shops().area.median(), "name": [*"abcdefghij", "Köln"]}).to_csv("late.csv", index=False)
    assert main(["predict", "area.json", "late.csv", "--out", "out.csv"]) == 0
    written = (tmp_path / "out.csv").read_bytes()
    assert written.startswith(codecs.BOM_UTF8) and written.count(codecs.BOM_UTF8) == 1
