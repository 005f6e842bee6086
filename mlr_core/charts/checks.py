"""The charts of the report card. Each takes a Model, and its caption says how to read it.

Every point carries its source row number, so that it can be picked.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.values import Floats, numbers_of
from mlr_core.charts import probabilities, theme
from mlr_core.charts.exploring import correlation_map
from mlr_core.charts.groups import residuals_by_group
from mlr_core.charts.theme import add_line
from mlr_core.model.checks import CheckName, Influence, curves, independence
from mlr_core.model.checks.collinearity import FAIL, WARN
from mlr_core.model.checks.normality import normal_scores
from mlr_core.model.checks.outliers import FAIL_COOK, WARN_COOK
from mlr_core.model.fitting.term_correlation import correlation
from mlr_core.model.printing.document import Figure

HEIGHT = 320
_MOST_BARS = 12
_MOST_TERMS_IN_MAP = 8
_MOST_LAGS = 30
_LONGEST_LEVEL = 26
_ROWS_LABELLED = 3
"""How many of the most influential rows carry their row numbers."""
_ROWS_ENLARGED = 10
"""How many of the most influential rows are drawn larger."""
_ROWS_NEVER_THINNED = 100
"""How many of the most influential rows are drawn however many points there are."""
_COOK_LIMITS = {WARN_COOK: theme.AMBER, FAIL_COOK: theme.RED}


def figures_for(model: Model, name: CheckName, predictor: str | None = None) -> list[Figure]:
    """A check's charts, the main one first; none where there is nothing to draw.

    `predictor` is the one to look along for linearity and equal variance; by default the most telling.
    """
    if name == "collinearity":
        return [variance_inflation(model), term_correlations(model)] if len(model.overlap.terms) > 1 else []
    if model.report_card.influence is None or model.exact:
        return []
    if name == "normality":
        return [qq(model), histogram(model)]
    if name == "independence":
        if (group := model.report_card[name].group) is not None:
            second = autocorrelation if model.design.series else residuals_in_order
            return [residuals_by_group(model, group, HEIGHT), second(model)]
        return [residuals_in_order(model), autocorrelation(model)]
    if name == "outliers":
        return [leverage_plot(model), cooks_distances(model)]
    if name not in model.family.checks:
        return []
    if name in ("linearity", "equal_variance"):
        predictor = predictor or telling_predictor(model, name)
    if model.family.gives_probabilities:
        return probabilities.figures_for(model, name, predictor, HEIGHT)
    if name == "linearity":
        figures = [residuals_against_fitted(model)]
        if predictor is not None:
            figures.append(partial_residuals(model, predictor))
    else:
        figures = [residual_spread(model)]
        if predictor is not None:
            figures.append(residual_spread(model, predictor))
    return figures


def telling_predictor(model: Model, name: CheckName) -> str | None:
    """The predictor to draw a check along: the one that it blames, else the first number, else the first of all."""
    known = curves.predictors_of(model.rows)
    blamed = [model.candidates[term].term.parts[0].straight.name for term in model.report_card[name].terms]
    categories = {coding.variable for coding in model.design.codings if coding.levels}
    numbers = [label for label, variable in known.items() if variable not in categories]
    return next(iter([*blamed, *numbers, *known]), None)


def variance_inflation(model: Model) -> Figure:
    """Bars of the largest variance inflation factors, with the limits for a warning and a fail."""
    vifs = model.overlap.inflation()
    shown = vifs.head(_MOST_BARS).rename(model.labels.name)
    title_suffix = f": the largest {len(shown)} of {len(vifs)}" if len(shown) < len(vifs) else ""
    chart = theme.named_rows_figure(
        f"Variance inflation{title_suffix}", "VIF; for a category, GVIF^(1/df)", shown.index, HEIGHT
    )
    colours = [_vif_colour(value) for value in shown]
    theme.add_bars(chart, shown, [text.number(value, 3) for value in shown], colours)
    for limit, colour in ((WARN, theme.AMBER), (FAIL, theme.RED)):
        theme.add_rule(chart, "x", limit, "dash", colour, layer="below")
    chart.update_layout(xaxis_range=[0, 1.3 * max(FAIL, shown.iloc[0])])
    return Figure(chart, "How many times overlap with the others multiplies a coefficient's variance: 1 is none.")


def _vif_colour(vif: float) -> str:
    if vif >= FAIL:
        return theme.RED
    return theme.AMBER if vif >= WARN else theme.BLUE


def term_correlations(model: Model) -> Figure:
    """A heat map of the correlations among the terms with the largest variance inflation."""
    overlap = model.overlap
    names = list(overlap.inflation().head(_MOST_TERMS_IN_MAP).index)
    terms = [overlap.terms[name][0] for name in names]
    cells = np.full((len(names), len(names)), np.nan)
    for row, column in zip(*np.tril_indices(len(names), -1), strict=True):
        cells[row, column] = correlation(model.pool, terms[row], terms[column])
    # Numbered, since names along both sides would leave a small chart no room for its cells.
    numbered = [f"{place}. {name}" for place, name in enumerate(names, 1)]
    chart = correlation_map(pd.DataFrame(cells, numbered, numbered), "Which predictors overlap", HEIGHT)
    x_axis = {"ticktext": list(range(1, len(names) + 1)), "tickangle": 0, "range": [-0.5, len(names) - 1.5]}
    chart.update_layout(xaxis=x_axis).update_traces(showscale=False, selector="heatmap")
    description = "Correlations of the most inflated predictors; for a category, the largest that its levels can reach."
    return Figure(chart, f"{description} Near 1 or −1, two carry the same information.")


def residuals_against_fitted(model: Model) -> Figure:
    """The residuals against the fitted values, with a smoother."""
    rows = model.rows
    chart = _residuals_chart(model, "Residuals against fitted values")
    theme.add_points(chart, rows.fitted, rows.weighted_residuals, rows.numbers)
    add_line(chart, *curves.smooth(_rounded_fitted(model), rows.weighted_residuals))
    return Figure(chart, "The orange smoother should run flat along zero. A bow or an S is a curve the model misses.")


def partial_residuals(model: Model, name: str) -> Figure:
    """The component-plus-residual plot of a predictor, which is one of `curves.predictors_of(model.rows)`."""
    along = curves.predictor(model.rows, name)
    component = curves.component(model.rows, along.variable)
    partial = component + model.rows.residuals
    chart = theme.figure(f"Partial residuals of {name}", name, f"Effect on {model.target.name}", height=HEIGHT)
    _add_rows(chart, model, along, partial)
    if along.levels:
        levels, means = curves.binned(along.values, component)[:2]
        add_line(chart, *_level_lines(levels, means))
        return Figure(chart, "Each level's effect (orange) among its rows, with the other terms held equal.")
    drawn = theme.thin(along.values, most=300)
    drawn = drawn[np.argsort(along.values[drawn])]
    add_line(chart, along.values[drawn], component[drawn], colour=theme.GREEN, dash="dash")
    add_line(chart, *curves.smooth(along.values, partial))
    return Figure(chart, "With the other terms held equal, the data (orange) should follow the model (green).")


def residual_spread(model: Model, name: str | None = None) -> Figure:
    """The residuals with lines at two standard deviations, along the fitted values or the named predictor."""
    residuals = model.rows.weighted_residuals
    along = None if name is None else curves.predictor(model.rows, name)
    chart = _residuals_chart(model, f"Spread of the residuals along {name or 'the fitted values'}", name)
    by_level = along is not None and bool(along.levels)
    positions, low, high = curves.envelope(
        _rounded_fitted(model) if along is None else along.values, residuals, by_level
    )
    if along is None:
        theme.add_points(chart, model.rows.fitted, residuals, model.rows.numbers)
    else:
        _add_rows(chart, model, along, residuals)
    if not by_level:
        theme.add_band(chart, positions, low, high, theme.ORANGE)
    for edge in (low, high):
        if by_level:
            add_line(chart, *_level_lines(positions, edge))
        else:
            add_line(chart, positions, edge)
    wanted = "be as far apart in every level" if by_level else "stay equally far apart: no cone"
    return Figure(chart, f"The orange lines, two standard deviations each way, should {wanted}.")


def qq(model: Model) -> Figure:
    """The normal Q-Q plot of the standardised residuals, with a 95% band."""
    residuals = model.rows.weighted_residuals
    scaled = (residuals - residuals.mean()) / (residuals.std() or 1)
    order = np.argsort(scaled)
    chart = theme.figure("Normal Q-Q plot", "Expected if normal", "Standardised residual", height=HEIGHT)
    positions, low, high = curves.normal_band(len(scaled))
    theme.add_band(chart, positions, low, high, theme.GREY)
    add_line(chart, positions[[0, -1]], positions[[0, -1]], colour=theme.GREY, dash="dash")
    theme.add_points(chart, normal_scores(len(scaled)), scaled[order], model.rows.numbers[order])
    return Figure(chart, "Normal residuals follow the line, most within the 95% band. A curled end is a long tail.")


def histogram(model: Model) -> Figure:
    """A histogram of the residuals under the normal curve of the same mean and standard deviation."""
    residuals = model.rows.weighted_residuals
    mean = residuals.mean()
    spread = residuals.std() or 1
    bins = int(np.clip(3 * len(residuals) ** (1 / 3), 5, 100))
    counts, edges = np.histogram((residuals - mean) / spread, bins)
    width = edges[1] - edges[0]
    chart = theme.figure("Histogram of the residuals", _residual_title(model), "Rows", height=HEIGHT)
    middles = mean + spread * (edges[:-1] + width / 2)
    marker = {"color": theme.faded(theme.BLUE, 0.7)}
    chart.add_bar(x=middles, y=counts, marker=marker, hovertemplate="%{y:,} rows near %{x}<extra></extra>")
    z = np.linspace(-3.5, 3.5, 100)
    add_line(chart, mean + spread * z, len(residuals) * width * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))
    chart.update_layout(bargap=0.05, showlegend=False)
    return Figure(chart, "The bars should roughly fill the orange normal curve, with one peak and even tails.")


def residuals_in_order(model: Model) -> Figure:
    """The residuals in order of the model's order column, or else of the file, with a smoother."""
    rows = model.rows
    name = model.choices.preparing.order
    order = independence.order_in(rows, name)
    column = rows.numbers.to_series() if name is None else rows.column(name)
    residuals = rows.weighted_residuals[order]
    title = name or "Row"
    if column.dtype.kind in "fiuM":
        x = numbers_of(column)[order]
        shown = column.to_numpy()[order]
    else:
        x = np.arange(1.0, len(residuals) + 1)
        shown = x
        title = f"Place in order of {name}"
    chart = _residuals_chart(model, f"Residuals in order of {name}" if name else "Residuals in file order", title)
    is_one_run = model.choices.preparing.series is None
    joined: dict[str, Any] = {"mode": "lines+markers", "line": {"width": 1, "color": theme.faded(theme.BLUE, 0.4)}}
    theme.add_points(chart, shown, residuals, rows.numbers[order], **(joined if len(x) <= 1000 and is_one_run else {}))
    positions, trend = curves.smooth(x, residuals)
    if column.dtype.kind == "M":
        add_line(chart, (positions * 86_400).astype("datetime64[s]"), trend)  # the smoother works in days
    else:
        add_line(chart, positions, trend)
    return Figure(chart, "There should be no pattern: no drift, no waves and no long runs on one side of zero.")


