"""A Project's form and scenarios as cases of a model, and their predictions in words."""

import datetime
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base.errors import ChoiceError
from mlr_core.data.preparing import Input
from mlr_core.explaining.outcomes import amount, in_words, interval, predicted
from mlr_core.model.printing import display
from mlr_core.project.value import Project, Value
from mlr_core.questions.chance import Difference
from mlr_core.questions.inputs import Given


def in_the_form(project: Project, model: Model) -> dict[str, Any]:
    """The case in the form. A level that the model has since lost cannot be shown in its box."""
    given = project.case_inputs
    lost = {
        each.column for each in model.own_design.inputs if each.choices and given.get(each.column) not in each.choices
    }
    return completed(model, {name: value for name, value in given.items() if name not in lost})


def scenarios(project: Project, model: Model) -> pd.DataFrame:
    """A row for each, by name."""
    kept = project.scenario_inputs
    return pd.DataFrame([completed(model, case) for case in kept.values()], index=list(kept))


def completed(model: Model, given: Mapping[str, Value]) -> dict[str, Any]:
    """A value for each input: the given one while it suits the model, else the typical one. Then any weight."""
    inputs, weights = model.own_design.inputs, model.design.weights
    case = {each.column: _suited(each, given[each.column]) if each.column in given else each.start for each in inputs}
    if weights is not None and weights not in case and isinstance(given.get(weights), float):
        case[weights] = given[weights]
    return case


def _suited(source: Input, value: Value) -> Any:
    if source.kind == "date" and isinstance(value, str):
        with suppress(ValueError):
            return pd.Timestamp(datetime.date.fromisoformat(value))
    if source.kind == "number" and value is None:
        return math.nan
    return value if type(value) is type(source.start) else source.start


def as_kept(case: Given) -> dict[str, Value]:
    """As a Project holds it."""
    kept: dict[str, Value] = {}
    for name, value in case.items():
        is_date = isinstance(value, datetime.date)
        kept[name] = None if pd.isna(value) else in_words(pd.Timestamp(value)) if is_date else value
    return kept


def differences(model: Model, cases: pd.DataFrame, baseline: str) -> dict[str, Difference]:
    """Of the other scenarios from this one. One with a level that the model has lost has none."""
    rows = {str(name): case for name, case in cases.to_dict("index").items()}
    found = {}
    for name in (name for name in rows if name != baseline):
        with suppress(ChoiceError):
            found[name] = model.difference(rows[baseline], rows[name])  # type: ignore[arg-type]
    return found


def side_by_side(model: Model, cases: pd.DataFrame, predictions: pd.DataFrame, cents: bool = True) -> pd.DataFrame:
    """The answers, then the inputs, those that differ first."""
    level = display.confidence_label(model)
    target = model.target.column
    ends = partial(interval, target=target)
    lines = [
        (predicted_label(model), map(partial(amount, cents=cents, target=target), predictions.predicted)),
        (one_case_label(model), map(ends, predictions.low, predictions.high)),
        (
            f"{level} interval for the {display.centre(model)}",
            map(ends, predictions.mean_low, predictions.mean_high),
        ),
        *(
            (name, map(in_words, cases[name].tolist()))
            for name in sorted(cases.columns, key=lambda name: cases[name].nunique() < 2)
        ),
    ]
    return pd.DataFrame([list(cells) for _, cells in lines], index=[name for name, _ in lines], columns=cases.index)


def one_case_label(model: Model) -> str:
    return f"{display.confidence_label(model)} {model.interval} interval for one case"


def predicted_label(model: Model) -> str:
    return f"Predicted {predicted(model)}"
