"""The automatic search: a greedy stepwise search on left-out error, run on each scale of the target.

1. On each scale, a round ranks all moves and takes the best few. Rounds go on until no move has a net gain.
2. The scales take their rounds in turn, and one that falls clearly behind is abandoned.
3. Among the scales with about the least error, the one with the best Box-Cox likelihood is chosen.
4. The result must beat two simpler models: the locked terms alone, and the plain model of every input.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mlr_core.analysis.advice.features import SearchTerm, width_of
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.least_squares import Basis, SearchFit
from mlr_core.analysis.advice.moves import Move, MoveGenerator
from mlr_core.analysis.advice.ranking import MAX_LEVERAGE, Ranking, advantage
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.choices import transforms

_MIN_ROUNDS_PER_SCALE = 5
_ABANDON_MARGIN = 5
"""A scale is abandoned if its error exceeds the best by a share of this number over the square root of the rows."""
_ROUND_CUTOFF_SHARE = 0.8
"""A round tries further moves while their estimated net gain reaches a cutoff: this share of its first move's."""
_ACCEPTANCE_SHARE = 0.7
"""A further move is taken if its measured net gain exceeds this share of the round's cutoff."""
_MAX_FAILURES_PER_ROUND = 2
_TRANSFORM_PENALTY = 6
"""The deviance that a transform of the target must save to be chosen."""

# These are values of `advantage`, so they are in standard errors.
_SLIGHT_ADVANTAGE = 1
_SCALE_TIE_ADVANTAGE = 1.5
_CLEAR_ADVANTAGE = 2.5


def best_fit(
    sample: SearchSample,
    inputs: Mapping[str, InputForms],
    locked: Sequence[SearchTerm],
    should_continue: Callable[[SearchFit], bool],
) -> SearchFit:
    """Run the automatic search, and return the fit that it chooses.

    `should_continue` is given the best fit so far after every round, and ends the search by returning False.
    """
    start = Basis.empty(sample).with_terms(locked)
    fits = {scale: SearchFit(start, scale, sample.bounds) for scale in sample.scales}
    for best in _race_scales(fits, inputs, locked):
        if not should_continue(best):
            break
    ranking = Ranking(len(inputs), sample.rows)
    chosen = _choose_scale(list(fits.values()), ranking)
    chosen = _without_chance_findings(chosen, locked, ranking)
    return _plain_fit_if_better(chosen, inputs, locked, ranking)


def _with_least_error(fits: Iterable[SearchFit]) -> SearchFit:
    return min(fits, key=lambda fit: fit.error)


def _race_scales(
    fits: dict[str | None, SearchFit], inputs: Mapping[str, InputForms], locked: Sequence[SearchTerm]
) -> Iterator[SearchFit]:
    """Give each scale a round in turn, and yield the best fit after every round.

    `fits` is updated in place, and holds the latest fit of each scale that has not been abandoned.
    """
    running = {scale: _GreedySearch(fit, inputs, locked).rounds() for scale, fit in fits.items()}
    rounds = 0
    while running:
        for scale in list(running):
            fit = next(running[scale], None)
            if fit is None:
                del running[scale]
            else:
                fits[scale] = fit
                yield _with_least_error(fits.values())
        rounds += 1
        if rounds >= _MIN_ROUNDS_PER_SCALE:
            best = _with_least_error(fits.values())
            max_error = best.error * (1 + _ABANDON_MARGIN / math.sqrt(best.sample.rows))
            behind = [scale for scale in running if fits[scale].error > max_error]
            for scale in behind:
                del running[scale], fits[scale]


class _GreedySearch:
    """The search on one scale of the target."""

    def __init__(self, fit: SearchFit, inputs: Mapping[str, InputForms], locked: Collection[SearchTerm]) -> None:
        self._fit = fit
        self._inputs = inputs
        self._locked = locked
        self._ranking = Ranking(len(inputs), fit.sample.rows)
        self._visited = {frozenset(fit.terms)}
        self._refused = set[Move]()

    def rounds(self) -> Iterator[SearchFit]:
        """Yield the fit after each round that changes it."""
        while not self._fit.is_exact:
            estimates_all_moves = not self._ranking.last_gains
            changed_inputs = self._run_round()
            if changed_inputs:
                self._ranking.forget(changed_inputs)
                yield self._fit
            elif estimates_all_moves:
                return
            else:  # before stopping, look again at the moves that were skipped as hopeless
                self._ranking.last_gains.clear()

    def _run_round(self) -> set[str]:
        """Rank the moves once, and take the best few that concern different inputs. Return those inputs."""
        generator = MoveGenerator(self._fit, self._inputs, self._locked)
        moves = [move for move in (*generator.additions(), *generator.removals()) if move not in self._refused]
        changed_inputs = set[str]()
        cutoff = 0.0
        failures = 0
        for estimate, move in self._ranking.promising(self._fit, moves):
            if estimate < cutoff or failures > _MAX_FAILURES_PER_ROUND:
                break
            terms = frozenset(move.applied_to(self._fit.terms))
            if move.inputs & changed_inputs or terms in self._visited or not _still_applies(move, self._fit.terms):
                continue
            net_gain, after = self._ranking.try_move(self._fit, move)
            if net_gain > _ACCEPTANCE_SHARE * cutoff:
                if cutoff == 0:
                    cutoff = _ROUND_CUTOFF_SHARE * min(estimate, net_gain)
                self._fit = after
                self._visited.add(terms)
                changed_inputs |= move.inputs
                continue
            if changed_inputs:
                failures += 1
            # A move that only fell short of this round's cutoff may be tried in a later round.
            if net_gain == -math.inf or not changed_inputs:
                self._refused.add(move)
        return changed_inputs


