import json
import math
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.charts.drivers import driver_chart, ranking_chart
from mlr_core.explaining.drivers import drivers_table, leader_sentence
from mlr_core.exports.model_file import model_bytes
from mlr_core.questions.drivers import drivers
from tests.exports.kinds_of_model import model_of

JUMP = "cost ~ ns(age, 2) + mass * smoker + I(mass >= 30) * smoker + area"


@cache
def people(n=1200):
    random = np.random.default_rng(1)
    rows = pd.DataFrame(
        {
            "age": random.integers(18, 65, n),
            "mass": random.normal(30, 6, n).round(2),
            "smoker": np.where(random.random(n) < 0.2, "yes", "no"),
            "area": random.choice(list("abcd"), n),
            "noise": random.normal(0, 1, n),
        }
    )
    smokes = rows.smoker == "yes"
    return rows.assign(cost=4 * rows.age**2 + smokes * (13_000 + 20_000 * (rows.mass >= 30)) + 9000 + 2000 * rows.noise)


def table_of(formula, rows=None, **options):
    return mlr.Study(people() if rows is None else rows, formula=formula, **options).model.drivers()


def found_in(formula, rows):
    model = mlr.Study(rows, formula=formula).model
    return drivers(model, model.coverage)


def test_each_input_has_one_sentence_that_tells_jumps_bends_and_dependence():
    assert table_of(JUMP).sentence.tolist() == [
        "smoker “yes” rather than “no” adds about 13,000 to cost where mass is 26, and about 33,000 where it is 34: "
        "the difference jumps where mass is 30.",
        "age from 23 to 60 adds about 12,000 to cost, more steeply at the high end.",
        "mass from 21.9 to 37.8 adds about 20,000 to cost where smoker is “yes”, with a jump at 30, and makes no clear "
        "difference where it is “no”.",
        "area makes no clear difference.",
    ]


def test_shares_are_shapley_values_over_inputs():
    needs = {"ns(age, 2)": {"age"}, "mass": {"mass"}, "I(mass >= 30)": {"mass"}, "smoker": {"smoker"}, "area": {"area"}}
    needs |= {"mass:smoker": {"mass", "smoker"}, "I(mass >= 30):smoker": {"mass", "smoker"}}

    @cache
    def r2(have):
        terms = [term for term, inputs in needs.items() if inputs <= have]
        return mlr.Study(people(), formula="cost ~ " + " + ".join(terms)).model.fit.r2 if terms else 0.0

    shares = table_of(JUMP).share
    for name in shares.index:
        sets = [frozenset(some) for size in range(4) for some in combinations(shares.index.drop(name), size)]
        expected = sum((r2(some | {name}) - r2(some)) / (4 * math.comb(3, len(some))) for some in sets)
        assert shares[name] == pytest.approx(expected, rel=1e-8)


def test_many_inputs_get_sampled_shares_that_add_up():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(400, 16))).add_prefix("x")
    found = found_in("y ~ .", rows.assign(y=rows.x3 * 3 + random.normal(size=400)))
    assert sum(found.shares.values()) == pytest.approx(found.fit.fit.r2)
    assert max(found.shares, key=found.shares.get) == "x3"
    assert "random orders" in found.share_note


@pytest.mark.parametrize("target", ["cost", "log(cost)", "sqrt(cost)"])
def test_an_effect_is_the_difference_of_two_predictions_at_the_percentiles(target):
    model = mlr.Study(people(), formula=f"{target} ~ ns(age, 2) + mass + smoker").model
    row = model.drivers().loc["mass"]
    np.testing.assert_allclose([row.start, row.end], people().mass.quantile([0.1, 0.9]), atol=0.05)
    before, after = model.predict(
        [model.inputs.typical() | {"mass": value} for value in (row.start, row.end)]
    ).predicted
    assert row.effect == pytest.approx(100 * (after / before - 1) if target == "log(cost)" else after - before)
    assert row.low < row.effect < row.high


