"""The prediction as one input changes and the others stay typical, with its confidence band."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.data.preparing import Input
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display
from mlr_core.model.printing.quantity import Quantity, quantity_of
from mlr_core.questions.cases import Setting
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.landmarks import landmarks, values_along
from mlr_core.questions.trace import trace

_MOST_LINES = 8


@dataclass(frozen=True, eq=False)
class Effect:
    """The numbers and words of an effect plot: the prediction `along` one input, with a line for each value of `by`."""

    along: Input
    by: Input | None
    table: pd.DataFrame
    """value (of `along`), mark (of `by`), line (the mark in words), then predicted, low and high in own units."""
    response: str
    """What is predicted, such as 'Median charges'."""
    caption: str
    quantity: Quantity


def effect_inputs(model: FitResult) -> dict[str, list[str]]:
    """What an effect can be drawn for, each with the inputs that it interacts with."""
    inputs = Inputs.to_explain(model)
    return {name: [other.name for other in inputs.partners(source)] for name, source in inputs.items()}


def band_caption(model: FitResult) -> str:
    """The sentence that says what an effect plot's bands and bars are."""
    caption = f"Bands and bars are {display.confidence_label(model)} intervals for the {quantity_of(model).band}."
    return f"{caption} Where there is none, it is withheld." if model.withheld else caption


def effect(model: FitResult, name: str, by: str | None = None) -> Effect:
    """The prediction along one input, with a line for each level, or a few values, of `by`.

    By default `by` is the first input that this one interacts with.
    """
    inputs = Inputs.to_explain(model)
    if name == by:
        raise ChoiceError(f"An effect of {text.quoted(name)} cannot be split by itself; choose another input.")
    along = inputs.sustained(name)
    other = inputs[by] if by else next(iter(inputs.partners(along)), None)
    marks = _line_values(inputs, other) if other else [None]
    table = pd.concat(
        [effect_line(inputs, along, values_along(along), other, mark) for mark in marks], ignore_index=True
    )
    caption = band_caption(model) if table.low.notna().any() else "The error of these predictions is not known."
    if held := inputs.describe_held(along, other):
        caption = f"The other inputs are typical: {text.listing(held, most=4)}. {caption}"
    if model.offset_sentence:
        caption += f" {model.offset_sentence}"
    if other and len(other.levels) > len(marks):
        caption += f" Of the levels of {other.shown}, {len(marks)} frequent ones are drawn."
    return Effect(along, other, table, response_words(model), caption, quantity_of(model))


def response_words(model: FitResult) -> str:
    """What an effect plot draws, such as 'Median charges'."""
    response = "Predicted" if model.target.function.linear else display.centre(model).capitalize()
    return f"{response} {quantity_of(model).name}"


def _line_values(inputs: Inputs, source: Input) -> list[Any]:
    """The values of a second input that get a line each: its landmarks, or of many levels the most frequent."""
    if len(source.levels) <= _MOST_LINES:
        return landmarks(inputs, source)
    coding = inputs.fit.design.coding_of.get(source.variable)
    if coding is None:
        return list(source.levels[:_MOST_LINES])
    most_frequent = np.argsort(-np.array(coding.counts), kind="stable")[:_MOST_LINES]
    return [source.levels[at] for at in sorted(most_frequent)]


def effect_line(
    inputs: Inputs, along: Input, values: Sequence[Any], other: Input | None, mark: Any, held: Setting | None = None
) -> pd.DataFrame:
    """One line of the picture, without the levels or pairs of levels that the data lacks."""
    traced = trace(inputs, along.name, values, {**(held or {}), **({other.name: mark} if other else {})})
    words = ""
    if isinstance(mark, str):
        words = mark
    elif other:
        words = other.words(mark).strip("“”")
    figures = {"predicted": traced.predicted, "low": traced.low, "high": traced.high}
    line = pd.DataFrame({"value": traced.values, "mark": mark, "line": words, **figures})
    return line[np.isfinite(traced.predicted)]
