"""Charts of a search: the best model of each size, the lasso's errors, and the effect that an automatic step found."""

import pandas as pd
import plotly.graph_objects as go

from mlr_core.analysis.advice.steps import TermEffect
from mlr_core.analysis.selection import Subsets
from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.choices.recipe import Criterion
from mlr_core.choices.recipe.search import CRITERION_LABELS

_MOST_TICKS = 15
_MOST_NAMED_LEVELS = 12
_LONGEST_LEVEL = 12


def by_size_chart(subsets: Subsets, criterion: Criterion) -> go.Figure:
    """The criterion of the best model of each size.

    It opens on the sizes around the best, since the smallest models are so much worse that they would flatten the rest.
    """
    label = CRITERION_LABELS[criterion]
    table = subsets.by_size.dropna(subset="value")
    x_title = "Coefficients, any intercept included"
    chart = theme.figure("The best model of each size", x_title, label[0].upper() + label[1:], height=340)
    theme.add_line(chart, table["size"], table.value, theme.faded(theme.BLUE, 0.4), line_width=1.5)
    best = subsets.ranking.iloc[:1]
    for rows, name, marker in (
        (table[table.proven], "Proven", {"color": theme.BLUE, "size": 8}),
        (table[~table.proven], "Not proven", {"color": theme.BLUE, "size": 8, "symbol": "circle-open"}),
        (best, "Chosen", {"color": theme.ORANGE, "size": 13, "symbol": "diamond"}),
    ):
        if len(rows):
            terms = list(map(_model_hover, rows.terms, rows.r2))
            hover = {"text": terms, "hovertemplate": f"{label}: %{{y}}<br>%{{text}}<extra></extra>"}
            chart.add_scatter(x=rows["size"], y=rows.value, mode="markers", name=name, marker=marker, **hover)
    if len(table) <= _MOST_TICKS:
        chart.update_xaxes(dtick=1)
    near = table.value[table["size"] >= best["size"].iloc[0] - 1]
    spread = near.max() - near.min()
    if 0 < spread < (table.value.max() - table.value.min()) / 4:
        low = near.min() - 0.1 * spread
        high = near.max() + 0.1 * spread
        in_view = table["size"][table.value.between(low, high)]
        chart.update_layout(xaxis_range=[in_view.min() - 1.5, in_view.max() + 0.5], yaxis_range=[low, high])
        theme.subtitle(chart, "Double-click to see the smaller models")
    return chart


def _model_hover(terms: tuple[str, ...], r2: float) -> str:
    """The hover text of one model: its R² and its first terms."""
    lines = [text.for_plotly(term) for term in terms[:12]]
    if len(terms) > len(lines):
        lines.append(f"and {len(terms) - len(lines)} more")
    return "<br>".join([f"R²: {text.fixed(r2, 4)}", *(lines or ["No term"])])


def penalty_chart(penalties: pd.DataFrame) -> go.Figure:
    """The lasso's cross-validated error at each penalty, with the chosen one marked."""
    axes = "Penalty (terms enter as it falls)", "Share of variance missed"
    chart = theme.figure("Cross-validated error at each penalty", *axes, height=320)
    for rows, name, colour, size in (
        (penalties, "Error ± one standard error", theme.BLUE, 5),
        (penalties[penalties.chosen], "Chosen", theme.ORANGE, 12),
    ):
        chart.add_scatter(
            x=rows.penalty,
            y=rows.error,
            error_y={"array": rows.se, "color": theme.faded(colour, 0.35), "width": 0},
            customdata=rows.terms.tolist(),
            mode="markers",
            name=name,
            marker={"color": colour, "size": size},
            hovertemplate="Penalty: %{x:.2~r}<br>Error: %{y:.3~r}<br>Terms: %{customdata}<extra></extra>",
        )
    return chart.update_xaxes(type="log", autorange="reversed", dtick=1, tickformat="~f")


def finding_chart(effect: TermEffect) -> go.Figure:
    """A small chart of the effect of a term that the automatic search added."""
    lines = effect.lines
    by_level = effect.lines.index.dtype.kind not in "fM"
    chart = theme.figure("", effect.along, effect.target, height=210).update_yaxes(tickformat=effect.tick_format)
    for name, heights in lines.items():
        chart.add_scatter(
            x=list(range(len(lines))) if by_level else lines.index.tolist(),
            y=heights.tolist(),
            mode="markers" if by_level else "lines",
            name=theme.label(str(name), _LONGEST_LEVEL),
            text=list(map(text.for_plotly, lines.index if by_level else _in_words(lines.index, effect.along))),
            hovertemplate=f"%{{text}}: %{{y:{effect.tick_format or ',.4~r'}}}<extra></extra>",
        )
    if by_level and len(lines) <= _MOST_NAMED_LEVELS:
        chart.update_xaxes(theme.named_ticks(lines.index, _LONGEST_LEVEL), zeroline=False)
    elif by_level:
        chart.update_xaxes(showticklabels=False, zeroline=False)
    legend = {"title": {"text": theme.label(effect.by or "", 2 * _LONGEST_LEVEL), "side": "top"}, "orientation": "h"}
    return chart.update_layout(
        showlegend=effect.by is not None,
        legend=legend | {"x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom", "yref": "paper"},
        margin={"t": 10, "r": 10, "b": 10, "l": 10},
    )


def _in_words(values: pd.Index, column: str) -> list[str]:
    """A column's values as text, with years written without a separator."""
    if isinstance(values, pd.DatetimeIndex):
        return values.strftime("%Y-%m-%d").tolist()
    low = values.min()
    high = values.max()
    return [text.number(text.of_column(value, column, low, high)) for value in values]
