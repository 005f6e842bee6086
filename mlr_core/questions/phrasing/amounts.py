"""The phrases for a change in an amount, which is told in the target's units or in percent."""

from typing import Any

from mlr_core.base import text
from mlr_core.choices.transforms import Logarithm
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import naming
from mlr_core.model.printing.quantity import amount, interval, quantity_of
from mlr_core.questions.chance import Difference
from mlr_core.questions.change import Change, amount_words, in_percent, signed_words, unit_words


class Phrases:
    """Writes the changes and differences of one model's predictions."""

    digits = 3
    """The digits of an effect and of its interval in a table."""
    effect_heading = "Effect"
    interval_heading = "interval"

    def __init__(self, fit: FitResult) -> None:
        self.fit = fit
        self.quantity = quantity_of(fit)

    @property
    def axis(self) -> str:
        """The title of an axis of changes."""
        return f"Change in {unit_words(self.fit)}"

    @property
    def unit(self) -> str:
        """What `Change.sizes` are measured in."""
        return "%" if in_percent(self.fit) else self.fit.target.column

    def move(self, change: Change, previous: Change | None) -> str:
        """What a clear move of an input does, less what a `previous` one in the same sentence has said."""
        size, _, _ = change.sizes
        about = f"about {amount_words(self.fit, size)}"
        if previous is None:
            target = naming.outcome(self.fit) if self.fit.event is None else f"the {self.quantity.name}"
            return f"adds {about} to {target}" if size > 0 else f"takes {about} off {target}"
        if previous.estimate * change.estimate > 0:
            return about
        return f"adds {about}" if size > 0 else f"takes off {about}"

    def effect(self, change: Change) -> str:
        """A change for the column under `effect_heading`."""
        return signed_words(self.fit, change.sizes[0], self.digits)

    def along_slope(self, row: Any, step: float) -> str:
        """The change that goes with a step of an input, at the slope in a `row` of `Slopes.table`."""
        fit = self.fit
        function = fit.target.function
        change = row.estimate * step
        direction = "lower" if row.estimate < 0 else "higher"
        if isinstance(function, Logarithm) and not function.offset and abs(change) < 5:
            share = abs(float(function.ratio(change)) - 1)
            return f"{text.number(100 * share, 3)}% {direction} {naming.outcome(fit)}"
        number = text.number(abs(row.estimate) * step, 3)
        if function.linear:
            number = self.quantity.gap(number)
        return f"{number} {direction} {naming.fitted_scale(fit)}"

    def contribution(self, size: float) -> str:
        """What one input adds to a prediction, with its sign."""
        return f"{'+' if size > 0 else ''}{text.number(size)}"

    def shortfall(self, size: float) -> str:
        """How far a prediction is from a goal."""
        return text.number(size)

    def gain(self, size: str, is_more: bool) -> str:
        """What one course gives against another, such as 'about 500 more profit'."""
        return f"about {size} {'more' if is_more else 'less'} {self.quantity.name}"

    def difference_size(self, size: float, cents: bool) -> str:
        """How far apart the predictions of two cases are."""
        return amount(size, cents)

    def difference_ends(self, low: float, high: float) -> str:
        """The interval of a `difference_size`."""
        return interval(low, high)

    def comparison(self, gap: str, first: str, second: str) -> str:
        """The clause that sets two named cases against each other. `gap` is such as '500 higher'."""
        return f"{second} has {gap} predicted {self.quantity.predicted} than {first}"

    def prediction_cell(self, predicted: float) -> float | str:
        """A prediction for a table's column of numbers."""
        return predicted

    def difference_cells(self, difference: Difference) -> tuple[float | str, str]:
        """A difference and its interval, for two such columns."""
        return difference.estimate, interval(difference.low, difference.high)
