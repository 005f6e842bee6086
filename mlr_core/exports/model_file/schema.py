"""The model file's format, as docs/model-file.md describes it. Every later version must open what this accepts.

It embeds values of the library, the Recipe among them. A test holds the whole against a pinned JSON Schema, so that a
change to any of them is a decision: a new format number, and a way in for the old one.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from mlr_core.base import limits, text
from mlr_core.base.values import DAYS_IN_THE_CALENDAR
from mlr_core.choices.expressions.migration import keeping_its_meaning, keeping_their_values
from mlr_core.choices.recipe import Computed, Frozen, Interval, Kind, Reading, Recipe, TargetTransform, Term, Variable
from mlr_core.data.capabilities import FamilyName
from mlr_core.data.event import Event
from mlr_core.data.preparing import Coding, Design, Input
from mlr_core.data.preparing import absorbed as fitted
from mlr_core.data.preparing.mixtures import Mixture
from mlr_core.data.preparing.series_design import SeriesDesign
from mlr_core.exports.model_file.fields import MOST_ROWS, Count, Number, Size, are_distinct, require
from mlr_core.exports.model_file.interval import SavedBalance, SavedCalibration
from mlr_core.exports.model_file.logistic import SavedMaximum, Share
from mlr_core.model.fitting.coverage import Coverage
from mlr_core.model.fitting.target_facts import Sign
from mlr_core.questions.cases import numbers_in

KIND = "MLR Workbench model"
FORMAT = 3


class Target(Frozen):
    """The target's column and its transform."""

    column: str
    transform: TargetTransform | None = None


class Coefficient(Frozen):
    """A coefficient as people can read it in the file. Predictions come from the factor instead."""

    name: str
    estimate: float | None
    se: float | None


class SavedInput(Frozen):
    """The fields of an `Input` that preparing learned. A category has no `low` or `high`."""

    column: str
    kind: Literal["number", "category", "date"]
    typical: float | str
    fill: float | str | None = None
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    mean: float | None = None
    deviation: float | None = None
    whole: bool = False
    two_valued: bool = False

    @classmethod
    def from_input(cls, source: Input) -> Self:
        saved = cls.model_fields.keys() - (set() if source.has_range else {"low", "high"})
        return cls(**{name: getattr(source, name) for name in saved})

    def as_input(self) -> Input:
        return Input(**self.model_dump(exclude_none=True))


def _checked_input(source: SavedInput) -> SavedInput:
    """Check that an input's fields suit its kind, and return it."""
    fault = f"{text.quoted(source.column)} is not described as a {source.kind} should be"
    if source.kind == "category":
        require(source.typical in source.choices and are_distinct(source.choices), fault)
        require(source.low is None and source.high is None and not isinstance(source.fill, float), fault)
        return source
    values = [value for value in (source.low, source.typical, source.high) if isinstance(value, float)]
    require(len(values) == 3 and values[0] <= values[2] and not isinstance(source.fill, str), fault)
    if source.kind == "date":
        first, last = DAYS_IN_THE_CALENDAR
        require(source.fill is None and first <= min(values) and max(values) < last + 1, fault)
    return source


def _checked_coding(coding: Coding) -> Coding:
    """Check that a coding's levels, counts and knots agree with each other, and return it."""
    fault = f"the levels of {text.quoted(coding.variable.column)} do not add up"
    require(coding.variable == coding.variable.base and len(coding.counts) == len(coding.levels) != 1, fault)
    require(coding.reference in (coding.levels or [None]) and are_distinct(coding.levels), fault)
    require(not (coding.ranks if coding.levels else coding.merged), fault)
    require(coding.scale > 0 and all(0 <= rows <= MOST_ROWS for rows in coding.counts), fault)
    knots = list(coding.knots)
    df = coding.variable.spline
    is_curve = df is not None and not coding.levels and 2 <= len(knots) <= df + 1 and knots == sorted(set(knots))
    if coding.variable.function.time_term == "fourier":
        require(df is not None and df % 2 == 0 and not knots, "its waves do not come in pairs")
        return coding
    require(is_curve or (df is None and not knots), f"the knots of {text.quoted(coding.variable.column)} do not add up")
    return coding


def _suits(coding: Coding, source: Input) -> bool:
    """Whether a coding can be applied to an input of this kind."""
    function = coding.variable.function
    if source.kind == "date":
        return function.takes == "date" and bool(function.levels) == bool(coding.levels) and not coding.ranks
    if coding.levels:
        return source.kind == "category" and coding.variable.transform is None
    return function.takes == "number" and bool(coding.ranks) == (source.kind == "category")


