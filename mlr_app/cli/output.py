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

_ALIGNMENTS = {"left": "<", "center": "^", "right": ">"}


def print_json(result: Mapping[str, Any]) -> None:
    print(json_text(result))


def json_text(value: Any) -> str:
    return json.dumps(_plain(value), allow_nan=False)


def records(table: "pd.DataFrame") -> list[Any]:
    """An object for each row, its index included."""
    return table.reset_index().to_dict("records")


def _plain(value: Any) -> Any:
    """Python's own types throughout, with null for a number that does not exist."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def print_table(title: str, table: "Table | pd.DataFrame") -> None:
    """A frame is one of finished text, and its index is not printed."""
    from rich.cells import cell_len

    from mlr_core.model.printing.document import Table

    table = table if isinstance(table, Table) else Table.of_texts(table)
    rows = [[text.for_terminal(cell) for cell in row] for row in [table.headings, *table.rows]]
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    print_heading(title)
    for row in rows:
        cells = (
            format(cell, f"{_ALIGNMENTS[column.side]}{len(cell) + width - cell_len(cell)}")
            for cell, column, width in zip(row, table.columns, widths, strict=True)
        )
        print("  ".join(["", *cells]).rstrip())


def print_heading(title: str) -> None:
    print(f"\n{text.for_terminal(title)}")


def print_sentence(sentence: str, bullet: str = "") -> None:
    width = min(shutil.get_terminal_size().columns, 120)
    indent = "  " + " " * len(bullet)
    print(textwrap.fill(text.for_terminal(sentence), width, initial_indent="  " + bullet, subsequent_indent=indent))


def print_notes(notes: Iterable[str], title: str = "Notes") -> None:
    if sentences := list(notes):
        print_heading(title)
        for sentence in sentences:
            print_sentence(sentence, "- ")
