"""The automatic search: a greedy stepwise search on left-out error, run on each scale of the target.

1. On each scale, a round ranks all moves and takes the best few. Rounds go on until no move has a net gain. A
   target with a floor gets one more such search, which starts from a line that is cut off there.
2. The scales take their rounds in turn, and one that falls clearly behind is abandoned.
3. Among the scales with about the least error, the one with the best Box-Cox likelihood is chosen.
4. Its shapes are made simpler and its thresholds rounder, where that costs little.
5. The result must beat two simpler models: the locked terms alone, and the plain model of every input.

A yes/no target has one scale, the logit, and a second search that starts from the terms that least squares finds.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from mlr_core import progress
from mlr_core.analysis.advice.basis import Basis
from mlr_core.analysis.advice.features import SearchTerm
from mlr_core.analysis.advice.floor import floor_terms
from mlr_core.analysis.advice.greedy import GreedySearch, with_round_thresholds, with_simpler_shapes
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.least_squares import SearchFit
from mlr_core.analysis.advice.likelihood_fit import LikelihoodFit, search_fit
from mlr_core.analysis.advice.ranking import Ranking, advantage
from mlr_core.analysis.advice.safeguards import plain_fit_if_better, without_chance_findings
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.choices import transforms

_MIN_ROUNDS_PER_SCALE = 5
_ABANDON_MARGIN = 5
"""A scale is abandoned if its error exceeds the best by a share of this number over the square root of the rows."""
_TRANSFORM_PENALTY = 6
"""The deviance that a transform of the target must save to be chosen."""
_SCALE_TIE_ADVANTAGE = 1.5
"""Two scales are tied if neither predicts better by this many standard errors."""
_SHORT_MODEL_TIE_ADVANTAGE = 3
"""The same for a scale that needs at most half the columns, since the other's lead may come from fitting a few rows."""


def best_fit(
    sample: SearchSample,
    inputs: Mapping[str, InputForms],
    locked: Sequence[SearchTerm],
    should_stop: Callable[[], bool],
    report: Callable[[SearchFit], None],
) -> SearchFit:
    """Run the automatic search, and return the fit that it chooses.

    `report` is given the best fit so far after every round. Once `should_stop` returns true, no further move is made.
    """
    start = Basis.empty(sample).with_terms(locked)
    starts = [search_fit(start, scale, sample.bounds()) for scale in sample.scales]
    if cut_off_line := floor_terms(sample, inputs):
        with_floor = starts[0].with_terms(list(dict.fromkeys([*locked, *cut_off_line])))
        if sum(with_floor.basis.aliased) == sum(start.aliased):
            starts.append(with_floor)
    if isinstance(starts[0], LikelihoodFit):
        starts.append(starts[0].with_terms(_terms_of_a_line(start, inputs, locked, should_stop)))
    fits = dict(enumerate(starts))
    for best in _race(fits, inputs, locked, should_stop):
        report(best)
        if should_stop():
            break
    ranking = Ranking(inputs, sample.rows)
    chosen = _choose_scale(list(fits.values()), ranking)
    if not should_stop():
        chosen = with_simpler_shapes(chosen, inputs, locked, should_stop)
    chosen = with_round_thresholds(chosen, inputs, locked)
    chosen = without_chance_findings(chosen, locked, ranking)
    return plain_fit_if_better(chosen, inputs, locked, ranking)


def _terms_of_a_line(
    start: Basis, inputs: Mapping[str, InputForms], locked: Sequence[SearchTerm], should_stop: Callable[[], bool]
) -> tuple[SearchTerm, ...]:
    """Return the terms that least squares finds for a yes/no target, as a second start for the logistic search.

    Least squares weighs every row alike, so it sees sharp rules among rows that a logistic fit has all but settled.
    """
    progress.report(0, "Looking for terms to start from")
    line = SearchFit(start, None)
    *_, last = line, *GreedySearch(line, inputs, locked, should_stop).rounds()
    return last.terms


def _with_least_error(fits: Iterable[SearchFit]) -> SearchFit:
    return min(fits, key=lambda fit: fit.error)


def _race(
    fits: dict[int, SearchFit],
    inputs: Mapping[str, InputForms],
    locked: Sequence[SearchTerm],
    should_stop: Callable[[], bool],
) -> Iterator[SearchFit]:
    """Give the search from each start a round in turn, and yield the best fit after every round.

    `fits` is updated in place, and holds the latest fit of each search that has not been abandoned, by its number.
    """
    running = {number: GreedySearch(fit, inputs, locked, should_stop).rounds() for number, fit in fits.items()}
    rounds = 0
    while running:
        for number in list(running):
            fit = next(running[number], None)
            if fit is None:
                del running[number]
            else:
                fits[number] = fit
                yield _with_least_error(fits.values())
        rounds += 1
        best = _with_least_error(fits.values())
        # The second start of a logistic search is a finished model, so the first is bound to trail it for long.
        if rounds >= _MIN_ROUNDS_PER_SCALE and not isinstance(best, LikelihoodFit):
            max_error = best.error * (1 + _ABANDON_MARGIN / math.sqrt(best.sample.rows))
            behind = [number for number in running if fits[number].error > max_error]
            for number in behind:
                del running[number], fits[number]


def _choose_scale(fits: Sequence[SearchFit], ranking: Ranking) -> SearchFit:
    """Return the fit with the least penalised deviance, among those whose error is within noise of the least."""

    def penalised_deviance(fit: SearchFit) -> float:
        transform_penalty = _TRANSFORM_PENALTY if fit.scale else 0
        return _box_cox_deviance(fit) + ranking.total_selection_penalty(fit.terms) + transform_penalty + fit.optimism

    best = _with_least_error(fits)

    def is_tied(fit: SearchFit) -> bool:
        if isinstance(fit, LikelihoodFit):
            return True
        is_short = 2 * len(fit.effects) <= len(best.effects)
        return advantage(best, over=fit) < (_SHORT_MODEL_TIE_ADVANTAGE if is_short else _SCALE_TIE_ADVANTAGE)

    return min(filter(is_tied, fits), key=penalised_deviance)


def _box_cox_deviance(fit: SearchFit) -> float:
    """Return the deviance by which Box and Cox compare scales, with PRESS for the residual sum of squares."""
    deviance = fit.deviance
    if fit.scale is None:
        return deviance
    target = fit.sample.target
    # The Jacobian comes from finite differences. A square root's slope is infinite at zero, so zeros need a wide step.
    step = float(np.median(target[target > 0])) / 10 if target.min() == 0 else 1e-6 * target
    transform = transforms.named(fit.scale)
    slopes = (transform.apply(target + step) - transform.apply(target)) / step
    return deviance - 2 * float(np.log(slopes).sum())
