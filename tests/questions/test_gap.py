import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.base.errors import ChoiceError
from mlr_core.charts.drivers import gap_chart
from mlr_core.explaining.gaps import gap_answer
from mlr_core.exports.items import Context
from mlr_core.exports.items.gaps import GapQuestion
from mlr_core.exports.model_file import model_bytes


@cache
def staff(n=600):
    random = np.random.default_rng(0)
    female = random.random(n) < 0.45
    rows = pd.DataFrame({"gender": np.where(female, "female", "male"), "female": female * 1})
    rows["years"] = random.uniform(0, 30, n) + 4 * ~female
    rows["school"] = random.normal(13, 2, n) + female
    rows["job"] = np.where(random.random(n) < 0.2 + 0.3 * ~female, "lead", random.choice(["desk", "field"], n))
    rows["hours"] = random.uniform(10, 40, n)
    log_pay = 0.01 * rows.years + 0.05 * rows.school + 0.3 * (rows.job == "lead") - 0.08 * female
    return rows.assign(pay=np.exp(2 + log_pay + random.normal(0, 0.1, n)))


def model(formula, rows=None, **options):
    return mlr.Study(staff() if rows is None else rows, formula=formula, **options).model


def difference(values, weights=None):
    women, men = (staff().female == flag for flag in (1, 0))
    weights = np.ones(len(values)) if weights is None else weights
    return np.average(values[women], weights=weights[women]) - np.average(values[men], weights=weights[men])


@pytest.mark.parametrize("weights", [None, "hours"])
@pytest.mark.parametrize("saved", [False, True])
def test_a_part_is_the_difference_in_means_times_the_coefficients(weights, saved):
    fit = model("log(pay) ~ gender + years + I(years^2) + school + job", weights=weights)
    gap = (mlr.load_model(model_bytes(fit)) if saved else fit).gap("gender")
    rows, slopes, by = staff(), fit.coefficients, staff().get(weights)
    assert gap.raw == pytest.approx(difference(np.log(rows.pay), by))
    curve = slopes.estimate["years"] * rows.years + slopes.estimate["I(years^2)"] * rows.years**2
    assert gap.parts.estimate["years"] == pytest.approx(difference(curve, by))
    assert [gap.high, gap.adjusted, gap.low] == pytest.approx(
        (-slopes.loc["gender[male]", ["low", "estimate", "high"]]).tolist()
    )
    assert gap.adjusted + gap.parts.estimate.sum() == pytest.approx(gap.raw)


def test_a_column_of_zeros_and_ones_has_a_gap_in_either_direction():
    expected = model("pay ~ gender + years").gap("gender")
    fit = model("pay ~ female + years")
    assert fit.gap("female", [1, 0]).adjusted == pytest.approx(expected.adjusted)
    assert fit.gap("female").raw == pytest.approx(-expected.raw)


def test_any_two_of_several_levels_can_be_compared():
    fit = model("pay ~ job + years")
    means = staff().groupby("job").pay.mean()
    assert fit.gap("job", ["lead", "desk"]).raw == pytest.approx(means.lead - means.desk)
    assert "its first two" in fit.gap("job").notes[0]


def test_the_parts_of_an_interaction_do_not_depend_on_where_a_scale_starts():
    moved = staff().assign(years=staff().years + 2000)
    first, second = (model("pay ~ gender + years * school", rows).gap("gender") for rows in (staff(), moved))
    pd.testing.assert_frame_equal(first.parts, second.parts)
    assert first.adjusted + first.parts.estimate.sum() == pytest.approx(first.raw)


def test_an_interaction_with_the_group_is_part_of_what_is_left():
    gap = model("pay ~ gender * years").gap("gender")
    women = model("pay ~ years", staff().query("female == 1"))
    assert gap.parts.estimate["years"] == pytest.approx(women.estimates[1] * difference(staff().years))
    assert gap.adjusted + gap.parts.estimate.sum() == pytest.approx(gap.raw)


@pytest.mark.parametrize("weights", [None, "hours"])
def test_absorbed_effects_are_one_part(weights):
    expected = model("pay ~ gender + years + job", weights=weights).gap("gender")
    absorbing = model("pay ~ gender + years | job", weights=weights)
    pd.testing.assert_series_equal(absorbing.gap("gender").parts.estimate, expected.parts.estimate)
    assert absorbing.gap("gender").raw == pytest.approx(expected.raw)
    with pytest.raises(ChoiceError, match="needs the rows"):
        mlr.load_model(model_bytes(absorbing)).gap("gender")


def test_a_level_without_its_own_dummy_keeps_the_true_raw_gap():
    study = mlr.Study(staff(), formula="pay ~ job + years")
    study = mlr.Study(staff(), recipe=study.recipe.with_modelling(each_dummy=True, off=("job[field]",)))
    means = staff().groupby("job").pay.mean()
    gap = study.model.gap("job")
    assert gap.raw == pytest.approx(means.desk - means.field)
    assert gap.adjusted + gap.parts.estimate.sum() == pytest.approx(gap.raw)
    with pytest.raises(ChoiceError, match="cannot single out"):
        mlr.load_model(model_bytes(study.model)).gap("job")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["years"], "as a number"),
        (["gendre"], "gender"),
        (["gender", ["male"]], "name two levels"),
        (["gender", ["male", "male"]], "two different groups"),
        (["gender", ["male", "other"]], "other"),
    ],
)
def test_what_has_no_gap_is_refused(arguments, words):
    with pytest.raises(mlr.MlrError, match=words):
        model("pay ~ gender + years").gap(*arguments)


def test_the_sentence_and_the_waterfall_run_from_the_raw_gap_to_the_rest():
    fit = model("log(pay) ~ gender + years + school + job")
    gap = fit.gap("gender")
    sentence = gap_answer(fit, gap).sentence
    assert f"{-100 * np.expm1(gap.raw):.3g}% lower where gender is “female” than where it is “male”" in sentence
    assert "most clearly job and years; school works the other way" in sentence
    assert f"it is {-100 * np.expm1(gap.adjusted):.3g}% lower" in sentence
    bars = gap_chart(fit, gap).data[0]
    ends = np.add(bars.base, bars.x)
    np.testing.assert_allclose(ends[1:], [gap.raw, *bars.base[1:-1]])
    assert ends[-1] == pytest.approx(gap.adjusted)


def test_a_report_keeps_it_and_the_command_prints_it(tmp_path, capsys):
    fit = model("pay ~ gender + years")
    question = GapQuestion(about="gender", between=("male", "female"))
    assert question.answer(Context.of(fit)).title in mlr.Report(fit, questions=[question]).html()
    mlr.save_model(fit, path := tmp_path / "m.json")
    assert main(["ask", str(path), "--gap", "gender", "--between", "male", "--between", "female", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["gap"]
    assert printed["raw"] == pytest.approx(-difference(staff().pay))
    assert [part["name"] for part in printed["parts"]] == ["years"]
