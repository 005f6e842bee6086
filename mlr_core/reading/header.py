"""Where the table starts: titles, the names, and rows of units or descriptions under them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile

import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.base import text
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.overrides import Guess, OverridableError
from mlr_core.reading import fact_rows, wrapped_names
from mlr_core.reading.findings import Findings
from mlr_core.reading.grid import HEAD_ROWS, CellGrid, Cells, check_padding
from mlr_core.reading.top_rows import DataSample, TopRow, first_rows, is_rule

_COMMENT_MARKS = ("#", "%", "//")
_SENTENCE_WORDS = frozenset({"the", "are", "is", "see", "from", "with", "this", "these", "were", "was"})


def rows_under_header(pieces: Iterator[CellGrid], reading: Reading, findings: Findings) -> Iterator[CellGrid]:
    """Find the header, and yield the pieces of a text file or sheet from the first row of data on, with its names."""
    first = next(pieces, CellGrid([], []))
    rows = first_rows(first, HEAD_ROWS + (reading.header_row or 0))
    sample = _sample_of_data(rows, reading)
    names = [""] * sample.fields
    units = dict[int, str]()
    noun = first.row_noun
    span = _rows_of_names(rows, sample, reading, first)
    if span is None:
        top = _start_without_names(rows, sample, reading)
        start = rows[top].at
        findings.guesses.append(Guess("Column names", "none", "header_row", 0))
        if reading.header_row is None:
            findings.note("no_names", f"No {noun} holds column names, so the columns are numbered.")
    else:
        top = span[0]
        at = span[-1]
        header = rows[at]
        findings.guesses.append(Guess("Column names", f"{noun} {header.line}", "header_row", header.line))
        _report_wrapping(rows, span, sample, reading, findings, noun)
        under = _under_names(header, rows[at + 1 :], sample, reading, findings, noun)
        if len(span) > 1 or header.line in first.heading_lines:
            names = wrapped_names.join_names(rows[top : at + 1], sample)
        else:
            names = _names_in_one_row(rows[: at + 1], first.delimiter)
        names = _with_row_names(names, under, sample, first.delimiter, findings)
        units = {at: cell.strip("()[]-") for row in under if sample.is_units(row) for at, cell in enumerate(row.cells)}
        start = (under or [header])[-1].at + 1
        if any(map(is_rule, first.text_rows(slice(start, start + 1)))):
            start += 1
        value_count, word_count = sample.tally(header)
        if reading.header_row is None and value_count and not word_count:
            findings.note("numbers_as_names", f"The numbers in {noun} {header.line} were taken as column names.")
    titles = rows[:top]
    if titles:
        where = text.numbered(noun, [row.line for row in titles])
        words = text.excerpt(" ".join(titles[0].filled))
        findings.note("titles", f"Left out above the table: {where}, starting {words}.")
    for piece in chain([first.rows(slice(start, None))], pieces):
        yield replace(piece, names=names, units=units, columns=_columns_at_width(piece, len(names)))


def _sample_of_data(rows: list[TopRow], reading: Reading) -> DataSample:
    """A sample from the last two thirds of the first rows, where titles and names are unlikely."""
    below = [row for row in rows if row.line > reading.header_row] if reading.header_row else rows[1:]
    if not reading.first_edition:  # pages of comments are no sample of the data
        below = [row for row in below if not row.is_comment] or below
    with_several_cells = [row for row in below if len(row.filled) > 1]
    if len(with_several_cells) > len(below) / 4:
        below = with_several_cells
    return DataSample(below[len(below) // 3 :][:40] or rows)


def _columns_at_width(piece: CellGrid, width: int) -> list[Cells]:
    """The piece's columns: one for each name and, in text, one more for all that spills past them."""
    if not piece.delimiter:
        return piece.columns
    check_padding(len(piece), width)
    nothing = Cells(pa.nulls(len(piece), pa.string()))
    spill = nothing
    extra = [cells.written for cells in piece.columns[width:]]
    if extra:
        joined = pc.binary_join_element_wise(*extra, piece.delimiter, null_handling="replace")
        spill = Cells(pc.utf8_rtrim(joined, f"{piece.delimiter} "))
    return [*piece.columns[:width], *[nothing] * (width - len(piece.columns)), spill]


