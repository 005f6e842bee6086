"""The coefficient table, as every face shows it."""

from collections.abc import Iterable

from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming, wording
from mlr_core.model.printing.conditions import conditions
from mlr_core.model.printing.document import Column, Table


def coefficient_labels(fit: FitResult) -> dict[str, str]:
    """By name. Each says where it holds, if that is not everywhere: 'smoker[yes] (at bmi = 0)'."""
    holds = {name: f" ({where})" for name, where in conditions(fit, fit.labels).items()}
    return {each.name: naming.coefficient(fit, each) + holds.get(each.name, "") for each in fit.columns}


def coefficient_table(result: FitResult) -> Table:
    table = result.coefficients
    level = display.confidence_label(result)
    reasons = [result.withheld.get(name, "") for name in table.index]
    columns = [
        Column("Term", list(coefficient_labels(result).values())),
        Column("Estimate", table.estimate.tolist(), "number"),
        Column("Std. error", unless_withheld(table.se, reasons), "number"),
        Column("t", table.t.tolist(), "statistic"),
        Column(display.p_heading(result), unless_withheld(table.p, reasons), "p"),
        Column(f"{level} low", table.low.tolist(), "number"),
        Column(f"{level} high", table.high.tolist(), "number"),
    ]
    below = [
        "; ".join(display.fit_sentences(result)) + ".",
        *display.basis(result),
        *map(naming.relabelling(result), wording.notes_on(result)),
    ]
    return Table(columns, f"Linear regression of {naming.target(result, unit=True)}", list(dict.fromkeys(below)))


def unless_withheld(figures: Iterable[float | str], reasons: Iterable[str]) -> list[float | str]:
    return ["withheld" if reason else figure for figure, reason in zip(figures, reasons, strict=True)]
