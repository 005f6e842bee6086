"""Dates: the order of day and month, the century, and a spreadsheet's day counts."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from mlr_core import text
from mlr_core.reading import dates
from mlr_core.reading.arrays import matches, sample
from mlr_core.reading.columns import Column
from mlr_core.reading.dates import Dates, Moments
from mlr_core.reading.findings import excerpt
from mlr_core.reading.rules.numbers import few_strays

_ORDERS = {True: "day first (31/01/2024)", False: "month first (01/31/2024)"}
_DATE_NAME = re.compile(r"(?i)(?<!to.)(?<![a-z])(date|datum|fecha|dob)$|^date(?![a-z])|^(day|timestamp)$")


def propose(column: Column) -> Any:
    if column.kind not in (None, "date"):
        return None
    found = column.cells.dates or _from_numbers(column) or (column.kind and dates.parse(column.cells.text(), True))
    if not found or not (column.kind or _are_dates(column, found)):
        return None
    if found.first_year is not None:
        found = _in_century(column, found)
    order = _order(column, found)
    if order is not None:
        column.settled["day_first"] = order
    column.blank_unread(found.unread, "date")
    return found.by_order[bool(order)] if found.by_order else found.values


def _are_dates(column: Column, found: Dates) -> bool:
    are_seasons = found.unread is not None and matches(column.cells.strays(found.unread), r"^\d{4}.\d\d$").any()
    return not are_seasons and few_strays(column.cells, found)


def _from_numbers(column: Column) -> Dates | None:
    """Day counts such as 45322, and 20240131, under a name that says they are dates."""
    numbers, is_named = column.cells.numbers, _DATE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name))
    if not (column.kind or is_named) or numbers is None or numbers.units or numbers.by_mark:
        return None
    known, found = numbers.values[~np.isnan(numbers.values)], None
    low, high = (10_000, 100_000) if column.kind else (20_000, 60_000)
    if len(known) and low <= known.min() and known.max() <= high:
        seconds = np.round(numbers.values * 86_400.0).astype("timedelta64[s]")
        found = Dates(np.asarray(np.datetime64(column.context.day_zero, "us") + seconds), numbers.unread)
    elif len(known) and all(re.fullmatch(r"(19|20)\d{6}", cell) for cell in sample(column.cells.text())):
        found = dates.parse(column.cells.text())
    if found and not column.kind and few_strays(column.cells, found):
        column.chose_kind("date", f"The numbers in {column.quoted} were read as dates.")
    return found


def _in_century(column: Column, found: Dates) -> Dates:
    if (chosen := column.rule("first_year")) is not None:
        found = replace(dates.parse(column.cells.text(), True, chosen) or found, first_year=chosen)
    column.settled["first_year"] = found.first_year
    years = found.values[~np.isnat(found.values)].astype("datetime64[Y]").astype(int) + 1970
    if len(years) and found.first_year is not None:
        shifts = {found.first_year + by: f"{years.min() + by} to {years.max() + by}" for by in (-100, 0, 100)}
        column.choose("Two-digit years", "first_year", found.first_year, shifts)
        if chosen is None and (years.min() < 1969 or years.max() > 2030):
            column.note("century", f"The two-digit years in {column.quoted} were read as {shifts[found.first_year]}.")
    return found


def _order(column: Column, found: Dates) -> bool | None:
    context, chosen = column.context, column.rule("day_first")
    answers = [
        column.answer(words.partition(" (")[0], "--dates", "-".join(words.split()[:2]), day_first=order)
        for order, words in _ORDERS.items()
    ]
    if found.clash:
        mixed = f"{column.quoted} has both {text.names(found.clash[:2])}"
        if chosen is None and found.clash[2] > max(1, len(found.values) / 50):
            column.ask(f"{mixed}. Which is its usual one? Cells that allow only the other keep theirs.", *answers)
        else:
            column.note("mixed_orders", f"{mixed}; each was read the only way it can be.")
        return found.day_first if chosen is None else bool(chosen)
    if not found.by_order:
        return found.day_first
    order: bool | None = context.day_first if chosen is None else chosen
    either = f"The dates in {column.quoted}, such as {excerpt(found.example)}, can be read either way"
    if is_guess := order is None:
        order = _likely_order(found.by_order)
        if order is None and ("." in found.example[:3] or context.decimal == "," or context.delimiter == ";"):
            order = True
        if order is None:
            column.ask(f"{either}. Does the day or the month come first?", *answers)
            return None
        column.note("date_order", f"{either} and were read {'day' if order else 'month'} first.")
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
