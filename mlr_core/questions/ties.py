"""Find the inputs that the others all but fix, and the way in which each can move without leaving the data.

Inputs take their turn by the strength of their own effect. Those that come later *follow* a tied input, along their
regression on it. Those that came earlier stay put, so it moves only between the percentiles of its residuals on them.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from mlr_core.base.values import Flags, Floats
from mlr_core.data.preparing import Input
from mlr_core.model.fitting.coverage import Tie, Value
from mlr_core.questions.input_sample import MIN_FREE_SHARE, NO_SHARE, Held, InputSample, is_grouping
from mlr_core.questions.reading_points import ReadingPoints, short_value

_PATH_POINTS = 9
_FEWEST_ROWS_TO_BEND = 200
_MOST_GIVEN = 3
_MARKED_LOSS = 1.5
"""An input that takes the last of a number's room follows it only if it divides that room by this much."""


def ties_of(points: ReadingPoints, values: Mapping[str, Floats]) -> dict[str, Tie]:
    """The tie of each input that has one. `values` has each input's number, or the place of its level, in each row."""
    sources = [source for source in points.inputs.values() if _can_be_tied(points, source, values[source.name])]
    if len(sources) < 2:
        return {}
    sample = InputSample(points, sources, values)
    tied = sample.tied_numbers()
    if not tied:
        return {}
    order = sorted(sample.sources, key=lambda source: (not _is_time(source), -_evidence(points, source)))
    earlier = Held(sample)
    ties = {}
    for place, source in enumerate(order):
        later = [each for each in order[place + 1 :] if not _is_time(each)]
        if is_grouping(source):
            tie = _tie_of_groups(sample, source, earlier.sources, later)
        else:
            tie = _tie_of_number(sample, source, earlier, later) if source.name in tied else None
        if tie is not None:
            ties[source.name] = tie
        if tie is not None and tie.usual is not None:
            sample.centre[sample.places[source.name]] = tie.usual
        earlier = earlier.plus(source)
    return ties


def _can_be_tied(points: ReadingPoints, source: Input, values: Floats) -> bool:
    """Whether an input takes part. A yearly wave is no straight line, and the target's past is told apart."""
    is_wave = source.variable.function.time_term == "fourier"
    is_past = source.column in points.inputs.fit.own_design.target_lags
    return not (is_wave or is_past or np.isnan(values).all())


def _is_time(source: Input) -> bool:
    """Whether an input is the passing of time, which no other input can take along."""
    return source.kind == "date" or source.date_part == "year"


def _evidence(points: ReadingPoints, source: Input) -> float:
    """How far the χ² of dropping an input exceeds what chance gives; least for one that has no test."""
    terms = points.inputs.terms[source.name]
    test = points.inputs.fit.drop_test(terms) if terms else None
    return test.df * (test.f - 1) if test and not np.isnan(test.f) else -np.inf


def _tie_of_number(sample: InputSample, source: Input, earlier: Held, later: Sequence[Input]) -> Tie | None:
    """The range that the earlier inputs leave a number, and the later ones that must follow it over that."""
    tie = _range_beside(sample, source, earlier)
    if not tie.values:
        return _range_in_another_group(sample, source, earlier) or tie
    start, end = map(float, tie.values)
    room = 1.0 if tie.usual is None else earlier.free_share(source)
    followers = sample.passed_by(source, start, end, later)
    held = earlier
    # The last to be tried are the likeliest to follow, and a number that is nearly constant has little to give.
    candidates = [other for other in later if other not in followers]
    for other in sorted(candidates, key=partial(_varies_in_most_rows, sample.points)):
        trial = held.plus(other)
        left = trial.free_share(source)
        is_marked = left * _MARKED_LOSS < held.free_share(source)
        if left < room * (MIN_FREE_SHARE if is_marked else MIN_FREE_SHARE / 2):
            followers.append(other)
        else:
            held = trial
    followers.sort(key=lambda other: -sample.closeness(source, other))
    if not (followers or tie.given):
        return None
    between = (short_value(source, value, end - start, 3) for value in np.linspace(start, end, _PATH_POINTS)[1:-1])
    path = np.unique([start, *between, end]) if followers else np.array([start, end])
    expected_of = _along(sample, source, held, followers, path)
    possible = np.ones(len(path), dtype=bool)
    for other in (other for other in followers if not is_grouping(other)):
        expected = _in_order(sample, source, path[:, None], other, expected_of[other.name])
        possible &= ((other.low <= expected) & (expected <= other.high))[:, 0]
        expected_of[other.name] = expected
    # Regressions that leave the data all the way say nothing of where it is, so then they are only cut to their ranges.
    kept = possible if possible.sum() > 1 else np.ones(len(path), dtype=bool)
    moves = {other.name: _as_values(sample, other, expected_of[other.name][kept]) for other in followers}
    return tie.but(values=tuple(path[kept].tolist()), followers=moves)


def _varies_in_most_rows(points: ReadingPoints, source: Input) -> bool:
    """Whether an input's quartiles differ, as a category's are taken to."""
    return bool(source.levels) or points.percentiles(source).p25 < points.percentiles(source).p75


