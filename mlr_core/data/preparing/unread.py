"""Why a filled cell gives no value, so that the ledger does not call it blank."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import Flags
from mlr_core.reading import Source, Table
from mlr_core.reading.numerals import NO_NUMBER, is_number

_NAMED_CELLS = 3


@dataclass(frozen=True, eq=False)
class Unread:
    """A reason why some cells of a column give no value, and the rows that it applies to."""

    column: str
    reason: str
    rows: "pd.Index[int] | None" = None
    """None stands for every row without a value."""

    def covers(self, rows: "pd.Index[int]") -> Flags | bool:
        return True if self.rows is None else np.asarray(rows.isin(self.rows))


def unread_in(source: Source, column: str) -> Iterator[Unread]:
    """The reasons for a column's unreadable cells: one for each of the commonest, then one for the rest.

    Blocks do not remember their rows, so for them one reason covers all.
    """
    if (cells := source.unreadable.get(column)) is None:
        return
    name = text.quoted(column)
    kind = source.kinds[column]
    if not isinstance(source, Table):
        yield Unread(column, f"no value in {name}, such as {text.excerpt(cells.iloc[0])}")
        return
    common = cells.value_counts().index[:_NAMED_CELLS]
    for cell in common:
        is_code = kind == "category" or (kind == "number" and is_number(cell))
        if cell in NO_NUMBER:
            why = "stands for no value"
        else:
            why = "is a missing-value code" if is_code else f"is not a {kind}"
        yield Unread(column, f"{text.excerpt(cell)} in {name} {why}", cells.index[cells == cell])
    if len(rest := cells.index[~cells.isin(common)]):
        yield Unread(column, f"another cell in {name} that is no {kind}", rest)
