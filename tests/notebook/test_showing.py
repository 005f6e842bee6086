"""Every result shows in a cell, as text and as HTML, and `plot` gives the app's own charts."""

import html
import re
from typing import get_args

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from IPython.lib.pretty import pretty

import mlr_core as mlr
from mlr_core import samples
from mlr_core.analysis.model import PlotKind
from mlr_core.base.public import Shown
from mlr_core.charts import checks
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.resuming import SavedStudy
from mlr_core.notebook import plots
from tests.notebook import results
from tests.notebook.results import GROUP, TRAP, X

WITHOUT_NAMES = ("figures of fit", "prediction error", "holdout", "card", "cross-validation", "noise", "back-test")


@pytest.mark.parametrize(("family", "name"), results.CASES)
def test_a_result_shows_as_text_and_html_with_names_as_text(family, name):
    result = results.result(family, name)
    plain, markup = pretty(result), result._repr_html_()
    assert plain == str(result) and len(plain) > 40
    assert "\x1b" not in plain + repr(result)
    assert not re.search(r"\b(nan|None)\b|np\.|object at 0x", plain + markup)
    assert "<script" not in markup and "mathjax_ignore" in markup
    assert name in WITHOUT_NAMES or (html.escape(TRAP) in markup and "<script>$x$" in plain)


def test_every_kind_of_result_is_tried(tmp_path):
    def kinds_under(kind):
        return {each for child in kind.__subclasses__() for each in (child, *kinds_under(child))}

    model = results.study().model
    results.frame().to_csv(tmp_path / "new.csv", index=False)
    others = {
        mlr.score_file(model, tmp_path / "new.csv", tmp_path / "scored.csv"): "Predicted 150 of 150 rows",
        SavedStudy(mlr.load_model(model_bytes(model))): "opened without them",
        results.result("linear", "automatic").cross_validate(): "Allowing for the search",
    }
    assert all(words in str(result) and words in result._repr_html_() for result, words in others.items())
    tried = {
        kind for result in [*others, *(results.result(*case) for case in results.CASES)] for kind in type(result).mro()
    }
    assert {kind for kind in kinds_under(Shown) if not issubclass(kind, mlr.Table)} <= tried


def test_a_summary_has_the_estimates_the_error_the_checks_and_what_became_of_the_rows():
    frame = samples.startups()
    frame.loc[3, "Administration"] = np.nan
    model = mlr.Study(frame, "Profit").fit()
    summary = str(model.summary())
    assert re.search(rf"R&D Spend +{model.coefficients.estimate['R&D Spend']:.4f} ", summary)
    assert model.prediction_error.sentence in summary
    assert all(check.message in summary for check in mlr.report_card(model).checks)
    assert "Administration" in summary.partition("\nNotes\n")[2]
    assert model.prediction_error.sentence in str(mlr.load_model(model_bytes(model)).summary())


def test_a_model_in_a_dict_takes_one_line():
    model = results.study().model
    assert pretty({"full": model}, max_width=500) == f"{{'full': {model!r}}}"


def test_a_long_table_is_cut_short_but_keeps_its_last_rows(wide_frame):
    model = mlr.Study(wide_frame(300, 100), "y").fit()
    assert "x58" in str(model) and "x70" not in str(model) and "41 more rows" in model._repr_html_()
    assert "Adjusted R²" in str(mlr.compare({"All": model}))


def test_showing_a_study_fits_nothing_and_raises_nothing(tmp_path):
    frame = samples.startups().assign(Country="US")
    study = mlr.Study(frame, "Profit", where="Profit > 100000")
    assert re.search(r"Country +category +set aside", str(study)) and "factor" not in vars(study)
    assert "without a target" in str(mlr.Study(frame))
    assert "no row" in str(mlr.Study(frame, "Profit", where="Profit < 0")).lower()
    frame.to_csv(tmp_path / "large.csv", index=False)
    in_blocks = mlr.Study(mlr.FileBlocks(tmp_path / "large.csv"), "Profit")
    assert "block by block" in str(in_blocks) and "prepared" not in vars(in_blocks)


@pytest.mark.parametrize("options", [{}, {"weights": "Administration"}, {"absorb": "State"}, {"test_size": 0.2}])
def test_residuals_and_fitted_values_line_up_with_the_frame(options):
    frame = samples.startups().sample(frac=1, random_state=0)
    frame.iloc[3, 0] = np.nan
    model = mlr.Study(frame, formula="log(Profit) ~ `R&D Spend`", **options).fit()
    used = frame.loc[model.fitted.index]
    assert len(used) == model.n and used["R&D Spend"].notna().all()
    assert np.allclose(model.fitted, np.log(model.predict(used).predicted))
    assert np.allclose(model.fitted + model.residuals, np.log(used.Profit))


