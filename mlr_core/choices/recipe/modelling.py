"""Choices made on top of the factor. Changing one never touches the rows, robust errors apart."""

from typing import Literal

from pydantic import Field

from mlr_core.choices.recipe.base import Frozen
from mlr_core.choices.recipe.search import Search

Errors = Literal["classical", "hc0", "hc1", "hc2", "hc3", "cluster", "hac"]
Interval = Literal["classical", "calibrated"]


class Modelling(Frozen):
    """Which candidate terms are on, and how their errors, tests and intervals are worked out."""

    off: tuple[str, ...] = ()
    """Candidate terms that are switched off. The current model is all the others."""
    blocks: tuple[tuple[str, ...], ...] = ()
    """The terms that enter at each step of a hierarchical regression. Those of no block enter last."""
    intercept: bool = True
    each_dummy: bool = False
    """Every dummy is a term of its own, such as `State[Florida]`."""
    se: Errors = "classical"
    lags: int | None = Field(None, ge=0)
    """The number of lags of Newey–West (`hac`) errors. None takes ⌊4 (n/100)^(2/9)⌋."""
    alpha: float = Field(0.05, gt=0, lt=1)
    confidence: float = Field(0.95, gt=0, lt=1)
    interval: Literal["auto"] | Interval = "auto"
    """The kind of interval for one new case. `auto` calibrates it where the checks speak against the classical one."""
    first_edition_interval: bool = False
    """Keeps the interval for one case as a project of format 1 had it: without groups, a search or a stop at zero."""
    solver: Literal["exact", "gradient"] = "exact"
    search: Search | None = None
    """The search that last set the switches. Validation replays it."""
    by_hand: bool = False
    """Switches were flipped by hand, which no fold can replay."""
    confirmed: str | None = None
    """A digest of the choices under which the held-out p-values were first seen."""

    @property
    def selected(self) -> bool:
        """Whether the terms were chosen by looking at the data, which makes p-values optimistic."""
        return self.by_hand or (self.search is not None and self.search.method != "all")
