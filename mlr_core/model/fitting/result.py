"""A fit without its rows: design, coefficients, covariance and degrees of freedom, and the tests that follow."""

import copy
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.choices.labels import NO_LABELS, ColumnLabels
from mlr_core.choices.recipe import Modelling, Recipe, Variable
from mlr_core.data.capabilities import ModelKind, suits_family
from mlr_core.data.event import Event
from mlr_core.data.preparing import Design, DesignColumn
from mlr_core.data.preparing.coded import CodedRows, Norm
from mlr_core.model.fitting import inference, inflation
from mlr_core.model.fitting.absorbed_offsets import AbsorbedOffsets
from mlr_core.model.fitting.column_space import ColumnSpace
from mlr_core.model.fitting.covariance import Covariance
from mlr_core.model.fitting.dependencies import Dependencies
from mlr_core.model.fitting.distributions import f_log_p
from mlr_core.model.fitting.factor import Factor
from mlr_core.model.fitting.family import LINEAR, Family, FitStatistics, FitTotals
from mlr_core.model.fitting.inference import Estimates
from mlr_core.model.fitting.logistic import LogisticSolution
from mlr_core.model.fitting.moments import input_moments, variable_moments
from mlr_core.model.fitting.named_dummies import formula_for
from mlr_core.model.fitting.overlap import Overlap
from mlr_core.model.fitting.predictor import LinearPredictor
from mlr_core.model.fitting.separation import Separation
from mlr_core.model.fitting.solution import Alias, Solution
from mlr_core.model.fitting.solver import Solver
from mlr_core.model.fitting.target_facts import Balance, Sign
from mlr_core.model.fitting.terms import Candidates

OPTIMISM = (
    "The terms were chosen by looking at this data, so these p-values are optimistic and the intervals too narrow."
)
_COEFFICIENT_COLUMNS = pd.Index(["estimate", "se", "t", "p", "low", "high"])
_COLUMNS_WITH_ODDS = pd.Index([*_COEFFICIENT_COLUMNS, "odds_ratio", "odds_low", "odds_high"])


@dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """A fitted model without its rows.

    Code outside `fitting` reads its coefficients, covariance, degrees of freedom, design, candidates and family. For
    more there are `linear_predictor`, `column_space`, `dependencies` and `overlap`.
    """

    design: Design
    """The design of all the candidates; `own_design` covers only this model's terms."""
    factor: Factor
    candidates: Candidates
    choices: Recipe
    """The choices that the candidates were prepared under; `recipe` also switches off the terms that are not in."""
    solution: Solution
    """The least-squares working, which only `fitting` may read."""
    covariance: Covariance
    family: Family = field(default=LINEAR, kw_only=True)
    """The kind of target, with its range, link, loss, figures of fit and checks."""
    labels: ColumnLabels = field(default=NO_LABELS, kw_only=True)
    """For sentences, charts and documents. Names in data frames and arguments stay the columns' own."""

    def labelled(self, labels: ColumnLabels) -> Self:
        """This fit under other labels, keeping all that has been worked out for it."""
        if labels == self.labels:
            return self
        twin = copy.copy(self)
        vars(twin)["labels"] = labels
        return twin

    @property
    def terms(self) -> list[str]:
        """The terms that have estimates."""
        return list(self.solution.places)

    @property
    def asked(self) -> tuple[str, ...]:
        """The terms that are on, including any that repeat others and so have no estimate."""
        return self.solution.asked

    @property
    def columns(self) -> tuple[DesignColumn, ...]:
        """The design's columns that have a coefficient, in order."""
        return self.solution.columns

    @property
    def places(self) -> dict[str, list[int]]:
        """Each term's positions among the coefficients."""
        return self.solution.places

    @property
    def intercept(self) -> bool:
        return self.solution.intercept

    @property
    def centred(self) -> bool:
        """Whether R² is about the mean: there is an intercept, or there are absorbed effects."""
        return self.solution.centred

    @property
    def exact(self) -> bool:
        """Whether the residuals are no more than rounding."""
        return self.solution.exact

    @property
    def df_residual(self) -> int:
        return self.solution.df_residual

    @property
    def rss(self) -> float:
        """The residual sum of squares; for a logistic model, the deviance."""
        return self.solution.rss

    @property
    def explained(self) -> float:
        """The sum of squares that the terms explain. With `rss` it makes up what there was to explain."""
        return self.solution.explained

    @property
    def dispersion(self) -> float:
        """What a fall in `rss` is measured against: σ², or 1 for a logistic model."""
        return self.solution.dispersion

    @property
    def sigma(self) -> float:
        """The residual standard deviation; NaN in a family that has none."""
        if math.isinf(self.solution.test_df):
            return math.nan
        return 0.0 if self.exact else math.sqrt(self.rss / self.df_residual)

    @property
    def aliases(self) -> tuple[Alias, ...]:
        """The columns that were left out because they repeat others."""
        return self.solution.aliases

    @property
    def model_kind(self) -> ModelKind:
        """What `capabilities` needs to know of this fit, which has no rows."""
        return ModelKind(None, self.choices.preparing, self.family.name, looks_back=self.looks_back)

    @property
    def looks_back(self) -> bool:
        """Whether one of its terms reads earlier periods."""
        series = self.design.series and self.own_design.series
        return series is not None and series.looks_back

    @property
    def options(self) -> Modelling:
        """The recipe's choices about errors, tests and intervals."""
        return self.choices.modelling

    @cached_property
    def linear_predictor(self) -> LinearPredictor:
        """How a case is coded for this model, and the weighted sum of its coded columns."""
        return LinearPredictor(self.solution)

    @cached_property
    def column_space(self) -> ColumnSpace:
        """The geometry of the model's columns: leverage, distance from the centre and conditioning."""
        return ColumnSpace(self.solution)

    @cached_property
    def dependencies(self) -> Dependencies:
        """The exact dependencies among the model's columns, and which new cases would break them."""
        return Dependencies(self.solution, self.design, self.factor, self.candidates)

    @cached_property
    def overlap(self) -> Overlap:
        """How much each predictor repeats the others."""
        return Overlap.of(Solver(self.design, self.factor, self.choices), self.asked)

    @cached_property
    def own_design(self) -> Design:
        """The design of this model's terms alone."""
        return self.design.only({self.candidates[name].term for name in self.terms})

    @cached_property
    def recipe(self) -> Recipe:
        """The recipe whose current model this is."""
        off = tuple(name for name in self.candidates if name not in self.solution.asked)
        return self.choices.with_modelling(off=off)

    @property
    def target(self) -> Variable:
        variable, _ = self.design.columns[-1].parts[0]
        return variable

    @property
    def event(self) -> Event | None:
        """The level of a yes/no target that counts as 1; None for a target that is used as a number."""
        return self.design.event

    @property
    def separation(self) -> Separation | None:
        """The rows whose outcome the terms tell without fail, such as those of a level without events; else None."""
        return self.solution.separation if isinstance(self.solution, LogisticSolution) else None

    @property
    def n(self) -> int:
        """The number of rows in use."""
        return self.solution.rows

    @property
    def selected(self) -> bool:
        """Whether a search chose the terms by looking at this data."""
        return self.options.selected

    @cached_property
    def target_sign(self) -> Sign | None:
        """What all of the target's values are, if none is negative. A fit without its rows does not know."""
        return None

    @cached_property
    def balance(self) -> Balance | None:
        """How the rows fall about the predictions of a transformed target. A fit without its rows does not know."""
        return None

    @cached_property
    def estimates(self) -> Floats:
        """The coefficients as they are reported, in the order of `columns`.

        Under separation a large number stands in for each infinite one, so that they still give the predictions.
        """
        return self.solution.unshift(self.solution.slopes, self.solution.target_shift)

    def estimate(
        self, weights: Floats | CodedRows, offset: Floats | float = 0.0, confidence: float | None = None
    ) -> Estimates:
        """The estimate, error, test and interval of linear combinations of the coefficients, one for each row of
        `weights`.

        The weights are on the shifted columns, and `offset` is a constant to add. If they also cover the columns that
        were left out as dependent, as `Cases.matrix` does, the result says which combinations can be estimated.
        Under separation, a combination without a finite estimate is ±∞, or NaN if not even its sign is known.
        """
        estimates = self._estimate(weights, offset, confidence)
        if self.separation is None:
            return estimates
        combine = (
            weights.times if isinstance(weights, CodedRows) else partial(np.matmul, weights[:, : len(self.columns)])
        )
        return inference.at_the_limit(estimates, combine, self.solution)

    def _estimate(self, weights: Floats | CodedRows, offset: Floats | float, confidence: float | None) -> Estimates:
        solution = self.solution
        k = len(self.columns)
        level = confidence or self.options.confidence
        if isinstance(weights, CodedRows):
            lengths = partial(self.lengths, weights)
            return inference.estimate(weights.times, offset, solution, self.covariance, level, lengths)
        estimates = inference.estimate(partial(np.matmul, weights[:, :k]), offset, solution, self.covariance, level)
        if weights.shape[1] == k:
            return estimates
        return estimates._replace(estimable=~np.any(solution.broken_aliases(weights), axis=1))

    def lengths(self, coded: Floats | CodedRows, root: Floats) -> Floats:
        """The length of each coded case times `root`. With a root of the covariance, those are standard errors."""
        if not isinstance(coded, CodedRows):
            return np.asarray(np.linalg.norm(coded[:, : len(self.columns)] @ root, axis=1))
        if root.shape[0] != root.shape[1]:  # a few directions, whose lengths may be zero and must keep their digits
            return np.asarray(np.linalg.norm(coded.times(root), axis=1))
        if id(root) not in self._norms:
            self._norms[id(root)] = (root, Norm(coded.layout, root))
        _, norm = self._norms[id(root)]
        return np.sqrt(coded.squares(norm))

    @cached_property
    def _norms(self) -> dict[int, tuple[Floats, Norm]]:
        """A cache by the id of a root. Each entry keeps its root alive, so that the id stays its own."""
        return {}

    def mean(
        self, coded: Floats | CodedRows, levels: Sequence[Positions] = (), confidence: float | None = None
    ) -> Estimates:
        """The expected target of coded cases, at their absorbed `levels` or else at the average effect."""
        if self._offsets is None:
            return self._within_bounds(self._estimate(coded, self.solution.target_shift, confidence))
        cases = self._offsets.of_cases(coded, levels)
        means = self.estimate(cases.coded, self.solution.target_shift + cases.offset, confidence)
        # The effects' own error is known only under classical errors.
        offset_se = np.nan if self.covariance.robust else self.sigma * np.sqrt(cases.leverage)
        means = inference.with_errors(means, np.hypot(means.se, offset_se), confidence or self.options.confidence)
        return self._within_bounds(means)

    @cached_property
    def _offsets(self) -> AbsorbedOffsets | None:
        absorbed = self.design.absorbed
        return None if absorbed is None else AbsorbedOffsets(absorbed, self.design, self.solution)

    def confounded_with_offset(self, weights: Floats) -> Flags:
        """Which combinations of the encoded columns cannot be estimated only because the absorbed effects confound
        them.
        """
        return np.zeros(len(weights), dtype=bool) if self._offsets is None else self._offsets.confounded(weights)

    @property
    def offset_sentence(self) -> str:
        """A sentence on where the absorbed effects stand in a made-up case; '' for a model without any."""
        if self.design.absorbed is None:
            return ""
        names = text.listing(map(self.labels.name, self.design.absorbed.columns))
        among = ", over the levels that go with these inputs" if self._offsets and self._offsets.matching else ""
        return f"The effects of {names} are at their average{among}."

    def _within_bounds(self, means: Estimates) -> Estimates:
        """Clip the means to the target's bounds, and move each interval by as much as its mean."""
        if self.design.bounds is None:
            return means
        clipped = means.estimate.clip(*self.design.fitted_bounds)
        change = clipped - means.estimate
        low = np.maximum(means.low + change, self.design.fitted_floor)
        return means._replace(estimate=clipped, low=low, high=means.high + change)

    def offset_leverage(self, levels: Sequence[Positions] = ()) -> Floats | float:
        """What the offset adds to the leverage of cases at these levels, or without any at the average offset."""
        return 0.0 if self._offsets is None else self._offsets.leverage(levels)

    def wald(self, weights: Floats, offset: Floats | float = 0.0) -> inference.FTest:
        """The joint test that all these combinations are zero."""
        combine = partial(np.matmul, weights[:, : len(self.columns)])
        return inference.wald(combine, offset, self.solution, self.covariance)

    def p_of(self, test: inference.FTest) -> float:
        """The p-value of an F test, under this model's degrees of freedom."""
        return math.exp(f_log_p(test.f, test.df, self.covariance.df))

    @cached_property
    def _coefficients(self) -> Estimates:
        solution = self.solution
        offset = solution.unshift(np.zeros(len(self.columns)), solution.target_shift)
        estimates = inference.estimate(solution.unshift, offset, solution, self.covariance, self.options.confidence)
        if solution.flat.any():
            errors = np.where(solution.flat, np.nan, estimates.se)
            estimates = inference.with_errors(estimates, errors, self.options.confidence)
        return inference.at_the_limit(estimates, solution.unshift, solution)

    @property
    def is_additive(self) -> bool:
        """Whether terms add up in the target's own units, with no link or curved transform between the two."""
        return self.target.function.linear and self.family.name == "linear"

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The table of coefficients by name, with the columns estimate, se, t, p, low and high.

        A logistic model's t is its z, and it also has odds_ratio, odds_low and odds_high.
        """
        values = np.array([getattr(self._coefficients, figure) for figure in _COEFFICIENT_COLUMNS])
        names = pd.Index([column.name for column in self.columns], name="name")
        if not suits_family("odds_ratios", self.family.name):
            return pd.DataFrame(values.T, index=names, columns=_COEFFICIENT_COLUMNS)
        with np.errstate(over="ignore"):
            ratios = np.exp(values[_COEFFICIENT_COLUMNS.isin(["estimate", "low", "high"])])
        return pd.DataFrame(np.vstack([values, ratios]).T, index=names, columns=_COLUMNS_WITH_ODDS)

    @cached_property
    def withheld(self) -> dict[str, str]:
        """The reason for each coefficient that has no error, test or interval: under robust errors, or separation."""
        columns = compress(self.columns, self._coefficients.withheld)
        unsupported = dict.fromkeys((column.name for column in columns), self.covariance.why_unsupported)
        return dict.fromkeys(self.all_but_separated, inference.FLAT_REASON) | unsupported

    @property
    def all_but_separated(self) -> list[str]:
        """The coefficients of a logistic fit that are finite, but rest on rows that nearly all have one outcome."""
        flags = self.solution.flat & ~self._coefficients.withheld
        return [column.name for column in compress(self.columns, flags)]

    @cached_property
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients; NaN for those that are withheld."""
        root = self.solution.unshift(self.covariance.root)
        names = self.coefficients.index
        root[self._coefficients.withheld | self.solution.flat] = np.nan
        return pd.DataFrame(root @ root.T, index=names, columns=names)

    def moments(self, variable: Variable) -> tuple[float, float]:
        """The mean and standard deviation of a number, or of the target, over the rows in use and under any weights."""
        return variable_moments(variable, self.design, self.factor)

    def input_moments(self, column: str) -> tuple[float, float]:
        """The unweighted mean and standard deviation of a column of numbers or dates, in its own units."""
        return input_moments(column, self.design, self.factor)

    @cached_property
    def formula(self) -> str:
        """The model as a formula, which gives the same fit when it is typed again."""
        return formula_for(self.design, self.candidates, self.choices, self.asked)

    @cached_property
    def interacting(self) -> set[str]:
        """The terms that are part of an interaction that is on. No one coefficient speaks for such a term."""
        return self.candidates.interacting(self.asked)

    def drop_test(self, terms: Collection[str] | None = None) -> inference.FTest:
        """The Wald test of dropping these terms together; by default, the overall test of all the terms."""
        if terms is None:
            return inference.overall_test(self.solution, self.covariance, self.design)
        return inference.drop_test(terms, self.solution, self.covariance)

    def term_test(self, name: str) -> inference.FTest:
        """The Type II test of one term: after all others, ignoring the interactions that contain it."""
        return inference.term_test(name, self.solution, self.covariance, self.candidates, self.design)

    @cached_property
    @one_blas_thread()
    def term_tests(self) -> pd.DataFrame:
        """The Type II tests by term: df, f, p, log_p, gvif, and `withheld`, the reason for a test that is not given."""
        table = inference.tests_table({name: self.term_test(name) for name in self.terms}, self.covariance.df)
        table.insert(4, "gvif", np.array([inflation.gvif(name, self.solution) for name in self.terms], dtype=float))
        return table

    @cached_property
    def fit(self) -> FitStatistics:
        """The family's figures of fit, such as R² and AIC, and the overall test."""
        null_loss = self.rss + self.solution.explained
        within_loss = math.nan
        if absorbed := self.design.absorbed:
            within_loss = null_loss
            null_loss = float(absorbed.totals[-1]) ** 2
        overall = self.drop_test()
        totals = FitTotals(
            n=self.n,
            df_residual=self.df_residual,
            loss=self.rss,
            null_loss=null_loss,
            within_loss=within_loss,
            centred=self.centred,
            exact=self.exact,
            sigma=self.sigma,
            log_weights=self.factor.log_weights,
            df_model=overall.df,
            f=overall.f,
            p=self.p_of(overall),
        )
        return self.family.statistics(totals)
