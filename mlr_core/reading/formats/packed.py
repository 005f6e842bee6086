"""Workbooks, SPSS, Stata and SAS files as grids. `unpack.py` does the opening, in a process of its own."""

import base64
import json
import os
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

import numpy as np
import pyarrow as pa

from mlr_core import progress
from mlr_core.base import limits, text
from mlr_core.base.errors import LimitError, ReadError, unknown_name
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.overrides import OverridableError
from mlr_core.reading.findings import Findings
from mlr_core.reading.formats.unpack import UNCALCULATED_ZERO
from mlr_core.reading.grid import CellGrid, Cells, check_size, check_width
from mlr_core.reading.precision import untruncated, widened
from mlr_core.reading.sources import Content

_BYTES_PER_CELL = 32
_FORMAT_NAMES = {"workbook": "workbook", "spss": "SPSS file", "stata": "Stata file", "sas": "SAS file"}


def _unpack(content: Content, reading: Reading, cells: int) -> list[dict[str, Any]]:
    """The messages that `unpack.py` sends about a file of at most this many cells. Its failures become refusals."""
    size = content.unzipped_size or len(content.held)
    format_name = _FORMAT_NAMES[content.format]
    request = {"format": content.format, "sheet": reading.sheet, "encoding": reading.encoding, "cells": cells}
    request |= {"memory": _BYTES_PER_CELL * cells + 2**28 + 6 * size, "columns": limits.MAX_COLUMNS}
    output, errors = _run(json.dumps(request).encode() + b"\n" + content.held, 30 + size / 2**19, format_name)
    messages = [json.loads(line) for line in output.splitlines()]
    last: Any = messages[-1] if messages else {"error": "crash"}
    is_large = last.get("error") == "MemoryError" or last.get("rows", 0) * last.get("columns", 0) > cells
    if format_name == "workbook" and (is_large or b"memory allocation" in errors):
        raise LimitError(f"The sheet spans over {cells:,} cells; delete stray cells far from the table, or use CSV.")
    check_width(last.get("columns", 0))
    if last.get("error") == "PasswordError":
        raise ReadError("The workbook has a password; save a copy without one.")
    if last.get("error") == "UnicodeDecodeError":
        raise OverridableError(f"The {format_name} holds text in an unknown encoding; name it.", "encoding")
    if "error" in last or len({len(message["types"]) for message in messages if "types" in message}) > 1:
        raise ReadError(f"The {format_name} is damaged or of a kind that cannot be read; save it again, or as CSV.")
    return messages