def test_a_turn_is_told_and_counts_though_the_ends_are_level():
    rows = people().assign(cost=lambda rows: -((rows.age - 41) ** 2) + 20 * rows.noise)
    row = table_of("cost ~ age + I(age^2) + mass", rows).iloc[0]
    assert row.sentence == "age from 23 to 60 adds about 320 to cost up to 41, then takes off about 360."
    assert row.clear


def test_one_far_row_does_not_turn_the_story():
    rows = people().assign(grade=lambda rows: 5 + rows.age // 12)
    rows["cost"] = 1000 * rows.grade + 500 * rows.noise
    rows.loc[0, ["grade", "cost"]] = [1, 30_000]
    sentence = table_of("cost ~ ns(grade, 3)", rows).sentence.iloc[0]
    assert sentence.startswith("grade from 6 to 10 adds")
    assert "takes" not in sentence


def test_a_step_beyond_the_usual_values_is_still_found():
    rows = people().assign(cost=lambda rows: 5000 * (rows.mass >= 40) + 500 * rows.noise)
    assert "adds about 5,000 to cost, with a jump at 40" in table_of("cost ~ I(mass >= 40)", rows).sentence.iloc[0]


def test_a_rare_flag_is_read_between_its_values_and_called_rare():
    rows = people().assign(shore=np.arange(1200) % 30 == 0, pool=np.where(np.arange(1200) % 300 == 1, 500, 0))
    rows = rows.assign(shore=rows.shore.astype(int), pool=rows.pool + (rows.index == 1) * 200)
    rows["cost"] = np.exp(0.45 * rows.shore + rows.age / 200 + rows.pool / 500 + rows.noise / 50)
    found = found_in("log(cost) ~ shore + age + pool", rows)
    assert found.table.index.tolist() == ["shore", "age", "pool"]
    assert found.table.sentence.shore == "shore 1 rather than 0 adds about 57% to cost; shore is 0 in 97% of cases."
    assert (found.table.start.pool, found.table.end.pool) == (0, 500)
    assert leader_sentence(found).startswith("age matters most in most cases, and shore")


def test_an_input_with_no_clear_effect_has_no_bar_and_comes_last_however_large():
    rows = people().iloc[:60].assign(odd=lambda rows: (rows.index == 0) * 1)
    found = found_in("cost ~ odd + age", rows.assign(cost=rows.age / 4 + (10 * rows.noise).mask(rows.odd == 1, 15)))
    assert found.table.index[0] == "age"
    assert found.table.effect.abs().idxmax() != "age"
    assert list(ranking_chart(found).data[0].y) == [0]


def test_the_widest_gap_among_many_idle_levels_is_not_called_clear():
    random = np.random.default_rng(3)
    tables = (
        pd.DataFrame({"g": np.repeat(np.arange(20), 15).astype(str), "y": random.normal(size=300)}) for _ in range(20)
    )
    assert sum(table_of("y ~ C(g)", rows).clear.iloc[0] for rows in tables) <= 3


def test_a_level_of_a_few_rows_is_not_an_end():
    rows = people().assign(area=lambda rows: rows.area.mask(rows.index < 3, "z"))
    rows["cost"] = 100 * (rows.area == "b") + 900 * (rows.area == "z") + rows.noise
    assert table_of("cost ~ area", rows).end.area == "b"


def test_no_side_is_told_on_which_the_move_cannot_happen():
    rows = people().assign(size=lambda rows: np.where(rows.area == "a", rows.age / 10, rows.age))
    rows["cost"] = rows["size"] * rows.area.map({"a": 90, "b": 1, "c": 3, "d": 2}) + rows.noise
    rows.loc[rows.index[rows.area != "a"][::3], "size"] -= 18
    (row,) = table_of("cost ~ size * area", rows).loc[["size"]].itertuples()
    assert "“a”" not in row.sentence
    assert all(side["at"] != "a" for side in row.sides)


def test_a_difference_in_differences_is_told_where_neither_difference_can_be():
    firm, year = np.divmod(np.arange(400), 10)
    rows = pd.DataFrame({"firm": firm, "year": year, "treated": (firm < 20) * 1, "after": (year > 4) * 1})
    rows["y"] = firm + year + 3 * rows.treated * rows.after + np.random.default_rng(0).normal(0, 0.01, 400)
    sentence = table_of("y ~ treated * after | firm + year", rows).sentence.treated
    assert sentence == "treated 1 rather than 0 adds about 3 to y where after is 1, compared with where it is 0."


@pytest.mark.parametrize("kind", ["plain", "root", "dates", "cleaned", "awkward", "empty_cell"])
def test_a_saved_model_has_the_same_drivers_and_all_can_be_drawn(kind):
    model = model_of(kind)
    saved = mlr.load_model(model_bytes(model, allow_rare_rows=True))
    pd.testing.assert_frame_equal(saved.drivers().drop(columns="sides"), model.drivers().drop(columns="sides"))
    found = drivers(saved, saved.coverage)
    assert len(drivers_table(found)) >= len(found.ranked)
    for chart in (ranking_chart(found), *(driver_chart(found, driver) for driver in found.ranked)):
        assert not [mark for mark in ("<script", "<r>", "$é$") if mark in str(chart.to_dict())]


def test_a_file_without_percentiles_says_that_they_are_estimated():
    content = json.loads(model_bytes(mlr.Study(people(), formula="cost ~ mass + smoker").model))
    del content["coverage"]
    saved = mlr.load_model(json.dumps(content).encode())
    found = drivers(saved, saved.coverage)
    assert found.table.start.mass == pytest.approx(people().mass.quantile(0.1), abs=1)
    assert "no percentiles of “mass”" in found.effect_notes[-1]


def test_the_command_prints_them(tmp_path, capsys):
    mlr.save_model(mlr.Study(people(), formula=JUMP).model, path := tmp_path / "m.json")
    assert main(["ask", str(path), "--drivers"]) == 0
    assert "smoker matters most." in capsys.readouterr().out
    assert main(["ask", str(path), "--drivers", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["drivers"]
    assert [row["sentence"] for row in rows] == table_of(JUMP).sentence.tolist()
    assert [side["at"] for side in rows[0]["sides"]] == [26, 34]
    assert main(["ask", str(path), "--drivers", "--at", "age=30"]) == 2


@pytest.mark.parametrize("slope", [0, 1])
def test_a_sentence_tells_what_goes_with_a_blank(slope):
    rows = people()
    blank = np.arange(len(rows)) % 5 == 0
    noise = np.random.default_rng(2).normal(0, 0.01, len(rows))
    age = rows.age.mask(blank)
    rows = rows.assign(y=slope * age.fillna(age.median()) + 50 * blank + noise, age=age)
    model = mlr.Study(rows, formula="y ~ age + I(is_blank(age))", missing="median").fit()
    sentence = model.drivers().sentence["age"]
    assert sentence.endswith(f"; a blank rather than {rows.age.median():.0f} adds about 50 to y.")
    assert ("no clear difference where it is known" in sentence) == (slope == 0)


def test_a_category_whose_rare_level_stands_out_is_not_said_to_make_no_difference():
    rows = people().assign(y=lambda rows: rows.noise)
    rows.loc[:4, ["area", "y"]] = "rare", 30.0
    model = mlr.Study(rows, formula="y ~ area + age").fit()
    assert model.drivers().sentence["area"] == "area makes no clear difference among its common levels."
    assert "rare levels aside" in mlr.Report(model, sections=["summary"], allow_rare_rows=True).html()


def test_the_note_on_percentiles_says_when_a_number_is_read_beyond_them():
    rows = people().assign(pool=lambda rows: rows.mass.where(rows.index % 20 == 0, 0))

    def notes(formula):
        model = mlr.Study(rows, formula=formula).fit()
        return " ".join(drivers(model, model.coverage).effect_notes)

    assert "wider range" in notes("cost ~ age + pool")
    assert "wider range" not in notes("cost ~ age + mass + smoker")


def test_a_slope_that_a_calculation_multiplies_is_said_to_hold_only_at_zero():
    model = mlr.Study(people(), formula="cost ~ age + mass + noise + I(age * mass)").fit()
    assert model.conditions == {"age": "at mass = 0", "mass": "at age = 0"}
