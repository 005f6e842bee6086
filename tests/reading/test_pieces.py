"""A long file is parsed a piece at a time, which must give the table that one piece does."""

import pandas as pd
import pytest

from mlr_core import progress
from mlr_core.errors import ReadError
from mlr_core.reading import files, read
from mlr_core.reading.formats import text

LONG = b"1.5,2,a\n" * 300
ENDS = {
    "blanks": b",,b\n\n2,3,c\n",
    "a last cell blank": b'1,2,"b,c"\n1,2,\n',
    "late words": b"inf,nan,b\n",
    "a late short row": b"7\n1,2,b\n",
    "line breaks in cells": b'1,2,"b\nc\nd"\n' * 300,
    "a late accent": "1,2,Zürich\n".encode() * 300,
    "a total": b"450,600,Total\n",
}


@pytest.fixture
def in_pieces(monkeypatch):
    def switch():
        monkeypatch.setattr(files, "_LARGE_BYTES", 0)
        monkeypatch.setattr(text, "_PIECE_BYTES", 501)

    return switch


@pytest.mark.parametrize("end", ENDS)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_the_same_table_either_way(end, encoding, line_end, in_pieces):
    whole = read(content := (b"x,n,s\n" + LONG + ENDS[end]).decode().replace("\n", line_end).encode(encoding))
    in_pieces()
    pieced = read(content)
    pd.testing.assert_frame_equal(pieced.frame, whole.frame, check_exact=True)
    pd.testing.assert_frame_equal(pieced.as_typed(), whole.as_typed())
    assert (pieced.notes, pieced.guesses, pieced.settled) == (whole.notes, whole.guesses, whole.settled)


def test_line_breaks_in_cells_where_threads_share_a_piece_out():
    table = read(b"s,x\n" + b'"a\n1,2\nb",3\n' * 200_000)
    assert len(table.frame) == 200_000 and set(table.frame.s) == {"a\n1,2\nb"}


@pytest.mark.parametrize("rows", range(12, 17))
def test_a_single_line_break_in_a_cell_just_where_threads_part(monkeypatch, rows):
    monkeypatch.setattr(text, "_THREAD_BYTES", 64)
    table = read(b"x,s\n" + b"1,a\n" * rows + b'2,"b\n3,c"\n' + b"1,a\n" * 30)
    assert len(table.frame) == rows + 31 and table.frame.s[rows + 1] == "b\n3,c"


@pytest.mark.parametrize("end", [b'1,2,"b\n2,3,c\n3,4,"d\n', b"1,2,b,c\n2,3,d\n"])
def test_a_broken_row_is_not_passed_over(in_pieces, end):
    in_pieces()
    with pytest.raises(ReadError, match="line 302"):
        read(b"x,n,s\n" + LONG + end)


def test_cancelling_stops_the_reading_and_leaves_nothing_behind(in_pieces):
    def cancel(share, _):
        if share > 0.4:
            raise KeyboardInterrupt

    in_pieces()
    with pytest.raises(KeyboardInterrupt), progress.watched(cancel):
        read(b"x,n,s\n" + LONG)
    assert len(read(b"x,n,s\n" + LONG).frame) == 300


def test_reading_reports_its_progress(in_pieces):
    in_pieces()
    shares = []
    with progress.watched(lambda share, _: shares.append(share)):
        read(b"x,n,s\n" + LONG)
    assert shares == sorted(shares) and shares[0] < 0.3 and shares[-1] == 1
