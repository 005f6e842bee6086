"""What a yes/no model answers: changes in probability, their intervals, cut-offs, and errors by group."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

import mlr_core as mlr
from mlr_core import explaining
from mlr_core.base.errors import ChoiceError
from mlr_core.explaining.answers import answer
from mlr_core.explaining.outcomes import errors_sentence, solved_sentence
from mlr_core.exports.items import Context
from mlr_core.exports.items.cut_offs import CutOff
from mlr_core.questions.cut_off import Confusion, ranking_of, roc_curve, round_cut_offs, usual_cut_off
from mlr_core.questions.probability_change import interval_of_change


@pytest.fixture
def model(frame):
    return mlr.Study(frame, "churn").model


def test_a_driver_is_told_by_its_two_predictions_and_ranked_by_probability(model):
    table = model.drivers()
    x = table.loc["x"]
    before, after = (model.predict(model.inputs.case({"x": value})).predicted.iloc[0] for value in (x.start, x.end))
    assert x.sentence.endswith(f"raises the chance that churn is “yes” from {before:.0%} to {after:.0%}.")
    assert x.effect == pytest.approx(after - before) and x.unit == "probability"
    least = np.maximum(table.low, -table.high).clip(lower=0)
    assert least.is_monotonic_decreasing
    assert table.share.sum() == pytest.approx(model.fit.pseudo_r2)


def test_the_interval_of_a_change_in_probability_covers_as_often_as_it_says():
    random = np.random.default_rng(0)
    rows = 200
    truth = np.array([0.6, 0.1])
    covered = []
    for shares in random.binomial(rows, truth, (2000, 2)) / rows:
        log_odds = np.log(shares / (1 - shares))
        errors = np.sqrt(1 / (rows * shares * (1 - shares)))
        between = float(np.hypot(*errors))
        low, high = interval_of_change(log_odds[0], np.diff(log_odds)[0], 1.96 * between, (*errors, between))
        covered.append(low <= -0.5 <= high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)


def test_drivers_scenarios_and_coefficients_give_one_interval_whichever_way_round(frame):
    model = mlr.Study(frame.assign(gold=np.where(frame.plan == "gold", "y", "n")), formula="churn ~ gold + x").model
    cases = [{"gold": level} for level in "ny"]
    up, down = model.difference(*cases), model.difference(*cases[::-1])
    driver = model.drivers().loc["gold"]
    assert [driver.low, driver.high] == pytest.approx([up.low, up.high])
    assert [-down.high, -down.low] == pytest.approx([up.low, up.high], abs=1e-5)
    assert f"interval {100 * up.low:+.1f} to {100 * up.high:+.1f} points" in explaining.sentences(model)["gold[y]"]


def test_a_level_without_events_is_told_and_does_not_hide_the_other_levels(frame):
    frame.loc[frame.plan == "silver", "churn"] = "no"
    sentence = mlr.Study(frame, "churn").model.drivers().sentence["plan"]
    assert sentence.startswith("plan “gold” rather than “basic” raises") and "in none of the" in sentence
    model = mlr.Study(frame, "churn").model
    assert "to 0% in the probability" in explaining.sentences(model)["plan[silver]"]
    assert "the only pair with a test, “basic” and “gold”," in answer(model, model.means("plan")).sentence
    two = frame.assign(plan=np.where(frame.plan == "silver", "a", "b"))
    assert "to 0%" in mlr.Study(two, "churn").model.drivers().sentence["plan"]


def test_means_slopes_and_goals_are_worded_in_percent(model):
    means = model.means("plan")
    assert f"“gold” ({means.table.estimate['gold']:.1%})" in answer(model, means).sentence
    slope = model.slopes("x")
    start = slope.table.probability.iloc[0]
    end = expit(np.log(start / (1 - start)) + model.coefficients.estimate["x"])
    assert f"a rise from {start:.1%} to {end:.1%}" in answer(model, slope).sentence
    assert "of churn = yes reaches 30% with x at" in solved_sentence(model, model.solve(0.3, vary=["x"]))
    with pytest.raises(ChoiceError, match="The goal is a probability from 0 to 1"):
        model.solve(30, vary=["x"])


@pytest.mark.parametrize("cut_off", [0.05, 0.3, 0.999])
def test_a_cut_off_counts_as_scikit_learn_does(model, cut_off):
    unseen = model.out_of_sample.predictions
    ranking = ranking_of(unseen)
    found = Confusion.at(ranking, cut_off)
    expected = metrics.confusion_matrix(unseen.actual, unseen.predicted >= cut_off).ravel().tolist()
    assert [found.cleared, found.false_alarms, found.missed, found.caught] == expected
    curve = roc_curve(ranking)
    assert metrics.auc(curve.false_alarm_rate, curve.sensitivity) == pytest.approx(model.prediction_error.auc)
    assert f"{found.caught} caught" in CutOff(at=cut_off).answer(Context.of(model)).tables[0].rows[0]


def test_a_rare_event_has_cut_offs_below_one_percent():
    predicted = np.geomspace(1e-4, 0.05, 5000)
    ranking = ranking_of(pd.DataFrame({"actual": (np.arange(5000) >= 4980) * 1.0, "predicted": predicted}))
    assert usual_cut_off(ranking) == 0.004 and min(round_cut_offs(ranking)) < 0.001


def test_a_linear_model_has_no_cut_off(frame):
    with pytest.raises(ChoiceError, match="needs the probabilities of a yes/no target"):
        CutOff().answer(Context.of(mlr.Study(frame, "x").model))


def test_errors_by_group_find_the_input_that_the_model_lacks(frame):
    model = mlr.Study(frame, formula="churn ~ z").model
    errors = model.errors("x")
    assert errors.observed["All rows"] == pytest.approx((frame.churn == "yes").mean())
    assert errors.auc["All rows"] == pytest.approx(model.prediction_error.auc)
    assert "most clearly off where x is" in errors_sentence(model, errors, "x")
    assert "In no group of z" in errors_sentence(model, model.errors("z"), "z")


def test_a_scored_file_names_the_event_and_no_kind_of_interval(model, frame, tmp_path):
    frame.to_csv(tmp_path / "new.csv", index=False)
    mlr.score_file(model, tmp_path / "new.csv", tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert set(scored.event) == {"yes"} and "interval" not in scored
    assert scored.predicted.to_numpy() == pytest.approx(model.rows.predicted)
