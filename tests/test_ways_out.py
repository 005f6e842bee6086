"""A refusal carries its way out as a value, and each face words it for itself."""

import ast
import copy
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_app.cli.refusals import as_options, worded
from mlr_core.base import errors
from mlr_core.base.errors import as_keywords

ROOT = Path(__file__).resolve().parents[1]
OPTION = re.compile(r"(?<![\w^-])--[a-z]{2}")
UNSETTLED_CELLS = {
    "dates": [f"{1 + n % 12:02}/{1 + n * 5 % 11:02}/2024" for n in range(30)],
    "units": [f"{n} {'kg' if n % 2 else 'lb'}" for n in range(1, 31)],
    "codes": [999 if n % 9 == 0 else 20 + n * 7 % 23 for n in range(30)],
}


def trees(*folders):
    for folder in folders:
        for path in sorted((ROOT / folder).rglob("*.py")):
            yield path.relative_to(ROOT), ast.parse(path.read_text(encoding="utf-8"))


def test_no_text_in_the_library_spells_an_option():
    spelled = []
    for path, tree in trees("mlr_core"):
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]
        spelled += [f"{path}:{node.lineno}" for node in texts if OPTION.search(str(node.value))]
    assert spelled == []


def is_text_of(node, name):
    """Whether the node is `str(name)` or `{name}` in an f-string."""
    if isinstance(node, ast.FormattedValue):
        return ast.unparse(node.value) == name
    return isinstance(node, ast.Call) and ast.unparse(node) == f"str({name})"


def test_no_note_page_or_command_quotes_the_wording_for_python():
    refusals = {name for name in vars(errors) if name.endswith("Error")} | {"OverridableError", "ExpressionError"}
    quoted = []
    for path, tree in trees("mlr_core", "mlr_app", "pages"):
        for handler in ast.walk(tree):
            if not (isinstance(handler, ast.ExceptHandler) and handler.name):
                continue
            if refusals & set(re.findall(r"\w+", ast.unparse(handler.type))):
                quoted += [f"{path}:{node.lineno}" for node in ast.walk(handler) if is_text_of(node, handler.name)]
    assert quoted == []


def test_each_face_names_its_own_way_out():
    frame = pd.DataFrame({"x": [1, 2, 4, 7, 9], "y": [2, 1, 5, 6, 11]})
    with pytest.raises(mlr.MlrError) as raised:
        mlr.Study(frame, "y", se="cluster").fit()
    refusal = copy.copy(raised.value)  # rebuilt from its parts, as when it comes back from a Dask worker
    assert refusal.sentence.endswith("choose one.")
    assert str(refusal).endswith("choose one (cluster=...).")
    assert worded(refusal).endswith("choose one (--cluster).")


@pytest.mark.parametrize("kind", UNSETTLED_CELLS)
def test_every_answer_works_as_each_face_spells_it(kind, tmp_path, capsys):
    path = tmp_path / "data.csv"
    pd.DataFrame({"my x": UNSETTLED_CELLS[kind], "y": range(30)}).to_csv(path, index=False)
    (question,) = mlr.read(path).questions
    refusal = question.refusal()
    assert len(refusal.ways_out) >= 2 and refusal.sentence == question.text
    assert not OPTION.search(str(refusal))
    for way_out in refusal.ways_out:
        assert as_keywords(way_out) in str(refusal) and as_options(way_out) in worded(refusal)
        call = ast.parse(f"read({as_keywords(way_out)})", mode="eval").body
        assert not mlr.read(path, **{each.arg: ast.literal_eval(each.value) for each in call.keywords}).questions
        assert main(["inspect", str(path), "--json", *shlex.split(as_options(way_out))]) == 0
        assert '"answers"' not in capsys.readouterr().out
