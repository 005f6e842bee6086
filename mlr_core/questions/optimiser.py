"""The lowest value of a function of numbers, whole numbers and choices, within bounds and under constraints.

This is a multistart search. Where the points are few, all are tried. Otherwise a seeded sample is projected onto the
constraints, and a local search starts from each of its best points that lie apart. That alternates between a scan
along each axis and a descent by SLSQP. A point is a row of an array, with one number for each axis. A constraint's
margin is the amount that must be zero, or at least zero, for it to be met.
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
MAX_EXHAUSTIVE_POINTS = 20_000
SAMPLE_POINTS = 1_500
STARTING_POINTS = 8
SCAN_POINTS = 128
"""How many values are tried along one axis."""
MAX_PROJECTED_POINTS = 640
MAX_ROUNDS = 40
MAX_PROJECTION_STEPS = 12
DIFFERENCE_STEP = 1e-6
"""The step of a finite difference, as a share of an axis's range."""


@dataclass(frozen=True)
class SearchAxis:
    """The range of one coordinate of the search."""

    low: float
    high: float
    whole: bool = False
    ordered: bool = True
    """False where its whole values only number some choices, such as the levels of a category."""


@dataclass(frozen=True)
class Constraint:
    """A condition on the points. One that is not `smooth` has no gradient, so points can only be tested against it."""

    margin: Function
    relation: str
    """How the margin must compare with zero: '>=', '>' or '=='."""
    smooth: bool = True


