"""What each kind of spend brought: the target with that spend in some periods, less the target without it.

Carry-over that arrives after those periods counts too, so both are followed until it has died away.
"""

import math

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.base.errors import ChoiceError
from mlr_core.data.preparing.computing import ingredients
from mlr_core.model.fitting import FitResult
from mlr_core.questions.cases import Cases
from mlr_core.questions.forecasting.future import MAX_PERIODS, Future
from mlr_core.questions.forecasting.paths import Paths
from mlr_core.questions.forecasting.totals import Total
from mlr_core.questions.prediction import in_own_units
from mlr_core.questions.rows_in_time import RowsInTime

_NEGLIGIBLE_SHARE = 1e-4
_LAGS_OF_TARGET_FOLLOWED = 30
"""A lag of the target is followed through this many rounds."""


def spend_inputs(fit: FitResult) -> list[str]:
    """The inputs that carry over, and the other amounts that are zero in some periods, such as promotions."""
    design = fit.own_design
    if design.series is None:
        return []
    definitions = design.series.definitions
    carrying = [each.name for each in definitions if each.history and each.history.function == "adstock"]
    carried = ingredients(carrying, definitions)
    known_ahead = {*design.series.roles, *design.target_lags}
    amounts = (each for each in design.inputs if each.kind == "number" and each.column not in known_ahead)
    return [each.column for each in amounts if each.low == 0 or (each.low > 0 and each.column in carried)]


def returns(rows: RowsInTime, first: float, last: float) -> pd.DataFrame:
    """By input: what was `spent` from period `first` to `last`, what that `brought`, and its `per_unit` return.

    `later` is the part of what it brought that comes after `last`. `low` and `high` are the interval of `per_unit`.
    """
    names = spend_inputs(rows.fit)
    if not names:
        raise ChoiceError("No input of this model is an amount that carries over or can be zero, as spend is.")
    timeline = rows.timeline
    # A path can start only where the model has what it looks back to.
    complete = timeline.only(np.isfinite(rows.completed.fitted()) & ~rows.fail_filter())
    starts = complete.order[np.isinf(complete.gaps)]
    starts = starts[timeline.periods[starts] <= last]
    if not len(starts) or first > min(last, timeline.periods[complete.order].max()):
        raise ChoiceError(f"The data has no {rows.series.calendar.noun} in that span.")
    last = min(last, timeline.periods[complete.order].max())
    origins = np.maximum(timeline.periods[starts], first) - 1
    steps = int(last - origins.min()) + _periods_to_die_away(rows)
    future, _ = Future.through(rows, timeline.series[starts], origins, steps).assumed()
    periods = future.rows.timeline.periods
    is_spent = np.zeros(future.rows.count, dtype=bool)
    is_spent[future.positions] = True
    is_spent[rows.count :] = False
    is_spent &= periods <= last
    is_later = periods[future.at] > last
    fit = rows.fit
    with_all = _paths(future, future.rows)
    figures = {}
    for name in progress.each(names, "Working out the returns"):
        amounts = future.rows.numbers(name)
        setting = {**future.rows.given.setting, name: np.where(is_spent, 0.0, amounts)}
        without = _paths(future, RowsInTime(Cases(fit, setting, future.rows.count)))
        if np.isnan(without.fitted[np.isfinite(with_all.fitted)]).any():  # as under a log, which has no value at zero
            figures[name] = (amounts[is_spent].sum(), *[np.nan] * 4)
            continue
        gain = Total.of(fit, with_all).over(Total.of(fit, without), fit)
        later = np.nansum((in_own_units(fit, with_all.fitted) - in_own_units(fit, without.fitted))[is_later])
        figures[name] = (amounts[is_spent].sum(), gain.estimate, later, gain.low, gain.high)
    table = pd.DataFrame.from_dict(figures, "index", columns=["spent", "brought", "later", "low", "high"])
    per_unit = table[["brought", "low", "high"]].div(table.spent.where(table.spent > 0), axis="index")
    per_unit = per_unit.rename(columns={"brought": "per_unit"})
    return table[["spent", "brought", "later"]].join(per_unit).rename_axis("name")


def _paths(future: Future, rows: RowsInTime) -> Paths:
    """The paths of the target. Serial errors are the same with and without any spend, so none is carried on."""
    return Paths(rows, future.series, future.origins, future.steps, ignored=np.ones(rows.count, dtype=bool))


def _periods_to_die_away(rows: RowsInTime) -> int:
    periods = 0.0
    for definition in rows.series.definitions:
        history = definition.history
        if history and history.function == "adstock":
            periods += math.log(_NEGLIGIBLE_SHARE) / math.log(max(history.rate, _NEGLIGIBLE_SHARE))
        elif history:
            is_of_target = definition.name in rows.fit.own_design.target_lags
            periods += history.periods * (_LAGS_OF_TARGET_FOLLOWED if is_of_target else 1)
    return min(math.ceil(periods), MAX_PERIODS)
