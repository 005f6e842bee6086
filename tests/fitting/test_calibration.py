"""The interval for one case, where the classical one does not hold."""

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.base.errors import DataError

ERRORS = {
    "a cone": lambda x, g, random: x * random.normal(size=len(x)),
    "a long tail": lambda x, g, random: 3 * random.lognormal(size=len(x)),
    "a bend": lambda x, g, random: (x - 5) ** 2 + random.normal(size=len(x)),
    "normal": lambda x, g, random: random.normal(size=len(x)),
}


def sample(kind, rows, seed):
    random = np.random.default_rng(seed)
    x, g = random.uniform(1, 9, rows), random.choice(["a", "b", "c"], rows)
    return pd.DataFrame({"x": x, "g": g, "y": 100 + 10 * x + 2 * (g == "b") + ERRORS[kind](x, g, random)})


def covered(model, new, confidence=0.95):
    found = model.predict(new, confidence)
    assert ((found.low <= found.predicted) & (found.predicted <= found.high)).all()
    return new.y.between(found.low, found.high)


@pytest.mark.parametrize("kind", ["a cone", "a long tail", "a bend"])
def test_it_holds_overall_and_in_every_fifth(kind):
    new = sample(kind, 5000, 99)
    models = [mlr.Study(sample(kind, 600, seed), "y").model for seed in range(6)]
    inside = sum(covered(model, new) for model in models) / len(models)
    assert {model.interval for model in models} == {"calibrated"}
    assert 0.935 < inside.mean() < 0.985 and inside.groupby(pd.qcut(new.x, 5)).mean().min() > 0.91


def test_any_level_comes_from_the_one_table():
    model, new = mlr.Study(sample("a cone", 3000, 0), "y").model, sample("a cone", 5000, 1)
    for level in (0.5, 0.8, 0.99, 0.99999):
        assert covered(model, new, level).mean() == pytest.approx(level, abs=0.03)


def test_groups_alone_do_not_narrow_it():
    """Within a group, the leave-one-out fit is a function of the row's own error."""
    data = [sample("a long tail", rows, rows).assign(y=lambda d: d.y - 10 * d.x) for rows in (900, 5000)]
    assert covered(mlr.Study(data[0], formula="y ~ g").model, data[1]).mean() > 0.93


@pytest.mark.parametrize(
    ("kind", "rows", "asked", "given"),
    [
        ("normal", 600, "auto", "classical"),
        ("a cone", 149, "auto", "classical"),
        ("a cone", 150, "auto", "calibrated"),
        ("a cone", 600, "classical", "classical"),
        ("normal", 60, "calibrated", "calibrated"),
    ],
)
def test_which_interval_is_given_and_said(kind, rows, asked, given):
    data = sample(kind, rows, 0)
    found = mlr.Study(data, "y", interval=asked).model.predict(data)
    assert found.attrs["interval"] == given and given in found.attrs["notes"][0]


def test_too_few_rows_to_calibrate_are_refused():
    data = sample("normal", 20, 0)
    with pytest.raises(DataError, match="40 rows"):
        mlr.Study(data, "y", interval="calibrated").model.predict(data)


def test_robust_errors_change_only_the_interval_for_the_mean():
    data = sample("a cone", 100, 0)
    plain, robust = (mlr.Study(data, "y", se=se).model.predict(data) for se in ("classical", "hc3"))
    assert np.allclose(plain[["low", "high"]], robust[["low", "high"]]) and not np.allclose(
        plain.mean_low, robust.mean_low
    )
