"""A large regular file takes a shortcut, which must give the same table."""

import pandas as pd
import pytest

from mlr_core.errors import ReadError
from mlr_core.reading import files, read
from mlr_core.reading.formats import text
from tests.reading import saved

LONG = b"1.5,2,a\n" * 300
CONTENTS = {way: save for way, save in saved.WAYS.items() if not way.startswith(("xls", "SPSS", "Stata", "Parquet"))}
CONTENTS |= {
    name: lambda end=end: b"x,n,s\n" + LONG + end
    for name, end in {
        "blanks": b",,b\n\n2,3,c\n",
        "a last cell blank": b'1,2,"b,c"\n1,2,\n',
        "late words": b"inf,nan,b\n",
        "late infinity": b"inf,1,b\n",
        "a late short row": b"7\n1,2,b\n",
        "a late line break": b'1,2,"b\nc"\n',
        "a late code": b"-999,2,b\n-999,2,b\n",
        "a total": b"450,600,Total\n",
    }.items()
}
CONTENTS["a late thousands point"] = lambda: b"x;y\n" + b"1,5;2\n" * 300 + b"2,5;1.200\n"
CONTENTS["a title of two lines"] = lambda: b'"Shops\nin 2024"\nx,n,s\n' + LONG


@pytest.fixture
def as_large(monkeypatch):
    def switch():
        monkeypatch.setattr(files, "_LARGE_BYTES", 0)
        monkeypatch.setattr(text, "_FIRST_PIECE", 64)

    return switch


@pytest.mark.parametrize("way", CONTENTS)
def test_the_same_table_either_way(way, as_large):
    general = read(content := CONTENTS[way]())
    as_large()
    fast = read(content)
    pd.testing.assert_frame_equal(fast.frame, general.frame, check_exact=True)
    assert (fast.notes, fast.guesses, fast.settled) == (general.notes, general.guesses, general.settled)


def test_a_regular_file_takes_it_and_keeps_its_cells_within_reach(as_large, monkeypatch):
    as_large()
    with monkeypatch.context() as patch:
        patch.delattr(files, "stacked")
        table = read(b"id,x\n" + b"007,0.30000000000000004\n008,1.10\n" * 200)
    assert table.frame.loc[1].tolist() == ["007", 0.1 + 0.2] and table.as_typed().loc[2, "x"] == "1.10"


@pytest.mark.parametrize("end", [b'1,2,"b\n2,3,c\n3,4,"d\n', b"1,2,b,c\n2,3,d\n"])
def test_it_does_not_pass_over_a_broken_row(as_large, end):
    as_large()
    with pytest.raises(ReadError, match="line 302"):
        read(b"x,n,s\n" + LONG + end)
