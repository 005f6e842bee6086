"""Each coefficient as a sentence in the data's own units."""

import math
from functools import cached_property

import numpy as np

from mlr_core import text
from mlr_core.explaining.dials import Dial, Dials, Estimate, Setting, moments, raw_of
from mlr_core.model import Model
from mlr_core.preparing import Column
from mlr_core.printing import display
from mlr_core.questions.prediction import in_own_units
from mlr_core.recipe import Variable

ASSOCIATION = (
    "Each sentence compares rows that are alike in the model's other inputs. "
    "It describes an association in this data, not what would happen if you made the change."
)
_LARGEST_LOG = 700


def sentences(model: Model) -> dict[str, str]:
    """By coefficient name. Show `ASSOCIATION` with them."""
    writer = _Writer(model)
    return {column.name: writer.sentence(place) for place, column in enumerate(model.columns)}


def headlines(model: Model, terms: list[str]) -> list[str]:
    """A short sentence for each of these terms, on its clearest coefficient."""
    writer, strength = _Writer(model, intervals=False), np.nan_to_num(model.coefficients.t.abs().to_numpy())
    places = (max(model.places[term], key=lambda place: strength[place]) for term in terms)
    return [writer.headline(place) or writer.sentence(place) for place in places]


class _Writer:
    """Every figure is a difference between two predictions, so it stays true under curves and interactions."""

    def __init__(self, model: Model, intervals: bool = True) -> None:
        self.model, self.dials, self.intervals = model, Dials(model), intervals
        self.target = model.target.column

    def sentence(self, place: int) -> str:
        column = self.model.columns[place]
        if not column.parts:
            return self._starting_point(place, {})
        return " ".join(filter(None, [self._preface(place), self.headline(place), self._carried(place)]))

    def headline(self, place: int) -> str:
        """What goes with the column's input, at values of the other inputs that occur in the data."""
        column = self.model.columns[place]
        (dial, level), *others = self._inputs(column)
        if others:
            return self._interaction(dial, level, others)
        if column.parts[-1][0].power > 1 or len(column.parts) > 1:
            return self._curve(dial)
        if level == self._reference(dial):
            return ""
        held = self._usual(dial)
        subject, change = self._change(dial, level, held)
        return _sentence(self._where(held), f"{subject} goes with {change}")

    def _inputs(self, column: Column) -> list[tuple[Dial, str | None]]:
        """Numbers first: a slope is easier to compare between groups than a gap is along a number."""
        inputs = dict.fromkeys((self.dials.of(variable), level) for variable, level in column.parts)
        return sorted(inputs, key=lambda each: each[1] is not None)

    def _preface(self, place: int) -> str:
        """What the coefficient itself is, where that is not simply the figure that follows."""
        column = self.model.columns[place]
        (dial, level), *others = self._inputs(column)
        if others:
            what = "slope of" if level is None else "gap in"
            return f"This is how the {what} {dial.name} varies with {text.listing(each.name for each, _ in others)}."
        if level is not None and not self.model.intercept and dial is self._spanning:
            return self._starting_point(place, {dial: level})
        forms = self.dials.forms(dial)
        if len(forms) > 1:
            return f"Not to be read alone: {text.listing(form.name for form in forms)} make one curve."
        numbers = [each for each in self.dials.parts[dial] if each not in forms and not self.dials.of(each).levels]
        if not (zeros := {self.dials.of(each): self._zero(each) for each in numbers}):
            return ""
        outside = any(not other.low <= zero <= other.high for other, zero in zeros.items())
        return f"The coefficient holds only {self._where(zeros)[:-1]}{', which is outside the data' * outside}."

    @cached_property
    def _spanning(self) -> Dial | None:
        name = self.model.fitter.spanning_category(self.model.asked)
        return self.dials.of(self.model.candidates[name].term.parts[0]) if name in self.model.terms else None

    def _reference(self, dial: Dial) -> str:
        return self.dials.coding(self.dials.forms(dial)[0]).reference or ""

    def _usual(self, dial: Dial) -> dict[Dial, float | str]:
        """Its partners: categories at their reference level, numbers at a typical value."""
        partners = self.dials.partners(dial)
        return {each: self._reference(each) if each.levels else each.rounded(float(each.typical)) for each in partners}

    def _where(self, held: Setting) -> str:
        return f"where {text.listing(dial.at(value) for dial, value in held.items())}," if held else ""

    def _zero(self, variable: Variable) -> float:
        return raw_of(self.dials.coding(variable), 0.0)

    def _starting_point(self, place: int, levels: Setting) -> str:
        row = self.model.coefficients.iloc[place]
        variables = [coding.variable for coding in self.model.own_design.codings]
        numbers = [(self.dials.of(each), self._zero(each)) for each in variables if not self.dials.of(each).levels]
        if outside := [(dial, zero) for dial, zero in numbers if not dial.low <= zero <= dial.high]:
            dial, zero = outside[0]
            return f"This only anchors the equation: no row is at its starting point, where {dial.at(zero)}."
        held = {dial: self._reference(dial) for dial in self.dials.named.values() if dial.levels} | dict(numbers)
        if len(set(numbers)) > len(dict(numbers)):
            return "This only anchors the equation: no row can have all its terms at zero."
        with np.errstate(over="ignore"):
            value, low, high = map(text.number, in_own_units(self.model, row[["estimate", "low", "high"]].to_numpy()))
        interval = self._interval(low, high) if row.se > 0 else ""
        return _sentence(self._where({**held, **levels}), f"the predicted {self.target} is {value}{interval}")

    def _carried(self, place: int) -> str:
        repeats = [alias.column.name for alias in self.model.solution.aliases if alias.weights[place]]
        return f"It cannot be told apart from {text.names(repeats, most=3)}, which is left out." if repeats else ""

    def _curve(self, dial: Dial) -> str:
        held, (low, *_, high) = self._usual(dial), self.dials.landmarks(dial)
        first, second = (" goes with ".join(self._change(dial, None, held, start)) for start in (low, high))
        return _sentence(self._where(held), f"{first}, and {second}")

    def _interaction(self, dial: Dial, level: str | None, others: list[tuple[Dial, str | None]]) -> str:
        held = self._usual(dial) | {other: its for other, its in others if its is not None}
        moderator = others[-1][0]
        marks = self.dials.landmarks(moderator)
        ends = (self._reference(moderator), held[moderator]) if moderator.levels else (marks[0], marks[-1])
        del held[moderator]
        (subject, first), (_, second) = (self._change(dial, level, {**held, moderator: end}) for end in ends)
        both = f"{second} where {moderator.at(ends[1])}, and with {first} where {moderator.at(ends[0])}"
        return _sentence(self._where(held), f"{subject} goes with {both}")

    def _change(self, dial: Dial, level: str | None, held: Setting, start: float | None = None) -> tuple[str, str]:
        """A step of the dial in words, and what goes with it."""
        begin: float | str
        end: float | str
        if level is None:
            subject, begin, end = self._step(dial, start)
        else:
            begin, end = self._reference(dial), level
            subject = f"having {dial.name} {dial.words(level)} rather than {self._baseline(dial)}"
        return subject, self._amount(self.dials.move(dial, begin, end, held), {**held, dial: begin})

    def _baseline(self, dial: Dial) -> str:
        """The reference, and any level whose dummy is switched off."""
        solution = self.model.solution
        if not self.model.options.each_dummy:
            return dial.words(self._reference(dial))
        columns = [*solution.columns, *(alias.column for alias in solution.aliases)]
        form = self.dials.forms(dial)[0]
        own = {level for column in columns for variable, level in column.parts if variable == form}
        return text.names((level for level in dial.levels if level not in own), "or", most=4)

    def _step(self, dial: Dial, start: float | None) -> tuple[str, float, float]:
        form, *other_forms = self.dials.forms(dial)
        straight = not other_forms and form.power == 1 and form.transform != "sqrt"
        start = dial.rounded(float(dial.typical)) if start is None else start
        if straight and form.transform == "log":
            return f"each 1% more {dial.name}", start, start * 1.01
        if straight and form.transform == "scale":
            deviation = self.dials.coding(form).scale
            return f"each standard deviation ({text.number(deviation)}) more of {dial.name}", start, start + deviation
        size = self._step_size(dial, form)
        if not straight or (dial.low, dial.high) == (0, 1):
            start = max(dial.low, min(start, dial.high - size))
            return f"a rise in {dial.name} from {dial.words(start)} to {dial.words(start + size)}", start, start + size
        if dial.ranks:
            return f"each step up in {dial.name}", start, start + 1
        if dial.date_part:
            return f"each {'day' if dial.date_part == 'days' else 'year'} later in {dial.name}", start, start + 1
        return f"each {'extra unit' if size == 1 else text.number(size) + ' more'} of {dial.name}", start, start + size

    def _step_size(self, dial: Dial, form: Variable) -> float:
        """One unit, unless that is more than the data spans or too little to notice."""
        if dial.ranks or dial.date_part:
            return 1.0
        if (span := dial.high - dial.low) < 1:
            return float(10 ** math.floor(math.log10(span / 2)))
        deviation = span / 6 if form.transform else moments(self.model, form.base)[1]
        return 100.0 if 300 <= deviation < 1000 else 1000.0 ** max(0, math.floor(math.log10(deviation) / 3))

    def _amount(self, change: Estimate, start: Setting) -> str:
        """Such as '12% higher charges (95% interval 9% to 15%)'."""
        values, unit, remark = np.concatenate(change), "", ""
        if self.model.target.transform == "log":
            values, unit = 100 * np.expm1(values.clip(max=_LARGEST_LOG)), "%"
        elif self.model.target.transform == "sqrt":
            # A step in the root is worth more the higher it starts.
            base = self.dials.mean_at(start).value
            values, remark = (
                in_own_units(self.model, base + values) - in_own_units(self.model, base),
                " in a typical row",
            )
        value, low, high = map(float, values)
        if value < 0:
            low, high = -high, -low
        amount = f"{text.number(abs(value), 3)}{unit} {'lower' if value < 0 else 'higher'} {self.target}{remark}"
        if math.isnan(low):
            return amount
        if not self.intervals:
            return amount + " (it could be none)" * (low < 0)
        ends = [f"{text.number(abs(end), 3)}{unit}" for end in (low, high)]
        if low >= 0:
            return amount + self._interval(*ends)
        lower, higher = ends[::-1] if value < 0 else ends
        return amount + self._interval(f"{lower} lower", f"{higher} higher, so it could be none")

    def _interval(self, low: str, high: str) -> str:
        return f" ({display.confidence_label(self.model)} interval {low} to {high})"


def _sentence(opening: str, rest: str) -> str:
    whole = f"{opening} {rest}." if opening else f"{rest}."
    return whole[0].upper() + whole[1:]
