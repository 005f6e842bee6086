"""The report and the paper: what the user decides about them, and that Word's and LaTeX's readers take them."""

import io
import subprocess
from functools import cache

import docx
import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.exports import formats
from mlr_core.exports.items import Question
from mlr_core.exports.model_file import load_model, model_bytes
from mlr_core.model.printing.document import Document, Paragraph, Section, Table, flattened
from tests.exports.kinds_of_model import NAMES, awkward, frame, study
from tests.exports.test_formats import DOCUMENT, TYPED

TYPED_LABEL = r"=R&D <b> 5% _a_ $b$ \c"


@cache
def full(style):
    model = study("y ~ x * h + g + holed").model
    return mlr.Report(
        model,
        style=style,
        title="Costs & $ales",
        labels={"x": TYPED_LABEL, "y": "profit", "holed": "Depth"},
        units={"y": "$"},
        scenarios={"Big": {"x": 900.0}},
        questions=[Question.of(kind="means", about="g")],
        compared=mlr.compare({"Base": study("y ~ x").model, "Full": model}),
    )


def blocks(report, kind):
    return [block for block, _ in flattened(report.document.blocks) if isinstance(block, kind)]


def test_word_has_real_styles_tables_and_text_as_typed():
    file = docx.Document(io.BytesIO(formats.written(DOCUMENT, ".docx")))
    styles = {each.style.name: each.text for each in file.paragraphs}
    assert (styles["Title"], styles["Heading 2"], styles["List Number"]) == ("Title", "Inner", TYPED)
    assert [cell.text for cell in file.tables[0].rows[1].cells] == [TYPED, "0.3333", "< 0.001"]
    assert formats.written(Document([Paragraph("a\x00\x0b\uffff")], "t" * 300), ".docx")


def test_the_first_page_has_the_title_and_the_scenarios_and_the_rest_has_the_questions():
    report = full("full")
    scenarios = blocks(report, Table)[0]
    predicted = report.model.predict({**{each.column: each.start for each in report.model.own_design.inputs}, "x": 900})
    assert report.document.title == "Costs & $ales"
    assert scenarios.rows[0][:3] == ("Big", f"{TYPED_LABEL} 900", f"${text.number(predicted.predicted.iloc[0])}")
    assert scenarios.notes[1].startswith("“Big” lies beyond")
    assert {"Adjusted mean profit by g", "Models side by side"} <= {each.title for each in blocks(report, Section)}


def test_only_the_ticked_sections_are_made():
    report = mlr.Report(study("y ~ x"), sections=["rows", "anova"])
    assert [each.title for each in report.document.blocks] == ["Analysis of variance", "Rows"]
    assert "unseen" not in vars(report.findings)
    for wrong in ({"sections": ["row"]}, {"sections": []}, {"style": "mla"}, {"units": {"xx": "kg"}}):
        with pytest.raises(ChoiceError):
            mlr.Report(study("y ~ x"), **wrong)


def test_a_paper_states_the_model_the_rows_the_checks_and_the_selection():
    report = mlr.Report(study("y ~ x + size + holed").select("backward"), style="apa")
    said, fit = " ".join(each.text for each in blocks(report, Paragraph)), report.model.fit
    assert "Of 120 rows, 14 were left out (blank in “holed”, 14), leaving N = 106." in said
    assert f"F({fit.df_model}, {fit.df_residual}) = {fit.f:.2f}, p < .001" in said
    assert all(words in said for words in ("We regressed y on x", "optimistic", "Backward", "linearity"))
    assert "p = 0." not in said and "p < 0." not in said
    descriptives, used = blocks(report, Table)[0], frame().dropna(subset="holed")
    assert descriptives.rows[1][:4] == (
        "2. x",
        f"{used.x.mean():.2f}",
        f"{used.x.std():.2f}",
        f"{used.x.corr(used.y):.2f}***"[1:],
    )
    assert "<em>F</em>(" in report.html()


