"""What the rows say of a model, beyond its table: its error on new rows, its verdicts and robust p-values."""

import math
from dataclasses import dataclass

from mlr_core import capabilities
from mlr_core.checks import Check
from mlr_core.checks.result import Test
from mlr_core.model import Model


@dataclass(frozen=True)
class Review:
    """It holds no rows."""

    checks: tuple[Check, ...]
    typical_miss: float
    """The leave-one-out RMSE in the target's own units."""
    predicted_r2: float
    lack_of_fit: Test | None
    robust_p: dict[str, float]
    """By term, where equal variance fails and the model's errors rely on it."""

    @classmethod
    def of(cls, model: Model) -> "Review":
        card = model.report_card
        has_rows = not capabilities.why_not("residuals", model.source)
        miss = model.leave_one_out.rmse if has_rows and not model.exact else math.nan
        unequal = card["equal_variance"].verdict == "fail" and not model.covariance.robust
        robust_p = _robust_p(model) if unequal else {}
        return cls(card.checks, miss, model.predicted_r2, card.tests.get("lack_of_fit"), robust_p)


def _robust_p(model: Model) -> dict[str, float]:
    """HC3 needs exact leverages, which several absorbed columns rule out."""
    kind = "hc1" if len(model.choices.preparing.absorb) > 1 else "hc3"
    fitter = model.fitter.with_recipe(model.choices.with_modelling(se=kind))
    robust = fitter.result(model.solution, fitter.covariance_of(model.solution))
    return dict(zip(robust.terms, robust.term_tests.p.tolist(), strict=True))
