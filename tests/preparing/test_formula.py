import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlr_core import MlrError, Study
from tests.tables import mixed

FRAME = mixed(40).rename(columns={"w": "R&D (k$)", "firm": "x.1", "flag": "in"})


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ a * g + b", ["a", "g", "b", "a:g"]),
        ("y ~ g + a + a:g", ["g", "a", "g:a"]),
        ("y ~ (a + b + c)^2 - a:b", ["a", "b", "c", "a:c", "b:c"]),
        ("y ~ log(`R&D (k$)`) + x.1 + I(x.1**2) + in", ["log(R&D (k$))", "x.1", "I(x.1^2)", "in"]),
        ("y ~ np.log(b) + I(log(b)^2) + scale(c)", ["log(b)", "I(log(b)^2)", "scale(c)"]),
        ("y ~ . - g - x.1", ["a", "b", "c", "h", "in", "R&D (k$)"]),
        ("y ~ 1", []),
    ],
)
def test_terms_are_named_and_ordered_as_in_r(formula, terms):
    assert Study(FRAME, formula=formula).terms == terms


def test_missing_parts_are_added_with_a_note():
    study = Study(FRAME, formula="y ~ I(a^2):h")
    assert study.terms == ["a", "I(a^2)", "h", "I(a^2):h"]
    assert "needs its parts" in study.notes()[0]


def test_a_dot_says_which_columns_it_passed_over():
    frame = FRAME[["a", "b", "y"]].assign(flat=1, id=range(40))
    assert Study(frame, formula="y ~ .").notes() == Study(frame, "y").notes()
    study = Study(frame, formula="y ~ . - a + id")
    assert study.with_recipe(study.switched("b", False)).notes()[0] == "Set aside “flat”: it is constant."
    assert not any("“id”" in note for note in study.notes())


def test_c_makes_a_category():
    names = Study(FRAME.assign(n=[2, 10] * 20), formula="y ~ C(n)").fit().coefficients.index
    assert names.tolist() == ["Intercept", "n[10]"]


def test_terms_can_be_given_as_the_tables_print_them():
    terms = ["log(R&D (k$))", "h", "log(R&D (k$)):h"]
    assert Study(FRAME, "y", terms=terms).terms == terms


def test_a_column_named_like_something_else_prints_in_backticks():
    frame = FRAME.rename(columns={"c": "a:b", "x.1": "Intercept"})
    names = Study(frame, formula="y ~ a * b + `a:b` + Intercept").fit().coefficients.index
    assert names.tolist() == ["Intercept", "a", "b", "`a:b`", "`Intercept`", "a:b"]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ a + print(b)", "“print” is not a known function"),
        ("y ~ __import__('os')", "not a known function"),
        ("y ~ log(b, base=2)", "no column “base”"),
        ("y ~ ns(b)", "degrees of freedom"),
        ("y ~ aa", "did you mean “a”"),
        ("y ~ R&D (k$)", "backticks"),
        ("y ~ a b", "Cannot make sense"),
        ("a + b", "needs a target"),
        ("y + a ~ b", "must be one column"),
        ("y - 1 ~ b", "must be one column"),
        ("y ~ a + a^2", r"write I\(x\^2\)"),
        ("y ~ b + log(b)**2", r"write I\(x\^2\)"),
        ("y ~ y + a", "is the target"),
        ("y ~ log(g)", "gives categories"),
        ("y ~ month(a)", "needs a column of dates"),
        ("y ~ (" + " + ".join(f"I(a + {n})" for n in range(40)) + ")^19", "expands to over"),
        ("y ~ " + "(" * 3000 + "a" + ")" * 3000 + " + zz", "no column"),
    ],
)
def test_refusals_name_the_cause(formula, words):
    with pytest.raises(MlrError, match=words):
        Study(FRAME, formula=formula).fit()


PIECES = [
    "a",
    "b",
    "g",
    "`in`",
    "y",
    "+",
    "+",
    "-",
    "*",
    ":",
    "^",
    "/",
    "(",
    ")",
    "log(",
    "I(",
    "C(",
    "0",
    "1",
    "2",
    ".",
    "~",
    "`",
]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join) | st.text(max_size=12))
def test_any_text_gives_a_model_or_our_own_refusal(right):
    try:
        model = Study(FRAME, formula=f"y ~ {right}").fit()
    except MlrError as refusal:
        assert str(refusal).endswith((".", "?"))
    else:
        assert 0 <= model.fit.r2 <= 1
