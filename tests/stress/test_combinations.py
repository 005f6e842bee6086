"""Every kind of model meets every use: each works, but for the refusals that the table of capabilities lists."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import mlr_core as mlr
from mlr_core.data.preparing.computing import as_read
from mlr_core.validation.bootstrap import stability
from mlr_core.validation.permutation import noise_baseline
from mlr_core.validation.remedies import Remedies
from mlr_core.validation.sensitivity_analysis import sensitivity
from tests.stress.monkey import Visitor
from tests.stress.views import PAGES, every_view

pytestmark = pytest.mark.slow

KINDS = {
    "curves": {"formula": "log(price) ~ ns(log(area), 3) * kind + ns(built, 2) * ns(lot, 2) + C(rooms)"},
    "shaped": {
        "formula": "sqrt(price) ~ area + center(age) * kind + I(area / lot) + I(rooms >= 3) + month(sold)",
        "compute": {"age": "2020 - built"},
        "where": 'kind != "farm" and rooms > 1',
        "missing": "median",
        "test_size": 0.2,
    },
    "computed target": {"formula": "rate ~ log10(area) + kind + built", "compute": {"rate": "price / area"}},
    "clusters": {"formula": "price ~ area + I(area^2) + kind", "cluster": ["street", "built"], "weights": "rooms"},
    "panel": {"formula": "log(price) ~ ns(area, 2) + kind + lot | street + rooms", "cluster": "street"},
    "automatic": {"target": "price"},
}
NOT_IN_A_PANEL = {"cross_validate", "stability", "noise", "suggest", "lasso"}


@pytest.fixture(scope="module", params=KINDS)
def study(request):
    random, rows = np.random.default_rng(0), 400
    frame = pd.DataFrame(
        {
            "area": random.lognormal(5, 0.4, rows).round(),
            "lot": random.uniform(200, 900, rows).round(),
            "built": random.integers(1950, 2000, rows),
            "rooms": random.integers(1, 6, rows),
            "kind": random.choice(["flat", "house", "farm"], rows),
            "street": random.choice([f"street {number}" for number in range(25)], rows),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(700, size=rows), "D"),
        }
    )
    frame["price"] = frame.area**0.8 * np.exp(5 + 0.3 * (frame.kind == "house") + random.normal(0, 0.1, rows))
    frame.loc[[3, 8], "lot"] = np.nan
    study = mlr.Study(frame, **KINDS[request.param])
    return study.with_recipe(study.select("auto").recipe) if request.param == "automatic" else study


USES = {
    "describe": lambda study: study.describe("kind").correlations,
    "remedies": lambda study: [Remedies(study)[check.name] for check in study.model.report_card.checks],
    "suggest": lambda study: [study.with_recipe(each.recipe).model for each in study.suggest()] or "none",
    "backward": lambda study: study.select("backward").model.coefficients,
    "best": lambda study: study.select("best").model.coefficients,
    "lasso": lambda study: study.select("lasso").model.coefficients,
    "cross_validate": lambda study: mlr.cross_validate(study).sentence,
    "stability": lambda study: stability(study, resamples=3).sentence,
    "noise": lambda study: noise_baseline(study, shuffles=3).sentence,
    "sensitivity": lambda study: sensitivity(study).sentence,
    "compare": lambda study: mlr.compare({"all": study.model, "none": study.fit([])}).table,
    "means": lambda study: study.model.means("kind").table,
    "slopes": lambda study: study.model.slopes("area", by="kind").table,
    "profile": lambda study: study.model.profile({}),
    "solve": lambda study: study.model.solve(maximize=True, vary=["area", "kind"]).inputs,
    "errors": lambda study: study.model.errors(by="kind"),
    "typed again": lambda study: (
        mlr.Study(study.table, recipe=study.recipe, formula=study.model.formula, off=()).model.terms
    ),
}


def attempt(study, use, work):
    if study.recipe.preparing.absorb and use in NOT_IN_A_PANEL:
        with pytest.raises(mlr.MlrError, match="absorbed effects"):
            work()
    else:
        assert len(work())


@pytest.mark.parametrize("use", USES)
def test_each_use(study, use):
    attempt(study, use, lambda: USES[use](study))


@pytest.mark.parametrize(
    ("ending", "style"), [(".html", "full"), (".docx", "apa"), (".xlsx", None), (".py", None), (".R", None)]
)
def test_each_file(study, ending, style, tmp_path):
    def saved():
        mlr.Report(study, style=style, allow_rare_rows=True).save(tmp_path / f"report{ending}")
        return (tmp_path / f"report{ending}").read_bytes()

    attempt(study, ending, saved)


def test_the_model_file_predicts_and_answers_alike(study, tmp_path):
    mlr.save_model(study.model, tmp_path / "model.json", allow_rare_rows=True)
    opened, rows = mlr.load_model(tmp_path / "model.json"), study.table.frame[:40]
    assert_frame_equal(opened.predict(rows), study.model.predict(rows))
    assert_frame_equal(opened.means("kind").table, study.model.means("kind").table)
    assert opened.predict(rows).predicted.notna().sum() > 20


def test_every_view_of_the_app(study):
    tab = Visitor().load(as_read(study.table).frame, recipe=study.recipe)
    views = every_view(tab, downloads=lambda label: False)
    assert {page for page, _ in views} == set(PAGES) and tab.workspace.study.model.terms == study.model.terms
