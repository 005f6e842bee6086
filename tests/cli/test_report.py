import json

import pytest

from mlr_app.cli import main
from tests.exports.kinds_of_model import frame

FIT = ["fit", "data.csv", "--target", "y", "--allow-rare-rows", "--terms", "x", "z", "shop"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame().to_csv("data.csv", index=False)
    return tmp_path


def test_each_ending_gives_its_format(folder, capsys):
    openings = {
        "a.html": b"<!doctype",
        "a.xlsx": b"PK",
        "a.py": b"# ",
        "a.R": b"# ",
        "a.csv": b'"name"',
        "a.tex": b"\\",
    }
    reports = [word for name in openings for word in ("--report", name)]
    assert main([*FIT, "--select", "backward", "--keep", "shop", *reports, "--json"]) == 0
    notes = " ".join(json.loads(capsys.readouterr().out)["notes"])
    (table,) = folder.glob("cleaned-*.csv")
    assert all(words in notes for words in ("Wrote a.html", table.name, "“lone” and “pair” of “shop”"))
    assert all((folder / name).read_bytes().startswith(opening) for name, opening in openings.items())
    assert "Backward elimination" in (folder / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        (["--report", "./data.csv"], "would overwrite an input"),
        (["--report", "a.pdf"], "end the name in .csv, .docx, .html"),
        (["--report", "a.csv", "--save", "a.csv"], "its own file"),
    ],
)
def test_a_bad_name_is_refused_and_nothing_is_written(options, refusal, folder, capsys):
    before = (folder / "data.csv").read_bytes()
    assert main([*FIT, *options]) == 2
    assert refusal in capsys.readouterr().err
    assert [file.read_bytes() for file in folder.iterdir()] == [before]


def test_a_table_that_was_edited_is_not_replaced(folder, capsys):
    assert main([*FIT, "--report", "a.py"]) == main([*FIT, "--report", "a.py"]) == 0
    (table,) = folder.glob("cleaned-*.csv")
    table.write_text("mine")
    assert main([*FIT, "--report", "a.py"]) == 2
    assert table.read_text() == "mine"


def test_the_model_that_is_rerun_is_an_input_too(folder, capsys):
    assert main([*FIT, "--save", "model.md"]) == 0
    before = (folder / "model.md").read_bytes()
    for option in ("--save", "--report"):
        assert main(["fit", "data.csv", "--recipe", "model.md", option, "./model.md"]) == 2
        assert "would overwrite an input" in capsys.readouterr().err
    assert (folder / "model.md").read_bytes() == before


def test_no_report_is_written_if_the_model_cannot_be(folder, capsys):
    assert main([*FIT, "--report", "a.md", "--save", "absent/model.json"]) == 2
    assert "its folder does not exist" in capsys.readouterr().err
    assert not (folder / "a.md").exists()


def test_no_table_is_added_to_a_folder_of_data(folder, capsys):
    assert main(["fit", ".", *FIT[2:], "--report", "coefficients.csv"]) == 2
    assert "would be read as data" in capsys.readouterr().err
    assert [file.name for file in folder.iterdir()] == ["data.csv"]


def test_a_report_that_would_give_a_row_away_is_refused_and_nothing_is_written(folder, capsys):
    unaccepted = [word for word in FIT if word != "--allow-rare-rows"]
    assert main([*unaccepted, "--report", "a.py", "--report", "a.md"]) == 2
    assert "Row 1 could be recovered" in capsys.readouterr().err
    assert [file.name for file in folder.iterdir()] == ["data.csv"]
