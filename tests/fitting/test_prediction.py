import datetime

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError, DataError, LimitError
from mlr_core.choices.recipe import Reading, Recipe
from mlr_core.explaining.contributions import contributions
from mlr_core.questions.accuracy import Tally
from mlr_core.questions.prediction import COLUMNS
from tests.shops import shops

NUMBERS = list(COLUMNS)
THEIRS = ["mean", "mean_ci_lower", "mean_ci_upper", "obs_ci_lower", "obs_ci_upper"]
CASE = {"area": 200.0, "staff": 12.0, "town": "York"}


@pytest.fixture(scope="module")
def model():
    return mlr.Study(shops(), formula="sales ~ area + staff + town").model


def status_of(model, case):
    return model.predict(case).status.item()


@pytest.mark.parametrize(
    ("target", "back"), [("sales", lambda y: y), ("log(sales)", np.exp), ("sqrt(sales)", np.square)]
)
def test_both_intervals_are_those_of_statsmodels(target, back):
    data, new = shops(), shops(20, seed=1)
    ours = mlr.Study(data, formula=f"{target} ~ area * town + log(rent)", interval="classical").model.predict(
        new, confidence=0.9
    )
    theirs = smf.ols(f"{'np.' * ('(' in target)}{target} ~ area * town + np.log(rent)", data).fit()
    np.testing.assert_allclose(ours[NUMBERS], back(theirs.get_prediction(new).summary_frame(0.1)[THEIRS]))


def test_prediction_intervals_cover_what_they_claim_overall_and_in_each_fifth():
    # Few rows a fit, where an interval that forgot the coefficients' own error or t would fall well short.
    fits, fitted, new = 250, 30, 600
    random, total = np.random.default_rng(0), fits * (fitted + new)
    frame = pd.DataFrame({"a": random.normal(size=total), "b": random.uniform(1, 9, total)})
    frame["kind"] = pd.Categorical(np.resize(["p", "q", "r"], total))
    mean = 1 + frame.a * np.where(frame.kind == "q", 0.6, 0.2) + 0.4 * np.log(frame.b)
    frame["y"] = np.exp(mean + random.normal(0, 0.3, total))
    recipe, parts = mlr.Study(frame, formula="log(y) ~ a * kind + log(b)").recipe, []
    for start in range(0, total, fitted + new):
        model = mlr.Study(mlr.Table(frame[start : start + fitted]), recipe=recipe).model
        parts.append(model.accuracy_on(mlr.Table(frame[start + fitted :][:new])).predictions)
    rows = pd.concat(parts)
    covered = rows.actual.between(rows.low, rows.high)
    assert 0.94 < covered.mean() < 0.96
    assert covered.groupby(pd.qcut(rows.predicted, 5)).mean().between(0.94, 0.96).tolist() == [True] * 5


def test_a_weighted_case_needs_its_weight():
    data = shops()
    model = mlr.Study(data, formula="sales ~ area", weights="weeks", interval="classical").model
    theirs = smf.wls("sales ~ area", data, weights=data.weeks).fit().get_prediction(data, weights=data.weeks)
    np.testing.assert_allclose(model.predict(data)[NUMBERS], theirs.summary_frame()[THEIRS])
    assert model.predict({"area": 100}).isna().iloc[0].tolist() == [False, False, False, True, True, False]
    weightless = model.predict({"area": 100, "weeks": 0}).iloc[0]
    assert np.isnan(weightless.low) and "“weeks” is 0" in weightless.status


@pytest.mark.parametrize(
    "rows",
    [
        [CASE],
        pd.Series(CASE),
        {name: [value] for name, value in CASE.items()},
        {" TOWN": " york ", "Staff": "12", "area ": "200.00", "other": object()},
        pd.DataFrame([CASE], index=["x"]).astype({"staff": "Int64", "town": "category"}),
        mlr.read(b"town;area;staff\nYork;200,0;12\n"),
    ],
)
def test_new_rows_may_come_in_any_form(model, rows):
    pd.testing.assert_frame_equal(model.predict(rows).reset_index(drop=True), model.predict(CASE))


