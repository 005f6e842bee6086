"""New rows in any form, under the names and kinds that a model was fitted with."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.values import Labels, Positions, date_of, label_of, numbers_of
from mlr_core.choices.expressions import Values
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.reading import CellRules, ColumnReading
from mlr_core.data.preparing import Design, Input
from mlr_core.data.preparing.computing import ingredients
from mlr_core.data.series.timeline import taken
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.saved import Origin
from mlr_core.questions.cases import Cases, arrays_of, columns_of
from mlr_core.questions.interval_remarks import Remark
from mlr_core.questions.other_scales import doubts_about
from mlr_core.questions.rows_in_time import RowsInTime
from mlr_core.reading import Frame, Source, Table, as_pandas, check_answered, read
from mlr_core.reading.precision import is_narrow_type
from mlr_core.reading.rules.missing_codes import CODES

NewRows = Table | Frame | Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | os.PathLike[str]

_SHORT_OF_CARRY_OVER = "carry-over from before the first of these rows is missing, so add the earlier rows"
_FEW_ROWS = 200
_NUMBERS = (int, float, np.float64, np.int64)


@dataclass(frozen=True, eq=False)
class Rows:
    """New rows that have been read."""

    cases: Cases
    index: "pd.Index[Any]"
    unreadable: Mapping[str, "pd.Series[str]"] = field(default_factory=dict)
    """By column and position, the text of each filled cell that was read as blank."""
    found_as: Mapping[str, str] = field(default_factory=dict)
    """What each column was called in a file."""
    not_data: Mapping[int, str] = field(default_factory=dict)
    """By position, what each row is that is no case: "a total of other rows"."""
    moving_on: frozenset[str] = frozenset()
    """The columns whose values beyond the data are no fault, as dates are none in a forecast."""
    remarks: tuple[Remark, ...] = ()
    """What the status must say of some rows because of how they were read."""

    def only(self, at: Positions) -> "Rows":
        """The rows at some positions of a table of the model's own, which has no unreadable cell among them."""
        setting = {name: taken(self.cases.as_given.column(name), at) for name in self.cases.setting}
        return Rows(Cases(self.cases.fit, setting, len(at)), self.index[at], found_as=self.found_as)


def settled_for(source: Source, design: Design) -> Reading:
    """How the source's columns were read, with nothing about those that the design does not use."""
    return narrowed(source.settled.but(kinds=tuple(source.kinds.items())), design)


def narrowed(settled: Reading, design: Design) -> Reading:
    names = set(columns_of(design))
    return Reading(
        **{name: getattr(settled, name) for name in CellRules.model_fields},
        borrowed=True,
        borrowed_delimiter=settled.borrowed_delimiter,
        first_edition=settled.first_edition,
        renames=tuple(pair for pair in settled.renames if not names.isdisjoint(pair)),
        kinds=tuple(pair for pair in settled.kinds if pair[0] in names),
        columns=tuple(rules for rules in settled.columns if rules.name in names),
    )


def _rules_from(known: Input, own: ColumnReading) -> Iterator[tuple[str, Any]]:
    """What the training rows' levels and range settle."""
    if "NA" in known.choices:
        yield "na_is_level", True
    if not known.has_range:
        return
    if known.kind == "date" and own.first_year is None:
        yield "first_year", min(max(date_of((known.low + known.high) / 2).year - 50, 1000), 2900)
    elif known.kind == "number" and any(known.low <= code <= known.high for code in CODES):
        yield "find_missing_codes", False


def overridden(reading: Reading, overrides: Reading) -> Reading:
    """A reading with every choice that `overrides` sets put in place of its own."""
    given = _set_fields(overrides)
    for_all = {name: None for name in given if name in CellRules.model_fields and name != "missing_codes"}
    reading = reading.but(columns=tuple(rules.but(**for_all) for rules in reading.columns))
    known = [*(rules.name for rules in reading.columns), *(name for name, _ in reading.kinds)]
    spelt = {text.folded(name): name for name in known} | {name: name for name in known}
    for rules in given.pop("columns", ()):
        name = spelt.get(rules.name) or spelt.get(text.folded(rules.name), rules.name)
        codes = tuple(dict.fromkeys((*reading.column(name).missing_codes, *rules.missing_codes)))
        reading = reading.with_column(name, **_set_fields(rules) | {"missing_codes": codes})
    for pairs in {"kinds", "renames"} & set(given):
        given[pairs] = tuple((dict(getattr(reading, pairs)) | dict(given[pairs])).items())
    if any(rules.decimal for rules in (overrides, *overrides.columns)):
        given["borrowed_delimiter"] = overrides.borrowed_delimiter
    return reading.but(**given)


