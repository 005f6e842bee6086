"""The lowest value of a function of numbers, whole numbers and choices, within bounds and under constraints.

Where the points are few, all are tried. Else a seeded sample is moved onto the constraints, and from the best of it
that lie apart the search goes on by turns: along each axis over its whole range, and downhill by SLSQP.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from mlr_core.values import Flags, Floats

Function = Callable[[Floats], Floats]
"""From (points, axes) to a value for each point; NaN where there is none."""

TOLERANCE = 1e-9
_MOST_TRIED = 20_000
_SAMPLE = 1_500
_STARTS = 8
_SCAN = 128
_MOST_TURNS = 40
_STEP = 1e-6


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    whole: bool = False
    ordered: bool = True
    """Otherwise its whole values only number some choices."""


@dataclass(frozen=True)
class Constraint:
    margin: Function
    relation: str
    """To zero: '>=', '>' or '=='."""
    smooth: bool = True


class Space:
    """Where the search may go."""

    def __init__(self, axes: Sequence[Axis], constraints: Sequence[Constraint], home: Floats) -> None:
        """`home` is the point to stay near, where nothing else decides."""
        self.constraints = constraints
        self.low, self.high = (np.array([getattr(each, end) for each in axes], dtype=float) for end in ("low", "high"))
        self.whole, self.ordered = (np.array([getattr(each, kind) for each in axes]) for kind in ("whole", "ordered"))
        self.span = np.where(self.high > self.low, self.high - self.low, 1.0)
        self.home = self._rounded(np.clip(home, self.low, self.high))
        self.exhaustive = bool(self.whole.all()) and math.prod((self.high - self.low + 1).tolist()) <= _MOST_TRIED
        self._equal = np.array([each.relation == "==" for each in constraints], dtype=bool)
        self._smooth = np.array([each.smooth for each in constraints], dtype=bool)
        self._strict = np.array([3 * TOLERANCE if each.relation == ">" else 0.0 for each in constraints])

    @cached_property
    def sample(self) -> Floats:
        """With many points on the faces, where the best ones often are."""
        if self.exhaustive:
            values = (np.arange(low, high + 1) for low, high in zip(self.low, self.high, strict=True))
            return np.stack(np.meshgrid(*values, indexing="ij"), axis=-1).reshape(-1, len(self.low))
        shares = np.random.default_rng(0).random((_SAMPLE, len(self.low)))
        shares = np.where(self.ordered, np.clip(1.2 * shares - 0.1, 0, 1), shares)
        points = self.low - self.whole / 2 + shares * (self.high - self.low + self.whole)
        return np.vstack([self.home, np.clip(self._rounded(points), self.low, self.high)])

    @cached_property
    def feasible(self) -> Floats:
        """The sample, as far as it can be brought to meet the constraints."""
        points = self.sample if self.exhaustive else self.repaired(self.sample)
        return points[self.allows(points)]

    @cached_property
    def _sizes(self) -> Floats:
        return np.array([size_of(each.margin(self.sample)) for each in self.constraints])

    def margins(self, points: Floats) -> Floats:
        """(points, constraints), each on a scale of about 1."""
        raw = np.array([each.margin(points) for each in self.constraints]).reshape(-1, len(points)).T
        return np.asarray(raw / self._sizes - self._strict)

    def allows(self, points: Floats) -> Flags:
        return np.asarray((np.abs(self._shortfalls(self.margins(points))) <= TOLERANCE).all(axis=1))

    def gaps(self, points: Floats, other: Floats) -> Floats:
        """Along each axis, as a share of its range."""
        return np.where(self.ordered, np.abs(points - other) / self.span, points != other)

    def repaired(self, points: Floats, fixed: Flags | bool = False) -> Floats:
        """Moved onto the constraints, but for the `fixed` cells. Whole numbers are rounded one at a time."""
        if not self._smooth.any():
            return self._rounded(points)
        free = np.broadcast_to(self.ordered & ~np.asarray(fixed), points.shape).copy()
        points = self._projected(points, free)
        for axis in np.flatnonzero(self.whole & self.ordered):
            moved = points[:, axis] != np.rint(points[:, axis])
            points[:, axis], free[:, axis] = np.rint(points[:, axis]), False
            if moved.any():
                points[moved] = self._projected(points[moved], free[moved])
        return points

    def _rounded(self, points: Floats) -> Floats:
        return np.where(self.whole, np.rint(points), points)

    def _shortfalls(self, margins: Floats) -> Floats:
        return np.where(self._equal, margins, np.minimum(margins, 0))

    def _projected(self, points: Floats, free: Flags) -> Floats:
        """By Gauss–Newton steps on the constraints that are broken, or just met."""
        points, rows = points.copy(), np.flatnonzero(free.any(axis=1))
        for _ in range(12):
            margins = self.margins(points[rows]) if len(rows) else np.zeros((0, len(self._equal)))
            short = np.nan_to_num(self._shortfalls(margins)) * self._smooth
            if not (broken := np.abs(short).max(axis=1) > TOLERANCE / 1000).any():
                break
            rows, short, active = rows[broken], short[broken], (self._equal | (margins < TOLERANCE))[broken]
            slopes = self.gradients(self.margins, points[rows], self.ordered) * (active & self._smooth)[:, :, None]
            movable = free[rows]
            for _ in range(2):  # the second time without the axes that would leave their range
                steps = -(np.linalg.pinv(slopes * movable[:, None], rcond=1e-7) @ short[:, :, None])[:, :, 0]
                movable = movable & ~np.where(steps < 0, points[rows] <= self.low, points[rows] >= self.high)
            points[rows] = np.clip(points[rows] + np.where(movable, steps, 0) * self.span, self.low, self.high)
        return points

    def gradients(self, function: Function, points: Floats, along: Flags) -> Floats:
        """(points, values, axes), for a share of each axis's range; zero on the other axes."""
        axes = np.flatnonzero(along)
        steps = (_STEP * self.span * np.eye(len(along)))[axes]
        ends = np.clip(points[:, None] + np.array([-steps, steps])[:, None], self.low, self.high)
        before, after = function(ends.reshape(-1, len(along))).reshape(2, len(points), len(axes), -1)
        widths = ((ends[1] - ends[0]) / self.span).sum(axis=2, keepdims=True)
        slopes = np.zeros((len(points), after.shape[2], len(along)))
        slopes[:, :, axes] = np.nan_to_num((after - before) / np.where(widths > 0, widths, 1)).swapaxes(1, 2)
        return slopes

    def neighbours(self, point: Floats) -> Floats:
        """All along each axis, and small steps of two whole numbers at once; then those that are allowed."""
        moves: list[tuple[list[int], Floats]] = []
        for axis, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            count = int(high - low) + 1 if not self.ordered[axis] else _SCAN
            near = point[axis] + np.arange(-7, 8) * (1 if self.whole[axis] else self.span[axis] / _SCAN / 8)
            values = np.clip([*np.linspace(low, high, count), *near, self.home[axis]], low, high)
            moves.append(([axis], np.unique(np.rint(values) if self.whole[axis] else values)[:, None]))
        wholes = np.flatnonzero(self.whole & self.ordered).tolist() if self.constraints else []
        steps = np.array(list(product(range(-3, 4) if len(wholes) < 6 else (-1, 1), repeat=2)))
        moves += [(list(pair), point[list(pair)] + steps) for pair in combinations(wholes, 2)]
        points = np.tile(point, (sum(len(values) for _, values in moves), 1))
        fixed, start = np.zeros(points.shape, dtype=bool), 0
        for axes, values in moves:
            points[start : start + len(values), axes], fixed[start : start + len(values), axes] = values, True
            start += len(values)
        points = self.repaired(np.clip(points, self.low, self.high), fixed)
        return np.asarray(points[self.allows(points)])

    def downhill(self, function: Function, point: Floats, along: Flags) -> Floats:
        """Whole numbers among `along` are taken for any numbers."""
        from scipy.optimize import minimize

        def at(shares: Floats) -> Floats:
            moved = point.copy()
            moved[along] = np.clip(self.low[along] + shares * self.span[along], self.low[along], self.high[along])
            return moved[None]

        def constraint(kind: str, among: Flags) -> dict[str, object]:
            return {
                "type": kind,
                "fun": lambda shares: np.nan_to_num(self.margins(at(shares))[0, among], nan=-1),
                "jac": lambda shares: self.gradients(self.margins, at(shares), along)[0][np.ix_(among, along)],
            }

        kinds = {"eq": self._smooth & self._equal, "ineq": self._smooth & ~self._equal}
        with warnings.catch_warnings(action="ignore"):  # of steps past a bound, which `at` takes back
            found = minimize(  # type: ignore[call-overload]
                lambda shares: np.nan_to_num(function(at(shares))[0], nan=1e6),
                ((point - self.low) / self.span)[along],
                jac=lambda shares: self.gradients(function, at(shares), along)[0, 0, along],
                method="SLSQP",
                bounds=[(0, 1)] * int(along.sum()),
                constraints=[constraint(kind, among) for kind, among in kinds.items() if among.any()],
                options={"ftol": 1e-14, "maxiter": 50},
            )
        shares = np.nan_to_num(found.x)
        return at(np.where(np.abs(shares - np.rint(shares)) < 1e-10, np.rint(shares), shares)).ravel()


