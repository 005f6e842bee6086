"""The report's charts, dressed for paper. None gives a row away."""

import plotly.graph_objects as go

from mlr_core import explaining, text
from mlr_core.charts import checks as check_charts
from mlr_core.charts.anonymous import anonymous
from mlr_core.charts.explaining import coefficient_chart, effect_chart, models_chart, shares_chart
from mlr_core.comparing import SideBySide
from mlr_core.explaining import Shares
from mlr_core.model import Model
from mlr_core.printing import naming
from mlr_core.printing.document import Figure
from mlr_core.transforms import Logarithm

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


def differences(model: Model) -> str:
    """What R² is a share of, in plain words."""
    said = f"the {'differences in' if model.centred else 'size of'} {naming.outcome(model)}"
    if absorbed := model.design.absorbed:
        said += f" within {text.listing(map(model.labels.name, absorbed.columns))}"
    if isinstance(model.target.function, Logarithm):
        return f"{said}, counted in percent"
    return said if model.target.function.linear else f"{said}, with the large ones played down"


def shares(model: Model, found: Shares) -> Figure:
    """By the columns behind the terms, so that a curve's parts are one bar."""
    by_columns = found.r2.groupby(lambda name: naming.in_plain_words(model, name), sort=False).sum()
    chart = _for_paper(shares_chart(Shares(by_columns, ""), _FIRST_PAGE_BARS))
    axis = text.for_plotly(f"Share of {differences(model)}")
    chart.update_layout(xaxis_title_text=axis, height=105 + 20 * len(chart.data[0].x), margin_t=55)
    return Figure(chart)


def models(compared: SideBySide, standardised: bool) -> Figure:
    return Figure(_for_paper(models_chart(compared, standardised)))


def coefficients(model: Model, found: Shares) -> Figure:
    return Figure(_for_paper(coefficient_chart(model, found)))


def effects(model: Model, found: Shares) -> list[Figure]:
    names = explaining.inputs_by_share(model, found)[:_MOST_EFFECTS]
    return [_small(effect_chart(explaining.effect(model, name))) for name in names]


def checks(model: Model) -> list[Figure]:
    has_residuals = model.report_card.influence is not None and not model.exact and model.terms
    residuals = [draw(model) for draw in _RESIDUAL_CHARTS] if has_residuals else []
    return [
        *(_small(anonymous(each.chart), each.caption) for each in residuals),
        *(_small(each.chart, each.caption) for each in check_charts.figures_for(model, "collinearity")[:1]),
    ]


def _for_paper(chart: go.Figure) -> go.Figure:
    chart.update_layout(font={"family": "system-ui, sans-serif", "size": 11, "color": "#2a3140"}, title_font_size=13)
    return chart.update_xaxes(title_font_size=11).update_yaxes(title_font_size=11)


def _small(chart: go.Figure, caption: str = "") -> Figure:
    legend = {"y": -0.28, "yanchor": "top", "x": 0, "xanchor": "left"}
    _for_paper(chart).update_layout(height=_SMALL_HEIGHT, margin={"t": 42, "r": 8}, legend=legend, title_font_size=12)
    return Figure(chart, caption, small=True)