def _levels_parse_as(levels: tuple[str, ...], kind: Kind) -> bool:
    """Whether each level is a number, or a date."""
    return all(map(math.isfinite, numbers_in(levels, is_date=kind == "date")))


class SavedError(Frozen):
    """The model's prediction error, which cannot be measured again without the rows."""

    rmse: Size
    mae: Size
    method: str = Field(max_length=10_000)
    r2: float | None
    log_loss: Size | None = None
    auc: Share | None = None
    brier: Share | None = None


class SavedFactor(Frozen):
    """The triangular factor R of the shifted columns: the ones, each term's columns, and the target."""

    rows: Count
    log_weights: Number
    shift: tuple[Number, ...] = Field(min_length=2, max_length=limits.MAX_CODED_COLUMNS + 2)
    r: tuple[tuple[Number, ...], ...]
    """Each row from its diagonal on."""

    @model_validator(mode="after")
    def _is_triangular(self) -> Self:
        require([len(row) for row in self.r] == list(range(len(self.shift), 0, -1)), "its factor is not a triangle")
        require(abs(self.r[0][0]) > 1e-150 and not self.shift[0], "its factor does not start with the ones")
        return self


class RobustErrors(Frozen):
    """A robust covariance of the coefficients, as its square root, which the factor alone cannot give."""

    label: str
    df: Annotated[Count, Field(ge=1)] | None
    """None for a logistic model, whose tests are on the normal and χ²."""
    lags: Count | None
    root: tuple[tuple[float, ...], ...]
    unsupported: tuple[tuple[float, ...], ...] = ()
    repaired: bool = False
    clusters: Count | None = None


class SavedEffect(Frozen):
    """The fixed effects of one absorbed column, whose levels are its input's `choices`."""

    column: str
    rows: tuple[Count, ...]
    weights: tuple[Annotated[float, Field(gt=0, lt=1e150)], ...]
    table: tuple[tuple[Number, ...], ...]
    redundant: bool = False

    def as_fitted(self, levels: Sequence[str]) -> fitted.FixedEffect:
        """The effect as a fit holds it, with a last entry of NaN for a row of no known level."""
        table = np.pad(np.array(self.table), ((0, 0), (0, 1)), constant_values=np.nan)
        return fitted.FixedEffect(
            self.column, levels, np.array(self.rows), np.array(self.weights), table, self.redundant
        )


class SavedAbsorbed(Frozen):
    """All of a model's absorbed effects, with the degrees of freedom that they take."""

    effects: tuple[SavedEffect, ...] = Field(min_length=1)
    totals: tuple[Size, ...]
    df: Count | None = None
    """Format 2 has none: it counted every level of every effect."""

    @property
    def most_df(self) -> int:
        """The number of coefficients if the effects share nothing but the intercept."""
        return sum(len(effect.rows) - 1 for effect in self.effects) + 1

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        fault = "its absorbed effects do not add up"
        require(not all(effect.redundant for effect in self.effects), fault)
        require(self.df is None or max(len(effect.rows) for effect in self.effects) <= self.df <= self.most_df, fault)
        return self


class Data(Frozen):
    """The name and digest of the data that the model was fitted on, and how it was read."""

    name: str
    digest: str
    reading: Reading