def test_the_index_and_an_empty_frame_are_kept(model):
    new = shops(3).set_axis(["b", "a", "a"])
    assert model.predict(new).index.tolist() == ["b", "a", "a"]
    assert model.predict(new.iloc[:0]).shape == (0, 6)


def test_an_exact_name_comes_first_and_rivals_are_refused(model):
    assert model.predict(CASE | {"AREA": 1.0}).equals(model.predict(CASE))
    with pytest.raises(DataError, match="“AREA” and “Area” could each be"):
        model.predict({"AREA": 1, "Area": 2, "staff": 3, "town": "York"})
    with pytest.raises(DataError, match=r"lack “area”.*rename “aera”"):
        model.predict({"aera": 1, "staff": 3, "town": "York"})
    with pytest.raises(ChoiceError, match="confidence"):
        model.predict(CASE, confidence=95)


def test_a_renamed_column_answers_to_both_names():
    recipe = Recipe(reading=Reading().with_rename("area", "size"))
    model = mlr.Study(shops(), formula="sales ~ size", recipe=recipe).model
    assert model.predict({"AREA": 90}).equals(model.predict({"size": 90}))


def test_levels_that_look_like_numbers_or_truths_are_matched():
    data = shops().assign(late=lambda frame: frame["open late"] == "yes", flag=lambda frame: frame.weeks % 2)
    model = mlr.Study(data, formula="sales ~ weeks + late + flag", categorical=["weeks"]).model
    found = model.predict([{"weeks": 4, "late": True, "flag": 1}, {"weeks": "4.0", "late": "TRUE", "flag": "1"}])
    assert found.status.tolist() == ["ok", "ok"] and found.predicted.nunique() == 1
    assert model.predict({"weeks": 4, "late": True, "flag": True}).predicted.item() == found.predicted[0]


@pytest.mark.parametrize(
    ("change", "words", "has_number"),
    [
        ({"town": "Hull {0}"}, "“town” is “Hull {0}”, a level that the model has not seen", False),
        ({"town": None}, "“town” is blank", False),
        ({"area": np.inf}, "“area” is blank", False),
        ({"area": "big"}, "“area” holds “big” in place of a number", False),
        ({"area": 5000}, "extrapolation: “area” is 5000, and the data runs from 41 to 399", True),
        ({"area": 390, "staff": 4}, "extrapolation: “area” is 390 and “staff” is 4; an unusual combination", True),
        ({"area": 1e308}, "extrapolation", False),
    ],
)
def test_a_status_names_the_column_and_value_and_stays_with_its_row(model, change, words, has_number):
    found = model.predict([CASE, CASE | change, CASE])
    assert found.status[[0, 2]].tolist() == ["ok", "ok"] and words in found.status[1]
    assert found.predicted.notna()[1] == has_number


def test_an_unseen_level_is_not_the_reference_when_its_dummies_are_terms():
    model = mlr.Study(shops(), formula="sales ~ town", each_dummy=True).fit(["town[York]"])
    assert model.predict({"town": ["Bath", "Leeds", "Hull"]}).predicted.isna().tolist() == [False, False, True]


def test_fills_are_used_and_owned_up_to():
    data = shops()
    model = mlr.Study(data, formula="sales ~ log(rent)", missing="median").model
    filled, given, negative = model.predict({"rent": [None, data.rent.median(), -1]}).itertuples()
    assert filled.predicted == given.predicted and filled.status.startswith("“rent” is blank, so 1")
    assert "log(rent) does not exist" in negative.status and np.isnan(negative.predicted)


def test_a_date_is_out_of_range_only_in_the_part_that_is_used():
    def status(part, day):
        return status_of(mlr.Study(shops(), "sales", terms=[f"{part}(opened)"]).model, {"opened": day})

    assert status("month", "2031-05-02") == status("year", datetime.date(2023, 12, 31)) == "ok"
    assert status("days", "2023-12-31").startswith("extrapolation: “opened” is 2023-12-31")
    assert "extrapolation" in status("year", pd.Timestamp("2024-01-01"))


@pytest.mark.parametrize("formula", ["sales ~ area * town + staff + I(rent^2)", "sales ~ area + staff + town - 1"])
def test_no_training_row_is_an_extrapolation(formula):
    assert set(mlr.Study(shops(), formula=formula, weights="weeks").model.predict(shops()).status) == {"ok"}


