"""What a reader must know of a goal seek's answer, and why there is none where the conditions cannot be met."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats, date_of
from mlr_core.questions.conditions import Condition
from mlr_core.questions.goal_problem import GoalProblem
from mlr_core.questions.optimiser import SearchSpace
from mlr_core.questions.phrasing import phrases_for
from mlr_core.questions.status import shown

ASSOCIATION = (
    "This is an association in the data: rows with such inputs have such outcomes. "
    "Setting the inputs so need not bring the outcome about."
)
_NO_ROOM = 1e-6
"""A scaled margin below this counts as used up."""


def shortfall(problem: GoalProblem, goal: float, predicted: float, spaces: Sequence[SearchSpace]) -> Note:
    """The note that says how far the nearest prediction is from a goal that is not reached."""
    tried = problem.predicted(np.vstack([each.feasible for each in spaces]))
    between = np.nanmin(tried) < goal < np.nanmax(tried)
    why = "falls between what these inputs can give" if between else "is out of reach"
    size = phrases_for(problem.inputs.fit).shortfall(abs(goal - predicted))
    gap = f"{size} {'below' if predicted < goal else 'above'} it"
    said = f"The goal {why}: the nearest prediction is {gap}."
    if between and (whole := [name for name, each in problem.varied.items() if each.kind == "number" and each.whole]):
        said += f" Only whole numbers were tried for {text.names(whole)}, as the data has no others."
    return Note(said, "not_reached", severity="warning")


def limits(problem: GoalProblem, point: Floats, conditions: Sequence[Condition]) -> Iterator[Note]:
    """Notes on the ends of ranges and the conditions that the answer is pressed against, and on kept totals."""
    ends = [
        f"{name} is at its {'lowest' if value == axis.low else 'highest'} ({_words(problem, name, value)})"
        for name, axis, value in zip(problem.varied, problem.axes, point.tolist(), strict=True)
        if axis.ordered and axis.low < axis.high and value in (axis.low, axis.high)
    ]
    ends += [f"{condition} leaves no room" for condition in conditions if _is_binding(problem, condition, point)]
    if ends:
        yield Note(f"The answer lies at a limit: {text.listing(ends)}.", "at_limit")
    for condition in conditions:
        if condition.origin == "shares" and condition.budgets[0].exact:
            total = text.number(condition.budgets[0].amount, 10)
            yield Note(f"The shares {text.names(condition.names)} add up to {total}, as in the data.", "shares")


def _is_binding(problem: GoalProblem, condition: Condition, point: Floats) -> bool:
    """Whether the point meets one of the condition's inequalities with nothing to spare."""
    for space in problem.spaces([condition]):
        inequalities = [each.smooth and each.relation != "==" for each in space.constraints]
        if space.allows(point[None])[0] and (space.margins(point[None])[0, inequalities] < _NO_ROOM).any():
            return True
    return False


def _words(problem: GoalProblem, name: str, value: float) -> str:
    return shown(date_of(value) if problem.varied[name].kind == "date" else float(value))


def contradiction(problem: GoalProblem, conditions: Sequence[Condition]) -> ChoiceError:
    """The refusal of conditions that cannot be met. It names only those that the contradiction needs."""
    needed = list(conditions)
    for condition in conditions:
        rest = [each for each in needed if each is not condition]
        if not any(len(each.feasible) for each in problem.spaces(rest)):
            needed = rest
    axes = dict(zip(problem.varied, problem.axes, strict=True))
    held = problem.models.as_given(problem.case)
    where = []
    for name in dict.fromkeys(name for each in needed for name in each.names):
        if name not in axes:
            where.append(f"{name} held at {shown(held[name])}")
        elif (axis := axes[name]).ordered:
            whole = " in whole numbers" if problem.varied[name].whole else ""
            where.append(f"{name} from {_words(problem, name, axis.low)} to {_words(problem, name, axis.high)}{whole}")
    named = text.listing(map(str, needed))
    within = f" with {text.listing(where)}" if where else ""
    if len(needed) > 1:
        return ChoiceError(f"The conditions {named} contradict each other{within}; loosen one, or leave it out.")
    if needed[0].origin != "typed":
        return ChoiceError(f"There is no way of {named}{within}; change what is held, or widen what may vary.")
    return ChoiceError(f"The condition {named} cannot be met{within}; loosen it, or widen what may vary.")
