"""A case's offset: what a model adds to its prediction besides the coefficients times the case's columns.

In ordinary least squares the offset is zero and has no error. With absorbed effects it is the sum of the effects of the
case's levels, or their average for a made-up case. Callers use these functions for every model alike, and pass on the
`levels` that `levels_of` gives them without looking inside.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.base.values import Flags, Floats, Labels, Positions
from mlr_core.model.fitting.result import FitResult

Levels = Sequence[Positions]
"""For each absorbed column, each case's level, or −1 for an unknown one. Empty for cases at the average offset."""

UNSEEN_LEVEL = "a level whose effect the model has not seen"


def levels_of(fit: FitResult, labels: Callable[[str], Labels]) -> list[Positions]:
    """The levels that decide the offsets of some cases. `labels` gives the cases' values in a column."""
    absorbed = fit.design.absorbed
    if absorbed is None:
        return []
    return [effect.codes_of(labels(effect.column)) for effect in absorbed.effects]


def add_to(fitted: Floats, fit: FitResult, levels: Levels) -> Floats:
    """The fitted values of some cases with their offsets added."""
    absorbed = fit.design.absorbed
    if absorbed is None:
        return fitted
    return fitted + absorbed.of_column(fit.design.columns[-1].parts, levels)


def by_level(fit: FitResult) -> dict[str, dict[str, float]]:
    """By column and level, what a case gets on top of the slopes times its columns, coded without regard to levels."""
    absorbed = fit.design.absorbed
    if absorbed is None:
        return {}
    places = [absorbed.place_of[column.parts] for column in fit.columns]
    target = absorbed.place_of[fit.design.columns[-1].parts]
    offsets = {}
    for effect in absorbed.effects:
        added = effect.table[target, :-1] - fit.linear_predictor.slopes @ effect.table[places, :-1]
        offsets[effect.column] = dict(zip(effect.levels, added.tolist(), strict=True))
    return offsets


def is_constant(fit: FitResult) -> bool:
    """Whether every case has the same offset, so that a prediction depends on the coded columns alone."""
    return fit.design.absorbed is None


def unknown_levels(fit: FitResult, column: str, levels: Levels) -> Flags | None:
    """The cases that have no offset because of their value in this column; None if no offset depends on the column."""
    absorbed = fit.design.absorbed
    if absorbed is None or column not in absorbed.columns:
        return None
    return levels[absorbed.columns.index(column)] < 0


def se_of_difference(fit: FitResult, se: Floats, first: Levels, second: Levels, known: Flags) -> Floats:
    """The standard error of the difference between two predictions, given the part `se` that the coefficients add.

    `known` is where both predictions have a standard error, for only there is that of their offsets known.
    """
    if np.array_equal(first, second):
        return se
    offset_se = fit.sigma * np.sqrt(fit.offset_leverage(first) + fit.offset_leverage(second))
    return np.where(known, np.hypot(se, offset_se), np.nan)


def check_not_averaged(fit: FitResult, column: str) -> None:
    """Refuse a question about a column that the average offset averages over."""
    absorbed = fit.design.absorbed
    if absorbed and column in absorbed.columns:
        raise ChoiceError(f"{text.quoted(column)} is absorbed; make it a term to ask about its levels.")


def why_no_mean_interval(fit: FitResult) -> str:
    """A sentence on why no case has a confidence interval for its mean; '' if the offsets allow one."""
    absorbed = fit.design.absorbed
    if absorbed is None or (absorbed.one_way and not fit.covariance.robust):
        return ""
    unknown = "The error of an absorbed effect is known only for one column under classical errors"
    return f"{unknown}, so there is no confidence interval."


def notes_on_means(fit: FitResult, lacks_errors: bool) -> list[Note]:
    """What a table of adjusted means must say of their offset. `lacks_errors` is whether some have no error."""
    if not fit.offset_sentence:
        return []
    unknown = " The error of that average is not known, so the means have no intervals." if lacks_errors else ""
    return [Note(fit.offset_sentence + unknown, "absorbed")]


def confounded_note(names: Sequence[str]) -> Note:
    """The note for comparisons that have no estimate because they are confounded with the offset."""
    why = "it cannot be told apart from the absorbed effects"
    return Note(f"There is no estimate for {text.names(names, most=4)}: {why}.", "not_estimable")
