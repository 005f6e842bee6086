"""Independence under a column that groups the rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.signal import lfilter

import mlr_core as mlr
from mlr_core.charts.checks import figures_for
from mlr_core.data.preparing import encoding
from mlr_core.model.fitting.clustering import group_exposure
from mlr_core.validation.remedies import Remedies
from mlr_core.validation.review import Review, clustered_comparison

FORMULA = "y ~ x + private"


def pupils(spread=0.25, schools=60, size=40, seed=0):
    """The residuals' correlation is only 0.06, yet it nearly doubles the error of a trait of the schools."""
    random = np.random.default_rng(seed)
    school = np.repeat(np.arange(schools), size)
    x = random.normal(size=len(school))
    y = x + spread * random.normal(size=schools)[school] + random.normal(size=len(school))
    return pd.DataFrame({"k": school, "x": x, "private": school % 2, "y": y}).sample(frac=1, random_state=0)


def independence(data, formula=FORMULA, **options):
    return mlr.Study(data, formula=formula, **options).model.report_card["independence"]


SPELLINGS = {
    "whole numbers": lambda k: 7 * k + 100,
    "text": lambda k: "school " + k.astype(str),
    "decimals": lambda k: np.sin(k).round(6),
    "dates": lambda k: pd.Timestamp("2020-01-01") + pd.to_timedelta(k, "D"),
    "blanks": lambda k: ("school " + k.astype(str)).mask(np.arange(len(k)) % 20 == 0),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_kind_of_column_is_found_and_clustering_allows_for_it(spelling):
    study = mlr.Study(pupils().assign(k=lambda d: SPELLINGS[spelling](d.k)), formula=FORMULA)
    check = study.model.report_card["independence"]
    assert (check.standing, check.group, check.terms) == ("fail", "k", ("private",))
    remedy = Remedies(study)["independence"][0]
    clustered = study.with_recipe(remedy.recipe).model
    assert remedy.label == "Cluster the errors by “k”" and clustered.report_card["independence"].allowed_for
    tolerance = 0.2 if spelling == "blanks" else 1e-9  # the remedy drops those rows
    assert Review.of(study.model).robust_p["private"] == pytest.approx(clustered.term_tests.p.private, abs=tolerance)


def test_a_column_in_the_model_can_group_the_rows():
    check = independence(pupils().assign(k=lambda d: np.sin(d.k)), "y ~ x + k")
    assert (check.verdict, check.group, check.terms) == ("fail", "k", ("k",))


def test_the_growth_is_that_of_clustered_errors_and_so_is_the_p_value():
    data = pupils(schools=400)
    model = mlr.Study(data, formula=FORMULA).model
    clustered = smf.ols(FORMULA, data).fit(cov_type="cluster", cov_kwds={"groups": data.k}, use_t=True)
    growth = clustered.bse.private / model.coefficients.se.private
    assert f"“private” should be about {growth:.1f} times as large" in model.report_card["independence"].message
    review = Review.of(model)
    assert (review.robust_name, review.clustered_by) == ("Clustered p", "k")
    assert review.robust_p["private"] == pytest.approx(clustered.pvalues.private)
    assert clustered_comparison(model).clustered_se.private == pytest.approx(clustered.bse.private)
    assert Review.of(mlr.Study(data, formula=FORMULA, cluster="k").model).robust_p == {}


def test_the_exposure_is_the_sum_over_pairs_under_weights_and_in_pieces(monkeypatch):
    monkeypatch.setattr(encoding, "_FEWEST_PIECE_ROWS", 17)
    monkeypatch.setattr(encoding, "_PIECE_CELLS", 1)
    data = pupils(schools=12, size=25).assign(w=lambda d: 1 + d.x**2).reset_index(drop=True)
    model = mlr.Study(data, formula=FORMULA, weights="w", exclude_rows=[1]).model
    data = data[1:]
    weights = np.linalg.pinv(data.assign(one=1)[["one", "x", "private"]].to_numpy() * np.sqrt(data[["w"]].to_numpy()))
    same_group = np.equal.outer(data.k.to_numpy(), data.k.to_numpy())
    expected = np.diag(weights @ same_group @ weights.T) / np.diag(weights @ weights.T) - 1
    np.testing.assert_allclose(group_exposure(model.rows, data.k.to_numpy()), expected)


def test_a_slight_likeness_that_moves_no_slope_passes():
    assert independence(pupils(), "y ~ x").verdict == "ok"


def test_few_groups_raise_no_alarm():
    assert independence(pupils(spread=1, schools=9)).verdict == "ok"


@pytest.mark.parametrize("schools", [10, 200])
def test_unequal_and_skewed_errors_in_uneven_groups_seldom_raise_one(schools):
    def flagged(seed):
        random = np.random.default_rng(seed)
        k = (schools * random.random(600) ** 3).astype(int)
        y = (random.lognormal(size=600) - np.exp(0.5)) * (1 + 4 * k / schools)
        data = pd.DataFrame({"site": k, "x": random.normal(size=600), "private": k % 2, "y": y})
        return independence(data).group is not None

    assert sum(map(flagged, range(60))) <= 4


def test_a_missing_curve_is_no_grouping():
    assert independence(pupils(spread=0).assign(y=lambda d: d.y + (d.k - 30) ** 2 / 300), "y ~ x + k").group is None


def test_the_years_of_a_drifting_series_are_no_grouping():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"year": 1990 + np.arange(360) // 12, "y": lfilter([1], [1, -0.8], random.normal(size=360))})
    check = independence(data, "y ~ year")
    assert (check.verdict, check.group) == ("fail", None)


def test_clusters_allow_for_groups_within_them_but_not_for_larger_ones():
    data = pupils(spread=0.5).assign(form=lambda d: 4 * d.k + np.arange(len(d)) % 4)
    assert independence(data, cluster="k").standing == "fail, allowed for"
    check = independence(data, cluster="form")
    assert check.flagged and (check.allowed_for, check.group) == (False, "k")


@pytest.mark.parametrize("formula", [FORMULA, "y ~ x + k"])
def test_a_long_table_is_screened_without_losing_its_groups(formula):
    data = pupils(schools=1500).assign(k=lambda d: np.sin(d.k), noise=lambda d: d.x.round(2))
    assert independence(data, formula).group == independence(data.sort_values("k"), formula).group == "k"


def test_the_chart_has_each_groups_mean_residual():
    data = pupils()
    model = mlr.Study(data, formula=FORMULA).model
    within, beyond = figures_for(model, "independence")[0].chart.data
    means = pd.Series(model.rows.residuals).groupby(data.k.to_numpy()).mean()
    np.testing.assert_allclose(sorted([*within.y, *beyond.y]), sorted(means))
    assert len(beyond.y) == (means.abs() > 1.96 * model.sigma / np.sqrt(40)).sum()
