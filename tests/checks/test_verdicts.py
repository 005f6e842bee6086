import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from mlr_core import report_card
from mlr_core.analysis.study import Study
from mlr_core.data.preparing import encoding


def sample(errors=lambda d: d.e, n=400, seed=1):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.uniform(1, 10, n), "z": rng.normal(size=n), "g": rng.choice(list("abc"), n)})
    d["e"] = rng.normal(size=n)
    return d.assign(y=3 + 2 * d.x + errors(d)).drop(columns="e")


def card(data, **options):
    return report_card(Study(data, **({} if "formula" in options else {"target": "y"}), **options).model)


def drifting(d):
    return lfilter([1], [1, -0.7], d.e)


def test_well_behaved_data_passes_everything():
    assert [check.verdict for check in card(sample()).checks] == ["ok"] * 6


@pytest.mark.parametrize("n", [20, 50, 500])
def test_well_behaved_data_rarely_fails(n):
    fails = [card(sample(n=n, seed=seed), terms=["x", "z"]).worst.verdict == "fail" for seed in range(60)]
    assert sum(fails) <= 3


@pytest.mark.parametrize(
    ("name", "errors", "words"),
    [
        ("linearity", lambda d: d.e + 0.6 * d.z**2, "“z” bends"),
        ("linearity", lambda d: d.e + 0.03 * (d.x - 5.5) ** 3, "along the fitted values"),
        ("equal_variance", lambda d: d.e * d.x, "is high"),
        ("equal_variance", lambda d: d.e * (0.3 + d.z.abs()), "where “z” is"),
        ("equal_variance", lambda d: d.e * (1 + 2 * (d.g == "c")), "in rows with “g[c]”"),
        ("normality", lambda d: np.exp(d.e), "long tail of high values"),
        ("independence", drifting, "are alike"),
    ],
)
def test_a_plain_violation_fails_and_is_named(name, errors, words):
    check = card(sample(errors))[name]
    assert check.verdict == "fail"
    assert words in check.message


def test_many_rows_do_not_fail_on_a_trifle():
    def trifles(d):
        return lfilter([1], [1, -0.04], d.e + 0.02 * d.e**2) * (1 + 0.01 * d.x) + 0.008 * d.x**2

    found = card(sample(trifles, n=60_000))
    assert all(found.tests[key].p < 0.001 for key in ("reset", "breusch_pagan", "jarque_bera", "breusch_godfrey"))
    assert [check.verdict for check in found.checks] == ["ok"] * 6
    assert "too slight" in found["equal_variance"].message


def test_a_cone_is_not_mistaken_for_a_curve():
    cones = (sample(lambda d: d.e * np.exp(1.2 * d.z), n=100, seed=seed) for seed in range(20))
    assert sum(card(data)["linearity"].verdict == "fail" for data in cones) <= 1


def test_the_right_weights_cure_a_cone_whatever_their_unit():
    data = sample(lambda d: d.e * d.x)
    small, large = (card(data.assign(w=unit / data.x**2), weights="w") for unit in (1, 1e6))
    assert small["equal_variance"].verdict == "ok"
    assert small.tests["breusch_pagan"].statistic == pytest.approx(large.tests["breusch_pagan"].statistic)


