import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

import mlr_core as mlr
from mlr_core.samples import startups


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("select", [None, "backward"])
def test_it_passes_scikit_learns_checks(select):
    results = check_estimator(mlr.MlrRegressor(select=select))
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_fits_what_a_study_fits():
    data = startups()
    terms = ["R&D Spend", "State", "I(`R&D Spend`^2)"]
    fitted = mlr.MlrRegressor(terms=terms).fit(data.drop(columns="Profit"), data.Profit)
    model = mlr.Study(data, "Profit", terms=terms).model
    assert fitted.coef_names_ == list(model.coefficients.index[1:])
    np.testing.assert_allclose([fitted.intercept_, *fitted.coef_], model.estimates)
    np.testing.assert_allclose(fitted.predict_intervals(data.drop(columns="Profit")).high, model.predict(data).high)


def test_a_recipes_search_and_transform_are_replayed_in_every_fold():
    data = startups(seed=5)
    recipe = mlr.Study(data, "Profit", target_transform="log").select("backward", alpha=0.4).recipe
    found = cross_val_predict(mlr.MlrRegressor(recipe), data.drop(columns="Profit"), data.Profit, cv=KFold(5))
    chosen = set()
    for train, test in KFold(5).split(data):
        model = mlr.Study(data.iloc[train], "Profit", target_transform="log").select("backward", alpha=0.4).model
        np.testing.assert_allclose(found[test], model.predict(data.iloc[test]).predicted)
        chosen.add(tuple(model.terms))
    assert len(chosen) > 1


def test_a_grid_search_can_choose_the_method():
    data = startups()
    grid = GridSearchCV(mlr.MlrRegressor(criterion="bic"), {"select": [None, "best"]}, cv=3)
    assert grid.fit(data.drop(columns="Profit"), data.Profit).best_estimator_.terms_ == ["R&D Spend"]


def test_an_unseen_level_is_nan_with_a_warning():
    data = startups()
    rows = data.drop(columns="Profit")
    fitted = mlr.MlrRegressor().fit(rows, data.Profit)
    with pytest.warns(UserWarning, match="Texas"):
        predicted = fitted.predict(rows.head(2).assign(State=["Texas", "Florida"]))
    assert np.isnan(predicted).tolist() == [True, False]
    assert "Profit" not in rows


def test_a_pickle_holds_no_rows():
    data = startups(5_000)
    assert len(pickle.dumps(mlr.MlrRegressor().fit(data.drop(columns="Profit"), data.Profit))) < 10_000
