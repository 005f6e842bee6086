"""What a model predicts, as a reader sees it: an amount in the target's units, or a probability in percent."""

import math
from dataclasses import dataclass
from typing import ClassVar

from mlr_core.base import text
from mlr_core.choices.labels import name_with_unit
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.document import Kind

_CENTS_BELOW = 1e6
_LEAST_TOLD = 0.0001
"""A probability is not told more closely to 0 or 1 than this, since the far tails are never known well."""


def quantity_of(fit: FitResult) -> "Quantity":
    """The writer of this model's predictions."""
    return Probability(fit) if fit.family.gives_probabilities else Quantity(fit)


def amount(value: float, cents: bool = True, target: str = "") -> str:
    """A prediction of the column `target`, with cents where four digits would drop them.

    >>> amount(181566.921), amount(181566.921, cents=False), amount(14.0231), amount(2.5e6 + 0.25)
    ('181,566.92', '181,567', '14.02', '2,500,000')
    """
    value = text.of_column(value, target)
    return text.fixed(value, 2) if cents and 100 <= abs(value) < _CENTS_BELOW else text.number(value)


def interval(low: float, high: float, target: str = "") -> str:
    """Write an interval as 'low to high', with the digits that it takes to tell the ends apart."""
    if math.isnan(high - low):
        return text.NO_NUMBER
    digits = 4
    if high != low:
        size_over_width = max(abs(low), abs(high)) / (high - low)
        digits = max(digits, 2 + math.ceil(math.log10(size_over_width)))
    return " to ".join(text.number(text.of_column(end, target), digits) for end in (low, high))


def in_percent(probability: float, digits: int = 3) -> str:
    """A probability in percent. Only 0 and 1 themselves read as certain.

    >>> in_percent(0.1234), in_percent(0.1234, 2), in_percent(0.9961, 2), in_percent(0.00213), in_percent(1e-9)
    ('12.3%', '12%', '99.6%', '0.21%', 'under 0.01%')
    """
    if math.isnan(probability):
        return text.NO_NUMBER
    margin = min(probability, 1 - probability)
    if margin <= 0:
        return text.percent(probability)
    if margin < _LEAST_TOLD:
        return "under 0.01%" if probability < 0.5 else "over 99.99%"
    decimals = digits - 2
    if probability < 0.095:
        decimals = max(decimals, 1 if probability >= 0.0095 else 2)
    elif margin < 0.01:
        decimals = max(decimals, 1 if margin >= 0.001 else 2)
    return text.percent(probability, decimals)


def from_to(first: float, second: float, digits: int = 3) -> str:
    """Two probabilities, with up to two more digits if it takes those to tell them apart.

    >>> from_to(0.12, 0.31, 2), from_to(0.121, 0.123, 2)
    ('12% to 31%', '12.1% to 12.3%')
    """
    if math.isnan(first - second):
        return text.NO_NUMBER
    enough = (more for more in range(digits, digits + 3) if in_percent(first, more) != in_percent(second, more))
    digits = next(enough, digits)
    return f"{in_percent(first, digits)} to {in_percent(second, digits)}"


