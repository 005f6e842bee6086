import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

from mlr_core import MlrError, Study
from mlr_core.base.errors import TooFewRowsError
from mlr_core.comparing.change import change_between
from mlr_core.model.fitting.distributions import f_log_p
from tests.tables import mixed


def test_the_later_of_dependent_columns_is_left_out_and_spelled_out():
    frame = mixed()[["a", "b", "y"]].eval("total = 2 * a - b + 5")
    study = Study(frame, "y")
    assert study.fit().terms == ["a", "b"]
    assert "“total” is left out because it is exactly 5 + 2 × a − b" in study.notes()[0]
    without_a = study.fit(["b", "total"])
    assert without_a.terms == ["b", "total"]
    assert without_a.fit.r2 == pytest.approx(study.fit().fit.r2)
    assert any("total" in note for note in study.notes(without_a))


def test_a_term_that_shares_a_dummy_is_tested_as_nested_models_are():
    frame = mixed()
    frame["k"] = np.where(frame.g == "south", "same", frame.h)
    tests = Study(frame, "y", terms=["a", "g", "k"]).fit().term_tests
    with pytest.warns(Warning, match="rank"):
        full = smf.ols("y ~ a + g + k", frame).fit()
    for term, rest in (("g", "a + k"), ("k", "a + g")):
        f, _, df = full.compare_f_test(smf.ols(f"y ~ {rest}", frame).fit())
        assert (tests.f[term], tests.df[term]) == (pytest.approx(f), df)


def test_a_named_constant_is_left_out_but_serves_a_model_without_intercept():
    frame = mixed().assign(flat=0.1)
    model = Study(frame, formula="y ~ flat + a").fit()
    assert model.terms == ["a"]
    assert "“flat” is left out because it is constant" in model.notes[0]
    through_origin = Study(frame, formula="y ~ flat + a - 1").fit()
    assert_allclose(through_origin.coefficients.estimate * [0.1, 1], model.coefficients.estimate)


def test_an_exact_fit_has_estimates_and_no_tests():
    model = Study(mixed().eval("y = 0.1 * a - 3 * c + 1e6"), formula="y ~ a + b + c").fit()
    assert_allclose(model.coefficients.estimate, [1e6, 0.1, 0, -3], atol=1e-7)
    assert model.coefficients.drop(columns="estimate").isna().all(axis=None)
    assert model.term_tests.p.isna().all()
    assert math.isnan(model.fit.aic)
    assert "exact (y = 1,000,000 + 0.1 × a − 3 × c)" in model.notes[0]


def test_a_very_good_fit_is_not_called_exact():
    frame = mixed().eval("y = 3 * a + b / 1e9")
    assert Study(frame, formula="y ~ a").fit().coefficients.se.notna().all()


def test_a_timestamp_costs_no_digits():
    frame = mixed().assign(t=np.arange(120.0))
    small, large = (Study(each, formula="y ~ t + a").fit() for each in (frame, frame.eval("t = t + 1.7e12")))
    assert_allclose(large.coefficients.iloc[1:], small.coefficients.iloc[1:], rtol=1e-10)


def test_a_high_polynomial_is_recovered():
    x = np.linspace(-9, -3, 80)
    frame = pd.DataFrame({"x": x, "y": sum(x**power for power in range(8))})
    model = Study(frame, formula="y ~ " + " + ".join(f"I(x^{power})" for power in range(1, 8))).fit()
    assert_allclose(model.coefficients.estimate, 1, rtol=1e-4)


def test_without_an_intercept_the_first_category_that_is_on_keeps_every_level():
    frame = mixed()
    model = Study(frame, formula="y ~ g + h - 1").fit(["h"])
    assert model.coefficients.estimate.to_dict() == pytest.approx(
        frame.groupby("h").y.mean().rename("h[{}]".format).to_dict()
    )


def test_a_model_with_no_terms_is_the_mean():
    model = Study(mixed(), "y").fit([])
    assert model.coefficients.estimate.tolist() == [pytest.approx(mixed().y.mean())]
    assert (model.fit.r2, len(model.term_tests)) == (0, 0)


def test_too_few_rows_refuses_the_full_model_only():
    study = Study(mixed(4)[["a", "b", "c", "y"]], "y")
    with pytest.raises(TooFewRowsError, match="4 rows in use are too few for 4 coefficients"):
        study.fit()
    assert study.fit(["a"]).fit.df_residual == 2
    assert study.entering(study.fit(["a", "b"])).df.tolist() == [0]


@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_values_beyond_floating_point_are_refused_by_name(factor):
    with pytest.raises(MlrError, match="“b” is too"):
        Study(mixed().assign(b=lambda frame: frame.b * factor), formula="y ~ a + b + c").fit()


@pytest.mark.parametrize("options", [{}, {"se": "hc3"}, {"weights": "w"}, {"intercept": False}])
def test_the_p_value_to_enter_is_the_one_the_term_then_has(options):
    study = Study(mixed(), "y", terms=["a", "b", "g", "h", "b:g"], **options)
    entering = study.entering(study.fit(["a", "b"]))
    assert entering.index.tolist() == ["g", "h", "b:g"]
    for term in entering.index:
        assert entering.p[term] == pytest.approx(study.fit(["a", "b", term]).term_tests.p[term])


