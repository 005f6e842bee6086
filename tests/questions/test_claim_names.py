"""A claim that names no coefficient of the model says so, and no refusal's text reaches a document."""

import pytest

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError
from mlr_core.exports.items import Question
from mlr_core.questions.claims import wald_test
from tests.exports.kinds_of_model import frame


def model():
    data = frame().rename(columns={"z": "R&D Spend", "w": "cost-per-unit"})
    return mlr.Study(data, formula="y ~ log(x) * h + `R&D Spend` + `cost-per-unit` + g").model


@pytest.mark.parametrize(
    ("claim", "unknown", "nearest"),
    [
        ("R&D Spnd = 0", "R&D Spnd", "R&D Spend"),
        ("`R&D Spnd` = 0", "R&D Spnd", "R&D Spend"),
        ("g[south] = g[wset]", "g[wset]", "g[west]"),
        ("2 * (cost-per-unit + g[south-east]) = log(2)", "g[south-east]", "g[south]"),
        ("R&D Spend = 1e-3 and log(x):h[no] = 0", "log(x):h[no]", "log(x):h[yes]"),
        ("log(xx) = 1", "log(xx)", "log(x)"),
        ("Intercep = 0", "Intercep", "Intercept"),
    ],
)
def test_an_unknown_name_is_refused_with_the_nearest(claim, unknown, nearest):
    with pytest.raises(ChoiceError) as refusal:
        wald_test(model(), [claim])
    assert str(refusal.value) == f"There is no coefficient “{unknown}”; did you mean “{nearest}”?"


def test_a_slip_of_grammar_is_not_taken_for_a_name():
    with pytest.raises(ChoiceError, match="is missing"):
        wald_test(model(), ["(g[south] + R&D Spend = 0"])


@pytest.mark.parametrize("style", ["full", "apa"])
def test_a_document_holds_no_refusal(style):
    questions = [Question(kind="test", about="g[east] = 0"), Question(kind="test", about="g[west] = = 0")]
    written = mlr.Report(model(), style=style, questions=questions).files("report.md")["report.md"].decode()
    assert "did you mean" not in written and "▸" not in written
    assert "cannot answer" in written
