"""The one error: each way of leaving rows out is held against refits by hand."""

import json

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core import Report, Study
from mlr_core.data.partitions import FileBlocks
from mlr_core.exports.model_file import model_bytes


@pytest.fixture
def panel():
    random = np.random.default_rng(0)
    firm, month = np.divmod(np.arange(240), 20)
    rows = pd.DataFrame({"firm": [f"f{code}" for code in firm], "region": [f"r{code // 3}" for code in firm]})
    rows["day"] = pd.date_range("2020-01-01", periods=20, freq="MS")[month]
    rows["shift"] = random.choice(["early", "late", "night"], 240)
    rows["season"] = [f"s{code % 4}" for code in month]
    rows = rows.assign(x=random.normal(size=240), size=random.normal(size=12)[firm], w=random.uniform(1, 3, 240))
    return rows.assign(y=20 + rows.x + 3 * random.normal(size=12)[firm] + 0.01 * month**2 + random.normal(size=240))


def rmse_by_refits(rows, splits, **options):
    errors = [
        rows.y[test].to_numpy() - Study(rows[train], **options).model.predict(rows[test]).predicted.to_numpy()
        for train, test in splits
    ]
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "y ~ x + size"},
        {"formula": "log(y) ~ x + size", "weights": "w"},
        {"formula": "y ~ x + size", "absorb": "season"},
        {"formula": "y ~ x + size", "absorb": "season", "weights": "w"},
        {"formula": "y ~ x + size", "absorb": ["season", "shift"], "weights": "w"},
    ],
)
def test_whole_clusters_are_left_out(panel, options):
    model = Study(panel, cluster="firm", **options).model
    splits = [(panel.firm != firm, panel.firm == firm) for firm in panel.firm.unique()]
    assert model.prediction_error.rmse == pytest.approx(rmse_by_refits(panel, splits, **options))
    assert model.prediction_error.method == "leaving out whole “firm” clusters"
    assert model.prediction_error.rmse > 1.05 * model.leave_one_out.rmse
    assert model.errors().rmse.iloc[0] == pytest.approx(model.prediction_error.rmse)
    assert np.sqrt(np.mean(model.standouts().difference ** 2)) == pytest.approx(model.prediction_error.rmse)


@pytest.mark.parametrize(
    ("options", "cluster"),
    [
        ({"formula": "y ~ x + firm"}, "firm"),
        ({"formula": "y ~ x", "absorb": "firm"}, "firm"),
        ({"formula": "y ~ x", "absorb": "firm"}, "region"),
        ({"formula": "y ~ x + firm"}, "region"),
    ],
)
def test_a_model_that_needs_the_clusters_level_is_tested_within_them(panel, options, cluster):
    model = Study(panel, cluster=cluster, **options).model
    assert model.prediction_error.rmse == pytest.approx(model.leave_one_out.rmse)
    assert model.prediction_error.method.endswith(f"for “{cluster}” clusters already seen")


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "y ~ x + days(day)"},
        {"formula": "y ~ x + day"},
        {"formula": "y ~ x + t", "compute": {"t": "days(day) / 30"}},
        {"formula": "y ~ x + ns(days(day), 3)"},
        {"formula": "y ~ x", "order": "day"},
        {"formula": "y ~ x + days(day)", "absorb": "firm", "cluster": "firm"},
    ],
)
def test_an_order_or_a_trend_is_tested_forward(panel, options):
    error = Study(panel, **options).model.prediction_error
    splits = [(panel.day < day, panel.day == day) for day in panel.day.unique()[10:]]
    assert error.rmse == pytest.approx(rmse_by_refits(panel, splits, **options))
    assert error.method.startswith("going forward in time by “day”")


def test_a_season_or_a_trend_that_is_off_is_no_reason_to_go_forward(panel):
    study = Study(panel, formula="y ~ x + month(day) + days(day)")
    assert study.fit(["x", "month(day)"]).prediction_error.method == "leaving out each row"


def test_a_row_leaves_with_its_copies(frame):
    rows = pd.concat([frame[:40], frame[:40], frame[:10]], ignore_index=True)
    error = Study(rows, "y").model.prediction_error
    splits = [(rows.a != value, rows.a == value) for value in frame.a[:40]]
    assert error.rmse == pytest.approx(rmse_by_refits(rows, splits, target="y"))
    assert error.method == "leaving out each row with its copies"


@pytest.mark.parametrize("method", ["forward", "best", "lasso"])
def test_a_search_through_noise_is_repeated(method):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 21))).add_prefix("x")
    options = {"penalty": "min"} if method == "lasso" else {"criterion": "aic"}
    study = Study(noise, "x0")
    selection = study.select(method, **options)
    error = selection.model.prediction_error
    assert error.rmse > selection.model.leave_one_out.rmse
    assert error.method.endswith("repeating the search")
    assert error == study.with_recipe(selection.recipe).model.prediction_error
    assert error.rmse == mlr.cross_validate(study.with_recipe(selection.recipe)).rmse


def test_a_search_is_repeated_under_absorbed_effects(panel):
    error = Study(panel, "y", terms=["x", "w"], absorb="firm").select("backward").model.prediction_error
    assert error.method == "leaving out rows in 10 folds, repeating the search"
    assert error.rmse == pytest.approx(Study(panel, formula="y ~ x + firm").model.prediction_error.rmse, rel=0.05)


def test_a_replayed_time_budget_does_not_read_the_clock(monkeypatch):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 31))).add_prefix("x")
    recipe = Study(noise, "x0").select("best", criterion="aic", seconds=0.3).recipe
    error = Study(noise, recipe=recipe).model.prediction_error
    slow_clock = iter(range(0, 10**9, 100))
    monkeypatch.setattr("time.monotonic", lambda: next(slow_clock))
    assert Study(noise.copy(), recipe=recipe).model.prediction_error == error


