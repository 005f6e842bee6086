"""Second tables, long headers, spaced text and totals far down."""

import io
import zipfile

import pandas as pd
import pytest

from mlr_core.base.errors import ReadError
from mlr_core.choices.recipe import Reading
from mlr_core.reading import read, read_blocks

ROWS = [[n * 7 % 23 + 1, n * 5 % 11 + 0.5, n * n % 17 + 2.25] for n in range(12)]
BODY = "".join(f"{x},{z},{y}\n" for x, z, y in ROWS)
TABLE, OTHER = f"x,z,y\n{BODY}", "5,6.5,-7\n8,9.5,-1\n2,3.5,-4\n"
SPACED = TABLE.replace(",", " ")


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (f"{TABLE}\nAnnual figures\nx,z,y\n{OTHER}", "Annual figures"),
        (f"{TABLE}Annual figures\nx,z,y\n{OTHER}", "Annual figures"),
        (f"{TABLE}\n2023\nx,z,y\n{OTHER}", "second table"),
        (f"{TABLE}2023,,\nx,z,y\n{OTHER}", "second table"),
        (SPACED[:-1] + " *\n", "remark"),
        (f"{TABLE},,\nTable 2,,\n,,\na,b,c\n{OTHER}", "Table 2"),
        (f"{TABLE}\n\nForecast\nyear,value\n2030,5\n2031,6\n", "Forecast"),
        (f"{TABLE}\nWider\na,b,c,d\n1,2,3,4\n5,6,7,8\n", "Wider"),
        (f"{SPACED}\nTable 2\nx z y\n{OTHER.replace(',', ' ')}", "Table"),
        (f"x,z,y\n{BODY[: BODY.index(chr(10)) + 1]}\nPage 2\nx,z,y\n{BODY[BODY.index(chr(10)) + 1 :]}", "repeated"),
        (f'x,z,y\nHow far?,How long?,How much?\n"{{""Id"":1}}","{{""Id"":2}}","{{""Id"":3}}"\n{BODY}', "How far?"),
        (f"# Monthly means\n# see the notes, please\n# x,z,y\n{BODY}", "Monthly"),
        (f"# Monthly means\n#\n# a b c\n#  x  z  y\n{BODY.replace(',', ' ')}", "Monthly"),
        (f"# Monthly means\n#x z y\n{BODY.replace(',', ' ')}", "Monthly"),
        (SPACED[:-1] + "  not final\n", "not final"),
        (SPACED[:-1] + " # estimate\n", "estimate"),
        (TABLE[:-1] + ",Provisional\n", "Provisional"),
        (TABLE.replace(",", "\t")[:-1] + "\tProvisional\n", "Provisional"),
        (SPACED + "\nSource: our own books, 2024\n", "Source"),
        ("".join("\t".join(line.rsplit(" ", 1)) + "\n" for line in SPACED.splitlines()), ""),
        ("".join("\t".join(line.split(" ", 1)) + "\n" for line in SPACED.splitlines()), ""),
    ],
)
def test_the_table_is_found(content, note):
    table = read(content.encode())
    assert (list(table.frame), table.frame.to_numpy().tolist(), table.questions) == (["x", "z", "y"], ROWS, ())
    assert note in " ".join(table.notes)


def test_the_second_table_can_be_read_instead():
    table = read(content := f"{TABLE}\nAnnual\nx,z,y\n{OTHER}".encode())
    assert "choose 16 as the header row" in table.notes[0]
    assert read(content, header_row=16).frame.y.tolist() == [-7, -1, -4]


def test_a_title_without_names_among_the_rows_is_asked_about():
    [question] = read(content := f"{TABLE}\nAnnual figures\n{OTHER}".encode()).questions
    assert [read(content, each.applied_to(Reading())).frame.y.count() for each in question.answers] == [12, 15]


