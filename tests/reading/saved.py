"""One small table, and the ways in which people save it."""

import csv
import io
import tempfile
from pathlib import Path

import pandas as pd

NAMES = ["shop", "opened", "region", "área", "growth", "rent", "profit"]
ROWS = [
    ["Mill Lane", "2021-03-15", "North", 120.5, 2.5, 12500, 3250.75],
    ["Quay", "2019-11-02", "South", 88.25, -1.5, 8300, -410.5],
    ["Old Yard", "2020-07-21", "North", 240.0, 7.25, 104000, 17800.25],
    ["Cross", "2022-01-09", "Côte", 61.75, 4.0, 950, 620.0],
    ["Green", "2018-05-30", "South", 150.5, -0.5, 9100, -1290.4],
    ["Hill Top", "2023-06-11", "Côte", 199.0, 6.5, 77250, 9400.1],
    ["Gate", "2017-12-04", "North", 72.2, 3.0, 31000, 5010.0],
    ["Bridge", "2021-08-19", "South", 133.8, 1.75, 45500, 4400.6],
    ["Market", "2020-09-25", "Côte", 95.5, 5.5, 23000, 8050.3],
    ["Park", "2016-10-02", "North", 310.1, 9.0, 61000, 13300.9],
    ["Dock", "2022-04-17", "South", 54.0, -3.25, 5400, -75.2],
    ["Well", "2019-02-28", "Côte", 177.6, 0.5, 38800, 2999.0],
]
TOTALS = [round(sum(row[at] for row in ROWS), 2) for at in range(3, 7)]


def frame():
    return pd.DataFrame(ROWS, columns=NAMES).astype({"opened": "datetime64[us]"})


def spelled(spell, columns=(3, 4, 5, 6)):
    return [[spell(cell) if at in columns else cell for at, cell in enumerate(row)] for row in ROWS]


