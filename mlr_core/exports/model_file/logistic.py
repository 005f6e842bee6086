"""The part of the model file that holds a logistic fit, which does not follow from the factor."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from mlr_core.base import limits
from mlr_core.choices.recipe import Frozen
from mlr_core.data.preparing import Design
from mlr_core.exports.model_file.fields import Number, Size, require
from mlr_core.model.fitting.likelihood import Limit, Maximum
from mlr_core.model.fitting.separation import Separation

Share = Annotated[float, Field(ge=0, le=1)]


class SavedMaximum(Frozen):
    """The slopes of the shifted columns at the maximum of the likelihood, with the factor of their information."""

    slopes: tuple[Number, ...] = Field(max_length=limits.MAX_CODED_COLUMNS + 1)
    r: tuple[tuple[Number, ...], ...]
    """Each row from its diagonal on."""
    deviance: Size
    auc: Share | None = None
    direction: tuple[Number, ...] = ()
    undetermined: tuple[tuple[Number, ...], ...] = ()
    separation: Separation | None = None
    """With the two before it, how the maximum lies at infinity, if it does."""

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        k = len(self.slopes)
        require([len(row) for row in self.r] == list(range(k, 0, -1)), "its information is not a triangle")
        require(all(abs(row[0]) > 1e-150 for row in self.r), "its information is singular")
        is_whole = bool(self.separation) == bool(self.direction) == bool(self.undetermined)
        vectors = (self.direction, *self.undetermined) if self.direction else ()
        require(is_whole and all(len(vector) == k for vector in vectors), "its separation does not add up")
        return self

    def suits(self, design: Design, terms: tuple[str, ...]) -> bool:
        """Whether the separated groups speak of this design's variables and levels, and of these terms."""
        if self.separation is None:
            return True
        for condition in (condition for group in self.separation.groups for condition in group.conditions):
            coding = design.coding_of.get(condition.variable)
            is_level = isinstance(condition.value, str)
            if coding is None or is_level != (condition.relation == "is") or is_level != bool(coding.levels):
                return False
            if is_level and condition.value not in coding.levels:
                return False
        has_conditions = all(group.conditions for group in self.separation.groups)
        return has_conditions and bool(self.separation.terms) and set(self.separation.terms) <= set(terms)

    def as_fitted(self) -> Maximum:
        """The maximum as a fit holds it."""
        r = np.zeros((len(self.slopes), len(self.slopes)), order="F")
        for at, row in enumerate(self.r):
            r[at, at:] = row
        limit = Limit(np.array(self.direction), np.array(self.undetermined).T) if self.direction else None
        return Maximum(np.array(self.slopes, dtype=float), r, self.deviance, limit)
