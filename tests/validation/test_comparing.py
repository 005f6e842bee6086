import math

from mlr_core import Study
from mlr_core.choices.recipe import Search
from mlr_core.comparing.every_method import every_method
from mlr_core.comparing.validated_errors import comparable_errors
from mlr_core.validation import cross_validate


def compared(studies):
    models = {name: study.model for name, study in studies.items()}
    errors, notes = comparable_errors(models, {name: model.prediction_error for name, model in models.items()})
    return {name: error.rmse for name, error in errors.items()}, notes


def test_each_model_keeps_its_own_error_and_another_target_gets_none(frame):
    formulas = {"small": "y ~ a", "other": "a ~ y", "logged": "log(y) ~ a + g"}
    studies = {name: Study(frame, formula=formula) for name, formula in formulas.items()}
    for order in (studies, dict(reversed(studies.items()))):
        rmse, notes = compared(order)
        assert [rmse[name] for name in ("small", "logged")] == [
            cross_validate(studies[name]).rmse for name in ("small", "logged")
        ]
        assert math.isnan(rmse["other"])
        assert [(note.code, note.column) for note in notes] == [("method", None), ("other_target", "a")]


def test_errors_over_other_rows_or_by_other_methods_are_pointed_out(frame):
    _, [method, rows] = compared({"all": Study(frame, "y"), "fewer": Study(frame, "y", exclude_rows=[1], order="d")})
    assert "for “all”, leaving out each row; for “fewer”, going forward" in method
    assert "120 for “all” and 119 for “fewer”" in rows


def test_every_method_is_run_to_its_end(frame):
    selections, notes = every_method(Study(frame, "y"), Search(method="forward", steps=0))
    assert len(selections) == 6 and len(selections["All-in"].terms) == 5 and not notes
    assert all({"a", "g"} <= set(each.terms) for each in selections.values())


def test_a_refused_method_is_told_and_the_others_run(wide_frame):
    selections, notes = every_method(Study(wide_frame(20, 22), "y"), Search())
    assert list(selections) == ["Forward", "Lasso"]
    assert [note.code for note in notes] == ["refused"] * 4
