import pytest

from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.choices.recipe import Recipe
from mlr_core.project import File, History, Project, history
from mlr_core.project.value import MOST_MODELS

START = Project(recipe=Recipe().with_preparing(target="y"))


def without(project, term):
    return project.but(recipe=project.recipe.with_modelling(off=(term,)))


def test_a_model_is_kept_once_renamed_and_gone_back_to():
    kept = START.keep_model().keep_model().rename_model("Model A", "  Full  model ")
    other = without(kept, "x")
    assert ([each.name for each in kept.models], other.model_name) == (["Full model"], None)
    assert other.use_model("Full model") == kept
    assert other.remove_model("Full model").models == ()


def test_a_name_is_used_once_and_a_blank_one_changes_nothing():
    two = without(START.keep_model(), "x").keep_model()
    assert two.rename_model("Model B", " ") == two
    with pytest.raises(ChoiceError, match="already a model “Model A”"):
        two.rename_model("Model B", "Model A")
    with pytest.raises(LimitError, match="80 characters"):
        two.rename_model("Model B", "x" * 81)


def test_one_model_too_many_is_refused():
    project = START
    for number in range(MOST_MODELS):
        project = without(project, f"x{number}").keep_model()
    with pytest.raises(LimitError, match="remove one first"):
        without(project, "z").keep_model()


def test_going_back_to_a_model_does_not_forget_a_look_at_the_held_out_rows():
    kept = START.keep_model()
    seen = kept.but(recipe=kept.recipe.with_modelling(confirmed="abc"))
    assert seen.model_name == "Model A"
    assert without(seen, "x").use_model("Model A") == seen


def test_cases_and_labels_follow_a_renamed_column():
    project = START.with_case({"x": 1.0}).keep_scenario({"x": 2.0}).with_label("x", "Floor area", "m²")
    project = project.but(recipe=project.recipe.but(reading=project.recipe.reading.with_rename("x", "area")))
    assert (project.case_inputs, project.scenario_inputs) == ({"area": 1.0}, {"Scenario 1": {"area": 2.0}})
    assert project.label_of("area").unit == "m²"
    assert project.with_label("area").labels == ()


def test_a_new_action_ends_redo_and_an_idle_one_does_not():
    undone = History(START).then(START.with_title("One"), "Title").undone()
    assert undone.then(START, "Nothing").redone().present.title == "One"
    assert undone.then(START.with_title("Two"), "Title").future == ()
    assert undone.undone() == undone


def test_history_is_bounded_in_steps_and_in_bytes_but_keeps_the_last_file(monkeypatch):
    monkeypatch.setattr(history, "UNDO_STEPS", 5)
    monkeypatch.setattr(history, "EARLIER_FILE_BYTES", 25)
    steps = History()
    for name, size in (("a", 10), ("b", 10), ("c", 10), ("d", 99)):
        steps = steps.then(Project(file=File(name=name, data=bytes(size))), name)
    assert [file.name for file in steps.files] == ["d", "b", "c"]
    steps = steps.then(Project(file=File(name="e", data=b"")), "e")
    assert [file.name for file in steps.files] == ["e", "d"]
    for number in range(9):
        steps = steps.then(steps.present.with_title(str(number)), "Title")
    assert len(steps.past) == 5
