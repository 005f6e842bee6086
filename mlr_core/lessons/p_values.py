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
_PAIRS = 100


class Myth(NamedTuple):
    claim: str
    truth: str
    evidence: str


@lru_cache(maxsize=64)
def noise(columns: int, draw: int) -> Study:
    """Independent random numbers throughout. Asking for more columns leaves the first ones as they were."""
    values = np.random.default_rng(draw).normal(size=(columns + 1, ROWS)).T
    return Study(pd.DataFrame(values, columns=["y", *(f"x{place}" for place in range(1, columns + 1))]), "y")


def finding(study: Study) -> str:
    p = study.model.term_tests.p
    lucky = p.index[p < LEVEL]
    found = f"{len(lucky)} of {text.count(len(p), 'noise column')} {'is' if len(lucky) == 1 else 'are'} “significant”"
    names = f" ({text.listing(lucky, most=5)})" if len(lucky) else ""
    return f"{found}{names}. In the long run, one in 20 is."


def myths(study: Study) -> list[Myth]:
    p, picked = study.model.term_tests.p, picked_by_scikit_learn(study)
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
            f"Of {_PAIRS} pairs of unrelated series that wander like prices, {false_alarms(wandering=True)} came out "
            f"“significant”. With independent rows, as assumed, {false_alarms(wandering=False)} did.",
        ),
    ]


def picked_by_scikit_learn(study: Study) -> int:
    from sklearn.linear_model import LinearRegression

    frame = study.table.frame
    return int(np.count_nonzero(LinearRegression().fit(frame.drop(columns="y"), frame.y).coef_))


@cache
def false_alarms(wandering: bool) -> int:
    """Among pairs of unrelated series, how many have a significant slope."""
    steps = np.random.default_rng(0).normal(size=(ROWS, _PAIRS + 1))
    series = pd.DataFrame(steps.cumsum(axis=0) if wandering else steps).add_prefix("x")
    pairs = (series.iloc[:, place : place + 2] for place in range(_PAIRS))
    return sum(Study(pair, pair.columns[0]).model.fit.p < LEVEL for pair in pairs)
