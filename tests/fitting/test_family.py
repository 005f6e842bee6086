"""A model asks its family for what depends on the kind of target. A made-up second family shows that it does."""

import math
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from mlr_core import Study, Table
from mlr_core.data import capabilities
from mlr_core.model.checks import TITLES
from mlr_core.model.fitting.family import LINEAR, Linear
from mlr_core.questions.accuracy import Tally
from mlr_core.questions.prediction import in_own_units, on_fitted_scale


class Positive(Linear):
    name = "positive"
    target_range = (0.0, math.inf)
    checks = ("outliers", "collinearity")

    def link(self, mean):
        return np.log(mean)

    def inverse_link(self, linear_predictor):
        return np.exp(linear_predictor)

    def loss(self, actual, predicted):
        return np.abs(actual - predicted)

    def statistics(self, totals):
        return replace(super().statistics(totals), aic=totals.loss)


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 60))
    return pd.DataFrame({"x": x, "z": z, "y": 0.5 + x - 0.3 * z + random.normal(size=60)})


@pytest.fixture
def linear(frame):
    return Study(frame, "y").model


@pytest.fixture
def positive(linear, monkeypatch):
    monkeypatch.setitem(capabilities.RULED_OUT_BY_FAMILY, "positive", {"lasso": "use a stepwise search"})
    return replace(linear, family=Positive())


def test_a_study_and_its_models_are_linear(frame, linear):
    assert linear.family is Study(frame, "y").family is LINEAR
    assert LINEAR.checks == tuple(TITLES)
    assert set(capabilities.RULED_OUT_BY_FAMILY) == set(get_args(capabilities.FamilyName))


def test_predictions_go_through_the_inverse_link(frame, linear, positive):
    figures = ["predicted", "mean_low", "mean_high"]
    np.testing.assert_allclose(positive.predict(frame)[figures], np.exp(linear.predict(frame)[figures]))
    values = np.array([-1.0, 0.0, 2.0])
    np.testing.assert_allclose(on_fitted_scale(positive, in_own_units(positive, values)), values, atol=1e-12)


def test_a_chance_takes_its_mark_through_the_link(linear, positive):
    assert positive.chance({"x": 0.5}, above=math.e) == pytest.approx(linear.chance({"x": 0.5}, above=1))


def test_new_rows_are_scored_by_the_loss_and_only_within_the_range(frame, linear, positive):
    table = Table.from_frame(frame)
    assert linear.accuracy_on(table).scored == len(frame)
    found = positive.accuracy_on(table)
    assert found.scored == (frame.y >= 0).sum() < len(frame)
    assert Tally.of(found.predictions, positive.family).loss == pytest.approx(found.mae * found.scored)


def test_the_figures_of_fit_are_the_family_s(linear, positive):
    assert positive.fit.aic == linear.rss != linear.fit.aic


def test_the_report_card_has_the_family_s_checks(linear, positive):
    assert [check.name for check in positive.report_card.checks] == ["outliers", "collinearity"]
    assert positive.report_card["outliers"].message == linear.report_card["outliers"].message


def test_a_family_can_rule_a_feature_out(linear, positive):
    assert capabilities.supports("lasso", linear)
    refusal = "The lasso does not work with a positive model; use a stepwise search."
    assert capabilities.why_not("lasso", positive) == refusal
