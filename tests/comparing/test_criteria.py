import numpy as np
import pytest
import statsmodels.formula.api as smf

from mlr_core.analysis.study import Study
from mlr_core.comparing.criteria import compare_criteria
from tests.selection.tables import numbers, tangled


def test_nested_models_get_the_partial_f_test():
    frame = tangled(0)
    study = Study(frame, formula="y ~ a + b + g")
    result = compare_criteria({"large": study.fit(), "small": study.fit(["a"]), "other": study.fit(["b", "g"])})
    f, p, df = smf.ols("y ~ a + b + g", frame).fit().compare_f_test(smf.ols("y ~ a", frame).fit())
    assert result.tests[["smaller", "larger"]].to_numpy().tolist() == [["small", "large"], ["other", "large"]]
    assert result.tests.loc[0, ["f", "p", "df"]].tolist() == pytest.approx([f, p, df])
    assert result.table.aic.notna().all() and not result.notes


def test_nesting_is_judged_by_what_the_models_can_fit():
    frame = tangled(1)
    models = {terms: Study(frame, formula=f"y ~ {terms}").fit() for terms in ("a + c", "total", "b")}
    assert compare_criteria(models).tests[["smaller", "larger"]].to_numpy().tolist() == [["total", "a + c"]]


def test_with_robust_errors_the_test_is_robust():
    frame = numbers()
    study = Study(frame, formula="y ~ x0 + x1 + x2", se="hc3")
    expected = smf.ols("y ~ x0 + x1 + x2", frame).fit(cov_type="HC3").f_test("x1 = 0, x2 = 0")
    tests = compare_criteria({"large": study.fit(), "small": study.fit(["x0"])}).tests
    assert (tests.f[0], tests.p[0]) == pytest.approx((expected.fvalue, expected.pvalue))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"formula": "y ~ x0", "exclude_rows": [2]}, "rows"),
        ({"formula": "y ~ x0", "exclude_rows": [1], "weights": "w"}, "weights"),
        ({"formula": "log(y) ~ x0", "exclude_rows": [1]}, "scale"),
    ],
)
def test_nothing_is_compared_across_rows_weights_or_scales(options, cause):
    frame = numbers().assign(y=lambda each: each.y + 20, w=np.linspace(1, 2, 120))
    first = Study(frame, formula="y ~ x0 + x1", exclude_rows=[1]).fit()
    result = compare_criteria({"first": first, "other": Study(frame, **options).fit()})
    assert result.table[["aic", "bic"]].notna().to_numpy().tolist() == [[True, True], [False, False]]
    assert np.isnan(result.table.adj_r2["other"]) == (cause == "scale")
    assert result.tests.empty and cause in result.notes[0]
