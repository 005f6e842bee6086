"""Only fitting, preparing and the table of capabilities know how absorbed effects work.

Elsewhere, a few files name the user's choice to absorb a column, and no other file mentions it at all.
"""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
HOMES = ("mlr_core/model/fitting/", "mlr_core/data/preparing/", "mlr_core/data/capabilities.py")
SCHEMA = "mlr_core/exports/model_file/schema.py"
NAME_THE_CHOICE = {
    "mlr_core/choices/recipe/preparing.py": "the Recipe's field",
    "mlr_core/choices/recipe/shaping.py": "the edit that sets the field",
    "mlr_core/choices/recipe/editing.py": "edits that keep the field in step with the columns",
    "mlr_core/analysis/study.py": "the option in Python",
    "mlr_core/analysis/study_setup.py": "the option in Python",
    "mlr_core/notebook/models.py": "the words for a column's role",
    "mlr_app/cli/fit_options.py": "the option of the command",
    "mlr_core/project/building.py": "the | of a formula typed in the app",
    "mlr_core/project/term_edits.py": "the menu items",
    "mlr_app/views/preprocess/column_card.py": "the switch on a column's card",
    "mlr_app/components/event.py": "the switch to a line, which the choice takes away",
    "mlr_core/exports/scripts/fixed_effects.py": "the calls of fixest and pyfixest",
    "mlr_core/exports/scripts/table.py": "the columns that those calls read",
    "mlr_core/exports/scripts/python.py": "the choice of library",
    "mlr_core/exports/scripts/r.py": "the choice of package",
    "mlr_core/model/checks/independence.py": "the advice to make the choice",
    "mlr_core/validation/remedies/offers.py": "the button that follows that advice",
}
MENTION = re.compile(r"absorb|within_r2|swallowed|fixed.effect", re.IGNORECASE)
FITTED_ATTRIBUTES = {"absorbed", "absorbed_df", "within_r2", "swallowed", "one_way"}


def leaks(path, source):
    """The numbers of the lines that know more of absorbed effects than this file may."""
    if path.startswith(HOMES) or path == SCHEMA:
        return []
    if path in NAME_THE_CHOICE:
        attributes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute))
        return [node.lineno for node in attributes if node.attr in FITTED_ATTRIBUTES]
    return [number for number, line in enumerate(source.splitlines(), 1) if MENTION.search(line)]


def test_no_other_file_knows_of_absorbed_effects():
    files = [file for folder in ("mlr_core", "mlr_app", "pages") for file in (ROOT / folder).rglob("*.py")]
    sources = {file.relative_to(ROOT).as_posix(): file.read_text(encoding="utf-8") for file in files}
    assert sources.keys() >= {SCHEMA, *NAME_THE_CHOICE}
    assert {path: lines for path, source in sources.items() if (lines := leaks(path, source))} == {}


@pytest.mark.parametrize("path", NAME_THE_CHOICE)
def test_each_listed_file_still_names_the_choice(path):
    assert MENTION.search((ROOT / path).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("mlr_core/questions/cases.py", "panel = fit.design.absorbed"),
        ("mlr_core/validation/suite.py", "panel = bool(recipe.preparing.absorb)"),
        ("pages/predict.py", "panel = not math.isnan(model.fit.within_r2)"),
        ("mlr_core/project/term_edits.py", "levels = study.design.absorbed.effects"),
    ],
)
def test_the_scan_finds_a_leak(path, source):
    assert leaks(path, source) == [1]
