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
    """Return the whole case that the form shows. A level that the model has since lost becomes the typical one."""
    given = project.case_inputs
    categories = [source for source in model.own_design.inputs if source.choices]
    lost = {source.column for source in categories if given.get(source.column) not in source.choices}
    return completed(model, {name: value for name, value in given.items() if name not in lost})


def scenarios(project: Project, model: Model) -> pd.DataFrame:
    """Return the kept scenarios as whole cases, a row for each under its name."""
    kept = project.scenario_inputs
    return pd.DataFrame([completed(model, case) for case in kept.values()], index=list(kept))


def completed(model: Model, given: Mapping[str, Value]) -> dict[str, Any]:
    """Return a value for each input: the given one if it suits the model, else the typical one; and any weight."""
    case = {}
    for source in model.own_design.inputs:
        case[source.column] = _as_input_value(source, given[source.column]) if source.column in given else source.start
    weights = model.design.weights
    if weights is not None and weights not in case and isinstance(given.get(weights), float):
        case[weights] = given[weights]
    return case


def _as_input_value(source: Input, value: Value) -> Any:
    """Return a kept value in the input's own type, or the input's typical value if it is of another kind."""
    if source.kind == "date" and isinstance(value, str):
        with suppress(ValueError):
            return pd.Timestamp(datetime.date.fromisoformat(value))
    if source.kind == "number" and value is None:
        return math.nan
    return value if type(value) is type(source.start) else source.start


def as_kept(case: Given) -> dict[str, Value]:
    """Return a case as a Project holds it: dates as text, and blanks as None."""
    kept: dict[str, Value] = {}
    for name, value in case.items():
        if pd.isna(value):
            kept[name] = None
        elif isinstance(value, datetime.date):
            kept[name] = in_words(pd.Timestamp(value))
        else:
            kept[name] = value
    return kept


def differences(model: Model, cases: pd.DataFrame, baseline: str) -> dict[str, Difference]:
    """Return each other scenario's difference from the baseline, except those with a level that the model lost."""
    rows = {str(name): case for name, case in cases.to_dict("index").items()}
    by_scenario = {}
    for name in rows:
        if name == baseline:
            continue
        with suppress(ChoiceError):
            by_scenario[name] = model.difference(rows[baseline], rows[name])  # type: ignore[arg-type]
    return by_scenario


def side_by_side(model: Model, cases: pd.DataFrame, predictions: pd.DataFrame, cents: bool = True) -> pd.DataFrame:
    """Return a table of text with a column for each scenario: its predictions, then its inputs."""
    level = display.confidence_label(model)
    target = model.target.column
    interval_text = partial(interval, target=target)
    amounts = partial(amount, cents=cents, target=target)
    lines = [
        (predicted_label(model), map(amounts, predictions.predicted)),
        (one_case_label(model), map(interval_text, predictions.low, predictions.high)),
        (
            f"{level} interval for the {display.centre(model)}",
            map(interval_text, predictions.mean_low, predictions.mean_high),
        ),
    ]
    differing_first = sorted(cases.columns, key=lambda name: cases[name].nunique() < 2)
    lines += [(name, map(in_words, cases[name].tolist())) for name in differing_first]
    return pd.DataFrame([list(cells) for _, cells in lines], index=[name for name, _ in lines], columns=cases.index)


def one_case_label(model: Model) -> str:
    return f"{display.confidence_label(model)} {model.interval} interval for one case"


def predicted_label(model: Model) -> str:
    return f"Predicted {predicted(model)}"
