"""What a column rule sees: one column's cells, what the user said of it, and what the file's other columns show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.reading.arrays import Mask, trimmed
from mlr_core.reading.cells import Cells
from mlr_core.reading.findings import Answer, Findings, excerpt
from mlr_core.reading.numerals import NO_NUMBER
from mlr_core.recipe import Kind, Reading
from mlr_core.recipe.reading import ColumnReading, DecimalMark

_KINDS = {kind: kind for kind in ("number", "category", "date", "text")}


def kind_of(column: Any) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    return "number" if column.dtype.kind in "fiu" else "date" if column.dtype.kind == "M" else "text"


@dataclass
class Context:
    """What all the columns of a table share."""

    reading: Reading
    findings: Findings
    rows: "pd.Index[int]"
    delimiter: str | None
    day_zero: str
    is_frame: bool = False
    """A DataFrame's numbers are taken as given."""
    known_levels: Mapping[str, Sequence[str]] | None = None
    """Those of the blocks before; None in the first or only one."""
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    """What the columns that show a convention agree on."""
    columns: list["Column"] = field(default_factory=list)

    @cached_property
    def numbers_use_na(self) -> bool:
        unread = ((each.cells, each.cells.numbers) for each in self.columns if each.cells.is_numeric)
        return any(
            "NA" in cells.rows(np.flatnonzero(found.unread)).spellings[0].to_pylist()
            for cells, found in unread
            if found and found.unread is not None
        )


@dataclass
class Column:
    name: str
    cells: Cells
    kind: Kind | None
    """Set by the user, or by the file that this one is read after."""
    own: ColumnReading
    context: Context
    settled: dict[str, Any] = field(default_factory=dict)
    """The fields of `own` that would read another file's column the same way."""
    unreadable: "pd.Series[str] | None" = None
    """By row number, the text of each filled cell that was read as blank."""
    as_numbers: Any = None
    """For a column read as labels, the numbers behind them."""

    @property
    def quoted(self) -> str:
        return text.quoted(self.name)

    def rule(self, name: str) -> Any:
        """A column's own rule comes before the file's."""
        own = getattr(self.own, name)
        return getattr(self.context.reading, name) if own is None else own

    def note(self, code: str, sentence: str) -> None:
        self.context.findings.note(code, sentence, self.name)

    def choose(self, label: str, name: str, value: Any, options: Mapping[Any, str], doubtful: bool = False) -> None:
        self.context.findings.choose(label, name, value, options, self.name, doubtful)

    def chose_kind(self, kind: Kind, why: str = "") -> None:
        """For a kind that may surprise."""
        self.choose("Kind", "kinds", kind, _KINDS)
        if why:
            self.note("kind", why)

    def ask(self, sentence: str, *answers: Answer) -> None:
        self.context.findings.ask(self.name, sentence, *answers)

    def answer(self, label: str, option: str, value: object, **changes: Any) -> Answer:
        return Answer.of(label, option, value, self.name, **changes)

    def answer_kind(self, label: str, kind: Kind) -> Answer:
        return self.answer(label, "--kind", kind, kinds=kind)

    def blank(self, where: Mask) -> "pd.Series[str]":
        """Record that these cells are read as blank."""
        positions = np.flatnonzero(where)
        cells = trimmed(self.cells.rows(positions).text())
        stood = pd.Series(cells, index=self.context.rows[positions], dtype="str").dropna()
        if len(stood):
            self.unreadable = stood if self.unreadable is None else pd.concat([self.unreadable, stood]).sort_index()
        return stood

    def blank_unread(self, unread: Mask | None, kind: Kind) -> None:
        if unread is None:
            return
        stood = self.blank(unread)
        if len(strays := stood[~stood.isin(NO_NUMBER)]):
            shown = [f"{excerpt(cell)} (row {row})" for row, cell in strays.head(8).items()]
            shown += [f"{len(strays) - 8:,} more"] if len(strays) > 8 else []
            self.note("unread", f"Not a {kind}, so read as blank in {self.quoted}: {text.listing(shown, most=9)}.")
            if not self.kind:
                self.chose_kind(kind)