def test_a_level_with_one_row_does_not_hide_an_unusual_combination():
    data = shops()
    data.loc[0, "town"] = "Ely"
    model = mlr.Study(data, formula="sales ~ area + staff + town").model
    assert "unusual combination" in status_of(model, CASE | {"area": 300, "staff": 10})


def test_levels_that_never_met_are_an_extrapolation():
    data = shops().query("not (town == 'York' and `open late` == 'yes')")
    model = mlr.Study(data, formula="sales ~ town * `open late` + area").model
    assert set(model.predict(data).status) == {"ok"}
    assert "the data has no such row" in status_of(model, CASE | {"open late": "yes"})


def test_a_failed_variance_check_travels_with_the_predictions_of_a_selected_model(model):
    data = shops(600).assign(sales=lambda frame: frame.area * (2 + frame.noise / 2))
    chosen = mlr.Study(data, "sales", terms=["area", "rent"], interval="classical").select("backward").model
    assert "equal-variance check failed" in chosen.predict(CASE).attrs["notes"][0]
    assert [note.code for note in model.predict(CASE).attrs["notes"]] == ["interval"]


def test_accuracy_is_over_rows_with_both_numbers_and_adds_up_over_blocks(model):
    new = shops(60, seed=2)
    new.loc[0, "sales"], new.loc[1, "town"] = np.nan, "Hull"
    accuracy = model.accuracy_on(mlr.Table.from_frame(new.rename(columns=str.upper)))
    errors = (new.sales - model.predict(new).predicted)[2:]
    assert (accuracy.scored, accuracy.mae) == (58, pytest.approx(errors.abs().mean()))
    assert accuracy.r2 == pytest.approx(1 - (errors**2).mean() / new.sales[2:].var(ddof=0))
    merged = Tally.of(accuracy.predictions[:20]) + Tally.of(accuracy.predictions[20:])
    assert (merged.r2, merged.rmse) == pytest.approx((accuracy.r2, accuracy.rmse))


def test_contributions_are_slopes_times_distances_and_share_an_interaction_evenly():
    model = mlr.Study(shops(), formula="sales ~ area * staff + rent + town").model
    typical, slope = model.inputs.typical(), model.coefficients.estimate
    found = contributions(model, typical | {"area": typical["area"] + 50, "staff": typical["staff"] + 2, "rent": 6.0})
    assert set(found.amounts) == {"area", "staff", "rent"}
    assert found.amounts["rent"] == pytest.approx(slope["rent"] * (6 - typical["rent"]))
    assert found.amounts["area"] == pytest.approx(50 * (slope["area"] + slope["area:staff"] * (typical["staff"] + 1)))


@pytest.mark.parametrize("target", ["sales", "log(sales)", "sqrt(sales)"])
def test_contributions_lead_from_the_typical_case_to_the_prediction(target):
    model = mlr.Study(shops(), formula=f"{target} ~ area * town * staff + I(area^2) + days(opened)").model
    case = {"area": 80.0, "town": "York", "staff": 5.0, "opened": pd.Timestamp("2020-03-01")}
    found = contributions(model, case)
    assert found.typical == pytest.approx(model.predict(model.inputs.typical()).predicted.item())
    assert found.typical + sum(found.amounts.values()) == pytest.approx(model.predict(case).predicted.item())
    assert contributions(model, case | {"area": None}) is None


def test_contributions_of_a_bounded_model_lead_to_its_bounded_prediction():
    model = mlr.Study(shops(), formula="sales ~ area * staff + rent", bounded=True).model
    case = {"area": 9000.0, "staff": 70.0, "rent": 6.0}
    found = contributions(model, case)
    assert found.typical + sum(found.amounts.values()) == pytest.approx(model.predict(case).predicted.item())


def test_too_many_inputs_of_one_term_are_not_taken_apart(wide_frame):
    names = [f"x{at}" for at in range(20)]
    model = mlr.Study(wide_frame(60, 20), formula="y ~ total", compute={"total": " + ".join(names)}).model
    assert len(contributions(model, dict.fromkeys(names[:10], 1.0)).amounts) == 10
    with pytest.raises(LimitError, match="one term"):
        contributions(model, dict.fromkeys(names, 1.0))
