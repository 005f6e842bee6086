"""How terms are searched for."""

from typing import Literal

from pydantic import Field

from mlr_core.recipe.base import Frozen

Method = Literal["all", "backward", "forward", "bidirectional", "best", "lasso", "correlation"]
Criterion = Literal["p", "aic", "bic", "adj-r2", "cp"]


class Search(Frozen):
    method: Method = "backward"
    criterion: Criterion | None = None
    """None is `bic` for best subsets and `p` for the stepwise methods."""
    alpha: float = Field(0.05, gt=0, lt=1)
    """The level to stay."""
    alpha_enter: float | None = Field(None, gt=0, lt=1)
    """The level to enter. None takes `alpha`."""
    keep: tuple[str, ...] = ()
    seconds: float = Field(30, gt=0)
    """The time budget of best subsets."""
    threshold: float = Field(0.1, ge=0, le=1)
    """For `correlation`: terms correlated less than this with the target are switched off."""
