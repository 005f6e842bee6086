"""The automatic search: take the best moves until none is worth its price, on each scale of the target."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mlr_core import transforms
from mlr_core.advice.features import Product, width_of
from mlr_core.advice.least_squares import Basis, Fit
from mlr_core.advice.moves import Move, Moves
from mlr_core.advice.ranking import Ranking, advantage
from mlr_core.advice.sample import Sample
from mlr_core.advice.sources import Source
from mlr_core.advice.tune import T


def best_fit(
    sample: Sample, sources: Mapping[str, Source], locked: Sequence[Product], go_on: Callable[[Fit], bool]
) -> Fit:
    """`go_on` is given the best fit so far after every round, and ends the search by returning False."""
    start = Basis.empty(sample).with_terms(locked)
    fits = {scale: Fit(start, scale, bounded=True) for scale in sample.scales}
    paths = {scale: _path(fit, sources, locked) for scale, fit in fits.items()}
    turn = 0
    while paths:
        turn += 1
        for scale in list(paths):
            if (fit := next(paths[scale], None)) is None:
                del paths[scale]
            else:
                fits[scale] = fit
            if not go_on(min(fits.values(), key=lambda each: each.error)):
                return _on_best_scale(list(fits.values()), len(sources))
        if turn >= T.turns:
            bar = min(each.error for each in fits.values()) * (1 + T.race / math.sqrt(sample.rows))
            for scale in [scale for scale in paths if fits[scale].error > bar]:
                del paths[scale], fits[scale]
    return _on_best_scale(list(fits.values()), len(sources))


def _path(fit: Fit, sources: Mapping[str, Source], locked: Collection[Product]) -> Iterator[Fit]:
    """The fit after each round. A round screens every move once, then takes the best few that concern other columns."""
    ranking, visited = Ranking(max(len(sources), 1), fit.sample.rows), {frozenset(fit.terms)}
    refused: set[Move] = set()
    turn = 0
    while not fit.exact:
        turn += 1
        moves, afresh = Moves(fit, sources, locked), not ranking.last_gains
        offered = [*moves.additions(turn > T.stage), *moves.removals()]
        touched, bar = set[str](), 0.0
        for promise, move in ranking.promising(fit, (each for each in offered if each not in refused)):
            if promise < bar:
                break
            terms = move.applied_to(fit.terms)
            if move.sources & touched or frozenset(terms) in visited or not _still_applies(move, fit.terms):
                continue
            worth, after = ranking.tried(fit, move)
            if worth > 0.7 * bar:
                fit, bar = after, bar or T.lazy * min(promise, worth)
                visited.add(frozenset(terms))
                touched |= move.sources
            elif not touched:
                refused.add(move)
        if touched:
            ranking.last_gains = {move: gain for move, gain in ranking.last_gains.items() if not move.sources & touched}
            yield fit
        elif afresh and turn > T.stage:
            return
        else:
            ranking.last_gains.clear()


def _still_applies(move: Move, terms: Sequence[Product]) -> bool:
    """An earlier move of the round may have changed an interaction that this one's column is in."""
    after = move.applied_to(terms)
    whole = len(set(after)) == len(terms) - len(move.drop) + len(move.add)
    return whole and all((part,) in after for term in after if len(term) > 1 for part in term)


def _on_best_scale(fits: Sequence[Fit], columns: int) -> Fit:
    """The least error in the target's own units. Among scales within noise of that, the one that fits most evenly."""
    ranking = Ranking(max(columns, 1), fits[0].sample.rows)
    luck = {fit: sum(map(ranking.luck, fit.terms)) for fit in fits}
    best = min(fits, key=lambda fit: fit.error * math.exp(T.opt * luck[fit] / (2 * ranking.rows)))
    close = [fit for fit in fits if fit is best or advantage(best, fit) < T.se]
    return min(close, key=lambda fit: _deviance(fit) + luck[fit] + (T.plainscale if fit.scale else 0))


def _deviance(fit: Fit) -> float:
    """As Box and Cox compare scales, but on left-out rows."""
    function, target = transforms.named(fit.scale), fit.sample.target
    # Many zeros would make the root's slope, and so its likelihood, endless.
    step = float(np.median(target[target > 0])) / 10 if target.min() == 0 else 1e-6 * target
    slopes = (function.apply(target + step) - function.apply(target)) / step if fit.scale else np.ones(1)
    return fit.sample.rows * (math.log(max(fit.press, 1e-300)) - 2 * float(np.log(slopes).mean()))


def plain_unless_beaten(found: Fit, sources: Mapping[str, Source], locked: Sequence[Product]) -> Fit:
    """The simplest of three that is within noise of the best: the locked terms alone, what was found, every column."""
    ranking = Ranking(max(len(sources), 1), found.sample.rows)
    luck = sum(ranking.luck(term) for term in found.terms if term not in locked)
    bare = found.with_terms(locked)
    # Each step was cheap next to the best of all that chance offers, so the whole must beat that too.
    if bare.exact or found.sample.rows * math.log(bare.press / max(found.press, 1e-300)) < luck + T.gate + math.log(
        ranking.columns
    ):
        found, luck = replace(bare, scale=None), 0.0
    columns = [(each.plain,) for each in sources.values() if each.plain]
    terms = list(dict.fromkeys([*locked, *columns]))
    if sum(map(width_of, terms)) > found.sample.rows / 2:
        return found
    plain = replace(found.with_terms(terms), scale=None)
    if plain.basis.leverage.max() > 0.99:
        return found
    if found.scale is None and set(found.terms) <= set(terms):
        return plain if advantage(plain, found) > 2 else found
    if len(found.terms) < len(terms) and advantage(plain, found) < 1:
        return found
    return plain if plain.error < found.error * math.exp(T.keep * luck / (2 * found.sample.rows)) else found
