"""How terms are searched for."""

from typing import Literal, Self

from pydantic import Field, model_validator

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe.base import Frozen
from mlr_core.choices.recipe.preparing import ColumnRule

Method = Literal["all", "backward", "forward", "bidirectional", "best", "lasso", "correlation", "auto"]
Criterion = Literal["p", "aic", "bic", "adj-r2", "cp"]
PLACES = 10
"""How many of all possible models are ranked."""
MOST_EARLIER = 8
"""How many searches in a row one backward elimination can carry on from."""
STEPWISE = ("backward", "forward", "bidirectional")
AUTO_LABEL = "Automatic search"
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
    """The settings of one search for terms. Validation replays it from these."""

    method: Method = "backward"
    criterion: Criterion | None = None
    """None is `bic` for best subsets and `p` for the stepwise methods."""
    alpha: float = Field(0.05, gt=0, lt=1)
    """The significance level at which a term stays in the model."""
    alpha_enter: float | None = Field(None, gt=0, lt=1)
    """The significance level at which a term enters. None takes `alpha`."""
    keep: tuple[str, ...] = ()
    """Terms that are locked in."""
    seconds: float = Field(30, gt=0)
    """The time budget of best subsets and of `auto`."""
    threshold: float = Field(0.1, ge=0, le=1)
    """For `correlation`: terms correlated less than this with the target are switched off."""
    penalty: Literal["1se", "min"] = "1se"
    """For `lasso`: the largest penalty within one standard error of the least error, or that of the least error."""
    steps: int | None = Field(None, ge=0)
    """Stop after this many steps of the path, unless it ends sooner."""
    rank: int | None = Field(None, ge=1, le=PLACES)
    """For `best`: take the model in this place."""
    size: int | None = Field(None, ge=0)
    """For `best`: take the best model with this many coefficients."""
    recoded: tuple[ColumnRule, ...] = ()
    """For `auto`: the rules that it changed, as they were before, so that it can start afresh on other rows."""
    earlier: tuple["Search", ...] = Field((), max_length=MOST_EARLIER)
    """For `backward`: the searches, in order, whose result it starts from. Without any it starts from every term."""
    switched_off: tuple[str, ...] = ()
    """For `backward`: terms that were taken out of that starting model by hand."""
    switched_on: tuple[str, ...] = ()
    """For `backward`: terms that were put into that starting model by hand."""

    @property
    def stages(self) -> tuple["Search", ...]:
        """The searches that run one after the other, ending with this one."""
        return (*self.earlier, self.but(earlier=()))

    @property
    def afresh(self) -> Self:
        """The same search, starting where its method usually does instead of from a given model."""
        return self.but(earlier=(), switched_off=(), switched_on=())

    @property
    def whole(self) -> Self:
        """The same search, left to run to its own answer instead of stopping at a step, rank or size."""
        return self.but(steps=None, rank=None, size=None)

    @property
    def measure(self) -> Criterion:
        """The criterion in force."""
        return self.criterion or ("bic" if self.method == "best" else "p")

    @property
    def entry_level(self) -> float:
        return self.alpha_enter or self.alpha

    @property
    def label(self) -> str:
        """The search in words, such as 'Backward elimination by p-value' or 'Lasso (stopped at step 2)'."""
        label = AUTO_LABEL if self.method == "auto" else METHOD_LABELS[self.method]
        if self.method in (*STEPWISE, "best"):
            label += f" by {CRITERION_LABELS[self.measure]}"
        return f"{label} ({self.stop})" if self.stop else label

    @property
    def stop(self) -> str:
        """Where the search is stopped, in words; '' if it runs to its end."""
        if self.steps is not None:
            return f"stopped at step {self.steps}"
        if self.size is not None:
            return f"the best with {text.count(self.size, 'coefficient')}"
        return f"place {self.rank}" if self.rank else ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        """Refuse settings that do not go together."""
        if self.method == "auto" and (self.criterion or self.alpha_enter):
            raise ChoiceError("The automatic search goes by the error on left-out rows; give it no criterion or level.")
        if self.method != "backward" and (self.earlier or self.switched_off or self.switched_on):
            raise ChoiceError("Only backward elimination can start from a given model; choose that method.")
        if any(each.earlier or each.method == "auto" for each in self.earlier):
            raise ChoiceError("List the earlier searches one after the other, and without the automatic one.")
        if self.method == "best" and self.criterion == "p":
            raise ChoiceError("All possible models cannot be ranked by p-value; choose bic, aic, adj-r2 or cp.")
        if self.method == "best" and self.steps is not None:
            raise ChoiceError("All possible models takes no steps; give a rank or a size instead.")
        if self.method != "best" and (self.rank, self.size) != (None, None):
            raise ChoiceError("Only all possible models has ranks and sizes; give a number of steps instead.")
        if None not in (self.rank, self.size):
            raise ChoiceError("A rank and a size each name a model; give one or the other.")
        if self.method == "bidirectional" and self.measure == "p" and self.entry_level > self.alpha:
            raise ChoiceError(
                f"The level to enter ({text.number(self.entry_level)}) is above the level to stay "
                f"({text.number(self.alpha)}), so a term could cycle in and out for ever; "
                "lower the first or raise the second."
            )
        return self
