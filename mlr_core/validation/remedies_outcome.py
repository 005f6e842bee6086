"""A model before and after a remedy, side by side."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.checks import Check, report_card
from mlr_core.model import Model
from mlr_core.preparing.values import numbers_of
from mlr_core.questions.prediction import in_own_units


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What is compared of a model. It holds no rows, so it is cheap to keep."""

    checks: tuple[Check, ...]
    coefficients: pd.DataFrame
    target: str
    errors: str
    n: int
    rmse: float
    """On the rows in use, in the target's own units whatever its transform."""

    @classmethod
    def of(cls, model: Model) -> "Snapshot":
        misses = numbers_of(model.rows.column(model.target.column)) - in_own_units(model, model.rows.fitted)
        rmse = 0.0 if model.exact else float(np.sqrt(np.mean(misses**2)))
        checks = report_card(model).checks
        return cls(checks, model.coefficients, model.target.name, model.covariance.label, model.n, rmse)


@dataclass(frozen=True)
class Outcome:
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
        before, after = self.before, self.after
        figures = {
            self.MISS: (text.number(before.rmse), text.number(after.rmse)),
            "Rows": (f"{before.n:,}", f"{after.n:,}"),
            "Target": (before.target, after.target),
            "Table shows": (before.errors, after.errors),
        }
        return {name: (old, new) for name, (old, new) in figures.items() if old != new}

    @property
    def coefficients(self) -> pd.DataFrame:
        """As `side_by_side`. After a change of the target's scale only the p-values compare."""
        table = side_by_side(self.before.coefficients, self.after.coefficients)
        return table if self.before.target == self.after.target else table[["p_before", "p_after"]]


def side_by_side(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Two coefficient tables as one: estimate_before, estimate_after, and so for se and p."""
    names = before.index.union(after.index, sort=False)
    sides = {"before": before.reindex(names), "after": after.reindex(names)}
    return pd.DataFrame(
        {f"{figure}_{side}": table[figure] for figure in ("estimate", "se", "p") for side, table in sides.items()}
    )
