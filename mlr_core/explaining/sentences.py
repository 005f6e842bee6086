"""Each coefficient as a sentence in the data's own units."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import DesignColumn, Input
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.explaining.changes import WITHHELD_CLAUSE, ChangeWriter, with_interval_ends
from mlr_core.explaining.probability_changes import ProbabilityChangeWriter
from mlr_core.explaining.summaries import summary
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.cases import Setting
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.landmarks import landmarks, value_where, values_along

ASSOCIATION = (
    "Each sentence compares rows that are alike in the model's other inputs. "
    "It describes an association in this data, not what would happen if you made the change."
)

Part = tuple[Input, str | None]
"""A number, or a category with one of its levels."""


def sentences(model: Model, places: Iterable[int] | None = None) -> dict[str, str]:
    """A sentence for each coefficient by name, or for those at some `places`. Show `ASSOCIATION` with them."""
    writer = _Writer(model)
    wanted = range(len(model.columns)) if places is None else places
    return {model.columns[place].name: writer.sentence(place) for place in progress.each(wanted, "Putting it in words")}


class _Writer:
    """Writes the sentences of one model.

    Every figure is a difference between two predictions, so it stays true under curves and interactions.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.inputs = Inputs.to_explain(model)
        writer = ProbabilityChangeWriter if model.family.gives_probabilities else ChangeWriter
        self.changes = writer(model, self.inputs)
        self.quantity = quantity_of(model)

    def sentence(self, place: int) -> str:
        """All that is said of the coefficient at this place."""
        column = self.model.columns[place]
        if not column.parts:
            return self._starting_point({})
        return " ".join(filter(None, [self._preface(column), self.headline(place), self._alias_sentence(place)]))

    def headline(self, place: int) -> str:
        """What goes with the column's input, at values of the other inputs that occur in the data."""
        column = self.model.columns[place]
        if calculations := self._calculations(column):
            return self._through_calculation(column, calculations[0])
        (predictor, level), *others = self._parts(column)
        if not others and (column.parts[0][0].spline or self._related_columns(column)):
            return summary(self.inputs, predictor)
        if others:
            return self._interaction(predictor, level, others)
        if column.parts[-1][0].power > 1 or len(column.parts) > 1:
            return self._curve(predictor)
        if predictor.levels and level == predictor.reference:
            return ""
        held = self._partners_at_usual(predictor)
        return self._where(held, " goes with ".join(self.changes.change(predictor, level, held)))

    def _calculations(self, column: DesignColumn) -> list[Variable]:
        """The parts of a column that are worked out from inputs, and so cannot be set themselves."""
        return [variable for variable, _ in column.parts if self.inputs.direct_input(variable) is None]

    def _through_calculation(self, column: DesignColumn, calculation: Variable) -> str:
        """The change that goes with the column's other part, at two values of an input that move the calculation."""
        behind = self.inputs.behind(calculation)
        if not behind:
            return ""
        partners = [(source, level) for source, level in self._parts(column) if source not in behind]
        if not partners:
            return summary(self.inputs, behind[0])
        (predictor, level), *others = partners
        for moderator in behind:
            if marks := self._marks_that_move(calculation, moderator):
                held = self._held_with(predictor, others)
                contrast = self._contrast_only(predictor, level, [(moderator, marks)], held)
                return contrast or self._at_both_marks(predictor, level, moderator, marks, held)
        return summary(self.inputs, behind[0])

    def _held_with(self, predictor: Input, others: list[Part]) -> Setting:
        """The usual values of a predictor's partners, but with the categories among `others` at their given levels."""
        levels = {other.name: level for other, level in others if level is not None}
        return self._partners_at_usual(predictor) | levels

    def _marks_that_move(self, calculation: Variable, source: Input) -> list[Any]:
        """Two values of an input at which a calculation is low and high; none if the input does not move it."""
        design = self.model.design
        for values in (landmarks(self.inputs, source), values_along(source)):
            calculated = coded_values(
                design, design.coding_of[calculation.base], self.inputs.cases({source.name: values})
            )
            if np.isfinite(calculated).any() and np.nanmin(calculated) < np.nanmax(calculated):
                return [values[np.nanargmin(calculated)], values[np.nanargmax(calculated)]]
        return []

    def _parts(self, column: DesignColumn) -> list[Part]:
        """A column's inputs with their levels, in the order in which a sentence takes them.

        Numbers come first, as a slope is easier to compare between groups than a gap is along a number. An input whose
        own term is left out comes last, since the model has no slope of it to tell.
        """
        direct = ((self.inputs.direct_input(variable), level) for variable, level in column.parts)
        parts = dict.fromkeys((source, level) for source, level in direct if source)
        return sorted(parts, key=lambda part: (self._is_left_out(part[0]), part[1] is not None))

    def _is_left_out(self, source: Input) -> bool:
        """Whether the model has an input only in interactions, because its own term could not be estimated."""
        return all(len(self.model.candidates[term].term.parts) > 1 for term in self.inputs.terms[source.name])

    def _preface(self, column: DesignColumn) -> str:
        """What the coefficient itself is, where that is not simply the figure that follows."""
        if any(part.spline for part, _ in column.parts):
            return "Not to be read alone: it is one piece of a curve."
        if relatives := self._related_columns(column):
            leading = self.model.labels.name(self._leading_column(column))
            return f"Not to be read alone: {leading} changes together with {text.listing(relatives)}."
        if self._calculations(column):
            return ""
        (predictor, level), *others = self._parts(column)
        if others:
            what = "slope of" if level is None else "gap in"
            names = text.listing(other.shown for other, _ in others)
            return f"This is how the {what} {predictor.shown} varies with {names}."
        if level is not None and predictor is self._spanning_category:
            return self._starting_point({predictor.name: level})
        forms = self.inputs.forms(predictor)
        if len(forms) > 1:
            return f"Not to be read alone: {text.listing(map(self.model.labels.variable, forms))} make one curve."
        return ""

    def _leading_column(self, column: DesignColumn) -> str:
        """The name of the first number in a column, or else of its first category."""
        return min(column.parts, key=lambda part: part[1] is not None)[0].column

    def _related_columns(self, column: DesignColumn) -> list[str]:
        """The model's other columns that are made from the same column of the data as this one's leading part."""
        design = self.model.own_design
        leading = self._leading_column(column)
        if not design.derived:
            return []
        raw = set(design.raw_columns(leading))
        others = (name for name in sorted(design.modelled) if name != leading)
        return [self.model.labels.name(name) for name in others if raw.intersection(design.raw_columns(name))]

    @cached_property
    def _spanning_category(self) -> Input | None:
        """The category that stands in for a missing intercept."""
        name = None if self.model.centred else self.model.pool.spanning_category(self.model.asked)
        return self.inputs.direct_input(self.model.candidates[name].term.parts[0]) if name in self.model.terms else None

    def _partners_at_usual(self, predictor: Input) -> dict[str, float | str | None]:
        """The inputs that this one interacts with: categories at their reference, numbers at a typical value."""
        partners = self.inputs.partners(predictor)
        return {
            partner.name: partner.reference if partner.levels else partner.rounded(partner.typical_number)
            for partner in partners
        }

    def _where(self, held: Setting, rest: str) -> str:
        """Make a sentence of `rest`, opening with the values that are held, if any."""
        values = [self.inputs[name].at(value) for name, value in held.items()]
        return f"Where {text.listing(values)}, {rest}." if values else f"{rest[0].upper()}{rest[1:]}."

    def _zeros(self, variables: list[Variable]) -> list[tuple[Input, float]]:
        """The input behind each of these variables that is a number, with the value that makes the variable zero."""
        pairs = ((self.inputs.behind(variable)[0], variable) for variable in variables)
        return [(source, value_where(self.inputs, variable, 0.0)) for source, variable in pairs if not source.levels]

    def _starting_point(self, levels: Setting) -> str:
        """The sentence for an intercept: the prediction with every term at zero, if any row could be there."""
        anchors = "This only anchors the equation: no row"
        target = self.model.target
        variables = [coding.variable for coding in self.model.own_design.codings]
        if any(variable.spline or self.inputs.direct_input(variable) is None for variable in variables):
            return "This only anchors the equation."
        zeros = self._zeros(variables)
        for source, zero in zeros:
            if not source.low <= zero <= source.high:
                return f"{anchors} is at its starting point, where {source.at(zero)}."
        references = {name: source.reference for name, source in self.inputs.items() if source.levels}
        held = {**references, **{source.name: zero for source, zero in zeros}, **levels}
        mean = self.inputs.mean(held)
        zeros_conflict = len(set(zeros)) > len(dict(zeros))  # one input would need two values, as for x and log(x)
        if zeros_conflict or not mean.estimable[0]:
            return f"{anchors} can have all its terms at zero."
        with np.errstate(over="ignore"):
            figures = target.function.invert(self.model.family.inverse_link(with_interval_ends(mean)))
        value, low, high = map(self.quantity.value, figures)
        interval = "" if self.model.exact else self.changes.interval(low, high)
        if mean.withheld[0]:
            interval = WITHHELD_CLAUSE
        return self._where(held, f"the predicted {self.quantity.predicted} is {value}{interval}")

    def _alias_sentence(self, place: int) -> str:
        """Name the left-out columns that a coefficient cannot be told apart from; '' if there are none."""
        repeats = self.model.dependencies.aliased_with(place)
        return f"It cannot be told apart from {text.names(repeats, most=3)}, which is left out." if repeats else ""

    def _curve(self, predictor: Input) -> str:
        """Say what goes with a step of a number at a low value, and at a high one."""
        held = self._partners_at_usual(predictor)
        (low, *_, high) = landmarks(self.inputs, predictor)
        first, second = (" goes with ".join(self.changes.change(predictor, None, held, start)) for start in (low, high))
        return self._where(held, f"{first}, and {second}")

    def _interaction(self, predictor: Input, level: str | None, others: list[Part]) -> str:
        """Say how what goes with a step of the predictor depends on the `others`."""
        held = self._held_with(predictor, others)
        moderators = [(other, self._marks(other, other_level)) for other, other_level in others]
        contrast = self._contrast_only(predictor, level, moderators, held)
        return contrast or self._at_both_marks(predictor, level, *moderators[-1], held)

    def _at_both_marks(
        self, predictor: Input, level: str | None, moderator: Input, marks: list[Any], usual: Setting
    ) -> str:
        """What goes with a step of one input at the last and at the first of these values of a moderator."""
        held = {name: value for name, value in usual.items() if name != moderator.name}
        subject, first = self.changes.change(predictor, level, {**held, moderator.name: marks[0]})
        _, second = self.changes.change(predictor, level, {**held, moderator.name: marks[-1]})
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
        subject, begin, end = self.changes.move(predictor, level)
        move = {predictor.name: begin}, {predictor.name: end}
        for moderator, marks in reversed(moderators):
            first, second = ({**held, moderator.name: mark} for mark in (marks[0], marks[-1]))
            if any(self.inputs.difference(*move, setting).estimable[0] for setting in (first, second)):
                return ""
            change = self.inputs.difference_in_differences(*move, first, second)
            if change.estimable[0]:
                amount = self.changes.amount(change, {**second, **move[0]})
                compared = f"where {moderator.at(marks[-1])}, compared with where {moderator.at(marks[0])}"
                rest = {name: value for name, value in held.items() if name != moderator.name}
                return self._where(rest, f"{subject} goes with {amount} {compared}")
        return ""
