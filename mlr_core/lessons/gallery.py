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
_NOISE = 3.0
_SEED = 0


@dataclass(frozen=True)
class Exhibit:
    assumption: str
    slider: str
    """What moving the slider does."""
    columns: Callable[[Floats, Floats, float], dict[str, Floats]]
    """The data, from x, standard normal errors and the amount."""
    cost: Callable[[Study], str]
    """What the breach does to the conclusions, measured on that data."""


def _line(x: Floats) -> Floats:
    return 10 + SLOPE * x


def _bent(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    return {"x": x, "y": _line(x) + 0.8 * amount * ((x - 5) ** 2 - 8) + _NOISE * errors}


def _cone(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    return {"x": x, "y": _line(x) + _NOISE * errors * np.exp(0.28 * amount * (x - 6))}


def _skewed(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    skewed = errors * special.exprel(1.1 * amount * errors)
    return {"x": x, "y": _line(x) + _NOISE * (skewed - skewed.mean()) / skewed.std() * errors.std()}


def _linked(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    link = 0.92 * amount
    carried = accumulate(errors, lambda last, new: link * last + np.sqrt(1 - link**2) * new)
    return {"x": x, "y": _line(x) + _NOISE * np.fromiter(carried, dtype=float)}


def _overlapping(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    own_share = 0.12**amount
    own = np.random.default_rng(_SEED + 1).permutation(x)
    other = 5 + np.sqrt(1 - own_share**2) * (x - 5) + own_share * (own - 5)
    return {"x": x, "other": other, "y": _line(x) + other + _NOISE * errors}


def _dragged(x: Floats, errors: Floats, amount: float) -> dict[str, Floats]:
    x, y = x.copy(), _line(x) + _NOISE * errors
    x[-1], y[-1] = 10 + 12 * amount, _line(x)[-1] - 40 * amount
    return {"x": x, "y": y}


def _misses(study: Study) -> str:
    ends, middle = _thirds(study.model.rows.residuals)
    return (
        f"On average the line misses by {text.fixed(np.concatenate(ends).mean(), 1, signed=True)} at the two ends and "
        f"by {text.fixed(middle.mean(), 1, signed=True)} in the middle. Both should be near zero."
    )


def _thirds(values: Floats) -> tuple[tuple[Floats, Floats], Floats]:
    left, middle, right = np.array_split(values, 3)
    return (left, right), middle


def _outside(study: Study) -> Floats:
    """1 for a row above its 95% prediction interval, −1 below it."""
    bounds, actual = study.model.predict(study.table), study.model.rows.actual
    return np.select([actual > bounds.high, actual < bounds.low], [1.0, -1.0])


def _coverage(study: Study) -> str:
    left, right = (text.percent(float(np.mean(side == 0))) for side in _thirds(_outside(study))[0])
    return f"The classical 95% band holds {left} of the left third of the points and {right} of the right third."


def _lopsided(study: Study) -> str:
    outside = _outside(study)
    return (
        f"The classical 95% prediction band has {text.count(int((outside > 0).sum()), 'point')} above it and "
        f"{(outside < 0).sum()} below. With normal errors it would have about {round(0.025 * ROWS)} on each side."
    )


def _overconfidence(study: Study) -> str:
    allowing = study.with_recipe(study.recipe.with_modelling(se="hac", lags=15))
    usual, honest = (text.fixed(each.model.coefficients.se["x"], 2) for each in (study, allowing))
    return f"The usual standard error of the slope is {usual}. Allowing for linked rows (Newey–West), it is {honest}."


def _vagueness(study: Study) -> str:
    low, high = (text.fixed(study.model.coefficients[end]["x"], 1) for end in ("low", "high"))
    return (
        f"The true slope of x is {text.number(SLOPE)}. The data can place it between {low} and {high} "
        f"(95% interval), although R² is {text.fixed(study.model.fit.r2, 2)}."
    )


def _pull(study: Study) -> str:
    without = Study(study.table, "y", exclude_rows=[ROWS])
    slopes = (text.fixed(each.model.coefficients.estimate["x"], 2) for each in (study, without))
    return "The slope is {} with that one row, and {} from the other {} rows.".format(*slopes, ROWS - 1)


EXHIBITS: dict[CheckName, Exhibit] = {
    "linearity": Exhibit("the average of y follows a straight line.", "Bend the line", _bent, _misses),
    "equal_variance": Exhibit("the points scatter equally all along the line.", "Widen the cone", _cone, _coverage),
    "normality": Exhibit("the errors follow a bell curve.", "Stretch one tail", _skewed, _lopsided),
    "independence": Exhibit(
        "one error says nothing of the next.", "Link each row to the last", _linked, _overconfidence
    ),
    "collinearity": Exhibit(
        "no predictor repeats another.", "Make one predictor copy the other", _overlapping, _vagueness
    ),
    "outliers": Exhibit("no single row steers the fit.", "Drag one point away", _dragged, _pull),
}


@lru_cache(maxsize=64)
def exhibit_study(name: CheckName, amount: float) -> Study:
    """`amount` runs from 0, where the assumption holds, to 1. The random draws are the same throughout."""
    errors = np.random.default_rng(_SEED).normal(size=ROWS)
    # Squared, so that the slider spends longer where the verdict is in doubt.
    frame = pd.DataFrame(EXHIBITS[name].columns(np.linspace(0, 10, ROWS), errors, amount**2))
    # The lessons show how the classical interval fails, which a calibrated one would hide.
    return Study(frame, "y", interval="classical")
