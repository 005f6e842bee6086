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
from mlr_core.reading.grid import CellGrid, Cells, Role, check_size, stack_grids
from mlr_core.reading.rows import FOOTER_ROWS, BodyRows
from mlr_core.reading.top_rows import cell_type
from mlr_core.reading.totals import Totals


class Body:
    """Separates the data under a header from totals, remarks and other tables, keeping its state between blocks."""

    def __init__(self, reading: Reading, findings: Findings) -> None:
        self.reading = reading
        self.findings = findings
        self.totals = Totals()
        self.has_ended = False
        """Whether another table has started, so that no later row is data."""

    def data_blocks(self, pieces: Iterator[CellGrid], size: int | None) -> Iterator[CellGrid]:
        """The data in the pieces, a multiple of about `size` rows at a time; with no size, all at once."""
        held_back = max(FOOTER_ROWS, self.reading.footer_rows or 0) + 2  # the last rows so far may be the footer
        waiting = list[CellGrid]()
        for piece in pieces:
            waiting.append(piece)
            rows = sum(map(len, waiting))
            check_size(8 * len(piece.names) * rows)
            if not size:
                progress.report(piece.share_read, "Reading the file")
            elif rows >= size + held_back:
                grid = stack_grids(waiting)
                filled = np.delete(np.arange(rows), grid.blank_rows())
                cut = _clean_cut(grid, filled[-held_back] // size * size) if len(filled) > held_back else 0
                if cut:
                    yield self._data_rows(grid.rows(slice(cut)), last=False)
                waiting = [grid.rows(slice(cut, None))]
        yield self._data_rows(stack_grids(waiting), last=True)

    def _data_rows(self, grid: CellGrid, last: bool) -> CellGrid:
        """The rows of data, and any others that the reading keeps, each under its role."""
        rows = BodyRows(grid)
        keeps_every_row = self.reading.keep_every_row
        if self.has_ended:  # another table has started
            rows.roles[rows.with_role(Role.DATA)] = Role.OTHER_TABLE
        elif len(rows.with_role(Role.DATA)):
            with np.errstate(all="ignore"):
                self._assign_roles(rows, last)
        grid = self._without_spill(rows) if grid.delimiter else rows.grid
        kept = rows.roles != Role.BLANK if keeps_every_row else rows.roles == Role.DATA
        filled = np.flatnonzero(kept)
        if keeps_every_row or self.reading.keep_blank_rows:
            is_double_spaced = len(filled) >= 4 and (np.diff(filled) == 2).all()
            if not is_double_spaced:
                end = filled.max(initial=0) if last else len(kept)
                kept[:end] |= rows.roles[:end] == Role.BLANK
        if kept.all():
            return grid
        count = int(kept.sum())
        return grid.rows(slice(count) if kept[:count].all() else np.flatnonzero(kept))  # a slice copies nothing

    def _assign_roles(self, rows: BodyRows, last: bool) -> None:
        """Give each row its role. `last` says that these rows end the file."""
        footer_rows = self.reading.footer_rows
        scoring = self.reading.keep_every_row
        filled = rows.with_role(Role.DATA)
        if footer_rows and last:
            if footer_rows >= len(filled):
                raise OverridableError("That leaves no rows; leave out fewer.", "footer_rows")
            rows.roles[filled[-footer_rows:]] = Role.REMARK
        rows.mark_repeated_names()
        if footer_rows is None and not self.reading.first_edition:
            rows.mark_uncalculated_totals()
        self.has_ended = footer_rows != 0 and rows.mark_other_table(self.findings, scoring)
        if footer_rows is None and last and not self.has_ended and len(rows.with_role(Role.DATA)):
            rows.mark_remarks()
        unproven_totals = filled[:0]
        if footer_rows != 0 and rows.numeric and len(rows.with_role(Role.DATA)):
            unproven_totals = self.totals.mark(rows, (last or self.has_ended) and footer_rows is None)
        self._report(rows, filled, unproven_totals, last)

    def _report(self, rows: BodyRows, filled: Positions, unproven_totals: Positions, last: bool) -> None:
        """Say which of the `filled` rows were left out, and ask about a large last row that is only called a total."""
        footer_rows = self.reading.footer_rows
        scoring = self.reading.keep_every_row
        end = rows.with_role(Role.DATA).max(initial=-1)
        totals = rows.with_role(Role.TOTAL)
        footer = int(np.count_nonzero(filled > end))
        if last:
            self.findings.guesses.append(Guess("Footer rows left out", str(footer or "none"), "footer_rows", footer))
        if (totals < end).any():
            self.findings.choose("Subtotal rows", "footer_rows", footer_rows, {footer_rows: "left out", 0: "data"})
        if (
            last
            and footer_rows is None
            and not scoring
            and end in unproven_totals
            and self.totals.are_large(unproven_totals[-1:], np.max)
        ):
            doubt = (
                f"The last row, {text.excerpt(rows.label(end))}, is large but not the sum of the others. What is it?"
            )
            answers = Answer.of("a total", footer_rows=footer + 1), Answer.of("data", footer_rows=footer)
            self.findings.ask(None, doubt, *answers)
        elif not scoring:
            self._note(rows, unproven_totals, "Kept {} as data, since the numbers do not show a total")
        verb = "Did not predict" if scoring else "Left out"
        self._note(
            rows, np.union1d(totals[totals > end], rows.with_role(Role.REMARK)), verb + " {} of totals or remarks"
        )
        self._note(rows, totals[totals < end], verb + " {} of subtotals")
        self._note(rows, rows.with_role(Role.NAMES), verb + " {} of repeated column names")

    def _note(self, rows: BodyRows, positions: Positions, sentence: str) -> None:
        """Add a note that puts the count of these rows into the sentence, and lists their labels."""
        if len(positions):
            labels = text.listing(dict.fromkeys(text.excerpt(rows.label(at)) for at in positions[:20]), most=4)
            self.findings.note("rows", f"{sentence.format(text.count(len(positions), 'row'))}: {labels}.")

    def _without_spill(self, rows: BodyRows) -> CellGrid:
        """The grid without its extra last column, which holds the fields that run past the names.

        A row of data that has such fields is refused, unless they are a remark after its last number.
        """
        grid = rows.grid
        delimiter = rows.grid.delimiter
        is_data = rows.roles == Role.DATA
        *columns, spill = grid.columns
        lines = grid.lines
        spills = mask(pc.not_equal(spill.written, ""))
        short = is_data & rows.is_short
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


def _clean_cut(grid: CellGrid, at: int) -> int:
    """The last position up to `at` that lies between two rows of values, so that no footer or break is cut in two."""
    start = max(at - 2 * FOOTER_ROWS, 0)
    near = BodyRows(grid.rows(slice(start, at + 2)))
    filled = near.with_role(Role.DATA)
    has_values = near.holds_values(filled)
    places = start + filled[1:][has_values[:-1] & has_values[1:]]
    return int(max(places[places <= at], default=at))
