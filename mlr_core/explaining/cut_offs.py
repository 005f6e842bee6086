"""Words and a table for a cut-off: who is flagged, who is caught and who is missed."""

from mlr_core.base import text
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import Column, Table
from mlr_core.model.printing.quantity import in_percent, quantity_of
from mlr_core.questions.cut_off import Confusion


def cut_off_sentence(fit: FitResult, confusion: Confusion) -> str:
    """Say how many rows a cut-off flags, how many of the events it catches, and how often a flag is right."""
    cut_off = f"A cut-off of {quantity_of(fit).exact(confusion.cut_off)}"
    events = f"{text.count(confusion.events, 'row')} where {naming.happening(fit)}"
    if not confusion.flagged:
        return f"{cut_off} flags no row, so it misses all {events}."
    return (
        f"{cut_off} flags {in_percent(confusion.flagged / confusion.rows, 2)} of the rows, and catches "
        f"{in_percent(confusion.sensitivity, 2)} of the {events}. "
        f"A flag is right {in_percent(confusion.precision, 2)} of the time."
    )


def confusion_table(fit: FitResult, confusion: Confusion) -> Table:
    """The confusion matrix, with the sensitivity, the specificity and the precision under it."""
    columns = [
        Column(naming.outcome(fit), [naming.level_of(fit, 1), naming.level_of(fit, 0)]),
        Column(
            "Flagged", [f"{confusion.caught:,} caught", text.count(confusion.false_alarms, "false alarm")], "number"
        ),
        Column("Not flagged", [f"{confusion.missed:,} missed", f"{confusion.cleared:,} cleared"], "number"),
    ]
    rates = (
        f"Sensitivity {in_percent(confusion.sensitivity)}, specificity {in_percent(confusion.specificity)}, "
        f"precision {in_percent(confusion.precision)}."
    )
    return Table(columns, notes=[rates])