@pytest.mark.parametrize("se", ["hc1", "hc2", "hc3"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_robust_p_values_to_enter_are_those_of_a_refit(se, weights):
    frame = mixed()
    frame = frame.assign(lone=(frame.index == 3) * 1.0, other_lone=(frame.index == 5) * 1.0, far=frame.c + 1e6)
    study = Study(frame, "y", terms=["a", "g", "lone", "b", "far", "other_lone"], se=se, weights=weights)
    entering = study.entering(study.fit(["a", "g", "lone"]))
    refitted = [study.fit(["a", "g", "lone", term]).term_tests.p[term] for term in entering.index]
    assert entering.p.tolist() == pytest.approx(refitted, nan_ok=True)
    assert entering.p.isna().tolist() == [False, False, True]


def test_a_term_that_adds_nothing_has_no_p_value_to_enter():
    study = Study(mixed().eval("total = a + b"), "y", terms=["a", "b", "total"])
    assert study.entering(study.fit(["b", "total"])).p.isna().all()


def test_log_p_keeps_its_order_and_its_size_below_the_smallest_float():
    f = np.geomspace(100, 1e7, 400)
    assert (np.diff(f_log_p(f, 3, 2000)) < 0).all()
    assert f_log_p(5000, 2, 3000) == pytest.approx(-1500 * math.log1p(2 * 5000 / 3000))  # closed form for df = 2
    assert f_log_p(4.2, 3, 50) == pytest.approx(stats.f.logsf(4.2, 3, 50))


def test_a_robust_test_of_small_levels_is_withheld():
    model = Study(mixed(18), formula="y ~ a + g", se="hc1").fit()
    assert model.term_tests.p.isna().tolist() == [False, True]
    assert "only 6 rows" in model.notes[0]


def test_a_row_with_leverage_one_adds_nothing_to_hc3():
    frame = mixed()
    frame.loc[5, "g"] = "west"
    alone, without = (Study(each, formula="y ~ a + g", se="hc3").fit() for each in (frame, frame.drop(5)))
    assert alone.rows.leverage[5] == 1
    assert alone.coefficients.se["a"] == pytest.approx(without.coefficients.se["a"])


def test_newey_west_spans_the_pieces_of_a_large_table():
    frame = mixed(150_000)
    oracle = smf.ols("y ~ a + b + c", frame).fit(cov_type="HAC", cov_kwds={"maxlags": 9})
    assert_allclose(Study(frame, formula="y ~ a + b + c", se="hac", lags=9).fit().coefficients.se, oracle.bse)


def test_parts_are_labelled_for_what_they_are():
    model = Study(mixed(), formula="y ~ a * h + c + I(c^2) + b").fit()
    assert model.conditions == {"a": "at h = high", "h[low]": "at a = 0", "c": "at c = 0"}


def test_a_crossing_names_its_cause_and_the_correlation():
    rng = np.random.default_rng(1)
    frame = mixed().assign(echo=lambda rows: rows.a + rng.normal(size=120))
    study = Study(frame, formula="y ~ a + b + echo")
    before, after = study.fit(), study.fit(["b", "echo"])
    change = change_between(before, after)
    assert (change.left, change.crossed) == (["a"], ["echo"])
    assert change.bic == after.fit.bic - before.fit.bic
    assert change.sentence.startswith("Removing “a” made “echo” significant")
    assert f"r = {frame.a.corr(frame.echo):.2f}" in change.sentence
    assert change_between(after, before).sentence.startswith("Adding “a” cost “echo” its significance")
    assert change_between(before, study.fit(["a", "b"])).sentence is None


def test_a_robust_test_that_is_given_rejects_a_true_null_about_as_often_as_it_says():
    rng = np.random.default_rng(0)
    levels = np.repeat([f"level {number}" for number in range(10)], 18)
    frames = [pd.DataFrame({"g": levels, "y": rng.normal(size=180)}) for _ in range(300)]
    p = np.array([Study(frame, "y", se="hc1").fit().term_tests.p["g"] for frame in frames])
    assert np.isfinite(p).all()
    assert (p < 0.05).mean() < 0.11
    assert Study(frames[0][1:], "y", se="hc1").fit().term_tests.p.isna().all()


def test_the_name_of_a_category_stands_for_all_its_dummies():
    study = Study(mixed(), formula="y ~ a * g + b", each_dummy=True, off=("g",))
    dummies = [name for name in study.terms if name.startswith("g[")]
    assert study.fit().terms == ["a", "b"]
    assert study.fit(["g"]).terms == dummies
    assert set(study.select("forward", keep=["g"], alpha=1e-200).terms) == set(dummies)


def test_single_dummies_need_an_intercept():
    with pytest.raises(MlrError, match="reference level of “g” at zero"):
        Study(mixed(), formula="y ~ a + g - 1", each_dummy=True).fit()


def test_too_few_rows_names_the_term_that_costs_most():
    frame = mixed(20).assign(name=[f"n{at}" for at in range(20)])
    with pytest.raises(TooFewRowsError, match="21 coefficients, 19 of them for “name”"):
        Study(frame, "y", terms=["a", "name"]).fit()
