"""Which rows under the header are data, and which are totals, remarks or another table."""

import re
from dataclasses import replace
from enum import IntEnum

import numpy as np
import pyarrow.compute as pc

from mlr_core import text
from mlr_core.parallel import in_parallel
from mlr_core.reading.arrays import Mask, Positions, mask, trimmed
from mlr_core.reading.cells import Cells
from mlr_core.reading.findings import Answer, Findings, Guess, OverridableError, excerpt, numbered
from mlr_core.reading.formats.dialect import DELIMITERS
from mlr_core.reading.grid import Grid
from mlr_core.reading.header import cell_type
from mlr_core.reading.totals import FOOTER_ROWS, Totals, label_of
from mlr_core.recipe import Reading

_REMARK = re.compile(
    r"(?i)(sources?|notes?|quelle|fuente|copyright|generated|exported|printed|downloaded|last updated|data from)\b"
    r"|[*†©]|# |```|end of |\(?\d+ rows?\b"
)
_MOST_BREAKS = 500
_ROWS_WORTH_THREADS = 20_000


class Role(IntEnum):
    DATA = 0
    BLANK = 1
    TOTAL = 2
    REMARK = 3
    NAMES = 4
    OTHER_TABLE = 5


ROLE_WORDS = {
    Role.TOTAL: "a total of other rows",
    Role.REMARK: "a remark",
    Role.NAMES: "a repeat of the column names",
    Role.OTHER_TABLE: "part of another table",
}


class RowSorter:
    """Sorts a table's rows, all at once or block by block."""

    def __init__(self, reading: Reading, findings: Findings) -> None:
        self.reading, self.findings, self.totals = reading, findings, Totals()
        self.has_ended = False
        """Another table has started."""

    def data(self, grid: Grid, last: bool = True) -> Grid:
        """The rows of data, and any others that the reading keeps, each under its role."""
        rows = _Rows(grid, self.findings)
        if self.has_ended:
            rows.roles[rows.roles == Role.DATA] = Role.OTHER_TABLE
        elif len(rows.at(Role.DATA)):
            self._sort(rows, last)
        grid = rows.without_spill()
        kept = rows.roles != Role.BLANK if self.reading.keep_every_row else rows.roles == Role.DATA
        filled = np.flatnonzero(kept)
        is_double_spaced = len(filled) > 3 and (np.diff(filled) == 2).all()
        if (self.reading.keep_blank_rows or self.reading.keep_every_row) and not is_double_spaced:
            end = filled.max(initial=0) if last else len(kept)
            kept[:end] |= rows.roles[:end] == Role.BLANK
        count = int(kept.sum())
        return grid if count == len(kept) else grid.rows(slice(count) if kept[:count].all() else np.flatnonzero(kept))

    def _sort(self, rows: "_Rows", last: bool) -> None:
        chosen, filled = self.reading.footer_rows, rows.at(Role.DATA)
        if chosen and last:
            if chosen >= len(filled):
                way_out = "leave out fewer (--footer-rows)"
                raise OverridableError(
                    f"Leaving out {text.count(chosen, 'footer row')} leaves no rows; {way_out}.", "footer_rows"
                )
            rows.roles[filled[-chosen:]] = Role.REMARK
        rows.mark_repeated_names()
        if chosen != 0:
            self.has_ended = rows.mark_other_table(self.reading.keep_every_row, last)
        if chosen is None and last and not self.has_ended:
            rows.mark_remarks()
        is_data = rows.roles == Role.DATA
        found = self.totals.find(rows.grid, rows.numeric, is_data, (last or self.has_ended) and chosen is None)
        if chosen != 0:
            rows.roles[found.rows] = Role.TOTAL
        end = rows.at(Role.DATA).max(initial=-1)
        if (found.rows < end).any():
            self.findings.choose("Subtotal rows", "footer_rows", chosen, {chosen or None: "left out", 0: "data"})
        footer = int(np.count_nonzero(filled > end))
        if found.doubtful is not None and not self.reading.keep_every_row:
            self.findings.ask(
                None,
                f"The last row is called {excerpt(rows.label(found.doubtful))} and is the largest, "
                "but it is not the sum of the others. Is it a total?",
                Answer.of("a total", "--footer-rows", footer + 1, footer_rows=footer + 1),
                Answer.of("a row of data", "--footer-rows", footer, footer_rows=footer),
            )
        elif len(kept := np.intersect1d(found.called_total, rows.at(Role.DATA))) and not self.reading.keep_every_row:
            labels = text.listing(dict.fromkeys(excerpt(rows.label(at)) for at in kept[:20]), most=4)
            self.findings.note(
                "called_total",
                f"Kept as data: {labels} in {text.count(len(kept), 'row')}; exclude any row that adds up others.",
            )
        if last:
            self.findings.guesses.append(Guess("Footer rows left out", str(footer or "none"), "footer_rows", footer))
        self._note_others(rows, end)

    def _note_others(self, rows: "_Rows", end: int) -> None:
        totals, verb = rows.at(Role.TOTAL), "Did not predict" if self.reading.keep_every_row else "Left out"
        others = {
            "totals or remarks under the table": np.union1d(totals[totals > end], rows.at(Role.REMARK)),
            "subtotals": totals[totals < end],
            "repeated column names": rows.at(Role.NAMES),
        }
        for what, positions in others.items():
            if len(positions):
                labels = text.listing(dict.fromkeys(excerpt(rows.label(at)) for at in positions[:20]), most=4)
                self.findings.note("rows_left_out", f"{verb} {text.count(len(positions), 'row')} of {what}: {labels}.")


