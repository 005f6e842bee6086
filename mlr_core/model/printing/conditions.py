"""Where a coefficient holds, if that is not everywhere."""

from collections.abc import Iterable

from mlr_core.base import text
from mlr_core.choices.expressions.tree import Call, Name
from mlr_core.choices.labels import NO_LABELS, ColumnLabels
from mlr_core.choices.recipe import Variable
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data.preparing import Design, DesignColumn
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.cells import Cell

Parts = tuple[tuple[Variable, str | None], ...]


def conditions(fit: FitResult, labels: ColumnLabels = NO_LABELS) -> dict[str, str]:
    """Where each coefficient holds, for those that do not hold everywhere: {'smoker[yes]': 'at bmi = 0'}.

    No coefficient is described as a contrast with a cell that has no row.
    """
    empty_by_term = fit.dependencies.empty_cells
    empty_aliases = [alias for alias in fit.aliases if alias.term in empty_by_term]
    empty_cells = [cell for cells in empty_by_term.values() for cell in cells]
    columns = [*fit.columns, *(alias.column for alias in empty_aliases)]
    compound = [column for column in columns if _is_compound(column)]
    multipliers = _multipliers_in_calculations(fit)
    by_name = {}
    for place, column in enumerate(fit.columns):
        held = dict(_baseline(part.base, fit.design) for part in _held_parts(column, compound))
        held |= dict.fromkeys(multipliers.get(column.parts, ()), "0")
        stands_in_for = [alias.column for alias in empty_aliases if alias.weights[place]]
        if stands_in_for:
            elsewhere = _holds_elsewhere(column, stands_in_for, empty_cells, fit.design)
            if elsewhere is None:
                nearest = cell_words(_nearest(column, empty_cells))
                by_name[column.name] = f"no contrast of its own, as no row has {nearest}"
                continue
            held |= elsewhere
        if held:
            settings = (f"{labels.variable(variable)} = {value}" for variable, value in held.items())
            by_name[column.name] = "at " + ", ".join(settings)
    return by_name


def _multipliers_in_calculations(fit: FitResult) -> dict[Parts, list[Variable]]:
    """For the column of each plain number, the numbers that a term such as `I(a * b)` multiplies it by."""
    multipliers: dict[Parts, list[Variable]] = {}
    for definition in fit.design.definitions:
        match definition.tree:
            case Call("*", (Name(one), Name(other))) if is_inline(definition.name):
                if any(column.parts == _plain(definition.name) for column in fit.columns):
                    multipliers.setdefault(_plain(one), []).append(Variable(column=other))
                    multipliers.setdefault(_plain(other), []).append(Variable(column=one))
    return multipliers


def _plain(column: str) -> Parts:
    """The parts of the design's column that is a number as it stands."""
    return ((Variable(column=column), None),)


def _is_compound(column: DesignColumn) -> bool:
    """Whether a column is a product or a power."""
    return len(column.parts) > 1 or any(part.power > 1 for part, _ in column.parts)


def cell_words(cell: Cell) -> str:
    """A combination of levels in words, such as '“town” = “York” with “size” = “large”'."""
    parts = sorted((variable.name, str(level)) for variable, level in cell)
    return " with ".join(f"{text.quoted(name)} = {text.quoted(level)}" for name, level in parts)


def _held_parts(column: DesignColumn, compound: list[DesignColumn]) -> list[Variable]:
    """The other parts of the larger terms that this column is inside."""
    parts = set(column.parts)
    held = []
    for other in compound:
        if parts and parts < set(other.parts):
            held += [variable for variable, level in other.parts if (variable, level) not in parts]
    powers = (part for other in compound for part, _ in other.parts if part.power > 1)
    if len(parts) == 1 and any((part.base, None) in parts for part in powers):
        held.append(column.parts[0][0])
    return held


def _baseline(variable: Variable, design: Design) -> tuple[Variable, str]:
    """A variable and the value at which its columns are all zero. For a spline that is the first knot."""
    coding = design.coding_of[variable]
    if coding.knots:
        first = coding.knots[0]
        last = coding.knots[-1]
        return variable.straight, text.number(text.of_column(first, variable.column, first, last))
    return variable.straight, coding.reference or "0"


def _holds_elsewhere(
    column: DesignColumn, stands_in_for: Iterable[DesignColumn], empty: list[Cell], design: Design
) -> dict[Variable, str] | None:
    """The levels at which a dummy that stands in for a left-out column is a contrast with its reference.

    They are those of the cell whose own column was left out. The result is None if the data has no such contrast.
    """
    if len(column.parts) != 1:
        return None
    [(variable, level)] = column.parts
    for other in stands_in_for:
        where = set(other.parts) - {(variable, level)}
        against = frozenset({*where, (variable, design.coding_of[variable.base].reference)})
        if len(where) == len(other.parts) - 1 and against not in empty and all(other_level for _, other_level in where):
            return {part: str(other_level) for part, other_level in where}
    return None


def _nearest(column: DesignColumn, cells: list[Cell]) -> Cell:
    return max(cells, key=lambda cell: len(cell & set(column.parts)))
