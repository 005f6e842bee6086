"""Which of the app's charts `plot` gives, for a model and for each kind of answer."""

import inspect
import textwrap
from collections.abc import Callable
from functools import partial

import plotly.graph_objects as go

from mlr_core import explaining
from mlr_core.analysis import series_history
from mlr_core.analysis.mediation import Mediation
from mlr_core.analysis.model import Model
from mlr_core.analysis.outlook import Outlook
from mlr_core.analysis.selection import Selection
from mlr_core.base import text
from mlr_core.base.errors import ANY_VALUE, ChoiceError, WayOut, unknown_name
from mlr_core.base.public import Plotted
from mlr_core.charts import checks, theme
from mlr_core.charts.answers import answer_chart
from mlr_core.charts.cut_offs import roc_chart
from mlr_core.charts.drivers import gap_chart, ranking_chart
from mlr_core.charts.explaining import coefficient_chart, effect_chart
from mlr_core.charts.forecasts import back_test_chart, forecast_chart
from mlr_core.charts.mediation import path_diagram
from mlr_core.charts.prediction import actual_against_predicted
from mlr_core.charts.selection import by_size_chart, penalty_chart
from mlr_core.charts.validation import cross_validation_chart, noise_chart, stability_chart
from mlr_core.comparing.compared import ComparedModels
from mlr_core.data import capabilities
from mlr_core.explaining.forecasts import assumptions_sentence
from mlr_core.model.checks import curves
from mlr_core.model.fitting.family import CheckName
from mlr_core.questions.cut_off import ranking_of
from mlr_core.questions.drivers import drivers
from mlr_core.questions.forecasting.future import SERIES
from mlr_core.questions.gap import Gap
from mlr_core.questions.means import Means
from mlr_core.questions.slopes import Slopes
from mlr_core.validation import CrossValidation, NoiseBaseline, Stability

_LONGEST_SUBTITLE = 140


def of_result(result: Plotted) -> go.Figure:
    """The chart of an answer, a search, a comparison or a part of validation."""
    chart = _chart_of(result)
    if chart is None:
        raise ChoiceError("This result has nothing to draw; show it as a table instead.")
    return _for_notebook(chart)


def _chart_of(result: Plotted) -> go.Figure | None:
    match result:
        case Means() | Slopes():
            return answer_chart(result.fit, result)
        case Gap():
            return gap_chart(result.fit, result)
        case Mediation():
            return path_diagram(result)
        case ComparedModels():
            return result.chart
        case Selection() if result.subsets:
            return by_size_chart(result.subsets, result.search.measure)
        case Selection() if result.penalties is not None:
            return penalty_chart(result.penalties)
        case Selection():
            return _coefficients(result.model)
        case CrossValidation():
            return cross_validation_chart(result)
        case Stability():
            return stability_chart(result)
        case NoiseBaseline():
            return noise_chart(result)
    raise NotImplementedError(f"{type(result).__name__} has no case in _chart_of.")


def of_model(model: Model, kind: str, **options: object) -> go.Figure:
    """The model's chart of this kind. An option that the kind has no use for is refused."""
    if kind not in KINDS:
        raise unknown_name("kind of plot", kind, KINDS)
    draw = KINDS[kind]
    given = {name: value for name, value in options.items() if value is not None}
    if unused := [name for name in given if name not in inspect.signature(draw).parameters]:
        raise ChoiceError(f"The plot {text.quoted(kind)} takes no {text.names(unused, 'or')}; leave that out.")
    return _for_notebook(draw(model, **given))


def _for_notebook(chart: go.Figure) -> go.Figure:
    """The chart with type that can be read on light and on dark. In the app, the page's theme sets that."""
    return chart.update_layout(font_color=theme.NOTEBOOK_TYPE)


def _of_check(name: CheckName, place: int, model: Model, along: str | None = None) -> go.Figure:
    """One of the charts that the Assumptions page has for a check."""
    if name not in model.family.checks:
        raise ChoiceError(f"{model.family.title} has no such check; plot {text.quoted('residuals')} instead.")
    if name != "collinearity":
        capabilities.require("checks", model)
    if along is not None and along not in (known := curves.predictors_of(model.rows)):
        raise unknown_name("predictor", along, known, "the model")
    figures = checks.figures_for(model, name, along)
    if len(figures) <= place:
        raise ChoiceError(f"There is nothing to draw. {model.report_card[name].message}")
    return figures[place].chart


