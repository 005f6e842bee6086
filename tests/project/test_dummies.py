"""A model with only some dummies of a category, and its formula."""

import json
import random

import numpy as np
import pandas as pd
import pytest

from mlr_app.cli import main
from mlr_core import Study
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Recipe, editing
from mlr_core.project import OpenProject
from mlr_core.project.building import formula_in, with_typed
from tests.project.shop_file import FRAME, file_of
from tests.project.test_building import edited

ODD = ["a b", "x]", "it's", "p|q ~ r", "`t`"]
DATA = FRAME.drop(columns="b").assign(odd=(ODD * 10)[:48], h=["no"] * 21 + ["yes"] * 27)


@pytest.fixture(scope="module")
def shops():
    return OpenProject().with_file(file_of(DATA), Recipe().with_preparing(target="y"))


@pytest.fixture(scope="module")
def one_off(shops):
    typed = with_typed(shops, "y ~ a + g")
    split = typed.edited(editing.with_each_dummy(typed.project.recipe, True))
    return split.edited(split.study.switched("g[v]", False))


def test_the_formula_names_the_dummies_that_are_on(one_off):
    assert formula_in(one_off.study) == one_off.model.formula == "y ~ a + g[u]"


def test_the_command_line_takes_the_formula_back(one_off, tmp_path, capsys):
    DATA.to_csv(path := tmp_path / "shops.csv", index=False)
    assert main(["fit", str(path), "--formula", one_off.model.formula, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["formula"] == "y ~ a + g[u]"
    assert [each["estimate"] for each in result["coefficients"]] == pytest.approx(one_off.model.estimates)


def test_typing_the_category_fits_all_of_it(one_off):
    assert with_typed(one_off, "y ~ a + g").model.terms == ["a", "g[u]", "g[v]"]


@pytest.mark.parametrize("right", ["g[u]", 'g["u"]', "g['u']", "g[ U ]", "g - g[v]", "`g`[`u`]"])
def test_a_dummy_is_the_indicator_of_its_level(shops, right):
    columns = np.column_stack([np.ones(48), DATA.a, DATA.g == "u"])
    expected = np.linalg.lstsq(columns, DATA.y)[0]
    for model in (Study(DATA, formula=f"y ~ a + {right}").model, with_typed(shops, f"y ~ a + {right}").model):
        assert model.estimates == pytest.approx(expected)


def test_the_dummy_of_the_reference_level_moves_the_reference(shops):
    typed = with_typed(shops, "y ~ g[a]")
    assert typed.model.terms == ["g[a]"] and "reference level of “g” is “u”" in typed.notes[0]


@pytest.mark.parametrize("seed", range(16))
def test_any_switches_give_a_formula_that_gives_the_same_fit(shops, seed):
    draw = random.Random(seed)
    whole = draw.choice(
        ["log(a) * g + odd", "ns(a, 2) * g + C(n)", "g * h + weekday(day) + day", "a * C(n) + I(a^2) | h"]
    )
    opened = with_typed(shops, f"y ~ {whole}")
    recipe = opened.project.recipe.with_rule("g", reference=draw.choice("auv"))
    opened = opened.edited(editing.with_each_dummy(recipe, True))
    for name in draw.sample(opened.study.current_terms, 3):
        opened = opened.edited(opened.study.switched(name, False))
    model = opened.model
    assert with_typed(opened, model.formula).project == opened.project
    for again in (
        Study(shops.table, formula=model.formula).model,
        Study(shops.table, formula=model.formula, recipe=model.recipe).model,
        with_typed(shops, model.formula).model,
        with_typed(with_typed(opened, f"y ~ {whole}"), model.formula).model,
    ):
        assert len(again.columns) == len(model.columns)
        pd.testing.assert_series_equal(again.predict(DATA).predicted, model.predict(DATA).predicted)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ g[w]", "no level"),
        ("y ~ log(a)[1]", "not a category"),
        ("y ~ g[a] + g[u] + g[v]", "every level"),
        ("y ~ g[u]:g[v]", "with itself"),
        ("y ~ a | g[u]", "single dummy"),
        ("g[u] ~ a", "single dummy"),
    ],
)
def test_a_dummy_that_cannot_be_is_refused(formula, words):
    with pytest.raises(ChoiceError, match=words):
        Study(DATA, formula=formula)


@pytest.mark.parametrize(
    ("typed", "stated", "added"),
    [
        ("y ~ a:g", "y ~ a + g + a:g", "“a” and “g”"),
        ("y ~ g + I(a^2)", "y ~ a + I(a^2) + g", "“a”"),
        ("y ~ a + a:g[u]", "y ~ a + g[u] + a:g[u]", "“g[u]”"),
    ],
)
def test_the_box_says_which_parts_it_added(shops, typed, stated, added):
    first = with_typed(shops, typed)
    assert first.model.formula == stated
    for notes in (first.notes, with_typed(first, typed).notes, Study(DATA, formula=typed).notes()):
        assert [note.split(", since")[0] for note in notes if note.startswith("Added")] == [f"Added {added}"]
    assert with_typed(first, stated).notes == ()


def test_an_edit_on_a_dummy_leaves_the_other_dummies_alone(one_off):
    assert edited(one_off, "g[v]", "Remove").model.formula == "y ~ a + g[u]"
    both = with_typed(one_off, "y ~ a * g")
    assert edited(both, "g[v]", "Remove").model.formula == "y ~ a + g[u] + a:g[u]"
    assert edited(both, "a:g[u]", "Remove").model.formula == "y ~ a + g + a:g[v]"
    assert edited(both, "g[v]", "Remove all of “g”").model.formula == "y ~ a"
    assert edited(both, "g[v]", "Interact with", "w").model.formula == "y ~ a + w + g + a:g + g[v]:w"
    assert edited(one_off, "a", "Interact with", "g").model.formula == "y ~ a + g[u] + a:g[u]"
    assert edited(one_off, "a", "Fit a curve").model.formula == "y ~ ns(a, 3) + g[u]"
