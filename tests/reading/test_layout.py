"""Headers, footers, separators and quotes; above all, real rows that only look like something else."""

import pytest

from mlr_core.base.errors import ReadError
from mlr_core.choices.recipe import Reading
from mlr_core.reading import OverridableError, preview, read
from tests.reading import saved


def cells(content, **overrides):
    frame = read(content.encode(), **overrides).frame
    return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2\n3,4\n5,7\n", ["Column 1", "Column 2"], 3),
        ("1,2,3\n4,5,7\n2,2,1\n3,1,4\n5,5,2\n2,1,1\n", ["Column 1", "Column 2", "Column 3"], 6),
        ("1950,3.5\n1951,3.7\n1952,4.1\n", ["Column 1", "Column 2"], 3),
        ("1.5,,,\n2.5,3,4,5\n3.5,4,5,7\n4.5,1,2,3\n", [f"Column {n}" for n in range(1, 5)], 4),
        ("ann,1.5,2\nbob,2.5,3\ncy,3,4\n", ["Column 1", "Column 2", "Column 3"], 3),
        ("name,x,y,z\nann,,,\nbob,1,2,3\ncy,2,3,5\n", ["name", "x", "y", "z"], 3),
        ("name,x,y\nann,absent,absent\nbob,1,2\ncy,2,3\ndi,4,4\n", ["name", "x", "y"], 4),
        ("name,x\nann,unknown\nbob,1\ncy,2\ndi,4\n", ["name", "x"], 4),
        (",kind,x\nann,big,unknown\nbob,big,1\ncy,small,2\ndi,small,4\n", ["(unnamed)", "kind", "x"], 4),
        ("name,x,y\n,-,-\nann,1,2\nbob,3,4\n", ["name", "x", "y"], 2),
        ("x,y\nNA,NA\n1,2\n3,4\n", ["x", "y"], 3),
        ("country,2019,2020\nA,1.5,2\nB,3,4.5\n", ["country", "2019", "2020"], 2),
        ("y,400,402,404\n1.5,.1,.2,.3\n2.5,.2,.3,.5\n", ["y", "400", "402", "404"], 2),
        ("0,1,2\n1.5,.1,.2\n2.5,.2,.3\n1,.5,.6\n7.5,.3,.2\n3.5,.1,.9\n4.5,.2,.8\n", ["0", "1", "2"], 6),
        (",y\n0,1.5\n1,2.5\n", ["(unnamed)", "y"], 2),
        ("Report,Sales\nRows,3\n\nshop,y\na,1\nb,2\nc,4\nd,5\n", ["shop", "y"], 4),
        ("x,y\n\n1,2\n3,4\n", ["x", "y"], 2),
        ("colour,size\nred,big\nblue,big\n", ["colour", "size"], 2),
        ("region\nNA\n", ["region"], 1),
        ("net sales\n100\n250\n", ["net sales"], 2),
        ("price\n1,5\n2,5\n3,25\n", ["price"], 3),
        ("city\nNew York\nSan Jose\n", ["city"], 2),
        ("# x y\n1 2\n3 4\n", ["x", "y"], 2),
        ("#,name,y\n1,a,2\n2,b,4\n", ["#", "name", "y"], 2),
        ("x    y\n---  ---\n1   2\n3   4\n", ["x", "y"], 2),
        ("a,a,a (2),,\n1,2,3,4,5\n", ["a", "a (3)", "a (2)", "(unnamed)", "(unnamed 2)"], 1),
        ('"net\nsales",y\n1,2\n', ["net sales", "y"], 1),
    ],
)
def test_where_the_table_starts(content, names, rows):
    header, *body = cells(content)
    assert (header, len(body)) == (names, rows)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("firm,y\nShell,380\nBP,240\nEni,130\nTotal,260\n", 4),
        ("x,y\n1,1\n2,4\n3,5\n", 3),
        ("x,y\n1,1\n2,4\n3,2\n6,9\n", 4),
        ("x,y\n1,0\n0,1\n0,0\n1,1\n", 4),
        ("name,x,y\nann,1,2\nbob,2,3\ncy,3,5\nzoe,,\n", 4),
        ("name,x,y\nann,1,2\nbob,2,3\ncy,3,5\nzoe\n", 4),
        ("name,x,y\nann,1,2\nbob,2,3\n\ncy,3,5\n", 3),
        ("x,y\n1,2\n2,3\n3,5\nNA,NA\n", 4),
        ("grade,y\nGood,1\nAverage,2\nPoor,3\nAverage,2\n", 4),
        ("part,y\nTotal,1\nHalf,2\nHalf,3\nTotal,6\n", 4),
        ("name,x,y\nann,1,2\nbob,2,3\nSource Ltd,3,6\n", 3),
        ("name,x,y\na,1,2\nb,2,3\nc,4,6\nWorld,7,11\n", 3),
        ("name,x,y\na,1,2\nb,2,3\nc,6,7\nMean,3,4\nSD,2.6,2.6\n", 3),
        ("name;y\na;1.200\nb;950\nc;2.000\nSumme;4.150\n", 3),
        ("x,y\n1,2\n2,3\n4,6\nTotal,12\n", 3),
        ("name,x,y\na,1,3\nb,4,7\nc,2,1\nAverage,2.3,3.7\n", 3),
        ("name,x,y\na,1,3\nb,4,7\nc,2,1\nTotal,7,11\nCount,3,3\n", 3),
        ("side,x,y\nS,2,6\nE,3,7\nW,4,8\nN,3,7\n", 4),
        ("dose,y\n1,2\n2,4\n3,6\n6,12\n", 4),
        ("x,y\n1,2\n2,4\n3,7\n6,1\n5,5\n17,19\n", 5),
        ("x,y\n1,2\n2,3\n4,6\n(3 rows)\n", 3),
    ],
)
def test_where_the_table_ends(content, rows):
    assert len(read(content.encode(), decimal=",").frame) == rows