def _check(name: CheckName, place: int = 0) -> Callable[[Model], go.Figure]:
    return lambda model: _of_check(name, place, model)


def _check_along(name: CheckName, model: Model, of: str | None = None) -> go.Figure:
    """A check's chart against the fitted values, or its second, which is along a predictor."""
    return _of_check(name, 0 if of is None else 1, model, of)


def _coefficients(model: Model) -> go.Figure:
    _require_terms(model)
    return coefficient_chart(model, explaining.r2_shares(model), standardise=False)


def _drivers(model: Model) -> go.Figure:
    _require_terms(model)
    return ranking_chart(drivers(model, model.coverage))


def _require_terms(model: Model) -> None:
    if not model.terms:
        raise ChoiceError("The model has no term, so there is nothing to draw; fit it with one.")


def _effect(model: Model, of: str | None = None, by: str | None = None) -> go.Figure:
    if of is None:
        raise ChoiceError("Name the input whose effect is to be drawn.", WayOut.of(of=ANY_VALUE))
    return effect_chart(explaining.effect(model, of, by))


def _predicted(model: Model) -> go.Figure:
    """Actual values against predictions by models that had not seen them; for probabilities, the calibration."""
    if "calibration" in model.family.checks:
        return _of_check("calibration", 0, model)
    return actual_against_predicted(model.out_of_sample.predictions, model.target.column)


def _roc(model: Model) -> go.Figure:
    """The ROC curve of predictions by models that had not seen the rows."""
    capabilities.require("cut_off", model)
    return roc_chart(ranking_of(model.out_of_sample.predictions))


def _forecast(model: Model, of: str | None = None, periods: int | None = None) -> go.Figure:
    series_history.require_series(model)
    outlook = Outlook.of(model, periods)
    series = _series(outlook.series_names, of)
    target = model.labels.axis(model.target.column)
    chart = forecast_chart(outlook.history_of(series), outlook.forecasts_of(series), target)
    assumed = assumptions_sentence(outlook)
    return theme.subtitle(chart, textwrap.shorten(assumed, _LONGEST_SUBTITLE, placeholder=" …")) if assumed else chart


def _back_test(model: Model, of: str | None = None, periods: int | None = None) -> go.Figure:
    back_test = model.back_test(periods)
    predictions = back_test.predictions
    names = list(dict.fromkeys(predictions[SERIES])) if SERIES in predictions else []
    if (series := _series(names, of)) is not None:
        predictions = predictions[predictions[SERIES] == series]
    return back_test_chart(predictions, model.target.column, back_test.naive_name)


def _series(names: list[str], asked: object) -> str | None:
    """The series that was asked for; None for a table of one series. Of several, one must be named."""
    if asked is None and len(names) > 1:
        raise ChoiceError(f"Name the series to draw: {text.names(names, 'or')}.", WayOut.of(of=ANY_VALUE))
    if asked is not None and str(asked) not in names:
        raise unknown_name("series", str(asked), names)
    return next(iter(names), None) if asked is None else str(asked)


KINDS: dict[str, Callable[..., go.Figure]] = {
    "residuals": partial(_check_along, "linearity"),
    "spread": partial(_check_along, "equal_variance"),
    "qq": _check("normality"),
    "histogram": _check("normality", 1),
    "independence": _check("independence"),
    "vif": _check("collinearity"),
    "leverage": _check("outliers"),
    "cooks": _check("outliers", 1),
    "calibration": _check("calibration"),
    "roc": _roc,
    "coefficients": _coefficients,
    "drivers": _drivers,
    "effect": _effect,
    "predicted": _predicted,
    "forecast": _forecast,
    "back_test": _back_test,
}
"""The function that draws each kind of plot. It takes the model, and those of `Model.plot`'s options that it names."""