def test_the_rows_of_a_file_keep_their_numbers_and_a_logistic_fit_gives_probabilities():
    table = mlr.read(results.frame("logistic").rename(columns=lambda name: name[0]).to_csv(index=False).encode())
    model = mlr.Study(table, formula="y ~ x").fit()
    pd.testing.assert_series_equal(model.fitted, model.predict(table).predicted, check_names=False)
    assert np.allclose(model.fitted + model.residuals, table.frame.y != "no")


def test_changing_the_residuals_does_not_change_the_model():
    model = mlr.Study(samples.startups(), "Profit").fit()
    residuals = model.residuals
    residuals[:] = 0
    assert model.residuals.std() > 1000


def test_the_kinds_of_plot_are_those_of_the_signature_and_the_docstring():
    assert [kind for part in get_args(PlotKind) for kind in get_args(part)] == list(plots.KINDS)
    assert all(f'"{kind}"' in mlr.Model.plot.__doc__ for kind in plots.KINDS)


@pytest.mark.parametrize("kind", plots.KINDS)
@pytest.mark.parametrize("family", ["linear", "logistic"])
def test_each_plot_is_drawn_or_refused_in_a_sentence(family, kind):
    model = results.study(family).model
    lacks = ["calibration", "roc"] if family == "linear" else ["spread", "qq", "histogram"]
    of = X if kind == "effect" else None
    if kind in (*lacks, "forecast", "back_test"):
        with pytest.raises(mlr.MlrError):
            model.plot(kind)
    else:
        figure = model.plot(kind, of)
        assert isinstance(figure, go.Figure) and figure.data and "<script>" not in str(figure.to_dict())


def test_a_plot_is_the_apps_own():
    model = results.study().model
    assert model.plot().data == checks.residuals_against_fitted(model).chart.data
    assert model.plot("residuals", "m").data == checks.partial_residuals(model, "m").chart.data
    assert len(model.plot("effect", X, by=GROUP).data) > len(model.plot("effect", X).data)


@pytest.mark.parametrize(
    "name", ["means", "gap", "mediation", "comparison", "selection", "best subsets", "lasso", "stability", "noise"]
)
def test_an_answer_has_a_plot(name):
    figure = results.result("linear", name).plot()
    assert isinstance(figure, go.Figure) and (figure.data or figure.layout.annotations)


def test_a_series_is_drawn_with_its_forecast():
    model = results.series_model()
    ends = [trace.y[-1] for trace in model.plot("forecast", periods=3).data]
    assert pytest.approx(model.forecast(3).predicted.iloc[-1]) in ends
    assert model.plot("back_test", periods=26).data
    assert not model.plot("forecast").layout.title.subtitle.text
    assert "Price" in model.plot("forecast", periods=20).layout.title.subtitle.text  # past the plan, it is assumed


def test_one_of_several_series_is_named():
    stores = pd.concat(samples.weekly_sales(seed=seed).assign(Store=name) for seed, name in enumerate("AB"))
    model = mlr.Study(stores, formula="Sales ~ trend(Week) + Price + Store", series="Store").fit()
    last = model.forecast().groupby("series").predicted.last()
    assert pytest.approx(last["B"]) in [trace.y[-1] for trace in model.plot("forecast", "B").data]
    assert model.plot("back_test", "B").data != model.plot("back_test", "A").data
    with pytest.raises(mlr.MlrError, match="“A” or “B”"):
        model.plot("forecast")


@pytest.mark.parametrize(
    ("plot", "cause"),
    [
        (lambda model: model.plot("residual"), "“residuals”"),
        (lambda model: model.plot("qq", "m"), "takes no “of”"),
        (lambda model: model.plot("effect"), r"of=\.\.\."),
        (lambda model: model.plot("residuals", "mm"), "“m”"),
        (lambda model: mlr.load_model(model_bytes(model)).plot(), "rows|data"),
        (lambda model: mlr.load_model(model_bytes(model)).residuals, "rows|data"),
        (lambda _: results.study().fit([]).plot("coefficients"), "no term"),
        (lambda _: results.study().fit(["m"]).plot("vif"), "nothing to draw"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(plot, cause):
    with pytest.raises(mlr.MlrError, match=cause):
        plot(results.study().model)
