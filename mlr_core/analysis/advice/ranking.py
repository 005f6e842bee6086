"""What a change must gain to be more than luck, and the changes in the order of what they gain beyond that."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from mlr_core.analysis.advice.features import Kind, Product, width_of
from mlr_core.analysis.advice.least_squares import Fit
from mlr_core.analysis.advice.moves import Move

MOST_LEVERAGE = 0.9
_LUCK: dict[Kind, tuple[float, float]] = {
    "line": (0, 0.3),
    "log": (0.5, 0.3),
    "curve": (-0.5, 0.5),
    "category": (0, 0.5),
    "group": (1, 1),
    "step": (5, 1),
    "bend": (5, 1),
    "product": (6, 2),
    "other": (0, 0),
}
"""A constant, and a multiple of the log of the number of columns. Any interaction counts as a product.

Most columns of a real table matter a little, and most thresholds and interactions not at all, so those cost more.
"""
_LUCK_PER_COEFFICIENT = 0.7
_TRIFLE, _TRIFLE_PER_COEFFICIENT = 0.002, 0.0002
"""The share of the unexplained variance below which a term is not worth reading, however sure it is."""
_PRICE_OF_A_SWAP = 1
_HOPELESS = 0.4
_ROWS_THAT_AGREE = 0.35
"""A gain counts for at most about the number of rows that show it, over this."""


@dataclass(eq=False)
class Ranking:
    """Gains and prices are in residual variances."""

    columns: int
    """How many there are to choose from. The more, the better the best looks by chance."""
    rows: int
    last_gains: dict[Move, float] = field(default_factory=dict)
    """In squares. A move that was far from worth its price is not worked out again while it is in here."""

    def forget(self, sources: Collection[str]) -> None:
        self.last_gains = {move: gain for move, gain in self.last_gains.items() if move.sources.isdisjoint(sources)}

    @property
    def _log_columns(self) -> float:
        return math.log(max(self.columns, 1))

    def luck(self, term: Product) -> float:
        """What chance could give this term, beyond the 2 a coefficient that leaving rows out already charges."""
        constant, multiple = _LUCK["product" if len(term) > 1 else term[0].kind]
        picked = math.log(term[0].alternatives) if len(term) == 1 else 0
        return constant + multiple * self._log_columns + _LUCK_PER_COEFFICIENT * width_of(term) + picked

    def best_by_chance(self, terms: Collection[Product]) -> float:
        """What a whole search gains with these terms on pure noise, about one time in thirty."""
        return sum(map(self.luck, terms)) + 5.5 + (1.5 + len(terms) / 2) * self._log_columns

    def price(self, move: Move) -> float:
        added, dropped = (
            sum(self.luck(term) + self.rows * (_TRIFLE + _TRIFLE_PER_COEFFICIENT * width_of(term)) for term in terms)
            for terms in (move.add, move.drop)
        )
        return added - dropped + (_PRICE_OF_A_SWAP if move.add and move.drop else 0)

    def promising(self, fit: Fit, moves: Iterable[Move]) -> list[tuple[float, Move]]:
        """The moves that promise more than their price, with by how much; the best first."""
        bars = {
            move: self.price(move) + 2 * (sum(map(width_of, move.add)) - sum(map(width_of, move.drop)))
            for move in moves
        }
        hopeful = [
            move
            for move, bar in bars.items()
            if not move.add
            or self.last_gains.get(move, math.inf) / fit.variance > min(bar * _HOPELESS, bar / _HOPELESS)
        ]
        self.last_gains |= zip(hopeful, fit.gains([(each.drop, each.add) for each in hopeful]), strict=True)
        worth = ((self.last_gains[move] / fit.variance - bars[move], move) for move in hopeful)
        return sorted((each for each in worth if each[0] > 0), key=lambda each: -each[0])

    def tried(self, fit: Fit, move: Move) -> tuple[float, Fit]:
        """What a move really gains on left-out rows beyond its price, and the fit after it."""
        after = fit.with_terms(move.applied_to(fit.terms))
        leverage = after.basis.leverage
        rests_on_a_row = np.any((leverage > MOST_LEVERAGE) & (leverage > fit.basis.leverage + 0.01))
        if rests_on_a_row or sum(after.basis.aliased) > sum(fit.basis.aliased):
            return -math.inf, after
        noise = max(after.variance, _local_variance(fit, after)) if move.add else fit.variance
        return (fit.press - after.press) / max(noise, 1e-300) - self.price(move), after


def _local_variance(before: Fit, after: Fit) -> float:
    """Of the rows whose fit changes: where they scatter more, or hang together, chance alone gains more."""
    change = before.residuals - after.residuals
    change /= max(float(np.linalg.norm(change)), 1e-300)
    sample, errors = after.sample, before.left_out
    seen = float(np.sum(sample.by_unit(change * after.left_out) ** 2))
    seen = max(seen, _ROWS_THAT_AGREE * float(np.sum((change * errors) ** 2)))
    if sample.units is None:
        return seen
    # That rests on few numbers if few clusters change, so what is typical of all clusters is a floor.
    pairs = np.sum(sample.by_unit(np.ones(sample.rows)) ** 2) - sample.rows
    shared = (np.sum(sample.by_unit(errors) ** 2) - before.press) / max(pairs, 1)
    return max(seen, float(after.variance + shared * (np.sum(sample.by_unit(change) ** 2) - 1)))


def advantage(better: Fit, worse: Fit) -> float:
    """By how many standard errors one fit's squared misses are the smaller, in the target's own units."""
    differences = worse.misses**2 - better.misses**2
    spread = differences - differences.mean()
    return float(differences.sum()) / max(float(np.linalg.norm(better.sample.by_unit(spread))), 1e-300)
