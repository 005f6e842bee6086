"""Drivers: what goes with the target, told input by input and read where the data is."""

from mlr_core.questions.drivers.ranking import Drivers, drivers
from mlr_core.questions.drivers.result import Driver, Leg, Reading

__all__ = ["Driver", "Drivers", "Leg", "Reading", "drivers"]
