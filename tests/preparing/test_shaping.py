"""Filters, computed columns and splines, from the recipe to predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.transforms import spline
from mlr_core.exports.model_file import model_bytes
from mlr_core.questions.inputs import Inputs
from tests.tables import mixed

SHAPE = {"compute": {"ratio": "a / c", "big": 'ifelse(ratio > 2, "yes", "no")'}, "where": 'g != "east" and w < 2.8'}
FORMULA = "log(y) ~ ns(ratio, 3) + big + center(b) * I(c >= 5)"


def by_hand(data):
    data = data.assign(ratio=data.a / data.c, late=(data.c >= 5) * 1).assign(
        big=lambda d: np.where(d.ratio > 2, "yes", "no")
    )
    return data[(data.g != "east") & (data.w < 2.8)]


def test_compute_then_filter_then_all_that_is_learned():
    ours = mlr.Study(mixed(), formula=FORMULA, **SHAPE)
    theirs = mlr.Study(by_hand(mixed()), formula=FORMULA.replace("I(c >= 5)", "late"))
    assert ours.model.estimates == pytest.approx(theirs.model.estimates)
    assert set(ours.prepared.ledger.reason) == {"", 'does not meet the filter g != "east" and w < 2.8'}
    assert mlr.cross_validate(ours).rmse == pytest.approx(mlr.cross_validate(theirs).rmse)
    assert "the knots of curves" in ours.prepared.learned


def test_block_by_block_is_the_same(tmp_path):
    for part in range(3):
        mixed()[part * 40 :][:40].to_csv(tmp_path / f"{part}.csv", index=False)
    streamed, whole = (mlr.Study(data, formula=FORMULA, **SHAPE).model for data in (mlr.FileBlocks(tmp_path), mixed()))
    assert streamed.estimates == pytest.approx(whole.estimates)


def test_a_saved_model_asks_for_raw_inputs_and_flags_what_fails_the_filter():
    model = mlr.Study(mixed(), formula=FORMULA, **SHAPE).model
    opened, rows = mlr.load_model(model_bytes(model)), by_hand(mixed())[:3]
    assert {each.column for each in opened.own_design.inputs} == {"a", "b", "c"}
    found = opened.predict(rows[["a", "b", "c"]])
    assert np.log(found.predicted.to_numpy()) == pytest.approx(model.rows.fitted[:3]) and set(found.status) == {"ok"}
    odd = opened.predict(rows[["a", "b", "c"]].assign(g=[" East", "north", None], c=[rows.c.iloc[0], 0, None]))
    assert "this is not one" in odd.status.iloc[0] and "“ratio” does not exist" in odd.status.iloc[1]
    assert "“c” is blank, and “ratio” needs it" in odd.status.iloc[2]
    grid = Inputs.of(opened)
    assert grid.mean({name: rows[name].to_numpy() for name in grid}).estimate == pytest.approx(model.rows.fitted[:3])


def test_a_category_of_codes_can_be_compared_and_computed_with():
    data = mixed().assign(zip=lambda d: (98100 + d.firm % 4).astype(str).astype("category"))
    study = mlr.Study(data, formula="y ~ a + I(zip - 98100)", where="zip > 98100 and zip != 98103")
    assert study.model.n == (data.firm % 4).isin([1, 2]).sum()
    assert mlr.load_model(model_bytes(study.model)).predict({"a": 10, "zip": 98102}).status[0] == "ok"


def test_the_test_share_is_of_the_rows_that_meet_the_filter():
    counts = mlr.Study(mixed(), "y", where='g == "east"', test_size=0.25).prepared.counts
    assert (counts.used, counts.test) == (30, 10)


def test_what_is_made_from_the_target_cannot_explain_it():
    compute = {"rate": "y / a", "twice": "2 * rate"}
    assert not {"rate", "twice"} & set(mlr.Study(mixed(), "y", compute=compute).terms)
    for formula in ("y ~ twice", "y ~ I(y > 50)"):
        with pytest.raises(ChoiceError, match="computed from the target"):
            mlr.Study(mixed(), formula=formula, compute=compute).fit()
    notes = mlr.Study(mixed(), "y", compute=compute, where="twice > 10").notes()
    assert any(note.code == "filter_on_target" for note in notes)


def test_other_computed_columns_replace_the_earlier_ones():
    study = mlr.Study(mixed(), formula="y ~ z", compute={"z": "a"})
    other = study.with_recipe(study.recipe.with_preparing(compute=[{"name": "z", "expression": "2 * a"}]))
    assert other.model.estimates[1] == pytest.approx(study.model.estimates[1] / 2)
    assert other.source.digest == study.source.digest == mlr.Table.from_frame(mixed()).digest


@pytest.mark.parametrize(
    "formula",
    [FORMULA, "I(y / w) ~ log(a / c) + C(firm) + I(log(b)^2) + log(b) - 1", "y ~ `a` * ns(log(b + 1), 2) + abs(c - 5)"],
)
def test_a_model_s_formula_gives_the_model(formula):
    study = mlr.Study(mixed(), formula=formula, **SHAPE)
    again = mlr.Study(mixed(), formula=study.model.formula, **SHAPE).model
    assert again.terms == study.model.terms and again.estimates == pytest.approx(study.model.estimates)
    assert mlr.Study(mixed(), "y", terms=again.terms[:2], **SHAPE).terms[0] == again.terms[0]


@pytest.mark.parametrize("knots", [(0.0, 1.0), (-3.0, 0.5, 9.0), (1.0, 1.1, 4.0, 4.5, 100.0)])
def test_the_basis_is_the_natural_spline_and_straight_beyond(knots):
    curve = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    x = np.linspace(knots[0] - 5, knots[-1] + 5, 300)
    inside = x.clip(knots[0], knots[-1])
    assert pytest.approx(curve(inside) + curve(inside, 1) * (x - inside)[:, None], abs=1e-9) == spline.basis(x, knots).T


def test_tied_knots_collapse_and_a_curve_stays_one_switch():
    data = pd.DataFrame({"x": [0] * 30 + list(range(1, 11)), "y": np.random.default_rng(0).normal(size=40)})
    study = mlr.Study(data, formula="y ~ ns(x, 4)", each_dummy=True)
    assert study.terms == ["ns(x, 4)"] and study.model.term_tests.df.tolist() == [2]
