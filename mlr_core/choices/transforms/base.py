"""What a transform says of itself. A variable's value is `(apply(x) − centre) / scale`, then any power."""

import math
from typing import ClassVar, Literal

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]


class Transform:
    """A function of one column, with its inverse and its spelling in each export. The base class is the identity."""

    name = ""
    """Its name in a Recipe and in the model file, which can therefore never change."""
    title = "As it is"
    rank = 50
    """Its place in menus."""
    takes: ClassVar[Literal["number", "date"]] = "number"
    """Dates come as days since 1970."""
    levels: tuple[str, ...] = ()
    """Its levels, if it gives categories. `apply` then gives positions among these."""
    lowest = -math.inf
    """Where its domain starts."""
    learns = False
    """Whether it takes a centre and a scale from the training rows."""
    linear = True
    time_term = ""
    """'trend', 'season' or 'fourier' for a form of that term, which needs the step of a series and is in no menu."""

    # Spellings of `apply`, with the column as {x}. In Python that is a pandas Series.
    formula = "{x}"
    r = "{x}"
    python = "{x}"
    # `apply` and `invert` in the operations of an exported equation, from which every other language follows.
    equation = "x"
    inverse_equation = "x"

    def apply(self, x: Floats) -> Floats:
        return x

    def invert(self, y: Floats) -> Floats:
        return y

    def learn(self, low: float, mean: float, deviation: float) -> tuple[float, float]:
        """The centre and scale, from the training rows in use."""
        return 0.0, 1.0

    def label(self, column: str) -> str:
        return self.formula.format(x=column)

    def exists_at(self, x: Floats | float) -> npt.NDArray[np.bool_]:
        """Whether each value lies in the transform's domain."""
        with np.errstate(all="ignore"):
            return np.isfinite(self.apply(np.asarray(x, dtype=float)))


class Logarithm(Transform):
    """The logarithm of x + offset, to any base. Equal steps in it are equal percentages."""

    offset = 0.0
    linear = False

    def ratio(self, step: Floats) -> Floats:
        """What x + offset is multiplied by when the logarithm rises by this."""
        return self.invert(step) + self.offset


IDENTITY = Transform()
REGISTERED: list[Transform] = []


def register(kind: type[Transform]) -> type[Transform]:
    """A class decorator that makes a transform known to formulas, menus and exports."""
    REGISTERED.append(kind())
    return kind
