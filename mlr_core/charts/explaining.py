"""Coefficients with their intervals, shares of R², and effects."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core import text
from mlr_core.charts import theme
from mlr_core.explaining import Effect, Shares, leading_coefficients, standardised
from mlr_core.model import Model
from mlr_core.printing import display, naming
from mlr_core.values import date_of

MOST_BARS = 20
_LONGEST_LABEL = 32
_MOST_TICKS = 15


def coefficient_chart(model: Model, shares: Shares, standardise: bool = True) -> go.Figure:
    """Of many coefficients, `shares` picks those to draw."""
    folded = naming.folded(model)
    total = len(model.estimates) - model.intercept - sum(map(len, folded.values()))
    table = (standardised(model) if standardise else model.coefficients).loc[
        leading_coefficients(model, shares, MOST_BARS)
    ]
    table = table.rename({each.name: naming.coefficient(model, each) for each in model.columns})
    level = f"{display.confidence_label(model)} intervals{', optimistic' if model.selected else ''}"
    axis = (
        f"Standard deviations of {naming.target(model, unit=not standardise)}"
        if standardise
        else f"{naming.target(model, unit=not standardise)} per unit of the term"
    )
    chart = theme.by_name(
        f"{'Standardised coefficients' if standardise else 'Coefficients'} ({level})", axis, table.index
    )
    spans_zero, unknown = (table.low <= 0) & (table.high >= 0), table.low.isna()
    for chosen, colour, symbol in (
        (~spans_zero & ~unknown, theme.BLUE, "circle"),
        (spans_zero, theme.GREY, "circle"),
        (unknown, theme.GREY, "circle-open"),
    ):
        rows = table[chosen]
        chart.add_scatter(
            x=rows.estimate.tolist(),
            y=np.flatnonzero(chosen).tolist(),
            error_x=error_bars(rows.estimate, rows, colour),
            mode="markers",
            marker={"color": colour, "size": 9, "symbol": symbol},
            hovertext=[hover(str(name), *row) for name, row in zip(rows.index, _bounds(rows, "estimate"), strict=True)],
            hoverinfo="text",
        )
    chart.add_vline(0, line={"dash": "dot"})
    which = f"{len(table)} of {total:,}, from the weightiest terms. " if len(table) < total else ""
    hollow = " Hollow: there is no interval." if unknown.any() else ""
    undrawn = (
        f" Not drawn: {text.listing((naming.folded_name(model, name) for name in folded), most=1)}." if folded else ""
    )
    return theme.subtitle(chart, f"{which}Grey: the interval includes zero.{hollow}{undrawn}").update_layout(
        margin_t=70
    )


def shares_chart(shares: Shares, most: int = MOST_BARS) -> go.Figure:
    shown, rest = shares.ranked.iloc[:most].rename(shares.names), shares.ranked.iloc[most:]
    chart = theme.by_name("What matters most", f"Share of the {shares.of_what}", shown.index)
    theme.add_bars(chart, shown, [text.percent(share, 1) for share in shown], theme.BLUE)
    chart.update_xaxes(tickformat=".0%", range=[0, 1.18 * max(shown, default=1)])
    others = f" {text.percent(rest.sum(), 1)} is from {len(rest):,} more, not drawn." if len(rest) else ""
    return theme.subtitle(chart, f"Together {text.percent(shares.r2.sum(), 1)}.{others}").update_layout(margin_t=70)


def effect_chart(effect: Effect) -> go.Figure:
    along, table = effect.along, effect.table
    title = f"{effect.response} by {along.shown}" + (f" and {effect.by.shown}" if effect.by else "")
    chart = theme.figure(
        title, along.axis, f"{effect.response} ({effect.unit})" if effect.unit else effect.response, height=380
    )
    levels, is_long = along.levels, len(along.levels) > _MOST_TICKS
    if is_long:
        levels = tuple(table.groupby("value").predicted.mean().sort_values().index)
    lines = list(table.groupby("line", sort=False))
    for place, (name, line) in enumerate(lines):
        colour = theme.PALETTE[place % len(theme.PALETTE)]
        where = f", {effect.by.shown} {name}" if effect.by else ""
        labels = (f"{along.at(value)}{where}" for value in line.value)
        hovers = [hover(label, *row) for label, row in zip(labels, _bounds(line, "predicted"), strict=True)]
        trace = go.Scatter(y=line.predicted.tolist(), hovertext=hovers, hoverinfo="text", marker_color=colour)
        trace.update(name=text.for_plotly(f"{effect.by.shown} {name}" if effect.by else ""), legendgroup=str(place))
        if along.levels:
            aside = (place - (len(lines) - 1) / 2) * min(0.15, 0.7 / len(lines))
            trace.update(x=[levels.index(level) + aside for level in line.value], mode="markers")
            trace.update(marker_size=5 if is_long else 9)
            trace.update(error_y=error_bars(line.predicted, line, colour))
        else:
            x = [date_of(days) for days in line.value] if along.date_part == "days" else line.value.tolist()
            trace.update(x=x, mode="lines", line={"color": colour, "width": 2.5})
            known = line.low.notna().to_numpy()
            theme.add_band(chart, np.array(x)[known], line.low[known], line.high[known], colour, str(place))
        chart.add_trace(trace.update(showlegend=effect.by is not None))
    if is_long:
        ends = {"tickvals": [0, len(levels) - 1], "ticktext": [theme.label(levels[at], 14) for at in (0, -1)]}
        axis = text.for_plotly(f"{along.shown}: {len(levels):,} levels, from lowest to highest")
        chart.update_xaxes(ends, title_text=axis, zeroline=False)
    elif names := along.levels or along.ranks:
        first = int(bool(along.ranks))
        ticks = theme.named_ticks(names, _LONGEST_LABEL, first)
        chart.update_xaxes(ticks, range=[first - 0.5, first + len(names) - 0.5], zeroline=False)
    return chart.update_layout(legend={"tracegroupgap": 0}, margin_t=70 if effect.by else 45)


def error_bars(middle: pd.Series, table: pd.DataFrame, colour: str) -> dict[str, object]:
    above, below = (table.high - middle).tolist(), (middle - table.low).tolist()
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 2, "width": 0}


def _bounds(table: pd.DataFrame, middle: str) -> list[list[float]]:
    return list(table[[middle, "low", "high"]].to_numpy().tolist())


def hover(label: str, value: float, low: float, high: float) -> str:
    interval = "no interval" if np.isnan(low) else f"{text.number(low)} to {text.number(high)}"
    return f"{text.for_plotly(label)}<br>{text.number(value)} ({interval})"