def _set_fields(rules: CellRules) -> dict[str, Any]:
    return {name: getattr(rules, name) for name in rules.model_dump(exclude_defaults=True) if name != "name"}


@dataclass(frozen=True, eq=False)
class RowReader:
    """Reads new rows in any form as the model's training data was read."""

    fit: FitResult
    origin: Origin

    @cached_property
    def reading(self) -> Reading:
        """How to read a file of new rows. No cell's meaning may hang on which other rows came with it."""
        reading = narrowed(self.origin.reading, self.fit.own_design)
        rules = {each.name: each.but(fold_levels=None) for each in reading.columns}
        for each in self.fit.own_design.inputs:
            if changes := dict(_rules_from(each, own := rules.get(each.column) or reading.column(each.column))):
                rules[each.column] = own.but(**changes)
        return reading.but(columns=tuple(rules.values()), fold_levels=False, rest_as_text=True, keep_every_row=True)

    def rows_of(self, new_rows: NewRows) -> Rows:
        """Read a file, a table, a DataFrame or dicts as rows of the model.

        The rows of a table take their lags and carry-over from one another. A dict is a case on its own, whose inputs
        are taken to have been the same in earlier periods.
        """
        rows = self.as_given(new_rows)
        if _is_one_case(new_rows) or isinstance(new_rows, list | tuple | pd.Series):
            self._require(self.fit.own_design.target_lags, rows)
            return rows
        return self._in_time(rows)

    def _in_time(self, rows: Rows) -> Rows:
        """The rows with the columns that look back, unless they bring those along."""
        design = self.fit.own_design
        series = design.series
        if series is None or all(each.name in rows.cases.setting for each in series.definitions if each.history):
            return rows
        lacking = [each.name for each in series.definitions if each.history and each.name not in rows.cases.setting]
        needed = ingredients([*series.roles, *lacking], series.definitions)
        self._require([name for name in needed if name not in series.definition_of], rows)
        in_time = RowsInTime(rows.cases)
        remark = Remark(in_time.short_of_carry_over(), _SHORT_OF_CARRY_OVER)
        return replace(rows, cases=in_time.completed, remarks=(remark,))

    def _require(self, columns: Sequence[str], rows: Rows) -> None:
        if absent := [name for name in columns if name not in rows.cases.setting]:
            raise DataError(
                f"The new rows lack {text.names(absent)}, which the model needs to look back in time; add "
                f"{'that column' if len(absent) == 1 else 'those columns'}, or make a forecast instead."
            )

    def as_given(self, new_rows: NewRows) -> Rows:
        """Read new rows without working out anything from earlier rows."""
        new_rows = as_pandas(new_rows)
        if isinstance(new_rows, str | os.PathLike):
            return self._as_in_file(read(new_rows, self.reading))
        if isinstance(new_rows, Table):
            return self._as_in_file(new_rows) if new_rows.reading.borrowed else self._rows_in_table(new_rows)
        given = new_rows if _is_one_case(new_rows) else _as_frame(new_rows)
        names, cells, index = _few_cells(given)
        found = self._match([str(name) for name in names])
        # Reading a column costs more than a whole prediction, and a number or a known level needs none.
        plain = {name: self._plain(name, cells[place]) for name, place in found.items()} if cells else {}
        arrays = {name: values for name, values in plain.items() if values is not None}
        unreadable = {}
        if rest := {name: place for name, place in found.items() if name not in arrays}:
            typed = self._read(_as_frame(given), rest)
            # What is typed into a form or a dict is in the model's own units.
            if isinstance(new_rows, pd.DataFrame) and len(new_rows) > 1:
                self._check_scales(typed, {name: name for name in rest}, typed.units)
            arrays |= arrays_of(self.fit.own_design, typed.frame)
            unreadable = {name: _unreadable(typed, name) for name in typed.unreadable}
        return Rows(Cases(self.fit, arrays, len(index)), index, unreadable)

    @cached_property
    def _rules(self) -> dict[str, tuple[str, ColumnReading]]:
        return {name: (kind, self.reading.column(name)) for name, kind in self.reading.kinds}

    def _plain(self, name: str, cells: list[Any]) -> Values | None:
        """A column's cells as values, if each is blank or stands for itself; None if they need the reader."""
        (kind, rules) = self._rules.get(name, ("", None))
        source = self.fit.own_design.input_of.get(name)
        if rules is None or rules.scale or rules.labels or (rules.unit == "%" and len(cells) > 1):
            return None
        if source and source.choices:
            names = [None if _is_blank(cell) else label_of(cell, source.choices) for cell in cells]
            if all(each is None or each in source.choices for each in names):
                codes = [-1 if each is None else at for at, each in enumerate(names)]
                return Labels(np.array(codes), [each or source.choices[0] for each in names])
        elif kind == "date":
            if all(_is_blank(cell) or (isinstance(cell, pd.Timestamp) and cell.tzinfo is None) for cell in cells):
                return numbers_of(pd.Series(cells, dtype="datetime64[us]"))
        elif kind == "number":
            numbers = [math.nan if _is_blank(cell) else cell for cell in cells]
            missing = {*self.reading.missing_codes, *rules.missing_codes}
            if all(type(each) in _NUMBERS and each not in missing and not abs(each) > 1e300 for each in numbers):
                return np.array(numbers, dtype=float)
        return None

    def _read(self, frame: pd.DataFrame, found: Mapping[str, int], as_text: Mapping[str, Any] = {}) -> Table:
        given = frame.iloc[:, list(found.values())].set_axis(list(found), axis="columns")
        for name, kind in self.reading.kinds:
            if name in as_text:
                given[name] = as_text[name]
            elif kind == "number" and name in found and given[name].dtype.kind == "b":
                given[name] = given[name].astype(float)
        typed = Table.from_frame(given, reading=self.reading.but(renames=()))
        check_answered(typed, found)
        return typed

    def _rows_in_table(self, table: Table) -> Rows:
        """The rows of a table that was read with no regard to this model."""
        names = list(table.kinds)
        kinds = dict(self.reading.kinds)
        index = table.frame.index
        if not (found := self._match(names, table.name)):
            return Rows(Cases(self.fit, {}, len(index)), index)
        theirs = {name: names[place] for name, place in found.items()}
        as_text = {  # "1.50" is not "1.5", nor "2024-01" a day
            name: table.as_typed()[its]
            for name, its in theirs.items()
            if kinds.get(name) in ("category", "text") and table.kinds[its] in ("number", "date")
        }
        typed = self._read(table.frame, found, as_text)
        check_answered(table, theirs.values())
        units = {name: unit for name, its in theirs.items() if (unit := table.settled.column(its).unit)}
        self._check_scales(typed, {name: name for name in found}, {**typed.units, **units})
        unreadable = {name: _unreadable(typed, name) for name in typed.unreadable}
        for name, its in theirs.items():
            if its in table.unreadable and name not in as_text:
                unreadable[name] = _unreadable(table, its)
        return Rows(Cases.of_frame(self.fit, typed.frame), index, unreadable)

    def rows_in_file(self, table: Table) -> Rows:
        """The rows of a table that was read with this reader's `reading`, or that is the model's own."""
        return self._in_time(self._as_in_file(table))

    def _as_in_file(self, table: Table) -> Rows:
        names = list(table.kinds)
        found = {name: names[place] for name, place in self._match(names, table.name).items()}
        for name, kind in self.origin.reading.kinds:
            if name in found and table.kinds[found[name]] != kind:
                raise DataError(f"{text.quoted(found[name])} must be read as a {kind}, as when the model was fitted.")
        check_answered(table, found.values())
        if table.reading.borrowed and table.frame.index[0] == 1:
            self._check_scales(table, found, table.units)
        # Computed columns come last, and have no name in the file.
        in_file = {name: name for name in names} | dict(zip(names, table.names_in_file or (), strict=False))
        renamed = dict(table.reading.renames)
        return Rows(
            Cases.of_frame(self.fit, table.frame[list(found.values())].set_axis(list(found), axis="columns")),
            table.frame.index,
            {name: _unreadable(table, its) for name, its in found.items() if its in table.unreadable},
            {name: its if in_file[its] in renamed else in_file[its] for name, its in found.items()},
            {row - table.frame.index[0]: what for row, what in table.not_data.items()},
        )

    def _check_scales(self, table: Table, found: Mapping[str, str], units: Mapping[str, str]) -> None:
        for each in self.fit.own_design.inputs:
            if each.kind == "number" and (its := found.get(each.column)) is not None:
                for question in doubts_about(table, its, units.get(its), each, self.origin.reading.column(each.column)):
                    raise question.refusal()

    def _match(self, names: Sequence[str], file_name: str | None = None) -> dict[str, int]:
        """Each column's place among the names: exactly, then regardless of case and padding; under its old name too."""
        wanted = columns_of(self.fit.own_design)
        old = {new: in_file for in_file, new in self.origin.reading.renames}
        found: dict[str, int] = {}
        for key, spelling in ((str, {}), (str, old), (text.folded, {}), (text.folded, old)):
            free = defaultdict(list)
            taken = set(found.values())
            for place, name in enumerate(names):
                if place not in taken:
                    free[key(name)].append(place)
            for column in (name for name in wanted if name not in found):
                places = free.pop(key(spelling.get(column, column)), [])
                if len(places) > 1:
                    rivals = text.names(names[place] for place in places)
                    raise DataError(f"{rivals} could each be the model's {text.quoted(column)}; keep only one of them.")
                if places:
                    found[column] = places[0]
        at_hand = {*found, *self.fit.own_design.target_lags}
        if absent := [each.column for each in self.fit.own_design.inputs if each.column not in at_hand]:
            spare = [name for place, name in enumerate(names) if place not in found.values()]
            nearest = text.nearest(absent[0], spare)
            hint = f", or rename {text.quoted(nearest)} if that is {text.quoted(absent[0])}" if nearest else ""
            lacks = f"{text.quoted(file_name)} lacks" if file_name else "The new rows lack"
            them = "that column" if len(absent) == 1 else "those columns"
            raise DataError(f"{lacks} {text.names(absent)}, which the model needs; add {them}{hint}.")
        return {column: found[column] for column in wanted if column in found}


