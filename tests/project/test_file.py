import io
import json
import zipfile
from random import Random

import pytest

from mlr_core.base import limits
from mlr_core.base.errors import ChoiceError, MlrError
from mlr_core.choices.recipe import Recipe
from mlr_core.project import (
    File,
    OpenProject,
    Project,
    file,
    is_project_file,
    load_project,
    project_bytes,
    save_project,
)
from mlr_core.project.file import ProjectFileError
from tests.project.shop_file import PINNED, SHOPS


def repacked(change=lambda work: work, data=None):
    with zipfile.ZipFile(PINNED) as archive:
        work, content = json.loads(archive.read("mlr-project.json")), archive.read("data")
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mlr-project.json", json.dumps(change(work)))
        archive.writestr("data", content if data is None else data)
    return stream.getvalue()


def changing(**changes):
    return lambda work: work | {"project": work["project"] | changes}


def test_a_file_of_format_1_opens_whole():
    """The file is never written again: a change that fails here needs a new format and a way from this one."""
    opened = OpenProject().with_file(File(name=PINNED.name, data=PINNED.read_bytes()))
    project = opened.project
    assert (project.file.name, project.title, project.model_name) == ("shops.csv", "Shops, 2024", "Lean")
    assert (opened.model.target.name, opened.model.terms, opened.model.n) == ("log(y)", ["log(area)", "g"], 45)
    assert opened.model.fit.r2 == pytest.approx(0.9457117, abs=1e-6)
    assert opened.at(project.use_model("Full")).model.terms == ["log(area)", "b", "w", "g", "n", "log(area):g"]
    assert project.scenario_inputs == {"Small": {"area": 2.0, "g": "u", "day": "2020-03-01"}}
    assert (project.case_inputs, project.label_of("area").unit) == ({"area": 5.5, "b": None}, "m²")
    assert (project.search.method, project.search.keep) == ("forward", ("g",))
    assert opened.with_target("n").project.recipe.preparing.target_transform == "sqrt"


def test_saving_gives_the_same_bytes_and_the_same_project(opened):
    saved = project_bytes(opened.project)
    assert is_project_file(saved) and load_project(saved) == opened.project
    assert project_bytes(load_project(saved)) == saved


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda work: work | {"format": 3}, "newer version"),
        (lambda work: work | {"format": "1"}, "“format” is not valid"),
        (lambda work: [], "damaged"),
        (lambda work: {"format": 1}, "“data_name” is missing"),
        (changing(run="print(1)"), "“project.run” is unknown"),
        (changing(recipe={"modelling": {"alpha": 7}}), "“project.recipe.modelling.alpha” is not valid"),
        (changing(scenarios=[{"name": "A", "inputs": []}] * 2), "used twice"),
        (changing(case=[[]] * 600_000), "more than a project can hold"),
    ],
)
def test_damaged_work_is_refused_with_its_cause(change, words):
    with pytest.raises(ProjectFileError, match=words):
        load_project(repacked(change))


def test_a_file_that_would_unpack_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 50_000)
    monkeypatch.setattr(file, "MAX_WORK_BYTES", 50_000)
    for packed in (repacked(data=bytes(50_001)), repacked(changing(title=" " * 50_000))):
        with pytest.raises(ProjectFileError, match="more than a project can hold"):
            load_project(packed)


def test_a_cut_or_changed_file_is_refused_or_opens_as_it_was():
    sound, random = PINNED.read_bytes(), Random(0)
    project = load_project(sound)
    for length in range(0, len(sound), 37):
        with pytest.raises(ProjectFileError):
            load_project(sound[:length])
    for place in [*range(100), *range(len(sound) - 140, len(sound)), *random.sample(range(len(sound)), 100)]:
        changed = bytearray(sound)
        changed[place] ^= 1 << random.randrange(8)
        try:
            assert load_project(bytes(changed)) == project
        except ProjectFileError as error:
            assert "project" in str(error)


def test_work_that_does_not_fit_its_data_is_refused():
    with pytest.raises(MlrError):
        OpenProject().with_file(File(name="p.mlr", data=repacked(data=b"p,q\n1,2\n3,5\n")))


def test_a_failed_save_leaves_the_old_file_and_the_data_is_never_replaced(opened, tmp_path, monkeypatch):
    (data := tmp_path / "shops.csv").write_bytes(opened.project.file.data)
    with pytest.raises(ChoiceError, match="overwrite an input"):
        save_project(opened.project, data)
    save_project(opened.project, path := tmp_path / "shops.mlr")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(ChoiceError, match="no space left"):
        save_project(opened.project.with_title("Later"), path)
    assert load_project(path.read_bytes()) == opened.project
    assert sorted(tmp_path.iterdir()) == [data, path]


def recipe_with(**unchecked):
    return Recipe().model_copy(update={"preparing": Recipe().preparing.model_copy(update=unchecked)})


@pytest.mark.parametrize(
    "changes",
    [
        {"recipe": recipe_with(target="y\ud800")},
        {"recipe": recipe_with(seed=-1)},
    ],
)
def test_a_file_that_would_not_open_is_not_written(changes, tmp_path):
    path = tmp_path / "work.mlr"
    path.write_text("the earlier file")
    with pytest.raises(ProjectFileError, match="not saved"):
        save_project(Project(file=SHOPS).model_copy(update=changes), path)
    assert path.read_text() == "the earlier file"
