"""For each check that warns or fails, the changes to the Recipe that would address it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from mlr_core.analysis.advice import Adviser, Suggestion
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError
from mlr_core.data import capabilities
from mlr_core.model.checks import Check, CheckName
from mlr_core.validation.remedies import for_events, offers
from mlr_core.validation.remedies.offers import (
    MAX_ERROR_RATIO,
    Remedy,
    better_scale,
    clustered_by,
    excluding,
    exclusion_label,
)

__all__ = ["Remedies", "Remedy", "clustered_by", "excluding", "exclusion_label"]

_MOST_TERMS = 3
_LARGE_GAIN = 0.05
"""A term that cuts the error by this share also changes the spread and the shape of the residuals."""
_KINDS_NOT_OFFERED = ("line", "target", "time")
"""A plain term mends no shape, and the target's scale and time have remedies of their own."""


class Remedies:
    """What could help a study's model: ``Remedies(study)["linearity"]`` lists a check's remedies, the best first.

    The first never drops a row, and never makes predictions worse.

    Parameters
    ----------
    study : Study
        The study whose current model was checked.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), formula="Profit ~ x", compute={"x": "`R&D Spend` ^ 3"})
    >>> remedy = Remedies(study)["linearity"][0]
    >>> study.with_recipe(remedy.recipe).fit().fit.r2 > study.fit().fit.r2
    True
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.card = study.model.report_card

    def __getitem__(self, name: CheckName) -> list[Remedy]:
        by_check: dict[CheckName, list[Callable[[Study, Check], Iterable[Remedy]]]] = {
            "linearity": [offers.intercept, self._better_shape],
            "calibration": [offers.intercept, self._better_shape],
            "events": [for_events.for_separation, for_events.for_few_events],
            "equal_variance": [self._better_fit, offers.robust_errors],
            "normality": [self._better_fit, offers.exclusion_for_shape],
            "independence": [offers.terms_in_time, offers.serial_errors],
            "collinearity": [offers.fewer_terms],
            "outliers": [offers.merged_levels, self._better_fit, offers.exclusion],
        }
        check = self.card[name]
        if name != "collinearity" and self.card.influence is None:
            return []
        if not check.flagged:
            return list(map(self._usable, offers.date_order(self.study))) if name == "independence" else []
        found = (remedy for offer in by_check.get(name, ()) for remedy in offer(self.study, check))
        remedies = sorted(found, key=lambda remedy: remedy.last_resort)
        has_safe_remedy = bool(remedies) and not remedies[0].last_resort
        return list(map(self._usable, remedies)) if has_safe_remedy else []

    def _usable(self, remedy: Remedy) -> Remedy:
        """The remedy without switches for dummies that it does away with, as by changing the rows in use."""
        recipe = remedy.recipe
        modelling = recipe.modelling
        if not (modelling.each_dummy and modelling.off) or recipe.preparing == self.study.recipe.preparing:
            return remedy
        try:
            candidates = self.study.with_recipe(recipe.with_modelling(off=())).candidates
        except MlrError:
            return remedy
        return replace(remedy, recipe=recipe.with_modelling(off=tuple(filter(candidates.called, modelling.off))))

    def _better_shape(self, study: Study, check: Check) -> list[Remedy]:
        """Offer what would mend a curve. A logistic model whose suggestions hold none is offered a plain one."""
        suggested = self._better_fit(study, check)
        if suggested or not study.family.gives_probabilities:
            return suggested
        return list(for_events.curves(study, check))

    def _better_fit(self, study: Study, check: Check) -> list[Remedy]:
        """Offer suggested terms and another scale for the target, ranked by their error on new rows."""
        if self._adviser is None:
            return []
        for_linearity = check.name in ("linearity", "calibration")
        least_gain = 0 if for_linearity else _LARGE_GAIN * self._adviser.fit.error
        most_terms = _MOST_TERMS if for_linearity else 1
        suggested = [each for each in self._suggestions if each.gain > least_gain][:most_terms]
        ranked = [(each.after, Remedy(each.label, each.sentence, each.recipe)) for each in suggested]
        if scale := self._better_scale:
            error = self._adviser.error_on(scale.recipe.preparing.target_transform)
            scale = replace(scale, last_resort=not error <= MAX_ERROR_RATIO * self._adviser.fit.error)
            # For the spread and the shape of the residuals, the scale is the more direct cure.
            ranked.append((error if for_linearity else 0, scale))
        return [remedy for _, remedy in sorted(ranked, key=lambda each: each[0])]

    @cached_property
    def _adviser(self) -> Adviser | None:
        """The source of suggested terms, or None for a model that cannot be advised."""
        model = self.study.model
        return None if capabilities.why_not("advice", model) else Adviser(model)

    @cached_property
    def _suggestions(self) -> list[Suggestion]:
        """The suggested terms that change the model's shape, such as curves and interactions."""
        assert self._adviser is not None
        return [each for each in self._adviser.suggestions() if each.kind not in _KINDS_NOT_OFFERED]

    @cached_property
    def _better_scale(self) -> Remedy | None:
        """The remedy of transforming the target, cached because four checks share its pass over the rows."""
        is_number = self.study.design.event is None
        return better_scale(self.study) if is_number else None
