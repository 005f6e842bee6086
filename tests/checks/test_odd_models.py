"""Every model gets a card, charts and remedies, without an exception or a warning."""

import gc
import re
import weakref

import numpy as np
import pandas as pd
import pytest

from mlr_core import report_card
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.charts.checks import figures_for
from mlr_core.model.checks import TITLES
from mlr_core.model.fitting import TermPool
from mlr_core.reading import Table
from mlr_core.validation.remedies import Remedies

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(5)
DATA = pd.DataFrame({"x": rng.uniform(1, 9, 40), "g": list("abcd") * 10, "h": list("uv") * 10 + list("vu") * 10})
DATA = DATA.assign(y=DATA.x + rng.exponential(size=40), line=1 + 2 * DATA.x, twin=DATA.x * 3, flag=np.arange(40) % 2)
DATA = DATA.assign(parabola=DATA.x**2, stray=DATA.line + 9 * (DATA.index == 7), lone=1.0 * (DATA.index == 3))
DATA = DATA.assign(
    zigzag=np.arange(40) // 2 % 2, w=np.where(DATA.index == 0, 1e14, 1), day=pd.date_range("2020", periods=40)
)
DATA = DATA.assign(rare=["only", *"pq" * 19, "sole"])


def study(formula, rows=40, off=False, **options):
    made = Study(DATA.head(rows), formula=formula, **options)
    return made.with_recipe(made.recipe.with_modelling(off=tuple(made.terms))) if off else made


ODD = {
    "no terms": (lambda: study("y ~ x", off=True), "linearity", "unknown"),
    "no columns": (lambda: study("y ~ x - 1", off=True), "equal_variance", "unknown"),
    "exact": (lambda: study("line ~ x + g"), "normality", "unknown"),
    "exact with a lone row": (lambda: study("line ~ x + lone"), "outliers", "fail"),
    "exact once squared": (lambda: study("parabola ~ x"), "linearity", "fail"),
    "exact but for a row": (lambda: study("stray ~ x"), "outliers", "fail"),
    "one category": (lambda: study("y ~ g"), "linearity", "ok"),
    "two categories": (lambda: study("y ~ g * h", each_dummy=True), "collinearity", "ok"),
    "three rows": (lambda: study("y ~ x", rows=3), "normality", "unknown"),
    "two rows": (lambda: study("y ~ x - 1", rows=2), "independence", "unknown"),
    "one spare row": (lambda: study("y ~ x + g", rows=6), "linearity", "unknown"),
    "aliased": (lambda: study("y ~ x + twin + g + flag"), "collinearity", "fail"),
    "aliased with its square": (lambda: study("y ~ x + twin + I(twin^2)"), "collinearity", "fail"),
    "lone levels": (lambda: study("y ~ x + rare", se="hc3"), "outliers", "warn"),
    "lone levels in an interaction": (lambda: study("y ~ x * rare"), "collinearity", "ok"),
    "residuals of one size": (lambda: study("zigzag ~ flag", family="linear"), "normality", "fail"),
    "one row with all the weight": (lambda: study("y ~ x", weights="w"), "collinearity", "ok"),
    "dates": (lambda: study("log(y) ~ x + day", order="day", se="hac", test_size=0.2), "collinearity", "ok"),
    "ordered and clustered": (lambda: study("y ~ x", order="day", cluster="h"), "collinearity", "ok"),
}


@pytest.mark.parametrize("name", ODD)
def test_an_odd_model(name):
    make, check_name, verdict = ODD[name]
    odd = make()
    card, remedies = report_card(odd.model), Remedies(odd)
    assert [check.name for check in card.checks] == list(TITLES)
    assert card[check_name].verdict == verdict
    assert not re.search(r"\b(nan|inf|None)\b|np\.", repr(card) + str([check.evidence for check in card.checks]))
    for check in card.checks:
        assert all(figure.chart.data for figure in figures_for(odd.model, check.name))
        for remedy in remedies[check.name]:
            assert odd.with_recipe(remedy.recipe).model.recipe != odd.model.recipe, remedy.label


class Blocks:
    def __init__(self, table):
        self.table = table

    def __getattr__(self, name):
        return getattr(self.table, name)

    def map(self, work):
        return map(work, (self.table.frame[:20], self.table.frame[20:]))


def test_without_rows_only_overlap_can_be_judged():
    whole = study("y ~ x + g")
    rowless = Model.of(TermPool.of(whole.design, whole.factor, whole.recipe))
    streamed = Study(Blocks(Table.from_frame(DATA)), formula="y ~ x + g").model
    for model, reason in ((rowless, "opened without"), (streamed, "block by block")):
        card = report_card(model)
        assert [check.verdict for check in card.checks] == ["unknown"] * 4 + ["ok", "unknown"]
        assert reason in card["linearity"].message
        assert card.influential.empty
        assert figures_for(model, "normality") == []


def test_a_remembered_card_does_not_keep_the_rows_alive():
    model = study("y ~ x").fit(["x"])
    rows = weakref.ref(report_card(model).influence.rows)
    del model
    gc.collect()
    assert rows() is None
