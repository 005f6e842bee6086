"""The manual's examples run, the figures that it quotes are true, and its links lead somewhere."""

import inspect
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core import samples
from mlr_core.base import text
from mlr_core.validation.remedies import Remedies
from mlr_core.validation.review import Review

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    return [line for line in "".join(blocks(page, "sh")).splitlines() if line.startswith("regress ")]


def prose(page):
    """The page without its blocks of code."""
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def run_python(page):
    Path("examples.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    return runpy.run_path("examples.py")


def assert_says(page, *phrases):
    words = " ".join(prose(ROOT / "docs" / page).split())
    assert [phrase for phrase in phrases if phrase not in words] == []


@pytest.fixture(autouse=True)
def beside_the_example_files(tmp_path, monkeypatch):
    for name in ("adverts", "houses", "investment", "startups", "weeks"):
        shutil.copy(ROOT / "examples" / f"{name}.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_example_files_are_what_their_script_simulates():
    for name, simulate in runpy.run_path(str(ROOT / "examples/simulate.py"))["FILES"].items():
        simulate().to_csv("simulated.csv", index=False)
        pd.testing.assert_frame_equal(pd.read_csv(name), pd.read_csv("simulated.csv"))


def check_the_tutorial(names):
    study, model = names["study"], names["model"]
    without = study.fit(["Administration", "Marketing Spend", "State"])
    assert without.prediction_error.rmse > 2 * study.model.prediction_error.rmse
    assert without.coefficients.p["Marketing Spend"] < 0.05 < study.model.coefficients.p["Marketing Spend"]
    assert model.terms == ["R&D Spend"]
    predicted, low, high = model.predict({"R&D Spend": 100_000}).loc[0, ["predicted", "low", "high"]]
    assert_says(
        "guide.md",
        f"coefficient of {study.model.coefficients.estimate['R&D Spend']:.3f}",
        f"about {round(predicted, -2):,.0f}",
        f"{round(low, -2):,.0f} to {round(high, -2):,.0f}",
    )


def check_pricing(names):
    model = names["model"]
    plain = mlr.Study("houses.csv", "price").model
    predicted, low, high = model.predict(names["house"]).loc[0, ["predicted", "low", "high"]]
    assert_says(
        "pricing.md",
        f"from {plain.prediction_error.rmse:,.0f} to {model.prediction_error.rmse:,.0f}",
        f"adds about {model.drivers().effect['garage']:.1f}%",
        f"about {round(predicted, -2):,.0f}",
        f"between {round(low, -2):,.0f} and {round(high, -2):,.0f}",
    )


def check_publishing(names):
    pooled, within = (names[name].coefficients.loc["Market value"] for name in ("pooled", "within"))
    assert round(within.se / pooled.se) == 2
    assert_says("papers.md", f"slope of {pooled.estimate:.4f}", f"holds at {within.estimate:.4f}")


def check_optimising(names):
    best = names["best"]
    even = names["model"].predict(dict.fromkeys(best.inputs, 60)).predicted[0]
    amounts = [f"{amount:.0f} into {name}" for name, amount in best.inputs.items()]
    assert_says("optimising.md", *amounts, f"about {best.predicted - even:.0f} more sales")


def check_forecasting(names):
    model = names["model"]
    assert {"trend(Week)", "fourier(Week, 1)", "adstock(TV)"} <= set(model.terms)
    per_unit = model.returns().per_unit
    quoted = ["missed by 133.8", "88% less"]
    assert all(phrase in model.back_test(8).sentence for phrase in quoted)
    assert_says("forecasting.md", *quoted, f"about {per_unit['TV']:.2f}", f"only {per_unit['Search']:.2f}")


def check_yes_no(names):
    model = names["model"]
    assert "from 25% to 56%" in model.drivers().sentence["Support calls"]
    odds_ratio = model.coefficients.odds_ratio["Support calls"]
    assert_says("yes-no.md", f"by about {odds_ratio:.1f}", f"{model.prediction_error.auc:.3f} here", "from 25% to 56%")


def check_deploying(names):
    row = pd.read_csv("houses.csv").iloc[0].to_dict()
    assert runpy.run_path("price.py")["predict"](row) == pytest.approx(names["model"].predict(row).predicted[0])


def check_mending_a_model(names):
    studies = [names["study"]]
    for check in ("linearity", "independence"):
        remedy = Remedies(studies[-1])[check][0]
        assert_says("assumptions.md", f"**{remedy.label}**")
        studies.append(studies[-1].with_recipe(remedy.recipe))
    first, mended, last = (Review.of(each.model) for each in studies)
    assert_says("assumptions.md", f"from {text.number(first.error.rmse)} to {text.number(mended.error.rmse)}")
    assert {check.standing for check in first.checks} == {"fail"}
    allowed = "fail, allowed for"
    assert [check.standing for check in last.checks] == ["fail", allowed, "fail", allowed, "fail", "warn"]


# Each takes the names that its page's examples define.
WORKED_EXAMPLES = {
    "guide.md": check_the_tutorial,
    "pricing.md": check_pricing,
    "papers.md": check_publishing,
    "optimising.md": check_optimising,
    "forecasting.md": check_forecasting,
    "yes-no.md": check_yes_no,
    "deploying.md": check_deploying,
    "assumptions.md": check_mending_a_model,
}


@pytest.mark.parametrize("page", WORKED_EXAMPLES)
def test_a_worked_example_gives_the_figures_that_its_page_quotes(page):
    WORKED_EXAMPLES[page](run_python(ROOT / "docs" / page))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.name not in WORKED_EXAMPLES],
    ids=lambda page: page.name,
)
def test_the_python_examples_run_and_write_the_files_that_they_name(page):
    run_python(page)
    named = re.findall(r'"(\w+\.(?:docx|html|xlsx|json|csv|R))"', "".join(blocks(page, "python")))
    assert [name for name in named if not Path(name).stat().st_size] == []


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


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_command_line_examples_run(page, capsys):
    for line in commands(page):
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


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the project, as a file and an anchor, which may be empty."""
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    parts = [link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", without_code)]
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in parts]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/index.md"
    listed = {file.name for file, _ in links(index)}
    assert {page.name for page in PAGES} - listed - {"index.md"} == {"README.md"}
