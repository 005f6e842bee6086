"""Which columns a question can set in a model, each described as that model takes it."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from mlr_core.choices.recipe import Variable
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data.preparing import Coding, Input
from mlr_core.data.preparing.computing import ingredients
from mlr_core.data.preparing.encoding import labels_for
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import plain_names, time_words
from mlr_core.questions.cases import Cases, numbers_in


def data_columns(fit: FitResult) -> list[Input]:
    """The columns of the data that a model reads."""
    return [_described(fit, each) for each in fit.own_design.inputs]


def free_computed_columns(fit: FitResult) -> set[str]:
    """The computed columns that the user named and that can change alone: no other term reads what they read."""
    design = fit.own_design
    reads = {column: design.raw_columns(column) for column in design.modelled}
    readers = Counter(name for names in reads.values() for name in names)
    named = (each.column for each in design.derived if each.column in reads and not is_inline(each.column))
    return {column for column in named if all(readers[name] == 1 for name in reads[column])}


def separate_inputs(fit: FitResult, computed: Collection[str]) -> list[Input]:
    """The inputs of the terms, with each part of a date and each of the `computed` columns as an input of its own.

    Those take their typical value from the typical case, so that a picture agrees with a prediction. A calculation
    inside a term is never an input: the columns that it reads are.
    """
    design = fit.own_design
    worked_out = [each for each in design.definitions if each.name not in computed or is_inline(each.name)]
    worked_out_names = {each.name for each in worked_out}
    typical_case = Cases(fit, {each.column: each.typical for each in data_columns(fit)})
    found: dict[str, Input] = {}
    for coding in design.codings:
        if coding.variable.column not in worked_out_names:
            source = _input_of(fit, coding, typical_case)
            found.setdefault(source.name, source)
    calculations = (column for column in design.modelled if column in worked_out_names)
    for column in (name for each in calculations for name in ingredients([each], worked_out)):
        if column not in worked_out_names and column not in found:
            found[column] = _as_in_case(_described(fit, design.input_of[column]), typical_case)
    return [_in_plain_words(fit, source) for source in found.values()]


def _in_plain_words(fit: FitResult, source: Input) -> Input:
    """An input whose name is written as in a formula, such as `month(sold)`, with a label in words."""
    if source.date_part or is_inline(source.column):
        in_time = time_words.of_variable(fit, source.variable)
        return replace(source, label=in_time or plain_names.of_variable(source.variable, fit.labels))
    return source


def _input_of(fit: FitResult, coding: Coding, typical_case: Cases) -> Input:
    """The input that a coded variable is a form of."""
    source = fit.own_design.input_of[coding.variable.column]
    if source.choices and not (coding.levels or coding.ranks):
        source = _as_measured(source, coding.variable)
    whole = _as_in_case(_described(fit, source), typical_case)
    part = coding.variable.source
    if part.transform in (None, "days"):
        is_trend = coding.variable.function.time_term and whole.kind == "date"
        return replace(whole, label=time_words.of_variable(fit, coding.variable) or "") if is_trend else whole
    if coding.levels:
        of_typical_date = labels_for(part, typical_case, fill=None)
        typical = of_typical_date.names[of_typical_date.codes[0]]
        if typical not in coding.levels:
            typical = coding.levels[int(np.argmax(coding.counts))]
        category = Input(whole.column, "category", typical, choices=coding.levels, date_part=part.transform)
        return replace(category, levels=coding.levels, reference=coding.reference)
    middle, low, high = part.function.apply(np.array([whole.typical, whole.low, whole.high], dtype=float)).tolist()
    if part.function.time_term == "fourier":
        low, high = 1.0, 12.0
    return Input(whole.column, "number", middle, low=low, high=high, whole=True, date_part=part.transform)


def _as_measured(source: Input, variable: Variable) -> Input:
    """An input that is asked for by level, as the number or the date that a term takes it for."""
    is_date = variable.function.takes == "date"
    typical, *values = numbers_in([str(source.typical), *source.choices], is_date).tolist()
    return Input(source.column, "date" if is_date else "number", typical, low=min(values), high=max(values))


def _as_in_case(source: Input, case: Cases) -> Input:
    """A computed column with the typical value that it has in a case, as long as the data has such a value."""
    if source.column in case.setting:
        return source
    if source.choices:
        labels = case.labels(source.column)
        place = labels.looked_up({level: at for at, level in enumerate(source.choices)})[0]
        return replace(source, typical=source.choices[place]) if place >= 0 else source
    value = float(case.numbers(source.column)[0])
    return replace(source, typical=value) if source.low <= value <= source.high else source


def _described(fit: FitResult, source: Input) -> Input:
    """An input with the levels or ranks that the model gives it, and the label and unit that a reader sees."""
    column = source.column
    coding = next(_plain_codings(fit, column), None)
    if coding and coding.ranks:
        source = replace(source, ranks=coding.ranks, low=1.0, high=float(len(coding.ranks)))
    elif coding and coding.levels:
        source = replace(source, levels=coding.levels, reference=coding.reference)
    elif source.choices:
        source = replace(source, levels=source.choices, reference=source.choices[0])
    elif source.kind == "date":
        source = replace(source, typical=float(math.floor(float(source.typical))))
    series = fit.design.series
    if series and source.kind == "date" and column == series.calendar.column:
        source = replace(source, calendar=series.calendar)
    if in_time := time_words.of_column(fit, column):
        return replace(source, label=in_time)
    if fit.labels.axis(column) == column:
        return source
    unit = fit.labels.unit(column) if source.kind == "number" else ""
    return replace(source, label=fit.labels.name(column), unit=unit)


def _plain_codings(fit: FitResult, column: str) -> Iterator[Coding]:
    """The model's codings of a column itself, not those of a part of a date."""
    of_column = (each for each in fit.own_design.codings if each.variable.column == column)
    return (each for each in of_column if each.variable.source.transform is None)


def category_input(fit: FitResult, category: Variable) -> Input:
    """A category that is switched on as an input, even if the model has no coefficient for it."""
    coding = fit.design.coding_of[category]
    source = _described(fit, fit.design.input_of[category.column])
    return replace(source, levels=coding.levels, reference=coding.reference)
