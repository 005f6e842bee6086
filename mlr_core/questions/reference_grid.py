"""Cases that stand for a group: other categories weigh equally and other numbers are at their mean, as in emmeans."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats, label_of
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data.preparing import Input
from mlr_core.model.fitting import FitResult, offsets
from mlr_core.model.fitting.nested_categories import nestings
from mlr_core.questions.cases import Setting, count_of
from mlr_core.questions.given_values import days_for, level_for, number_for
from mlr_core.questions.input_choice import category_input, separate_inputs
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.nested_levels import NestedLevels

_MOST_CELLS = 30_000_000


class ReferenceGrid(Inputs):
    """The inputs for adjusted means and slopes: the `named` are asked about, and some are fixed `at` a value."""

    def __init__(self, fit: FitResult, named: Sequence[str | None], at: Mapping[str, Any] | None = None) -> None:
        at = at or {}
        design = fit.own_design
        asked = {*filter(None, named), *at}
        # A computed group is averaged over like any other, unless the question moves what it is computed from.
        groups = {
            each.column
            for each in design.derived
            if (each.choices or each.two_valued)
            and not is_inline(each.column)
            and asked.isdisjoint(design.raw_columns(each.column))
        }
        inputs = separate_inputs(fit, groups | asked)
        nested = nestings(fit)
        # A category that holds another adds nothing to it, and so may have no coefficient, but it still has means.
        holders = dict.fromkeys(nesting.outer for nesting in nested if nesting.outer not in design.coding_of)
        inputs += [category_input(fit, holder) for holder in holders if not holder.transform]
        super().__init__(fit, inputs, average_offset=True)
        self.nested = NestedLevels([each for each in nested if {each.inner.name, each.outer.name} <= self.keys()])
        self.at = {name: self._value_for(self[name], value) for name, value in at.items()}

    def __missing__(self, name: str) -> Input:
        design = self.fit.own_design
        offsets.check_not_averaged(self.fit, name)
        made = [
            each.column for each in self.values() if each.column != name and name in design.raw_columns(each.column)
        ]
        if made:
            raise ChoiceError(f"{text.quoted(made[0])} is computed from {text.quoted(name)}; ask about one of them.")
        return super().__missing__(name)

    def _value_for(self, predictor: Input, value: Any) -> float | str:
        name = predictor.name
        if predictor.levels:
            return level_for(name, value, predictor.levels)
        if predictor.ranks:
            return predictor.ranks.index(level_for(name, value, predictor.ranks)) + 1.0
        number = days_for(name, value) if predictor.kind == "date" else number_for(name, value)
        if math.isnan(number):
            raise ChoiceError(f"{text.quoted(name)} cannot be held at a blank; give it a value, or leave it out.")
        return number

    def groups(self, predictor: Input) -> dict[str, float | str]:
        """The values of a category, a ranked category or a two-valued number, by their names.

        Empty for any other input.
        """
        if predictor.levels:
            return {level: level for level in predictor.levels}
        if predictor.ranks:
            return {rank: place + 1.0 for place, rank in enumerate(predictor.ranks)}
        if predictor.two_valued and predictor.kind == "number":
            return {label_of(value): value for value in (predictor.low, predictor.high)}
        return {}

    def marks(self, predictor: Input) -> dict[str, float | str]:
        """The values of a second input at which to answer, by name: its groups, or its mean and one SD to each side."""
        if predictor.name in self.at:
            values = [self.at[predictor.name]]
        elif groups := self.groups(predictor):
            return groups
        else:
            mean, deviation = self.moments(predictor)
            values = [mean - deviation, mean, mean + deviation]
        return {value if isinstance(value, str) else predictor.words(value).strip("“”"): value for value in values}

    def moments(self, predictor: Input) -> tuple[float, float]:
        """The mean and standard deviation of a number, in its own units."""
        if not predictor.ranks and not predictor.date_part:
            return self.fit.input_moments(predictor.column)
        coding = next(each for each in self.fit.own_design.codings if each.variable.source == predictor.variable)
        if ((coding.variable, None),) not in self.fit.design.place_of:
            return predictor.typical_number, (predictor.high - predictor.low) / 4
        mean, deviation = self.fit.moments(coding.variable)
        middle, above = coding.decode(np.array([mean, mean + deviation])).tolist()
        return middle, above - middle

    def averaged_over(self, predictor: Input) -> list[float | str]:
        """The values that an input is averaged over, where the question does not set it."""
        if predictor.name in self.at:
            return [self.at[predictor.name]]
        if not predictor.ranks and (groups := self.groups(predictor)):
            # A level with one outcome only has infinite log-odds, which would swamp the average.
            separation = self.fit.separation
            pure = separation.pure_values(predictor.variable, list(groups.values())) if separation else []
            return [value for value in groups.values() if value not in pure] or list(groups.values())
        return [self.moments(predictor)[0]]

    def averaged(self, cells: Setting, places: Sequence[int] | None = None) -> Floats:
        """A row of the matrix for each cell, averaged over what it does not set: each column over only its parts."""
        columns = self.fit.linear_predictor.encoded_columns
        count = count_of(cells)
        self.check_size(count)
        by_parts = defaultdict(list)
        for place in range(len(columns)) if places is None else places:
            by_parts[self.names_by_column[place]].append(place)
        weights = np.zeros((count, len(columns)))
        for names, at in by_parts.items():
            nested = [name for name in names if name in self.nested.names]
            if nested:
                weights[:, at] = self._averaged_within(cells, names, nested, at)
            else:
                weights[:, at] = self._averaged_equally(cells, names, at)
        return weights

    def check_size(self, cells: int) -> None:
        """Refuse a question about so many cells that their columns would not fit in memory."""
        if cells * len(self.fit.linear_predictor.encoded_columns) > _MOST_CELLS:
            raise LimitError(f"{cells:,} combinations are too many for this model; fix one input, or pool its levels.")

    def _averaged_equally(self, cells: Setting, names: Sequence[str], at: list[int]) -> Floats:
        """The columns `at`, which the inputs `names` make, averaged over all values of those that are not set."""
        count = count_of(cells)
        others = {name: self.averaged_over(self[name]) for name in names if name not in cells}
        shape = (count if len(others) < len(names) else 1, *map(len, others.values()))
        if math.prod(shape) * len(at) > _MOST_CELLS:
            raise LimitError(f"{text.names(others)} have too many combinations to average over; fix some of them.")
        cell, *picks = np.indices(shape).reshape(len(shape), -1)
        setting = {name: np.broadcast_to(cells[name], count)[cell] for name in names if name in cells}
        setting |= {name: np.array(others[name])[pick] for name, pick in zip(others, picks, strict=True)}
        coded = self.cases(setting).part_of_matrix(at)
        return np.asarray(coded.reshape(shape[0], -1, len(at)).mean(axis=1))

    def _averaged_within(self, cells: Setting, names: Sequence[str], nested: list[str], at: list[int]) -> Floats:
        """The same where some of the inputs are `nested`, and so take only the levels that go together."""
        count = count_of(cells)
        given = {name: np.broadcast_to(values, count) for name, values in {**self.at, **cells}.items()}
        levels = pd.DataFrame({name: given[name] for name in given if name in self.nested.names}, index=range(count))
        levels_of = {name: self[name].levels for name in self.nested.names}
        if count * math.prod(len(levels_of[name]) for name in nested if name not in given) > _MOST_CELLS:
            raise LimitError(f"{text.names(nested)} have too many combinations to average over; fix some of them.")
        combinations, cell, share = self.nested.spread(levels, nested, levels_of)
        setting = {name: given[name][cell] for name in names if name in cells}
        setting |= {name: combinations[name].to_numpy() for name in nested}
        averaged = np.zeros((count, len(at)))
        np.add.at(averaged, cell, self._averaged_equally(setting, names, at) * share[:, None])
        return averaged

    def notes(self, varied: Sequence[Input], among: Sequence[int] | None = None) -> list[Note]:
        """How the other predictors were held: all of them, or those in the columns `among`."""
        others = [
            each
            for each in self.values()
            if each not in varied and (among is None or not set(among).isdisjoint(self.places[each.name]))
        ]
        held = {each: self.averaged_over(each) for each in others}
        fixed = [each.at(values[0]) for each, values in held.items() if len(values) == 1]
        notes = [Note(f"Held fixed: {text.listing(fixed, most=5)}.", "held")] if fixed else []
        # An outer category is settled by the inner one that is asked about or fixed.
        settled = {
            outer for name in (*self.at, *(each.name for each in varied)) for outer in self.nested.holders.get(name, {})
        }
        averaged = [
            self._with_holders(each.name)
            for each, values in held.items()
            if len(values) > 1 and each.name not in settled
        ]
        if averaged:
            notes.append(Note(f"Averaged equally over the levels of {text.listing(averaged, most=5)}.", "averaged"))
        for each in self.values():
            notes += self.beyond_the_data(each, [self.at[each.name]] if each.name in self.at else [])
        return notes

    def _with_holders(self, name: str) -> str:
        """A category's name, with those that it lies within."""
        holders = self.nested.holders.get(name)
        return f"{name} within each {text.listing(holders)}" if holders else name

    def beyond_the_data(self, predictor: Input, values: Sequence[float | str]) -> list[Note]:
        outside = [each for each in values if not isinstance(each, str) and not predictor.low <= each <= predictor.high]
        extent = f"{predictor.words(predictor.low)} to {predictor.words(predictor.high)}" if outside else ""
        return [
            Note(
                f"Where {predictor.at(value)} the answer is an extrapolation: the data runs from {extent}.",
                "extrapolation",
                predictor.column,
                "warning",
            )
            for value in outside
        ]


def askable(fit: FitResult) -> tuple[list[str], list[str]]:
    """The predictors that have groups to compare, and those that have a slope."""
    named = [each.column for each in fit.own_design.derived if not is_inline(each.column)]
    grids = [ReferenceGrid(fit, []), ReferenceGrid(fit, named)] if named else [ReferenceGrid(fit, [])]
    found = {name: (grid, each) for grid in grids for name, each in grid.items()}
    groups = [name for name, (grid, each) in found.items() if grid.groups(each)]
    return groups, [name for name, (_, each) in found.items() if not each.levels]


def partner_of(fit: FitResult, name: str) -> str | None:
    """The first predictor that shares a column with this one, as in an interaction."""
    places = ReferenceGrid(fit, [name]).places
    own = set(places.get(name, ()))
    return next((other for other, its in places.items() if other != name and not own.isdisjoint(its)), None)