def size_of(values: Floats) -> float:
    """How much they vary, whatever a few wild ones do."""
    known = values[np.isfinite(values)]
    if not len(known):
        return 1.0
    return float(np.ptp(np.quantile(known, [0.05, 0.95])) or np.ptp(known) or abs(known[0]) or 1.0)


def lowest(function: Function, space: Space) -> Floats:
    """Allowed points that hold the lowest value found and its rivals; none if no point is allowed and has a value."""
    points = space.feasible
    values = function(points) if len(points) else np.zeros(0)
    points = points[np.argsort(values, kind="stable")[: np.isfinite(values).sum()]]
    if space.exhaustive or not len(points):
        return points
    ends = [_descended(function, space, start) for start in apart(space, points, _STARTS, 0.2)]
    best = ends[int(np.argmin(function(np.array(ends))))]
    return np.vstack([*ends, space.neighbours(best), points[:_SCAN]])


def apart(space: Space, points: Floats, most: int, gap: float) -> list[Floats]:
    """The first points that each differ from all before them by this share of some axis."""
    chosen: list[Floats] = []
    while len(points) and len(chosen) < most:
        chosen.append(points[0])
        points = points[space.gaps(points, points[0]).max(axis=1) > gap]
    return chosen


def _descended(function: Function, space: Space, point: Floats) -> Floats:
    value, movable = function(point[None])[0], space.ordered & (space.high > space.low)

    def take_best(points: Floats) -> float:
        """Returns the gain."""
        nonlocal point, value
        values = np.nan_to_num(function(points), nan=np.inf) if len(points) else np.array([np.inf])
        if (gain := value - values.min()) > 0:
            point, value = points[int(values.argmin())], values.min()
        return float(gain)

    for _ in range(_MOST_TURNS):
        for along in [movable, movable & ~space.whole] if (movable & space.whole).any() else [movable]:
            if along.any():
                polished = space.repaired(space.downhill(function, point, along)[None])
                around = space.neighbours(polished[0]) if (along & space.whole).any() else polished[:0]
                take_best(np.vstack([polished[space.allows(polished)], around]))
        if take_best(space.neighbours(point)) <= TOLERANCE / 100:
            break
    return point
