"""The inputs that advice draws on, and the features that each of them can become."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mlr_core import progress
from mlr_core.analysis.advice.features import Feature, FeatureKind, inputs_of, kind_of_inline
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.analysis.advice.thresholds import SortedColumn
from mlr_core.base.values import Flags, Floats, Positions, label_of
from mlr_core.choices import transforms
from mlr_core.choices.expressions import Call, Node, Number, Text
from mlr_core.choices.recipe import Preparing, Variable
from mlr_core.choices.recipe.terms import inline_name
from mlr_core.choices.transforms import spline
from mlr_core.data.preparing import Coding, Design, Input
from mlr_core.data.preparing.bounds import counts_time
from mlr_core.data.preparing.computing import ingredients
from mlr_core.data.preparing.encoding import labels_for, level_codes, numbers_for
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS

# Whole numbers are tried as a category only within these two limits.
_MAX_LEVELS = 100
_MIN_ROWS_PER_LEVEL = 15
_MIN_VALUES_OF_AMOUNT = 10
_MIN_SKEWNESS_FOR_LOG = 0.75
# Neighbouring thresholds give nearly the same feature, so a step or a bend counts as the best of at most this many.
_MAX_STEP_ALTERNATIVES = 20
_MAX_BEND_ALTERNATIVES = 5


def plain_variables(variable: Variable, design: Design) -> list[Variable]:
    """Return the inputs that a variable is a form of.

    That is its column or part of a date. For a step, bend, group or product, it is the columns in the calculation.
    """
    computed = {column.name for column in design.computed}
    if not kind_of_inline(variable.column) or variable.column not in computed:
        return [variable.source]
    needed = set(ingredients([variable.column], design.definitions))
    if any(definition.tolerates_blanks for definition in design.definitions if definition.name in needed):
        return [variable.source]  # its columns may be blank in rows that are in use
    variables = []
    for name in design.raw_columns(variable.column):
        transform = "days" if design.input_of[name].kind == "date" else None
        variables.append(Variable(column=name, transform=transform))
    return variables


def inputs_in(sample: SearchSample) -> dict[str, "InputForms"]:
    """Return the forms of every input behind the candidate terms, by the input's name."""
    inputs = {}
    for coding in sample.design.codings:
        for variable in plain_variables(coding.variable, sample.design):
            if variable.column != sample.pool.target.column:
                inputs[variable.name] = InputForms(sample, variable)
    return inputs


def _skewness(feature: Feature) -> float:
    standardised = feature.whitened[0]
    return float(np.mean(standardised**2 * standardised))  # much quicker than a cube


