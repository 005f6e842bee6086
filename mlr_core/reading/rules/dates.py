"""Dates: the order of day and month, the century, and a spreadsheet's day counts."""

import re
from typing import Any

import numpy as np

from mlr_core.base import text
from mlr_core.base.strings import matches, sample
from mlr_core.choices.recipe.overrides import Answer
from mlr_core.reading import dates
from mlr_core.reading.columns import Column
from mlr_core.reading.dates import Dates, Moments
from mlr_core.reading.grid import Cells
from mlr_core.reading.rules.numbers import few_strays

_ORDERS = {True: "day first (31/01/2024)", False: "month first (01/31/2024)"}
_ANSWERS = Answer.of("day first", day_first=True), Answer.of("month first", day_first=False)
_EVENTS = "opened|closed|created|updated|modified|started|ended|hired|joined|founded|signed|born|admitted|discharged"
_DATE_NAME = re.compile(
    rf"(?i)(?<!to.)(?<![a-z])(date|datum|fecha|dob|dt|birthday|deadline|expiry)$|^(date|fecha)(?![a-z])|[a-z]datum$"
    rf"|^(d(a?te)?day|day|timestamp|when|since|until|start|end|{_EVENTS})$|[a-z](ed|born|sold|due)[ _](on|at)$"
    r"|^(start|end|birth|order|sale|hire|ship|due)date$"
)
"""Not "sold" or "shipped" alone, which may be counts."""


def propose(column: Column) -> Any:
    if column.kind not in (None, "date"):
        return None
    cells = column.cells
    if not (found := cells.dates or _from_numbers(column) or (column.kind and dates.parse(cells.text(), True))):
        return None
    are_seasons = matches(cells.strays(found.unread), r"^\d{4}.\d\d$").any()  # 2011-12, 2012-13
    if not column.kind and (are_seasons or not few_strays(cells, found)):
        return None
    if cells.is_numeric:
        column.chose_kind("date", "holds numbers that were read as dates")
    if found.first_year is not None:
        found = _in_century(column, found)
    if (order := _open_order(column, found) if found.by_order else found.day_first) is not None:
        column.settled["day_first"] = order
    column.blank(found.unread, "date")
    return found.by_order.get(bool(order), found.values)


def _from_numbers(column: Column) -> Dates | None:
    """Day counts such as 45322, and 20240131, under a name that says they are dates."""
    numbers, is_named = column.cells.numbers, _DATE_NAME.search(text.words_of(column.name))
    if numbers and numbers.mark == "." and _are_months(column.cells):
        return dates.parse(column.cells.text())
    if not (column.kind or is_named) or numbers is None or numbers.units or numbers.by_mark:
        return None
    known, (low, high) = numbers.values[~np.isnan(numbers.values)], (1e4, 1e5) if column.kind else (2e4, 6e4)
    if len(known) and low <= known.min() and known.max() <= high:
        seconds = np.round(numbers.values * 86_400.0).astype("timedelta64[s]")
        return Dates(np.asarray(np.datetime64(column.context.grid.day_zero, "us") + seconds), numbers.unread)
    is_compact = all(re.fullmatch(r"(19|20)\d{6}", cell) for cell in sample(column.cells.text()) or [""])
    return dates.parse(column.cells.text()) if is_compact else None


def _are_months(cells: Cells) -> bool:
    """No number is written 01.2024."""
    some = [] if cells.written is None else cells.written[:12].drop_null().to_pylist()
    return any(cell[:1] == "0" for cell in some) and all(re.fullmatch(r"\d\d\.(19|20)\d\d", cell) for cell in some)


def _in_century(column: Column, found: Dates) -> Dates:
    if (chosen := column.rule("first_year")) is not None:
        found = dates.parse(column.cells.text(), True, chosen) or found
    column.settled["first_year"] = first = found.first_year or 0
    if len(years := found.values[~np.isnat(found.values)].astype("datetime64[Y]").astype(int) + 1970):
        spans = {first + by: f"{years.min() + by} to {years.max() + by}" for by in (-100, 0, 100)}
        column.choose("Two-digit years", "first_year", first, spans)
        if chosen is None and (years.min() < 1969 or years.max() > 2030):
            column.note("century", f"has two-digit years, which were read as {spans[first]}")
    return found


def _open_order(column: Column, found: Dates) -> bool | None:
    context, either = column.context, f"holds dates such as {text.excerpt(found.example)}, which can be read either way"
    order: bool | None = column.rule("day_first")
    if order is None and not found.is_mixed:
        order = context.shown["day_first"]
    if is_guess := order is None and not found.is_mixed:
        is_european = "." in found.example[:3] or context.shown["decimal"] == "," or context.grid.delimiter == ";"
        order = next((each for each in (_likely_order(found.by_order), is_european or None) if each is not None), None)
    if order is None:
        column.ask(f"{either}. Does the day or the month come first?", *_ANSWERS)
        return None
    if is_guess:
        column.note("date_order", f"{either} and were read {'day' if order else 'month'} first")
    column.choose("Date order", "day_first", order, _ORDERS, is_guess)
    return order


def _likely_order(both: dict[bool, Moments]) -> bool | None:
    """Day first or not, where only one reading looks like a calendar: all firsts of a month, or in order."""
    known = {order: values[~np.isnat(values)] for order, values in both.items()}
    if len(np.unique(known[True].astype("datetime64[Y]"))) > 1:
        for order, values in known.items():
            if (values.astype("datetime64[D]") == values.astype("datetime64[M]")).all():
                return order
    in_order = [order for order, values in known.items() if (values[1:] >= values[:-1]).all()]
    return in_order[0] if len(in_order) == 1 and len(known[True]) >= 6 else None
