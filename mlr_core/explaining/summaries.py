"""One sentence for what no single coefficient tells: the shape of a curve, or the spread of many levels."""

from itertools import pairwise

import numpy as np

from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.data.preparing import Input
from mlr_core.explaining.outcomes import predicted
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import naming
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.landmarks import values_along
from mlr_core.questions.trace import trace

# The least that counts as a turn or a jump, as a share of the distance from a curve's lowest point to its highest.
_MIN_TURN_SHARE = 0.05
_MIN_JUMP_SHARE = 0.15
_MOST_STRETCHES = 3
# A curve is steeper at one end if that half of it changes this many times as much as the other.
_STEEPER_HALF_RATIO = 1.5


def shape_sentence(fit: FitResult, term: str) -> str:
    """The sentence for a term that `naming.folded` makes one row; '' for any other. It needs no rows."""
    name = fit.candidates[term].whole if term in fit.candidates else term
    if name not in naming.folded(fit):
        return ""
    inputs = Inputs.to_explain(fit)
    parts = fit.design.term_named[name].parts
    first, *others = dict.fromkeys(source for part in parts for source in inputs.behind(part))
    if others and len(parts) > 1:
        partners = text.listing(source.shown for source in others)
        return f"The link between {first.shown} and {naming.outcome(fit)} differs with {partners}."
    return summary(inputs, first)


def summary(inputs: Inputs, along: Input) -> str:
    """How the prediction goes along one input, with the others typical."""
    traced = trace(inputs, along.name, values_along(along))
    known = np.isfinite(traced.predicted)
    values = np.array(traced.values, dtype=object if along.levels else float)[known]
    heights = traced.predicted[known]
    if len(heights) < 2 or np.ptp(heights) <= 1e-12 * np.abs(heights).max():
        rest = f"does not change with {along.shown}"
    elif along.levels:
        rest = _range_of_levels(inputs.fit, along, values, heights)
    else:
        rest = _shape_of_curve(inputs.fit, along, values, heights)
    held = [partner.at(partner.typical) for partner in inputs.partners(along)]
    start = f"Where {text.listing(held, most=3)}, predicted" if held else "Predicted"
    return f"{start} {predicted(inputs.fit)} {rest}."


def _height(fit: FitResult, heights: Floats, at: int) -> str:
    """The prediction at one point in words, with the digits that it takes to tell the heights apart."""
    digits = 3 + int(np.log10(np.abs(heights).max() / np.ptp(heights)).clip(0))
    rounded = float(f"{heights[at]:.{digits}g}")
    return quantity_of(fit).value(rounded, digits)


def _range_of_levels(fit: FitResult, along: Input, levels: Floats, heights: Floats) -> str:
    """Say which levels have the lowest and the highest prediction."""
    low, high = (
        f"{_height(fit, heights, int(at))} for {along.words(levels[at])}" for at in (heights.argmin(), heights.argmax())
    )
    return f"differs by {along.shown}: across {text.count(len(levels), 'level')} it runs from {low} to {high}"


def _shape_of_curve(fit: FitResult, along: Input, values: Floats, heights: Floats) -> str:
    """Say where a curve rises and falls, or where one that does not turn jumps or is steepest."""

    def place(at: int) -> str:
        # Rounding must not reach an end of the data's range, which is some row's own value.
        return along.words(min(max(along.rounded(float(values[at])), values[0]), values[-1]))

    def point(at: int) -> str:
        return f"{_height(fit, heights, at)} {along.preposition} {place(at)}"

    def way(start: int, end: int) -> str:
        return "rises" if heights[end] > heights[start] else "falls"

    near = "near" if along.preposition == "at" else "around"
    ends = [0, *_turns(heights), len(heights) - 1]
    if len(ends) - 1 > _MOST_STRETCHES:
        low = int(heights.argmin())
        high = int(heights.argmax())
        return f"goes up and down with {along.shown}, between {point(low)} and {point(high)}"
    start = f"{way(0, ends[1])} with {along.shown}"
    if len(ends) > 2:
        later = (f"then {way(one, other)} to {point(other)}" for one, other in pairwise(ends[1:]))
        return (
            f"{start} from {point(0)} to {_height(fit, heights, ends[1])} {near} {place(ends[1])}, {', '.join(later)}"
        )
    steps = np.abs(np.diff(heights))
    at = int(steps.argmax())
    middle = len(heights) // 2
    neighbours = np.delete(steps[max(at - 1, 0) : at + 2], min(at, 1))
    early = abs(heights[middle] - heights[0])
    late = abs(heights[-1] - heights[middle])
    if len(steps) > 10 and at > 0 and steps[at] > max(_MIN_JUMP_SHARE * np.ptp(heights), 5 * neighbours.max()):
        manner = f", with a jump {near} {place(at + 1)},"
    elif max(early, late) > _STEEPER_HALF_RATIO * min(early, late):
        manner = ", most steeply at low values," if early > late else ", most steeply at high values,"
    else:
        manner = ""
    return f"{start}{manner} from {point(0)} to {point(len(heights) - 1)}"


def _turns(heights: Floats) -> list[int]:
    """The peaks and troughs that stand out from a wiggle."""
    min_turn = _MIN_TURN_SHARE * np.ptp(heights)
    turns = []
    direction = 0.0
    extreme = 0
    for at, height in enumerate(heights):
        move = height - heights[extreme]
        if move * direction > 0:
            extreme = at
        elif abs(move) > min_turn:
            if direction:
                turns.append(extreme)
            direction = np.sign(move)
            extreme = at
    return turns
