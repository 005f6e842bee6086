import re

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.choices import transforms
from mlr_core.data.preparing.summary import ends_and_median
from mlr_core.exports.model_file import model_bytes
from tests.tables import mixed


@pytest.mark.parametrize("function", transforms.FOR_TARGET.values(), ids=transforms.FOR_TARGET)
def test_a_transform_works_on_both_sides_and_from_a_file(function):
    data = mixed()
    model = mlr.Study(data, formula=f"{function.label('y')} ~ {function.label('b')}").model
    slope, intercept = np.polyfit(function.apply(data.b), function.apply(data.y), 1)
    predicted = mlr.load_model(model_bytes(model)).predict(data).predicted
    assert function.apply(predicted.to_numpy()) == pytest.approx(intercept + slope * function.apply(data.b))
    assert mlr.Study(data, "y", terms=model.terms).terms == [function.label("b")]


def test_one_more_may_be_written_either_way():
    names = {mlr.Study(mixed(), formula=f"{left} ~ a").model.target.name for left in ("log(1 + y)", "log1p(y)")}
    assert names == {"log(y + 1)"}


def test_a_value_outside_the_domain_is_named_with_what_would_work():
    with pytest.raises(DataError, match=re.escape("is zero (row 1); use log(b + 1) or sqrt(b)")):
        mlr.Study(mixed().assign(b=range(120)), formula="y ~ log2(b)").fit()


def test_parts_of_dates_are_the_calendars():
    dates = pd.Series(pd.date_range("1896-01-01 18:00", "2030-01-01", freq="37D"))
    days = ((dates - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    expected = {"year": dates.dt.year, "month": dates.dt.month - 1, "weekday": dates.dt.day_of_week}
    for name, values in expected.items():
        assert transforms.named(name).apply(days).tolist() == values.tolist()


def test_the_printed_equation_reproduces_the_predictions():
    data = mixed().assign(lat=lambda d: 47.5 + d.c / 30, y=lambda d: d.y * np.exp(-((d.c - 5) ** 2) / 9))
    model = mlr.Study(data, formula="log(y) ~ lat + I(lat^2)").model
    printed = re.findall(r"[−+=] −?[\d,.]+", model.equation())
    weights = [float(re.sub("[=+, ]", "", each).replace("−", "-")) for each in printed]
    assert np.exp(np.polyval(weights[::-1], data.lat)) == pytest.approx(model.predict(data).predicted, rel=1e-4)


def test_the_equation_for_reading_has_four_digits_unless_large_terms_cancel():
    data = mixed().assign(lat=lambda d: 47.5 + d.c / 30, y=lambda d: d.y * np.exp(-((d.c - 5) ** 2) / 9))
    plain, curved = (mlr.Study(data, formula=f"log(y) ~ {terms}").model for terms in ("c", "lat + I(lat^2)"))
    assert plain.equation(12).endswith(f" {abs(plain.estimates[1]):.4g} × c")
    printed = re.findall(r"[−+=] −?[\d,.]+", curved.equation(12))
    weights = [float(re.sub("[=+, ]", "", each).replace("−", "-")) for each in printed]
    assert np.polyval(weights[::-1], data.lat) == pytest.approx(curved.rows.fitted, abs=curved.sigma / 100)


@pytest.mark.parametrize("shape", ["smooth", "ties", "sorted", "periodic"])
@pytest.mark.parametrize("rows", [100_000, 100_001])
def test_the_median_of_many_rows_is_exact(shape, rows):
    values = np.random.default_rng(0).lognormal(size=rows)
    shaped = {"smooth": values, "ties": values.round(), "sorted": np.sort(values), "periodic": np.arange(rows) % 10.0}
    assert ends_and_median(shaped[shape]) == (shaped[shape].min(), np.median(shaped[shape]), shaped[shape].max())


def test_a_misspelt_switch_is_refused():
    study = mlr.Study(mixed(), "y")
    with pytest.raises(ChoiceError, match="did you mean “firm”"):
        study.with_recipe(study.recipe.with_modelling(off=("frim",))).fit()
    aside = study.recipe.with_modelling(off=("firm",)).with_rule("firm", role="aside")
    assert "firm" not in study.with_recipe(aside).fit().terms
