"""Each predicted row's status: "ok", or what is wrong with it, by column and value."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from mlr_core import text
from mlr_core.fitting import FitResult
from mlr_core.fitting.saved import MaxLeverage
from mlr_core.preparing import Coding, Design, Encoder, Input
from mlr_core.preparing.absorbed import Effect
from mlr_core.preparing.encoding import labels_for, level_codes, numbers_for
from mlr_core.questions.new_rows import Cases
from mlr_core.questions.region import Region
from mlr_core.values import BLANK_LEVEL, EVERY_ROW, Flags, Floats, Positions, blanks_of, date_of, labels_of, numbers_of

OK, EXTRAPOLATION = "ok", "extrapolation"
Words = npt.NDArray[np.object_]
Fault = tuple[Positions, Words | list[str] | str]
"""Some rows, and what to say of each or of all."""


def statuses(model: FitResult, cases: Cases, predicted: Floats, region: Region, reach: MaxLeverage | None) -> Words:
    design = model.own_design
    given, block = cases.frame, design.held(cases.frame)
    cases = replace(cases, frame=block)
    status = np.full(len(block), OK, dtype=object)
    faulty, beyond = np.zeros(len(block), dtype=bool), np.zeros(len(block), dtype=bool)

    def report(faults: Iterator[Fault], flags: Flags = faulty) -> None:
        for rows, words in faults:
            status[rows] = np.where(faulty[rows], status[rows] + "; ", "") + np.asarray(words, dtype=object)
            faulty[rows] = flags[rows] = True

    effects = {each.column: each for each in design.absorbed.effects} if design.absorbed else {}
    with np.errstate(all="ignore"):
        for source in design.input_of.values():
            codings = [coding for coding in design.codings if coding.variable.column == source.column]
            if design.bounds and source in design.inputs and source.kind != "date":
                report(_held(source, codings, given), beyond)
            if codings:
                report(_unusable(source, codings, cases, design))
            elif source.column in effects:
                report(_without_effect(source, effects[source.column], cases))
            else:
                report(_unseen_levels(source, block), beyond)
            # A computed column's range adds nothing where one of its inputs is already out of its own.
            among = ~beyond if source in design.derived else np.True_
            report(_out_of_range(source, codings, block, among), beyond)
        if design.where is not None:
            outside = f"{EXTRAPOLATION}: the model is of rows where {design.where}, and this is not one"
            report(iter([(np.flatnonzero(design.fails_filter(design.completed(given))), outside)]), beyond)
        report(_unseen_combinations(model, block, np.flatnonzero(np.isfinite(predicted) & ~beyond)), beyond)
        if model.terms and reach is not None:
            report(_unusual_combinations(region, reach, block, np.flatnonzero(np.isfinite(predicted) & ~beyond)))
    report(_weightless(design.weights, block))
    status[list(cases.not_data)] = [f"{what}, so it is not predicted" for what in cases.not_data.values()]
    return status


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
    ends = (end for end in (source.low, source.high) if end is not None)
    return " to ".join(shown(date_of(end).normalize() if source.kind == "date" else end) for end in ends)


def _about(column: "pd.Series[Any]", flags: Flags, sentence: Callable[[str], str]) -> Iterator[Fault]:
    """A sentence on each flagged cell, written once for each distinct value."""
    if len(rows := np.flatnonzero(flags)):
        codes, distinct = pd.factorize(column.iloc[rows], use_na_sentinel=False)
        yield rows, np.array([sentence(shown(value)) for value in distinct.tolist()], dtype=object)[codes]


def _without_effect(source: Input, effect: Effect, cases: Cases) -> Iterator[Fault]:
    column = cases.frame[source.column]
    blank, words = (
        blanks_of(column),
        f"{_literal(text.quoted(source.column))} is {{}}, a level whose effect the model has not seen",
    )
    yield from _about(column, (effect.codes_in(cases.frame) < 0) & ~blank, words.format)
    yield from _blanks(source, cases, blank, "")


def _unseen_levels(source: Input, block: pd.DataFrame) -> Iterator[Fault]:
    """Of a column that only expressions read, which give such a row a value all the same."""
    if source.choices:
        words = f"{EXTRAPOLATION}: {_literal(text.quoted(source.column))} is {{}}, a level that the model has not seen"
        yield from _about(block[source.column], source.unseen_in(block), words.format)


def _held(source: Input, codings: list[Coding], block: pd.DataFrame) -> Iterator[Fault]:
    """Where a bounded model used another value than the one given."""
    column, opening = block[source.column], f"{EXTRAPOLATION}: {text.quoted(source.column)} is"

    def instead(flags: Flags, why: str, used: float | str | None) -> Iterator[Fault]:
        return _about(column, flags, lambda cell: f"{opening} {cell}, {why}, so {shown(used)} was used")

    if source.choices:
        yield from instead(source.unseen_in(block), "a level that the model has not seen", source.typical)
        for coding in (each for each in codings if each.merged):
            rare = labels_of(column).looked_up(dict.fromkeys(source.choices, -1) | dict.fromkeys(coding.merged, 0)) == 0
            yield from instead(rare, "a level too rare to estimate", coding.levels[-1])
    elif source.low is not None and source.high is not None:
        values, extent = numbers_of(column), f"and the data runs from {range_of(source)}"
        yield from instead(values < source.low, extent, source.low)
        yield from instead(values > source.high, extent, source.high)


def _uncomputable(source: Input, cases: Cases, design: Design, blank: Flags, filled: bool) -> Iterator[Fault]:
    name, outcome = text.quoted(source.column), f", so {shown(source.fill)} was used" if filled else ""
    for column in design.raw_columns(source.column):
        if (lacking := blank & blanks_of(cases.frame[column])).any():
            yield from _blanks(design.input_of[column], cases, lacking, f", and {name} needs it{outcome}")
            blank = blank & ~lacking
    yield np.flatnonzero(blank), f"{name} does not exist for this row's values{outcome}"


def _unusable(source: Input, codings: list[Coding], cases: Cases, design: Design) -> Iterator[Fault]:
    block, name = cases.frame, text.quoted(source.column)
    column = block[source.column]
    blank, codable = blanks_of(column), np.ones(len(block), dtype=bool)
    for coding in codings:
        variable = coding.variable
        if coding.levels or coding.ranks:
            usable = level_codes(coding, labels_for(variable, block, source.fill)) >= 0
            part = f"whose {variable.transform} is " if source.kind == "date" else ""
            fault = f"{part}a level that the model has not seen"
        else:
            usable = np.isfinite(numbers_for(coding, block, source.fill)(EVERY_ROW))
            fault = f"where {variable.straight.name} does not exist"
        yield from _about(column, codable & ~usable & ~blank, f"{_literal(name)} is {{}}, {_literal(fault)}".format)
        codable &= usable
    filled = bool(codable[blank].all())
    if not blank.any() or (filled and source.fill == BLANK_LEVEL):  # then a level like any other
        return
    if source in design.derived:
        yield from _uncomputable(source, cases, design, blank, filled)
    else:
        yield from _blanks(source, cases, blank, f", so {shown(source.fill)} was used" if filled else "")


def _literal(words: str) -> str:
    return words.replace("{", "{{").replace("}", "}}")


def _blanks(source: Input, cases: Cases, blank: Flags, outcome: str) -> Iterator[Fault]:
    name, what = text.quoted(source.column), "level" if source.kind == "category" else source.kind
    stood = cases.unreadable.get(source.column, pd.Series([], dtype="str")).reindex(range(len(blank)))
    written = stood.notna().to_numpy()
    yield np.flatnonzero(blank & ~written), f"{name} is blank{outcome}"
    yield from _about(stood, blank & written, lambda cell: f"{name} holds {cell} in place of a {what}{outcome}")


def _out_of_range(
    source: Input, codings: list[Coding], block: pd.DataFrame, among: Flags | np.bool_
) -> Iterator[Fault]:
    transforms = {coding.variable.transform for coding in codings if not coding.levels}
    if source.low is None or source.high is None or (codings and not transforms):
        return
    column = block[source.column]
    values, low, high = numbers_of(column), source.low, source.high
    if transforms == {"year"}:
        values, low, high = numbers_of(column.dt.year), date_of(low).year, date_of(high).year
    elif source.kind == "date":
        values, low = np.floor(values), np.floor(low)
    name, extent = text.quoted(source.column), range_of(source)
    outside = among & np.isfinite(values) & ((values < low) | (values > high))
    yield from _about(
        column, outside, lambda cell: f"{EXTRAPOLATION}: {name} is {cell}, and the data runs from {extent}"
    )


def _unseen_combinations(model: FitResult, block: pd.DataFrame, at: Positions) -> Iterator[Fault]:
    """Rows that break a dependency which held in all the data, as a pair of levels that never met does."""
    solution, (columns, shift) = model.solution, model.solution.encoded
    if not (aliases := solution.open_aliases) or not len(at):
        return
    for place, piece in Encoder(model.design, block, columns, model.design.levels_in(block)).pieces(at, shift):
        broken = solution.broken_aliases(piece)
        rows = broken.any(axis=1)
        inputs = [[part.column for part, _ in aliases[first].column.parts] for first in broken[rows].argmax(axis=1)]
        yield _combination(
            block, at[place][rows], inputs, "the data has no such row, so the model cannot tell its effect"
        )


def _unusual_combinations(region: Region, reach: MaxLeverage, block: pd.DataFrame, at: Positions) -> Iterator[Fault]:
    for rows, inputs in region.outside(block, at, reach):
        yield _combination(block, rows, inputs, "an unusual combination, further out than any row of the data")


def _combination(block: pd.DataFrame, rows: Positions, inputs: list[list[str]], verdict: str) -> Fault:
    cells = {name: block[name].iloc[rows].tolist() for name in set().union(*inputs)}
    values = (
        " and ".join(f"{text.quoted(name)} is {shown(cells[name][at])}" for name in names)
        for at, names in enumerate(inputs)
    )
    return rows, [f"{EXTRAPOLATION}: {each}; {verdict}" for each in values]


def _weightless(weights: str | None, block: pd.DataFrame) -> Iterator[Fault]:
    if weights is not None and weights in block:
        name, given = text.quoted(weights), numbers_of(block[weights])
        yield from _about(
            block[weights],
            ~(np.isfinite(given) & (given > 0)),
            lambda cell: f"the weight {name} is {cell}, so there is no interval for one case",
        )
