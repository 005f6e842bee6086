"""Learn the Design from the rows in use: levels, references, ranges and scales."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from mlr_core import limits, text, transforms
from mlr_core.errors import ChoiceError, DataError, LimitError, unknown_name
from mlr_core.notes import Note
from mlr_core.preparing.design import Coding, Design, Input
from mlr_core.preparing.encoding import labels_for, level_codes, numbers_for
from mlr_core.preparing.ledger import RowRules
from mlr_core.preparing.summary import Summary, summed
from mlr_core.preparing.values import At, Flags, Floats, in_order, level_key, numbers_of
from mlr_core.reading import Source
from mlr_core.recipe import ColumnRule, Preparing, Term, Variable


def learn_design(
    source: Source, choices: Preparing, terms: Sequence[Term], rules: RowRules, columns: Mapping[str, Summary]
) -> tuple[Design, dict[str, str]]:
    """`columns` summarises the rows in use. Also returns the categories that those rows leave with one level."""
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
    _check_width(kept, {coding.variable: coding for coding in codings})
    inputs = [
        _input(name, source.kinds[name] == "date", columns[name], rules.fills.get(name), choices.rule(name))
        for name in dict.fromkeys(variable.column for variable in variables)
    ]
    design = Design(target=target, inputs=inputs, codings=codings, terms=kept, weights=choices.weights)
    reasons = {each.name: f"it is constant: every row in use is {text.quoted(level)}" for each, level in flat.items()}
    return design.only(set(kept)) if flat else design, reasons


def _summarise(
    variables: Sequence[Variable], choices: Preparing, rules: RowRules, block: pd.DataFrame
) -> dict[Variable, Summary]:
    at = rules.used(block)

    def summarise(variable: Variable) -> Summary:
        fill = rules.fills.get(variable.column)
        if variable.function.levels:
            return Summary.of_labels(labels_for(variable, block, fill), at, ordered=True)
        coding = Coding(variable=variable, ranks=choices.rule(variable.column).ranks)
        return Summary.of_numbers(numbers_for(coding, block, fill)(at), moments=True)

    return {variable: summarise(variable) for variable in variables}


def _ordered_levels(summary: Summary) -> list[str]:
    given = [level for level in summary.ordered if level in summary.counts]
    return given or in_order(summary.counts)


def _input(column: str, is_date: bool, summary: Summary, fill: float | str | None, rule: ColumnRule) -> Input:
    if summary.counts:
        levels = list(rule.ranks) or _ordered_levels(summary)
        commonest = max(levels, key=lambda level: summary.counts[level])
        return Input(column=column, kind="category", typical=commonest, fill=fill, choices=tuple(levels))
    return Input(
        column=column,
        kind="date" if is_date else "number",
        typical=summary.typical,
        fill=fill,
        low=summary.low,
        high=summary.high,
    )


def _coding(variable: Variable, summary: Summary, rule: ColumnRule) -> Coding:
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
    if merged:
        rare_rows = sum(counts.pop(level) for level in merged)
        other = "Other"
        while level_key(other) in map(level_key, counts):
            other += " (rare)"
        counts[other] = rare_rows
    levels = tuple(counts)
    reference = _reference(levels, rule.reference)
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
    widths = {term.name: math.prod(max(len(codings[p.base].levels) - 1, 1) for p in term.parts) for term in terms}
    if (total := sum(widths.values())) > limits.MAX_CODED_COLUMNS:
        widest = max(widths, key=lambda name: widths[name])
        cause = f", {widths[widest]:,} of them for {text.quoted(widest)}; merge its rare levels or set it aside"
        raise LimitError(
            f"The terms need {total:,} coded columns where the limit is {limits.MAX_CODED_COLUMNS:,}"
            f"{cause if widths[widest] > 1 else '; name the terms to use'}."
        )


def _check_domain(source: Source, variable: Variable, summary: Summary, rules: RowRules) -> None:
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
    """'rows 3 and 7': the rows in use whose value in a column meets the test."""
    rows = np.concatenate(list(source.map(partial(_rows_where, column, rules, test))))
    return f"{'row' if len(rows) == 1 else 'rows'} {text.listing(rows, most=5)}" if len(rows) else "its filled blanks"


def _rows_where(column: str, rules: RowRules, test: Callable[[Floats], Flags], block: pd.DataFrame) -> At:
    at = rules.used(block)
    return np.asarray(block.index[at][test(numbers_of(block[column])[at])])
