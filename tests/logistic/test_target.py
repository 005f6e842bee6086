"""Choosing the target decides the family and the event."""

import numpy as np
import pytest

from mlr_core import MlrError, Study
from mlr_core.choices.recipe import Recipe, editing
from mlr_core.choices.recipe.migration import from_version_0_2
from mlr_core.exports.estimator import MlrRegressor


def spelt(frame, yes, no):
    return frame.assign(churn=np.where(frame.churn == "yes", yes, no))


@pytest.mark.parametrize(
    ("yes", "no", "event"), [("yes", "no", "yes"), (1, 0, "1"), (True, False, "True"), ("left", "stayed", "left")]
)
def test_every_spelling_gives_the_same_fit(frame, yes, no, event):
    model = Study(spelt(frame, yes, no), "churn").model
    assert (model.family.name, model.event.level.lower()) == ("logistic", event.lower())
    np.testing.assert_allclose(model.estimates, Study(frame, "churn").model.estimates)


def test_yes_is_the_event_even_where_it_is_the_commoner(frame):
    assert Study(spelt(frame, "No", "Yes"), "churn").model.event.level == "Yes"


def test_swapping_the_event_turns_the_signs_and_keeps_the_splits(frame):
    one, other = (Study(frame, "churn", event=event, test_size=0.25) for event in ("yes", "NO"))
    np.testing.assert_allclose(one.model.estimates, -other.model.estimates)
    assert one.model.prediction_error.auc == pytest.approx(other.model.prediction_error.auc)
    assert one.holdout().log_loss == pytest.approx(other.holdout().log_loss)


def test_other_numbers_stay_linear_unless_an_event_is_given(frame):
    coded = spelt(frame, 2, 1)
    assert Study(coded, "churn").model.family.name == "linear"
    np.testing.assert_allclose(Study(coded, "churn", event=2).model.estimates, Study(frame, "churn").model.estimates)


def test_one_level_of_many_can_be_the_event(frame):
    with pytest.raises(MlrError, match=r"“plan”.*event="):
        Study(frame, "plan").fit()
    model = Study(frame, "plan", event="gold").model
    assert model.rows.actual.sum() == (frame.plan == "gold").sum()
    assert Study(frame, "plan", where="plan != 'basic'").model.family.name == "logistic"
    with pytest.raises(MlrError, match="did you mean “gold”"):
        Study(frame, "plan", event="gould").fit()


def test_a_line_on_request_and_in_files_of_releases(frame):
    ones = spelt(frame, 1, 0)
    line = np.polyfit(ones.x, ones.churn, 1)[::-1]
    for data in (ones, frame):
        np.testing.assert_allclose(Study(data, formula="churn ~ x", family="linear").model.estimates, line)
    released = from_version_0_2(Recipe().with_preparing(target="churn"))
    assert Study(ones, recipe=released).model.family.name == "linear"
    assert editing.with_target(released, "x").preparing.family == "auto"
    assert MlrRegressor().fit(ones[["x"]], ones.churn).coef_ == pytest.approx(line[1])


def test_absorbed_effects_stay_linear_and_say_so(frame):
    for data in (frame, spelt(frame, 1, 0)):
        study = Study(data, formula="churn ~ x", absorb="plan")
        dummies = Study(data, formula="churn ~ x + plan", family="linear").model
        assert study.model.coefficients.estimate["x"] == pytest.approx(dummies.coefficients.estimate["x"])
        assert "stays_linear" in [note.code for note in study.notes()]
    with pytest.raises(MlrError, match="Absorbing effects does not work with a logistic model"):
        Study(frame, formula="churn ~ x", absorb="plan", family="logistic").fit()


@pytest.mark.parametrize(
    "ask",
    [
        lambda study: study.select("best"),
        lambda study: study.select("lasso"),
        lambda study: study.select("backward", criterion="cp"),
        lambda study: study.model.chance(above=0.5),
        lambda study: study.model.with_interval("calibrated").predict({"x": 0, "z": 0, "plan": "gold"}),
        lambda study: study.with_recipe(study.recipe.with_modelling(solver="gradient")).model,
    ],
)
def test_what_has_no_meaning_is_refused(frame, ask):
    with pytest.raises(MlrError, match="does not work with a logistic model"):
        ask(Study(frame, "churn"))


def test_an_event_that_is_in_no_row_in_use_is_refused(frame):
    frame.loc[frame.plan == "gold", "x"] = np.nan
    with pytest.raises(MlrError, match="in none of the"):
        Study(frame, formula="plan ~ x", event="gold").fit()
