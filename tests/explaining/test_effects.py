import numpy as np
import pandas as pd
import pytest

from mlr_core import explaining
from mlr_core.base.errors import ChoiceError
from mlr_core.charts.explaining import coefficient_chart, effect_chart, shares_chart
from tests.exports.kinds_of_model import frame, model_of, study


def test_an_effect_is_the_models_prediction_for_typical_rows():
    model = study("log(y) ~ log(x) * h + I(z^2)", se="hc3").model
    table = explaining.effect(model, "x").table
    rows = pd.DataFrame({"x": table.value, "h": table.line, "z": model.design.input_of["z"].typical})
    assert set(table.line) == {"no", "yes"}
    np.testing.assert_allclose(table[["predicted", "low", "high"]], model.predict(rows).iloc[:, :3], rtol=1e-10)


def test_two_numbers_interact_through_three_lines():
    effect = explaining.effect(study("y ~ x * z").model, "x")
    z = frame().z
    assert list(map(float, effect.table.line.unique())) == [round(z.mean() + side * z.std()) for side in (-1, 0, 1)]


def test_a_pair_of_levels_that_never_met_is_not_drawn():
    table = explaining.effect(model_of("empty_cell"), "g").table
    assert len(table) == 5
    assert ("west", "yes") not in zip(table.value, table.line, strict=True)


def test_an_unknown_input_is_refused():
    with pytest.raises(ChoiceError, match="no input “w”"):
        explaining.effect(model_of("plain"), "w")


@pytest.mark.parametrize("kind", ["root", "dates", "cleaned", "awkward"])
def test_every_input_can_be_drawn_and_no_name_becomes_markup(kind):
    model = model_of(kind)
    shares = explaining.r2_shares(model)
    charts = [coefficient_chart(model, shares), coefficient_chart(model, shares, False), shares_chart(shares)]
    for name in explaining.effect_inputs(model):
        effect = explaining.effect(model, name)
        assert ((effect.table.low < effect.table.predicted) & (effect.table.predicted < effect.table.high)).all()
        charts.append(effect_chart(effect))
    for chart in charts:
        assert chart.data
        assert not [mark for mark in ("<script", "<r>", "$é$") if mark in str(chart.to_dict())]


def test_of_many_coefficients_the_chart_draws_those_of_the_weightiest_terms():
    model = model_of("dates")
    names = explaining.leading_coefficients(model, explaining.r2_shares(model), 5)
    assert len(names) == 5
    assert "x" in names


@pytest.mark.parametrize(("target", "centre"), [("y", "mean"), ("log(y)", "median"), ("sqrt(y)", "median")])
def test_the_band_is_named_for_what_it_holds(target, centre):
    caption = explaining.effect(study(f"{target} ~ x").model, "x").caption
    assert caption == f"Bands and bars are 95% intervals for the {centre} y, not for one case."


def test_a_coefficient_without_an_interval_is_not_drawn_as_a_clear_one():
    model = study("y ~ x + shop", se="hc1").model
    clear, _, hollow = coefficient_chart(model, explaining.r2_shares(model)).data
    assert [words.split("<br>")[0] for words in hollow.hovertext] == ["shop[lone]"]
    assert "lone" not in "".join(clear.hovertext)
