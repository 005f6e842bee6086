"""The family of a model: what kind of target it has, and all that follows from that.

There are two: linear (Gaussian) and logistic (binomial with the logit link). A transformed target, such as log(y), is a
linear model of the transformed values, so the transform is no part of the family.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar, cast

import numpy as np
from scipy import special

from mlr_core.base.public import Shown
from mlr_core.base.values import Flags, Floats
from mlr_core.data.capabilities import FamilyName
from mlr_core.model.fitting.family_words import FamilyWords, LogisticWords

CheckName = Literal[
    "linearity", "equal_variance", "normality", "independence", "collinearity", "outliers", "calibration", "events"
]
Figures = TypeVar("Figures")
"""One number, or an array or a series of them."""
LEAST_PROBABILITY = 1e-6
"""In the log loss, what happened counts as at least this likely, so that one sure miss is not infinitely bad."""
_CERTAIN_LOG_ODDS = 50.0
"""Lower log-odds than minus this give a probability of exactly 0."""


@dataclass(frozen=True, repr=False)
class FitStatistics(Shown):
    """The figures of fit, from `Model.fit`. NaN stands for one that does not exist.

    Attributes
    ----------
    r2, adj_r2, sigma : float
        R², adjusted R² and the residual standard deviation. Without an intercept R² is uncentred.
    f, p, df_model, df_residual : float
        The overall test of the terms.
    aic, bic : float
        The information criteria, as R counts them.
    within_r2 : float
        The R² of what absorbed effects leave. The other figures count those effects, but F tests only the terms.
    deviance, null_deviance, pseudo_r2 : float
        For a logistic model. McFadden's R² is the share of the null deviance that the terms remove.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> round(model.fit.adj_r2, 3), model.fit.df_residual
    (0.918, 46)
    """

    _public = "r2 adj_r2 within_r2 sigma f p aic bic df_model df_residual deviance null_deviance pseudo_r2"

    r2: float
    adj_r2: float
    sigma: float
    f: float
    p: float
    aic: float
    bic: float
    df_model: int
    df_residual: int
    within_r2: float
    deviance: float = math.nan
    null_deviance: float = math.nan
    pseudo_r2: float = math.nan


class FitTotals(NamedTuple):
    """What the figures of fit are worked out from. A loss here is a weighted sum over the rows in use."""

    n: int
    df_residual: int
    loss: float
    """The loss that the model leaves."""
    null_loss: float
    """The loss of predicting the mean, or zero if the model is not centred."""
    within_loss: float
    """The loss that the absorbed effects alone leave; NaN without any."""
    centred: bool
    exact: bool
    sigma: float
    log_weights: float
    """The sum of the logarithms of the rows' weights."""
    df_model: int
    f: float
    p: float
    """With `df_model` and `f`, the overall test of the terms."""


class Family(ABC):
    """A kind of target: its range, its link to the linear predictor, its loss, its figures of fit and its checks."""

    name: FamilyName
    """The name by which `capabilities` knows it."""
    target_range: tuple[float, float]
    """The lowest and the highest value that the target can have."""
    checks: tuple[CheckName, ...]
    """The checks on the report card, in their order there."""
    title: str
    """The method's name at the head of a table."""
    symbol: str
    """The symbol of one coefficient's test."""
    joint_symbol: str
    """The symbol of the test of several at once."""
    measure: str
    """What sentences call the `PredictionError.figure` of its models."""
    measure_label: str
    """What tables and labels call it."""
    measure_field: str
    """Its key in JSON."""
    accuracy_fields: tuple[str, ...]
    """The figures that sum up a scored file, as a `Tally` names them."""
    words: FamilyWords
    """What sentences, tables and charts call its other parts."""
    parsimony: float = 1.0
    """What the automatic search multiplies its charge for a term's complexity by."""
    inverse_equation: str = "x"
    """`inverse_link` in the operations of an exported equation."""
    gives_probabilities: bool = False
    """Whether a prediction is the probability of an event, and a coefficient the logarithm of an odds ratio."""

    def joint_statistic(self, f: Figures, df: Any) -> Figures:
        """The statistic that goes by `joint_symbol`, from a test's F and its degrees of freedom."""
        return f

    def in_range(self, target: Floats) -> Flags:
        """Which of these values the target can have. A blank or an infinity is not among them."""
        low, high = self.target_range
        return np.asarray(np.isfinite(target) & (low <= target) & (target <= high))

    @abstractmethod
    def link(self, mean: Floats) -> Floats:
        """The linear predictor at which the target has this mean."""

    @abstractmethod
    def inverse_link(self, linear_predictor: Floats) -> Floats:
        """The mean of the target at this linear predictor."""

    @abstractmethod
    def loss(self, actual: Floats, predicted: Floats) -> Floats:
        """How badly each prediction misses. The fit minimises the sum, and errors on new rows average it."""

    @abstractmethod
    def statistics(self, totals: FitTotals) -> FitStatistics:
        """The figures of fit."""

    @abstractmethod
    def r2(self, fit: FitStatistics) -> float:
        """The share of the loss without terms that the terms remove."""

    @abstractmethod
    def error_of(self, mean_loss: Floats) -> Floats:
        """The figure that goes by `measure`, from the mean of the `loss`."""

    def __repr__(self) -> str:
        return f"<Family {self.name}>"


