"""What each kind of model supports: the one table behind every such refusal.

A feature can be ruled out in three ways: it needs rows that are not at hand (`NEEDS`), the model has a trait that it
does not work with (`RULED_OUT`), or it has no meaning for the model's family (`RULED_OUT_BY_FAMILY`). Ask with the
model or study itself, as in `why_not("lasso", study)`.

Whatever is not listed comes from the factor, so it works for every model, block by block and from a model file.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import pandas as pd

from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Preparing
from mlr_core.reading import Source, Table

Feature = Literal[
    "robust_errors",
    "hc3_by_default",
    "newey_west",
    "residuals",
    "checks",
    "residual_shape",
    "lack_of_fit",
    "box_cox",
    "calibration",
    "lasso",
    "grouped_lasso",
    "added_variable_tests",
    "validation",
    "folds_from_factors",
    "confirmation",
    "sensitivity",
    "exploring",
    "mediation",
    "advice",
    "ledger",
    "cleaned_table",
    "script",
    "calculator",
    "equation",
    "test_share",
    "median_fill",
    "fences",
    "copies",
    "absorbing",
    "pair_search",
    "counts_from_factor",
    "gap",
    "time_terms",
    "serial_errors",
    "forecast",
    "back_test",
    "resampling",
    "iterating",
    "sums_of_squares",
    "case_interval",
    "best_subsets",
    "target_transform",
    "gradient_descent",
    "all_candidates",
    "series_advice",
    "cut_off",
    "plane",
    "odds_ratios",
    "roc_curve",
    "standardised_target",
    "percent_misses",
]
Trait = Literal[
    "absorbed effects",
    "several absorbed columns",
    "weights",
    "serial errors",
    "lags or carry-over",
    "a target of words",
]
"""What sets a model apart from ordinary least squares, in the words that a refusal uses."""
FamilyName = Literal["linear", "logistic"]


class Need(NamedTuple):
    """What a feature needs of the rows."""

    what: str
    """The feature as the subject of a sentence."""
    rows: Literal["in memory", "in blocks", "none"] = "in memory"
    """All the rows at once, a pass over them block by block, or no rows."""
    instead: str = "use a sample that fits in memory"
    """The way out where the rows are not in memory."""


NEEDS: dict[Feature, Need] = {
    "robust_errors": Need("A robust standard error", "in blocks"),
    "hc3_by_default": Need("Choosing HC3 by default", "in blocks"),
    "newey_west": Need("Newey–West"),
    "residuals": Need("Looking at residuals"),
    "checks": Need("Checking the residuals"),
    "residual_shape": Need("Judging this from the residuals", "none"),
    "lack_of_fit": Need("The test of lack of fit"),
    "box_cox": Need("The Box–Cox profile"),
    "calibration": Need("A calibrated interval"),
    "lasso": Need("The lasso", "in blocks"),
    "grouped_lasso": Need("The lasso with clusters or a time order"),
    "added_variable_tests": Need("Testing the terms that are off in one pass"),
    "validation": Need("Validation"),
    "folds_from_factors": Need("Merging the factors of folds"),
    "confirmation": Need("Confirmation"),
    "sensitivity": Need("The sensitivity table"),
    "exploring": Need("Exploring the data"),
    "mediation": Need("Mediation"),
    "advice": Need("Looking for better terms"),
    "ledger": Need("The row ledger"),
    "cleaned_table": Need("Writing the table"),
    "script": Need("A script"),
    "calculator": Need("The calculator", "none"),
    "equation": Need("Exporting the equation", "none"),
    "test_share": Need("Drawing a test share", instead="fit on all rows, and score a separate file"),
    "median_fill": Need("Filling with a median or the most frequent value", instead="fill with the mean instead"),
    "fences": Need("Finding quartiles for IQR fences", instead="keep the outliers, or exclude rows by number"),
    "copies": Need("Finding copies of rows", instead="keep them, or take them out of the file"),
    "absorbing": Need("Absorbing effects"),
    "pair_search": Need("Searching the rows for pairs that decide a term", "in blocks"),
    "counts_from_factor": Need("Counting the ones of a column without its rows", "none"),
    "gap": Need("Splitting a gap", "none"),
    "time_terms": Need("A term in time"),
    "serial_errors": Need("Fitting serial errors"),
    "forecast": Need("A forecast", "none"),
    "series_advice": Need("Looking for terms in time"),
    "back_test": Need("A back-test"),
    "resampling": Need("Drawing the rows again at random"),
    "iterating": Need("Fitting other terms of a logistic model", "in blocks"),
    "sums_of_squares": Need("Dividing up the sum of squares", "none"),
    "case_interval": Need("The prediction interval", "none"),
    "best_subsets": Need("Trying all possible models", "none"),
    "target_transform": Need("A transform of the target", "none"),
    "gradient_descent": Need("Gradient descent", "none"),
    "cut_off": Need("A cut-off"),
    "plane": Need("The regression plane", "none"),
    "odds_ratios": Need("An odds ratio", "none"),
    "roc_curve": Need("The ROC curve", "none"),
    "standardised_target": Need("Standardising the target", "none"),
    "percent_misses": Need("A miss in percent", "none"),
    "all_candidates": Need("Switching terms without the data", "none"),
}

_NEW_LEVELS = "rows that are left out may be of levels with no effect; see the prediction error instead"
_AS_NUMBERS = "compute a column of 0 and 1 from it, and take that as the target"
_OTHER_SEARCH = "use a stepwise search or best subsets"
RULED_OUT: dict[Trait, dict[Feature, str]] = {
    "absorbed effects": {
        "residual_shape": "taking the effects out bends and links them",
        "box_cox": "each power of the target would have effects of its own",
        "lasso": _OTHER_SEARCH,
        "grouped_lasso": _OTHER_SEARCH,
        "added_variable_tests": "refit with each term instead",
        "validation": _NEW_LEVELS,
        "folds_from_factors": "each fold has effects of its own",
        "confirmation": _NEW_LEVELS,
        "test_share": _NEW_LEVELS,
        "advice": "use those columns as categories instead",
        "mediation": "use those columns as categories instead",
        "calculator": "predict in the app, or with the model file",
        "pair_search": "they hide a pair's dummy",
        "counts_from_factor": "the factor holds only what they leave",
        "serial_errors": "use those columns as categories instead",
        "series_advice": "use those columns as categories instead",
    },
    "several absorbed columns": {
        "hc3_by_default": "their leverages are exact only if they are nested, so use HC1",
    },
    "weights": {"serial_errors": "leave the weights out, or use Newey–West errors"},
    "serial errors": {
        "box_cox": "each power of the target would have a rate of its own",
        "calibration": "a forecast has intervals that allow for them",
        "lasso": _OTHER_SEARCH,
        "grouped_lasso": _OTHER_SEARCH,
        "folds_from_factors": "each fold has a rate of its own",
        "confirmation": "see the back-test instead",
        "lack_of_fit": "their filter gives rows with the same inputs different fitted values",
        "gap": "their filter hides the groups' means",
        "script": "leave them out, or use Newey–West errors",
        "mediation": "leave them out, and its bootstrap draws whole runs of rows instead",
        "resampling": "it would break the runs that they describe",
        "pair_search": "their filter spreads each row over many",
        "counts_from_factor": "the factor holds only what their filter leaves",
    },
    "lags or carry-over": {
        "calculator": "it has one case and no earlier periods, so make a forecast instead",
        "equation": "it sees one row and no earlier periods, so forecast with the model file instead",
    },
    "a target of words": {"forecast": _AS_NUMBERS, "back_test": _AS_NUMBERS, "series_advice": _AS_NUMBERS},
}
"""For each trait, the features that it rules out, each with the reason or the way out."""

_STEPWISE = "use a stepwise search or the automatic one"
_YES_OR_NO = "one case is simply yes or no, so read its predicted probability"
_PROBABILITIES = "it needs the probabilities of a yes/no target"
_OWN_FIT = "each set of rows and terms needs a fit of its own"
RULED_OUT_BY_FAMILY: dict[FamilyName, dict[Feature, str]] = {
    "linear": {"cut_off": _PROBABILITIES, "roc_curve": _PROBABILITIES, "odds_ratios": _PROBABILITIES},
    "logistic": {
        "absorbing": "use those columns as categories, or fit a linear model",
        "plane": "its probabilities lie on no plane, so see the contour instead",
        "residual_shape": "a yes/no target has only two residuals at each prediction",
        "box_cox": "a yes/no target has no other scale",
        "target_transform": "a yes/no target has no other scale",
        "standardised_target": "its coefficients stay in log-odds",
        "percent_misses": _YES_OR_NO,
        "case_interval": _YES_OR_NO,
        "calibration": _YES_OR_NO,
        "lasso": _STEPWISE,
        "grouped_lasso": _STEPWISE,
        "best_subsets": _STEPWISE,
        "lack_of_fit": "a yes/no target has no pure error",
        "sums_of_squares": "go by the deviance, AIC or BIC",
        "gradient_descent": "it is fitted by Newton's method, so leave the solver as it is",
        "added_variable_tests": _OWN_FIT,
        "folds_from_factors": _OWN_FIT,
        "all_candidates": "each set of terms needs the rows, so save the model alone or keep the project",
        "serial_errors": "use Newey–West errors, or fit a linear model",
        "forecast": "predict the later rows instead",
        "back_test": "see the prediction error, which goes forward in time",
        "series_advice": "add a trend, a season or a lag yourself",
        "mediation": "its paths are products of least-squares slopes, so fit a linear model for that",
        "gap": "probabilities do not add up input by input, so fit a linear model for that",
    },
}
"""The same for each family."""


@dataclass(frozen=True, eq=False)
class ModelKind:
    """The facts about a model that decide what it supports."""

    source: Source | None
    """None for a model that was opened without its data."""
    choices: Preparing
    family: FamilyName = "linear"
    looks_back: bool = False
    """Whether a term that is on reads earlier periods."""

    @property
    def model_kind(self) -> "ModelKind":
        """The kind itself, so that it can be asked about before there is a model."""
        return self

    @property
    def _target_kind(self) -> str | None:
        return None if self.source is None else self.source.kinds.get(self.choices.target or "")

    @property
    def traits(self) -> list[Trait]:
        """The model's traits. Ordinary least squares has none."""
        has: dict[Trait, bool] = {
            "absorbed effects": len(self.choices.absorb) > 0,
            "several absorbed columns": len(self.choices.absorb) > 1,
            "weights": self.choices.weights is not None,
            "serial errors": self.choices.serial is not None,
            "lags or carry-over": self.looks_back,
            "a target of words": self._target_kind in ("category", "text"),
        }
        return [trait for trait, applies in has.items() if applies]


