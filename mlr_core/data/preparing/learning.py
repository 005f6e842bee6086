"""Learn the Design from the rows in use: levels, references, ranges and scales."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base import limits, text
from mlr_core.base.errors import ChoiceError, DataError, LimitError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.base.values import At, Flags, Floats, in_order, level_key, numbers_of
from mlr_core.choices import transforms
from mlr_core.choices.expressions import names_in, written
from mlr_core.choices.recipe import ColumnRule, Computed, Kind, Preparing, Term, Variable
from mlr_core.choices.transforms import spline
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import computing
from mlr_core.data.preparing.absorbing import with_absorbed
from mlr_core.data.preparing.bounds import counts_time, open_bounds
from mlr_core.data.preparing.design import Coding, Design
from mlr_core.data.preparing.encoding import labels_for, level_codes, numbers_for
from mlr_core.data.preparing.input import Input
from mlr_core.data.preparing.ledger import RowRules
from mlr_core.data.preparing.outcome import Outcome
from mlr_core.data.preparing.series_design import SeriesDesign
from mlr_core.data.preparing.steps import ByHand, Fences, RowFilter
from mlr_core.data.preparing.summary import Summary, summed
from mlr_core.data.preparing.survey import summarise
from mlr_core.data.series import Calendar
from mlr_core.data.series.recognising import calendars_of_terms
from mlr_core.reading import Source

FEWEST_LEVEL_ROWS = 5
"""A level with fewer is too rare to estimate, and to share."""


def learn_design(
    source: Source,
    choices: Preparing,
    terms: Sequence[Term],
    rules: RowRules,
    columns: Mapping[str, Summary],
    outcome: Outcome,
) -> tuple[Design, dict[str, str]]:
    """The design of these terms, and the reason for each category that had to go because it has only one level.

    `columns` summarises the rows in use.
    """
    variables = list(dict.fromkeys(part.base for term in terms for part in term.parts))
    target = None if choices.target is None else Variable(column=choices.target, transform=choices.target_transform)
    for variable in [*variables, *([target] if target else [])]:
        _check_domain(source, variable, columns[variable.column], rules)
    derived = [each for each in variables if each.function.learns or each.function.levels]
    summaries = summed(source.map(partial(_summarise, derived, choices, rules))) if derived else {}
    codings = [
        _coding(each, summaries.get(each) or columns[each.column], choices.rule(each.column)) for each in variables
    ]
    flat = {coding.variable: coding.levels[0] for coding in codings if len(coding.levels) == 1}
    kept = [term for term in terms if not any(part.base in flat for part in term.parts)]
    calendars = calendars_of_terms(source, choices)
    codings = [_completed_coding(coding, source, rules, calendars) for coding in codings]
    if choices.trend_pace < 1:
        codings = [_slowing(coding, columns[coding.variable.column], choices.trend_pace) for coding in codings]
    _check_width(kept, {coding.variable: coding for coding in codings})
    sources = _sources(source, choices, variables, rules, columns)
    design = Design(target=target, family=outcome.family, event=outcome.event, codings=codings, terms=kept, **sources)
    if series := SeriesDesign.of_source(source, choices):
        design = design.but(series=_with_outliers(series, source, rules) if choices.serial else series)
    if choices.bounded and target is not None:
        design = _with_bounds(design, choices, columns[target.column])
    reasons = {each.name: f"it is constant: every row in use is {text.quoted(level)}" for each, level in flat.items()}
    if choices.absorb and target is not None:
        design = with_absorbed(design, source, choices.absorb, rules.used(frame_for("absorbing", source)))
    return design.only(set(kept)) if flat or design.computed or design.series else design, reasons


def _with_outliers(series: SeriesDesign, source: Source, rules: RowRules) -> SeriesDesign:
    frame = frame_for("serial_errors", source)
    outliers = np.setdiff1d(rules.without(ByHand, Fences).positions(frame), rules.positions(frame))
    return series.with_left_out(frame, outliers)


def _with_bounds(design: Design, choices: Preparing, target: Summary) -> Design:
    """The design with the bounds that the choices ask for."""
    if design.event is not None:
        target = replace(target, low=0.0, high=1.0)
    # A link keeps the predictions within the target's range by itself.
    has_link = design.family != "linear"
    if choices.bounded is True:
        return design.but(bounds=(None, None) if has_link else (target.low, target.high))
    numbers = (source for source in design.inputs if source.kind == "number")
    moving_on = {choices.order, *(each.name for each in design.series.history)} if design.series else {choices.order}
    times = (source for source in numbers if source.column in moving_on or counts_time(source, target.present))
    time_inputs = tuple(source.column for source in times)
    bounds = (None, None) if has_link else open_bounds(target, capped=choices.bounded == "capped")
    return design.but(bounds=bounds, holds_lines=False, time_inputs=time_inputs)


def _sources(
    source: Source, choices: Preparing, variables: Sequence[Variable], rules: RowRules, columns: Mapping[str, Summary]
) -> dict[str, Any]:
    """The fields of a Design that lead from raw columns to the variables."""
    definitions = computing.definitions_in(source)
    # No other input gives the target's past, so each lag of it is an input itself.
    of_target = computing.made_from(choices.target, definitions, through_lags=True)
    definitions = tuple(each for each in definitions if not (each.is_lag and each.name in of_target))
    row_filter = rules.step(RowFilter)
    computed = {each.name for each in definitions}
    direct = dict.fromkeys(each.column for each in variables)
    behind = [
        name
        for name in computing.ingredients(
            [*direct, *(name for name in choices.absorb if name in computed)], definitions
        )
        if name not in direct and name not in computed
    ]
    read = {name for each in definitions for name in names_in(each.tree)}
    # The factor has the mean and spread of a column that enters as it is.
    curved = {*read, *(each.column for each in variables if each.transform or each.spline)}
    measured = [
        name for name in direct if (choices.weights or choices.serial or name in curved) and not columns[name].counts
    ]
    summaries = dict(columns)
    if behind or measured:
        summaries |= summed(source.map(partial(_summarise_columns, [*behind, *measured], choices, rules)))
    inputs = [
        _input(
            name,
            source.kinds[name],
            summaries[name],
            rules.fills.get(name),
            choices.rule(name),
            name not in direct or name in measured,
        )
        for name in (*direct, *behind)
    ]
    read |= set(names_in(row_filter.condition) if row_filter else ())
    return {
        "inputs": [each for each in inputs if each.column not in computed],
        "derived": [each for each in inputs if each.column in computed],
        "weights": choices.weights,
        "computed": [Computed(name=each.name, expression=written(each.tree)) for each in definitions],
        "computed_fills": [(each.name, each.fills) for each in definitions if each.fills],
        "where": written(row_filter.condition) if row_filter else None,
        "kinds": [(name, kind) for name, kind in source.kinds.items() if name in read - computed],
    }


def _summarise_columns(
    columns: Sequence[str], choices: Preparing, rules: RowRules, block: pd.DataFrame
) -> dict[str, Summary]:
    at = rules.used(block)
    return {name: summarise(block[name], at, choices, rules.fills.get(name), moments=True) for name in columns}


def _completed_coding(coding: Coding, source: Source, rules: RowRules, calendars: Mapping[str, Calendar]) -> Coding:
    """The coding with a spline's knots, or with the centre and the scale that make a trend count periods from 1."""
    variable = coding.variable
    if variable.function.time_term == "trend":
        calendar = calendars[variable.column]
        coding = coding.but(centre=calendar.origin - calendar.step, scale=calendar.step)
    is_spline = variable.spline and variable.function.time_term != "fourier"
    return _with_knots(coding, source, rules) if is_spline else coding


