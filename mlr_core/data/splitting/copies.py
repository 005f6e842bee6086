"""Tells copies of a row from rows that merely tie.

A pattern is one distinct row of values. Rows are copies only where far more patterns are repeated than chance explains.
The number that chance would repeat is the largest of these estimates:

- that of independent columns;
- for each column, that of its near misses, which are patterns that differ in this column alone. Where rows tie by
  nature, near misses are about as common as ties, however the columns depend on each other.
"""

import weakref
from collections.abc import Collection
from functools import cached_property

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy import special

from mlr_core.base.values import Flags, Floats, Positions, blanks_of, numbers_of

Hashes = npt.NDArray[np.uint64]

_TIMES_CHANCE = 5
"""Copies repeat at least this many times as many patterns as chance would."""
_SIGNIFICANCE = 1e-3
_MANY_PATTERNS = 20
"""With this many repeated patterns, or a quarter of all, a pattern needs no rare value to count as copied."""
_RARE_SHARE = 0.02
"""A value is rare if at most this share of the patterns have it."""
_OUTSIZE = 5
"""A pattern with this many times the rows of a typical repeated one, such as a row of zeros, needs a rare value."""
_SAMPLED_PATTERNS = 20_000
_PROBED_ROWS = 500
_PROBED_COLUMNS = 2

_found: dict[tuple[int, tuple[str, ...]], Positions | None] = {}
"""The result for each frame that is alive. A table's frame is never altered."""


def originals_in(frame: pd.DataFrame, computed: Collection[str] = ()) -> Positions | None:
    """Return, for each row, the position of the first row that it is a copy of, or its own. None means no copies.

    The `computed` columns follow from the others, so they are no evidence.

    >>> rows = pd.DataFrame({"a": [0.31, 1.72, 2.95, 0.48], "b": [5.1, 3.3, 9.4, 7.7], "c": [1.5, 2.9, 0.2, 6.1]})
    >>> originals_in(pd.concat([rows, rows], ignore_index=True)).tolist()
    [0, 1, 2, 3, 0, 1, 2, 3]
    """
    names = tuple(name for name in frame.columns if name not in computed)
    key = (id(frame), names)
    if key not in _found:
        _found[key] = _find_originals(frame, list(names))
        weakref.finalize(frame, _found.pop, key, None)
    return _found[key]


def _find_originals(frame: pd.DataFrame, names: list[str]) -> Positions | None:
    if len(names) < 2 or not _may_repeat(frame, names):
        return None
    pattern_of, distinct = pd.factorize(_row_hashes(frame, names))
    if len(distinct) == len(frame):
        return None
    positions = np.arange(len(frame))
    first_rows = np.empty(len(distinct), dtype=np.intp)
    first_rows[pattern_of[::-1]] = positions[::-1]
    # A row that a resample drew twice keeps its number, and says nothing about the data.
    sizes = np.bincount(pattern_of[~frame.index.duplicated()], minlength=len(distinct))
    copied = _Patterns(frame[names].take(first_rows), distinct, sizes).copied()
    if not copied.any():
        return None
    return np.where(copied[pattern_of], first_rows[pattern_of], positions)


