import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.exports import tables

NUMBERS = pd.DataFrame(
    {"x": [0.1 + 0.2, 1 / 3, -1.2345678901234567e-300, 1.7976931348623157e308, np.nan], "n": range(5)}
)
TEXT = ["=1+1", "@SUM(A1)", "{=1+1}", "https://example.org", 'a "b",\nc', "<r>&</r>", "007"]


def sheet_of(data):
    return openpyxl.load_workbook(io.BytesIO(data)).active


def test_csv_keeps_every_digit():
    back = pd.read_csv(io.BytesIO(tables.csv_bytes(NUMBERS)))
    pd.testing.assert_frame_equal(back, NUMBERS, check_exact=True)


def test_workbook_keeps_every_digit():
    cells = [cell.value for cell in sheet_of(tables.xlsx_bytes(NUMBERS))["A"]]
    assert cells == ["x", *NUMBERS.x[:4], None]


@pytest.mark.parametrize("dtype", ["str", "category", "object"])
def test_csv_disarms_formulas_in_cells_and_names(dtype):
    frame = pd.DataFrame({"=a": pd.Series(["=1+1", "-2", None], dtype=dtype), "b": [-1.0, 12345678901234.0, None]})
    assert tables.csv_bytes(frame).decode().splitlines() == ['"\'=a","b"', '"\'=1+1",-1', '"-2",12345678901234', ","]


def test_workbook_keeps_text_as_typed():
    cells = sheet_of(tables.xlsx_bytes(pd.DataFrame({"=a": TEXT})))["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(t, "s", None) for t in ["=a", *TEXT]]


def test_dates_are_no_longer_than_they_need_be():
    frame = pd.DataFrame({"day": ["2024-02-29", "1850-01-01"], "at": ["2024-02-29 13:05", None]}).apply(pd.to_datetime)
    assert tables.csv_bytes(frame).decode().splitlines()[1:] == ["2024-02-29,2024-02-29 13:05:00", "1850-01-01,"]
    sheet = sheet_of(tables.xlsx_bytes(frame))
    assert (sheet["B2"].value, sheet["A3"].value[:10]) == (frame["at"][0], "1850-01-01")


def test_only_a_file_with_accents_gets_a_byte_order_mark():
    assert tables.csv_bytes(pd.DataFrame({"a": ["é"]})).startswith(b"\xef\xbb\xbf")
    assert tables.csv_bytes(pd.DataFrame({"a": ["e"]})).startswith(b'"a"')


@pytest.mark.parametrize("column", [np.zeros(tables.SHEET_ROWS + 1), ["x" * (tables.CELL_CHARACTERS + 1)]])
def test_what_a_sheet_cannot_hold_is_refused_not_cut(column):
    with pytest.raises(LimitError, match="CSV"):
        tables.xlsx_bytes(pd.DataFrame({"a": column}))


def test_the_ending_picks_the_format():
    assert tables.writer_for("OUT.XLSX") is tables.xlsx_bytes
    with pytest.raises(ChoiceError, match=r"\.csv, \.xlsx or \.parquet"):
        tables.writer_for("out.sav")
