"""Predictions with both intervals, in the target's own units, and how they compare with what happened."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import DataError
from mlr_core.fitting import FitResult
from mlr_core.fitting.distributions import t_quantile
from mlr_core.preparing import Encoder
from mlr_core.preparing.summary import Summary
from mlr_core.preparing.values import EVERY_ROW, Floats, numbers_of
from mlr_core.questions.new_rows import Cases, cases_of, columns_of
from mlr_core.questions.status import statuses
from mlr_core.reading import Table

if TYPE_CHECKING:
    from mlr_core.model import Model

COLUMNS = ("predicted", "mean_low", "mean_high", "low", "high")


def predict(model: "Model", cases: Cases, confidence: float | None = None) -> pd.DataFrame:
    numbers = intervals(model, cases.frame, confidence_of(model, confidence))
    status = pd.array(statuses(model, cases, numbers[:, 0]), dtype="str")
    return pd.DataFrame(numbers, index=cases.frame.index, columns=list(COLUMNS)).assign(status=status)


def confidence_of(model: "Model", asked: float | None = None) -> float:
    choices = model.options
    return (choices if asked is None else choices.but(confidence=asked)).confidence


def intervals(model: "Model", block: pd.DataFrame, confidence: float) -> Floats:
    """Shape (rows, 5), as in COLUMNS; NaN for a row that the model cannot code."""
    solution, covariance = model.solution, model.covariance
    centre, mean_variance, own_variance = (np.empty(len(block)) for _ in range(3))
    with np.errstate(all="ignore"):
        for place, piece in Encoder(model.design, block, solution.columns).pieces(EVERY_ROW, solution.shift):
            centre[place] = piece @ solution.slopes + solution.target_shift
            spread = piece @ covariance.root
            mean_variance[place] = np.einsum("ij,ij->i", spread, spread)
        own_variance[:] = solution.rss / solution.df_residual
        if (weights := model.design.weights) is not None:
            given = numbers_of(block[weights]) if weights in block else np.nan
            own_variance /= np.where(np.isfinite(given) & (given > 0), given, np.nan)
        t = math.nan if solution.exact else t_quantile(confidence, covariance.df)
        mean, case = t * np.sqrt(mean_variance), t * np.sqrt(mean_variance + own_variance)
        centre[~np.isfinite(centre)] = np.nan
        bounds = in_own_units(
            model, np.column_stack([centre, centre - mean, centre + mean, centre - case, centre + case])
        )
        return np.where(np.isfinite(bounds), bounds, np.nan)


def in_own_units(model: FitResult, values: Floats) -> Floats:
    """Undo the target's transform. A mean on the fitted scale comes back as a median."""
    with np.errstate(over="ignore"):
        return model.target.function.invert(values)


def notes_on(model: "Model") -> list[str]:
    target, weights, notes = model.target, model.design.weights, []
    if model.unequal_variance:
        notes.append(
            "The equal-variance check failed, so the interval for one case is too wide for some cases "
            f"and too narrow for others. {model.unequal_variance}"
        )
    if target.transform:
        notes.append(
            f"The model is of {target.name}, so each prediction is a median of {text.quoted(target.column)}, in its "
            "own units. The mean is higher, and a sum of predictions falls short of the total."
        )
    if weights is not None:
        notes.append(f"The model is weighted: an interval for one case needs that case's {text.quoted(weights)}.")
    if model.exact:
        notes.append("The fit is exact, so there are no intervals.")
    elif model.covariance.robust:
        notes.append(
            f"The {model.covariance.label} correct only the interval for the mean; "
            "the one for a single case still takes all cases to scatter alike."
        )
    if model.selected:
        notes.append("The terms were chosen by looking at the data, so the intervals are somewhat too narrow.")
    if model.unequal_variance is None and not model.exact:
        notes.append("Equal variance, which the interval for one case relies on, was not checked for this model.")
    return notes


@dataclass(frozen=True)
class Tally:
    """Sums over the rows that have both an actual value and a prediction. Those of blocks add up."""

    actual: Summary = field(default_factory=Summary)
    squared_errors: float = 0.0
    absolute_errors: float = 0.0
    with_interval: int = 0
    covered: int = 0

    @classmethod
    def of(cls, predictions: pd.DataFrame) -> "Tally":
        numbers = predictions.reindex(columns=["actual", "predicted", "low", "high"]).to_numpy(dtype=float)
        actual, predicted, low, high = numbers[np.isfinite(numbers[:, :2]).all(axis=1)].T
        with np.errstate(over="ignore"):
            return cls(
                Summary.of_numbers(actual, moments=True),
                float(np.square(actual - predicted).sum()),
                float(np.abs(actual - predicted).sum()),
                int(np.isfinite(high - low).sum()),
                int(((low <= actual) & (actual <= high)).sum()),
            )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: mine + getattr(other, name) for name, mine in vars(self).items()})

    @property
    def scored(self) -> int:
        return self.actual.present

    @property
    def r2(self) -> float:
        return math.nan if self.actual.constant else 1 - _share(self.squared_errors, self.actual.squares)

    @property
    def rmse(self) -> float:
        return math.sqrt(_share(self.squared_errors, self.scored))

    @property
    def mae(self) -> float:
        return _share(self.absolute_errors, self.scored)

    @property
    def coverage(self) -> float:
        """The share of actual values inside their interval for one case."""
        return _share(self.covered, self.with_interval)


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@dataclass(frozen=True, eq=False)
class Accuracy:
    """How predictions compare with what happened, in the target's own units."""

    predictions: pd.DataFrame
    """By row number: actual, then the five numbers of `predict`."""
    r2: float
    rmse: float
    mae: float
    scored: int
    """The rows that have both an actual value and a prediction; the figures are over those."""

    @classmethod
    def of(cls, predictions: pd.DataFrame) -> "Accuracy":
        tally = Tally.of(predictions)
        return cls(predictions, tally.r2, tally.rmse, tally.mae, tally.scored)


def accuracy_on(model: "Model", table: Table) -> Accuracy:
    """Predict rows that have the target, and compare. Rows of the model's own table are taken as they are."""
    frame, prepared, target = table.frame, model.prepared, model.target.column
    kinds = prepared.source.kinds if prepared else {}
    if any(name not in kinds or table.kinds.get(name) != kinds[name] for name in columns_of(model.own_design)):
        frame = cases_of(model, table).frame
    if target not in frame:
        raise DataError(f"{text.quoted(table.name)} lacks {text.quoted(target)}, so there is nothing to compare with.")
    numbers = np.column_stack([numbers_of(frame[target]), intervals(model, frame, confidence_of(model))])
    return Accuracy.of(pd.DataFrame(numbers, index=frame.index.rename("row"), columns=["actual", *COLUMNS]))
