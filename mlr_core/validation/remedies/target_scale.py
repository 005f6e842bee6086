"""The remedy that puts the target on another scale."""

import numpy as np

from mlr_core import text
from mlr_core.advice.wording import scale_label
from mlr_core.checks.box_cox import box_cox
from mlr_core.study import Study
from mlr_core.transforms import Logarithm, named
from mlr_core.validation.remedies.remedy import Remedy
from mlr_core.values import numbers_of

# Box–Cox must prefer a transform at the 1% level, and by enough for each row that many rows do not tip it.
_LIKELIHOOD_GAIN, _GAIN_PER_ROW = 3.32, 0.005


def better_scale(study: Study) -> Remedy | None:
    model = study.model
    # Logarithms to any base fit alike.
    current = "log" if isinstance(model.target.function, Logarithm) else model.target.transform
    if model.exact:
        return None
    if (found := box_cox(model.rows)) and current in found.log_likelihood:
        best = max(found.log_likelihood, key=found.log_likelihood.__getitem__)
        gain = found.log_likelihood[best] - found.log_likelihood[current]
        if gain <= max(_LIKELIHOOD_GAIN, _GAIN_PER_ROW * model.n):
            return None
        return _rescaled(study, best, f"Box–Cox points there (λ = {text.number(found.power)}).")
    scaled = model.rows.weighted_residuals / model.fit.sigma
    target = numbers_of(model.rows.column(model.target.column))
    if current is None and target.min() == 0 and len(np.unique(target)) > 2 and np.mean(scaled**3) > 0.3:
        why = "Zeros rule out a log, but a square root also pulls in a long tail of high values."
        return _rescaled(study, "sqrt", why)
    return None


def _rescaled(study: Study, transform: str | None, why: str) -> Remedy:
    if isinstance(named(transform), Logarithm):
        why = f"{why} Coefficients then read as percentage changes."
    label = scale_label(study.model.target.column, transform)
    return Remedy(label, why, study.recipe.with_preparing(target_transform=transform))
