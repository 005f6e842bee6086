"""One case whose values need no reading, as a form gives them. Going through a table would cost ten times as much."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.fitting.calibration import Calibration
from mlr_core.questions.cases import Case, CaseGrid, days_for
from mlr_core.questions.new_rows import Cases, NewRows
from mlr_core.questions.prediction import COLUMNS, case_bounds
from mlr_core.questions.profile import Profiler
from mlr_core.questions.status import OK, statuses
from mlr_core.reading.rules.missing_codes import CODES
from mlr_core.recipe import Reading
from mlr_core.values import Labels

_HEADINGS = pd.Index(COLUMNS)


def plain_case(grid: CaseGrid, reading: Reading, given: NewRows) -> Case | None:
    """None unless it is one row in which each input has a number, a date or a level that stands for itself."""
    if isinstance(given, pd.DataFrame) and len(given) == 1 and given.columns.is_unique:
        given = dict(zip(given.columns, given.to_numpy(dtype=object)[0], strict=True))
    if not isinstance(given, Mapping) or not given.keys() >= grid.inputs.keys():
        return None
    design, others = grid.fit.own_design, given.keys() - grid.inputs.keys()
    if others and (design.weights or design.where):  # then other columns can matter
        return None
    codes = {*CODES, *reading.missing_codes, *(code for rules in reading.columns for code in rules.missing_codes)}
    recoded, case = {rules.name for rules in reading.columns if rules.scale or rules.labels}, {}
    for name, source in grid.inputs.items():
        value = given[name]
        if source.kind == "category":
            plain = isinstance(value, str) and value in source.choices and not grid.is_read_as_number(name)
        elif source.kind == "date":
            plain = isinstance(value, pd.Timestamp) and value.tzinfo is None
        else:
            plain = type(value) in (int, float, np.float64, np.int64) and abs(value) < 1e300 and value not in codes
        if not plain or name in recoded:
            return None
        case[name] = value if source.choices else days_for(name, value) if source.kind == "date" else float(value)
    return case


def predict_one(profiler: Profiler, calibration: Calibration | None, case: Case, confidence: float) -> pd.DataFrame:
    """As `Model.predict`. Only a case with something to remark on is made a table, for the words of its status."""
    grid, fit = profiler.grid, profiler.grid.fit
    coded, weight = grid.weights(case), grid.own_weight(case)
    numbers = case_bounds(fit, calibration, coded, weight, confidence, grid.levels(case))
    computed = (grid.column(each.column, case, 1) for each in fit.own_design.derived)
    blank = any((each.codes < 0 if isinstance(each, Labels) else np.isnan(each))[0] for each in computed)
    weightless = fit.design.weights in case and math.isnan(weight)
    status: Any = [OK]
    if blank or weightless or math.isnan(numbers[0, 0]) or profiler.outside(case, coded)[0]:
        cases = Cases(pd.DataFrame([grid.as_given(case)]))
        status = statuses(fit, cases, numbers[:, 0], profiler.region, profiler.reach)
    predictions = pd.DataFrame(numbers, columns=_HEADINGS)
    predictions["status"] = pd.array(status, dtype="str")
    return predictions
