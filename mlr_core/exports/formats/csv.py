"""CSV, for programs: one table, with every digit and nothing around it."""

import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.exports.tables import csv_bytes
from mlr_core.model.printing.document import Document, Table, flattened


def write(document: Document) -> bytes:
    tables = [block for block, _ in flattened(document.blocks) if isinstance(block, Table)]
    if len(tables) != 1:
        raise ChoiceError(f"A CSV file holds one table, and this has {text.number(len(tables))}; save it as .xlsx.")
    return csv_bytes(pd.concat([pd.Series(column.cells, name=column.heading) for column in tables[0].columns], axis=1))
