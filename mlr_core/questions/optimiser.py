"""The lowest value of a function of numbers, whole numbers and choices, within bounds and under constraints.

Where the points are few, all are tried. Else a seeded sample is moved onto the constraints, and from the best of it
that lie apart the search goes on by turns: along each axis over its whole range, and downhill by SLSQP.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, product

import numpy as np

from mlr_core import progress
from mlr_core.base.values import Flags, Floats, Positions

Function = Callable[[Floats], Floats]
"""From (points, axes) to a value for each point; NaN where there is none."""

TOLERANCE = 1e-9
_MOST_TRIED = 20_000
_SAMPLE = 1_500
_STARTS = 8
_SCAN = 128
_MOST_REPAIRED = 640
_MOST_TURNS = 40
_MOST_STEPS = 12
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

    def distance(self, points: Floats) -> Floats:
        """From `home`, squared."""
        return np.asarray(np.square(self.gaps(points, self.home)).sum(axis=1))

    def nearest_first(self, points: Floats) -> Floats:
        return points[np.argsort(self.distance(points), kind="stable")]

    def repaired(self, points: Floats, fixed: Flags | bool = False, near: Floats | None = None) -> Floats:
        """Moved onto the constraints, but for the `fixed` cells. A point that all are `near` lends them its slopes."""
        if not self._smooth.any():
            return self._rounded(points)
        points, free = points.copy(), np.broadcast_to(self.ordered & ~np.asarray(fixed), points.shape).copy()
        slopes = self.with_gradients(self.margins, points if near is None else near[None], self.ordered)[1]
        slopes = np.broadcast_to(slopes, (len(points), *slopes.shape[1:])).copy()
        self._project(points, free, slopes, np.arange(len(points)))
        # Whole numbers are rounded half at a time, the coarsest first, so that the finer ones can make up for it.
        left = [axis for axis in np.argsort(self.span, kind="stable") if self.whole[axis] and self.ordered[axis]]
        while left:
            axes, left = left[: (half := (len(left) + 1) // 2)], left[half:]
            moved = np.flatnonzero((points[:, axes] != np.rint(points[:, axes])).any(axis=1))
            points[:, axes] = np.rint(points[:, axes])
            free[:, axes] = False
            self._project(points, free, slopes, moved)
        return points

    def _rounded(self, points: Floats) -> Floats:
        return np.where(self.whole, np.rint(points), points)

    def _shortfalls(self, margins: Floats) -> Floats:
        return np.where(self._equal, margins, np.minimum(margins, 0))

    @np.errstate(all="ignore")
    def _project(self, points: Floats, free: Flags, slopes: Floats, rows: Positions) -> None:
        """Moves some rows in place, by Gauss–Newton steps on the constraints that are broken, or just met.

        Each step corrects their `slopes` by what it showed (Broyden), which costs far less than measuring them again.
        """
        if not len(rows := rows[free[rows].any(axis=1)]):
            return
        margins = self.margins(points[rows])
        going = np.ones(len(rows), dtype=bool)
        for _ in range(_MOST_STEPS):
            short = np.nan_to_num(self._shortfalls(margins)) * self._smooth
            if not (going := going & (np.abs(short).max(axis=1) > TOLERANCE / 1000)).any():
                return
            rows, margins, short, start = rows[going], margins[going], short[going], points[rows[going]]
            active = (self._equal | (margins < TOLERANCE)) & self._smooth
            movable = free[rows]
            for _ in range(2):  # the second time without the axes that would leave their range
                steps = -_least_change(slopes[rows] * active[:, :, None] * movable[:, None], short)
                movable = movable & ~np.where(steps < 0, start <= self.low, start >= self.high)
            points[rows] = np.clip(start + np.where(movable, steps, 0) * self.span, self.low, self.high)
            moves = (points[rows] - start) / self.span
            before = margins
            margins = self.margins(points[rows])
            surprise = np.nan_to_num(margins - before) - np.einsum("pca,pa->pc", slopes[rows], moves)
            lengths = np.square(moves).sum(axis=1)
            telling = np.where(lengths > _STEP**3, lengths, np.inf)  # a tiny move shows only rounding
            slopes[rows] += surprise[:, :, None] * (moves / telling[:, None])[:, None]
            going = lengths > 0

    def with_gradients(self, function: Function, points: Floats, along: Flags) -> tuple[Floats, Floats]:
        """(points, values), and (points, values, axes) for a share of each axis's range; zero on the other axes."""
        axes = np.flatnonzero(along)
        steps = (_STEP * self.span * np.eye(len(along)))[axes]
        tried = np.clip(points[:, None] + np.vstack([np.zeros(len(along)), -steps, steps]), self.low, self.high)
        values = function(tried.reshape(-1, len(along))).reshape(*tried.shape[:2], -1)
        before = slice(1, 1 + len(axes))
        after = slice(1 + len(axes), None)
        widths = ((tried[:, after] - tried[:, before]) / self.span).sum(axis=2, keepdims=True)
        rises = np.nan_to_num((values[:, after] - values[:, before]) / np.where(widths > 0, widths, 1))
        slopes = np.zeros((len(points), values.shape[2], len(along)))
        slopes[:, :, axes] = rises.swapaxes(1, 2)
        return values[:, 0], slopes

    def neighbours(self, point: Floats) -> Floats:
        """All along each axis, and small steps of two whole numbers at once; then those that are allowed."""
        moves: list[tuple[list[int], Floats]] = []
        scan = min(_SCAN, _MOST_REPAIRED // len(point)) if self._smooth.any() else _SCAN
        for axis, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            count = int(high - low) + 1 if not self.ordered[axis] else scan
            near = point[axis] + np.arange(-7, 8) * (1 if self.whole[axis] else self.span[axis] / _SCAN / 8)
            values = np.clip([*np.linspace(low, high, count), *near, self.home[axis]], low, high)
            moves.append(([axis], np.unique(np.rint(values) if self.whole[axis] else values)[:, None]))
        wholes = np.flatnonzero(self.whole & self.ordered).tolist() if self.constraints else []
        steps = np.array(list(product(range(-3, 4) if len(wholes) < 6 else (-1, 1), repeat=2)))
        moves += [(list(pair), point[list(pair)] + steps) for pair in combinations(wholes, 2)]
        points = np.tile(point, (sum(len(values) for _, values in moves), 1))
        fixed = np.zeros(points.shape, dtype=bool)
        start = 0
        for axes, values in moves:
            points[start : start + len(values), axes], fixed[start : start + len(values), axes] = values, True
            start += len(values)
        points = self.repaired(np.clip(points, self.low, self.high), fixed, point)
        return np.asarray(points[self.allows(points)])

    def downhill(self, function: Function, point: Floats, along: Flags) -> Floats:
        """Whole numbers among `along` are taken for any numbers."""
        from scipy.optimize import minimize

        def at(shares: Sequence[float]) -> Floats:
            moved = point.copy()
            moved[along] = np.clip(self.low[along] + shares * self.span[along], self.low[along], self.high[along])
            return moved

        def with_margins(points: Floats) -> Floats:
            return np.column_stack([function(points), self.margins(points)])

        @lru_cache(1)
        def measured(*shares: float) -> tuple[Floats, Floats]:
            """The function and the margins, with their gradients. SLSQP asks for each in turn."""
            progress.pulse()
            [values], [slopes] = self.with_gradients(with_margins, at(shares)[None], along)
            return np.where(np.isnan(values), [1e6] + [-1] * len(self.constraints), values), slopes[:, along]

        def constraint(kind: str, among: Flags) -> dict[str, object]:
            return {
                "type": kind,
                "fun": lambda shares: measured(*shares)[0][1:][among],
                "jac": lambda shares: measured(*shares)[1][1:][among],
            }

        kinds = {"eq": self._smooth & self._equal, "ineq": self._smooth & ~self._equal}
        with warnings.catch_warnings(action="ignore"):  # of steps past a bound, which `at` takes back
            found = minimize(  # type: ignore[call-overload]
                lambda shares: measured(*shares)[0][0],
                ((point - self.low) / self.span)[along],
                jac=lambda shares: measured(*shares)[1][0].copy(),
                method="SLSQP",
                bounds=[(0, 1)] * int(along.sum()),
                constraints=[constraint(kind, among) for kind, among in kinds.items() if among.any()],
                options={"ftol": 1e-14, "maxiter": 50},
            )
        shares = np.nan_to_num(found.x)
        return at(np.where(np.abs(shares - np.rint(shares)) < 1e-10, np.rint(shares), shares))


def _least_change(slopes: Floats, changes: Floats) -> Floats:
    """For each point, the shortest step that changes its margins so much, or as nearly as can be."""
    grams = slopes @ slopes.swapaxes(1, 2)
    ridge = 1e-13 * np.trace(grams, axis1=1, axis2=2)[:, None, None] + 1e-30  # constraints may be idle, or repeat
    pulls = np.linalg.solve(grams + ridge * np.eye(changes.shape[1]), changes[:, :, None])
    return np.asarray((slopes * pulls).sum(axis=1))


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
    starts = apart(space, points, _STARTS, 0.2)
    seen = set[bytes]()
    ends = [_descended(function, space, start, seen) for start in progress.each(starts)]
    best = ends[int(np.argmin(function(np.array(ends))))]
    return np.vstack([*ends, space.neighbours(best), points[:_SCAN]])


def apart(space: Space, points: Floats, most: int, gap: float) -> list[Floats]:
    """The first points that each differ from all before them by this share of some axis."""
    chosen: list[Floats] = []
    while len(points) and len(chosen) < most:
        chosen.append(points[0])
        points = points[space.gaps(points, points[0]).max(axis=1) > gap]
    return chosen


def _descended(function: Function, space: Space, point: Floats, seen: set[bytes]) -> Floats:
    """`seen` holds the points whose neighbours have been tried, since most starts soon meet."""
    value = function(point[None])[0]
    movable = space.ordered & (space.high > space.low)

    def take_best(points: Floats) -> float:
        """Returns the gain."""
        nonlocal point, value
        values = np.nan_to_num(function(points), nan=np.inf) if len(points) else np.array([np.inf])
        if (gain := value - values.min()) > 0:
            point = points[int(values.argmin())]
            value = values.min()
        return float(gain)

    def new_neighbours(centre: Floats) -> Floats:
        place = np.where(space.whole, centre, np.round((centre - space.low) / space.span, 5)).tobytes()
        is_new = place not in seen
        seen.add(place)
        return space.neighbours(centre) if is_new else np.empty((0, len(centre)))

    for _ in range(_MOST_TURNS):
        for along in [movable, movable & ~space.whole] if (movable & space.whole).any() else [movable]:
            if along.any():
                polished = space.repaired(space.downhill(function, point, along)[None])
                around = new_neighbours(polished[0]) if (along & space.whole).any() else polished[:0]
                take_best(np.vstack([polished[space.allows(polished)], around]))
        if take_best(new_neighbours(point)) <= TOLERANCE / 100:
            break
    return point
