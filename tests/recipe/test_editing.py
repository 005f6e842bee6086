import numpy as np
import pandas as pd
import pytest

from mlr_core.analysis.study import Study
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Reading, Recipe, Term, Variable, editing
from mlr_core.reading import read

random = np.random.default_rng(0)
DATA = (
    pd.DataFrame(random.uniform(1, 9, (60, 4)).round(3), columns=["a", "b", "w", "y"])
    .assign(g=["u", "v", "a"] * 20, n=[1, 2, 3, 4] * 15, day=pd.date_range("2020-01-01", periods=60, freq="17D"))
    .to_csv(index=False)
    .encode()
)
KINDS = read(DATA).kinds


def study(recipe):
    return Study(read(DATA, recipe.reading), recipe=recipe)


def recipe_of(*arguments, **options):
    return Study(read(DATA), *arguments, **options).recipe


@pytest.mark.parametrize(("new", "words"), [("b", "Two columns"), ("  ", "needs a name")])
def test_a_name_must_be_new_and_not_blank(new, words):
    with pytest.raises(ChoiceError, match=words):
        editing.renamed(Recipe(), {"a": new}, KINDS)


def test_a_formulas_transform_is_shown_and_can_be_taken_off():
    recipe = recipe_of(formula="y ~ log(a) * g")
    assert editing.transform_of(recipe.preparing, "a") == "log"
    assert study(editing.with_transform(recipe, "a", None)).terms == ["a", "g", "a:g"]


def test_roles_work_on_a_formula():
    recipe = editing.with_role(recipe_of(formula="y ~ a * g"), "b", use=True)
    assert study(recipe).terms == ["a", "g", "b", "a:g"]
    aside = editing.with_role(recipe, "g", use=False)
    assert study(aside).terms == ["a", "b"]
    assert study(editing.with_role(aside, "g", use=True)).terms == study(recipe).terms


def test_a_new_target_leaves_the_terms_and_drops_the_old_selection():
    recipe = recipe_of(formula="log(y) ~ a * b + g", weights="a").with_rule("a", fence=True)
    after = study(editing.with_target(recipe.with_modelling(off=("g",), by_hand=True), "a"))
    assert (after.model.target.name, after.model.terms, after.model.selected) == ("a", ["b", "g"], False)
    assert after.prepared.rules.fences == ()


def test_a_change_of_kind_drops_what_the_new_kind_cannot_bear():
    recipe = editing.with_term(recipe_of("y"), Term.over(Variable(column="n", power=2)))
    recipe = editing.with_kind(recipe.with_rule("n", transform="log", missing="mean"), "n", "category", KINDS)
    assert recipe.reading == Reading()
    assert study(recipe).model.term_tests.df["n"] == 3
    assert editing.with_kind(recipe.with_rule("n", reference="2"), "n", "number", KINDS) == recipe_of("y")


def test_a_target_that_becomes_a_category_is_unchosen():
    assert editing.with_kind(recipe_of("n"), "n", "category", KINDS).preparing.target is None


def test_choices_for_another_table_are_dropped():
    recipe = recipe_of(formula="y ~ a + b * g + year(day)", cluster="n", reference={"g": "v"})
    recipe = editing.with_excluded(recipe, [3], "old")
    after = editing.reconciled(recipe, {"y": "number", "a": "number", "day": "number"}, "new")
    assert after == Recipe().with_preparing(target="y", terms=(Term.over("a"),), order="day")


def test_reading_overrides_for_absent_columns_are_dropped():
    reading = Reading().with_rename("a", "x").with_kind("x", "text").with_rename("b", "z").with_column("z", decimal=",")
    assert editing.reading_for(reading, ["a", "c"]) == Reading().with_rename("a", "x").with_kind("x", "text")


def test_an_interaction_is_added_once_whatever_the_order_of_its_parts():
    recipe = editing.with_term(editing.with_term(recipe_of("y"), Term.over("a", "g")), Term.over("g", "a"))
    assert editing.added_terms(recipe.preparing) == [Term.over("a", "g")]
    assert editing.without_term(recipe, Term.over("g", "a")) == recipe_of("y")


def test_a_date_part_takes_its_interactions_with_it():
    recipe = editing.with_date_part(recipe_of("y"), "day", "year", on=True)
    recipe = editing.with_term(recipe, Term.over(Variable(column="day", transform="year"), "g"))
    assert "year(day):g" in study(recipe).terms
    assert editing.with_date_part(recipe, "day", "year", on=False) == recipe_of("y")


def test_fences_do_not_revive_rows_excluded_from_another_file():
    recipe = editing.with_fences(editing.with_excluded(Recipe(), [3], "old"), ["a"], 3, [5], "new")
    assert (recipe.preparing.excluded_rows, recipe.preparing.spared_rows) == ((), (5,))
