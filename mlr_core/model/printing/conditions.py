"""Where a coefficient holds, if that is not everywhere."""

from collections.abc import Iterable

from mlr_core.base import text
from mlr_core.choices.labels import NO_LABELS, ColumnLabels
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import Design, DesignColumn
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.cells import Cell


def conditions(fit: FitResult, labels: ColumnLabels = NO_LABELS) -> dict[str, str]:
    """By coefficient: {'smoker[yes]': 'at bmi = 0'}. None is labelled as a contrast with a cell that has no row."""
    empty = fit.dependencies.empty_cells
    missing = [alias for alias in fit.aliases if alias.term in empty]
    cells = [cell for its in empty.values() for cell in its]
    every = [*fit.columns, *(alias.column for alias in missing)]
    compound = [column for column in every if len(column.parts) > 1 or any(p.power > 1 for p, _ in column.parts)]
    found = {}
    for place, column in enumerate(fit.columns):
        held = dict(_baseline(part.base, fit.design) for part in _held_parts(column, compound))
        if stands_in_for := [alias.column for alias in missing if alias.weights[place]]:
            if (elsewhere := _holds_elsewhere(column, stands_in_for, cells, fit.design)) is None:
                found[column.name] = f"no contrast of its own, as no row has {cell_words(_nearest(column, cells))}"
                continue
            held |= elsewhere
        if held:
            found[column.name] = "at " + ", ".join(
                f"{labels.variable(variable)} = {value}" for variable, value in held.items()
            )
    return found


def cell_words(cell: Cell) -> str:
    """'“town” = “York” with “size” = “large”'."""
    parts = sorted((variable.name, str(level)) for variable, level in cell)
    return " with ".join(f"{text.quoted(name)} = {text.quoted(level)}" for name, level in parts)


def _held_parts(column: DesignColumn, compound: list[DesignColumn]) -> list[Variable]:
    """The other parts of the larger terms that this column is inside."""
    own = set(column.parts)
    held = [part[0] for other in compound if own and own < set(other.parts) for part in other.parts if part not in own]
    powers = (part for other in compound for part, _ in other.parts if part.power > 1)
    if len(own) == 1 and any((part.base, None) in own for part in powers):
        held.append(column.parts[0][0])
    return held


def _baseline(variable: Variable, design: Design) -> tuple[Variable, str]:
    """Where its columns are all zero: for a spline, at the first knot."""
    coding = design.coding_of[variable]
    if coding.knots:
        first = coding.knots[0]
        last = coding.knots[-1]
        return variable.straight, text.number(text.of_column(first, variable.column, first, last))
    return variable.straight, coding.reference or "0"


def _holds_elsewhere(
    column: DesignColumn, stands_in_for: Iterable[DesignColumn], empty: list[Cell], design: Design
) -> dict[Variable, str] | None:
    """A level's dummy is its contrast with the reference in the cell whose own column was left out."""
    if len(column.parts) != 1:
        return None
    [(variable, level)] = column.parts
    for other in stands_in_for:
        where = set(other.parts) - {(variable, level)}
        against = frozenset({*where, (variable, design.coding_of[variable.base].reference)})
        if len(where) == len(other.parts) - 1 and against not in empty and all(its for _, its in where):
            return {part: str(its) for part, its in where}
    return None


def _nearest(column: DesignColumn, cells: list[Cell]) -> Cell:
    return max(cells, key=lambda cell: len(cell & set(column.parts)))
