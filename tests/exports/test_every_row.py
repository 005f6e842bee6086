"""Scoring and cleaning give rows and cells back as they were, and no output costs a file."""

import datetime
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.analysis.exploring.targets import likely_target
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Reading
from mlr_core.exports import scoring
from mlr_core.exports.files import replacing
from mlr_core.exports.resuming import rerun
from mlr_core.exports.scoring import Scoring
from mlr_core.reading import OverridableError

X = np.arange(10, 34)
Y = 2 * X + np.tile([1, -1, 2, -2], 6)


def model_of(cells, **options):
    content = pd.DataFrame({"x": cells, "y": Y}).to_csv(index=False).encode()
    return mlr.Study(mlr.read(content, name="train.csv"), **{"formula": "y ~ x"} | options).model


@pytest.fixture(scope="module")
def model():
    return model_of(X)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_totals_and_remarks_come_back_marked_and_stay_out_of_the_errors(monkeypatch):
    monkeypatch.setattr(scoring, "_ROWS_PER_BLOCK", 7)
    groups = "Source Labs,10,20\nTotal Wine,12,24\nElm,14,28\nSubtotal,36,72\n" * 25
    Path("new.csv").write_text(content := f"name,x,y\n{groups}name,x,y\nTotal,900,1800\n\nNote: a, b, c, d\n")
    done = mlr.score_file(model_of(X, missing="mean"), "new.csv", "out.csv")
    found = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert [",".join(row).strip(",") for row in found.iloc[:, :3].to_numpy()] == content.splitlines()[1:]
    assert [status.split(",")[0] for status in found.status.iloc[[0, 1, 3, 99, 100, 101, 103]]] == [
        *["ok"] * 2,
        *["a total of other rows"] * 2,
        "a repeat of the column names",
        "a total of other rows",
        "a remark",
    ]
    assert set(found.predicted.iloc[[3, 101, 103]]) == {""} and done.tally.scored == 75 and done.tally.rmse < 1


def answers(model, content):
    """The inputs under each answer to the question that scoring asks."""
    with pytest.raises(OverridableError) as refusal:
        Scoring(model).of_bytes(content.encode(), "new.csv")
    readings = [answer.applied_to(Reading()) for answer in refusal.value.question.answers]
    return [
        Scoring(model, overrides=each).of_bytes(content.encode(), "new.csv").table.frame.x.tolist() for each in readings
    ]


def test_numbers_on_another_scale_are_asked_about():
    percent = model_of([f"{x}%" for x in X])
    assert answers(percent, "x,n\n0.3,a\n0.15,b\n") == [[30, 15], [0.3, 0.15]]
    assert percent.predict({"x": [30, "30%", 0.5]}).predicted.nunique() == 2
    assert answers(model_of(X / 100), "x,n\n30%,a\n") == [[0.3], [30]]
    assert answers(model_of([f"{x} kW" for x in X]), "x,n\n30 hp,a\n") == [[30]]
    for content in ("x;n\n160.000;130.000\n", "x\n160.000\n", "x\tn\n160.000\ta\n"):
        assert answers(model_of(X * 10_000 + 0.5), content) == [[160], [160_000]]
    with pytest.raises(OverridableError, match="fractions"):
        percent.predict(pd.DataFrame({"x": [0.3, 0.15]}))


def test_the_training_files_century_and_clock_hold_for_one_new_row():
    born = model_of([f"03/22/{20 + 2 * x}" for x in X], formula="y ~ year(x)")
    assert Scoring(born).of_bytes(b"x,n\n03/22/44,a\n", "new.csv").table.frame.x[1].year == 1944
    laps = model_of([f"{x}:30" for x in X])
    assert Scoring(laps).of_bytes(b"x,n\n12:30,a\n", "new.csv").table.frame.x[1] == 750


def written(model, command, source, out):
    mlr.save_model(model, "m.json")
    assert (
        main(["predict", "m.json", source, "--out", out] if command == "predict" else ["clean", source, "--out", out])
        == 0
    )


