"""The end of an equation: variables, terms, bounds and the way back to the target's own units."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, partial, reduce
from itertools import product

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Variable
from mlr_core.choices.transforms import spline
from mlr_core.data import capabilities
from mlr_core.data.preparing import Coding, DesignColumn
from mlr_core.exports.equation.columns import Columns
from mlr_core.exports.equation.formulas import call, formula
from mlr_core.exports.equation.tree import READINGS, Node, Tree, labelled, needed_by
from mlr_core.model.fitting import offsets

_MOST_CANCELLING = 100
"""A column keeps its shift if it would otherwise add this many times a typical prediction, and so cost digits."""

_Group = tuple[tuple[Variable, ...], tuple[Variable, ...]]
"""The categories and the numbers of some columns that differ only in their levels."""


class Equation:
    """A fitted model as one tree, from the columns as the user has them to the prediction."""

    def __init__(self, model: Model, in_file_units: bool = True) -> None:
        """A column that was rescaled on reading is rescaled here too, unless its values are not `in_file_units`."""
        capabilities.require("equation", model)
        self.model = model
        self.tree = Tree()
        self.columns = Columns(self.tree, model, in_file_units)
        self._design = model.own_design
        self._variables: dict[Variable, Node] = {}

    @cached_property
    def prediction(self) -> Node:
        """What `predict` gives: a number in the target's own units, or a probability."""
        return self.in_own_units(self.fitted)

    @cached_property
    def fitted(self) -> Node:
        """The prediction on the scale that was fitted, held to any bounds."""
        addends = list(self._addends())
        guards = (self.columns.raw(name).legible for name in self._read_by(addends))
        total = self.tree.sum([*addends, *(guard for guard in guards if not guard.is_constant)])
        fitted = self.tree.call("finite", total)
        for function, bound in zip(("max", "min"), self._design.fitted_bounds, strict=True):
            if math.isfinite(bound):
                fitted = call(self.tree, function, fitted, bound)
        return labelled(fitted, "linear predictor")

    def in_own_units(self, fitted: Node) -> Node:
        """Undo the family's link, and then the target's transform."""
        mean = formula(self.tree, self.model.family.inverse_equation, fitted)
        return formula(self.tree, self.model.target.function.inverse_equation, mean)

    @property
    def inputs(self) -> list[str]:
        """The columns that the prediction reads."""
        return self._read_by([self.prediction])

    def _read_by(self, nodes: list[Node]) -> list[str]:
        read = {node.data for node in needed_by(nodes) if node.operation in READINGS}
        return [source.column for source in self._design.inputs if source.column in read]

    def names_of(self, column: str) -> list[str]:
        """A column's name, and then the one that it had in the file, if it was renamed."""
        return [column, *(old for old, new in self.model.origin.reading.renames if new == column)]

    def variable(self, coding: Coding) -> Node:
        """A variable before any power or curve: a number, or the position of its level from 1."""
        if coding.variable not in self._variables:
            values = self._position(coding) if coding.levels else self._number(coding)
            self._variables[coding.variable] = labelled(values, coding.variable.straight.name)
        return self._variables[coding.variable]

    def column(self, column: DesignColumn) -> Node:
        """One column of the design matrix."""
        factors = []
        for variable, level in column.parts:
            if level is None:
                factors.append(self._factor(variable))
            else:
                coding = self._design.coding_of[variable]
                position = coding.levels.index(level) + 1
                factors.append(formula(self.tree, "if_equal(x, y, 1, 0)", self.variable(coding), position))
        return self._product(factors)

    def _product(self, factors: list[Node]) -> Node:
        return reduce(partial(self.tree.call, "*"), factors) if factors else self.tree.of(1.0)

    def _position(self, coding: Coding) -> Node:
        """The position of each row's level among a coding's levels or ranks, with rare ones pooled."""
        variable = coding.variable
        known = coding.levels or coding.ranks
        positions = {level: position for position, level in enumerate(known, 1)}
        if parts := variable.function.levels:
            part = formula(self.tree, variable.function.equation, self.columns.numbers(variable.column))
            positions |= dict.fromkeys(coding.merged, len(known))
            return self.tree.lookup(part, {at: positions.get(name, math.nan) for at, name in enumerate(parts)})
        fill = self._design.input_of[variable.column].fill
        levels = self.columns.levels(variable.column)
        return levels.looked_up(
            positions | dict.fromkeys(coding.merged, len(known)), None if fill is None else str(fill)
        )

    def _number(self, coding: Coding) -> Node:
        """A numeric variable: filled, transformed, centred and scaled."""
        tree = self.tree
        function = coding.variable.function
        fill = self._design.input_of[coding.variable.column].fill
        values = self._position(coding) if coding.ranks else self.columns.numbers(coding.variable.column)
        if fill is not None and not coding.ranks and function.takes == "number":
            values = tree.call("fill", values, float(fill))
        values = formula(tree, "(x - y) / z", formula(tree, function.equation, values), coding.centre, coding.scale)
        if coding.slowing:
            values = formula(tree, "if_less(y, x, y + z * (x - y), x)", values, *coding.slowing)
        return values

    def _factor(self, variable: Variable) -> Node:
        """A numeric part of a column: a power of its variable, or one column of its spline or waves."""
        coding = self._design.coding_of[variable.base]
        if not variable.basis:
            return self.tree.call("power", self.variable(coding), variable.power)
        if coding.knots:
            return labelled(self._spline(coding, np.eye(coding.width)[variable.basis - 1]), variable.name)
        speed, is_cosine = divmod(variable.basis - 1, 2)
        angle = formula(self.tree, "(x - 1) * y", self.variable(coding), (speed + 1) * math.pi / 6)
        return self.tree.call("cos" if is_cosine else "sin", angle)

    def _spline(self, coding: Coding, weights: Floats) -> Node:
        """A weighted sum of a spline's columns, which is one cubic between each two knots."""
        tree = self.tree
        name = coding.variable.name
        starts, polynomials = spline.pieces(coding.knots)
        piece = labelled(tree.piece(self.variable(coding), coding.knots), f"{name}: piece")

        def of_piece(entries: Floats) -> Node:
            return tree.lookup(piece, dict(enumerate(entries.tolist())))

        distance = labelled(tree.call("-", self.variable(coding), of_piece(starts)), f"{name}: distance")
        highest, *lower = map(of_piece, (polynomials @ weights)[::-1])
        return reduce(lambda total, entry: formula(tree, "x + y * z", entry, distance, total), lower, highest)

    def _addends(self) -> Iterator[Node]:
        """The intercept, and then what each term and each offset adds to it."""
        tree = self.tree
        predictor = self.model.linear_predictor
        constants = [predictor.offset]
        typical = 1.0 if self.model.family.gives_probabilities else abs(predictor.offset)
        groups: dict[_Group, dict[tuple[str, ...], float]] = defaultdict(dict)
        splines: dict[Variable, Floats] = {}
        kept_shifts: dict[_Group, float] = {}
        for column, slope, shift in zip(self.model.columns, predictor.slopes, predictor.shift, strict=True):
            categories = tuple(variable for variable, level in column.parts if level is not None)
            numbers = tuple(variable for variable, level in column.parts if level is None)
            coding = self._design.coding_of[numbers[0].base] if len(numbers) == 1 and not categories else None
            if not column.parts:
                constants.append(slope)
            elif coding and coding.knots:
                splines.setdefault(coding.variable, np.zeros(coding.width))[numbers[0].basis - 1] = slope
            else:
                groups[categories, numbers][tuple(level for _, level in column.parts if level is not None)] = slope
                if not categories and abs(slope * shift) > _MOST_CANCELLING * typical:
                    kept_shifts[categories, numbers] = shift
                    continue
            constants.append(-slope * shift)
        yield labelled(tree.of(math.fsum(constants)), "intercept")
        for group, slopes in groups.items():
            categories, numbers = group
            name = ":".join(part.name for part in (*categories, *numbers))
            values = self._product([self._factor(variable) for variable in numbers])
            values = tree.call("-", values, kept_shifts.get(group, 0))
            coefficient = labelled(self._by_levels(categories, slopes), f"coefficient of {name}")
            yield tree.call("*", coefficient, values)
        for variable, weights in splines.items():
            yield labelled(self._spline(self._design.coding_of[variable], weights), f"effect of {variable.name}")
        for name, by_level in offsets.by_level(self.model).items():
            position = self.columns.levels(name).looked_up({level: at for at, level in enumerate(by_level, 1)})
            yield labelled(tree.lookup(position, dict(enumerate(by_level.values(), 1))), f"effect of {name}")

    def _by_levels(self, categories: tuple[Variable, ...], slopes: Mapping[tuple[str, ...], float]) -> Node:
        """The coefficient for each row's levels of these categories, which is 0 where they have no column."""
        tree = self.tree
        if not categories:
            return tree.of(slopes[()])
        codings = [self._design.coding_of[variable] for variable in categories]
        # Several positions make one key, as digits make a number.
        key = self.variable(codings[0])
        keys = np.arange(1.0, len(codings[0].levels) + 1)
        for coding in codings[1:]:
            base = len(coding.levels) + 1
            key = formula(tree, "x * y + z", key, base, self.variable(coding))
            keys = np.add.outer(keys * base, np.arange(1.0, base)).ravel()
        entries = (slopes.get(levels, 0.0) for levels in product(*(coding.levels for coding in codings)))
        return tree.lookup(key, dict(zip(keys.tolist(), entries, strict=True)))
