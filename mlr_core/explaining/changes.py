"""A step of one input in words, and the change in the target that goes with it."""

import math

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Variable
from mlr_core.choices.transforms import Logarithm
from mlr_core.data.preparing import Input
from mlr_core.data.series import Calendar
from mlr_core.model.fitting.inference import Estimates
from mlr_core.model.printing import display
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.cases import Setting
from mlr_core.questions.change import takes_part_of_a_unit
from mlr_core.questions.inputs import Inputs

WITHHELD_CLAUSE = " (its interval is withheld)"


class ChangeWriter:
    """Writes the phrases for steps and changes under one model."""

    def __init__(self, model: Model, inputs: Inputs) -> None:
        self.model = model
        self.inputs = inputs
        self.target = quantity_of(model).name

    def move(
        self, predictor: Input, level: str | None, start: float | None = None
    ) -> tuple[str, float | str | None, float | str]:
        """A step of the predictor in words, with the values that it goes from and to."""
        if level is None:
            return self._step(predictor, start)
        subject = f"having {predictor.shown} {predictor.words(level)} rather than {self._baseline(predictor)}"
        return subject, predictor.reference, level

    def change(self, predictor: Input, level: str | None, held: Setting, start: float | None = None) -> tuple[str, str]:
        """A step of the predictor in words, and what goes with it."""
        subject, begin, end = self.move(predictor, level, start)
        change = self.inputs.difference({predictor.name: begin}, {predictor.name: end}, held)
        return subject, self.amount(change, {**held, predictor.name: begin}, {**held, predictor.name: end})

    def _baseline(self, predictor: Input) -> str:
        """The levels that a dummy is set against, in words: the reference, and any whose dummy is switched off."""
        if not self.model.options.each_dummy:
            return text.quoted(str(predictor.reference))
        columns = [*self.model.columns, *(alias.column for alias in self.model.aliases)]
        with_dummy = {level for column in columns for variable, level in column.parts if variable == predictor.variable}
        return text.names((level for level in predictor.levels if level not in with_dummy), "or", most=4)

    def _usual_start(self, predictor: Input, is_straight: bool) -> float:
        """The value that a step of a number starts from, unless another is asked for."""
        return predictor.rounded(predictor.typical_number)

    def _step(self, predictor: Input, start: float | None) -> tuple[str, float, float]:
        """A natural step of a number in words, with the values that it goes from and to."""
        name = predictor.shown
        form, *other_forms = sorted(
            self.inputs.forms(predictor), key=lambda variable: self.inputs.direct_input(variable) is None
        )
        function = form.function
        alone = not other_forms and form.power == 1
        if start is None:
            start = self._usual_start(predictor, is_straight=alone and function.linear)
        if alone and isinstance(function, Logarithm):
            return f"each 1% more {_logged(name, function)}", start, start + 0.01 * (start + function.offset)
        if function.time_term == "trend":
            calendar = self._calendar_of(form)
            period = calendar.periods_of(np.array([start])) + np.arange(2)
            this, following = calendar.values_of(period).tolist()
            return (
                f"each {calendar.noun} later" if alone else f"the {calendar.noun} after {calendar.label(this)}",
                this,
                following,
            )
        straight = alone and function.linear
        scale = self.model.design.coding_of[form.base].scale if straight else 1
        if scale != 1:
            return f"each standard deviation ({self._gap(predictor, scale)}) more of {name}", start, start + scale
        size = self._step_size(predictor, form)
        if not straight or (predictor.low, predictor.high) == (0, 1):
            start = max(predictor.low, min(start, predictor.high - size))
            subject = f"a rise in {name} from {predictor.words(start)} to {predictor.words(start + size)}"
        elif predictor.ranks:
            subject = f"each step up in {name}"
        elif predictor.kind == "date" or predictor.date_part:
            subject = f"each {predictor.date_part or 'day'} later in {name}"
        elif size == 1 and predictor.unit.replace(" ", "").isalpha():
            # A plural such as "inches" has no singular that a rule could find.
            step = f"unit of {predictor.axis}" if predictor.unit.endswith("s") else f"{predictor.unit} of {name}"
            subject = f"each extra {step}"
        elif predictor.unit:
            subject = f"each extra {self._gap(predictor, size)} of {name}"
        else:
            subject = f"each {'extra unit' if size == 1 else text.number(size) + ' more'} of {name}"
        return subject, start, start + size

    def _calendar_of(self, trend: Variable) -> Calendar:
        """The periods that a trend counts."""
        series = self.model.design.series
        if series and series.calendar.column == trend.column:
            return series.calendar
        coding = self.model.design.coding_of[trend.base]
        unit = trend.function.name.removeprefix("trend").removeprefix("_") or "days"
        return Calendar.of(column=trend.column, unit=unit, step=coding.scale, origin=coding.centre)

    def _gap(self, predictor: Input, size: float) -> str:
        return self.model.labels.gap(predictor.column, text.number(size))

    def _step_size(self, predictor: Input, form: Variable) -> float:
        """The size of a step: one unit, unless that is more than the data spans or too little to notice."""
        if predictor.ranks or predictor.date_part or predictor.kind == "date":
            return 1.0
        span = predictor.high - predictor.low
        if span < 1 or takes_part_of_a_unit(self.model, predictor):
            return min(10.0 ** math.floor(math.log10(span / 2)), 0.1)
        deviation = span / 6 if form.transform else self.model.moments(form.base)[1]
        if 300 <= deviation < 1000:
            return 100.0
        return 1000.0 ** max(0, math.floor(math.log10(deviation) / 3))

    def amount(self, change: Estimates, start: Setting, end: Setting | None = None) -> str:
        """A change in the target in words, such as '12% higher charges (95% interval 9% to 15%)'."""
        if not change.estimable[0]:
            return f"a change in {self.target} that the data cannot show (no row has such a combination)"
        return self._estimable_amount(change, start, end)

    def _estimable_amount(self, change: Estimates, start: Setting, end: Setting | None) -> str:
        """The words for a change that the data can show."""
        (value, low, high), unit, of_what = self._in_own_units(change, start)
        if value < 0:
            low, high = -high, -low
        labels = self.model.labels
        column = self.model.target.column
        down, up = ("less", "more") if labels.unit(column) and not unit else ("lower", "higher")

        def size(figure: float) -> str:
            number = text.number(abs(figure), 3)
            return f"{number}{unit}" if unit else labels.gap(column, number)

        amount = f"{size(value)} {down if value < 0 else up} {of_what}"
        if math.isnan(low):
            return amount + WITHHELD_CLAUSE if change.withheld[0] else amount
        ends = [size(low), size(high)]
        if low >= 0:
            return amount + self.interval(*ends)
        lower, higher = ends[::-1] if value < 0 else ends
        return amount + self.interval(f"{lower} {down}", f"{higher} {up}, so it could be none")

    def _in_own_units(self, change: Estimates, start: Setting) -> tuple[list[float], str, str]:
        """The change and its interval, their unit, and what they are of."""
        values = with_interval_ends(change)
        target = self.target
        function = self.model.target.function
        if function.linear:
            return values.tolist(), "", target
        with np.errstate(over="ignore"):
            if isinstance(function, Logarithm):
                return (100 * (function.ratio(values) - 1)).tolist(), "%", _logged(target, function)
            # On any other curve a step is worth more or less, depending on where it starts.
            base = self.inputs.mean(start).estimate
            return (function.invert(base + values) - function.invert(base)).tolist(), "", f"{target} in a typical row"

    def interval(self, low: str, high: str) -> str:
        return f" ({display.confidence_label(self.model)} interval {low} to {high})"


def with_interval_ends(estimates: Estimates) -> Floats:
    """One estimate with the ends of its interval."""
    return np.concatenate([estimates.estimate, estimates.low, estimates.high])


def _logged(name: str, function: Logarithm) -> str:
    """The name of what a percentage is of: the column, plus any offset that its logarithm adds."""
    return f"({name} + {text.number(function.offset)})" if function.offset else name