def _slowing(coding: Coding, summary: Summary, pace: float) -> Coding:
    """A trend's coding that goes on more slowly after the last period in use. Any other stays as it is."""
    function = coding.variable.function
    if function.time_term != "trend":
        return coding
    last = (function.apply(np.array([summary.high])).item() - coding.centre) / coding.scale
    return coding.but(slowing=(last, pace))


def _with_knots(coding: Coding, source: Source, rules: RowRules) -> Coding:
    """A spline's coding with its knots. Quantiles do not add up over blocks, so this one column is gathered."""
    values = np.concatenate(list(source.map(partial(_values_in_use, coding, rules))))
    if len(knots := spline.knots_for(values, coding.variable.spline or 1)) < 2:
        raise DataError(f"{text.quoted(coding.variable.column)} is constant in the rows in use, so it has no curve.")
    return coding.but(knots=knots)


def _values_in_use(coding: Coding, rules: RowRules, block: pd.DataFrame) -> Floats:
    return numbers_for(coding, block, rules.fills.get(coding.variable.column))(rules.used(block))


def _summarise(
    variables: Sequence[Variable], choices: Preparing, rules: RowRules, block: pd.DataFrame
) -> dict[Variable, Summary]:
    at = rules.used(block)

    def summary_of(variable: Variable) -> Summary:
        fill = rules.fills.get(variable.column)
        if variable.function.levels:
            return Summary.of_labels(labels_for(variable, block, fill), at, ordered=True)
        coding = Coding(variable=variable, ranks=choices.rule(variable.column).ranks)
        return Summary.of_numbers(numbers_for(coding, block, fill)(at), moments=True)

    return {variable: summary_of(variable) for variable in variables}


