import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mlr_core as mlr
from mlr_core import progress
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.questions.prediction import predicted
from tests.shops import shops


def codes(found):
    return [note.code for note in found.notes]


@pytest.fixture(scope="module")
def model():
    return mlr.Study(shops(), formula="sales ~ area + staff + rent + town").model


def bumpy(seed):
    """A model with several optima in x and z, and a whole number and a category that move them."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(0, 10, (250, 2)), columns=["x", "z"])
    frame = frame.assign(n=random.integers(0, 7, 250), g=random.choice(list("abc"), 250), y=random.normal(size=250))
    return mlr.Study(frame, formula="y ~ ns(x, 6) * g + ns(z, 5) + x:z + z * n + I(n^2)").model, frame


_CONDITIONS = ["x > -1", "x + z + n <= 9", "x * z >= 30 and g != 'a'", "x + n == 8", "x <= 2 or z - n >= 7"]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 10))])
def test_no_point_of_a_fine_grid_is_better(seed):
    model, frame = bumpy(seed)
    condition, sign = _CONDITIONS[(seed + 1) % 5], 1 if seed % 2 else -1
    xs, zs = (np.append(np.linspace(each.min(), each.max(), 50), range(1, 10)) for each in (frame.x, frame.z))
    grid = pd.MultiIndex.from_product([xs, zs, range(7), list("abc")], names=list("xzng")).to_frame(index=False)
    best = (sign * predicted(model, grid.query(condition).astype({"n": float}))).max()
    found = model.solve(maximize=sign > 0, minimize=sign < 0, vary=list("xzng"), subject_to=condition)
    assert sign * found.predicted >= best - 1e-8
    case = pd.DataFrame([found.inputs])
    assert any(
        len(case.assign(x=(case.x + slack).round(9), z=case.z + slack).query(condition)) for slack in (-1e-7, 0, 1e-7)
    )
    assert found.inputs["n"] in range(7) and frame.x.min() <= found.inputs["x"] <= frame.x.max()


def test_a_goal_is_reached_with_the_least_change(model):
    start = {"area": 100, "rent": 20, "staff": 8}
    found = model.solve(700, vary=["area", "rent"], at=start)
    assert found.reached and found.predicted == approx(700) and "several" in codes(found)
    slopes, inputs = model.coefficients.estimate, model.own_design.input_of
    area, rent = (
        (found.inputs[n] - start[n]) / (inputs[n].high - inputs[n].low) ** 2 / slopes[n] for n in found.varied
    )
    assert area == approx(rent, rel=1e-4)
    assert codes(model.solve(700, vary="area", at=start))[-1] == "association"
    assert not model.solve(700, vary="area", at=start).others


def test_twenty_inputs_reach_a_goal_within_a_budget_and_report_progress(wide_frame):
    frame, shares = (100 * wide_frame(200, 20)).round(), []
    model, names = mlr.Study(frame, "y").model, list(frame)[:20]
    with progress.watched(lambda share, doing: doing == "Searching" and shares.append(share)):
        found = model.solve(900, vary=names, subject_to=f"{' + '.join(names)} <= -50")
    assert found.reached and sum(found.inputs.values()) <= -50 and all(each % 1 == 0 for each in found.inputs.values())
    assert shares == sorted(shares) and shares[-1] > 0.8


def test_both_sides_of_a_peak_are_found():
    frame = shops().eval("sales = sales / 50 - (rent - 15) ** 2")
    model = mlr.Study(frame, formula="sales ~ rent + I(rent^2)").model
    found, slopes = model.solve(-20, vary="rent", at={"rent": 28}), model.estimates
    roots = sorted(np.roots([slopes[2], slopes[1], slopes[0] + 20]), reverse=True)
    assert [found.inputs["rent"], *(each["rent"] for each in found.others)] == approx(roots)
    assert codes(model.solve(maximize=True, vary="rent")) == ["association"]


@pytest.mark.parametrize("goal", [5000, 1e30])
def test_a_goal_out_of_reach_gives_the_nearest(model, goal):
    found = model.solve(goal, vary={"area": (None, 900), "town": None})
    assert (found.reached, found.inputs["area"], found.inputs["town"]) == (False, 900, "York")
    assert codes(found) == ["not_reached", "at_limit", "status", "association"] and "extrapolation" in found.status


def test_whole_numbers_stay_whole(model):
    exact = model.predict(model.inputs.case({"staff": 9.3})).predicted.iloc[0]
    found = model.solve(exact, vary="staff")
    assert (found.inputs["staff"], found.reached) == (9, False) and "falls between" in found.notes[0]
    assert found.notes[0].endswith("Only whole numbers were tried for “staff”, as the data has no others.")
    assert model.solve(maximize=True, vary="staff", subject_to="staff < 12").inputs["staff"] == 11
    found = model.solve(exact + 40, vary=["staff", "area"])
    assert found.reached and found.inputs["staff"].is_integer()


def test_fine_whole_steps_come_near_enough():
    model = mlr.Study(shops().round({"area": 0}), formula="sales ~ area + town").model
    found = model.solve(700, vary=["area", "town"], at={"town": "Leeds"})
    assert found.reached and found.inputs["area"].is_integer() and found.inputs["town"] == "Leeds"
    assert abs(found.predicted - 700) <= model.coefficients.estimate["area"] / 2


def test_a_large_budget_is_split_in_whole_numbers():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 300_000, (60, 3)), columns=["R&D", "TV ads", "c"])
    frame["y"] = np.sqrt(frame) @ [3, 2, 1] + random.normal(size=60)
    model = mlr.Study(frame, formula="y ~ sqrt(`R&D`) + sqrt(`TV ads`) + sqrt(c)").model
    found, shares = (
        model.solve(maximize=True, vary=list(frame)[:3], subject_to="R&D + TV ads + c = 300000"),
        model.estimates[1:] ** 2,
    )
    assert sum(found.inputs.values()) == 300_000 and not found.others
    assert list(found.inputs.values()) == approx(300_000 * shares / shares.sum(), abs=10)


def test_dates_computed_columns_and_a_logged_target():
    study = mlr.Study(shops(), formula="log(sales) ~ month(opened) + cost + area", compute={"cost": "rent * weeks"})
    model = study.model
    found = model.solve(maximize=True, vary="opened", subject_to='opened >= "2022-03-01"')
    assert found.inputs["opened"] >= pd.Timestamp("2022-03-01")
    assert found.inputs["opened"].month_name()[:3] == model.means("month(opened)").table.estimate.idxmax()
    found = model.solve(900, vary=["area", "rent"], subject_to="cost = 50", at={"weeks": 4})
    assert (found.predicted, found.inputs["rent"]) == approx((900, 12.5))


def test_an_empty_cell_is_never_the_answer():
    frame = shops().query("town != 'York' or grade != 'top'")
    frame = frame.assign(sales=frame.sales + 500 * (frame.grade == "top") + 500 * (frame.town == "York"))
    found = mlr.Study(frame, formula="sales ~ town * grade").model.solve(maximize=True, vary=["town", "grade"])
    assert found.predicted == approx(frame.groupby(["town", "grade"]).sales.mean().max())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"subject_to": ["area >= 200", "rent < 20", "area <= 100"]}, "“area >= 200” and “area <= 100” contradict"),
        ({"subject_to": "area + rent > 1000"}, "cannot be met with area from"),
        ({"subject_to": "staff = 3", "at": {"staff": 4}}, "staff held at 4"),
        ({"subject_to": "area + rent"}, "not a condition"),
        ({"subject_to": "area + rent <= 3,000"}, "without commas"),
        ({"vary": {"area": (9, 1)}}, "lower value to a higher"),
        ({"vary": {"town": (0, 1)}}, "no range"),
        ({"vary": {"staff": (1.2, 1.8)}}, "whole number"),
        ({"vary": ["aera"]}, "did you mean “area”"),
        ({"vary": []}, "choose an input"),
        ({"goal": 5}, "just one"),
    ],
)
def test_refusals(model, options, words):
    with pytest.raises(ChoiceError, match=words):
        model.solve(**{"maximize": True, "vary": ["area", "rent"]} | options)


@pytest.fixture(scope="module")
def spending():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.uniform(0, [165_349.2, 471_784.1], (50, 2)), columns=["a", "b"])
    frame.iloc[0] = 0
    return mlr.Study(frame.assign(y=5e4 + 0.8 * frame.a + 0.03 * frame.b + random.normal(0, 9e3, 50)), "y").model


@pytest.mark.parametrize("budget", [50_000, 12_345.6, 100_000, 0.5])
@pytest.mark.parametrize("relation", ["<=", "="])
def test_an_answer_that_spends_the_budget_is_the_budget_exactly(spending, relation, budget):
    found = spending.solve(maximize=True, vary=["a", "b"], subject_to=f"a + b {relation} {budget}")
    assert found.inputs == {"a": budget, "b": 0}


def test_a_goal_that_a_round_input_reaches_gets_that_input(spending):
    goal = spending.predict({"a": 50_000, "b": 1000}).predicted.iloc[0]
    assert spending.solve(goal, vary="a", at={"b": 1000}).inputs["a"] == 50_000


@pytest.mark.parametrize("ends", [(-1e308, 1e308), (0, 1e15), (None, 1e308), (1e300, 1e300)])
def test_a_range_too_wide_to_search_is_refused(spending, ends):
    with pytest.raises(LimitError, match="10,000 times as far as the data"):
        spending.solve(150_000, vary={"a": ends})


def test_the_widest_range_still_gives_the_goal(spending):
    assert spending.solve(150_000, vary={"a": (-7e8, 7e8)}).predicted == pytest.approx(150_000, abs=0.005)
