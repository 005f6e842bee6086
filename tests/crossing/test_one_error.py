"""The page, the documents, JSON, the saved model and the reopened project give one prediction error."""

import io
import json

import docx
import openpyxl
import pytest

import mlr_core as mlr
from mlr_app.cli.analysis import Analysis
from mlr_app.cli.output import print_json
from mlr_core.base import text
from mlr_core.data import capabilities
from mlr_core.exports.model_file import model_bytes
from mlr_core.project import File, OpenProject, project_bytes
from tests.app.harness import App
from tests.app.test_model_bar import scores
from tests.crossing.test_routes import SEEDS, drawn, for_each_seed

for_every_third_seed = pytest.mark.parametrize("seed", SEEDS[::3])


def test_the_draws_cross_the_methods():
    methods = " ".join(drawn(seed).model.prediction_error.method for seed in SEEDS)
    for words in ("each row", "its copies", "whole “firm” clusters", "forward in time", "repeating the search"):
        assert words in methods


@for_each_seed
def test_the_library_the_files_and_json(seed, capsys):
    opened = drawn(seed)
    model = opened.model
    error = model.prediction_error
    assert error.measured and error.rmse >= error.mae > 0
    assert model.errors().rmse.iloc[0] == pytest.approx(error.rmse)
    if capabilities.supports("validation", model):
        assert mlr.cross_validate(opened.study).rmse == error.rmse
    assert mlr.load_model(model_bytes(model, allow_rare_rows=True)).prediction_error == error
    assert (
        OpenProject().with_file(File(name="w.mlr", data=project_bytes(opened.project))).model.prediction_error == error
    )
    capsys.readouterr()
    print_json(Analysis(opened.study).as_json())
    printed = json.loads(capsys.readouterr().out)["fit"]["prediction_error"]
    assert printed == {"rmse": error.rmse, "mae": error.mae, "method": error.method}


@pytest.mark.slow
@for_every_third_seed
def test_the_documents(seed):
    opened = drawn(seed)
    error = opened.model.prediction_error
    figure = text.number(error.rmse)

    def content(name, **options):
        return mlr.Report(opened.study, allow_rare_rows=True, **options).files(name)[name]

    word = docx.Document(io.BytesIO(content("a.docx", sections=["summary", "validation"])))
    assert any(f"was {figure}." in paragraph.text for paragraph in word.paragraphs)
    assert f"(RMSE) was {figure}" in content("a.md", style="apa").decode().replace("\\", "")
    fit = {row[0]: row[1] for row in openpyxl.load_workbook(io.BytesIO(content("a.xlsx")))["Fit"].values if row}
    assert fit["Prediction error (RMSE)"] == pytest.approx(error.rmse)
    assert ("Prediction error (RMSE)", figure) in map(tuple, mlr.compare({"it": opened.model}).shown.rows)


@pytest.mark.slow
@for_every_third_seed
def test_the_pages(seed, monkeypatch):
    monkeypatch.setattr("mlr_app.views.selection.pending.PATIENCE_SECONDS", 600)
    opened = drawn(seed)
    error = opened.model.prediction_error
    app = App()
    assert app.workspace.load("work.mlr", project_bytes(opened.project))
    assert scores(app.visit("selection"))["RMSE"]["value"] == text.number(error.rmse)
    for page in ("predict", "report"):
        assert f"RMSE {text.number(error.rmse)}, the typical miss on new rows ({error.method})" in app.visit(page).text
