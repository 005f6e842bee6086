"""Column names that take several rows: wrapped ("Net" over "sales"), under a group's label, or as in a survey."""

import re
from collections import Counter

from mlr_core.base import text
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.reading import MOST_NAME_ROWS
from mlr_core.reading.fact_rows import has_fact_label
from mlr_core.reading.top_rows import YEAR, DataSample, TopRow, cell_type

_RESPONSE = re.compile(
    r"(?i)(open-ended )?response|(offene )?antwort|réponse( ouverte)?|respuesta( abierta)?|resposta( aberta)?"
)
"""What a survey program writes under a question that has a single column."""
_WORDS = re.compile(r"[^\W\d_]{2,}\.?(?:-?$|[ /-][^_:?{]*$)")
_UNFINISHED = re.compile(r"(?i)(?:\b(?:of|per|in|to|by|for|and)|[^\W\d]-|[&/])$")
_NO_NAME = re.compile(
    r"(?i)string|text|char(acter)?|int(eger)?|float|double|real|numeric|bool(ean)?|categorical|continuous|discrete"
    r"|nominal|ordinal|absent|unknown|none|refused|pending"
)
"""A row of types, or of data without values."""
_MOST_WORDS_IN_NAME = 4
_SURVEY_STARTS_WITHIN = 5


def survey_rows(rows: list[TopRow], sample: DataSample) -> range | None:
    """The places of a survey's questions and of the row of options under them."""
    for at in range(1, min(_SURVEY_STARTS_WITHIN, len(rows) - 1)):
        if sample.is_data(rows[at - 1]):
            return None
        if is_survey_row(rows[at - 1], rows[at], sample):
            return range(at - 1, at + 1)
    return None


def is_survey_row(questions: TopRow, row: TopRow, sample: DataSample) -> bool:
    """Whether the row holds "Response" or an option for each question, and no answers."""
    tally = sample.tally(row)
    if len(questions.filled) < 2 or tally.values > tally.words + len(row.filled) / 2:
        return False
    responses = [at for at, cell in enumerate(row.cells) if _RESPONSE.fullmatch(cell)]
    if responses:
        is_a_level = any(row.cells[at] in sample.column_without(row, at) for at in responses)
        return not is_a_level and all(map(questions.cell, responses)) and (len(responses) > 1 or not row.cells[0])
    options = (at for at in range(1, len(row.cells)) if row.cells[at] and not questions.cell(at))
    has_options = any(questions.cell(at - 1).endswith("?") for at in options)
    return has_options and not row.cells[0] and bool(questions.cells[0]) and all(sample.column_without(row, 0))


def rows_without_values(rows: list[TopRow], at: int, sample: DataSample) -> range:
    """The places of the row at `at` and of the rows that touch it and could be more of the names."""
    top = at
    bottom = at
    while (
        top > max(at + 1 - MOST_NAME_ROWS, 0)
        and _are_adjacent(rows[top - 1], rows[top])
        and _is_label(rows[top - 1], sample)
    ):
        top -= 1
    while bottom < min(at + MOST_NAME_ROWS - 1, len(rows) - 2) and _are_adjacent(rows[bottom], rows[bottom + 1]):
        below = rows[bottom + 1]
        is_no_data = sample.describes(below) or _repeats_a_word(below, sample) or _holds_years(below, sample)
        if not is_no_data or sample.is_units(below):
            break
        bottom += 1
    return range(top, bottom + 1)


def _are_adjacent(upper: TopRow, lower: TopRow) -> bool:
    """Whether two rows are adjacent in the file, and both or neither are comments."""
    return lower.at == upper.at + 1 and upper.is_comment == lower.is_comment


