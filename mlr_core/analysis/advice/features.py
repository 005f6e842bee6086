"""A form that a column takes in a model, with its values in the sample; and terms as products of those."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal

import numpy as np
import numpy.typing as npt

from mlr_core.base.values import Floats
from mlr_core.choices.expressions import Call, Name, Number
from mlr_core.choices.recipe import Term, Variable
from mlr_core.choices.recipe.terms import inline_tree

Kind = Literal["line", "log", "curve", "category", "step", "bend", "group", "product", "other"]
SHAPES: tuple[Kind, ...] = ("line", "log", "curve", "category")
"""A column has one of these at a time. The other kinds go on top of it."""
Singles = npt.NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Feature:
    variable: Variable
    kind: Kind
    sources: tuple[str, ...]
    """The names of the columns, or parts of dates, that it is made from."""
    values: Floats
    """Shape (columns, rows)."""
    alternatives: float = 1
    """How many it was picked from as the best, which makes it look better than it is."""
    at: float = math.nan
    """Where a step or a bend lies."""
    levels: tuple[str, ...] = ()
    """Those in a group."""

    @cached_property
    def name(self) -> str:
        return self.variable.name

    @cached_property
    def width(self) -> int:
        return len(self.values)

    @cached_property
    def centred(self) -> Floats:
        """With all parts of an interaction in the model this fits alike, and it keeps products well conditioned."""
        return np.asarray(self.values - self.values.mean(axis=1, keepdims=True))

    @cached_property
    def unit(self) -> Singles:
        """The same span as uncorrelated columns of variance 1, for screening."""
        spread, turn = np.linalg.eigh(self.centred @ self.centred.T / self.values.shape[1])
        real = spread > 1e-10 * spread[-1]
        return np.asarray((turn[:, real] / np.sqrt(spread[real])).T @ self.centred, dtype=np.float32)


Product = tuple[Feature, ...]
"""A term: one feature, or the interaction of several."""


def product_of(*features: Feature) -> Product:
    """In one order, however they are given: numbers before categories."""
    return tuple(sorted(features, key=lambda each: (each.kind in ("category", "group"), each.name)))


def term_of(product: Product) -> Term:
    return Term.over(*(each.variable for each in product))


def width_of(product: Product) -> int:
    return product[0].width if len(product) == 1 else math.prod(each.width for each in product)


def values_of(product: Product, centred: bool) -> Floats:
    parts = (each.centred if centred else each.values for each in product)
    return reduce(lambda left, right: (left[:, None] * right).reshape(-1, left.shape[1]), parts)


def as_feature(product: Product) -> Feature:
    sources = tuple(name for part in product for name in part.sources)
    return Feature(product[0].variable, "other", sources, values_of(product, centred=True))


def kind_of_inline(column: str) -> Kind | None:
    """The kind of a calculation that advice could have written itself; None for any other column."""
    match inline_tree(column):
        case Call(">=", (_, Number())):
            return "step"
        case Call("max" | "min", (_, Number())):
            return "bend"
        case Call("in" | "==", (Name(), *_)):
            return "group"
        case Call("*"):
            return "product"
    return None
