"""A program of its own that opens a workbook, or an SPSS, Stata or SAS file.

Their parsers are compiled code, which a damaged file or one far-off cell can crash or send after all the memory there
is. Here that costs one short-lived process under a memory cap. It imports nothing of the library, to start quickly.

Standard input: a line of JSON, then the file. Standard output: a line of JSON about the file, then one for each column.
"""

import array
import base64
import contextlib
import datetime
import io
import itertools
import json
import math
import re
import sys
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

Message = dict[str, Any]
TYPES = {bool: "b", datetime.date: "d", datetime.datetime: "d", datetime.time: "t", datetime.timedelta: "u"}
"""A letter for each type of cell that is neither a number nor text."""
UNCALCULATED = "f"
"""The type of a formula that was saved without a result."""
UNCALCULATED_ZERO = "z"
"""The type of a formula that was never calculated, and saved with 0 in place of a result."""
_XLSX_FORMULA = re.compile(
    rb"<(?:\w+:)?c ([^>]*)(?<!/)><(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)(?:<(?:\w+:)?v>([^<]*))?"
)
_LITERAL = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_FORMAT_ROWS = 1_000
_READERS = {"spss": "read_sav", "stata": "read_dta", "sas": "read_sas7bdat"}


@dataclass
class _SheetDetails:
    """What a sheet shows and Calamine does not tell. Rows and columns count from 0."""

    formats: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By column, the formats of its first numbers."""
    merges: list[Any] | None = None
    """The ranges of merged cells; None if Calamine is to be asked for them."""
    hidden: int = 0
    """The number of hidden rows."""
    from_1904: bool = False
    uncalculated: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    """By column and row, the types of the formulas that were never calculated."""


def _column_message(values: Iterable[Any], **facts: Any) -> Message:
    """The message for one column: its numbers as base64 doubles, its texts, a letter for each type, and the facts."""
    numbers = array.array("d")
    texts = []
    types = []
    for value in values:
        is_number = type(value) in (float, int)
        numbers.append(value if is_number else math.nan)
        texts.append(None if is_number else _text_of(value))
        types.append(TYPES.get(type(value), " "))
    has_numbers = not all(map(math.isnan, numbers))
    return facts | {
        "numbers": base64.b64encode(numbers).decode() if has_numbers else None,
        "texts": texts if any(texts) or not has_numbers else None,
        "types": "".join(types),
    }


def _text_of(value: Any) -> str | None:
    """The text of a cell that is no number; None if it is empty."""
    if value is None or isinstance(value, str):
        return value or None
    if type(value) in TYPES:
        return str(value).upper() if isinstance(value, bool) else str(value).removesuffix(" 00:00:00")
    return str(value.value)  # an error such as #DIV/0!


def _visible_format(code: str) -> str:
    """The number format if it changes the digits that are shown, as 0.0% and 00000 do, and otherwise ""."""
    return code if "%" in re.sub(_LITERAL, "", code) or re.fullmatch("00+", code) else ""


def _workbook_messages(data: bytes, request: Message) -> Iterator[Message]:
    """The messages for a workbook: its sheets' names, facts about the chosen sheet, and then each column."""
    import python_calamine as calamine

    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    if (wanted := request["sheet"]) is not None:
        loosely = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        visible = [wanted] if wanted in names else loosely
    yield {"sheets": names}
    chosen = None
    for name in visible:  # the first that could hold a table, else the first that holds anything
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        is_table = sheet.height > 1 and sheet.width > 1
        if is_table or chosen is None or not chosen.height:
            chosen = sheet
        if is_table:
            break
    if chosen is None:
        return
    top, left = chosen.start or (0, 0)
    about = {"sheet": chosen.name, "rows": chosen.height, "columns": chosen.width, "first_row": top + 1}
    if chosen.height * chosen.width > request["cells"] or chosen.width > request["columns"]:
        yield about
        return
    details = _SheetDetails()
    with contextlib.suppress(Exception):  # styles that the libraries reject and Excel passes over
        if data.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            if "content.xml" in archive.namelist():
                _read_ods_details(archive, chosen.name, details)
            else:
                _read_xlsx_details(archive, data, chosen.name, top, details)
        else:
            _read_xls_details(data, chosen.name, details)
    if details.merges is None:
        with contextlib.suppress(calamine.CalamineError):
            details.merges = book.get_sheet_by_name(chosen.name, load_merged_cells=True).merged_cell_ranges
    rows = chosen.to_python(preserve_errors=True, empty_as_none=True)
    merged = _fill_merged(rows, details.merges or [], top, left)
    yield about | {"hidden": details.hidden, "from_1904": details.from_1904, "merged": merged}
    for place, values in enumerate(zip(*rows, strict=True), left):
        formats = details.formats[place]
        is_plain = 2 * formats[""] >= formats.total()
        column = _column_message(values, format="" if is_plain else max(filter(None, formats), key=formats.__getitem__))
        if formulas := details.uncalculated.get(place):
            column["types"] = "".join(formulas.get(row, kind) for row, kind in enumerate(column["types"], top))
        yield column


