import pandas as pd
import pytest

from mlr_core.base import limits
from mlr_core.base.errors import ReadError
from mlr_core.choices.recipe import Reading
from mlr_core.reading import read, read_blocks
from tests.reading import saved


@pytest.fixture
def blocks(tmp_path):
    def in_blocks(content, size=200):
        (path := tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_blocks(path, rows_per_block=size))

    return in_blocks


def joined(tables):
    return pd.concat([table.frame.astype(object) for table in tables])


@pytest.mark.parametrize("way", ["thousands points", "a total and remarks", "blank rows", "aligned", "Parquet", "xlsx"])
def test_blocks_add_up_to_the_whole(blocks, way):
    content = saved.WAYS[way]()
    tables = blocks(content, 5)
    pd.testing.assert_frame_equal(joined(tables), joined([read(content)]), check_index_type=False)
    assert all(table.kinds == tables[0].kinds for table in tables)


def test_a_long_file_keeps_its_formats_and_row_numbers(blocks, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    early, late = "Paris;1.200,5;007\nLyon;2;-999\n" * 150, "PARIS;1.200;8\n" * 700
    tables = blocks("city;rent;n\n" + early + late + "Total;1.020.375;\n" + ";;\n" * 500)
    assert [len(table.frame) for table in tables] == [200] * 5
    assert joined(tables).loc[1000].tolist() == ["PARIS", 1200, 8]
    assert tables[1].as_typed().loc[201, "n"] == "007"


@pytest.mark.parametrize(
    ("early", "late", "words"),
    [
        ("1.5", "2,5", "decimal mark"),
        ("01/31/2024", "31/01/2024", "day and month"),
        ("1", "big", "From row 401 on, “x” holds words"),
        ("", "big", "holds words"),
    ],
)
def test_a_later_block_that_contradicts_the_first_is_refused(blocks, early, late, words):
    with pytest.raises(ReadError, match=words):
        blocks("x\ty\n" + f"{early}\t1\n" * 400 + f"{late}\t2\n" * 400)


def test_a_code_that_an_earlier_block_kept_as_a_number_is_refused(blocks):
    with pytest.raises(ReadError, match="to be a code"):
        blocks("x,y\n-999,1\n-900,1\n" + "5,1\n6,2\n" * 200 + "-999,1\n7,1\n" * 9)


def test_a_file_without_rows(blocks):
    with pytest.raises(ReadError, match="no rows"):
        blocks("x,y\n")


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("area\n90\n\n\n100\n\n", [1, 4]),
        ("a,b\n1,2\n,\n \n3,4\n\nSource: x\n", [1, 4]),
        ("a\n" + "1\n\n" * 4, [1, 2, 3, 4]),
    ],
)
def test_blank_rows_can_be_kept_so_that_results_line_up(tmp_path, content, rows):
    (path := tmp_path / "t.csv").write_text(content)
    reading = Reading(keep_blank_rows=True)
    for frame in (read(path, reading).frame, joined(read_blocks(path, reading, 2))):
        assert (list(frame.dropna().index), len(frame)) == (rows, rows[-1])


@pytest.mark.parametrize("rows", range(196, 202))
def test_a_second_table_is_found_wherever_a_block_ends(blocks, rows):
    first = "".join(f"{n % 7},{n % 5}.5\n" for n in range(rows))
    tables = blocks(f"x,y\n{first}\nAnnual figures\nx,y\n" + "90,80.5\n" * 300)
    assert len(joined(tables)) == rows and any("second table" in note for table in tables for note in table.notes)
