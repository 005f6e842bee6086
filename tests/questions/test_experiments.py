"""What an engineer asks of a designed experiment."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import mlr_core as mlr
from mlr_core import explaining
from mlr_core.base.errors import ChoiceError
from mlr_core.explaining import tables
from mlr_core.explaining.decisions import decision_sentence
from mlr_core.exports.model_file import model_bytes
from mlr_core.project import File, OpenProject, building, term_edits


def runs(centre_points=5):
    """A central composite design in time and heat."""
    random = np.random.default_rng(1)
    star = 2**0.5
    corners = [(-1, -1), (-1, 1), (1, -1), (1, 1), (-star, 0), (star, 0), (0, -star), (0, star)]
    a, b = np.array(corners + [(0, 0)] * centre_points).T
    frame = pd.DataFrame({"time": 85 + 5 * a, "heat": 175 + 5 * b}).round(2)
    frame["output"] = 80 + a + 0.5 * b - 1.4 * a**2 - b**2 + 0.25 * a * b + random.normal(0, 0.2, len(a))
    frame["cost"] = 70 + 4 * a + 2 * b + random.normal(0, 0.1, len(a))
    return frame.round(2)


def blends(decimals=3):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.dirichlet([2, 2, 2], 40).round(decimals), columns=list("abc"))
    frame["heat"] = random.uniform(100, 200, 40)
    frame["y"] = frame.eval("10 * a + 5 * b + 7 * c + 20 * a * b + heat / 100") + random.normal(0, 0.05, 40)
    return frame


def reopened(model):
    return mlr.load_model(model_bytes(model, allow_rare_rows=True))


QUADRATIC = "output ~ time * heat + I(time^2) + I(heat^2)"


def full_quadratic(frame, formula):
    opened = OpenProject().with_file(File(name="runs.csv", data=frame.to_csv(index=False).encode()))
    opened = building.with_typed(opened.with_target(formula.split()[0]), formula)
    return next(edit for edit in term_edits.for_model(opened) if edit.label == "Full quadratic").made().model


def test_full_quadratic_tests_each_factor_at_the_centre_and_predicts_the_same():
    model = full_quadratic(runs(), "output ~ time + heat")
    assert model.coefficients.estimate["center(time)"] == approx(0.2, abs=0.03)
    assert model.coefficients.p["center(heat)"] < 0.001
    assert model.rows.fitted == approx(mlr.Study(runs(), formula=QUADRATIC).model.rows.fitted)
    assert "center" not in full_quadratic(blends(), "y ~ 0 + a + b + c").formula


@pytest.mark.parametrize("weights", [None, "cost"])
def test_lack_of_fit_compares_the_model_with_a_mean_for_each_setting(weights):
    frame = runs().assign(setting=lambda rows: "at " + rows.time.astype(str) + " " + rows.heat.astype(str))
    model = mlr.Study(frame, formula="output ~ time + heat", weights=weights, se="classical").model
    means = mlr.Study(frame, formula="output ~ setting", weights=weights, se="classical").model
    table = explaining.anova(model).set_index("source")
    f = (model.rss - means.rss) / 6 / (means.rss / 4)
    assert table.loc["Pure error", ["df", "adjusted"]].tolist() == approx([4, means.rss])
    assert table.loc["Lack of fit", ["df", "f", "p"]].tolist() == approx([6, f, stats.f.sf(f, 6, 4)])
    shown = tables.anova_table(model, explaining.r2_shares(model)).rows
    assert [(row[0], bool(row[6])) for row in shown[-4:-1]] == [
        ("Residual", False),
        ("Lack of fit", True),
        ("Pure error", False),
    ]


def test_lack_of_fit_needs_two_degrees_of_pure_error_and_classical_errors():
    assert "Pure error" not in explaining.anova(mlr.Study(runs(2), formula=QUADRATIC).model).source.tolist()
    robust = explaining.anova(mlr.Study(runs(), formula="output ~ time + heat", se="hc1").model).set_index("source")
    assert np.isnan(robust.p["Lack of fit"]) and robust.withheld["Lack of fit"]


def test_a_condition_on_another_model_is_that_on_its_equation():
    model, cost = (mlr.Study(runs(), formula=each).model for each in (QUADRATIC, "cost ~ time + heat"))
    asked = {"maximize": True, "vary": ["time", "heat"]}
    found = model.solve(**asked, models=[reopened(cost)], subject_to=["cost <= 68"])
    by_hand = model.solve(**asked, subject_to="{} + {} * time + {} * heat <= 68".format(*cost.coefficients.estimate))
    assert found.predicted == approx(by_hand.predicted) and found.also["cost"].predicted == approx(68)
    assert "“cost <= 68” leaves no room" in " ".join(found.notes)
    with pytest.raises(ChoiceError, match="“cost <= 5” cannot be met with time from"):
        model.solve(**asked, models=cost, subject_to="cost <= 5")
    with pytest.raises(ChoiceError, match="Two of the other models predict “cost”"):
        model.solve(**asked, models=[cost, cost])


def test_an_input_of_the_other_model_alone_can_be_held_or_varied():
    model = mlr.Study(runs(), formula="output ~ time").model
    cost = mlr.Study(runs(), formula="log(cost) ~ time + heat").model
    asked = {"maximize": True, "models": [cost], "subject_to": "cost <= 70"}
    held = model.solve(vary="time", at={"heat": 180}, **asked)
    assert cost.predict({"time": held.inputs["time"], "heat": 180}).predicted[0] == approx(70)
    assert model.solve(vary=["time", "heat"], **asked).inputs["heat"] == runs().heat.min()


def test_within_the_data_is_the_best_case_that_is_no_extrapolation():
    model = mlr.Study(runs(), formula="cost ~ time + heat").model
    asked = {"maximize": True, "vary": {"time": (0, 200), "heat": None}}
    assert "extrapolation" in model.solve(**asked).status
    found = reopened(model).solve(**asked, within_data=True)
    grid = pd.MultiIndex.from_product([np.linspace(77, 93, 80), np.linspace(167, 183, 80)], names=["time", "heat"])
    tried = model.predict(grid.to_frame(index=False)).query("status == 'ok'").predicted
    assert found.status == "ok" and tried.max() <= found.predicted < tried.max() + 0.2
    with pytest.raises(ChoiceError, match=r"no way of staying within the data.*heat held at 300"):
        model.solve(maximize=True, vary="time", at={"heat": 300}, within_data=True)


@pytest.mark.parametrize("formula", ["y ~ 0 + a * b + c + heat", "y ~ a * b + c + heat", "y ~ a * b + heat"])
@pytest.mark.parametrize("scale", [1, 100])
def test_shares_keep_their_total(formula, scale):
    frame = blends()
    frame[list("abc")] *= scale
    model = reopened(mlr.Study(frame, formula=formula).model)
    shares = [name for name in "abc" if name in model.inputs]
    found = model.solve(maximize=True, vary=shares)
    assert sum(found.inputs[name] for name in shares) == approx(scale)
    assert found.inputs["a"] / scale == approx(0.62, abs=0.03) and found.status == "ok"
    typed = model.solve(maximize=True, vary=shares, subject_to=f"{' + '.join(shares)} = {scale}")
    assert typed.predicted == approx(found.predicted)
    assert model.solve(maximize=True, vary="heat").status == "ok"


def test_one_share_cannot_move_alone_and_a_case_off_the_total_is_flagged():
    model = mlr.Study(blends(2), formula="y ~ 0 + a + b + c").model
    with pytest.raises(ChoiceError, match="“a” cannot change alone"):
        model.solve(maximize=True, vary="a")
    assert "add up to 1.2, and in the data to 1" in model.predict({"a": 0.4, "b": 0.4, "c": 0.4}).status[0]
    assert set(model.predict(blends(2)).status) == {"ok"}


def test_columns_that_only_come_near_a_total_are_no_mixture():
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"purity": random.normal(99, 0.3, 30), "salt": random.uniform(0.5, 1.5, 30)})
    assert mlr.Study(frame.assign(y=random.normal(size=30)), target="y").model.mixtures == []


@pytest.mark.parametrize("formula", ["y ~ a + b + c + d", "y ~ a * c + I(b + 1) + d + I(c^2) + I(d^2)"])
def test_an_unusual_combination_names_the_inputs_that_cause_it(formula):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 5)), columns=list("abcdy"))
    model = mlr.Study(frame.assign(b=frame.a + frame.b / 10), formula=formula).model
    for case in ({"a": 2, "b": 0, "c": 0, "d": 0}, {"a": 0, "b": 1, "c": 2, "d": 1}):
        status = model.predict(case).status[0]
        assert [name for name in "abcd" if f"“{name}”" in status] == ["a", "b"]


def test_a_decision_is_set_against_an_even_split_of_its_budget():
    random = np.random.default_rng(4)
    frame = pd.DataFrame(random.uniform(0, 100, (60, 2)), columns=["TV ads", "radio"])
    frame["sales"] = 3 * frame["TV ads"] + frame.radio + random.normal(0, 20, 60)
    model = mlr.Study(frame, target="sales").model
    found = model.solve(maximize=True, vary={"TV ads": (0, 80), "radio": None}, subject_to="TV ads + radio <= 100")
    gain = model.difference({"TV ads": 50, "radio": 50}, {"TV ads": 80, "radio": 20})
    assert decision_sentence(model, found) == (
        f"Of 100, put 80 into TV ads and 20 into radio: about {gain.estimate:.3g} more sales than an even split "
        f"({gain.low:.3g} to {gain.high:.3g})."
    )
    reached = model.solve(100, vary="radio", at={"TV ads": 20, "radio": 90})
    assert re.search(r"less sales \(.*\) than with radio at 90", decision_sentence(model, reached))
