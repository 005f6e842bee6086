"""ANOVA, shares of R², standardised coefficients and the classic summary, against independent oracles."""

import io
import subprocess
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from mlr_core import explaining
from mlr_core.analysis.study import Study
from mlr_core.explaining import tables
from mlr_core.exports.model_file import load_model, model_bytes
from mlr_core.model.checks.term_table import term_table
from mlr_core.model.printing.tables import coefficient_table
from mlr_core.questions import entry_orders
from tests.exports.kinds_of_model import frame, model_of, study

IN_R = """
if (!requireNamespace("car")) quit(status = 77)
fit <- lm(y ~ x + z + g + h + x:h + g:h, read.csv("stdin"), weights = w)
write.csv(cbind(anova(fit)[, 1:2], car::Anova(fit)[, c(1, 3, 4)]))
"""


@pytest.mark.needs("Rscript")
def test_anova_is_that_of_r_and_car():
    done = subprocess.run(["Rscript", "-e", IN_R], input=frame().to_csv(), capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip("R lacks car")
    ours = explaining.anova(study("y ~ x + z + g + h + x:h + g:h", weights="w").model)
    theirs = pd.read_csv(io.StringIO(done.stdout), index_col=0)
    np.testing.assert_allclose(ours[["df", "sequential", "adjusted", "f", "p"]].iloc[1:-1], theirs, rtol=1e-8)


def residual_squares(model, terms):
    """By NumPy, from the rows."""
    places = [0] * model.intercept + [place for term in terms for place in model.places[term]]
    root = 1 if model.rows.root_weights is None else model.rows.root_weights
    x, y = (model.rows.encoder.matrix()[:, places].T * root).T, model.rows.actual * root
    return np.sum((y - x @ np.linalg.lstsq(x, y)[0]) ** 2)


def test_robust_errors_change_the_tests_and_not_the_sums_of_squares():
    model = study("y ~ x * h + z", se="hc3").model
    table = explaining.anova(model).set_index("source")
    assert table.adjusted["x"] == pytest.approx(residual_squares(model, "hz") - residual_squares(model, "hzx"))
    assert table.f[model.terms].tolist() == model.term_tests.f.tolist()
    assert table.sequential[[*model.terms, "Residual"]].sum() == pytest.approx(frame().y.var() * (model.n - 1))
    assert "Robust F" in tables.anova_table(model).headings


def by_every_order(model):
    left = cache(lambda terms: residual_squares(model, terms))
    needs = {name: model.candidates[name].needs for name in model.terms}
    gains = [
        {name: left(frozenset(order[:at])) - left(frozenset(order[: at + 1])) for at, name in enumerate(order)}
        for order in permutations(model.terms)
        if all(needs[name] <= set(order[:at]) for at, name in enumerate(order))
    ]
    return pd.DataFrame(gains).mean()[model.terms] / left(frozenset())


@pytest.mark.parametrize("formula", ["y ~ x + z + g + firm", "y ~ x * h + I(x^2) + total + g", "y ~ x + z + g - 1"])
def test_shares_are_the_mean_gain_over_all_orders(formula):
    model = study(formula, weights="w").model
    shares = explaining.r2_shares(model)
    np.testing.assert_allclose(shares.r2, by_every_order(model), rtol=1e-8)
    assert shares.r2.sum() == pytest.approx(model.fit.r2)
    assert shares.orders is None


def test_sampled_shares_are_within_their_stated_error(monkeypatch):
    model = study("y ~ x * h + I(x^2) + total + g + size + w + firm + log(total) + sqrt(x)").model
    exact = explaining.r2_shares(model)
    monkeypatch.setattr(entry_orders, "_WORK_BUDGET", 1e8)
    sampled = explaining.r2_shares(model)
    assert (exact.orders, sampled.orders > 100) == (None, True)
    assert 0 < (sampled.r2 - exact.r2).abs().max() < 3 * sampled.error < 0.06
    assert sampled.r2.sum() == pytest.approx(model.fit.r2)
    assert "random orders" in sampled.method


@pytest.mark.parametrize("formula", ["y ~ x + z + g", "y ~ x * z * h + I(x^2) + I(x^3) + I(z^2):g + z:g"])
def test_standardised_coefficients_are_those_of_a_refit(formula):
    numbers = frame()[["y", "x", "z"]]
    refit = Study(frame().assign(**(numbers - numbers.mean()) / numbers.std()), formula=formula, se="hc1").model
    ours = explaining.standardised(study(formula, se="hc1").model)
    np.testing.assert_allclose(ours, refit.coefficients[["estimate", "low", "high"]].iloc[1:], rtol=1e-7)


@pytest.mark.parametrize("se", ["classical", "hc3"])
def test_the_classic_summary_is_line_for_line_that_of_statsmodels(se):
    import statsmodels.api as sm

    model = study("y ~ x + z + g", se=se, weights="w").model
    x = pd.DataFrame(model.rows.encoder.matrix(), columns=model.coefficients.index)
    theirs = sm.WLS(frame().y, x, frame().w).fit(cov_type="HC3" if se == "hc3" else "nonrobust", use_t=True).summary()

    def table(summary):
        return [
            line[39:] if line.startswith(("Date", "Time")) else line for line in summary.split("Notes:")[0].split("\n")
        ]

    assert table(explaining.classic_summary(model)) == table(theirs.as_text())


@pytest.mark.parametrize("kind", ["plain", "transforms", "dates", "cleaned", "some_dummies", "aliased", "cluster"])
def test_a_model_without_its_data_explains_itself_alike(kind):
    model = model_of(kind)
    opened, name = load_model(model_bytes(model, allow_rare_rows=True)), next(iter(explaining.effect_inputs(model)))
    assert explaining.sentences(opened) == explaining.sentences(model)
    without_replicates = explaining.anova(model).query("source not in ('Lack of fit', 'Pure error')")
    pd.testing.assert_frame_equal(explaining.anova(opened), without_replicates.reset_index(drop=True))
    pd.testing.assert_frame_equal(explaining.standardised(opened), explaining.standardised(model))
    pd.testing.assert_series_equal(explaining.r2_shares(opened).r2, explaining.r2_shares(model).r2)
    pd.testing.assert_frame_equal(explaining.effect(opened, name).table, explaining.effect(model, name).table)
    assert "Omnibus" not in explaining.classic_summary(opened)


def test_every_table_shows_the_vif_that_the_check_judges():
    model = study("y ~ z * h + I(z^2) + x + g").model
    judged = model.report_card.tests["largest_vif"].statistic
    assert model.term_tests.gvif.max() > 20 * judged
    for table in (term_table(model), tables.anova_table(model, explaining.r2_shares(model))):
        vif = dict(zip(table.columns[0].cells, table.columns[-1].cells, strict=True))
        assert max(vif[name] for name in "zhxg") == pytest.approx(judged)
        assert np.isnan([vif["z:h"], vif["I(z^2)"]]).all()


def test_a_coefficient_stands_beside_its_sentence_unless_it_holds_only_at_zero():
    model = study("y ~ x * h").model
    term, _, p, _ = tables.words_table(model).columns
    own = model.coefficients.p
    assert p.cells == [own["Intercept"], own["x"], "", own["x:h[yes]"]]
    assert term.cells[1:3] == ["x (at h = no)", "h[yes]"]


def test_a_withheld_coefficient_says_so():
    model = study("y ~ x + shop", se="hc1").model
    rows = {name: cells for name, *cells in coefficient_table(model).rows}
    assert rows["shop[lone]"][1:] == ["withheld", "–", "withheld", "–", "–"]
    assert "withheld" not in rows["x"]


def test_the_classic_summary_takes_the_rows_in_the_order_that_the_check_does():
    model = model_of("hac")
    statistic = model.report_card.tests["durbin_watson"].statistic
    assert f"Durbin-Watson:{statistic:.3f}" in explaining.classic_summary(model).replace(" ", "")


@pytest.mark.parametrize("formula", ["event ~ x + g", "twice ~ x"])
def test_the_classic_summary_has_a_dash_for_a_figure_that_is_withheld(formula):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=90), "g": list("abc") * 30})
    rows = rows.assign(twice=2 * rows.x, event=(random.random(90) < 0.5) * (rows.g != "c") * 1)
    words = explaining.classic_summary(Study(rows, formula=formula).model).split()
    assert "–" in words
    assert {"nan", "inf", "-inf"}.isdisjoint(words)
