"""What the user decides about a report, apart from the model that it is of."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mlr_core.errors import ChoiceError, unknown_name
from mlr_core.exports.comparison import ComparedModels
from mlr_core.questions.inputs import Given
from mlr_core.questions.saved import Question

Style = Literal["full", "apa"]
SECTIONS: dict[Style, dict[str, str]] = {
    "full": {
        "summary": "First page",
        "questions": "Questions",
        "coefficients": "Coefficients",
        "comparison": "Models side by side",
        "effects": "Effects",
        "anova": "Analysis of variance",
        "checks": "Assumption checks",
        "selection": "How the terms were chosen",
        "validation": "Validation",
        "rows": "Rows",
    },
    "apa": {
        "results": "Results paragraph",
        "descriptives": "Descriptives and correlations",
        "coefficients": "Regression table",
        "comparison": "Models side by side",
        "questions": "Questions",
    },
}


@dataclass(frozen=True)
class Choices:
    title: str = ""
    style: Style = "full"
    sections: Collection[str] | None = None
    """None for all of the style's."""
    scenarios: Mapping[str, Given] = field(default_factory=dict)
    questions: Sequence[Question] = ()
    compared: ComparedModels | None = None

    def __post_init__(self) -> None:
        if self.style not in SECTIONS:
            raise unknown_name("style", self.style, SECTIONS)
        for name in self.sections or ():
            if name not in SECTIONS[self.style]:
                raise unknown_name("section", name, SECTIONS[self.style], f"the {self.style} style")
        if self.sections is not None and not self.sections:
            raise ChoiceError("A report needs a section; choose at least one.")

    @property
    def wanted(self) -> dict[str, str]:
        """The sections with their titles, in reading order."""
        every = SECTIONS[self.style]
        return {name: title for name, title in every.items() if self.sections is None or name in self.sections}