@pytest.mark.parametrize(
    "rows",
    [
        "N,1,10 N,2,25 Subtotal,3,35 S,4,30 S,7,42 Subtotal,11,72 Total,14,107",
        "N,1,10 N,2,25 N_Total,,35 S,4,30 S,7,42 S_Total,,72 Grand_Total,,107 Source:_ours,,",
        "Total,14,107 N,1,10 N,2,25 S,4,30 S,7,42",
        "Total_N,3,35 N,1,10 N,2,25 ,, Total_S,11,72 S,4,30 S,7,42",
    ],
)
def test_subtotals_are_left_out_and_one_override_keeps_them(rows):
    content = "\n".join(["region,x,y", *(row.replace("_", " ") for row in rows.split())])
    assert cells(content)[1:] == [["N", 1, 10], ["N", 2, 25], ["S", 4, 30], ["S", 7, 42]]
    table = read(content.encode())
    [guess] = [guess for guess in table.guesses if guess.label == "Subtotal rows"]
    assert "subtotals" in table.notes[-1]
    assert read(content.encode(), guess.override(Reading(), 0)).frame.y.sum() >= 2 * 107


def test_a_subtotal_after_a_group_that_has_none():
    groups = ["A,1", "A,2", "A_Total,3", "B,4", "B,5", "B_Total,9", "C,7", "D,2", "D,6", "D_Total,8"]
    table = read(
        "\n".join(["kind,area,y", *(f"shops,{row.replace('_', ' ')}" for row in groups), "shops,E,1"]).encode()
    )
    assert table.frame.y.tolist() == [1, 2, 4, 5, 7, 2, 6, 1]
    assert "“A Total”, “B Total” and “D Total”" in table.notes[0]


def test_a_firm_called_total_stays_though_it_matches_once():
    content = "firm,y\nBP,1\nEni,2\nTotal,3\nBP,5\nEni,9\nTotal,4\nBP,6\nEni,2\nTotal,5\n"
    assert len(read(content.encode()).frame) == 9


def test_a_level_called_total_stays_though_it_shares_a_number_with_the_row_before():
    content = "patient,kind,y\n" + "".join(f"{n},Partial,{n + 20}\n{n},Total,{n * 7}\n" for n in range(1, 6))
    assert len(read(content.encode()).frame) == 10


def test_names_after_a_label_in_aligned_text():
    assert cells("A study\nData:   y   x\n  1.5  2\n  2.5  4\n  3  7\n", header_row=2)[:2] == [["y", "x"], [1.5, 2]]


def test_a_last_row_called_total_that_is_no_sum_is_kept_and_if_it_is_the_largest_asked_about():
    firm = read(b"firm,y\nShell,380\nBP,240\nEni,130\nTotal,260\n")
    assert len(firm.frame) == 4 and "Total" in firm.notes[0] and not firm.questions
    [question] = read(content := b"firm,y\nShell,380\nBP,240\nEni,130\nTotal,900\n").questions
    assert [len(read(content, answer.applied_to(Reading())).frame) for answer in question.answers] == [3, 4]


def test_each_layout_guess_can_be_overridden():
    content = "shop,area\n,m2\na,10\nb,20\nTotal,30\n"
    assert cells(content) == [["shop", "area"], ["a", 10], ["b", 20]]
    assert len(cells(content, units_row=False, footer_rows=0)) == 5
    assert cells(content, header_row=3, footer_rows=1) == [["a", "10"], ["b", 20]]
    assert cells("x,y\na,b\n", header_row=0) == [["Column 1", "Column 2"], ["x", "y"], ["a", "b"]]
    assert cells("x:y\n1:2\n", delimiter=":") == [["x", "y"], [1, 2]]
    assert list(read("é,y\n1,2\n".encode("cp850"), encoding="cp850").frame) == ["é", "y"]


