"""Rows whose outcome the terms tell without fail: withheld where they are some, refused where they are all."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import expit

from mlr_core import MlrError, Study


def same_as_without(frame, separated, formula, simpler):
    model = Study(frame, formula=formula).model
    rest = Study(frame[~separated], formula=simpler).model
    assert model.separation.rows == separated.sum()
    np.testing.assert_allclose(model.coefficients.loc["x"], rest.coefficients.loc["x"], rtol=1e-4)
    assert model.fit.deviance == pytest.approx(rest.fit.deviance)
    predicted = model.predict(frame)
    assert (predicted.predicted[separated] == (frame.churn[separated] == "yes")).all()
    assert predicted.status.str.contains("one outcome only").tolist() == separated.tolist()
    assert model.coefficients.se.max() < 5
    return model, predicted.status[separated].iloc[0]


@pytest.mark.parametrize(("level", "outcome"), [("silver", "no"), ("silver", "yes"), ("basic", "no")])
def test_a_level_with_one_outcome(frame, level, outcome):
    pure = frame.plan == level
    frame.loc[pure, "churn"] = outcome
    model, status = same_as_without(frame, pure, "churn ~ x + plan", "churn ~ x + plan")
    assert list(model.withheld) == [f"plan[{level}]"]
    assert model.coefficients.odds_ratio[f"plan[{level}]"] == (np.inf if outcome == "yes" else 0)
    assert f"{pure.sum()} rows where “plan” is “{level}”" in status
    assert model.report_card["events"].flagged


def test_a_level_without_events_in_an_interaction(frame):
    pure = frame.plan == "silver"
    frame.loc[pure, "churn"] = "no"
    model, _ = same_as_without(frame, pure, "churn ~ x * plan", "churn ~ x * plan")
    assert model.predict({"x": 40, "plan": "silver"}).predicted[0] == 0


def test_adjusted_means_pass_over_such_a_level(frame):
    frame["town"] = np.where(frame.z > 0, "north", "south")
    frame.loc[frame.plan == "silver", "churn"] = "no"
    model = Study(frame, formula="churn ~ plan + town").model
    rest = Study(frame[frame.plan != "silver"], formula="churn ~ plan + town").model
    figures = ["estimate", "low", "high"]
    np.testing.assert_allclose(model.means("town").table[figures], rest.means("town").table[figures], rtol=1e-5)
    assert model.means("plan").table.estimate["silver"] == 0


def test_a_cell_of_an_interaction(frame):
    frame["town"] = np.where(frame.z > 0, "north", "south")
    pure = (frame.plan == "basic") & (frame.town == "north")
    frame.loc[pure, "churn"] = "no"
    _, status = same_as_without(frame, pure, "churn ~ x + plan * town", "churn ~ x + plan * town")
    assert "“plan” is “basic” and “town” is “north”" in status


def test_a_number_beyond_which_it_always_happens(frame):
    frame["debt"] = 5 + np.where(frame.z > 1, 1000 * (frame.z - 1) ** 3, 0)
    pure = frame.debt > 5
    frame.loc[pure, "churn"] = "yes"
    _, status = same_as_without(frame, pure, "churn ~ x + debt", "churn ~ x")
    assert "“debt” is above 5" in status


def test_a_combination(frame):
    random = np.random.default_rng(2)
    frame["a"], frame["b"] = random.integers(0, 4, (2, len(frame)))
    pure = frame.a != frame.b
    frame.loc[pure, "churn"] = np.where(frame.a > frame.b, "yes", "no")[pure]
    model, _ = same_as_without(frame, pure, "churn ~ x + a + b", "churn ~ x + a")
    assert set(model.withheld) == {"a", "b"}


def test_inputs_that_separate_fully_are_named(frame):
    frame["score"] = (frame.churn == "yes") * 3 + np.random.default_rng(0).random(len(frame))
    with pytest.raises(MlrError, match=r"^“score” separates"):
        Study(frame, "churn").fit()
    assert "score" in Study(frame, "churn").select("forward").notes[-1]
    frame["score"] -= 9 * frame.z
    with pytest.raises(MlrError, match=r"^“(score|z)” and “(score|z)” together separate"):
        Study(frame, "churn").fit()


def separated_by_linear_programming(matrix, outcomes):
    """The most rows that one direction can move towards their outcomes while it moves none away."""
    signed = matrix * (2 * outcomes - 1)[:, None]
    rows, width = signed.shape
    bounds = [(None, None)] * width + [(0, 1)] * rows
    found = linprog([0] * width + [-1] * rows, np.hstack([-signed, np.eye(rows)]), np.zeros(rows), bounds=bounds)
    return found.x[width:] > 0.5


def random_table(seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(15, 90))
    frame = pd.DataFrame(
        {
            "x": random.normal(size=rows).round(int(random.integers(0, 3))) * 10.0 ** random.integers(-3, 4),
            "k": random.poisson(0.4, rows),
            "g": random.choice(list("abcde"), rows, p=[0.4, 0.3, 0.15, 0.1, 0.05]),
            "h": random.choice(list("uv"), rows),
        }
    )
    strength = random.choice([0.5, 2, 5])
    frame["y"] = 1 * (
        random.random(rows) < expit(-1 + strength * (frame.x / frame.x.std() + frame.k - (frame.g == "c")))
    )
    return frame, str(random.choice(["x + g", "x + k + g + h", "g * h + k", "x * g", "x * h + k * h", "x + k - 1"]))


def check_against_linear_programming(seed):
    frame, terms = random_table(seed)
    line = Study(frame, formula=f"y ~ {terms}", family="linear").model
    expected = separated_by_linear_programming(np.vstack([q.copy() for _, q in line.rows.basis()]), frame.y.to_numpy())
    study = Study(frame, formula=f"y ~ {terms}")
    if expected.all():
        with pytest.raises(MlrError, match="fully"):
            study.fit()
        return
    model = study.model
    assert model.rows.separated.tolist() == expected.tolist()
    assert (model.rows.predicted[expected] == frame.y[expected]).all()
    scores = np.vstack([q.copy() for _, q in line.rows.basis()]).T @ (frame.y - model.rows.predicted)
    np.testing.assert_allclose(scores, 0, atol=1e-7)


@pytest.mark.parametrize("seed", range(40))
def test_the_separated_rows_are_those_of_linear_programming(seed):
    check_against_linear_programming(seed)


def test_no_error_in_the_thousands_is_shown_where_rows_are_all_but_separated():
    withheld = 0
    for seed in range(1, 90, 3):
        frame, _ = random_table(seed)
        with suppress(MlrError):
            model = Study(frame.assign(x=frame.x / frame.x.std()), formula="y ~ ns(x, 4) + g").model
            assert not ((model.coefficients.se > 200) & (model.coefficients.p > 0.5)).any()
            withheld += bool(model.all_but_separated)
    assert withheld
