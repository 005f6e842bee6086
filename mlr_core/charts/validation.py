"""Charts of validation: held-out predictions, the stability of the terms, and the R² that noise reaches."""

import numpy as np
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.charts.cut_offs import calibration_of
from mlr_core.charts.prediction import actual_against_predicted
from mlr_core.validation import CrossValidation, NoiseBaseline, Stability

_HEIGHT = 280
_MOST_BARS = 30


def cross_validation_chart(result: CrossValidation) -> go.Figure:
    """Each row's actual value against its prediction while it was held out; of probabilities, their calibration."""
    if not np.isnan(result.log_loss):
        chart = calibration_of(result.predictions, result.target, _HEIGHT)
        return chart.update_layout(title_text="Calibration on held-out rows")
    chart = actual_against_predicted(result.predictions, result.target)
    return chart.update_layout(title_text="Each row, predicted while it was held out", height=_HEIGHT)


def stability_chart(result: Stability) -> go.Figure:
    """The share of resamples that keep each term. Of very many terms, only those nearest a half are drawn."""
    ranked = result.shares.sort_values(ascending=False, kind="stable")
    shares = ranked[(ranked - 0.5).abs().rank(method="first") <= _MOST_BARS]
    title = f"How often each term is {'chosen' if result.searched else 'significant'}"
    if len(shares) < len(ranked):
        title += f" (the {len(shares)} least settled of {len(ranked):,})"
    chart = theme.named_rows_figure(title, "Share of resamples", shares.index)
    is_in_model = result.table.in_model[shares.index]
    theme.add_bars(
        chart, shares, list(map(text.percent, shares)), np.where(is_in_model, theme.BLUE, theme.GREY).tolist()
    )
    chart.update_layout(xaxis={"range": [0, 1.1], "tickformat": ".0%", "tickvals": np.linspace(0, 1, 6)})
    return (
        chart if is_in_model.all() else theme.subtitle(chart, "Grey: left out of the model.").update_layout(margin_t=70)
    )


def noise_chart(result: NoiseBaseline) -> go.Figure:
    """A histogram of the R² that shuffled targets reach, with a line at the model's own."""
    chart = theme.figure("What noise reaches", result.measure, "Shuffles", height=_HEIGHT)
    top = max(result.r2, result.shuffles.r2.max(), 0.01)
    counts, edges = np.histogram(result.shuffles.r2.clip(lower=0), bins=40, range=(0, top))
    middles = (edges[1:] + edges[:-1]) / 2
    hover = result.measure + " near %{x:.3f}: %{y} shuffles<extra></extra>"
    chart.add_bar(x=middles, y=counts, name="Shuffled target", marker_color=theme.GREY, hovertemplate=hover)
    hover = f"This model: {result.measure} %{{x:.3f}}<extra></extra>"
    theme.add_line(chart, [result.r2] * 2, [0, counts.max()], theme.BLUE, name="This model", hovertemplate=hover)
    return chart.update_layout(bargap=0.1, xaxis_range=[-0.02 * top, 1.04 * top])
