"""Absorbed effects give what dummies give."""

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError, DisclosureError
from mlr_core.data.preparing import demeaning
from mlr_core.explaining.contributions import contributions
from mlr_core.exports.model_file import model_bytes


def panel(firms=30, rows=400, seed=0):
    random = np.random.default_rng(seed)
    firm, year = random.integers(0, firms, rows), random.integers(2000, 2008, rows)
    own = random.normal(size=firms)[firm]
    data = pd.DataFrame({"firm": firm, "year": year, "size": own * 3, "w": random.uniform(0.5, 3, rows)})
    data = data.assign(x=own + random.normal(size=rows), z=random.normal(size=rows), g=random.choice([*"abc"], rows))
    return data.assign(y=2 * own + 0.3 * (year - 2000) + data.x + (data.g == "b") + random.normal(size=rows))


def both(effects, terms="x + z + g", data=None, **options):
    data, dummies = panel() if data is None else data, " + ".join(f"C({each})" for each in effects)
    formulas = (f"y ~ {terms} | {' + '.join(effects)}", f"y ~ {terms} + {dummies}")
    return [mlr.Study(data, formula=each, **options) for each in formulas]


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    ("effects", "se"),
    [(["firm"], "classical"), (["firm"], "hc3"), (["firm", "year"], "classical"), (["year", "firm"], "hc1")],
)
def test_the_table_the_fit_and_the_predictions_are_those_of_dummies(effects, se, weights):
    absorbed, dummies = (
        each.model for each in both(effects, "ns(x, 2) + z * g", se=se, weights=weights, interval="classical")
    )
    pd.testing.assert_frame_equal(absorbed.coefficients, dummies.coefficients.loc[absorbed.coefficients.index])
    for figure in ("r2", "adj_r2", "sigma", "aic", "bic", "df_residual"):
        assert getattr(absorbed.fit, figure) == pytest.approx(getattr(dummies.fit, figure))
    new = panel(seed=1)[:20]
    exact = ["predicted", "low", "high"] if len(effects) == 1 else ["predicted"]
    opened = mlr.load_model(model_bytes(absorbed))
    assert np.allclose(opened.predict(new)[exact], dummies.predict(new)[exact])
    assert opened.fit.within_r2 == pytest.approx(absorbed.fit.within_r2) and opened.formula == absorbed.formula


def test_one_effect_has_exact_intervals_for_the_mean_and_leverages():
    absorbed, dummies = (each.model for each in both(["firm"], weights="w"))
    assert np.allclose(absorbed.predict(panel()).mean_low, dummies.predict(panel()).mean_low)
    assert absorbed.predicted_r2 == pytest.approx(dummies.predicted_r2)
    case = absorbed.inputs.typical() | {"firm": "7", "x": 2.0}
    assert contributions(absorbed, case).amounts == pytest.approx(contributions(dummies, case).amounts)


def test_many_levels_are_solved_by_iteration_to_the_same_answer(monkeypatch):
    direct = both(["firm", "year", "g"], "x + z")[0].model.estimates
    monkeypatch.setattr(demeaning, "_MOST_DENSE_LEVELS", 0)
    assert both(["firm", "year", "g"], "x + z")[0].model.estimates == pytest.approx(direct, rel=1e-9)


@pytest.mark.parametrize("criterion", ["p", "bic", "adj-r2", "cp"])
def test_a_search_takes_the_steps_that_it_takes_with_the_dummies_locked(criterion):
    absorbed, dummies = both(["firm"], "x + z + w + g")
    ours, theirs = absorbed.select(criterion=criterion), dummies.select(criterion=criterion, keep=["firm"])
    assert ours.steps and [step.sentence for step in ours.steps] == [step.sentence for step in theirs.steps]
    assert np.allclose(absorbed.entering(ours.model).p, dummies.entering(theirs.model).p)


