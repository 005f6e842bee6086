"""Is this model luck? Each answer comes from running a Study's Recipe again."""

from mlr_core.validation.bootstrap import Stability, stability
from mlr_core.validation.confirmation import Confirmation, confirm
from mlr_core.validation.cost import Cost
from mlr_core.validation.cross_validation import CrossValidation, cross_validate
from mlr_core.validation.holding_out import after_look
from mlr_core.validation.permutation import NoiseBaseline, noise_baseline
from mlr_core.validation.sensitivity_analysis import Sensitivity, sensitivity
from mlr_core.validation.suite import Validation, validate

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
    "noise_baseline",
    "sensitivity",
    "stability",
    "validate",
]


def __dir__() -> list[str]:
    return [name for name in __all__ if name != "Cost"]
