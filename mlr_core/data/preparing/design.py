"""What preparing learned: all it takes to turn any row into the model's columns. It holds no rows."""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats, Positions, numbers_of
from mlr_core.choices.expressions import Call, Name, Node, Text, checked, names_in
from mlr_core.choices.expressions.tree import walk
from mlr_core.choices.recipe import Computed, Frozen, Kind, Term, Variable
from mlr_core.choices.transforms import periods, spline
from mlr_core.data.capabilities import FamilyName
from mlr_core.data.event import Event
from mlr_core.data.preparing import computing
from mlr_core.data.preparing.absorbed import Absorbed, Parts
from mlr_core.data.preparing.bounds import Hold, nonlinear_holds
from mlr_core.data.preparing.definition import ColumnFills, Definition
from mlr_core.data.preparing.input import Input
from mlr_core.data.preparing.series_design import SeriesDesign
from mlr_core.data.series import SerialErrors


class Coding(Frozen):
    """How a variable becomes columns of the design matrix: dummies if it has `levels`, else a number or a spline."""

    variable: Variable
    levels: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    reference: str | None = None
    merged: tuple[str, ...] = ()
    """Rare levels that count as the last of `levels`."""
    ranks: tuple[str, ...] = ()
    centre: float = 0.0
    scale: float = 1.0
    knots: tuple[float, ...] = ()
    """A spline's knots, on the scale of `code`."""
    slowing: tuple[float, float] | None = None
    """For a trend that slows: the last count in the data, and the share of each later period that is counted."""

    @property
    def width(self) -> int:
        """The number of columns that it gives."""
        if self.variable.function.time_term == "fourier":
            return self.variable.spline or 1
        return max(len(self.levels or self.knots) - 1, 1)

    def curve(self, values: Floats) -> Floats:
        """The columns of its spline, or its waves, at some coded values, with the shape (columns, rows)."""
        return spline.basis(values, self.knots) if self.knots else periods.waves(values, self.width)

    def code(self, values: Floats) -> Floats:
        """The variable's values from those of its column: transformed, centred and scaled, but before any power."""
        if (function := self.variable.function).takes == "number":
            values = function.apply(values)
        if (self.centre, self.scale) != (0, 1):
            values = (values - self.centre) / self.scale
        if self.slowing:
            last, pace = self.slowing
            values = np.where(values > last, last + pace * (values - last), values)
        return values

    def decode(self, values: Floats) -> Floats:
        """The column's values from the variable's: the inverse of `code`."""
        return self.variable.function.invert(values * self.scale + self.centre)


@dataclass(frozen=True)
class DesignColumn:
    """One column of the design matrix: the product of its parts, each a number or the dummy of a level."""

    name: str
    parts: Parts

    @property
    def is_dummy(self) -> bool:
        """Whether the column holds only 0 and 1, as a product of dummies or the intercept does."""
        return all(level is not None for _, level in self.parts)


ONES = DesignColumn("Intercept", ())


