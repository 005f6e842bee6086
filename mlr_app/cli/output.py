"""What the commands print: one JSON object for programs, or plain tables for people."""

import json
import math
import shutil
import textwrap
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from mlr_core.base import text

if TYPE_CHECKING:
    import pandas as pd

    from mlr_core.model.printing.document import Table


def print_json(result: Mapping[str, Any]) -> None:
    print(json_text(result))


def json_text(value: Any) -> str:
    return json.dumps(_as_builtin_types(value), allow_nan=False)


def records(table: "pd.DataFrame") -> list[Any]:
    """Return a table as one JSON object for each row, its index included."""
    return table.reset_index().to_dict("records")


def _as_builtin_types(value: Any) -> Any:
    """Return a value in Python's own types throughout, with None for a number that is not finite."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _as_builtin_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_builtin_types(item) for item in value]
    return _as_builtin_types(value.tolist()) if hasattr(value, "tolist") else value


def print_table(title: str, table: "Table | pd.DataFrame") -> None:
    """Print a table under its title. A frame must hold finished text, and its index is not printed."""
    from mlr_core.model.printing.document import Table

    table = table if isinstance(table, Table) else Table.of_texts(table)
    columns = [_padded([column.heading, *column.texts], column.side) for column in table.columns]
    print_heading(title)
    # A number that is wrapped or cut is misread, so a wide table runs past the terminal's edge instead.
    for cells in zip(*columns, strict=True):
        print(f"  {'  '.join(cells)}".rstrip())


def _padded(cells: list[str], side: str) -> list[str]:
    """Return a column's cells, equally wide on a terminal and set against its "left" or "right" side."""
    from rich.cells import cell_len

    plain = [text.for_terminal(cell) for cell in cells]
    widths = [cell_len(cell) for cell in plain]
    widest = max(widths)
    gaps = (" " * (widest - width) for width in widths)
    return [cell + gap if side == "left" else gap + cell for cell, gap in zip(plain, gaps, strict=True)]


def print_heading(title: str) -> None:
    print(f"\n{text.for_terminal(title)}")


def print_sentence(sentence: str, bullet: str = "") -> None:
    """Print a sentence indented and wrapped to the terminal, after an optional bullet."""
    width = min(shutil.get_terminal_size().columns, 120)
    indent = "  " + " " * len(bullet)
    print(textwrap.fill(text.for_terminal(sentence), width, initial_indent="  " + bullet, subsequent_indent=indent))


def print_notes(notes: Iterable[str], title: str = "Notes") -> None:
    """Print notes as a list under a title, or nothing if there are none."""
    if sentences := list(notes):
        print_heading(title)
        for sentence in sentences:
            print_sentence(sentence, "- ")
