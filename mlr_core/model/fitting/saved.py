"""What a model file remembers of rows that it does not hold."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from mlr_core.choices.recipe import Reading
from mlr_core.data.preparing import DesignColumn
from mlr_core.data.preparing.mixtures import Mixture
from mlr_core.model.fitting.calibration import Calibration
from mlr_core.model.fitting.covariance import Covariance
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.fitting.target_facts import Balance, Sign

if TYPE_CHECKING:
    from mlr_core.model.fitting.coverage import Coverage


class MaxLeverage(NamedTuple):
    """The largest leverage among the rows in use."""

    all_terms: float
    numbers: float
    """The largest over the terms without categories. One rare level has a leverage near 1, and would hide the rest."""


@dataclass(frozen=True)
class Origin:
    """The data that a model was fitted on."""

    name: str
    reading: Reading
    """How its columns were read, and so how to read them in another file."""


@dataclass(frozen=True, eq=False)
class Saved:
    """The facts about its rows that a model file keeps, since they cannot be worked out from the factor."""

    origin: Origin
    digest: str
    columns: tuple[DesignColumn, ...]
    """The columns of the model that was saved. The next four fields hold for that model alone."""
    covariance: Covariance
    max_leverage: MaxLeverage
    unequal_variance: str | None
    calibration: Calibration | None
    max_leverage_of_all: MaxLeverage | None
    """The largest leverage over all the candidates, if the file holds them. No smaller model reaches further."""
    holds_a_row: bool
    """Whether its numbers give some row away."""
    prediction_error: PredictionError | None = None
    """That of the model that was saved. Files of formats 1 and 2 have none."""
    balance: Balance | None = None
    """That of the model that was saved, if its target is transformed. Files of formats 1 and 2 have none."""
    target_sign: Sign | None = None
    mixtures: tuple[Mixture, ...] = ()
    """The inputs that are shares of one total. Files of formats 1 and 2 have none."""
    coverage: "Coverage | None" = None
    """That of the saved model's inputs. Files of formats 1 and 2 have none."""
    auc: float | None = None
    """That of the logistic model that was saved, on its own rows."""

    @property
    def all_candidates(self) -> bool:
        """Whether the file holds every candidate term, and not only the saved model's."""
        return self.max_leverage_of_all is not None
