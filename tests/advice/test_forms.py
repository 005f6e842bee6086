"""The search finds ratios, joined levels and floors, and writes them as terms that any model can have."""

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr


def batches(seed, rows=500):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "water": random.uniform(100, 250, rows),
            "cement": random.uniform(100, 500, rows),
            "heat": random.normal(size=rows),
            "plant": random.choice(list("ABCDEFGH"), rows),
            "cured": random.choice(["no", "yes"], rows),
            "noise": random.normal(size=rows),
        }
    )


def searched(truth):
    """Return the search's result, after checking that it predicts fresh rows about as well as the truth does."""
    table, fresh = batches(0), batches(1, 2000)
    study = mlr.Study(table.assign(y=truth(table)).drop(columns="noise"), "y")
    found = study.select("auto")
    assert np.sqrt(np.mean((found.model.predict(fresh).predicted - truth(fresh)) ** 2)) < 1.08
    assert study.with_recipe(found.recipe).select("auto").recipe == found.recipe
    assert study.with_recipe(found.recipe).suggest() == []
    assert all(found.effect(step + 1).lines.notna().all(axis=None) for step in range(len(found.steps)))
    return found


def test_a_ratio():
    found = searched(lambda data: 20 * data.heat - 30 * data.water / data.cement + data.noise)
    assert set(found.terms) == {"heat", "I(water / cement)"}
    assert "“y” moves with the ratio of “water” to “cement”" in [step.reason for step in found.steps]


def test_a_ratio_is_suggested():
    table = batches(0).eval("y = noise - 30 * water / cement").drop(columns="noise")
    best = mlr.Study(table, "y").suggest()[0]
    assert (best.label, best.term) == ("Add the ratio of “water” to “cement”", "I(water / cement)")


def test_levels_that_share_a_slope_are_joined():
    def truth(data):
        level = 2 * data.plant.map("ABCDEFGH".index)
        return level + data.heat * np.where(level < 5, 2, 1) + data.noise

    reasons = [step.reason for step in searched(truth).steps]
    assert "The effect of “heat” depends on “plant” being “A”, “B” or “C”" in reasons


def test_a_line_that_is_cut_off_at_zero():
    def truth(data):
        return (0.1 * data.cement - 0.3 * data.water + 10 * (data.cured == "yes") + 25 + data.noise).clip(lower=0)

    found = searched(truth)
    assert "“y” levels off at 0" in [step.reason for step in found.steps]
    slopes = found.model.coefficients.estimate
    assert [slopes["cement"], slopes["water"]] == pytest.approx([0.1, -0.3], rel=0.05)


def test_zeros_that_fall_at_random_make_no_floor():
    table = batches(2)
    y = (20 + 3 * table.heat + table.cement / 50 + table.pop("noise")) * (table.index % 5 > 0)
    assert "min(" not in mlr.Study(table.assign(y=y), "y").select("auto").model.formula
