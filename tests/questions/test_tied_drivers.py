"""Drivers of inputs that the others all but fix: every effect compares two cases that lie in the data."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.charts.drivers import driver_chart, ranking_chart
from mlr_core.explaining.drivers import driver_effect, drivers_table
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.resuming import SavedStudy
from mlr_core.questions.drivers import drivers


@cache
def things(n=1500):
    random = np.random.default_rng(0)
    noise = iter(random.normal(size=(9, n)))
    rows = pd.DataFrame({"income": random.uniform(1000, 6000, n), "free": next(noise)})
    rows["spending"] = 0.9 * rows.income + 60 * next(noise)
    rows["above"] = random.lognormal(7.3, 0.3, n).round()
    rows["living"] = rows.above + np.where(random.random(n) < 0.5, random.uniform(200, 1500, n), 0).round()
    town = random.integers(12, size=n)
    rows["town"] = [f"town {each}" for each in town]
    rows["north"] = 47 + town / 20 + 0.01 * next(noise)
    rows["width"] = random.uniform(4, 8, n)
    rows["weight"] = rows.width**3 / 250 * np.exp(0.02 * next(noise))
    rows["school"] = random.integers(8, 19, n)
    rows["work"] = random.integers(0, 40, n)
    rows["age"] = rows.school + rows.work + 6 + (random.random(n) < 0.01)
    rows[["sand", "lime", "clay"]] = random.dirichlet([4, 4, 4], n) * 100 + random.normal(0, 0.2, (n, 3))
    rows["jobless"] = 6 + (rows.income - rows.spending / 0.9) / 100 + rows.income / 5000 + 0.3 * next(noise)
    rows["price"] = rows.living / 10 + rows.above / 20 + 40 * (town % 5) + 50 * rows.north + 300 * rows.weight
    rows["price"] += 9 * rows.school + 2 * rows.work + 2 * rows.sand + 5 * rows.free + 10 * next(noise)
    return rows.assign(sold=(rows.price + 60 * next(noise) > rows.price.median()) * 1)


FORMULAS = [
    "jobless ~ income + spending + free",
    "price ~ living + above + free",
    "price ~ town + north + free",
    "log(price) ~ ns(weight, 3) + width * free",
    "price ~ school + work + age",
    "price ~ sand + lime + clay",
    "sqrt(price) ~ living * above + town + north + weight + width + school + work + age",
    "sold ~ weight + width + living + above",
]


@cache
def model_of(formula):
    return mlr.Study(things(), formula=formula).model


def cases_of(model, row):
    """The two cases that a row of the drivers compares."""
    start = model.inputs.typical() | row.held
    return pd.DataFrame(
        [
            start | {row.Index: end} | {name: ends[place] for name, ends in row.in_step.items()}
            for place, end in enumerate((row.start, row.end))
        ]
    )


@pytest.mark.parametrize("formula", FORMULAS)
def test_every_effect_is_the_difference_of_two_cases_that_lie_in_the_data(formula):
    model = model_of(formula)
    rows = things()
    numbers = [name for name in model.inputs if name != "town"]
    centre, inverse = rows[numbers].mean(), np.linalg.inv(rows[numbers].cov())

    def distance(cases):
        deviations = (cases[numbers] - centre).to_numpy(float)
        return np.einsum("ij,jk,ik->i", deviations, inverse, deviations)

    table = model.drivers().dropna(subset="effect")
    assert any(table.in_step)
    for row in table.itertuples():
        cases = cases_of(model, row)
        assert distance(cases).max() < np.quantile(distance(rows), 0.99), row.sentence
        if "living" in cases:
            assert (cases.living >= cases.above).all(), row.sentence
        for case in cases.itertuples() if "town" in cases else ():
            north = rows.north[rows.town == case.town]
            assert north.min() < case.north < north.max(), row.sentence
        before, after = model.predict(cases).predicted
        expected = 100 * (after / before - 1) if formula.startswith("log") else after - before
        assert row.effect == pytest.approx(expected)


def test_the_stronger_input_takes_the_other_along_and_the_other_keeps_to_its_range():
    table = model_of("price ~ weight + width + free").drivers()
    assert table.sentence.weight == "weight from 0.34 to 1.74, with width moving in step, adds about 430 to price."
    assert table.sentence.width == "width makes no clear difference, given weight."
    assert (table.in_step.free, table.start.free) == ({}, pytest.approx(things().free.quantile(0.1), abs=0.01))


def test_no_effect_is_larger_than_the_target_ever_varies():
    table = model_of(FORMULAS[0]).drivers()
    assert table.effect.abs().max() < np.ptp(things().jobless)
    assert sum("that is its usual range where" in sentence for sentence in table.sentence) == 1


def test_an_input_with_no_room_is_said_to_have_none():
    assert "age cannot be told apart from work" in " ".join(model_of(FORMULAS[4]).drivers().sentence)


def test_a_category_takes_along_the_number_that_it_fixes():
    assert ", with north moving in step, adds" in model_of(FORMULAS[2]).drivers().sentence.town


def test_a_number_that_is_constant_in_the_typical_group_is_not_moved_there():
    rows = things().assign(plan=lambda rows: np.where(rows.free > 0.6, "yes", "no"))
    rows["messages"] = np.where(rows.plan == "yes", rows.school + 20, 0)
    rows["y"] = 100 * (rows.plan == "yes") + rows.messages + rows.width
    table = mlr.Study(rows, formula="y ~ plan + messages + income").model.drivers()
    assert table.in_step.plan == {"messages": [0, 33]}
    assert table.sentence.messages.startswith("messages from 29 to 37 adds about 8")
    assert table.sentence.messages.endswith("that is its usual range where plan is “yes”.")


def test_a_category_that_a_stronger_number_fixes_keeps_to_the_levels_near_it():
    rows = things().assign(band=lambda rows: pd.cut(rows.income, 5, labels=list("abcde")).astype(str))
    table = mlr.Study(rows.assign(y=rows.income + 50 * rows.free), formula="y ~ income + band").model.drivers()
    assert table.in_step.income == {"band": ["a", "e"]}
    assert {table.start.band, table.end.band} in ({"b", "c"}, {"c", "d"})


def test_time_leads_and_a_step_in_time_keeps_its_own_effect():
    month = np.arange(120)
    noise = np.random.default_rng(0).normal(size=(2, 120))
    rows = pd.DataFrame({"month": pd.date_range("2000", periods=120, freq="MS"), "law": (month >= 60) * 1})
    rows["traffic"] = month + 3 * noise[0]
    rows["hurt"] = 5 * rows.traffic - 40 * rows.law + noise[1]
    table = mlr.Study(rows, formula="hurt ~ trend(month) + traffic + law").model.drivers()
    assert "traffic" in table.in_step.month
    assert table.in_step.law == {}
    assert table.effect.law == pytest.approx(-40, abs=1.5)


def test_inputs_that_are_only_correlated_or_share_a_wild_row_are_not_tied():
    rows = things().assign(kin=lambda rows: rows.free + np.random.default_rng(1).normal(size=len(rows)))
    rows.loc[0, ["income", "width"]] = 1e7, 1e4
    assert not mlr.Study(rows, formula="price ~ free + kin + income + width + town").model.coverage.ties


def test_a_followers_step_is_not_told_as_the_inputs_jump():
    rows = things().assign(y=lambda rows: np.sqrt(rows.income) * 20 + 200 * (rows.spending > 3000) + 80 * rows.free)
    table = mlr.Study(rows, formula="y ~ sqrt(income) + I(spending > 3000)").model.drivers()
    assert "spending" in table.in_step.income
    assert "jump" not in table.sentence.income


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_saved_model_tells_the_same_and_its_charts_end_where_its_sentences_do(formula):
    model = model_of(formula)
    saved = mlr.load_model(model_bytes(model, allow_rare_rows=True))
    assert saved.drivers().sentence.tolist() == model.drivers().sentence.tolist()
    found = drivers(saved, saved.coverage)
    assert "moving in step" in " ".join(cell for row in drivers_table(found).rows for cell in row)
    assert ", with " in " ".join(ranking_chart(found).layout.yaxis.ticktext)
    for driver, row in zip(found.ranked, found.table.itertuples(), strict=True):
        if driver.readings and not (driver.story or driver.input.levels):
            drawn = driver_effect(found, driver).table.predicted.iloc[[0, -1]]
            np.testing.assert_allclose(drawn, saved.predict(cases_of(saved, row)).predicted)
        assert (driver_chart(found, driver) is None) == (not driver.readings)


def test_a_saved_model_without_the_other_input_is_read_over_its_whole_range():
    saved = mlr.load_model(model_bytes(model_of(FORMULAS[0]), all_candidates=True))
    for name in ("income", "spending"):
        row = SavedStudy(saved).fit([name, "free"]).drivers().loc[name]
        assert (row.start, row.in_step) == (pytest.approx(things()[name].quantile(0.1), rel=0.01), {})


def test_a_file_whose_tie_lacks_values_is_refused():
    content = json.loads(model_bytes(model_of(FORMULAS[0])))
    tie = next(tie for tie in content["coverage"]["ties"].values() if "followers" in tie)
    del tie["values"][0]
    with pytest.raises(mlr.MlrError, match="lacks some values"):
        mlr.load_model(json.dumps(content).encode())
