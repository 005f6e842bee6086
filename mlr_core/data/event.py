"""The event of a yes/no target: the level whose probability a model predicts."""

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats, Labels, Positions, labels_of, level_key, numbers_of
from mlr_core.choices.recipe import Frozen


class Event(Frozen):
    """The level of the target that counts as 1, against one other level or against all the rest.

    >>> Event(column="churn", level="yes", other="no").indicator(pd.Series(["no", "Yes", None, "maybe"]))
    array([ 0.,  1., nan, nan])
    """

    column: str
    level: str
    other: str | None = None
    """The target's only other level; None where it has several."""

    def indicator(self, cells: pd.Series | Labels | Floats) -> Floats:
        """1 where the event happened and 0 where it did not. A blank, or a third level beside two, is NaN."""
        if isinstance(cells, pd.Series) and cells.dtype.kind in "fiub":
            cells = numbers_of(cells)
        if isinstance(cells, np.ndarray) and {self.level, self.other} == {"0", "1"}:
            ones = np.where((cells == 0) | (cells == 1), cells, np.nan)
            return ones if self.level == "1" else 1 - ones
        labels = cells if isinstance(cells, Labels) else labels_of(pd.Series(cells))
        known = {self.level: 1} if self.other is None else {self.level: 1, self.other: 0}
        by_level = Labels(np.arange(len(labels.names)), labels.names).looked_up(known)
        unknown = 0.0 if self.other is None else np.nan
        return np.append(np.where(by_level < 0, unknown, by_level), np.nan).take(labels.codes)

    def strata(self, cells: pd.Series) -> Positions:
        """Number the two outcomes 0 and 1 in the order of their names, so that swapping the event moves no split.

        A blank is 2.
        """
        ones = self.indicator(cells)
        if self.other is not None and str(level_key(self.level)) < str(level_key(self.other)):
            ones = 1 - ones
        return np.nan_to_num(ones, nan=2).astype(np.intp)
