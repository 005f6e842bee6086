"""The automatic model is no worse than the plain one, its shapes are believable, and it keeps to its time."""

import itertools

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.analysis.advice.basis import Basis


def normal_table(seed, rows, columns):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x"), random.normal(size=rows)


def true_error(model, fresh):
    return np.sqrt(np.mean((model.predict(fresh).predicted - fresh.y) ** 2))


def factorial(factors):
    return pd.DataFrame(itertools.product([-1, 1], repeat=len(factors)), columns=list(factors))


@pytest.mark.parametrize("seed", range(3))
def test_it_does_not_memorise_repeated_rows(seed):
    table, noise = normal_table(seed, 2060, 4)
    table["y"] = table.x0 + noise
    found = mlr.Study(pd.concat([table[:60]] * 4, ignore_index=True), "y").select("auto")
    error = true_error(found.model, table[60:])
    assert error < 1.2 and len(found.terms) <= 4
    assert found.cross_validate().auto == pytest.approx(error, rel=0.3)
    assert found.steps[-1].error == pytest.approx(error, rel=0.3)


def test_it_finds_the_effects_of_a_small_factorial():
    runs = factorial("abcd")
    runs["y"] = runs.eval("4 * a + 2 * b + 3 * d - 4 * a * b + 3 * a * d") + normal_table(0, 16, 1)[1]
    assert set(mlr.Study(runs, "y").select("auto").terms) == {"a", "b", "d", "a:b", "a:d"}


def test_it_finds_the_effects_of_a_saturated_half_fraction():
    runs = factorial("abcd").eval("e = a * b * c * d")
    runs["y"] = runs.eval("5 * a + 4 * b + 3 * e + 4 * a * b - 4 * b * e") + normal_table(0, 16, 1)[1]
    assert {"a", "b", "e", "a:b", "b:e"} <= set(mlr.Study(runs, "y").select("auto").terms)


def test_a_small_factorial_of_noise_gives_no_term():
    tables = (factorial("abcd").assign(y=normal_table(seed, 16, 1)[1]) for seed in range(30))
    assert sum(bool(mlr.Study(table, "y").select("auto").terms) for table in tables) <= 2


def test_with_many_weak_inputs_the_plain_model_is_the_result():
    table, noise = normal_table(1, 400, 30)
    study = mlr.Study(table.assign(y=0.11 * table.sum(axis=1) + noise), "y")
    found = study.select("auto")
    assert found.summary == "Nothing beats the plain model, so it is kept."
    assert found.model.predict(3 * table).predicted.tolist() == pytest.approx(study.model.predict(3 * table).predicted)


def test_many_weak_inputs_stay_beside_a_strong_curve():
    table, noise = normal_table(1, 400, 30)
    found = mlr.Study(table.assign(y=0.11 * table.sum(axis=1) + np.sin(2 * table.x0) + noise), "y").select("auto")
    assert "ns(x0" in found.model.formula and len(found.model.own_design.inputs) == 30


def test_a_line_is_kept_although_one_row_lies_far_along_it():
    table, noise = normal_table(2, 100, 2)
    table.loc[0, "x0"] = 60
    found = mlr.Study(table.assign(y=2 * table.x0 + np.sin(3 * table.x1) + 0.3 * noise), "y").select("auto")
    assert "x0" in found.terms and found.improved


@pytest.mark.parametrize("seed", range(4))
def test_two_odd_rows_do_not_bend_a_curve_back(seed):
    table, noise = normal_table(seed, 800, 2)
    table["area"] = np.exp(7 + 0.3 * table.pop("x0"))
    table["y"] = 0.6 * np.log(table.area) + 0.2 * table.x1 + 0.1 * noise
    table.loc[:1, ["area", "y"]] = [[4200, 3.8], [4800, 3.7]]
    model = mlr.Study(table, "y").select("auto").model
    predicted = model.predict(pd.DataFrame({"area": np.linspace(500, 4800, 50), "x1": 0})).predicted
    assert (predicted.cummax() - predicted).max() < 0.03 and predicted.iloc[-1] > predicted.iloc[0] + 0.5


def test_a_turn_that_all_the_rows_show_is_kept():
    table, noise = normal_table(3, 400, 1)
    model = mlr.Study(table.assign(y=-((table.x0 - 1.5) ** 2) + 0.2 * noise), "y").select("auto").model
    predicted = model.predict(pd.DataFrame({"x0": [0, 1.5, 2.5]})).predicted
    assert predicted.tolist() == pytest.approx([-2.25, 0, -1], abs=0.5)


