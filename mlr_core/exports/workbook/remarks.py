"""The calculator's remarks on its figures, which are those of a predicted row's status."""

from collections.abc import Mapping

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.exports.tables import write_cell
from mlr_core.exports.workbook.sheets import Sheets
from mlr_core.questions.interval_remarks import RUNS_HIGH, RUNS_LOW, SUBJECTS, below_zero_words, stretched_words


def remark_formula(workings: Sheets, model: Model, typical: pd.DataFrame, cells: Mapping[str, str]) -> tuple[str, str]:
    """A formula for the first remark that applies, or else a space, and its result for the `typical` prediction.

    `cells` has the address of each of a prediction's figures.
    """
    predicted = cells["predicted"]
    tests = {}
    if model.target_sign is not None:
        for subject, cell in zip(SUBJECTS, (predicted, cells["low"], cells["mean_low"]), strict=True):
            tests[below_zero_words(model, subject)] = f"N({cell})<0"
    if model.calibration is not None:
        for label, end in ((RUNS_HIGH, cells["high"]), (RUNS_LOW, cells["low"])):
            tests[stretched_words(label)] = f"AND(N({predicted})<>0,{end}={predicted})"
    formula = '" "'
    result = " "
    if tests:
        workings.heading("Remarks")
    for words, test in reversed(tests.items()):
        _, _, remark = words.partition(": ")
        sentence = f"{remark[0].upper()}{remark[1:]}."
        # The sentence names the user's column, so it stays in a cell of text and out of the formula.
        write_cell(workings.sheet, workings.row, 0, sentence)
        workings.row += 1
        formula = f"IF({test},Workings!$A${workings.row},{formula})"
        if words in typical.status.iloc[0]:
            result = sentence
    return formula, result