class SearchSpace:
    """The points that the search may visit: those within the axes' ranges that meet the constraints."""

    def __init__(self, axes: Sequence[SearchAxis], constraints: Sequence[Constraint], origin: Floats) -> None:
        """Set up the space. `origin` is the point to stay near where nothing else decides."""
        self.constraints = constraints
        self.low, self.high = (np.array([getattr(each, end) for each in axes], dtype=float) for end in ("low", "high"))
        self.whole, self.ordered = (np.array([getattr(each, kind) for each in axes]) for kind in ("whole", "ordered"))
        self.span = np.where(self.high > self.low, self.high - self.low, 1.0)
        self.origin = self._rounded(np.clip(origin, self.low, self.high))
        self.exhaustive = (
            bool(self.whole.all()) and math.prod((self.high - self.low + 1).tolist()) <= MAX_EXHAUSTIVE_POINTS
        )
        self._equal = np.array([each.relation == "==" for each in constraints], dtype=bool)
        self._smooth = np.array([each.smooth for each in constraints], dtype=bool)
        self._strict_margin = np.array([3 * TOLERANCE if each.relation == ">" else 0.0 for each in constraints])

    @cached_property
    def sample(self) -> Floats:
        """Every point if they are few, or else a seeded sample with many on the faces, where optima often lie."""
        if self.exhaustive:
            values = (np.arange(low, high + 1) for low, high in zip(self.low, self.high, strict=True))
            return np.stack(np.meshgrid(*values, indexing="ij"), axis=-1).reshape(-1, len(self.low))
        shares = np.random.default_rng(0).random((SAMPLE_POINTS, len(self.low)))
        # Stretching and clipping puts a twelfth of the points on each bound.
        shares = np.where(self.ordered, np.clip(1.2 * shares - 0.1, 0, 1), shares)
        padding = np.where(self.whole, 0.5, 0.0)  # so that rounding gives the end values their full share
        points = self.low - padding + shares * (self.high - self.low + 2 * padding)
        return np.vstack([self.origin, np.clip(self._rounded(points), self.low, self.high)])

    @cached_property
    def feasible(self) -> Floats:
        """The points of the sample that meet the constraints once they are projected onto them."""
        points = self.sample if self.exhaustive else self.projected(self.sample)
        return points[self.allows(points)]

    @cached_property
    def _sizes(self) -> Floats:
        return np.array([robust_spread(each.margin(self.sample)) for each in self.constraints])

    def margins(self, points: Floats) -> Floats:
        """Each point's margin on each constraint, scaled to be of size about 1. The shape is (points, constraints)."""
        raw = np.array([each.margin(points) for each in self.constraints]).reshape(-1, len(points)).T
        return np.asarray(raw / self._sizes - self._strict_margin)

    def allows(self, points: Floats) -> Flags:
        """Which points meet every constraint."""
        return np.asarray((np.abs(self._shortfalls(self.margins(points))) <= TOLERANCE).all(axis=1))

    def gaps(self, points: Floats, other: Floats) -> Floats:
        """The distance of each point from another along each axis, as a share of that axis's range."""
        return np.where(self.ordered, np.abs(points - other) / self.span, points != other)

    def squared_distance(self, points: Floats) -> Floats:
        """The squared distance of each point from the `origin`."""
        return np.asarray(np.square(self.gaps(points, self.origin)).sum(axis=1))

    def nearest_first(self, points: Floats) -> Floats:
        return points[np.argsort(self.squared_distance(points), kind="stable")]

    def projected(self, points: Floats, fixed: Flags | bool = False, near: Floats | None = None) -> Floats:
        """The points moved onto the constraints, with their `fixed` coordinates left alone.

        If all of them lie `near` one point, the constraints' gradients are measured only there.
        """
        if not self._smooth.any():
            return self._rounded(points)
        points = points.copy()
        free = np.broadcast_to(self.ordered & ~np.asarray(fixed), points.shape).copy()
        slopes = self.with_gradients(self.margins, points if near is None else near[None], self.ordered)[1]
        slopes = np.broadcast_to(slopes, (len(points), *slopes.shape[1:])).copy()
        self._project(points, free, slopes, np.arange(len(points)))
        # Each pass rounds half of the whole-number axes that are left, those with the fewest values first, so that
        # the others can make up for it.
        left = [axis for axis in np.argsort(self.span, kind="stable") if self.whole[axis] and self.ordered[axis]]
        while left:
            half = (len(left) + 1) // 2
            axes = left[:half]
            left = left[half:]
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
        """Move some of the points in place, by Gauss–Newton steps on the constraints that are broken or just met.

        After each step Broyden's update corrects the `slopes`, which costs far less than measuring them again.
        """
        rows = rows[free[rows].any(axis=1)]
        if not len(rows):
            return
        margins = self.margins(points[rows])
        unfinished = np.ones(len(rows), dtype=bool)
        for _ in range(MAX_PROJECTION_STEPS):
            shortfalls = np.nan_to_num(self._shortfalls(margins)) * self._smooth
            unfinished = unfinished & (np.abs(shortfalls).max(axis=1) > TOLERANCE / 1000)
            if not unfinished.any():
                return
            rows = rows[unfinished]
            margins = margins[unfinished]
            shortfalls = shortfalls[unfinished]
            start = points[rows]
            active = (self._equal | (margins < TOLERANCE)) & self._smooth
            movable = free[rows]
            for _ in range(2):  # the second time without the axes that would leave their range
                steps = -_minimum_norm_step(slopes[rows] * active[:, :, None] * movable[:, None], shortfalls)
                movable = movable & ~np.where(steps < 0, start <= self.low, start >= self.high)
            points[rows] = np.clip(start + np.where(movable, steps, 0) * self.span, self.low, self.high)
            moves = (points[rows] - start) / self.span
            before = margins
            margins = self.margins(points[rows])
            secant_error = np.nan_to_num(margins - before) - np.einsum("pca,pa->pc", slopes[rows], moves)
            lengths = np.square(moves).sum(axis=1)
            step_squares = np.where(lengths > DIFFERENCE_STEP**3, lengths, np.inf)  # a tiny move shows only rounding
            slopes[rows] += secant_error[:, :, None] * (moves / step_squares[:, None])[:, None]
            unfinished = lengths > 0

    def with_gradients(self, function: Function, points: Floats, along: Flags) -> tuple[Floats, Floats]:
        """A function's values at the points, and its gradients by central differences on the axes marked `along`.

        The shapes are (points, values) and (points, values, axes). A gradient is for the whole range of its axis.
        """
        axes = np.flatnonzero(along)
        steps = (DIFFERENCE_STEP * self.span * np.eye(len(along)))[axes]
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
        """The feasible points found by scanning along each axis, and by small steps of two whole numbers at once."""
        moves: list[tuple[list[int], Floats]] = []
        scan = min(SCAN_POINTS, MAX_PROJECTED_POINTS // len(point)) if self._smooth.any() else SCAN_POINTS
        for axis, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            count = int(high - low) + 1 if not self.ordered[axis] else scan
            # Beside the coarse scan, a fine one of 15 values around the point.
            near = point[axis] + np.arange(-7, 8) * (1 if self.whole[axis] else self.span[axis] / SCAN_POINTS / 8)
            values = np.clip([*np.linspace(low, high, count), *near, self.origin[axis]], low, high)
            moves.append(([axis], np.unique(np.rint(values) if self.whole[axis] else values)[:, None]))
        wholes = np.flatnonzero(self.whole & self.ordered).tolist() if self.constraints else []
        # Pairs move by up to 3 each, or by 1 where there are many pairs.
        steps = np.array(list(product(range(-3, 4) if len(wholes) < 6 else (-1, 1), repeat=2)))
        moves += [(list(pair), point[list(pair)] + steps) for pair in combinations(wholes, 2)]
        points = np.tile(point, (sum(len(values) for _, values in moves), 1))
        fixed = np.zeros(points.shape, dtype=bool)
        start = 0
        for axes, values in moves:
            stretch = slice(start, start + len(values))
            points[stretch, axes] = values
            fixed[stretch, axes] = True
            start += len(values)
        points = self.projected(np.clip(points, self.low, self.high), fixed, point)
        return np.asarray(points[self.allows(points)])

    def downhill(self, function: Function, point: Floats, along: Flags) -> Floats:
        """The point that SLSQP reaches from this one, moving the axes marked `along`.

        Whole numbers may become fractions.
        """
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
            # Where there is no value, the point counts as very bad and as breaking every constraint.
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


def _minimum_norm_step(slopes: Floats, changes: Floats) -> Floats:
    """For each point, the shortest step that changes its margins so much, or as nearly as can be."""
    grams = slopes @ slopes.swapaxes(1, 2)
    ridge = 1e-13 * np.trace(grams, axis1=1, axis2=2)[:, None, None] + 1e-30  # constraints may be idle, or repeat
    multipliers = np.linalg.solve(grams + ridge * np.eye(changes.shape[1]), changes[:, :, None])
    return np.asarray((slopes * multipliers).sum(axis=1))


def robust_spread(values: Floats) -> float:
    """How much some values vary, whatever a few wild ones do: the width of their middle 90%, and never zero."""
    known = values[np.isfinite(values)]
    if not len(known):
        return 1.0
    return float(np.ptp(np.quantile(known, [0.05, 0.95])) or np.ptp(known) or abs(known[0]) or 1.0)


def candidate_minima(function: Function, space: SearchSpace) -> Floats:
    """Feasible points that include the lowest one found and its rivals, in no order and perhaps repeated.

    There are none if no feasible point has a value.
    """
    points = space.feasible
    values = function(points) if len(points) else np.zeros(0)
    points = points[np.argsort(values, kind="stable")[: np.isfinite(values).sum()]]
    if space.exhaustive or not len(points):
        return points
    starts = distinct_points(space, points, STARTING_POINTS, 0.2)
    seen = set[bytes]()
    ends = [_local_search(function, space, start, seen) for start in progress.each(starts)]
    best = ends[int(np.argmin(function(np.array(ends))))]
    return np.vstack([*ends, space.neighbours(best), points[:SCAN_POINTS]])


def distinct_points(space: SearchSpace, points: Floats, most: int, gap: float) -> list[Floats]:
    """The first points that each differ from all before them by this share of some axis."""
    chosen: list[Floats] = []
    while len(points) and len(chosen) < most:
        chosen.append(points[0])
        points = points[space.gaps(points, points[0]).max(axis=1) > gap]
    return chosen


def _local_search(function: Function, space: SearchSpace, point: Floats, seen: set[bytes]) -> Floats:
    """Improve a point by turns of descent and scanning, until neither gains.

    `seen` holds the points whose neighbours have been tried, since most starts soon meet.
    """
    value = function(point[None])[0]
    movable = space.ordered & (space.high > space.low)

    def take_best(points: Floats) -> float:
        """Move to the best of these points if it is lower, and return the gain."""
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

    # Descend with whole numbers relaxed, and then again with them held at their rounded values.
    descents = [movable, movable & ~space.whole] if (movable & space.whole).any() else [movable]
    for _ in range(MAX_ROUNDS):
        for along in descents:
            if along.any():
                polished = space.projected(space.downhill(function, point, along)[None])
                around = new_neighbours(polished[0]) if (along & space.whole).any() else polished[:0]
                take_best(np.vstack([polished[space.allows(polished)], around]))
        if take_best(new_neighbours(point)) <= TOLERANCE / 100:
            break
    return point
