"""Only `fitting` and the searches' own algebra see the least-squares working, so that a new family changes little."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FITTING = ROOT / "mlr_core" / "model" / "fitting"
SEARCH_ALGEBRA = {
    "mlr_core/analysis/selection/entering.py",  # tests every term that is off by one update of the model's factor
    "mlr_core/analysis/selection/lasso.py",  # factors each fold under the shift of the whole
    "mlr_core/analysis/selection/problem.py",  # scales the factor that the other searches update
}
ATTRIBUTES = {"solution", "fitter", "_solution"}
CLASSES = {"Solution", "Reached", "Solver", "Fitter"}


def reaches(source):
    """Each place where some code reads or names the working, as (line, name)."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            names = {node.attr} & (ATTRIBUTES | CLASSES)
        elif isinstance(node, ast.ImportFrom):
            names = {each.name for each in node.names} & {*CLASSES, "*"}
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("getattr", "attrgetter")):
            names = {each.value for each in node.args if isinstance(each, ast.Constant)} & ATTRIBUTES
        else:
            continue
        found += [(node.lineno, name) for name in sorted(names)]
    return found


@pytest.fixture(scope="module")
def reaching():
    paths = [path for folder in ("mlr_core", "mlr_app", "pages") for path in (ROOT / folder).rglob("*.py")]
    outside = {path.relative_to(ROOT).as_posix(): path for path in paths if FITTING not in path.parents}
    found = {name: reaches(path.read_text(encoding="utf-8")) for name, path in outside.items()}
    return {name: places for name, places in found.items() if places}


def test_nothing_else_touches_the_working(reaching):
    assert {name: places for name, places in reaching.items() if name not in SEARCH_ALGEBRA} == {}


def test_every_exception_is_still_needed(reaching):
    assert SEARCH_ALGEBRA - set(reaching) == set()


@pytest.mark.parametrize(
    "code",
    [
        "model.solution.r",
        "terms = study.fitter.candidates",
        "f'{fit.solution.rss}'",
        "fit.column_space._solution",
        "getattr(model, 'solution')",
        "operator.attrgetter('fitter')",
        "from mlr_core.model.fitting.solver import NO_TARGET, Solver",
        "def later():\n    from mlr_core.model.fitting.solution import Solution as Answer",
        "from mlr_core.model.fitting.fitter import *",
        "from mlr_core.model.fitting import gradient\ngradient.Reached",
    ],
)
def test_the_scan_catches(code):
    assert reaches(code)


def test_the_scan_leaves_prose_and_other_names_alone():
    assert reaches("from mlr_core.model.fitting.solution import Alias\nrecipe.modelling.solver  # model.solution") == []
