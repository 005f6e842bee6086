"""A workbook's formulas that were never calculated, as programs other than spreadsheets write them."""

from dataclasses import replace

import numpy as np

from mlr_core.base import text
from mlr_core.choices.recipe.overrides import Answer
from mlr_core.reading.columns import SourceColumn
from mlr_core.reading.formats.unpack import UNCALCULATED, UNCALCULATED_ZERO

_AS_BLANK = Answer.of("read them as blank", blank_formulas=True)
_AS_ZERO = Answer.of("their results are 0", blank_formulas=False)
_WAY_OUT = "Open the workbook in a spreadsheet program, recalculate it and save it"


def settle(column: SourceColumn) -> None:
    """Ask about the column's formulas that have no result, or put the answer into its cells."""
    cells = column.cells
    reading = column.context.reading
    if cells.types is None:
        return
    is_data = ~column.context.not_data if len(column.context.not_data) else True
    zeros = (cells.types == UNCALCULATED_ZERO.encode()) & is_data
    formulas = zeros | ((cells.types == UNCALCULATED.encode()) & is_data)
    if not formulas.any():
        return
    fault = f"holds formulas that were never calculated, in {text.numbered('row', column.context.rows[formulas])}"
    as_blank = column.rule("blank_formulas")
    if as_blank is None and reading.first_edition and not reading.borrowed:
        warning = f"{text.quoted(column.name)} {fault}, which count as 0 or blank. {_WAY_OUT}."
        column.context.findings.note("formulas", warning, column.name, "warning")
    elif as_blank is None:
        answers = [_AS_BLANK, _AS_ZERO] if zeros.any() else [_AS_BLANK]
        column.ask(f"{fault}. {_WAY_OUT}. Or go on without that?", *answers)
    elif zeros.any():
        column.choose("Uncalculated formulas", "blank_formulas", as_blank, {True: "blank", False: "0"})
        if cells.stored is not None:
            column.cells = replace(cells, stored=np.where(zeros, np.nan if as_blank else 0, cells.stored))
    else:
        column.choose("Uncalculated formulas", "blank_formulas", True, {True: "blank", None: "ask again"})