def _is_label(row: TopRow, sample: DataSample) -> bool:
    """Whether the row could hold the upper parts of names, such as the labels of groups, which may be years.

    A title does not: it has one cell, in the first column. Nor does a fact, which has values after a label.
    """
    has_values = any(cell_type(cell) in ("number", "date") for cell in row.filled)
    is_fact = has_fact_label(row) or (has_values and bool(row.cells[0]) and all(row.cells[1 : sample.fields]))
    is_units = sample.is_units(row) and "Unit" not in row.cells  # as in "Unit price"
    return any(row.cells[1:]) and len(row.cells) <= sample.fields + 1 and not (is_fact or is_units)


def _repeats_a_word(row: TopRow, sample: DataSample) -> bool:
    """Whether the row has only words over the measured columns, as "sales" stands under "Net" and "Gross"."""
    values, words = sample.tally(row)
    return words > 1 and not values and not sample.recurring_words(row)


def _holds_years(row: TopRow, sample: DataSample) -> bool:
    """Whether the row has years, and nothing else, over columns of other numbers."""
    columns = [at for at in sample.measured if row.cell(at)]
    if len(columns) < 2 or not all(YEAR.fullmatch(row.cell(at)) for at in columns):
        return False
    below = [cell for at in columns for cell in sample.column_without(row, at) if cell]
    return sum(bool(YEAR.fullmatch(cell)) for cell in below) < len(below) / 4


def likely_rows(rows: list[TopRow], at: int, sample: DataSample, delimiter: str | None) -> range:
    """The longest run of rows around the one at `at` that reads as one set of names."""
    for span in _spans(rows, at, sample)[:-1]:
        cells = _cells(rows[span.start : span.stop])
        if delimiter == " " and rows[at].is_comment and not all(cell.islower() for row in cells for cell in row):
            continue  # a title may have a word for each column by chance
        if _are_wrapped(cells, sample) or _are_grouped(cells):
            return span
    return range(at, at + 1)


def counted_rows(rows: list[TopRow], at: int, sample: DataSample, reading: Reading) -> range:
    """The positions of as many rows of names as the reading says: up to its header row, or else around `at`."""
    count = reading.name_rows or 1
    if reading.header_row is None:
        top = max(rows_without_values(rows, at, sample).start, at + 1 - count)
        return range(top, max(min(top + count, len(rows) - 1), at + 1))
    return range(max(at + 1 - count, 0), at + 1)


def best_known_rows(rows: list[TopRow], guess: range, sample: DataSample, known: set[str]) -> range:
    """The rows that give the most of the `known` folded names, which another file had; of equals, the guess."""
    spans = [guess, *reversed(_spans(rows, guess.start, sample))]

    def matches(span: range) -> int:
        return len(known.intersection(map(text.folded, join_names(rows[span.start : span.stop], sample))))

    return max(spans, key=matches)


def _spans(rows: list[TopRow], at: int, sample: DataSample) -> list[range]:
    """Every run of rows that could be the names and holds the one at `at`, the longest first."""
    around = rows_without_values(rows, at, sample)
    spans = (range(top, stop) for top in range(around.start, at + 1) for stop in range(at + 1, around.stop + 1))
    return sorted((span for span in spans if len(span) <= MOST_NAME_ROWS), key=len, reverse=True)


def join_names(rows: list[TopRow], sample: DataSample) -> list[str]:
    """A name for each column, from its cells in all of these rows."""
    cells = _cells(rows)
    if len(rows) == 2 and is_survey_row(rows[0], rows[1], sample):
        questions, options = cells
        return [
            written_above if not option or _RESPONSE.fullmatch(option) else _join_parts(question, option)
            for written_above, question, option in zip(questions, _carried_right(questions), options, strict=True)
        ]
    only_groups = _are_grouped(cells) and not _are_wrapped(cells, sample)
    names = cells[-1]
    for labels in reversed(cells[:-1]):
        names = _with_labels(labels, names, only_repeats=only_groups and not _has_repeats(labels))
    return names


def _with_labels(labels: list[str], names: list[str], only_repeats: bool) -> list[str]:
    """Each name after the label above it. A repeated name or a year also takes a label from further left."""
    uses = Counter(names)
    longer = []
    for label, group, name in zip(labels, _carried_right(labels), names, strict=True):
        if name and (uses[name] > 1 or YEAR.fullmatch(name)):
            longer.append(_join_parts(group, name))
        else:
            longer.append(name if name and only_repeats else _join_parts(label, name))
    return longer


