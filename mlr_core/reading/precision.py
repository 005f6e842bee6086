"""Numbers that a source stores with few bits, widened to the shortest decimal that it would store the same way.

Single precision holds 0.2 as 0.200000003, which fails `x <= 0.2` if its bits are merely copied into a double.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from mlr_core.base.parallel import in_parallel
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Reading
from mlr_core.reading.grid import CellGrid, Cells

_CHUNK = 2**15
"""Numbers at a time, so that every step works in the processor's cache."""
_LARGEST_EXACT_POWER = 22
"""A double holds the powers of ten exactly up to this one."""
_MOST_EXACT_ZEROS = 8
"""A double holds a single's eight digits exactly when up to this many zeros follow them."""


def with_doubles(grid: CellGrid, reading: Reading) -> CellGrid:
    """The grid with every column of single or half precision in double precision."""
    stored = {at: cells.stored for at, cells in enumerate(grid.columns) if cells.stored is not None}
    narrow = [at for at, values in stored.items() if is_narrow_type(values.dtype)]
    if not narrow:
        return grid

    def in_doubles(at: int) -> Cells:
        doubles = stored[at].astype(float) if reading.first_edition else widened(stored[at])
        return replace(grid.columns[at], stored=doubles)

    doubled = dict(zip(narrow, in_parallel(in_doubles, narrow), strict=True))
    return replace(grid, columns=[doubled.get(at, cells) for at, cells in enumerate(grid.columns)])


def is_narrow_type(dtype: Any) -> bool:
    """Whether a dtype of NumPy or pandas has single or half precision."""
    return bool(dtype.kind == "f" and getattr(dtype, "subtype", dtype).itemsize < 8)


def widened(values: npt.NDArray[Any]) -> Floats:
    """For each number of single or half precision, the shortest decimal that rounds to it."""
    if values.dtype.itemsize == 2:
        distinct, places = np.unique(values, return_inverse=True)
        return np.asarray(distinct.astype(str).astype(float)[places])
    doubles = np.empty(len(values))
    with np.errstate(all="ignore"):
        for start in range(0, len(values), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            doubles[chunk] = _shortest_decimals(np.ascontiguousarray(values[chunk], np.float32))
    return doubles


def _shortest_decimals(singles: npt.NDArray[np.float32]) -> Floats:
    """The shortest decimal that rounds to each single, by Giulietti's Schubfach method.

    Take the finest decimal grid that is still coarser than the gap between neighbouring singles. At most one of its
    points rounds to a given single, and that is the shortest decimal. If none does, the next finer grid has it.
    """
    exponents = (singles.view(np.uint32) >> 23).astype(np.intp)
    doubles = singles.astype(float)
    multipliers, divisors = _decimal_grids()
    multiplier = multipliers.take(exponents)
    divisor = divisors.take(exponents) if np.fmax.reduce(np.abs(singles)) >= 2**23 else None

    def rounded(multiplier: Floats) -> Floats:
        if divisor is None:
            return np.asarray(np.rint(doubles * multiplier) / multiplier)
        return np.asarray(np.rint(doubles * multiplier / divisor) * divisor / multiplier)

    coarse = rounded(multiplier)
    fits = coarse.astype(np.float32) == singles
    if fits.all():
        return coarse
    # Arithmetic picks between the two, since `np.where` is several times slower on a mask without a pattern.
    decimals = rounded(multiplier * (10 - 9 * fits.view(np.int8)))
    missed = np.flatnonzero(decimals.astype(np.float32) != singles)
    decimals[missed] = doubles[missed]
    extreme = missed[np.isfinite(singles[missed])]
    if len(extreme):
        decimals[extreme] = pa.array(singles[extreme]).cast(pa.string()).cast(pa.float64())
    return decimals


@cache
def _decimal_grids() -> tuple[Floats, Floats]:
    """By a single's sign and exponent bits, the coarse grid's points per unit, as a multiplier and a divisor.

    The multiplier is NaN for numbers so large or small that the arithmetic would not be exact.
    """
    exponents = np.arange(512) % 256
    places = -np.floor(np.log10(2.0 ** (exponents - 150))).astype(int) - 1
    places[exponents == 0] = 0  # for zero itself
    multipliers = np.array([float(10 ** max(int(digits), 0)) for digits in places])
    divisors = np.array([float(10 ** max(-int(digits), 0)) for digits in places])
    multipliers[(places >= _LARGEST_EXACT_POWER) | (places < -_MOST_EXACT_ZEROS)] = np.nan
    return multipliers, divisors


def untruncated(values: Floats, stored_bytes: int) -> Floats:
    """Restore SAS's short numbers, which are doubles cut to a few bytes, as the shortest decimals that cut to them."""
    dropped_bits = np.uint64(64 - 8 * stored_bytes)
    decimals = values.copy()
    pending = np.flatnonzero(np.isfinite(values) & (values != np.trunc(values)))
    for places in range(1, _LARGEST_EXACT_POWER + 1):
        cut = values[pending]
        scale = float(10**places)
        # Cutting only ever moves a number toward zero, so the decimal lies at or beyond it.
        nearest = np.rint(np.abs(cut) * scale)
        candidates = np.copysign((nearest + (nearest / scale < np.abs(cut))) / scale, cut)
        fits = candidates.view(np.uint64) >> dropped_bits == cut.view(np.uint64) >> dropped_bits
        decimals[pending[fits]] = candidates[fits]
        pending = pending[~fits]
    return decimals
