import math

import pytest

from mlr_core import Study
from mlr_core.recipe import Search
from mlr_core.validation import comparable_rmse, compare_methods, compare_methods_seconds, cross_validate


def test_each_model_keeps_its_own_error_and_another_target_gets_none(frame):
    formulas = {"small": "y ~ a", "logged": "log(y) ~ a + g", "other": "a ~ y"}
    results = {name: cross_validate(Study(frame, formula=formula)) for name, formula in formulas.items()}
    for order in (results, dict(reversed(results.items()))):
        rmse, notes = comparable_rmse(order, "y")
        assert (rmse["small"], rmse["logged"]) == (results["small"].rmse, results["logged"].rmse)
        assert math.isnan(rmse["other"])
        assert [(note.code, note.column) for note in notes] == [("other_target", "a")]


def test_errors_over_other_rows_are_pointed_out(frame):
    studies = {"all": Study(frame, "y"), "fewer": Study(frame, "y", exclude_rows=[1])}
    _, [note] = comparable_rmse({name: cross_validate(study) for name, study in studies.items()}, "y")
    assert "120 for “all” and 119 for “fewer”" in note


def test_every_method_is_run_to_its_end_and_validated(frame, selected):
    study, done = Study(frame, "y"), []
    result = compare_methods(study, Search(method="forward", steps=0), lambda share, _: done.append(share))
    assert done == sorted(done) and done[-1] == 1
    assert result.sentence.startswith("Every search keeps “a” and “g”.")
    assert result.rmse["Backward"] == pytest.approx(cross_validate(selected(study)).rmse)
    assert result.shown().set_index(" ").loc["Terms chosen", "All-in"] == "5"


def test_a_refused_method_is_told_and_the_others_run(wide_frame):
    study = Study(wide_frame(20, 22), "y")
    result = compare_methods(study, Search())
    assert list(result.selections) == ["Forward", "Lasso"]
    assert sum(note.code == "refused" for note in result.notes) == 4
    assert compare_methods_seconds(study, Search()) > 0
