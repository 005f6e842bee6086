import math

from mlr_core import Study
from mlr_core.choices.recipe import Search
from mlr_core.comparing.every_method import every_method
from mlr_core.comparing.validated_errors import comparable_rmse
from mlr_core.validation import cross_validate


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


def test_every_method_is_run_to_its_end(frame):
    selections, notes = every_method(Study(frame, "y"), Search(method="forward", steps=0))
    assert len(selections) == 6 and len(selections["All-in"].terms) == 5 and not notes
    assert all({"a", "g"} <= set(each.terms) for each in selections.values())


def test_a_refused_method_is_told_and_the_others_run(wide_frame):
    selections, notes = every_method(Study(wide_frame(20, 22), "y"), Search())
    assert list(selections) == ["Forward", "Lasso"]
    assert [note.code for note in notes] == ["refused"] * 4
