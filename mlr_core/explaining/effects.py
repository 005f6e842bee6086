"""The prediction as one input changes and the others stay typical, with its confidence band."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError, unknown_name
from mlr_core.explaining.predictors import TermGrid
from mlr_core.explaining.shares import Shares
from mlr_core.fitting import FitResult
from mlr_core.printing import display, naming
from mlr_core.questions.grid import Predictor

_MOST_LINES = 8


@dataclass(frozen=True, eq=False)
class Effect:
    along: Predictor
    by: Predictor | None
    table: pd.DataFrame
    """value (of `along`), line (the value of `by` in words), predicted, low, high; in the target's own units."""
    response: str
    """What is predicted, such as 'Median charges'."""
    caption: str
    unit: str = ""


def effect_inputs(model: FitResult) -> dict[str, list[str]]:
    """What an effect can be drawn for, each with the inputs that it interacts with."""
    grid = TermGrid.by_inputs(model)
    return {name: [other.name for other in grid.partners(each)] for name, each in grid.predictors.items()}


def inputs_by_share(model: FitResult, shares: Shares) -> list[str]:
    """The same inputs, by the share of R² of the terms that they are in."""
    of_term = shares.r2.to_dict()
    share = {name: sum(of_term[term] for term in terms) for name, terms in TermGrid.by_inputs(model).terms.items()}
    return sorted(share, key=lambda name: -round(share[name], 12))


def band_caption(model: FitResult) -> str:
    centre = f"{display.centre(model)} {naming.outcome(model)}"
    caption = f"Bands and bars are {display.confidence_label(model)} intervals for the {centre}, not for one case."
    return f"{caption} Where there is none, it is withheld." if model.withheld else caption


def effect(model: FitResult, name: str, by: str | None = None) -> Effect:
    """A line for each level, or a few values, of `by`: by default the first input that this one interacts with."""
    grid = TermGrid.by_inputs(model)
    for asked in filter(None, (name, by)):
        if asked not in grid.predictors:
            raise unknown_name("input", asked, grid.predictors, "the model")
    if name == by:
        raise ChoiceError(f"An effect of {text.quoted(name)} cannot be split by itself; choose another input.")
    along = grid.predictors[name]
    other = grid.predictors[by] if by else next(iter(grid.partners(along)), None)
    marks = _commonest(grid, other) if other else [None]
    table = pd.concat([_line(grid, along, other, mark) for mark in marks], ignore_index=True)
    caption = band_caption(model)
    if held := grid.held(along, other):
        caption = f"The other inputs are typical: {text.listing(held, most=4)}. {caption}"
    if model.effects_held:
        caption += f" {model.effects_held}"
    if other and len(other.levels) > len(marks):
        caption += f" Of the levels of {other.shown}, {len(marks)} frequent ones are drawn."
    response = "Median" if display.centre(model) == "median" else "Predicted"
    return Effect(
        along, other, table, f"{response} {naming.outcome(model)}", caption, model.labels.unit(model.target.column)
    )


def _commonest(grid: TermGrid, predictor: Predictor) -> list[Any]:
    if len(predictor.levels) <= _MOST_LINES:
        return grid.landmarks(predictor)
    if (coding := grid.fit.design.coding_of.get(predictor.source)) is None:
        return list(predictor.levels[:_MOST_LINES])
    counts = np.array(coding.counts)
    return [predictor.levels[at] for at in sorted(np.argsort(-counts, kind="stable")[:_MOST_LINES])]


def _line(grid: TermGrid, along: Predictor, other: Predictor | None, mark: Any) -> pd.DataFrame:
    """Without the levels, or pairs of levels, that the data lacks: they would pass for the reference."""
    values = grid.values_along(along)
    found = grid.mean({along.name: values} | ({other.name: mark} if other else {}))
    with np.errstate(over="ignore"):
        bounds = grid.fit.target.function.invert(np.column_stack([found.estimate, found.low, found.high]))
    line = pd.DataFrame(bounds, columns=["predicted", "low", "high"])
    line.insert(0, "value", values)
    line.insert(1, "line", mark if isinstance(mark, str) else other.words(mark).strip("“”") if other else "")
    return line[found.estimable]
