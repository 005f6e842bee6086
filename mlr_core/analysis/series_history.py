"""The rows that a model's forecast starts from: its own, or those of another table."""

from typing import Any

import numpy as np

from mlr_core.analysis.checked_fit import CheckedFit
from mlr_core.base import text
from mlr_core.base.errors import ANY_VALUE, ChoiceError, DataError, WayOut
from mlr_core.data import capabilities
from mlr_core.data.preparing.computing import ingredients
from mlr_core.data.series.recognising import remembered_facts
from mlr_core.questions.given_values import days_for, number_for
from mlr_core.questions.new_rows import NewRows, RowReader
from mlr_core.questions.rows_in_time import RowsInTime
from mlr_core.reading import Table


def require_series(model: CheckedFit) -> None:
    """Refuse a model that cannot forecast, with the reason why its rows are no series where that is known."""
    capabilities.require("forecast", model)
    if model.design.series is not None:
        return
    choices = model.choices.preparing
    if isinstance(table := model.source, Table):
        dates = [choices.order] if choices.order else [name for name, kind in table.kinds.items() if kind == "date"]
        for column in dates[:1]:
            remembered_facts(table, column, choices).required_calendar(table.frame)
    raise ChoiceError(
        "A forecast needs a model of a series, with one row a period; fit it with the column that gives the order.",
        WayOut.of(order=ANY_VALUE),
    )


def history_of(model: CheckedFit, reader: RowReader, data: NewRows | None) -> RowsInTime:
    """The rows of `data`, or else the model's own."""
    require_series(model)
    if data is None:
        if model.prepared is None:
            raise ChoiceError("A model file holds no rows, so a forecast needs the history too; give the data.")
        frame = capabilities.frame_for("back_test", model.source)
        return RowsInTime.of_frame(model, frame)
    rows = reader.as_given(data)
    series = model.own_design.series
    assert series is not None
    needed = ingredients([model.target.column, *series.roles, *series.definition_of], series.definitions)
    if absent := [name for name in needed if name not in series.definition_of and not rows.cases.has(name)]:
        raise DataError(f"The history lacks {text.names(absent)}, which a forecast starts from.")
    return RowsInTime(rows.cases)


def span_of(rows: RowsInTime, start: Any, end: Any) -> tuple[float, float]:
    """The first and the last period between two dates or numbers. An end that is not given is that of the history."""
    calendar = rows.series.calendar
    read = number_for if calendar.unit == "numbers" else days_for
    known = rows.timeline.periods[np.isfinite(rows.numbers(rows.fit.target.column))]
    first, last = float(np.nanmin(known, initial=0)), float(np.nanmax(known, initial=0))
    if start is not None:
        value = np.array([read("start", start)])
        period = calendar.periods_of(value)
        first = float((period + (calendar.values_of(period) < value)).item())
    if end is not None:
        value = np.array([read("end", end)])
        period = calendar.periods_of(value)
        last = float((period - (calendar.values_of(period) > value)).item())
    return first, last
