"""A yes/no target under the same drawn mixes of features: every route gives the same probabilities."""

import re
from contextlib import suppress
from functools import cache
from random import Random

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli.analysis import Analysis
from mlr_core.charts.checks import figures_for
from mlr_core.exports.items import Question
from mlr_core.exports.items.cut_offs import CutOff
from mlr_core.exports.items.misses import ErrorsByGroup, Standouts
from mlr_core.exports.items.optimum import Optimum
from mlr_core.exports.model_file import model_bytes
from mlr_core.project import File, OpenProject, project_bytes
from mlr_core.questions.drivers import drivers
from mlr_core.questions.trace import trace
from mlr_core.validation import sensitivity, stability
from mlr_core.validation.remedies import Remedies
from tests.crossing.drawing import draw_project
from tests.crossing.test_routes import SEEDS, assert_close, predictions_of, rows_in_use

for_each_seed = pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])


@cache
def drawn(seed):
    return draw_project(Random(seed), yes_no=True)


def test_the_draws_cross_the_features():
    models = [drawn(seed).model for seed in SEEDS[: len(SEEDS) // 2]]
    assert {model.family.name for model in models} == {"logistic", "linear"}
    assert any(model.separation for model in models)
    assert any(model.covariance.robust for model in models)
    assert any(model.selected for model in models)


@for_each_seed
def test_the_fit_is_at_the_maximum_and_predicts_its_own_rows(seed):
    opened = drawn(seed)
    model = opened.model
    if model.family.gives_probabilities:
        predicted = model.predict(rows_in_use(opened)).predicted
        assert_close(predicted, model.rows.predicted)
        misses = model.rows.case_weights * (model.rows.actual - predicted.to_numpy())
        columns = model.rows.encoder.matrix(model.rows.at)
        np.testing.assert_allclose(misses @ columns / np.abs(columns).max(axis=0), 0, atol=1e-6)


@for_each_seed
def test_the_saved_model_and_the_reopened_project(seed):
    opened = drawn(seed)
    saved = mlr.load_model(model_bytes(opened.model, allow_rare_rows=True))
    reopened = OpenProject().with_file(File(name="w.mlr", data=project_bytes(opened.project))).model
    for model in (saved, reopened):
        pd.testing.assert_frame_equal(predictions_of(opened, model), predictions_of(opened))
        assert model.prediction_error.sentence == opened.model.prediction_error.sentence


@for_each_seed
def test_swapping_the_event_gives_the_other_probability(seed):
    opened = drawn(seed)
    if opened.model.family.gives_probabilities:
        swapped = opened.edited(opened.project.recipe.with_preparing(event=opened.model.event.other))
        both = predictions_of(opened).predicted + predictions_of(swapped).predicted
        np.testing.assert_allclose(both.dropna(), 1, atol=1e-6)


@pytest.mark.slow
@for_each_seed
def test_checks_remedies_and_validation_are_given_or_refused(seed, capsys):
    opened = drawn(seed)
    study = opened.study
    remedies = Remedies(study)
    for check in study.model.report_card.checks:
        assert "nan" not in check.message.split()
        figures_for(study.model, check.name)
        for remedy in remedies[check.name]:
            assert opened.edited(remedy.recipe).model.event == study.model.event or "fixed effects" in remedy.label
    for part in (mlr.cross_validate, sensitivity, lambda study: stability(study, resamples=3)):
        with suppress(mlr.MlrError):
            assert part(study).sentence
    for as_json in (True, False):
        Analysis(study).print(as_json)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[:6])
def test_the_answers_are_probabilities_in_every_document(seed):
    model = drawn(seed).model
    if not model.family.gives_probabilities:
        assert model.choices.preparing.absorb or model.choices.preparing.family == "linear"
        return
    found = drivers(model, model.coverage)
    for driver in (each for each in found.ranked if each.typical and not each.contrast_only):
        start, end, change = driver.typical.whole
        held = {source.name: value for source, value in driver.held}
        held |= found.points.followers_at(driver.input, [start, end])
        before, after = trace(found.points.inputs, driver.input.name, [start, end], held).predicted
        assert np.isnan(after - before) or change.ends == pytest.approx((before, after), abs=1e-6)
        size, low, high = change.sizes
        assert change.withheld or -1 <= low <= size <= high <= 1
    first, *_ = model.inputs
    items = [CutOff(), ErrorsByGroup(by=first), Standouts(), Optimum(aim="lowest", vary=((first, None, None),))]
    items += [Question(kind=kind, about=name) for kind in ("means", "slopes") for name in list(model.inputs)[:3]]
    for style in ("full", "apa"):
        report = mlr.Report(model, style=style, questions=items, scenarios={"Typical": {}}, allow_rare_rows=True)
        words = report.files("report.md")["report.md"].decode()
        assert not re.search(r"\bnan\b|\binf\b|RMSE|[Tt]ypical miss", words)
