"""Forecasts, plans side by side and the returns on spend, in words and tables."""

import math
from collections.abc import Mapping

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.outlook import Outlook
from mlr_core.base import text
from mlr_core.explaining import case_words, outcomes
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Table, columns_of
from mlr_core.questions.status import EXTRAPOLATION, OK

_MOST_ROWS = 26
_LEAST_CHANGE = 0.005


def forecast_sentence(outlook: Outlook, series: str | None) -> str:
    """The forecast's average beside that of the latest periods, and its last period with the interval."""
    model, calendar = outlook.model, outlook.calendar
    forecasts = outlook.forecasts_of(series).dropna(subset="predicted")
    if forecasts.empty:
        return "The model has no forecast for these periods."
    name = model.labels.name(model.target.column) + (f" of {text.quoted(series)}" if series else "")
    last = forecasts.iloc[-1]
    figure = case_words.of_target(model, last.predicted)
    if not math.isnan(last.low):
        figure += f" ({display.confidence_label(model)} interval {outcomes.interval(last.low, last.high)})"
    if len(forecasts) == 1:
        return f"For {forecasts.index[0]}, the forecast of {name} is {figure}."
    span = text.count(len(forecasts), calendar.noun)
    average = forecasts.predicted.mean()
    ahead = f"Over the next {span}, the forecast of {name} averages {case_words.of_target(model, average)}"
    return f"{ahead}{_against_the_past(outlook, series, len(forecasts), average)}. For {last.name} it is {figure}."


def _against_the_past(outlook: Outlook, series: str | None, periods: int, average: float) -> str:
    """How an average compares with the same periods of the last cycle or, without one, with the latest periods."""
    calendar = outlook.calendar
    history = outlook.history_of(series)
    cycles = math.ceil(periods / calendar.cycle) if calendar.cycle else 0
    back = cycles * calendar.cycle if calendar.cycle else periods
    before = history.iloc[-back:].iloc[:periods].mean()
    if len(history) < back or not (before > 0 and average > 0):
        return ""
    when = f"{text.count(cycles, calendar.cycle_name)} earlier" if cycles else f"in the last {periods:,}"
    when = when.replace("1 ", "a ", 1) if cycles == 1 else when
    change = average / before - 1
    if abs(change) < _LEAST_CHANGE:
        return f", about the same as {when}"
    return f", {text.percent(abs(change))} {'more' if change > 0 else 'less'} than {when}"


def assumptions_sentence(outlook: Outlook) -> str:
    """What is assumed of the inputs where the plan is silent; '' if nothing is."""
    if not outlook.assumptions:
        return ""
    return f"Where the plan gives no value, {text.listing(outlook.assumptions, most=4)}."


def cautions(outlook: Outlook, series: str | None) -> list[str]:
    """A sentence on the first period with no forecast, and one on the first whose inputs lie beyond the data."""
    forecasts = outlook.forecasts_of(series)
    lacking = forecasts.status[forecasts.predicted.isna() & (forecasts.status != OK)]
    beyond = forecasts.status[forecasts.status.str.contains(EXTRAPOLATION, regex=False)]
    sentences = [f"{period} has no forecast ({status})." for period, status in lacking.head(1).items()]
    for period, status in beyond.head(1).items():
        others = f" So does the plan for {text.count(len(beyond) - 1, 'later period')}." if len(beyond) > 1 else ""
        sentences.append(case_words.caution(outlook.model, status, f"The plan for {period}") + others)
    return sentences


def forecast_table(outlook: Outlook, series: str | None) -> Table:
    """A row for each period, or for the first ones of a long forecast."""
    forecasts = outlook.forecasts_of(series)
    shown = forecasts.head(_MOST_ROWS)
    intervals = map(outcomes.interval, shown.low, shown.high)
    headings = (outlook.calendar.noun.capitalize(), "Forecast", f"{display.confidence_label(outlook.model)} interval")
    notes = [f"The first {len(shown)} of {len(forecasts):,} periods."] if len(shown) < len(forecasts) else []
    return Table(columns_of(headings, zip(shown.index, shown.predicted, intervals, strict=True), "number"), notes=notes)


def plan_sentences(plans: Mapping[str, Outlook]) -> list[str]:
    """How each plan's total differs from the first plan's."""
    (baseline, first), *others = plans.items()
    model = first.model
    span = text.count(first.future.steps, first.calendar.noun)
    sentences = []
    for name, outlook in others:
        gain = outlook.total.over(first.total, model)
        if words := case_words.gain(model, gain, baseline):
            sentences.append(f"{name} gives {words} over the {span}.")
    return sentences


def plans_table(plans: Mapping[str, Outlook]) -> Table:
    """A row for each plan: the average of each number that differs, its total forecast, and its gain on the first."""
    baseline, first = next(iter(plans.items()))
    model = first.model
    numbers = [name for name, source in first.future.inputs.items() if source.kind == "number"]
    means = pd.DataFrame([outlook.future.plan_table()[numbers].mean() for outlook in plans.values()], list(plans))
    means = means.loc[:, means.nunique() > 1]
    rows = []
    for name, outlook in plans.items():
        gain = outlook.total.over(first.total, model)
        against = ("", "") if name == baseline else (gain.estimate, outcomes.interval(gain.low, gain.high))
        rows.append((name, *means.loc[name], outlook.total.value, *against))
    averages = (f"Average {model.labels.name(name)}" for name in means.columns)
    total = f"Total {model.labels.name(model.target.column)}"
    headings = ("Plan", *averages, total, f"Against {baseline}", f"{display.confidence_label(model)} interval")
    return Table(columns_of(headings, rows, "number"))


def returns_sentence(model: Model, returns: pd.DataFrame) -> str:
    """What each unit of each spend brought, the highest return first."""
    target = model.labels.name(model.target.column)
    known = returns.dropna(subset="per_unit").sort_values("per_unit", ascending=False)
    clauses = []
    for name, row in known.iterrows():
        doubt = ", so it could be nothing" if row.low < 0 < row.high else ""
        ends = "" if math.isnan(row.low) else f" ({case_words.rough(row.low)} to {case_words.rough(row.high)}{doubt})"
        clauses.append(f"each unit of {model.labels.name(str(name))} brought {case_words.rough(row.per_unit)}{ends}")
    if not clauses:
        return "Nothing was spent in these periods, or the model has no value at zero spend."
    return f"In {target}, {text.listing(clauses, most=4)}."


def returns_table(model: Model, returns: pd.DataFrame) -> Table:
    """A row for each kind of spend."""
    rows = (
        (
            model.labels.name(str(name)),
            row.spent,
            row.brought,
            row.later,
            row.per_unit,
            outcomes.interval(row.low, row.high),
        )
        for name, row in returns.iterrows()
    )
    interval = f"{display.confidence_label(model)} interval"
    headings = ("Input", "Spent", "Brought", "Of which later", "For each unit", interval)
    note = "What a spend brought is the model's target with it, less the same without it, carry-over included."
    return Table(columns_of(headings, rows, "number"), notes=[note])
