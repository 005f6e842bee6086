import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlr_core
from mlr_core import Study, validation
from mlr_core.data.splitting import Splitter

CORE = Path(mlr_core.__file__).parent


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=160), "z": random.normal(size=160), "firm": np.arange(160) // 20})
    return rows.assign(w=random.uniform(1, 3, 160), y=np.exp(rows.x) + np.sin(rows.firm) + random.normal(size=160))


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({}, "independent"),
        ({"cluster": "firm"}, "grouped"),
        ({"order": "z"}, "in_time"),
        ({"se": "hac"}, "in_time"),
        ({"cluster": "firm", "order": "z"}, "grouped"),
    ],
)
def test_the_splitter_follows_what_is_declared(frame, options, kind):
    splitter = Study(frame, "y", **options).splitter
    assert [name for name in ("independent", "grouped", "in_time") if getattr(splitter, name)] == [kind]


def test_the_copies_in_a_resample_share_a_fold(frame):
    twice = pd.concat([frame, frame])
    fold_of = Splitter().folds(twice, np.arange(320)).fold_of
    assert fold_of[:160].tolist() == fold_of[160:].tolist()


ASKED = {
    "test_rows": [lambda study: study.with_recipe(study.recipe.with_preparing(test_size=0.2)).prepared],
    "folds": [
        lambda study: validation.cross_validate(study, folds=5),
        lambda study: study.select("backward").model.prediction_error,
        lambda study: study.select("lasso"),
        lambda study: study.select("auto").cross_validate(),
    ],
    "resampler": [validation.stability, validation.noise_baseline],
    "left_out_by_search": [Study.suggest, lambda study: study.select("auto")],
    "left_out_by_model": [
        lambda study: study.model.prediction_error,
        validation.cross_validate,
        lambda study: study.model.errors(),
        lambda study: study.model.standouts(),
        lambda study: study.model.with_interval("calibrated").calibration,
    ],
}


@pytest.mark.parametrize(("method", "work"), [(method, work) for method in ASKED for work in ASKED[method]])
def test_everything_that_leaves_rows_out_asks_the_splitter(frame, monkeypatch, method, work):
    class Asked(BaseException):
        pass

    def ask(*_):
        raise Asked

    monkeypatch.setattr(Splitter, method, ask)
    with pytest.raises(Asked):
        work(Study(frame, "y", terms=["x", "z"]))


def test_nothing_else_draws_or_assigns_rows():
    splitting = re.compile(r"model_selection|(?<!class )\b(Folds|Units|Resampler|LeftOutGroups|Splitter)\(")
    drawing = re.compile(r"default_rng|np\.random|import random")
    testing_models = (
        "validation/",
        "analysis/advice/",
        "analysis/selection/",
        "analysis/model",
        "analysis/predicting_fit",
        "model/fitting/",
    )
    found = set()
    for path in CORE.rglob("*.py"):
        name, code = path.relative_to(CORE).as_posix(), path.read_text(encoding="utf-8")
        if splitting.search(code) or (name.startswith(testing_models) and drawing.search(code)):
            found.add(name)
    # The comparison of models draws a direction among columns, not rows.
    assert found - {"analysis/selection/comparing.py"} == {"data/splitting/splitter.py", "data/splitting/rolling.py"}


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_model_leaves_out_the_groups_that_the_splitter_names(frame, weights):
    frame["kind"] = np.where(frame.index < 5, "only in the first firm", np.where(frame.z > 0, "a", "b"))
    options = {"terms": ["x", "kind"], "weights": weights}
    alone = Study(frame, "y", **options).model.with_interval("calibrated").calibration
    model = Study(frame, "y", cluster="firm", **options).model
    refitted = [
        Study(frame[frame.firm != firm], "y", **options).model.predict(rows).predicted
        for firm, rows in frame.groupby("firm")
    ]
    assert np.isnan(model.left_out[:5]).all()
    assert model.left_out[5:] == pytest.approx(np.concatenate(refitted)[5:])
    assert model.with_interval("calibrated").calibration.spreads != pytest.approx(alone.spreads)
