"""A large clean file takes a path of its own, which must give the same table."""

import pandas as pd
import pytest

from mlr_core.errors import ReadError
from mlr_core.reading import clean, files, read, sources
from tests.reading import saved

CONTENTS = {way: save for way, save in saved.WAYS.items() if not way.startswith(("xls", "SPSS", "Stata", "Parquet"))}
CONTENTS |= {
    "NA": lambda: b"r,x,y\nEU,1.5,NA\nNA,NA,2\n,2.5,3\nEU,4,5\nUS,5,6\nUS,5,6\n",
    "blanks": lambda: b"r,x,y\nEU,1.5,\n,,\nEU,,2\nUS,4,5\n",
    "late words": lambda: b"x,y\n" + b"1.5,2\n" * 300 + b"inf,nan\n1,2\n",
    "a late nan": lambda: b"x,y\n" + b"1.5,2\n" * 300 + b"NaN,True\n1,2\n",
    "a late short row": lambda: b"x,y\n" + b"1.5,2\n" * 300 + b"7\n1,2\n",
    "a late thousands point": lambda: b"x;y\n" + b"1,5;2\n" * 300 + b"2,5;1.200\n",
}


@pytest.mark.parametrize("way", CONTENTS)
def test_the_same_table_either_way(way, monkeypatch):
    general = read(content := CONTENTS[way]())
    monkeypatch.setattr(clean, "LARGE_BYTES", 0)
    fast = read(content)
    pd.testing.assert_frame_equal(fast.frame, general.frame, check_exact=True)
    assert (fast.notes, fast.guesses, fast.settled) == (general.notes, general.guesses, general.settled)


@pytest.fixture
def large(tmp_path, monkeypatch):
    """Long enough for pandas to read it in parallel."""
    monkeypatch.setattr(sources, "HELD_BYTES", 0)

    def write(end):
        (path := tmp_path / "large.csv").write_bytes(b"x,s\n" + b"0.30000000000000004,a\n" * 300_000 + end)
        return path

    return write


def test_a_large_clean_file_takes_it_and_is_exact(large, monkeypatch):
    monkeypatch.delattr(files.TextFile, "pieces")
    assert read(large(b'0.30000000000000004,"a,b"\r\n\r\n')).frame["x"].eq(0.1 + 0.2).all()


@pytest.mark.parametrize("end", [b'1,"b\n2,c\n3,"d\n', b"1,b,c\n2,d\n"])
def test_it_does_not_pass_over_a_broken_row(large, end):
    with pytest.raises(ReadError, match="line 300002"):
        read(large(end))


def test_nor_over_a_late_accent_in_another_encoding(large):
    assert read(large("1,Zürich\n".encode("cp1252"))).frame["s"].iloc[-1] == "Zürich"
