"""How terms are searched for."""

from typing import Literal, Self

from pydantic import Field, model_validator

from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.recipe.base import Frozen

Method = Literal["all", "backward", "forward", "bidirectional", "best", "lasso", "correlation"]
Criterion = Literal["p", "aic", "bic", "adj-r2", "cp"]
STEPWISE = ("backward", "forward", "bidirectional")
METHOD_LABELS: dict[Method, str] = {
    "backward": "Backward elimination",
    "forward": "Forward selection",
    "bidirectional": "Bidirectional",
    "best": "All possible models",
    "lasso": "Lasso",
    "correlation": "Screening by correlation",
    "all": "All-in",
}
CRITERION_LABELS: dict[Criterion, str] = {
    "p": "p-value",
    "aic": "AIC",
    "bic": "BIC",
    "adj-r2": "adjusted R²",
    "cp": "Cp",
}


class Search(Frozen):
    method: Method = "backward"
    criterion: Criterion | None = None
    """None is `bic` for best subsets and `p` for the stepwise methods."""
    alpha: float = Field(0.05, gt=0, lt=1)
    """The level to stay."""
    alpha_enter: float | None = Field(None, gt=0, lt=1)
    """The level to enter. None takes `alpha`."""
    keep: tuple[str, ...] = ()
    """Terms that are locked in."""
    seconds: float = Field(30, gt=0)
    """The time budget of best subsets."""
    threshold: float = Field(0.1, ge=0, le=1)
    """For `correlation`: terms correlated less than this with the target are switched off."""
    penalty: Literal["1se", "min"] = "1se"
    """For `lasso`: the largest penalty within one standard error of the least error, or that of the least error."""

    @property
    def measure(self) -> Criterion:
        """The criterion in force."""
        return self.criterion or ("bic" if self.method == "best" else "p")

    @property
    def entry_level(self) -> float:
        return self.alpha_enter or self.alpha

    @property
    def label(self) -> str:
        """'Backward elimination by p-value'."""
        has_criterion = self.method in (*STEPWISE, "best")
        return METHOD_LABELS[self.method] + f" by {CRITERION_LABELS[self.measure]}" * has_criterion

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.method == "best" and self.criterion == "p":
            raise ChoiceError("All possible models cannot be ranked by p-value; choose bic, aic, adj-r2 or cp.")
        if self.method == "bidirectional" and self.measure == "p" and self.entry_level > self.alpha:
            raise ChoiceError(
                f"The level to enter ({text.number(self.entry_level)}) is above the level to stay "
                f"({text.number(self.alpha)}), so a term could cycle in and out for ever; "
                "lower the first or raise the second."
            )
        return self
