"""Choices that an edit ends come back when the edit is reversed."""

import numpy as np
import pandas as pd
import pytest

from mlr_core.choices.recipe import Recipe, Term, editing, shaping
from mlr_core.project import OpenProject, load_project, project_bytes
from mlr_core.project.building import declared_planned, with_typed
from tests.project.shop_file import FRAME, file_of

COUNTS = FRAME[["a", "g", "y"]].assign(n=[np.nan, 30, 40, *FRAME.n[3:]])


@pytest.fixture(scope="module")
def shaped():
    """`n` has a fill, a fence with one row spared, a log, a square that is off and a filter."""
    opened = OpenProject().with_file(file_of(COUNTS), Recipe().with_preparing(target="y"))
    recipe = opened.project.recipe.with_rule("n", missing="median", transform="log")
    recipe = editing.with_fences(recipe, ["n"], 1.5, [2], opened.table.digest)
    recipe = editing.with_term(recipe, Term.over(Term.over("n").parts[0].but(power=2)))
    opened = opened.edited(recipe)
    return opened.edited(opened.study.switched("I(log(n)^2)", False))


def assert_same_model(one, other):
    assert (one.model.formula, one.model.n, one.study.terms) == (other.model.formula, other.model.n, other.study.terms)
    assert one.model.estimates == pytest.approx(other.model.estimates)


@pytest.mark.parametrize("kinds", [["category"], ["text"], ["category", "text"], ["text", "category"]])
def test_a_kind_that_is_changed_back_brings_its_choices_back(shaped, kinds):
    opened = shaped
    for kind in kinds:
        opened = opened.with_kind("n", kind)
        assert not opened.project.recipe.preparing.rule("n").fence
    opened = OpenProject().at(load_project(project_bytes(opened.project))).with_kind("n", "number")
    assert opened.project.recipe.preparing == shaped.project.recipe.preparing
    assert_same_model(opened, shaped)


def test_so_does_a_kind_that_is_changed_where_the_file_is_read(shaped):
    file, reading = shaped.project.file, shaped.project.recipe.reading
    as_text = shaped.with_reading(file, reading.with_kind("n", "text"))
    assert_same_model(as_text.with_reading(file, reading), shaped)


def test_so_does_a_formula_with_and_without_c(shaped):
    back = with_typed(with_typed(shaped, "y ~ a + g + C(n)"), "y ~ a + g + n")
    rule = back.project.recipe.preparing.rule("n")
    assert (rule.missing, rule.fence, back.model.formula, back.model.n) == ("median", True, "y ~ a + g + n", 47)


def test_a_filter_and_a_computed_column_come_back_too(shaped):
    recipe = shaping.with_column(shaping.with_filter(shaped.project.recipe, "n > 1"), "ratio", "a / n")
    before = shaped.edited(recipe)
    assert_same_model(before.with_kind("n", "text").with_kind("n", "number"), before)


def test_what_was_chosen_meanwhile_stands_and_the_category_keeps_its_own(shaped):
    category = shaped.with_kind("n", "category").renamed({"n": "rooms"})
    recipe = category.project.recipe.with_rule("rooms", missing="mode", reference="3").with_rule("a", transform="sqrt")
    number = category.edited(recipe).with_kind("rooms", "number")
    rule = number.project.recipe.preparing.rule("rooms")
    assert (rule.missing, rule.fence, number.model.formula) == ("mode", True, "y ~ sqrt(a) + g + log(rooms)")
    assert number.with_kind("rooms", "category").project.recipe.preparing.rule("rooms").reference == "3"


@pytest.fixture(scope="module")
def held():
    """Without row 6 the fence moves past the outlier in row 12, which is then kept out with it."""
    x = [1.0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 17.6]
    frame = pd.DataFrame({"x": np.array(x) + 0.25, "z": np.cos(x), "y": np.sin(x) + x})
    opened = OpenProject().with_file(file_of(frame), Recipe().with_preparing(target="y"))
    fenced = opened.edited(editing.with_fences(opened.project.recipe, ["x"], 1.45, (), opened.table.digest))
    held = fenced.edited(editing.with_excluded(fenced.project.recipe, [6], opened.table.digest))
    assert (fenced.model.n, held.project.recipe.preparing.excluded_rows) == (11, (6, 12))
    return held


def test_putting_the_outliers_back_leaves_out_only_the_rows_excluded_by_hand(held):
    digest = held.table.digest
    more = held.edited(editing.with_excluded(held.project.recipe, [5, 6, 12], digest))
    reopened = OpenProject().at(load_project(project_bytes(more.project)))
    back = reopened.edited(editing.with_fences(reopened.project.recipe, (), 1.5, (), digest))
    assert (back.project.recipe.preparing.excluded_rows, back.model.n) == ((5, 6), 10)


def test_an_outlier_comes_back_when_its_fence_goes_in_any_other_way(held):
    aside = held.edited(editing.with_role(held.project.recipe, "x", False))
    assert aside.model.n == 11 and "row 12" in aside.notes[0]


def test_a_planned_model_is_planned_among_the_kept_ones_too(shaped):
    other = with_typed(shaped, "y ~ g")
    kept = with_typed(other.at(other.project.keep_model()), "y ~ a + g").project.keep_model()
    planned = declared_planned(kept)
    assert [each.recipe.modelling.selected for each in planned.models] == [True, False]
    assert (planned.model_name, list(planned.compared_recipes)) == ("Model B", ["Model A", "Model B"])
    robust = declared_planned(kept.but(recipe=kept.recipe.with_modelling(se="hc3")))
    assert robust.models == planned.models


def test_goal_seek_follows_a_column_that_is_renamed(shaped):
    project = shaped.project.with_goal_seek(vary=("a",), conditions="a >= 2").with_goal_seek_range("a", "high", 5.0)
    settings = shaped.at(project).renamed({"a": "floor area"}).project.goal_seek_settings
    assert (settings.vary, settings.conditions) == (("floor area",), "`floor area` >= 2")
    assert settings.range_of("floor area").high == 5
