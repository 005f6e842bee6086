"""The prediction as one input changes and the others stay typical, with the band for its mean."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError, unknown_name
from mlr_core.explaining.dials import Dial, Dials, Setting
from mlr_core.explaining.shares import Shares
from mlr_core.model import Model
from mlr_core.preparing.values import Flags, Floats
from mlr_core.printing import display
from mlr_core.questions.prediction import in_own_units

_POINTS = 60
_MOST_LINES = 8


@dataclass(frozen=True, eq=False)
class Effect:
    dial: Dial
    by: Dial | None
    table: pd.DataFrame
    """value (the dial's), line (the value of `by` in words), predicted, low, high; in the target's own units."""
    outcome: str
    """What is predicted, such as 'Median charges'."""
    caption: str


def effect_inputs(model: Model) -> dict[str, list[str]]:
    """What an effect can be drawn for, each with the inputs that it interacts with."""
    dials = Dials(model)
    return {name: [other.name for other in dials.partners(dial)] for name, dial in dials.named.items()}


def inputs_by_share(model: Model, shares: Shares) -> list[str]:
    """The same inputs, by the share of R² of the terms that they are in."""
    dials, owners = Dials(model), model.solution.owners
    share = {dial.name: shares.r2[list({owners[at] for at in places})].sum() for dial, places in dials.places.items()}
    return sorted(share, key=lambda name: -round(share[name], 12))


def effect(model: Model, name: str, by: str | None = None) -> Effect:
    """A line for each level, or a few values, of `by`: by default the first input that this one interacts with."""
    dials = Dials(model)
    for asked in filter(None, (name, by)):
        if asked not in dials.named:
            raise unknown_name("input", asked, dials.named, "the model")
    if name == by:
        raise ChoiceError(f"An effect of {text.quoted(name)} cannot be split by itself; choose another input.")
    dial = dials.named[name]
    other = dials.named[by] if by else next(iter(dials.partners(dial)), None)
    marks = _commonest(dials, other) if other else [None]
    table = pd.concat([_line(dials, dial, other, mark) for mark in marks], ignore_index=True)
    caption = f"Bands are {display.confidence_label(model)} intervals for the average row, not for one case."
    if held := [each.at(each.typical) for each in dials.named.values() if each not in (dial, other)]:
        caption = f"The other inputs are typical: {text.listing(held, most=4)}. {caption}"
    if other and len(other.levels) > len(marks):
        caption += f" The {len(marks)} most frequent levels of {other.name} are drawn."
    return Effect(
        dial, other, table, f"{'Median' if model.target.transform else 'Predicted'} {model.target.column}", caption
    )


def _commonest(dials: Dials, dial: Dial) -> list[Any]:
    if len(dial.levels) <= _MOST_LINES:
        return dials.landmarks(dial)
    counts = np.array(dials.coding(dials.forms(dial)[0]).counts)
    return [dial.levels[at] for at in sorted(np.argsort(-counts, kind="stable")[:_MOST_LINES])]


def _line(dials: Dials, dial: Dial, other: Dial | None, mark: Any) -> pd.DataFrame:
    values = np.array(dial.levels, dtype=object) if dial.levels else _range(dial)
    setting = {dial: values} | ({other: mark} if other else {})
    with np.errstate(over="ignore"):
        bounds = in_own_units(dials.model, np.column_stack(dials.mean_at(setting)))
    line = pd.DataFrame(bounds, columns=["predicted", "low", "high"])
    line.insert(0, "value", values)
    line.insert(1, "line", mark if isinstance(mark, str) else other.words(mark).strip("“”") if other else "")
    return line[_estimable(dials, dial, setting)]


def _range(dial: Dial) -> Floats:
    span = dial.high - dial.low
    if dial.ranks or (dial.date_part == "year" and span < _POINTS):
        return np.arange(dial.low, dial.high + 1, dtype=float)
    # Rounded inwards, since each end is some row's own value.
    unit = 10.0 ** (math.floor(math.log10(span or 1)) - 1) / 2
    return np.linspace(math.ceil(dial.low / unit) * unit, math.floor(dial.high / unit) * unit, _POINTS)


def _estimable(dials: Dials, dial: Dial, setting: Setting) -> Flags:
    """False for a level, or a pair of levels, whose own column was left out: it would pass for the reference."""
    solution = dials.model.solution
    left_out = [alias.column for alias in solution.aliases if alias.term in solution.places]
    own = [column for column in left_out if any(dials.of(variable) is dial for variable, _ in column.parts)]
    return np.asarray(~dials.matrix(setting, own).any(axis=1))
