"""The maximum of a long table's likelihood in about two passes, with a sample to guide the steps between them.

A pass gives the deviance, the score and the information of all the rows at some slopes. How these change further off
is taken from the sample, scaled up. That *surrogate* likelihood is maximised without a pass, and errs only by the
sample's error in a small change (Jordan, Lee and Yang, 2019). Where that error is negligible, its maximum is the fit.
"""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
from scipy import linalg

from mlr_core.base.values import Floats
from mlr_core.model.fitting import newton
from mlr_core.model.fitting.likelihood import Maximum, maximise_problem
from mlr_core.model.fitting.newton import Iterate, Problem, Sums
from mlr_core.model.fitting.passes import Held, Passes
from mlr_core.model.fitting.solution import Solution

_MOST_GUIDED_PASSES = 4
_MOST_SURROGATE_STEPS = 7
_LARGEST_MISMATCH = 0.5
"""A sample guides only if its information is within this share of all the rows', in every direction."""
_LARGEST_ERROR = 1e-5
"""The share by which the information may err in its worst direction. A standard error errs about a tenth as much."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _Surrogate(Problem):
    """A sample's likelihood, plus the quadratic that gives it the sums of all the rows at the `anchor`."""

    multiple: float
    anchor: Floats
    gap: Sums
    """The sums of all the rows at the anchor, less the sample's times `multiple`."""

    @classmethod
    def at(cls, anchor: Floats, whole: Sums, sample: Problem, multiple: float) -> Self:
        own = sample.sums(anchor)
        gap = Sums(
            whole.deviance - multiple * own.deviance,
            whole.score - multiple * own.score,
            whole.information - multiple * own.information,
            whole.misclassified,
        )
        return cls(sample.rows, sample.scale, multiple=multiple, anchor=anchor, gap=gap)

    def sums(self, slopes: Floats) -> Sums:
        own = super().sums(slopes)
        gap = self.gap
        move = slopes - self.anchor
        pull = gap.information @ move
        return Sums(
            self.multiple * own.deviance + gap.deviance + float(move @ (pull - 2 * gap.score)),
            self.multiple * own.score + gap.score - pull,
            self.multiple * own.information + gap.information,
            gap.misclassified,
        )

    def maximum(self, at_anchor: Sums) -> Iterate | None:
        """The last of Newton's iterates, or None if they do not soon converge, as where rows are separated."""
        steps = islice(newton.iterates(self, self.anchor, at_anchor), _MOST_SURROGATE_STEPS)
        return next((each for each in steps if each.gain < self.tolerance * each.sums.deviance), None)


def maximise(rows: Passes, sample: Held, least_squares: Solution, start: Floats) -> Maximum:
    """Maximise the likelihood of well-conditioned columns. Plain Newton steps take over where the sample misleads."""
    problem = Problem.of(rows, least_squares)
    of_sample = replace(problem, rows=sample)
    multiple = least_squares.ones_norm**2 / sample.weight
    sums = problem.sums(start)
    for _ in range(_MOST_GUIDED_PASSES):
        if not sums.misclassified or not newton.is_regular(sums.information):
            break
        surrogate = _Surrogate.at(start, sums, of_sample, multiple)
        mismatch = _largest_share(surrogate.gap.information, sums.information)
        reached = surrogate.maximum(sums) if mismatch < _LARGEST_MISMATCH else None
        if reached is None:
            break
        slopes = reached.slopes + reached.step
        if mismatch * _largest_share(reached.sums.information - sums.information, sums.information) < _LARGEST_ERROR:
            return Maximum(slopes, reached.root, reached.sums.deviance - reached.gain)
        further = problem.sums(slopes)
        if not further.deviance < sums.deviance:
            break
        start, sums = slopes, further
    return maximise_problem(problem, least_squares, start, sums)


def _largest_share(part: Floats, information: Floats) -> float:
    """The size of a symmetric matrix beside the information, in the direction where it is largest."""
    return float(np.abs(linalg.eigvalsh(part, information)).max())
