"""A program of its own that opens a workbook, an SPSS file or a Stata file.

Their parsers are compiled code, which a damaged file or one far-off cell can crash or send after all the memory there
is. Here that costs one short-lived process under a memory cap. It imports nothing of the library, to start quickly.

Standard input: a line of JSON, then the file. Standard output: a line of JSON about the file, then one for each column.
"""

import array
import base64
import contextlib
import datetime
import io
import json
import math
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

Message = dict[str, Any]
_PERCENT_STYLE = rb'numFmtId="(9|10)"|formatCode="[^"]*%'
_LITERAL = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_FORMAT_ROWS = 1_000


def _column(values: Iterable[Any], **facts: Any) -> Message:
    numbers, texts = array.array("d"), []
    for value in values:
        is_number = type(value) in (float, int)
        numbers.append(value if is_number else math.nan)
        texts.append(None if is_number else _spelled(value))
    has_numbers = not all(map(math.isnan, numbers))
    return facts | {
        "numbers": base64.b64encode(numbers).decode() if has_numbers else None,
        "texts": texts if any(texts) or not has_numbers else None,
    }


def _spelled(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value).removesuffix(" 00:00:00")
    return str(value.value)  # an error such as #DIV/0!


def _workbook(data: bytes, request: Message) -> Iterator[Message]:
    import python_calamine as calamine

    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    wanted = request["sheet"]
    if wanted is not None:
        visible = [name for name in names if name == wanted] or [
            name for name in names if name.strip().casefold() == wanted.strip().casefold()
        ]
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
    yield {"sheet": chosen.name, "rows": chosen.height, "columns": chosen.width, "first_row": top + 1}
    if chosen.height * chosen.width <= request["cells"] and chosen.width <= request["columns"]:
        percents: set[int] = set()
        with contextlib.suppress(Exception):  # an .xls, or styles that openpyxl rejects and Excel passes over
            percents = _percent_columns(data, chosen.name, top, left + chosen.width)
        columns = zip(*chosen.to_python(preserve_errors=True, empty_as_none=True), strict=True)
        yield from (_column(values, percent=place in percents) for place, values in enumerate(columns, left))


def _percent_columns(data: bytes, sheet: str, top: int, width: int) -> set[int]:
    """The columns of an .xlsx whose first numbers mostly show as percentages. Calamine does not give formats."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not re.search(_PERCENT_STYLE, archive.read("xl/styles.xml")):
            return set()
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    votes = Counter[int]()
    for row in book[sheet].iter_rows(top + 1, top + _FORMAT_ROWS, 1, width):
        for place, cell in enumerate(row):
            if type(cell.value) in (float, int):
                votes[place] += 1 if "%" in re.sub(_LITERAL, "", cell.number_format) else -1
    return set(+votes)


def _survey(data: bytes, request: Message) -> Iterator[Message]:
    import pyreadstat

    read = pyreadstat.read_sav if request["format"] == "spss" else pyreadstat.read_dta
    options: Message = {"encoding": request["encoding"], "output_format": "dict"}
    _, about = read(io.BytesIO(data), metadataonly=True, **options)
    rows, width = about.number_rows or 0, len(about.column_names)
    yield {"rows": rows, "columns": width}
    if rows * width <= request["cells"] and width <= request["columns"]:
        columns: Any
        columns, about = read(io.BytesIO(data), **options)
        for name in about.column_names:
            labels = list(about.variable_value_labels.get(name, {}).items())
            yield _column(columns.pop(name), name=name, labels=labels)


def _main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    data = sys.stdin.buffer.read()
    with contextlib.suppress(ImportError, ValueError, OSError):  # Windows has no such cap
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (request["memory"], request["memory"]))
    try:
        for message in (_workbook if request["format"] == "workbook" else _survey)(data, request):
            print(json.dumps(message), flush=True)
    except Exception as error:
        print(json.dumps({"error": "MemoryError" if "Cell limit" in str(error) else type(error).__name__}))


if __name__ == "__main__":
    _main()
