"""Choices that decide the rows in use and the candidate terms, and so the factor."""

from collections.abc import Collection
from typing import Any, Literal, Self

from pydantic import Field

from mlr_core.choices.expressions import parse, written
from mlr_core.choices.expressions.history import MENTIONS_HISTORY, hoisted, is_history
from mlr_core.choices.expressions.tree import walk
from mlr_core.choices.recipe.base import Frozen
from mlr_core.choices.recipe.terms import NumberTransform, TargetTransform, Term, inline_tree

Missing = Literal["drop", "median", "mean", "mode", "level"]
Serial = Literal["ar1", "level"]
ORDER_KINDS = ("date", "number")
"""The kinds of column that can put the rows in order."""


class ColumnRule(Frozen):
    """What the user decided about one column."""

    column: str
    role: Literal["auto", "use", "aside"] = "auto"
    """`use` overrules the reasons for which a column starts set aside."""
    categorical: bool = False
    """Code a column of numbers as a category."""
    ranks: tuple[str, ...] = ()
    """Code a category as 1, 2, 3… in this order of its levels."""
    reference: str | None = None
    merge_below: int = Field(0, ge=0)
    """Levels with fewer rows than this become one level."""
    no_rare_pool: bool = False
    """If that level would have fewer rows too, they join the commonest level instead."""
    transform: NumberTransform | None = None
    """Applies wherever a term uses the column as it is."""
    missing: Missing | None = None
    """None follows `Preparing.missing`; `level` makes blanks a level of their own."""
    fence: bool = False


class Computed(Frozen):
    """A column that is worked out from those before it."""

    name: str = Field(min_length=1)
    expression: str


class Preparing(Frozen):
    """The choices that decide the rows in use and the candidate terms."""

    compute: tuple[Computed, ...] = ()
    where: str | None = None
    """The condition that a row must meet."""
    target: str | None = None
    target_transform: TargetTransform | None = None
    family: Literal["auto", "linear", "logistic"] = "auto"
    """`auto` is logistic for a target of two levels or of 0 and 1, and wherever an `event` is chosen."""
    event: str | None = None
    """The level of the target whose probability is predicted. None takes 1, true or yes, or else the rarer level."""
    terms: tuple[Term, ...] | None = None
    """The candidates. None stands for every usable column."""
    extra_terms: tuple[Term, ...] = ()
    """Candidates beside those: powers, interactions, parts of dates."""
    rules: tuple[ColumnRule, ...] = ()
    missing: Literal["drop", "median", "mean"] = "drop"
    """For blanks in numbers. A blank in a category drops the row unless its rule says otherwise."""
    fill_apart: bool = False
    """Computed columns read the data before it is filled, and their own blanks are filled afterwards."""
    outliers: Literal["keep", "iqr"] = "keep"
    """`iqr` fences every number in use, the target too; `keep` only columns whose rule asks for it."""
    fence_multiplier: float = Field(1.5, gt=0)
    copies: Literal["keep", "drop"] = "keep"
    """`drop` keeps only the first of the rows that agree in every column far more often than chance explains."""
    excluded_rows: tuple[int, ...] = ()
    held_outliers: tuple[int, ...] = ()
    """Those of `excluded_rows` that nobody chose: outliers that were kept out when excluding a row moved the fences."""
    spared_rows: tuple[int, ...] = ()
    """Rows that stay although they lie outside a fence."""
    rows_digest: str | None = None
    """The table that those row numbers speak of. On any other they do not apply."""
    test_size: float | None = Field(None, gt=0, lt=1)
    seed: int = Field(0, ge=0, lt=2**32)
    weights: str | None = None
    cluster: str | None = None
    second_cluster: str | None = None
    absorb: tuple[str, ...] = ()
    """Categories whose effects are taken out rather than estimated, such as the firm."""
    order: str | None = None
    find_order: bool = True
    """Without an `order`, the dates of a table that is a series become it."""
    series: str | None = None
    """The column that tells several series apart, such as the store."""
    serial: Serial | None = None
    """Errors that fade from period to period (`ar1`), or that move the level for good (`level`)."""
    trend_pace: float = Field(1.0, ge=0, le=1)
    """After the last period in use, `trend` goes on at this share of its pace."""
    bounded: bool | Literal["nonlinear", "capped"] = False
    """True holds a new row's inputs and its prediction to the range of the rows in use.

    `nonlinear` holds only the inputs along which the model could explode. `capped` holds those, and lets no
    prediction exceed the highest target.
    """

    def rule(self, column: str) -> ColumnRule:
        """The rule for a column; the default one if the user has decided nothing about it."""
        return next((rule for rule in self.rules if rule.column == column), None) or ColumnRule(column=column)

    def with_rule(self, column: str, **changes: Any) -> Self:
        rule = self.rule(column).but(**changes)
        others = [other for other in self.rules if other.column != column]
        rules = others if rule == ColumnRule(column=column) else [*others, rule]
        return self.but(rules=tuple(sorted(rules, key=lambda each: each.column)))

    def all_computed(self, columns: Collection[str]) -> tuple[Computed, ...]:
        """The computed columns in order: the named ones, then the calculations inside terms.

        `columns` are the table's own.
        """
        in_terms = (column for term in self.named_terms for column in term.columns)
        named = (*self.roles, *in_terms, *(rule.column for rule in self.rules))
        taken = {*columns, *(each.name for each in self.compute)}
        inline = {name: tree for name in named if name not in taken and (tree := inline_tree(name))}
        asked = (*self.compute, *(Computed(name=name, expression=written(tree)) for name, tree in inline.items()))
        if not any(MENTIONS_HISTORY.search(each.expression) for each in asked):
            return asked
        return _with_history_hoisted(asked)

    @property
    def looks_back(self) -> bool:
        """Whether a lag, a difference, a carry-over or serial errors read earlier periods."""
        in_terms = (column for term in self.named_terms for column in term.columns)
        trees = [inline_tree(name) for name in (*self.roles, *in_terms) if MENTIONS_HISTORY.search(name)]
        trees += [parse(each.expression) for each in self.compute if MENTIONS_HISTORY.search(each.expression)]
        return self.serial is not None or any(is_history(node) for tree in trees if tree for node in walk(tree))

    @property
    def named_terms(self) -> tuple[Term, ...]:
        """The candidates that were asked for by name."""
        return *(self.terms or ()), *self.extra_terms

    @property
    def names_terms(self) -> bool:
        """Whether the candidates are other than just every usable column."""
        return self.terms is not None or bool(self.extra_terms)

    @property
    def clusters(self) -> list[str]:
        """The one or two columns that the errors are clustered by, if any."""
        return list(dict.fromkeys(filter(None, [self.cluster, self.cluster and self.second_cluster])))

    @property
    def roles(self) -> dict[str, str]:
        """The columns that serve as something other than a predictor."""
        roles = {self.order: "order", self.series: "series"}
        roles |= dict.fromkeys(self.clusters, "cluster")
        roles |= dict.fromkeys(self.absorb, "absorbed")
        roles |= {self.weights: "weights", self.target: "target"}
        return {column: role for column, role in roles.items() if column is not None}


def _with_history_hoisted(asked: tuple[Computed, ...]) -> tuple[Computed, ...]:
    """The computed columns, with each lag, difference or carry-over inside another as a column of its own before it."""
    columns: dict[str, Computed] = {}
    for each in asked:
        tree, inner = hoisted(parse(each.expression))
        for name, call in inner.items():
            columns.setdefault(name, Computed(name=name, expression=written(call)))
        columns.setdefault(each.name, each.but(expression=written(tree)) if inner else each)
    return tuple(columns.values())
