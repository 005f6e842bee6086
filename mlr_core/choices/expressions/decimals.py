"""Arithmetic and comparisons on numbers as people write them, in decimals, although they are stored in binary.

Each function here has a twin in `spelling` for the scripts, and one in `exports/equation`.
"""

import numpy as np

from mlr_core.base.values import Floats

SUM_DIGITS = 15
"""Any decimal of this many significant digits survives being stored."""
RELATIVE_TOLERANCE = 5e-14
MAX_TOLERANCE = 0.001
"""However large two numbers are, they are different if they are further apart than this."""
MIN_HALF_TOLERANCE = 5e-10
MILLISECONDS_A_DAY = 86_400_000
SMALLEST_ROUNDED = 1e-290
"""Below this size, the power of ten that rounding needs would overflow."""
_POWERS_OF_TEN = np.array([float(10**power) for power in range(309)])


def rounded_sum(total: Floats, left: Floats, right: Floats) -> Floats:
    """A sum or difference, rounded at the 15th digit of the larger of its parts, so that 0.7 − 0.4 is 0.3."""
    if np.array_equal(total, np.rint(total), equal_nan=True):
        return total
    # In place, and with a table of powers, since this runs over every row.
    size = np.maximum(np.abs(left), np.abs(right))
    np.fmax(size, SMALLEST_ROUNDED, out=size)
    exponents = np.floor(np.log10(size, out=size), out=size).astype(np.intp)
    scale = _POWERS_OF_TEN.take(SUM_DIGITS - 1 - exponents, mode="clip")
    rounded = np.rint(np.multiply(total, scale, out=size), out=size)
    return np.asarray(np.divide(rounded, scale, out=size))


def to_millisecond(days: Floats) -> Floats:
    """A moment or a length of time in days, rounded to the millisecond."""
    return np.asarray(np.rint(days * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY)


def gap(left: Floats, right: Floats) -> Floats:
    """`left` less `right`, or zero where they agree to about 13 significant digits."""
    difference = left - right
    tolerance = np.minimum(RELATIVE_TOLERANCE * np.abs(right), MAX_TOLERANCE)
    return np.where(np.abs(difference) <= tolerance, 0.0, difference)


def is_among(x: Floats, options: Floats) -> Floats:
    """Whether each number equals one of the options to about 13 digits, as 1 or 0. A blank stays blank."""
    options = np.sort(options)
    above = np.minimum(np.searchsorted(options, x), len(options) - 1)
    below = np.maximum(above - 1, 0)
    found = (gap(x, options[above]) == 0) | (gap(x, options[below]) == 0)
    return np.where(np.isnan(x), np.nan, found)


def round_half_away(x: Floats, digits: Floats | float = 0.0) -> Floats:
    """Round as a spreadsheet does: a half goes away from zero, also where it is stored as a hair less."""
    scale = 10.0 ** np.trunc(digits)
    size = np.abs(x) * scale
    whole = np.floor(size)
    tolerance = np.clip(RELATIVE_TOLERANCE * size, MIN_HALF_TOLERANCE, MAX_TOLERANCE)
    return np.asarray(np.sign(x) * (whole + (size - whole >= 0.5 - tolerance)) / scale)