def test_robust_errors_keep_the_verdict_and_say_what_they_cover():
    cone, drift = sample(lambda d: d.e * d.x), sample(drifting)
    check = card(cone, se="hc3")["equal_variance"]
    assert check.standing == "fail, allowed for"
    assert "allow for that in p-values" in check.message
    assert card(drift, se="hac")["independence"].allowed_for
    assert "do not allow" in card(drift, se="hc3")["independence"].message
    assert card(drift.assign(unit=np.arange(400) // 10), cluster="unit")["independence"].allowed_for
    assert not card(drift.assign(unit=np.arange(400) % 40), cluster="unit")["independence"].allowed_for


def test_a_file_sorted_by_its_target_needs_an_order_column():
    data = sample(drifting).assign(day=pd.date_range("2024-01-01", periods=400))
    shuffled = data.sort_values("y", ascending=False)
    assert card(shuffled, order="none")["independence"].verdict == "unknown"
    ordered = card(shuffled)
    assert ordered["independence"].verdict == "fail"
    for key in ("durbin_watson", "breusch_godfrey"):
        assert ordered.tests[key].statistic == pytest.approx(card(data).tests[key].statistic)


@pytest.mark.parametrize("formula", ["y ~ x + I(x^2) + I(x^3)", "y ~ x * g", "y ~ x + log(x) + z", "y ~ g + x - 1"])
def test_a_term_may_overlap_its_own_parts(formula):
    assert card(sample().assign(x=lambda d: d.x + 100), formula=formula)["collinearity"].verdict == "ok"


def test_the_dummies_of_one_category_may_overlap():
    data = sample().assign(g=["a"] * 4 + ["b", "c"] * 198)
    assert card(data, each_dummy=True)["collinearity"].verdict == "ok"


def test_overlap_names_the_terms():
    data = sample()
    twins = card(data.assign(twin=data.x + np.sin(np.arange(400)) / 5))["collinearity"]
    assert (twins.verdict, set(twins.terms)) == ("fail", {"x", "twin"})
    total = card(data.assign(total=data.x + data.z))["collinearity"]
    assert (total.verdict, total.terms) == ("fail", ("total",))
    assert "“x” and “z”" in total.message


def test_a_steering_row_is_listed_under_its_source_number():
    data = sample(n=60)
    data.loc[:2, "y"] = np.nan
    data.loc[29, "x"] = 60
    found = card(data)
    assert (found["outliers"].verdict, found.suspects, found.influential.index[0]) == ("fail", (30,), 30)
    assert "coefficient of “x”" in found["outliers"].message


@pytest.mark.parametrize(
    ("column", "value", "verdict", "words"),
    [
        ("g", "0", "warn", "level “0” of “g”"),
        ("g", "zz", "warn", "level “zz” of “g”"),
        ("k", 5, "fail", "slope of “k”"),
    ],
)
def test_leverage_one_is_named_with_its_cause(column, value, verdict, words):
    data = sample(n=60).assign(k=0)
    data.loc[9, column] = value
    found = card(data)
    assert found["outliers"].verdict == verdict
    assert words in found.notes[0]
    assert found.influential.leverage[10] == 1
    assert np.isnan(found.influential.cooks_d[10])


def test_units_and_the_size_of_pieces_change_nothing(monkeypatch):
    data = sample(lambda d: d.e * d.x + d.z**2).assign(w=lambda d: 1 + d.x, t=np.arange(400) * 7 % 400)
    options = {"terms": ["x", "z", "g"], "weights": "w", "order": "t", "exclude_rows": [5]}
    whole = card(data, **options)
    monkeypatch.setattr(encoding, "_FEWEST_PIECE_ROWS", 37)
    monkeypatch.setattr(encoding, "_PIECE_CELLS", 1)
    other = card(data.assign(x=data.x * 1e60 + 1e63, y=data.y * 1e-90 + 1e-86), **options)
    assert [check.verdict for check in other.checks] == [check.verdict for check in whole.checks]
    for key, test in whole.tests.items():
        assert other.tests[key].statistic == pytest.approx(test.statistic, rel=1e-6), key


def test_an_order_that_repeats_gives_no_neighbours():
    panel = sample(lambda d: d.e).assign(year=lambda d: np.arange(len(d)) % 10)
    check = Study(panel, "y", order="year").model.report_card["independence"]
    assert check.verdict == "unknown" and "“year” repeats" in check.message


@pytest.mark.parametrize(("clusters", "allowed_for"), [(2, False), (40, True)])
def test_it_takes_enough_clusters_to_allow_for_unequal_variance(clusters, allowed_for):
    cone = sample(lambda d: d.e * d.x).assign(site=lambda d: np.arange(len(d)) % clusters)
    check = Study(cone, "y", cluster="site").model.report_card["equal_variance"]
    assert (check.verdict, check.allowed_for, "too few" in check.message) == ("fail", allowed_for, not allowed_for)


def test_a_steering_row_moves_a_coefficient_by_what_the_table_implies():
    line = pd.DataFrame({"x": np.arange(4.0, 15)}).assign(y=lambda d: 4 + 0.35 * d.x + 4.2 * (d.x == 13))
    whole, without = (Study(line, "y", exclude_rows=rows).model for rows in ([], [10]))
    move = (whole.coefficients.estimate.x - without.coefficients.estimate.x) / whole.coefficients.se.x
    assert f"by {move:.1f} classical standard errors" in whole.report_card["outliers"].message


def test_the_card_loads_no_slow_library():
    code = (
        "import sys, pandas; from mlr_core.analysis.study import Study; from mlr_core import report_card;"
        "report_card(Study(pandas.DataFrame({'x': range(9), 'y': [1, 3, 2, 5, 4, 8, 6, 7, 9]}), 'y').model);"
        "print(sorted({'statsmodels', 'scipy.stats', 'sklearn', 'plotly'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_a_spread_along_a_curve_is_told_by_the_number_behind_it():
    frame = sample(lambda d: d.e * np.exp(d.z))
    check = Study(frame, formula="y ~ x + ns(z, 3)").model.report_card["equal_variance"]
    assert (check.verdict, check.terms) == ("fail", ("ns(z, 3)",)) and "where “z” is high" in check.message


def test_a_written_out_product_overlaps_its_parts_by_design_but_only_beside_them():
    rows = sample().assign(z=lambda rows: rows.z + 100)

    def verdict(formula):
        return report_card(Study(rows, formula=formula).fit())["collinearity"].verdict

    assert verdict("y ~ x + z + I(x * z)") == verdict("y ~ x * z") == "ok"
    assert verdict("y ~ x + I(x * z)") == "fail"
