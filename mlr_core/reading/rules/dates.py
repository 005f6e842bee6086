"""Dates: the order of day and month, the century, and a spreadsheet's day counts."""

import re
from typing import Any

import numpy as np

from mlr_core.base import text
from mlr_core.base.strings import matches, sample
from mlr_core.choices.recipe.overrides import Answer
from mlr_core.reading import dates, periods
from mlr_core.reading.columns import SourceColumn
from mlr_core.reading.dates import Dates, Moments
from mlr_core.reading.grid import Cells
from mlr_core.reading.rules.numbers import has_few_strays

_ORDERS = {True: "day first (31/01/2024)", False: "month first (01/31/2024)"}
_ANSWERS = Answer.of("day first", day_first=True), Answer.of("month first", day_first=False)
_EVENTS = "opened|closed|created|updated|modified|started|ended|hired|joined|founded|signed|born|admitted|discharged"
_DATE_NAME = re.compile(
    rf"(?i)(?<!to.)(?<![a-z])(date|datum|fecha|dob|dt|birthday|deadline|expiry)$|^(date|fecha)(?![a-z])|[a-z]datum$"
    rf"|^(d(a?te)?day|day|timestamp|when|since|until|start|end|{_EVENTS})$|[a-z](ed|born|sold|due)[ _](on|at)$"
    r"|^(start|end|birth|order|sale|hire|ship|due)date$"
)
"""Not "sold" or "shipped" alone, which may be counts."""
_STEP_NAME = re.compile(r"(week|month|quarter|period)([ _](end|start|begin|commenc)\w*)?")
_PERIOD_NAME = re.compile(r"(?<![a-z])(quarters?|qtr|quartal|trimestre|period|date|time)(?![a-z])")


def propose(column: SourceColumn) -> Any:
    """The column as dates, or None if it holds something else."""
    if column.kind not in (None, "date"):
        return None
    cells = column.cells
    periods_read = None if cells.dates else _from_periods(column)
    parsed = cells.dates or periods_read or _from_numbers(column)
    if not parsed and column.kind:
        parsed = dates.parse(cells.text(), forced=True)
    if not parsed:
        return None
    are_seasons = matches(cells.strays(parsed.unread), r"^\d{4}.\d\d$").any()  # 2011-12, 2012-13
    if not column.kind and (are_seasons or not has_few_strays(cells, parsed)):
        return None
    if cells.is_numeric and not periods_read:
        column.record_kind("date", "holds numbers that were read as dates")
    if parsed.first_year is not None:
        parsed = _in_century(column, parsed)
    order = _decide_day_first(column, parsed) if parsed.by_order else parsed.day_first
    if order is not None:
        column.settled["day_first"] = order
    column.blank(parsed.unread, "date")
    return parsed.by_order.get(bool(order), parsed.values)


def _from_periods(column: SourceColumn) -> Dates | None:
    """Read quarters and weeks as dates. Files saved by version 0.2.0 had them as words, and keep them so."""
    numbers = column.cells.numbers
    are_plain_numbers = numbers is not None and numbers.unread is None and not numbers.units
    if are_plain_numbers or (column.context.reading.first_edition and not column.kind):
        return None
    named_as_time = bool(column.kind or _PERIOD_NAME.search(text.words_of(column.name)))
    return periods.parse(column.cells.text(), named_as_time)


def _from_numbers(column: SourceColumn) -> Dates | None:
    """Read numbers as dates, if the column's name or kind says so: day counts such as 45322, or 20240131."""
    numbers = column.cells.numbers
    name = text.words_of(column.name)
    is_named = _DATE_NAME.search(name) or (_STEP_NAME.fullmatch(name) and not column.context.reading.first_edition)
    if numbers and numbers.mark == "." and _are_months(column.cells):
        return dates.parse(column.cells.text())
    if not (column.kind or is_named) or numbers is None or numbers.units or numbers.by_mark:
        return None
    known = numbers.values[~np.isnan(numbers.values)]
    low, high = (1e4, 1e5) if column.kind else (2e4, 6e4)  # days since 1900; a guess takes only 1954 to 2064
    if len(known) and low <= known.min() and known.max() <= high:
        seconds = np.round(numbers.values * 86_400.0).astype("timedelta64[s]")
        return Dates(np.asarray(np.datetime64(column.context.grid.day_zero, "us") + seconds), numbers.unread)
    is_compact = all(re.fullmatch(r"(19|20)\d{6}", cell) for cell in sample(column.cells.text()) or [""])
    return dates.parse(column.cells.text()) if is_compact else None


def _are_months(cells: Cells) -> bool:
    """Whether the cells are months such as 01.2024, which is no way to write a number."""
    some = [] if cells.written is None else cells.written[:12].drop_null().to_pylist()
    return any(cell[:1] == "0" for cell in some) and all(re.fullmatch(r"\d\d\.(19|20)\d\d", cell) for cell in some)


def _in_century(column: SourceColumn, parsed: Dates) -> Dates:
    """The dates with their two-digit years in the chosen century, or else in the guessed one."""
    chosen = column.rule("first_year")
    if chosen is not None:
        parsed = dates.parse(column.cells.text(), forced=True, first_year=chosen) or parsed
    first = parsed.first_year or 0
    column.settled["first_year"] = first
    years = parsed.values[~np.isnat(parsed.values)].astype("datetime64[Y]").astype(int) + 1970
    if len(years):
        spans = {first + shift: f"{years.min() + shift} to {years.max() + shift}" for shift in (-100, 0, 100)}
        column.choose("Two-digit years", "first_year", first, spans)
        if chosen is None and (years.min() < 1969 or years.max() > 2030):
            column.note("century", f"has two-digit years, which were read as {spans[first]}")
    return parsed


def _decide_day_first(column: SourceColumn, parsed: Dates) -> bool | None:
    """Whether the day comes first in dates that read both ways; None if the user has to be asked."""
    context = column.context
    either = f"holds dates such as {text.excerpt(parsed.example)}, which can be read either way"
    order: bool | None = column.rule("day_first")
    if order is None and not parsed.is_mixed:
        order = context.shown["day_first"]
    is_guess = order is None and not parsed.is_mixed
    if is_guess:
        is_european = "." in parsed.example[:3] or context.shown["decimal"] == "," or context.grid.delimiter == ";"
        order = _likely_order(parsed.by_order)
        if order is None and is_european:
            order = True
    if order is None:
        column.ask(f"{either}. Does the day or the month come first?", *_ANSWERS)
        return None
    if is_guess:
        column.note("date_order", f"{either} and were read {'day' if order else 'month'} first")
    column.choose("Date order", "day_first", order, _ORDERS, is_guess)
    return order


def _likely_order(both: dict[bool, Moments]) -> bool | None:
    """Whether the day comes first, if only one order gives all firsts of a month or sorted dates; else None."""
    known = {order: values[~np.isnat(values)] for order, values in both.items()}
    if len(np.unique(known[True].astype("datetime64[Y]"))) > 1:
        for order, values in known.items():
            if (values.astype("datetime64[D]") == values.astype("datetime64[M]")).all():
                return order
    in_order = [order for order, values in known.items() if (values[1:] >= values[:-1]).all()]
    return in_order[0] if len(in_order) == 1 and len(known[True]) >= 6 else None
