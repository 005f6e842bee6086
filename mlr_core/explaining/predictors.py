"""How each predictor enters a model: in which forms, with which others, and at which values to read it."""

import math
from collections import Counter
from functools import cached_property
from typing import Any, Self

import numpy as np

from mlr_core.fitting import FitResult
from mlr_core.fitting.inference import Estimates
from mlr_core.preparing import Coding
from mlr_core.questions.cases import Setting
from mlr_core.questions.grid import Grid, Predictor
from mlr_core.recipe import Variable
from mlr_core.recipe.preparing import is_inline
from mlr_core.values import Floats

_POINTS = 60


def entangled(fit: FitResult) -> set[str]:
    """The columns that cannot change alone, or mean nothing alone: `bmi` and `I(bmi >= 30)`, or `I(1 / x)`."""
    design = fit.own_design
    raw = {column: design.raw_columns(column) for column in design.modelled}
    uses = Counter(name for names in raw.values() for name in names)
    shared = {column for column, names in raw.items() if any(uses[name] > 1 for name in names)}
    return shared | {column for column, names in raw.items() if is_inline(column) and len(names) == 1}


class TermGrid(Grid):
    """A grid of cases that also knows the terms that each predictor is in."""

    @classmethod
    def by_inputs(cls, fit: FitResult) -> Self:
        """`entangled` computed columns give way to the columns of the data behind them."""
        return cls(fit, raw=True, own=set(fit.own_design.modelled) - entangled(fit))

    @cached_property
    def terms(self) -> dict[str, list[str]]:
        """By predictor."""
        owners, k = self.fit.solution.owners, len(self.fit.columns)
        return {name: list(dict.fromkeys(owners[at] for at in its if at < k)) for name, its in self.places.items()}

    def parts(self, predictor: Predictor) -> list[Variable]:
        """Every variable in the terms that it is in, its own included."""
        columns = (self.fit.columns[self.fit.places[term][0]] for term in self.terms[predictor.name])
        return list(dict.fromkeys(variable for column in columns for variable, _ in column.parts))

    def forms(self, predictor: Predictor) -> list[Variable]:
        """Such as x and I(x^2)."""
        return [variable for variable in self.parts(predictor) if predictor in self.all_behind(variable)]

    def partners(self, predictor: Predictor) -> list[Predictor]:
        """Those that it interacts with."""
        behind = (each for variable in self.parts(predictor) for each in self.all_behind(variable))
        return list(dict.fromkeys(each for each in behind if each is not predictor))

    def is_left_out(self, predictor: Predictor) -> bool:
        """Whether the model has it only in interactions, because its own term could not be estimated."""
        own = (term for term in self.terms[predictor.name] if len(self.fit.candidates[term].term.parts) == 1)
        return not any(own)

    def difference_in_differences(self, start: Setting, end: Setting, first: Setting, second: Setting) -> Estimates:
        """How much more the move from `start` to `end` goes with in the `second` setting than in the `first`."""
        before, after = (
            self.cases({**held, **end}).matrix - self.cases({**held, **start}).matrix for held in (first, second)
        )
        return self.fit.estimate(after - before)

    def coding(self, variable: Variable) -> Coding:
        return self.fit.design.coding_of[variable.base]

    def value_where(self, variable: Variable, coded: float) -> float:
        """The predictor's value where a variable made from it has this one."""
        return float(self.coding(variable).decode(np.array(coded)))

    def landmarks(self, predictor: Predictor) -> list[Any]:
        """Its levels, or a low, a middling and a high value: the mean, and a standard deviation to each side."""
        if predictor.levels:
            return list(predictor.levels)
        variable, ends = self.forms(predictor)[0].base, [predictor.low, predictor.high]
        if variable.source != predictor.source:  # only an expression reads it
            return ends
        mean, deviation = self.fit.moments(variable)
        values = {predictor.rounded(self.value_where(variable, mean + side * deviation)) for side in (-1, 0, 1)}
        return sorted(values) if len(values) == 3 and ends[1] - ends[0] != 1 else ends

    def values_along(self, predictor: Predictor) -> Floats:
        """Its levels, or values across its range."""
        if predictor.levels:
            return np.array(predictor.levels, dtype=object)
        low, high = predictor.low, predictor.high
        if predictor.ranks or (predictor.date_part == "year" and high - low < _POINTS):
            return np.arange(low, high + 1, dtype=float)
        # Rounded inwards, since each end is some row's own value.
        unit = 10.0 ** (math.floor(math.log10(high - low or 1)) - 1) / 2
        return np.linspace(math.ceil(low / unit) * unit, math.floor(high / unit) * unit, _POINTS)

    def held(self, *varied: Predictor | None) -> list[str]:
        """Each of the other predictors at its typical value, in words."""
        return [each.at(each.typical) for each in self.predictors.values() if each not in varied]
