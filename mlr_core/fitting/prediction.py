"""Predictions with both intervals, in the target's own units, and a status for every row."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import DataError
from mlr_core.fitting.distributions import t_quantile
from mlr_core.preparing import Encoder
from mlr_core.preparing.encoding import labels_for, level_codes, numbers_for
from mlr_core.preparing.values import EVERY_ROW, Floats, blanks_of, label_of, numbers_of
from mlr_core.reading import Table

if TYPE_CHECKING:
    from mlr_core.fitting.model import Model

NewRows = Table | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]
COLUMNS = ("predicted", "mean_low", "mean_high", "low", "high")


def predict(model: "Model", new_rows: NewRows, confidence: float | None = None) -> pd.DataFrame:
    if isinstance(new_rows, Table):
        block = new_rows.frame
    else:
        block = pd.DataFrame([new_rows] if isinstance(new_rows, Mapping) else new_rows)
    if absent := [each.column for each in model.own_design.inputs if each.column not in block]:
        raise DataError(f"The new rows lack {text.names(absent)}, which the model needs; add that to them.")
    numbers = intervals(model, block, confidence or model.fitter.recipe.modelling.confidence)
    return pd.DataFrame(numbers, index=block.index, columns=list(COLUMNS)).assign(status=_statuses(model, block))


def intervals(model: "Model", block: pd.DataFrame, confidence: float) -> Floats:
    """Shape (rows, 5), as in COLUMNS; NaN for a row that the model cannot code."""
    solution, covariance = model.solution, model.covariance
    centre, mean_variance, own_variance = (np.empty(len(block)) for _ in range(3))
    with np.errstate(all="ignore"):
        for place, piece in Encoder(model.design, block, solution.columns).pieces(EVERY_ROW, solution.shift):
            centre[place] = piece @ solution.slopes + solution.target_shift
            mean_variance[place] = np.square(piece @ covariance.root).sum(axis=1)
        own_variance[:] = model.fit.sigma**2
        if (weights := model.design.weights) is not None:
            given = numbers_of(block[weights]) if weights in block else np.nan
            own_variance /= np.where(given > 0, given, np.nan)
        t = math.nan if solution.exact else t_quantile(confidence, covariance.df)
        mean, case = t * np.sqrt(mean_variance), t * np.sqrt(mean_variance + own_variance)
        centre[~np.isfinite(centre)] = np.nan
        bounds = np.column_stack([centre, centre - mean, centre + mean, centre - case, centre + case])
        return in_own_units(model, bounds)


def in_own_units(model: "Model", values: Floats) -> Floats:
    """Undo the target's transform. A mean on the fitted scale comes back as a median."""
    if model.target.transform == "log":
        return np.exp(values)
    return np.square(values.clip(min=0)) if model.target.transform == "sqrt" else values


def _statuses(model: "Model", block: pd.DataFrame) -> list[str]:
    faults: list[list[str]] = [[] for _ in range(len(block))]
    design = model.own_design
    for coding in design.codings:
        source = design.input_of[coding.variable.column]
        name, column = text.quoted(source.column), block[source.column]
        if coding.levels:
            usable = level_codes(coding, labels_for(coding.variable, block, source.fill)) >= 0
        else:
            with np.errstate(all="ignore"):
                usable = np.isfinite(numbers_for(coding, block, source.fill)(EVERY_ROW))
        blank = blanks_of(column)
        for row in np.flatnonzero(blank):
            faults[row].append(f"{name} is blank" + (" and was filled" if usable[row] else ""))
        for row in np.flatnonzero(~usable & ~blank):
            faults[row].append(f"the model cannot use {text.quoted(label_of(column.iloc[row]))} in {name}")
        if source.low is not None and source.high is not None:
            values = numbers_of(column)
            for row in np.flatnonzero(usable & ((values < source.low) | (values > source.high))):
                faults[row].append(f"extrapolation: {name} = {text.number(values[row])} is outside the data")
    return ["; ".join(dict.fromkeys(each)) or "ok" for each in faults]


@dataclass(frozen=True, eq=False)
class Accuracy:
    """How predictions compare with what happened, in the target's own units."""

    predictions: pd.DataFrame
    """By row number: actual, then the columns of `predict`."""
    r2: float
    rmse: float
    mae: float
    scored: int
    """The rows that have both an actual value and a prediction; the figures are over those."""

    @classmethod
    def of(cls, predictions: pd.DataFrame) -> "Accuracy":
        actual, predicted = (predictions[name].to_numpy(dtype=float) for name in ("actual", "predicted"))
        both = np.isfinite(actual) & np.isfinite(predicted)
        if not both.any():
            return cls(predictions, math.nan, math.nan, math.nan, 0)
        errors, variance = actual[both] - predicted[both], float(actual[both].var())
        mse = float(np.mean(errors**2))
        r2 = 1 - mse / variance if variance else math.nan
        return cls(predictions, r2, math.sqrt(mse), float(np.abs(errors).mean()), int(both.sum()))


def accuracy_on(model: "Model", table: Table) -> Accuracy:
    """Predict rows that have the target, and compare."""
    predictions = model.predict(table)
    predictions.insert(0, "actual", numbers_of(table.frame[model.target.column]))
    return Accuracy.of(predictions.rename_axis("row"))
