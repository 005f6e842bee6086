"""The profile, chances, differences and misses all agree with `predict`."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError
from mlr_core.explaining.outcomes import errors_sentence
from mlr_core.questions import cases
from mlr_core.questions.status import extrapolated
from tests.shops import shops

RANKED = mlr.Recipe().with_rule("grade", ranks=("low", "mid", "top"))
MODELS = {
    "plain": {"formula": "sales ~ area * town + staff + C(weeks)"},
    "curved": {"formula": "log(sales) ~ ns(area, 3) + log(staff) + I(rent / weeks > 4) + month(opened) + days(opened)"},
    "computed": {"formula": "sqrt(sales) ~ cost + area + I(town == 'York')", "compute": {"cost": "rent * staff"}},
    "no intercept": {"formula": "sales ~ 0 + area + town + staff", "se": "hc3"},
    "bounded": {"formula": "log(sales) ~ area * staff + I(max(area, 100)) + town", "bounded": True},
    "absorbed": {"formula": "sales ~ area + staff | town"},
    "filtered": {"formula": "sales ~ area + rent", "where": "area > 8 * rent and weeks > 1", "weights": "rent"},
    "ranked": {"recipe": RANKED, "formula": "sales ~ grade * area + year(opened)"},
}


@pytest.mark.parametrize("options", MODELS.values(), ids=MODELS)
def test_each_point_of_a_trace_is_a_prediction(options, tmp_path):
    mlr.save_model(mlr.Study(shops(), **options).model, tmp_path / "m.json", allow_rare_rows=True)
    model = mlr.load_model(tmp_path / "m.json")
    case = model.inputs.as_given(model.inputs.case({"area": 123.4}))
    traces = model.profile(case)
    assert set(traces) == set(case) and next(iter(traces)) == "area" and 123.4 in traces["area"].index
    rows = pd.DataFrame([case | {name: value} for name, trace in traces.items() for value in trace.index])
    found, expected = pd.concat(traces.values()), model.predict(rows)
    assert found[["predicted", "low", "high"]].to_numpy() == approx(
        expected[["predicted", "mean_low", "mean_high"]].to_numpy()
    )
    assert found.outside.tolist() == extrapolated(expected).tolist()


@pytest.mark.parametrize("options", MODELS.values(), ids=MODELS)
def test_cells_that_need_no_reading_are_taken_as_reading_would_take_them(options):
    model = mlr.Study(shops(), **options).model
    case = model.inputs.typical()
    changes = [{}, {"area": 9000}, {"area": 60.0, "staff": 21}, {"area": -999}, {"staff": 0, "rent": 0, "weeks": "2"}]
    for change in [*changes, {"weeks": 0}, {"town": "Hull"}, {"opened": pd.Timestamp("2031-02-03")}]:
        given = case | {name: value for name, value in change.items() if name in case}
        pd.testing.assert_frame_equal(model.predict(given, 0.9), model.predict([given] * 201, 0.9)[:1])
    rows = shops(250).mask(np.random.default_rng(0).random(shops(250).shape) < 0.2)
    pd.testing.assert_frame_equal(model.predict(rows[:30]), model.predict(rows)[:30])


@pytest.mark.parametrize("options", MODELS.values(), ids=MODELS)
def test_many_cases_are_coded_as_few_are(options, monkeypatch):
    model, rows = mlr.Study(shops(), **options).model, shops(40, seed=1).eval("area = area * 1.2")
    few = model.predict(rows)
    monkeypatch.setattr(cases, "_FEW_CELLS", 0)
    pd.testing.assert_frame_equal(model.predict(rows), few)


def test_a_trace_has_a_gap_at_an_empty_cell_and_a_surface_is_of_predictions():
    frame = shops().query("town != 'York' or grade != 'top'")
    model = mlr.Study(frame, formula="sales ~ town * grade + area * staff").model
    assert model.profile({"grade": "top"})["town"].predicted.isna().tolist() == [False, False, True]
    surface = model.profiler.surface(case := model.inputs.case({"town": "bath"}), "area", "staff")
    corner = model.predict(case | {"area": surface.x[-1], "staff": surface.y[0]})
    assert surface.predicted[0, -1] == approx(corner.predicted.iloc[0])
    assert surface.outside[0, -1] and not surface.outside[20, 20]


@pytest.mark.parametrize("interval", ["classical", "calibrated"])
@pytest.mark.parametrize("target", ["sales", "log(sales)"])
def test_the_chance_of_passing_an_end_of_the_interval_is_its_tail(target, interval):
    model = mlr.Study(shops(), formula=f"{target} ~ area + town", weights="weeks").model.with_interval(interval)
    case = {"area": 90, "town": "York", "weeks": 3}
    [row] = model.predict(case, confidence=0.8).itertuples()
    assert (model.chance(case, above=row.high), model.chance(case, below=row.low)) == approx((0.1, 0.1))
    assert model.chance(case, above=row.low, below=row.high) == approx(0.8)
    assert model.chance(case, above=-1e9) == approx(1)
    with pytest.raises(ChoiceError, match="weeks"):
        model.chance({"area": 90}, above=500)


def test_the_difference_of_two_cases_is_a_multiple_of_a_coefficient():
    model = mlr.Study(shops(), formula="sales ~ area + town", se="hc3").model
    found, own = model.difference({"area": 100}, {"area": 110}), model.coefficients.loc["area"]
    assert (found.estimate, found.low, found.high) == approx((10 * own.estimate, 10 * own.low, 10 * own.high))
    model = mlr.Study(shops(), formula="log(sales) ~ area + town").model
    first, second = ({"area": 100, "town": town} for town in ("Bath", "York"))
    found, (before, after) = model.difference(first, second), model.predict([first, second]).predicted
    assert (found.estimate, found.ratio) == approx((after - before, after / before))
    assert found.high == approx(before * math.expm1(model.coefficients.high["town[York]"]))


def test_absorbed_levels_differ_as_dummies_do():
    pair = {"area": 100, "town": "Bath"}, {"area": 150, "town": "York"}
    absorbed, dummies = (mlr.Study(shops(), formula=f"sales ~ area {sign} town").model for sign in "|+")
    assert absorbed.difference(*pair).low == approx(dummies.difference(*pair).low)
    assert absorbed.chance(pair[1], above=800) == approx(dummies.chance(pair[1], above=800))
    assert absorbed.solve(maximize=True, vary=["town", "area"]).inputs["town"] == "York"


def test_a_row_stands_out_against_the_model_fitted_without_it():
    frame = shops(60).assign(shop=[f"s{row}" for row in range(60)])
    frame.loc[7, "sales"] += 400
    model = mlr.Study(frame, formula="log(sales) ~ area + town").model
    top = model.standouts("shop").iloc[0]
    without = mlr.Study(frame.drop(7), formula="log(sales) ~ area + town").model.predict(frame.loc[[7]]).predicted[7]
    assert (top["name"], top.predicted, top.percent) == (
        "s7",
        approx(without),
        approx(100 * (top.actual / without - 1)),
    )
    rows, errors = model.standouts("grade"), model.errors("grade")
    assert errors.mae.drop("All rows").to_dict() == approx(rows.difference.abs().groupby(rows["name"]).mean().to_dict())
    assert errors.rmse["All rows"] == approx(np.sqrt(np.mean(rows.difference**2)))
    for column, groups in (("area", 5), ("opened", 5), ("weeks", 8), ("shop", 31)):
        assert len(counts := model.errors(column).rows) == groups + 1 and counts.iloc[1:].sum() == 60


@pytest.mark.parametrize("formula", ["y ~ x + C(zip)", "y ~ x | zip"])
def test_the_worst_of_many_levels_is_named_however_few_its_rows(formula):
    random = np.random.default_rng(0)
    zips = np.concatenate([np.repeat(np.arange(98001, 98051), 20), [98099] * 8, [98098] * 3])
    scatter = np.select([zips == 98099, zips == 98098], [10, 500], 1)
    x = random.normal(size=len(zips))
    frame = pd.DataFrame({"zip": zips, "x": x, "y": x + scatter * random.normal(size=len(zips))})
    model = mlr.Study(frame, formula=formula).model
    errors = model.errors("zip")
    assert errors.index[-1] == "(22 more)" and errors.rmse.idxmax() == "(22 more)"
    assert errors_sentence(model, errors, "zip").endswith("where zip is 98099.")


def test_held_out_rows_can_stand_out():
    frame, options = shops(60), {"formula": "log(sales) ~ area + town", "test_size": 0.25}
    row = mlr.Study(frame, **options).prepared.test_rows().index[0]
    frame.loc[frame.index[row - 1], "sales"] += 4000
    study = mlr.Study(frame, **options)
    ranked = study.model.standouts()
    assert (len(ranked), ranked.index[0], ranked.held_out.sum()) == (60, row, 15)
    assert ranked.predicted[ranked.held_out].sort_index().tolist() == approx(
        study.holdout().predictions.predicted.tolist()
    )
