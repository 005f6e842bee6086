import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from mlr_core import Study
from mlr_core.base.errors import ChoiceError, TooFewRowsError
from mlr_core.exports.validation_tables import table_of
from mlr_core.validation import after_look, confirm


def test_it_is_an_ordinary_fit_on_the_test_rows_filled_as_in_training(frame, selected):
    frame.loc[::7, "a"] = np.nan
    study = selected(Study(frame, "y", test_size=0.4, missing="median", outliers="iqr"), alpha=0.001)
    result = confirm(study)
    rows = study.prepared.test_rows().fillna({"a": study.prepared.rules.fills["a"]})
    expected = smf.ols("y ~ a + g", rows).fit()
    assert (result.model.n, result.model.terms) == (48, ["a", "g"])
    assert result.table.p["a"] == pytest.approx(expected.pvalues["a"], rel=1e-9, abs=0)
    assert result.table.estimate["g[q]"] == pytest.approx(expected.params["g[T.q]"])
    assert result.table.p["g"] == pytest.approx(expected.compare_f_test(smf.ols("y ~ a", rows).fit())[1])
    assert result.valid
    assert "every term is confirmed" in result.sentence


def test_true_nulls_that_the_search_picked_are_rejected_about_one_time_in_twenty(selected):
    random, tables = np.random.default_rng(0), []
    for _ in range(30):
        noise = pd.DataFrame(random.normal(size=(120, 21))).add_prefix("x")
        tables.append(confirm(selected(Study(noise, "x0", test_size=0.4), alpha=0.3)).table)
    table = pd.concat(tables)
    assert (table.training_p < 0.05).mean() > 0.14
    assert 0.015 < (table.p < 0.05).mean() < 0.09


def test_any_change_after_a_look_makes_the_p_values_optimistic(frame, selected):
    study = selected(Study(frame, "y", test_size=0.3))
    study = study.with_recipe(after_look(study.recipe))
    assert confirm(study).valid
    assert confirm(study.with_recipe(study.recipe.with_modelling(confidence=0.9))).valid
    for recipe in (
        study.switched("b", True),
        study.recipe.with_modelling(se="hc3"),
        study.recipe.with_preparing(seed=1),
        study.recipe.with_preparing(excluded_rows=(3,)),
    ):
        result = confirm(study.with_recipe(after_look(recipe)))
        assert "optimistic: the model or the split was changed" in result.sentence
        assert "Held-out p (optimistic)" in table_of(result).headings


def test_terms_searched_for_on_all_rows_are_not_confirmed_by_some_of_them(selected):
    noise = pd.DataFrame(np.random.default_rng(2).normal(size=(100, 21))).add_prefix("x")
    recipe = selected(Study(noise, "x0")).recipe.with_preparing(test_size=0.4)
    assert "ran on other rows" in confirm(Study(noise, recipe=recipe)).spoiled


def test_levels_that_one_side_lacks(frame):
    held_out = Study(frame, "y", test_size=0.3).prepared.test_rows().index - 1
    frame.loc[held_out, "g"] = frame.g[held_out].replace("p", "r")
    frame.loc[held_out[0], "g"] = "new"
    result = confirm(Study(frame, "y", test_size=0.3))
    assert result.model.n == 35
    # Without the reference level, q against p cannot be estimated; q against r must not pass for it.
    assert result.table.estimate[["g[q]", "g[r]"]].isna().all()
    assert result.table.p[["a", "g"]].notna().all()
    assert len(result.notes) == 2


def test_refusals(frame):
    with pytest.raises(ChoiceError, match="set a test share"):
        confirm(Study(frame, "y"))
    with pytest.raises(TooFewRowsError, match="too few to fit 7 coefficients; hold out more"):
        confirm(Study(frame, "y", test_size=0.03))
