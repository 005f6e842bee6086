"""Charts that explain a model: coefficients with their intervals, shares of R², and effects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.values import date_of
from mlr_core.charts import theme
from mlr_core.explaining import Effect, Shares, leading_coefficients, standardised
from mlr_core.explaining.coefficient_rows import spelt_out
from mlr_core.model.fitting.family import LINEAR
from mlr_core.model.printing import display, naming, plain_names

MOST_BARS = 20
_LONGEST_LABEL = 32
_MOST_TICKS = 15


def _coefficients_title(standardise: bool) -> str:
    return "Standardised coefficients" if standardise else "Coefficients"


def coefficient_chart(model: Model, shares: Shares, standardise: bool = True, in_words: bool = False) -> go.Figure:
    """A model's coefficients with their intervals. Where there are many, `shares` picks those to draw.

    With `in_words`, no name has the syntax of a formula.
    """
    coefficients = standardised(model) if standardise else model.coefficients
    folded = naming.folded(model)
    labels = {column.name: naming.coefficient(model, column) for column in model.columns}
    reword = plain_names.rewording([model], keep_notation=True) if in_words else str
    labels = {name: reword(label) for name, label in labels.items()}
    table = coefficients.loc[leading_coefficients(model, shares, MOST_BARS)].rename(labels)
    table = table.replace([-np.inf, np.inf], np.nan)  # a level with only one outcome has no place on the axis
    level = f"{display.confidence_label(model)} intervals{', optimistic' if model.selected else ''}"
    target = naming.fitted_scale(model, unit=not standardise)
    axis = (
        model.family.words.standardised_axis.format(scale=target) if standardise else f"{target} per unit of the term"
    )
    chart = theme.named_rows_figure(f"{_coefficients_title(standardise)} ({level})", axis, table.index)
    spans_zero = (table.low <= 0) & (table.high >= 0)
    unknown = table.low.isna()
    for chosen, colour in ((~spans_zero & ~unknown, theme.BLUE), (spans_zero, theme.GREY)):
        theme.add_intervals(chart, table[chosen], np.flatnonzero(chosen), colour)
    notes = ["Grey: the interval includes zero."]
    total = len(model.estimates) - int(model.intercept) - sum(map(len, folded.values()))
    if len(table) < total:
        notes.insert(0, f"{len(table)} of {total:,}, from the weightiest terms.")
    if unknown.any():
        theme.add_intervals(chart, table[unknown], np.flatnonzero(unknown), theme.GREY, marker_symbol="circle-open")
        notes.append("Hollow: there is no interval.")
    if folded:
        notes.append(
            f"Not drawn: {text.listing((reword(naming.folded_name(model, name)) for name in folded), most=1)}."
        )
    theme.add_rule(chart, "x", 0)
    return theme.subtitle(chart, " ".join(notes)).update_layout(margin_t=70)


def models_chart(models: Mapping[str, Model], standardise: bool = False) -> go.Figure:
    """The coefficients of several models on one axis: the rows of their table, without the intercept."""
    tables = {name: spelt_out(model).iloc[int(model.intercept) :] for name, model in models.items()}
    labels = {name: label for table in tables.values() for name, label in table.label.items()}
    rows = {name: place for place, name in enumerate(list(labels)[:MOST_BARS])}
    levels = text.listing(dict.fromkeys(map(display.confidence_label, models.values())), "or")
    families = {model.family for model in models.values()}
    words = (families.pop() if len(families) == 1 else LINEAR).words
    axis = words.shared_standardised_axis if standardise else words.shared_axis
    height = 170 + max(len(rows), 4) * (14 + 7 * len(models))
    title = f"{_coefficients_title(standardise)} ({levels} intervals)"
    chart = theme.named_rows_figure(title, axis, [labels[name] for name in rows], height)
    for place, (name, table) in enumerate(tables.items()):
        drawn = table[table.index.isin(rows)]
        colour = theme.PALETTE[place % len(theme.PALETTE)]
        if standardise:
            drawn = drawn.assign(estimate=drawn.beta, low=drawn.beta_low, high=drawn.beta_high)
        places = [rows[coefficient] + theme.dodge(place, len(models)) for coefficient in drawn.index]
        drawn = drawn.set_axis([f"{name}: {label}" for label in drawn.label])
        theme.add_intervals(chart, drawn, places, colour, name=text.for_plotly(name))
    if len(rows) < len(labels):
        theme.subtitle(chart, f"The first {len(rows)} of {len(labels):,}.")
    theme.add_rule(chart, "x", 0)
    return chart.update_layout(showlegend=True, margin_t=70)


def shares_chart(shares: Shares, most: int = MOST_BARS) -> go.Figure:
    """Bars of the largest shares of R²."""
    shown = shares.ranked.iloc[:most].rename(shares.names)
    rest = shares.ranked.iloc[most:]
    chart = theme.named_rows_figure("Each term's share", f"Share of the {shares.of_what}", shown.index)
    theme.add_bars(chart, shown, [text.percent(share, 1) for share in shown], theme.BLUE)
    chart.update_layout(xaxis={"tickformat": ".0%", "range": [0, 1.18 * max(shown, default=1)]}, margin_t=70)
    others = f" {text.percent(rest.sum(), 1)} is from {len(rest):,} more, not drawn." if len(rest) else ""
    return theme.subtitle(chart, f"Together {text.percent(shares.r2.sum(), 1)}.{others}")


def effect_chart(effect: Effect) -> go.Figure:
    """The prediction along one input: a line with a band, or dots with whiskers for a category.

    If the effect has a moderator, each of its values gets a colour.
    """
    along = effect.along
    by = effect.by
    table = effect.table.rename(columns={"predicted": "estimate"})
    title = f"{effect.response} by {along.shown}" + (f" and {by.shown}" if by else "")
    quantity = effect.quantity
    response = quantity.response_axis(effect.response)
    chart = theme.figure(title, along.axis, response, height=380).update_yaxes(tickformat=quantity.tick_format)
    levels = along.levels
    has_many_levels = len(along.levels) > _MOST_TICKS
    if has_many_levels:
        levels = tuple(table.groupby("value").estimate.mean().sort_values().index)
    lines = list(table.groupby("line", sort=False))
    for place, (value, line) in enumerate(lines):
        colour = theme.PALETTE[place % len(theme.PALETTE)]
        name = f"{by.shown} {value}" if by else ""
        line.index = pd.Index(f"{along.at(setting)}, {name}" if by else along.at(setting) for setting in line.value)
        legend: dict[str, Any] = {"name": text.for_plotly(name), "legendgroup": str(place), "showlegend": bool(by)}
        if levels:
            places = pd.Index(levels).get_indexer(pd.Index(line.value)) + theme.dodge(place, len(lines))
            theme.add_intervals(chart, line, places, colour, "y", marker_size=5 if has_many_levels else 9, **legend)
        else:
            x: list[Any] = list(map(date_of, line.value)) if along.kind == "date" else line.value.tolist()
            theme.add_band(chart, x, line.low, line.high, colour, str(place))
            theme.add_line(
                chart, x, line.estimate.tolist(), colour, **theme.interval_hovers(line, quantity.tick_format), **legend
            )
    if has_many_levels:
        ends = {"tickvals": [0, len(levels) - 1], "ticktext": [theme.label(levels[end], 14) for end in (0, -1)]}
        axis = text.for_plotly(f"{along.shown}: {len(levels):,} levels, from lowest to highest")
        chart.update_xaxes(ends, title_text=axis, zeroline=False)
    elif levels or along.ranks:
        names = levels or along.ranks
        first = 1 if along.ranks else 0
        ticks = theme.named_ticks(names, _LONGEST_LABEL, first)
        chart.update_xaxes(ticks, range=[first - 0.5, first + len(names) - 0.5], zeroline=False)
    return chart.update_layout(legend={"tracegroupgap": 0}, margin_t=70 if by else 45)
