"""New rows in any form, under the names and kinds that a model was fitted with."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mlr_core import text
from mlr_core.errors import DataError
from mlr_core.fitting.saved import Origin
from mlr_core.preparing import Design, Input
from mlr_core.questions.other_scales import doubts_about
from mlr_core.reading import Source, Table, check_answered, read
from mlr_core.reading.rules.missing_codes import CODES
from mlr_core.recipe import Reading
from mlr_core.recipe.reading import CellRules, ColumnReading
from mlr_core.values import date_of

NewRows = Table | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Cases:
    frame: pd.DataFrame
    """The model's inputs, and its weights and target where they were given."""
    unreadable: Mapping[str, "pd.Series[str]"] = field(default_factory=dict)
    """By column and position, the text of each filled cell that was read as blank."""
    found_as: Mapping[str, str] = field(default_factory=dict)
    """What each column was called in the new rows."""
    not_data: Mapping[int, str] = field(default_factory=dict)
    """By position, what each row is that is no case: "a total of other rows"."""


def columns_of(design: Design) -> list[str]:
    """The inputs, then what new rows may lack: the weights, the target and the columns of the filter."""
    optional = (design.weights, design.target.column if design.target else None)
    return list(dict.fromkeys([*(each.column for each in design.inputs), *filter(None, optional), *dict(design.kinds)]))


def settled_for(source: Source, design: Design) -> Reading:
    """How the source's columns were read, with nothing about those that the design does not use."""
    return narrowed(source.settled.but(kinds=tuple(source.kinds.items())), design)


def narrowed(settled: Reading, design: Design) -> Reading:
    names = set(columns_of(design))
    return Reading(
        **{name: getattr(settled, name) for name in CellRules.model_fields},
        borrowed=True,
        borrowed_delimiter=settled.borrowed_delimiter,
        renames=tuple(pair for pair in settled.renames if not names.isdisjoint(pair)),
        kinds=tuple(pair for pair in settled.kinds if pair[0] in names),
        columns=tuple(rules for rules in settled.columns if rules.name in names),
    )


def reading_for(design: Design, origin: Origin, overrides: Reading | None = None) -> Reading:
    """How to read a file of new rows. No cell's meaning may hang on which other rows came with it."""
    reading = narrowed(origin.reading, design)
    rules = {each.name: each.but(fold_levels=None) for each in reading.columns}
    for each in design.inputs:
        if changes := dict(_rules_from(each, own := rules.get(each.column) or reading.column(each.column))):
            rules[each.column] = own.but(**changes)
    reading = reading.but(columns=tuple(rules.values()), fold_levels=False, rest_as_text=True, keep_every_row=True)
    return reading if overrides is None else overridden(reading, overrides)


def _rules_from(known: Input, own: ColumnReading) -> Iterator[tuple[str, Any]]:
    """What the training rows' levels and range settle."""
    if "NA" in known.choices:
        yield "na_is_level", True
    if known.low is None or known.high is None:
        return
    if known.kind == "date" and own.first_year is None:
        yield "first_year", min(max(date_of((known.low + known.high) / 2).year - 50, 1000), 2900)
    elif known.kind == "number" and any(known.low <= code <= known.high for code in CODES):
        yield "find_missing_codes", False


def overridden(reading: Reading, overrides: Reading) -> Reading:
    """`reading`, but for all that `overrides` sets."""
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


def cases_of(design: Design, origin: Origin, new_rows: NewRows) -> Cases:
    reading = reading_for(design, origin)
    if isinstance(new_rows, str | os.PathLike):
        return cases_in_file(design, origin, read(new_rows, reading))
    table = new_rows if isinstance(new_rows, Table) else None
    frame = new_rows.frame if isinstance(new_rows, Table) else _as_frame(new_rows)
    names, kinds = [str(name) for name in frame.columns], dict(reading.kinds)
    found = _match(design, origin, names, table.name if table else None)
    given = frame.iloc[:, list(found.values())].set_axis(list(found), axis="columns")
    if not found:
        return Cases(given)
    unreadable, units = {}, {}
    for name, theirs in ((name, names[place]) for name, place in found.items()):
        if table and kinds.get(name) in ("category", "text") and table.kinds[theirs] in ("number", "date"):
            given[name] = table.as_typed()[theirs]  # "1.50" is not "1.5", nor "2024-01" a day
        elif table and theirs in table.unreadable:
            unreadable[name] = _unreadable(table, theirs)
        elif kinds.get(name) == "number" and given[name].dtype.kind == "b":
            given[name] = given[name].astype(float)
        if table and (unit := table.settled.column(theirs).unit):
            units[name] = unit
    typed = Table.from_frame(given, reading=reading.but(renames=()))
    check_answered(typed, found)
    if table:
        check_answered(table, [names[place] for place in found.values()])
    # What is typed into a form or a dict is in the model's own units.
    if table or (isinstance(new_rows, pd.DataFrame) and len(new_rows) > 1):
        _check_scales(design, origin, typed, dict(zip(found, found, strict=True)), {**typed.units, **units})
    return Cases(
        typed.frame.set_axis(frame.index), {name: _unreadable(typed, name) for name in typed.unreadable} | unreadable
    )


