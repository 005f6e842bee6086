"""Version 0.2.0 wrote these files, and gave the figures that are expected here."""

import io
from pathlib import Path

import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.choices.expressions.migration import keeping_its_meaning
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.resuming import rerun
from mlr_core.project import OpenProject, load_project

HERE = Path(__file__).parent
PROJECT = (HERE / "shifts-format-1.mlr").read_bytes()
TERMS = ["gain", 'I(start <= "2024-03-28")', "I(x == 1 and k)"]


def test_a_model_predicts_as_it_did_also_once_saved_again():
    rows = pd.read_csv(io.BytesIO(load_project(PROJECT).file.data))
    opened = mlr.load_model(HERE / "shifts-format-2.json")
    for model in (opened, mlr.load_model(model_bytes(opened))):
        assert model.predict(rows).predicted.sum(skipna=False) == pytest.approx(-6.901882406487923)
        assert model.predict(rows.iloc[0].to_dict()).predicted.item() == pytest.approx(-0.3696304755599689)


def test_a_project_and_a_resumed_model_keep_their_rows_and_terms(tmp_path):
    project = load_project(PROJECT)
    (tmp_path / "shifts.csv").write_bytes(project.file.data)
    resumed = rerun(mlr.load_model(HERE / "shifts-format-2.json"), tmp_path / "shifts.csv").study.model
    for model in (OpenProject().at(project).model, resumed):
        assert (model.n, model.terms) == (73, TERMS)
        assert model.rows.column(TERMS[1]).sum() == 25  # three days of eight rows, and the midnight of the fourth


@pytest.mark.parametrize(
    ("saved", "opened"),
    [
        ('d >= "2024-01-01"  and a - b < 3', 'd >= "2024-01-01"  and a - b < 3'),
        ('d >= "2024-01-01" and d <= "2024-03-31"', 'd >= "2024-01-01" and exact(d <= "2024-03-31")'),
        ("x == 1 or 2", "x == 1 or 2 != 0"),
        ("count", "count != 0"),
    ],
)
def test_a_filter_is_rewritten_only_where_it_would_mean_something_else(saved, opened):
    assert keeping_its_meaning(saved, is_filter=True) == opened
