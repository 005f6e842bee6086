import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import train_test_split

from mlr_core import MlrError, Recipe, Study, Table
from mlr_core.choices.recipe import Term, Variable
from tests.tables import mixed

TERMS = ["a", "b", "g"]


def small(rows=60):
    return mixed(rows)[[*TERMS, "y"]]


def estimates(frame, **options):
    return Study(frame, "y", **options).fit().coefficients.estimate


def ruled(column, **changes):
    return Recipe().with_rule(column, **changes)


def test_columns_start_set_aside_with_their_reasons():
    frame = small().assign(
        customerID=range(60),
        year=range(1950, 2010),
        flat=3,
        day=pd.date_range("2020-01-01", periods=60),
        remark=[f"note {i}" for i in range(60)],
        empty=np.nan,
    )
    study = Study(frame, "y")
    assert study.terms == [*TERMS, "year"]
    reasons = study.prepared.set_aside
    words = {"customerID": "identifier", "flat": "constant", "day": "dates", "remark": "text", "empty": "blank"}
    assert reasons.keys() == words.keys()
    assert all(word in reasons[column] for column, word in words.items())
    assert Study(frame, "y", terms=["customerID"]).terms == ["customerID"]
    assert "customerID" in Study(frame, "y", recipe=ruled("customerID", role="use")).terms


def test_the_costliest_blanks_are_set_aside_until_the_loss_is_bearable():
    frame = mixed(300)[["a", "b", "c", "w", "y"]]
    frame.loc[:99, "a"] = frame.loc[100:127, "b"] = frame.loc[200:204, "c"] = np.nan
    study = Study(frame, "y")
    assert (study.terms, study.fit().n) == (["c", "w"], 295)
    assert Study(frame, "y", missing="median").terms == ["a", "b", "c", "w"]
    assert Study(frame, "y", terms=["a"]).fit().n == 200


def test_rows_stay_fixed_while_toggling_and_can_be_won_back():
    frame = small()
    frame.loc[[4, 9], "b"] = frame.loc[[9, 20], "a"] = np.nan
    study = Study(frame, "y")
    model = study.fit(["a"])
    recipe, rows = study.on_all_rows(model)
    assert (model.n, rows) == (57, 58)
    assert_allclose(study.with_recipe(recipe).fit().coefficients.estimate, estimates(frame, terms=["a"]))
    assert study.on_all_rows(study.fit(["a", "b"])) is None


@pytest.mark.parametrize("policy", ["median", "mean"])
def test_blanks_are_filled_but_never_the_target(policy):
    frame = small()
    frame.loc[[1, 2], "b"] = frame.loc[3, "y"] = frame.loc[4, "g"] = np.nan
    study = Study(frame, "y", missing=policy)
    assert_allclose(study.fit().coefficients.estimate, estimates(frame.fillna({"b": frame.b.agg(policy)})))
    assert study.prepared.ledger.status[:6].tolist() == ["used", "filled", "filled", "dropped", "dropped", "used"]
    assert study.prepared.ledger.reason.loc[[2, 4]].tolist() == ["blank filled in “b”", "blank in “y”"]
    assert any("optimistic" in note for note in study.notes())


def test_a_category_takes_its_commonest_level_or_a_new_one():
    frame = small()
    frame.loc[frame.g.ne("north") & (frame.index < 12), "g"] = None
    assert_allclose(estimates(frame, recipe=ruled("g", missing="mode")), estimates(frame.fillna({"g": "north"})))
    own = estimates(frame, recipe=ruled("g", missing="level"))
    assert own["g[(blank)]"] == pytest.approx(estimates(frame.fillna({"g": "zz"}))["g[zz]"])


def test_fences_spare_two_valued_columns_and_spared_rows():
    frame = pd.DataFrame({"x": [*range(19), 90], "rare": [0] * 18 + [1, 1], "y": [-70, *np.sin(range(19))]})
    assert Study(frame, "y", outliers="iqr").prepared.dropped_rows().to_dict() == {
        1: "outside the IQR fences of “y”",
        20: "outside the IQR fences of “x”",
    }
    assert Study(frame, "y", recipe=ruled("x", fence=True)).prepared.dropped_rows().index.tolist() == [20]
    assert Study(frame, "y", outliers="iqr", recipe=Recipe().with_preparing(spared_rows=(1,))).fit().n == 19
    assert Study(frame, "y", outliers="iqr", fence_multiplier=10).fit().n == 19