def _ordered_levels(summary: Summary) -> list[str]:
    given = [level for level in summary.ordered if level in summary.counts]
    return given or in_order(summary.counts)


def _input(
    column: str, kind: Kind, summary: Summary, fill: float | str | None, rule: ColumnRule, measured: bool
) -> Input:
    """The description of a column from its summary. Its mean and deviation are kept only if it was `measured`."""
    if not summary.present:
        raise DataError(f"{text.quoted(column)} is blank in every row in use; compute with another column.")
    if summary.counts:
        levels = list(rule.ranks) or _ordered_levels(summary)
        commonest = max(levels, key=lambda level: summary.counts[level])
        return Input(column=column, kind="category", typical=commonest, fill=fill, choices=tuple(levels))
    return Input(
        column=column,
        kind="date" if kind == "date" else "number",
        typical=summary.typical,
        fill=fill,
        low=summary.low,
        high=summary.high,
        mean=summary.mean if measured else None,
        deviation=summary.deviation if measured else None,
        whole=summary.whole,
        two_valued=summary.ends_only and not summary.constant,
    )


def _coding(variable: Variable, summary: Summary, rule: ColumnRule) -> Coding:
    """A variable's coding: its centre and scale, its ranks, or its levels with the rare ones merged."""
    if variable.function.learns:
        centre, scale = variable.function.learn(summary.low, summary.mean, summary.deviation)
        return Coding(variable=variable, ranks=rule.ranks, centre=centre, scale=scale)
    if not summary.counts:
        return Coding(variable=variable)
    if rule.ranks:
        ranked = set(map(level_key, rule.ranks))
        if unranked := [level for level in summary.counts if level_key(level) not in ranked]:
            raise ChoiceError(f"The order of {text.quoted(rule.column)} leaves out {text.names(unranked)}; add them.")
        return Coding(variable=variable, ranks=rule.ranks)
    counts = {level: summary.counts[level] for level in _ordered_levels(summary)}
    merged = [level for level, rows in counts.items() if rows < rule.merge_below]
    rare_rows = sum(counts.pop(level) for level in merged)
    in_sequence = list(counts)
    if merged and counts and rule.no_rare_pool and rare_rows < rule.merge_below:
        commonest = max(counts, key=counts.__getitem__)
        counts[commonest] = counts.pop(commonest) + rare_rows
    elif merged:
        other = "Other"
        while level_key(other) in map(level_key, counts):
            other += " (rare)"
        counts[other] = rare_rows
        in_sequence.append(other)
    levels = tuple(counts)
    reference = _reference(in_sequence, rule.reference)
    return Coding(
        variable=variable, levels=levels, counts=tuple(counts.values()), reference=reference, merged=tuple(merged)
    )


def _reference(levels: Sequence[str], chosen: str | None) -> str:
    """The chosen level while it has rows, else the first. `check_references` refuses one that never had any."""
    if chosen is None or chosen in levels:
        return levels[0] if chosen is None else chosen
    return next((level for level in levels if level_key(level) == level_key(chosen)), levels[0])