def test_a_price_download_with_three_header_rows():
    table = read(b"Price,Close,Volume\nTicker,ABC,ABC\nDate,,\n2024-01-15,1.5,10\n2024-01-16,2.5,20\n2024-01-17,2,7\n")
    assert (table.kinds, len(table.frame)) == ({"Date": "date", "Close": "number", "Volume": "number"}, 3)


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ('"town" "x"\n"Leeds, UK" 1.5\n"York, UK" 2.5\n', ["Leeds, UK", 1.5]),
        ('town x y\n"Leeds, UK" 1.5 2\nYork 2.5 3\n"Bath, UK" 4 5\n', ["Leeds, UK", 1.5, 2]),
        ("film,genres,y\n" + "Up,Kids|Comedy,1\nIt,Horror|Drama,2\n" * 3, ["Up", "Kids|Comedy", 1]),
        ("road name\ty\nRoute 66\t5\nRoute 12\t6\n", ["Route 66", 5]),
        ("net sales\ty\n1 234\t5\n2 500\t6\n", [1234, 5]),
        ("athlete,100m,400m\nann,11.2,50.1\nbob,10.9,49.5\n", ["ann", 11.2, 50.1]),
        ("Report 2024\n\nkind;size\n" + "red;big\nblue;small\n" * 3, ["red", "big"]),
        ("1,5 red 3\n2,5 blue 4\n4,25 red 8\n", [1.5, "red", 3]),
        ("height\n12 cm\n15 cm\n", [12]),
        ("day\n2024-01-31 10:00\n2024-02-01 11:00\n", [pd.Timestamp("2024-01-31 10:00")]),
    ],
)
def test_marks_and_spaces_inside_cells(content, first):
    assert read(content.encode()).frame.loc[1].tolist() == first


def grouped(groups, size, label="Subtotal"):
    lines = []
    for group in range(groups):
        rows = [(n % 9 + 1, n % 7 + group + 1) for n in range(size)]
        lines += [f"g{group},{x},{y}" for x, y in rows]
        lines.append(f"{label.format(group)},{sum(x for x, _ in rows)},{sum(y for _, y in rows)}")
    return "\n".join(["group,x,y", *lines, ""])


@pytest.mark.parametrize(
    "label", ["Subtotal", "Total", "g{} Total", "Total g{}", "g{} Ergebnis", "All g{}", "g{} (total)", ""]
)
def test_subtotals_leave_wherever_they_start_whole_or_in_blocks(tmp_path, label):
    (path := tmp_path / "t.csv").write_text(grouped(3, 2100, label))
    assert len(read(path).frame) == 6300
    if label:
        assert sum(len(block.frame) for block in read_blocks(path, rows_per_block=1000)) == 6300


@pytest.mark.parametrize(
    "last",
    ["Total Wine,9,,", "Total Wine,9,2,", "Source Labs,9,,", "Notes & Co,9,,", "Average Joe,9,1,a", "Sum Ting,9,1,a"],
)
def test_a_last_row_with_a_value_stays_whatever_it_is_called(last):
    content = f"name,x,y,town\nAlder,3,1,York\nBirch,5,2,Hull\nCedar,4,7,York\n\n{last}\n"
    assert len(read(content.encode()).frame) == 4


def test_a_firm_called_total_wine_stays_among_real_subtotals():
    table = read(grouped(3, 4).replace("g1,2,", "Total Wine,2,").encode())
    assert len(table.frame) == 12 and "Total Wine" in table.frame.group.tolist()


def zipped(**files):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name.replace("_", "."), content)
    return out.getvalue()


def test_a_zip_of_one_table():
    for content in (zipped(data=TABLE), zipped(t_csv=TABLE, README_txt="Hello", about_pdf="%PDF-")):
        assert read(content).frame.to_numpy().tolist() == ROWS
    with pytest.raises(ReadError, match=r"“a\.csv” and “b\.csv”"):
        read(zipped(a_csv=TABLE, b_csv=TABLE))


def test_a_guessed_encoding_is_shown_with_a_sample_cell():
    table = read("town;y\nZürich;1\nBern;2\n".encode("cp1252"))
    assert "Windows-1252" in table.notes[0] and "“Zürich”" in table.notes[0]
    assert not read("town;y\nZürich;1\nBern;2\n".encode()).notes


@pytest.mark.parametrize("between", ["\nAcme,big\n", "Acme Inc,\nElm,big\n"])
@pytest.mark.parametrize("scoring", [False, True])
def test_rows_without_a_value_do_not_take_those_under_them_along(between, scoring):
    rows = "".join(f"shop {n},{n * n}\n" for n in range(1, 9))
    table = read(f"name,x\n{rows}{between}{rows}".encode(), keep_every_row=scoring)
    assert table.frame.x.count() == 16 and not table.questions
