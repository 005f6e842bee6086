"""A chain of computed columns may be longer than Python's stack is deep."""

import pytest

import mlr_core as mlr
from mlr_core.choices.recipe.shaping import columns_behind
from mlr_core.exports.model_file import model_bytes
from tests.tables import mixed

LINKS = 400


def test_a_long_chain_predicts_saves_and_exports():
    compute = {"link0": "a", "link1": "a"} | {
        f"link{at}": f"(link{at - 1} + link{at - 2}) / 2" for at in range(2, LINKS)
    }
    last = f"link{LINKS - 1}"
    study = mlr.Study(mixed(60), formula=f"y ~ {last}", compute=compute)
    expected = mlr.Study(mixed(60), formula="y ~ a").model.predict({"a": 1.5}).predicted.item()
    for model in (study.model, mlr.load_model(model_bytes(study.model))):
        assert model.predict({"a": 1.5}).predicted.item() == pytest.approx(expected)
    assert last in mlr.Report(study.model).files("fit.R")["fit.R"].decode()
    assert columns_behind([last], study.recipe.preparing) == {*compute, "a"}
