import itertools
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.analysis.advice import plain_recipe
from mlr_core.analysis.study import Study
from mlr_core.base.errors import ChoiceError
from mlr_core.exports.resuming import rerun
from mlr_core.exports.scoring import Scoring
from mlr_core.validation import confirm, cross_validate, noise_baseline, stability


def clinic(rows=400, seed=1):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "age": rng.uniform(18, 65, rows).round(1),
            "bmi": rng.uniform(18, 45, rows).round(),
            "smoker": rng.choice(["no", "no", "yes"], rows),
            "ward": [12, *rng.integers(1, 9, rows - 1)],
            "shoe": rng.normal(42, 2, rows),
        }
    )
    jump = 20 * (data.bmi >= 30) * (data.smoker == "yes")
    return data.assign(cost=10 + (data.age - 40) ** 2 / 40 + jump + 3 * (data.ward * 3 % 4) + rng.normal(size=rows))


@pytest.fixture(scope="module")
def study():
    return Study(clinic(), "cost")


@pytest.fixture(scope="module")
def found(study):
    return study.select("auto")


def test_it_finds_the_curve_the_jump_and_the_codes(found):
    assert found.improved and found.proven and found.model.selected
    assert {"I(bmi >= 30):smoker", "ward"} < set(found.terms)
    assert "C(ward)" in found.model.formula and "ns(age" in found.model.formula and "shoe" not in found.model.formula
    new = clinic(seed=2)[1:]
    assert np.sqrt(np.mean((found.model.predict(new).predicted - new.cost) ** 2)) < 1.3


def test_the_result_is_an_ordinary_model_that_can_be_saved(study, found, tmp_path):
    again = study.with_recipe(found.recipe).model
    pd.testing.assert_frame_equal(again.coefficients, found.model.coefficients)
    assert not [note for note in study.with_recipe(found.recipe).notes() if note.code == "dependent"]
    assert found.model.rows.leverage.max() < 0.9
    mlr.save_model(found.model, tmp_path / "model.json")
    typed = Study(clinic(), formula=found.model.formula, recipe=found.recipe.with_modelling(off=())).model
    assert typed.fit.r2 == pytest.approx(found.model.fit.r2)


def test_each_step_is_a_model_with_the_error_that_the_story_gives(study, found):
    for number, step in enumerate(found.steps, 1):
        assert study.with_recipe(found.recipe_at(number)).model.leave_one_out.rmse == pytest.approx(step.error)
    assert study.select("auto", steps=2).terms == found.terms_at(2)


def test_the_story_names_and_draws_the_jump(found):
    number, step = next(each for each in enumerate(found.steps, 1) if ":" in each[1].term)
    assert step.reason == "“cost” jumps at “bmi” 30, by an amount that depends on “smoker”"
    picture = found.effect(number)
    assert (picture.along, picture.by) == ("bmi", "smoker")
    assert picture.lines.diff().abs().max().tolist() == pytest.approx([0, 20], abs=2)


def test_searching_again_from_the_result_starts_afresh_and_ends_alike(study, found):
    assert plain_recipe(found.recipe) == study.recipe
    assert study.with_recipe(found.recipe).select("auto").recipe == found.recipe


def test_the_error_on_new_rows_comes_from_searching_inside_folds(study, found):
    nested = found.cross_validate()
    assert nested.auto < nested.trees < nested.plain
    validated = cross_validate(study.with_recipe(found.recipe))
    assert nested.auto == validated.rmse == found.model.prediction_error.rmse
    assert "the search" in validated.redone and not validated.by_hand


def test_a_switch_by_hand_afterwards_is_made_in_every_fold(study, found):
    changed = study.with_recipe(study.with_recipe(found.recipe).switched("shoe", True))
    validated = cross_validate(changed, folds=2)
    assert all("shoe" in terms for terms in validated.fold_terms) and validated.by_hand


def test_the_other_validations_replay_it(study, found):
    chosen = study.with_recipe(found.recipe)
    shares = stability(chosen, resamples=3).table.share
    assert shares["I(bmi >= 30):smoker"] == 1 and shares["shoe"] < 1
    assert noise_baseline(chosen, shuffles=4).as_good == 0
    split = Study(clinic(), "cost", test_size=0.3)
    assert confirm(split.with_recipe(split.select("auto").recipe)).sentence