class Linear(Family):
    """A target that can be any number, with normal errors about its mean: least squares."""

    name = "linear"
    title = "Linear regression"
    symbol = "t"
    joint_symbol = "F"
    measure = "typical miss"
    measure_label = "RMSE"
    measure_field = "rmse"
    accuracy_fields = ("r2", "rmse", "mae", "coverage")
    words = FamilyWords()
    target_range = (-math.inf, math.inf)
    checks = ("linearity", "equal_variance", "normality", "independence", "collinearity", "outliers")

    def link(self, mean: Floats) -> Floats:
        return mean

    def inverse_link(self, linear_predictor: Floats) -> Floats:
        return linear_predictor

    def loss(self, actual: Floats, predicted: Floats) -> Floats:
        return np.asarray(np.square(actual - predicted))

    def r2(self, fit: FitStatistics) -> float:
        return fit.r2

    def error_of(self, mean_loss: Floats) -> Floats:
        return np.sqrt(mean_loss)

    def statistics(self, totals: FitTotals) -> FitStatistics:
        n = totals.n
        rss = totals.loss
        df_residual = totals.df_residual
        unexplained = rss / totals.null_loss
        df_total = n - 1 if totals.centred else n
        parameters = n - df_residual + 1  # the coefficients, and σ
        deviance = math.nan
        if not totals.exact:
            deviance = n * (math.log(2 * math.pi * rss / n) + 1) - totals.log_weights
        return FitStatistics(
            r2=1 - unexplained,
            adj_r2=1 - unexplained * df_total / df_residual,
            sigma=totals.sigma,
            f=totals.f,
            p=totals.p,
            aic=deviance + 2 * parameters,
            bic=deviance + math.log(n) * parameters,
            df_model=totals.df_model,
            df_residual=df_residual,
            within_r2=1 - rss / totals.within_loss,
        )


class Logistic(Family):
    """A target that is 1 for an event and 0 otherwise, whose log-odds are linear in the terms."""

    name = "logistic"
    title = "Logistic regression"
    symbol = "z"
    joint_symbol = "χ²"
    measure = "log loss"
    measure_label = "Log loss"
    measure_field = "log_loss"
    accuracy_fields = ("log_loss", "auc", "brier")
    words = LogisticWords()
    parsimony = 0.1  # a yes or a no says less than a number, so a term that is worth reading gains less on each row
    inverse_equation = f"if_less(x, -{_CERTAIN_LOG_ODDS}, 0, 1 / (1 + exp(-min(x, {_CERTAIN_LOG_ODDS}))))"
    gives_probabilities = True
    target_range = (0.0, 1.0)
    checks = ("linearity", "calibration", "events", "independence", "collinearity", "outliers")

    def joint_statistic(self, f: Figures, df: Any) -> Figures:
        return cast(Figures, f * df)

    def link(self, mean: Floats) -> Floats:
        return np.asarray(special.logit(mean))

    def inverse_link(self, linear_predictor: Floats) -> Floats:
        return np.where(linear_predictor < -_CERTAIN_LOG_ODDS, 0.0, special.expit(linear_predictor))

    def loss(self, actual: Floats, predicted: Floats) -> Floats:
        of_outcome = np.where(actual == 1, predicted, 1 - predicted)
        return np.asarray(-np.log(np.maximum(of_outcome, LEAST_PROBABILITY)))

    def r2(self, fit: FitStatistics) -> float:
        return fit.pseudo_r2

    def error_of(self, mean_loss: Floats) -> Floats:
        return mean_loss

    def statistics(self, totals: FitTotals) -> FitStatistics:
        parameters = totals.n - totals.df_residual
        return FitStatistics(
            r2=math.nan,
            adj_r2=math.nan,
            sigma=math.nan,
            f=totals.f,
            p=totals.p,
            aic=totals.loss + 2 * parameters,
            bic=totals.loss + math.log(totals.n) * parameters,
            df_model=totals.df_model,
            df_residual=totals.df_residual,
            within_r2=math.nan,
            deviance=totals.loss,
            null_deviance=totals.null_loss,
            pseudo_r2=1 - totals.loss / totals.null_loss,
        )


LINEAR = Linear()
LOGISTIC = Logistic()
FAMILIES: dict[FamilyName, Family] = {"linear": LINEAR, "logistic": LOGISTIC}
