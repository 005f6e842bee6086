"""A fitted model and everything reported about it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.fitting import gradient, inference, prediction, wording
from mlr_core.fitting.covariance import Covariance
from mlr_core.fitting.distributions import f_log_p, t_p_value, t_quantile
from mlr_core.fitting.new_rows import NewRows, cases_of
from mlr_core.fitting.region import Reach, Region
from mlr_core.fitting.rows import FittedRows
from mlr_core.fitting.solution import Solution
from mlr_core.preparing import Design
from mlr_core.preparing.values import Floats
from mlr_core.recipe import Recipe, Variable

if TYPE_CHECKING:
    from mlr_core.fitting.fitter import Fitter

OPTIMISM = (
    "The terms were chosen by looking at this data, so these p-values are optimistic and the intervals too narrow."
)
_COEFFICIENT_COLUMNS = pd.Index(["estimate", "se", "t", "p", "low", "high"])


@dataclass(frozen=True)
class FitStatistics:
    """NaN where a figure does not exist. Without an intercept R² is uncentred."""

    r2: float
    adj_r2: float
    sigma: float
    f: float
    p: float
    aic: float
    bic: float
    df_model: int
    df_residual: int


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    fitter: "Fitter"
    solution: Solution
    covariance: Covariance

    @property
    def terms(self) -> list[str]:
        """The terms that have estimates."""
        return list(self.solution.places)

    @property
    def design(self) -> Design:
        """Of all the candidates; `own_design` covers only this model's terms."""
        return self.fitter.design

    @cached_property
    def own_design(self) -> Design:
        return self.design.only({self.fitter.candidates[name].term for name in self.terms})

    @cached_property
    def recipe(self) -> Recipe:
        """The recipe whose current model this is."""
        off = tuple(name for name in self.fitter.candidates if name not in self.solution.asked)
        return self.fitter.recipe.with_modelling(off=off)

    @property
    def target(self) -> Variable:
        return self.fitter.target

    @property
    def n(self) -> int:
        return self.solution.rows

    @property
    def selected(self) -> bool:
        return self.fitter.recipe.modelling.selected

    @cached_property
    def estimates(self) -> Floats:
        return self.solution.unshift(self.solution.slopes, self.solution.target_shift)

    @cached_property
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""
        root, names = self.solution.unshift(self.covariance.root), self.coefficients.index
        return pd.DataFrame(root @ root.T, index=names, columns=names)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """By name: estimate, se, t, p, low, high."""
        se = np.linalg.norm(self.solution.unshift(self.covariance.root), axis=1)
        se = np.where((se > 0) & (not self.solution.exact), se, np.nan)
        t = self.estimates / se
        reach = se * t_quantile(self.fitter.recipe.modelling.confidence, self.covariance.df)
        values = [
            self.estimates,
            se,
            t,
            t_p_value(t, self.covariance.df),
            self.estimates - reach,
            self.estimates + reach,
        ]
        names = pd.Index([column.name for column in self.solution.columns], name="name")
        return pd.DataFrame(np.array(values).T, index=names, columns=_COEFFICIENT_COLUMNS)

    def term_test(self, name: str) -> inference.FTest:
        return inference.term_test(name, self.solution, self.covariance, self.fitter.candidates, self.design)

    @cached_property
    def term_tests(self) -> pd.DataFrame:
        """By term: df, f, p, log_p, gvif, and `withheld`, the reason for a robust test that is not given."""
        table = tests_table({name: self.term_test(name) for name in self.terms}, self.covariance.df)
        table.insert(4, "gvif", np.array([inference.gvif(name, self.solution) for name in self.terms], dtype=float))
        return table

    @cached_property
    def fit(self) -> FitStatistics:
        solution, n = self.solution, self.n
        unexplained = solution.rss / (solution.rss + solution.explained)
        overall = inference.overall_test(solution, self.covariance, self.design)
        deviance = math.nan
        if not solution.exact:
            deviance = n * (math.log(2 * math.pi * solution.rss / n) + 1) - self.fitter.factor.log_weights
        parameters = len(solution.columns) + 1
        return FitStatistics(
            r2=1 - unexplained,
            adj_r2=1 - unexplained * (n - solution.intercept) / solution.df_residual,
            sigma=0.0 if solution.exact else math.sqrt(solution.rss / solution.df_residual),
            f=overall.f,
            p=math.exp(f_log_p(overall.f, overall.df, self.covariance.df)),
            aic=deviance + 2 * parameters,
            bic=deviance + math.log(n) * parameters,
            df_model=overall.df,
            df_residual=solution.df_residual,
        )

    @cached_property
    def conditions(self) -> dict[str, str]:
        """For coefficients that hold only at one value of another part: {'smoker[yes]': 'at bmi = 0'}."""
        return wording.conditions(self.solution.columns, self.design)

    def equation(self, most: int | None = None) -> str:
        return f"{self.target.name} = {wording.weighted_sum(self.solution.columns, self.estimates, most)}"

    @cached_property
    def notes(self) -> list[str]:
        """What a reader of this model's table must know. `Study.notes` has those on the data."""
        notes = wording.alias_notes(self.solution) + gradient.solver_notes(self.solution)
        if self.solution.exact:
            notes.append(wording.exact_note(self.solution, self.target.name))
        if not self.solution.intercept:
            notes.append("Without an intercept R² is uncentred: it cannot be compared with that of a model with one.")
        if self.covariance.robust:
            withheld = self.term_tests.withheld
            notes += [
                f"The robust test of {text.quoted(str(name))} is withheld, as it would reject too often: {reason}."
                for name, reason in withheld[withheld != ""].items()
            ]
        return notes + [OPTIMISM] * self.selected

    @cached_property
    def rows(self) -> FittedRows:
        """Residuals, fitted values and leverage. This goes back to the rows."""
        if (prepared := self.fitter.prepared) is None:
            raise ChoiceError("This model was opened without its data; open the data too to look at residuals.")
        return FittedRows(self.design, prepared.rules, self.solution, prepared.frame_for("Looking at residuals"))

    @cached_property
    def region(self) -> Region:
        return Region.of(self.fitter, self.terms)

    @cached_property
    def reach(self) -> Reach | None:
        """How far out the rows in use go. This goes back to the rows, or to what a model file says of them."""
        if (prepared := self.fitter.prepared) is not None:
            return self.region.reach_in(prepared)
        if saved := self.fitter.saved_for(self.solution):
            return saved.reach
        return self.fitter.saved.reach_of_all if self.fitter.saved else None

    @cached_property
    def unequal_variance(self) -> str | None:
        """The equal-variance check's sentence if it failed, '' if it did not, None if it could not be run."""
        if saved := self.fitter.saved_for(self.solution):
            return saved.unequal_variance
        return self.fitter.judge(self) if self.fitter.judge else None

    @cached_property
    def prediction_notes(self) -> list[str]:
        """What a reader of this model's predictions must know."""
        return prediction.notes_on(self)

    def predict(self, new_rows: NewRows, confidence: float | None = None) -> pd.DataFrame:
        """For each row, in the target's own units: predicted, mean_low, mean_high, low, high, status.

        `new_rows` is a DataFrame, a dict or several, a Table or a file's path. `.attrs["notes"]` of the result holds
        `prediction_notes`.
        """
        predictions = prediction.predict(self, cases_of(self, new_rows), confidence)
        predictions.attrs["notes"] = list(self.prediction_notes)
        return predictions

    def _repr_html_(self) -> str:
        from mlr_core.fitting.display import model_html

        return model_html(self)

    def __repr__(self) -> str:
        return f"<Model {self.equation(8)}; {text.count(self.n, 'row')}, R² {text.fixed(self.fit.r2)}>"


def tests_table(tests: dict[str, inference.FTest], df_residual: int | Floats) -> pd.DataFrame:
    df = np.array([test.df for test in tests.values()], dtype=int)
    f = np.array([test.f for test in tests.values()], dtype=float)
    log_p = f_log_p(f, df, df_residual)
    columns = {"df": df, "f": f, "p": np.exp(log_p), "log_p": log_p, "withheld": [t.withheld for t in tests.values()]}
    return pd.DataFrame(columns, index=pd.Index(list(tests), name="term", dtype=str))