class ModelFile(Frozen):
    """A whole model file. Its validators refuse a file whose parts contradict each other."""

    kind: Literal["MLR Workbench model"]
    format: Literal[1, 2, 3]
    target: Target
    family: FamilyName = "linear"
    event: Event | None = None
    coefficients: tuple[Coefficient, ...]
    terms: tuple[str, ...]
    unequal_variance: str | None
    interval: Interval = "classical"
    calibration: SavedCalibration | None = None
    prediction_error: SavedError | None = None
    target_sign: Sign | None = None
    balance: SavedBalance | None = None
    mixtures: tuple[Mixture, ...] = ()
    coverage: Coverage | None = None
    holds_a_row: bool = False
    data: Data
    inputs: tuple[Annotated[SavedInput, AfterValidator(_checked_input)], ...]
    weights: str | None
    computed: tuple[Computed, ...] = ()
    computed_fills: tuple[tuple[str, tuple[tuple[str, Number | str], ...]], ...] = ()
    derived: tuple[Annotated[SavedInput, AfterValidator(_checked_input)], ...] = ()
    where: str | None = None
    kinds: tuple[tuple[str, Kind], ...] = ()
    bounds: tuple[Number | None, Number | None] | None = None
    holds_lines: bool = True
    time_inputs: tuple[str, ...] = ()
    series: SeriesDesign | None = None
    codings: tuple[Annotated[Coding, AfterValidator(_checked_coding)], ...]
    candidates: tuple[Term, ...] = Field(max_length=limits.MAX_CODED_COLUMNS)
    reach: tuple[Size, Size]
    reach_of_all: tuple[Size, Size] | None
    recipe: Recipe
    robust: RobustErrors | None
    factor: SavedFactor
    absorbed: SavedAbsorbed | None = None
    logistic: SavedMaximum | None = None

    @cached_property
    def design(self) -> Design:
        """The design that the file describes, without any absorbed effects."""
        target = Variable(column=self.target.column, transform=self.target.transform)
        fields = {name: getattr(self, name) for name in Design.model_fields.keys() - {"target", "terms", "absorbed"}}
        fields |= {name: [saved.as_input() for saved in fields[name]] for name in ("inputs", "derived")}
        if self.format < 3:
            fields |= self._expressions_of_format_2()
        return Design(target=target, terms=self.candidates, **fields)

    @property
    def fitted_design(self) -> Design:
        """The design with any absorbed effects. Ask for it only after the file has passed its checks."""
        if self.absorbed is None:
            return self.design
        effects = tuple(
            effect.as_fitted(self.design.input_of[effect.column].choices) for effect in self.absorbed.effects
        )
        df = self.absorbed.df or self.absorbed.most_df
        absorbed = fitted.Absorbed(effects, self.design.place_of, np.array(self.absorbed.totals), df)
        return self.design.but(absorbed=absorbed)

    def _expressions_of_format_2(self) -> dict[str, object]:
        """The computed columns and the filter, rewritten to give the values that the model was fitted on."""
        categories = [entry.column for entry in self.derived if entry.kind == "category"]
        kept = keeping_their_values({entry.name: entry.expression for entry in self.computed}, categories)
        return {
            "computed": tuple(entry.but(expression=kept[entry.name]) for entry in self.computed),
            "where": keeping_its_meaning(self.where, is_filter=True) if self.where else self.where,
        }

    @model_validator(mode="after")
    def _columns_are_described(self) -> Self:
        """Check that the inputs, computed columns, filter and codings all speak of the same columns."""
        design = self.design
        read = dict(self.data.reading.kinds)
        require(all(read.get(name) == kind for name, kind in self.kinds), "its computed columns read other kinds")
        kinds = read | {entry.name: entry.kind for entry in design.definitions}
        for entry in design.definitions:
            for name, fill in entry.fills:
                suits = name in entry.fillable and isinstance(fill, float) == (kinds[name] == "number")
                require(suits, f"the fills of {text.quoted(entry.name)} are not of the columns that it reads")
        require((design.condition is None) == (self.recipe.preparing.where is None), "its filter is another model's")
        columns = [*(entry.column for entry in (*self.inputs, *self.derived)), self.target.column]
        require(are_distinct(columns) and all(name.strip() for name in columns), "its columns are not distinct")
        coded = {*(entry.variable.column for entry in self.codings), *self.recipe.preparing.absorb}
        raw = {name for column in coded for name in design.raw_columns(column)}
        require({entry.column for entry in self.inputs} == raw, "its inputs and codings differ")
        require({entry.column for entry in self.derived} == coded - raw, "its inputs and codings differ")
        self._require_kinds_suit_codings(kinds)
        return self

    def _require_kinds_suit_codings(self, kinds: dict[str, Kind]) -> None:
        """Check that each column is read as a kind that suits its codings, or its role as target or weights."""
        for source in self.design.input_of.values():
            kind = kinds.get(source.column)
            codings = [coding for coding in self.codings if coding.variable.column == source.column]
            read_as = ("category", "text", "number") if source.kind == "category" else (source.kind,)
            suits = kind in read_as and all(_suits(coding, source) for coding in codings)
            if not suits and source.column in self.recipe.preparing.absorb and kind in ("number", "date"):
                # An absorbed column is asked for by level, while its terms take it as it was read.
                as_read = replace(source, kind=kind)
                suits = _levels_parse_as(source.choices, kind) and all(_suits(coding, as_read) for coding in codings)
            require(suits, f"{text.quoted(source.column)} is not coded and read as a {source.kind}")
        numbers = list(filter(None, [None if self.event else self.target.column, self.weights]))
        require(all(kinds.get(name) == "number" for name in numbers), "its target or weights are not numbers")

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        codings = self.design.coding_of
        parts = [part for term in self.candidates for part in term.parts]
        require({part.base for part in parts} == set(codings), "its terms and codings differ")
        require(len(codings) == len(self.codings) and are_distinct(self.candidates), "it repeats a term or a coding")
        require(
            not any(part.basis or (part.power > 1 and (part.spline or codings[part.base].levels)) for part in parts),
            "a level or a curve has a power",
        )
        width = sum(math.prod(codings[part.base].width for part in term.parts) for term in self.candidates)
        require(width + 2 == len(self.factor.shift), "its factor does not have a column for each term")
        return self

    @model_validator(mode="after")
    def _effects_agree(self) -> Self:
        effects = self.absorbed.effects if self.absorbed else ()
        fault = "its absorbed effects do not add up"
        require(tuple(effect.column for effect in effects) == self.recipe.preparing.absorb, fault)
        for effect in effects:
            levels = len(self.design.input_of[effect.column].choices)
            require(all(len(row) == levels > 0 for row in (effect.rows, effect.weights, *effect.table)), fault)
            require(self.absorbed and len(effect.table) == len(self.absorbed.totals) == len(self.factor.shift), fault)
            require(self.absorbed and self.absorbed.totals[-1] > 0, fault)
        return self

    @model_validator(mode="after")
    def _series_agrees(self) -> Self:
        choices = self.recipe.preparing
        series = self.series
        fault = "its series is another model's"
        require(choices.serial == (series.serial.kind if series and series.serial else None), fault)
        if series is not None:
            kinds = dict(series.kinds) | {each.name: each.kind for each in series.definitions}
            require((series.calendar.column, series.column) == (choices.order, choices.series), fault)
            require(
                kinds.get(series.calendar.column) == ("number" if series.calendar.unit == "numbers" else "date"), fault
            )
            require(set(series.kinds) <= set(self.data.reading.kinds) and set(series.roles) <= set(kinds), fault)
        return self

    @model_validator(mode="after")
    def _family_agrees(self) -> Self:
        is_logistic = self.family == "logistic"
        fault = "its family is another model's"
        require(
            (self.logistic is not None) == is_logistic and self.recipe.preparing.family in ("auto", self.family), fault
        )
        require(self.event is None or (self.event.column == self.target.column and not self.target.transform), fault)
        require(self.robust is None or (self.robust.df is None) == is_logistic, fault)
        if self.logistic is not None:
            require(
                self.event and self.format >= 3 and not (self.absorbed or self.calibration or self.reach_of_all), fault
            )
            require(self.logistic.suits(self.design, self.terms), "its separation is another model's")
            require(self.recipe.modelling.se != "cluster" or (self.robust and self.robust.clusters), fault)
        return self

    @model_validator(mode="after")
    def _recipe_agrees(self) -> Self:
        choices = self.recipe.preparing
        size = len(self.coefficients)
        chosen = (choices.target, choices.target_transform, choices.weights)
        require(chosen == (self.target.column, self.target.transform, self.weights), "its recipe is another model's")
        low, high = self.design.fitted_bounds
        same_kind = self.holds_lines == isinstance(choices.bounded, bool)
        has_both_ends = None not in (self.bounds or ()) or not self.holds_lines or self.family != "linear"
        are_asked_for = bool(choices.bounded) == (self.bounds is not None)
        require(low < high and same_kind and has_both_ends and are_asked_for, "its bounds are another model's")
        require((self.robust is None) == (self.recipe.modelling.se == "classical"), "its standard errors are missing")
        if self.robust:
            require([len(row) for row in self.robust.root] == [size] * size, "its covariance has the wrong size")
            require(all(len(row) == size for row in self.robust.unsupported), "its covariance has the wrong size")
        require((self.calibration is None) == (self.interval == "classical"), "its interval lacks its table")
        spread_by = {factor.variable for factor in self.calibration.factors} if self.calibration else set()
        require(spread_by <= {coding.variable.name for coding in self.codings}, "its interval is another model's")
        return self