def _join_parts(upper: str, lower: str) -> str:
    """Join the upper and the lower part of a name."""
    if upper == lower or lower.startswith(f"{upper} "):  # one cell, merged over both rows
        return lower
    return f"{upper}{lower}" if re.search(r"\w-$", upper) else f"{upper} {lower}".strip()


def _cells(rows: list[TopRow]) -> list[list[str]]:
    """The rows' cells at one width, without the marks of comments."""
    width = max(len(row.cells) for row in rows)
    cells = [[text.from_spreadsheet(row.cell(at)) for at in range(width)] for row in rows]
    if all(row.is_comment or (len(rows) > 1 and row.cells[0].startswith("#")) for row in rows):
        return [[first[1:].strip(), *rest] for first, *rest in cells]
    return cells


def _carried_right(labels: list[str]) -> list[str]:
    """Each label, or else the nearest one to its left."""
    carried = labels[:1]
    for label in labels[1:]:
        carried.append(label or carried[-1])
    return carried


def _has_repeats(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return len(set(filled)) < len(filled)


def _are_grouped(cells: list[list[str]]) -> bool:
    """Whether each upper row holds labels that span several columns, and tells apart names that repeat."""
    names = cells[-1]
    if any(len(name.split()) > _MOST_WORDS_IN_NAME for name in names):
        return False
    for labels in reversed(cells[:-1]):
        first = next((at for at, label in enumerate(labels) if label), 0)
        has_gaps = any(name and not label for label, name in zip(labels[first:], names[first:], strict=True))
        spans_columns = _has_repeats(labels) or (has_gaps and _has_repeats(names))
        spans_columns = spans_columns and len(set(labels) - {""}) > 1
        longer = _with_labels(labels, names, only_repeats=not _has_repeats(labels))
        if not spans_columns or len(set(longer)) <= len(set(labels if _has_repeats(labels) else names)):
            return False
        names = longer
    return True


def _are_wrapped(cells: list[list[str]], sample: DataSample) -> bool:
    """Whether the words of each column read on from row to row."""
    stacks = [list(dict.fromkeys(filter(None, column))) for column in zip(*cells, strict=True)]
    tall = {at: stack for at, stack in enumerate(stacks) if len(stack) > 1}
    if not all(any(row[at] for at in tall) for row in cells) or not all(map(_reads_on, tall.values())):
        return False
    if any(_UNFINISHED.search(part) for stack in tall.values() for part in stack[:-1]):
        return True
    if all(first[0].isupper() and all(part[0].islower() for part in rest) for first, *rest in tall.values()):
        # Under a group's label, the names beside these would be in lower case too.
        return not any(stack[0][0].islower() for stack in stacks if len(stack) == 1) or _has_no_spans(cells[0])
    styles = {(part[0].isupper(), part.isupper()) for stack in tall.values() for part in stack}
    is_no_group = sample.measured.keys() - {0} <= tall.keys() or not all(cells[-1][: sample.fields])
    return len(styles) == 1 and len(tall) > 1 and is_no_group


def _has_no_spans(labels: list[str]) -> bool:
    """Whether there are several labels, and no empty cell after any of them that a group could span."""
    filled = list(filter(None, labels))
    return len(filled) > 1 and labels[-len(filled) :] == filled


def _reads_on(stack: list[str]) -> bool:
    """Whether the parts are a few plain words each, and none merely restates another as "Income" does "inc"."""
    if not all(_WORDS.match(part) and len(part.split()) <= _MOST_WORDS_IN_NAME for part in stack):
        return False
    stems = Counter(stem for part in stack for stem in {word[:3] for word in re.findall(r"\w{3,}", part.lower())})
    return max(stems.values(), default=1) == 1 and not any(map(_NO_NAME.fullmatch, stack[1:]))
