"""Charts of drivers: all the effects ranked, a small chart for one input, and the waterfall of a gap."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.base.values import Flags
from mlr_core.charts import theme
from mlr_core.charts.explaining import effect_chart
from mlr_core.explaining.drivers import driver_effect, where_words
from mlr_core.explaining.gaps import ADJUSTED, RAW, scale_words
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.drivers import Driver, Drivers, Reading
from mlr_core.questions.gap import Gap
from mlr_core.questions.phrasing import phrases_for

MOST_INPUTS = 12
_MOST_STEPS = 10
_LONGEST_LABEL = 40
_LONGEST_TITLE = 42


def ranking_chart(found: Drivers, most: int = MOST_INPUTS, plain: bool = False) -> go.Figure:
    """The leading inputs' effects as bars with their intervals. An effect that is not clear has no bar.

    With `plain` it uses no word of statistics.
    """
    fit = found.fit
    shown = [driver for driver in found.ranked if driver.readings][:most]
    readings = [(driver, reading) for driver in shown for reading in driver.readings]
    labels = [_row_label(driver, reading) for driver, reading in readings]
    changes = [reading.main.change for _, reading in readings]
    table = pd.DataFrame([change.sizes for change in changes], index=labels, columns=["estimate", "low", "high"])
    table *= quantity_of(fit).scale
    clear = np.array([change.clear for change in changes], dtype=bool)
    chart = theme.named_rows_figure("What matters most", phrases_for(fit).axis, labels)
    chart.update_yaxes(theme.named_ticks(labels, _LONGEST_LABEL))
    chart.add_bar(
        x=table.estimate[clear].tolist(),
        y=np.flatnonzero(clear).tolist(),
        orientation="h",
        width=0.6,
        marker_color=[theme.faded(theme.BLUE if size > 0 else theme.ORANGE, 0.45) for size in table.estimate[clear]],
        hoverinfo="skip",
    )
    rises = table.estimate.to_numpy() > 0
    for chosen, colour in ((clear & rises, theme.BLUE), (clear & ~rises, theme.ORANGE), (~clear, theme.GREY)):
        theme.add_intervals(chart, table[chosen], np.flatnonzero(chosen), colour, marker_size=6)
    theme.add_rule(chart, "x", 0)
    if clear.any():
        chart.update_xaxes(range=_range_for(table, clear))
    lines = (
        "Lines show how large each may really be." if plain else f"Lines are {display.confidence_label(fit)} intervals."
    )
    notes = [lines if table.low.notna().any() else ""]
    if not clear.all():
        notes.append("Grey: no clear effect.")
    if len(shown) < len(found.ranked):
        notes.append(f"{len(shown)} of {len(found.ranked):,} inputs.")
    return theme.subtitle(chart, " ".join(notes).strip()).update_layout(margin_t=62)


def _range_for(table: pd.DataFrame, clear: Flags) -> list[float]:
    """An axis range that suits the clear effects. The interval of an unclear one may run off its ends."""
    low = float(np.nanmin([0.0, *table[clear].min()]))
    high = float(np.nanmax([0.0, *table[clear].max()]))
    width = high - low
    low = max(float(np.nanmin([low, *table.min()])), low - width / 4)
    high = min(float(np.nanmax([high, *table.max()])), high + width / 4)
    return [low - width / 30, high + width / 30]


def _row_label(driver: Driver, reading: Reading) -> str:
    """An input's name, with the side or the leg that its bar stands for."""
    source = driver.input
    label = source.shown
    if driver.followers:
        label += f", with {driver.followers[0].shown}" + (" etc." if len(driver.followers) > 1 else "")
    if len(reading.legs) > 1:
        label += f", {source.words(reading.main.start)} to {source.words(reading.main.end)}"
    return f"{label}, where {where_words(driver, reading)}" if driver.story else label


def driver_chart(found: Drivers, driver: Driver) -> go.Figure | None:
    """The small chart of one input: the prediction where its data lies. None if the data cannot show its effect."""
    effect = driver_effect(found, driver)
    if effect is None:
        return None
    title = f"By {effect.along.shown}" + (f" and {effect.by.shown}" if effect.by else "")
    return effect_chart(effect).update_layout(title_text=theme.label(title, _LONGEST_TITLE))


def gap_chart(fit: FitResult, gap: Gap) -> go.Figure:
    """A waterfall from the raw gap, less each input's part, down to what is left."""
    steps = list(zip(gap.parts.label, gap.parts.estimate, strict=True))
    if len(steps) > _MOST_STEPS:
        rest = steps[_MOST_STEPS - 1 :]
        steps[_MOST_STEPS - 1 :] = [(f"{len(rest):,} more inputs", sum(part for _, part in rest))]
    parts = np.array([part for _, part in steps], dtype=float)
    levels = gap.raw - np.cumsum([0.0, *parts])
    labels = [RAW, *(label for label, _ in steps), ADJUSTED]
    lengths = [gap.raw, *parts.tolist(), gap.adjusted]
    starts = [0.0, *levels[1:].tolist(), 0.0]
    colours = [theme.BLUE if part * gap.raw > 0 else theme.ORANGE for part in parts]
    title = f"{gap.of.shown}: {gap.of.words(gap.first)} less {gap.of.words(gap.second)}"
    ticks = [
        f"{label}  {'+' if length > 0 else ''}{text.number(length, 3)}"
        for label, length in zip(labels, lengths, strict=True)
    ]
    chart = theme.named_rows_figure(title, f"Gap in {scale_words(fit)}", ticks)
    chart.update_yaxes(theme.named_ticks(ticks, _LONGEST_LABEL))
    chart.add_bar(
        x=lengths,
        y=list(range(len(lengths))),
        base=starts,
        orientation="h",
        width=0.6,
        marker_color=[theme.GREY, *colours, theme.faded(theme.GREY, 0.5)],
        hovertext=list(map(text.for_plotly, ticks)),
        hoverinfo="text",
    )
    links = np.arange(len(levels))[:, None] + [0.3, 0.7, np.nan]
    theme.add_line(chart, levels.repeat(3), links.ravel(), theme.GREY, line_width=1)
    left = pd.DataFrame({"estimate": gap.adjusted, "low": gap.low, "high": gap.high}, index=[ADJUSTED])
    theme.add_intervals(chart, left, [len(lengths) - 1], theme.GREY, marker_size=6)
    theme.add_rule(chart, "x", 0)
    return theme.subtitle(chart, "Blue explains some of the gap; orange works the other way.").update_layout(
        margin_t=62
    )
