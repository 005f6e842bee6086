"""Words for where a model of an amount is wrong: its errors by group, and the rows that stand out."""

import math
from typing import Any

import pandas as pd

from mlr_core.base import text
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing.document import Column
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.accuracy import worst_group


class MissWords:
    """Writes how far one model's predictions are from what happened."""

    innocent_cause = "A gap may be a bargain or a star"

    def __init__(self, fit: FitResult) -> None:
        self.fit = fit
        self.quantity = quantity_of(fit)

    def errors_sentence(self, errors: pd.DataFrame, by: str) -> str:
        """Say how good the predictions are, overall and in the worst group. `errors` is as `errors_by` gives it."""

        def miss(row: Any) -> str:
            return text.number(row.rmse) + (
                "" if math.isnan(row.percent) else f" ({text.percent(row.percent / 100, 1)})"
            )

        overall = miss(errors.iloc[0])
        start = f"On rows that the model was not fitted on, its typical miss of {self.fit.target.column} is {overall}"
        worst = worst_group(errors)
        if worst is None:
            return f"{start}."
        return f"{start}. It is largest, at {miss(worst)}, where {by} is {worst.name}."

    def standouts_title(self, side: str) -> str:
        """The heading of the rows that lie furthest "above" or "below" their predictions."""
        return f"Furthest {side} their prediction"

    def standout_sentence(self, rows: pd.DataFrame, side: str) -> str:
        """The sentence on the first of one side's standouts."""
        return (
            f"{rows.name.iloc[0]} lies furthest {side} its prediction: {self.quantity.value(rows.actual.iloc[0])} "
            f"where {self.quantity.value(rows.predicted.iloc[0])} was expected."
        )

    def standout_columns(self, rows: pd.DataFrame) -> list[Column]:
        """The columns that follow the names in a table of standouts."""
        return [
            Column(f"Actual {self.fit.labels.axis(self.fit.target.column)}", rows.actual.tolist(), "number"),
            Column("Predicted", rows.predicted.tolist(), "number"),
            Column("Gap", rows.difference.tolist(), "number"),
            Column("In percent", (rows.percent / 100).tolist(), "percent"),
        ]

    @property
    def standouts_note(self) -> str:
        """The sentences on how standouts are found, and on what they may mean."""
        return (
            "Each row is set against what the model fitted without it predicts. "
            f"{self.innocent_cause}, a typing error, or something that the model does not know of."
        )
