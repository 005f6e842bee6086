import pytest

from mlr_core import Study, load_model
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.expressions import ExpressionError
from mlr_core.choices.recipe import Recipe, Term
from mlr_core.exports.model_file import model_bytes
from mlr_core.project import OpenProject, term_edits
from mlr_core.project.building import as_planned, formula_in, with_typed
from mlr_core.validation.remedies import clustered_by
from tests.project.shop_file import FRAME, SHOPS, file_of


@pytest.fixture(scope="module")
def shops():
    return OpenProject().with_file(SHOPS, Recipe().with_preparing(target="y"))


def edited(opened, term, label, answer=None):
    edits = term_edits.for_term(opened, term) if term else term_edits.for_model(opened)
    return next(each for each in edits if each.label == label).made(answer)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ a + g",
        "y ~ 1",
        "log(y) ~ ns(log(a), 3) + C(n) + g * w",
        "y ~ a + I(a^2) + I(w >= 5) - 1",
        "y ~ a + b | g",
        "a ~ y + day",
        "I(y / w) ~ a",
    ],
)
def test_a_typed_formula_gives_its_own_model_whatever_came_before(shops, formula):
    own = Study(shops.table, formula=formula).model
    shaped = edited(edited(shops, "w", "Take the log"), "n", "Treat as a category")
    for start in (shops, shaped, with_typed(shops, "y ~ C(n) + a:w | g")):
        typed = with_typed(start, formula)
        assert (typed.model.n, len(typed.model.columns)) == (own.n, len(own.columns))
        assert typed.model.rss == pytest.approx(own.rss)
        assert with_typed(typed, formula_in(typed.study)) is typed


def test_a_term_left_out_of_the_formula_is_a_switch_unless_it_would_cost_rows(shops):
    study = with_typed(shops, "y ~ ns(a, 3) + g").study
    assert study.terms == ["ns(a, 3)", "w", "g", "n"] and study.recipe.modelling.off == ("w", "n")


def test_a_typed_model_is_optimistic_only_once_it_is_changed(shops):
    first = with_typed(shops, "y ~ a + g")
    second = with_typed(first, "y ~ a")
    assert (first.model.selected, second.model.selected) == (False, True)
    assert edited(first, "a", "Fit a curve").model.selected
    assert not edited(first, "g", "Reference level", "v").model.selected
    assert not with_typed(first, "w ~ a").model.selected
    assert not second.edited(as_planned(second.project.recipe)).model.selected


@pytest.mark.parametrize(
    "marked", ["y ~ a + ▸ww", "y ~ a ▸w", "y ~ a + ▸* w", "y ~ a +▸", "y ~ I(a + ▸) + w", "y ~ a ▸% w"]
)
def test_a_fault_in_a_formula_has_its_place(shops, marked):
    formula = marked.replace("▸", "")
    with pytest.raises(ExpressionError) as raised:
        with_typed(shops, formula)
    assert formula.rindex(raised.value.typed) + raised.value.at == marked.index("▸")


@pytest.mark.parametrize(
    ("term", "label", "answer", "formula"),
    [
        ("a", "Take the log", None, "log(a) + g + n + log(a):g"),
        ("a", "Fit a curve", None, "ns(a, 3) + g + n + ns(a, 3):g"),
        ("n", "Centre", None, "a + g + center(n) + a:g"),
        ("n", "Add its square", None, "a + g + n + I(n^2) + a:g"),
        ("n", "Add a threshold at", "3", "a + g + n + I(n >= 3) + a:g"),
        ("n", "Treat as a category", None, "a + g + C(n) + a:g"),
        ("n", "Interact with", "w", "a + w + g + n + a:g + n:w"),
        ("a", "Remove", None, "g + n"),
        ("a:g", "Remove", None, "a + g + n"),
        ("g", "Make it fixed effects", None, "a + g + n + a:g | g"),
        (None, "Two-way interactions", None, "a + g + n + a:g + a:n + g:n"),
        (
            None,
            "Full quadratic",
            None,
            "center(a) + g + center(n) + I(center(a)^2) + I(center(n)^2) + center(a):g"
            " + center(a):center(n) + g:center(n)",
        ),
        (None, "Add a column", "b", "a + g + n + b + a:g"),
    ],
)
def test_an_edit_changes_the_term_in_place(shops, term, label, answer, formula):
    assert edited(with_typed(shops, "y ~ a * g + n"), term, label, answer).model.formula == f"y ~ {formula}"


def test_a_threshold_outside_the_data_is_refused(shops):
    with pytest.raises(ChoiceError, match="runs from 1 to 4"):
        edited(shops, "n", "Add a threshold at", "9")


@pytest.mark.parametrize(("name", "offered"), [("adverts", False), ("firm_id", True), ("Year", True)])
def test_absorbing_is_offered_only_where_a_column_could_name_groups(name, offered):
    frame = FRAME[["a", "y"]].assign(**{name: FRAME.n})
    plain = OpenProject().with_file(file_of(frame), Recipe().with_preparing(target="y"))
    assert any(each.label == "Fixed effects for" for each in term_edits.for_model(plain)) == offered


def test_a_category_of_too_many_levels_can_be_absorbed_and_let_go():
    frame = FRAME[["a", "y"]].assign(firm=[f"f{at // 2}" for at in range(48)])
    plain = OpenProject().with_file(file_of(frame), Recipe().with_preparing(target="y").with_rule("firm", role="use"))
    absorbed = edited(plain, None, "Fixed effects for “firm”")
    assert absorbed.model.terms == ["a"] and absorbed.model.rss == pytest.approx(plain.model.rss)
    assert edited(absorbed, None, "No fixed effects for “firm”").model.terms == ["a", "firm"]


@pytest.mark.parametrize("firms", [[f"f{at % 8}" for at in range(48)], [at % 8 for at in range(48)]])
def test_clustering_by_an_absorbed_column_makes_no_term_of_it(firms):
    plain = OpenProject().with_file(file_of(FRAME[["a", "y"]].assign(firm=firms)), Recipe().with_preparing(target="y"))
    absorbed = edited(plain, None, "Fixed effects for", "firm")
    clustered = absorbed.edited(clustered_by(absorbed.study, "firm"))
    for opened in (clustered, clustered.edited(clustered.project.recipe.with_rule("firm", role="use"))):
        saved = load_model(model_bytes(opened.model, all_candidates=True))
        assert (saved.formula, saved.covariance.kind, opened.study.terms) == ("y ~ a | firm", "cluster", ["a"])


def test_clustering_by_what_a_term_is_computed_from_makes_no_term_of_it():
    recipe = Recipe().with_preparing(target="y", extra_terms=(Term.over("I(n > 2)"),)).with_rule("n", role="auto")
    study = Study(FRAME[["a", "n", "y"]], recipe=recipe.with_preparing(cluster="n"))
    assert study.with_recipe(clustered_by(study, "n")).terms == study.terms == ["a", "I(n > 2)"]


def test_absorbing_a_column_keeps_its_interactions_and_so_the_fit(shops):
    plain = with_typed(shops, "y ~ a * g + n")
    absorbed = edited(plain, "g", "Make it fixed effects")
    assert absorbed.model.rss == pytest.approx(plain.model.rss)
    assert edited(absorbed, "a:g", "Remove").model.formula == "y ~ a + n | g"
    assert edited(absorbed, None, "No fixed effects for “g”").model.formula == plain.model.formula