@dataclass(frozen=True, eq=False)
class Quantity:
    """Writes the predictions of a number."""

    fit: FitResult
    scale: ClassVar[float] = 1.0
    """What a prediction is multiplied by before a reader sees it."""
    tick_format: ClassVar[str | None] = None
    """The format of a chart's axis of predictions."""
    cell_format: ClassVar[str | None] = None
    """The format of a prediction in a spreadsheet; None where that depends on its size."""
    kind: ClassVar[Kind] = "number"
    """The kind of a table's column of predictions."""
    least_range_for_unit_steps: ClassVar[float] = 0.0
    """A sentence steps along an input with a narrower range than this by part of a unit."""

    @property
    def name(self) -> str:
        """What a prediction is of, such as 'price' or 'probability of churn = yes'."""
        return naming.outcome(self.fit) if self.fit.event is None else f"probability of {naming.event(self.fit)}"

    @property
    def heading(self) -> str:
        """The name with any unit, to follow a word such as 'Predicted' in a heading."""
        return name_with_unit(self.name, self.unit)

    @property
    def predicted(self) -> str:
        """The name with the kind of average, where the target is transformed: 'median price'."""
        return display.centre_of(self.fit, self.name)

    @property
    def unit(self) -> str:
        """The unit that a heading names, since the figures under it do not."""
        return self.fit.labels.unit(self.fit.target.column)

    @property
    def axis(self) -> str:
        """The title of an axis of predictions."""
        return self.heading if self.fit.event is None else f"P{self.name[1:]}"

    @property
    def average(self) -> str:
        """The name with the kind of average, always: 'mean price'."""
        return f"{display.centre(self.fit)} {naming.outcome(self.fit)}"

    @property
    def band(self) -> str:
        """What the confidence band around a curve of predictions is for."""
        return f"{self.average}, not for one case"

    @property
    def interval_meaning(self) -> str:
        """The sentence on what a prediction's confidence interval holds."""
        return f"Where the {display.centre(self.fit)} of many such cases lies."

    @property
    def box_label(self) -> str:
        """The label of a box in which a prediction is typed, on the reader's `scale`."""
        return self.fit.target.column

    @property
    def variation(self) -> str:
        """What R² is a share of, such as 'variation in sales'."""
        weighted = "weighted " if self.fit.design.weights else ""
        uncentred = "" if self.fit.centred else " about zero (uncentred)"
        return f"{weighted}variation{uncentred} in {naming.target(self.fit)}"

    def response_axis(self, response: str) -> str:
        """The title of an effect plot's axis, where the plot's own title calls the predictions `response`."""
        return f"{response} ({self.unit})" if self.unit else response

    def goal(self, value: float, written: str) -> str:
        """A goal as the object of 'reach', such as 'profit of 200,000'. `written` is the value as an amount."""
        return f"{self.name} of {written}"

    def figure(self, value: float, cents: bool = True) -> str:
        """A prediction for a table or a tile."""
        return amount(value, cents, self.fit.target.column)

    def figures(self, low: float, high: float) -> str:
        """An interval of predictions for a table or a tile."""
        return interval(low, high, self.fit.target.column)

    def exact(self, value: float, digits: int = 10) -> str:
        """A round value, such as a goal or a tick, without digits that it does not need."""
        return text.number(text.of_column(value, self.fit.target.column), digits)

    def value(self, value: float, digits: int = 4) -> str:
        """A prediction for a sentence, with its unit."""
        return self.fit.labels.with_unit(self.fit.target.column, text.number(value, digits))

    def values(self, low: float, high: float) -> str:
        """An interval of predictions for a sentence, with its unit."""
        ends = self.figures(low, high).split(" to ")
        return " to ".join(self.fit.labels.with_unit(self.fit.target.column, end) for end in ends)

    def gap(self, number: str) -> str:
        """A difference between two predictions with its unit. The `number` is on the reader's `scale` already."""
        return self.fit.labels.gap(self.fit.target.column, number)

    def short_gap(self, number: str) -> str:
        """The `gap` for a table or a chart."""
        return self.gap(number)


class Probability(Quantity):
    """Writes the predictions of a yes/no target."""

    scale = 100.0
    tick_format = ".1~%"
    cell_format = "0.0%"
    kind = "percent"
    least_range_for_unit_steps = 5.0  # a probability would bend along a longer step

    @property
    def unit(self) -> str:
        return ""

    @property
    def average(self) -> str:
        return self.name

    @property
    def band(self) -> str:
        return self.name

    @property
    def interval_meaning(self) -> str:
        return "Where the share of events among many such cases lies."

    @property
    def box_label(self) -> str:
        return "Probability (%)"

    @property
    def variation(self) -> str:
        weighted = "weighted " if self.fit.design.weights else ""
        return f"{weighted}deviance of {naming.event(self.fit)}"

    def response_axis(self, response: str) -> str:
        return "Probability"

    def goal(self, value: float, written: str) -> str:
        return f"a {self.exact(value)} chance that {naming.happening(self.fit)}"

    def figure(self, value: float, cents: bool = True) -> str:
        return in_percent(value)

    def figures(self, low: float, high: float) -> str:
        return from_to(low, high)

    def exact(self, value: float, digits: int = 10) -> str:
        return f"{text.number(100 * value, digits)}%"

    def value(self, value: float, digits: int = 4) -> str:
        return in_percent(value, min(digits, 3))

    def values(self, low: float, high: float) -> str:
        return from_to(low, high)

    def gap(self, number: str) -> str:
        return f"{number} percentage point{'' if number == '1' else 's'}"

    def short_gap(self, number: str) -> str:
        return f"{number} point{'' if number == '1' else 's'}"
