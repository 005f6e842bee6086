import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Reading, Recipe
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.resuming import SavedStudy, rerun
from mlr_core.exports.tables import xlsx_bytes
from tests.shops import shops


def reopened(model, **options):
    return mlr.load_model(model_bytes(model, **options))


@pytest.fixture
def file_of(tmp_path):
    def write(data, name="shops.csv", **csv):
        data.to_csv(tmp_path / name, index=False, **csv)
        return tmp_path / name

    return write


def test_the_same_file_resumes_exactly(file_of):
    path = file_of(shops())
    study = mlr.Study(path, "sales", exclude_rows=[3, 4], each_dummy=True, test_size=0.2)
    model = study.select("backward").model
    done = rerun(reopened(model), path)
    assert done.same_data and done.selection is None
    assert done.study.recipe.modelling == model.recipe.modelling
    pd.testing.assert_frame_equal(done.study.model.coefficients, model.coefficients)


def test_next_months_file_is_searched_again_with_all_its_rows(file_of):
    model = mlr.Study(file_of(shops()), "sales", exclude_rows=[3, 4]).select("best").model
    newer = shops(300, seed=1).assign(sales=lambda frame: frame.sales + 30 * frame.noise)
    done = rerun(reopened(model), file_of(newer, "next.csv", sep=";", decimal=","))
    pd.testing.assert_frame_equal(
        done.study.model.coefficients, mlr.Study(newer, "sales").select("best").model.coefficients
    )
    assert "New in the model: “noise”." in done.notes and "not carried over" in " ".join(done.notes)
    assert done.study.recipe.preparing.excluded_rows == ()


def test_terms_chosen_by_hand_stay_and_new_columns_and_levels_find_their_place():
    study = mlr.Study(shops(), "sales", each_dummy=True, reference={"open late": "yes"})
    study = study.with_recipe(study.switched("rent", False))
    newer = shops(seed=1).assign(leak=lambda frame: frame.sales)
    newer.loc[:20, "town"] = "Hull"
    terms = rerun(reopened(study.model), newer).study.model.terms
    assert set(terms) == {*study.model.terms, "town[Hull]"}


def test_a_column_of_the_model_must_be_there_and_is_not_set_aside():
    model = reopened(mlr.Study(shops(), "sales", reference={"grade": "top"}).fit(["area", "rent"]))
    with pytest.raises(ChoiceError, match="no column “rent”"):
        rerun(model, shops().drop(columns="rent"))
    newer = shops(seed=1).drop(columns="grade")
    newer.loc[:99, "rent"] = np.nan
    assert rerun(model, newer).study.model.terms == ["area", "rent"]


def test_the_old_files_layout_costs_the_new_one_no_rows(file_of, tmp_path):
    (tmp_path / "may.xlsx").write_bytes(xlsx_bytes({"Notes": shops(3), "May": shops()}))
    (tmp_path / "june.xlsx").write_bytes(xlsx_bytes({"June": shops(100, seed=1)}))
    recipe = Recipe(reading=Reading(sheet="May", footer_rows=2).with_rename("area", "size"))
    model = reopened(mlr.Study(tmp_path / "may.xlsx", formula="sales ~ size", recipe=recipe).model)
    assert rerun(model, tmp_path / "may.xlsx").study.model.n == 238
    assert rerun(model, tmp_path / "june.xlsx").study.model.n == 100


def test_the_factor_of_all_candidates_toggles_and_selects_without_the_data():
    study = mlr.Study(shops(), "sales")
    alone = SavedStudy(reopened(study.fit(["area"]), all_candidates=True))
    assert alone.model.terms == ["area"]
    pd.testing.assert_frame_equal(alone.entering(), study.entering(study.fit(["area"])))
    toggled = alone.with_recipe(alone.switched("town", True)).model
    pd.testing.assert_frame_equal(toggled.coefficients, study.fit(["area", "town"]).coefficients)
    assert "was not checked" in toggled.prediction_notes[0]
    for method in ("backward", "forward", "best"):
        assert alone.select(method).terms == study.select(method).terms
    assert set(reopened(alone.select("best").model).predict(shops()).status) == {"ok"}


def test_what_needs_the_rows_or_other_terms_is_refused():
    model = mlr.Study(shops(), "sales", se="hc1").fit(["area", "rent"])
    lean, full = SavedStudy(reopened(model)), SavedStudy(reopened(model, all_candidates=True))
    with pytest.raises(ChoiceError, match="only the model's own terms"):
        lean.with_recipe(lean.switched("rent", False))
    with pytest.raises(ChoiceError, match="robust standard error needs the rows"):
        full.with_recipe(full.switched("rent", False)).fit()
    for needs_rows in (lambda: full.prepared, lambda: full.with_recipe(full.recipe.with_preparing(test_size=0.2))):
        with pytest.raises(ChoiceError, match="needs the rows"):
            needs_rows()