def test_the_split_is_scikit_learns_and_nothing_is_learned_from_test_rows():
    frame = small()
    frame.loc[::7, "b"] = np.nan
    train, test = train_test_split(frame, test_size=0.25, random_state=7)
    options = {"test_size": 0.25, "seed": 7, "missing": "mean", "outliers": "iqr"}
    study = Study(frame, "y", **options)
    assert study.holdout().predictions.index.tolist() == sorted(test.index + 1)
    assert_allclose(study.fit().coefficients.estimate, estimates(train, missing="mean", outliers="iqr"))
    frame.loc[test.index, ["a", "b", "y"]] = 1e6
    assert Study(frame, "y", **options).prepared.design == study.prepared.design


def test_the_split_follows_clusters_or_time():
    frame = mixed()
    by_firm = Study(frame, formula="y ~ a", cluster="firm", test_size=0.3).prepared
    held = by_firm.ledger.status.eq("held out").to_numpy()
    assert held.any()
    assert set(frame.firm[held]).isdisjoint(frame.firm[~held])
    latest = Study(frame, formula="y ~ a", order="c", test_size=0.1).prepared.test_rows()
    assert sorted(latest.c) == sorted(frame.c.nlargest(12))


def test_rows_excluded_by_hand_stay_with_their_table():
    table = Table.from_frame(small())
    recipe = Recipe().with_preparing(target="y", excluded_rows=(2, 7), rows_digest=table.digest)
    assert_allclose(Study(table, recipe=recipe).fit().coefficients.estimate, estimates(small().drop([1, 6])))
    next_month = Study(small(61), recipe=recipe)
    assert next_month.fit().n == 61
    assert "not carried over" in next_month.notes()[0]


def test_the_reference_is_first_in_order_unless_chosen():
    frame = small().assign(g=["b", "C", "a"] * 20, n=[10, 9, 100, 9] * 15)
    assert estimates(frame, categorical=["n"]).index[3:].tolist() == ["g[b]", "g[C]", "n[10]", "n[100]"]
    assert estimates(frame, categorical=["n"], reference={"g": "c", "n": 100}).index[3:].tolist() == [
        *("g[a]", "g[b]", "n[9]", "n[10]")
    ]


def test_rare_levels_merge_and_ordered_levels_can_be_ranks():
    frame = small()
    frame.loc[:4, "g"] = ["west", "west", "up", "down", "up"]
    merged = estimates(frame, recipe=ruled("g", merge_below=3))
    assert_allclose(merged, estimates(frame.replace({"g": dict.fromkeys(["west", "up", "down"], "zz")})))
    ranks = ("south", "north", "east")
    numbered = small().assign(g=lambda rows: rows.g.map({level: rank for rank, level in enumerate(ranks, 1)}))
    assert_allclose(estimates(small(), recipe=ruled("g", ranks=ranks)), estimates(numbered))


def test_a_column_rule_transforms_every_use():
    frame = small()
    recipe = (
        ruled("b", transform="log").with_rule("a", transform="scale").with_preparing(extra_terms=(Term.over("a", "b"),))
    )
    by_hand = frame.assign(a=(frame.a - frame.a.mean()) / frame.a.std(), b=np.log(frame.b)).eval("ab = a * b")
    ours = estimates(frame, recipe=recipe)
    assert ours.index[-1] == "scale(a):log(b)"
    assert_allclose(ours, estimates(by_hand))


def test_dates_give_year_month_weekday_and_elapsed_days():
    days = pd.Series(pd.date_range("2019-03-04", periods=120, freq="11D"))
    parts = tuple(Term.over(Variable(column="day", transform=part)) for part in ("year", "days", "month", "weekday"))
    ours = estimates(small(120).assign(day=days), recipe=Recipe().with_preparing(extra_terms=parts))
    by_hand = small(120).assign(yr=days.dt.year, t=np.arange(120) * 11, m=days.dt.month, d=days.dt.day_of_week)
    assert {"month(day)[Feb]", "weekday(day)[Sun]"} < set(ours.index)
    assert_allclose(ours, estimates(by_hand, categorical=["m", "d"]), rtol=1e-6)


