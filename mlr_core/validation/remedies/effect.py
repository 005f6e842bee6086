"""A model before and after a remedy, side by side."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.checks import Check
from mlr_core.fitting import FitResult
from mlr_core.model import Model
from mlr_core.selection import coefficient_changes
from mlr_core.values import numbers_of


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What is compared of a model. It holds no rows, so it is cheap to keep."""

    checks: tuple[Check, ...]
    fit: FitResult
    rmse: float
    """On the rows in use, in the target's own units whatever its transform."""

    @classmethod
    def of(cls, model: Model) -> "Snapshot":
        misses = numbers_of(model.rows.column(model.target.column)) - model.target.function.invert(model.rows.fitted)
        rmse = 0.0 if model.exact else float(np.sqrt(np.mean(misses**2)))
        return cls(model.report_card.checks, model.fitter.result(model.solution, model.covariance), rmse)


@dataclass(frozen=True)
class RemedyEffect:
    MISS: ClassVar[str] = "RMSE in own units"

    before: Snapshot
    after: Snapshot

    @property
    def changed_checks(self) -> list[tuple[Check, Check]]:
        pairs = zip(self.before.checks, self.after.checks, strict=True)
        return [(old, new) for old, new in pairs if old.standing != new.standing]

    @property
    def figures(self) -> dict[str, tuple[str, str]]:
        """What else moved, before and after. R² is not among them: it cannot be compared across transforms."""
        before, after = self.before.fit, self.after.fit
        figures = {
            self.MISS: (text.number(self.before.rmse), text.number(self.after.rmse)),
            "Rows": (f"{before.n:,}", f"{after.n:,}"),
            "Target": (before.target.name, after.target.name),
            "Table shows": (before.covariance.label, after.covariance.label),
        }
        return {name: (old, new) for name, (old, new) in figures.items() if old != new}

    @property
    def coefficients(self) -> pd.DataFrame:
        return coefficient_changes(self.before.fit, self.after.fit)
