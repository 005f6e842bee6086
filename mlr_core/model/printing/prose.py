"""Terms and coefficients as a journal prints them, without the syntax of formulas."""

import re

from mlr_core.base import text
from mlr_core.choices.recipe import Variable
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data.preparing import DesignColumn
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import time_words

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_AMONG = re.compile(r" in \[(.*?)\]")
_SIGNS = {" >= ": " ≥ ", " <= ": " ≤ ", " == ": " = ", " != ": " ≠ ", " * ": " × ", "`": ""}


def _alternatives(among: re.Match[str]) -> str:
    """The words for a test of several levels, such as ': north or east'."""
    return ": " + " or ".join(level.strip('"') for level in among[1].split(", "))


def variable(fit: FitResult, part: Variable, unit: bool = False) -> str:
    """One variable, such as 'age²', 'bmi ≥ 30' or 'age (spline, 3 df)'."""
    label = fit.labels.variable(part.straight, unit and part == part.straight)
    label = time_words.of_variable(fit, part) or label
    if part.function.time_term == "fourier":
        return f"{label} ({text.count((part.spline or 0) // 2, 'pair')} of waves)"
    if is_inline(part.column) and label.startswith("I(") and label.endswith(")"):
        label = _AMONG.sub(_alternatives, label[2:-1])
        for typed, printed in _SIGNS.items():
            label = label.replace(typed, printed)
        if part != part.straight:
            label = f"({label})"
    if part.spline:
        return f"{label} (spline, {part.spline} df)"
    return label if part.power == 1 else label + str(part.power).translate(_SUPERSCRIPTS)


def term(fit: FitResult, name: str) -> str:
    """A term, such as 'bmi × smoker', or one dummy of it where each is a term."""
    if name in fit.design.term_named:
        return " × ".join(variable(fit, part) for part in fit.design.term_named[name].parts)
    return coefficient(fit, fit.design.columns[fit.candidates[name].places[0]])


def coefficient(fit: FitResult, column: DesignColumn, reference: bool = False) -> str:
    """A coefficient, such as 'bmi × smoker: yes'. With `reference`, a plain dummy ends in '(vs. no)'."""
    is_plain = len(column.parts) == 1
    words = [
        variable(fit, part, unit=is_plain) + ("" if level is None else f": {level}") for part, level in column.parts
    ]
    label = " × ".join(words) or column.name
    if reference and is_plain and column.is_dummy and (level := _reference(fit, column.parts[0][0])):
        return f"{label} (vs. {level})"
    return label


def _reference(fit: FitResult, category: Variable) -> str | None:
    """The level that a category's dummies are set against, if just one level has no coefficient."""
    estimated = {column.parts[0][1] for column in fit.columns if [part for part, _ in column.parts] == [category]}
    others = [level for level in fit.design.coding_of[category].levels if level not in estimated]
    return others[0] if len(others) == 1 else "the rest" if others else None
