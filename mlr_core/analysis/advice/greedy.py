"""The search on one scale of the target: greedy rounds of moves, and the polishing of their result."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from mlr_core.analysis.advice.features import SearchTerm, width_of
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.least_squares import SearchFit
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.advice.moves import MoveGenerator
from mlr_core.analysis.advice.ranking import Ranking
from mlr_core.analysis.advice.shapes import shape_penalty
from mlr_core.analysis.advice.thresholds import rounding_tolerance

_ROUND_CUTOFF_SHARE = 0.8
"""A round tries further moves while their estimated net gain reaches a cutoff: this share of its first move's."""
_ACCEPTANCE_SHARE = 0.7
"""A further move is taken if its measured net gain exceeds this share of the round's cutoff."""
_MAX_FAILURES_PER_ROUND = 2
_REFITS_BETWEEN_CHECKS = 5
_MAX_SIMPLER_TRIALS = 5

_MAX_ROWS_TO_LOOK_AHEAD = 64
_MAX_MOVES_AHEAD = 8
_MAX_WIDTH_SHARE_AHEAD = 0.75
"""Looking ahead ends where the model has this share of the rows as columns."""


class GreedySearch:
    """The search on one scale of the target. It makes no further move once `should_stop` returns true."""

    def __init__(
        self,
        fit: SearchFit,
        inputs: Mapping[str, InputForms],
        locked: Collection[SearchTerm],
        should_stop: Callable[[], bool],
    ) -> None:
        self._fit = fit
        self._inputs = inputs
        self._locked = locked
        self._should_stop = should_stop
        self._ranking = Ranking(inputs, fit.sample.rows)
        self._visited = {frozenset(fit.terms)}
        self._refused = set[Move]()

    def rounds(self) -> Iterator[SearchFit]:
        """Yield the fit after each round that changes it."""
        yield from self._greedy_rounds()
        if self._fit.sample.rows <= _MAX_ROWS_TO_LOOK_AHEAD and self._look_ahead():
            yield self._fit
            yield from self._greedy_rounds()

    def _greedy_rounds(self) -> Iterator[SearchFit]:
        while not self._fit.is_exact:
            is_thorough = not self._ranking.last_gains
            changed_inputs = self._run_round(is_thorough)
            if changed_inputs:
                self._ranking.forget(changed_inputs)
                yield self._fit
            elif is_thorough or self._should_stop():
                return
            else:  # before stopping, look again at the moves that were skipped as hopeless
                self._ranking.last_gains.clear()

    def _run_round(self, is_thorough: bool) -> set[str]:
        """Rank the moves once, and take the best few that concern different inputs. Return those inputs."""
        generator = MoveGenerator(self._fit, self._inputs, self._locked, is_thorough)
        moves = [move for move in (*generator.additions(), *generator.removals()) if move not in self._refused]
        changed_inputs = set[str]()
        cutoff = 0.0
        failures = 0
        refits = 0
        for estimate, move in self._ranking.promising(self._fit, moves):
            if estimate < cutoff or failures > _MAX_FAILURES_PER_ROUND:
                break
            terms = frozenset(move.applied_to(self._fit.terms))
            if move.inputs & changed_inputs or terms in self._visited or not _still_applies(move, self._fit.terms):
                continue
            refits += 1
            if refits % _REFITS_BETWEEN_CHECKS == 0 and self._should_stop():
                break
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

    def _look_ahead(self) -> bool:
        """Add every input and then the best few other terms, whatever each gains. Keep the best fit on that path.

        In a small experiment the effects that are still missing count as noise, so no single one looks worth having.
        Returns whether a fit on the path is better than the current one.
        """
        max_width = _MAX_WIDTH_SHARE_AHEAD * self._fit.sample.rows
        main_effects = [(forms.plain,) for forms in self._inputs.values() if forms.plain]
        terms = list(dict.fromkeys([*self._locked, *main_effects]))
        if self._fit.is_exact or sum(map(width_of, terms)) > max_width:
            return False
        path = [self._fit, self._fit.with_terms(terms)]
        for _ in range(_MAX_MOVES_AHEAD):
            fit = path[-1]
            if fit.is_exact or self._should_stop():
                break
            moves = MoveGenerator(fit, self._inputs, self._locked).additions()
            growing = [move for move in moves if 0 < move.extra_width <= max_width - len(fit.effects)]
            smooth = [move for move in growing if not any(part.kind in ("step", "bend") for part in move.subject)]
            if not smooth:
                break
            gains = fit.gains([(move.drop, move.add) for move in smooth])
            _, best = max(zip(gains, smooth, strict=True), key=lambda pair: pair[0] / pair[1].extra_width)
            net_gain, after = self._ranking.try_move(fit, best)
            if net_gain == -math.inf:
                break
            path.append(after)
        best_fit = min(path, key=self._ranking.penalised_deviance)
        if best_fit is self._fit or any(best_fit.basis.aliased):
            return False
        self._fit = best_fit
        self._visited = {frozenset(best_fit.terms)}
        self._refused.clear()
        self._ranking.last_gains.clear()
        return True


def _still_applies(move: Move, terms: Sequence[SearchTerm]) -> bool:
    """Return whether a move can be made on these terms, and leaves every interaction with its lower-order terms.

    An earlier move of the round may have changed an interaction that holds this move's input.
    """
    after = move.applied_to(terms)
    expected_count = len(terms) - len(move.drop) + len(move.add)
    if len(set(after)) != expected_count:
        return False
    return not any(Move.adding(term, after).add for term in after if len(term) > 1)


def with_simpler_shapes(
    fit: SearchFit, inputs: Mapping[str, InputForms], locked: Collection[SearchTerm], should_stop: Callable[[], bool]
) -> SearchFit:
    """Give each input whose shape has a penalty the best simpler form, if that has a net gain.

    A round would not try these moves, since its estimates know nothing of that penalty.
    """
    ranking = Ranking(inputs, fit.sample.rows)
    for forms in inputs.values():
        while penalty := shape_penalty(fit, forms):
            if should_stop():
                return fit
            moves = MoveGenerator(fit, inputs, locked).simplifications(forms)
            likeliest = ranking.best_estimated(fit, moves, -penalty)[:_MAX_SIMPLER_TRIALS]
            trials = (ranking.try_move(fit, move) for move in likeliest)
            net_gain, simpler = max(trials, key=lambda trial: trial[0], default=(0, fit))
            if net_gain <= 0:
                break
            fit = simpler
    return fit


def with_round_thresholds(
    fit: SearchFit, inputs: Mapping[str, InputForms], locked: Collection[SearchTerm]
) -> SearchFit:
    """Move each step to the roundest threshold nearby that costs no real accuracy."""
    steps = [term[0] for term in fit.terms if len(term) == 1 and term[0].kind == "step" and term not in locked]
    for step in steps:
        forms = inputs[step.inputs[0]]
        max_loss = rounding_tolerance(Ranking(inputs, fit.sample.rows).parsimony * fit.sample.rows) * fit.variance
        for threshold in forms.column.rounder_thresholds(step.threshold):
            move = MoveGenerator(fit, inputs, locked).replacement(step, forms.step(threshold))
            if move is None:
                continue
            rounded = fit.with_terms(move.applied_to(fit.terms))
            is_as_good = -rounded.gains_by_row(fit).sum() <= max_loss and rounded.added_risk(fit) < 1
            if is_as_good and sum(rounded.basis.aliased) <= sum(fit.basis.aliased):
                fit = rounded
                break
    return fit
