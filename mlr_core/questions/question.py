"""A question as a value, to be kept and put again to whichever model is current."""

from collections.abc import Callable
from typing import Literal, Self

from mlr_core.choices.recipe import Frozen
from mlr_core.model.fitting import FitResult
from mlr_core.questions.claims import ClaimTest, wald_test
from mlr_core.questions.means import Means, means
from mlr_core.questions.slopes import Slopes, slopes

Found = Means | Slopes | ClaimTest


class Question(Frozen):
    """A request for adjusted means, slopes or a test, which can be kept and put to any model."""

    kind: Literal["means", "slopes", "test"]
    about: str
    """An input; for a test, the claims."""
    by: str | None = None

    def put_to(self, fit: FitResult) -> Found:
        """The answer of this model."""
        if self.kind == "test":
            return wald_test(fit, [claim for claim in self.about.split(";") if claim.strip()])
        return (means if self.kind == "means" else slopes)(fit, self.about, self.by)

    def renamed(self, new_name: Callable[[str], str]) -> Self:
        """The same question with its inputs under their new names."""
        return self if self.kind == "test" else self.but(about=new_name(self.about), by=self.by and new_name(self.by))

    def __str__(self) -> str:
        asked = {"means": "Adjusted means of", "slopes": "Slope of", "test": "Test of"}[self.kind]
        return f"{asked} {self.about}" + (f" by {self.by}" if self.by else "")
