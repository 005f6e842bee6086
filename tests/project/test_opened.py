import numpy as np
import pandas as pd
import pytest

from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Reading, Recipe, Search, Term, editing
from mlr_core.exports.model_file import model_bytes
from mlr_core.project import File, OpenProject
from tests.project.shop_file import FRAME, SHOPS, file_of


def with_choices(opened, recipe, **changes):
    return opened.at(opened.project.but(recipe=recipe, **changes))


def test_every_choice_follows_a_rename(opened):
    formula = "log(y) ~ log(a) * g + I(b^2) + n"
    recipe = Study(opened.table, formula=formula, weights="w", reference={"g": "v"}, each_dummy=True).recipe
    recipe = recipe.with_modelling(off=("I(b^2)", "log(a):g[a]"), search=Search(keep=("log(a)",)))
    before = with_choices(opened, recipe, search=Search(keep=("g[u]",)))
    before = before.at(before.project.keep_model())
    after = before.renamed({"a": "x ($)", "g": "group", "w": "weight", "y": "z", "b": "c"})
    modelling = after.project.recipe.modelling
    assert (modelling.off, modelling.search.keep) == (("I(c^2)", "log(x ($)):group[a]"), ("log(x ($))",))
    assert (after.project.search.keep, after.project.model_name) == (("group[u]",), "Model A")
    np.testing.assert_allclose(after.model.estimates, before.model.estimates)


def test_two_names_can_swap_and_swap_back(opened):
    start = with_choices(opened, opened.project.recipe.with_rule("a", transform="log").with_modelling(off=("b",)))
    swapped = start.renamed({"a": "b", "b": "a"})
    assert swapped.model.terms == ["log(b)", "w", "g", "n"]
    assert swapped.renamed({"a": "b", "b": "a"}).project == start.project


def test_a_term_that_is_off_stays_off_under_a_transform_or_another_kind(opened):
    recipe = editing.with_term(opened.project.recipe, Term.over("a", "g")).with_modelling(off=("a", "n", "a:g"))
    after = with_choices(opened, recipe).edited(editing.with_transform(recipe, "a", "sqrt"))
    after = after.edited(editing.with_kind(after.project.recipe, "n", "category", opened.table.kinds))
    assert after.project.recipe.modelling.off == ("sqrt(a)", "n", "sqrt(a):g")


def test_a_lock_waits_while_its_column_is_aside(opened):
    recipe = opened.project.recipe.with_modelling(search=Search(keep=("a", "b")), off=("w",))
    start = with_choices(opened, recipe, search=Search(keep=("a",)))
    aside = start.edited(editing.with_role(editing.with_role(recipe, "a", False), "w", False))
    assert (aside.project.recipe.modelling.search.keep, aside.project.recipe.modelling.off) == (("b",), ())
    assert aside.edited(editing.with_role(aside.project.recipe, "a", True)).project.search.keep == ("a",)


def test_a_target_gets_its_choices_back_beside_those_made_since(opened):
    recipe = editing.with_term(opened.project.recipe.with_rule("a", transform="log"), Term.over("a", "g"))
    recipe = editing.with_role(recipe, "n", False).with_preparing(target_transform="log")
    start = with_choices(opened, recipe.with_modelling(off=("w",), by_hand=True))
    assert start.with_target("a").with_target("n").with_target("y").project.recipe == start.project.recipe

    away = start.with_target("a")
    changed = away.project.recipe.with_rule("b", missing="mean").with_preparing(target_transform="sqrt")
    back = away.edited(changed).with_target("y")
    assert back.project.recipe == start.project.recipe.with_rule("b", missing="mean")
    assert back.with_target("a").model.target.name == "sqrt(a)"


def test_another_header_row_and_back_loses_nothing(opened):
    start = opened.renamed({"a": "area"})
    recipe = start.project.recipe.with_rule("b", missing="median").with_rule("area", transform="log")
    start = start.edited(editing.with_excluded(recipe.with_modelling(off=("n",)), [3], start.table.digest))
    away = start.with_reading(SHOPS, start.table.reading.but(header_row=0))
    assert away.study is None and "brings them back" in away.notes[0]
    back = away.with_reading(SHOPS, away.table.reading.but(header_row=1))
    pd.testing.assert_frame_equal(back.model.coefficients, start.model.coefficients)
    assert (back.model.n, back.notes) == (47, ())


def test_rows_excluded_by_hand_outlast_an_override_that_keeps_the_rows(opened):
    start = opened.edited(editing.with_excluded(opened.project.recipe, [3], opened.table.digest))
    after = start.with_reading(SHOPS, Reading(decimal="."))
    assert (after.prepared.rules.excluded, after.notes) == ((3,), ())


def fenced(values):
    frame = pd.DataFrame({"x": values, "y": np.random.default_rng(0).normal(size=len(values))})
    opened = OpenProject().with_file(file_of(frame), Recipe().with_preparing(target="y"))
    return opened.edited(editing.with_fences(opened.project.recipe, ["x"], 1.5, (), opened.table.digest))


def dropped(opened):
    return opened.prepared.dropped_rows().index.tolist()


@pytest.mark.parametrize("row", range(1, 13))
def test_excluding_a_row_by_hand_changes_that_row_only(row):
    start = fenced([-3.4, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 24.6, 24.7])
    assert dropped(start) == [13, 14]
    after = start.edited(editing.with_excluded(start.project.recipe, [row], start.table.digest))
    assert dropped(after) == [row, 13, 14]
    assert bool(after.notes) == (after.prepared.rules.excluded != (row,))


def test_any_other_change_that_moves_the_fences_says_so():
    start = fenced([0, 1, 2, 3, 4, 5, 6, 7, 12, *[np.nan] * 6])
    after = start.edited(start.project.recipe.with_rule("x", missing="median"))
    assert "now outside" in after.notes[0] and "9" in after.notes[0]


def test_scenarios_go_along_only_to_a_file_with_their_columns(opened):
    start = opened.at(opened.project.keep_scenario({"a": 2.0, "g": "u"}))
    assert start.with_file(file_of(FRAME[:30], "next.csv")).project.scenarios == start.project.scenarios
    assert start.with_file(file_of(FRAME[["a", "w", "y"]], "other.csv")).project.scenarios == ()


def test_data_added_to_a_model_file_keeps_its_named_models(opened):
    small = opened.study.fit(["a", "g"])
    saved = OpenProject().with_file(File(name="m.json", data=model_bytes(small)))
    saved = saved.at(saved.project.keep_model())
    added = saved.with_analysis(saved.model, SHOPS)
    assert added.at(added.project.use_model("Model A")).model.terms == ["a", "g"]


def test_without_a_target_a_choice_that_the_columns_cannot_bear_is_refused():
    opened = OpenProject().with_file(file_of(FRAME.assign(a=FRAME.a - 5)))
    with pytest.raises(MlrError, match="negative"):
        opened.edited(opened.project.recipe.with_rule("a", transform="log"))
