"""Rows that state a fact about each column, such as "Multiplier:,1,1,1", above or under the names."""

import re

from mlr_core.reading.top_rows import YEAR, DataSample, TopRow, cell_type

_MOST_ROWS = 40
_FACT = re.compile(
    r"(?i)(series |data |variable )?(units?|multiplier|currency|frequency|sources?|scale|type|description|notes?"
    r"|ticker|latitude|longitude|elevation|altitude|last updated?|adjustment)"
)


def has_fact_label(row: TopRow) -> bool:
    """Whether the row starts with a label such as "Unit" or "Currency:"."""
    return row.cells[0].endswith(":") or bool(_FACT.fullmatch(row.cells[0]))


def is_sure_fact(row: TopRow, sample: DataSample) -> bool:
    """Whether the row's label could not be a value of the first column."""
    if row.cells[0].endswith(":") and cell_type(row.cells[0]) == "word":
        return sum(cell.endswith(":") for cell in sample.column_without(row, 0)) <= len(sample.rows) / 3
    return 0 in sample.measured and has_fact_label(row)


def names_under_facts(rows: list[TopRow], sample: DataSample) -> int | None:
    """The place of the names, if they come after rows of facts and right before the data."""
    if not sample.measured:
        return None
    start = next((at for at, row in enumerate(rows[:_MOST_ROWS]) if _starts_data(row, sample)), 0)
    for at in reversed(range(1, start)):
        if _could_be_names(rows[at], sample) and any(_is_fact(row, sample) for row in rows[:at]):
            # Of several rows of words after the facts, the names are the first and the rest describe them.
            while not _is_fact(rows[at - 1], sample) and _could_be_names(rows[at - 1], sample):
                if 0 in sample.measured and not has_fact_label(rows[at - 1]) and _is_long(rows[at - 1]):
                    break
                at -= 1
            return at if _outranks_first_row(rows, at, sample) else None
    return None


def _starts_data(row: TopRow, sample: DataSample) -> bool:
    return sample.is_wide(row) and sample.is_data(row) and not _is_fact(row, sample)


def _is_fact(row: TopRow, sample: DataSample) -> bool:
    """Whether the row states a fact: it has a known label, or a word in a measured first column and then values."""
    if len(row.cells) < 2 or row.is_comment or row.cells[0] in sample.column_without(row, 0):
        return False
    has_label = row.cells[0][:1].isalpha() and cell_type(row.cells[0]) == "word"
    is_out_of_place = has_label and 0 in sample.measured and sample.tally(row).values > 0
    return has_fact_label(row) or (is_out_of_place and sample.is_wide(row) and not _has_years(row))


def _has_years(row: TopRow) -> bool:
    """Whether only years follow the row's first cell, which makes them column names."""
    return all(map(YEAR.fullmatch, row.filled[1:]))


def _could_be_names(row: TopRow, sample: DataSample) -> bool:
    is_full = len(set(row.filled)) >= sample.fields - 1 and abs(len(row.cells) - sample.fields) <= 1
    has_no_values = not sample.tally(row).values or _has_years(row)
    return (
        is_full
        and has_no_values
        and sample.is_names(row)
        and not (sample.is_units(row) or has_fact_label(row) or row.is_comment)
    )


def _is_long(row: TopRow) -> bool:
    return any(len(cell.split()) > 4 for cell in row.filled)


def _outranks_first_row(rows: list[TopRow], at: int, sample: DataSample) -> bool:
    """Whether the row at `at` is more likely to be the names than an earlier full row of words.

    Under a full row of names and its units, a row of long texts is a description and no second set of names.
    """
    earlier = [row for row in rows[:at] if sample.is_wide(row) and sample.is_names(row) and not sample.is_units(row)]
    has_only_words = all(not sample.tally(row).values and not row.cells[0].endswith(":") for row in rows[:at])
    if earlier and has_only_words and not any(map(has_fact_label, rows[1:at])):
        return False  # the first row's "Type" or "Source" is a name like any other
    return not (earlier and _is_long(rows[at]) and not _is_long(earlier[0]))