def cases_in_file(design: Design, origin: Origin, table: Table) -> Cases:
    """For a table that was read with `reading_for`, or is the model's own."""
    names = list(table.kinds)
    found = {name: names[place] for name, place in _match(design, origin, names, table.name).items()}
    for name, kind in origin.reading.kinds:
        if name in found and table.kinds[found[name]] != kind:
            raise DataError(f"{text.quoted(found[name])} must be read as a {kind}, as when the model was fitted.")
    check_answered(table, found.values())
    if table.reading.borrowed and table.frame.index[0] == 1:
        _check_scales(design, origin, table, found, table.units)
    # Computed columns come last, and have no name in the file.
    in_file = {name: name for name in names} | dict(zip(names, table.names_in_file or (), strict=False))
    renamed = dict(table.reading.renames)
    return Cases(
        table.frame[list(found.values())].set_axis(list(found), axis="columns"),
        {name: _unreadable(table, its) for name, its in found.items() if its in table.unreadable},
        {name: its if in_file[its] in renamed else in_file[its] for name, its in found.items()},
        {row - table.frame.index[0]: what for row, what in table.not_data.items()},
    )


def _check_scales(
    design: Design, origin: Origin, table: Table, found: Mapping[str, str], units: Mapping[str, str]
) -> None:
    for each in design.inputs:
        if each.kind == "number":
            its, trained = found[each.column], origin.reading.column(each.column)
            for question in doubts_about(table, its, units.get(its), each, trained):
                raise question.refusal()


def _as_frame(new_rows: pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    if isinstance(new_rows, pd.Series):
        return new_rows.to_frame().T.infer_objects()
    if isinstance(new_rows, Mapping) and not any(map(pd.api.types.is_list_like, new_rows.values())):
        return pd.DataFrame([dict(new_rows)])
    try:
        return pd.DataFrame(new_rows)
    except ValueError:
        raise DataError("Give the new rows as a DataFrame, as dicts, or as a dict of equally long lists.") from None


def _unreadable(table: Table, name: str) -> "pd.Series[str]":
    cells = table.unreadable[name].reindex(table.frame.index)
    return cells.reset_index(drop=True).dropna()


def _match(design: Design, origin: Origin, names: Sequence[str], file_name: str | None) -> dict[str, int]:
    """Each column's place among the names: exactly, then regardless of case and padding; under its old name too."""
    wanted = columns_of(design)
    old = {new: in_file for in_file, new in origin.reading.renames}
    found: dict[str, int] = {}
    for key in (str, text.folded):
        for spelling in ({}, old):
            free = _places_by(map(key, names), set(found.values()))
            for column in (name for name in wanted if name not in found):
                places = free.pop(key(spelling.get(column, column)), [])
                if len(places) > 1:
                    rivals = text.names(names[place] for place in places)
                    raise DataError(f"{rivals} could each be the model's {text.quoted(column)}; keep only one of them.")
                found |= dict.fromkeys([column], places[0]) if places else {}
    if absent := [each.column for each in design.inputs if each.column not in found]:
        spare = [name for place, name in enumerate(names) if place not in found.values()]
        nearest = text.nearest(absent[0], spare)
        hint = f", or rename {text.quoted(nearest)} if that is {text.quoted(absent[0])}" if nearest else ""
        lacks = f"{text.quoted(file_name)} lacks" if file_name else "The new rows lack"
        them = "that column" if len(absent) == 1 else "those columns"
        raise DataError(f"{lacks} {text.names(absent)}, which the model needs; add {them}{hint}.")
    return {column: found[column] for column in wanted if column in found}


def _places_by(keys: Iterable[str], taken: set[int]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, key in enumerate(keys):
        if place not in taken:
            places.setdefault(key, []).append(place)
    return places
