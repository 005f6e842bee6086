"""How the columns of a design are made from its variables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlr_core.base.values import Positions
from mlr_core.data.preparing.coded import ColumnLayout
from mlr_core.data.preparing.design import Coding, Design, DesignColumn

# With fewer dummies than this, building them is quicker.
_FEWEST_IN_GROUP = 6
_MOST_PLANS = 64


class ColumnPart(NamedTuple):
    """One factor of a column of the design matrix: a variable's value, power, level or spline column."""

    slot: int
    """Which of the plan's codings."""
    level: int | None
    power: int
    spline_column: int


class Group(NamedTuple):
    """The dummies of a category, or of an interaction of categories."""

    slots: tuple[int, ...]
    dummy_of: Positions
    """By their levels' codes: the dummy that is 1; past the last for none."""


class Plan:
    """How some columns of a design are made from its codings. It is cached, since planning costs more than one case."""

    def __init__(self, design: Design, columns: Sequence[DesignColumn]) -> None:
        variables = dict.fromkeys(variable.base for column in columns for variable, _ in column.parts)
        self.codings = [design.coding_of.get(each) or Coding(variable=each) for each in variables]
        slots = {each: slot for slot, each in enumerate(variables)}
        code_of = [{level: code for code, level in enumerate(coding.levels)} for coding in self.codings]
        parts_of_columns = []
        dummies = dict[tuple[int, ...], list[int]]()
        for place, column in enumerate(columns):
            parts = [(slots[variable.base], variable, level) for variable, level in column.parts]
            parts_of_columns.append(
                [ColumnPart(s, None if level is None else code_of[s][level], v.power, v.basis) for s, v, level in parts]
            )
            # A dummy less absorbed effects is a dummy no more.
            if design.absorbed is None and column.parts and column.is_dummy:
                dummies.setdefault(tuple(slot for slot, _, _ in parts), []).append(place)
        dummies = {its: places for its, places in dummies.items() if len(places) >= _FEWEST_IN_GROUP}
        dense = sorted(set(range(len(columns))).difference(*dummies.values()))
        self.layout = ColumnLayout(len(columns), np.array(dense, dtype=np.intp), tuple(map(np.array, dummies.values())))
        self.dense_parts = [parts_of_columns[place] for place in dense]
        self.groups = []
        for its, places in dummies.items():
            dummy_of = np.full([len(code_of[slot]) for slot in its], len(places))
            for dummy, place in enumerate(places):
                dummy_of[tuple(part.level for part in parts_of_columns[place])] = dummy
            self.groups.append(Group(its, dummy_of))

    @classmethod
    def of(cls, design: Design, columns: Sequence[DesignColumn]) -> "Plan":
        """The plan for these columns, from the design's cache if it is there."""
        key = tuple(column.name for column in columns)
        plans = design.plans
        if (plan := plans.get(key)) is None:
            if len(plans) >= _MOST_PLANS:
                plans.clear()
            plan = plans[key] = cls(design, columns)
        assert isinstance(plan, Plan)
        return plan
