"""Least squares by gradient descent on normalised features.

The gradient over all rows, Xᵀ(Xβ − y), equals Rᵀ(Rβ − Qᵀy). So these are the steps that full-batch descent takes on
the rows, at a cost that does not depend on their number.
"""

import math
from dataclasses import dataclass, fields
from typing import Literal

import numpy as np

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats
from mlr_core.model.fitting.solution import Solution

Ending = Literal["converged", "unfinished", "diverged"]
MOST_STEPS = 100_000
_MOST_ARITHMETIC = 2e10
_RUNAWAY = 1e6


@dataclass(frozen=True, eq=False)
class Descent:
    outcome: Ending
    slopes: Floats
    """Where it stopped, as `Solution.slopes`. They are a fit only if it converged."""
    losses: Floats
    """The mean squared error before the first step and after each one."""
    least_loss: float
    """Where the losses would end at the exact solution."""
    rate: float
    stable_below: float
    """The learning rate above which plain descent diverges on these features."""

    @property
    def steps(self) -> int:
        return len(self.losses) - 1


def descend(
    solution: Solution,
    rate: float | None = None,
    steps: int = MOST_STEPS,
    *,
    momentum: bool = False,
    tolerance: float = 1e-9,
) -> Descent:
    """Start with every slope at zero and step against the gradient of half the mean squared error.

    Only the factor of `solution` is used, never its answer. The default rate is half the largest stable one. It has
    converged once the gradient proves every normalised slope within `tolerance` target deviations of the minimum.
    """
    if steps < 1 or not (rate is None or 0 < rate < math.inf):
        raise ChoiceError("Gradient descent needs a learning rate above zero and at least one iteration.")
    # With an intercept, the factor less its first row and column is that of the centred features.
    first = int(solution.intercept)
    total_weight = solution.r[0, 0] ** 2 if first else solution.rows
    lengths = np.linalg.norm(solution.r[first:, first:], axis=0)
    features = solution.r[first:, first:] / lengths
    target = solution.qty[first:]
    curvatures = np.linalg.svd(features, compute_uv=False) ** 2 if len(target) else np.ones(1)
    rate = rate or 1 / curvatures[0]
    small_enough = tolerance * curvatures[-1] * math.sqrt(target @ target + solution.rss)
    weights, excess, converged = _steps(features, target, rate, steps, small_enough, momentum)

    slopes = weights / lengths
    if first:
        slopes = np.insert(slopes, 0, (solution.qty[0] - solution.r[0, 1:] @ slopes) / solution.r[0, 0])
    rising = rate > 2 / curvatures[0] and excess[-1] > excess.min()
    outcome: Ending = "converged" if converged else "diverged" if rising else "unfinished"
    least = float(solution.rss / total_weight)
    return Descent(outcome, slopes, least + excess / total_weight, least, float(rate), float(2 / curvatures[0]))


def _steps(
    features: Floats, target: Floats, rate: float, most: int, small_enough: float, momentum: bool
) -> tuple[Floats, Floats, bool]:
    """The weights reached, the sum of squares above the least at each step, and whether it converged."""
    weights = landed = np.zeros(len(target))
    excess = list[float]()
    run = 0
    while True:
        errors = features @ weights - target
        gradient = errors @ features
        excess.append(float(errors @ errors))
        converged = math.sqrt(gradient @ gradient) <= small_enough
        if converged or len(excess) > most or excess[-1] > _RUNAWAY * excess[0]:
            return weights, np.array(excess), converged
        previous = landed
        landed = weights - rate * gradient
        # Nesterov's momentum builds up for as long as it points downhill.
        run = run + 1 if momentum and gradient @ (landed - previous) < 0 else 0
        weights = landed + run / (run + 3) * (landed - previous)


@dataclass(frozen=True, eq=False)
class Reached(Solution):
    """A solution whose slopes were found some other way."""

    steps: int = 0

    @classmethod
    def of(cls, solution: Solution, slopes: Floats, steps: int = 0) -> "Reached":
        parts = {field.name: getattr(solution, field.name) for field in fields(Solution)}
        parts["qty"] = solution.r @ slopes
        return cls(**parts, steps=steps)


def descended(solution: Solution) -> Solution:
    """The solution as gradient descent finds it, or a refusal."""
    most = min(MOST_STEPS, round(_MOST_ARITHMETIC / max(1, solution.r.size)))
    descent = descend(solution, steps=most, momentum=True)
    if descent.outcome != "converged":
        raise DataError(
            f"Gradient descent did not converge in {text.count(descent.steps, 'step')}, as the terms overlap too "
            "much; use the exact solver, or take out an overlapping term."
        )
    return Reached.of(solution, descent.slopes, descent.steps)


def solver_notes(solution: Solution) -> list[Note]:
    """A note that the estimates come from gradient descent, if they do."""
    if not isinstance(solution, Reached):
        return []
    steps = text.count(solution.steps, "step")
    return [Note(f"The estimates come from gradient descent with momentum, which converged in {steps}.", "gradient")]
