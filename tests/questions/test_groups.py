"""Adjusted means, slopes and claims, against emmeans and against what follows from the coefficients."""

import io
import math
import subprocess
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError
from mlr_core.explaining.answers import answer
from mlr_core.questions import pairs, tukey
from mlr_core.questions.reference_grid import askable
from tests.shops import shops

SHOPS = shops().rename(columns={"open late": "late"}).assign(big=lambda frame: 1.0 * (frame.weeks > 6))
FIGURES = ["estimate", "se", "low", "high"]


def fit(formula, frame=SHOPS, **options):
    return mlr.Study(frame, formula=formula, **options).model


_IN_R = """
suppressMessages({library(emmeans); library(splines)}); d <- read.csv(file("stdin")); options(digits = 15)
show <- function(key, x) { s <- as.data.frame(summary(x, infer = TRUE)); at <- match("SE", names(s))
  cat(sprintf("%s,%.15g,%.15g,%.15g,%.15g,%.15g\\n", key, s[[at - 1]], s$SE, s$lower.CL, s$upper.CL, s$p.value),
      sep = "") }
m <- lm(log(sales) ~ town * late + ns(area, 3) * big + grade + I(rent / staff), d, weights = weeks)
e <- emmeans(m, ~ town | late, type = "response"); show("means", e); show("pairs", pairs(e))
show("slopes", emtrends(m, ~ big, "area", delta.var = 1e-5))
show("ratio", emtrends(m, ~ 1, "staff", delta.var = 1e-7))
e <- emmeans(lm(sqrt(sales) ~ grade * log(rent) + town, d), ~ grade, at = list(rent = 9), type = "response")
show("roots", e); show("root pairs", pairs(e))
"""


@pytest.mark.slow
@pytest.mark.needs("Rscript")
def test_the_figures_are_those_of_emmeans():
    done = subprocess.run(["Rscript", "-e", _IN_R], input=SHOPS.to_csv(), capture_output=True, text=True, check=False)
    if "no package called" in done.stderr:
        pytest.skip("emmeans is not installed")
    theirs = pd.read_csv(io.StringIO(done.stdout), names=[*FIGURES, "p"])
    model = fit("log(sales) ~ town * late + ns(area, 3) * big + grade + I(rent / staff)", weights="weeks")
    means, roots = (
        model.means("town", "late"),
        fit("sqrt(sales) ~ grade * log(rent) + town").means("grade", at={"rent": 9}),
    )
    ours = {"means": means.table, "pairs": means.differences, "roots": roots.table, "root pairs": roots.differences}
    ours |= {"slopes": model.slopes("area", "big").table, "ratio": model.slopes("staff").table}
    for key, table in ours.items():
        columns = [name for name in theirs if name in table]
        assert table[columns].to_numpy() == approx(theirs.loc[[key], columns].to_numpy(), rel=2e-5, abs=1e-9), key


@pytest.mark.parametrize(("groups", "df"), [(3, 1), (4, 5), (12, 40), (100, 3000)])
def test_tukey_is_the_studentized_range(groups, df):
    from scipy.stats import studentized_range

    t = np.array([0.3, 2.0, 3.7])
    assert tukey.p_value(t, groups, df) == approx(studentized_range.sf(t * math.sqrt(2), groups, df), rel=1e-6)
    assert studentized_range.cdf(tukey.quantile(0.9, groups, df) * math.sqrt(2), groups, df) == approx(0.9)


def test_groups_share_a_letter_just_where_their_pair_is_not_clear():
    random = np.random.default_rng(0)
    for _ in range(30):
        estimates, p = random.normal(size=7), random.choice([0.01, 0.5], 21)
        letters = pairs.letters(estimates, p, 0.05)
        assert [bool(set(one) & set(other)) for one, other in combinations(letters, 2)] == (p > 0.05).tolist()
        assert all(letters) and "a" in letters[estimates.argmax()]


