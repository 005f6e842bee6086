"""Whatever the data: subsets equal statsmodels, blocks merge, and what should not matter does not."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mlr_core import Study
from mlr_core.model.fitting.factor import factor_of_block
from tests.tables import mixed, numeric

TERMS = ["a", "b", "c", "g", "h", "flag"]
seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 10_000)


def patsy_name(name):
    return name.replace("[", "[T.")


@seeded
@given(seeds, st.sets(st.sampled_from(TERMS)), st.booleans())
def test_any_subset_equals_statsmodels_on_the_rows_in_use(seed, subset, weighted):
    frame = mixed(60, seed)
    frame.loc[[3, 11], "c"] = np.nan
    model = Study(frame, "y", terms=TERMS, weights="w" if weighted else None).fit(subset)
    rows = frame.dropna()
    oracle = smf.wls(" + ".join(["y ~ 1", *subset]), rows, weights=rows.w if weighted else 1.0).fit()
    names = [patsy_name(name) for name in model.coefficients.index]
    expected = pd.concat([oracle.params, oracle.bse, oracle.tvalues, oracle.pvalues, oracle.conf_int()], axis=1)
    assert len(names) == len(expected)
    assert_allclose(model.coefficients, expected.loc[names], rtol=1e-7)
    assert_allclose([model.fit.r2, model.fit.adj_r2], [oracle.rsquared, oracle.rsquared_adj], atol=1e-10)
    assert model.fit.aic == pytest.approx(oracle.aic + 2)  # statsmodels does not count the variance
    assert model.fit.bic == pytest.approx(oracle.bic + np.log(58))


@seeded
@given(seeds, st.lists(st.integers(0, 80), max_size=5))
def test_merged_blocks_equal_one_block(seed, cuts):
    study = Study(mixed(80, seed), "y", terms=TERMS, weights="w")
    edges = [0, *sorted(cuts), 80]
    blocks = [study.table.frame.iloc[start:stop] for start, stop in pairwise(edges)]
    first, *rest = (factor_of_block(study.prepared.design, study.prepared.rules, block) for block in blocks)
    for factor in rest:
        first = first.merge(factor)
    merged, whole = first.shifted(study.factor.shift), study.factor
    assert_allclose(merged.r.T @ merged.r, whole.r.T @ whole.r, atol=1e-9)
    assert (merged.rows, merged.log_weights) == (80, pytest.approx(whole.log_weights))


@seeded
@given(seeds, st.permutations(TERMS), st.floats(-1e6, 1e6), st.integers(-12, 12))
def test_order_shifts_and_units_change_no_p_value(seed, order, shift, exponent):
    frame = mixed(50, seed)[[*TERMS, "y"]]
    changed = frame.sample(frac=1, random_state=seed)[["y", *order]]
    changed = changed.assign(a=changed.a + shift, b=changed.b * 10.0**exponent, y=(changed.y - shift) / 10.0**exponent)
    before, after = (Study(each, "y").fit().coefficients.p.drop("Intercept") for each in (frame, changed))
    assert_allclose(after[before.index], before, rtol=1e-6)


@pytest.mark.parametrize("closeness", [1, 1e-2, 1e-7])
def test_large_tables_keep_their_digits_however_collinear(closeness):
    frame = numeric(60_000, 20)
    frame["x1"] = frame.x0 + closeness * frame.x1
    design = np.column_stack([np.ones(len(frame)), frame.drop(columns="y")])
    expected = np.linalg.lstsq(design, frame.y, rcond=1e-15)[0]
    assert_allclose(Study(frame, "y").fit().coefficients.estimate, expected, rtol=1e-6)


def test_a_toggle_does_not_read_the_rows():
    study = Study(mixed(), "y", terms=TERMS)
    expected = Study(mixed(), "y", terms=["a", "g"]).fit().coefficients
    study.fit()
    for column in [*TERMS, "y"]:
        del study.table.frame[column]
    assert_allclose(study.fit(["a", "g"]).coefficients, expected)
    assert_allclose(study.with_recipe(study.fit(["a", "g"]).recipe).fit().coefficients, expected)


def test_a_table_of_several_stretches_with_blanks_and_weights():
    frame = mixed(150_000)
    frame.loc[::1000, "a"] = np.nan
    for rows in (frame, frame.dropna()):
        oracle = smf.wls("y ~ a + b + c", rows, weights=rows.w).fit()
        assert_allclose(Study(rows, formula="y ~ a + b + c", weights="w").fit().coefficients.se, oracle.bse)
        assert_allclose(Study(rows, formula="y ~ a + b + c", weights="w").fit().coefficients.estimate, oracle.params)
