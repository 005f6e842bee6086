"""A fit's terms and coefficients as a reader sees them: under their labels, and the long terms folded to one row."""

import re
from collections import defaultdict
from collections.abc import Callable

from mlr_core.base import text
from mlr_core.data.preparing import DesignColumn
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import time_words

MOST_LEVELS_SPELT_OUT = 8
_MOST_PERIODS_SPELT_OUT = 30
_LONGEST_LISTING = 90
_QUOTED = re.compile("“([^“”]*)”")


def target(fit: FitResult, unit: bool = False) -> str:
    """The label of the target on the scale that was fitted, such as 'log(price)'."""
    return fit.labels.variable(fit.target, unit)


def event(fit: FitResult) -> str:
    """The label of a yes/no target with its event, such as 'churn = yes'; for any other, that of its `target`."""
    return target(fit, unit=True) if fit.event is None else f"{outcome(fit)} = {fit.event.level}"


def in_a_line(fit: FitResult, most: int = 5) -> str:
    """What the model predicts and from which columns, without formula syntax: 'price from area and age'."""
    predicted = outcome(fit)
    if fit.event is not None:
        predicted += f" (the probability of {text.quoted(fit.event.level)})"
    design = fit.own_design
    in_terms = {column for coding in design.codings for column in design.raw_columns(coding.variable.column)}
    columns = [fit.labels.name(source.column) for source in design.inputs if source.column in in_terms]
    listed = text.listing(columns, most=most) or "no terms"
    return f"{predicted} from {listed if len(listed) <= _LONGEST_LISTING else text.count(len(columns), 'column')}"


def happening(fit: FitResult) -> str:
    """The event of a yes/no target as a clause, such as 'churn is “yes”'."""
    assert fit.event is not None
    level = fit.event.level
    return f"{outcome(fit)} is {level if level.isdecimal() else text.quoted(level)}"


def level_of(fit: FitResult, indicator: float) -> str:
    """The level of a yes/no target that counts as 1 or as 0. All the other levels together are such as 'not gold'."""
    assert fit.event is not None
    return fit.event.level if indicator else fit.event.other or f"not {fit.event.level}"


def fitted_scale(fit: FitResult, unit: bool = False) -> str:
    """What the coefficients are changes in: 'log(price)', or 'log-odds of churn = yes'."""
    if fit.event is None:
        return target(fit, unit)
    return f"{fit.family.words.event_scale} of {event(fit)}"


def left_side(fit: FitResult) -> str:
    """What the equation gives: 'log(price)', 'P(churn = yes)' or 'log-odds(churn = yes)'."""
    if fit.event is None:
        return target(fit)
    return f"{fit.family.words.event_symbol}({event(fit)})"


def outcome(fit: FitResult) -> str:
    """The label of the target in its own units, such as 'price'."""
    return fit.labels.name(fit.target.column)


def term(fit: FitResult, name: str) -> str:
    """The label of a candidate, or of the whole term that some dummies belong to."""
    first_candidate = fit.candidates.called(name)[0]
    return fit.labels.term(name, fit.candidates[first_candidate].term)


def coefficient(fit: FitResult, column: DesignColumn) -> str:
    """The label of a column's coefficient, with its unit."""
    return fit.labels.parts(column.name, column.parts, unit=True)


def relabelling(fit: FitResult) -> Callable[[str], str]:
    """A function that puts labels into a sentence, in place of each column, term or coefficient that it quotes."""
    if not fit.labels.labels:
        return str
    names = {column.name: fit.labels.parts(column.name, column.parts) for column in fit.design.columns}
    names |= {name: term(fit, name) for name in fit.candidates} | dict(fit.labels.labels)

    def relabelled(sentence: str) -> str:
        sentence = _QUOTED.sub(lambda match: text.quoted(names.get(match[1], match[1])), sentence)
        # Unquoted, only a name such as log(price) is surely no ordinary word.
        return sentence.replace(fit.target.name, target(fit)) if fit.target.transform else sentence

    return relabelled


def in_prose(fit: FitResult, name: str) -> str:
    """A term as a paper names it: 'age (spline, 3 df)', 'bmi × smoker'."""
    if name not in fit.design.term_named:
        return term(fit, name)
    words = []
    for part in fit.design.term_named[name].parts:
        if in_time := time_words.of_variable(fit, part):
            words.append(in_time if part == part.straight else f"{in_time} (curve)")
        elif part.spline:
            words.append(f"{fit.labels.variable(part.straight)} (spline, {part.spline} df)")
        else:
            words.append(fit.labels.variable(part))
    return " × ".join(words)


def is_curve(fit: FitResult, name: str) -> bool:
    return any(part.spline for part in fit.design.term_named[name].parts)


def folded(fit: FitResult) -> dict[str, list[int]]:
    """The places of the whole terms whose coefficients nobody reads one by one: curves, and many levels."""
    by_whole: dict[str, list[int]] = defaultdict(list)
    for name, places in fit.places.items():
        by_whole[fit.candidates[name].whole] += places
    return {
        name: places for name, places in by_whole.items() if _is_long(fit, name, len(places)) or is_curve(fit, name)
    }


def _is_long(fit: FitResult, name: str, coefficients: int) -> bool:
    """Whether a term has too many coefficients for a row each.

    An interaction that is estimated without any of its parts, as in an event study, is the model's result, so it may
    have more.
    """
    if coefficients < MOST_LEVELS_SPELT_OUT:
        return False
    parts = fit.candidates[fit.candidates.called(name)[0]].contains
    stands_alone = bool(parts) and parts.isdisjoint(fit.places)
    return not stands_alone or coefficients > _MOST_PERIODS_SPELT_OUT


def folded_name(fit: FitResult, name: str) -> str:
    """The name of a folded term's one row, such as 'zip (70 levels)' or 'age (curve)'."""
    parts = fit.design.term_named[name].parts
    if len(parts) > 1:
        return term(fit, name)
    if parts[0].function.time_term == "fourier":
        return term(fit, name)
    if parts[0].spline:
        return f"{fit.labels.variable(parts[0].straight)} (curve)"
    return f"{term(fit, name)} ({text.count(len(fit.design.coding_of[parts[0]].levels), 'level')})"
