"""Overrides for what the reader would guess. None means guess."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field

from mlr_core.choices.recipe.base import Frozen

Kind = Literal["number", "category", "date", "text"]
Kinds = Mapping[str, Kind]
"""The kind of each column, by its name."""
DecimalMark = Literal[".", ","]
MOST_NAME_ROWS = 6


class CellRules(Frozen):
    """Choices about what cells mean, for a file or for one column. A column's own rule comes before the file's."""

    decimal: DecimalMark | None = None
    """Settles numbers such as 1,234. A column that can only be read the other way still is."""
    day_first: bool | None = None
    """Settles dates such as 01/02/2024, in the same way."""
    first_year: int | None = Field(None, ge=1000, le=2900)
    """Two-digit years lie in the hundred years from this one."""
    minutes_first: bool | None = None
    """Whether 3:30 is minutes and seconds rather than hours and minutes."""
    missing_codes: tuple[float, ...] = ()
    """Numbers to read as blank, besides those that are found."""
    find_missing_codes: bool | None = None
    """False keeps a code such as -999 or 999 as a number, unasked."""
    na_is_level: bool | None = None
    fold_levels: bool | None = None
    """False keeps apart levels that differ only in case or spacing."""
    blank_formulas: bool | None = None
    """Whether a workbook's formulas that were never calculated are blank, rather than the 0 that it holds for them."""


class ColumnReading(CellRules):
    """Choices about how one column is read."""

    name: str
    scale: float | None = None
    """Multiplies its numbers; among percentages, only those without a %. It answers any question about units."""
    unit: str | None = None
    """The column's unit in the file that the model was fitted on."""
    labels: tuple[tuple[str, str], ...] = ()
    """Pairs of (code, label), so that a file of either reads as the other."""


class Reading(CellRules):
    """Choices about how a file is read: its layout, its names and kinds, and what its cells mean."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    """A space stands for any run of spaces and tabs."""
    header_row: int | None = Field(None, ge=0)
    """The line or sheet row that holds the names, from 1; 0 when there are no names."""
    name_rows: int | None = Field(None, ge=1, le=MOST_NAME_ROWS)
    """How many rows the names are wrapped over. `header_row` is the last of them."""
    units_row: bool | None = None
    """Whether the row under the names holds units, not data."""
    footer_rows: int | None = Field(None, ge=0)
    """How many filled rows at the end are totals or remarks; 0 keeps every row."""
    keep_blank_rows: bool = False
    """Blank rows above the last row of data stay, so that results line up with the file. Not if it is double-spaced."""
    keep_every_row: bool = False
    """For scoring: blank rows, totals and remarks stay too, and `Table.not_data` says what they are."""
    renames: tuple[tuple[str, str], ...] = ()
    """Pairs of (name in the file, name to use). Every other choice speaks of the name to use."""
    kinds: tuple[tuple[str, Kind], ...] = ()
    rest_as_text: bool = False
    """Columns that `kinds` does not name are text, so that they can neither refuse the file nor add notes."""
    columns: tuple[ColumnReading, ...] = ()
    borrowed: bool = False
    """Whether these choices were settled on another file. Overrides for absent columns are then ignored, and so are its
    decimal marks or date orders once this file shows different ones."""
    borrowed_delimiter: str | None = None
    """That file's separator, or "" if it had none. Where this one's differs and implies a decimal mark, it outranks
    the borrowed mark. None lets the mark stand."""
    first_edition: bool = False
    """Guess as for project format 1 and model formats 1 and 2, whose choices speak of the names, levels and row numbers
    that those guesses give. Their migrations set it."""

    def column(self, name: str) -> ColumnReading:
        """The rules set for this column alone."""
        return next((rules for rules in self.columns if rules.name == name), None) or ColumnReading(name=name)

    def with_column(self, name: str, **changes: Any) -> Self:
        """The reading with changes to one column's rules."""
        others = tuple(rules for rules in self.columns if rules.name != name)
        changed = self.column(name).but(**changes)
        return self.but(columns=others if changed == ColumnReading(name=name) else (*others, changed))

    def with_kind(self, name: str, kind: Kind | None) -> Self:
        """The reading with a column read as this kind. None goes back to guessing."""
        others = tuple(pair for pair in self.kinds if pair[0] != name)
        return self.but(kinds=others if kind is None else (*others, (name, kind)))

    def with_changes(self, column: str | None, **changes: Any) -> Self:
        """The reading with changes to one column's rules or kind, or with no column, to the file's."""
        reading = self.but(borrowed_delimiter=None) if "decimal" in changes else self  # the user's mark always stands
        if column is None:
            return reading.but(**changes)
        return (
            reading.with_kind(column, changes["kinds"])
            if "kinds" in changes
            else reading.with_column(column, **changes)
        )

    def with_rename(self, name: str, new: str) -> Self:
        """Rename the column now called `name`; its other overrides follow it."""
        in_file = next((old for old, used in self.renames if used == name), name)
        others = tuple(pair for pair in self.renames if pair[0] != in_file)
        return self.but(
            renames=others if new == in_file else (*others, (in_file, new)),
            kinds=tuple((new if column == name else column, kind) for column, kind in self.kinds),
            columns=tuple(rules.but(name=new) if rules.name == name else rules for rules in self.columns),
        )
