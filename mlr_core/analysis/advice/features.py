"""Features, which are the forms that an input takes in a model, and terms as products of features."""

import math
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import numpy.typing as npt

from mlr_core.base.values import Floats
from mlr_core.choices.expressions import Call, Name, Number
from mlr_core.choices.recipe import Term, Variable
from mlr_core.choices.recipe.terms import inline_tree

FeatureKind = Literal["line", "log", "curve", "category", "step", "bend", "group", "product", "floor", "other"]
MAIN_EFFECT_KINDS: tuple[FeatureKind, ...] = ("line", "log", "curve", "category")
"""An input has one of these forms at a time. Features of the other kinds are added on top of it."""
SingleFloats = npt.NDArray[np.float32]

_RANK_TOLERANCE = 1e-10
"""An eigenvalue below this share of the largest counts as zero."""


@dataclass(frozen=True, eq=False)
class Feature:
    """One form of an input, such as its log, a spline or a step, with its values in the sample."""

    variable: Variable
    kind: FeatureKind
    inputs: tuple[str, ...]
    """The names of the columns, or parts of dates, that the feature is made from."""
    values: Floats
    """The feature's design columns, with shape (columns, rows)."""
    alternatives: float = 1
    """The number of like features that this one was picked from. The best of many looks better than it is."""
    threshold: float = math.nan
    """The value of the input at which a step or a bend lies, or of the target at which a floor does."""
    levels: tuple[str, ...] = ()
    """The levels that a group holds."""
    factors: tuple["Feature", ...] = ()
    """The two features that a product multiplies. For a ratio, the second is the divisor's reciprocal."""

    @property
    def is_ratio(self) -> bool:
        calculation = self.variable.calculation
        return isinstance(calculation, Call) and calculation.function == "/"

    def values_along(self, name: str) -> Floats:
        """Return the values that the feature would have if every input but this one were at its mean."""
        if not self.factors:
            return self.values
        first, second = (factor.values if name in factor.inputs else factor.values.mean() for factor in self.factors)
        return np.asarray(first * second)

    @cached_property
    def name(self) -> str:
        return self.variable.name

    @cached_property
    def width(self) -> int:
        """The number of design columns."""
        return len(self.values)

    @cached_property
    def centred(self) -> Floats:
        """The values less their means.

        Centring keeps products well conditioned, and leaves the fit unchanged if an interaction has all its parts.
        """
        return np.asarray(self.values - self.values.sum(axis=1, keepdims=True) / self.values.shape[1])

    @cached_property
    def whitened(self) -> SingleFloats:
        """Uncorrelated columns of variance 1 with the same span as the centred values. Screening uses these."""
        covariance = self.centred @ self.centred.T / self.values.shape[1]
        if self.width == 1 and covariance[0, 0] > 0:  # the usual case needs no decomposition
            return np.asarray(self.centred / math.sqrt(covariance[0, 0]), dtype=np.float32)
        eigenvalues, eigenvectors = np.linalg.eigh(covariance)
        nonzero = eigenvalues > _RANK_TOLERANCE * eigenvalues[-1]
        whitening = eigenvectors[:, nonzero] / np.sqrt(eigenvalues[nonzero])
        return np.asarray(whitening.T @ self.centred, dtype=np.float32)


SearchTerm = tuple[Feature, ...]
"""A term as advice holds it: one feature, or the interaction of several."""


def product_of(*features: Feature) -> SearchTerm:
    """Return the term that multiplies these features, in a fixed order with numbers before categories."""
    if len(features) == 1:
        return features
    return tuple(sorted(features, key=lambda feature: (feature.kind in ("category", "group"), feature.name)))


def recipe_term(term: SearchTerm) -> Term:
    """Return the term as a Recipe holds it."""
    return Term.over(*(feature.variable for feature in term))


def inputs_of(term: SearchTerm) -> tuple[str, ...]:
    """Return the names of the inputs behind each feature of a term."""
    return tuple(name for feature in term for name in feature.inputs)


def own_features(terms: Iterable[SearchTerm], inputs: Container[str]) -> list[Feature]:
    """Return the features that are terms by themselves, and are made only from these inputs."""
    return [term[0] for term in terms if len(term) == 1 and all(name in inputs for name in term[0].inputs)]


def main_effects_among(features: Iterable[Feature]) -> dict[str, Feature]:
    """Return the features that are an input's main form, by the input's name."""
    return {feature.inputs[0]: feature for feature in features if feature.kind in MAIN_EFFECT_KINDS}


def width_of(term: SearchTerm) -> int:
    """Return the number of design columns in a term."""
    if len(term) == 1:  # the usual case, in the search's inner loop
        return term[0].width
    return math.prod(feature.width for feature in term)


def values_of(term: SearchTerm, centred: bool) -> Floats:
    """Return a term's design columns, with shape (columns, rows): every product of one column from each feature."""
    columns, *factors = [feature.centred if centred else feature.values for feature in term]
    for factor in factors:
        columns = (columns[:, None] * factor).reshape(-1, columns.shape[1])
    return columns


def as_feature(term: SearchTerm) -> Feature:
    """Wrap an interaction as one feature, so that screening can pair it with a third."""
    return Feature(term[0].variable, "other", inputs_of(term), values_of(term, centred=True))


def kind_of_inline(column: str) -> FeatureKind | None:
    """Return the kind of a calculation that advice could have written itself, or None for any other column."""
    match inline_tree(column):
        case Call(">=", (_, Number())):
            return "step"
        case Call("max" | "min", (_, Number())):
            return "bend"
        case Call("in" | "==", (Name(), *_)):
            return "group"
        case Call("*" | "/"):
            return "product"
    return None
