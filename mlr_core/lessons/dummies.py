"""Dummy variables: why one level is left out, and why it does not matter which."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.data.preparing import ONES, Encoder

CITIES = {"Lyon": 0, "Oslo": 14, "Porto": -9}
"""What each city adds to the simulated salaries."""
YEARS = "Years"
CITY = "City"
SALARY = "Salary"


@cache
def salaries() -> pd.DataFrame:
    """Simulated salaries of 36 people, which rise with experience and differ by city."""
    random = np.random.default_rng(0)
    cities = np.resize(list(CITIES), 36)
    years = random.integers(0, 16, len(cities))
    salary = 35 + 1.8 * years + np.array([CITIES[city] for city in cities]) + random.normal(0, 3, len(cities))
    return pd.DataFrame({YEARS: years, CITY: cities, SALARY: salary.round(1)})


@dataclass(frozen=True, eq=False)
class DummyCoding:
    """One way of turning the cities into columns, and one set of coefficients that fits it best."""

    columns: pd.DataFrame
    coefficients: pd.Series
    notes: list[Note]

    @property
    def predicted(self) -> pd.Series:
        return self.columns @ self.coefficients

    @property
    def squared_errors(self) -> float:
        return float(((salaries()[SALARY] - self.predicted) ** 2).sum())

    def shown(self) -> pd.DataFrame:
        """A table for display: the coefficients, and under them the first row of each city as the model sees it."""
        first = self.columns.head(len(CITIES))
        rows = first.map(text.number).assign(Predicted=self.predicted.map(lambda value: text.fixed(value, 2)))
        rows.insert(0, "", [f"Someone in {city}" for city in salaries()[CITY][first.index]])
        coefficients = ["Coefficient", *(text.fixed(value, 2) for value in self.coefficients), ""]
        return pd.concat([pd.DataFrame([coefficients], columns=rows.columns), rows], ignore_index=True)


def with_reference(reference: str) -> DummyCoding:
    """The usual coding: a dummy for every city but one."""
    model = Study(salaries(), SALARY, reference={CITY: reference}).model
    return DummyCoding(_columns_of(model), model.coefficients.estimate, model.notes)


def with_every_dummy(moved: float) -> DummyCoding:
    """The dummy variable trap: a dummy for every city, beside the intercept.

    Any amount can be `moved` from all the dummies to the intercept without changing a prediction.
    """
    dummies = pd.get_dummies(salaries()[CITY], dtype=float).rename(columns=lambda city: f"{CITY}[{city}]")
    model = Study(salaries().drop(columns=CITY).join(dummies), SALARY).model
    (alias,) = model.aliases
    # The dependency that the engine found: these weights on the columns add up to zero in every row.
    null_vector = pd.Series(model.dependencies.weights_of(alias), model.coefficients.index)
    null_vector[alias.column.name] = -1
    best = model.coefficients.estimate.reindex(null_vector.index, fill_value=0)
    columns = _columns_of(model).join(dummies[alias.column.name])
    return DummyCoding(columns, best + moved * null_vector / null_vector[ONES.name], model.notes)


def _columns_of(model: Model) -> pd.DataFrame:
    matrix = Encoder(model.design, model.rows.block, model.columns).matrix()
    return pd.DataFrame(matrix, columns=model.coefficients.index)
