"""Which rows test a model and which train it. `Splitter` is the only place that decides."""

from mlr_core.data.splitting.folds import EARLY, FOLDS, Folds, LeftOutGroups, Units, without_references
from mlr_core.data.splitting.resampling import Resample, Resampler
from mlr_core.data.splitting.splitter import Splitter

__all__ = [
    "EARLY",
    "FOLDS",
    "Folds",
    "LeftOutGroups",
    "Resample",
    "Resampler",
    "Splitter",
    "Units",
    "without_references",
]
