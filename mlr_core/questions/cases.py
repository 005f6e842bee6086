"""Cases of a model as arrays: new rows, a form's one case or a made-up grid. All go this one way to the encoder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base.values import EVERY_ROW, Flags, Floats, Labels, Positions, dates_of, labels_of, numbers_of
from mlr_core.choices.expressions import Values, evaluate
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import Design, DesignColumn, Encoder
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.data.preparing.computing import in_order_of_computing, values_of
from mlr_core.data.preparing.definition import Definition
from mlr_core.model.fitting import FitResult, offsets
from mlr_core.model.fitting.inference import Estimates

Setting = Mapping[str, Any]
"""By name: a level or a number, or a sequence of them, one for each case. A date is in days since 1970."""

_FEW_CELLS = 400_000


@dataclass(eq=False)
class Cases:
    """Some cases of one model. A column that is not in the `setting` is computed if it can be, or else blank."""

    fit: FitResult
    setting: Setting
    count: int = 1
    bounded: bool = True
    """Whether a bounded model holds them to its data."""
    variables: Mapping[Variable, Values] = field(default_factory=dict)
    """Values that are given in place of a column's: a part of a date, or a rank that lies between two levels."""
    average_offset: bool = False
    """Whether they get the model's average offset instead of their own."""
    _columns: dict[str, Values] = field(default_factory=dict, init=False)

    @classmethod
    def of_frame(cls, fit: FitResult, frame: pd.DataFrame) -> "Cases":
        """The rows of a table as cases. Its columns must already have the model's names and kinds."""
        return cls(fit, arrays_of(fit.own_design, frame), len(frame))

    def has(self, name: str | None) -> bool:
        return name in self.setting or any(each.name == name for each in self.fit.own_design.computed)

    def given(self, name: str) -> Values | None:
        return as_values(self.setting[name], self.count) if name in self.setting else None

    @cached_property
    def as_given(self) -> "Cases":
        """These cases with their values as they were given, not held to a bounded model's ranges."""
        return replace(self, bounded=False) if self.fit.design.bounds else self

    def column(self, name: str) -> Values:
        """A column's values as the model takes them: given or computed, within any bounds, and not yet filled."""
        if name not in self._columns:
            given = self.given(name)
            self._columns[name] = self._computed(name) if given is None else self._within_bounds(name, given)
        return self._columns[name]

    def _computed(self, name: str) -> Values:
        definition_of = self.fit.own_design.definition_of
        if name not in definition_of:
            return Labels(np.full(self.count, -1), [])
        # Its ingredients come first, in order, so that a long chain of columns needs no deep recursion.
        for each in in_order_of_computing(name, definition_of, {*self._columns, *self.setting})[:-1]:
            self._columns[each.name] = self._evaluated(each)
        return self._evaluated(definition_of[name])

    def _evaluated(self, definition: Definition) -> Values:
        values = evaluate(definition.filled_tree, self.read, self.count)
        return numbers_of(pd.Series(dates_of(np.asarray(values)))) if definition.kind == "date" else values

    def _within_bounds(self, name: str, values: Values) -> Values:
        """A number is held as the design says, and a level that the data lacks becomes the commonest."""
        design = self.fit.own_design
        if not (self.bounded and design.bounds) or all(each.column != name for each in design.inputs):
            return values
        source = design.input_of[name]
        if isinstance(values, Labels):
            return source.or_commonest(values)
        return design.holds[name].applied_to(values) if name in design.holds else values

    def numbers(self, name: str, is_date: bool = False) -> Floats:
        """A column as numbers, also where the model takes it as a category elsewhere."""
        if not isinstance(values := self.column(name), Labels):
            return values
        return numbers_in([*values.names, None], is_date).take(values.codes)

    def labels(self, name: str) -> Labels:
        if isinstance(values := self.column(name), Labels):
            return values
        source = self.fit.design.input_of.get(name)
        return labels_of(
            pd.Series(dates_of(values) if self.is_date(name) else values), source.choices if source else ()
        )

    def cells(self, name: str) -> Values:
        """A column as it is held, whether as numbers or as levels."""
        return self.column(name)

    def actual(self) -> Floats:
        """The target of each case in its own units, or as 1 for the event and 0 otherwise; NaN if it is unknown."""
        name = self.fit.target.column
        event = self.fit.design.event
        return self.as_given.numbers(name) if event is None else event.indicator(self.as_given.column(name))

    def is_date(self, name: str) -> bool:
        return name in self.fit.design.input_of and self.fit.design.input_of[name].kind == "date"

    def blanks(self, name: str) -> Flags:
        values = self.column(name)
        return np.asarray(values.codes < 0 if isinstance(values, Labels) else ~np.isfinite(values))

    def read(self, name: str) -> Values:
        """A column as an expression reads it: numbers, or levels in the model's own spelling."""
        design = self.fit.own_design
        if (kind := dict(design.kinds).get(name)) in ("number", "date"):
            return self.numbers(name, kind == "date")
        values = self.column(name)
        return values.spelt_as(design.known_levels(name)) if kind and isinstance(values, Labels) else values

    @cached_property
    def levels(self) -> list[Positions]:
        """The levels that decide each case's offset. Empty where the cases get the average offset."""
        if self.average_offset:
            return []
        return offsets.levels_of(self.fit, self.labels)

    @cached_property
    def own_weights(self) -> Floats:
        """1 in an unweighted model; NaN where a weighted one is not given a usable weight."""
        if (name := self.fit.design.weights) is None:
            return np.ones(self.count)
        given = self.numbers(name)
        return np.where(np.isfinite(given) & (given > 0), given, np.nan)

    def encoder(self, columns: Sequence[DesignColumn]) -> Encoder:
        return Encoder(self.fit.design, self, columns, self.levels)

    @cached_property
    def matrix(self) -> Floats:
        """A row for each case, over the columns that the linear predictor has `encoded`, for `FitResult.estimate`."""
        columns, shift = self.fit.linear_predictor.encoded
        return self.encoder(columns).matrix(shift=shift)

    def part_of_matrix(self, places: Sequence[int]) -> Floats:
        """Some of the columns of `matrix`, without building the others."""
        columns, shift = self.fit.linear_predictor.encoded
        return self.encoder([columns[place] for place in places]).matrix(shift=shift[list(places)])

    @property
    def _are_few(self) -> bool:
        return self.count * len(self.fit.columns) <= _FEW_CELLS

    def pieces(self, columns: Sequence[DesignColumn], shift: Floats) -> Iterator[tuple[slice, Floats | CodedRows]]:
        """Some columns of the design matrix for these cases, in pieces. Of many cases, no dummies are built."""
        own, own_shift = self.fit.linear_predictor.encoded
        place_of = {column.name: place for place, column in enumerate(own)}
        at = [place_of.get(column.name, -1) for column in columns]
        if self._are_few and -1 not in at:
            return iter([(EVERY_ROW, self.matrix.take(at, axis=1) + (own_shift.take(at) - shift))])
        return self.encoder(columns).coded_pieces(EVERY_ROW, shift)

    @cached_property
    def broken_aliases(self) -> Flags:
        """Which cases break each linear dependency that held in all the data, as two levels that never met do.

        The shape is (cases, dependencies).
        """
        dependencies, (columns, shift) = self.fit.dependencies, self.fit.linear_predictor.encoded
        if not dependencies.breakable:
            return np.zeros((self.count, 0), dtype=bool)
        pieces = [(EVERY_ROW, self.matrix)] if self._are_few else self.encoder(columns).pieces(EVERY_ROW, shift)
        return np.vstack([dependencies.broken_by(piece) for _, piece in pieces])

    def mean(self) -> Estimates:
        """The expected target of each case with its error and interval, on the scale that was fitted."""
        if self._are_few or (self.average_offset and not offsets.is_constant(self.fit)):
            return self.fit.mean(self.matrix, self.levels)
        pieces = self.pieces(self.fit.columns, self.fit.linear_predictor.shift)
        found = [self.fit.mean(piece, [each[place] for each in self.levels]) for place, piece in pieces]
        return Estimates.joined(found)._replace(estimable=np.asarray(~self.broken_aliases.any(axis=1)))

    def fitted(self) -> Floats:
        """The linear predictor of each case, not held to a bounded model's range; NaN where a case cannot be coded."""
        predictor = self.fit.linear_predictor
        fitted = np.empty(self.count)
        with np.errstate(all="ignore"):
            for place, piece in self.pieces(self.fit.columns, predictor.shift):
                fitted[place] = predictor.of(piece)
        return offsets.add_to(fitted, self.fit, self.levels)


