"""Each predicted row's status: "ok", or what is wrong with it, by column and value."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd

from mlr_core.base import text
from mlr_core.base.values import BLANK_LEVEL, Flags, Floats, Labels, Positions, date_of, dates_of
from mlr_core.choices import transforms
from mlr_core.choices.expressions import evaluate
from mlr_core.choices.expressions.history import MAX_LAG
from mlr_core.data import capabilities
from mlr_core.data.preparing import Coding, Input
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.data.preparing.mixtures import ROUNDING_SHARE, Mixture
from mlr_core.model.fitting import offsets
from mlr_core.questions.cases import Cases
from mlr_core.questions.interval_remarks import Remark
from mlr_core.questions.new_rows import Rows
from mlr_core.questions.region import Region, furthest_inputs

OK, EXTRAPOLATION = "ok", "extrapolation"
SEPARATED = "one outcome only"
_UNSEEN = "a level that the model has not seen"
Words = npt.NDArray[np.object_]


class _Fault(NamedTuple):
    """One thing that is wrong with some rows, and how to say it."""

    flags: Flags
    words: Callable[[Positions], Words | list[str] | str]
    """What to say of each of the flagged rows, or of all. The profiler never asks."""
    extrapolation: bool = False


def statuses(rows: Rows, predicted: Floats, region: Region | None, remarks: Sequence[Remark] = ()) -> Words:
    """Each row's status: "ok", or all that is wrong with its inputs and then the `remarks`, joined by semicolons."""
    status = np.full(len(predicted), OK, dtype=object)
    faulty = np.zeros(len(predicted), dtype=bool)
    for fault in _Inspection(rows).faults(predicted, region):
        at = np.flatnonzero(fault.flags)
        label = f"{EXTRAPOLATION}: " if fault.extrapolation else ""
        status[at] = np.where(faulty[at], status[at] + "; ", "") + label + np.asarray(fault.words(at), dtype=object)
        faulty[at] = True
    for remark in (*rows.remarks, *remarks):
        status[remark.flags & faulty] += f"; {remark.words}"
        status[remark.flags & ~faulty] = remark.words
        faulty |= remark.flags
    status[list(rows.not_data)] = [f"{what}, so it is not predicted" for what in rows.not_data.values()]
    return status


def outside(cases: Cases, predicted: Floats, region: Region | None) -> Flags:
    """The cases whose status would be an extrapolation."""
    faults = _Inspection(Rows(cases, pd.RangeIndex(cases.count))).faults(predicted, region)
    return np.asarray(np.any([np.zeros(cases.count), *(each.flags for each in faults if each.extrapolation)], axis=0))


def extrapolated(predictions: pd.DataFrame) -> "pd.Series[bool]":
    """The rows that have a prediction, but one from beyond the data."""
    return predictions.predicted.notna() & predictions.status.str.contains(f"(?:^|; ){EXTRAPOLATION}: ")


def shown(value: Any) -> str:
    """A cell as its owner would write it, so that it can be searched for."""
    if pd.isna(value):
        return "blank"
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return text.quoted(value) if isinstance(value, str) else text.number(value, 12).replace(",", "").replace("−", "-")


def range_of(source: Input) -> str:
    """'18 to 64'."""
    ends = (source.low, source.high) if source.has_range else ()
    return " to ".join(shown(date_of(end).normalize() if source.kind == "date" else end) for end in ends)


def _cells(cases: Cases, name: str, at: Positions) -> Words:
    """'“area” is 90' for each of these cases, written once for each distinct value."""
    values = cases.column(name)
    cells: list[Any]
    if isinstance(values, Labels):
        levels, codes = np.unique(values.codes[at], return_inverse=True)
        cells = [values.names[level] if level >= 0 else None for level in levels.tolist()]
    else:
        numbers, codes = np.unique(values[at], return_inverse=True)
        cells = list(pd.DatetimeIndex(dates_of(numbers))) if cases.is_date(name) else numbers.tolist()
    return np.array([f"{text.quoted(name)} is {shown(cell)}" for cell in cells], dtype=object)[codes]


