"""What a p-value is, shown on data where every null hypothesis is true; and the evidence against three myths."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.analysis.study import Study
from mlr_core.base import text

ROWS = 100
LEVEL = 0.05
MOST_COLUMNS = 60
_SERIES_PAIRS = 100


class Myth(NamedTuple):
    """A common false belief, the truth, and a counter-example computed from the noise."""

    claim: str
    truth: str
    evidence: str


@lru_cache(maxsize=64)
def noise(columns: int, draw: int) -> Study:
    """A study whose target and columns are independent random numbers. More columns leave the first ones unchanged."""
    values = np.random.default_rng(draw).normal(size=(columns + 1, ROWS)).T
    return Study(pd.DataFrame(values, columns=["y", *(f"x{place}" for place in range(1, columns + 1))]), "y")


def finding(study: Study) -> str:
    """A sentence that says how many of the noise columns came out significant."""
    p = study.model.term_tests.p
    significant = p.index[p < LEVEL]
    verb = "is" if len(significant) == 1 else "are"
    count = f"{len(significant)} of {text.count(len(p), 'noise column')} {verb} “significant”"
    names = f" ({text.listing(significant, most=5)})" if len(significant) else ""
    return f"{count}{names}. In the long run, one in 20 is."


def myths(study: Study) -> list[Myth]:
    """Three myths about p-values, each with evidence from this study of noise."""
    p = study.model.term_tests.p
    picked = picked_by_scikit_learn(study)
    return [
        Myth(
            "p is the probability that the null hypothesis is true.",
            "It is how often a result this strong would turn up if the null were true. It starts by assuming the null, "
            "so it cannot be its probability.",
            f"Here {p.idxmin()} has {text.p_statement(p.min())}, yet the probability that it has no effect is 100%: "
            "we made it from random numbers.",
        ),
        Myth(
            "scikit-learn's LinearRegression picks the useful features by itself.",
            "It fits every column that it is given, and computes no p-value. Choosing the terms is up to you.",
            f"Run on this noise, it gave a coefficient to {picked} of {text.count(len(p), 'useless column')}.",
        ),
        Myth(
            "The assumptions need no check.",
            "A p-value is worked out from the assumptions. When they fail, it can be wrong by any amount.",
            f"Of {_SERIES_PAIRS} pairs of unrelated series that wander like prices, "
            f"{false_alarms(wandering=True)} came out “significant”. "
            f"With independent rows, as assumed, {false_alarms(wandering=False)} did.",
        ),
    ]


def picked_by_scikit_learn(study: Study) -> int:
    """How many of the noise columns get a nonzero coefficient from scikit-learn's `LinearRegression`."""
    from sklearn.linear_model import LinearRegression

    frame = study.table.frame
    return int(np.count_nonzero(LinearRegression().fit(frame.drop(columns="y"), frame.y).coef_))


@cache
def false_alarms(wandering: bool) -> int:
    """How many pairs of unrelated series have a significant slope. `wandering` makes them random walks."""
    steps = np.random.default_rng(0).normal(size=(ROWS, _SERIES_PAIRS + 1))
    series = pd.DataFrame(steps.cumsum(axis=0) if wandering else steps).add_prefix("x")
    pairs = (series.iloc[:, place : place + 2] for place in range(_SERIES_PAIRS))
    return sum(Study(pair, pair.columns[0]).model.fit.p < LEVEL for pair in pairs)
