import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from mlr_core.analysis.exploring import blanks, cleaned, columns, correlation, leaks, outliers, row_numbers
from mlr_core.analysis.study import Study
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.charts.exploring import heat_map, ranking_bars
from mlr_core.choices.recipe import editing


@pytest.fixture
def frame():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"a": random.normal(size=100), "b": random.lognormal(size=100)})
    frame = frame.assign(g=random.choice(["u", "v", "w"], 100), code=random.integers(1, 5, 100))
    return frame.assign(y=frame.a - frame.b + (frame.g == "v") + random.normal(size=100))


@pytest.fixture
def holed(frame):
    frame.loc[[0, 1, 2], "a"] = frame.loc[[2, 3], "g"] = frame.loc[[1], "y"] = np.nan
    return frame.assign(sparse=frame.b.where(frame.index >= 60) ** 2)


def edited(study, column, **changes):
    return study.with_recipe(study.recipe.with_rule(column, **changes))


def test_only_a_few_repeated_whole_numbers_suggest_a_category(frame):
    table = Study(frame.assign(flag=frame.code % 2, half=frame.code / 2, count=range(100))).table
    assert [name for name, held in columns.contents(table, table.kinds).items() if held.may_be_category] == ["code"]


def test_a_suggestion_holds_for_the_whole_column():
    table = Study(pd.DataFrame({"x": [1, 2, 3] * 1000 + list(range(50))})).table
    assert not columns.contents(table, table.kinds)["x"].may_be_category


def test_uses_name_each_role_and_reason(frame):
    uses = columns.uses(Study(frame, formula="y ~ log(b) + C(code)", weights="b").prepared)
    assert {name: use.role for name, use in uses.items()} == {
        "a": "set aside",
        "b": "weights",
        "g": "set aside",
        "code": "predictor",
        "y": "target",
    }
    assert (uses["a"].reason, uses["b"].terms, uses["code"].kind) == (
        "it is not among the terms",
        ("log(b)",),
        "category",
    )


def test_the_cost_of_blanks_is_the_rows_that_filling_wins_or_using_loses(holed):
    study = Study(holed, "y")
    cost = {each.column: each.cost_alone for each in blanks.blanks_by_column(study.prepared)}
    assert cost == {"sparse": 56, "a": 1, "g": 1, "y": 0}
    assert [each.cost for each in blanks.blanks_by_column(study.prepared)] == [59, 2, 2, 0]
    used = study.prepared.counts.used
    assert edited(study, "a", missing="mean").prepared.counts.used == used + cost["a"]
    assert edited(study, "sparse", role="use").prepared.counts.used == used - cost["sparse"]


def test_every_policy_offered_is_accepted_and_the_target_has_no_fill(holed):
    study = Study(holed, "y")
    offered = {each.column: each.policies for each in blanks.blanks_by_column(study.prepared)}
    assert offered["y"] == ("drop",)
    for column in ("a", "g"):
        used = [edited(study, column, missing=policy).prepared.counts.used for policy in offered[column]]
        assert used == [96] + [97] * (len(used) - 1)


def test_missingness_shows_one_blank_in_a_long_table():
    values = np.ones(10_001)
    values[-1] = np.nan
    shares = blanks.missingness(Study(pd.DataFrame({"x": values})).table.frame, ["x"]).x
    assert len(shares) <= blanks.MOST_BANDS
    assert list(shares[shares > 0].index) == [shares.index[-1]]


@pytest.mark.parametrize("multiplier", [1.5, 0.5])
@pytest.mark.parametrize("options", [{}, {"missing": "median", "test_size": 0.3, "exclude_rows": [9]}])
def test_the_rows_flagged_are_the_rows_removed_and_stay_listed(holed, multiplier, options):
    study = Study(holed, "y", **options)
    flagged = outliers.OutlierFinder(study.prepared, multiplier).flagged(["a", "b"])
    fenced = study.with_recipe(editing.with_fences(study.recipe, ["a", "b"], multiplier, (), study.table.digest))
    reasons = fenced.prepared.dropped_rows()
    assert len(flagged.rows) and list(flagged.rows) == list(reasons.index[reasons.str.contains("fences")])
    assert outliers.OutlierFinder(fenced.prepared, multiplier).flagged(["a", "b"]).listed.equals(flagged.listed)