class Design(Frozen):
    """The inputs, codings and terms that turn any row into the columns of the design matrix."""

    model_config = Frozen.model_config | {"arbitrary_types_allowed": True}

    target: Variable | None
    inputs: tuple[Input, ...]
    codings: tuple[Coding, ...]
    terms: tuple[Term, ...]
    family: FamilyName = "linear"
    event: Event | None = None
    """What counts as 1 in a yes/no target; None for a target that is used as a number."""
    weights: str | None = None
    computed: tuple[Computed, ...] = ()
    """The computed columns that the terms, the target, the weights or the filter need."""
    computed_fills: tuple[tuple[str, ColumnFills], ...] = ()
    """By computed column, what stands in for a blank in the columns that it reads."""
    derived: tuple[Input, ...] = ()
    """The computed columns that terms use. A form asks for the `inputs` behind them."""
    where: str | None = None
    kinds: tuple[tuple[str, Kind], ...] = ()
    """The kinds of the raw columns that `computed` and `where` read."""
    absorbed: Absorbed | None = None
    """Its columns are among the inputs."""
    bounds: tuple[float | None, float | None] | None = None
    """In a bounded model: the lowest and the highest prediction, in the target's own units. An open end is None."""
    holds_lines: bool = True
    """Whether a bounded model holds every numeric input, and not just those along which it could explode."""
    time_inputs: tuple[str, ...] = ()
    """The numeric inputs that a bounded model lets go on because they count time."""
    series: SeriesDesign | None = None
    """None unless the rows are a series."""

    @property
    def serial(self) -> SerialErrors | None:
        return self.series.serial if self.series else None

    @cached_property
    def target_lags(self) -> list[str]:
        """The inputs that hold the target's own past, such as `lag(sales, 1)`."""
        history = self.series.definition_of if self.series else {}
        return [each.column for each in self.inputs if each.column in history]

    def shortest_lag(self, column: str) -> int:
        """The fewest periods after which a raw column's value reaches a term; a great many if it never does."""
        history = self.series.definition_of if self.series else {}

        def periods_to(name: str) -> int:
            definition = history.get(name) or self.definition_of.get(name)
            if definition is None:
                return 0 if name == column else sys.maxsize
            own = definition.history.periods if definition.history and definition.is_lag else 0
            return own + min(map(periods_to, definition.reads), default=sys.maxsize)

        absorbed = self.absorbed.columns if self.absorbed else ()
        return min(map(periods_to, [*self.modelled, *absorbed]), default=sys.maxsize)

    def target_values(self, block: pd.DataFrame) -> Floats:
        """The target in each row of a block, in its own units: as it stands, or as 1 for the event and 0 otherwise."""
        assert self.target is not None
        cells = block[self.target.column]
        return numbers_of(cells) if self.event is None else self.event.indicator(cells)

    def with_inputs(self, more: Sequence[Input]) -> "Design":
        computed = {each.name for each in self.computed}
        known = {each.column: each for each in (*self.inputs, *self.derived, *more)}.values()
        return self.but(
            inputs=tuple(each for each in known if each.column not in computed),
            derived=tuple(each for each in known if each.column in computed),
        )

    @cached_property
    def input_of(self) -> dict[str, Input]:
        """The inputs and the computed columns that terms use, by name."""
        return {each.column: each for each in (*self.inputs, *self.derived)}

    @cached_property
    def plans(self) -> dict[tuple[str, ...], object]:
        """The encoder's cache of plans, by the names of their columns."""
        return {}

    @property
    def modelled(self) -> list[str]:
        """The columns that the terms are made of, computed ones as themselves."""
        return list(dict.fromkeys(coding.variable.column for coding in self.codings))

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        """The computed columns, checked and in order, each with its fills."""
        fills = dict(self.computed_fills)
        definitions = computing.define(self.computed, dict(self.kinds))
        return tuple(replace(each, fills=fills.get(each.name, ())) for each in definitions)

    @cached_property
    def definition_of(self) -> dict[str, Definition]:
        return {each.name: each for each in self.definitions}

    @cached_property
    def condition(self) -> Node | None:
        """The row filter as a checked tree; None without one."""
        kinds = dict(self.kinds) | {each.name: each.kind for each in self.definitions}
        return None if self.where is None else checked(self.where, kinds)[0]

    def read_by(self, column: str) -> list[str]:
        """The computed columns in terms that depend on this one."""
        made = computing.made_from(column, self.definitions)
        return [each.column for each in self.derived if each.column in made]

    def raw_columns(self, column: str) -> list[str]:
        """The column itself, or those of the data that it is computed from."""
        names = {each.name for each in self.computed}
        return [name for name in computing.ingredients([column], self.definitions) if name not in names]

    @cached_property
    def fitted_bounds(self) -> tuple[float, float]:
        """The bounds of predictions on the scale that is fitted; infinite if the model has none."""
        if self.bounds is None or self.target is None:
            return -np.inf, np.inf
        low, high = self.target.function.apply(np.array(self.bounds, dtype=float)).tolist()
        return -np.inf if self.bounds[0] is None else low, np.inf if self.bounds[1] is None else high

    @property
    def fitted_floor(self) -> float:
        """The target's own floor on the scale that is fitted, below which no mean can lie; else minus infinity."""
        return -np.inf if self.holds_lines else self.fitted_bounds[0]

    @cached_property
    def holds(self) -> dict[str, Hold]:
        """The numeric inputs whose new values a bounded model may replace, by name."""
        if self.bounds is None:
            return {}
        if self.holds_lines:
            return {source.column: Hold(source.low, source.high) for source in self.inputs if source.kind == "number"}
        holds = nonlinear_holds(self.terms, self.target, self.inputs, self.definitions)
        return {name: hold for name, hold in holds.items() if name not in self.time_inputs}

    def levels_in(self, block: pd.DataFrame) -> list[Positions]:
        """For each absorbed column, each row's level."""
        return self.absorbed.codes_in(block) if self.absorbed else []

    def known_levels(self, column: str) -> list[str]:
        """The spellings that new rows are matched with: the column's own, and those in expressions."""
        trees = [*(each.tree for each in self.definitions), *filter(None, [self.condition])]
        calls = (
            node for tree in trees for node in walk(tree) if isinstance(node, Call) and Name(column) in node.arguments
        )
        typed = (each.value for call in calls for each in call.arguments if isinstance(each, Text))
        return list(dict.fromkeys([*(self.input_of[column].choices if column in self.input_of else ()), *typed]))

    @cached_property
    def coding_of(self) -> dict[Variable, Coding]:
        """Each variable's coding, by the variable's `base`."""
        return {coding.variable: coding for coding in self.codings}

    @cached_property
    def term_named(self) -> dict[str, Term]:
        """The terms by their names in tables."""
        return {":".join(self._label(part, None) for part in term.parts): term for term in self.terms}

    @cached_property
    def columns_of(self) -> dict[str, tuple[DesignColumn, ...]]:
        """Each term's columns, by term name. The first part's levels vary fastest, as in R."""
        columns = {}
        for name, term in self.term_named.items():
            options = [self.parts_of(part) for part in reversed(term.parts)]
            columns[name] = tuple(self.column(*reversed(parts)) for parts in product(*options))
        return columns

    @cached_property
    def columns(self) -> tuple[DesignColumn, ...]:
        """The factor's columns: ones, every term's, the target."""
        target = () if self.target is None else (DesignColumn(self.target.name, ((self.target, None),)),)
        return (ONES, *(column for columns in self.columns_of.values() for column in columns), *target)

    @cached_property
    def place_of(self) -> dict[Parts, int]:
        """Each column's place in the factor, by its parts."""
        return {column.parts: place for place, column in enumerate(self.columns)}

    def column(self, *parts: tuple[Variable, str | None]) -> DesignColumn:
        return DesignColumn(":".join(self._label(variable, level) for variable, level in parts), parts)

    def only(self, terms: Collection[Term]) -> "Design":
        """The design of some terms, with nothing about any other column."""
        variables = {part.base for term in terms for part in term.parts}
        direct = {*(variable.column for variable in variables), *(self.absorbed.columns if self.absorbed else ())}
        columns = set(computing.ingredients(direct, self.definitions))
        others = [
            self.target.column if self.target else None,
            self.weights,
            *(names_in(self.condition) if self.condition else ()),
        ]
        read = computing.ingredients([*columns, *filter(None, others)], self.definitions)
        return self.but(
            inputs=tuple(each for each in self.inputs if each.column in columns),
            codings=tuple(coding for coding in self.codings if coding.variable in variables),
            terms=tuple(term for term in self.terms if term in terms),
            computed=tuple(each for each in self.computed if each.name in read),
            computed_fills=tuple(pair for pair in self.computed_fills if pair[0] in read),
            derived=tuple(each for each in self.derived if each.column in direct),
            time_inputs=tuple(name for name in self.time_inputs if name in columns),
            kinds=tuple(pair for pair in self.kinds if pair[0] in read),
            series=self.series.only(set(read)) if self.series else None,
        )

    def parts_of(self, variable: Variable) -> list[tuple[Variable, str | None]]:
        """The columns that a variable gives, each as a variable with its level or with None."""
        coding = self.coding_of[variable.base]
        if coding.variable.spline:
            return [(variable.but(basis=at + 1), None) for at in range(coding.width)]
        return [(variable, level) for level in coding.levels if level != coding.reference] or [(variable, None)]

    def _label(self, variable: Variable, level: str | None) -> str:
        column = f"`{variable.column}`" if variable.column in self._ambiguous else variable.column
        return variable.label(column) + ("" if level is None else f"[{level}]")

    @cached_property
    def _ambiguous(self) -> set[str]:
        """The columns whose name, such as `a:b` or `Intercept`, is also something else's. They print in backticks."""
        dummies = [f"{coding.variable.name}[{level}]" for coding in self.codings for level in coding.levels]
        uses = Counter([ONES.name, *dummies, *(term.name for term in self.terms)])
        return {column for column in self.input_of if uses[column] > 1}
