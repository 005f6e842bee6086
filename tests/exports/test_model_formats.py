"""Files of every released format open, and the present format changes only on purpose."""

import json
from pathlib import Path

import pytest

import mlr_core as mlr
from mlr_core.base.errors import DisclosureError, ModelFileError
from mlr_core.exports.model_file import model_bytes, writer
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


def test_format_2_keeps_its_count_of_nested_effects():
    old = mlr.load_model(HERE / "format-2-nested.json")
    again = mlr.load_model(model_bytes(old))
    assert old.df_residual == again.df_residual == 27
    assert again.coefficients.se["x"] == pytest.approx(old.coefficients.se["x"])


def test_a_file_that_would_not_open_is_not_written(tmp_path, monkeypatch):
    model, path = mlr.load_model(HERE / "format-2-nested.json"), tmp_path / "model.json"
    path.write_text("the earlier file")
    monkeypatch.setattr(writer.storing, "file_fields", lambda design: {"absorbed": None})
    with pytest.raises(ModelFileError, match=r"not saved.*absorbed effects"):
        mlr.save_model(model, path)
    assert path.read_text() == "the earlier file"


def test_format_2_opens_where_clustering_made_a_term_of_an_absorbed_number():
    old = mlr.load_model(HERE / "format-2-absorbed-term.json")
    assert old.terms == ["x"] and old.predict({"x": 1, "firm": 3}).predicted[0] == pytest.approx(3.72377780933296)
