"""What a column that orders the rows in time says about them."""

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import Positions


def time_order(column: pd.Series) -> Positions:
    """Return the positions from the earliest row to the latest. Ties stay in file order, and blanks come last."""
    return column.reset_index(drop=True).sort_values(kind="stable").index.to_numpy(dtype=np.intp)


def repeats_in(order: pd.Series) -> str:
    """Describe the ties in an order column, as in '120 rows share 10 values'. Without ties the text is empty."""
    shared = order[order.duplicated(keep=False)]
    return f"{len(shared):,} rows share {text.count(shared.nunique(), 'value')}" if len(shared) else ""
