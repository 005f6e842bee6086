"""Categories that the source declares, and the value labels of SPSS and Stata."""

from typing import Any

import numpy as np
import pyarrow as pa

from mlr_core.base import text
from mlr_core.reading.columns import SourceColumn
from mlr_core.reading.grid import Cells
from mlr_core.reading.rules.words import categorical


def propose(column: SourceColumn) -> Any:
    """The column as a category with the levels that its source declares, or None if it declares none."""
    if column.overrides.labels and not column.cells.labels:
        column.cells = _translated(column)
    cells = column.cells
    if cells.labels:
        column.settled["labels"] = cells.labels
        if cells.levels is None and not column.kind:
            shown = text.listing(f"{code} is {text.quoted(label)}" for code, label in cells.labels)
            column.note("labels", f"stays a number, as only some values have labels: {shown}")
    if cells.levels is None or column.kind not in (None, "category"):
        return None
    spellings, places = cells.spellings
    if cells.ordered:
        column.settled |= {"na_is_level": True, "fold_levels": False}
    if cells.labels and cells.stored is not None:
        missing = np.isin(cells.stored, cells.missing)
        column.blank(missing)
        places = np.where(missing, -1, places)
        column.codes = np.where(missing, np.nan, cells.stored)
        column.record_kind("category")
    labels = spellings.to_pylist()
    present = {labels[place] for place in np.unique(places) if place >= 0}
    levels = [level for level in dict.fromkeys([*map(str.strip, cells.levels), *labels]) if level in present]
    return categorical(labels, places, levels, cells.ordered)


def _translated(column: SourceColumn) -> Cells:
    """The cells with codes turned into the labels that the model was fitted on, or with labels turned into codes."""
    spellings, places = column.cells.spellings
    cells = spellings.to_pylist()
    labels = dict(column.overrides.labels)
    codes = {text.spelling_key(label): code for code, label in labels.items()}
    if column.kind == "number":
        changed = [codes.get(text.spelling_key(cell), cell) for cell in cells]
    else:
        changed = [cell if cell in labels.values() else labels.get(cell.removesuffix(".0"), cell) for cell in cells]
    return column.cells if changed == cells else Cells(pa.array(changed).take(pa.array(places, mask=places < 0)))
