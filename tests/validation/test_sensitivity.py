import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from mlr_core import Study
from mlr_core.exports.validation_tables import table_of
from mlr_core.validation import confirm, sensitivity


def test_each_column_is_the_fit_under_that_choice(frame):
    frame.loc[:9, "a"] = np.nan
    frame.loc[20, "b"] = 9
    result = sensitivity(Study(frame, "y", terms=["a", "b"]))
    complete = frame.dropna()
    low, high = complete[["a", "b"]].quantile(0.25), complete[["a", "b"]].quantile(0.75)
    inside = (complete[["a", "b"]] - (low + high) / 2).abs().le(2 * (high - low)).all(axis=1)
    expected = {
        "As chosen": smf.ols("y ~ a + b", frame).fit(),
        "Blanks filled": smf.ols("y ~ a + b", frame.fillna({"a": frame.a.median()})).fit(),
        "Outliers removed": smf.ols("y ~ a + b", complete[inside]).fit(),
        "Robust (HC3) errors": smf.ols("y ~ a + b", frame).fit(cov_type="HC3", use_t=True),
    }
    table = result.table.set_index(["choice", "name"])
    for choice, fit in expected.items():
        assert result.rows[choice] == fit.nobs
        assert table.loc[(choice, "b"), ["estimate", "p"]].tolist() == pytest.approx([fit.params.b, fit.pvalues.b])


def test_the_other_side_of_each_choice_is_offered(frame):
    frame.loc[:9, "a"] = np.nan
    frame.loc[20, "b"] = 9
    study = Study(frame, "y", missing="mean", outliers="iqr", se="hc1", exclude_rows=[30])
    assert list(sensitivity(study).rows)[1:] == [
        "Blanks dropped",
        "Excluded rows back in",
        "Outliers kept",
        "Classical errors",
    ]


def test_the_sentence_names_a_conclusion_that_rests_on_one_row(frame):
    assert sensitivity(Study(frame, "y", terms=["a", "g"])).sentence.startswith("Every conclusion survives")
    frame.loc[0, ["b", "y"]] = [15, 45]
    result = sensitivity(Study(frame, "y", terms=["a", "b"]))
    assert result.fragile == ["b"]
    assert "“b” is no longer significant with outliers removed" in result.sentence
    assert "“a” stays significant" in result.sentence
    shown = table_of(result)
    assert pd.DataFrame(shown.rows, columns=shown.headings).set_index("Term").loc["b", "Outliers removed"][0] == "≠"


def test_estimates_against_another_reference_level_are_not_shown(frame):
    frame.loc[:1, ["g", "b"]] = ["first", 30]
    table = sensitivity(Study(frame, "y")).table.set_index(["choice", "name"]).loc["Outliers removed"]
    assert table.estimate[["g[p]", "g[q]", "g[r]"]].isna().all()
    assert table.p["g"] < 0.05


def test_a_part_of_an_interaction_is_judged_as_a_term_not_at_zero(frame):
    frame = frame.assign(x=frame.a + 30, flag=np.where(frame.b > 0, "yes", "no"))
    study = Study(frame.assign(y=(frame.b > 0) * 0.2 * frame.x + frame.c), formula="y ~ x * flag", test_size=0.4)
    assert study.model.coefficients.p["flag[yes]"] > 0.05
    result = sensitivity(study)
    own = result.table[result.table.choice == "As chosen"].set_index("name")
    assert own[own.whole].set_index("term").p.to_dict() == pytest.approx(study.model.term_tests.p.to_dict())
    assert list(own.index[~own.whole]) == ["x (at flag = no)", "flag[yes] (at x = 0)"]
    assert "“flag” and “x:flag” stay significant" in result.sentence
    assert confirm(study).table.confirmed["flag"]


def test_many_levels_and_a_curve_are_shown_as_one_row_each(frame):
    study = Study(frame.assign(zone=[f"z{at % 12}" for at in range(len(frame))]), formula="y ~ ns(a, 3) + zone")
    assert table_of(sensitivity(study)).columns[0].texts == ["ns(a, 3)", "zone", "Rows"]
