"""Is this model luck? Each answer comes from running a Study's Recipe again."""

from mlr_core.validation.alternatives import Sensitivity, sensitivity
from mlr_core.validation.bootstrap import Stability, stability
from mlr_core.validation.confirmation import Confirmation, confirm
from mlr_core.validation.cost import Cost, cross_validation_seconds
from mlr_core.validation.cross_validation import CrossValidation, cross_validate
from mlr_core.validation.everything import Validation, validate
from mlr_core.validation.looks import after_look
from mlr_core.validation.shuffling import NoiseBaseline, noise_baseline

__all__ = [
    "Confirmation",
    "Cost",
    "CrossValidation",
    "NoiseBaseline",
    "Sensitivity",
    "Stability",
    "Validation",
    "after_look",
    "confirm",
    "cross_validate",
    "cross_validation_seconds",
    "noise_baseline",
    "sensitivity",
    "stability",
    "validate",
]