def numbers_in(levels: Sequence[str | None], is_date: bool = False) -> Floats:
    """The number that each level spells, a date in days since 1970; NaN where it spells none."""
    cells = pd.Series(np.array(levels, dtype=object))
    return numbers_of(pd.to_datetime(cells, errors="coerce") if is_date else pd.to_numeric(cells, errors="coerce"))


def columns_of(design: Design) -> list[str]:
    """The inputs, then what new rows may lack: the weights, the target and the columns of the filter or series."""
    optional = (design.weights, design.target.column if design.target else None)
    read = dict(design.kinds) | dict(design.series.kinds if design.series else ())
    return list(dict.fromkeys([*(each.column for each in design.inputs), *filter(None, optional), *read]))


def arrays_of(design: Design, frame: pd.DataFrame) -> dict[str, Values]:
    """The columns of a table that the design reads, as arrays by name."""
    categories = {each.column: each.choices for each in design.inputs if each.kind == "category"}
    in_time = [each.name for each in design.series.definitions if each.history] if design.series else []
    names = (name for name in dict.fromkeys([*columns_of(design), *in_time]) if name in frame)
    return {
        name: labels_of(frame[name], categories[name]) if name in categories else values_of(frame[name])
        for name in names
    }


def count_of(setting: Setting) -> int:
    """The number of cases."""
    several = (each for each in setting.values() if not isinstance(each, str | float))
    return max((len(each) if isinstance(each, Labels) else np.size(each) for each in several), default=1)


def as_values(value: Any, count: int) -> Values:
    if isinstance(value, Labels):
        return value
    if isinstance(value, str):
        return Labels(np.zeros(count, dtype=np.intp), [value])
    values = np.asarray(value)
    if values.dtype.kind not in "OU":
        return values.astype(float, copy=False) if values.shape == (count,) else np.full(count, values, dtype=float)
    codes, names = pd.factorize(np.asarray(value, dtype=object))
    return Labels(np.broadcast_to(codes, count), names.tolist())
