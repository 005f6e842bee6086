import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

from mlr_core.analysis.study import Study
from mlr_core.comparing.change import coefficient_changes
from mlr_core.model.checks import TITLES
from mlr_core.model.checks.box_cox import box_cox
from mlr_core.reading import Table
from mlr_core.validation import sensitivity
from mlr_core.validation.remedies import Remedies, clustered_by, excluding
from mlr_core.validation.remedies.offers import better_scale, serial_errors
from mlr_core.validation.review import Review

rng = np.random.default_rng(2)
X = pd.DataFrame({"x": rng.uniform(1, 10, 300), "z": rng.normal(size=300)})
E = rng.normal(size=300)
ROW = np.arange(300)

CURES = [
    ("equal_variance", X.assign(y=np.exp(0.3 * X.x + 0.3 * E)), "Take the log of “y”", "ok"),
    ("equal_variance", X.assign(y=(5 + 2 * X.x + E) ** 2), "Take the square root of “y”", "ok"),
    ("equal_variance", X.assign(y=X.x + X.x * E), "Use robust (HC3) errors", "fail, allowed for"),
    ("linearity", X.assign(y=X.x + X.z**2 + E - 9), "Fit a curve to “z”", "ok"),
    ("linearity", X.assign(y=0.1 * (X.x - 5.5) ** 3 + E), "Fit a curve to “x”", "ok"),
    ("linearity", X.assign(y=X.x + X.x * X.z + E), "Let the effect of “x” depend on “z”", "ok"),
    ("independence", X.assign(y=X.x + lfilter([1], [1, -0.6], E)), "Use Newey–West errors", "fail, allowed for"),
    (
        "independence",
        X.assign(firm=ROW // 10, y=X.x + E + 2 * E[ROW // 10]),
        "Cluster the errors by “firm”",
        "fail, allowed for",
    ),
    (
        "independence",
        X.assign(day=pd.date_range("2024", periods=600)[np.arange(600) % 4 < 2], y=X.x + E).sort_values("y"),
        "Check in order of “day”",
        "ok",
    ),
    ("collinearity", X.assign(twin=X.x + E[::-1] / 3, y=3 * X.x + E), "Drop “twin”", "ok"),
    ("collinearity", X.assign(total=X.x + X.z, y=X.x + E), "Drop “total”", "ok"),
    (
        "outliers",
        X.assign(g=["one", "other", *"ab" * 149], y=X.x + E),
        "Merge the rarest levels of “g”",
        "ok",
    ),
]


@pytest.mark.parametrize(("name", "data", "label", "standing"), CURES, ids=[cure[2] for cure in CURES])
def test_the_first_remedy_is_the_fitting_one(name, data, label, standing):
    study = Study(data, "y")
    remedy = Remedies(study)[name][0]
    assert remedy.label == label
    assert study.with_recipe(remedy.recipe).model.report_card[name].standing == standing


def test_a_sound_model_is_offered_nothing():
    remedies = Remedies(Study(X.assign(y=50 + X.x + E), "y"))
    assert [remedies[name] for name in TITLES] == [[]] * 6


@pytest.mark.parametrize("name", ["outliers", "normality"])
def test_dropping_a_row_is_offered_but_never_first(name):
    study = Study(X.assign(y=X.x + E + 12 * (ROW == 41)), "y")
    first, last = Remedies(study)[name]
    assert (first.label, last.label) == ("Use robust (HC3) errors", "Exclude row 42")
    assert study.with_recipe(last.recipe).model.report_card[name].standing == "ok"
    assert Remedies(study.with_recipe(first.recipe))[name] == []


def test_a_scale_that_predicts_worse_does_not_lead():
    smoker = ROW % 5 == 0
    data = X.assign(smoker=smoker * 1, y=(X.x + 40 * smoker) * np.exp(0.2 * E))
    study = Study(data, formula="y ~ x + smoker")
    remedies = Remedies(study)["equal_variance"]
    errors = [study.with_recipe(each.recipe).model.leave_one_out.rmse for each in remedies]
    assert errors[0] <= study.model.leave_one_out.rmse < errors[-1]
    assert remedies[-1].recipe.preparing.target_transform


def test_a_remedy_leaves_the_other_switches_as_they_are():
    study = Study(X.assign(y=X.z**2 + E), formula="y ~ x + z", off=("x",))
    assert study.with_recipe(Remedies(study)["linearity"][0].recipe).model.terms == ["ns(z, 2)"]


def test_a_needless_log_is_taken_back_and_a_missing_intercept_added():
    logged = Study(X.assign(y=3 * X.x + 0.3 * E), formula="log(y) ~ x")
    assert Remedies(logged)["equal_variance"][0].label == "Use “y” as it is"
    through_zero = Study(X.assign(y=20 + X.x + E), formula="y ~ x - 1")
    assert Remedies(through_zero)["linearity"][0].label == "Add an intercept"


def test_box_cox_is_the_profile_likelihood():
    y = np.exp(E / 2)
    found = box_cox(Study(X.assign(y=y), "y").fit([]).rows)
    assert found.power == round(stats.boxcox(y)[1], 1)
    gain = stats.boxcox_llf(0, y) - stats.boxcox_llf(1, y)
    assert found.log_likelihood["log"] - found.log_likelihood[None] == pytest.approx(gain)
    assert box_cox(Study(X.assign(y=E), "y").model.rows) is None


def test_transforms_are_compared_in_the_targets_own_units():
    data = X.assign(y=np.exp(0.3 * X.x + 0.3 * E))
    before, after = (Review.of(Study(data, formula=formula).model) for formula in ("y ~ x", "log(y) ~ x"))
    lines = (np.polyfit(data.x.drop(row), np.log(data.y.drop(row)), 1) for row in data.index)
    predicted = np.exp([np.polyval(line, x) for line, x in zip(lines, data.x, strict=True)])
    assert after.error.rmse == pytest.approx(np.sqrt(np.mean((data.y - predicted) ** 2)))
    assert list(coefficient_changes(before.fit, after.fit)) == ["p_before", "p_after"]


def test_exclusions_add_up_and_do_not_carry_over_to_other_data():
    study = Study(X.assign(y=X.x + E), "y")
    recipe = excluding(study.with_recipe(excluding(study, [7])), [3])
    assert (recipe.preparing.excluded_rows, recipe.preparing.rows_digest) == ((3, 7), study.table.digest)
    other = Study(Table.from_frame(X.assign(y=E)), recipe=recipe)
    assert other.model.n == 300
    assert excluding(other, [9]).preparing.excluded_rows == (9,)


def test_clustering_by_a_term_leaves_the_coefficients_alone():
    study = Study(X.assign(firm=ROW // 10, y=X.x + E), "y")
    clustered = study.with_recipe(clustered_by(study, "firm"))
    assert clustered.model.covariance.kind == "cluster"
    pd.testing.assert_series_equal(clustered.model.coefficients.estimate, study.model.coefficients.estimate)
    assert clustered_by(clustered, None).modelling.se == "classical"


@pytest.mark.parametrize("target", ["log10(y)", "log2(y)", "log(y + 1)"])
def test_any_logarithm_of_the_target_counts_as_one(target):
    needless = Study(X.assign(y=3 * X.x + 0.3 * E), formula=f"{target} ~ x")
    assert Remedies(needless)["linearity"][0].label == "Use “y” as it is"
    assert better_scale(Study(X.assign(y=np.exp(3 + 0.3 * X.x + 0.3 * E)), formula=f"{target} ~ x")) is None


def test_a_panel_is_offered_clusters_and_never_newey_west():
    study = Study(X.assign(year=ROW // 10, y=X.x + E + 2 * E[ROW // 10]), "y", order="year")
    remedy, other = serial_errors(study, study.model.report_card["independence"])
    assert other.label == "Add fixed effects for “year”"
    assert remedy.label == "Cluster the errors by “year”"
    assert study.with_recipe(remedy.recipe).model.covariance.df == 29
    assert not any("Newey" in each for each in (*sensitivity(study).rows, *sensitivity(study).notes))


def test_dropping_a_term_is_not_offered_where_it_would_leave_the_overlap():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 500))
    data = pd.DataFrame({"a": a, "twin": a + 0.3 * b, "cousin": a + 0.5 * c, "y": a + b + noise})
    study = Study(data, "y")
    assert "cousin" in study.model.report_card["collinearity"].terms
    assert "Drop “cousin”" not in [each.label for each in Remedies(study)["collinearity"]]


def test_a_remedy_drops_the_switch_of_a_dummy_that_it_does_away_with():
    days = pd.date_range("2024", periods=600)[np.arange(600) % 4 < 2]
    data = X.assign(day=days, g=np.where(ROW >= 290, "late", np.tile(list("abc"), 100)), y=X.x + E).sort_values("y")
    study = Study(data, "y", each_dummy=True, test_size=0.2)
    study = study.with_recipe(study.recipe.with_modelling(off=("g[b]", "g[late]")))
    remedy = next(each for each in Remedies(study)["independence"] if each.label == "Check in order of “day”")
    assert study.with_recipe(remedy.recipe).model.terms == study.model.terms
