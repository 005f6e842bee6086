"""Workbooks, SPSS and Stata files as grids. `unpack.py` does the opening, in a process of its own."""

import base64
import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mlr_core import limits, text
from mlr_core.errors import LimitError, ReadError, unknown_name
from mlr_core.reading.findings import Findings, OverridableError
from mlr_core.reading.grid import Grid, Raw, check_size, check_width, gigabytes
from mlr_core.reading.header import HEAD_ROWS, Record, find_header
from mlr_core.recipe import Reading

_BYTES_PER_CELL = 32
_WHAT = {"workbook": "workbook", "spss": "SPSS file", "stata": "Stata file"}


def _unpack(data: bytes, kind: str, reading: Reading, cells: int, size: int) -> list[dict[str, Any]]:
    """`size` is the file's size once unzipped, which sets how much memory and time it may take."""
    memory = _BYTES_PER_CELL * cells + 2**28 + 6 * size
    request = {"format": kind, "sheet": reading.sheet, "encoding": reading.encoding, "memory": memory}
    request |= {"cells": cells, "columns": limits.MAX_COLUMNS}
    damaged = f"The {_WHAT[kind]} is damaged or of a kind that cannot be read; save it again, or as CSV."
    try:
        done = subprocess.run(
            [sys.executable, "-P", str(Path(__file__).with_name("unpack.py"))],
            input=json.dumps(request).encode() + b"\n" + data,
            capture_output=True,
            timeout=30 + size / 2**19,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"},
        )
    except subprocess.TimeoutExpired:
        raise ReadError(damaged) from None
    messages = [] if done.returncode else [json.loads(line) for line in done.stdout.splitlines()]
    error = messages[-1].get("error") if messages else "crash"
    if kind == "workbook" and (error == "MemoryError" or b"memory allocation" in done.stderr):
        raise _too_many_cells()
    if error == "PasswordError":
        raise ReadError("The workbook has a password; save a copy without one.")
    if error == "UnicodeDecodeError":
        raise OverridableError(
            f"The {_WHAT[kind]} holds text in an unknown encoding; name it (--encoding).", "encoding"
        )
    if error:
        raise ReadError(damaged)
    return messages


def _too_many_cells() -> LimitError:
    return LimitError(
        f"The sheet spans more than the limit of {limits.MAX_SHEET_CELLS:,} cells; "
        "delete stray cells far from the table, or save it as CSV."
    )


def _unzipped_size(data: bytes) -> int:
    if not data.startswith(b"PK"):
        return len(data)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise ReadError("The workbook is damaged or cut short; save it again, or as CSV.") from None
    if (size := sum(part.file_size for part in parts)) > limits.MAX_UNPACKED_BYTES:
        raise LimitError(
            f"The workbook unpacks to {gigabytes(size)} and the limit is {gigabytes(limits.MAX_UNPACKED_BYTES)}; "
            "save the sheet as CSV."
        )
    if not any(part.filename.startswith(("xl/", "content.xml")) for part in parts):
        raise ReadError("The file is a zip archive, not a workbook; unpack it and open the table inside.")
    return size


def _raw(message: dict[str, Any]) -> Raw:
    numbers, texts = message["numbers"], message["texts"]
    stored = np.frombuffer(base64.b64decode(numbers)) if numbers else None
    return Raw(
        None if texts is None else pa.array(texts, pa.string()),
        None if stored is None else np.where(np.isinf(stored), np.nan, stored),
        percent=message.get("percent", False),
    )


def open_sheet(data: bytes, reading: Reading, findings: Findings) -> tuple[Grid, int, tuple[str, ...]]:
    """Every cell of the chosen sheet, the number of its first row, and the names of all sheets."""
    book, *rest = _unpack(data, "workbook", reading, limits.MAX_SHEET_CELLS, _unzipped_size(data))
    sheets = tuple(book["sheets"])
    if not rest and reading.sheet is not None:
        raise OverridableError(str(unknown_name("sheet", reading.sheet, sheets)), "sheet")
    if not rest or not rest[0]["rows"]:
        if len(sheets) > 1 and reading.sheet is not None:
            raise OverridableError(
                f"The sheet {text.quoted(reading.sheet)} is empty; choose another (--sheet).", "sheet"
            )
        raise ReadError("The workbook is empty.")
    about, *columns = rest
    if about["rows"] * about["columns"] > limits.MAX_SHEET_CELLS:
        raise _too_many_cells()
    check_width(about["columns"])
    if len(sheets) > 1:
        findings.choose("Sheet", "sheet", about["sheet"], {name: name for name in sheets})
        if reading.sheet is None:
            others = text.names(name for name in sheets if name != about["sheet"])
            findings.notes.append(f"Read the sheet {text.quoted(about['sheet'])}; the workbook also has {others}.")
    return Grid([""] * len(columns), [_raw(column) for column in columns]), about["first_row"], sheets


def under_header(sheet: Grid, first_row: int, reading: Reading, findings: Findings) -> Grid:
    head = sheet.rows(slice(HEAD_ROWS + (reading.header_row or 0))).lists()
    records = [Record(row, cells, row) for row, cells in enumerate(head, first_row)]
    header = find_header(records, reading, findings, "sheet row")
    body, names = sheet.rows(slice(header.data_line - first_row, None)), header.names or sheet.names
    if percents := [name or f"Column {at + 1}" for at, name in enumerate(names) if body.columns[at].percent]:
        findings.notes.append(f"Percentages were read as they are shown, 15% as 15, in {text.names(percents)}.")
    return replace(body, names=names, columns=[_as_shown(raw) for raw in body.columns])


def _as_shown(raw: Raw) -> Raw:
    if not raw.percent or raw.stored is None:
        return raw
    shown = np.array([float(f"{value * 100:.15g}") for value in raw.stored.tolist()])  # 0.07 × 100 is not quite 7
    return replace(raw, stored=np.where(np.isinf(shown), np.nan, shown), percent=False)


def open_survey(data: bytes, kind: str, reading: Reading, findings: Findings) -> Grid:
    """An SPSS or Stata file. Values that it declares missing are blank."""
    about, *columns = _unpack(data, kind, reading, limits.MAX_TABLE_BYTES // _BYTES_PER_CELL, len(data))
    check_width(about["columns"])
    check_size(about["rows"] * about["columns"] * _BYTES_PER_CELL)
    raws = [_labelled(_raw(column), column["name"], dict(column["labels"]), findings) for column in columns]
    if len(set(map(len, raws))) > 1:
        raise ReadError(f"The {_WHAT[kind]} is damaged: its columns differ in length; save it again, or as CSV.")
    return Grid([column["name"] for column in columns], raws)


def _labelled(raw: Raw, name: str, labels: dict[Any, str], findings: Findings) -> Raw:
    """Value labels become levels, in the order of their codes, unless they name only a few points of a scale."""
    if not labels:
        return raw
    values = raw.text().to_pylist() if raw.stored is None else raw.stored.tolist()
    present = {value for value in values if value is not None and value == value}
    named = present & labels.keys()
    if raw.stored is not None and (len(named) <= len(present) * 3 / 4 or not named):
        if named:
            shown = text.listing(f"{text.number(code, 12)} is {text.quoted(labels[code])}" for code in sorted(named))
            findings.notes.append(f"{text.quoted(name)} stays a number, as only some values have labels: {shown}.")
        return raw
    levels = {value: labels.get(value) or str(value).removesuffix(".0") for value in sorted(present)}
    cells = pa.array([levels.get(value) for value in values], pa.string())
    return Raw(cells, raw.stored, tuple(levels.values()), ordered=True)