def test_zero_weights_drop_their_rows():
    frame = small().assign(w=[0, 1, 2] * 20)
    ours, expected = (Study(each, "y", weights="w").fit() for each in (frame, frame[frame.w > 0]))
    assert_allclose(ours.coefficients, expected.coefficients)


def test_many_levels_never_become_as_many_dummies():
    frame = small(9000).assign(code=[f"c{i % 3000}" for i in range(9000)])
    assert "3,000 levels" in Study(frame, "y").prepared.set_aside["code"]
    with pytest.raises(MlrError, match=r"2,999 of them for “code”"):
        Study(frame, "y", terms=["code"]).fit()


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({}, {"target": "yy"}, "no column “yy”; did you mean “y”"),
        ({}, {"target": "g"}, "“g” holds categories; choose a column of numbers"),
        ({"y": 7}, {"target": "y"}, "“y” is constant"),
        ({"y": np.nan}, {"target": "y"}, "“y” is blank in every row"),
        ({"b": range(60)}, {"formula": "y ~ log(b)"}, r"“b” is zero \(row 1\)"),
        ({"y": range(-2, 58)}, {"formula": "sqrt(y) ~ b"}, r"“y” is negative \(rows 1 and 2\)"),
        ({"b": range(-1, 59)}, {"target": "y", "weights": "b"}, "“b” are negative in row 1"),
        ({}, {"target": "y", "reference": {"g": "nort"}}, "did you mean “north”"),
        ({}, {"target": "y", "reference": {"a": "1"}}, "make it a category"),
        ({}, {"target": "y", "exclude_rows": [61]}, "no row 61"),
        ({}, {"target": "y", "exclude_rows": range(1, 61)}, "No rows are left"),
        ({}, {"target": "y", "test_size": 1.5}, "test size cannot be 1.5"),
        ({}, {"target": "y", "se": "cluster"}, "need a column"),
        ({}, {}, "Choose the target"),
    ],
)
def test_bad_input_gets_a_sentence_with_the_cause(changes, options, words):
    with pytest.raises(MlrError, match=words):
        Study(small().assign(**changes), **options).fit()


def test_a_switch_brings_parts_along_and_takes_dependants_away():
    study = Study(small(), formula="y ~ a * g + b")
    without_a = study.with_recipe(study.switched("a", on=False))
    assert without_a.fit().terms == ["g", "b"]
    assert without_a.fit().selected
    assert without_a.with_recipe(without_a.switched("a:g", on=True)).fit().terms == study.terms


@pytest.mark.parametrize("words", [[f"week {at}" for at in range(60)], ["Jan", "Feb", "Mar"] * 20])
def test_words_cannot_order_the_rows(words):
    with pytest.raises(MlrError, match="“when” holds words"):
        Study(small().assign(when=words), "y", order="when", se="hac")


def test_dates_that_read_both_ways_are_not_used_until_their_order_is_given():
    frame = small(12).assign(day=[f"{5 * at % 12 + 1:02}/{7 * at % 11 + 1:02}/2024" for at in range(12)])
    assert Study(frame, "y").terms == TERMS
    for options in ({"terms": ["days(day)"]}, {"order": "day"}):
        with pytest.raises(MlrError, match=r"“day”.* the day or the month come first"):
            Study(frame, "y", **options).fit()
    told = Study(frame, "y", terms=["days(day)"], recipe=Recipe().with_reading(day_first=True)).fit()
    assert told.predict({"day": "01/02/2024"}).equals(told.predict({"day": "2024-02-01"}))
    plain = Study(frame.assign(day=pd.date_range("2024-01-01", periods=12)), "y", terms=["days(day)"]).fit()
    with pytest.raises(MlrError, match="day or the month come first"):
        plain.predict({"day": "01/02/2024"})


def test_a_level_that_only_test_rows_have_is_named():
    row = Study(small(), "y", test_size=0.2).prepared.test_rows().index[0]
    frame = small().astype({"g": str})
    frame.iloc[row - 1, frame.columns.get_loc("g")] = "moon"
    study = Study(frame, "y", test_size=0.2)
    assert study.holdout().scored == 11
    assert "“moon” in “g”, so a model with that term leaves 1 test row unscored" in study.notes()[-1]