def _is_blank(cell: Any) -> bool:
    return cell is None or cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and math.isnan(cell))


def _is_one_case(new_rows: Any) -> bool:
    return isinstance(new_rows, Mapping) and not any(map(pd.api.types.is_list_like, new_rows.values()))


def _few_cells(given: Any) -> tuple[Iterable[Any], list[list[Any]], "pd.Index[Any]"]:
    """The names, each column's cells and the index of one case or a frame. The cells are left out for many rows."""
    if isinstance(given, Mapping):
        return given, [[cell] for cell in given.values()], pd.RangeIndex(1)
    # Single precision is left to the reader, which widens it to its decimals.
    are_few = 0 < len(given) <= _FEW_ROWS and not any(map(is_narrow_type, given.dtypes.tolist()))
    return given.columns.tolist(), given.to_numpy(object).T.tolist() if are_few else [], given.index


def _as_frame(new_rows: Any) -> pd.DataFrame:
    if isinstance(new_rows, pd.Series):
        return new_rows.to_frame().T.infer_objects()
    try:
        return pd.DataFrame([dict(new_rows)] if _is_one_case(new_rows) else new_rows)
    except ValueError:
        raise DataError("Give the new rows as a DataFrame, as dicts, or as a dict of equally long lists.") from None


def _unreadable(table: Table, name: str) -> "pd.Series[str]":
    cells = table.unreadable[name].reindex(table.frame.index)
    return cells.reset_index(drop=True).dropna()
