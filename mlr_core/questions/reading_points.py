"""Look up the values at which a model's inputs can be read without leaving its data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.data.preparing import Input
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS
from mlr_core.model.fitting.coverage import Coverage, Percentiles, Tie, Value
from mlr_core.questions.cases import Setting
from mlr_core.questions.inputs import Inputs

PROBABILITIES = (0.01, 0.10, 0.25, 0.75, 0.90, 0.99)
_COMMON_SHARE = 0.02
"""A level is common if it has this share of the rows, or half as many as the average level."""


class ReadingPoints:
    """The values at which each input of a model is read."""

    def __init__(self, inputs: Inputs, coverage: Coverage) -> None:
        self.coverage = coverage
        # A model from a file may have been fitted again without some of the inputs that its ties name.
        ties = {name: tie.among(inputs) for name, tie in coverage.ties.items() if name in inputs}
        self.ties = {name: tie for name, tie in ties.items() if tie.given or tie.followers}
        usual = (_at_usual(source, self.ties.get(name)) for name, source in inputs.items())
        self.inputs = Inputs(inputs.fit, usual, inputs.average_offset) if self.ties else inputs

    def is_estimated(self, source: Input) -> bool:
        """Whether a number's percentiles were not measured, as in a model file of an older format."""
        return not (source.levels or source.two_valued or source.name in self.coverage.percentiles)

    def percentiles(self, source: Input) -> Percentiles:
        """A number's percentiles. Without measured ones, a normal curve around its median stands in."""
        if source.two_valued:
            return Percentiles(*[source.low] * 3, *[source.high] * 3)
        if not self.is_estimated(source):
            return Percentiles(
                *(min(max(each, source.low), source.high) for each in self.coverage.percentiles[source.name])
            )
        deviation = (source.high - source.low) / 4
        if (
            source.kind == "number"
            and not source.date_part
            and not self.inputs.fit.design.input_of[source.column].choices
        ):
            _, deviation = self.inputs.fit.input_moments(source.column)
        scores = map(NormalDist().inv_cdf, PROBABILITIES)
        return Percentiles(*(source.rounded(source.typical_number + score * deviation) for score in scores))

    def span(self, source: Input) -> tuple[float, float]:
        """The values between which a number's effect is read: its 10th and 90th percentiles.

        Where those are the same, they are that value and the median of the rows that differ from it.
        """
        points = self.percentiles(source)
        start, end = points.p10, points.p90
        if exceptions := self.coverage.exceptions.get(source.name):
            start, end = sorted([start, min(max(exceptions.median, source.low), source.high)])
        return (start, end) if start < end else (source.low, source.high)

    def commonest(self, source: Input) -> tuple[Value, float] | None:
        """The commoner value and its share of the rows, for an input with two values or with few exceptions."""
        if len(source.levels) != 2 and not (source.two_valued or source.name in self.coverage.exceptions):
            return None
        return max(self.sides(source).items(), key=lambda side: side[1])

    def common_levels(self, source: Input) -> dict[str, float]:
        """A category's common levels, each with its share of the rows."""
        coding = self.inputs.fit.design.coding_of.get(source.variable)
        if coding is not None and coding.levels:
            return common_shares(dict(zip(coding.levels, coding.counts, strict=True)))
        measured = self.coverage.level_shares.get(source.name, {})
        common = {level: share for level, share in measured.items() if level in source.levels}
        return common or dict.fromkeys(source.levels, 1 / len(source.levels))

    def sides(self, source: Input) -> Mapping[Value, float]:
        """The values at which an input is held while another moves, each with the share of rows that it stands for."""
        if source.levels:
            return dict(self.common_levels(source).items())
        points = self.percentiles(source)
        lower, upper = (points.p25, points.p75) if points.p25 < points.p75 else self.span(source)
        share_high = self.coverage.share_high.get(source.name, 0.5)
        if exceptions := self.coverage.exceptions.get(source.name):
            share_high = exceptions.share if lower == points.p10 else 1 - exceptions.share
        return {lower: 1 - share_high, upper: share_high}

    def marks(self, source: Input) -> list[Value]:
        """Every value of an input that a sentence may combine with a value of another."""
        if source.levels:
            return list(self.common_levels(source))
        tied = self.ties.get(source.name, Tie()).values
        ends = map(float, (*tied[:1], *tied[-1:]))
        return sorted({*self.span(source), *map(float, self.sides(source)), source.typical_number, *ends})

    def moves(self, source: Input) -> list[Value]:
        """The marks that an input itself moves over: all of them, or those that its tie leaves it."""
        tie = self.ties.get(source.name)
        if tie is None:
            return self.marks(source)
        if source.levels:
            return [level for level in tie.values if level in source.levels]
        ends = [float(value) for value in (*tie.values[:1], *tie.values[-1:])]
        return [mark for mark in map(float, self.marks(source)) if ends and ends[0] <= mark <= ends[1]]

    def free_partners(self, source: Input) -> list[Input]:
        """The inputs that share a term with this one, and that can be set apart from it."""
        tie = self.ties.get(source.name, Tie())
        bound = {*tie.given, *tie.followers}
        bound |= {name for name, other in self.ties.items() if not set(other.given).isdisjoint(tie.given)}
        return [each for each in self.inputs.partners(source) if each.name not in bound]

    def followers_at(self, source: Input, values: Value | Sequence[Value] | Floats) -> Setting:
        """The values of the inputs that move in step with one, where that has these values."""
        tie = self.ties.get(source.name)
        if tie is None:
            return {}
        if source.levels:
            places = np.vectorize(tie.values.index, otypes=[float])(values)
        else:
            places = np.interp(np.asarray(values, dtype=float), np.array(tie.values), range(len(tie.values)))
        setting = {}
        for name, path in tie.followers.items():
            if self.inputs[name].levels or self.inputs[name].two_valued:
                setting[name] = np.array(path)[np.rint(places).astype(np.intp)].tolist()
            else:
                setting[name] = np.interp(places, range(len(path)), np.array(path))
        return setting

    def occur_together(self, first: Input, first_value: Value, second: Input, second_value: Value) -> bool:
        """Whether the data has cases like this, as far as is known."""
        return frozenset({(first.name, first_value), (second.name, second_value)}) not in self._unseen

    @cached_property
    def _unseen(self) -> set[frozenset[tuple[str, Value]]]:
        return {
            frozenset({(one, value), (other, other_value)}) for one, value, other, other_value in self.coverage.unseen
        }


def _at_usual(source: Input, tie: Tie | None) -> Input:
    """An input whose typical value is one that it has beside the inputs that it is tied to."""
    if tie is None or tie.usual is None or source.levels:
        return source
    usual = min(max(tie.usual, source.low), source.high)
    return replace(source, typical=source.ranks[round(usual) - 1] if source.ranks else usual)


def short_value(source: Input, value: float, width: float, digits: int) -> float:
    """A value rounded to as many places as `width` has in `digits` digits, or to more if the value is far smaller."""
    scale = min(width, 10 * abs(value)) if source.low > 0 else width
    decimals = digits - 1 - math.floor(math.log10(scale or width))
    if source.whole or source.ranks or source.kind == "date":
        decimals = min(decimals, 0)
    return min(max(round(value, decimals), source.low), source.high)


def common_shares(counts: Mapping[str, int]) -> dict[str, float]:
    """The shares of the common levels. There are always at least two."""
    total = sum(counts.values()) or 1
    enough = max(FEWEST_LEVEL_ROWS, min(_COMMON_SHARE * total, total / len(counts) / 2))
    second_largest = sorted(counts.values())[-2:][0]
    return {level: round(rows / total, 4) for level, rows in counts.items() if rows >= min(enough, second_largest)}
