"""What a search saw: the best model of each size, and the lasso's error at each penalty."""

import pandas as pd
import plotly.graph_objects as go

from mlr_core import text
from mlr_core.charts import theme
from mlr_core.recipe import Criterion
from mlr_core.recipe.search import CRITERION_LABELS
from mlr_core.selection import Subsets

_MOST_TICKS = 15


def by_size_chart(subsets: Subsets, criterion: Criterion) -> go.Figure:
    """Opens on the sizes around the best, as the smallest models are so much worse that they would flatten it."""
    label, table = CRITERION_LABELS[criterion], subsets.by_size.dropna(subset="value")
    chart = theme.figure(
        "The best model of each size", "Coefficients, any intercept included", label[0].upper() + label[1:], height=340
    )
    line = {"color": theme.faded(theme.BLUE, 0.4), "width": 1.5}
    chart.add_scatter(x=table["size"], y=table.value, mode="lines", line=line, hoverinfo="skip", showlegend=False)
    best = subsets.ranking.iloc[:1]
    for rows, name, marker in (
        (table[table.proven], "Proven", {"color": theme.BLUE, "size": 8}),
        (table[~table.proven], "Not proven", {"color": theme.BLUE, "size": 8, "symbol": "circle-open"}),
        (best, "Chosen", {"color": theme.ORANGE, "size": 13, "symbol": "diamond"}),
    ):
        if len(rows):
            chart.add_scatter(
                x=rows["size"],
                y=rows.value,
                mode="markers",
                name=name,
                marker=marker,
                text=[_described(terms, r2) for terms, r2 in zip(rows.terms, rows.r2, strict=True)],
                hovertemplate=f"{label}: %{{y}}<br>%{{text}}<extra></extra>",
            )
    if len(table) <= _MOST_TICKS:
        chart.update_xaxes(dtick=1)
    near = table.value[table["size"] >= best["size"].iloc[0] - 1]
    if 0 < (spread := near.max() - near.min()) < (table.value.max() - table.value.min()) / 4:
        low, high = near.min() - 0.1 * spread, near.max() + 0.1 * spread
        in_view = table["size"][table.value.between(low, high)]
        chart.update_layout(xaxis_range=[in_view.min() - 1.5, in_view.max() + 0.5], yaxis_range=[low, high])
        theme.subtitle(chart, "Double-click to see the smaller models")
    return chart


def _described(terms: tuple[str, ...], r2: float) -> str:
    lines = [text.for_plotly(term) for term in terms[:12]]
    if len(terms) > len(lines):
        lines.append(f"and {len(terms) - len(lines)} more")
    return "<br>".join([f"R²: {text.fixed(r2, 4)}", *(lines or ["No term"])])


def penalty_chart(penalties: pd.DataFrame) -> go.Figure:
    chart = theme.figure(
        "Cross-validated error at each penalty",
        "Penalty (terms enter as it falls)",
        "Share of variance missed",
        height=320,
    )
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
