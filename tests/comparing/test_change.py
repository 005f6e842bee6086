import numpy as np
import pytest
import statsmodels.formula.api as smf

from mlr_core import Study
from mlr_core.comparing.change import coefficient_changes
from tests.selection.tables import numbers


def test_the_changes_match_a_refit():
    frame = numbers(columns=3)
    changes = coefficient_changes(Study(frame, "y").model, Study(frame, "y", exclude_rows=[1]).model)
    before, after = (smf.ols("y ~ x0 + x1 + x2", data).fit() for data in (frame, frame[1:]))
    assert changes.moved.to_dict() == pytest.approx(((after.params - before.params) / before.bse).to_dict())
    assert changes.p_after.to_dict() == pytest.approx(after.pvalues.to_dict())


def test_terms_that_come_and_go_have_one_side():
    study = Study(numbers(), "y")
    changes = coefficient_changes(study.fit(["x2", "x1"]), study.fit(["x0", "x1"]))
    assert list(changes.index) == ["Intercept", "x1", "x2", "x0"]
    assert list(changes.estimate_before.isna()) == [False, False, False, True]
    assert list(changes.estimate_after.isna()) == [False, False, True, False]


def test_dummies_against_a_new_reference_are_not_compared():
    frame = numbers(columns=3).assign(g=["a first level", *np.resize(["p", "q", "r"], 119)])
    changes = coefficient_changes(Study(frame, "y").model, Study(frame, "y", exclude_rows=[1]).model)
    assert set(changes.estimate_after.dropna().index) == {"x0", "x1", "x2"}


def test_a_coefficient_that_now_stands_in_for_another_is_not_compared():
    frame = numbers(columns=3)
    frame["twin"] = frame.x0 + (frame.index == 0)
    changes = coefficient_changes(Study(frame, "y").model, Study(frame, "y", exclude_rows=[1]).model)
    assert list(changes.index[changes.estimate_after.isna()]) == ["x0", "twin"]
