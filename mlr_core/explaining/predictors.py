"""How each predictor enters a model: in which forms, with which others, and at which values to read it."""

from functools import cached_property
from typing import Any

import numpy as np

from mlr_core.preparing import Coding
from mlr_core.questions.grid import Grid, Predictor
from mlr_core.recipe import Variable


class TermGrid(Grid):
    """A grid of cases that also knows the terms that each predictor is in."""

    @cached_property
    def terms(self) -> dict[str, list[str]]:
        """By predictor."""
        terms: dict[str, dict[str, None]] = {name: {} for name in self.predictors}
        for term, places in self.fit.places.items():
            for variable, _ in self.fit.columns[places[0]].parts:
                terms[self.behind(variable).name][term] = None
        return {name: list(its) for name, its in terms.items()}

    def parts(self, predictor: Predictor) -> list[Variable]:
        """Every variable in the terms that it is in, its own included."""
        columns = (self.fit.columns[self.fit.places[term][0]] for term in self.terms[predictor.name])
        return list(dict.fromkeys(variable for column in columns for variable, _ in column.parts))

    def forms(self, predictor: Predictor) -> list[Variable]:
        """Such as x and I(x^2)."""
        return [variable for variable in self.parts(predictor) if self.behind(variable) is predictor]

    def partners(self, predictor: Predictor) -> list[Predictor]:
        """Those that it interacts with."""
        return list(dict.fromkeys(each for each in map(self.behind, self.parts(predictor)) if each is not predictor))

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
        mean, deviation = self.fit.moments(variable)
        values = {predictor.rounded(self.value_where(variable, mean + side * deviation)) for side in (-1, 0, 1)}
        return sorted(values) if len(values) == 3 and ends[1] - ends[0] != 1 else ends

    def held(self, *varied: Predictor | None) -> list[str]:
        """Each of the other predictors at its typical value, in words."""
        return [each.at(each.typical) for each in self.predictors.values() if each not in varied]
