"""Files of every released format open, and the present format changes only on purpose."""

import json
from pathlib import Path

import pytest

import mlr_core as mlr
from mlr_core.errors import DisclosureError
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.model_file.schema import FORMAT, ModelFile

HERE = Path(__file__).parent


def bare(schema):
    """Without the words, which are no part of the format."""
    if isinstance(schema, dict):
        return {key: bare(value) for key, value in schema.items() if not isinstance(value, str) or key not in WORDS}
    return [bare(each) for each in schema] if isinstance(schema, list) else schema


WORDS = ("title", "description")


def test_the_format_is_the_pinned_one():
    """If this fails, a field of the file or of the Recipe changed: see docs/model-file.md before pinning it anew."""
    assert bare(ModelFile.model_json_schema()) == json.loads((HERE / f"format-{FORMAT}.schema.json").read_text())


def test_format_1_keeps_its_classical_interval_and_saves_as_the_present_format():
    old = mlr.load_model(HERE / "format-1.json")
    content = json.loads(model_bytes(old, allow_rare_rows=True))
    assert (old.interval, content["format"], content["interval"]) == ("classical", FORMAT, "classical")


def test_format_1_learns_what_rests_on_one_row():
    old = mlr.load_model(HERE / "format-1-lone-row.json")
    assert list(old.withheld) == ["g[solo]"] and 0 < old.coefficients.p["x"] < 1
    with pytest.raises(DisclosureError):
        model_bytes(old)
