"""Only a few places ask which family a model is of.

Other code takes its words from `Family.words` or from a writer that was chosen for it, and asks `capabilities` what a
family lacks.
"""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CHOOSE_A_WRITER = [
    ("mlr_core/model/printing/quantity.py", "a prediction"),
    ("mlr_core/questions/phrasing/__init__.py", "a change in a prediction"),
    ("mlr_core/explaining/sentences.py", "a coefficient in words"),
    ("mlr_core/explaining/outcomes.py", "where the model is wrong"),
    ("mlr_core/exports/report/family_parts.py", "the full report and the manager's page"),
    ("mlr_core/exports/report/paper_text.py", "the paper"),
    ("mlr_app/views/predict/results.py", "scored rows"),
]
CHOOSE_A_BLOCK = [
    ("mlr_core/model/printing/display.py", "the sentences of fit"),
    ("mlr_core/explaining/tables.py", "the table of fit"),
    ("mlr_core/explaining/classic.py", "statsmodels' summary"),
    ("mlr_core/explaining/decisions.py", "what a decision gains"),
    ("mlr_core/charts/checks.py", "the charts of a check"),
    ("mlr_core/charts/prediction.py", "the chart of errors by group"),
    ("mlr_core/comparing/validated_errors.py", "which models' errors compare"),
    ("mlr_core/exports/scripts/table.py", "the scripts"),
    ("mlr_core/validation/remedies/__init__.py", "the remedies for a curve"),
    ("mlr_app/components/event.py", "the switch between the families"),
    ("mlr_app/views/predict/errors.py", "the chart beside the errors"),
    ("mlr_app/views/selection/scores.py", "the figures above the terms"),
]
COMPUTE_DIFFERENTLY = [
    ("mlr_core/model/fitting/fitter.py", "the fit"),
    ("mlr_core/model/fitting/result.py", "whether terms add up in the target's units"),
    ("mlr_core/questions/accuracy.py", "the errors by group"),
    ("mlr_core/questions/chance.py", "the interval of a difference"),
    ("mlr_core/questions/change.py", "the scale that changes are ranked on"),
    ("mlr_core/questions/drivers/moves.py", "the interval of a change"),
    ("mlr_core/questions/goal_problem.py", "the size of a usual outcome"),
    ("mlr_core/questions/goal_seek.py", "the goals that can be asked for"),
    ("mlr_core/questions/slopes.py", "the probability at each slope"),
    ("mlr_core/analysis/out_of_sample.py", "the figures of the prediction error"),
    ("mlr_core/analysis/advice/auto.py", "the trial fit that finds separation"),
    ("mlr_core/analysis/advice/likelihood_fit.py", "the search's fit"),
    ("mlr_core/analysis/advice/nested_validation.py", "the kind of boosted trees"),
    ("mlr_core/analysis/advice/sample.py", "the bounds of the automatic model"),
    ("mlr_core/validation/remedies/offers.py", "the cost of dropping a term"),
    ("mlr_core/charts/checks.py", "the residual behind Cook's distance"),
    ("mlr_core/exports/equation/building.py", "the usual size of the linear predictor"),
]


def asks_for_the_family(node):
    """Whether this node reads `gives_probabilities`, or compares a family or its name with a particular one."""
    if isinstance(node, ast.Compare):
        left, right = ast.unparse(node.left), ast.unparse(node.comparators[0])
        return right in ("LINEAR", "LOGISTIC") or (left.endswith("family.name") and right in ("'linear'", "'logistic'"))
    return isinstance(node, ast.Attribute) and node.attr == "gives_probabilities"


def questions_in(source):
    return sum(map(asks_for_the_family, ast.walk(ast.parse(source))))


def test_only_the_listed_places_ask_for_the_family():
    files = [file for folder in ("mlr_core", "mlr_app", "pages") for file in (ROOT / folder).rglob("*.py")]
    sources = {file.relative_to(ROOT).as_posix(): file.read_text(encoding="utf-8") for file in files}
    found = {path: questions_in(source) for path, source in sources.items() if "family" in source}
    listed = Counter(path for path, _ in CHOOSE_A_WRITER + CHOOSE_A_BLOCK + COMPUTE_DIFFERENTLY)
    assert {path: count for path, count in found.items() if count} == dict(listed)


@pytest.mark.parametrize(
    "source",
    [
        "label = 'AUC' if model.family.gives_probabilities else 'R²'",
        "has_odds = study.family.name == 'logistic'",
        "is_line = fit.family is LINEAR",
    ],
)
def test_the_scan_finds_a_question(source):
    assert questions_in(source) == 1
