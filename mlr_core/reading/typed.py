"""A table's cells as typed, kept within reach for whatever is decided later."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.reading.arrays import sample
from mlr_core.reading.cells import Cells
from mlr_core.reading.columns import kind_of
from mlr_core.reading.rules.words import categorical, in_order
from mlr_core.recipe import Kind


@dataclass(frozen=True, eq=False)
class Typed:
    frame: pd.DataFrame
    """All the rows, as they were read."""
    fetch: Callable[[], list[Cells]]
    """A large file is parsed again, so that its table need not hold it twice."""
    numbers: Mapping[str, Any]
    """For columns that were read as labels, the numbers behind them."""
    _labels: dict[str, Any] = field(default_factory=dict)

    def of_rows(self, rows: "pd.Index[int]") -> list[Cells]:
        if rows.equals(self.frame.index):
            return self.fetch()
        return [cells.rows(rows.to_numpy() - self.frame.index[0]) for cells in self.fetch()]

    def recast(self, name: str, kind: Kind) -> Any:
        """The column as numbers or as a category; None where that would change nothing."""
        if kind == "number":
            return None if self.numbers.get(name) is None else pd.Series(self.numbers[name], self.frame.index)
        if name in self.frame and name not in self._labels:
            self._labels[name] = self._as_labels(self.frame[name]) if kind_of(self.frame[name]) == "number" else None
        return self._labels.get(name)

    def _as_labels(self, numbers: "pd.Series[Any]") -> Any:
        if numbers.dtype.kind != "f" and len(self.frame) > 100_000:  # exact already, and not worth a second parse
            return None
        cells = self.fetch()[list(self.frame.columns).index(str(numbers.name))]
        if cells.written is None or not sample(cells.written):
            return None
        spellings, places = cells.spellings
        places = np.where(numbers.isna(), -1, places)
        labels = [re.sub(r"(?<=\d)[.,]0+$", "", cell) for cell in spellings.to_pylist()]
        levels = in_order([labels[place] for place in np.unique(places) if place >= 0])
        loses_digits = any(re.fullmatch(r"0\d+|-?\d+\.\d*0", level) for level in levels)
        if not loses_digits and len(levels) <= numbers.nunique():
            return None
        return pd.Series(categorical(labels, places, levels), self.frame.index)
