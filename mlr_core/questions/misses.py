"""Where predictions miss: by the values of a column, and row by row."""

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.values import BLANK_LEVEL, blanks_of, date_of, in_order, labels_of, numbers_of

MOST_GROUPS = 30
ALL_ROWS = "All rows"
_BANDS = 5
_FEW_VALUES = 12


def errors_by(compared: pd.DataFrame, column: pd.Series | None = None) -> pd.DataFrame:
    """For all rows, then each level or fifth of the column: rows, bias, mae, rmse, percent.

    `compared` has actual and predicted. The bias is the mean of actual less predicted. `percent` is the MAE as a share
    of the mean size of the actual values, which exists where some of them are zero.
    """
    rows = compared[np.isfinite(compared.actual - compared.predicted)]
    errors = rows.actual - rows.predicted
    parts = pd.DataFrame({"bias": errors, "mae": errors.abs(), "squares": errors**2, "actual": rows.actual.abs()})
    tables = [parts.mean().to_frame(ALL_ROWS).T.assign(rows=len(parts))]
    if column is not None and len(parts):
        groups = parts.groupby(pd.CategoricalIndex(_groups(column.loc[rows.index])), observed=True)
        tables.append(groups.mean().assign(rows=groups.size()).rename(index=str))
    table = pd.concat(tables).rename_axis("name")
    table = table.assign(rmse=np.sqrt(table.squares), percent=100 * table.mae / table.actual.where(table.actual > 0))
    return table[["rows", "bias", "mae", "rmse", "percent"]]


def _groups(column: pd.Series) -> pd.Categorical:
    blank, is_date = blanks_of(column), column.dtype.kind == "M"
    if not blank.all() and (is_date or (column.dtype.kind in "fiu" and column.nunique() > _FEW_VALUES)):
        values = numbers_of(column)
        ends = np.unique(np.quantile(values[~blank], np.linspace(0, 1, _BANDS + 1)[1:], method="inverted_cdf"))
        codes = np.where(blank, len(ends), np.searchsorted(ends, values))
        bands = [(values[codes == at].min(), end) for at, end in enumerate(ends)]
        names = [" to ".join(dict.fromkeys(_in_words(end, is_date) for end in band)) for band in bands]
        return pd.Categorical(np.array([*names, BLANK_LEVEL])[codes], list(dict.fromkeys([*names, BLANK_LEVEL])))
    labels = labels_of(column).filled(BLANK_LEVEL)
    counts = labels.counts()
    kept = in_order(sorted(counts, key=lambda level: -counts[level])[:MOST_GROUPS])
    place_of, rest = {level: at for at, level in enumerate(kept)}, f"({len(counts) - len(kept):,} more)"
    codes = np.array([place_of.get(name, len(kept)) for name in labels.names])[labels.codes]
    return pd.Categorical(np.array([*kept, rest], dtype=object)[codes], list(dict.fromkeys([*kept, rest])))


def _in_words(value: float, is_date: bool) -> str:
    if is_date:
        return str(date_of(value).date())
    return text.number(value, 6).replace(",", "" if abs(value) < 10_000 else ",")


def standouts(compared: pd.DataFrame, names: pd.Series | None = None) -> pd.DataFrame:
    """By row number, from furthest above to furthest below: name, actual, predicted, difference, percent.

    The percent is of the prediction, where that is above zero. A row that has no prediction is left out.
    """
    table = compared[["actual", "predicted"]].assign(difference=compared.actual - compared.predicted)
    table["percent"] = 100 * table.difference / table.predicted.where(table.predicted > 0)
    if names is not None:
        table.insert(0, "name", names.loc[table.index])
    return table.dropna(subset="difference").sort_values("difference", ascending=False, kind="stable")