def _still_applies(move: Move, terms: Sequence[SearchTerm]) -> bool:
    """Return whether a move can be made on these terms, and leaves every interaction with its lower-order terms.

    An earlier move of the round may have changed an interaction that holds this move's input.
    """
    after = move.applied_to(terms)
    expected_count = len(terms) - len(move.drop) + len(move.add)
    if len(set(after)) != expected_count:
        return False
    return not any(Move.adding(term, after).add for term in after if len(term) > 1)


def _choose_scale(fits: Sequence[SearchFit], ranking: Ranking) -> SearchFit:
    """Return the fit with the least penalised deviance, among those whose error is within noise of the least."""

    def penalised_deviance(fit: SearchFit) -> float:
        transform_penalty = _TRANSFORM_PENALTY if fit.scale else 0
        return _box_cox_deviance(fit) + ranking.total_selection_penalty(fit.terms) + transform_penalty

    best = _with_least_error(fits)
    tied = [fit for fit in fits if advantage(best, over=fit) < _SCALE_TIE_ADVANTAGE]
    return min(tied, key=penalised_deviance)


def _box_cox_deviance(fit: SearchFit) -> float:
    """Return the deviance by which Box and Cox compare scales, with PRESS for the residual sum of squares."""
    deviance = fit.sample.rows * math.log(fit.press)
    if fit.scale is None:
        return deviance
    target = fit.sample.target
    # The Jacobian comes from finite differences. A square root's slope is infinite at zero, so zeros need a wide step.
    step = float(np.median(target[target > 0])) / 10 if target.min() == 0 else 1e-6 * target
    transform = transforms.named(fit.scale)
    slopes = (transform.apply(target + step) - transform.apply(target)) / step
    return deviance - 2 * float(np.log(slopes).sum())


def _without_chance_findings(fit: SearchFit, locked: Sequence[SearchTerm], ranking: Ranking) -> SearchFit:
    """Return the fit, or the fit of the locked terms alone if a search of pure noise could have gained as much."""
    new_terms = [term for term in fit.terms if term not in locked]
    if new_terms:
        locked_fit = fit.with_terms(locked)
        gain = fit.sample.rows * math.log(locked_fit.press / fit.press)
        if gain < ranking.critical_gain(new_terms):
            fit = locked_fit
        else:
            return fit
    untransformed = replace(fit, scale=None)
    return untransformed if advantage(fit, over=untransformed) < _CLEAR_ADVANTAGE else fit


def _plain_fit_if_better(
    chosen: SearchFit, inputs: Mapping[str, InputForms], locked: Sequence[SearchTerm], ranking: Ranking
) -> SearchFit:
    """Return the plain model of every input if it predicts better than the chosen fit, and otherwise that fit."""
    rows = chosen.sample.rows
    main_effects = [(forms.plain,) for forms in inputs.values() if forms.plain]
    plain_terms = list(dict.fromkeys([*locked, *main_effects]))
    if sum(map(width_of, plain_terms)) > rows / 2:
        return chosen
    plain = replace(chosen.with_terms(plain_terms), scale=None)
    if plain.basis.leverage.max() > MAX_LEVERAGE:
        return chosen

    is_nested_in_plain = chosen.scale is None and set(chosen.terms) <= set(plain_terms)
    if is_nested_in_plain:
        return plain if advantage(plain, over=chosen) > _CLEAR_ADVANTAGE else chosen
    if len(chosen.terms) < len(plain_terms) and advantage(plain, over=chosen) < _SLIGHT_ADVANTAGE:
        return chosen
    # The search's own error is optimistic, by about half of what its terms could have gained by chance.
    new_terms = [term for term in chosen.terms if term not in locked]
    optimism = math.exp(ranking.total_selection_penalty(new_terms) / (4 * rows))
    return plain if plain.error < chosen.error * optimism else chosen
