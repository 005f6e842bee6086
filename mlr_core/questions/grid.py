"""Made-up cases: some predictors are set, and the others stay typical."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from mlr_core import text
from mlr_core.errors import unknown_name
from mlr_core.expressions import Values
from mlr_core.fitting import FitResult
from mlr_core.fitting.inference import Estimates
from mlr_core.labels import ColumnLabels, with_unit
from mlr_core.preparing import Coding, Input
from mlr_core.preparing.computing import ingredients
from mlr_core.questions.cases import Cases, Setting, as_values, count_of, numbers_in
from mlr_core.recipe import Variable
from mlr_core.values import Floats, Labels, Positions, date_of

_OUTLINE_POINTS = 25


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
        typical, low, high = source.function.apply(_typical_and_ends(given, source)).tolist()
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


def _typical_and_ends(given: Input, source: Variable) -> Floats:
    """An input's typical, lowest and highest value, also where it is asked for by level but used as a number."""
    if not given.choices:
        return np.array([given.typical, given.low, given.high], dtype=float)
    values = numbers_in([str(given.typical), *given.choices], is_date=source.function.takes == "date")
    return np.array([values[0], values.min(), values.max()])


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
        self.worked_out = set(computed) - self._own
        codings = [coding for coding in design.codings if coding.variable.column not in self.worked_out]
        self._by_source = {
            each.variable.source: Predictor.of(each, design.input_of[each.variable.column]).labelled(fit.labels)
            for each in codings
        }
        self.read: dict[str, Predictor] = {}
        """Those that the columns which are `worked_out` read."""
        for column in (name for each in computed if each in self.worked_out for name in self._set_by(each)):
            found = Predictor.of_input(design.input_of[column]).labelled(fit.labels)
            self.read[column] = self._by_source.setdefault(found.source, found)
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
        if variable.column not in self.worked_out:
            return [self.behind(variable)]
        return [self.read[column] for column in self._set_by(variable.column)]

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """The columns that each predictor enters, among those that the solution has `encoded`."""
        places: dict[str, list[int]] = {name: [] for name in self.predictors}
        for place, column in enumerate(self.fit.solution.encoded[0]):
            for name in dict.fromkeys(each.name for variable, _ in column.parts for each in self.all_behind(variable)):
                places[name].append(place)
        return places

    @cached_property
    def _dummies(self) -> list[list[tuple[Predictor, str]]]:
        """For each of those columns, the levels of predictors whose dummies are among its parts."""
        return [
            [(self.behind(part), level) for part, level in column.parts if level and part.column not in self.worked_out]
            for column in self.fit.solution.encoded[0]
        ]

    def cases(self, setting: Setting) -> Cases:
        return _GridCases(self.fit, setting, count_of(setting), grid=self)

    def mean(self, setting: Setting) -> Estimates:
        """The expected target in each case."""
        return self.cases(setting).mean()

    def outline(self, variable: Variable) -> list[float]:
        """The shape of a curve, for a picture the size of a word: its heights along its range, from 0 to 1."""
        along = self.behind(variable)
        heights = self.mean({along.name: np.linspace(along.low, along.high, _OUTLINE_POINTS)}).estimate
        if not np.isfinite(heights).all():
            return []
        return [round(each, 2) for each in ((heights - heights.min()) / (np.ptp(heights) or 1)).tolist()]

    def difference(self, start: Setting, end: Setting, held: Setting | None = None) -> Estimates:
        """What goes with moving some predictors from `start` to `end`, with others `held` at given values."""
        ends = [{**(held or {}), **each} for each in (start, end)]

        @cache
        def taken(predictor: Predictor) -> set[str]:
            return {level for each in ends for level in np.ravel(each.get(predictor.name, predictor.typical)).tolist()}

        # A column with the dummy of any other level is zero at both ends.
        moved = sorted({place for name in {*start, *end} for place in self.places[name]})
        at = [place for place in moved if all(level in taken(each) for each, level in self._dummies[place])]
        before, after = (self.cases(each).part_of_matrix(at) for each in ends)
        change = np.zeros((max(len(before), len(after)), len(self._dummies)))
        change[:, at] = after - before
        return self.fit.estimate(change)


@dataclass(eq=False)
class _GridCases(Cases):
    """The `setting` is of predictors, and one that it leaves out is typical."""

    grid: Grid = field(kw_only=True)

    def _value_of(self, predictor: Predictor) -> Values:
        return as_values(self.setting.get(predictor.name, predictor.typical), self.count)

    def given(self, name: str) -> Values | None:
        predictor = self.grid.read.get(name) or self.grid.predictors.get(name)
        if predictor is None:
            return super().given(name)
        values = self._value_of(predictor)
        return Labels(np.rint(np.asarray(values)).astype(np.intp) - 1, predictor.ranks) if predictor.ranks else values

    def variable(self, coding: Coding) -> Values:
        """A part of a date is set apart from its other parts, and a rank may lie between two levels."""
        if coding.variable.column not in self.grid.worked_out:
            predictor = self.grid.behind(coding.variable)
            if predictor.date_part or predictor.ranks:
                return self._value_of(predictor)
        return super().variable(coding)

    @cached_property
    def levels(self) -> list[Positions]:
        """None, so the cases are at the average of any absorbed effects."""
        return []
