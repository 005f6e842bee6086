"""The manual's examples run, and its links lead somewhere."""

import inspect
import re
import runpy
import shlex
from pathlib import Path

import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core import samples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert found
    return found


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples.py").write_text("\n".join(blocks("docs/python.md", "python")), "utf-8")
    names = runpy.run_path("examples.py")
    assert "R&D Spend" in names["best"].terms
    assert {"model.json", "scored.csv", "report.html"} <= {path.name for path in tmp_path.iterdir()}


def test_the_example_of_reading_runs(tmp_path):
    [example] = blocks("docs/input.md", "python")
    (path := tmp_path / "example.py").write_text(example, "utf-8")
    assert runpy.run_path(str(path))["table"].frame["shop"].tolist() == ["007", "008"]


@pytest.mark.parametrize(
    ("page", "written"),
    [
        ("reports.md", "report.docx"),
        ("comparing.md", "table.docx"),
        ("papers.md", "mediation.docx"),
        ("yes-no.md", "churn.docx"),
    ],
)
def test_the_examples_of_handing_over_run(page, written, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.startups().to_csv("startups.csv", index=False)
    Path("examples.py").write_text("\n".join(blocks(f"docs/{page}", "python")), "utf-8")
    runpy.run_path("examples.py")
    assert Path(written).read_bytes().startswith(b"PK")


def test_the_example_of_deploying_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.startups().to_csv("startups.csv", index=False)
    Path("example.py").write_text(blocks("docs/deploying.md", "python")[0], "utf-8")
    model = runpy.run_path("example.py")["model"]
    row = samples.startups().iloc[0].to_dict()
    assert runpy.run_path("profit.py")["predict"](row) == pytest.approx(model.predict(row).predicted[0])


@pytest.mark.parametrize(
    ("heading", "owner"), [("In `mlr_core`", mlr), ("On a `Study`", mlr.Study), ("On a `Model`", mlr.Model)]
)
def test_the_reference_shows_real_names_and_parameters(heading, owner):
    table = (ROOT / "docs/python.md").read_text("utf-8").partition(f"| {heading} |")[2].partition("\n\n")[0]
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE))
    listed = dict(re.findall(r"`(\w+)(?:\((.*?)\))?`", first_cells))
    study = mlr.Study(samples.startups(), "Profit")
    made = {mlr: mlr, mlr.Study: study, mlr.Model: study.model}[owner]
    assert set(listed) == {name for name in dir(made) if not name.startswith("_")}
    for name, parameters in listed.items():
        if parameters:
            assert set(parameters.split(", ")) <= set(inspect.signature(getattr(made, name)).parameters), name


@pytest.mark.parametrize(
    "page",
    [
        "docs/command-line.md",
        "docs/asking.md",
        "docs/reports.md",
        "docs/comparing.md",
        "docs/papers.md",
        "docs/deploying.md",
    ],
)
def test_the_command_line_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    samples.startups().to_csv("startups.csv", index=False)
    for line in "".join(blocks(page, "sh")).splitlines():
        status = main(shlex.split(line)[1:])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        assert "--json" in line or not re.search(r"np\.float|\de[-+]\d|\bnan\b", printed.out), line


def test_every_option_of_fit_is_documented(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    main(["fit", "--help"])
    options = set(re.findall(r"--[a-z][a-z-]+", capsys.readouterr().out))
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("command-line.md", "input.md"))
    assert len(options) > 30
    assert {option for option in options if option not in manual} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_the_readme_lists_the_page(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
    links = [link.partition("#")[0] for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose)]
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")