def test_a_rerun_and_the_estimator_search_other_data_afresh(found, tmp_path):
    other = clinic(seed=3).assign(cost=lambda data: 2 * data.shoe + np.random.default_rng(0).normal(size=400))
    mlr.save_model(found.model, tmp_path / "model.json")
    assert rerun(mlr.load_model(tmp_path / "model.json"), other).study.model.formula == "cost ~ shoe"
    for estimator in (mlr.MlrRegressor(found.recipe), mlr.MlrRegressor(select="auto")):
        assert estimator.fit(other.drop(columns="cost"), other.cost).terms_ == ["shoe"]


def test_on_noise_it_adds_nothing():
    tables = (pd.DataFrame(np.random.default_rng(seed).normal(size=(150, 7))).add_prefix("x") for seed in range(20))
    assert sum(bool(Study(table, "x0").select("auto").terms) for table in tables) <= 2


def test_a_plain_model_that_is_right_is_kept():
    data = pd.DataFrame(np.random.default_rng(4).normal(size=(300, 4)), columns=list("abce"))
    found = Study(data.assign(y=data.sum(axis=1)).drop(columns="e"), "y").select("auto")
    assert (found.model.formula, found.improved) == ("y ~ a + b + c", False)
    assert found.summary == "Nothing beats the plain model, so it is kept."


def test_the_targets_transform_is_chosen():
    data = clinic().assign(cost=lambda data: np.exp(data.age / 10 + data.bmi / 10 + data.shoe / 20))
    assert Study(data.drop(columns="shoe"), "cost").select("auto").model.target.name == "log(cost)"


def test_locks_stay_and_columns_set_aside_stay_out():
    recipe = mlr.Recipe().with_rule("ward", role="aside")
    study = Study(clinic(), formula="cost ~ age + bmi + smoker + ward + log(shoe)", recipe=recipe)
    found = study.select("auto", keep=["log(shoe)", "age"])
    assert set(found.start) == {"log(shoe)", "age"} < set(found.terms)
    assert "ward" not in found.model.formula and not found.model.aliases


@pytest.mark.parametrize(
    "leaks",
    [{"tax": lambda data: np.log(data.cost)}, {"paid": lambda d: d.shoe % 5, "owed": lambda d: d.cost - d.paid}],
)
def test_a_column_that_gives_the_target_away_is_left_out(leaks):
    found = Study(clinic().assign(**leaks), "cost").select("auto")
    assert {note.column for note in found.notes if note.code == "leak"} == set(leaks)
    assert not any(name in found.model.formula for name in leaks)


def test_cancel_keeps_the_best_so_far_and_says_so(study, found):
    asked = itertools.count()
    early = study.select("auto", cancelled=lambda: next(asked) >= 1)
    assert early.terms and early.steps[-1].error > found.steps[-1].error
    assert not early.proven and "cancelled" in early.ending


def test_a_spent_time_budget_is_said(study):
    late = study.select("auto", seconds=1e-9)
    assert not late.proven and "time budget" in late.ending


def test_clusters_stay_whole_so_what_they_share_is_no_finding():
    rng, firm = np.random.default_rng(6), np.arange(400) // 20
    data = pd.DataFrame(rng.normal(size=(20, 4))[firm] + rng.normal(0, 0.1, (400, 4)), columns=list("abcy"))
    assert Study(data, "y").select("auto").terms
    found = Study(data.assign(firm=firm), "y", cluster="firm").select("auto")
    assert not found.terms and "whole “firm” clusters" in found.cross_validate().folds


def test_a_stray_level_does_not_cost_its_column():
    data = pd.DataFrame({"plan": [*"abc" * 40, "typo"], "y": np.random.default_rng(0).normal(size=121)})
    model = Study(data.assign(y=data.y + 5 * (data.plan == "b") + 9 * (data.plan == "c")), "y").select("auto").model
    assert model.predict(pd.DataFrame({"plan": [*"abc", "typo"]})).predicted.tolist() == pytest.approx(
        [0, 5, 9, 0], abs=0.5
    )


def test_a_criterion_is_refused(study):
    with pytest.raises(ChoiceError, match="no criterion"):
        study.select("auto", criterion="aic")