def test_means_average_the_predictions_of_a_reference_grid_and_survive_saving(tmp_path):
    model = fit("sales ~ town * big + log(age) + month(opened)", compute={"age": "weeks + rent"})
    mlr.save_model(model, tmp_path / "m.json", allow_rare_rows=True)
    months = pd.date_range("2021-01-01", periods=12, freq="MS")
    cases = pd.MultiIndex.from_product([["Bath", "Leeds", "York"], [0, 1], months], names=["town", "big", "opened"])
    cases = cases.to_frame(index=False).assign(weeks=SHOPS.weeks.mean(), rent=SHOPS.rent.mean())
    expected = model.predict(cases).predicted.groupby(cases.town).mean()
    assert mlr.load_model(tmp_path / "m.json").means("town").table.estimate.to_dict() == approx(expected.to_dict())
    assert list(model.means("month(opened)", by="big").table.index[[0, 12]]) == ["Jan | 0", "Jan | 1"]
    assert askable(model) == (["town", "big", "month(opened)"], ["big", "weeks", "rent", "age"])


def test_a_computed_column_can_be_asked_about_like_one_of_the_data():
    compute = {"size": 'ifelse(area > 300, "large", "small")', "cost": "rent * staff"}
    frame = SHOPS.assign(size=np.where(SHOPS.area > 300, "large", "small"), cost=SHOPS.rent * SHOPS.staff)
    computed, plain = fit("sales ~ size * cost + town", compute=compute), fit("sales ~ size * cost + town", frame)
    for ask in (
        lambda model: model.slopes("cost", by="size"),
        lambda model: model.means("size", at={"cost": 100}),
        lambda model: model.means("town", at={"cost": 100}),
    ):
        assert ask(computed).table[FIGURES].to_numpy() == approx(ask(plain).table[FIGURES].to_numpy())
    by_rent = computed.slopes("rent", at={"staff": 7}).table.estimate.iloc[0]
    assert by_rent == approx(7 * plain.slopes("cost").table.estimate.iloc[0])


def test_nothing_is_stated_of_an_empty_cell_or_a_level_that_robust_errors_cannot_see():
    found = fit("sales ~ town * late", SHOPS[(SHOPS.town != "Bath") | (SHOPS.late == "no")]).means("town")
    assert found.table.loc["Bath", FIGURES].isna().all() and found.table.letters["Bath"] == ""
    assert found.differences.p.isna().tolist() == [True, True, False]
    assert found.notes[-1].code == "not_estimable" and "combination of late and town" in found.notes[-1]
    model = fit("sales ~ town + area", SHOPS.assign(town=["Hull", *SHOPS.town[1:]]), se="hc1")
    found = model.means("town")
    assert found.table.se.isna().tolist() == [False, True, False, False]
    assert found.differences.p.isna().tolist() == ["Hull" in name for name in found.differences.index]
    assert math.isnan(model.test("town[Hull] = town[York]").p)


def test_under_absorbed_effects_and_clusters_the_pairs_are_the_coefficients():
    frame = SHOPS.assign(firm=[f"f{row % 24}" for row in range(len(SHOPS))])
    model = fit("sales ~ late + area | firm", frame, cluster="firm")
    [gap] = model.means("late").differences.itertuples()
    own = model.coefficients.loc["late[yes]"]
    assert (gap.estimate, gap.se, gap.p, gap.low) == approx((-own.estimate, own.se, own.p, -own.high))
    assert model.slopes("area").table.low.iloc[0] == approx(model.coefficients.low["area"])
    assert model.test("area = 2").df_residual == 23
    with pytest.raises(ChoiceError, match="absorbed"):
        model.means("firm")


def test_the_slope_of_a_curve_is_its_derivative():
    model = fit("sales ~ log(area) + rent + I(rent^2) + days(opened)")
    b = model.coefficients.estimate
    assert model.slopes("area", at={"area": 0.5}).table.estimate.iloc[0] == approx(b["log(area)"] / 0.5)
    rents = SHOPS.rent.mean() + SHOPS.rent.std() * np.array([-1, 0, 1])
    assert model.slopes("rent", by="rent").table.estimate.tolist() == approx(b["rent"] + 2 * b["I(rent^2)"] * rents)
    assert model.slopes("opened").table.se.iloc[0] == approx(model.coefficients.se["days(opened)"])
    assert (model.slopes("opened").point, model.slopes("rent").point) == (None, approx(SHOPS.rent.mean()))
    with pytest.raises(ChoiceError, match="step or a corner"):
        fit("sales ~ area + I(area > 200)").slopes("area", at={"area": 200})