@pytest.mark.parametrize(("noise_size", "threshold"), [(4, "30"), (0.05, "30.02")])
def test_a_threshold_is_round_unless_that_costs_real_accuracy(noise_size, threshold):
    table, noise = normal_table(4, 1200, 1)
    bmi = np.append([30.0, 30.01, 30.02], (30 + 6 * table.x0[3:]).round(1) + 0.05)
    noise[:3] = 0
    study = mlr.Study(pd.DataFrame({"bmi": bmi, "y": 10 * (bmi >= 30.02) + noise_size * noise}), "y")
    assert f"I(bmi >= {threshold})" in study.select("auto").terms


def test_a_column_with_filled_blanks_can_have_a_threshold():
    table, noise = normal_table(5, 400, 2)
    table["y"] = 8 * (table.x0 >= 0.5) + noise
    table.loc[table.index[table.x0 < 0][:30], "x0"] = np.nan
    found = mlr.Study(table, "y", missing="median").select("auto")
    assert "I(x0 >= 0.5)" in found.terms and found.model.n == 400
    assert true_error(found.model, table) < 1.1


def test_it_finds_an_interaction_whose_parts_do_not_matter_alone():
    table, noise = normal_table(6, 500, 40)
    assert "x17:x31" in mlr.Study(table.assign(y=0.6 * table.x17 * table.x31 + noise), "y").select("auto").terms


@pytest.mark.parametrize("stop", [{"seconds": 1e-9}, {"cancelled": lambda: True}])
def test_a_stopped_search_of_a_wide_table_makes_only_a_few_refits(stop, monkeypatch):
    table, noise = normal_table(7, 600, 200)
    refits = []
    with_terms = Basis.with_terms
    monkeypatch.setattr(Basis, "with_terms", lambda *arguments: refits.append(1) or with_terms(*arguments))
    found = mlr.Study(table.assign(y=table.sum(axis=1) + noise), "y").select("auto", **stop)
    assert not found.proven and len(found.terms) == 200 and len(refits) < 12


def test_the_steps_of_a_clustered_search_have_the_errors_of_their_models():
    table, noise = normal_table(8, 300, 3)
    table = table.assign(y=3 * table.x0 + table.x1 + noise, firm=table.index // 15)
    found = mlr.Study(table, "y", cluster="firm").select("auto")
    for number, step in enumerate(found.steps, 1):
        fixed = mlr.Study(table, formula=found.model_at(number).formula, cluster="firm").model
        assert step.error == pytest.approx(fixed.prediction_error.rmse, rel=1e-4)


def test_a_slope_is_not_fitted_within_a_level_that_has_a_narrow_band_of_the_number():
    table, noise = normal_table(9, 500, 1)
    is_storm = table.index < 15
    humidity = np.where(is_storm, 0.9 + 0.01 * table.x0, np.linspace(0, 1, 500))
    y = 4 * humidity + is_storm * (2 * table.x0 - 3) + 0.5 * noise
    data = pd.DataFrame({"humidity": humidity, "weather": np.where(is_storm, "storm", "fair"), "y": y})
    model = mlr.Study(data, "y").select("auto").model
    assert abs(model.predict({"humidity": 0.1, "weather": "storm"}).predicted.iloc[0]) < 10


@pytest.mark.parametrize(("columns", "spread", "capped"), [(6, 0.1, True), (2, 0.1, False), (6, 0.6, False)])
def test_many_lines_under_a_log_stop_at_the_highest_target_unless_its_tail_is_long(columns, spread, capped):
    table, noise = normal_table(10, 1500, columns + 1)
    size = np.exp(0.4 * table.pop("x0"))
    y = size * np.exp(spread * table.sum(axis=1) + 0.15 * noise)
    model = mlr.Study(table.assign(size=size, y=y), "y").select("auto").model
    row = model.predict({**table.max(), "size": 3 * size.max()}).iloc[0]
    assert model.target.name == "log(y)"
    assert ("the prediction is held" in row.status) == capped
    assert row.predicted == pytest.approx(y.max()) if capped else row.predicted > y.max()


def test_a_score_that_piles_up_at_its_top_is_not_predicted_above_it(tmp_path):
    table, noise = normal_table(11, 400, 2)
    model = (
        mlr.Study(table.assign(y=(85 + 6 * table.sum(axis=1) + 3 * noise).clip(upper=100)), "y").select("auto").model
    )
    mlr.save_model(model, tmp_path / "model.json")
    assert mlr.load_model(tmp_path / "model.json").predict({"x0": 2.5, "x1": 2.5}).predicted.iloc[0] == 100


@pytest.mark.parametrize("seed", range(12))
def test_a_power_law_is_not_traded_for_many_terms_that_fit_its_largest_rows(seed):
    table, noise = normal_table(seed, 300, 2)
    table["size"] = np.exp(3 + table.pop("x0"))
    y = table["size"] ** 1.3 * np.exp(0.3 * table.x1 + 0.06 * noise)
    assert mlr.Study(table.assign(y=y), "y").select("auto").model.target.name == "log(y)"
