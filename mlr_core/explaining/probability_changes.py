"""The change in a probability that goes with a step of one input, in words."""

import math

import numpy as np

from mlr_core.base import text
from mlr_core.data.preparing import Input
from mlr_core.explaining.changes import WITHHELD_CLAUSE, ChangeWriter
from mlr_core.model.fitting.inference import Estimates
from mlr_core.model.printing.quantity import from_to
from mlr_core.questions.cases import Setting
from mlr_core.questions.change import Change
from mlr_core.questions.drivers.moves import change_of


class ProbabilityChangeWriter(ChangeWriter):
    """Writes the phrases for steps and changes under a model of a yes/no target."""

    def _usual_start(self, predictor: Input, is_straight: bool) -> float:
        # A probability is told at both ends of a straight step, and those should be the typical row's own.
        if is_straight and not predictor.two_valued:
            return predictor.typical_number
        return super()._usual_start(predictor, is_straight)

    def _estimable_amount(self, change: Estimates, start: Setting, end: Setting | None) -> str:
        """A change in a probability, such as 'a rise from 12% to 31% in the probability of churn = yes'."""
        if end is not None and np.isinf(change.estimate[0]):  # a group with one outcome has a finite stand-in
            change = change._replace(estimate=self.inputs.mean(end).estimate - self.inputs.mean(start).estimate)
        step = change_of(self.inputs, change, start, end=end)
        if step is None:
            return f"a change in the {self.target} that has no finite size, as a group has only one outcome"
        words = f"a {'fall' if step.estimate < 0 else 'rise'} from {from_to(*step.ends)} in the {self.target}"
        words += " for a typical row" if len(self.inputs) > 1 else ""
        if step.withheld:
            return words + WITHHELD_CLAUSE
        lowest, highest = (text.fixed(100 * size, _decimals_for(step), signed=True) for size in step.sizes[1:])
        return words + self.interval(lowest, f"{highest} points{'' if step.clear else ', so it could be none'}")


def _decimals_for(change: Change) -> int:
    """The decimals that give the width of a change's interval two digits, in percentage points."""
    _, low, high = change.sizes
    return max(1, 1 - math.floor(math.log10(max(100 * (high - low), 1e-4))))