def test_rows_outside_a_fence_count_as_new_rows_would(frame):
    frame.loc[0, "y"] = 500
    assert Study(frame, "y", outliers="iqr").model.prediction_error.rmse > 40


@pytest.mark.parametrize(
    ("options", "search"),
    [({}, None), ({"cluster": "firm"}, None), ({}, "backward"), ({"compute": {"v": "w * 2"}}, "backward")],
)
def test_blocks_give_the_figure_of_the_table(panel, tmp_path, options, search):
    panel.to_csv(path := tmp_path / "panel.csv", index=False)

    def error_of(source):
        study = Study(source, formula="y ~ x + size + season + I(w > 2)", **options)
        return (study.select(search) if search else study).model.prediction_error

    in_blocks, in_memory = error_of(FileBlocks(path, rows_per_block=50)), error_of(path)
    assert (in_blocks.rmse, in_blocks.method) == (pytest.approx(in_memory.rmse), in_memory.method)


def test_many_blocks_give_it_from_a_sample_whatever_their_size(panel, tmp_path, monkeypatch):
    monkeypatch.setattr("mlr_core.model.fitting.row_sample._MOST_ROWS", 100)
    panel.to_csv(path := tmp_path / "panel.csv", index=False)
    one, other = (Study(FileBlocks(path, rows_per_block=rows), formula="y ~ x").model for rows in (50, 70))
    assert one.prediction_error.rmse == pytest.approx(other.prediction_error.rmse)
    assert one.prediction_error.method == f"leaving out each row, on {len(one.factor.sample)} rows"
    assert 70 < len(one.factor.sample) < 130


def test_a_search_that_cannot_be_repeated_is_owned_up_to(panel):
    two_firms = Study(panel[:40], formula="y ~ x", cluster="firm")
    error = two_firms.select("backward", keep=["x"]).model.prediction_error
    assert error.rmse == pytest.approx(two_firms.model.prediction_error.rmse)
    assert error.method == "leaving out whole “firm” clusters, not allowing for the search"


def test_a_model_file_keeps_the_figure_and_without_it_gives_sigma(panel):
    model = Study(panel, formula="y ~ x + size", cluster="firm").model
    assert mlr.load_model(model_bytes(model)).prediction_error == model.prediction_error
    content = json.loads(model_bytes(model))
    del content["prediction_error"]
    opened = mlr.load_model(json.dumps(content).encode())
    assert opened.prediction_error.rmse == pytest.approx(model.sigma)
    assert opened.prediction_error.method.startswith("σ")
    assert not mlr.load_model(model_bytes(opened)).prediction_error.measured


@pytest.fixture
def searched():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(1, 5, (300, 4)), columns=list("abcd"))
    study = Study(rows.assign(y=30 + (rows.a - 3) ** 2 + 2 * rows.b + random.normal(size=300)), "y")
    return study.with_recipe(study.select("auto").recipe)


def test_a_switch_after_the_automatic_search_refits_its_folds_without_searching_again(searched, monkeypatch):
    before = searched.with_recipe(searched.switched("c", True)).model
    assert all("c" in terms for terms in before.out_of_sample.fold_terms)
    monkeypatch.setattr("mlr_core.validation.repeated_search.search", None)
    off = [name for name in searched.terms if "b" in name or name not in searched.current_terms]
    without = searched.with_recipe(searched.recipe.with_modelling(off=tuple(off), by_hand=True)).model
    assert not any("b" in term for terms in without.out_of_sample.fold_terms for term in terms)
    assert without.prediction_error.rmse > 2 * searched.model.prediction_error.rmse
    assert without.prediction_error.method.endswith("repeating the search")
    assert searched.fit(without.asked).prediction_error == without.prediction_error


def test_a_scale_chosen_after_the_automatic_search_is_used_in_its_folds(searched):
    logged = searched.with_recipe(searched.recipe.with_preparing(target_transform="log")).model
    assert searched.model.target.transform is None
    assert logged.prediction_error.rmse != searched.model.prediction_error.rmse


@pytest.mark.parametrize("options", [{}, {"cluster": "firm"}, {"order": "day"}])
def test_suggestions_are_measured_on_the_same_splits(panel, options):
    study = Study(panel.assign(y=panel.y + 4 * panel.x**2), formula="y ~ x", **options)
    best = study.suggest()[0]
    assert best.before == pytest.approx(study.model.prediction_error.rmse, rel=1e-4)
    assert best.after == pytest.approx(study.with_recipe(best.recipe).model.prediction_error.rmse, rel=1e-4)


def test_the_method_names_the_folds_when_they_keep_copies_together():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(40, 3)), columns=["x", "z", "y"])
    model = Study(pd.concat([rows, rows], ignore_index=True), "y").select("backward").model
    assert model.prediction_error.method == "leaving out rows with their copies in 10 folds, repeating the search"


def test_a_report_says_once_what_the_error_leaves_out_and_in_which_units_it_is():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=60), "g": ["lone", *"ab" * 29, "a"]})
    rows["y"] = np.exp(rows.x + random.normal(size=60))

    def words(subject):
        return Report(subject, sections=["validation"], allow_rare_rows=True).html()

    plain = words(Study(rows, "y"))
    assert "apart from 1 row that the others cannot predict" in plain
    assert "The errors leave out" not in plain
    assert "The cross-validated figures are of" not in words(Study(rows, formula="log(y) ~ x").select("backward"))
