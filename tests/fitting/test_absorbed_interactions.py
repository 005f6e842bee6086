"""Absorbed effects that swallow a part of an interaction, are in one, or are nested in each other."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mlr_core as mlr
from mlr_core import explaining
from mlr_core.charts.answers import answer_chart
from mlr_core.data.preparing import demeaning
from mlr_core.explaining.answers import answer
from mlr_core.exports.model_file import model_bytes
from mlr_core.questions.reference_grid import askable


def panel(balanced=False):
    random = np.random.default_rng(0)
    firm, year = np.repeat(np.arange(12), 7), np.tile(np.arange(2017, 2024), 12)
    data = pd.DataFrame({"firm": firm, "year": year, "sector": firm // 3, "era": year // 3})
    data = data.assign(treat=(firm >= 7) * 1, post=(year >= 2021) * 1, arm=np.where(firm >= 7, "yes", "no"))
    data = data.assign(x=random.normal(5, 2, 84), w=random.uniform(1, 3, 84), g=random.choice([*"abc"], 84))
    data["y"] = 20 + firm / 2 + year % 5 + 2 * data.treat * data.post + data.x + random.normal(size=84)
    data["day"] = pd.to_datetime(data.year.astype(str) + "-06-30")
    return data if balanced else data.drop([3, 17, 60])


def fit(formula, data=None, **options):
    return mlr.Study(panel() if data is None else data, formula=formula, **options).model


WITH_DUMMIES = {
    "y ~ treat * post | firm + year": "y ~ treat:post + factor(firm) + factor(year)",
    "y ~ x + treat * C(year) | firm + year": "y ~ x + treat * factor(year) + factor(firm)",
    "y ~ g + arm * C(post) | firm + year": "y ~ g + arm * factor(post) + factor(firm) + factor(year)",
    "y ~ x + firm:year | firm": "y ~ x + factor(firm) * year",
    "y ~ x + C(firm):year | firm + year": "y ~ x + factor(firm) * year + factor(year)",
    "y ~ x * treat + treat:year | firm + year": "y ~ x * treat + treat:year + factor(firm) + factor(year)",
    "y ~ x + treat:days(day) | firm + day": "y ~ x + treat:as.numeric(as.Date(day)) + factor(firm) + factor(day)",
    "y ~ x + treat:I(year > 2020) | firm + year": "y ~ x + treat:post + factor(firm) + factor(year)",
    "y ~ x | firm + sector": "y ~ x + factor(firm) + factor(sector)",
    "y ~ x | era + sector + year + firm": "y ~ x + factor(firm) + factor(year)",
}


@pytest.mark.needs("Rscript")
def test_the_fit_and_the_predictions_are_those_of_lm_with_dummies():
    fits = "".join(
        f"m <- lm({each}, d, weights = w); cat(m$df.residual, sigma(m), AIC(m), fitted(m), '\\n');"
        for each in WITH_DUMMIES.values()
    )
    script = f"options(digits = 15); d <- read.csv(file('stdin')); {fits}"
    run = subprocess.run(["Rscript", "-e", script], input=panel().to_csv(), text=True, capture_output=True, check=True)
    for formula, expected in zip(WITH_DUMMIES, np.loadtxt(io.StringIO(run.stdout)), strict=True):
        model = fit(formula, weights="w")
        assert [model.df_residual, model.sigma, model.fit.aic, *model.predict(panel()).predicted] == approx(expected)


@pytest.mark.parametrize("formula", WITH_DUMMIES)
def test_the_model_file_and_the_formula_give_the_same_model(formula):
    model = fit(formula, cluster="firm")
    predicted = model.predict(panel())
    assert predicted.predicted.to_numpy() == approx(model.rows.fitted) and set(predicted.status) == {"ok"}
    assert model.predict(model.inputs.typical()).status[0] == "ok"
    for twin in (mlr.load_model(model_bytes(model)), fit(model.formula, cluster="firm")):
        pd.testing.assert_frame_equal(twin.coefficients, model.coefficients)
        pd.testing.assert_frame_equal(twin.predict(panel()), predicted)


@pytest.mark.parametrize("formula", list(WITH_DUMMIES)[:8])
def test_every_input_has_an_effect_plot_a_sentence_and_an_answer(formula):
    model = fit(formula)
    for name in explaining.effect_inputs(model):
        table = explaining.effect(model, name).table
        assert len(table) > 1 and table.predicted.between(10, 50).all()
    assert not any("cannot show" in each for each in explaining.sentences(model).values())
    groups, numbers = askable(model)
    for found in (*map(model.means, groups), *map(model.slopes, numbers)):
        answer_chart(model, found)
        said = answer(model, found)
        assert "nan" not in said.sentence and "no row of the data" not in " ".join(said.notes)


@pytest.mark.parametrize("style", ["full", "apa"])
@pytest.mark.parametrize("formula", [list(WITH_DUMMIES)[at] for at in (0, 1, 3)])
def test_a_report_gives_the_interaction(formula, style):
    study = mlr.Study(panel(), formula=formula)
    report = mlr.Report(study, style=style)
    for name in ("r.html", "r.tex", "r.xlsx", "r.docx"):
        assert report.files(name)[name]
    assert "swallow" in report.files("r.md")["r.md"].decode()


def test_standardised_coefficients_and_a_moderators_marks_use_the_whole_spread():
    data, model = panel(), fit("y ~ x * w + treat * post | firm + year")
    beta, spread = explaining.standardised(model).estimate, data[["treat", "post", "y"]].std()
    expected = model.coefficients.estimate["treat:post"] * spread.treat * spread.post / spread.y
    assert beta["treat:post"] == approx(expected)
    dummies = fit("y ~ x * w + I(treat * post) + C(firm) + C(year)")
    assert beta["x"] == approx(explaining.standardised(dummies).estimate["x"])
    pd.testing.assert_frame_equal(model.slopes("x", "w").table, dummies.slopes("x", "w").table)


def test_a_difference_in_differences_is_told_as_one():
    data = panel(balanced=True).assign(y=lambda d: d.y - d.x)
    model, cells = fit("y ~ treat * post | firm + year", data), data.groupby(["post", "treat"]).y.mean()
    gap = cells[1, 1] - cells[1, 0] - cells[0, 1] + cells[0, 0]
    assert f"goes with {gap:.3g} higher y" in explaining.sentences(model)["treat:post"]
    assert f"it is {gap:.3g} higher where post is 1" in answer(model, model.slopes("treat", "post")).sentence
    means = model.means("treat", "post")
    assert means.table.estimate.to_numpy() == approx(cells.to_numpy())
    assert means.differences.p.isna().all() and "told apart from the absorbed" in " ".join(means.notes)
    assert {note.severity for note in model.notes} == {"info"}


def test_a_group_is_at_the_average_effect_of_its_own_firms():
    data = panel(balanced=True)
    found = fit("y ~ arm * x | firm", data).means("arm", at={"x": 4}).table
    dummies = fit("y ~ C(firm) + x + I(x * treat)", data)
    for arm, firms in data.groupby("arm").firm.unique().items():
        slope = " + 4 * `I(x * treat)`" if arm == "yes" else ""
        effects = " + ".join(f"`firm[{firm}]`" for firm in firms if firm)
        expected = dummies.test(f"Intercept + 4 * x + ({effects}) / {len(firms)}{slope} = 0")
        assert (found.estimate[arm], found.se[arm]) == (approx(expected.estimate), approx(expected.se))


def test_a_year_that_is_absorbed_and_a_number_is_predicted_only_at_its_levels():
    model = fit("y ~ x + treat:year | firm + year")
    found = model.predict(panel()[:2].assign(year=[2020.5, 2030]))
    assert found.predicted.isna().all() and found.status.str.contains("has not seen").all()


@pytest.mark.parametrize("options", [{}, {"se": "hc3"}, {"cluster": "firm"}, {"cluster": "sector"}, {"cluster": "g"}])
@pytest.mark.parametrize("effects", ["firm + sector", "sector + firm", "firm + arm + sector"])
def test_an_effect_that_another_holds_changes_nothing(effects, options):
    alone, nested = (fit(f"y ~ x | {each}", **options) for each in ("firm", effects))
    pd.testing.assert_frame_equal(nested.coefficients, alone.coefficients)
    pd.testing.assert_frame_equal(mlr.load_model(model_bytes(nested)).predict(panel()), alone.predict(panel()))
    assert (nested.fit.bic, nested.predicted_r2) == (approx(alone.fit.bic), approx(alone.predicted_r2))


@pytest.mark.parametrize("most_dense", [0, 500])
@pytest.mark.parametrize("effects", [["firm", "sector_year"], ["firm", "sector_year", "g"]])
def test_effects_that_overlap_in_part_count_their_rank(effects, most_dense, monkeypatch):
    monkeypatch.setattr(demeaning, "_MOST_DENSE_LEVELS", most_dense)
    data = panel().assign(sector_year=lambda d: d.sector * 10_000 + d.year)
    rank = np.linalg.matrix_rank(pd.get_dummies(data[effects].astype(str)).to_numpy(dtype=float))
    assert fit(f"y ~ x | {' + '.join(effects)}", data).df_residual == len(data) - rank - 1


def test_clusters_withhold_each_firms_trend_but_not_the_shared_slope():
    model = fit("y ~ x + firm:year | firm", cluster="firm")
    assert set(model.coefficients.index) - set(model.withheld) == {"x"}


def test_a_long_event_study_keeps_a_row_for_each_year():
    data = pd.concat([panel(), panel().assign(year=lambda d: d.year + 7)], ignore_index=True)
    models = {"Event": fit("y ~ treat * C(year) | firm + year", data), "Trends": fit("y ~ firm:year | firm", data)}
    names = [row[0] for row in mlr.compare(models).shown.rows]
    assert sum(name.startswith("treat × year: ") for name in names) == 13 and "firm × year" in names


@pytest.mark.parametrize(
    "rule", [{"reference": "2020"}, {"merge_below": 12}, {"ranks": tuple(map(str, range(2017, 2024)))}]
)
@pytest.mark.parametrize("each_dummy", [False, True])
def test_the_rule_of_an_absorbed_column_holds_in_its_interaction(rule, each_dummy):
    options = {"recipe": mlr.Recipe().with_rule("year", **rule), "each_dummy": each_dummy}
    model = fit("y ~ x + treat * C(year) | firm + year", **options)
    data = panel().assign(period=lambda d: d.year)
    dummies = fit("y ~ x + treat * C(year) + C(firm) + C(period)", data, **options)
    assert mlr.load_model(model_bytes(model)).predict(data).predicted.to_numpy() == approx(dummies.rows.fitted)
    assert model.estimates == approx(dummies.coefficients.estimate[model.coefficients.index].to_numpy())
    assert all(explaining.sentences(model).values()) and len(explaining.effect(model, "year").table)
