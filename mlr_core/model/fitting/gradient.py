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
_MOST_MULTIPLICATIONS = 2e10
_DIVERGENCE_FACTOR = 1e6


@dataclass(frozen=True, eq=False)
class Descent:
    """The course and the outcome of one run of gradient descent."""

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
    first_slope = 1 if solution.intercept else 0
    total_weight = solution.r[0, 0] ** 2 if solution.intercept else solution.rows
    lengths = np.linalg.norm(solution.r[first_slope:, first_slope:], axis=0)
    features = solution.r[first_slope:, first_slope:] / lengths
    target = solution.qty[first_slope:]
    curvatures = np.linalg.svd(features, compute_uv=False) ** 2 if len(target) else np.ones(1)
    stable_below = 2 / curvatures[0]
    if rate is None:
        rate = 1 / curvatures[0]
    gradient_tolerance = tolerance * curvatures[-1] * math.sqrt(target @ target + solution.rss)
    weights, excess, converged = _iterate(features, target, rate, steps, gradient_tolerance, momentum)

    slopes = weights / lengths
    if solution.intercept:
        intercept = (solution.qty[0] - solution.r[0, 1:] @ slopes) / solution.r[0, 0]
        slopes = np.insert(slopes, 0, intercept)
    outcome: Ending = "unfinished"
    if converged:
        outcome = "converged"
    elif rate > stable_below and excess[-1] > excess.min():
        outcome = "diverged"
    least_loss = float(solution.rss / total_weight)
    return Descent(outcome, slopes, least_loss + excess / total_weight, least_loss, float(rate), float(stable_below))


def _iterate(
    features: Floats, target: Floats, rate: float, most_steps: int, gradient_tolerance: float, momentum: bool
) -> tuple[Floats, Floats, bool]:
    """The weights reached, the sum of squares above the least at each step, and whether it converged."""
    weights = plain_step = np.zeros(len(target))
    excess = list[float]()
    downhill_steps = 0
    while True:
        errors = features @ weights - target
        gradient = errors @ features
        excess.append(float(errors @ errors))
        converged = math.sqrt(gradient @ gradient) <= gradient_tolerance
        if converged or len(excess) > most_steps or excess[-1] > _DIVERGENCE_FACTOR * excess[0]:
            return weights, np.array(excess), converged
        previous = plain_step
        plain_step = weights - rate * gradient
        # Nesterov's momentum builds up for as long as it points downhill.
        downhill_steps = downhill_steps + 1 if momentum and gradient @ (plain_step - previous) < 0 else 0
        weights = plain_step + downhill_steps / (downhill_steps + 3) * (plain_step - previous)


@dataclass(frozen=True, eq=False)
class Reached(Solution):
    """A solution whose slopes were found some other way."""

    steps: int = 0

    @classmethod
    def of(cls, solution: Solution, slopes: Floats, steps: int = 0) -> "Reached":
        """The solution with these slopes in place of its own."""
        parts = {field.name: getattr(solution, field.name) for field in fields(Solution)}
        parts["qty"] = solution.r @ slopes
        return cls(**parts, steps=steps)


def solve_by_descent(solution: Solution) -> Solution:
    """The solution as gradient descent finds it, or a refusal."""
    most = min(MOST_STEPS, round(_MOST_MULTIPLICATIONS / max(1, solution.r.size)))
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
