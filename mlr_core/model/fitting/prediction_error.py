"""The one figure that says how far a model will miss on new rows."""

import math
from dataclasses import dataclass

from mlr_core.base import text


@dataclass(frozen=True)
class PredictionError:
    """How far a model misses rows that it has not seen, in the target's own units, with how that was measured."""

    rmse: float
    mae: float
    method: str
    """A few words on how the figures were reached, such as 'leaving out whole “firm” clusters'."""
    r2: float = math.nan
    """The R² of the same predictions, on the scale of the model's own R²."""
    measured: bool = True
    """False where no rows could be left out, so that the figures come from σ."""

    @classmethod
    def from_sigma(cls, sigma: float, target: str) -> "PredictionError":
        """The stand-in for a model with no rows to leave out. The MAE is that of normal errors."""
        method = f"σ, the residual standard deviation of {target}, as there are no rows to leave out"
        return cls(sigma, sigma * math.sqrt(2 / math.pi), method, measured=False)

    @property
    def sentence(self) -> str:
        """The figures and their method in one sentence."""
        figures = f"RMSE {text.number(self.rmse)}, MAE {text.number(self.mae)}"
        return f"Prediction error: {figures} ({self.method})."
