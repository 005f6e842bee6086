"""Shares of R²: what each term or input adds on entering, averaged over the orders in which they could enter.

Every order is counted where the work allows. Otherwise orders are sampled in rounds, and the spread between rounds
gives the error. "Term" here stands for whatever enters.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Floats
from mlr_core.model.fitting import FitResult

# Work is counted as columns³ for a factorisation, plus the cost of a call. This much takes about half a second.
_WORK_BUDGET = 3e9
_WORK_PER_CALL = 3e5
_FEWEST_ROUNDS = 4
_MOST_ORDERS = 2000
_GIBBS_SWEEPS = 3


class Entry(Protocol):
    """What each term adds to R² as the terms enter in some order."""

    @property
    def width(self) -> int:
        """The number of columns that one order has to factorise."""

    def in_order(self, order: Sequence[int]) -> Floats:
        """By term, its gain when these terms enter in this order."""


class AverageGains(NamedTuple):
    """Each term's gain in R², averaged over orders of entry."""

    shares: Floats
    orders: int | None = None
    """How many orders were sampled; None if all were counted."""
    error: float = 0.0
    """The largest standard error from that sampling."""


@one_blas_thread()
def average_gains(entry: Entry, needs: Sequence[list[int]]) -> AverageGains:
    """Average the gains over the orders in which each term follows those that it `needs`."""
    count = len(needs)
    affordable = int(_WORK_BUDGET / (entry.width**3 + _WORK_PER_CALL))
    if 2**count <= max(affordable, 2 * _FEWEST_ROUNDS):
        return AverageGains(_over_all_orders(entry, needs))
    turns = count if affordable >= 3 * count else max(affordable // _FEWEST_ROUNDS, 2)
    rounds = min(max(affordable // turns, _FEWEST_ROUNDS), _MOST_ORDERS // turns)
    orders = progress.each(_random_orders(needs, rounds, turns), "Working out the shares", rounds * turns)
    gains = np.array([entry.in_order(order) for order in orders])
    by_round = gains.reshape(rounds, turns, -1).mean(axis=1)
    error = float(by_round.std(axis=0, ddof=1).max() / np.sqrt(rounds))
    return AverageGains(by_round.mean(axis=0), len(gains), error)


def method_sentence(fit: FitResult, subject: str, method: str, orders: int | None, error: float) -> str:
    """Say how shares were found and how exact they are. `subject` is such as 'A term', and `method` its name."""
    total = fit.family.words.explained_with_method
    share = f"{subject}'s share is what it adds to {total} on entering, averaged over"
    if orders is None:
        return f"{share} every order of entry ({method})."
    margin = f"Shares are good to about ±{text.number(200 * error, 1)} percentage points."
    return f"{share} {orders:,} random orders of entry ({method}). {margin}"


def _over_all_orders(entry: Entry, needs: Sequence[list[int]]) -> Floats:
    """The exact shares, averaged over every order in which each term follows those that it `needs`.

    A set of terms is a bit mask. A step from one set to the next counts once for each order that takes it.
    """
    terms = range(len(needs))
    masks = [sum(1 << part for part in parts) for parts in needs]
    ways_to = defaultdict(float, {0: 1.0})
    ways_from = defaultdict(float, {2 ** len(terms) - 1: 1.0})
    steps = []
    for before in range(2 ** len(terms)):
        if before not in ways_to:
            continue
        for term in terms:
            after = before | (1 << term)
            has_its_parts = (before & masks[term]) == masks[term]
            if after != before and has_its_parts:
                steps.append((before, term, after))
                ways_to[after] += ways_to[before]
    r2 = _r2_of_sets(entry, ways_to.keys(), len(needs))
    shares = np.zeros(len(terms))
    for before, term, after in reversed(steps):
        ways_from[before] += ways_from[after]
        shares[term] += ways_to[before] * ways_from[after] * (r2[after] - r2[before])
    return np.asarray(shares.clip(min=0) / ways_from[0])


def _r2_of_sets(entry: Entry, masks: Collection[int], count: int) -> dict[int, float]:
    """The R² of each set of terms. One order gives that of all its beginnings, so each is led through unknown sets."""
    r2 = {0: 0.0}
    for mask in sorted(masks, key=int.bit_count):
        if mask in r2:
            continue
        order = [term for term in range(count) if mask >> term & 1]
        chain = [mask]
        for term in reversed(range(count)):
            larger = chain[-1] | 1 << term
            if larger != chain[-1] and larger not in r2 and larger in masks:
                order.append(term)
                chain.append(larger)
        totals = entry.in_order(order)[order].cumsum()
        r2.update(zip(chain, totals[-len(chain) :].tolist(), strict=True))
    return r2


def _random_orders(needs: Sequence[list[int]], rounds: int, turns: int) -> Iterator[list[int]]:
    """Yield `rounds` × `turns` random orders of entry, by giving each term a time to enter.

    Terms that are bound by `needs` draw their times between their neighbours' (Gibbs sampling). Within a round the
    other terms' places form a Latin square, so each enters early as often as late, which cuts the noise.
    """
    random = np.random.default_rng(0)
    size = len(needs)
    needed_by = [[other for other, parts in enumerate(needs) if term in parts] for term in range(size)]
    bound = [term for term in range(size) if needs[term] or needed_by[term]]
    free = np.setdiff1d(range(size), bound).astype(int)
    bound_times = [len(parts) / size for parts in needs]
    for _ in range(rounds):
        ranking = random.permutation(free)
        seats = random.permutation(len(free))
        for turn in range(turns):
            sweeps = _GIBBS_SWEEPS if turn else 10 * _GIBBS_SWEEPS  # more at first, to part this round from the last
            for term in bound * sweeps:
                earliest = max((bound_times[part] for part in needs[term]), default=0.0)
                latest = min((bound_times[other] for other in needed_by[term]), default=1.0)
                bound_times[term] = earliest + random.random() * (latest - earliest)
            times = np.array(bound_times)
            rotated = np.roll(ranking, turn * len(free) // turns)
            times[rotated[seats]] = np.sort(random.random(len(free)))
            yield np.argsort(times).tolist()