def _rows_of_names(rows: list[TopRow], sample: DataSample, reading: Reading, first: CellGrid) -> range | None:
    """The positions in `rows` of the rows that hold the names; None if there are no names."""
    at = _names_row(rows, sample, reading, first.row_noun)
    is_guessed = not reading.first_edition and reading.header_row is None
    headings = [place for place, row in enumerate(rows) if row.line in first.heading_lines]
    if headings and is_guessed:
        count = reading.name_rows or len(headings)
        return range(max(headings[-1] + 1 - count, 0), headings[-1] + 1)
    survey = wrapped_names.survey_rows(rows, sample) if is_guessed and reading.name_rows is None else None
    if survey:
        guess = survey
    elif at is None or (is_guessed and first.delimiter == " " and _is_sentence(rows[at])):
        return None
    elif reading.name_rows is not None:
        return wrapped_names.counted_rows(rows, at, sample, reading)
    else:
        guess = wrapped_names.likely_rows(rows, at, sample, first.delimiter) if is_guessed else range(at, at + 1)
    if reading.borrowed and is_guessed:
        return wrapped_names.best_known_rows(rows, guess, sample, _known_names(reading))
    return guess


def _known_names(reading: Reading) -> set[str]:
    """The folded names of the file that this one is read after."""
    return {text.folded(name) for name, _ in (*reading.kinds, *reading.renames)}


def _is_sentence(row: TopRow) -> bool:
    """Whether the row is a comment that has a word for each column only by chance."""
    return row.is_comment and not _SENTENCE_WORDS.isdisjoint(" ".join(row.cells).lower().split())


def _start_without_names(rows: list[TopRow], sample: DataSample, reading: Reading) -> int:
    """The place of the first row of data in a table that has no names."""
    places = range(len(rows))
    if not reading.first_edition:
        is_comment = [row.cells[0].startswith(_COMMENT_MARKS) for row in rows]
        marks_are_data = sum(row.cells[0].startswith(_COMMENT_MARKS) for row in sample.rows) > len(sample.rows) / 2
        if not all(is_comment) and (rows[0].is_comment or not marks_are_data):  # #1 or #ff0000 may be a cell
            places = range(is_comment.index(False), len(rows))
    if reading.header_row == 0 and not sample.measured:
        return places[0]
    return next((at for at in places if sample.is_wide(rows[at]) or sample.is_data(rows[at])), places[0])


def _report_wrapping(
    rows: list[TopRow], span: range, sample: DataSample, reading: Reading, findings: Findings, noun: str
) -> None:
    """Say which rows were joined, and offer the count wherever a row beside the names could be more of them."""
    if len(span) > 1:
        where = text.numbered(noun, [rows[at].line for at in span])
        findings.note("wrapped_names", f"The column names were put together from {where}.")
    if len(span) > 1 or reading.name_rows or len(wrapped_names.rows_without_values(rows, span[0], sample)) > 1:
        findings.guesses.append(Guess("Rows of names", str(len(span)), "name_rows", len(span)))


def _names_row(rows: list[TopRow], sample: DataSample, reading: Reading, noun: str) -> int | None:
    """The position in `rows` of the main row of names, as chosen or guessed; None if there is none."""
    line = reading.header_row
    if line is not None:
        at = next((at for at, row in enumerate(rows) if row.line == line), None)
        if at is None and line:
            way_out = "choose another header row"
            raise OverridableError(f"{noun.capitalize()} {line} holds no column names; {way_out}.", "header_row")
        return at
    if reading.borrowed:  # the row with the most names from the file that this one is read after
        names = _known_names(reading)
        matches = [len(names.intersection(map(text.folded, row.cells))) for row in rows[:30]]
        at = matches.index(max(matches))
        if matches[at] > max(1, len(rows[at].filled) / 2):
            return at
    if not reading.first_edition:
        under_facts = fact_rows.names_under_facts(rows, sample)
        if under_facts is not None:
            return under_facts
    wide = [at for at, row in enumerate(rows) if sample.is_wide(row)] or [0]
    if not sample.measured:
        full = [at for at in wide[:10] if len(rows[at].filled) >= sample.filled - 1]
        at = next((at for at in full if len(rows[at].cells) == sample.fields), wide[0])
        return None if sample.recurring_words(rows[at]) == len(rows[at].filled) > 1 else at
    start = _first_data_row(rows, wide, sample)
    narrow = [at for at, row in enumerate(rows[:start]) if len(row.filled) > 1 or sample.filled <= 2]
    candidates = [at for at in wide if at < start] or narrow[-1:]
    return max(candidates, key=lambda at: _names_score(rows, at, sample), default=None)


