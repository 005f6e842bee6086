"""Charts that show whether a model is luck."""

import numpy as np
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.charts.prediction import actual_against_predicted
from mlr_core.validation import CrossValidation, NoiseBaseline, Stability

_HEIGHT = 280
_MOST_BARS = 30


def cross_validation_chart(result: CrossValidation) -> go.Figure:
    chart = actual_against_predicted(result.predictions, result.target)
    return chart.update_layout(title_text="Each row, predicted while it was held out", height=_HEIGHT)


def stability_chart(result: Stability) -> go.Figure:
    """Of very many terms, those whose share is nearest a half: the ones in doubt."""
    ranked = result.shares.sort_values(ascending=False, kind="stable")
    shares = ranked[(ranked - 0.5).abs().rank(method="first") <= _MOST_BARS]
    title = f"How often each term is {'chosen' if result.searched else 'significant'}"
    if len(shares) < len(ranked):
        title += f" (the {len(shares)} least settled of {len(ranked):,})"
    chart, on = theme.by_name(title, "Share of resamples", shares.index), result.table.in_model[shares.index]
    theme.add_bars(chart, shares, list(map(text.percent, shares)), np.where(on, theme.BLUE, theme.GREY).tolist())
    chart.update_layout(xaxis={"range": [0, 1.1], "tickformat": ".0%", "tickvals": np.linspace(0, 1, 6)})
    return chart if on.all() else theme.subtitle(chart, "Grey: left out of the model.").update_layout(margin_t=70)


def noise_chart(result: NoiseBaseline) -> go.Figure:
    chart = theme.figure("What noise reaches", "R²", "Shuffles", height=_HEIGHT)
    top = max(result.r2, result.shuffles.r2.max(), 0.01)
    counts, edges = np.histogram(result.shuffles.r2.clip(lower=0), bins=40, range=(0, top))
    middles, hover = (edges[1:] + edges[:-1]) / 2, "R² near %{x:.3f}: %{y} shuffles<extra></extra>"
    chart.add_bar(x=middles, y=counts, name="Shuffled target", marker_color=theme.GREY, hovertemplate=hover)
    hover = "This model: R² %{x:.3f}<extra></extra>"
    theme.add_line(chart, [result.r2] * 2, [0, counts.max()], theme.BLUE, name="This model", hovertemplate=hover)
    return chart.update_layout(bargap=0.1, xaxis_range=[-0.02 * top, 1.04 * top])