def check_references(design: Design, choices: Preparing, levels_seen: Mapping[str, Sequence[str]]) -> list[Note]:
    """Refuse a misspelt reference level; return a note for each that has no rows left."""
    notes = []
    for coding in design.codings:
        column = coding.variable.column
        chosen = choices.rule(column).reference
        if chosen is None or coding.variable.function.levels or coding.ranks:
            continue
        if coding.reference is None:
            raise ChoiceError(f"{text.quoted(column)} is used as a number; make it a category to give it a reference.")
        if level_key(chosen) != level_key(coding.reference):
            if level_key(chosen) not in map(level_key, levels_seen[column]):
                raise unknown_name("level", chosen, coding.levels, text.quoted(column))
            moved = (
                f"The reference of {text.quoted(column)} is {text.quoted(coding.reference)}, "
                f"since {text.quoted(chosen)} is merged or has no rows in use."
            )
            notes.append(Note(moved, "reference_moved", column))
    return notes


def unseen_notes(design: Design, test_rows: pd.DataFrame) -> Iterator[Note]:
    """A note for each category with levels that only the held-out rows have."""
    for coding in (each for each in design.codings if each.levels):
        labels = labels_for(coding.variable, test_rows, design.input_of[coding.variable.column].fill)
        if unseen := labels.counts(np.flatnonzero(level_codes(coding, labels) < 0)):
            yield Note(
                f"Only held-out rows have {text.names(unseen, 'or')} in {text.quoted(coding.variable.name)}, so a "
                f"model with that term leaves {text.count(sum(unseen.values()), 'test row')} unscored.",
                "unseen_levels",
                coding.variable.column,
            )


def _check_width(terms: Sequence[Term], codings: Mapping[Variable, Coding]) -> None:
    """Refuse terms that would need more columns than the limit."""
    widths = {term.name: math.prod(codings[part.base].width for part in term.parts) for term in terms}
    if (total := sum(widths.values())) > limits.MAX_CODED_COLUMNS:
        widest = max(widths, key=lambda name: widths[name])
        cause = (
            f", {widths[widest]:,} of them for {text.quoted(widest)}; merge its rare levels, absorb it or set it aside"
        )
        raise LimitError(
            f"The terms need {total:,} coded columns where the limit is {limits.MAX_CODED_COLUMNS:,}"
            f"{cause if widths[widest] > 1 else '; name the terms to use'}."
        )


def _check_domain(source: Source, variable: Variable, summary: Summary, rules: RowRules) -> None:
    """Refuse a transform that does not exist for some row in use, such as the log of zero."""
    function = variable.function
    if summary.low > function.lowest or function.exists_at(summary.low):
        return
    lowest = "zero" if function.lowest == 0 else text.number(function.lowest)
    below = "negative" if function.lowest == 0 else f"below {lowest}"
    if function.exists_at(function.lowest):
        what = below
    else:
        what = lowest if summary.low == function.lowest else f"{lowest} or {below.removesuffix(f' {lowest}')}"
    others = (each for each in transforms.FOR_TARGET.values() if each.exists_at(summary.low))
    usable = text.listing((each.label(variable.column) for each in others), "or")
    where = rows_where(source, variable.column, rules, partial(_undefined, function))
    raise DataError(
        f"{variable.name} does not exist where {text.quoted(variable.column)} is {what} ({where}); "
        f"{f'use {usable}' if usable else 'leave it untransformed'}, or exclude those rows."
    )


def _undefined(function: transforms.Transform, values: Floats) -> Flags:
    return np.isfinite(values) & ~function.exists_at(values)


def rows_where(source: Source, column: str, rules: RowRules, test: Callable[[Floats], Flags]) -> str:
    """The rows in use whose value in a column meets a test, in words such as 'rows 3 and 7'."""
    rows = np.concatenate(list(source.map(partial(_rows_where, column, rules, test))))
    return text.numbered("row", rows) if len(rows) else "its filled blanks"


def _rows_where(column: str, rules: RowRules, test: Callable[[Floats], Flags], block: pd.DataFrame) -> At:
    at = rules.used(block)
    return np.asarray(block.index[at][test(numbers_of(block[column])[at])])
