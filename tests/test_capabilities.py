"""The table of capabilities answers for a study, its model and the saved model alike."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError
from mlr_core.data import capabilities

FEATURES = get_args(capabilities.Feature)


@pytest.fixture
def panel():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 2)), columns=["x", "y"])
    return frame.assign(firm=list("abcdef") * 10, period=np.repeat(list("pqrst"), 12))


def refused(subject):
    return {feature for feature in FEATURES if not capabilities.supports(feature, subject)}


def test_the_table_has_every_feature_and_trait():
    assert set(capabilities.NEEDS) == set(FEATURES)
    assert set(capabilities.RULED_OUT) == set(get_args(capabilities.Trait))


def test_least_squares_in_memory_supports_all_but_what_needs_probabilities(panel):
    study = mlr.Study(panel, formula="y ~ x")
    assert refused(study) == refused(study.model) == {"cut_off", "roc_curve", "odds_ratios"}


def test_a_study_and_its_model_are_refused_the_same(panel):
    one, two = (mlr.Study(panel, formula=formula) for formula in ("y ~ x | firm", "y ~ x | firm + period"))
    assert refused(one) == refused(one.model) >= {"lasso", "validation", "calculator", "box_cox"}
    assert refused(two) == refused(two.model) == refused(one) | {"hc3_by_default"}
    with pytest.raises(ChoiceError, match="The lasso does not work with absorbed effects; use a stepwise search"):
        capabilities.require("lasso", one)


def test_a_saved_model_supports_only_what_needs_no_rows(panel, tmp_path):
    mlr.save_model(mlr.Study(panel, formula="y ~ x").model, tmp_path / "model.json")
    saved = mlr.load_model(tmp_path / "model.json")
    assert capabilities.supports("calculator", saved)
    assert "opened without them" in capabilities.why_not("residuals", saved)


def test_a_feature_can_suit_a_family_whose_model_is_refused_it(panel):
    study = mlr.Study(panel, formula="y ~ x | firm")
    assert not capabilities.supports("lasso", study)
    assert capabilities.suits_family("lasso", "linear")
    assert not capabilities.suits_family("lasso", "logistic")
