"""The coefficient table, as every face shows it."""

from collections.abc import Iterable

from mlr_core.data import capabilities
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming, wording
from mlr_core.model.printing.conditions import conditions
from mlr_core.model.printing.document import Column, Kind, Table


def coefficient_labels(fit: FitResult) -> dict[str, str]:
    """Each coefficient's label by name, with where it holds if not everywhere: 'smoker[yes] (at bmi = 0)'."""
    holds = {name: f" ({where})" for name, where in conditions(fit, fit.labels).items()}
    return {column.name: naming.coefficient(fit, column) + holds.get(column.name, "") for column in fit.columns}


def coefficient_table(fit: FitResult) -> Table:
    """The estimates with their errors, tests and intervals, and the figures of fit as notes."""
    table = fit.coefficients
    level = display.confidence_label(fit)
    reasons = [fit.withheld.get(name, "") for name in table.index]
    columns = [
        Column("Term", list(coefficient_labels(fit).values())),
        Column("Estimate", table.estimate.tolist(), "number"),
        Column("Std. error", unless_withheld(table.se, reasons), "number"),
        Column(fit.family.symbol, table.t.tolist(), "statistic"),
        Column(display.p_heading(fit), unless_withheld(table.p, reasons), "p"),
    ]
    low, high = table.low, table.high
    kind: Kind = "number"
    if capabilities.supports("odds_ratios", fit):
        kind = "ratio"
        columns.append(Column("Odds ratio", table.odds_ratio.tolist(), kind))
        low, high = table.odds_low, table.odds_high
    columns += [Column(f"{level} low", low.tolist(), kind), Column(f"{level} high", high.tolist(), kind)]
    notes = [
        "; ".join(display.fit_sentences(fit)) + ".",
        *display.basis(fit),
        *map(naming.relabelling(fit), wording.notes_on(fit)),
    ]
    return Table(columns, f"{fit.family.title} of {naming.event(fit)}", list(dict.fromkeys(notes)))


def unless_withheld(figures: Iterable[float | str], reasons: Iterable[str]) -> list[float | str]:
    """The figures, with the word "withheld" in place of each one that has a reason."""
    return ["withheld" if reason else figure for figure, reason in zip(figures, reasons, strict=True)]