@pytest.mark.parametrize(("term", "offset"), [("log(x)", 0), ("log(x + 1)", 1), ("I(log(x))", 0)])
def test_the_slope_of_a_log_holds_over_nine_orders_of_size(term, offset):
    x = np.geomspace(1, 1e9, 40) - offset
    model = fit(f"y ~ {term}", pd.DataFrame({"x": x, "y": np.log(x + offset) + np.cos(x)}))
    for at in (x[0], 100, 1e8):
        slope = model.slopes("x", at={"x": at}).table.estimate.iloc[0]
        assert slope == pytest.approx(model.estimates[1] / (at + offset), rel=1e-6)


def test_a_slope_holds_far_from_zero():
    model = fit("sales ~ stamp", SHOPS.assign(stamp=1e13 + SHOPS.staff))
    assert model.slopes("stamp").table.estimate.iloc[0] == approx(model.estimates[1])


def test_a_bounded_model_has_its_slope_up_to_the_end_of_the_range():
    model = fit("sales ~ area", bounded=True)
    slopes = [model.slopes("area", at={"area": area}).table.estimate.iloc[0] for area in (SHOPS.area.max(), 900)]
    assert slopes == approx([model.estimates[1], 0])


@pytest.mark.parametrize("moderator", ["rent", "log(rent)", "ns(rent, 3)"])
def test_at_a_johnson_neyman_bound_p_is_the_level(moderator):
    model = fit(f"sales ~ noise * {moderator} + area + town", SHOPS.eval("sales = sales + 2 * noise * (rent - 15)"))
    found = model.slopes("noise", by="rent")
    assert sum(found.in_data) == 2
    for bound in found.johnson_neyman:
        assert model.slopes("noise", at={"rent": bound}).table.p.iloc[0] == approx(0.05)
    low, high = (found.by.words(bound) for bound in found.johnson_neyman)
    assert f"clear where rent is below {low} or above {high}" in answer(model, found).sentence


def test_a_claim_is_the_f_test_of_the_model_that_obeys_it():
    model, obeying = fit("sales ~ area + staff + rent"), fit("sales ~ I(area + 6 * staff) + rent")
    expected = (obeying.rss - model.rss) / model.sigma**2
    for claims in (["staff = 6 * area"], ["staff / 3 - 2 * area"], ["staff = area * 6", "-area = -staff / 6"]):
        assert (model.test(*claims).f, model.test(*claims).df) == (approx(expected), 1)
    assert model.test("area = 0 and staff = 0", "rent = 0").f == approx(model.fit.f)
    assert model.test("Intercept = 0").p == approx(model.coefficients.p["Intercept"])


def test_a_claim_may_name_coefficients_as_the_table_does():
    model = fit("sales ~ log(area) * town")
    assert model.test("log(area):town[York] = 0").p == approx(model.coefficients.p["log(area):town[York]"])
    found = model.test("town[Leeds] = town[Bath]")
    assert found.p == approx(model.coefficients.p["town[Leeds]"]) and found.notes[0].code == "conditional"


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda model: model.test("area * rent = 1"), "not linear"),
        (lambda model: model.test("area / 0 = 1"), "not linear"),
        (lambda model: model.test("area > rent"), "equal"),
        (lambda model: model.test("area = area"), "says nothing"),
        (lambda model: model.test("area = 1", "area = 2"), "contradict"),
        (lambda model: model.test("aera = 1"), "did you mean “area”"),
        (lambda model: model.means("area"), "slope instead"),
        (lambda model: model.slopes("town"), "means instead"),
        (lambda model: model.means("town", by="town"), "another input"),
        (lambda model: model.means("town", at={"area": "big"}), "needs a number"),
        (lambda model: model.slopes("area", at={"town": "Yrok"}), "did you mean “York”"),
    ],
)
def test_refusals(ask, words):
    with pytest.raises(ChoiceError, match=words):
        ask(fit("sales ~ area + rent + town"))


@pytest.mark.parametrize("target", ["y", "log(y)"])
def test_groups_that_the_model_takes_as_one_share_their_letters(target):
    random, group = np.random.default_rng(1), np.tile([*"abcd"], 30)
    frame = pd.DataFrame({"g": group, "x": random.normal(size=120)})
    frame["y"] = 20 + 5 * (group == "d") + frame.x + random.normal(size=120)
    study = mlr.Study(frame, formula=f"{target} ~ x + g", each_dummy=True)
    means = study.fit(["x", "g[c]", "g[d]"]).means("g")
    assert means.table.letters.to_dict() == {"a": "b", "b": "b", "c": "b", "d": "a"}
    assert [note.code for note in means.notes].count("tied") == 1
