"""The conditions of a goal seek that nobody types: shares keep their total, and on request it stays within the data."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.values import Floats
from mlr_core.choices.expressions import quoted_name
from mlr_core.model.fitting.column_space import ColumnSpace
from mlr_core.questions import status
from mlr_core.questions.conditions import Condition, Margin
from mlr_core.questions.goal_models import GoalModels, JointCases, Predictor
from mlr_core.questions.prediction import predicted


def kept_totals(models: GoalModels, varied: Collection[str], typed: Sequence[Condition]) -> Iterator[Condition]:
    """A condition for each mixture that has a varied share. One that the user has typed is not repeated."""
    mixtures = list(dict.fromkeys(mixture for model in models.all for mixture in model.mixtures))
    stated = {(frozenset(each.columns), each.amount) for one in typed for each in one.budgets if each.exact}
    for mixture in mixtures:
        moving = [name for name in mixture.columns if name in varied]
        shares = set(mixture.columns)
        is_part = any(shares < set(other.columns) for other in mixtures)
        if not moving or is_part or (frozenset(shares), mixture.total) in stated:
            continue
        stated.add((frozenset(shares), mixture.total))
        names = text.names(mixture.columns)
        total = text.number(mixture.total, 10)
        if mixture.complete and len(moving) == 1:
            raise ChoiceError(
                f"The shares {names} add up to {total}, so {text.quoted(moving[0])} cannot change alone; "
                "let another of them vary too."
            )
        relation = "==" if mixture.complete else "<="
        condition = Condition.of(
            models, f"{' + '.join(map(quoted_name, mixture.columns))} {relation} {mixture.total!r}"
        )
        words = f"keeping the total of {names} {'at' if mixture.complete else 'within'} {total}"
        yield replace(condition, words=words, origin="shares")


def within_the_data(models: GoalModels) -> Condition:
    """The condition that no model would call the case an extrapolation."""
    margins = []
    for model in models.all:
        # The leverages give the search a slope to follow, and the status has the last word.
        limits = model.region.limits.items()
        margins += [Margin(partial(_room, model, space, bound), ">=") for space, bound in limits]
        margins.append(Margin(partial(_is_inside, model), ">", smooth=False))
    names = tuple(dict.fromkeys(name for model in models.all for name in model.inputs))
    return Condition("staying within the data", names, [margins], origin="data")


def _room(model: Predictor, space: ColumnSpace, bound: float, joint: JointCases) -> Floats:
    """How far each case lies inside the furthest row of the data, as a share of that row's distance."""
    room = np.empty(joint.count)
    with np.errstate(all="ignore"):
        for place, piece in joint.of(model).pieces(space.columns, space.shift):
            room[place] = 1 - np.sqrt(space.leverage(piece) / bound)
    return room


def _is_inside(model: Predictor, joint: JointCases) -> Floats:
    """1 for each case that is inside every range and has no combination that the data lacks, and else 0."""
    cases = joint.of(model)
    return np.where(status.outside(cases, predicted(cases.fit, cases), None), 0.0, 1.0)
