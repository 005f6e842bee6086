"""What a column rule sees: one column's cells, what the user said of it, and the file around it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.strings import as_series, trimmed
from mlr_core.base.values import Flags
from mlr_core.choices.recipe import Kind, Reading
from mlr_core.choices.recipe.overrides import Answer
from mlr_core.choices.recipe.reading import CellRules, ColumnReading
from mlr_core.reading.findings import Findings
from mlr_core.reading.grid import CellGrid, Role
from mlr_core.reading.numerals import NO_NUMBER

_KINDS = {kind: kind for kind in ("number", "category", "date", "text")}


def kind_of(column: Any) -> Kind:
    """The kind of a Series or array, told by its dtype."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    if column.dtype.kind in "fiu":
        return "number"
    return "date" if column.dtype.kind == "M" else "text"


class TableContext:
    """What all the columns of a table share while they are being read: the grid, the overrides and the findings."""

    def __init__(self, grid: CellGrid, reading: Reading, findings: Findings, rows: "pd.Index[int]") -> None:
        self.grid = grid
        self.reading = reading
        self.findings = findings
        self.rows = rows
        self.kinds = dict(reading.kinds)
        self.overrides = {column.name: column for column in reading.columns}
        self.not_data = grid.roles > Role.BLANK
        self.columns = [SourceColumn(self, at) for at in range(len(grid.names))]
        self.shown: dict[str, Any] = {}
        """The decimal mark and date order that all columns which show one agree on."""

    def settled(self, values: Mapping[str, Any]) -> Reading:
        """The Reading that would read another file in the way that gave these values."""
        rules = {name: getattr(self.reading, name) for name in CellRules.model_fields}
        return Reading(
            **rules | {name: value for name, value in self.shown.items() if rules[name] is None},
            borrowed=True,
            first_edition=self.reading.first_edition,
            borrowed_delimiter=self.grid.delimiter or "",
            renames=self.reading.renames,
            kinds=tuple((name, kind_of(column)) for name, column in values.items()),
            columns=tuple(
                column.overrides.but(**column.settled)
                for column in self.columns
                if column.settled or column.name in self.overrides
            ),
        )


class SourceColumn:
    """One column while it is being read: its cells, the user's overrides, and what the rules have decided so far."""

    def __init__(self, context: TableContext, at: int) -> None:
        self.context = context
        self.name = context.grid.names[at]
        self.cells = context.grid.columns[at]
        self.stated_unit = context.grid.units.get(at)
        if context.not_data.any():
            self.cells = self.cells.with_blanks(context.not_data)
        self.kind: Kind | None = context.kinds.get(self.name, "text" if context.reading.rest_as_text else None)
        """The kind that was chosen for the column; None leaves it to the rules."""
        self.overrides = context.overrides.get(self.name) or ColumnReading(name=self.name)
        self.settled: dict[str, Any] = {}
        """The overrides that would read another file's column the same way."""
        self.unreadable: pd.Series[str] | None = None
        """By row number, the text of each filled cell that was read as blank."""
        self.codes: Any = None
        """The numbers behind a column that is read as labels."""

    def rule(self, name: str) -> Any:
        """The value of an override for this column: its own if it has one, and otherwise the file's."""
        override = getattr(self.overrides, name)
        return getattr(self.context.reading, name) if override is None else override

    def note(self, code: str, predicate: str) -> None:
        """Add a note whose sentence starts with the column's name and goes on with `predicate`."""
        self.context.findings.note(code, f"{text.quoted(self.name)} {predicate}.", self.name)

    def ask(self, predicate: str, *answers: Answer) -> None:
        """Ask a question whose sentence starts with the column's name and goes on with `predicate`."""
        self.context.findings.ask(self.name, f"{text.quoted(self.name)} {predicate}", *answers)

    def choose(
        self, label: str, name: str, value: Any, options: Mapping[Any, str], doubtful: bool = False, **also: Any
    ) -> None:
        """Record a guess about this column, which the override called `name` can change."""
        self.context.findings.choose(label, name, value, options, self.name, doubtful, **also)

    def record_kind(self, kind: Kind, why: str = "") -> None:
        """Record a guessed kind that may surprise the user, with the reason as a note."""
        if not self.kind:
            self.choose("Kind", "kinds", kind, _KINDS)
            if why:
                self.note("kind", why)

    def blank(self, where: Flags | None, kind: Kind | None = None) -> None:
        """Record that these cells are read as blank; with a `kind`, because they are not of it."""
        if where is None:
            return
        rows = np.flatnonzero(where)
        if not len(rows):
            return
        written = as_series(trimmed(self.cells.rows(rows).text())).set_axis(self.context.rows[rows]).dropna()
        self.unreadable = written if self.unreadable is None else pd.concat([self.unreadable, written]).sort_index()
        if not kind:
            return
        strays = written[~written.isin(NO_NUMBER)]
        if len(strays):
            shown = [f"{text.excerpt(cell)} (row {row})" for row, cell in strays.head(8).items()]
            if len(strays) > 8:
                shown.append(f"{len(strays) - 8:,} more")
            self.note("unread", f"holds cells that are no {kind}, read as blank: {text.listing(shown, most=9)}")
            self.record_kind(kind)
