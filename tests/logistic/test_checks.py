"""The six checks of a logistic model: few false alarms, enough power, a chart and a remedy for each."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from mlr_core import Study
from mlr_core.charts.checks import figures_for
from mlr_core.validation.remedies import Remedies


def table(seed, rows, fault="", base=-1.0):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    firm = random.integers(40, size=rows)
    if fault == "collinearity":
        z = x + 0.2 * z
    log_odds = base + x + 0.7 * z
    log_odds += {"linearity": 0.6 * x**2 - 0.6, "calibration": 1.5 * x * z}.get(fault, 0)
    log_odds += 1.5 * random.normal(size=40)[firm] * (fault == "independence") - 4 * (fault == "events")
    y = 1 * (random.random(rows) < expit(log_odds))
    if fault == "outliers":
        x[0], y[0] = 14, 0
    return pd.DataFrame({"x": x, "z": z, "firm": [f"f{number}" for number in firm], "y": y})


def study_of(*arguments, **options):
    return Study(table(*arguments, **options), formula="y ~ x + z")


@pytest.mark.parametrize(("rows", "base"), [(120, 0), (1000, -3)])
def test_false_alarms_are_rare(rows, base):
    cards = [study_of(seed, rows, base=base).model.report_card for seed in range(60)]
    for name in ("linearity", "calibration", "events", "independence", "collinearity", "outliers"):
        assert sum(card[name].flagged for card in cards) <= 5, name


@pytest.mark.parametrize("fault", ["linearity", "calibration", "events", "independence", "collinearity", "outliers"])
def test_each_fault_is_found_drawn_and_given_a_remedy(fault):
    studies = [study_of(seed, 600, fault) for seed in range(10)]
    flagged = [study for study in studies if study.model.report_card[fault].flagged]
    assert len(flagged) >= 8
    assert figures_for(flagged[0].model, fault)
    if fault != "events":
        remedies = Remedies(flagged[0])[fault]
        after = [flagged[0].with_recipe(remedy.recipe).model.report_card[fault] for remedy in remedies]
        assert any(check.allowed_for or not check.flagged for check in after)


def test_remedies_for_few_events_and_a_level_without_any():
    frame = table(0, 150, base=-2)
    frame["town"] = ["small"] * 6 + ["middling"] * 24 + ["north", "south"] * 60
    frame.loc[:5, "y"] = 0
    study = Study(frame, formula="y ~ x + z + town")
    remedies = Remedies(study)["events"]
    assert [remedy.label.split()[0] for remedy in remedies] == ["Merge", "Drop", "Drop"]
    assert study.with_recipe(remedies[0].recipe).model.separation is None
    assert len(figures_for(study.model, "events")) == 2


def test_influence_is_that_of_a_generalised_linear_model():
    frame = table(1, 200)
    reference = sm.GLM(frame.y, sm.add_constant(frame[["x", "z"]]), sm.families.Binomial()).fit().get_influence()
    card = study_of(1, 200).model.report_card
    np.testing.assert_allclose(card.influence.leverage, reference.hat_matrix_diag, rtol=1e-4)
    np.testing.assert_allclose(card.influence.cooks_d, reference.cooks_distance[0], rtol=1e-4)
    assert [check.title for check in card.checks][:3] == ["Linearity of the logit", "Calibration", "Enough events"]
