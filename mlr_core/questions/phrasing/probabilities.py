"""The phrases for a change in a probability, which is told in percentage points, or as before and after."""

import math
from typing import Any

from mlr_core.base import text
from mlr_core.model.printing import naming
from mlr_core.model.printing.quantity import from_to, in_percent
from mlr_core.questions.chance import Difference
from mlr_core.questions.change import Change, signed_words
from mlr_core.questions.phrasing.amounts import Phrases


class ProbabilityPhrases(Phrases):
    """Writes the changes and differences of a yes/no target's probabilities."""

    digits = 2
    effect_heading = "Probability"
    interval_heading = "interval of the change"

    @property
    def axis(self) -> str:
        return "Change in the chance (points)"

    @property
    def unit(self) -> str:
        return "probability"

    def move(self, change: Change, previous: Change | None) -> str:
        span = f"from {self.effect(change)}"
        verb = "raises" if change.estimate > 0 else "lowers"
        if previous is None:
            return f"{verb} the chance that {naming.happening(self.fit)} {span}"
        return span if previous.estimate * change.estimate > 0 else f"{verb} it {span}"

    def effect(self, change: Change) -> str:
        return from_to(*change.ends, self.digits)

    def along_slope(self, row: Any, step: float) -> str:
        family = self.fit.family
        after = float(family.inverse_link(family.link(row.probability) + row.estimate * step))
        way = "fall" if row.estimate < 0 else "rise"
        return f"a {way} from {from_to(row.probability, after)} in the {self.quantity.name}"

    def contribution(self, size: float) -> str:
        return signed_words(self.fit, size)

    def shortfall(self, size: float) -> str:
        return f"{text.number(100 * size, 3)} percentage points"

    def gain(self, size: str, is_more: bool) -> str:
        return f"a {self.quantity.name} that is about {size} {'higher' if is_more else 'lower'}"

    def difference_size(self, size: float, cents: bool) -> str:
        return self.quantity.gap(text.number(100 * size, 3))

    def difference_ends(self, low: float, high: float) -> str:
        return " to ".join(text.number(100 * end, 3) for end in (low, high))

    def comparison(self, gap: str, first: str, second: str) -> str:
        return f"The {self.quantity.predicted} is {gap} for {second} than for {first}"

    def prediction_cell(self, predicted: float) -> float | str:
        return in_percent(predicted)

    def difference_cells(self, difference: Difference) -> tuple[float | str, str]:
        figures = (difference.estimate, difference.low, difference.high)
        size, low, high = (signed_words(self.fit, figure, 3) for figure in figures)
        return size, text.NO_NUMBER if math.isnan(difference.low) else f"{low.removesuffix(' points')} to {high}"
