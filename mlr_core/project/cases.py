"""A Project's form and scenarios as cases of a model, and their predictions in words."""

from functools import partial
from typing import Any

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.data import capabilities
from mlr_core.explaining.outcomes import in_words, predicted
from mlr_core.exports.items.kept_cases import as_kept as as_kept
from mlr_core.exports.items.kept_cases import completed as completed
from mlr_core.model.printing import display
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.project.value import Project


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


def side_by_side(model: Model, cases: pd.DataFrame, predictions: pd.DataFrame, cents: bool = True) -> pd.DataFrame:
    """Return a table of text with a column for each scenario: its predictions, then its inputs."""
    level = display.confidence_label(model)
    quantity = quantity_of(model)
    lines = [(predicted_label(model), map(partial(quantity.figure, cents=cents), predictions.predicted))]
    if capabilities.supports("case_interval", model):
        lines.append((one_case_label(model), map(quantity.figures, predictions.low, predictions.high)))
    for_the_centre = f"{level} confidence interval"
    lines.append((for_the_centre, map(quantity.figures, predictions.mean_low, predictions.mean_high)))
    differing_first = sorted(cases.columns, key=lambda name: cases[name].nunique() < 2)
    lines += [(name, map(in_words, cases[name].tolist())) for name in differing_first]
    return pd.DataFrame([list(cells) for _, cells in lines], index=[name for name, _ in lines], columns=cases.index)


def one_case_label(model: Model) -> str:
    return f"{display.confidence_label(model)} {model.interval} prediction interval"


def predicted_label(model: Model) -> str:
    return f"Predicted {predicted(model)}"
