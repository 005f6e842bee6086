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
from mlr_core.reading.grid import Grid, Role
from mlr_core.reading.numerals import NO_NUMBER

_KINDS = {kind: kind for kind in ("number", "category", "date", "text")}


def kind_of(column: Any) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    return "number" if column.dtype.kind in "fiu" else "date" if column.dtype.kind == "M" else "text"


class Context:
    """What all the columns of a table share."""

    def __init__(self, grid: Grid, reading: Reading, findings: Findings, rows: "pd.Index[int]") -> None:
        self.grid, self.reading, self.findings, self.rows = grid, reading, findings, rows
        self.kinds, self.own = dict(reading.kinds), {each.name: each for each in reading.columns}
        self.not_data = grid.roles > Role.BLANK
        self.columns = [Column(self, at) for at in range(len(grid.names))]
        self.shown: dict[str, Any] = {}
        """The decimal mark and date order that all columns which show one agree on."""

    def settled(self, values: Mapping[str, Any]) -> Reading:
        rules = {name: getattr(self.reading, name) for name in CellRules.model_fields}
        return Reading(
            **rules | {name: value for name, value in self.shown.items() if rules[name] is None},
            borrowed=True,
            first_edition=self.reading.first_edition,
            borrowed_delimiter=self.grid.delimiter or "",
            renames=self.reading.renames,
            kinds=tuple((name, kind_of(column)) for name, column in values.items()),
            columns=tuple(
                each.own.but(**each.settled) for each in self.columns if each.settled or each.name in self.own
            ),
        )


class Column:
    def __init__(self, context: Context, at: int) -> None:
        self.context, self.name, self.cells = context, context.grid.names[at], context.grid.columns[at]
        self.stated_unit = context.grid.units.get(at)
        if context.not_data.any():
            self.cells = self.cells.blanked(context.not_data)
        self.kind: Kind | None = context.kinds.get(self.name, "text" if context.reading.rest_as_text else None)
        self.own = context.own.get(self.name) or ColumnReading(name=self.name)
        self.settled: dict[str, Any] = {}
        """The fields of `own` that would read another file's column the same way."""
        self.unreadable: pd.Series[str] | None = None
        self.codes: Any = None

    def rule(self, name: str) -> Any:
        """A column's own rule comes before the file's."""
        own = getattr(self.own, name)
        return getattr(self.context.reading, name) if own is None else own

    def note(self, code: str, predicate: str) -> None:
        self.context.findings.note(code, f"{text.quoted(self.name)} {predicate}.", self.name)

    def ask(self, predicate: str, *answers: Answer) -> None:
        self.context.findings.ask(self.name, f"{text.quoted(self.name)} {predicate}", *answers)

    def choose(
        self, label: str, name: str, value: Any, options: Mapping[Any, str], doubtful: bool = False, **also: Any
    ) -> None:
        self.context.findings.choose(label, name, value, options, self.name, doubtful, **also)

    def chose_kind(self, kind: Kind, why: str = "") -> None:
        """For a kind that may surprise."""
        if not self.kind:
            self.choose("Kind", "kinds", kind, _KINDS)
            if why:
                self.note("kind", why)

    def blank(self, where: Flags | None, kind: Kind | None = None) -> None:
        """Record that these cells are read as blank; with a `kind`, because they are not of it."""
        if where is None or not len(rows := np.flatnonzero(where)):
            return
        stood = as_series(trimmed(self.cells.rows(rows).text())).set_axis(self.context.rows[rows]).dropna()
        self.unreadable = stood if self.unreadable is None else pd.concat([self.unreadable, stood]).sort_index()
        if kind and len(strays := stood[~stood.isin(NO_NUMBER)]):
            shown = [f"{text.excerpt(cell)} (row {row})" for row, cell in strays.head(8).items()]
            shown += [f"{len(strays) - 8:,} more"] if len(strays) > 8 else []
            self.note("unread", f"holds cells that are no {kind}, read as blank: {text.listing(shown, most=9)}")
            self.chose_kind(kind)
