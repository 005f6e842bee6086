"""A model's inputs. Every made-up case starts here: some inputs are set, and the others stay typical."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, unknown_name
from mlr_core.base.values import Labels, date_of
from mlr_core.choices.expressions import Name, Values
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import Input
from mlr_core.data.preparing.computing import ingredients
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.inference import Estimates
from mlr_core.questions import input_choice
from mlr_core.questions.cases import Cases, Setting, as_values, count_of
from mlr_core.questions.given_values import days_for, level_for, number_for

Given = Mapping[str, Any]
"""Values for some inputs, of any type or as they were typed."""
Case = dict[str, Any]
"""A value for every input, with a date as days since 1970. In a weighted model it may hold the case's weight."""


class Inputs(dict[str, Input]):
    """What can be set in a model, by name. Any other name is refused, so a term only ever moves with its inputs.

    With `average_offset`, cases get the model's average offset instead of their own; see `fitting.offsets`.
    """

    def __init__(self, fit: FitResult, inputs: Iterable[Input], average_offset: bool = False) -> None:
        super().__init__({each.name: each for each in inputs})
        self.fit, self.average_offset = fit, average_offset

    @classmethod
    def of(cls, fit: FitResult) -> Self:
        """The columns of the data that the model reads, as a form asks for them."""
        return cls(fit, input_choice.data_columns(fit))

    @classmethod
    def to_explain(cls, fit: FitResult) -> Self:
        """The inputs that sentences and pictures speak of: see `input_choice.separate_inputs`."""
        computed = input_choice.free_computed_columns(fit)
        return cls(fit, input_choice.separate_inputs(fit, computed), average_offset=True)

    def __missing__(self, name: str) -> Input:
        design = self.fit.own_design
        if parts := [each.name for each in self.values() if each.column == name]:
            raise ChoiceError(f"The model has only parts of {text.quoted(name)}; ask about {text.names(parts, 'or')}.")
        if any(each.column == name for each in design.derived):
            raise ChoiceError(f"{text.quoted(name)} is computed; set {text.names(design.raw_columns(name))} instead.")
        raise unknown_name("input", name, self, "the model")

    def sustained(self, name: str) -> Input:
        """The input, with its range cut to the amounts that the data shows when they are kept up in every period.

        A made-up case is a steady state, where an amount x carries over to x / (1 − rate). One burst never does.
        """
        source = self[name]
        design = self.fit.design
        for definition in design.series.definitions if design.series else ():
            history = definition.history
            carried = design.input_of.get(definition.name)
            is_in_model = any(derived.column == definition.name for derived in self.fit.own_design.derived)
            if history and history.function == "adstock" and history.of == Name(name) and carried and is_in_model:
                high = carried.high * (1 - history.rate)
                source = replace(source, high=high) if source.low < high < source.high else source
        return source

    def case(self, given: Given | None = None) -> Case:
        """The given values, checked; an input that is not given is typical. A whole row may have other columns too."""
        given = dict(() if given is None else given)
        case: Case = dict(self._typical_case)
        is_whole_row = set(case) <= set(given)
        for name, value in given.items():
            if name == self.fit.design.weights and name not in self:
                case[name] = number_for(name, value)
            elif name in self or not is_whole_row:
                case[name] = self.value_for(name, value)
        return case

    @cached_property
    def _typical_case(self) -> Case:
        return {name: each.typical for name, each in self.items()}

    def typical(self) -> dict[str, Any]:
        """The typical case as a user would give it: medians and the most frequent levels, with dates as dates."""
        return {name: each.start for name, each in self.items()}

    def value_for(self, name: str, value: Any) -> float | str:
        """An input's value as a case holds it, from a value of any type or as it was typed."""
        source = self[name]
        if source.kind == "category":
            return level_for(name, source.fill if pd.isna(value) else value, source.choices)
        return days_for(name, value) if source.kind == "date" else number_for(name, value)

    def as_given(self, case: Case) -> dict[str, Any]:
        """A case with its dates as dates, for `Model.predict` and for people."""
        dates = (name for name, each in self.items() if each.kind == "date" and name in case)
        return case | {name: date_of(case[name]) if math.isfinite(case[name]) else pd.NaT for name in dates}

    def cases(self, setting: Setting) -> Cases:
        """The cases in which some inputs have the values of the setting, and the others are typical."""
        count = count_of(setting)
        columns = self._typical_case | dict(setting)
        variables: dict[Variable, Values] = {}
        for each in self._coded_specially:
            values = as_values(columns.pop(each.name), count)
            if each.date_part:
                variables[each.variable] = values
            elif isinstance(values, Labels):
                columns[each.name] = self._without_pool(each, values)
            elif each.ranks:  # a rank may lie between two levels, and expressions then read the nearest
                variables[each.variable] = values
                nearest = np.rint(values).clip(each.low, each.high).astype(np.intp)
                columns[each.name] = Labels(nearest - 1, each.ranks)
            else:
                columns[each.name] = values
        return Cases(self.fit, columns, count, variables=variables, average_offset=self.average_offset)

    @cached_property
    def _coded_specially(self) -> list[Input]:
        """The inputs that are not simply a column's cells: parts of dates, ranks, and categories with pooled levels."""
        return [each for each in self.values() if each.date_part or each.ranks or each.levels != each.choices]

    def _without_pool(self, source: Input, labels: Labels) -> Labels:
        """The pool of rare levels is no level of the data, so one of its members stands for it."""
        coding = self.fit.design.coding_of.get(source.variable)
        if coding is None or not coding.merged or coding.levels[-1] in source.choices:
            return labels
        return Labels(labels.codes, [coding.merged[0] if name == coding.levels[-1] else name for name in labels.names])

    def mean(self, setting: Setting) -> Estimates:
        """The expected target in each case, on the scale that was fitted."""
        return self.cases(setting).mean()

    def difference(self, start: Setting, end: Setting, held: Setting | None = None) -> Estimates:
        """The change on the fitted scale as some inputs move from `start` to `end`, with others `held` at values."""
        ends = [{**(held or {}), **each} for each in (start, end)]

        @cache
        def levels_taken(name: str) -> set[str]:
            return {level for each in ends for level in np.ravel(each.get(name, self[name].typical)).tolist()}

        # A column with the dummy of any other level is zero at both ends, and need not be built.
        moved = sorted({place for name in {*start, *end} for place in self.places[name]})
        at = [place for place in moved if all(level in levels_taken(name) for name, level in self._dummies[place])]
        before, after = (self.cases(each).part_of_matrix(at) for each in ends)
        change = np.zeros((max(len(before), len(after)), len(self._dummies)))
        change[:, at] = after - before
        return self.fit.estimate(change)

    def difference_in_differences(self, start: Setting, end: Setting, first: Setting, second: Setting) -> Estimates:
        """How much more the move from `start` to `end` goes with in the `second` setting than in the `first`."""
        before, after = (
            self.cases({**held, **end}).matrix - self.cases({**held, **start}).matrix for held in (first, second)
        )
        return self.fit.estimate(after - before)

    @cached_property
    def _dummies(self) -> list[list[tuple[str, str]]]:
        """For each encoded column, its parts that are the dummy of one level of an input: the input and the level."""
        return [
            [
                (source.name, level)
                for variable, level in column.parts
                if level and (source := self.direct_input(variable)) and level != self._pool_of(variable)
            ]
            for column in self.fit.linear_predictor.encoded_columns
        ]

    def _pool_of(self, variable: Variable) -> str | None:
        coding = self.fit.design.coding_of[variable.base]
        return coding.levels[-1] if coding.merged else None

    def direct_input(self, variable: Variable) -> Input | None:
        """The input that a variable is a form of, as log(x) is of x. None where it is computed from inputs."""
        return self._by_variable.get(variable.source)

    @cached_property
    def _by_variable(self) -> dict[Variable, Input]:
        return {each.variable: each for each in self.values()}

    def behind(self, variable: Variable) -> list[Input]:
        """The inputs that a variable is made from."""
        if source := self.direct_input(variable):
            return [source]
        return [self[name] for name in self._read_by(variable.column)]

    def _read_by(self, column: str) -> list[str]:
        definitions = [each for each in self.fit.own_design.definitions if each.name not in self]
        return [name for name in ingredients([column], definitions) if name in self]

    @cached_property
    def names_by_column(self) -> list[tuple[str, ...]]:
        """For each column that the model encodes, the names of the inputs that it is made from."""
        behind = cache(self.behind)
        return [
            tuple(dict.fromkeys(each.name for variable, _ in column.parts for each in behind(variable)))
            for column in self.fit.linear_predictor.encoded_columns
        ]

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """For each input, the encoded columns that it enters."""
        places: dict[str, list[int]] = {name: [] for name in self}
        for place, names in enumerate(self.names_by_column):
            for name in names:
                places[name].append(place)
        return places

    @cached_property
    def terms(self) -> dict[str, list[str]]:
        """For each input, the names of the terms with estimates that it enters."""
        owners = self.fit.column_space.owners
        return {
            name: list(dict.fromkeys(owners[place] for place in places if place < len(owners)))
            for name, places in self.places.items()
        }

    def _variables_beside(self, source: Input) -> list[Variable]:
        """Every variable in the terms that an input enters, its own included."""
        columns = (self.fit.columns[self.fit.places[term][0]] for term in self.terms[source.name])
        return list(dict.fromkeys(variable for column in columns for variable, _ in column.parts))

    def forms(self, source: Input) -> list[Variable]:
        """The variables that are made from an input, such as x and I(x^2)."""
        return [variable for variable in self._variables_beside(source) if source in self.behind(variable)]

    def partners(self, source: Input) -> list[Input]:
        """The other inputs that share a term with this one."""
        behind = (each for variable in self._variables_beside(source) for each in self.behind(variable))
        return [each for each in dict.fromkeys(behind) if each is not source]

    def describe_held(self, *varied: Input | None) -> list[str]:
        """Each of the other inputs at its typical value, in words."""
        return [each.at(each.typical) for each in self.values() if each not in varied]

    @cached_property
    def by_importance(self) -> list[str]:
        """The inputs' names, by how much their columns move the prediction over the rows of the data."""

        def spread(name: str) -> float:
            places = [place for place in self.places[name] if place < len(self.fit.columns)]
            return self.fit.linear_predictor.spread_of(places)

        return sorted(self, key=lambda name: -spread(name))
