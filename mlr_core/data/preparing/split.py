"""The test rows, drawn before anything is learned."""

import math

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.values import Flags, Positions, labels_of
from mlr_core.choices.recipe import Preparing


def time_order(column: pd.Series) -> Positions:
    """Positions from the earliest row to the latest; ties stay in file order."""
    return column.reset_index(drop=True).sort_values(kind="stable").index.to_numpy(dtype=np.intp)


def repeats_in(order: pd.Series) -> str:
    """'120 rows share 10 values'; '' if each row has a moment of its own."""
    shared = order[order.duplicated(keep=False)]
    return f"{len(shared):,} rows share {text.count(shared.nunique(), 'value')}" if len(shared) else ""


def held_out_rows(frame: pd.DataFrame, choices: Preparing, share: float) -> Flags:
    """Whole clusters if there are any, the latest rows if there is an order, else scikit-learn's split."""
    if choices.cluster:
        _, units = np.unique(labels_of(frame[choices.cluster]).codes, return_inverse=True)
    else:
        units = np.arange(len(frame))
    total = int(units.max()) + 1
    test_size = math.ceil(share * total)
    if test_size >= total:
        left = text.count(total, "cluster" if choices.cluster else "row")
        raise DataError(f"Holding out {text.percent(share)} of {left} leaves nothing to fit; hold out less.")
    if choices.order and not choices.cluster:
        dated = time_order(frame[choices.order])[: frame[choices.order].count()]
        return np.isin(units, dated[-test_size:])
    from sklearn.model_selection import train_test_split

    _, test = train_test_split(np.arange(total), test_size=share, random_state=choices.seed)
    return np.isin(units, test)
