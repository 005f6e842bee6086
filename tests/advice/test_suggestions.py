import numpy as np
import pandas as pd
import pytest

from mlr_core.analysis.study import Study
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Recipe, Search

rng = np.random.default_rng(3)
N = 600
X = pd.DataFrame(
    {
        "x": rng.uniform(1, 10, N).round(2),
        "size": np.exp(rng.normal(3, 1, N)),
        "zone": rng.integers(1, 13, N),
        "smoker": rng.choice(["no", "yes"], N),
    }
)
E = rng.normal(size=N)
SMOKES = X.smoker == "yes"
FOUND = [
    (3 * np.log(X["size"]), "log(size)", "Take the log of “size”"),
    (4 * np.sin(X.x / 1.5), "ns(x, 5)", "Fit a curve to “x”"),
    (X.x + 6 * (X.x >= 7), "I(x >= 7)", "Add a jump at “x” 7"),
    (X.x * SMOKES, "x:smoker", "Let the effect of “x” depend on “smoker”"),
    (8 * (X.x >= 6) * SMOKES, "I(x >= 6):smoker", "Add a jump at “x” 6 that depends on “smoker”"),
    (3 * (X.zone * 7 % 5), "C(zone)", "Treat “zone” as a category"),
]


@pytest.mark.parametrize(("truth", "term", "label"), FOUND, ids=[each[1] for each in FOUND])
def test_the_first_suggestion_is_what_the_model_lacks(truth, term, label):
    first = Study(X.assign(y=truth + E), "y").suggest()[0]
    assert (first.term, first.label) == (term, label)


MIXED = X.assign(y=(9 + np.log(X["size"]) + np.sin(X.x) + X.zone * 7 % 5 / 2 + 0.3 * X.x * SMOKES + E / 2) ** 2)
HOLED = MIXED.assign(x=MIXED.x.mask(np.arange(N) % 50 == 0), w=rng.uniform(1, 3, N))


@pytest.mark.parametrize(
    "options",
    [
        {"target": "y"},
        {"target": "y", "missing": "median", "weights": "w"},
        {"target": "y", "off": ("size",), "test_size": 0.2, "where": "zone > 1"},
        {"formula": "log(y) ~ x * smoker + I(x^2) + sqrt(size) + zone"},
        {"formula": "y ~ center(x):smoker + I(size / zone) + I(size >= 30) + ns(zone, 2)"},
        {"formula": "y ~ x + smoker + C(zone) + size", "each_dummy": True, "off": ("zone[3]",)},
        {"formula": "y ~ x + smoker + zone + size - 1"},
    ],
    ids=str,
)
def test_each_recipe_gives_the_error_that_was_promised(options):
    study = Study(HOLED, **options)
    for _ in range(3):
        suggestions = study.suggest()
        assert suggestions == sorted(suggestions, key=lambda each: -each.gain)
        for each in suggestions[:3]:
            assert each.before == pytest.approx(study.model.leave_one_out.rmse)
            assert each.after == pytest.approx(study.with_recipe(each.recipe).model.leave_one_out.rmse), each.term
        if suggestions:
            study = study.with_recipe(suggestions[0].recipe)
    assert study.model.selected


def test_the_targets_scale_is_judged_in_its_own_units():
    first = Study(X.assign(y=np.exp(0.5 * X.x + 0.1 * E)), "y").suggest()[0]
    assert (first.kind, first.term, first.recipe.preparing.target_transform) == ("target", "log(y)", "log")


def test_a_sound_model_and_an_exact_one_get_nothing():
    assert Study(X.assign(y=50 + X.x + SMOKES + E), "y").suggest() == []
    assert Study(X.assign(y=2 * X.x), "y").suggest() == []


def test_a_term_that_is_off_can_come_back_but_not_one_that_gives_the_target_away():
    y = 2 * X.x + E
    study = Study(X.assign(y=y, billed=1.2 * y + E[::-1] / 100), "y", off=("x", "billed"))
    assert [each.label for each in study.suggest()] == ["Add “x”"]


def test_a_locked_term_keeps_its_form():
    study = Study(
        X.assign(y=3 * np.log(X["size"]) + E),
        "y",
        recipe=Recipe().with_modelling(search=Search(method="all", keep=("size",))),
    )
    assert all("size" in study.with_recipe(each.recipe).model.terms for each in study.suggest())


def test_a_recoding_pools_its_rare_levels():
    data = X.assign(zone=[99, *X.zone[1:]], y=3 * (X.zone * 7 % 5) + E)
    study = Study(data, "y")
    recoding = next(each for each in study.suggest() if each.term == "C(zone)")
    assert study.with_recipe(recoding.recipe).model.rows.leverage.max() < 0.5


def test_what_clusters_share_is_not_mistaken_for_a_curve():
    firm = np.arange(N) // 20
    data = pd.DataFrame({"firm": firm, "x": X.x[firm].to_numpy() + E / 100, "y": 3 * E[firm] + E[::-1]})
    assert Study(data, formula="y ~ x").suggest()
    assert Study(data, formula="y ~ x", cluster="firm").suggest() == []


def test_absorbed_effects_are_refused():
    with pytest.raises(ChoiceError, match="absorbed effects"):
        Study(MIXED, formula="y ~ x | zone").suggest()
