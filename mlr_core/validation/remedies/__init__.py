"""For each warn or fail, the changes to the Recipe that would address it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from mlr_core.analysis.advice import Adviser, Suggestion
from mlr_core.analysis.study import Study
from mlr_core.data import capabilities
from mlr_core.model.checks import Check, CheckName
from mlr_core.validation.remedies import offers
from mlr_core.validation.remedies.offers import HARMLESS, Remedy, better_scale, clustered_by, excluding, exclusion_label

__all__ = ["Remedies", "Remedy", "clustered_by", "excluding", "exclusion_label"]

_MOST_TERMS = 3
_LARGE_GAIN = 0.05
"""A term that cuts the error by this share also changes the spread and the shape of the residuals."""
_PLAIN_KINDS = ("line", "target")


class Remedies:
    """`Remedies(study)["linearity"]` lists what could help the study's current model, the best first.

    The first never drops a row, and never makes predictions worse.
    """

    def __init__(self, study: Study) -> None:
        self.study, self.card = study, study.model.report_card

    def __getitem__(self, name: CheckName) -> list[Remedy]:
        by_check: dict[CheckName, list[Callable[[Study, Check], Iterable[Remedy]]]] = {
            "linearity": [offers.intercept, self._better_fit],
            "equal_variance": [self._better_fit, offers.robust_errors],
            "normality": [self._better_fit, offers.exclusion_for_shape],
            "independence": [offers.serial_errors],
            "collinearity": [offers.fewer_terms],
            "outliers": [offers.merged_levels, self._better_fit, offers.exclusion],
        }
        check = self.card[name]
        if name != "collinearity" and self.card.influence is None:
            return []
        if not check.flagged:
            return list(offers.date_order(self.study)) if name == "independence" else []
        found = (remedy for offer in by_check.get(name, ()) for remedy in offer(self.study, check))
        remedies = sorted(found, key=lambda remedy: remedy.last_resort)
        return remedies if remedies and not remedies[0].last_resort else []

    def _better_fit(self, study: Study, check: Check) -> list[Remedy]:
        """Suggested terms and the target's scale, by their error on new rows."""
        if self._adviser is None:
            return []
        least = 0 if check.name == "linearity" else _LARGE_GAIN * self._adviser.fit.error
        suggested = [each for each in self._suggestions if each.gain > least]
        suggested = suggested[: _MOST_TERMS if check.name == "linearity" else 1]
        ranked = [(each.after, Remedy(each.label, each.sentence, each.recipe)) for each in suggested]
        if scale := self._better_scale:
            error = self._adviser.error_on(scale.recipe.preparing.target_transform)
            scale = replace(scale, last_resort=not error <= HARMLESS * self._adviser.fit.error)
            # For the spread and the shape of the residuals, the scale is the more direct cure.
            ranked.append((error if check.name == "linearity" else 0, scale))
        return [remedy for _, remedy in sorted(ranked, key=lambda each: each[0])]

    @cached_property
    def _adviser(self) -> Adviser | None:
        model = self.study.model
        return None if capabilities.why_not("advice", model) else Adviser(model)

    @cached_property
    def _suggestions(self) -> list[Suggestion]:
        assert self._adviser is not None
        return [each for each in self._adviser.suggestions() if each.kind not in _PLAIN_KINDS]

    @cached_property
    def _better_scale(self) -> Remedy | None:
        """Four checks share its pass over the rows."""
        return better_scale(self.study)
