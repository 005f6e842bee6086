"""All the validations of a study at once, for the terminal and the report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from mlr_core import capabilities, progress, text
from mlr_core.errors import MlrError
from mlr_core.notes import Note
from mlr_core.study import Study
from mlr_core.validation.bootstrap import Stability, stability
from mlr_core.validation.confirmation import Confirmation, confirm
from mlr_core.validation.cost import Cost
from mlr_core.validation.cross_validation import CrossValidation, cross_validate
from mlr_core.validation.permutation import NoiseBaseline, noise_baseline
from mlr_core.validation.sensitivity_analysis import Sensitivity, sensitivity

TITLES = {
    "cross_validation": "Cross-validation",
    "stability": "Stability",
    "noise": "Noise baseline",
    "confirmation": "Confirmation",
    "sensitivity": "Sensitivity",
}
RUNNERS: dict[str, Callable[[Study], Any]] = {
    "cross_validation": cross_validate,
    "stability": stability,
    "noise": noise_baseline,
    "confirmation": confirm,
    "sensitivity": sensitivity,
}


class Result(Protocol):
    @property
    def sentence(self) -> str: ...
    @property
    def method(self) -> str: ...
    @property
    def notes(self) -> tuple[Note, ...]: ...


@dataclass(frozen=True, eq=False)
class Validation:
    skipped: dict[str, str]
    """By title, why a part is None."""
    cross_validation: CrossValidation | None = None
    stability: Stability | None = None
    noise: NoiseBaseline | None = None
    confirmation: Confirmation | None = None
    sensitivity: Sensitivity | None = None

    @property
    def results(self) -> dict[str, Result]:
        """The parts that ran, by title."""
        return {title: result for part, title in TITLES.items() if (result := getattr(self, part))}

    @property
    def sentences(self) -> list[str]:
        return [result.sentence for result in self.results.values()]


def validate(study: Study, *, within: float | None = None) -> Validation:
    """Each part that is expected to take at most `within` seconds.

    Held-out p-values are valid only once, so confirmation is included only if the recipe records that they were seen.
    """
    capabilities.require("validation", study.source, study.recipe.preparing.absorb)
    cost, results, skipped = Cost(study), dict[str, Any](), dict[str, str]()
    seen = study.recipe.modelling.confirmed and study.recipe.preparing.test_size
    parts = [part for part in TITLES if seen or part != "confirmation"]
    for part in progress.each(parts):
        try:
            if within is not None and (seconds := getattr(cost, part)) > within:
                skipped[TITLES[part]] = f"Not run, as it would take {about(seconds)}."
            else:
                results[part] = RUNNERS[part](study)
        except MlrError as error:
            skipped[TITLES[part]] = str(error)
    return Validation(skipped, **results)


def about(seconds: float) -> str:
    """'about 5 seconds', 'about 3 minutes'."""
    amount, unit = (seconds, "second") if seconds < 90 else (seconds / 60, "minute")
    return f"about {text.count(max(1, round(float(f'{amount:.1g}'))), unit)}"
