"""The report's charts, dressed for paper. None gives a row away."""

import plotly.graph_objects as go

from mlr_core import explaining
from mlr_core.charts import checks as check_charts
from mlr_core.charts.anonymous import anonymous
from mlr_core.charts.explaining import coefficient_chart, effect_chart, shares_chart
from mlr_core.explaining import Shares
from mlr_core.model import Model
from mlr_core.printing.document import Figure

_MOST_EFFECTS, _FIRST_PAGE_BARS = 6, 5
_SMALL_HEIGHT = 260
# None of these has a predictor, or a row's place in the file, on an axis.
_RESIDUAL_CHARTS = (
    check_charts.residuals_against_fitted,
    check_charts.cone,
    check_charts.qq,
    check_charts.autocorrelation,
    check_charts.leverage_plot,
)


def shares(found: Shares) -> Figure:
    return Figure(_for_paper(shares_chart(found, _FIRST_PAGE_BARS)))


def coefficients(model: Model, found: Shares) -> Figure:
    return Figure(_for_paper(coefficient_chart(model, found)))


def effects(model: Model, found: Shares) -> list[Figure]:
    names = explaining.inputs_by_share(model, found)[:_MOST_EFFECTS]
    return [_small(effect_chart(explaining.effect(model, name))) for name in names]


def checks(model: Model) -> list[Figure]:
    has_residuals = model.report_card.influence is not None and not model.exact and model.terms
    residuals = [draw(model) for draw in _RESIDUAL_CHARTS] if has_residuals else []
    return [
        *(_small(anonymous(chart), how_to_read) for chart, how_to_read in residuals),
        *(_small(*picture) for picture in check_charts.pictures(model, "collinearity")[:1]),
    ]


def _for_paper(chart: go.Figure) -> go.Figure:
    chart.update_layout(font={"family": "system-ui, sans-serif", "size": 11, "color": "#2a3140"}, title_font_size=13)
    return chart.update_xaxes(title_font_size=11).update_yaxes(title_font_size=11)


def _small(chart: go.Figure, caption: str = "") -> Figure:
    legend = {"y": -0.28, "yanchor": "top", "x": 0, "xanchor": "left"}
    _for_paper(chart).update_layout(height=_SMALL_HEIGHT, margin={"t": 42, "r": 8}, legend=legend, title_font_size=12)
    return Figure(chart, caption, small=True)
