"""Which rows under the header are data, all at once or block by block."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.strings import mask
from mlr_core.base.values import Positions
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.overrides import Answer, Guess, OverridableError
from mlr_core.reading.findings import Findings
from mlr_core.reading.grid import Cells, Grid, Role, check_size, stacked
from mlr_core.reading.rows import FOOTER_ROWS, Rows
from mlr_core.reading.top_rows import cell_type
from mlr_core.reading.totals import Totals


class Body:
    def __init__(self, reading: Reading, findings: Findings) -> None:
        self.reading, self.findings, self.totals, self.has_ended = reading, findings, Totals(), False

    def stretches(self, pieces: Iterator[Grid], size: int | None) -> Iterator[Grid]:
        """The data in the pieces, a multiple of about `size` rows at a time; with no size, all at once."""
        held_back, waiting = max(FOOTER_ROWS, self.reading.footer_rows or 0) + 2, list[Grid]()  # perhaps the footer
        for piece in pieces:
            waiting.append(piece)
            check_size(8 * len(piece.names) * (rows := sum(map(len, waiting))))
            if not size:
                progress.report(piece.share_read, "Reading the file")
            elif rows >= size + held_back:
                filled = np.delete(np.arange(rows), (grid := stacked(waiting)).blank_rows())
                cut = _clean_cut(grid, filled[-held_back] // size * size) if len(filled) > held_back else 0
                yield from [self._data(grid.rows(slice(cut)), last=False)] if cut else ()
                waiting = [grid.rows(slice(cut, None))]
        yield self._data(stacked(waiting), last=True)

    def _data(self, grid: Grid, last: bool) -> Grid:
        """The rows of data, and any others that the reading keeps, each under its role."""
        rows, every = Rows(grid), self.reading.keep_every_row
        if self.has_ended:  # another table has started
            rows.roles[rows.at(Role.DATA)] = Role.OTHER_TABLE
        elif len(rows.at(Role.DATA)):
            with np.errstate(all="ignore"):
                self._sort(rows, last)
        grid = self._without_spill(rows) if grid.delimiter else rows.grid
        filled = np.flatnonzero(kept := rows.roles != Role.BLANK if every else rows.roles == Role.DATA)
        if (every or self.reading.keep_blank_rows) and (len(filled) < 4 or (np.diff(filled) != 2).any()):
            end = filled.max(initial=0) if last else len(kept)
            kept[:end] |= rows.roles[:end] == Role.BLANK
        count = int(kept.sum())
        return grid if kept.all() else grid.rows(slice(count) if kept[:count].all() else np.flatnonzero(kept))

    def _sort(self, rows: Rows, last: bool) -> None:
        chosen, scoring, filled = self.reading.footer_rows, self.reading.keep_every_row, rows.at(Role.DATA)
        if chosen and last:
            if chosen >= len(filled):
                raise OverridableError("That leaves no rows; leave out fewer.", "footer_rows")
            rows.roles[filled[-chosen:]] = Role.REMARK
        rows.mark_repeated_names()
        if chosen is None and not self.reading.first_edition:
            rows.mark_uncalculated_totals()
        self.has_ended = chosen != 0 and rows.mark_other_table(self.findings, scoring)
        if chosen is None and last and not self.has_ended and len(rows.at(Role.DATA)):
            rows.mark_remarks()
        stay = filled[:0]
        if chosen != 0 and rows.numeric and len(rows.at(Role.DATA)):
            stay = self.totals.mark(rows, (last or self.has_ended) and chosen is None)
        end, totals = rows.at(Role.DATA).max(initial=-1), rows.at(Role.TOTAL)
        footer = int(np.count_nonzero(filled > end))
        if last:
            self.findings.guesses.append(Guess("Footer rows left out", str(footer or "none"), "footer_rows", footer))
        if (totals < end).any():
            self.findings.choose("Subtotal rows", "footer_rows", chosen, {chosen: "left out", 0: "data"})
        if last and chosen is None and not scoring and end in stay and self.totals.are_large(stay[-1:], np.max):
            doubt = (
                f"The last row, {text.excerpt(rows.label(end))}, is large but not the sum of the others. What is it?"
            )
            answers = Answer.of("a total", footer_rows=footer + 1), Answer.of("data", footer_rows=footer)
            self.findings.ask(None, doubt, *answers)
        elif not scoring:
            self._note(rows, stay, "Kept {} as data, since the numbers do not show a total")
        verb = "Did not predict" if scoring else "Left out"
        self._note(rows, np.union1d(totals[totals > end], rows.at(Role.REMARK)), verb + " {} of totals or remarks")
        self._note(rows, totals[totals < end], verb + " {} of subtotals")
        self._note(rows, rows.at(Role.NAMES), verb + " {} of repeated column names")

    def _note(self, rows: Rows, positions: Positions, sentence: str) -> None:
        if len(positions):
            labels = text.listing(dict.fromkeys(text.excerpt(rows.label(at)) for at in positions[:20]), most=4)
            self.findings.note("rows", f"{sentence.format(text.count(len(positions), 'row'))}: {labels}.")

    def _without_spill(self, rows: Rows) -> Grid:
        """A row of data must fit the names, though words may follow its last number."""
        grid, delimiter, is_data = rows.grid, rows.grid.delimiter, rows.roles == Role.DATA
        *columns, spill = grid.columns
        lines, spills, short = grid.lines, mask(pc.not_equal(spill.written, "")), is_data & rows.is_short
        misfits = np.flatnonzero((is_data & spills) | (short & rows.is_spaced))
        for at, words in zip(misfits.tolist(), rows.tally(misfits)[1], strict=True):
            extra = rows.cells(at)[-1].split(delimiter)[0]
            if words or len(columns) - 1 not in rows.numeric or (cell_type(extra) != "word" and extra != "*"):
                fields = f"{text.count(grid.fields[at], 'field')} on line {lines[at]}"
                way_out = "write NA in empty cells and " if rows.is_spaced else ""
                raise OverridableError(
                    f"There are {text.count(len(columns), 'column')} but {fields}; {way_out}put quotes round cells "
                    "that hold the separator, or choose another header row or separator.",
                    "delimiter",
                )
        if len(misfits):
            remark = text.excerpt(rows.cells(misfits[0])[-1])
            self.findings.note(
                "remarks", f"Left out a remark ({remark}) after {text.numbered('line', lines[misfits])}."
            )
        if short.any():
            self.findings.note(
                "short_rows", f"Too few fields on {text.numbered('line', lines[short])}; the rest are blank."
            )
        if (spills & ~is_data).any():  # a remark that is kept keeps all its words
            whole = pc.binary_join_element_wise(columns[-1].written, spill.written, delimiter, null_handling="skip")
            columns[-1] = Cells(pc.if_else(spills & ~is_data, whole, columns[-1].written))
        return replace(grid, columns=columns)


def _clean_cut(grid: Grid, at: int) -> int:
    """The last place up to this one between two rows of values, so that no break in the table is cut in two."""
    near = Rows(grid.rows(slice(start := max(at - 2 * FOOTER_ROWS, 0), at + 2)))
    has_values = near.holds_values(filled := near.at(Role.DATA))
    places = start + filled[1:][has_values[:-1] & has_values[1:]]
    return int(max(places[places <= at], default=at))
