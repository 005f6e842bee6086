"""Each coefficient as a sentence in the data's own units."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Variable
from mlr_core.choices.transforms import Logarithm
from mlr_core.data.preparing import DesignColumn, Input
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.explaining.summaries import shape_sentence, summary
from mlr_core.model.fitting.inference import Estimates
from mlr_core.model.printing import display, naming
from mlr_core.questions.cases import Setting
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.landmarks import landmarks, value_where, values_along

ASSOCIATION = (
    "Each sentence compares rows that are alike in the model's other inputs. "
    "It describes an association in this data, not what would happen if you made the change."
)
_WITHHELD = " (its interval is withheld)"

Part = tuple[Input, str | None]
"""A number, or a category with one of its levels."""


def sentences(model: Model, places: Iterable[int] | None = None) -> dict[str, str]:
    """By coefficient name, for all or those at some `places`. Show `ASSOCIATION` with them."""
    writer = _Writer(model)
    wanted = range(len(model.columns)) if places is None else places
    return {model.columns[place].name: writer.sentence(place) for place in progress.each(wanted, "Putting it in words")}


def headlines(model: Model, terms: list[str]) -> list[str]:
    """A short sentence for each of these terms, on its clearest coefficient."""
    writer = _Writer(model, intervals=False)

    def of_clearest(term: str) -> str:
        place = max(model.places[term], key=writer.clearness)
        return writer.headline(place) or writer.sentence(place)

    return [shape_sentence(model, term) or of_clearest(term) for term in terms]


class _Writer:
    """Every figure is a difference between two predictions, so it stays true under curves and interactions."""

    def __init__(self, model: Model, intervals: bool = True) -> None:
        self.model = model
        self.inputs = Inputs.to_explain(model)
        self.intervals = intervals
        self.target = naming.outcome(model)

    def sentence(self, place: int) -> str:
        column = self.model.columns[place]
        if not column.parts:
            return self._starting_point({})
        return " ".join(filter(None, [self._preface(column), self.headline(place), self._carried(place)]))

    def headline(self, place: int) -> str:
        """What goes with the column's input, at values of the other inputs that occur in the data."""
        column = self.model.columns[place]
        if calculations := self._calculations(column):
            return self._through_calculation(column, calculations[0])
        (predictor, level), *others = self._parts(column)
        if not others and (column.parts[0][0].spline or self._relatives(column)):
            return summary(self.inputs, predictor)
        if others:
            return self._interaction(predictor, level, others)
        if column.parts[-1][0].power > 1 or len(column.parts) > 1:
            return self._curve(predictor)
        if predictor.levels and level == predictor.reference:
            return ""
        held = self._usual(predictor)
        return self._where(held, " goes with ".join(self._change(predictor, level, held)))

    def _calculations(self, column: DesignColumn) -> list[Variable]:
        """The parts of a column that are worked out from inputs, and so cannot be set themselves."""
        return [variable for variable, _ in column.parts if self.inputs.directly(variable) is None]

    def _through_calculation(self, column: DesignColumn, calculation: Variable) -> str:
        """The change that goes with the column's other part, at two values of an input that move the calculation."""
        behind = self.inputs.behind(calculation)
        if not behind:
            return ""
        partners = [part for part in self._parts(column) if part[0] not in behind]
        for moderator in behind if partners else ():
            if marks := self._marks_that_move(calculation, moderator):
                (predictor, level), *others = partners
                held = self._usual(predictor) | {other.name: its for other, its in others if its is not None}
                contrast = self._contrast_only(predictor, level, [(moderator, marks)], held)
                return contrast or self._at_both_marks(predictor, level, moderator, marks, held)
        return summary(self.inputs, behind[0])

    def _marks_that_move(self, calculation: Variable, source: Input) -> list[Any]:
        """Two values of an input at which a calculation is low and high; none if the input does not move it."""
        design = self.model.design
        for values in (landmarks(self.inputs, source), values_along(source)):
            found = coded_values(design, design.coding_of[calculation.base], self.inputs.cases({source.name: values}))
            if np.isfinite(found).any() and np.nanmin(found) < np.nanmax(found):
                return [values[np.nanargmin(found)], values[np.nanargmax(found)]]
        return []

    def clearness(self, place: int) -> float:
        """The size of t. That of a level in an interaction is where its `headline` reads it, not at zero."""
        column = self.model.columns[place]
        t = self.model.coefficients.t.iloc[place]
        if self._calculations(column):
            return float(np.nan_to_num(abs(t)))
        (predictor, level), *others = self._parts(column)
        if level is not None and not others and (held := self._usual(predictor)):
            t = self.inputs.difference({predictor.name: predictor.reference}, {predictor.name: level}, held).t[0]
        return float(np.nan_to_num(abs(t)))

    def _parts(self, column: DesignColumn) -> list[Part]:
        """Numbers first: a slope is easier to compare between groups than a gap is along a number.

        An input whose own term is left out comes last, since the model has no slope of it to tell.
        """
        direct = ((self.inputs.directly(variable), level) for variable, level in column.parts)
        parts = dict.fromkeys((source, level) for source, level in direct if source)
        return sorted(parts, key=lambda each: (self._is_left_out(each[0]), each[1] is not None))

    def _is_left_out(self, source: Input) -> bool:
        """Whether the model has an input only in interactions, because its own term could not be estimated."""
        return all(len(self.model.candidates[term].term.parts) > 1 for term in self.inputs.terms[source.name])

    def _preface(self, column: DesignColumn) -> str:
        """What the coefficient itself is, where that is not simply the figure that follows."""
        if any(part.spline for part, _ in column.parts):
            return "Not to be read alone: it is one piece of a curve."
        if relatives := self._relatives(column):
            own = self.model.labels.name(self._leading_column(column))
            return f"Not to be read alone: {own} changes together with {text.listing(relatives)}."
        if self._calculations(column):
            return ""
        (predictor, level), *others = self._parts(column)
        if others:
            what = "slope of" if level is None else "gap in"
            names = text.listing(each.shown for each, _ in others)
            return f"This is how the {what} {predictor.shown} varies with {names}."
        if level is not None and predictor is self._spanning:
            return self._starting_point({predictor.name: level})
        forms = self.inputs.forms(predictor)
        if len(forms) > 1:
            return f"Not to be read alone: {text.listing(map(self.model.labels.variable, forms))} make one curve."
        return ""

    def _leading_column(self, column: DesignColumn) -> str:
        """The name of the first number in a column, or else of its first category."""
        return min(column.parts, key=lambda part: part[1] is not None)[0].column

    def _relatives(self, column: DesignColumn) -> list[str]:
        """The model's other columns that are made from the same column of the data as this one's leading part."""
        design = self.model.own_design
        own = self._leading_column(column)
        if not design.derived:
            return []
        raw = set(design.raw_columns(own))
        others = (each for each in sorted(design.modelled) if each != own)
        return [self.model.labels.name(each) for each in others if raw.intersection(design.raw_columns(each))]

    @cached_property
    def _spanning(self) -> Input | None:
        """The category that stands in for a missing intercept."""
        name = None if self.model.centred else self.model.pool.spanning_category(self.model.asked)
        return self.inputs.directly(self.model.candidates[name].term.parts[0]) if name in self.model.terms else None

    def _usual(self, predictor: Input) -> dict[str, float | str | None]:
        """Its partners: categories at their reference level, numbers at a typical value."""
        partners = self.inputs.partners(predictor)
        return {each.name: each.reference if each.levels else each.rounded(each.typical_number) for each in partners}

    def _where(self, held: Setting, rest: str) -> str:
        values = [self.inputs[name].at(value) for name, value in held.items()]
        return f"Where {text.listing(values)}, {rest}." if values else f"{rest[0].upper()}{rest[1:]}."

    def _zeros(self, variables: list[Variable]) -> list[tuple[Input, float]]:
        """For those that are numbers, the value of the predictor that makes each zero."""
        pairs = ((self.inputs.behind(variable)[0], variable) for variable in variables)
        return [(source, value_where(self.inputs, variable, 0.0)) for source, variable in pairs if not source.levels]

    def _starting_point(self, levels: Setting) -> str:
        anchors, target = "This only anchors the equation: no row", self.model.target
        variables = [coding.variable for coding in self.model.own_design.codings]
        if any(each.spline or self.inputs.directly(each) is None for each in variables):
            return "This only anchors the equation."
        zeros = self._zeros(variables)
        if outside := [each.at(zero) for each, zero in zeros if not each.low <= zero <= each.high]:
            return f"{anchors} is at its starting point, where {outside[0]}."
        references = {name: each.reference for name, each in self.inputs.items() if each.levels}
        held = {**references, **{each.name: zero for each, zero in zeros}, **levels}
        found = self.inputs.mean(held)
        if len(set(zeros)) > len(dict(zeros)) or not found.estimable[0]:
            return f"{anchors} can have all its terms at zero."
        with np.errstate(over="ignore"):
            figures = target.function.invert(_bounds(found))
        value, low, high = (self.model.labels.with_unit(target.column, text.number(each)) for each in figures)
        interval = _WITHHELD if found.withheld[0] else "" if self.model.exact else self._interval(low, high)
        what = f"median {self.target}" if display.centre(self.model) == "median" else self.target
        return self._where(held, f"the predicted {what} is {value}{interval}")

    def _carried(self, place: int) -> str:
        repeats = self.model.dependencies.aliased_with(place)
        return f"It cannot be told apart from {text.names(repeats, most=3)}, which is left out." if repeats else ""

    def _curve(self, predictor: Input) -> str:
        held = self._usual(predictor)
        (low, *_, high) = landmarks(self.inputs, predictor)
        first, second = (" goes with ".join(self._change(predictor, None, held, start)) for start in (low, high))
        return self._where(held, f"{first}, and {second}")

    def _interaction(self, predictor: Input, level: str | None, others: list[Part]) -> str:
        held = self._usual(predictor) | {other.name: its for other, its in others if its is not None}
        moderators = [(other, self._marks(other, its_level)) for other, its_level in others]
        contrast = self._contrast_only(predictor, level, moderators, held)
        return contrast or self._at_both_marks(predictor, level, *moderators[-1], held)

    def _at_both_marks(
        self, predictor: Input, level: str | None, moderator: Input, marks: list[Any], usual: Setting
    ) -> str:
        """What goes with a step of one input at the last and at the first of these values of a moderator."""
        held = {name: value for name, value in usual.items() if name != moderator.name}
        subject, first = self._change(predictor, level, {**held, moderator.name: marks[0]})
        _, second = self._change(predictor, level, {**held, moderator.name: marks[-1]})
        both = f"{second} where {moderator.at(marks[-1])}, and with {first} where {moderator.at(marks[0])}"
        return self._where(held, f"{subject} goes with {both}")

    def _marks(self, moderator: Input, level: str | None) -> list[Any]:
        """The values of a moderator at which to read an interaction; the first and the last are compared."""
        return landmarks(self.inputs, moderator) if level is None else [str(moderator.reference), level]

    def _contrast_only(
        self, predictor: Input, level: str | None, moderators: list[tuple[Input, list[Any]]], held: Setting
    ) -> str:
        """The difference in differences, where the data shows that but not the differences themselves; else ''."""
        if not self.model.dependencies.breakable:
            return ""
        subject, begin, end = self._move(predictor, level)
        move = {predictor.name: begin}, {predictor.name: end}
        for moderator, marks in reversed(moderators):
            first, second = ({**held, moderator.name: mark} for mark in (marks[0], marks[-1]))
            if any(self.inputs.difference(*move, each).estimable[0] for each in (first, second)):
                return ""
            if (change := self.inputs.difference_in_differences(*move, first, second)).estimable[0]:
                amount = self._amount(change, {**second, **move[0]})
                compared = f"where {moderator.at(marks[-1])}, compared with where {moderator.at(marks[0])}"
                rest = {name: value for name, value in held.items() if name != moderator.name}
                return self._where(rest, f"{subject} goes with {amount} {compared}")
        return ""

    def _move(
        self, predictor: Input, level: str | None, start: float | None = None
    ) -> tuple[str, float | str | None, float | str]:
        """A step of the predictor in words, with the values that it goes from and to."""
        if level is None:
            return self._step(predictor, start)
        subject = f"having {predictor.shown} {predictor.words(level)} rather than {self._baseline(predictor)}"
        return subject, predictor.reference, level

    def _change(
        self, predictor: Input, level: str | None, held: Setting, start: float | None = None
    ) -> tuple[str, str]:
        """A step of the predictor in words, and what goes with it."""
        subject, begin, end = self._move(predictor, level, start)
        change = self.inputs.difference({predictor.name: begin}, {predictor.name: end}, held)
        return subject, self._amount(change, {**held, predictor.name: begin})

    def _baseline(self, predictor: Input) -> str:
        """The reference, and any level whose dummy is switched off."""
        if not self.model.options.each_dummy:
            return text.quoted(str(predictor.reference))
        columns = [*self.model.columns, *(alias.column for alias in self.model.aliases)]
        own = {level for column in columns for variable, level in column.parts if variable == predictor.variable}
        return text.names((level for level in predictor.levels if level not in own), "or", most=4)

    def _step(self, predictor: Input, start: float | None) -> tuple[str, float, float]:
        name = predictor.shown
        form, *other_forms = sorted(self.inputs.forms(predictor), key=lambda each: self.inputs.directly(each) is None)
        function = form.function
        alone = not other_forms and form.power == 1
        start = predictor.rounded(predictor.typical_number) if start is None else start
        if alone and isinstance(function, Logarithm):
            return f"each 1% more {_logged(name, function)}", start, start + 0.01 * (start + function.offset)
        straight = alone and function.linear
        if straight and (deviation := self.model.design.coding_of[form.base].scale) != 1:
            return (
                f"each standard deviation ({self._gap(predictor, deviation)}) more of {name}",
                start,
                start + deviation,
            )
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

    def _gap(self, predictor: Input, size: float) -> str:
        return self.model.labels.gap(predictor.column, text.number(size))

    def _step_size(self, predictor: Input, form: Variable) -> float:
        """One unit, unless that is more than the data spans or too little to notice."""
        if predictor.ranks or predictor.date_part or predictor.kind == "date":
            return 1.0
        if (span := predictor.high - predictor.low) < 1:
            return float(10 ** math.floor(math.log10(span / 2)))
        deviation = span / 6 if form.transform else self.model.moments(form.base)[1]
        return 100.0 if 300 <= deviation < 1000 else 1000.0 ** max(0, math.floor(math.log10(deviation) / 3))

    def _amount(self, change: Estimates, start: Setting) -> str:
        """Such as '12% higher charges (95% interval 9% to 15%)'."""
        if not change.estimable[0]:
            return f"a change in {self.target} that the data cannot show (no row has such a combination)"
        (value, low, high), unit, of_what = self._in_own_units(change, start)
        if value < 0:
            low, high = -high, -low
        labels, column = self.model.labels, self.model.target.column
        down, up = ("less", "more") if labels.unit(column) and not unit else ("lower", "higher")

        def size(figure: float) -> str:
            number = text.number(abs(figure), 3)
            return f"{number}{unit}" if unit else labels.gap(column, number)

        amount = f"{size(value)} {down if value < 0 else up} {of_what}"
        if math.isnan(low):
            return amount + _WITHHELD if change.withheld[0] else amount
        if not self.intervals:
            return f"{amount} (it could be none)" if low < 0 else amount
        ends = [size(low), size(high)]
        if low >= 0:
            return amount + self._interval(*ends)
        lower, higher = ends[::-1] if value < 0 else ends
        return amount + self._interval(f"{lower} {down}", f"{higher} {up}, so it could be none")

    def _in_own_units(self, change: Estimates, start: Setting) -> tuple[list[float], str, str]:
        """The change and its interval, their unit, and what they are of."""
        values = _bounds(change)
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

    def _interval(self, low: str, high: str) -> str:
        return f" ({display.confidence_label(self.model)} interval {low} to {high})"


def _bounds(found: Estimates) -> Floats:
    return np.concatenate([found.estimate, found.low, found.high])


def _logged(name: str, function: Logarithm) -> str:
    """What a percentage is of."""
    return f"({name} + {text.number(function.offset)})" if function.offset else name
