"""The HTML report: one file that makes no request."""

import base64
import hashlib
import json
from collections.abc import Iterator
from datetime import date
from importlib.resources import files
from typing import NamedTuple

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from mlr_core import explaining, text
from mlr_core.charts import checks, theme
from mlr_core.charts.anonymous import anonymous
from mlr_core.charts.explaining import coefficient_chart, effect_chart, shares_chart
from mlr_core.checks import report_card
from mlr_core.exports.report.findings import Findings
from mlr_core.model import Model
from mlr_core.printing import display

_MOST_EFFECTS, _FIRST_PAGE_BARS = 6, 5
_SMALL_HEIGHT = 260
# None of these has a predictor, or a row's place in the file, on an axis.
_RESIDUAL_CHARTS = (
    checks.residuals_against_fitted,
    checks.cone,
    checks.qq,
    checks.autocorrelation,
    checks.leverage_plot,
)


class Chart(NamedTuple):
    spec: str
    height: int
    title: str
    caption: str


def report_html(findings: Findings) -> str:
    model, drawing = findings.model, files(__package__).joinpath("report.js").read_text("utf-8")
    script = f"{get_plotlyjs()}\nconst CONFIG = {json.dumps(theme.CONFIG)};\n{drawing}"
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    several = len(model.terms) > 1
    return templates.get_template("report.html").render(
        findings=findings,
        model=model,
        text=text,
        display=display,
        explaining=explaining,
        today=f"{date.today().day} {date.today():%B %Y}",
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        shares_chart=several and _chart(shares_chart(findings.shares, _FIRST_PAGE_BARS)),
        coefficient_chart=model.terms and _chart(coefficient_chart(model, findings.shares)),
        anova=_anova(findings),
        effects=list(_effects(findings)),
        check_charts=list(_check_charts(model)),
    )


def _chart(figure: go.Figure, caption: str = "", small: bool = False) -> Chart:
    figure.update_layout(font={"family": "system-ui, sans-serif", "size": 11, "color": "#2a3140"}, title_font_size=13)
    figure.update_xaxes(title_font_size=11).update_yaxes(title_font_size=11)
    if small:
        legend = {"y": -0.28, "yanchor": "top", "x": 0, "xanchor": "left"}
        figure.update_layout(height=_SMALL_HEIGHT, margin={"t": 42, "r": 8}, legend=legend, title_font_size=12)
    return Chart(figure.to_json(), figure.layout.height, figure.layout.title.text, caption)


def _anova(findings: Findings) -> pd.DataFrame:
    table = explaining.anova_table(findings.model)
    shares = [findings.model.fit.r2, *findings.shares.r2]
    table["Share of R²"] = [*(text.percent(share, 1) for share in shares), "", ""]
    return table


def _effects(findings: Findings) -> Iterator[Chart]:
    for name in explaining.inputs_by_share(findings.model, findings.shares)[:_MOST_EFFECTS]:
        yield _chart(effect_chart(explaining.effect(findings.model, name)), small=True)


def _check_charts(model: Model) -> Iterator[Chart]:
    if report_card(model).influence is not None and not model.exact and model.terms:
        for draw in _RESIDUAL_CHARTS:
            figure, how_to_read = draw(model)
            yield _chart(anonymous(figure), how_to_read, small=True)
    for figure, how_to_read in checks.pictures(model, "collinearity")[:1]:
        yield _chart(figure, how_to_read, small=True)