CELLS = {
    "id": ["00123", "00124", "00200"] * 2,
    "version": ["1.10", "1.1", "2.25"] * 2,
    "price": ["1.10", "2.50", "3.25"] * 2,
    "long": [f"90071992547409930{n}" for n in range(6)],
    "at": ["2024-01-31T23:00:00+09:00"] * 6,
    "x": ["10", "12", "15", "11", "19", "13"],
}


@pytest.mark.parametrize("command", ["predict", "clean"])
def test_cells_that_a_number_would_change_survive(model, command):
    pd.DataFrame(CELLS).to_csv("new.csv", index=False)
    for out in ("out.csv", "out.xlsx", "out.parquet"):
        written(model, command, "new.csv", out)
    assert pd.read_csv("out.csv", dtype=str)[list(CELLS)].to_dict("list") == CELLS
    first = ["00123", "1.10", 1.1, "900719925474099300", "2024-01-31T23:00:00+09:00", 10]
    cells = openpyxl.load_workbook("out.xlsx").active[2][:6]
    assert [cell.value for cell in cells] == pd.read_parquet("out.parquet").iloc[0, :6].tolist() == first
    assert cells[2].number_format == "0.00"


def test_parquet_is_written_as_it_is_scored_whatever_later_blocks_hold(model, monkeypatch):
    monkeypatch.setattr(scoring, "_ROWS_PER_BLOCK", 200)
    late = np.arange(1000) >= 600
    frame = pd.DataFrame(
        {
            "x": pd.Series(np.arange(1000), dtype="Int64").mask(np.arange(1000) == 999),
            "note": pd.Series("late", range(1000)).where(late),
            "shop": pd.Categorical(np.where(late, np.arange(1000), 0).astype(str)),
            "open": pd.Series(True, range(1000), dtype="boolean").where(late),
        }
    )
    frame.to_parquet("new.parquet")
    sizes = []
    with Path("out.parquet").open("wb", buffering=0) as stream:
        blocks = (sizes.append(stream.tell()) or block for block in Scoring(model).of_path("new.parquet"))
        scoring.write_scored(blocks, stream, "out.parquet")
    assert 0 < sizes[2] < sizes[3] < sizes[4]
    found = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(found[list(frame)].astype(str), frame.astype(str), check_dtype=False)
    assert pq.read_schema("out.parquet").types[:4:3] == pq.read_schema("new.parquet").types[:4:3]
    assert found.predicted[:999].tolist() == pytest.approx(model.predict(frame[:999]).predicted.tolist())


@pytest.mark.parametrize("command", ["predict", "clean"])
def test_types_survive_from_parquet_to_parquet(model, command):
    frame = pd.DataFrame(
        {
            "x": np.array([10, 12, 15, 11], "int16"),
            "small": np.array([0.1, 0.2, 0.3, 0.5], "float32"),
            "id": pd.array([2**60 + 1, 2**60 + 2, 2**60 + 3, None], "Int64"),
            "flag": [True, False] * 2,
            "kind": pd.Categorical([10, 70] * 2),
            "size": pd.Categorical(["S", "L"] * 2, ["S", "L"], ordered=True),
            "at": pd.date_range("2024-01-31 23:00", periods=4, tz="Asia/Tokyo"),
            "day": [datetime.date(2024, 1, 31)] * 4,
            "cost": [Decimal("1.10"), Decimal("2.25")] * 2,
            "wait": pd.to_timedelta([1, 2, 3, 5], "min"),
            "code": ["00123", "7"] * 2,
            "tags": [["a"], ["b"], ["c"], ["d", "e"]],
        }
    )
    frame.to_parquet("new.parquet")
    for out in ("out.parquet", "out.csv", "out.xlsx"):
        written(model, command, "new.parquet", out)
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet")[list(frame)], pd.read_parquet("new.parquet"))
    assert pq.read_schema("out.parquet").field("cost") == pq.read_schema("new.parquet").field("cost")
    assert all(cell in Path("out.csv").read_text() for cell in (str(2**60 + 1), "23:00:00+0900", "1.10"))


