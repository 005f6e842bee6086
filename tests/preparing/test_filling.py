"""A column has one fill, and every term sees it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.choices.recipe import Recipe
from mlr_core.data.partitions import FileBlocks
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.resuming import rerun
from mlr_core.project import OpenProject, load_project
from mlr_core.validation.sensitivity_analysis import sensitivity

TESTS = Path(__file__).parents[1]
random = np.random.default_rng(0)
WHOLE = pd.DataFrame(
    {
        "x": random.uniform(0, 10, 120).round(1),
        "z": random.normal(size=120),
        "g": random.choice(["a", "b", "c"], 120, p=[0.2, 0.6, 0.2]),
    }
)
WHOLE["y"] = 20 + WHOLE.x + 3 * (WHOLE.x >= 5) + WHOLE.z**2 + random.normal(size=120)
HOLED = WHOLE.assign(x=WHOLE.x.mask(WHOLE.index < 10), g=WHOLE.g.mask(WHOLE.index % 17 == 3))
FILLED = HOLED.fillna({"x": HOLED.x.mean(), "g": "b"})
FILLS = Recipe().with_preparing(missing="mean").with_rule("g", missing="mode")
COMPUTE = {"twice": "2 * x", "band": 'ifelse(twice > 9, "high", "low")'}


@pytest.mark.parametrize("terms", ["x + I(x >= 5)", "I(x >= 5)", "band", "twice + I(x * z)", 'I(g == "b" and x > 2)'])
def test_filling_equals_fitting_a_table_that_was_filled_by_hand(terms):
    study = mlr.Study(HOLED, formula=f"y ~ z + {terms}", compute=COMPUTE, recipe=FILLS)
    by_hand = mlr.Study(FILLED, formula=f"y ~ z + {terms}", compute=COMPUTE).model
    pd.testing.assert_frame_equal(study.model.coefficients, by_hand.coefficients)
    for model in (study.model, mlr.load_model(model_bytes(study.model))):
        predictions = model.predict(HOLED)
        np.testing.assert_allclose(predictions.predicted, by_hand.predict(FILLED).predicted)
        assert predictions.status[0].startswith("“x” is blank, so 5.")
    assert any(note.startswith("Filled 10 blanks in “x”") for note in study.notes())
    assert study.prepared.ledger.status[1] == "filled"


def test_blocks_fill_alike(tmp_path):
    HOLED.to_csv(tmp_path / "holed.csv", index=False)
    options = {"formula": "y ~ z + I(x >= 5)", "missing": "mean"}
    in_blocks = mlr.Study(FileBlocks(tmp_path / "holed.csv"), **options)
    pd.testing.assert_frame_equal(in_blocks.model.coefficients, mlr.Study(HOLED, **options).model.coefficients)


def test_a_calculation_is_not_filled_in_place_of_its_column():
    assert mlr.Study(HOLED, formula='y ~ z + I(g == "a")', missing="mean").model.n == HOLED.g.count()


def test_the_target_the_filter_and_is_blank_read_the_data_as_it_is():
    assert mlr.Study(HOLED, formula="I(y / (x + 1)) ~ x + z", missing="mean").model.n == 110
    assert mlr.Study(HOLED, formula="y ~ twice", compute=COMPUTE, where="twice >= 0", missing="mean").model.n == 110
    marked = mlr.Study(HOLED, formula="y ~ x + I(is_blank(x))", missing="mean")
    assert marked.prepared.source.frame["I(is_blank(x))"].sum() == 10


def test_each_fold_learns_its_own_fill():
    study = mlr.Study(HOLED, formula="y ~ z + I(x * z)", missing="mean")
    predicted = mlr.cross_validate(study, folds=len(HOLED)).predictions.predicted
    for row in (0, 50):
        without = mlr.Study(HOLED.drop(index=row), formula="y ~ z + I(x * z)", missing="mean").model
        assert predicted[row + 1] == pytest.approx(without.predict(HOLED.iloc[[row]]).predicted.iloc[0])


@pytest.mark.parametrize("term", ["I(x >= 5)", "I(max(x, 3))", "I(is_blank(x) * z)", "I(patched >= 5)"])
@pytest.mark.parametrize("missing", ["drop", "median"])
def test_a_column_that_only_a_calculation_reads_gets_suggestions(term, missing):
    compute = {"patched": "ifelse(is_blank(x), 0, x)"}
    curved = HOLED.assign(y=HOLED.y + 3 * HOLED.z**2)
    study = mlr.Study(curved, formula=f"y ~ z + {term}", compute=compute, missing=missing)
    suggestions = study.suggest()
    assert any("z" in each.term for each in suggestions)
    for each in suggestions:
        assert study.with_recipe(each.recipe).model.fit.r2 > study.model.fit.r2


def test_sensitivity_drops_the_blanks_of_a_column_inside_a_calculation():
    table = sensitivity(mlr.Study(HOLED, formula="y ~ z + I(x >= 5)", missing="mean")).rows
    assert table["Blanks dropped"] == 110


def test_files_of_earlier_formats_keep_their_numbers():
    """The figures are those of the version that wrote the two files."""
    saved = mlr.load_model(TESTS / "exports/format-2-filled.json")
    project = load_project((TESTS / "project/format-1-filled.mlr").read_bytes())
    opened = OpenProject().at(project)
    resumed = rerun(saved, opened.table).study.model
    for model in (saved, mlr.load_model(model_bytes(saved)), opened.model, resumed):
        assert model.predict({"x": None, "z": 0}).predicted[0] == pytest.approx(7.297734063392528)
        assert model.fit.r2 == pytest.approx(0.8012282015401511)
    assert project.model_name == "Model A"
    assert any("before the blanks in “x” are filled" in note for note in opened.study.notes())