def _range_beside(sample: InputSample, source: Input, earlier: Held) -> Tie:
    """The two values between which a number lies while the earlier inputs stay put; none if it has no room."""
    start, end = sample.points.span(source)
    usual = None
    given: list[Input] = []
    room = earlier.free_share(source)
    if room < MIN_FREE_SHARE:
        given = _closest(sample, source, earlier.sources)
        (expected,), residuals = earlier.regress(sample.of(source))
        alike = sample.rows_like_centre([other for other in given if is_grouping(other)])
        seen = sample.values[source.name][alike]
        percentiles = expected + np.quantile(residuals[alike], [0.1, 0.5, 0.9])
        low, middle, high = percentiles.clip(seen.min(), seen.max()).tolist()
        start = end
        if room > NO_SHARE and low < high:
            start, usual, end = (short_value(source, value, high - low, 2) for value in (low, middle, high))
    for other in sample.passed_by(source, start, end, earlier.sources):
        bound = sample.centre_of(other)
        start, end = (start, min(end, bound)) if sample.never_above(source, other) else (max(start, bound), end)
        given = given if other in given else [other, *given]
    names = tuple(other.name for other in given[:_MOST_GIVEN])
    return Tie(values=(start, end), given=names, usual=usual) if start < end else Tie(given=names)


def _range_in_another_group(sample: InputSample, source: Input, earlier: Held) -> Tie | None:
    """A number's range in the largest group in which it varies, such as messages among those with a mailbox."""
    for grouping in (each for each in earlier.sources if is_grouping(each) and sample.fixes(each, source)):
        for level, in_group in sorted(sample.groups(grouping).items(), key=lambda group: -group[1].sum()):
            low, high = np.quantile(sample.values[source.name][in_group], [0.1, 0.9]).tolist()
            if low < high:
                ends = tuple(short_value(source, value, high - low, 2) for value in (low, high))
                return Tie(values=ends, given=(grouping.name,), held={grouping.name: level})
    return None


def _closest(sample: InputSample, number: Input, others: Sequence[Input]) -> list[Input]:
    """The few inputs that do most to fix a number, taken one at a time until they tie it."""
    held = Held(sample)
    candidates = sorted(others, key=lambda other: -sample.closeness(number, other))[: 3 * _MOST_GIVEN]
    while candidates and len(held.sources) < _MOST_GIVEN and held.free_share(number) >= MIN_FREE_SHARE:
        held = min(map(held.plus, candidates), key=lambda trial: trial.free_share(number))
        candidates.remove(held.sources[-1])
    return list(held.sources)


def _along(
    sample: InputSample, source: Input, held: Held, followers: Sequence[Input], path: Floats
) -> dict[str, Floats]:
    """The followers' expected columns at each value on a number's path. With enough rows, their line may bend."""
    if not followers:
        return {}
    own = sample.of(source)
    knots = np.unique(np.quantile(own, [0, 0.25, 0.5, 0.75] if sample.rows >= _FEWEST_ROWS_TO_BEND else [0]))
    expected, residuals = held.regress(np.hstack([np.maximum(own - knots, 0), *map(sample.of, followers)]))
    count = len(knots)
    slopes = np.linalg.lstsq(residuals[:, :count], residuals[:, count:], rcond=1e-6)[0]
    columns = expected[count:] + (np.maximum(path[:, None] - knots, 0) - expected[:count]) @ slopes
    ends = np.cumsum([sample.of(other).shape[1] for other in followers])[:-1]
    return {other.name: each for other, each in zip(followers, np.split(columns, ends, axis=1), strict=True)}


def _in_order(sample: InputSample, source: Input, path: Floats, follower: Input, expected: Floats) -> Floats:
    """A follower's values, kept on the one side of the number's if every row has them there."""
    if sample.never_above(follower, source):
        return np.minimum(expected, path)
    return np.maximum(expected, path) if sample.never_above(source, follower) else expected


def _as_values(sample: InputSample, source: Input, columns: Floats) -> tuple[Value, ...]:
    """The values of an input that are nearest to some expected columns."""
    if source.levels:
        levels = list(sample.points.common_levels(source))
        return tuple(levels[place] for place in columns.argmax(axis=1))
    if source.two_valued:
        return tuple(np.where(columns[:, 0] > (source.low + source.high) / 2, source.high, source.low).tolist())
    return tuple(columns[:, 0].clip(source.low, source.high).tolist())


def _tie_of_groups(sample: InputSample, source: Input, earlier: Sequence[Input], later: Sequence[Input]) -> Tie | None:
    """The levels that occur where the earlier numbers are held, and the later numbers that each level all but fixes."""

    followers = [other for other in later if sample.fixes(source, other)]
    groups = sample.groups(source)
    given = [other for other in earlier if sample.fixes(source, other)] if len(groups) > 2 else []
    for number in given:
        values, centre = sample.values[number.name], sample.centre_of(number)
        distance = {level: max(values[at].min() - centre, centre - values[at].max(), 0) for level, at in groups.items()}
        second_nearest = sorted(distance.values())[1]
        groups = {level: at for level, at in groups.items() if distance[level] <= second_nearest}
    if len(groups) < 2 or not (followers or given):
        return None
    moves = {other.name: tuple(_usual_in(sample, other, at) for at in groups.values()) for other in followers}
    return Tie(values=tuple(groups), given=tuple(number.name for number in given), followers=moves)


def _usual_in(sample: InputSample, number: Input, group: Flags) -> float:
    """A number's median in a group. It is rounded so as not to be one row's, unless the whole group has that value."""
    values = sample.values[number.name]
    median = float(np.median(values[group]))
    is_shared = group.sum() > 1 and not np.ptp(values[group])
    return median if is_shared else short_value(number, median, float(np.ptp(values)), 3)
