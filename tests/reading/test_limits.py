"""Input past a limit is refused before the memory is spent."""

import io
import subprocess
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mlr_core.base import limits
from mlr_core.base.errors import LimitError
from mlr_core.reading import Table, read
from tests.reading import saved

UNDER_A_CAP = """
import resource, sys
from mlr_core.base.errors import LimitError
from mlr_core.reading import read
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read(path)
    except LimitError as error:
        print(error)
"""


def far_cell(row, column):
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write(row, column, 1)
    return out.getvalue()


def zip_bomb():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" ")
        archive.filelist[0].file_size = limits.MAX_UNPACKED_BYTES + 1
    return out.getvalue()


def repeated_string():
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 100_000, pa.int32()), ["a" * 100_000])
    pq.write_table(pa.table({"x": column}), out := io.BytesIO(), store_schema=False)
    return out.getvalue()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory cap")
def test_each_limit_refuses_under_a_memory_cap(tmp_path):
    files = {
        "unpacks to more": zip_bomb(),
        "30,000,000 cells": far_cell(1_048_575, 16_383),
        "16,384 columns": far_cell(1, 16_383),
        "1,000,000 columns": b"a," * 999_999 + b"a\n" + b"1," * 999_999 + b"1\n",
        "longer than the limit": b"x" * (2 * limits.MAX_LINE_BYTES),
        "more memory": repeated_string(),
        "Padding": ",".join(f"c{n}" for n in range(5000)).encode() + b"\n1,2" * 100_000,
        "larger than the limit of 2 GB": b"x,y\n",
    }
    paths = [tmp_path / str(number) for number in range(len(files))]
    for path, content in zip(paths, files.values(), strict=True):
        path.write_bytes(content)
    with paths[-1].open("ab") as sparse:
        sparse.truncate(limits.MAX_FILE_BYTES + 1)
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for words, refusal in zip(files, done.stdout.splitlines(), strict=True):
        assert words in refusal


@pytest.mark.parametrize("way", ["semicolons", "Parquet", "SPSS"])
@pytest.mark.parametrize(("limit", "words"), [("MAX_COLUMNS", "7 columns"), ("MAX_TABLE_BYTES", "memory")])
def test_the_limits_hold_for_every_format(monkeypatch, way, limit, words):
    monkeypatch.setattr(limits, limit, 6)
    with pytest.raises(LimitError, match=words):
        read(saved.WAYS[way]())


def test_a_dataframe_has_the_column_limit_too(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 1)
    with pytest.raises(LimitError, match="2 columns"):
        Table.from_frame(pd.DataFrame({"x": [1], "y": [2]}))
