"""What workbooks, Parquet files and statistics packages know beyond their cells' values."""

import datetime
import io
import subprocess

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import mlr_core as mlr
from mlr_core.choices.recipe import Reading
from mlr_core.reading import read
from mlr_core.reading.sources import format_of
from tests.reading import saved


def report(**options):
    """Merged groups, percentages, day counts, times, and a filter that hides two rows."""
    with xlsxwriter.Workbook(out := io.BytesIO(), options) as book:
        sheet = book.add_worksheet()
        style = {code: book.add_format({"num_format": code}) for code in ("0.0%", "[h]:mm", "yyyy-mm-dd")}
        sheet.merge_range(0, 0, 0, 4, "Shops")
        sheet.write_row(1, 0, ["region", "margin", "date", "open", "sold"])
        for at, name in enumerate(["North", "South"]):
            sheet.merge_range(2 + 3 * at, 0, 4 + 3 * at, 0, name)
        sheet.write_column(2, 1, [0.15, 0.07, 0.025, 0.3, 0.01, 0.2], style["0.0%"])
        sheet.write_column(2, 2, [45322 - 1462 * len(options)] * 6)
        sheet.write_column(2, 3, [0.25, 1.5] * 3, style["[h]:mm"])
        sheet.write_column(2, 4, [datetime.date(2024, 1, 31)] * 6, style["yyyy-mm-dd"])
        sheet.autofilter(1, 0, 7, 4)
        for row in (3, 6):
            sheet.set_row(row, options={"hidden": True})
    return out.getvalue()


def check_report(content):
    table = read(content)
    assert table.frame.to_dict("list") == {
        "region": ["North"] * 3 + ["South"] * 3,
        "margin": [15, 7, 2.5, 30, 1, 20],
        "date": [pd.Timestamp("2024-01-31")] * 6,
        "open": [21_600, 129_600] * 3,
        "sold": [pd.Timestamp("2024-01-31")] * 6,
    }
    assert any(note.code == "hidden_rows" and "2 rows" in note for note in table.notes)


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
def test_a_sheet_is_read_as_it_looks(options):
    check_report(report(**options))


@pytest.mark.slow
@pytest.mark.needs("soffice")
@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_so_are_the_other_kinds_of_workbook(tmp_path, ending, options):
    (tmp_path / "t.xlsx").write_bytes(report(**options))
    command = [
        "soffice",
        f"-env:UserInstallation={tmp_path.as_uri()}/user",
        "--headless",
        "--convert-to",
        ending,
        "t.xlsx",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    check_report((tmp_path / f"t.{ending}").read_bytes())


def test_percentages_in_an_old_workbook():
    import xlwt

    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    for row, cell in enumerate(["margin", 0.15, 0.07]):
        sheet.write(row, 0, cell, xlwt.easyxf(num_format_str="0%"))
    book.save(out := io.BytesIO())
    assert read(out.getvalue()).frame["margin"].tolist() == [15, 7]


def test_a_parquet_category_of_whole_numbers_stays_one():
    frame = pd.DataFrame({"kind": pd.Categorical([70, 10, 20, 10]), "wait": pd.to_timedelta([1, 2, None, 4], "min")})
    table = read(frame.to_parquet())
    assert list(table.frame["kind"].cat.categories) == ["10", "20", "70"]
    pq.write_table(pa.table({"kind": pa.array([70, 10, 20]).dictionary_encode()}), out := io.BytesIO())
    assert read(out.getvalue()).kinds == {"kind": "category"}
    assert table.frame["wait"].dropna().tolist() == [60, 120, 240]


LABELS = {1: "Never", 2: ".", 3: ".", 4: "Always", 9: "Refused"}
SCORES = pd.DataFrame({"score": [1.0, 2, 3, 4] * 3 + [9], "x": np.arange(13.0) % 5, "y": np.arange(13.0) ** 2})


@pytest.fixture(scope="module")
def survey():
    return read(saved.survey("sav", SCORES, variable_value_labels={"score": LABELS}, missing_ranges={"score": [9]}))


def test_codes_that_share_a_label_stay_apart(survey):
    assert list(survey.frame["score"].cat.categories) == ["Never", ". (2)", ". (3)", "Always"]
    assert "“Refused”" in mlr.Study(survey, "y").prepared.dropped_rows()[13]


def test_a_labelled_scale_can_be_the_target_or_a_slope(survey):
    plain = SCORES[:12]
    for formula, source in [
        ("score ~ x", survey),
        ("y ~ log(score)", survey),
        ("y ~ score", survey.reread(Reading().with_kind("score", "number"))),
    ]:
        expected = mlr.Study(plain, formula=formula).model.coefficients.estimate
        assert mlr.Study(source, formula=formula).model.coefficients.estimate.tolist() == pytest.approx(
            expected.tolist()
        )


def test_codes_and_labels_score_against_a_model_of_either(survey, tmp_path):
    (path := tmp_path / "new.csv").write_text("score,x\n1,1\nNever,1\n4.0,1\nAlways,1\n")
    for source in (survey, survey.reread(Reading().with_kind("score", "number"))):
        mlr.save_model(mlr.Study(source, formula="y ~ score").model, tmp_path / "m.json")
        found = mlr.load_model(tmp_path / "m.json").predict(path).predicted.tolist()
        assert found[0] == found[1] != found[2] == found[3]


def test_a_duration_of_over_a_day_does_not_wrap():
    content = saved.survey("sav", pd.DataFrame({"took": [90.0, 100_000]}), variable_format={"took": "TIME8"})
    assert read(content).frame["took"].tolist() == [90, 100_000]


def test_a_sas_file_is_known_by_its_start():
    assert format_of(bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")) == "sas"
