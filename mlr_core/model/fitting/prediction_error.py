"""The one figure that says how far a model will miss on new rows."""

import math
from dataclasses import dataclass

from mlr_core.base import text
from mlr_core.base.public import Shown


@dataclass(frozen=True, repr=False)
class PredictionError(Shown):
    """How far a model misses rows that it has not seen, in the target's own units, with how that was measured.

    Attributes
    ----------
    rmse, mae : float
        The root mean squared error and the mean absolute error.
    r2 : float
        The R² of the same predictions, on the scale of the model's own R².
    log_loss, auc, brier : float
        The figures for probabilities, whose `rmse` is the root of the Brier score; NaN for other predictions.
    method : str
        A few words on how the figures were reached, such as 'leaving out whole “firm” clusters'.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> model.prediction_error
    Prediction error: RMSE 10,736, MAE 8,222 (leaving out each row).
    """

    _public = "rmse mae r2 log_loss auc brier method sentence"

    rmse: float
    mae: float
    method: str
    r2: float = math.nan
    measured: bool = True
    """False where no rows could be left out, so that the figures come from σ."""
    log_loss: float = math.nan
    auc: float = math.nan
    brier: float = math.nan

    @property
    def of_probabilities(self) -> bool:
        """Whether the predictions are probabilities, which go by their AUC and log loss."""
        return not math.isnan(self.log_loss)

    @property
    def figure(self) -> float:
        """The one figure that models are ranked by: the log loss of probabilities, or else the RMSE."""
        return self.log_loss if self.of_probabilities else self.rmse

    @classmethod
    def unknown(cls) -> "PredictionError":
        """The error of a model that has no rows to leave out, and no σ to stand in for them."""
        return cls(math.nan, math.nan, "not measured, as there are no rows to leave out", measured=False)

    @classmethod
    def from_sigma(cls, sigma: float, target: str) -> "PredictionError":
        """The stand-in for a model with no rows to leave out. The MAE is that of normal errors."""
        method = f"σ, the residual standard deviation of {target}, as there are no rows to leave out"
        return cls(sigma, sigma * math.sqrt(2 / math.pi), method, measured=False)

    @property
    def sentence(self) -> str:
        """The figures and their method in one sentence."""
        if math.isnan(self.rmse):
            return f"Prediction error: {self.method}."
        if self.of_probabilities:
            figures = f"AUC {text.fixed(self.auc)}, log loss {text.number(self.log_loss)}"
            figures += f", Brier score {text.number(self.brier)}"
            return f"On new rows: {figures} ({self.method})."
        figures = f"RMSE {text.number(self.rmse)}, MAE {text.number(self.mae)}"
        return f"Prediction error: {figures} ({self.method})."
