"""Each answer to a question can be changed, and the cleaned table holds the numbers that it gave."""

import io
import itertools
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.analysis.exploring.cleaned import cleaned_table
from mlr_core.base.values import numbers_of
from mlr_core.choices.recipe import Reading
from mlr_core.exports.tables import WRITERS
from mlr_core.project import File, OpenProject
from mlr_core.project.building import with_typed
from mlr_core.reading import OverridableError, read
from tests.reading import saved

Y = [n * n % 17 + n for n in range(24)]


def text_file(cells, separator=";"):
    return "".join(f"{x}{separator}{y}\n" for x, y in [("x", "y"), *zip(cells, Y, strict=True)]).encode()


def workbook(cells):
    return saved.xlsx({"One": [["x", "y"], *map(list, zip(cells, Y, strict=True))]})


def parquet(cells, dtype="str"):
    return pd.DataFrame({"x": pd.Series(cells, dtype=dtype), "y": Y}).to_parquet()


def by_openpyxl(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def by_xlsxwriter(rows):
    import xlsxwriter

    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return stream.getvalue()


THOUSANDS = [f"1.{193 + 31 * n}" for n in range(24)]
DAYS = [f"{n * 5 % 12 + 1:02}/{n * 7 % 11 + 1:02}/2024" for n in range(24)]
FORMULAS = [["x", "y"], *([f"=B{n + 2}/7" if n % 4 == 0 else n + 0.5, y] for n, y in enumerate(Y))]
ASKED = {
    "a mark": text_file(THOUSANDS),
    "a comma": text_file([cell.replace(".", ",") for cell in THOUSANDS], "\t"),
    "day order": text_file(DAYS, ","),
    "a code": text_file([999, 999, *range(22)]),
    "a code beside a sure one": text_file([999, 999, -999, -999, *range(20)]),
    "units": text_file([f"{n + 1} {('kW', 'hp')[n % 2]}" for n in range(24)]),
    "fractions": text_file([0.2, 0.3, *(f"{n + 1}%" for n in range(22))]),
    "words": text_file([*["<0.5"] * 8, *range(1, 17)]),
    "a total": b"x,y\nShell,380\nBP,240\nEni,130\nTotal,900\n",
    "formulas": by_xlsxwriter(FORMULAS),
}


@pytest.mark.parametrize("case", ASKED)
def test_any_answer_can_be_changed_to_any_other(case):
    [question] = read(ASKED[case]).questions
    tables = [read(ASKED[case], answer.applied_to(Reading())) for answer in question.answers]
    for given, wanted in itertools.permutations(tables, 2):
        guesses = [guess for guess in given.guesses if guess.column == question.column]
        values = {guess: [value for _, value in guess.alternatives] or [0, 1] for guess in guesses}
        readings = [guess.override(given.reading, value) for guess in guesses for value in values[guess]]
        others = (given.reread(each) for each in readings if each.header_row is None)
        assert any(other.frame.equals(wanted.frame) and not other.questions for other in others)


ANSWERED = [
    *(
        (content, answer.applied_to(Reading()))
        for content in ASKED.values()
        for answer in read(content).questions[0].answers
    ),
    *((save(THOUSANDS), Reading(decimal=",")) for save in (text_file, workbook, parquet)),
    *((save(DAYS), Reading(day_first=True)) for save in (text_file, workbook, parquet)),
    (workbook([1500, *THOUSANDS[1:]]), Reading(decimal=",")),
    (workbook([pd.Timestamp("2024-01-03").to_pydatetime(), *DAYS[1:]]), Reading(day_first=True)),
    (parquet(THOUSANDS, "category"), Reading(decimal=",", kinds=(("x", "number"),))),
    (text_file([f"{day} 10:00:00+01:00" for day in DAYS]), Reading(day_first=True)),
    (text_file([f"31.01.{n + 10}" for n in range(24)]), Reading(first_year=1900)),
    (text_file([f"3:{n + 10}" for n in range(24)]), Reading(minutes_first=True)),
    (text_file([f"{n + 1:04}" for n in range(24)]), Reading(kinds=(("x", "number"),))),
    (workbook(range(24)), Reading(missing_codes=(7,)).with_column("x", scale=100)),
    (parquet([n / 10 for n in range(24)], "float32"), Reading()),
]


@pytest.mark.parametrize("ending", WRITERS)
@pytest.mark.parametrize("case", range(len(ANSWERED)))
def test_the_cleaned_table_read_again_gives_the_numbers_that_the_model_used(case, ending):
    table = read(*ANSWERED[case])
    cleaned = cleaned_table(mlr.Study(table, "y").prepared)
    used = table.frame.x.loc[cleaned.index]
    back = read(WRITERS[ending](cleaned), find_missing_codes=False, footer_rows=0)
    if table.kinds["x"] in ("number", "date"):
        assert back.kinds["x"] == table.kinds["x"]
        np.testing.assert_array_equal(numbers_of(back.frame.x), numbers_of(used))
    else:
        assert back.as_typed().x.tolist() == used.tolist()


def as_ods(rows):
    def cell(value):
        if not isinstance(value, str):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        if value.startswith("="):
            return f'<table:table-cell table:formula="of:{value}"/>'
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    sheet = f'<office:spreadsheet><table:table table:name="One">{body}</table:table></office:spreadsheet>'
    start = f"<office:document-content {' '.join(spaces)}><office:body>"
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"{start}{sheet}</office:body></office:document-content>")
    return stream.getvalue()


@pytest.mark.parametrize("save", [by_xlsxwriter, by_openpyxl, as_ods])
def test_formulas_that_were_never_calculated_are_no_numbers(save):
    content = save([*FORMULAS, ["Total", "=SUM(B2:B25)"]])
    with pytest.raises(
        OverridableError, match=r"“x” holds formulas that were never calculated, in rows 1, 5.*blank_formulas"
    ):
        mlr.Study(read(content), "y").fit()
    table = read(content, blank_formulas=True)
    assert mlr.Study(table, "y").model.n == 18 and len(table.frame) == 24
    assert [question.column for question in read(content).questions] == ["x"]


def test_a_formula_whose_result_is_zero_is_a_number():
    import xlsxwriter

    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for row in range(3):
            sheet.write_number(row + 1, 0, row)
            sheet.write_formula(row + 1, 1, f"=2*A{row + 2}", None, 2 * row)
    table = read(stream.getvalue())
    assert table.frame.y.tolist() == [0, 2, 4] and not table.questions


BLENDS = text_file(["05-10-15", "12-06-18", "10-10-20"] * 8, ",")


@pytest.mark.parametrize("choices", [{"target": "y", "categorical": ["x"]}, {"formula": "y ~ C(x)"}])
def test_a_category_on_request_though_it_looks_like_dates(choices, tmp_path):
    mlr.save_model(mlr.Study(read(BLENDS), **choices).model, path := tmp_path / "m.json")
    predicted = mlr.load_model(path).predict({"x": "12-06-18"}).predicted
    assert predicted.tolist() == pytest.approx([np.mean(Y[1::3])])


def test_a_category_on_request_in_a_project():
    content = pd.read_csv(io.BytesIO(BLENDS)).assign(z=np.arange(24) % 5).to_csv(index=False).encode()
    opened = with_typed(OpenProject().with_file(File(name="t.csv", data=content)).with_target("y"), "y ~ z + C(x)")
    assert opened.kinds["x"] == "category" and sorted(opened.model.terms) == ["x", "z"]
