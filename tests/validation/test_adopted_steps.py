"""What is validated is what the user did: the search, stopped where they stopped it."""

import numpy as np
import pandas as pd
import pytest

from mlr_core import Study
from mlr_core.analysis.searching import search
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Search
from mlr_core.validation import confirm, cross_validate, noise_baseline, stability
from mlr_core.validation.holding_out import resplit


@pytest.fixture
def study():
    """x0 leads by far. Behind it are many weak terms, of which each fold chooses others."""
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(100, 10))).add_prefix("x")
    return Study(frame.assign(y=2 * frame.x0 + 0.2 * frame.sum(axis=1) + random.normal(size=100)), "y")


def without_a_search(study, terms):
    return cross_validate(study.with_recipe(study.fit(terms).recipe), folds=10)


@pytest.mark.parametrize("method", ["forward", "bidirectional", "lasso"])
@pytest.mark.parametrize(("step", "terms"), [(0, ()), (1, ("x0",))])
def test_an_early_step_is_validated_as_itself(study, method, step, terms):
    found = study.select(method, penalty="min")
    assert found.model_at(step).recipe == found.recipe_at(step) == found.recipe_for(terms)
    result = cross_validate(study.with_recipe(found.recipe_at(step)))
    assert (set(result.fold_terms), result.by_hand) == ({terms}, ())
    assert result.r2 == pytest.approx(without_a_search(study, terms).r2)


@pytest.mark.parametrize("method", ["backward", "forward", "bidirectional", "lasso", "correlation"])
def test_the_recorded_search_leads_to_the_step_again(study, method):
    found = study.select(method)
    assert found.steps and found.recipe_at(len(found.steps)) == found.recipe
    for step in range(len(found.steps)):
        recipe = found.recipe_at(step)
        again = search(study, recipe.modelling.search)
        assert (repr(again.steps), again.recipe) == (repr(found.steps[:step]), recipe)  # a p may be NaN
        assert f"(stopped at step {step})" in again.summary


def test_each_fold_takes_its_own_steps(study):
    result = cross_validate(study.with_recipe(study.select("forward", steps=3).recipe))
    assert {len(terms) for terms in result.fold_terms} == {3}
    assert len(set(result.fold_terms)) > 1
    assert "the search (stopped at step 3)" in result.method


def test_runners_up_and_the_best_of_each_size_are_found_again(study, monkeypatch):
    monkeypatch.setattr("mlr_core.analysis.selection.exact.solving.SURVEY_SECONDS", 600)
    found = study.select("best")
    for terms in {*found.subsets.ranking.terms, *found.subsets.by_size.terms}:
        modelling = found.recipe_for(terms).modelling
        again = search(study, modelling.search, survey=False)
        assert (again.terms, again.proven, modelling.by_hand) == (terms, True, False)
    assert found.recipe_for(("x0",)).modelling.search.size == 2
    assert set(cross_validate(study.with_recipe(found.recipe_for(("x0",)))).fold_terms) == {("x0",)}
    assert found.recipe_for(("x5",)).modelling.by_hand


def test_a_stop_that_these_rows_cannot_reach_gives_the_nearest(study):
    assert study.select("forward", steps=99).terms == study.select("forward").terms
    assert study.select("best", size=99, survey=False).terms == tuple(study.terms)
    assert Study(study.table, "y", terms=["x0"]).select("best", rank=5).terms == ()


def test_resamples_shuffles_and_searching_again_stop_at_the_step(study):
    adopted = study.with_recipe(study.select("forward", alpha=0.99).recipe_at(1))
    stable = stability(adopted, resamples=5)
    assert (stable.same_terms, stable.table.share.sum()) == (1, 1)
    assert set(noise_baseline(adopted, shuffles=5).shuffles.terms) == {1}
    split = adopted.with_recipe(resplit(adopted, 0.3))
    assert (split.model.terms, split.recipe.modelling.search.steps) == (["x0"], 1)
    assert confirm(split).valid


@pytest.mark.parametrize("kept", [(), ("x0",)])
def test_a_model_cut_down_by_hand_does_not_grow_back_in_the_folds(study, kept):
    found = study.select("forward")
    off = tuple(name for name in study.terms if name not in kept)
    result = cross_validate(study.with_recipe(found.recipe.with_modelling(off=off, by_hand=True)))
    assert set(result.fold_terms) == {kept}


def test_terms_kept_through_a_later_change_are_the_ones_validated(study):
    frame = study.table.frame
    recipe = study.select("forward", steps=1).recipe
    result = cross_validate(Study(frame.assign(y=frame.y + 9 * frame.x9), recipe=recipe))
    assert set(result.fold_terms) == {("x0",)}
    assert result.by_hand == ("keeping on “x0”", "keeping off “x9”")


@pytest.mark.parametrize(
    "stop", [{"method": "best", "steps": 1}, {"method": "lasso", "rank": 2}, {"method": "best", "rank": 2, "size": 2}]
)
def test_a_stop_that_does_not_suit_the_method_is_refused(stop):
    with pytest.raises(ChoiceError, match="give "):
        Search.of(**stop)
