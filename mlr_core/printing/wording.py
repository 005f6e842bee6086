"""A solution in words: its equation, its dependencies, and what a part of an interaction means."""

from collections.abc import Sequence

import numpy as np

from mlr_core import text
from mlr_core.fitting.solution import NEGLIGIBLE_SHARE, Alias, Solution
from mlr_core.preparing import ONES, Column, Design
from mlr_core.preparing.values import Floats
from mlr_core.recipe import Variable

_MOST_ADDENDS = 12
_MOST_ALIAS_NOTES = 30


def weighted_sum(columns: Sequence[Column], weights: Floats, most: int | None = None) -> str:
    """'50,125 + 0.806 × R&D Spend − Marketing'."""
    addends = []
    for column, weight in zip(columns, weights.tolist(), strict=True):
        size = text.number(abs(weight))
        product = size if column == ONES else column.name if size == "1" else f"{size} × {column.name}"
        addends.append(f"{'−' if weight < 0 else '+'} {product}")
    if most is not None and len(addends) > most:
        addends = [*addends[:most], f"+ {len(addends) - most:,} more"]
    whole = " ".join(addends) or "+ 0"
    return whole[2:] if whole[0] == "+" else "−" + whole[2:]


def identity(solution: Solution, weights: Floats, shift: float) -> str:
    """An exact combination of the solution's columns without its rounding noise; '' if it is a constant."""
    real = solution.unshift(weights, shift)
    contributions = np.abs(weights) * solution.norms
    matters = contributions > NEGLIGIBLE_SHARE * contributions.max(initial=0)
    if solution.intercept:
        matters[0] = abs(real[0]) > 1e-9 * (
            np.abs(weights) @ (np.abs(solution.shift) + solution.norms / solution.norms[0])
        )
    if not matters[solution.intercept :].any():
        return ""
    return weighted_sum([solution.columns[place] for place in np.flatnonzero(matters)], real[matters], _MOST_ADDENDS)


def alias_notes(solution: Solution) -> list[str]:
    notes = [_alias_note(alias, solution) for alias in solution.aliases[:_MOST_ALIAS_NOTES]]
    if rest := solution.aliases[_MOST_ALIAS_NOTES:]:
        notes.append(f"{text.names(alias.column.name for alias in rest)} are left out too, for such reasons.")
    return notes


def _alias_note(alias: Alias, solution: Solution) -> str:
    name = text.quoted(alias.column.name)
    if combination := identity(solution, alias.weights, alias.shift):
        return f"{name} is left out because it is exactly {combination}; to use it, take one of those out."
    if any(level is not None for _, level in alias.column.parts):
        return f"{name} is left out because it does not vary in the rows in use; merging levels may help."
    return f"{name} is left out because it is constant in the rows in use, so it can explain nothing."


def exact_note(solution: Solution, target: str) -> str:
    combination = identity(solution, solution.slopes, solution.target_shift)
    return (
        f"The fit is exact ({target} = {combination}), so there are no standard errors or p-values; "
        "if a term is made from the target, take it out."
    )


def conditions(columns: Sequence[Column], design: Design) -> dict[str, str]:
    """Where a coefficient holds if its column is also inside a larger term: {'smoker[yes]': 'at bmi = 0'}."""
    compound = [column for column in columns if len(column.parts) > 1 or any(p.power > 1 for p, _ in column.parts)]
    labels = {}
    for column in columns:
        own = set(column.parts)
        held = [part for other in compound if own and own < set(other.parts) for part in other.parts if part not in own]
        if len(own) == 1 and any(
            (part.base, None) in own for other in compound for part, _ in other.parts if part.power > 1
        ):
            held.append(column.parts[0])
        if held:
            labels[column.name] = "at " + ", ".join(dict.fromkeys(_baseline(part.base, design) for part, _ in held))
    return labels


def _baseline(variable: Variable, design: Design) -> str:
    return f"{variable.name} = {design.coding_of[variable].reference or 0}"