class Subject(Protocol):
    """Anything that can be asked about: a model, a study, or a stage on the way from one to the other."""

    @property
    def model_kind(self) -> ModelKind: ...


def why_not(feature: Feature, subject: Subject) -> str:
    """A sentence on why this model or study does not support the feature; '' if it does."""
    kind = subject.model_kind
    if reason := RULED_OUT_BY_FAMILY[kind.family].get(feature):
        return f"{NEEDS[feature].what} does not work with a {kind.family} model; {reason}."
    for trait in kind.traits:
        if reason := RULED_OUT[trait].get(feature):
            return f"{NEEDS[feature].what} does not work with {trait}; {reason}."
    return _why_rows_are_lacking(feature, kind.source)


def supports(feature: Feature, subject: Subject) -> bool:
    """Whether this model or study supports the feature."""
    return not why_not(feature, subject)


def suits_family(feature: Feature, family: FamilyName) -> bool:
    """Whether the feature has a meaning for this family, whatever the model's traits and rows."""
    return feature not in RULED_OUT_BY_FAMILY[family]


def require(feature: Feature, subject: Subject) -> None:
    """Raise a `ChoiceError` with the reason unless this model or study supports the feature."""
    if reason := why_not(feature, subject):
        raise ChoiceError(reason)


def frame_for(feature: Feature, source: Source | None) -> pd.DataFrame:
    """All the rows of a source, or a refusal that names the feature. It checks the data alone; see `require`."""
    if reason := _why_rows_are_lacking(feature, source):
        raise ChoiceError(reason)
    assert isinstance(source, Table)
    return source.frame


def _why_rows_are_lacking(feature: Feature, source: Source | None) -> str:
    need = NEEDS[feature]
    if need.rows == "none":
        return ""
    if source is None:
        return f"{need.what} needs the rows, and this model was opened without them; open its data too."
    if need.rows == "in memory" and not isinstance(source, Table):
        return f"{need.what} needs every row in memory at once, and this data is read block by block; {need.instead}."
    return ""
