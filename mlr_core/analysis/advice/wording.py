"""A term in plain words: as something to do, and as something that was found."""

import math
from collections.abc import Sequence

from mlr_core.analysis.advice.features import Feature, Product
from mlr_core.analysis.advice.moves import Move
from mlr_core.base import text
from mlr_core.base.values import label_of
from mlr_core.choices import transforms


def _columns(term: Product) -> list[str]:
    return list(dict.fromkeys(text.quoted(name) for part in term for name in part.sources))


def _at(feature: Feature) -> str:
    return label_of(feature.at).replace("-", "−")


def _what(feature: Feature) -> str:
    column = _columns((feature,))[0]
    if feature.levels:
        return f"{column} being {text.names(feature.levels, 'or', most=3)}"
    if feature.kind == "step" and not math.isnan(feature.at):
        return f"{column} reaching {_at(feature)}"
    return column


def _all_of(features: Sequence[Feature]) -> str:
    return " and ".join(map(_what, features))


def label(move: Move) -> str:
    """'Let the effect of “bmi” depend on “smoker”'."""
    first, *others = move.subject
    column, *more = _columns(move.subject)
    if others or more:
        step = next((part for part in move.subject if part.kind == "step" and (part,) in move.add), None)
        if step:
            gates = [part for part in move.subject if part is not step]
            return f"Add a jump at {_columns((step,))[0]} {_at(step)} that depends on {_all_of(gates)}"
        if all(part.kind == "curve" for part in move.subject) and len(others) == 1:
            return f"Add a surface over {column} and {more[0]}"
        return f"Let the effect of {_what(first)} depend on {_all_of(others) or more[0]}"
    was_curve = any(part.kind == "curve" and part.sources == first.sources for term in move.drop for part in term)
    match first.kind:
        case "curve" if was_curve:
            return f"Give the curve of {column} {text.count(first.width, 'degree')} of freedom"
        case "curve":
            return f"Fit a curve to {column}"
        case "log":
            return f"Take the log of {column}" if move.drop else f"Add the log of {column}"
        case "category" if move.drop:
            return f"Treat {column} as a category"
        case "step" | "bend":
            return f"Add a {'jump' if first.kind == 'step' else 'bend'} at {column} {_at(first)}"
        case "group":
            return f"Add {_what(first)}"
    return f"Use {column} as it is" if move.drop else f"Add {column}"


def scale_label(target: str, scale: str | None) -> str:
    function = transforms.named(scale)
    if isinstance(function, transforms.Logarithm):
        return f"Take the log of {text.quoted(target)}"
    return (
        f"Take the {function.title.lower()} of {text.quoted(target)}"
        if scale
        else f"Use {text.quoted(target)} as it is"
    )


def finding(term: Product, target: str) -> str:
    """'“charges” jumps at “bmi” 30, by an amount that depends on “smoker”'."""
    target, (column, *more) = text.quoted(target), _columns(term)
    first, *others = sorted(term, key=lambda part: part.kind != "step")
    if first.kind == "step":
        jump = f"{target} jumps at {_columns((first,))[0]} {_at(first)}"
        return f"{jump}, by an amount that depends on {_all_of(others)}" if others else jump
    if more:
        return f"The effect of {_what(first)} depends on {_all_of(others) or more[0]}"
    match first.kind:
        case "curve":
            return f"{target} follows a curve in {column}"
        case "log":
            return f"{target} moves with the log of {column}"
        case "category":
            return f"{target} differs by {column}"
        case "bend":
            return f"The slope of {column} changes at {_at(first)}"
        case "group":
            return f"{target} differs where {column} is {text.names(first.levels, 'or', most=3)}"
    return f"{target} moves with {column}"
