"""Measure where a model's rows lie."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats, sorted_quantiles
from mlr_core.data.preparing import Input, Prepared
from mlr_core.data.preparing.encoding import labels_for, level_codes
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.coverage import Coverage, Exceptions, Percentiles, Value
from mlr_core.questions.cases import Cases
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.reading_points import PROBABILITIES, ReadingPoints, common_shares, short_value
from mlr_core.questions.ties import ties_of
from mlr_core.reading import Table

_QUARTILES = (0.25, 0.75)
_MOST_ROWS = 30_000
"""A longer table is measured on a seeded sample of this many rows."""
_MOST_DISCRETE_VALUES = 30


def measure(fit: FitResult, prepared: Prepared) -> Coverage:
    """The coverage of a model's inputs in the rows in use."""
    inputs = Inputs.to_explain(fit)
    cases = Cases.of_frame(fit, _rows_in_use(fit, prepared))
    values = {name: _values_of(source, cases) for name, source in inputs.items()}
    percentiles = {}
    exceptions = {}
    share_high = {}
    level_shares = {}
    for name, source in inputs.items():
        known = values[name][np.isfinite(values[name])]
        if not len(known):
            continue
        if source.two_valued:
            share_high[name] = round(float(np.mean(known == source.high)), 4)
        elif not source.levels:
            percentiles[name] = _percentiles(source, np.sort(known))
            usual = percentiles[name].p10
            if usual == percentiles[name].p90 and (known != usual).any():
                exceptions[name] = _exceptions(source, known, usual)
        elif source.variable not in fit.design.coding_of:
            counts = np.bincount(known.astype(np.intp), minlength=len(source.levels)).tolist()
            level_shares[name] = common_shares(dict(zip(source.levels, counts, strict=True)))
    coverage = Coverage(
        percentiles=percentiles, exceptions=exceptions, share_high=share_high, level_shares=level_shares
    )
    coverage = coverage.but(ties=ties_of(ReadingPoints(inputs, coverage), values))
    return coverage.but(unseen=tuple(_unseen_pairs(ReadingPoints(inputs, coverage), values)))


def _rows_in_use(fit: FitResult, prepared: Prepared) -> pd.DataFrame:
    """The rows in use, or a sample of them."""
    if isinstance(prepared.source, Table):
        frame = prepared.source.frame
        positions = prepared.rules.positions(frame)
    else:
        assert fit.factor.sample is not None
        frame = fit.factor.sample
        positions = np.arange(len(frame))
    if len(positions) > _MOST_ROWS:
        positions = np.sort(np.random.default_rng(0).choice(positions, _MOST_ROWS, replace=False))
    return frame.take(positions)


def _values_of(source: Input, cases: Cases) -> Floats:
    """An input's value in each case: a number, a rank or the position of a level; NaN for a blank."""
    if not (source.levels or source.ranks):
        numbers = cases.numbers(source.column, is_date=source.kind == "date" or bool(source.date_part))
        return source.variable.function.apply(numbers) if source.date_part else numbers
    labels = labels_for(source.variable, cases, source.fill)
    coding = cases.fit.design.coding_of.get(source.variable)
    if coding is None:
        codes = labels.looked_up({level: place for place, level in enumerate(source.levels or source.ranks)})
    else:
        codes = level_codes(coding, labels)
    return np.where(codes < 0, np.nan, codes + 1.0 if source.ranks else codes)


def _percentiles(source: Input, ordered: Floats) -> Percentiles:
    """The rounded percentiles of sorted values. Where a number takes only a few values, each is one of those."""
    count = len(ordered)
    # The outer percentiles stay a few rows from the ends, so that none of them rests on one row.
    margin = min((FEWEST_LEVEL_ROWS - 1) / max(count - 1, 1), 0.1)
    probabilities = np.clip(PROBABILITIES, margin, 1 - margin)
    distinct = 1 + np.count_nonzero(np.diff(ordered))
    if source.ranks or source.date_part or distinct <= min(_MOST_DISCRETE_VALUES, count / 2):
        return Percentiles(*ordered[np.rint(probabilities * (count - 1)).astype(np.intp)].tolist())
    exact = Percentiles(*sorted_quantiles(ordered, probabilities).tolist())
    width = (exact.p90 - exact.p10) or (exact.p99 - exact.p1) or 1.0
    rounded = []
    for probability, value in zip(PROBABILITIES, exact, strict=True):
        digits = 2 if probability in _QUARTILES else 3
        rounded.append(short_value(source, value, width, digits))
    return Percentiles(*np.sort(np.clip(rounded, ordered[0], ordered[-1])).tolist())


def _exceptions(source: Input, values: Floats, usual: float) -> Exceptions:
    """The share of the values that differ from the usual one, and the median of those on the side that has more."""
    others = np.sort(max(values[values > usual], values[values < usual], key=len))
    median = float(others[len(others) // 2])
    share = round(float(np.mean(values != usual)), 4)
    return Exceptions(short_value(source, median, abs(median - usual), 3), share)


def _unseen_pairs(points: ReadingPoints, values: Mapping[str, Floats]) -> Iterator[tuple[str, Value, str, Value]]:
    """Yield the combinations of marks that no row is like, for each two inputs that share a term."""
    inputs = points.inputs
    for name, first in inputs.items():
        for second in (partner for partner in inputs.partners(first) if partner.name > name):
            known = np.isfinite(values[name]) & np.isfinite(values[second.name])
            first_marks = points.marks(first)
            second_marks = points.marks(second)
            one = (first, first_marks, values[name][known])
            other = (second, second_marks, values[second.name][known])
            if first.levels:
                seen = _reached(*one, *other)
            elif second.levels:
                seen = _reached(*other, *one).T
            else:
                seen = _reached(*one, *other) | _reached(*other, *one).T
            for row, column in np.argwhere(~seen).tolist():
                yield name, first_marks[row], second.name, second_marks[column]


def _reached(
    held: Input, held_marks: list[Value], held_values: Floats, moved: Input, marks: list[Value], values: Floats
) -> np.ndarray:
    """For the rows at or nearest each mark of `held`, which marks of `moved` they reach: (held marks, marks)."""
    held_at = _as_numbers(held, held_marks)
    if held.levels:
        groups = [held_values == mark for mark in held_at]
    else:
        nearest = np.searchsorted((held_at[1:] + held_at[:-1]) / 2, held_values)
        groups = [nearest == place for place in range(len(held_at))]
    wanted = _as_numbers(moved, marks)
    reached = np.zeros((len(held_marks), len(marks)), dtype=bool)
    for row, in_group in enumerate(groups):
        present = values[in_group]
        if moved.levels:
            reached[row] = np.isin(wanted, present)
        elif len(present):
            reached[row] = (present.min() <= wanted) & (wanted <= present.max())
    return reached


def _as_numbers(source: Input, marks: list[Value]) -> Floats:
    """Marks in the form that `_values_of` gives."""
    return np.array([source.levels.index(mark) if isinstance(mark, str) else mark for mark in marks], dtype=float)
