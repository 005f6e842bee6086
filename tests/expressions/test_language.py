import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlr_core.base.errors import LimitError, MlrError
from mlr_core.choices.expressions import Call, ExpressionError, Name, Number, Text, checked, evaluate, parse, written
from mlr_core.choices.expressions.tree import COMPARISONS
from mlr_core.data.preparing.computing import values_of

nan = np.nan
FRAME = pd.DataFrame(
    {
        "x": [2.0, -1, 0, nan],
        "a b": [1, 2, 3, 4],
        "g": pd.Categorical(["north", "south", None, "north"]),
        "d": pd.to_datetime(["2024-02-29", "1969-12-31", None, "2000-01-01"]),
    }
)
KINDS = {"x": "number", "a b": "number", "g": "category", "d": "date"}


def value(typed):
    tree, _ = checked(typed, KINDS, lambda column: ["north", "south"])
    return evaluate(tree, lambda name: values_of(FRAME[name]), len(FRAME))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("-x^2", [-4, -1, 0, nan]),
        ("2^3^2 + 2^-1 + 0 * `a b`", [512.5] * 4),
        ("`a b` - 1 - 1", [-1, 0, 1, 2]),
        ("1 / x", [0.5, -1, nan, nan]),
        ("1 / x > 0", [1, 0, nan, nan]),
        ("log(x)", [np.log(2), nan, nan, nan]),
        ("x^0", [1, 1, 1, nan]),
        ("x != 2", [0, 1, 1, nan]),
        ("x > 0 and `a b` < 4", [1, 0, 0, 0]),
        ("x > 0 or `a b` == 4", [1, 0, 0, 1]),
        ("not x > 0 & `a b` > 2", [0, 0, 1, nan]),
        ("g = 'North'", [1, 0, nan, 1]),
        ('g not in ["south"]', [1, 0, nan, 1]),
        ("x %in% c(-1, 2)", [1, 1, 0, nan]),
        ("ifelse(is_blank(x), 9, max(x, 1))", [2, 1, 1, 9]),
        ("round(`a b` / 2) + round(1.005, 2)", [2.01, 2.01, 3.01, 3.01]),
        ("year(d) + month(d) / 100 + weekday(d) / 1000", [2024.024, 1969.123, nan, 2000.016]),
        ('d - "2000-01-01"', [8825, -10958, nan, 0]),
    ],
)
def test_values(typed, expected):
    assert value(typed) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("typed", "at", "words"),
    [
        ("x + xx", 4, "did you mean “x”"),
        ("a b > 1", 2, "backticks"),
        ('g == "nort"', 5, "did you mean “north”"),
        ("g == north", 5, "goes in quotes"),
        ("x + g", 4, "needs numbers"),
        ("g < 'north'", 0, "needs numbers"),
        ("lg(x)", 0, "did you mean “log”"),
        ("1 < x < 3", 6, "and"),
        ("(x + 1", 6, "“)” is missing"),
        ("x +", 3, "missing"),
        ('g == "north', 5, "never closed"),
        ('d > "1/2/2020"', 4, "2024-12-31"),
        ("__import__('os')", 0, "no function"),
        ("x.__class__", 0, "no column"),
        ("min(x)", 0, "takes 2"),
    ],
)
def test_an_error_points_at_its_place(typed, at, words):
    with pytest.raises(ExpressionError) as refusal:
        value(typed)
    assert refusal.value.at == at and words in str(refusal.value)


@pytest.mark.parametrize("typed", ["(" * 500 + "x" + ")" * 500, "-" * 500 + "x", "x" + "+x" * 500, "x" + " " * 10**6])
def test_what_is_too_long_or_deep_is_refused(typed):
    with pytest.raises(LimitError):
        parse(typed)


LEAVES = st.one_of(
    st.builds(Number, st.floats(allow_nan=False, allow_infinity=False)),
    st.builds(Text, st.text(max_size=4)),
    st.builds(Name, st.text(max_size=4) | st.sampled_from(["and", "x", "c"])),
)
OPERATORS = st.sampled_from(["+", "-", "*", "/", "^", "and", "or", "max", *COMPARISONS])
TREES = st.recursive(
    LEAVES,
    lambda trees: st.one_of(
        st.builds(Call, OPERATORS, st.tuples(trees, trees)),
        st.builds(Call, st.just("not"), st.tuples(trees)),
        st.builds(Call, st.just("negative"), st.tuples(trees.filter(lambda each: not isinstance(each, Number)))),
        st.builds(Call, st.just("in"), st.tuples(trees, st.just(Number(-1.0)), st.just(Text("a")))),
    ),
    max_leaves=8,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(TREES)
def test_a_written_tree_parses_back(tree):
    assert parse(written(tree)) == tree


PIECES = [
    *[
        "x",
        "g",
        "d",
        "1",
        "1e999",
        ".",
        "`a",
        "b`",
        "`",
        '"',
        "'",
        "'north'",
        "(",
        ")",
        "[",
        "]",
        ",",
        "+",
        "-",
        "*",
        "/",
        "^",
        "<",
        "==",
        "in",
        "not",
        "and",
        "ifelse(",
        "min(",
        "year(",
        "٣",
        "\\",
    ],
    " ",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=12))
def test_any_text_gives_a_value_for_each_row_or_a_refusal(typed):
    try:
        assert len(value(typed)) == len(FRAME)
    except MlrError as refusal:
        assert str(refusal).endswith((".", "?"))