def test_a_small_real_effect_is_not_printed_as_zero():
    report = mlr.Report(mlr.Study(frame().assign(x=frame().x * 1e5), formula="y ~ x"), style="apa")
    printed = float(blocks(report, Table)[-1].rows[1][1].rstrip("*"))
    assert printed == pytest.approx(report.model.estimates[1], rel=0.05)


@pytest.mark.parametrize("formula", ["y ~ 1", "total ~ x + z", "log(y) ~ ns(x, 3) * h + day", "y ~ x + I(1 / w) | g"])
def test_a_paper_is_written_for_any_model_with_or_without_its_data(formula):
    model = study(formula).model
    for each in (model, load_model(model_bytes(model, allow_rare_rows=True))):
        assert "nan" not in mlr.Report(each, style="apa", allow_rare_rows=True).files("a.md")["a.md"].decode()


@pytest.mark.parametrize(("style", "ending"), [("full", "md"), ("apa", "md"), (None, "md"), (None, "tex")])
def test_every_document_gives_the_prediction_error_with_its_method(style, ending):
    model = study("y ~ x + z", test_size=0.2).select("backward").model
    [content] = mlr.Report(model, style=style).files(f"a.{ending}").values()
    assert text.number(model.prediction_error.rmse) in content.decode()
    assert "leaving out rows in 10 folds, repeating the search" in content.decode()


def test_the_command_line_sets_the_same(tmp_path):
    frame()[["y", "x"]].to_csv(data := tmp_path / "data.csv", index=False)
    words = ["fit", str(data), "--target", "y", "--title", "Mine", "--label", "x=Size", "--unit", "y=€"]
    assert main(words) == 2
    assert main([*words, "--sections", "summary", "--report", str(tmp_path / "a.md")]) == 0
    assert all(each in (tmp_path / "a.md").read_text("utf-8") for each in ("# Mine", "**Size** from", "adds about €"))


def pdf_text(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-1000:]
    return subprocess.run(["pdftotext", "a.pdf", "-"], cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.mark.needs("soffice", "pdftotext")
@pytest.mark.parametrize(("style", "ending"), [("full", ".docx"), ("apa", ".docx"), ("full", ".xlsx")])
def test_libreoffice_shows_it(style, ending, tmp_path):
    (path,) = full(style).save(tmp_path / f"a{ending}")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    shown = " ".join(pdf_text(["soffice", profile, "--headless", "--convert-to", "pdf", path.name], tmp_path).split())
    assert all(each in shown for each in ("Costs & $ales", TYPED_LABEL, "Adjusted R²"))
    if (style, ending) == ("full", ".docx"):
        assert len(docx.Document(str(path)).inline_shapes) >= 10


@pytest.mark.needs("pdflatex", "pdftotext")
@pytest.mark.parametrize("style", ["full", "apa"])
def test_latex_compiles_it_as_it_is(style, tmp_path):
    full(style).save(tmp_path / "a.tex")
    assert "Costs & $ales" in pdf_text(["pdflatex", "-halt-on-error", "a.tex"], tmp_path)


@pytest.mark.slow
def test_awkward_names_stay_text_in_word_and_its_pictures():
    file = docx.Document(io.BytesIO(mlr.Report(awkward()).files("a.docx")["a.docx"]))
    assert NAMES[4] in {cell.text for table in file.tables for row in table.rows for cell in row.cells}


def test_the_results_paragraph_does_not_judge_a_part_of_an_interaction_at_zero():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"bmi": random.normal(30, 3, 300), "smoker": random.choice(["no", "yes"], 300)})
    frame["cost"] = 0.1 * frame.bmi * (frame.smoker == "yes") + random.normal(size=300)
    model = mlr.Study(frame, formula="cost ~ bmi * smoker").model
    assert model.coefficients.p["smoker[yes]"] > 0.05
    [written] = mlr.Report(model, style="apa").files("paper.md").values()
    assert "The coefficient of smoker: yes (vs. no) holds only at bmi = 0, where" in written.decode()
    assert "(vs. no) was not significant" not in written.decode()
