"""The columns of a model with serial errors as least squares sees them: filtered along time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlr_core.base.values import EVERY_ROW, At, Floats
from mlr_core.data.preparing import ONES, Design, DesignColumn, Encoder
from mlr_core.data.preparing.coded import CodedRows, ColumnLayout


class FilteredEncoder(Encoder):
    """An encoder of the rows `in_use`, whose columns have passed through the filter of the serial errors.

    A row's values depend on the rows before it, so the whole matrix is built at once.
    """

    def __init__(self, design: Design, block: pd.DataFrame, columns: Sequence[DesignColumn], in_use: At) -> None:
        assert design.series is not None and design.serial is not None
        super().__init__(design, block, columns)
        plain = Encoder(design, block, [ONES, *columns]).matrix(in_use)
        # Filtering about the means keeps the digits of columns that lie far from zero.
        self.means = plain[:, 1:].mean(axis=0)
        plain[:, 1:] -= self.means
        timeline = design.series.timeline(block, in_use)
        self._filtered = np.full((len(block), len(columns) + 1), np.nan, order="F")
        self._filtered[in_use] = design.series.filtered(plain, timeline)
        self.log_weights = 2 * float(np.log(design.serial.row_scales(timeline.gaps)).sum())
        """What the filter adds to the likelihood, as the sum of the logarithms of weights would."""
        self.layout = ColumnLayout(len(columns), np.arange(len(columns)), ())

    def coded(self, at: At = EVERY_ROW, shift: Floats | None = None, out: Floats | None = None) -> CodedRows:
        filtered = self._filtered[at]
        constants = self.means if shift is None else self.means - shift
        out = np.empty((len(filtered), len(constants)), order="F") if out is None else out
        np.add(filtered[:, 1:], filtered[:, :1] * constants, out=out)
        return CodedRows(self.layout, out, [], np.empty(0, dtype=np.intp))
