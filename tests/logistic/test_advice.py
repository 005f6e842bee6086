"""Suggestions and the automatic model for a yes/no target."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from mlr_core import Study
from mlr_core.analysis.advice import Adviser


def table(log_odds, rows=1500, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 5)).round(2), columns=list("abcde"))
    return frame.assign(y=np.where(random.random(rows) < expit(log_odds(frame)), "yes", "no"))


def inputs_of(model):
    return {
        frozenset(name for part in model.candidates[term].term.parts for name in part.inputs) for term in model.terms
    }


def test_the_search_finds_a_curve_and_an_interaction():
    selection = Study(table(lambda t: t.a**2 - 1 + 1.2 * t.b * t.c), "y").select("auto")
    assert frozenset("bc") in inputs_of(selection.model)
    assert any(term.startswith("ns(a") for term in selection.model.terms)
    assert "log loss falls" in selection.steps[0].sentence
    validated = selection.cross_validate()
    assert validated.auto == selection.model.prediction_error.log_loss < min(validated.plain, validated.trees)


def test_straight_log_odds_get_no_curve():
    """A line fitted to the 0s and 1s would need curves and interactions to follow the S."""
    study = Study(table(lambda t: 2.5 * t.a + 2 * t.b - 2), "y")
    assert study.select("auto").model.terms == ["a", "b"]
    assert study.suggest() == []


def test_noise_gives_no_model():
    found = [Study(table(lambda t: 0 * t.a - 1, 300, seed), "y").select("auto").terms for seed in range(10)]
    assert sum(map(bool, found)) <= 1


def test_a_suggestion_gains_what_it_says():
    study = Study(table(lambda t: t.a + 1.2 * t.b * t.c), "y")
    suggestion = study.suggest()[0]
    assert (suggestion.term, suggestion.measure) == ("b:c", "log loss")
    assert study.with_recipe(suggestion.recipe).model.prediction_error.log_loss == pytest.approx(suggestion.after, 0.01)


def test_the_search_s_own_fit_is_the_model_s():
    model = Study(table(lambda t: t.a - t.b), "y").model
    np.testing.assert_allclose(Adviser(model).fit.maximum.log_odds, model.rows.fitted, atol=0.02)


def test_a_column_that_tells_the_outcome_is_left_out_as_a_leak():
    frame = table(lambda t: t.a)
    frame["refund"] = (frame.y == "yes") * np.exp(3 * frame.e) + 1
    selection = Study(frame, "y").select("auto")
    assert selection.model.terms == ["a"]
    assert [note.column for note in selection.notes if note.code == "leak"] == ["refund"]
