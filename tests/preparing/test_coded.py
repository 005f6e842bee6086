"""Sums by code give what the dummies give."""

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.data.preparing import Encoder, plan
from mlr_core.data.preparing.coded import Norm
from tests.tables import mixed


def table(rows=600, seed=0):
    return mixed(rows, seed).assign(
        firm=lambda d: "f" + (d.firm % 9).astype(str), shop=lambda d: "s" + (d.index % 7).astype(str)
    )


@pytest.mark.parametrize("terms", ["a * firm + shop", "firm * shop - 1", "firm - 1"])
def test_every_product_is_that_of_the_matrix(terms):
    model, random = mlr.Study(table(), formula=f"y ~ {terms}").model, np.random.default_rng(0)
    encoder = Encoder(model.design, model.rows.block, model.columns)
    coded, x, k = (
        encoder.coded(shift=model.solution.shift),
        encoder.matrix(shift=model.solution.shift),
        len(model.columns),
    )
    root, vectors, weights = random.normal(size=(k, k)), random.normal(size=(len(x), 3)), random.uniform(size=len(x))
    assert coded.codes and np.allclose(coded.times(root), x @ root) and np.allclose(coded.cross(vectors), x.T @ vectors)
    assert np.allclose(coded.gram(weights), x.T * weights @ x) and np.allclose(coded.gram(), x.T @ x)
    assert np.allclose(coded.squares(Norm(coded.layout, root)), np.square(x @ root).sum(axis=1))


@pytest.mark.parametrize("options", [{}, {"se": "hc3", "weights": "w"}])
def test_a_model_is_the_same_with_its_dummies_built(options, monkeypatch):
    def figures():
        model = mlr.Study(table(3000), formula="y ~ a + b + firm * shop + g", **options).model
        new = table(20, 1).assign(firm=lambda d: d.firm.mask(d.index == 0, "unseen"))
        tests = pd.DataFrame({key: [test.statistic] for key, test in model.report_card.tests.items()})
        return model.coefficients, model.predict(new), tests, model.rows.encoder.layout.groups

    *coded, groups = figures()
    monkeypatch.setattr(plan, "_FEWEST_IN_GROUP", 10**6)
    *built, none = figures()
    assert len(groups) == 3 and not none and np.isnan(coded[1].predicted[0])
    for ours, theirs in zip(coded, built, strict=True):
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-7)
