"""The ranking of standouts as a table to download: each row as it stood in the file, with its gap and its interval."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.exports.scoring import Scoring
from mlr_core.questions.prediction import in_own_units, on_fitted_scale
from mlr_core.reading import Table


def standout_rows(model: Model, table: Table, ranked: pd.DataFrame) -> pd.DataFrame:
    """The rows of `Model.standouts` in their order: the row's number, the file's columns, and then the figures.

    `low` and `high` are the row's interval for one case, moved to stand around the prediction made without the row.
    That prediction's error grows with the leverage h as 1/√(1 − h), where a new row's does as √(1 + h).
    """
    scored = Scoring(model).of_rows(table, table.frame.index.isin(ranked.index))
    fitted = scored.predictions
    figures = ranked.drop(columns="name", errors="ignore").reindex(fitted.index)
    leverage = pd.Series(model.rows.leverage, model.rows.numbers).reindex(fitted.index, fill_value=0).to_numpy()
    with np.errstate(all="ignore"):
        left_out, own = (on_fitted_scale(model, frame.predicted.to_numpy()) for frame in (figures, fitted))
        for place, end in enumerate(("low", "high"), 2):
            margin = on_fitted_scale(model, fitted[end].to_numpy()) - own
            moved = in_own_units(model, left_out + margin / np.sqrt(1 - leverage**2))
            figures.insert(place, end, np.where(fitted[end] == 0, 0.0, moved))  # an interval that stops at zero
    figures["outside"] = (figures.actual < figures.low) | (figures.actual > figures.high)
    if figures.low.isna().all():
        figures = figures.drop(columns=["low", "high", "outside"])
    rows = replace(scored, predictions=figures).beside_input().loc[ranked.index]
    return rows.reset_index(names="row", allow_duplicates=True)
