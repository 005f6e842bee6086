"""A row of leverage 1 can be recovered from a model's numbers, so no shareable file has one by default."""

import json

import numpy as np
import pytest

import mlr_core as mlr
from mlr_core.base.errors import DisclosureError
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.rare_levels import merged, rare_levels_note
from tests.tables import mixed


def table():
    data = mixed(60)
    only = data.index == 6
    return data.assign(g=data.g.mask(only, "solo"), coded=np.where(only, 2, 1), twin=data.a + only)


LONE = {
    "a level": {"formula": "y ~ a + g"},
    "a flag of 1 and 2": {"formula": "y ~ a + coded"},
    "a flag under weights": {"formula": "y ~ a + coded", "weights": "w"},
    "two columns that differ in one row": {"formula": "y ~ a + twin"},
    "without an intercept": {"formula": "y ~ a + coded - 1"},
}


@pytest.mark.parametrize("options", LONE.values(), ids=LONE)
def test_it_is_refused_until_accepted(options, tmp_path):
    model, path = mlr.Study(table(), **options).model, tmp_path / "model.json"
    with pytest.raises(DisclosureError, match="Row 7 could be recovered"):
        mlr.save_model(model, path)
    assert not path.exists() and rare_levels_note(model)
    mlr.save_model(model, path, allow_rare_rows=True)
    with pytest.raises(DisclosureError):
        model_bytes(mlr.load_model(path))


def test_terms_that_are_off_count_only_where_the_file_holds_them():
    model = mlr.Study(table(), formula="y ~ a + coded").fit(["a"])
    assert mlr.load_model(model_bytes(model)).terms == ["a"]
    with pytest.raises(DisclosureError, match="coded"):
        model_bytes(model, all_candidates=True)


def test_pooling_lifts_the_refusal():
    study = mlr.Study(table(), formula="y ~ a + g")
    assert b"solo" in model_bytes(study.with_recipe(merged(study.model)).model)


def test_it_is_found_block_by_block(tmp_path):
    for part in range(2):
        table()[part * 30 :][:30].to_csv(tmp_path / f"{part}.csv", index=False)
    with pytest.raises(DisclosureError, match="Row 7"):
        model_bytes(mlr.Study(mlr.FileBlocks(tmp_path), formula="y ~ a + coded").model)


def with_rare_rows(count):
    data = mixed(60)
    rare = data.index.isin([6, 40, 50][:count])
    levels = {"g": data.g.mask(rare, "twins"), "first": data.g.mask(rare, "A")}
    return data.assign(**levels, coded=np.where(rare, 2, 1), firm=data.index % 5)


PAIRS = {
    "a level": {"formula": "y ~ a + g"},
    "the reference level": {"formula": "y ~ a + first"},
    "a flag": {"formula": "y ~ a + coded"},
    "a condition": {"formula": "y ~ a + I(coded > 1)"},
    "a flag under weights": {"formula": "y ~ a + coded", "weights": "w"},
    "without an intercept": {"formula": "y ~ a + coded - 1"},
}


@pytest.mark.parametrize("options", PAIRS.values(), ids=PAIRS)
def test_two_rows_that_decide_a_term_are_refused_and_three_are_not(options):
    model = mlr.Study(with_rare_rows(2), **options).model
    with pytest.raises(DisclosureError, match="Rows 7 and 41 could be recovered"):
        model_bytes(model)
    with pytest.raises(DisclosureError):
        mlr.Report(model).files("table.md")
    with pytest.raises(DisclosureError):
        model_bytes(mlr.load_model(model_bytes(model, allow_rare_rows=True)))
    assert model_bytes(mlr.load_model(model_bytes(mlr.Study(with_rare_rows(3), **options).model)))


def test_a_pair_is_found_across_blocks_and_beside_absorbed_effects(tmp_path):
    for part in range(2):
        with_rare_rows(2)[part * 30 :][:30].to_csv(tmp_path / f"{part}.csv", index=False)
    with pytest.raises(DisclosureError, match="Rows 7 and 41"):
        model_bytes(mlr.Study(mlr.FileBlocks(tmp_path), formula="y ~ a + coded").model)
    with pytest.raises(DisclosureError, match="“g” is “twins”"):
        model_bytes(mlr.Study(with_rare_rows(2), formula="y ~ a + g | firm").model)


@pytest.mark.parametrize("formula", ["y ~ a + g", "y ~ a + I(coded > 1)"])
def test_a_pair_in_a_file_that_does_not_say_so_is_found(formula):
    content = json.loads(model_bytes(mlr.Study(with_rare_rows(2), formula=formula).model, allow_rare_rows=True))
    with pytest.raises(DisclosureError, match="whoever knows the other"):
        model_bytes(mlr.load_model(json.dumps(content | {"holds_a_row": False}).encode()))
