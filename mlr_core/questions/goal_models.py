"""The models that a goal seek speaks of: the one whose prediction is the aim, and others that conditions name."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.expressions import Values
from mlr_core.data.preparing import Input
from mlr_core.data.preparing.mixtures import Mixture
from mlr_core.questions.cases import Cases, Setting, count_of
from mlr_core.questions.inputs import Case, Given, Inputs
from mlr_core.questions.prediction import predicted
from mlr_core.questions.region import Region


class Predictor(Protocol):
    """What a goal seek needs of a `Model`."""

    @property
    def inputs(self) -> Inputs: ...

    @property
    def region(self) -> Region: ...

    @property
    def mixtures(self) -> list[Mixture]: ...

    def predict(self, new_rows: Mapping[str, Any]) -> pd.DataFrame: ...


class GoalModels:
    """Several models with their inputs pooled. An input that they share is described by the first that has it."""

    def __init__(self, main: Predictor, others: Sequence[Predictor] = ()) -> None:
        self.main = main
        self.all = [main, *others]
        self.others = {other.inputs.fit.target.column: other for other in others}
        """The other models, by the names of their targets."""
        if len(self.others) < len(others):
            targets = [other.inputs.fit.target.column for other in others]
            repeated = text.quoted(max(targets, key=targets.count))
            raise ChoiceError(f"Two of the other models predict {repeated}, so its name is ambiguous; give only one.")
        self.by_target = self.others.copy()
        """The models whose predictions a condition can name."""
        self.by_target.setdefault(main.inputs.fit.target.column, main)

    def owner(self, name: str) -> Inputs:
        """The inputs of the first model that has this one; those of the main model if none has."""
        return next((model.inputs for model in self.all if name in model.inputs), self.main.inputs)

    def __getitem__(self, name: str) -> Input:
        return self.owner(name)[name]

    def case(self, given: Given | None) -> Case:
        """A value for every input of every model: the given one, checked, or else the typical one."""
        given = dict(() if given is None else given)
        case = self.main.inputs.case({name: given[name] for name in given if self.owner(name) is self.main.inputs})
        for other in self.others.values():
            for name in (name for name in other.inputs if name not in case):
                case[name] = other.inputs.value_for(name, given[name]) if name in given else other.inputs[name].typical
        for mixture in self.main.mixtures:
            case |= mixture.topped_up(case, given)
        return case

    def as_given(self, case: Case) -> dict[str, Any]:
        """A case with its dates as dates."""
        return {name: self.owner(name).as_given({name: value})[name] for name, value in case.items()}

    @cached_property
    def readers(self) -> dict[str, Predictor]:
        """For each input and computed column that a condition can name, the first model that knows it."""
        return {name: model for model in reversed(self.all) for name in _kinds_of(model.inputs)}

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The kind of each name that a condition can use. A target's name stands for its prediction."""
        kinds = {name: kind for model in reversed(self.all) for name, kind in _kinds_of(model.inputs).items()}
        return kinds | dict.fromkeys(self.by_target, "number")

    def levels(self, name: str) -> tuple[str, ...] | None:
        """The levels of a category that a condition can name; None for anything else."""
        source = self.readers[name].inputs.fit.own_design.input_of.get(name) if name in self.readers else None
        return source.choices if source and source.choices and name not in self.by_target else None

    def inputs_behind(self, name: str) -> list[str]:
        """The inputs that decide a name in a condition."""
        if name in self.by_target:
            return list(self.by_target[name].inputs)
        return self.readers[name].inputs.fit.own_design.raw_columns(name)


def _kinds_of(inputs: Inputs) -> dict[str, str]:
    """The kinds of a model's inputs, and of the columns that are computed from those alone."""
    design = inputs.fit.own_design
    kinds: dict[str, str] = {name: each.kind for name, each in inputs.items()}
    kinds |= {name: kind for name, kind in design.kinds if name in kinds}
    known = set(kinds)
    return kinds | {each.name: each.kind for each in design.definitions if set(design.raw_columns(each.name)) <= known}


class JointCases:
    """The same cases for each of the models."""

    def __init__(self, models: GoalModels, setting: Setting) -> None:
        self.models = models
        self.setting = setting
        self.count = count_of(setting)

    def of(self, model: Predictor) -> Cases:
        return model.inputs.cases(self.setting)

    def read(self, name: str) -> Values:
        """A name's values as a condition reads them."""
        if model := self.models.by_target.get(name):
            return predicted(model.inputs.fit, self.of(model))
        return self.of(self.models.readers[name]).read(name)
