"""Why a prediction differs from that for a typical case: what each input contributes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.model import Model
from mlr_core.preparing import Encoder
from mlr_core.questions.new_rows import cases_of
from mlr_core.questions.prediction import fitted, in_own_units

Case = Mapping[str, Any]


@dataclass(frozen=True)
class Contributions:
    """In the target's own units. `typical` plus all the `amounts` is `predicted`."""

    typical: float
    amounts: dict[str, float]
    """For each input that is not typical, the largest first."""
    predicted: float


def typical_case(model: Model) -> dict[str, Any]:
    """Medians, and the most frequent levels."""
    return {each.column: each.start for each in model.own_design.inputs}


def contributions(model: Model, case: Case) -> Contributions | None:
    """Shapley values, so inputs share an interaction evenly. None if the case has no prediction.

    Under a transformed target they are found on the fitted scale, and the whole difference is split in proportion.
    """
    typical, solution, design = typical_case(model), model.solution, model.own_design
    moved = {name for name in typical if case[name] != typical[name]}
    places: dict[frozenset[str], list[int]] = defaultdict(list)
    for place, column in enumerate(solution.columns):
        places[
            frozenset(moved.intersection(raw for part, _ in column.parts for raw in design.raw_columns(part.column)))
        ].append(place)
    mixes = list(dict.fromkeys([frozenset[str](), *(mix for inputs in places for mix in _subsets(inputs))]))
    rows = pd.DataFrame([typical | {name: case[name] for name in mix} for mix in mixes])
    matrix = Encoder(
        model.design, design.completed(cases_of(design, model.origin, rows).frame), solution.columns
    ).matrix(shift=solution.shift)
    addends, shares = dict(zip(mixes, matrix * solution.slopes, strict=True)), dict.fromkeys(sorted(moved), 0.0)
    with np.errstate(all="ignore"):
        for inputs, at in places.items():
            for name in inputs:
                for others in _subsets(inputs - {name}):
                    gain = (addends[others | {name}] - addends[others])[at].sum()
                    shares[name] += float(gain) / (len(inputs) * math.comb(len(inputs) - 1, len(others)))
        # An absorbed effect stands alone, so its share is the plain difference that it makes.
        absorbed = sorted(moved.intersection(design.absorbed.columns if design.absorbed else ()))
        cases = pd.DataFrame([typical, *(typical | {name: case[name]} for name in absorbed)])
        start, *others_fitted = fitted(model, cases_of(design, model.origin, cases).frame).tolist()
        shares |= {name: shares[name] + its - start for name, its in zip(absorbed, others_fitted, strict=True)}
        change = sum(shares.values())
        before, after, nearby = in_own_units(model, start + np.array([0, change, 1e-6])).tolist()
    if not math.isfinite(after - before):
        return None
    # Where the inputs cancel out, the slope at the typical case stands in for the ratio.
    rate = (
        (after - before) / change if abs(change) > 1e-9 * sum(map(abs, shares.values())) else (nearby - before) / 1e-6
    )
    rate = rate if model.target.transform else 1.0
    return Contributions(
        before, {name: shares[name] * rate for name in sorted(shares, key=lambda n: -abs(shares[n]))}, after
    )


def _subsets(names: frozenset[str]) -> Iterator[frozenset[str]]:
    return (frozenset(some) for size in range(len(names) + 1) for some in combinations(sorted(names), size))