@dataclass(eq=False)
class InputForms:
    """The forms that one input can take in a model. Each is made once, so that features compare by identity."""

    sample: SearchSample
    variable: Variable
    features: dict[tuple[object, bool], Feature] = field(default_factory=dict)
    """The features made so far, keyed by a variable, an expression or a spline's df, and by being a category."""

    _steps: dict[float, Feature] = field(default_factory=dict)
    _bends: dict[tuple[float, bool], Feature] = field(default_factory=dict)
    _groups: dict[frozenset[int], Feature] = field(default_factory=dict)
    """The steps and bends by their place, and the groups by their codes, which are quicker to look up than to spell."""

    @cached_property
    def name(self) -> str:
        return self.variable.name

    @cached_property
    def input(self) -> Input:
        return self.sample.design.input_of[self.variable.column]

    @property
    def _choices(self) -> Preparing:
        return self.sample.prepared.choices

    @cached_property
    def _coding(self) -> Coding:
        if coding := self.sample.design.coding_of.get(self.variable):
            return coding
        ranks = self._choices.rule(self.variable.column).ranks
        levels = () if ranks else self.input.choices
        return Coding(variable=self.variable, ranks=ranks, levels=levels)

    @cached_property
    def is_category(self) -> bool:
        return bool(self._coding.levels)

    @property
    def is_time(self) -> bool:
        """Whether the input counts time, so that forecasts must leave its range."""
        if self.input.kind == "date" or self.variable.column == self._choices.order:
            return True
        return counts_time(self.input, self.sample.prepared.counts.used)

    @cached_property
    def usable_in_expressions(self) -> bool:
        """Whether an expression that names the column gets these very values, and costs no row at a new fence."""
        if (
            (self.input.fill is not None and self._choices.fill_apart)
            or self._coding.merged
            or self._coding.ranks
            or self.variable.transform
        ):
            return False
        return self.is_category or self._choices.outliers == "keep"

    @cached_property
    def column(self) -> SortedColumn:
        progress.pulse()
        numbers_at = numbers_for(self._coding, self.sample.frame, self.input.fill)
        return SortedColumn(numbers_at(self.sample.positions))

    @cached_property
    def distinct(self) -> int:
        """The number of distinct values or levels."""
        if self.is_category:
            return len(self._coding.levels)
        return 1 + len(self.column.cuts)

    @cached_property
    def levels(self) -> tuple[list[str], Positions]:
        """The labels of the distinct values, and each row's code, which is its place among those labels."""
        if not self.is_category:
            distinct, codes = np.unique(self.column.values, return_inverse=True)
            return list(map(label_of, distinct.tolist())), codes
        labels = labels_for(self.variable, self.sample.frame, self.input.fill)
        codes = level_codes(self._coding, labels)[self.sample.positions].astype(np.intp)
        return list(self._coding.levels), codes

    @cached_property
    def plain(self) -> Feature | None:
        """The input in the form that its column's rule gives it. None if it does not vary."""
        if self.is_category:
            return self.category
        if self.distinct <= 1:
            return None
        transform = self.variable.transform
        if not transform:
            transform = self._choices.rule(self.variable.column).transform
        return self._numeric_feature(self.variable.but(transform=transform), "line")

    @cached_property
    def category(self) -> Feature | None:
        """The input as dummies, with its rare levels pooled. Whole numbers with few values can have this form too."""
        if not (self.is_category or self._could_be_codes()):
            return None
        _, codes = self.levels
        counts = np.bincount(codes)
        common = np.flatnonzero(counts >= FEWEST_LEVEL_ROWS)
        rare_rows = len(codes) - counts[common].sum()
        # The reference is the level that the rare ones form or, if they are too few, the commonest, which they join.
        with_dummy = common if rare_rows >= FEWEST_LEVEL_ROWS else common[common != counts.argmax()]
        if not len(with_dummy):
            return None
        if rare_rows and self.variable.function.levels:  # months and weekdays cannot be pooled
            return None
        dummies = (codes == with_dummy[:, None]).astype(float)
        feature = Feature(self.variable, "category", (self.name,), dummies)
        return self.features.setdefault((self.variable, True), feature)

    def _could_be_codes(self) -> bool:
        """Return whether the numbers might be codes for levels, and no choice of the user's needs them as numbers."""
        rule = self._choices.rule(self.variable.column)
        has_few_values = 2 < self.distinct <= min(_MAX_LEVELS, self.sample.rows / _MIN_ROWS_PER_LEVEL)
        must_stay_numeric = rule.transform or rule.fence or self.variable.column in self._choices.roles
        return has_few_values and not must_stay_numeric and self.input.whole and self.usable_in_expressions

    @cached_property
    def log(self) -> Feature | None:
        """The input's log, or log(x + 1) for counts that include zero. None where neither makes sense."""
        if self.plain is None or self.plain.variable.transform or self.distinct < 3:
            return None
        low = self.input.low
        if not 0 <= low < math.inf:
            return None
        if low == 0 and not self.input.whole:
            return None  # what the 1 in log(x + 1) does would depend on the units
        transform = "log" if low > 0 else "log1p"
        return self._numeric_feature(self.variable.but(transform=transform), "log")

    @cached_property
    def spline_base(self) -> Feature | None:
        """The feature that splines are built on: the log if that evens out a long tail, or else the plain form."""
        if self.log is None or self.plain is None or self.log.variable.transform != "log":
            return self.plain
        skewness = _skewness(self.plain)
        if skewness > _MIN_SKEWNESS_FOR_LOG and abs(_skewness(self.log)) < skewness:
            return self.log
        return self.plain

    def _numeric_feature(self, variable: Variable, kind: FeatureKind) -> Feature:
        values = self.column.values
        if variable != self.variable:
            values = variable.function.apply(values)
        return self.features.setdefault((variable, False), Feature(variable, kind, (self.name,), values[None]))

    def curves(self, dfs: tuple[int, ...]) -> Iterator[Feature]:
        """Yield a natural spline for each of these degrees of freedom that the distinct values allow."""
        if self.spline_base is None:
            return
        for df in dfs:
            if self.distinct > df + 1 or self.distinct == df + 1 == 3:  # an experiment's low, middle and high
                curve = self._curve(self.spline_base, df)
                if curve.width > 1:
                    yield curve

    def _curve(self, base: Feature, df: int) -> Feature:
        if (df, False) not in self.features:
            variable = base.variable.but(spline=df)
            values = base.values[0]
            curve = Feature(variable, "curve", (self.name,), spline.basis(values, spline.knots_for(values, df)))
            # The model may have this curve already, under its variable.
            self.features[df, False] = self.features.get((variable, False), curve)
        return self.features[df, False]

    def step(self, threshold: float) -> Feature:
        """Return the indicator of the input reaching a threshold."""
        if threshold not in self._steps:
            self._steps[threshold] = self._new_step(threshold)
        return self._steps[threshold]

    def _new_step(self, threshold: float) -> Feature:
        tree = Call(">=", (self.variable.tree, Number(threshold)))
        alternatives = min(self.distinct - 1, _MAX_STEP_ALTERNATIVES)
        return self._calculated_feature("step", tree, lambda: self.column.values >= threshold, alternatives, threshold)

    def bend(self, knot: float, upper: bool = True) -> Feature:
        """Return the hinge max(x, knot), which varies above the knot, or min(x, knot) if `upper` is false."""
        if (knot, upper) not in self._bends:
            self._bends[knot, upper] = self._new_bend(knot, upper)
        return self._bends[knot, upper]

    def _new_bend(self, knot: float, upper: bool) -> Feature:
        tree = Call("max" if upper else "min", (self.variable.tree, Number(knot)))
        hinge = np.maximum if upper else np.minimum
        alternatives = min(self.distinct - 1, _MAX_BEND_ALTERNATIVES)
        return self._calculated_feature("bend", tree, lambda: hinge(self.column.values, knot), alternatives, knot)

    def group(self, members: Positions) -> Feature:
        """Return the indicator of the levels that have these codes."""
        key = frozenset(members.tolist())
        if key not in self._groups:
            self._groups[key] = self._new_group(members)
        return self._groups[key]

    def _new_group(self, members: Positions) -> Feature:
        labels, codes = self.levels
        chosen = tuple(labels[code] for code in sorted(members.tolist()))
        is_number = self.sample.prepared.source.kinds[self.variable.column] == "number"
        literals = (Number(float(label)) if is_number else Text(label) for label in chosen)
        tree = Call("in" if len(chosen) > 1 else "==", (self.variable.tree, *literals))
        alternatives = math.comb(len(labels), len(chosen))
        return self._calculated_feature("group", tree, lambda: np.isin(codes, members), alternatives, levels=chosen)

    def product(self, feature: Feature, other: Feature) -> Feature:
        """Return a numeric feature of this input times one of another input, as one calculated column."""
        tree = Call("*", (feature.variable.tree, other.variable.tree))
        factors = (feature, other)
        alternatives = feature.alternatives * other.alternatives
        return self._calculated_feature(
            "product", tree, lambda: (feature.values * other.values)[0], alternatives, factors=factors
        )

    def ratio(self, divisor: "InputForms") -> Feature:
        """Return this input over another, as one calculated column."""
        assert self.plain is not None
        tree = Call("/", (self.variable.tree, divisor.variable.tree))
        factors = (self.plain, divisor.reciprocal)
        return self._calculated_feature(
            "product", tree, lambda: self.column.values / divisor.column.values, factors=factors
        )

    @cached_property
    def reciprocal(self) -> Feature:
        """One over the input. It is never a term, but stands for the divisor of a ratio."""
        return Feature(self.variable, "other", (self.name,), 1 / self.column.values[None])

    @cached_property
    def is_amount(self) -> bool:
        """Whether the input can be part of a ratio: it is never negative, and has many values."""
        if self.is_category or self.plain is None or self.plain.variable.transform or not self.usable_in_expressions:
            return False
        return self.input.low >= 0 and self.distinct >= _MIN_VALUES_OF_AMOUNT

    def as_factor(self, feature: Feature | None) -> Feature | None:
        """Return a one-column feature of this input as a calculation can multiply it, or None if it cannot."""
        if feature is None or feature.width > 1 or not self.usable_in_expressions:
            return None
        if feature.kind == "category":
            _, codes = self.levels
            return self.group(np.unique(codes[feature.values[0] == 1]))
        has_expression = feature.variable.transform in (None, *transforms.FOR_TARGET)
        return feature if has_expression and feature.kind in ("line", "log", "step", "bend", "group") else None

    def _calculated_feature(
        self,
        kind: FeatureKind,
        tree: Node,
        compute_values: Callable[[], Floats | Flags],
        alternatives: float = 1,
        threshold: float = math.nan,
        levels: tuple[str, ...] = (),
        factors: tuple[Feature, ...] = (),
    ) -> Feature:
        """Return the feature of an expression. Its values are computed only the first time."""
        if (tree, False) not in self.features:
            variable = Variable(column=inline_name(tree))
            values = compute_values()[None].astype(float)
            inputs = inputs_of(factors) if factors else (self.name,)
            feature = Feature(variable, kind, inputs, values, alternatives, threshold, levels, factors)
            # The model may have this calculation already, under its variable.
            self.features[tree, False] = self.features.get((variable, False), feature)
        return self.features[tree, False]