def _about(cases: Cases, name: str, flags: Flags, rest: str, extrapolation: bool = False) -> _Fault:
    return _Fault(flags, lambda at: _cells(cases, name, at) + f", {rest}", extrapolation)


def _separated_fault(flags: Flags, finding: str) -> _Fault:
    return _Fault(flags, lambda _: f"{SEPARATED}: {finding}, so the prediction is surer than the data can show")


def _unseen(cases: Cases, source: Input) -> Flags:
    return (cases.labels(source.column).looked_up(dict.fromkeys(source.choices, 0)) < 0) & ~cases.blanks(source.column)


class _Inspection:
    """Looks through new rows for unusable values and for extrapolation."""

    def __init__(self, rows: Rows) -> None:
        self.cases = rows.cases
        self.unreadable = rows.unreadable
        self.moving_on = rows.moving_on
        self.design = rows.cases.fit.own_design
        self.beyond = np.zeros(self.cases.count, dtype=bool)
        """The rows that are already known to be extrapolations."""

    def faults(self, predicted: Floats, region: Region | None) -> list[_Fault]:
        found = []
        with np.errstate(all="ignore"):
            for fault in self._all(predicted, region):
                if fault.flags.any():
                    found.append(fault)
                    self.beyond |= fault.flags & fault.extrapolation
        return found

    def _all(self, predicted: Floats, region: Region | None) -> Iterator[_Fault]:
        """Every kind of fault in turn: those of single inputs, then those of whole rows."""
        cases = self.cases
        design = self.design
        known = np.isfinite(predicted)
        for source in design.input_of.values():
            if not (self._is_ordinary(source) or self._counts_only_later(source)):
                yield from self._of_input(source)
        if design.condition is not None:
            fails = np.asarray(evaluate(design.condition, cases.as_given.read, cases.count) == 0)
            yield _Fault(fails, lambda _: f"the model is of rows where {design.where}, and this is not one", True)
        yield self._combination(
            cases.broken_aliases.any(axis=1) & known,
            self._aliased_inputs,
            "the data has no such row, so the model cannot tell its effect",
        )
        for mixture in region.mixtures if region else ():
            yield self._off_total(mixture)
        for space, flags in region.beyond(cases) if region else ():
            verdict = "an unusual combination, further out than any row of the data"
            yield self._combination(flags & known, partial(furthest_inputs, space, cases), verdict)
        for bound, end in zip(design.bounds or (), ("lowest", "highest"), strict=False):
            if bound is not None:
                yield self._held(predicted, bound, end)
        yield from self._separated(predicted)
        if cases.has(weights := design.weights) and capabilities.supports("case_interval", cases.fit):
            rest = ", so there is no prediction interval"
            yield _Fault(np.isnan(cases.own_weights), lambda at: "the weight " + _cells(cases, str(weights), at) + rest)

    def _off_total(self, mixture: Mixture) -> _Fault:
        """The fault of shares that miss their total by more than rounding."""
        sums = np.sum([self.cases.numbers(name) for name in mixture.columns], axis=0)
        excess = sums / mixture.total - 1
        flags = (np.abs(excess) if mixture.complete else excess) > ROUNDING_SHARE
        shares = text.names(mixture.columns)
        rule = f"in the data to {'' if mixture.complete else 'at most '}{shown(mixture.total)}"
        return _Fault(flags, lambda at: [f"{shares} add up to {shown(one)}, and {rule}" for one in sums[at]], True)

    def _counts_only_later(self, source: Input) -> bool:
        """Whether an input enters only through lags that the rows bring, so that its own cell does not matter."""
        return bool(self._from_earlier_rows) and 0 < self.design.shortest_lag(source.column) <= MAX_LAG

    @cached_property
    def _from_earlier_rows(self) -> set[str]:
        history = self.design.series.definitions if self.design.series else ()
        return {each.name for each in history if each.history and each.name in self.cases.setting}

    def _separated(self, predicted: Floats) -> Iterator[_Fault]:
        """The faults of rows like those whose outcome the model's terms told without fail."""
        cases = self.cases
        fit = cases.fit
        if fit.separation is None:
            return
        unexplained = np.zeros(cases.count, dtype=bool)
        for place, piece in cases.pieces(fit.columns, fit.linear_predictor.shift):
            unexplained[place] = np.isfinite(predicted[place]) & ~np.isfinite(fit.estimate(piece).estimate)
        affected = unexplained | (predicted == 0) | (predicted == 1)
        for group in fit.separation.groups:
            flags = affected & group.holds(self.design, cases)
            unexplained &= ~flags
            yield _separated_fault(flags, group.words(self.design))
        terms = text.names(fit.separation.terms, most=4)
        yield _separated_fault(unexplained, f"rows with such values of {terms} never had the other outcome")

    def _is_ordinary(self, source: Input) -> bool:
        """Whether all of an input's values are known levels or in range, which is quicker than seeking faults."""
        values = self.cases.as_given.column(source.column)
        if self.design.bounds or source.kind == "date" or not self.cases.count:
            return False
        if isinstance(values, Labels):
            return bool(values.codes.min() >= 0 and set(values.names).issubset(source.choices))
        return bool(source.low <= values.min() and values.max() <= source.high)

    def _of_input(self, source: Input) -> Iterator[_Fault]:
        """The faults of one input: values that were replaced or filled, cannot be coded, or are out of range."""
        cases = self.cases
        design = self.design
        name = source.column
        codings = [coding for coding in design.codings if coding.variable.column == name]
        is_computed = any(each.column == name for each in design.derived)
        if design.bounds and not is_computed and source.kind != "date":
            yield from self._replaced(source, codings)
        if (unknown := offsets.unknown_levels(cases.fit, name, cases.levels)) is not None:
            yield _about(cases, name, unknown & ~cases.blanks(name), offsets.UNSEEN_LEVEL)
            yield from self._blanks(source, cases.blanks(name), "")
        elif codings:
            yield from self._unusable(source, codings, is_computed)
        else:  # only expressions read it, which give a row with a new level a value all the same
            if source.choices:
                yield _about(cases, name, _unseen(cases, source), _UNSEEN, True)
            if source.fill not in (None, BLANK_LEVEL):
                yield from self._blanks(source, cases.blanks(name), f", so {shown(source.fill)} was used")
        forms = {coding.variable.transform for coding in codings if not coding.levels}
        forms = {form for form in forms if transforms.named(form).time_term != "fourier"}  # waves repeat every year
        if source.has_range and (forms or not codings) and name not in self.moving_on:
            values = cases.numbers(name)
            low = source.low
            high = source.high
            if source.kind == "date":
                part = transforms.named("year").apply if forms == {"year"} else np.floor
                values = part(values)
                (low, high) = part(np.array([low, high]))
            # A computed column's range adds nothing where one of its inputs is already out of its own.
            flags = np.isfinite(values) & ((values < low) | (values > high)) & ~(self.beyond & is_computed)
            yield _about(cases, name, flags, f"and the data runs from {range_of(source)}", True)

    def _replaced(self, source: Input, codings: list[Coding]) -> Iterator[_Fault]:
        """The faults of values that a bounded model replaced with others."""
        given, name = self.cases.as_given, source.column

        def instead(flags: Flags, why: str, used: float | str) -> _Fault:
            return _about(given, name, flags, f"{why}, so {shown(used)} was used", True)

        if source.choices:
            yield instead(_unseen(given, source), _UNSEEN, source.typical)
            for coding in (each for each in codings if each.merged):
                rare = given.labels(name).looked_up(dict.fromkeys(source.choices, -1) | dict.fromkeys(coding.merged, 0))
                yield instead(rare == 0, "a level too rare to estimate", coding.levels[-1])
        elif source.has_range and name in self.design.holds:
            values = given.numbers(name)
            used = self.cases.numbers(name)
            extent = f"and the data runs from {range_of(source)}"
            yield instead(values < used, extent, source.low)
            yield instead(values > used, extent, source.high)

    def _held(self, predicted: Floats, bound: float, end: str) -> _Fault:
        """A bound of zero is the target's own, as for a balance, and no limit of the data."""
        flags = np.isclose(predicted, bound, rtol=1e-12, atol=0) & (bound != 0)
        target = text.quoted(self.cases.fit.target.column)
        return _Fault(
            flags, lambda _: f"the prediction is held at {shown(bound)}, the {end} {target} in the data", True
        )

    def _unusable(self, source: Input, codings: list[Coding], is_computed: bool) -> Iterator[_Fault]:
        """The faults of an input's values that its terms cannot code, and of its blanks."""
        cases = self.cases
        design = self.design
        name = source.column
        blank = cases.blanks(name)
        codable = np.ones(cases.count, dtype=bool)
        for coding in codings:
            variable = coding.variable
            usable = np.isfinite(coded_values(design, coding, cases))
            why = f"whose {variable.transform} is {_UNSEEN}" if source.kind == "date" else _UNSEEN
            why = why if coding.levels or coding.ranks else f"where {variable.straight.name} does not exist"
            yield _about(cases, name, codable & ~usable & ~blank, why)
            codable &= usable
        filled = bool(codable[blank].all())
        if not blank.any() or (filled and source.fill == BLANK_LEVEL):  # then a level like any other
            return
        outcome = f", so {shown(source.fill)} was used" if filled else ""
        if name in self._from_earlier_rows:
            yield _Fault(blank, lambda _: f"{text.quoted(name)} is blank, for lack of a value that it looks back to")
            return
        if not is_computed:
            yield from self._blanks(source, blank, outcome)
            return
        for column in self.design.raw_columns(name):
            lacking = blank & cases.blanks(column)
            yield from self._blanks(
                self.design.input_of[column], lacking, f", and {text.quoted(name)} needs it{outcome}"
            )
            blank = blank & ~lacking
        yield _Fault(blank, lambda _: f"{text.quoted(name)} does not exist for this row's values{outcome}")

    def _blanks(self, source: Input, blank: Flags, outcome: str) -> Iterator[_Fault]:
        name = text.quoted(source.column)
        what = "level" if source.kind == "category" else source.kind
        written = np.zeros(len(blank), dtype=bool)
        stood = self.unreadable.get(source.column)
        if stood is not None:
            written[stood.index] = True
        yield _Fault(blank & ~written, lambda _: f"{name} is blank{outcome}")
        if stood is not None:
            rest = f"in place of a {what}{outcome}"
            yield _Fault(
                blank & written, lambda at: [f"{name} holds {shown(cell)} {rest}" for cell in stood.reindex(at)]
            )

    def _aliased_inputs(self, at: Positions) -> list[list[str]]:
        aliases = self.cases.fit.dependencies.breakable
        broken = self.cases.broken_aliases[at]
        raw_columns = self.cases.fit.design.raw_columns
        behind = [[raw for part, _ in alias.column.parts for raw in raw_columns(part.column)] for alias in aliases]
        return [list(dict.fromkeys(behind[first])) for first in broken.argmax(axis=1)]

    def _combination(self, flags: Flags, inputs_at: Callable[[Positions], list[list[str]]], verdict: str) -> _Fault:
        given_the_rest = ", with the other inputs as they are" if len(self.design.inputs) > 1 else ""

        def words(at: Positions) -> list[str]:
            inputs = inputs_at(at)
            cells = {name: _cells(self.cases, name, at) for name in set().union(*inputs)}
            causes = ([cells[name][row] for name in names] for row, names in enumerate(inputs))
            return [f"{text.listing(cause)}{'' if len(cause) > 1 else given_the_rest}; {verdict}" for cause in causes]

        return _Fault(flags & ~self.beyond, words, True)
