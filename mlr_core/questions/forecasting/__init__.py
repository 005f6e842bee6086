"""Forecasts of a series: its future rows (`future`), the paths through them (`paths`), and what spend brought."""

from mlr_core.questions.forecasting.forecast import forecast
from mlr_core.questions.forecasting.future import Plan, default_horizon, starting_plan

__all__ = ["Plan", "default_horizon", "forecast", "starting_plan"]
