"""One simulated data set for each assumption, with a slider that takes it from holding to broken."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.model.checks import CheckName

ROWS = 150
SLOPE = 2.0
_ERROR_SD = 3.0
_SEED = 0


@dataclass(frozen=True)
class Exhibit:
    """One assumption, a way to simulate data that breaks it by degrees, and what the breach costs."""

    assumption: str
    slider: str
    """What moving the slider does."""
    columns: Callable[[Floats, Floats, float], dict[str, Floats]]
    """The data, from x, standard normal errors and the amount."""
    cost: Callable[[Study], str]
    """What the breach does to the conclusions, measured on that data."""


def _true_line(x: Floats) -> Floats:
    return 10 + SLOPE * x


def _curved_data(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    return {"x": x, "y": _true_line(x) + 0.8 * amount * ((x - 5) ** 2 - 8) + _ERROR_SD * errors}


def _heteroscedastic_data(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    return {"x": x, "y": _true_line(x) + _ERROR_SD * errors * np.exp(0.28 * amount * (x - 6))}


def _skewed_data(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    skewed = errors * special.exprel(1.1 * amount * errors)
    return {"x": x, "y": _true_line(x) + _ERROR_SD * (skewed - skewed.mean()) / skewed.std() * errors.std()}


def _autocorrelated_data(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    autocorrelation = 0.92 * amount
    carried = accumulate(errors, lambda last, new: autocorrelation * last + np.sqrt(1 - autocorrelation**2) * new)
    return {"x": x, "y": _true_line(x) + _ERROR_SD * np.fromiter(carried, dtype=float)}


def _collinear_data(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    independent_share = 0.12**amount
    independent = np.random.default_rng(_SEED + 1).permutation(x)
    other = 5 + np.sqrt(1 - independent_share**2) * (x - 5) + independent_share * (independent - 5)
    return {"x": x, "other": other, "y": _true_line(x) + other + _ERROR_SD * errors}


def _data_with_outlier(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    y = _true_line(x) + _ERROR_SD * errors
    y[-1] = _true_line(x)[-1] - 40 * amount
    x = x.copy()
    x[-1] = 10 + 12 * amount
    return {"x": x, "y": y}


def _bias_sentence(study: Study) -> str:
    left, middle, right = np.array_split(study.model.rows.residuals, 3)
    at_ends = text.fixed(np.concatenate([left, right]).mean(), 1, signed=True)
    in_middle = text.fixed(middle.mean(), 1, signed=True)
    return (
        f"On average the line misses by {at_ends} at the two ends and "
        f"by {in_middle} in the middle. Both should be near zero."
    )


def _sides_of_interval(study: Study) -> Floats:
    """For each row, 1 if it lies above its 95% prediction interval, −1 if below, and 0 if inside."""
    bounds = study.model.predict(study.table)
    actual = study.model.rows.actual
    return np.select([actual > bounds.high, actual < bounds.low], [1.0, -1.0])


def _coverage_sentence(study: Study) -> str:
    left_third, _, right_third = np.array_split(_sides_of_interval(study), 3)
    left = text.percent(float(np.mean(left_third == 0)))
    right = text.percent(float(np.mean(right_third == 0)))
    return f"The classical 95% band holds {left} of the left third of the points and {right} of the right third."


def _tails_sentence(study: Study) -> str:
    outside = _sides_of_interval(study)
    return (
        f"The classical 95% prediction band has {text.count(int((outside > 0).sum()), 'point')} above it and "
        f"{(outside < 0).sum()} below. With normal errors it would have about {round(0.025 * ROWS)} on each side."
    )


def _standard_error_sentence(study: Study) -> str:
    newey_west = study.with_recipe(study.recipe.with_modelling(se="hac", lags=15))
    usual = text.fixed(study.model.coefficients.se["x"], 2)
    robust = text.fixed(newey_west.model.coefficients.se["x"], 2)
    return f"The usual standard error of the slope is {usual}. Allowing for linked rows (Newey–West), it is {robust}."


def _wide_interval_sentence(study: Study) -> str:
    low, high = (text.fixed(study.model.coefficients[end]["x"], 1) for end in ("low", "high"))
    return (
        f"The true slope of x is {text.number(SLOPE)}. The data can place it between {low} and {high} "
        f"(95% interval), although R² is {text.fixed(study.model.fit.r2, 2)}."
    )


def _influence_sentence(study: Study) -> str:
    without = Study(study.table, "y", exclude_rows=[ROWS])
    slope_with = text.fixed(study.model.coefficients.estimate["x"], 2)
    slope_without = text.fixed(without.model.coefficients.estimate["x"], 2)
    return f"The slope is {slope_with} with that one row, and {slope_without} from the other {ROWS - 1} rows."


EXHIBITS: dict[CheckName, Exhibit] = {
    "linearity": Exhibit("the average of y follows a straight line.", "Bend the line", _curved_data, _bias_sentence),
    "equal_variance": Exhibit(
        "the points scatter equally all along the line.", "Widen the cone", _heteroscedastic_data, _coverage_sentence
    ),
    "normality": Exhibit("the errors follow a bell curve.", "Stretch one tail", _skewed_data, _tails_sentence),
    "independence": Exhibit(
        "one error says nothing of the next.",
        "Link each row to the last",
        _autocorrelated_data,
        _standard_error_sentence,
    ),
    "collinearity": Exhibit(
        "no predictor repeats another.", "Make one predictor copy the other", _collinear_data, _wide_interval_sentence
    ),
    "outliers": Exhibit(
        "no single row steers the fit.", "Drag one point away", _data_with_outlier, _influence_sentence
    ),
}


@lru_cache(maxsize=64)
def exhibit_study(name: CheckName, amount: float) -> Study:
    """A study of one exhibit's data. `amount` runs from 0, where the assumption holds, to 1.

    The random draws are the same at every amount.
    """
    errors = np.random.default_rng(_SEED).normal(size=ROWS)
    # Squared, so that the slider spends longer where the verdict is in doubt.
    frame = pd.DataFrame(EXHIBITS[name].columns(np.linspace(0, 10, ROWS), errors, amount**2))
    # The lessons show how the classical interval fails, which a calibrated one would hide.
    return Study(frame, "y", interval="classical")
