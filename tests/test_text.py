import doctest

import pytest

from mlr_core.base import text


def test_the_examples_hold():
    outcome = doctest.testmod(text)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (text.number(float("nan")), "–"),
        (text.number(1234567.8), "1,234,568"),
        (text.number(0.99996), "1"),
        (text.number(-3e20), "−3 × 10²⁰"),
        (text.fixed(-0.0001), "0.000"),
        (text.fixed(0.25, 1, signed=True), "+0.2"),
        (text.p_value(1e-32), "< 0.001"),
        (text.p_statement(0.6021), "p = 0.602"),
        (text.listing(range(5), most=2), "0, 1 and 3 more"),
        (text.for_plotly("<b>5%</b>"), "&lt;b&gt;5&#37;&lt;/b&gt;"),
        (text.for_markdown("*a* ![](x)"), r"\*a\* \!\[\]\(x\)"),
        (text.for_terminal("a\x1b[2Jb"), "a [2Jb"),
    ],
)
def test_formats(shown, expected):
    assert shown == expected
