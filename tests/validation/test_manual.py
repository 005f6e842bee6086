"""The examples of the pages on assumptions, selection and validation run, and say what is so."""

import runpy
import shlex
from pathlib import Path

import pytest

from mlr_app.cli import main
from mlr_core import Study, samples
from mlr_core.base import text
from mlr_core.validation.remedies import Remedies
from mlr_core.validation.review import Review
from tests.test_docs import ROOT, blocks


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.startups().to_csv("startups.csv", index=False)
    [investment] = (sample for sample in samples.SAMPLES if sample.target == "Investment")
    investment.frame().to_csv("investment.csv", index=False)


@pytest.mark.parametrize(
    ("page", "name"),
    [("assumptions", "remedy"), ("better-model", "simpler"), ("selection", "found"), ("validation", "result")],
)
def test_the_python_examples_run(page, name):
    Path("examples.py").write_text("\n".join(blocks(f"docs/{page}.md", "python")), "utf-8")
    assert runpy.run_path("examples.py")[name]


def test_the_search_runs_from_the_command_line(capsys):
    assert main(shlex.split(blocks("docs/selection.md", "sh")[0])[1:]) == 0
    assert "Removed “Administration”" in capsys.readouterr().out


def test_the_worked_example_of_mending_a_model():
    page = " ".join((ROOT / "docs/assumptions.md").read_text("utf-8").split())
    studies = [Study("investment.csv", "Investment")]
    for check in ("linearity", "independence"):
        remedy = Remedies(studies[-1])[check][0]
        assert f"**{remedy.label}**" in page
        studies.append(studies[-1].with_recipe(remedy.recipe))
    first, mended, last = (Review.of(each.model) for each in studies)
    assert f"from {text.number(first.error.rmse)} to {text.number(mended.error.rmse)}" in page
    assert {check.standing for check in first.checks} == {"fail"}
    allowed = "fail, allowed for"
    assert [check.standing for check in last.checks] == ["fail", allowed, "fail", allowed, "fail", "warn"]