def _fill_merged(rows: list[list[Any]], merges: list[Any], top: int, left: int) -> bool:
    """Copy each merged cell's value into the cells that it spans, and return whether a row of numbers got one.

    Values always go down. They go across only among numbers, since a title or a group's name is one cell however wide.
    """
    filled = False
    for (first, start), (last, end) in merges:
        if not (0 <= first - top < len(rows) and 0 <= start - left < len(rows[0])):
            continue
        row = rows[first - top]
        value = row[start - left]
        beside = row[: start - left] + row[end - left + 1 :]
        is_data = any(type(cell) is float for cell in beside) and start > left
        columns = range(start - left, min(end - left + 1, len(row)) if is_data else start - left + 1)
        for spanned, column in itertools.product(rows[first - top : last - top + 1], columns):
            if spanned[column] is None and value is not None:
                spanned[column] = value
                filled = filled or any(type(cell) is float for cell in spanned)
    return filled


def _read_xlsx_details(archive: zipfile.ZipFile, data: bytes, sheet: str, top: int, details: _SheetDetails) -> None:
    """Fill in the details of a sheet in an .xlsx file."""
    workbook_xml = archive.read("xl/workbook.xml")
    details.from_1904 = bool(re.search(rb'date1904="(1|true)"', workbook_xml))
    [entry] = (
        element
        for element in ElementTree.fromstring(workbook_xml).iterfind(".//{*}sheet")
        if element.get("name") == sheet
    )
    [key] = (value for name, value in entry.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    [path] = (link.attrib["Target"] for link in links if link.get("Id") == key)
    xml = archive.read(path[1:] if path.startswith("/") else f"xl/{path}")
    details.merges = None if b"mergeCell" in xml else []
    _find_uncalculated(xml, bool(re.search(rb'fullCalcOnLoad="(1|true)"', workbook_xml)), details)
    if b"hidden=" in xml:
        details.hidden = len(re.findall(rb'<(?:\w+:)?row [^>]*hidden="(?:1|true)"[^>]*(?<!/)>', xml))
    if re.search(rb'numFmtId="(9|10)"|formatCode="([^"]*%|00+")', archive.read("xl/styles.xml")):
        import openpyxl

        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        book[sheet].reset_dimensions()
        for row in book[sheet].iter_rows(top + 1, top + _FORMAT_ROWS):
            for place, cell in enumerate(row):
                if type(cell.value) in (float, int):
                    details.formats[place][_visible_format(cell.number_format)] += 1


def _find_uncalculated(xml: bytes, awaits_calculation: bool, details: _SheetDetails) -> None:
    """Record the formulas in a sheet's XML that were never calculated.

    A program that writes formulas leaves out their results, or writes 0 and asks for a calculation on opening.
    """
    if b"f>" not in xml or not (awaits_calculation or re.search(rb"f>(?:</|<v ?/>|<v></v>)", xml)):
        return
    calculated = set()
    for attributes, result in (formula.groups() for formula in _XLSX_FORMULA.finditer(xml)):
        address = re.search(rb'\br="([A-Z]+)(\d+)"', attributes)
        if not address:
            continue
        column = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(address[1][::-1])) - 1
        row = int(address[2]) - 1
        if not result and b't="str"' not in attributes:  # an empty text is a result
            details.uncalculated[column][row] = UNCALCULATED
        elif awaits_calculation and result in (b"0", b"0.0"):
            details.uncalculated[column][row] = UNCALCULATED_ZERO
        else:
            calculated.add(column)
    for column in calculated:  # its writer gave results, so a 0 among them is one too
        details.uncalculated[column] = {
            row: kind for row, kind in details.uncalculated[column].items() if kind == UNCALCULATED
        }


def _read_xls_details(data: bytes, name: str, details: _SheetDetails) -> None:
    """Fill in the details of a sheet in an .xls file."""
    import xlrd

    book: Any = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
    details.from_1904 = bool(book.datemode)
    formats = ("" if style.is_style else book.format_map[style.format_key].format_str for style in book.xf_list)
    codes = [_visible_format(code or "") for code in formats]
    if any(codes) or "_filterdatabase" in book.name_map:
        sheet = book.sheet_by_name(name)
        details.hidden = sum(row.hidden for at, row in sheet.rowinfo_map.items() if at < sheet.nrows)
        for row in itertools.islice(sheet.get_rows(), _FORMAT_ROWS):
            for place, cell in enumerate(row):
                if cell.ctype == xlrd.XL_CELL_NUMBER:
                    details.formats[place][codes[cell.xf_index]] += 1