@pytest.mark.parametrize("command", ["predict", "clean"])
def test_types_survive_from_workbook_to_workbook(model, command):
    row = [True, datetime.datetime(2024, 1, 31, 12), datetime.time(8, 30), "123", 0.15, 123]
    formats = ["General", "yyyy-mm-dd hh:mm", "hh:mm", "General", "0.0%", "00000"]
    with xlsxwriter.Workbook("new.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [*"abcdef", "mixed", "x"])
        for place, (cell, code) in enumerate(zip(row, formats, strict=True)):
            sheet.write_column(1, place, [cell] * 4, book.add_format({"num_format": code}))
        sheet.write_column(1, 6, [1, "one", "two", "three"])
        sheet.write_column(1, 7, [10, 12, 15, 11])
    for out in ("out.xlsx", "out.csv", "out.parquet"):
        written(model, command, "new.xlsx", out)
    cells = openpyxl.load_workbook("out.xlsx").active[2][:8]
    assert [(cell.value, type(cell.value)) for cell in cells[:4]] == [(each, type(each)) for each in row[:4]]
    assert [cell.value for cell in cells[4:]] == [0.15, 123, 1, 10]
    assert [cell.number_format for cell in cells[4:6]] == formats[4:]
    assert pd.read_csv("out.csv", dtype=str).loc[0, ["e", "f"]].tolist() == ["15%", "00123"]


def test_neither_the_training_data_nor_a_read_only_file_is_replaced(model):
    Path("new.csv").write_text("x\n12\n")
    Path("train.csv").write_text("changed since")
    pd.DataFrame({"x": X, "y": Y}).to_csv("renamed.csv", index=False)
    Path("locked.csv").touch(0o444)
    mlr.save_model(model, "m.json")
    for name, words in {
        "train.csv": "training data",
        "renamed.csv": "training data",
        "locked.csv": "read-only",
    }.items():
        before = Path(name).read_bytes()
        with pytest.raises(ChoiceError, match=words):
            mlr.score_file(mlr.load_model("m.json"), "new.csv", name)
        assert Path(name).read_bytes() == before
    with pytest.raises(ChoiceError, match="read-only"), replacing("locked.csv"):
        pass


def test_a_run_that_is_killed_while_writing_leaves_nothing(tmp_path):
    script = "from mlr_core.exports.files import replacing\nwith replacing('out.csv') as s: input('\\n')"
    root = str(Path(mlr.__file__).parent.parent)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", f"import sys; sys.path.insert(0, {root!r})\n{script}"], **pipes
    ) as run:
        assert run.stdout.readline() == b"\n"
        run.send_signal(signal.SIGTERM)
    assert list(tmp_path.iterdir()) == []


def test_a_rerun_matches_names_as_scoring_does(model):
    mlr.save_model(model, "m.json")
    pd.DataFrame({" X": X, "Y": Y + 1}).to_csv("next.csv", index=False)
    assert rerun(mlr.load_model("m.json"), "next.csv").study.model.terms == model.terms


@pytest.mark.parametrize(
    ("name", "last", "suggested"),
    [
        ("rent", Y, "rent"),
        ("rent", 5, None),
        ("rent", np.nan, None),
        ("id", X + 1, None),
        ("rent", np.where(X % 5, Y, 9999), None),
    ],
)
def test_the_suggested_target_is_never_one_that_would_be_refused(name, last, suggested):
    assert likely_target(mlr.read(pd.DataFrame({"x": X, name: last}).to_csv(index=False).encode())) == suggested


@pytest.mark.parametrize(("marks", "suggested"), [(np.arange(60) >= 50, None), (np.arange(60) % 7 == 0, "mark")])
def test_a_mark_that_changes_once_in_time_is_not_suggested_as_the_target(marks, suggested):
    rows = pd.DataFrame({"month": pd.date_range("2000", periods=60, freq="MS"), "x": np.sin(np.arange(60))})
    assert likely_target(mlr.read(rows.assign(mark=marks * 1))) == suggested
