"""Cases as a form holds them: a number, a level or a date for each column of the data that the model reads."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError, unknown_name
from mlr_core.expressions import Values, evaluate
from mlr_core.fitting import FitResult
from mlr_core.preparing import Input
from mlr_core.questions.grid import Grid, Predictor, Setting, count_of
from mlr_core.values import Flags, Floats, Labels, Positions, date_of, label_of, labels_of, numbers_of

Given = Mapping[str, Any]
"""Values for some inputs, of any type or as they were typed."""
Case = dict[str, Any]
"""A value for every input, with a date as days since 1970. Under weights it may hold the case's own."""


class CaseGrid(Grid):
    """A grid whose predictors are the inputs: a date is set whole, and an ordered category by its level."""

    def __init__(self, fit: FitResult) -> None:
        super().__init__(fit, raw=True)
        design = fit.own_design
        self.inputs = {each.column: each for each in design.inputs}
        self._worked_out = {coding.variable.column for coding in design.codings}
        self.predictors = self._read = {name: Predictor.of_input(each) for name, each in self.inputs.items()}

    def input(self, name: str) -> Input:
        design = self.fit.own_design
        if name in self.inputs:
            return self.inputs[name]
        if name in design.input_of:
            raise ChoiceError(f"{text.quoted(name)} is computed; set {text.names(design.raw_columns(name))} instead.")
        raise unknown_name("input", name, self.inputs, "the model")

    def case(self, given: Given | None = None) -> Case:
        """The given values, checked; an input that is not given is typical. A whole row may have other columns too."""
        given, weights = dict(() if given is None else given), self.fit.design.weights
        case: Case = {
            name: each.typical if each.kind != "date" else float(math.floor(float(each.typical)))
            for name, each in self.inputs.items()
        }
        whole_row = set(case) <= set(given)
        for name, value in given.items():
            if name == weights and name not in self.inputs:
                case[name] = number_for(name, value)
            elif name in self.inputs or not whole_row:
                case[name] = self.value_for(name, value)
        return case

    def value_for(self, name: str, value: Any) -> float | str:
        """From a value of any type, or as it was typed."""
        source = self.input(name)
        if source.kind == "category":
            return level_for(name, source.fill if pd.isna(value) else value, source.choices)
        return days_for(name, value) if source.kind == "date" else number_for(name, value)

    def as_given(self, case: Case) -> dict[str, Any]:
        """For `Model.predict`, and for people: with dates as dates."""
        dates = (name for name, each in self.inputs.items() if each.kind == "date" and name in case)
        return case | {name: date_of(case[name]) if math.isfinite(case[name]) else pd.NaT for name in dates}

    def own_weight(self, case: Case) -> float:
        """1 in an unweighted model; NaN where a weighted one is not given a usable weight."""
        weight = 1.0 if self.fit.design.weights is None else case.get(self.fit.design.weights, math.nan)
        return float(weight) if 0 < weight < math.inf else math.nan

    def levels(self, setting: Setting) -> list[Positions]:
        effects = absorbed.effects if (absorbed := self.fit.design.absorbed) else ()
        return [each.codes_of(_as_labels(self.column(each.column, setting, count_of(setting)))) for each in effects]

    def is_read_as_number(self, name: str) -> bool:
        """By some expression, even if the model takes it as a category."""
        return name in self._numbers

    def fails_filter(self, setting: Setting, cases: int) -> Flags:
        """The cases whose inputs show that they do not meet the model's filter."""
        design = self.fit.own_design
        if design.condition is None:
            return np.zeros(cases, dtype=bool)

        def read(name: str) -> Values:
            if set(design.raw_columns(name)) <= set(self.inputs):
                return self.column(name, setting, cases)
            return design.values_in(pd.DataFrame(index=range(cases)), name)

        return np.asarray(evaluate(design.condition, read, cases) == 0)

    def predicting(self, case: Case, varied: Collection[str]) -> Callable[[Setting], Floats]:
        """The fitted value as some inputs vary, NaN where the data cannot give it. The rest is coded once."""
        solution, k = self.fit.solution, len(self.fit.columns)
        places = sorted({place for name in varied for place in self.places[name]})
        rest = self.weights(case)
        rest[:, places] = 0

        def fitted(setting: Setting) -> Floats:
            if self.fit.design.absorbed:
                found = self.mean({**case, **setting})
                return np.where(found.estimable, found.estimate, np.nan)
            weights = rest + self.weights({**case, **setting}, places)
            values = weights[:, :k] @ solution.slopes + solution.target_shift
            values = values.clip(*self.fit.design.fitted_bounds)
            return np.where(solution.broken_aliases(weights).any(axis=1), np.nan, values)

        return fitted

    @cached_property
    def by_importance(self) -> list[str]:
        """The inputs, by how much their columns move the prediction over the rows of the data."""
        solution, k = self.fit.solution, len(self.fit.columns)
        parts = solution.r[solution.intercept :] * solution.slopes
        spread = {
            name: float(np.linalg.norm(parts[:, [place for place in places if place < k]].sum(axis=1)))
            for name, places in self.places.items()
        }
        return sorted(self.inputs, key=lambda name: -spread[name])


def _as_labels(values: Values) -> Labels:
    return values if isinstance(values, Labels) else labels_of(pd.Series(values))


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
