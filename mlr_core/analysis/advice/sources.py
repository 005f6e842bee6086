"""The columns that advice draws on, and the forms that each can take."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mlr_core import progress
from mlr_core.analysis.advice.features import Feature, Kind, kind_of_inline
from mlr_core.analysis.advice.sample import Sample
from mlr_core.analysis.advice.thresholds import Axis
from mlr_core.analysis.exploring.leaks import Leak, target_leaks
from mlr_core.base.values import Flags, Floats, Positions, label_of
from mlr_core.choices import transforms
from mlr_core.choices.expressions import Call, Node, Number, Text
from mlr_core.choices.recipe import Preparing, Variable
from mlr_core.choices.recipe.terms import inline_name
from mlr_core.choices.transforms import spline
from mlr_core.data.preparing import Coding, Design, Input
from mlr_core.data.preparing.computing import ingredients
from mlr_core.data.preparing.encoding import labels_for, level_codes, numbers_for
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS
from mlr_core.model.fitting import TermPool

_MOST_LEVELS = 100
_ROWS_PER_LEVEL = 15
_SKEWED = 0.75


def plain_variables(variable: Variable, design: Design) -> list[Variable]:
    """What a variable is a form of: its column or part of a date, or the columns in a threshold or the like."""
    if not kind_of_inline(variable.column) or variable.column not in {each.name for each in design.computed}:
        return [variable.source]
    behind = set(ingredients([variable.column], design.definitions))
    if any(each.tolerates_blanks for each in design.definitions if each.name in behind):
        return [variable.source]  # its columns may be blank in rows that are in use
    columns = design.raw_columns(variable.column)
    return [
        Variable(column=name, transform="days" if design.input_of[name].kind == "date" else None) for name in columns
    ]


def sources_in(sample: Sample) -> dict[str, "InputForms"]:
    """By name, whatever stands behind the candidates."""
    plain = (each for coding in sample.design.codings for each in plain_variables(coding.variable, sample.design))
    return {each.name: InputForms(sample, each) for each in plain if each.column != sample.pool.target.column}


def leaking_columns(pool: TermPool) -> set[str]:
    """The columns that give the target away all but exactly, unless the user has asked for them to be used."""
    found: set[str] = set()
    while True:
        leaks = leaks_without(pool, found)
        if not (columns := {column for leak in leaks if leak.all_but_exact for column in leak.columns}):
            return {column for column in found if pool.recipe.preparing.rule(column).role != "use"}
        found |= columns


def leaks_without(pool: TermPool, columns: set[str]) -> list[Leak]:
    """The leaks among the candidates that have none of these columns."""
    off = tuple(name for name, each in pool.candidates.items() if columns.intersection(each.term.columns))
    return target_leaks(pool.under(pool.recipe.with_modelling(off=off)))


@dataclass(eq=False)
class InputForms:
    """The forms that one input can take in a model. Each is made once, so that features compare by identity."""

    sample: Sample
    variable: Variable
    made: dict[tuple[object, bool], Feature] = field(default_factory=dict)
    """By variable or expression, and whether it is a category."""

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
        if known := self.sample.design.coding_of.get(self.variable):
            return known
        ranks = self._choices.rule(self.variable.column).ranks
        return Coding(variable=self.variable, ranks=ranks, levels=() if ranks else self.input.choices)

    @cached_property
    def is_category(self) -> bool:
        return bool(self._coding.levels)

    @cached_property
    def in_expressions(self) -> bool:
        """Whether an expression that names the column gets these very values, and costs no row at a new fence."""
        changed = self.input.fill is not None or self._coding.merged or self._coding.ranks or self.variable.transform
        return not changed and (self.is_category or self._choices.outliers == "keep")

    @cached_property
    def axis(self) -> Axis:
        progress.pulse()
        return Axis(numbers_for(self._coding, self.sample.frame, self.input.fill)(self.sample.at))

    @cached_property
    def distinct(self) -> int:
        return len(self._coding.levels) or 1 + len(self.axis.cuts)

    @cached_property
    def levels(self) -> tuple[list[str], Positions]:
        """The distinct values in words, and each row's place among them."""
        if not self.is_category:
            distinct, codes = np.unique(self.axis.values, return_inverse=True)
            return list(map(label_of, distinct.tolist())), codes
        labels = labels_for(self.variable, self.sample.frame, self.input.fill)
        return list(self._coding.levels), level_codes(self._coding, labels)[self.sample.at].astype(np.intp)

    @cached_property
    def plain(self) -> Feature | None:
        """As the column's rule has it. None if it does not vary once rare levels are pooled."""
        if self.is_category:
            return self.category
        transform = self.variable.transform or self._choices.rule(self.variable.column).transform
        return self._number(self.variable.but(transform=transform), "line") if self.distinct > 1 else None

    @cached_property
    def category(self) -> Feature | None:
        """With its rare levels pooled. Whole numbers with few values can be one too."""
        if not (self.is_category or self._could_be_codes()):
            return None
        codes = self.levels[1]
        counts = np.bincount(codes)
        common = np.flatnonzero(counts >= FEWEST_LEVEL_ROWS)
        rare_rows = len(codes) - counts[common].sum()
        # The level that the rare ones form, or else join, is the reference.
        shown = common if rare_rows >= FEWEST_LEVEL_ROWS else common[common != counts.argmax()]
        if not len(shown) or (rare_rows and self.variable.function.levels):  # months and weekdays cannot be pooled
            return None
        feature = Feature(self.variable, "category", (self.name,), (codes == shown[:, None]) * 1.0)
        return self.made.setdefault((self.variable, True), feature)

    def _could_be_codes(self) -> bool:
        rule = self._choices.rule(self.variable.column)
        few = 2 < self.distinct <= min(_MOST_LEVELS, self.sample.rows / _ROWS_PER_LEVEL)
        free = not (rule.transform or rule.fence or self.variable.column in self._choices.roles)
        return few and free and self.input.whole and self.in_expressions

    @cached_property
    def log(self) -> Feature | None:
        low = self.input.low
        if self.plain is None or self.plain.variable.transform or self.distinct < 3 or not 0 <= low < math.inf:
            return None
        if low == 0 and not self.input.whole:
            return None  # what the 1 in log(x + 1) does would depend on the units
        return self._number(self.variable.but(transform="log" if low > 0 else "log1p"), "log")

    @cached_property
    def smooth(self) -> Feature | None:
        """The scale that curves are drawn on: the logarithm, where that evens out a long tail."""
        if self.log is None or self.plain is None or self.log.variable.transform != "log":
            return self.plain
        before, after = (float(np.mean(each.unit[0] ** 2 * each.unit[0])) for each in (self.plain, self.log))
        return self.log if before > _SKEWED and abs(after) < before else self.plain

    def _number(self, variable: Variable, kind: Kind) -> Feature:
        values = self.axis.values if variable == self.variable else variable.function.apply(self.axis.values)
        return self.made.setdefault((variable, False), Feature(variable, kind, (self.name,), values[None]))

    def curves(self, dfs: tuple[int, ...]) -> Iterator[Feature]:
        """Those that the distinct values allow."""
        for df in dfs if self.smooth else ():
            if self.distinct > df + 1 and (curve := self._curve(df)).width > 1:
                yield curve

    def _curve(self, df: int) -> Feature:
        if (df, False) not in self.made:
            assert self.smooth is not None
            variable, values = self.smooth.variable.but(spline=df), self.smooth.values[0]
            curve = Feature(variable, "curve", (self.name,), spline.basis(values, spline.knots_for(values, df)))
            self.made[df, False] = self.made.get((variable, False), curve)
        return self.made[df, False]

    def step(self, at: float) -> Feature:
        tree = Call(">=", (self.variable.tree, Number(at)))
        return self._inline("step", tree, lambda: self.axis.values >= at, min(self.distinct - 1, 20), at)

    def bend(self, at: float, upper: bool = True) -> Feature:
        """It moves only above that value, or else only below."""
        tree = Call("max" if upper else "min", (self.variable.tree, Number(at)))
        pick = np.maximum if upper else np.minimum
        return self._inline("bend", tree, lambda: pick(self.axis.values, at), min(self.distinct - 1, 5), at)

    def group(self, members: Positions) -> Feature:
        """Some levels against all the others."""
        names, codes = self.levels
        chosen = tuple(names[each] for each in sorted(members.tolist()))
        is_number = self.sample.prepared.source.kinds[self.variable.column] == "number"
        options = (Number(float(each)) if is_number else Text(each) for each in chosen)
        tree = Call("in" if len(chosen) > 1 else "==", (self.variable.tree, *options))
        among = math.comb(len(names), len(chosen))
        return self._inline("group", tree, lambda: np.isin(codes, members), among, levels=chosen)

    def times(self, own: Feature, other: Feature) -> Feature:
        """The product of two numbers as one column, which unlike an interaction can stand beside their curves."""
        tree = Call("*", (own.variable.tree, other.variable.tree))
        return self._inline("product", tree, lambda: (own.values * other.values)[0], also=other.sources)

    def _inline(
        self,
        kind: Kind,
        tree: Node,
        values: Callable[[], Floats | Flags],
        among: float = 1,
        at: float = math.nan,
        levels: tuple[str, ...] = (),
        also: tuple[str, ...] = (),
    ) -> Feature:
        if (tree, False) not in self.made:
            variable = Variable(column=inline_name(tree))
            feature = Feature(variable, kind, (self.name, *also), values()[None].astype(float), among, at, levels)
            self.made[tree, False] = self.made.get((feature.variable, False), feature)
        return self.made[tree, False]

    def can_multiply(self, own: Feature) -> bool:
        known = own.variable.transform in (None, *transforms.FOR_TARGET)
        return own.kind in ("line", "log") and self.in_expressions and known
