"""For each warn or fail, the changes to the Recipe that would address it."""

from collections.abc import Callable, Iterable
from functools import cached_property

from mlr_core.checks import Check, CheckName
from mlr_core.study import Study
from mlr_core.validation.remedies import rows, standard_errors, terms
from mlr_core.validation.remedies.effect import RemedyEffect, Snapshot
from mlr_core.validation.remedies.remedy import Remedy
from mlr_core.validation.remedies.rows import excluding, exclusion_label
from mlr_core.validation.remedies.standard_errors import clustered_by
from mlr_core.validation.remedies.target_scale import better_scale

__all__ = ["Remedies", "Remedy", "RemedyEffect", "Snapshot", "clustered_by", "excluding", "exclusion_label"]


class Remedies:
    """`Remedies(study)["linearity"]` lists what could help the study's current model, the likeliest first."""

    def __init__(self, study: Study) -> None:
        self.study, self.card = study, study.model.report_card

    def __getitem__(self, name: CheckName) -> list[Remedy]:
        offers: dict[CheckName, list[Callable[[Study, Check], Iterable[Remedy]]]] = {
            "linearity": [terms.intercept, terms.more_terms, self._transform],
            "equal_variance": [self._transform, standard_errors.robust_errors],
            "normality": [self._transform, rows.exclusion_for_shape],
            "independence": [standard_errors.serial_errors],
            "collinearity": [terms.fewer_terms],
            "outliers": [rows.exclusion, self._transform, rows.merged_levels],
        }
        check = self.card[name]
        if name != "collinearity" and self.card.influence is None:
            return []
        if check.flagged:
            return [remedy for offer in offers[name] for remedy in offer(self.study, check)]
        return list(standard_errors.date_order(self.study)) if name == "independence" else []

    def _transform(self, study: Study, check: Check) -> list[Remedy]:
        return [self._better_scale] if self._better_scale else []

    @cached_property
    def _better_scale(self) -> Remedy | None:
        """Four checks share its pass over the rows."""
        return better_scale(self.study)
