"""The public face of a fit: its numbers, with the data that they came from where that is at hand."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.fitting import FitResult, FittedRows, Fitter, gradient
from mlr_core.fitting.result import OPTIMISM
from mlr_core.fitting.saved import MaxLeverage, Origin
from mlr_core.preparing import Prepared
from mlr_core.printing import wording
from mlr_core.questions import prediction
from mlr_core.questions.new_rows import NewRows, cases_of, settled_for
from mlr_core.questions.region import Region
from mlr_core.reading import Source


@dataclass(frozen=True, eq=False, repr=False)
class Model(FitResult):
    fitter: Fitter

    @classmethod
    def of(cls, fitter: Fitter, terms: Iterable[str] | None = None) -> Self:
        """The model with these terms and their parts; by default, with those that the recipe leaves on."""
        return cls.around(fitter.fit(terms), fitter)

    @classmethod
    def around(cls, result: FitResult, fitter: Fitter) -> Self:
        return cls(**{field.name: getattr(result, field.name) for field in fields(FitResult)}, fitter=fitter)

    @property
    def prepared(self) -> Prepared | None:
        """None for a model that was opened without its data."""
        return self.fitter.prepared

    @property
    def source(self) -> Source | None:
        return self.fitter.source

    @cached_property
    def origin(self) -> Origin:
        if self.prepared is None:
            return self.fitter.saved.origin if self.fitter.saved else Origin("table", self.choices.reading)
        source = self.prepared.source
        return Origin(source.name, settled_for(source, self.design))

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
    def reach(self) -> MaxLeverage | None:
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
        from mlr_core.printing.display import model_html

        return model_html(self)

    def __repr__(self) -> str:
        return f"<Model {self.equation(8)}; {text.count(self.n, 'row')}, R² {text.fixed(self.fit.r2)}>"
