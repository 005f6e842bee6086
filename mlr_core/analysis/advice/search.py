"""The automatic search: take the best moves until none is worth its price, on each scale of the target."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mlr_core.analysis.advice.features import Product, width_of
from mlr_core.analysis.advice.least_squares import Basis, Fit
from mlr_core.analysis.advice.moves import Move, Moves
from mlr_core.analysis.advice.ranking import MOST_LEVERAGE, Ranking, advantage
from mlr_core.analysis.advice.sample import Sample
from mlr_core.analysis.advice.sources import InputForms
from mlr_core.choices import transforms

_ROUNDS_BEFORE_THE_RACE = 5
_RACE_MARGIN = 5
"""Over the root of the rows: a scale whose error is this share above the best one's is given up."""
_NEARLY_AS_GOOD = 0.8
"""A round goes on with moves that promise this share of its first's gain, and takes those that give most of it."""
_MOST_OF_IT = 0.7
_MOST_FAILURES = 2
_SAME_ERROR, _CLEARLY_BETTER = 1.5, 2.5
"""In standard errors."""
_PRICE_OF_A_TRANSFORM = 6


def best_fit(
    sample: Sample, sources: Mapping[str, InputForms], locked: Sequence[Product], go_on: Callable[[Fit], bool]
) -> Fit:
    """`go_on` is given the best fit so far after every round, and ends the search by returning False."""
    start = Basis.empty(sample).with_terms(locked)
    fits = {scale: Fit(start, scale, bounded=True) for scale in sample.scales}
    for best in _race(fits, sources, locked):
        if not go_on(best):
            break
    ranking = Ranking(len(sources), sample.rows)
    return _simplest(_on_best_scale(list(fits.values()), ranking), sources, locked, ranking)


def _race(fits: dict[str | None, Fit], sources: Mapping[str, InputForms], locked: Sequence[Product]) -> Iterator[Fit]:
    """The scales take rounds in turn, and `fits` holds how far each has come."""
    paths, rounds = {scale: _path(fit, sources, locked) for scale, fit in fits.items()}, 0
    while paths:
        for scale in list(paths):
            if (fit := next(paths[scale], None)) is None:
                del paths[scale]
            else:
                fits[scale] = fit
                yield min(fits.values(), key=lambda each: each.error)
        if (rounds := rounds + 1) >= _ROUNDS_BEFORE_THE_RACE:
            best = min(fits.values(), key=lambda each: each.error)
            bar = best.error * (1 + _RACE_MARGIN / math.sqrt(best.sample.rows))
            for scale in [scale for scale in paths if fits[scale].error > bar]:
                del paths[scale], fits[scale]


def _path(fit: Fit, sources: Mapping[str, InputForms], locked: Collection[Product]) -> Iterator[Fit]:
    """The fit after each round. A round screens every move once, then takes the best few that concern other columns."""
    ranking, visited, refused = Ranking(len(sources), fit.sample.rows), {frozenset(fit.terms)}, set[Move]()
    while not fit.exact:
        moves, afresh = Moves(fit, sources, locked), not ranking.last_gains
        offered = (move for move in (*moves.additions(), *moves.removals()) if move not in refused)
        touched, bar, failures = set[str](), 0.0, 0
        for promise, move in ranking.promising(fit, offered):
            if promise < bar or failures > _MOST_FAILURES:
                break
            terms = move.applied_to(fit.terms)
            if move.sources & touched or frozenset(terms) in visited or not _still_applies(move, fit.terms):
                continue
            worth, after = ranking.tried(fit, move)
            if worth > _MOST_OF_IT * bar:
                fit, bar = after, bar or _NEARLY_AS_GOOD * min(promise, worth)
                visited.add(frozenset(terms))
                touched |= move.sources
                continue
            if touched:
                failures += 1
            if worth == -math.inf or not touched:
                refused.add(move)
        if touched:
            ranking.forget(touched)
            yield fit
        elif afresh:
            return
        else:
            ranking.last_gains.clear()


def _still_applies(move: Move, terms: Sequence[Product]) -> bool:
    """An earlier move of the round may have changed an interaction that this one's column is in."""
    after = move.applied_to(terms)
    whole = len(set(after)) == len(terms) - len(move.drop) + len(move.add)
    return whole and not any(Move.adding(term, after).add for term in after if len(term) > 1)


def _on_best_scale(fits: Sequence[Fit], ranking: Ranking) -> Fit:
    """The least error in the target's own units. Among scales within noise of that, the one that fits most evenly."""
    best = min(fits, key=lambda fit: fit.error)

    def score(fit: Fit) -> float:
        return _deviance(fit) + sum(map(ranking.luck, fit.terms)) + (_PRICE_OF_A_TRANSFORM if fit.scale else 0)

    return min((fit for fit in fits if advantage(best, fit) < _SAME_ERROR), key=score)


def _deviance(fit: Fit) -> float:
    """As Box and Cox compare scales, but on left-out rows."""
    deviance, target = fit.sample.rows * math.log(fit.press), fit.sample.target
    if fit.scale is None:
        return deviance
    # At zero the root's slope, and with it the likelihood, would be endless.
    step = float(np.median(target[target > 0])) / 10 if target.min() == 0 else 1e-6 * target
    function = transforms.named(fit.scale)
    return deviance - 2 * float(np.log((function.apply(target + step) - function.apply(target)) / step).sum())


def _simplest(found: Fit, sources: Mapping[str, InputForms], locked: Sequence[Product], ranking: Ranking) -> Fit:
    """The simplest of three that is within noise of the best: the locked terms alone, what was found, every column."""
    rows, bare = found.sample.rows, found.with_terms(locked)
    new = [term for term in found.terms if term not in locked]
    if new and rows * math.log(bare.press / found.press) < ranking.best_by_chance(new):
        found, new = bare, []
    if not new and advantage(found, replace(found, scale=None)) < _CLEARLY_BETTER:
        found = replace(found, scale=None)
    terms = list(dict.fromkeys([*locked, *((each.plain,) for each in sources.values() if each.plain)]))
    if sum(map(width_of, terms)) > rows / 2:
        return found
    plain = replace(found.with_terms(terms), scale=None)
    if plain.basis.leverage.max() > MOST_LEVERAGE:
        return found
    if found.scale is None and set(found.terms) <= set(terms):
        return plain if advantage(plain, found) > _CLEARLY_BETTER else found
    if len(found.terms) < len(terms) and advantage(plain, found) < 1:
        return found
    # The search flatters what it found, by about half of what chance could have given it.
    return plain if plain.error < found.error * math.exp(sum(map(ranking.luck, new)) / (4 * rows)) else found