def _read_ods_details(archive: zipfile.ZipFile, sheet: str, details: _SheetDetails) -> None:
    """Fill in the details of a sheet in an .ods file."""
    xml = archive.read("content.xml")
    details.merges = []
    details.from_1904 = b'null-date table:date-value="1904' in xml
    has_bare_formula = b"formula=" in xml and re.search(rb"<table:table-cell(?![^>]*value-type)[^>]*formula=", xml)
    if not has_bare_formula and not re.search(
        rb'"percentage"|-spanned=|visibility="(filter|collapse)"|<text:p>0\d+<', xml
    ):
        return
    tables = {_attributes(table)["name"]: table for table in ElementTree.fromstring(xml).iterfind(".//{*}table")}
    row = 0
    for element in tables[sheet].iterfind(".//{*}table-row"):
        row_attributes = _attributes(element)
        place = 0
        for element_of_cell in element:
            cell = _attributes(element_of_cell)
            shown = "".join(element_of_cell.itertext())
            kind = cell.get("value-type")
            width = int(cell.get("number-columns-repeated", 1))
            padded = "0" * len(shown) if re.fullmatch(r"0\d+", shown) else ""
            if kind in ("float", "percentage"):
                for column in range(place, place + width):
                    details.formats[column]["0.0#%" if kind == "percentage" else padded] += 1
            if "formula" in cell and kind is None and not list(element_of_cell):
                details.uncalculated[place][row] = UNCALCULATED
            down, across = (int(cell.get(f"number-{way}-spanned", 1)) - 1 for way in ("rows", "columns"))
            if down or across:
                details.merges.append(((row, place), (row + down, place + across)))
            place += width
        repeats = int(row_attributes.get("number-rows-repeated", 1))
        row += repeats
        if row_attributes.get("visibility", "visible") != "visible" and any(map(len, element)):
            details.hidden += repeats


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    """An element's attributes by their names without the namespace."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _survey_messages(data: bytes, request: Message) -> Iterator[Message]:
    """The messages for an SPSS, Stata or SAS file: its size, and then each column."""
    import pyreadstat

    reader = getattr(pyreadstat, _READERS[request["format"]])
    options = {"user_missing": request["format"] == "spss", "encoding": request["encoding"], "output_format": "dict"}
    _, metadata = reader(io.BytesIO(data), metadataonly=True, **options)
    rows = metadata.number_rows or 0
    width = len(metadata.column_names)
    yield {"rows": rows, "columns": width}
    if rows * width > request["cells"] or width > request["columns"]:
        return
    columns, metadata = reader(io.BytesIO(data), **options)
    # A time of day would wrap a duration at 24 hours, so these come as the counts that the file holds.
    timed = [name for name, values in columns.items() if isinstance(next(filter(None, values), None), datetime.time)]
    counts = reader(io.BytesIO(data), usecols=timed, disable_datetime_conversion=True, **options)[0] if timed else {}
    ticks = 1000 if request["format"] == "stata" else 1
    for name in metadata.column_names:
        values = [count and count / ticks for count in counts[name]] if name in timed else columns.pop(name)
        ranges = [(bounds["lo"], bounds["hi"]) for bounds in metadata.missing_ranges.get(name, ())]
        missing = set()
        for low, high in ranges:
            missing |= {value for value in values if type(value) is type(low) and low <= value <= high}
        if any(isinstance(value, str) for value in missing):
            values = [None if value in missing else value for value in values]
            missing = set()
        labels = list(metadata.variable_value_labels.get(name, {}).items())
        facts = {"name": name, "labels": labels, "missing": sorted(missing), "unit": "s" if name in timed else ""}
        facts["variable_label"] = metadata.column_names_to_labels.get(name) or ""
        if name not in timed:
            facts["is_single"] = metadata.readstat_variable_types[name] == "float"
            facts["bytes"] = metadata.variable_storage_width[name] if request["format"] == "sas" else 8
        yield _column_message(values, **facts)


def _main() -> None:
    """Answer the request on standard input under its memory cap. Any failure becomes a last message."""
    request = json.loads(sys.stdin.buffer.readline())
    data = sys.stdin.buffer.read()
    with contextlib.suppress(ImportError, ValueError, OSError):  # Windows has no such cap
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (request["memory"], request["memory"]))
    messages = _workbook_messages if request["format"] == "workbook" else _survey_messages
    try:
        for message in messages(data, request):
            print(json.dumps(message), flush=True)
    except Exception as error:
        print(json.dumps({"error": "MemoryError" if "Cell limit" in str(error) else type(error).__name__}))


if __name__ == "__main__":
    _main()