def _first_data_row(rows: list[TopRow], wide: list[int], sample: DataSample) -> int:
    """The position of the first row of data, among the positions of the `wide` rows."""
    start = next((at for at in wide if sample.is_data(rows[at])), len(rows))
    for at in range(start, min(len(rows) - 1, 30)):  # "Exported,2024-01-31" above the names is not data
        row = rows[at]
        set_apart = len(row.filled) > 2 or (start < at < len(rows) / 2 and row.at > rows[at - 1].at + 1)
        if set_apart and sample.is_names(row) and row.cells != rows[0].cells:
            return next((later for later in wide if later > at and sample.is_data(rows[later])), start)
        if len(row.filled) > 2:
            break
    return start


def _names_score(rows: list[TopRow], at: int, sample: DataSample) -> tuple[float, ...]:
    """A sort key that is highest for the row most likely to hold the names.

    That is the fullest row that fits the data; of equals, the first after the last gap, or the last comment.
    """
    row = rows[at]
    over_row_names = not row.cells[0] and len(sample.measured) < 2
    return (
        abs(len(row.cells) - sample.fields) <= 1,
        not sample.is_units(row),
        not sample.is_data(row) and not sample.recurring_words(row),
        min(len(set(row.filled)) + over_row_names, sample.fields),
        not row.is_comment,
        row.at - at,
        at if row.is_comment else -at,
    )


def _under_names(
    header: TopRow, rest: list[TopRow], sample: DataSample, reading: Reading, findings: Findings, noun: str
) -> list[TopRow]:
    """The rows under the names that still belong to the header: units, descriptions and facts."""

    def is_no_data(row: TopRow) -> bool:
        return sample.is_units(row) or (sample.describes(row) and not reading.keep_every_row)

    header_rows = list(takewhile(is_no_data, rest[:-1][:3]))
    if not reading.first_edition:
        if rest and not header_rows and wrapped_names.is_survey_row(header, rest[0], sample):
            header_rows = rest[:1]
        header_rows += takewhile(lambda row: fact_rows.is_sure_fact(row, sample), rest[len(header_rows) : -1])
    if rest and (header_rows or reading.units_row is not None):
        is_header = reading.units_row is not False
        findings.choose(f"{noun.capitalize()} {rest[0].line}", "units_row", is_header, {True: "units", False: "data"})
        header_rows = (header_rows or rest[:1]) if is_header else []
    for row in header_rows:
        what = "units" if sample.is_units(row) else "descriptions"
        cells = text.listing(map(text.excerpt, row.filled), most=4)
        findings.note("units_row", f"{noun.capitalize()} {row.line} holds {what} ({cells}) and was left out.")
    return header_rows


def _names_in_one_row(rows: list[TopRow], delimiter: str | None) -> list[str]:
    """The names in the last of these rows."""
    *titles, header = rows
    names = list(map(text.from_spreadsheet, header.cells))
    if header.is_comment and names[0] != "#" and (delimiter == " " or not names[0].startswith("# of ")):
        names[0] = names[0][2:].strip()
    elif titles and len(titles[-1].filled) > 1 and titles[-1].at == header.at - 1:  # names merged over two rows
        names = [name or titles[-1].cell(at) for at, name in enumerate(names)]
    return names


def _with_row_names(
    names: list[str], under: list[TopRow], sample: DataSample, delimiter: str | None, findings: Findings
) -> list[str]:
    """The names with that of a first column of row names, which pandas and R each write in their own way."""
    if under and under[-1].filled == under[-1].cells[:1]:  # pandas writes its index's name in a row of its own
        names[0] = under[-1].cells[0]
    if sample.fields == len(names) + 1 and _has_row_names(sample, delimiter):
        findings.note("row_names", "The header is one name short, as R writes it, so the first column holds row names.")
        return ["", *names]
    return names


def _has_row_names(sample: DataSample, delimiter: str | None) -> bool:
    """A closing separator and unquoted decimal commas also give one field too many."""
    rows = [row for row in sample.rows if len(row.cells) == sample.fields]
    labels = [row.cells[0] for row in rows]
    if not any(row.cells[-1] for row in rows) or len(set(labels)) < len(labels):
        return False
    lines = [",".join(row.cells) for row in rows]
    splits_a_number = all(re.search(r"\d,\d+(,|$)", line) and not re.search(r"\d\.\d", line) for line in lines)
    counted = len(labels) > 2 and all(map(str.isdecimal, labels)) and labels == sorted(labels, key=int)
    return delimiter != "," or counted or not splits_a_number
