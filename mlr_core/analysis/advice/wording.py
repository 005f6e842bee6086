"""A term in plain words: as something to do, and as something that was found."""

import math
from collections.abc import Sequence

from mlr_core.analysis.advice.features import Feature, SearchTerm, inputs_of
from mlr_core.analysis.advice.move import Move
from mlr_core.base import text
from mlr_core.base.values import label_of
from mlr_core.choices import transforms


def _quoted_inputs(term: SearchTerm) -> list[str]:
    return list(dict.fromkeys(map(text.quoted, inputs_of(term))))


def _quoted_input(feature: Feature) -> str:
    return text.quoted(feature.inputs[0])


def _threshold(feature: Feature) -> str:
    return label_of(feature.threshold).replace("-", "−")


def _phrase(feature: Feature) -> str:
    """Return a feature as a noun phrase, such as '“bmi” reaching 30'."""
    column = _quoted_input(feature)
    if feature.levels:
        return f"{column} being {text.names(feature.levels, 'or', most=3)}"
    if feature.kind == "step" and not math.isnan(feature.threshold):
        return f"{column} reaching {_threshold(feature)}"
    return column


def _phrases(features: Sequence[Feature]) -> str:
    return " and ".join(map(_phrase, features))


def _moderators(term: SearchTerm) -> str:
    """Return the words for what the effect of an interaction's first input depends on."""
    if len(term) > 1:
        return _phrases(term[1:])
    return _quoted_inputs(term)[1]  # the user's own calculation of two inputs


def _interaction_label(move: Move) -> str:
    term = move.subject
    for feature in term:
        if feature.kind == "step" and (feature,) in move.add:
            gates = [other for other in term if other is not feature]
            return f"Add a jump at {_quoted_input(feature)} {_threshold(feature)} that depends on {_phrases(gates)}"
    if len(term) == 2 and all(feature.kind == "curve" for feature in term):
        columns = _quoted_inputs(term)
        return f"Add a surface over {columns[0]} and {columns[1]}"
    return f"Let the effect of {_phrase(term[0])} depend on {_moderators(term)}"


def _ratio(feature: Feature) -> str:
    return " to ".join(_quoted_inputs((feature,)))


def _product_phrases(feature: Feature) -> tuple[str, str]:
    """Return the two factors of a product column as noun phrases, with a number before a piece of an input."""
    first, second = sorted(feature.factors, key=lambda factor: factor.kind in ("step", "group"))
    return _phrase(first), _phrase(second)


def label(move: Move) -> str:
    """Return a move as an instruction, such as 'Let the effect of “bmi” depend on “smoker”'."""
    first = move.subject[0]
    column, *other_columns = _quoted_inputs(move.subject)
    if first.is_ratio:
        return f"Add the ratio of {_ratio(first)}"
    if first.factors:
        return "Let the effect of {} depend on {}".format(*_product_phrases(first))
    if len(move.subject) > 1 or other_columns:
        return _interaction_label(move)
    was_curve = any(part.kind == "curve" and part.inputs == first.inputs for term in move.drop for part in term)
    match first.kind:
        case "curve" if was_curve:
            return f"Give the curve of {column} {text.count(first.width, 'degree')} of freedom"
        case "curve":
            return f"Fit a curve to {column}"
        case "log":
            return f"Take the log of {column}" if move.drop else f"Add the log of {column}"
        case "category" if move.drop:
            return f"Treat {column} as a category"
        case "step":
            return f"Add a jump at {column} {_threshold(first)}"
        case "bend":
            return f"Add a bend at {column} {_threshold(first)}"
        case "group":
            return f"Add {_phrase(first)}"
    return f"Use {column} as it is" if move.drop else f"Add {column}"


def scale_label(target: str, scale: str | None) -> str:
    """Return a change of the target's transform as an instruction."""
    function = transforms.named(scale)
    if isinstance(function, transforms.Logarithm):
        return f"Take the log of {text.quoted(target)}"
    if scale:
        return f"Take the {function.title.lower()} of {text.quoted(target)}"
    return f"Use {text.quoted(target)} as it is"


def finding(term: SearchTerm, target: str) -> str:
    """Return a term as a finding, such as '“charges” jumps at “bmi” 30, by an amount that depends on “smoker”'."""
    target = text.quoted(target)
    column, *other_columns = _quoted_inputs(term)
    first, *others = sorted(term, key=lambda feature: feature.kind != "step")  # any step comes first
    if first.is_ratio:
        return f"{target} moves with the ratio of {_ratio(first)}"
    if first.factors:
        return "The effect of {} depends on {}".format(*_product_phrases(first))
    if first.kind == "floor":
        return f"{target} levels off at {_threshold(first)}"
    if first.kind == "step":
        jump = f"{target} jumps at {_quoted_input(first)} {_threshold(first)}"
        return f"{jump}, by an amount that depends on {_phrases(others)}" if others else jump
    if other_columns:
        return f"The effect of {_phrase(first)} depends on {_moderators(term)}"
    match first.kind:
        case "curve":
            return f"{target} follows a curve in {column}"
        case "log":
            return f"{target} moves with the log of {column}"
        case "category":
            return f"{target} differs by {column}"
        case "bend":
            return f"The slope of {column} changes at {_threshold(first)}"
        case "group":
            return f"{target} differs where {column} is {text.names(first.levels, 'or', most=3)}"
    return f"{target} moves with {column}"
