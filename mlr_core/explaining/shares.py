"""Each term's share of R²: what it adds on entering, averaged over the orders in which the terms could enter (LMG)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Floats
from mlr_core.model.fitting import FitResult, describing
from mlr_core.model.fitting.sums_of_squares import EntryGains
from mlr_core.model.printing import display, naming

# Work is counted as columns³ for a factorisation, plus the cost of a call. This much takes about half a second.
_WORK = 3e9
_CALL = 3e5
_FEWEST_ROUNDS, _MOST_ORDERS = 4, 2000
_FEW = 3
_SWEEPS = 3


@dataclass(frozen=True, eq=False)
class Shares:
    r2: pd.Series
    """By term. They add up to the R² that `describing.shared_r2_name` names."""
    of_what: str
    """Such as 'variation in log(charges)'."""
    orders: int | None = None
    """How many orders were sampled; None if all were counted."""
    error: float = 0.0
    """The largest standard error from that sampling."""
    names: dict[str, str] = field(default_factory=dict)
    """Each term as a reader sees it."""

    @property
    def ranked(self) -> pd.Series:
        return self.r2.sort_values(ascending=False, kind="stable")

    @property
    def method(self) -> str:
        share = "A term's share is what it adds to R² on entering, averaged over"
        if self.orders is None:
            return f"{share} every order of entry (LMG)."
        margin = f"Shares are good to about ±{text.number(200 * self.error, 1)} percentage points."
        return f"{share} {self.orders:,} random orders of entry (LMG). {margin}"


@one_blas_thread()
def r2_shares(model: FitResult) -> Shares:
    """A power or interaction enters only after its parts."""
    terms = model.terms
    entry = EntryGains(model)
    needs = [[at for at, other in enumerate(terms) if other in model.candidates[term].needs] for term in terms]
    affordable = int(_WORK / (entry.width**3 + _CALL))
    index = pd.Index(terms, name="term", dtype=str)
    names = {term: naming.term(model, term) for term in terms}
    of_what = describing.explained_by_terms(model, display.variation(model))
    if 2 ** len(terms) <= max(affordable, 2 * _FEWEST_ROUNDS):
        return Shares(pd.Series(_over_all_orders(entry, needs), index=index), of_what, names=names)
    turns = len(terms) if affordable >= 3 * len(terms) else max(affordable // _FEWEST_ROUNDS, 2)
    rounds = min(max(affordable // turns, _FEWEST_ROUNDS), _MOST_ORDERS // turns)
    orders = progress.each(_random_orders(needs, rounds, turns), "Sharing out R²", rounds * turns)
    gains = np.array([entry.in_order(order) for order in orders])
    by_round = gains.reshape(rounds, turns, -1).mean(axis=1)
    error = float(by_round.std(axis=0, ddof=1).max() / np.sqrt(rounds))
    return Shares(pd.Series(by_round.mean(axis=0), index=index), of_what, len(gains), error, names)


def leading_coefficients(model: FitResult, shares: Shares, most: int) -> list[str]:
    """Past `most`, the clearest few of each term that has a large share. In table order, without folded terms."""
    folded = naming.folded(model)
    strength = model.coefficients.t.abs().fillna(0).to_numpy()
    terms = (term for term in shares.ranked.index if model.candidates[term].whole not in folded)
    clearest = [sorted(model.places[term], key=lambda place: -strength[place]) for term in terms]
    ranked = [at for each in clearest for at in each[:_FEW]] + [at for each in clearest for at in each[_FEW:]]
    return [model.columns[place].name for place in sorted(ranked[:most])]


def _over_all_orders(entry: EntryGains, needs: Sequence[list[int]]) -> Floats:
    """A set of terms is a bit mask. A step from one set to the next counts once for each order that takes it."""
    terms = range(len(needs))
    masks = [sum(1 << part for part in parts) for parts in needs]
    ways_to = defaultdict(float, {0: 1.0})
    ways_from = defaultdict(float, {2 ** len(terms) - 1: 1.0})
    steps = []
    for before in range(2 ** len(terms)):
        for term in terms if before in ways_to else ():
            if not before >> term & 1 and before & masks[term] == masks[term]:
                steps.append((before, term, before | 1 << term))
                ways_to[before | 1 << term] += ways_to[before]
    r2 = {mask: entry.in_order([term for term in terms if mask >> term & 1]).sum() for mask in ways_to if mask}
    shares = np.zeros(len(terms))
    for before, term, after in reversed(steps):
        ways_from[before] += ways_from[after]
        shares[term] += ways_to[before] * ways_from[after] * (r2[after] - r2.get(before, 0.0))
    return np.asarray(shares.clip(min=0) / ways_from[0])


def _random_orders(needs: Sequence[list[int]], rounds: int, turns: int) -> Iterator[list[int]]:
    """Each term gets a time to enter. Those bound by `needs` draw theirs between their neighbours' (Gibbs sampling).

    Within a round the others' places form a Latin square, so each enters early as often as late: less noise.
    """
    random = np.random.default_rng(0)
    size = len(needs)
    needed_by = [[other for other, parts in enumerate(needs) if term in parts] for term in range(size)]
    bound = [term for term in range(size) if needs[term] or needed_by[term]]
    free = np.setdiff1d(range(size), bound).astype(int)
    held = [len(parts) / size for parts in needs]
    for _ in range(rounds):
        ranking = random.permutation(free)
        seats = random.permutation(len(free))
        for turn in range(turns):
            for term in bound * (_SWEEPS if turn else 10 * _SWEEPS):
                earliest = max((held[part] for part in needs[term]), default=0.0)
                latest = min((held[other] for other in needed_by[term]), default=1.0)
                held[term] = earliest + random.random() * (latest - earliest)
            times = np.array(held)
            times[np.roll(ranking, turn * len(free) // turns)[seats]] = np.sort(random.random(len(free)))
            yield np.argsort(times).tolist()