class _Rows:
    """One grid, and the role of each of its rows so far."""

    def __init__(self, grid: Grid, findings: Findings) -> None:
        self.grid, self.findings = replace(grid, facts=grid.facts.copy()), findings
        self.roles, self.noun = self.grid.facts["role"], "line" if grid.delimiter else "sheet row"
        named = grid.columns[: len(grid.names)]
        found = (in_parallel if len(grid) > _ROWS_WORTH_THREADS else map)(lambda cells: cells.numbers, named)
        self.numbers = {at: numbers for at, numbers in enumerate(found) if numbers}
        # A column with a number in every row shows at once that none is blank or holds names.
        self.is_full = any(each.unread is None and not np.isnan(each.values).any() for each in self.numbers.values())
        if not self.is_full:
            self.roles[grid.blank_rows()] = Role.BLANK
        first = self.at(Role.DATA)[:30]
        self.numeric = [
            at
            for at, each in self.numbers.items()
            if np.isfinite(each.values[first]).sum() > (0 if each.unread is None else each.unread[first].sum())
            or (named[at].is_numeric and np.isfinite(each.values).any())
        ]
        self.needed = max((at + 1 for at, name in enumerate(grid.names) if name), default=len(grid.names))

    def at(self, role: Role) -> Positions:
        return np.flatnonzero(self.roles == role)

    def cells(self, at: int) -> list[str]:
        return self.grid.lists(slice(at, at + 1))[0]

    def label(self, at: int) -> str:
        cells = self.cells(at)
        return " ".join(filter(None, cells)) if self.grid.delimiter == " " else label_of(cells)

    def tally(self, rows: Positions) -> tuple[Positions, Positions]:
        """In the columns of numbers, how many cells of each row are numbers and how many are words."""
        values, words = np.zeros((2, len(rows)), np.intp)
        for at in self.numeric:
            values += np.isfinite(self.numbers[at].values[rows])
            if (unread := self.numbers[at].unread) is not None:
                words += unread[rows]
        return values, words

    def holds_values(self, rows: Positions) -> Mask:
        values, words = self.tally(rows)
        is_short = self.grid.facts["fields"][rows] < self.needed
        return np.asarray((values > 0) & ~((words > 0) & is_short & (self.grid.delimiter == " ")))

    def _after_gap(self, at: int) -> bool:
        return at > 0 and self.roles[at - 1] == Role.BLANK and len(self.at(Role.BLANK)) < len(self.roles) / 2 - 1

    def mark_repeated_names(self) -> None:
        names = self.grid.names
        has_numbers = any(cell_type(name) == "number" for name in names)
        if len(names) > 1 and any(cell_type(name) == "word" for name in names) and (has_numbers or not self.is_full):
            self.roles[self.grid.rows_of(names)] = Role.NAMES

    def mark_other_table(self, scoring: bool, last: bool) -> bool:
        """Rows without values that have data both above and below them are a break in the table."""
        if not self.numeric or (
            self.is_full
            and not len(self.at(Role.NAMES))
            and not any(each.unread is not None for each in self.numbers.values())
        ):
            return False
        rows = self.at(Role.DATA)
        data = rows[self.holds_values(rows)]
        for before in np.flatnonzero(np.diff(data) > 1)[:_MOST_BREAKS]:
            between = [at for at in range(data[before] + 1, data[before + 1]) if self.roles[at] != Role.BLANK][:20]
            if (start := self._start_of_table(between, scoring, last)) is not None:
                self.roles[start:][self.roles[start:] != Role.BLANK] = Role.OTHER_TABLE
                return True
        return False

    def _start_of_table(self, between: list[int], scoring: bool, last: bool) -> int | None:
        gap = next((at for at in between if self._after_gap(at)), None)
        if gap is None and len(between) < 2:
            return None
        names = next((at for at in between if self.roles[at] == Role.NAMES or self._are_names(at)), None)
        titles = [at for at in between if (names is None or at < names) and self._is_title(at, gap)]
        is_repeat = names is not None and self.roles[names] == Role.NAMES
        if (
            names is not None
            and is_repeat
            and (scoring or not titles or re.search(r"(?i)\b(page|continued)\b", "".join(map(self.label, titles))))
        ):
            self.roles[titles] = Role.REMARK
            return None
        if not titles and (names is None or gap is None):
            return None
        start = min(titles or [names or 0])
        where, label = f"{self.noun} {self.grid.facts['line'][start]}", excerpt(self.label(start))
        rest = int(np.count_nonzero(self.roles[start:] != Role.BLANK))
        if names is not None and (titles or scoring):
            way_in = f"to read it instead, choose {self.noun} {self.grid.facts['line'][names]} as the header row"
            self.findings.note(
                "other_table",
                f"A second table starts on {where}, at {label}, and was left out; {way_in}.",
                severity="warning",
            )
            return start
        if names is not None:
            raise OverridableError(
                f"A second table seems to start on {where}, at {label}; keep one table in the file"
                + (f", or leave out the last {rest} rows (--footer-rows)." if last else "."),
                "footer_rows",
            )
        if gap in titles and last and not scoring and not self.findings.questions:
            self.findings.ask(
                None,
                f"{label} stands alone after a gap, on {where}. Do the rows under it belong to the table above?",
                Answer.of("another table", "--footer-rows", rest, footer_rows=rest),
                Answer.of("the same table", "--footer-rows", 0, footer_rows=0),
            )
        return None

    def _are_names(self, at: int) -> bool:
        cells = self.cells(at)
        words = {cells[column] for column in self.numeric if cell_type(cells[column]) == "word"}
        is_title = self.grid.delimiter == " " and self.grid.facts["fields"][at] != self.grid.facts["fields"][at + 1]
        return len(words) >= min(2, len(self.numeric)) and sum(map(bool, cells)) > 1 and not is_title

    def _is_title(self, at: int, gap: int | None) -> bool:
        filled = [cell for cell in self.cells(at) if cell]
        stands_out = (
            (gap is not None and at >= gap)
            or len(" ".join(filled).split()) > 1
            or self.cells(at)[self.numeric[0]] != ""
        )
        return stands_out and (len(filled) == 1 or self.grid.delimiter == " ") and cell_type(filled[0]) != ""

    def mark_remarks(self) -> None:
        """From the first sure remark among the last rows. One that holds a value ends the search: it may be real."""
        rows = self.at(Role.DATA)
        tail, [first] = rows[1:][-FOOTER_ROWS:], self.grid.lists(rows[:1])
        start = len(self.roles)
        for at, has_values in zip(tail[::-1], self.holds_values(tail)[::-1], strict=True):
            cells = self.cells(at)
            filled = [cell for cell in cells if cell]
            words, column = " ".join(filled), cells.index(filled[0])
            if has_values:
                is_remark = bool(re.match(r"[\w ]+:|# |\(\d+ rows", words) and _REMARK.match(words))
                if not is_remark:
                    break
            elif not self.numeric:
                is_remark = words == "```"
            else:
                out_of_place = cell_type(first[column]) in ("number", "date") and len(self.grid.names) > 1
                is_sentence = len(words.split()) > max(3, len(first[column].split()) + 2)
                is_sparse = len(filled) <= len(self.grid.names) / 2 or cells[len(self.grid.names) :] not in ([], [""])
                stands_out = out_of_place or is_sentence or self._after_gap(at) or _REMARK.match(words)
                is_remark = (
                    bool(stands_out)
                    and (is_sparse or (bool(_REMARK.match(words)) and out_of_place))
                    and cell_type(filled[0]) != ""
                    and cell_type(filled[0]) != "date"
                )
            start = at if is_remark else start
        self.roles[rows[rows >= start]] = Role.REMARK

    def without_spill(self) -> Grid:
        """A row of data must fit the names, though words may follow its last number."""
        grid, width = self.grid, len(self.grid.names)
        if not grid.delimiter:
            return grid
        *columns, spill = grid.columns
        fields, lines, is_data = grid.facts["fields"], grid.facts["line"], self.roles == Role.DATA
        spills = (
            np.zeros(len(grid), bool)
            if spill.written.null_count == len(grid)
            else mask(pc.is_valid(trimmed(spill.written)))
        )
        short = is_data & (fields < self.needed)
        misfits = np.flatnonzero((is_data & spills) | (short & (grid.delimiter == " ") & self._has_numbers(short)))
        for at, words in zip(misfits, self.tally(misfits)[1], strict=True):
            extra = spill.written[at].as_py() or ""
            if words or width - 1 not in self.numeric or cell_type(extra.split(grid.delimiter)[0].strip()) != "word":
                raise self._misfit(int(at))
        if len(misfits):
            remark = excerpt(spill.written[misfits[0]].as_py())
            self.findings.note(
                "remarks", f"Left out a remark, such as {remark}, at the end of {numbered('line', lines[misfits])}."
            )
        if short.any():
            self.findings.note(
                "short_rows", f"Too few fields on {numbered('line', lines[short])}; the last cells were read as blank."
            )
        if (
            is_data.any()
            and (long := is_data & ~spills & (fields > max(width, np.median(fields[is_data][:200])))).any()
        ):
            self.findings.note(
                "long_rows", f"Too many fields on {numbered('line', lines[long])}; the extra ones are empty."
            )
        if (spills & ~is_data).any():  # a remark that is kept keeps all its words
            whole = pc.binary_join_element_wise(
                columns[-1].written, spill.written, grid.delimiter, null_handling="replace"
            )
            columns[-1] = Cells(pc.if_else(spills & ~is_data, whole, columns[-1].written))
        return replace(grid, columns=columns)

    def _has_numbers(self, rows: Mask) -> Mask:
        found = rows.copy()
        found[rows] = self.tally(np.flatnonzero(rows))[0] > 0 if self.numeric else True
        return found

    def _misfit(self, at: int) -> OverridableError:
        delimiter, (line, fields, _) = str(self.grid.delimiter), self.grid.facts[at].tolist()
        way_out = f"put quotes round any cell that holds a {DELIMITERS.get(delimiter, text.quoted(delimiter))}"
        if delimiter == " ":
            way_out = "put quotes round a cell that holds spaces and NA in an empty one"
        return OverridableError(
            f"There {'is' if fields == 1 else 'are'} {text.count(fields, 'field')} on line {line} but "
            f"{text.count(len(self.grid.names), 'column')}; {way_out}, or choose another separator (--delimiter) "
            "or header row (--header-row).",
            "delimiter",
        )
