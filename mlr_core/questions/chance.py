"""What one case may come to, and how far it lies from another."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.base.public import Shown
from mlr_core.choices.transforms import Logarithm
from mlr_core.model.fitting import FitResult, inference, offsets
from mlr_core.model.fitting.calibration import Calibration
from mlr_core.questions.cases import Cases
from mlr_core.questions.given_values import number_for
from mlr_core.questions.prediction import case_scale, in_own_units, on_fitted_scale, widening_of
from mlr_core.questions.probability_change import interval_of_change


def chance(case: Cases, calibration: Calibration | None, above: float | None, below: float | None) -> float:
    """The probability that one case comes out above a mark, below one, or between the two.

    It comes from the same distribution as the interval for one case.
    """
    if above is None and below is None:
        raise ChoiceError("A chance needs a mark; say above or below which value.")
    over_lower = 1.0 if above is None else _chance_above(case, calibration, above)
    over_upper = 0.0 if below is None else _chance_above(case, calibration, below, or_at=True)
    return max(0.0, over_lower - over_upper)


def _chance_above(case: Cases, calibration: Calibration | None, mark: float, or_at: bool = False) -> float:
    """The probability that one case comes out above a mark.

    `or_at` matters only at zero, where an interval that stops there puts all that it would have put below.
    """
    fit = case.fit
    mean = case.mean()
    function = case.fit.target.function
    mark = number_for("The mark", mark)
    if math.isnan(mark):
        raise ChoiceError("The mark is blank; give a number.")
    if not mean.estimable[0] or not math.isfinite(mean.estimate[0]):
        raise DataError("The model has no estimate for this case, so no chance either; change its inputs.")
    if fit.exact:
        raise DataError("The fit is exact, so there is no scatter to give a chance; compare the prediction itself.")
    if math.isnan(weight := case.own_weights[0]):
        raise ChoiceError(
            f"The model is weighted, so a chance needs this case's {text.quoted(str(fit.design.weights))}."
        )
    if not function.exists_at(mark):  # below all that the target can be
        return 1.0
    fitted = float(on_fitted_scale(fit, np.array(mark)))
    scale = case_scale(fit, case.matrix, weight, mean.se, case.levels)
    if calibration is None:
        return float(special.stdtr(fit.df_residual, (mean.estimate - fitted) / (fit.sigma * scale))[0])
    if calibration.stops_at_zero and in_own_units(fit, mean.estimate)[0] >= 0:
        zero_is_passed = or_at or fit.target_sign == "positive"
        if mark < 0 or (mark == 0 and zero_is_passed):
            return 1.0
    scale = scale * widening_of(case, calibration)
    return 1 - float(calibration.share_below(fitted, mean.estimate, scale)[0])


@dataclass(frozen=True, repr=False)
class Difference(Shown):
    """The second case's prediction less the first's, from `Model.difference`. A figure that does not exist is NaN.

    Attributes
    ----------
    estimate, low, high, p : float
        In the target's own units. Under a transformed target the interval is that of the step from the first
        prediction, as it stands.
    ratio : float
        Under a logged target, the second over the first.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> model.difference({"State": "Florida"}, {"State": "New York"}).p < 0.05
    False
    """

    _public = "estimate low high p ratio"

    estimate: float
    low: float
    high: float
    p: float
    ratio: float
    fit: FitResult = field(compare=False)
    """The model that was asked."""


def difference(first: Cases, second: Cases) -> Difference:
    """How much more is predicted for the second case than for the first, with its interval and test."""
    fit = first.fit
    before = first.mean()
    after = second.mean()
    found = fit.estimate(second.matrix - first.matrix)
    se = offsets.se_of_difference(fit, found.se, first.levels, second.levels, np.isfinite(before.se + after.se))
    found = inference.with_errors(found._replace(estimate=after.estimate - before.estimate), se, fit.options.confidence)
    function = fit.target.function
    if not found.estimable[0] or not (fit.is_additive or before.estimable[0]):
        return Difference(math.nan, math.nan, math.nan, math.nan, math.nan, fit)
    steps = np.concatenate([found.estimate, found.low, found.high])
    ratio = float(function.ratio(steps)[0]) if isinstance(function, Logarithm) else math.nan
    if not fit.is_additive:
        steps = in_own_units(fit, before.estimate + steps) - in_own_units(fit, before.estimate)
    estimate, low, high = steps.tolist()
    if fit.family.gives_probabilities:
        step = float(found.estimate[0])
        errors = float(before.se[0]), float(after.se[0]), float(found.se[0])
        low, high = interval_of_change(float(before.estimate[0]), step, float(found.high[0]) - step, errors)
    return Difference(estimate, low, high, float(found.p[0]), ratio, fit)