def dated(pattern):
    return spelled(lambda day: pd.Timestamp(day).strftime(pattern), [1])


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def text(rows=ROWS, above=(), below=(), names=NAMES, encoding="utf-8", **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows([*above, names, *rows, *below])
    return out.getvalue().encode(encoding)


def aligned(rows=ROWS):
    return "\n".join(
        f"{r[0]:<11} {r[1]:<10} {r[2]:<7}" + "".join(f"{c:>10}" for c in r[3:]) for r in [NAMES, *rows]
    ).encode()


def xlsx(sheets):
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


def xls(rows):
    import xlwt

    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Data")
    for number, row in enumerate(rows):
        for at, cell in enumerate(row):
            sheet.write(number, at, cell)
    book.save(out)
    return out.getvalue()


def survey(kind, data=None, **options):
    import pyreadstat

    if data is None:
        labels = {1: "Côte", 2: "North", 3: "South"}
        data = frame().assign(region=lambda f: f["region"].map({label: code for code, label in labels.items()}))
        data = data.rename(columns={"área": "area"})
        options = {"variable_value_labels": {"region": labels}}
    with tempfile.TemporaryDirectory() as folder:
        getattr(pyreadstat, f"write_{kind}")(data, path := Path(folder, "table"), **options)
        return path.read_bytes()


def with_native_dates():
    return spelled(lambda day: pd.Timestamp(day).to_pydatetime(), [1])


WAYS = {
    "semicolons": lambda: text(delimiter=";"),
    "pasted cells": lambda: text(delimiter="\t", lineterminator="\r\n"),
    "bars": lambda: text(delimiter="|"),
    "old Mac line ends": lambda: text(lineterminator="\r"),
    "doubled line ends": lambda: text(lineterminator="\r\r\n"),
    "no last line end": lambda: text().rstrip(),
    "all quoted": lambda: text(quoting=csv.QUOTE_ALL),
    "a space after each comma": lambda: text(quoting=csv.QUOTE_NONNUMERIC).replace(b",", b", "),
    "a line naming the separator": lambda: b"sep=;\n" + text(delimiter=";"),
    "a code fence": lambda: b"```csv\n" + text() + b"```\n",
    "UTF-8 with a mark": lambda: text(encoding="utf-8-sig"),
    "UTF-16": lambda: text(encoding="utf-16", delimiter="\t"),
    "UTF-16 without a mark": lambda: text(encoding="utf-16-le"),
    "Windows-1252": lambda: text(encoding="cp1252"),
    "aligned": aligned,
    "aligned under a title": lambda: b"Shops in 2024\n\n" + aligned(),
    "spaces and quotes": lambda: text(delimiter=" "),
    "decimal commas": lambda: text(spelled(lambda n: str(n).replace(".", ",")), delimiter=";"),
    "quoted decimal commas": lambda: text(spelled(lambda n: str(n).replace(".", ","))),
    "aligned decimal commas": lambda: aligned(spelled(lambda n: str(n).replace(".", ","))),
    "thousands commas": lambda: text(spelled("{:,}".format)),
    "thousands points": lambda: text(spelled(german), delimiter=";"),
    "thousands spaces": lambda: text(spelled(lambda n: german(n).replace(".", "\u202f")), delimiter=";"),
    "thousands apostrophes": lambda: text(spelled(lambda n: f"{n:,}".replace(",", "'")), delimiter=";"),
    "dollars": lambda: text(spelled(lambda n: f"{'-' * (n < 0)}${abs(n):,.2f}", [5, 6])),
    "pounds": lambda: text(spelled(lambda n: f"£{n:,.2f}", [5, 6]), encoding="cp1252"),
    "euros": lambda: text(spelled(lambda n: f"{german(n)} €"), delimiter=";", encoding="cp1252"),
    "percents": lambda: text(spelled("{}%".format, [4])),
    "accounting": lambda: text(spelled(lambda n: f" $({-n:,.2f})" if n < 0 else f" ${n:,.2f} ")),
    "trailing minus": lambda: text(spelled(lambda n: f"{abs(n)}{'-' * (n < 0)}")),
    "typographic minus": lambda: text(spelled(lambda n: str(n).replace("-", "−"))),
    "exponents": lambda: text(spelled("{:.8E}".format)),
    "padded cells": lambda: text(spelled("  {} ".format, range(7)), names=[f" {name} " for name in NAMES]),
    "blank rows": lambda: text([*ROWS[:4], [], [""] * 7, ["  "], *ROWS[4:]], [[]], [[""] * 7] * 300),
    "blank columns": lambda: text(
        [["", *r[:3], "", *r[3:], ""] for r in ROWS], names=["", *NAMES[:3], "", *NAMES[3:], ""]
    ),
    "a separator ends each row": lambda: text([[*row, ""] for row in ROWS]),
    "a title": lambda: text(above=[["Shops, by profit"], []]),
    "export details": lambda: text(above=[["Report", "Shops"], ["Exported", "2024-01-31"], ["Rows", 12]]),
    "comments": lambda: b"# shops, rents, profits, and so on\n# version 2\n" + text(),
    "group names": lambda: text(above=[["", "", "", "Size", "", "Money", ""]]),
    "units": lambda: text([["", "", "", "m²", "%", "EUR", "EUR"], *ROWS]),
    "a total": lambda: text(below=[["Total", "", "", *TOTALS]]),
    "a total without a label": lambda: text(below=[["", "", "", *TOTALS]]),
    "a total and remarks": lambda: text(below=[["TOTAL:", "", "", *TOTALS], [], ["Source: our books"], ["Draft"]]),
    "a remark with many commas": lambda: text() + b"Note: a, b, c, d, e, f, g, h and i are left out\n",
    "two files joined": lambda: text(ROWS[:6]) + text(ROWS[6:]),
    "levels in any case": lambda: text().replace(b"North", b"north ", 1).replace(b"South", b"SOUTH", 1),
    "day first": lambda: text(dated("%d/%m/%Y")),
    "month first": lambda: text(dated("%m/%d/%y")),
    "dotted dates": lambda: text(dated("%d.%m.%Y")),
    "month names": lambda: text(dated("%d-%b-%Y")),
    "long dates": lambda: text(dated("%A, %B %d, %Y")),
    "dates with a time": lambda: text(dated("%Y-%m-%dT00:00:00Z")),
    "xlsx": lambda: xlsx({"Data": [NAMES, *with_native_dates()]}),
    "xlsx as a report": lambda: xlsx(
        {"Empty": [], "Data": [[], ["Shops"], [], NAMES, *ROWS, ["Total", "", "", *TOTALS]]}
    ),
    "xlsx with numbers as text": lambda: xlsx({"Data": [NAMES, *spelled(german)[:6], *ROWS[6:]]}),
    "xls": lambda: xls([NAMES, *ROWS]),
    "Parquet": lambda: frame().to_parquet(),
    "SPSS": lambda: survey("sav"),
    "Stata": lambda: survey("dta"),
}