def test_a_swallowed_term_is_named_as_that():
    data = panel().assign(age=lambda d: d.year - d.firm, twin=lambda d: d.x + d["size"])
    model = both(["firm", "year"], "x + size + age + twin", data)[0].model
    assert model.terms == ["x"] and ["swallow" in note for note in model.notes] == [True] * 3


def test_singletons_leave_again_and_again():
    extra = pd.DataFrame({"firm": [90, 91, 91], "year": [2000, 2001, 1990]}).assign(x=1.0, z=0.0, g="a", y=5.0)
    study = both(["firm", "year"], data=pd.concat([panel(), extra], ignore_index=True))[0]
    assert study.prepared.counts.dropped == {"alone in its level of “firm”": 2, "alone in its level of “year”": 1}


def test_an_unseen_level_gets_a_status():
    found = both(["firm"])[0].model.predict(panel()[:2].assign(firm=[999, None]))
    assert found.predicted.isna().all() and "has not seen" in found.status[0] and "blank" in found.status[1]


def test_one_treated_firm_has_no_test_although_the_years_spread_it():
    data = panel().assign(policy=lambda d: ((d.firm == 3) & (d.year > 2003)) * 1)
    model = both(["firm", "year"], "x + policy", data, cluster="firm")[0].model
    assert list(model.withheld) == ["policy"]


def test_two_way_clusters_add_up_and_a_repair_ignores_units():
    data = panel().assign(pair=lambda d: d.firm * 10_000 + d.year)
    one_way = {}
    for column in ("firm", "year", "pair"):
        groups = data[column].nunique()
        one_way[column] = mlr.Study(data, formula="y ~ x", cluster=column).model.vcov * (groups - 1) / groups
    two_way = mlr.Study(data, formula="y ~ x", cluster=["firm", "year"]).model
    assert np.allclose(two_way.vcov, (one_way["firm"] + one_way["year"] - one_way["pair"]) * 8 / 7)
    small = panel(4, 60, 3).assign(year=lambda d: d.year % 3)
    tables = [small, small.assign(x=small.x * 1000 + 5)]
    first, second = (mlr.Study(each, formula="y ~ x + z + w", cluster=["firm", "year"]).model for each in tables)
    assert [note.code for note in first.notes if note.code == "repaired"] and two_way.covariance.df == 7
    assert np.allclose(first.coefficients.t[1:], second.coefficients.t[1:])


def test_effects_of_small_groups_are_not_saved_unasked():
    model = both(["firm"], data=panel(firms=120))[0].model
    with pytest.raises(DisclosureError, match="under 5 rows"):
        model_bytes(model)


def test_what_cannot_work_is_refused_in_a_sentence():
    study = both(["firm"])[0]
    for attempt in (
        lambda: mlr.cross_validate(study),
        lambda: study.select("lasso"),
    ):
        with pytest.raises(ChoiceError, match="does not work with absorbed effects"):
            attempt()
    for name in ("a.html", "a.xlsx", "a.R"):
        assert mlr.Report(study.select("backward")).files(name)[name]


def test_residuals_that_are_alike_within_a_firm_are_found_in_any_order():
    plain, clustered = (mlr.Study(panel(), formula="y ~ z", **options).model for options in ({}, {"cluster": "firm"}))
    check = plain.report_card["independence"]
    assert (check.verdict, check.group, check.allowed_for) == ("fail", "firm", False) and "absorb" in check.message
    assert clustered.report_card["independence"].allowed_for


def test_lack_of_fit_is_the_test_against_a_mean_for_each_setting():
    data = panel().assign(dose=lambda d: d.year - 2000, y=lambda d: d.y + (d.year - 2004) ** 2 / 9)
    line, means = (mlr.Study(data, formula=each, weights="w").model for each in ("y ~ dose", "y ~ C(dose)"))
    f = (line.rss - means.rss) / 6 / means.sigma**2
    assert line.report_card.tests["lack_of_fit"].statistic == pytest.approx(f)
    assert "lack_of_fit" not in means.report_card.tests | mlr.Study(data, formula="y ~ x").model.report_card.tests