def autocorrelation(model: Model) -> Figure:
    """The residuals' autocorrelation at each lag, with the band that chance alone would fill."""
    residuals = model.rows.weighted_residuals[independence.order_in(model.rows, model.choices.preparing.order)]
    series = model.design.series
    cycle = series.calendar.cycle if series else None
    lags = np.arange(1, min(max(_MOST_LAGS, (cycle or 0) + 1), max(1, model.n // 4)) + 1)
    values = independence.autocorrelations(residuals, len(lags))
    chance_limit = 1.96 / math.sqrt(model.n)
    apart = f"{series.calendar.noun.capitalize()}s apart" if series else "Rows apart"
    chart = theme.figure("Autocorrelation of the residuals", apart, "Correlation", height=HEIGHT)
    theme.add_band(
        chart, np.array([0.5, len(lags) + 0.5]), np.full(2, -chance_limit), np.full(2, chance_limit), theme.GREY
    )
    hover = "%{x} apart: %{y:.3f}<extra></extra>"
    chart.add_bar(x=lags, y=values, width=0.5, marker_color=theme.BLUE, hovertemplate=hover, showlegend=False)
    # The axis has a least range, so that a tiny correlation does not look large.
    axis_limit = 1.1 * max(0.3, chance_limit, np.abs(values).max())
    chart.update_layout(yaxis_range=[-axis_limit, axis_limit], xaxis_dtick=1 if len(lags) <= 12 else 5)
    return Figure(chart, "Chance alone keeps 19 bars in 20 within the grey band. Tall bars at the left matter most.")


def leverage_plot(model: Model) -> Figure:
    """Studentised residuals against leverage, with contours of Cook's distance."""
    influence = _influence_of(model)
    leverage = influence.leverage
    # A logistic model's Cook's distance follows from its standardised residual, and not from the studentised one.
    is_pearson = model.family.gives_probabilities
    kind = "standardised" if is_pearson else "studentised"
    studentized = _clip_infinite(influence.standardized if is_pearson else influence.studentized)
    chart = theme.figure(f"Leverage and {kind} residuals", "Leverage", f"{kind.capitalize()} residual", height=HEIGHT)
    _add_influential(chart, model, leverage, np.where(leverage == 1, 0, studentized))
    x_limit = 1.08 * leverage.max() or 1
    y_limit = 1.15 * max(2.5, np.abs(np.nan_to_num(studentized)).max())
    grid = np.linspace(x_limit / 500, min(x_limit, 0.999), 300)
    df = model.df_residual
    for distance, colour in _COOK_LIMITS.items():
        # Contours of Cook's distance: the squared standardised residual at each leverage, then its studentised value.
        squares = distance * len(model.columns) * (1 - grid) / grid
        heights = np.sqrt(squares if is_pearson else squares * (df - 1) / np.where(squares < df, df - squares, np.nan))
        for sign in (1, -1):
            add_line(chart, grid, sign * heights, colour, "dash")
    chart.update_layout(xaxis_range=[-0.02 * x_limit, x_limit], yaxis_range=[-y_limit, y_limit])
    return Figure(
        chart,
        "Rows to the right have unusual predictors; rows high or low are badly fitted. One that is both steers the "
        "fit: dashed lines, if in view, mark Cook's distances of 0.5 and 1.",
    )


def cooks_distances(model: Model) -> Figure:
    """Each row's Cook's distance against its row number."""
    influence = _influence_of(model)
    chart = theme.figure("Cook's distance", "Row", "Cook's distance", height=HEIGHT)
    _add_influential(chart, model, influence.rows.numbers.to_numpy(dtype=float), influence.cooks_d)
    largest = np.nan_to_num(influence.cooks_d).max()
    for distance, colour in _COOK_LIMITS.items():
        if largest > distance / 2:
            theme.add_rule(chart, "y", distance, "dash", colour)
    return Figure(chart, "How far all coefficients move when a row is left out. Above 0.5 is much; above 1, too much.")


def dfbetas(model: Model, coefficient: str) -> Figure:
    """Each row's DFBETAS for one coefficient against its row number."""
    influence = _influence_of(model)
    moves = _clip_infinite(influence.dfbetas(coefficients=[coefficient]).to_numpy()[:, 0])
    chart = theme.figure(f"DFBETAS of {coefficient}", "Row", "Standard errors moved", height=HEIGHT)
    _add_influential(chart, model, influence.rows.numbers.to_numpy(dtype=float), moves)
    return Figure(chart, "How many standard errors each row pulls this coefficient up or down. Near 1 is a lot.")


def _influence_of(model: Model) -> Influence:
    card = model.report_card
    if card.influence is None:
        raise ChoiceError(card["outliers"].message)
    return card.influence


def _clip_infinite(values: Floats) -> Floats:
    """The values with any infinite one put far beyond the rest. A row beside an otherwise exact fit has one."""
    edge = 10 * np.abs(values[np.isfinite(values)]).max(initial=1)
    return np.asarray(values.clip(-edge, edge))


def _add_influential(chart: go.Figure, model: Model, x: Floats, y: Floats) -> None:
    """Add a point for each row. The flagged rows are orange, and the most influential carry their numbers."""
    card = model.report_card
    influence = _influence_of(model)
    numbers = influence.rows.numbers
    ranked = influence.most_influential(_ROWS_NEVER_THINNED)
    flagged = (numbers.isin(card.suspects) | (influence.leverage == 1)) & np.isfinite(y)
    keep = np.union1d(ranked, np.flatnonzero(numbers.isin(card.influential.index) & flagged))
    shown = theme.add_points(chart, x, y, numbers, keep=keep)
    two_colours = {"colorscale": [[0, theme.BLUE], [1, theme.ORANGE]], "cmin": 0, "cmax": 1}
    chart.update_traces(marker={"color": flagged[shown].astype(np.int8), **two_colours})
    notable = flagged[shown] | np.isin(shown, ranked[:_ROWS_ENLARGED])
    marker = chart.data[0].marker
    marker.update(size=np.where(notable, 8, marker.size), opacity=np.where(notable, 0.9, marker.opacity), line_width=0)
    for position in ranked[:_ROWS_LABELLED]:
        if np.isfinite(y[position]):
            label = text.number(numbers[position])
            chart.add_annotation(x=x[position], y=y[position], text=label, showarrow=False, yshift=12, font_size=11)


def _add_rows(chart: go.Figure, model: Model, along: curves.VariableValues, y: Floats) -> None:
    """Add a point for each row along a predictor, jittered sideways if that is a category."""
    if not along.levels:
        theme.add_points(chart, along.values, y, model.rows.numbers)
        return
    jittered = along.values + np.random.default_rng(0).uniform(-0.25, 0.25, len(y))
    theme.add_points(chart, jittered, y, model.rows.numbers, hovertemplate="Row %{customdata:,}: %{y}<extra></extra>")
    chart.update_xaxes(theme.named_ticks(along.levels, _LONGEST_LEVEL), zeroline=False, showgrid=False)


def _level_lines(positions: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """The x and y of a short horizontal line at each level of a category."""
    return (positions[:, None] + [-0.38, 0.38, np.nan]).ravel(), heights.repeat(3)


def _rounded_fitted(model: Model) -> Floats:
    """The fitted values without their last digits, in which the rows of one group differ by rounding alone."""
    actual = model.rows.actual
    fitted = model.rows.fitted
    return np.asarray(actual[0] + np.round((fitted - actual[0]) / np.ptp(actual), 9) * np.ptp(actual))


def _residuals_chart(model: Model, title: str, along: str | None = None) -> go.Figure:
    """An empty chart with residuals on the y axis, and by default the fitted values on the x axis."""
    fitted = f"Fitted {model.labels.variable(model.target, unit=True)}"
    return theme.figure(title, along or fitted, _residual_title(model), height=HEIGHT)


def _residual_title(model: Model) -> str:
    words = model.family.words
    return words.weighted_residual if model.design.weights else words.residual
