"""A model's inputs, and one case of them as a form holds it: a number, a level or a date for each."""

import math
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError, unknown_name
from mlr_core.fitting import FitResult
from mlr_core.preparing import Input
from mlr_core.values import Labels, date_of, label_of, numbers_of

Given = Mapping[str, Any]
"""Values for some inputs, of any type or as they were typed."""
Case = dict[str, Any]
"""A value for every input, with a date as days since 1970. Under weights it may hold the case's own."""


class Inputs(dict[str, Input]):
    """The columns of the data that a model reads, by name. Any other name is refused."""

    def __init__(self, fit: FitResult) -> None:
        super().__init__({each.column: each for each in fit.own_design.inputs})
        self.fit = fit

    def __missing__(self, name: str) -> Input:
        design = self.fit.own_design
        if name in design.input_of:
            raise ChoiceError(f"{text.quoted(name)} is computed; set {text.names(design.raw_columns(name))} instead.")
        raise unknown_name("input", name, self, "the model")

    def case(self, given: Given | None = None) -> Case:
        """The given values, checked; an input that is not given is typical. A whole row may have other columns too."""
        given, weights = dict(() if given is None else given), self.fit.design.weights
        case: Case = {
            name: each.typical if each.kind != "date" else float(math.floor(float(each.typical)))
            for name, each in self.items()
        }
        whole_row = set(case) <= set(given)
        for name, value in given.items():
            if name == weights and name not in self:
                case[name] = number_for(name, value)
            elif name in self or not whole_row:
                case[name] = self.value_for(name, value)
        return case

    def typical(self) -> dict[str, Any]:
        """Medians and the most frequent levels, as `as_given` has them."""
        return {name: each.start for name, each in self.items()}

    def value_for(self, name: str, value: Any) -> float | str:
        """From a value of any type, or as it was typed."""
        source = self[name]
        if source.kind == "category":
            return level_for(name, source.fill if pd.isna(value) else value, source.choices)
        return days_for(name, value) if source.kind == "date" else number_for(name, value)

    def as_given(self, case: Case) -> dict[str, Any]:
        """For `Model.predict`, and for people: with dates as dates."""
        dates = (name for name, each in self.items() if each.kind == "date" and name in case)
        return case | {name: date_of(case[name]) if math.isfinite(case[name]) else pd.NaT for name in dates}

    @cached_property
    def behind(self) -> list[set[str]]:
        """For each column that the solution has `encoded`, the inputs that it is made from."""
        design, columns = self.fit.own_design, self.fit.solution.encoded[0]
        raw = {column: design.raw_columns(column) for column in design.modelled}
        return [{name for part, _ in column.parts for name in raw[part.column]} for column in columns]

    @cached_property
    def by_importance(self) -> list[str]:
        """By how much their columns move the prediction over the rows of the data."""
        solution = self.fit.solution
        parts = solution.r[solution.intercept :] * solution.slopes
        moves = {name: np.zeros(len(parts)) for name in self}
        for part, names in zip(parts.T, self.behind, strict=False):
            for name in names:
                moves[name] += part
        return sorted(self, key=lambda name: -np.linalg.norm(moves[name]))


def level_for(name: str, value: Any, levels: Collection[str]) -> str:
    """In the data's own spelling."""
    known, label = list(levels), "" if value is None else label_of(value)
    if label in known:
        return label
    [place] = Labels(np.zeros(1, dtype=np.intp), [label]).looked_up({level: at for at, level in enumerate(known)})
    if place < 0:
        raise unknown_name("level", label, known, text.quoted(name))
    return known[int(place)]


def number_for(name: str, value: Any) -> float:
    """NaN for a blank."""
    try:
        number = math.nan if pd.isna(value) else float(value)
    except (TypeError, ValueError):
        number = math.inf
    if math.isinf(number):
        raise ChoiceError(f"{text.quoted(name)} needs a number such as 1234.5, and {text.quoted(value)} is none.")
    return number


def days_for(name: str, value: Any) -> float:
    """Text must be year first, since 03/04/2024 is two different days."""
    try:
        if isinstance(value, int | float) and not pd.isna(value):
            raise TypeError
        moment = pd.to_datetime(pd.Series([value]), format="ISO8601").dt.tz_localize(None)
    except (TypeError, ValueError):
        raise ChoiceError(
            f"{text.quoted(name)} needs a date such as 2024-12-31, and {text.quoted(value)} is none."
        ) from None
    return float(numbers_of(moment)[0])
