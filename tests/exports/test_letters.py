"""Names in any script reach a LaTeX document and Word's pictures."""

import subprocess
import unicodedata

import plotly.graph_objects as go
import pytest

from mlr_core.charts.png import png
from mlr_core.exports import latex_letters
from mlr_core.exports.formats import written
from mlr_core.model.printing.document import Column, Document, Paragraph, Section, Table

WORDS = "Śląskie CO₂ ₹100 Москва Ελλάδα Việt 東京 서울 «Þór» \U00010400 a\u0301"


def compiled(engine, content, folder):
    """The text of the PDF, and the log."""
    (folder / "a.tex").write_bytes(content)
    for _ in range(1 + (b"listoftables" in content)):
        done = subprocess.run([engine, "-halt-on-error", "a.tex"], cwd=folder, capture_output=True, input=b"")
        assert done.returncode == 0, done.stdout[-1500:].decode(errors="replace")
    printed = subprocess.run(["pdftotext", "a.pdf", "-"], cwd=folder, capture_output=True, check=True).stdout
    log = (folder / "a.log").read_text(errors="replace")
    assert "Missing character" not in log
    return unicodedata.normalize("NFC", printed.decode()), log


def report(words):
    return written(Document([Section(words[:60], [Paragraph(words)])], title="Letters"), ".tex")


@pytest.mark.needs("xelatex", "pdftotext")
def test_xelatex_prints_each_word_in_a_font_that_has_it(tmp_path):
    printed, log = compiled("xelatex", report(WORDS), tmp_path)
    for word in ["Śląskie", "₹", "Москва", "Ελλάδα", "Việt", "東京", "서울", "Þór", "[U+10400]"]:
        assert word in printed
    assert "The letter U+10400 needs" in log


@pytest.mark.needs("pdflatex", "pdftotext")
def test_pdflatex_prints_a_stand_in_for_what_it_lacks_and_warns(tmp_path):
    printed, log = compiled("pdflatex", report(WORDS), tmp_path)
    assert "CO2" in printed and "INR100" in printed and "[U+041C]" in printed
    assert "The letter U+041C needs XeLaTeX" in log and "U+0105" not in log


@pytest.mark.needs("pdflatex", "xelatex", "pdftotext")
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_no_european_letter_or_common_sign_stops_the_run(engine, tmp_path):
    codes = [*range(0x20, 0x250), *range(0x370, 0x460), *range(0x2000, 0x20C0), *range(0x2190, 0x2270)]
    compiled(engine, report(" ".join(map(chr, codes))), tmp_path)


@pytest.mark.needs("pdflatex", "xelatex", "pdftotext")
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_tables_to_input_need_no_package(engine, tmp_path):
    table = written(Document([Table([Column(WORDS[:25], ["Łódź", "Śląskie"])], caption="Цена ₹")]), ".tex")
    paper = b"\n".join([rb"\documentclass{article}\begin{document}\listoftables", table, table, rb"\end{document}"])
    printed, _ = compiled(engine, paper, tmp_path)
    assert ("Цена" if engine == "xelatex" else "[U+0426]") in printed


def test_ordinary_text_is_left_as_it_is():
    assert latex_letters.escaped("Zürich m² CO₂") == "Zürich m$^{2}$ CO$_{2}$"


@pytest.mark.needs("fc-list")
@pytest.mark.parametrize("place", ["title", "tick"])
def test_pictures_draw_cjk_letters_in_an_installed_font(place):
    def picture(word):
        shown = {"title": word} if place == "title" else {"xaxis": {"tickvals": [1], "ticktext": [word]}}
        return png(go.Figure(go.Bar(x=[1], y=[1]), {"height": 200, **shown}), 3)

    # Without a font, all letters of one script are the same box.
    assert picture("東京") != picture("大阪") and picture("서울") != picture("부산")