def test_a_box_and_its_flagged_row():
    fencing = outliers.OutlierFinder(
        Study(pd.DataFrame({"x": [1, 2, 3, 4, 27], "flag": [0, 0, 0, 0, 1]})).prepared, 1.5
    )
    assert (fencing.box("x").quartiles, fencing.box("x").whiskers) == ((2, 3, 4), (1, 4))
    assert fencing.flagged(["x", "flag"]).listed.to_dict("index") == {5: {"beyond": 10, "why": "x is 27 (above 7)"}}


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
def test_correlations_match_pandas_on_the_rows_in_use(holed, method):
    study = edited(Study(holed, "y"), "b", transform="log")
    found = correlation.correlations(study, ["a", "log(b)", "code"], method)
    rows = holed.dropna(subset=["a", "g", "y"]).assign(b=np.log(holed.b))
    np.testing.assert_allclose(found.matrix, rows[["y", "a", "b", "code"]].corr(method), atol=1e-12)
    assert found.rows == 96


@pytest.mark.parametrize(("method", "symbol"), [("spearman", "ρ"), ("kendall", "τ")])
def test_the_bars_show_the_chosen_measure(frame, method, symbol):
    ranked = correlation.ranking(Study(frame, "y"), method)
    expected = frame[["y", "a", "b", "code"]].corr(method).y.drop("y")
    assert ranked.r.to_dict() == pytest.approx(expected.to_dict())
    chart = ranking_bars(ranked, "y", 0.1, method=method)
    np.testing.assert_allclose(chart.data[0].x, expected.abs().sort_values(ascending=False))
    assert symbol in chart.layout.xaxis.title.text


@pytest.mark.parametrize("method", ["spearman", "kendall"])
def test_rank_correlations_from_a_sample_say_so_and_agree_with_the_bars(frame, method, monkeypatch):
    monkeypatch.setattr(correlation, "MAX_SORTED_VALUES", 200)
    monkeypatch.setattr(correlation, "_FEWEST_SAMPLED_ROWS", 10)
    study = Study(frame, "y")
    found, ranked = correlation.correlations(study, ["a", "b"], method), correlation.ranking(study, method)
    assert found.matrix.y[["a", "b"]].tolist() == pytest.approx(ranked.r[["a", "b"]].tolist())
    assert heat_map(found).layout.title.subtitle.text == "Estimated from a random 40 rows"
    assert "random sample" in ranking_bars(ranked, "y", 0.1, method=method).layout.title.subtitle.text
    assert not correlation.correlations(study, ["a"], "pearson").estimated


def test_boxes_and_points_come_from_every_row_of_a_large_table():
    random = np.random.default_rng(0)
    large = pd.DataFrame(random.normal(size=(250_001, 2)), columns=["a", "y"])
    large["g"] = pd.Categorical.from_codes(random.integers(2, size=len(large)), ["u", "v"])
    described = Study(large, "y").describe()
    views = {name: described.against(name, "y") for name in "ag"}
    assert len(views["a"].x) == len(large)
    assert [box.quartiles[1] for box in views["g"]] == pytest.approx(large.groupby("g").y.median().tolist())


def test_a_leaks_rank_correlation_is_that_of_all_rows(frame, monkeypatch):
    monkeypatch.setattr(leaks, "_SAMPLE_ROWS", 12)
    nearly = np.exp(frame.y + np.random.default_rng(0).normal(0, 0.08, len(frame)))
    assert 0.99 < frame.y.corr(nearly, method="spearman") < leaks.LEAKING_RANK_R
    assert leaks.target_leaks(Study(frame.assign(leak=nearly), "y")) == []