def _may_repeat(frame: pd.DataFrame, names: list[str]) -> bool:
    """Whether any rows agree in the most varied columns. For measurements, this one sort settles that none repeat."""
    measured = [name for name in names if frame[name].dtype.kind in "fiuM"]
    step = max(1, len(frame) // _PROBED_ROWS)
    variety = {name: len(np.unique(frame[name].to_numpy()[::step])) for name in measured}
    most_varied = sorted(measured, key=variety.__getitem__)[-_PROBED_COLUMNS:]
    hashes = np.sort(_row_hashes(frame, most_varied))
    return bool((hashes[1:] == hashes[:-1]).any())


def _row_hashes(frame: pd.DataFrame, names: list[str]) -> Hashes:
    """Hash each row as a sum over its columns, so that one column can be taken out again."""
    hashes = np.zeros(len(frame), dtype=np.uint64)
    for place, name in enumerate(names):
        hashes += _cell_hashes(frame[name], place)
    return hashes


def _cell_hashes(column: pd.Series, place: int) -> Hashes:
    """Hash the cells of a column, differently for each `place` among the columns."""
    if column.dtype.kind == "f":
        bits = np.where(blanks_of(column), np.inf, numbers_of(column) + 0.0).view(np.uint64)  # −0 + 0 is 0
    elif column.dtype.kind in "iuM":
        bits = column.to_numpy().astype(np.uint64)
    elif isinstance(column.dtype, pd.CategoricalDtype):
        bits = column.cat.codes.to_numpy().astype(np.uint64)
    else:
        bits = pd.util.hash_array(column.to_numpy(dtype=object, na_value=""))
    salt = pd.util.hash_array(np.array([place + 1], dtype=np.uint64))
    return np.asarray(pd.util.hash_array(bits ^ salt))


class _Patterns:
    """The distinct rows of a table, with their hashes and the number of rows that have each."""

    def __init__(self, values: pd.DataFrame, hashes: Hashes, sizes: Positions) -> None:
        self.values = values
        self.hashes = hashes
        self.sizes = sizes
        self.count = len(values)
        self.thinning = -(-self.count // _SAMPLED_PATTERNS)
        """Chance is estimated from one pattern in this many."""

    def copied(self) -> Flags:
        """Flag the patterns whose rows are copies."""
        repeated = self.sizes > 1
        if not self._beats(int(repeated.sum()), self._repeats_if_independent):
            return np.zeros(self.count, dtype=bool)
        doubtful = repeated.copy()
        if repeated.sum() >= min(_MANY_PATTERNS, self.count / 4):
            doubtful &= self.sizes > _OUTSIZE * np.median(self.sizes[repeated])
        repeated[doubtful] = self._has_rare_value(np.flatnonzero(doubtful))
        by_near_misses = (self._repeats_by_near_misses(place) for place in range(self.values.shape[1]))
        total = int(repeated.sum())
        if self._beats(total, self._repeats_if_independent) and all(self._beats(total, by) for by in by_near_misses):
            return repeated
        return np.zeros(self.count, dtype=bool)

    @staticmethod
    def _beats(repeated: int, by_chance: float) -> bool:
        """Whether a number of repeated patterns is far above, and significantly above, a Poisson mean."""
        if repeated == 0 or repeated < _TIMES_CHANCE * by_chance:
            return False
        return bool(special.pdtrc(repeated - 1, by_chance) < _SIGNIFICANCE)

    @cached_property
    def _sample(self) -> pd.DataFrame:
        return self.values.take(np.flatnonzero(self.hashes % np.uint64(self.thinning) == 0))

    @cached_property
    def _agreement(self) -> Floats:
        """For each column, the chance that two patterns agree in it."""
        size = len(self._sample)
        chances = []
        for _, column in self._sample.items():
            counts = column.value_counts(dropna=False).to_numpy(dtype=float)
            agreeing_pairs = float(counts @ (counts - 1))
            chances.append((agreeing_pairs + 1) / (size * (size - 1) + 1))
        return np.array(chances)

    @cached_property
    def _repeats_if_independent(self) -> float:
        return float(self.count * -np.expm1(-self.count * self._agreement.prod()))

    def _repeats_by_near_misses(self, place: int) -> float:
        """The number of patterns that chance would repeat, to judge by those that differ in this column alone."""
        column = self.values.iloc[:, place]
        agreement = self._agreement[place]
        if agreement == 1:
            return 0.0
        others = self.hashes - _cell_hashes(column, place)
        # Thinning by the other columns keeps each set of near misses whole.
        kept = np.flatnonzero(others % np.uint64(self.thinning) == 0)
        group_of, _ = pd.factorize(others[kept])
        near_misses = np.bincount(group_of)[group_of] - 1
        expected_ties = near_misses * agreement / (1 - agreement)
        repeats = float(-np.expm1(-expected_ties).sum())
        if column.dtype.kind in "fiuM":
            repeats = max(repeats, _neighbours_on_grid(numbers_of(column)[kept], group_of))
        return repeats * self.thinning

    def _has_rare_value(self, places: Positions) -> Flags:
        """Flag those of these patterns that have a value which few others share. A zero or a blank is never rare."""
        has_rare = np.zeros(len(places), dtype=bool)
        most_sharing = max(1, _RARE_SHARE * len(self._sample))
        for name, column in self.values.take(places).items():
            sharing = self._sample[name].value_counts().reindex(column.to_numpy(), fill_value=0).to_numpy()
            is_value = ~blanks_of(column) & (column.to_numpy() != 0 if column.dtype.kind in "fiu" else True)
            has_rare |= is_value & (sharing <= most_sharing)
        return has_rare


def _neighbours_on_grid(values: Floats, group_of: Positions) -> float:
    """Half the number of near misses that are one step apart, where counts or rounded numbers come in steps.

    Two draws from a smooth distribution on a grid tie half as often as they are neighbours.
    """
    known = np.isfinite(values)
    values = values[known]
    group_of = group_of[known]
    gaps = np.diff(np.unique(values)).astype(np.float32)  # single precision hides the noise of the subtraction
    if not len(gaps):
        return 0.0
    steps, counts = np.unique(gaps, return_counts=True)
    order = np.lexsort((values, group_of))
    same_group = np.diff(group_of[order]) == 0
    one_step_apart = np.isclose(np.diff(values[order]), steps[counts.argmax()], rtol=1e-6, atol=0)
    return float((same_group & one_step_apart).sum()) / 2