AWKWARD = {
    "blanks filled": (lambda d: d.assign(age=d.age.mask(d.index % 9 == 0)), {"missing": "median"}),
    "blanks dropped": (lambda d: d.assign(bmi=d.bmi.mask(d.index % 19 == 0)), {}),
    "fences": (lambda d: d, {"outliers": "iqr"}),
    "weights": (lambda d: d, {"weights": "shoe"}),
    "order": (lambda d: d.assign(day=pd.date_range("2024", periods=len(d))), {"order": "day"}),
    "dates": (lambda d: d.assign(day=pd.date_range("2024", periods=len(d))), {"terms": ["month(day)", "day", "age"]}),
    "odd names": (lambda d: d.rename(columns={"bmi": "b `m` (i)", "smoker": "a:b", "age": "in"}), {}),
    "computed": (lambda d: d, {"compute": {"load": "bmi * age"}, "where": "age > 20"}),
    "calculation": (lambda d: d, {"terms": ["I(bmi / 2)", "smoker", "center(age)"]}),
    "few rows": (lambda d: d[:7], {}),
    "no columns": (lambda d: d[["cost"]], {}),
    "two values": (lambda d: d.assign(cost=(d.cost > 20) * 1), {"family": "linear"}),
    "a law": (lambda d: d[["age"]].assign(cost=3 * d.age), {}),
    "huge": (lambda d: d.assign(cost=d.cost * 1e40, age=d.age * 1e-30, bmi=d.bmi + 1e9), {}),
    "dummies alone": (lambda d: d, {"each_dummy": True, "intercept": False}),
}


@pytest.mark.parametrize(("change", "options"), AWKWARD.values(), ids=AWKWARD)
def test_awkward_studies_get_the_model_that_the_story_tells(change, options):
    study = Study(change(clinic(250)), "cost", **options)
    found = study.select("auto")
    model = study.with_recipe(found.recipe).model
    assert (model.n, set(model.asked)) == (study.prepared.counts.used, set(found.terms))
    if found.steps and not model.exact and "day" not in study.table.frame:  # in time, stretches are left out
        assert model.leave_one_out.rmse == pytest.approx(found.steps[-1].error)
    assert all(found.effect(step + 1).lines.notna().all(axis=None) for step in range(len(found.steps)))


def test_the_command_gives_the_story_and_the_error_on_new_rows(tmp_path, capsys):
    clinic(200).to_csv(tmp_path / "clinic.csv", index=False)
    assert main(["fit", str(tmp_path / "clinic.csv"), "--target", "cost", "--select", "auto", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert "I(bmi >= 30):smoker" in result["formula"] and result["steps"][0]["gain"] > 0
    assert result["auto"]["cross_validation"]["auto"] < result["auto"]["cross_validation"]["plain"]


def test_it_says_so_when_the_plain_model_does_better_in_the_folds(found):
    nested = found.cross_validate()
    assert "does not beat" not in nested.sentence
    assert "does not beat the plain model" in replace(nested, plain=nested.auto / 2).sentence


def test_its_own_rows_can_be_scored(study, found):
    table = study.with_recipe(found.recipe).table
    scored = Scoring(found.model).of_rows(table, np.ones(len(table.frame), dtype=bool))
    assert scored.predictions.predicted.tolist() == pytest.approx(found.model.predict(clinic()).predicted.tolist())


@pytest.mark.parametrize(("rows", "noise"), [(300, 0.13), (300, 0.03), (14, 0.03)])
def test_a_strong_but_honest_predictor_is_used_and_named(rows, noise):
    random = np.random.default_rng(2)
    data = pd.DataFrame({"x": np.linspace(-1.7, 1.7, rows), "z": random.normal(size=rows)})
    data["y"] = data.x + noise * random.normal(size=rows)
    found = Study(data, "y").select("auto")
    assert 0.99 < data.x.corr(data.y) < 0.9999 and found.model.fit.r2 > 0.98
    assert [(note.code, note.column) for note in found.notes] == [("possible_leak", "x")]


@pytest.mark.parametrize("made", [np.log, np.square, lambda cost: (1.2 * cost).round(1)])
def test_with_a_leak_left_out_the_summary_does_not_say_that_nothing_predicts(made):
    random = np.random.default_rng(3)
    data = pd.DataFrame({"cost": random.lognormal(5, 0.5, 40), "z": random.normal(size=40)})
    found = Study(data.assign(tax=made(data.cost)), "cost").select("auto")
    assert found.summary.startswith("With “tax” left out, nothing predicts")