def _run(request: bytes, seconds: float, format_name: str) -> tuple[bytes, bytes]:
    """Run `unpack.py` and return its output and its errors. The output is empty if it crashes or runs out of time."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("unpack.py"))]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"}
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment) as child, ThreadPoolExecutor(1) as pool:
        exchange = pool.submit(child.communicate, request)
        end = time.monotonic() + seconds
        try:
            while wait([exchange], 0.2).not_done and time.monotonic() < end:
                progress.report(0, f"Opening the {format_name}")
        finally:
            child.kill()
    output, errors = exchange.result()
    if child.returncode:
        return b"", errors
    return output, errors


def _cells(message: dict[str, Any]) -> Cells:
    """The cells of the column that one message describes."""
    numbers = message["numbers"]
    texts = message["texts"]
    types = message["types"]
    stored = np.frombuffer(base64.b64decode(numbers)) if numbers else None
    return Cells(
        None if texts is None else pa.array(texts, pa.string()),
        None if stored is None else np.where(np.isinf(stored), np.nan, stored),
        format=message.get("format", "") if numbers else "",
        unit=message.get("unit", ""),
        variable_label=message.get("variable_label", ""),
        types=np.frombuffer(types.encode(), "S1"),
    )


def open_sheet(content: Content, reading: Reading, findings: Findings) -> CellGrid:
    """The chosen sheet of a workbook, or else the first that could hold a table."""
    book, *rest = _unpack(content, reading, limits.MAX_SHEET_CELLS)
    sheets = tuple(book["sheets"])
    if not rest and reading.sheet is not None:
        raise OverridableError(unknown_name("sheet", reading.sheet, sheets).sentence, "sheet")
    if not rest or not rest[0]["rows"]:
        raise OverridableError("The sheet is empty; choose another file or sheet.", "sheet")
    about, *columns = rest
    if len(sheets) > 1:
        findings.choose("Sheet", "sheet", about["sheet"], {name: name for name in sheets})
        if reading.sheet is None:
            others = text.names(name for name in sheets if name != about["sheet"])
            findings.note("sheet", f"Read the sheet {text.quoted(about['sheet'])}; the workbook also has {others}.")
    if about["hidden"]:
        hidden = f"A filter hides {text.count(about['hidden'], 'row')} of the sheet; they were read like the rest."
        findings.note("hidden_rows", hidden, severity="warning")
    if about["merged"]:
        findings.note("merged_cells", "A merged cell's value was read in every row that it spans.")
    lines = about["first_row"] + np.arange(about["rows"])
    fields = np.full(about["rows"], len(columns))
    day_zero = "1904-01-01" if about["from_1904"] else CellGrid.day_zero
    cells = [_without_placeholders(_cells(column), reading) for column in columns]
    return CellGrid([""] * len(columns), cells, lines, fields, day_zero=day_zero, sheets=sheets)


def _without_placeholders(cells: Cells, reading: Reading) -> Cells:
    """Blank the zeros that stand in for formulas' results, so that they do not make a row look like data."""
    if cells.stored is None or cells.types is None or (reading.first_edition and not reading.borrowed):
        return cells
    return replace(cells, stored=np.where(cells.types == UNCALCULATED_ZERO.encode(), np.nan, cells.stored))


def open_survey(content: Content, reading: Reading) -> CellGrid:
    """The table in an SPSS, Stata or SAS file, with its value labels and missing codes."""
    about, *columns = _unpack(content, reading, limits.MAX_TABLE_BYTES // _BYTES_PER_CELL)
    check_size(about["rows"] * about["columns"] * _BYTES_PER_CELL)
    cells = [
        _with_labels(_decimal_cells(message, reading), dict(message["labels"]), message["missing"])
        for message in columns
    ]
    return CellGrid([column["name"] for column in columns], cells)


def _decimal_cells(message: dict[str, Any], reading: Reading) -> Cells:
    """A column's cells, with Stata's floats and SAS's short numbers as the decimals that they stand for."""
    cells = _cells(message)
    if cells.stored is None or reading.first_edition:
        return cells
    if message.get("is_single"):
        return replace(cells, stored=widened(cells.stored.astype(np.float32)))
    if 0 < message.get("bytes", 8) < 8:
        return replace(cells, stored=untruncated(cells.stored, message["bytes"]))
    return cells


def _with_labels(cells: Cells, labels: dict[Any, str], missing: list[float]) -> Cells:
    """The cells with their value labels as ordered levels, unless the labels name only a few points of a scale."""
    cells = replace(cells, missing=tuple(missing))
    if not labels:
        return cells
    values = cells.text().to_pylist() if cells.stored is None else cells.stored.tolist()
    present = {value for value in values if value is not None and value == value}  # NaN differs from itself
    named = present.difference(missing) & labels.keys()
    if not named:
        return cells
    codes = {value: str(value).removesuffix(".0") for value in {*present, *labels}}
    uses = Counter(text.spelling_key(label) for label in labels.values())
    # Codes that share a label, as the unnamed middle of a scale often does, stay apart.
    labels = {
        code: label.strip() if uses[text.spelling_key(label)] == 1 else f"{label} ({codes[code]})".strip()
        for code, label in labels.items()
    }
    cells = replace(cells, labels=tuple((codes[code], label) for code, label in labels.items() if label))
    if cells.stored is not None and len(named) <= len(present.difference(missing)) * 3 / 4:
        return cells
    levels = {value: labels.get(value) or codes[value] for value in sorted(present)}
    written = pa.array([levels.get(value) for value in values], pa.string())
    return replace(cells, written=written, levels=tuple(levels.values()), ordered=True)
