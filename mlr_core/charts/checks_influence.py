"""Which rows steer the fit. Every point carries its source row number, so that it can be picked."""

import numpy as np
import plotly.graph_objects as go

from mlr_core import text
from mlr_core.charts import theme
from mlr_core.charts.checks_residuals import HEIGHT, Picture, add_line
from mlr_core.checks import Influence
from mlr_core.checks.outliers import FAIL_COOK, WARN_COOK
from mlr_core.errors import ChoiceError
from mlr_core.model import Model
from mlr_core.values import Floats

_LABELLED, _STRESSED = 3, 10
_MOST_KEPT = 100


def leverage_plot(model: Model) -> Picture:
    influence = _influence_of(model)
    leverage, studentized = influence.leverage, _finite(influence.studentized)
    chart = theme.figure("Leverage and studentised residuals", "Leverage", "Studentised residual", height=HEIGHT)
    _add_rows(chart, model, leverage, np.where(leverage == 1, 0, studentized))
    widest, tallest = 1.08 * leverage.max() or 1, 1.15 * max(2.5, np.abs(np.nan_to_num(studentized)).max())
    grid, df = np.linspace(widest / 500, min(widest, 0.999), 300), model.solution.df_residual
    for distance, colour in ((WARN_COOK, theme.AMBER), (FAIL_COOK, theme.RED)):
        squares = distance * len(model.columns) * (1 - grid) / grid
        heights = np.sqrt(squares * (df - 1) / np.where(squares < df, df - squares, np.nan))
        for sign in (1, -1):
            add_line(chart, grid, sign * heights, colour, "dash")
    chart.update_layout(xaxis_range=[-0.02 * widest, widest], yaxis_range=[-tallest, tallest])
    return Picture(
        chart,
        "Rows to the right have unusual predictors; rows high or low are badly fitted. One that is both steers the "
        "fit: dashed lines, if in view, mark Cook's distances of 0.5 and 1.",
    )


def cooks_distances(model: Model) -> Picture:
    influence = _influence_of(model)
    chart = theme.figure("Cook's distance", "Row", "Cook's distance", height=HEIGHT)
    _add_rows(chart, model, influence.rows.numbers.to_numpy(dtype=float), influence.cooks_d)
    largest = np.nan_to_num(influence.cooks_d).max()
    for distance, colour in ((WARN_COOK, theme.AMBER), (FAIL_COOK, theme.RED)):
        if largest > distance / 2:
            chart.add_hline(distance, line={"color": colour, "dash": "dash"})
    return Picture(chart, "How far all coefficients move when a row is left out. Above 0.5 is much; above 1, too much.")


def dfbetas(model: Model, coefficient: str) -> Picture:
    influence = _influence_of(model)
    moves = _finite(influence.dfbetas(coefficients=[coefficient]).to_numpy()[:, 0])
    chart = theme.figure(f"DFBETAS of {coefficient}", "Row", "Standard errors moved", height=HEIGHT)
    _add_rows(chart, model, influence.rows.numbers.to_numpy(dtype=float), moves)
    return Picture(chart, "How many standard errors each row pulls this coefficient up or down. Near 1 is a lot.")


def _influence_of(model: Model) -> Influence:
    card = model.report_card
    if card.influence is None:
        raise ChoiceError(card["outliers"].message)
    return card.influence


def _finite(values: Floats) -> Floats:
    """An infinite value, of a row beside an otherwise exact fit, is drawn far beyond the rest."""
    edge = 10 * np.abs(values[np.isfinite(values)]).max(initial=1)
    return np.asarray(values.clip(-edge, edge))


def _add_rows(chart: go.Figure, model: Model, x: Floats, y: Floats) -> None:
    """The flagged rows are orange, and the most influential carry their numbers."""
    card, influence = model.report_card, _influence_of(model)
    numbers, ranked = influence.rows.numbers, influence.most_influential(_MOST_KEPT)
    flagged = (numbers.isin(card.suspects) | (influence.leverage == 1)) & np.isfinite(y)
    keep = np.union1d(ranked, np.flatnonzero(numbers.isin(card.influential.index) & flagged))
    shown = theme.add_points(chart, x, y, numbers, keep=keep)
    two_colours = {"colorscale": [[0, theme.BLUE], [1, theme.ORANGE]], "cmin": 0, "cmax": 1}
    chart.update_traces(marker={"color": flagged[shown].astype(np.int8), **two_colours})
    notable, marker = flagged[shown] | np.isin(shown, ranked[:_STRESSED]), chart.data[0].marker
    marker.update(size=np.where(notable, 8, marker.size), opacity=np.where(notable, 0.9, marker.opacity), line_width=0)
    for position in ranked[:_LABELLED]:
        if np.isfinite(y[position]):
            label = text.number(numbers[position])
            chart.add_annotation(x=x[position], y=y[position], text=label, showarrow=False, yshift=12, font_size=11)
