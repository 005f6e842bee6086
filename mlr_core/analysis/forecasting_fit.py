"""What a fit says of a series: its next periods, and what each kind of spend brought."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from mlr_core.analysis.predicting_fit import PredictingFit
from mlr_core.questions import prediction

# Each question is imported when it is first asked, so that a plain fit does not wait for them all.
if TYPE_CHECKING:
    from mlr_core.questions.forecasting.future import Plan
    from mlr_core.questions.new_rows import NewRows


@dataclass(frozen=True, eq=False, repr=False)
class ForecastingFit(PredictingFit):
    """A fit that forecasts, from its own rows or from another history."""

    _public = "forecast returns"

    def forecast(
        self,
        periods: int | None = None,
        data: NewRows | None = None,
        *,
        plan: Plan | None = None,
        confidence: float | None = None,
    ) -> pd.DataFrame:
        """Forecast the next periods of a series.

        Parameters
        ----------
        periods : int, optional
            How many. By default, the history's last rows without a target, or else one seasonal cycle.
        data : path, DataFrame or Table, optional
            A history in place of the model's own rows. Its last rows without a target are the plan.
        plan : dict or DataFrame, optional
            Future inputs by name: one value for all periods, or one for each.
        confidence : float, optional
            The level of the intervals. By default, the study's.

        Returns
        -------
        DataFrame
            The columns are series (if there are several), period, predicted, low, high and status.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> formula = "Sales ~ trend(Week) + fourier(Week, 1) + Price + adstock(TV, 0.7)"
        >>> model = mlr.Study(mlr.samples.weekly_sales(), formula=formula).fit()
        >>> model.forecast(2, plan={"Price": 9.49, "TV": [1000, 0]}).predicted.round().tolist()
        [7483.0, 7298.0]
        """
        from mlr_core.analysis import series_history
        from mlr_core.questions.forecasting.forecast import forecast, is_static

        rows = series_history.history_of(self, self.reader, data)
        calibration = self.calibration if is_static(self) else None
        return forecast(rows, periods, plan, prediction.confidence_of(self, confidence), calibration)

    def returns(self, start: Any = None, end: Any = None, data: NewRows | None = None) -> pd.DataFrame:
        """Work out what each kind of spend brought, with its carry-over.

        Parameters
        ----------
        start, end : date or number, optional
            The first and the last period whose spend counts. By default, those of the history.
        data : path, DataFrame or Table, optional
            A history in place of the model's own rows.

        Returns
        -------
        DataFrame
            By input: spent, brought, later (the part that comes after `end`), and per_unit with its low and high.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> formula = "Sales ~ trend(Week) + fourier(Week, 1) + Price + adstock(TV, 0.7)"
        >>> model = mlr.Study(mlr.samples.weekly_sales(), formula=formula).fit()
        >>> model.returns("2024-01-01", "2024-12-31").per_unit.round(1).to_dict()
        {'TV': 1.7}
        """
        from mlr_core.analysis import series_history
        from mlr_core.questions.forecasting.spend import returns

        rows = series_history.history_of(self, self.reader, data)
        return returns(rows, *series_history.span_of(rows, start, end))
