"""A change in the prediction: its size in the terms that a reader thinks in, and the words for it.

A change is an amount of the target, or a percentage of it where the target is logged. A probability changes by
percentage points, and a sentence gives it before and after.
"""

import math
from dataclasses import dataclass

import numpy as np

from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.choices.transforms import Logarithm
from mlr_core.data.preparing import Input
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import naming
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.prediction import in_own_units
from mlr_core.questions.probability_change import interval_of_change

_ROUGH_DIGITS = 2


def in_percent(fit: FitResult) -> bool:
    """Whether a change on the fitted scale is the same percentage of the target wherever it starts."""
    function = fit.target.function
    return isinstance(function, Logarithm) and not function.offset


def depends_on_start(fit: FitResult) -> bool:
    """Whether a change on the fitted scale is worth more or less depending on the prediction that it starts from."""
    return not in_percent(fit) and not fit.is_additive


def takes_part_of_a_unit(fit: FitResult, source: Input) -> bool:
    """Whether a whole unit of a number is too long a step to tell, since a probability would bend along it."""
    is_narrow = source.high - source.low < quantity_of(fit).least_range_for_unit_steps
    return is_narrow and not (source.whole or source.two_valued)


def sizes_of(fit: FitResult, steps: Floats, base: float) -> Floats:
    """Steps on the fitted scale from the linear predictor `base`, in the target's own units or in percent."""
    if depends_on_start(fit):
        return np.asarray(in_own_units(fit, base + steps) - in_own_units(fit, np.array(base)))
    function = fit.target.function
    if isinstance(function, Logarithm):
        with np.errstate(over="ignore"):
            return np.asarray(100 * (function.ratio(steps) - 1))
    return steps


@dataclass(frozen=True, eq=False)
class Change:
    """A change in the linear predictor with its interval, whose ends are NaN if there is none."""

    fit: FitResult
    estimate: float
    low: float
    high: float
    base: float = math.nan
    """The linear predictor before the change. It is needed only where the size `depends_on_start`."""
    errors: tuple[float, float, float] | None = None
    """For a probability, the standard errors of the log-odds before, of those after, and of the change in them."""

    @property
    def sizes(self) -> list[float]:
        """The change and the two ends of its interval, in the target's own units or in percent."""
        size, *ends = sizes_of(self.fit, np.array([self.estimate, self.low, self.high]), self.base).tolist()
        if self.errors:
            ends = interval_of_change(self.base, self.estimate, self.high - self.estimate, self.errors)
        return [size, *ends]

    @property
    def least(self) -> float:
        """The smallest size on the fitted scale that the interval allows; 0 if it includes zero or is withheld."""
        if self.fit.exact:
            return abs(self.estimate) if abs(self.estimate) > 1e-9 * self.fit.moments(self.fit.target)[1] else 0.0
        return float(np.nanmax([self.low, -self.high, 0.0]))

    @property
    def ends(self) -> tuple[float, float]:
        """The prediction before and after, in the target's own units. It needs the `base`."""
        before, after = in_own_units(self.fit, self.base + np.array([0, self.estimate])).tolist()
        return before, after

    @property
    def ranking_sizes(self) -> tuple[float, float]:
        """The size and the least size by which changes are ranked: in probability, or else on the fitted scale."""
        if not self.fit.family.gives_probabilities:
            return abs(self.estimate), self.least
        size, low, high = self.sizes
        return abs(size), float(np.nanmax([low, -high, 0.0]))

    @property
    def clear(self) -> bool:
        """Whether the data rules out that there is no change."""
        return self.least > 0

    @property
    def withheld(self) -> bool:
        """Whether robust errors cannot give its interval."""
        return math.isnan(self.low) and not self.fit.exact


def roughly(value: float, digits: int = _ROUGH_DIGITS) -> str:
    """A number rounded to a few digits, whole part included.

    >>> roughly(12_845.2), roughly(0.04567)
    ('13,000', '0.046')
    """
    return text.number(float(f"{value:.{digits}g}"), digits)


def amount_words(fit: FitResult, size: float, digits: int = _ROUGH_DIGITS) -> str:
    """The size of a change without its sign, such as '$13,000' or '56%'."""
    quantity = quantity_of(fit)
    number = roughly(abs(size) * quantity.scale, digits)
    return f"{number}%" if in_percent(fit) else quantity.gap(number)


def signed_words(fit: FitResult, size: float, digits: int = _ROUGH_DIGITS) -> str:
    """The size of a change with its sign, such as '+$13,000', or '+19 points' for a probability."""
    if size == 0 or math.isnan(size):
        return text.number(size)
    quantity = quantity_of(fit)
    number = roughly(abs(size) * quantity.scale, digits)
    amount = f"{number}%" if in_percent(fit) else quantity.short_gap(number)
    return f"{'−' if size < 0 else '+'}{amount}"


def unit_words(fit: FitResult) -> str:
    """What changes are measured in, for an axis or a heading."""
    return f"{naming.outcome(fit)} (%)" if in_percent(fit) else quantity_of(fit).heading
