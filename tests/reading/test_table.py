"""DataFrames, digests, and what scoring needs from a Table."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from mlr_core.base.errors import ReadError
from mlr_core.choices.recipe import Reading
from mlr_core.reading import Table, files, read, sources


@pytest.mark.parametrize(
    ("column", "kind", "expected"),
    [
        (pd.Series([True, False, True]), "category", ["True", "False", "True"]),
        (pd.Series([True, None, False], dtype="boolean"), "category", ["True", None, "False"]),
        (pd.Series([1, None, 3], dtype="Int64"), "number", [1, None, 3]),
        (pd.Series([1.5, None, np.inf], dtype=pd.ArrowDtype(pa.float64())), "number", [1.5, None, None]),
        (pd.Series([1, 2.5, None], dtype=object), "number", [1, 2.5, None]),
        (pd.Series([1.234, "2,5", "?"], dtype=object), "number", [1.234, 2.5, None]),
        (pd.Series([Decimal("0.1"), None, Decimal("2.3")]), "number", [0.1, None, 2.3]),
        (pd.Series([1, "a", "a"], dtype=object), "category", ["1", "a", "a"]),
        (pd.Series(["$1", "$2.50", None]), "number", [1, 2.5, None]),
        (pd.Series(["4", "6"] * 4), "category", ["4", "6"] * 4),
        (pd.Series([4, 6, None], dtype="category"), "category", ["4", "6", None]),
        (pd.cut(pd.Series([1, 3]), [0, 2, 4]), "category", ["(0, 2]", "(2, 4]"]),
        (pd.Series([datetime.date(2024, 1, 31), None]), "date", [pd.Timestamp("2024-01-31"), None]),
        (pd.Series([pd.Timestamp("2024-01-31 23:00", tz="Asia/Tokyo")]), "date", [pd.Timestamp("2024-01-31 23:00")]),
        (pd.Series(pd.period_range("2024-01", periods=1, freq="M")), "date", [pd.Timestamp("2024-01-01")]),
        (pd.Series([[1], [2]]), "text", ["[1]", "[2]"]),
    ],
)
def test_columns_of_a_dataframe(column, kind, expected):
    table = Table.from_frame(pd.DataFrame({"x": column}))
    assert table.kinds == {"x": kind}
    assert [None if pd.isna(value) else value for value in table.frame["x"]] == expected
    assert kind != "number" or isinstance(table.frame["x"].dtype, np.dtype)


def test_an_ordered_category_keeps_its_order_through_parquet_too():
    frame = pd.DataFrame(
        {"x": pd.Categorical(["high", "low"], ["low", "high"], ordered=True), "y": [1, np.inf]}, [7, 3]
    )
    for table in (Table.from_frame(frame), read(frame.to_parquet())):
        assert list(table.frame) == ["x", "y"]
        assert table.frame["x"].cat.ordered
        assert list(table.frame["x"].cat.categories) == ["low", "high"]
    assert table.frame["y"].isna().tolist() == [False, True]


def test_a_float_frame_is_shared_and_safe_from_later_edits():
    frame = pd.DataFrame(np.full((5, 3), -999.0), index=list("abcde"), columns=[0, 0, ("a", 1)])
    table = Table.from_frame(frame)
    assert list(table.frame) == ["0", "0 (2)", "a 1"]
    assert list(table.frame.index) == [1, 2, 3, 4, 5]
    assert np.shares_memory(table.frame.to_numpy(), frame.to_numpy())
    frame.iloc[0, 0] = 1
    assert table.frame.iloc[0, 0] == -999


def test_the_digest_follows_cells_and_rows_but_not_names_or_kinds():
    content, reading = b"x,y\n1,2\n3,4\n", Reading().with_column("x", missing_codes=(1,))
    digest = read(content, reading).digest
    assert read(content, reading.with_rename("x", "z").with_kind("y", "category")).digest == digest
    others = [read(content), read(content + b"5,6\n", reading), read(content, reading, footer_rows=1)]
    assert len({digest, *(table.digest for table in others)}) == 4


def test_cells_as_typed_line_up_with_the_rows():
    table = read(b'Title\n\nid,price\n00123,"$1,200"\n\n00124,\n00125,soon\n', kinds=(("price", "number"),))
    assert table.as_typed().fillna("").to_numpy().tolist() == [["00123", "$1,200"], ["00124", ""], ["00125", "soon"]]
    assert table.take(np.array([2, 0])).as_typed()["id"].to_dict() == {3: "00125", 1: "00123"}


def test_cells_as_typed_never_come_from_a_changed_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "HELD_BYTES", 0)
    monkeypatch.setattr(files, "_REPARSE_ABOVE_BYTES", 0)
    (path := tmp_path / "t.csv").write_text("x,y\n01,2\n")
    table = read(path)
    assert table.as_typed().loc[1, "x"] == "01"
    path.write_text("x,y\n003,2\n")
    with pytest.raises(ReadError, match="changed"):
        table.as_typed()


def test_a_small_file_is_read_as_the_training_file_was():
    rows = "".join(f"{n},5;{n}.100;31/01/2024;{-999 if n < 3 else n};{['NA', 'EU'][n % 2]}\n" for n in range(1, 9))
    settled = read(f"size;rent;day;age;region\n{rows}".encode(), renames=(("age", "years"),)).settled
    settled = Reading.model_validate_json(settled.model_dump_json())
    new = read(b"Rent \tday\tage\tregion\n1.250\t01/02/2024\t-999\tNA\n", settled)
    assert new.frame.loc[1].drop("years").tolist() == [1250, pd.Timestamp("2024-02-01"), "NA"]
    assert new.unreadable["years"].to_dict() == {1: "-999"}
    assert read(b"size,rent\n2.5,1.250\n", settled).frame.loc[1].tolist() == [2.5, 1.25]


def test_a_new_files_separator_outranks_a_borrowed_decimal_mark():
    assert read(b"x;y\n27,125;1\n", read(b"x,y\n1.5,2\n").settled).frame.loc[1, "x"] == 27.125
    assert read(b"x,y\n1.234,1\n", read(b"x;y\n1,5;2\n").settled).frame.loc[1, "x"] == 1.234
    assert read(b"x;y\n1,234;1\n", read(b"x;y\n1,200.5;2\n").settled).frame.loc[1, "x"] == 1234


def test_columns_that_scoring_does_not_use_stay_text():
    table = read(b"a\tb\n1\t1,234\n", renames=(("a", "x"),), kinds=(("x", "number"),), rest_as_text=True)
    assert (table.kinds, table.notes, table.names_in_file) == ({"x": "number", "b": "text"}, (), ("a", "b"))


def test_a_download_reads_back_without_its_guards():
    assert read(b"'=a,y\n'=1+1,1\n'tis,2\n").frame["=a"].tolist() == ["=1+1", "'tis"]
