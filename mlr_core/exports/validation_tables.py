"""The results of validation as `Table`s of a document, which any face can draw."""

import math

import pandas as pd

from mlr_core.base import text
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Column, Table
from mlr_core.validation import Confirmation, Sensitivity, Stability
from mlr_core.validation.sensitivity_analysis import AS_CHOSEN
from mlr_core.validation.suite import Result


def table_of(result: Result) -> Table | None:
    """Return the table of one part of validation, or None if that part has nothing to tabulate."""
    if not isinstance(result, Stability | Confirmation | Sensitivity) or result.table.empty:
        return None
    if isinstance(result, Stability):
        return stability_table(result)
    if isinstance(result, Confirmation):
        return confirmation_table(result)
    return sensitivity_table(result)


def stability_table(result: Stability) -> Table:
    """Tabulate how often each term is chosen and significant, the most stable term first."""
    ranked = result.shares.sort_values(ascending=False, kind="stable")
    terms = result.table.loc[ranked.index]
    columns = [Column("Term", terms.index.tolist())]
    if result.searched:
        columns.append(Column("In the model", [_yes_or_no(is_in) for is_in in terms.in_model]))
        columns.append(_whole_percents("Chosen", terms.share))
    columns.append(_whole_percents("Significant", terms.significant))
    return Table(columns)


def confirmation_table(result: Confirmation) -> Table:
    """Tabulate each term's estimate and p-value on the training rows beside those on the held-out rows."""
    terms = result.table
    intervals = [_interval(low, high) for low, high in zip(terms.low, terms.high, strict=True)]
    verdicts = [
        text.NO_NUMBER if math.isnan(p) else _yes_or_no(confirmed)
        for p, confirmed in zip(terms.p, terms.confirmed, strict=True)
    ]
    return Table(
        [
            Column("Term", terms.index.tolist()),
            Column("Training estimate", terms.training_estimate.tolist(), "number"),
            Column(f"Training {display.p_heading(result.chosen)}", terms.training_p.tolist(), "p"),
            Column("Held-out estimate", terms.estimate.tolist(), "number"),
            Column(f"Held-out {display.confidence_label(result.model)} interval", intervals, "number"),
            Column("Held-out p" if result.valid else "Held-out p (optimistic)", terms.p.tolist(), "p"),
            Column("Confirmed", verdicts),
        ]
    )


def sensitivity_table(result: Sensitivity) -> Table:
    """Tabulate 'estimate (p)' with a row for each term and a column for each choice; ≠ marks another conclusion."""
    estimates = result.table[result.table.whole | ~result.table.term.isin(result.folded)]
    names = estimates.name[estimates.choice == AS_CHOSEN]
    columns = [Column("Term", [*names, "Rows"])]
    for choice, rows_in_use in result.rows.items():
        under_choice = estimates[estimates.choice == choice]
        cells = map(_estimate_with_p, under_choice.estimate, under_choice.p, under_choice.differs)
        columns.append(Column(choice, [*cells, f"{rows_in_use:,}"]))
    return Table(columns)


def _whole_percents(heading: str, shares: pd.Series) -> Column:
    """A hundred resamples do not support a decimal, so the shares are rounded to whole percents."""
    return Column(heading, [text.percent(share) for share in shares], "percent")


def _yes_or_no(flag: bool) -> str:
    return "yes" if flag else "no"


def _interval(low: float, high: float) -> str:
    return f"{text.number(low)} to {text.number(high)}" if math.isfinite(low) else text.NO_NUMBER


def _estimate_with_p(estimate: float, p: float, differs: bool) -> str:
    if math.isnan(p):
        return text.number(estimate)
    cell = text.p_statement(p)
    if not math.isnan(estimate):
        cell = f"{text.number(estimate)} ({cell})"
    return f"≠ {cell}" if differs else cell
