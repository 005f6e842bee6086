"""Why a prediction differs from that for a typical case: what each input contributes.

The contributions are Shapley values. A *mix* is the typical case with some inputs set as in the given one. Its dividend
(Harsanyi's) is what it adds beyond all its smaller mixes, and is shared evenly among its inputs. Only inputs that meet
in a term have a joint dividend, so few mixes need a prediction.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import LimitError
from mlr_core.questions.inputs import Given
from mlr_core.questions.prediction import in_own_units

_MOST_IN_A_TERM = 10
_SLOPE_STEP = 1e-6


@dataclass(frozen=True)
class Contributions:
    """A prediction taken apart, in the target's own units: `typical` plus all the `amounts` is `predicted`."""

    typical: float
    amounts: dict[str, float]
    """For each input that is not typical, the largest first."""
    predicted: float


def contributions(model: Model, given: Given) -> Contributions | None:
    """What each input adds to the prediction for a case; None if the case has no prediction.

    Under a transformed target the amounts are found on the fitted scale, and the whole difference is split in
    proportion.
    """
    typical = model.inputs.case()
    case = model.inputs.case(given)
    moved = {name for name in typical if case[name] != typical[name]}
    together = {tuple(sorted(moved.intersection(names))) for names in model.inputs.names_by_column}
    together |= {(name,) for name in moved}
    widest = max(together, key=len, default=())
    if len(widest) > _MOST_IN_A_TERM:
        raise LimitError(f"{text.names(widest, most=3)} act through one term, too many to take apart; change fewer.")
    subsets = {mix for names in together for mix in _subsets(names)}
    mixes = sorted({(), *subsets}, key=lambda mix: (len(mix), mix))
    setting = {name: [case[name] if name in mix else typical[name] for mix in mixes] for name in moved}
    fitted = model.inputs.cases(typical | setting).fitted().tolist()
    dividends = dict[tuple[str, ...], float]()
    shares = dict.fromkeys(sorted(moved), 0.0)
    for mix, value in zip(mixes, fitted, strict=True):
        dividends[mix] = value - sum(dividends.get(part, 0.0) for part in _subsets(mix))
        for name in mix:
            shares[name] += dividends[mix] / len(mix)
    change = sum(shares.values())
    ends = (fitted[0] + np.array([0, change, _SLOPE_STEP])).clip(*model.design.fitted_bounds)
    before, after, nearby = in_own_units(model, ends).tolist()
    if not math.isfinite(after - before):
        return None
    # Where the inputs cancel out, the slope at the typical case stands in for the ratio.
    cancel_out = abs(change) <= 1e-9 * sum(map(abs, shares.values()))
    rate = (nearby - before) / _SLOPE_STEP if cancel_out else (after - before) / change
    if model.is_additive and not model.design.bounds:
        rate = 1.0
    largest_first = sorted(shares, key=lambda name: -abs(shares[name]))
    return Contributions(before, {name: shares[name] * rate for name in largest_first}, after)


def _subsets(names: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return (some for size in range(len(names) + 1) for some in combinations(names, size))
