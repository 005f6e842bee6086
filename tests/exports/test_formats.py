"""Every writer on one document that has every kind of block."""

import io
import math

import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from mlr_app.cli.output import print_table
from mlr_core import progress
from mlr_core.base.errors import ChoiceError
from mlr_core.charts import theme
from mlr_core.exports import formats, tables
from mlr_core.exports.report import Report
from mlr_core.model.printing.document import Column, Document, Figure, Items, Paragraph, Section, Table
from tests.exports.kinds_of_model import study
from tests.exports.test_report import Page

TYPED = "1. =a|b *c* <i>d</i> $e$"
TABLE = Table(
    [Column("Name", [TYPED, "plain"]), Column("Size", [1 / 3, math.nan], "number"), Column("p", [1e-9, "no"], "p")],
    "Caption",
    ["Footnote"],
)
INNER = Section("Inner", [Paragraph(TYPED), Items(["First", TYPED], numbered=True), Items([])])
DOCUMENT = Document([Section("Outer: a/b", [TABLE, INNER])], "Title", "Byline")
WORDS = ["Title", "Byline", "Outer", "Name", "0.3333", "Footnote", "Inner", "First"]


@pytest.mark.parametrize("ending", [".html", ".md", ".tex"])
def test_a_text_format_says_everything_in_order(ending):
    content = formats.written(DOCUMENT, ending).decode()
    places = [content.index(words) for words in WORDS]
    assert places == sorted(places)


@pytest.mark.parametrize("ending", [".html", ".md"])
def test_typed_text_comes_back_from_cells_paragraphs_and_lists(ending):
    content = formats.written(DOCUMENT, ending).decode()
    page = Page(MarkdownIt().enable("table").render(content) if ending == ".md" else content)
    assert (page.text.count(TYPED), page.tags.count("ol"), page.tags.count("i")) == (3, 1, 0)


def test_a_latex_table_floats_on_its_own_but_not_in_a_report():
    floating = [b"\\begin{table}" in formats.written(each, ".tex") for each in (Document([TABLE]), DOCUMENT)]
    assert floating == [True, False]


def test_a_page_carries_plotly_only_if_it_has_a_figure():
    drawn = formats.written(Document([Figure(theme.figure("Chart"), "How to read")]), ".html")
    assert len(formats.written(DOCUMENT, ".html")) < 20_000 < len(drawn)
    assert len(Page(drawn.decode()).charts) == 1


def test_a_sheet_holds_numbers_as_numbers_and_text_as_text():
    (sheet,) = openpyxl.load_workbook(io.BytesIO(formats.written(DOCUMENT, ".xlsx")))
    rows = list(sheet.iter_rows(values_only=True))
    assert {(TYPED, 1 / 3, 1e-9), ("plain", None, "no"), ("Inner", None, None), ("First", None, None)} <= set(rows)


def test_csv_takes_one_table_and_refuses_to_lose_another():
    assert pd.read_csv(io.BytesIO(formats.written(DOCUMENT, ".csv"))).Size[0] == pytest.approx(1 / 3, rel=1e-14)
    with pytest.raises(ChoiceError, match="has 2"):
        formats.written(Document([TABLE, TABLE]), ".csv")


def test_the_terminal_lines_up_wide_characters_and_drops_control_ones(capsys):
    print_table("Title", Table([Column("Name", ["東京", "a\x1b[2Jb"]), Column("n", [1, 1000], "number")]))
    assert capsys.readouterr().out.splitlines()[2:] == ["  Name        n", "  東京        1", "  a [2Jb  1,000"]


def test_a_table_without_rows_is_written_everywhere(capsys):
    empty = Table([Column("Name", []), Column("Size", [], "number")])
    print_table("Title", empty)
    assert "Size" in capsys.readouterr().out
    assert all(formats.written(Document([empty]), ending) for ending in formats.endings())


@pytest.mark.parametrize("ending", [".docx", ".html", ".xlsx", ".R"])
def test_a_report_that_is_cancelled_leaves_no_file_and_can_be_made_again(ending, tmp_path):
    def cancel(share, doing):
        if doing.startswith(("Writing", "Working out")):
            raise KeyboardInterrupt

    report = Report(study("y ~ x"), sections=None if ending == ".xlsx" else ["rows"])
    with progress.watched(cancel), pytest.raises(KeyboardInterrupt):
        report.save(tmp_path / f"a{ending}")
    assert not list(tmp_path.iterdir())
    assert report.save(tmp_path / f"a{ending}")[0].stat().st_size


def test_a_csv_file_written_in_pieces_has_one_heading_and_its_rows_in_order(monkeypatch):
    frame = pd.DataFrame({"n": range(25), "name": [f"={each}+x" for each in range(25)]})
    whole = tables.csv_bytes(frame)
    monkeypatch.setattr(tables, "_CELLS_AT_ONCE", 6)
    assert tables.csv_bytes(frame) == whole and whole.count(b"\n") == 26


def test_a_new_format_is_one_file(tmp_path, monkeypatch):
    (tmp_path / "txt.py").write_text("def write(document):\n    return document.title.encode()\n")
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    (saved,) = Report(study("y ~ 1")).save(tmp_path / "report.txt")
    assert saved.read_text().startswith("What goes with y")
    assert "TXT" in map(formats.name_of, formats.endings())
