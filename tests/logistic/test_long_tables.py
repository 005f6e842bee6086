"""Long tables: a sample guides the steps, and the fit is still that of plain Newton steps over all the rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from mlr_core import Study
from mlr_core.model.fitting import logistic, passes

ROWS = 170_000


def table(kind):
    random = np.random.default_rng(1)
    x, z, u = random.normal(size=(3, ROWS))
    shares = {"a rare level": 2e-4, "an uncommon level": 2e-3}.get(kind, 0.1)
    group = random.choice(3, ROWS, p=[0.6, 0.4 - shares, shares])
    log_odds = {"rare events": -8}.get(kind, -1) + {"a strong effect": 12}.get(kind, 1) * x + 0.3 * z + (group == 2)
    y = (random.random(ROWS) < expit(log_odds)) & ((group != 2) | (kind != "a level without events"))
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "u": np.exp(2 * u) if kind == "a long tail" else u,
            "group": pd.Categorical.from_codes(group, list("abc")),
            "w": np.exp(random.normal(size=ROWS)),
            "y": 1 * y,
        }
    )


def fits(frame, **options):
    study = Study(frame, formula="y ~ x + z + u + group", **options)
    return [study.model, *(study.with_recipe(study.switched(name, False)).model for name in ("x", "u"))]


KINDS = ["weights", "a rare level", "an uncommon level", "a level without events"]


@pytest.mark.parametrize("kind", [*KINDS, "rare events", "a strong effect", "a long tail"])
def test_a_guided_fit_is_the_plain_one(kind, monkeypatch):
    frame, options = table(kind), {"weights": "w"} if kind == "weights" else {}
    guided = fits(frame, **options)
    monkeypatch.setattr(logistic, "_ROWS_PER_GUIDING_ROW", np.inf)
    for model, plain in zip(guided, fits(frame, **options), strict=True):
        ours, exact = model.coefficients, plain.coefficients
        assert ((ours.estimate - exact.estimate).abs() / exact.se).max() < 1e-5
        np.testing.assert_allclose(ours.se, exact.se, rtol=1e-5)
        assert model.fit.deviance == pytest.approx(plain.fit.deviance, rel=1e-10)
        assert model.separation == plain.separation


def test_a_fit_and_each_switch_take_at_most_two_passes(monkeypatch):
    made = []
    rows_in_use = passes.rows_in_use

    class Counted:
        def __init__(self, *arguments):
            self.rows = rows_in_use(*arguments)
            made.append(0)

        def total(self, work, merge):
            made[-1] += 1
            return self.rows.total(work, merge)

    monkeypatch.setattr(passes, "rows_in_use", Counted)
    fits(table("plain"))
    assert len(made) == 3
    assert max(made) <= 2


@pytest.mark.slow
def test_a_dask_frame_gives_the_same_fit():
    dask_frames = pytest.importorskip("dask.dataframe")
    frame = table("a level without events").astype({"group": str})
    in_parts, whole = (
        Study(rows, formula="y ~ x + z + group", se="hc1").model
        for rows in (dask_frames.from_pandas(frame, npartitions=3), frame)
    )
    np.testing.assert_allclose(in_parts.coefficients.se, whole.coefficients.se, rtol=1e-5)
    assert in_parts.separation == whole.separation
