"""Charts that show whether a model is luck."""

import numpy as np
import plotly.graph_objects as go

from mlr_core import text
from mlr_core.charts import theme
from mlr_core.validation import CrossValidation, NoiseBaseline, Stability

_HEIGHT = 280
_MOST_BARS = 30


def cross_validation_chart(result: CrossValidation) -> go.Figure:
    table = result.predictions
    chart = theme.figure("Each row, predicted while it was held out", "Predicted", result.target, height=_HEIGHT)
    shown = table.iloc[theme.add_points(chart, table.predicted, table.actual, table.index)]
    ends = [max(shown.predicted.min(), shown.actual.min()), min(shown.predicted.max(), shown.actual.max())]
    chart.add_scatter(
        x=ends, y=ends, mode="lines", name="Perfect", line={"color": theme.GREY, "dash": "dash"}, hoverinfo="skip"
    )
    return chart.update_layout(showlegend=True, margin_t=66)


def stability_chart(result: Stability) -> go.Figure:
    """Of very many terms, those whose share is nearest a half: the ones in doubt."""
    ranked, what = (
        result.shares.sort_values(ascending=False, kind="stable"),
        "chosen" if result.searched else "significant",
    )
    shares = ranked[(ranked - 0.5).abs().rank(method="first") <= _MOST_BARS]
    title = f"How often each term is {what}"
    if len(shares) < len(ranked):
        title += f" (the {len(shares)} least settled of {len(ranked):,})"
    chart = theme.figure(title, "Share of resamples", height=max(200, 120 + 22 * len(shares)))
    on = result.table.in_model[shares.index]
    for name, colour, part in (("In the model", theme.BLUE, shares[on]), ("Left out", theme.GREY, shares[~on])):
        chart.add_bar(
            x=part.to_numpy(),
            y=list(map(text.for_plotly, part.index)),
            orientation="h",
            name=name,
            marker_color=colour,
            text=list(map(text.percent, part)),
            textposition="outside",
            cliponaxis=False,
            hovertemplate=f"%{{y}}: {what} in %{{text}}<extra></extra>",
        )
    chart.update_xaxes(range=[0, 1.1], tickformat=".0%", tickvals=np.linspace(0, 1, 6))
    chart.update_yaxes(type="category", categoryarray=list(map(text.for_plotly, shares.index[::-1])), dtick=1)
    return chart.update_layout(barmode="overlay", showlegend=result.searched)


def noise_chart(result: NoiseBaseline) -> go.Figure:
    chart = theme.figure("What noise reaches", "R²", "Shuffles", height=_HEIGHT)
    top = max(result.r2, result.shuffles.r2.max(), 0.01)
    counts, edges = np.histogram(result.shuffles.r2.clip(lower=0), bins=40, range=(0, top))
    chart.add_bar(
        x=(edges[1:] + edges[:-1]) / 2,
        y=counts,
        name="Shuffled target",
        marker_color=theme.GREY,
        hovertemplate="R² near %{x:.3f}: %{y} shuffles<extra></extra>",
    )
    chart.add_scatter(
        x=[result.r2] * 2,
        y=[0, int(counts.max())],
        mode="lines",
        name="This model",
        line={"color": theme.BLUE, "width": 3},
        hovertemplate="This model: R² %{x:.3f}<extra></extra>",
    )
    return chart.update_layout(bargap=0.1, xaxis_range=[-0.02 * top, 1.04 * top])