def test_short_rows_are_padded_with_a_note():
    assert cells("x,y,z\n1,2,3\n4,5\n6,7,8\n")[2] == [4, 5, None]
    assert "line 3" in read(b"x,y,z\n1,2,3\n4,5\n6,7,8\n").notes[0]


def test_an_empty_cell_in_aligned_text_does_not_shift_its_row():
    assert cells("  x    y    z\n  1   20    3\n  4         6\n  7   80    9\n")[2] == [4, None, 6]


def test_columns_that_r_prints_one_space_apart_stay_apart():
    printed = "               mpg cyl  disp\nMazda RX4     21.0   6 160.0\nDatsun 710 GL 22.8   4 108.0\n"
    assert cells(printed)[:2] == [["(unnamed)", "mpg", "cyl", "disp"], ["Mazda RX4", 21, 6, 160]]


def test_quotes_and_line_breaks_in_cells():
    assert cells('a,y\n"two\nlines",1\n5" disk,2\n"say ""hi""",3\n')[1:] == [
        ["two\nlines", 1],
        ['5" disk', 2],
        ['say "hi"', 3],
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"x,y\n", "no rows"),
        (b"x,y\n1,2\n2,3\n3,4,5\n4,6\n", "line 4"),
        (b"x,y\n1,2\n2,3\n3,4,5\n", "line 4"),
        (b'x,y\n"a\nb",2\r\n\nc,3,4\nd,5\n', "line 5"),
        (b"x,y\n1,5,2,5\n2,5,3,5\n", "line 2"),
        (b"x,y\n1,5,2\n7,5,3\n4,25,8\n", "line 2"),
        (b"name,y\nann,1,5\nbob,2,25\n", "line 2"),
        (b"x y z\n1 2 3\n40 6\n7 8 9\n", "line 3"),
        (b'a,y\nb,1\n"c,2\nd,3\n', "line 3"),
        (b'a,y\nb,1\n"c,2\nd,3\n"e,4\nf,5\n', "line 3"),
        (b"x,y\n1,2\n3,4\n5,6\n\na,b\n7,8\n9,9\n", "second table"),
        (b"%PDF-1.7", "PDF"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"<html><table>", "web page"),
        (bytes(range(256)) * 20, "not text"),
    ],
)
def test_broken_files_are_refused_by_cause(content, words):
    with pytest.raises(ReadError, match=words):
        read(content)


def test_a_fault_deep_in_a_long_file_has_its_own_line_number():
    rows = ['"a\nb",1,2\r\n'] * 30_000
    with pytest.raises(OverridableError, match="line 60002;") as refusal:
        read("".join(["s,x,y\r\n", *rows, "c,1,2,3\r\n", *rows]).encode())
    assert refusal.value.field == "delimiter"


def test_the_numbers_between_bars_do_not_decide_the_encoding():
    content = "k|v|t\n" + "".join(f"{row}|{row * 7 % 90}|café crème{row}\n" for row in range(99))
    assert read(content.encode("cp1252")).frame["t"].iloc[0] == "café crème0"


def test_an_accent_far_down_decides_the_encoding():
    content = "city,y\n" + "Bern,1\n" * 100_000 + "Zürich,2\n"
    assert read(content.encode("cp1252")).frame["city"].iloc[-1] == "Zürich"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Größe", "cp1252"),
        ("£ cost", "cp1252"),
        ("wielkość", "cp1250"),
        ("площадь", "cp1251"),
        ("販売価格です", "cp932"),
    ],
)
def test_names_among_many_numbers_keep_their_letters(name, encoding):
    assert next(iter(read((f"{name};y\n" + "1,5;2\n" * 99).encode(encoding)).frame)) == name


def test_sheets_are_listed_and_chosen():
    book = saved.xlsx({"One": [["x", "y"], [1, 2]], "Two": [["a", "b"], [3, 4]]})
    assert read(book).sheets == ("One", "Two")
    assert list(read(book, sheet="two").frame) == ["a", "b"]
    with pytest.raises(OverridableError, match="did you mean “Two”"):
        read(book, sheet="Twos")
    assert preview(book, Reading(sheet="Two")).cells.loc[2].tolist() == ["3", "4"]


def test_preview_shows_a_file_that_does_not_read():
    shown = preview(b"Title\nx;y\n1;2;3\n4;5\n", Reading(encoding="nonsense"))
    assert shown.cells.loc[3].tolist() == ["1", "2", "3"]
    assert preview(b"").cells.empty


def test_a_path_that_cannot_be_opened(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(ReadError, match="Cannot open"):
            read(path)
