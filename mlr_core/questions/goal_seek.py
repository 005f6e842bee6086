"""What would it take? The inputs that reach a goal, or give the highest or the lowest prediction."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Shown
from mlr_core.data.preparing import Input
from mlr_core.questions import goal_limits, goal_notes, optimiser
from mlr_core.questions.conditions import Budget, Condition
from mlr_core.questions.given_values import number_for
from mlr_core.questions.goal_models import GoalModels, Predictor
from mlr_core.questions.goal_problem import Aim, GoalProblem, Vary
from mlr_core.questions.inputs import Given
from mlr_core.questions.status import OK, shown

MAX_ALTERNATIVES = 3
ALTERNATIVE_GAPS = (0.2, 0.05, 0.005)
"""How far apart alternative answers must be, as a share of a range. The widest gap that gives the most is taken."""


class Prediction(NamedTuple):
    """One model's prediction for an answer, with the interval for one case and the status."""

    predicted: float
    low: float
    high: float
    status: str


@dataclass(frozen=True, repr=False)
class Solved(Shown):
    """The inputs that a goal seek found and what the model predicts for them, from `Model.solve`.

    Attributes
    ----------
    inputs : dict
        The whole case, those inputs that were held too.
    predicted, low, high : float
        The prediction, with its prediction interval.
    reached : bool
        Whether the goal is met. It always is for the highest and the lowest.
    status : str
        The answer's status, as `Model.predict` gives it.
    others : list of dict
        Some other values of the varied inputs that are as good.
    also : dict
        What the other models predict for the answer, by their targets.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> model.solve(1_000_000, vary=["R&D Spend"]).reached
    False
    """

    _public = "inputs varied predicted low high reached status others also notes"

    aim: Aim
    inputs: dict[str, Any]
    varied: tuple[str, ...]
    predicted: float
    low: float
    high: float
    reached: bool
    status: str
    others: list[dict[str, Any]]
    notes: list[Note]
    also: dict[str, Prediction]
    start: dict[str, Any]
    """The whole case that the search started from."""
    budget: Budget | None
    """The total that some of the varied inputs share, if a condition or a mixture sets one."""
    sources: dict[str, Input]
    """The varied inputs, by name."""
    ranges: dict[str, tuple[Any, Any] | None]
    """This field and the next three hold the rest of the question, so that it can be put to another model."""
    subject_to: tuple[str, ...]
    within_data: bool
    models: dict[str, Predictor]
    model: Predictor = field(compare=False)
    """The model that was asked."""


@one_blas_thread()
def solve(
    models: GoalModels, aim: Aim, vary: Vary, at: Given | None, subject_to: Sequence[str], within_data: bool
) -> Solved:
    """Find the values of the varied inputs that meet the aim and the conditions; of equals, the nearest to `at`."""
    if models.main.inputs.fit.family.gives_probabilities and not (isinstance(aim, str) or 0 <= aim <= 1):
        raise ChoiceError(f"The goal is a probability from 0 to 1, such as 0.3 for 30%, not {text.number(aim)}.")
    case = models.case(at)
    problem = GoalProblem(models, case, vary)
    typed = [Condition.of(models, expression) for expression in subject_to]
    conditions = [*typed, *goal_limits.kept_totals(models, problem.varied, typed)]
    if within_data:
        conditions.append(goal_limits.within_the_data(models))
    spaces = problem.spaces(conditions)
    if not any(len(each.feasible) for each in spaces):
        raise goal_notes.contradiction(problem, conditions)
    points, reached = problem.best(aim, spaces)
    best, *others = max(
        (optimiser.distinct_points(spaces[0], points, MAX_ALTERNATIVES + 1, gap) for gap in ALTERNATIVE_GAPS), key=len
    )
    best, *others = (problem.rounded(each, aim, spaces) for each in (best, *others))
    answer = models.as_given(case | problem.values_at(best))
    own = _prediction(models.main, answer)
    also = {name: _prediction(other, answer) for name, other in models.others.items()}
    rivals = [models.as_given(problem.values_at(each)) for each in others]
    notes = [] if reached else [goal_notes.shortfall(problem, float(aim), own.predicted, spaces)]
    if rivals:
        example = text.listing(f"{name} {shown(_short(value))}" for name, value in rivals[0].items())
        notes.append(Note(f"Other answers are as good, such as {example}; this one changes the least.", "several"))
    notes += goal_notes.limits(problem, best, conditions)
    notes += _warnings(models, own, also)
    notes.append(Note(goal_notes.ASSOCIATION, "association"))
    budgets = (budget for condition in conditions for budget in condition.budgets)
    return Solved(
        aim,
        answer,
        tuple(problem.varied),
        own.predicted,
        own.low,
        own.high,
        reached,
        own.status,
        rivals,
        notes,
        also,
        model=models.main,
        start=models.as_given(case),
        budget=next((budget for budget in budgets if set(budget.columns) <= set(problem.varied)), None),
        sources=problem.varied,
        ranges=problem.ranges,
        subject_to=tuple(condition.expression for condition in typed),
        within_data=within_data,
        models=models.others,
    )


def _prediction(model: Predictor, case: dict[str, Any]) -> Prediction:
    [row] = model.predict(case).to_dict("records")
    return Prediction(*(row[name] for name in Prediction._fields))


def _warnings(models: GoalModels, own: Prediction, also: dict[str, Prediction]) -> Iterator[Note]:
    """The notes on each status that is not "ok", and on a target that is an input too."""
    if own.status != OK:
        yield Note(f"{own.status[0].upper()}{own.status[1:]}.", "status", severity="warning")
    for name, other in also.items():
        if other.status not in (OK, own.status):
            yield Note(f"For {text.quoted(name)}, {other.status}.", "status", name, severity="warning")
        if name in models.main.inputs:
            said = f"{text.quoted(name)} is also an input of the model, where it does not follow its own prediction."
            yield Note(said, "target_is_input", name, severity="warning")


def aim_of(goal: float | None, maximize: bool, minimize: bool) -> Aim:
    """The aim that a user's three options state. Exactly one of them must be given."""
    if [goal is not None, maximize, minimize].count(True) != 1:
        raise ChoiceError("Ask for just one of a goal, the maximum and the minimum.")
    if goal is None:
        return "highest" if maximize else "lowest"
    if math.isnan(number := number_for("The goal", goal)):
        raise ChoiceError("The goal is blank; give a number.")
    return number


def _short(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value
