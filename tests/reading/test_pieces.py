"""A long file is parsed a piece at a time or by a shortcut, which must give the table that one piece does."""

import pandas as pd
import pytest

from mlr_core import progress
from mlr_core.base.errors import ReadError
from mlr_core.reading import files, read
from mlr_core.reading.formats import text
from tests.reading import saved

LONG = b"1.5,2,a\n" * 300
ENDS = {
    "blanks": b",,b\n\n2,3,c\n",
    "a last cell blank": b'1,2,"b,c"\n1,2,\n',
    "late words": b"inf,nan,b\n",
    "a late short row": b"7\n1,2,b\n",
    "line breaks in cells": b'1,2,"b\nc\nd"\n' * 300,
    "a late accent": "1,2,Zürich\n".encode() * 300,
    "a total": b"450,600,Total\n",
    "late infinity": b"inf,1,b\n",
    "a late code": b"-999,2,b\n-999,2,b\n",
    "a late padded quote": b'1,2, "b"\n',
    "late zero bytes": b"1,2,b\n\0\0\0",
    "the names again": b"x,n,s\n1,2,b\n",
    "a remark": b"\nSource: a survey\n",
}


@pytest.fixture(params=[range(0), range(2**30)], ids=["in pieces", "by the shortcut"])
def in_pieces(monkeypatch, request):
    def switch():
        monkeypatch.setattr(files, "_REPARSE_ABOVE_BYTES", 0)
        monkeypatch.setattr(files, "_SHORTCUT_BYTES", request.param)
        monkeypatch.setattr(text, "_PIECE_BYTES", 501)

    return switch


@pytest.mark.parametrize("end", ENDS)
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8", "\r"), ("cp1252", "\n"), ("utf-16-le", "\n")],
)
def test_the_same_table_either_way(end, encoding, line_end, in_pieces):
    whole = read(content := (b"x,n,s\n" + LONG + ENDS[end]).decode().replace("\n", line_end).encode(encoding))
    in_pieces()
    pieced = read(content)
    pd.testing.assert_frame_equal(pieced.frame, whole.frame, check_exact=True)
    pd.testing.assert_frame_equal(pieced.as_typed(), whole.as_typed())
    assert (pieced.notes, pieced.settled) == (whole.notes, whole.settled)
    assert [each for each in pieced.guesses if each.field != "encoding"] == [
        each for each in whole.guesses if each.field != "encoding"
    ]


WAYS = {way: save for way, save in saved.WAYS.items() if not way.startswith(("xls", "SPSS", "Stata", "Parquet"))}
WAYS["a late thousands point"] = lambda: b"x;y\n" + b"1,5;2\n" * 300 + b"2,5;1.200\n"
WAYS["a title of two lines"] = lambda: b'"Shops\nin 2024"\nx,n,s\n' + LONG


@pytest.mark.parametrize("way", WAYS)
def test_the_shortcut_gives_the_same_table_however_it_was_saved(way, monkeypatch):
    general = read(content := WAYS[way]())
    monkeypatch.setattr(files, "_SHORTCUT_BYTES", range(2**30))
    fast = read(content)
    pd.testing.assert_frame_equal(fast.frame, general.frame, check_exact=True)
    assert (fast.notes, fast.guesses, fast.settled) == (general.notes, general.guesses, general.settled)


@pytest.mark.parametrize("in_pieces", [range(2**30)], indirect=True)
def test_a_regular_file_takes_the_shortcut_and_keeps_its_cells_within_reach(in_pieces):
    in_pieces()
    shares = []
    with progress.watched(lambda share, _: shares.append(share)):
        table = read(b"id,x\n" + b"007,0.30000000000000004\n008,1.10\n" * 200)
    assert set(shares) == {1}
    assert table.frame.loc[1].tolist() == ["007", 0.1 + 0.2] and table.as_typed().loc[2, "x"] == "1.10"


@pytest.mark.parametrize("rows", range(12, 17))
def test_a_single_line_break_in_a_cell_just_where_pieces_part(monkeypatch, rows):
    monkeypatch.setattr(text, "_PIECE_BYTES", 64)
    table = read(b"x,s\n" + b"1,a\n" * rows + b'2,"b\n3,c"\n' + b"1,a\n" * 30)
    assert len(table.frame) == rows + 31 and table.frame.s[rows + 1] == "b\n3,c"


@pytest.mark.parametrize("end", [b'1,2,"b\n2,3,c\n3,4,"d\n', b"1,2,b,c\n2,3,d\n"])
def test_a_broken_row_is_not_passed_over(in_pieces, end):
    in_pieces()
    with pytest.raises(ReadError, match="line 302"):
        read(b"x,n,s\n" + LONG + end)


@pytest.mark.parametrize("in_pieces", [range(0)], indirect=True)
def test_cancelling_stops_the_reading_and_leaves_nothing_behind(in_pieces):
    def cancel(share, _):
        if share > 0.4:
            raise KeyboardInterrupt

    in_pieces()
    with pytest.raises(KeyboardInterrupt), progress.watched(cancel):
        read(b"x,n,s\n" + LONG)
    assert len(read(b"x,n,s\n" + LONG).frame) == 300


@pytest.mark.parametrize("in_pieces", [range(0)], indirect=True)
def test_reading_reports_its_progress(in_pieces):
    in_pieces()
    shares = []
    with progress.watched(lambda share, _: shares.append(share)):
        read(b"x,n,s\n" + LONG)
    assert shares == sorted(shares) and shares[0] < 0.3 and shares[-1] == 1
