"""All the validations of a study at once, for the terminal and the report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from mlr_core import progress
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.public import Shown
from mlr_core.data import capabilities
from mlr_core.validation.bootstrap import Stability, stability
from mlr_core.validation.confirmation import Confirmation, confirm
from mlr_core.validation.cost import Cost
from mlr_core.validation.cross_validation import CrossValidation, cross_validate
from mlr_core.validation.permutation import NoiseBaseline, noise_baseline
from mlr_core.validation.sensitivity_analysis import Sensitivity, sensitivity


class Part(NamedTuple):
    """One kind of validation: its title, the question that it answers, and the function that runs it."""

    title: str
    question: str
    run: Callable[[Study], Any]


PARTS = {
    "cross_validation": Part("Cross-validation", "Does it predict rows it has not seen?", cross_validate),
    "stability": Part("Stability", "Would other rows give the same terms?", stability),
    "noise": Part("Noise baseline", "Would noise have done as well?", noise_baseline),
    "confirmation": Part("Confirmation", "Do fresh rows agree?", confirm),
    "sensitivity": Part("Sensitivity", "Do other choices change the conclusions?", sensitivity),
}
"""The parts of validation, under the names that `Validation` and `Cost` give them."""
Result = CrossValidation | Stability | NoiseBaseline | Confirmation | Sensitivity


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Shown):
    """The result of each part of validation, from `validate`. Each part has a `sentence`, a `method` and `notes`.

    Attributes
    ----------
    cross_validation, stability, noise, confirmation, sensitivity : object or None
        None for a part that did not run.
    skipped : dict of str
        The reason why a part did not run, under its title.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> mlr.validate(study).noise.p < 0.05
    True
    """

    _public = "cross_validation stability noise confirmation sensitivity results skipped"

    skipped: dict[str, str]
    cross_validation: CrossValidation | None = None
    stability: Stability | None = None
    noise: NoiseBaseline | None = None
    confirmation: Confirmation | None = None
    sensitivity: Sensitivity | None = None

    @property
    def results(self) -> dict[str, Result]:
        """The parts that ran, by title."""
        return {part.title: result for name, part in PARTS.items() if (result := getattr(self, name))}


def validate(study: Study, *, within: float | None = None) -> Validation:
    """Run every part of validation: cross-validation, stability, a noise baseline, confirmation and sensitivity.

    Held-out p-values are valid only once, so confirmation is included only if the recipe records that they were seen.

    Parameters
    ----------
    study : Study
        The study whose current model is tested.
    within : float, optional
        Run only the parts that are expected to take at most this many seconds each.

    Returns
    -------
    Validation

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> list(mlr.validate(study).results)
    ['Cross-validation', 'Stability', 'Noise baseline', 'Sensitivity']
    """
    capabilities.require("validation", study)
    cost = Cost(study, within)
    test_share_seen = study.recipe.modelling.confirmed and study.recipe.preparing.test_size
    names = [name for name in PARTS if test_share_seen or name != "confirmation"]
    results: dict[str, Any] = {}
    skipped: dict[str, str] = {}
    for name in progress.each(names):
        part = PARTS[name]
        try:
            if within is not None and (seconds := getattr(cost, name)) > within:
                skipped[part.title] = f"Not run, as it would take {about(seconds)}."
            else:
                results[name] = part.run(study)
        except MlrError as error:
            skipped[part.title] = error.sentence
    return Validation(skipped, **results)


def about(seconds: float) -> str:
    """Word a duration to one significant digit, as in 'about 5 seconds' or 'about 3 minutes'."""
    amount, unit = (seconds, "second") if seconds < 90 else (seconds / 60, "minute")
    rounded = round(float(f"{amount:.1g}"))
    return f"about {text.count(max(1, rounded), unit)}"