def test_ranking_gives_a_category_its_multiple_correlation(frame):
    ranked = correlation.ranking(Study(frame, "y"))
    assert ranked.index[0] == "b" and ranked.r["b"] == pytest.approx(frame.y.corr(frame.b))
    assert ranked.r["g"] ** 2 == pytest.approx(smf.ols("y ~ g", frame).fit().rsquared)


def test_the_target_against_a_number_and_a_category(frame):
    described = Study(frame, "y", exclude_rows=[1]).describe()
    views = {name: described.against(name, "y") for name in "ag"}
    assert (views["a"].rows[0], views["a"].x[0], views["a"].y[0]) == (2, frame.a[1], frame.y[1])
    medians = {box.label: box.quartiles[1] for box in views["g"]}
    assert medians == pytest.approx(frame[1:].groupby("g").y.median().to_dict())


@pytest.mark.parametrize(
    ("made", "words"),
    [
        (lambda frame: frame.y - frame.a, "y = a + leak, exactly"),
        (lambda frame: (1.2 * frame.y).round(1), "“leak” all but gives “y” away (r = 1.000)"),
        (lambda frame: np.exp(frame.y), "rank correlation 1.000"),
    ],
)
def test_a_leak_is_named_until_it_is_switched_off(frame, made, words):
    study = Study(frame.assign(leak=made), "y")
    assert [(words in each.sentence, each.columns[-1]) for each in leaks.target_leaks(study)] == [(True, "leak")]
    assert leaks.target_leaks(study.with_recipe(study.switched("leak", False))) == []


def test_too_few_rows_raise_no_alarm(frame):
    study = Study(frame[:4], "y")
    assert leaks.target_leaks(study) == leaks.dependencies(study) == []


def test_a_dependency_among_predictors_is_spelled_out(frame):
    [sentence] = leaks.dependencies(Study(frame.assign(total=frame.a + frame.b), "y"))
    assert "“total”" in sentence and "a + b" in sentence


def test_the_cleaned_table_fits_as_the_study_does_and_alters_nothing(holed):
    study = edited(Study(holed, "y", missing="median", outliers="iqr"), "g", missing="level", merge_below=30)
    untouched = study.table.frame.copy()
    table = cleaned.cleaned_table(study.prepared)
    assert list(table.columns) == list(holed.columns) and "Other" in set(table.g)
    pd.testing.assert_frame_equal(Study(table, "y").model.term_tests, study.model.term_tests)
    pd.testing.assert_frame_equal(study.table.frame, untouched)


def test_the_coded_table_is_the_design_matrix(frame):
    study = Study(frame, formula="y ~ log(b) + a * g")
    table = cleaned.coded_table(study.prepared)
    assert list(table.columns) == [*study.model.coefficients.index[1:], "y"]
    estimates = np.linalg.lstsq(np.c_[np.ones(100), table.iloc[:, :-1]], table.y)[0]
    np.testing.assert_allclose(estimates, study.model.estimates)


def test_a_coded_table_past_the_limit_is_refused(frame, monkeypatch):
    monkeypatch.setattr("mlr_core.base.limits.MAX_TABLE_BYTES", 1000)
    with pytest.raises(LimitError, match="100 rows by 6 columns"):
        cleaned.coded_table(Study(frame, "y").prepared)


def test_row_numbers_go_both_ways():
    assert row_numbers.as_text(row_numbers.parse(" 12 – 10, 3;7 4,", 12)) == "3-4, 7, 10-12"
    assert row_numbers.parse("", 12) == []


@pytest.mark.parametrize(("typed", "words"), [("0", "no row 0"), ("5-99999999999", "1 to 12"), ("2.5", "not a row")])
def test_bad_row_numbers_are_refused(typed, words):
    with pytest.raises(ChoiceError, match=words):
        row_numbers.parse(typed, 12)
