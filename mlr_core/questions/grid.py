"""Made-up cases: some predictors are set, and the others stay typical. They go through the one encoder."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import unknown_name
from mlr_core.expressions import Values, evaluate
from mlr_core.fitting import FitResult
from mlr_core.fitting.inference import Estimates
from mlr_core.labels import ColumnLabels, with_unit
from mlr_core.preparing import Coding, Column, Encoder, Input
from mlr_core.preparing.computing import ingredients
from mlr_core.preparing.encoding import level_codes
from mlr_core.recipe import Variable
from mlr_core.values import Floats, Labels, Positions, date_of, labels_of

Setting = Mapping[str, Any]
"""By predictor: a level or a number, or a sequence of them, one for each case."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """A column in its own units, however many terms it enters, or one part of a date."""

    name: str
    source: Variable
    typical: float | str
    levels: tuple[str, ...] = ()
    reference: str | None = None
    low: float = math.nan
    high: float = math.nan
    ranks: tuple[str, ...] = ()
    """The words for 1, 2, 3… of an ordered category."""
    label: str = ""
    unit: str = ""

    @classmethod
    def of(cls, coding: Coding, given: Input) -> "Predictor":
        source = coding.variable.source
        name = source.column if source.transform == "days" else source.name
        if coding.levels:
            return cls(name, source, coding.levels[int(np.argmax(coding.counts))], coding.levels, coding.reference)
        if coding.ranks:
            typical = coding.ranks.index(str(given.typical)) + 1
            return cls(name, source, typical, low=1, high=len(coding.ranks), ranks=coding.ranks)
        typical, low, high = source.function.apply(
            np.array([given.typical, given.low, given.high], dtype=float)
        ).tolist()
        return cls(name, source, typical, low=low, high=high)

    @classmethod
    def of_input(cls, given: Input) -> "Predictor":
        """For a column that only expressions read."""
        source = Variable(column=given.column, transform="days" if given.kind == "date" else None)
        if given.choices:
            return cls(given.column, source, given.typical, given.choices, given.choices[0])
        return cls.of(Coding(variable=source), given)

    def labelled(self, labels: ColumnLabels) -> "Predictor":
        column = self.source.column
        if labels.axis(column) == column:
            return self
        label = labels.name(column) if self.name == column else labels.variable(self.source)
        return replace(
            self, label=label, unit="" if self.levels or self.ranks or self.date_part else labels.unit(column)
        )

    @property
    def shown(self) -> str:
        return self.label or self.name

    @property
    def axis(self) -> str:
        return f"{self.shown} ({self.unit})" if self.unit else self.shown

    @property
    def date_part(self) -> str | None:
        return self.source.transform

    def words(self, value: float | str) -> str:
        if isinstance(value, str):
            return text.quoted(value)
        if self.ranks and value in range(1, len(self.ranks) + 1):
            return text.quoted(self.ranks[int(value) - 1])
        if self.date_part:
            return date_of(value).date().isoformat() if self.date_part == "days" else f"{value:.0f}"
        # A narrow range far from zero needs more digits.
        digits = 4 + int(math.log10(max(1, abs(value) / (self.high - self.low or 1))))
        return with_unit(text.number(value, digits), self.unit)

    def at(self, value: float | str) -> str:
        return f"{self.shown} is {self.words(value)}"

    def rounded(self, value: float) -> float:
        """A nearby value that is short to write."""
        span = self.high - self.low
        decimals = 1 - math.floor(math.log10(span or 1))
        if self.date_part or (
            span > 1 and all(each == round(each) for each in (self.low, self.high, float(self.typical)))
        ):
            decimals = min(decimals, 0)
        return min(max(round(value, decimals), self.low), self.high)


class Grid:
    """Answers are on the scale that was fitted; `fit.target.function.invert` leads back.

    A computed column is a predictor of its own. With `raw`, the columns of the data behind it are, unless it is
    one of `own`.
    """

    def __init__(self, fit: FitResult, raw: bool = False, own: Collection[str] = ()) -> None:
        self.fit, design = fit, fit.own_design
        modelled = {coding.variable.column for coding in design.codings}
        computed = [each.column for each in design.derived if raw and each.column in modelled]
        self._own = {column for column in computed if column in own}
        self._worked_out = set(computed) - self._own
        codings = [coding for coding in design.codings if coding.variable.column not in self._worked_out]
        self._by_source = {
            each.variable.source: Predictor.of(each, design.input_of[each.variable.column]).labelled(fit.labels)
            for each in codings
        }
        kinds = [*design.kinds, *((each.name, each.kind) for each in design.definitions)]
        self._numbers = {name for name, kind in kinds if kind == "number"}
        self._bounded = {each.column for each in design.inputs if design.bounds and each.kind == "number"}
        self._read: dict[str, Predictor] = {}
        for column in (name for each in computed if each in self._worked_out for name in self._set_by(each)):
            found = Predictor.of_input(design.input_of[column]).labelled(fit.labels)
            self._read[column] = self._by_source.setdefault(found.source, found)
        self.predictors = {each.name: each for each in self._by_source.values()}

    def _set_by(self, column: str) -> list[str]:
        """The columns that a setting names, for this one to be worked out."""
        if column in self._own:
            return [column]
        definitions = [each for each in self.fit.own_design.definitions if each.name not in self._own]
        worked_out = {each.name for each in definitions}
        return [name for name in ingredients([column], definitions) if name not in worked_out]

    def predictor(self, name: str) -> Predictor:
        if name not in self.predictors:
            raise unknown_name("predictor", name, self.predictors, "the model")
        return self.predictors[name]

    def behind(self, variable: Variable) -> Predictor:
        return self._by_source[variable.source]

    def all_behind(self, variable: Variable) -> list[Predictor]:
        """As `behind`, where a computed column may have several."""
        if variable.column not in self._worked_out:
            return [self.behind(variable)]
        return [self._read[column] for column in self._set_by(variable.column)]

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """The columns that each predictor enters, among those that the solution has `encoded`."""
        places: dict[str, list[int]] = {name: [] for name in self.predictors}
        for place, column in enumerate(self.fit.solution.encoded[0]):
            for name in dict.fromkeys(each.name for variable, _ in column.parts for each in self.all_behind(variable)):
                places[name].append(place)
        return places

    def weights(self, setting: Setting, places: Sequence[int] | None = None) -> Floats:
        """A row for each case, for `FitResult.estimate`. With `places`, all other columns are zero."""
        columns, shift = self.fit.solution.encoded
        if places is None:
            return self.matrix(setting, columns, shift)
        weights, at = np.zeros((count_of(setting), len(columns))), list(places)
        weights[:, at] = self.matrix(setting, [columns[place] for place in at], shift[at])
        return weights

    def matrix(self, setting: Setting, columns: Sequence[Column], shift: Floats) -> Floats:
        """Any columns of the design, with `shift` subtracted."""
        cases, needed = count_of(setting), {variable.base for column in columns for variable, _ in column.parts}
        values = {variable.source: self._values(variable, setting, cases) for variable in needed}
        out = np.empty((cases, len(columns)), order="F")
        return Encoder(self.fit.design, values, columns, self.levels(setting)).matrix(shift=shift, out=out)

    def levels(self, setting: Setting) -> list[Positions]:
        """Those of the absorbed columns, if the setting names them all; else the cases are at the average effect."""
        effects = absorbed.effects if (absorbed := self.fit.design.absorbed) else ()
        if any(each.column not in setting for each in effects):
            return []
        return [each.codes_of(_labels(setting[each.column], count_of(setting))) for each in effects]

    def _values(self, variable: Variable, setting: Setting, cases: int) -> Values:
        if variable.column not in self._worked_out:
            return self._set(self.behind(variable), setting, cases)
        design, values = self.fit.own_design, self.column(variable.column, setting, cases)
        coding, fill = design.coding_of[variable], design.input_of[variable.column].fill
        if not isinstance(values, Labels):
            if variable.function.takes == "date":
                values = variable.function.apply(values)
            if levels := variable.function.levels:
                values = Labels(np.nan_to_num(values, nan=-1).astype(np.intp), levels)
            elif coding.levels or coding.ranks:
                values = labels_of(pd.Series(values))
            else:
                return values if fill is None else np.where(np.isnan(values), float(fill), values)
        values = values if fill is None else values.filled(str(fill))
        if not coding.ranks:
            return values
        codes = level_codes(coding, values)
        return np.where(codes < 0, np.nan, codes + 1.0)

    def _set(self, predictor: Predictor, setting: Setting, cases: int) -> Values:
        """A bounded model holds it as `Design.held` does."""
        values = _values(predictor, setting.get(predictor.name, predictor.typical), cases)
        if predictor.source.column in self._bounded and not isinstance(values, Labels):
            return values.clip(predictor.low, predictor.high)
        return values

    def column(self, name: str, setting: Setting, cases: int) -> Values:
        """As an expression reads it."""
        design = self.fit.own_design
        if name not in self._read:
            tree = next(each.tree for each in design.definitions if each.name == name)
            return evaluate(tree, lambda other: self.column(other, setting, cases), cases)
        predictor = self._read[name]
        values = self._set(predictor, setting, cases)
        if predictor.ranks:
            values = Labels(np.rint(np.asarray(values)).astype(np.intp) - 1, predictor.ranks)
        if isinstance(values, Labels) and name in self._numbers:
            return np.asarray(pd.to_numeric(pd.Series(values.names), errors="coerce").to_numpy(float)[values.codes])
        return values

    def mean(self, setting: Setting) -> Estimates:
        """The expected target in each case."""
        return self.fit.mean(self.weights(setting), self.levels(setting))

    def difference(self, start: Setting, end: Setting, held: Setting | None = None) -> Estimates:
        """What goes with moving some predictors from `start` to `end`, with others `held` at given values."""
        columns, places = self.fit.solution.encoded[0], set[int]()
        for name in {*start, *end}:
            moved = self.predictors[name]
            ends = {
                None,
                *(value for each in (start, end) for value in np.ravel(each.get(name, moved.typical)).tolist()),
            }
            # The dummies of its other levels are zero at both ends.
            places |= {
                place
                for place in self.places[name]
                if all(level in ends or part.source != moved.source for part, level in columns[place].parts)
            }
        before, after = (self.weights({**(held or {}), **each}, sorted(places)) for each in (start, end))
        return self.fit.estimate(after - before)


def count_of(setting: Setting) -> int:
    """The number of cases."""
    return max((np.size(each) for each in setting.values() if not isinstance(each, str | float)), default=1)


def _values(predictor: Predictor, value: Any, cases: int) -> Floats | Labels:
    if not predictor.levels:
        return np.broadcast_to(np.asarray(value, dtype=float), cases)
    return _labels(value, cases)


def _labels(value: Any, cases: int) -> Labels:
    if isinstance(value, str):
        return Labels(np.zeros(cases, dtype=np.intp), [value])
    codes, names = pd.factorize(np.asarray(value, dtype=object))
    return Labels(np.broadcast_to(codes, cases), names.tolist())
