"""How the effect of an input unfolds over time in a model with lags or carry-over.

A made-up case is a steady state, so a change between two cases is the effect once every lag of the input has caught up.
Less than that may come in the first period, and lags of the target add to it afterwards.
"""

import math
from typing import NamedTuple

import numpy as np

from mlr_core.choices.expressions import Values, evaluate
from mlr_core.data.series.timeline import taken
from mlr_core.questions.cases import Cases, Setting
from mlr_core.questions.change import Change
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.prediction import in_own_units

_NUDGE = 1e-4
_MOST_FEEDBACK = 0.95
"""If the target passes on more of itself than this, it hardly settles, and there is no long run to speak of."""


class Timing(NamedTuple):
    """The effect of a lasting change in an input: in its first period, and once everything has settled."""

    immediate: Change
    long_run: Change | None
    """None if the target never settles. It has no interval where the target feeds on its own past."""


def timing_of(inputs: Inputs, start: Setting, end: Setting, steady: Change) -> Timing | None:
    """The timing of the `steady` change between two settings; None if all of it comes at once."""
    fit = inputs.fit
    if not fit.looks_back:
        return None
    before = inputs.cases(start)
    first_period = fit.estimate(_first_period(inputs.cases(end), before).matrix - before.matrix)
    estimate, low, high = (float(each[0]) for each in (first_period.estimate, first_period.low, first_period.high))
    immediate = Change(fit, estimate, low, high, steady.base)
    if not fit.own_design.target_lags:
        return None if math.isclose(immediate.estimate, steady.estimate) else Timing(immediate, steady)
    feedback = _feedback(before)
    if not feedback < _MOST_FEEDBACK:
        return Timing(immediate, None)
    return Timing(immediate, Change(fit, steady.estimate / (1 - feedback), math.nan, math.nan, steady.base))


def _first_period(now: Cases, before: Cases) -> Cases:
    """The case in the period in which the inputs change from their steady state `before`."""
    design = now.fit.own_design
    assert design.series is not None
    for definition in design.series.definitions:
        history = definition.history
        if history is None or definition.name not in design.definition_of:
            continue
        value: Values = before.column(definition.name)
        if not definition.is_lag:
            earlier = np.asarray(evaluate(history.of, before.read, 1))
            value = np.asarray(value) + np.asarray(evaluate(history.of, now.read, 1)) - earlier
        setting = {**now.setting, definition.name: value}
        now = Cases(now.fit, setting, variables=now.variables, average_offset=now.average_offset)
    return now


def _feedback(case: Cases) -> float:
    """How much of a lasting change in the target its own lags pass on, on the fitted scale."""
    fit = case.fit
    design = fit.own_design
    assert design.series is not None
    definition_of = design.series.definition_of
    nudge = _NUDGE * (fit.sigma or 1)
    target = in_own_units(fit, case.fitted() + np.array([0, nudge]))

    def steady(name: str) -> Values:
        if name == fit.target.column:
            return target
        return evaluate(definition_of[name].tree, steady, 2) if name in definition_of else case.numbers(name)

    setting = {name: taken(case.column(name), np.zeros(2, np.intp)) for name in case.setting}
    setting |= {name: steady(name) for name in design.target_lags}
    variables = {variable: taken(values, np.zeros(2, np.intp)) for variable, values in case.variables.items()}
    lower, higher = Cases(fit, setting, 2, False, variables, case.average_offset).fitted()
    return float((higher - lower) / nudge)
