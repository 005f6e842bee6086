"""The options of `regress fit`, in the groups that its help shows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from cyclopts import Parameter

from mlr_app.cli.options import Flag, Groups, Several, given
from mlr_core.base.errors import ChoiceError


@dataclass(frozen=True, kw_only=True)
class _Terms:
    target: str | None = None
    """The column to explain."""
    terms: Several = None
    """The candidate terms; by default every usable column."""
    formula: str | None = None
    """Target and terms at once, such as `y ~ a + log(b) + I(a^2) + a * c - 1`. Names with spaces go in backticks."""
    block: Groups = None
    """Terms that enter together in a hierarchical regression. Give it once for each step, in order."""
    recipe: Path | None = None
    """A saved model whose analysis to run again on this data, in place of the options that made it."""


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class FittingOptions:
    """The options for fitting that `fit` and `compare` share."""

    family: Literal["auto", "linear", "logistic"] | None = None
    """By default a target of two levels, or of 0 and 1, is fitted by logistic regression, and any other as a line."""
    event: str | None = None
    """The level of the target whose probability is predicted; by default 1, true or yes, or else the rarer of two."""
    reference: Several = None
    """COLUMN=LEVEL: the level that a category's others are compared with."""
    merge_below: int | None = None
    """In every category, pool the levels that have fewer rows than this."""
    test_size: float | None = None
    """The share of rows to hold out for testing, such as 0.2."""
    seed: int | None = None
    """For the split, folds and resamples; 0 unless given."""
    weights: str | None = None
    """A column of precision weights; for a yes/no target, of how many cases each row stands for."""
    se: Literal["classical", "hc0", "hc1", "hc2", "hc3", "cluster", "hac"] | None = None
    """The kind of standard errors; classical unless given."""
    cluster: Several = None
    """The column that names each row's cluster, or two for two-way clusters."""
    absorb: Several = None
    """Categories whose effects are taken out rather than estimated, such as firm and year."""
    order: str | None = None
    """The column that puts the rows in time order, or none. By default the dates of a series do."""
    series: str | None = None
    """The column that tells several series apart, such as the store."""
    serial: Literal["ar1", "level"] | None = None
    """Errors that fade from period to period (ar1), or that move the level for good (level)."""
    lags: int | None = None
    """For hac (Newey–West) errors."""
    confidence: float | None = None
    """The level of the intervals; 0.95 unless given."""
    interval: Literal["auto", "classical", "calibrated"] | None = None
    """For one new case: R's, or one calibrated on leave-one-out errors. By default the checks decide."""
    solver: Literal["exact", "gradient"] | None = None
    """Exact least squares (the default), or gradient descent."""


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class ModelOptions(FittingOptions, _Terms):
    """The options that say which model to fit, and how."""

    def for_study(self) -> dict[str, Any]:
        """Return the keyword arguments for `Study`."""
        if self.lags is not None and self.se != "hac":
            raise ChoiceError("--lags belongs to Newey–West errors; add --se hac, or leave it out.")
        handled_elsewhere = {"reference": None, "recipe": None, "merge_below": None, "block": None}
        return given(blocks=self.block, **(vars(self) | handled_elsewhere))


@Parameter(name="*", group="Selection")
@dataclass(frozen=True, kw_only=True)
class SelectionOptions:
    """The options for choosing terms and validating the choice."""

    select: Literal["all", "backward", "forward", "bidirectional", "best", "lasso", "auto"] | None = None
    """How to choose among the candidates; by default they all go in. auto also adds curves and interactions."""
    criterion: Literal["p", "aic", "bic", "adj-r2", "cp"] | None = None
    """What the search goes by: p for the stepwise methods and bic for best, unless given."""
    alpha: float | None = None
    """The p-value above which a term leaves; 0.05 unless given."""
    alpha_enter: float | None = None
    """The p-value below which a term enters; the same as alpha unless given."""
    keep: Several = None
    """Terms that must stay."""
    each_dummy: Flag = False
    """Test and select each dummy on its own, not a category as a whole."""
    seconds: float | None = None
    """The time budget of best and auto; 30 unless given."""
    validate: Flag = False
    """Cross-validate the whole procedure, and show how stable its choice is."""

    def for_search(self) -> dict[str, Any]:
        """Return the keyword arguments for `Study.select`. They are refused without `--select`."""
        options = given(criterion=self.criterion, alpha_enter=self.alpha_enter, keep=self.keep, seconds=self.seconds)
        if options and self.select is None:
            flag = next(iter(options)).replace("_", "-")
            raise ChoiceError(f"--{flag} steers a search; add --select with a method, or leave it out.")
        return options | given(alpha=self.alpha)
