import pickle

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import mlr_core as mlr


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("select", [None, "backward"])
def test_it_passes_scikit_learns_checks(select):
    results = check_estimator(mlr.MlrClassifier(select=select))
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_agrees_with_unpenalised_logistic_regression(frame):
    X, y = frame[["x", "z"]], frame.churn
    ours = mlr.MlrClassifier().fit(X, y)
    theirs = LogisticRegression(C=1e12, tol=1e-10).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-5)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)
    assert ours.predict(X).tolist() == theirs.predict(X).tolist()


def test_it_replays_a_recipe_whatever_its_event_and_survives_pickling(frame):
    model = mlr.Study(frame, formula="churn ~ x + plan", event="no").model
    X = frame.drop(columns="churn")
    fitted = pickle.loads(pickle.dumps(mlr.MlrClassifier(model.recipe).fit(X, frame.churn)))  # noqa: S301
    np.testing.assert_allclose(fitted.predict_proba(X)[:, 0], model.predict(X).predicted)
    assert cross_val_score(mlr.MlrClassifier(model.recipe), X, frame.churn, scoring="roc_auc").mean() > 0.65


def test_separated_classes_are_named_in_a_warning_and_get_finite_estimates(frame):
    with pytest.warns(ConvergenceWarning, match="“x” separates the outcomes fully"):
        fitted = mlr.MlrClassifier().fit(frame[["x", "z"]], frame.x > 0)
    assert np.isfinite(fitted.coef_).all() and fitted.score(frame[["x", "z"]], frame.x > 0) > 0.98
