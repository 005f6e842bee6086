"""A released project whose held-out p-values were seen once."""

from pathlib import Path

from mlr_core.project import OpenProject, load_project
from mlr_core.validation import confirm


def test_its_first_look_is_still_a_first_look_until_the_model_changes():
    study = OpenProject().at(load_project(Path(__file__).with_name("format-1-confirmed.mlr").read_bytes())).study
    assert study.recipe.modelling.confirmed
    assert not confirm(study).spoiled
    assert confirm(study.with_recipe(study.recipe.with_modelling(se="hc3"))).spoiled
