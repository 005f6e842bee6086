"""The logistic fit against statsmodels, in memory, in blocks and from a model file."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

import mlr_core as mlr
from mlr_core import MlrError, Study
from mlr_core.data.partitions import FileBlocks
from mlr_core.exports.model_file import model_bytes
from tests.logistic.conftest import customers

ORDER = ["Intercept", "x", "z", "plan[T.gold]", "plan[T.silver]"]


def glm(frame, formula="y ~ x + z + plan", weights=None, **options):
    data = frame.assign(y=(frame.churn == "yes").astype(int))
    return smf.glm(formula, data, family=sm.families.Binomial(), freq_weights=weights).fit(tol=1e-14, **options)


def test_coefficients_tests_and_figures(frame):
    model, reference = Study(frame, "churn").model, glm(frame)
    table = model.coefficients
    np.testing.assert_allclose(table.estimate, reference.params[ORDER], rtol=1e-9)
    np.testing.assert_allclose(table.se, reference.bse[ORDER], rtol=1e-6)
    np.testing.assert_allclose(table.p, reference.pvalues[ORDER], rtol=1e-4)
    np.testing.assert_allclose(table[["odds_low", "odds_high"]], np.exp(reference.conf_int().loc[ORDER]), rtol=1e-6)
    assert model.term_tests.p["plan"] == pytest.approx(
        reference.wald_test_terms(scalar=True).table.pvalue["plan"], 1e-5
    )
    figures = (reference.deviance, reference.null_deviance, reference.aic, reference.bic_llf)
    assert (model.fit.deviance, model.fit.null_deviance, model.fit.aic, model.fit.bic) == pytest.approx(figures)
    assert model.equation().startswith("log-odds(churn = yes) = ")


def test_without_an_intercept(frame):
    model, reference = Study(frame, formula="churn ~ x + z - 1").model, glm(frame, "y ~ x + z - 1")
    np.testing.assert_allclose(model.coefficients[["estimate", "se"]].T, [reference.params, reference.bse], rtol=1e-6)


def test_weights_count_as_cases(frame):
    frame["cases"] = np.arange(len(frame)) % 3 + 1
    weighted = Study(frame, "churn", weights="cases").model
    repeated = Study(frame.loc[frame.index.repeat(frame.cases)].drop(columns="cases"), "churn").model
    np.testing.assert_allclose(weighted.coefficients, repeated.coefficients, rtol=1e-4)
    assert weighted.fit.aic == pytest.approx(repeated.fit.aic)


def test_robust_and_clustered_errors(frame):
    frame["firm"] = np.arange(len(frame)) % 40
    formula = "churn ~ x + z + plan"
    white = glm(frame, cov_type="HC0").bse[ORDER]
    np.testing.assert_allclose(Study(frame, formula=formula, se="hc0").model.coefficients.se, white, rtol=1e-5)
    clustered = glm(frame, cov_type="cluster", cov_kwds={"groups": frame.firm, "use_correction": False}).bse[ORDER]
    model = Study(frame, formula=formula, cluster="firm").model
    np.testing.assert_allclose(model.coefficients.se, clustered * np.sqrt(40 / 39), rtol=1e-5)
    assert model.covariance.df == np.inf


def test_columns_far_from_zero_and_nearly_alike_keep_their_digits(frame):
    plain = Study(frame, formula="churn ~ x + I(x^2) + I(x^3)").model
    far = Study(frame.assign(x=frame.x + 300), formula="churn ~ x + I(x^2) + I(x^3)").model
    assert far.fit.deviance == pytest.approx(plain.fit.deviance, 1e-8)
    assert far.coefficients.p.iloc[-1] == pytest.approx(plain.coefficients.p.iloc[-1], 1e-4)


def test_predictions_are_probabilities_with_an_interval_on_the_logit_scale(frame):
    predicted = Study(frame, "churn").model.predict(frame.head(20))
    reference = glm(frame).get_prediction(frame.head(20)).summary_frame()
    figures = reference[["mean", "mean_ci_lower", "mean_ci_upper"]]
    np.testing.assert_allclose(predicted[["predicted", "mean_low", "mean_high"]], figures, rtol=1e-6)
    assert predicted[["low", "high"]].isna().all(axis=None)


def test_adjusted_means_are_made_on_the_logit_scale(frame):
    model = Study(frame, "churn").model
    means = model.means("plan")
    at_means = pd.DataFrame({"x": frame.x.mean(), "z": frame.z.mean(), "plan": ["basic", "gold", "silver"]})
    np.testing.assert_allclose(means.table.estimate, glm(frame).predict(at_means))
    assert means.differences.estimate["basic / gold"] == pytest.approx(1 / model.coefficients.odds_ratio["plan[gold]"])
    assert means.differences.p["basic / gold"] > model.coefficients.p["plan[gold]"]


def test_many_rows_start_from_a_sample_and_then_from_the_last_fit():
    frame = customers(60_000)
    study = Study(frame, "churn")
    for terms, formula in ((None, "y ~ plan + x + z"), (["x", "plan"], "y ~ plan + x")):
        reference = glm(frame, formula)
        table = study.fit(terms).coefficients.loc["x"]
        assert (table.estimate, table.se) == pytest.approx((reference.params["x"], reference.bse["x"]), 1e-6)


@pytest.mark.parametrize("options", [{}, {"se": "hc3"}])
def test_blocks_give_the_same_fit(frame, tmp_path, options):
    frame.loc[frame.index[-30:], ["plan", "churn"]] = ["trial", "no"]
    frame.to_csv(tmp_path / "rows.csv", index=False)
    whole = Study(frame, "churn", **options).model
    in_blocks = Study(FileBlocks(tmp_path / "rows.csv", rows_per_block=90), "churn", **options).model
    np.testing.assert_allclose(in_blocks.coefficients, whole.coefficients, rtol=1e-6)
    assert in_blocks.separation == whole.separation
    assert in_blocks.prediction_error.auc == pytest.approx(whole.prediction_error.auc)


@pytest.mark.parametrize("options", [{}, {"se": "hc1"}, {"cluster": "firm"}, {"bounded": True}, {"event": "no"}])
def test_a_model_file_gives_the_same_numbers(frame, options):
    frame.loc[frame.index[-30:], ["plan", "churn"]] = ["trial", "no"]
    frame["firm"] = np.arange(len(frame)) % 40
    model = Study(frame, "churn", **options).fit(["x", "plan"])
    opened = mlr.load_model(model_bytes(model))
    pd.testing.assert_frame_equal(opened.coefficients, model.coefficients)
    pd.testing.assert_frame_equal(opened.predict(frame), model.predict(frame))
    assert (opened.auc, opened.prediction_error.log_loss) == (model.auc, model.prediction_error.log_loss)
    assert opened.report_card["events"].message == model.report_card["events"].message
    with pytest.raises(MlrError, match="needs the rows"):
        opened.pool.result_with(["x"])


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.update(logistic=None),
        lambda file: file.update(event=None),
        lambda file: file["logistic"]["slopes"].__setitem__(1, 9.0),
        lambda file: file["logistic"]["r"].pop(),
        lambda file: file["logistic"].update(direction=[1.0]),
    ],
)
def test_a_damaged_model_file_is_refused(frame, damage):
    file = json.loads(model_bytes(Study(frame, "churn").model))
    damage(file)
    with pytest.raises(MlrError, match="damaged"):
        mlr.load_model(json.dumps(file).encode())


def test_a_strong_effect_is_not_taken_for_separation():
    random = np.random.default_rng(1)
    x = random.normal(size=3000)
    frame = pd.DataFrame({"x": x, "churn": np.where(random.random(3000) < expit(25 * x), "yes", "no")})
    model = Study(frame, "churn").model
    assert model.separation is None
    assert model.estimates[1] == pytest.approx(glm(frame, "y ~ x").params["x"])
