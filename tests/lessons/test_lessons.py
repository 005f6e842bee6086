import numpy as np
import pandas as pd
import pytest

from mlr_core import Study, report_card, samples
from mlr_core.lessons import anscombe, dummies, p_values
from mlr_core.lessons.descent import SolverComparison
from mlr_core.lessons.gallery import EXHIBITS, exhibit_study
from mlr_core.model.checks import TITLES


def test_the_quartet_has_one_set_of_statistics_and_four_report_cards():
    (shared,) = anscombe.statistics().drop(columns="Set").drop_duplicates().to_numpy().tolist()
    assert shared == ["9.00", "7.50", "3.00", "0.50", "0.118", "0.002", "0.67"]
    models = anscombe.quartet().values()
    assert len({tuple(check.verdict for check in report_card(model).checks) for model in models}) == 4
    first, *others = models
    assert {check.verdict for check in report_card(first).checks} == {"ok"}
    told = [(check.name, check.verdict) for check in map(anscombe.telling_check, others)]
    assert told == [("linearity", "fail"), ("outliers", "fail"), ("outliers", "fail")]


@pytest.mark.parametrize("name", TITLES)
def test_each_slider_runs_from_holding_to_broken(name):
    verdicts = [report_card(exhibit_study(name, amount).model)[name].verdict for amount in np.linspace(0, 1, 6)]
    assert (verdicts[0], verdicts[-1]) == ("ok", "fail")
    assert verdicts == sorted(verdicts, key=["ok", "warn", "fail"].index)
    assert exhibit_study(name, 1).model.interval == "classical"
    assert not report_card(exhibit_study(name, 0).model).worst.flagged
    assert EXHIBITS[name].cost(exhibit_study(name, 0)) != EXHIBITS[name].cost(exhibit_study(name, 1))


def test_every_coding_of_the_cities_predicts_the_same():
    codings = [*map(dummies.with_reference, dummies.CITIES), *map(dummies.with_every_dummy, (-20, 35))]
    assert len({round(coded.coefficients["Intercept"], 6) for coded in codings}) == 5
    for coded in codings:
        np.testing.assert_allclose(coded.predicted, Study(dummies.salaries(), "Salary").model.rows.fitted)
    assert np.linalg.matrix_rank(codings[-1].columns) == codings[-1].columns.shape[1] - 1


def test_noise_reaches_significance_one_time_in_twenty():
    p = pd.concat(p_values.noise(40, draw).model.term_tests.p for draw in range(20))
    assert 0.03 < (p < 0.05).mean() < 0.07


def test_the_evidence_against_the_myths():
    assert p_values.picked_by_scikit_learn(p_values.noise(20, 0)) == 20
    assert p_values.false_alarms(wandering=False) <= 10
    assert p_values.false_alarms(wandering=True) > 60


@pytest.mark.parametrize("options", [{}, {"weights": "Administration"}, {"intercept": False}, {"terms": []}])
def test_three_ways_to_one_fit(options):
    comparison = SolverComparison(Study(samples.startups(), "Profit", **options))
    descent = comparison.descend(0.3, 30_000)
    assert descent.outcome == "converged"
    for model in (comparison.model_with(descent.slopes), comparison.scikit_learn):
        np.testing.assert_allclose(model.estimates, comparison.exact.estimates, rtol=1e-3)
        assert comparison.test_mse(model) == pytest.approx(comparison.study.holdout().rmse ** 2, rel=1e-5)


def test_a_run_that_failed_is_never_shown_as_a_fit():
    comparison = SolverComparison(Study(samples.startups(), "Profit"))
    assert set(comparison.shown(comparison.descend(3, 100))["Descent (diverged)"]) == {"–"}
    table = comparison.shown(comparison.descend(0.01, 10))
    assert (table["Descent (not converged)"] != table["Exact"]).all()


def test_under_a_log_the_loss_and_the_test_error_share_one_named_scale():
    comparison = SolverComparison(Study(samples.startups(), formula="log(Profit) ~ `R&D Spend`"))
    held_out = comparison.study.holdout().predictions
    assert comparison.test_mse(comparison.exact) == pytest.approx(
        np.mean(np.log(held_out.actual / held_out.predicted) ** 2)
    )
    assert comparison.caption.endswith("are in units of log(Profit), not of Profit.")
