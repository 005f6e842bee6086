"""The interval for a difference between two probabilities.

The two log-odds are jointly normal. Their confidence region is the ellipse whose shadow on any linear combination is
that combination's own interval, and the interval for the difference is the range that it takes on this ellipse. So it
allows for the uncertainty of both ends, stays between −1 and 1, and includes zero exactly if the step in log-odds does.
"""

import math

import numpy as np
from scipy import special

_ANGLES = np.linspace(0, 2 * np.pi, 721)


def interval_of_change(start: float, step: float, margin: float, errors: tuple[float, float, float]) -> list[float]:
    """The two ends of the interval for expit(start + step) − expit(start).

    `margin` is the half-width of the step's interval, and `errors` are the standard errors of the log-odds before, of
    the log-odds after, and of the step. If those of the ends are unknown, the start is taken as it stands.

    >>> [round(end, 3) for end in interval_of_change(0.0, 1.0, 0.392, (0.1, 0.2, 0.2))]
    [0.146, 0.307]
    """
    before, after, between = errors
    along = across = 0.0
    if between > 0 and math.isfinite(before + after):
        # The start's error has a part that goes along with the step's, and a part that is independent of it.
        along = (after**2 - before**2 - between**2) / (2 * between**2)
        across = math.sqrt(max((before / between) ** 2 - along**2, 0.0))
    starts = start + margin * (along * np.cos(_ANGLES) + across * np.sin(_ANGLES))
    changes = special.expit(starts + step + margin * np.cos(_ANGLES)) - special.expit(starts)
    return [float(changes.min()), float(changes.max())]
