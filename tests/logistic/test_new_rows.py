"""The error on new rows, searches, validation and comparisons of logistic models."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from mlr_app.cli import main
from mlr_core import Recipe, Study
from mlr_core.analysis.selection import refitting
from mlr_core.comparing.criteria import compare_criteria
from mlr_core.model.fitting import logistic_folds
from mlr_core.validation import cross_validate, validate
from tests.logistic.conftest import customers


def with_noise(frame):
    random = np.random.default_rng(5)
    return frame.assign(**{f"n{number}": random.normal(size=len(frame)) for number in range(4)})


@pytest.mark.parametrize("options", [{}, {"cluster": "firm"}, {"order": "day"}])
def test_each_row_is_predicted_by_a_refit_without_its_fold(frame, options):
    frame = frame.assign(firm=np.arange(len(frame)) % 40, day=np.arange(len(frame)))
    frame.loc[:7, ["plan", "churn"]] = [["trial", "yes"]] + [["trial", "no"]] * 7
    model = Study(frame, formula="churn ~ x + z + plan", **options).model
    predictions = model.out_of_sample.predictions
    folds = predictions.fold.reindex(frame.index + 1, fill_value=0).to_numpy()
    for fold in (1, 2, int(predictions.fold.get(1, 3))):
        training = folds < fold if "order" in options else folds != fold
        refit = Study(frame[training], formula="churn ~ x + z + plan").model
        expected = refit.predict(frame[folds == fold]).predicted
        np.testing.assert_allclose(predictions.predicted[predictions.fold == fold], expected, atol=1e-6)
    error = model.prediction_error
    assert error.auc == pytest.approx(metrics.roc_auc_score(predictions.actual, predictions.predicted))
    assert error.brier == pytest.approx(metrics.brier_score_loss(predictions.actual, predictions.predicted))
    held = predictions.predicted.clip(1e-6, 1 - 1e-6)
    assert error.log_loss == pytest.approx(metrics.log_loss(predictions.actual, held), 1e-5)


def test_one_step_is_close_for_many_rows(monkeypatch):
    frame = customers(5000)
    refitted = Study(frame, "churn").model.out_of_sample.predictions.predicted
    monkeypatch.setattr(logistic_folds, "_MOST_REFITTED_ROWS", 0)
    stepped = Study(frame, "churn").model.out_of_sample.predictions.predicted
    assert 0 < np.abs(stepped - refitted).max() < 1e-3


def test_folds_and_the_test_share_keep_the_share_of_events(frame):
    study = Study(frame, "churn", test_size=0.25)
    assert study.holdout().predictions.actual.mean() == pytest.approx((frame.churn == "yes").mean(), abs=0.006)
    for predictions in (study.model.out_of_sample.predictions, cross_validate(study, folds=5).predictions):
        assert np.ptp(predictions.groupby("fold").actual.sum()) <= 1


def test_a_model_without_terms_ranks_no_better_or_worse_than_chance(frame):
    assert Study(frame, "churn").fit([]).prediction_error.auc == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("method", ["backward", "forward", "bidirectional"])
@pytest.mark.parametrize("criterion", ["p", "aic", "bic"])
def test_a_search_ends_where_no_step_helps(frame, method, criterion, monkeypatch):
    study = Study(with_noise(frame), "churn")
    model = study.select(method, criterion=criterion).model
    assert {"x", "z"} <= set(model.terms)
    if criterion == "p":
        assert model.term_tests.p.max() < 0.05 < study.entering(model).p.min()
    else:
        neighbours = (study.fit(set(model.terms) ^ {name}) for name in study.terms)
        assert getattr(model.fit, criterion) < min(getattr(other.fit, criterion) for other in neighbours)
    monkeypatch.setattr(refitting, "_SMALL_CELLS", 0)
    assert study.select(method, criterion=criterion).terms == model.asked


def test_a_search_keeps_a_category_whose_level_has_no_events(frame):
    frame.loc[frame.plan == "silver", "churn"] = "no"
    for method in ("backward", "forward"):
        assert "plan" in Study(frame, "churn").select(method).terms


def test_every_part_of_validation_runs(frame):
    study = Study(with_noise(frame.head(250)), "churn", test_size=0.3, recipe=Recipe().with_modelling(confirmed="seen"))
    validation = validate(study)
    assert not validation.skipped
    assert validation.cross_validation.auc == study.model.prediction_error.auc
    assert validation.stability.shares["x"] > 0.9
    assert validation.noise.p < 0.02
    assert validation.confirmation.table.confirmed["x"]
    assert "—" not in " ".join(part.sentence for part in validation.results.values())


def test_nested_models_are_compared_by_their_likelihoods(frame):
    smaller, larger = (Study(frame, formula=f"churn ~ {terms}").model for terms in ("x", "ns(x, 3) + plan"))
    line = Study(frame, formula="churn ~ x + z", family="linear").model
    compared = compare_criteria({"smaller": smaller, "larger": larger, "line": line})
    assert compared.tests.p.tolist() == [pytest.approx(stats.chi2.sf(smaller.fit.deviance - larger.fit.deviance, 4))]
    assert compared.table.aic.isna().tolist() == [False, False, True]


def test_the_command_line(frame, tmp_path, capsys):
    data, saved = str(tmp_path / "rows.csv"), str(tmp_path / "model.json")
    frame.to_csv(data, index=False)
    main(["fit", data, "--target", "churn", "--select", "backward", "--test-size", "0.2", "--save", saved])
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("churn = yes", "Odds ratio", "Calibration", "log loss"))
    assert "RMSE" not in printed
    main(["fit", data, "--target", "churn", "--event", "no", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["family"], result["event"]) == ("logistic", "no")
    assert result["fit"]["prediction_error"]["auc"] < result["fit"]["auc"]
    main(["predict", saved, data, "--json"])
    assert json.loads(capsys.readouterr().out)["accuracy"]["auc"] == pytest.approx(result["fit"]["auc"], abs=0.02)
