"""How predictions compare with what happened, in the target's own units: in all, by a column, and row by row."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.base import text
from mlr_core.base.public import Shown
from mlr_core.base.values import BLANK_LEVEL, Floats, Positions, blanks_of, date_of, in_order, labels_of, numbers_of
from mlr_core.choices.transforms import Transform
from mlr_core.data.capabilities import suits_family
from mlr_core.data.preparing.summary import Summary
from mlr_core.model.fitting.family import LINEAR, Family
from mlr_core.questions.ranking import Ranking

MOST_GROUPS = 30
FEWEST_GROUP_ROWS = 5
"""A group with fewer is too small to be called the worst."""
ALL_ROWS = "All rows"
_BANDS = 5
_FEW_VALUES = 12


@dataclass(frozen=True)
class Tally:
    """Sums of errors over the rows that have both an actual value and a prediction. Tallies of blocks add up."""

    actual: Summary = field(default_factory=Summary)
    loss: float = 0.0
    """The sum of the family's loss: the squared error, or the log loss."""
    absolute_errors: float = 0.0
    with_interval: int = 0
    covered: int = 0
    squared_errors: float = 0.0
    ranking: Ranking = field(default_factory=Ranking)
    """Empty unless the predictions are probabilities."""

    @classmethod
    def of(cls, predictions: pd.DataFrame, family: Family = LINEAR) -> "Tally":
        numbers = predictions.reindex(columns=["actual", "predicted", "low", "high"]).to_numpy(dtype=float)
        scored = family.in_range(numbers[:, 0]) & np.isfinite(numbers[:, 1])
        actual, predicted, low, high = numbers[scored].T
        with np.errstate(over="ignore"):
            return cls(
                Summary.of_numbers(actual, moments=True),
                float(family.loss(actual, predicted).sum()),
                float(np.abs(actual - predicted).sum()),
                int(np.isfinite(high - low).sum()),
                int(((low <= actual) & (actual <= high)).sum()),
                float(np.square(actual - predicted).sum()),
                Ranking.of(actual, predicted) if suits_family("roc_curve", family.name) else Ranking(),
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
    def log_loss(self) -> float:
        """The mean of −log(the probability that was given to what happened); NaN for other than probabilities."""
        return _share(self.loss, self.scored) if len(self.ranking.probabilities) else math.nan

    @property
    def brier(self) -> float:
        """The mean squared error of probabilities; NaN for other predictions."""
        return self.rmse**2 if len(self.ranking.probabilities) else math.nan

    @property
    def auc(self) -> float:
        """The area under the ROC curve; NaN for other than probabilities, or without both outcomes."""
        return self.ranking.auc

    @property
    def coverage(self) -> float:
        """The share of actual values inside their interval for one case."""
        return _share(self.covered, self.with_interval)


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@dataclass(frozen=True, eq=False, repr=False)
class Accuracy(Shown):
    """How predictions compare with what happened, in the target's own units.

    Attributes
    ----------
    predictions : DataFrame
        By row number: actual, predicted, and any intervals.
    rmse, mae, r2 : float
        The figures, over the rows that are scored.
    scored : int
        The number of rows that have both an actual value and a prediction.
    log_loss, auc, brier : float
        The figures for probabilities; NaN for other predictions.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> round(model.leave_one_out.r2, 2)
    0.91
    """

    _public = "predictions rmse mae r2 scored log_loss auc brier"

    predictions: pd.DataFrame
    r2: float
    rmse: float
    mae: float
    scored: int
    log_loss: float = math.nan
    auc: float = math.nan
    brier: float = math.nan

    @classmethod
    def of(cls, predictions: pd.DataFrame, family: Family = LINEAR) -> "Accuracy":
        tally = Tally.of(predictions, family)
        return cls(predictions, tally.r2, tally.rmse, tally.mae, tally.scored, tally.log_loss, tally.auc, tally.brier)

    @property
    def figure(self) -> float:
        """The one figure that models are ranked by: the log loss of probabilities, or else the RMSE."""
        return self.rmse if math.isnan(self.log_loss) else self.log_loss

    def on_scale(self, function: Transform) -> "Accuracy":
        """The same comparison on the scale that a model was fitted on, so that it can stand beside the fit's own
        figures.
        """
        with np.errstate(all="ignore"):
            return Accuracy.of(self.predictions[["actual", "predicted"]].apply(function.apply))


def errors_by(
    compared: pd.DataFrame, column: pd.Series | None = None, as_levels: bool = False, family: Family = LINEAR
) -> pd.DataFrame:
    """The errors of all rows, then of each level or fifth of a column: rows, bias, mae, rmse and percent.

    `compared` has actual and predicted. The bias is the mean of actual less predicted, and `percent` is the RMSE as a
    share of the mean size of the actual values. Past `MOST_GROUPS` levels, those with the largest RMSE keep a row and
    the others share the last. With `as_levels`, numbers such as zip codes are levels however many they are.

    Probabilities have rows, bias, the `observed` and the `predicted` share of events, auc, log_loss, and z, which is
    the bias in standard errors.
    """
    rows = compared[np.isfinite(compared.actual - compared.predicted)]
    errors = rows.actual - rows.predicted
    parts = pd.DataFrame({"bias": errors, "mae": errors.abs(), "squares": errors**2, "actual": rows.actual.abs()})
    grouping = None
    if column is not None and len(parts):
        values = column.loc[rows.index]
        is_banded = not as_levels and _has_bands(values)
        grouping = pd.CategoricalIndex(_bands(values) if is_banded else _levels(values, parts.squares.to_numpy()))
    if family.gives_probabilities:
        return _errors_of_probabilities(rows, grouping, family)
    tables = [parts.mean().to_frame(ALL_ROWS).T.assign(rows=len(parts))]
    if grouping is not None:
        groups = parts.groupby(grouping, observed=True)
        tables.append(groups.mean().assign(rows=groups.size()).rename(index=str))
    table = pd.concat(tables).rename_axis("name")
    table["rmse"] = np.sqrt(table.squares)
    table["percent"] = 100 * table.rmse / table.actual.where(table.actual > 0)
    return table[["rows", "bias", "mae", "rmse", "percent"]]


def _errors_of_probabilities(rows: pd.DataFrame, grouping: pd.Index | None, family: Family) -> pd.DataFrame:
    """The table of `errors_by` for predicted probabilities."""

    def figures(group: pd.DataFrame) -> dict[str, float]:
        tally = Tally.of(group, family)
        shares = {"observed": group.actual.mean(), "predicted": group.predicted.mean()}
        bias = shares["observed"] - shares["predicted"]
        variance = float((group.predicted * (1 - group.predicted)).sum())
        z = _share(bias * len(group), math.sqrt(variance))
        return {"rows": len(group), "bias": bias, **shares, "auc": tally.auc, "log_loss": tally.log_loss, "z": z}

    groups = [(ALL_ROWS, rows), *(() if grouping is None else rows.groupby(grouping, observed=True))]
    names = pd.Index([str(name) for name, _ in groups], name="name")
    return pd.DataFrame([figures(group) for _, group in groups], names)


def least_calibrated_group(errors: pd.DataFrame) -> pd.Series | None:
    """The row of `errors_by` whose probabilities are most clearly off; None if chance explains every group's bias.

    The test is at the 5% level, with Bonferroni's correction for the number of groups.
    """
    groups = errors.iloc[1 : MOST_GROUPS + 1]
    groups = groups[groups.rows >= FEWEST_GROUP_ROWS]
    clear = groups[2 * special.ndtr(-groups.z.abs()) * len(groups) < 0.05]
    return clear.iloc[int(clear.z.abs().argmax())] if len(clear) else None


def worst_group(errors: pd.DataFrame) -> pd.Series | None:
    """The row of `errors_by` with the largest RMSE, among the single groups of enough rows. None without two such."""
    groups = errors.iloc[1 : MOST_GROUPS + 1]
    groups = groups[groups.rows >= FEWEST_GROUP_ROWS]
    return groups.iloc[int(groups.rmse.argmax())] if len(groups) > 1 else None


def _has_bands(column: pd.Series) -> bool:
    is_many = column.dtype.kind == "M" or (column.dtype.kind in "fiu" and column.nunique() > _FEW_VALUES)
    return is_many and not blanks_of(column).all()


def _bands(column: pd.Series) -> pd.Categorical:
    """Each row's fifth of a column of numbers or dates."""
    values = numbers_of(column)
    blank = blanks_of(column)
    is_date = column.dtype.kind == "M"
    ends = np.unique(np.quantile(values[~blank], np.linspace(0, 1, _BANDS + 1)[1:], method="inverted_cdf"))
    codes = np.where(blank, len(ends), np.searchsorted(ends, values))
    bands = [(values[codes == at].min(), end) for at, end in enumerate(ends)]
    names = [" to ".join(dict.fromkeys(_in_words(end, is_date) for end in band)) for band in bands]
    return _in_groups([*names, BLANK_LEVEL], codes)


def _levels(column: pd.Series, squared_errors: Floats) -> pd.Categorical:
    """Each row's level. Of too many, the worst keep their names, those with enough rows first."""
    labels = labels_of(column).filled(BLANK_LEVEL)
    rows = np.bincount(labels.codes)
    present = np.flatnonzero(rows)
    mean_squares = np.bincount(labels.codes, squared_errors)[present] / rows[present]
    worst_first = present[np.lexsort((-mean_squares, rows[present] < FEWEST_GROUP_ROWS))]
    kept = in_order(labels.names[code] for code in worst_first[:MOST_GROUPS].tolist())
    place_of = {level: at for at, level in enumerate(kept)}
    rest = f"({len(present) - len(kept):,} more)"
    codes = np.array([place_of.get(name, len(kept)) for name in labels.names])[labels.codes]
    return _in_groups([*kept, rest], codes)


def _in_groups(names: list[Any], codes: Positions) -> pd.Categorical:
    return pd.Categorical(names, list(dict.fromkeys(names))).take(codes)


def _in_words(value: float, is_date: bool) -> str:
    if is_date:
        return str(date_of(value).date())
    return text.number(value, 6).replace(",", "" if abs(value) < 10_000 else ",")


def standouts(compared: pd.DataFrame, names: pd.Series | None = None) -> pd.DataFrame:
    """The rows from furthest above their prediction to furthest below: name, actual, predicted, difference, percent.

    The percent is of the prediction, where that is above zero. A row without a prediction is left out. If `compared`
    says which rows are `held_out`, so does the result.
    """
    table = compared[["actual", "predicted"]].assign(difference=compared.actual - compared.predicted)
    table["percent"] = 100 * table.difference / table.predicted.where(table.predicted > 0)
    if "held_out" in compared:
        table["held_out"] = compared.held_out
    if names is not None:
        table.insert(0, "name", names.loc[table.index])
    return table.dropna(subset="difference").sort_values("difference", ascending=False, kind="stable")
