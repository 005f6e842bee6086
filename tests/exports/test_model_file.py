import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlr_core as mlr
from mlr_core.base.errors import ChoiceError, ModelFileError
from mlr_core.choices.recipe import Recipe
from mlr_core.exports.files import replacing
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.rare_levels import merged, rare_levels, rare_levels_note
from tests.shops import shops

FORMAT_1 = Path(__file__).with_name("format-1.json")
RULES = (
    Recipe()
    .with_rule("grade", ranks=("low", "mid", "top"))
    .with_rule("town", merge_below=5, missing="mode", reference="York")
    .with_rule("open late", missing="level")
    .with_rule("rent", missing="median", transform="scale")
)


def awkward(rows=240, seed=0):
    data = shops(rows, seed).assign(
        total=lambda frame: frame.area + frame.staff, noise=lambda frame: frame.noise + frame.index / 1e6
    )
    data.loc[:5, "town"] = ["Ely", "Ely", "Ely", "Rye", "Rye", None]
    data.loc[10:17, ["open late", "rent"]] = None
    return data


MODELS = {
    "everything": ({}, None),
    "no terms": ({}, []),
    "nothing at all": ({"intercept": False}, []),
    "each dummy": ({"formula": "sales ~ area * town + grade", "each_dummy": True}, ["area:town[York]"]),
    "aliased": ({"formula": "sales ~ area + staff + total + town * `open late` + noise"}, None),
    "alias freed": ({}, ["staff", "total"]),
    "no intercept": ({"formula": "sales ~ town + area + grade - 1"}, ["area", "grade"]),
    "weights": ({"weights": "weeks", "se": "hc3"}, ["area", "town"]),
    "clusters": ({"cluster": "weeks", "confidence": 0.9}, ["area", "grade"]),
    "newey-west": ({"se": "hac", "order": "noise"}, ["area"]),
    "rules": ({"recipe": RULES}, ["grade", "town", "open late", "scale(rent)"]),
    "dates": ({"formula": "log(sales) ~ days(opened) + month(opened) + year(opened) + I(area^3)"}, None),
    "numbered levels": ({"categorical": ["weeks"], "test_size": 0.2, "outliers": "iqr"}, ["weeks"]),
    "exact": ({"formula": "total ~ area + staff + noise"}, None),
    "calibrated": ({"interval": "calibrated", "weights": "weeks"}, ["area"]),
    "gradient": ({"solver": "gradient"}, ["area", "rent", "town"]),
}


@pytest.mark.parametrize("all_candidates", [False, True])
@pytest.mark.parametrize(("options", "terms"), MODELS.values(), ids=MODELS)
def test_an_opened_model_is_the_saved_one(options, terms, all_candidates):
    model = mlr.Study(awkward(), None if "formula" in options else "sales", **options).fit(terms)
    opened = mlr.load_model(model_bytes(model, all_candidates=all_candidates, allow_rare_rows=True))
    new = awkward(40, seed=1).assign(area=lambda frame: frame.area[::-1].to_numpy() * 1.1)
    pd.testing.assert_frame_equal(opened.predict(new), model.predict(new), rtol=1e-9)
    pd.testing.assert_frame_equal(opened.coefficients, model.coefficients, rtol=1e-8, atol=1e-9)
    assert (opened.prediction_notes, opened.notes) == (model.prediction_notes, model.notes)
    assert vars(opened.fit) == pytest.approx(vars(model.fit), nan_ok=True) or model.exact
    assert (opened.covariance.label, opened.covariance.lags) == (model.covariance.label, model.covariance.lags)
    again = mlr.load_model(model_bytes(opened, all_candidates=all_candidates, allow_rare_rows=True))
    pd.testing.assert_frame_equal(again.predict(new), model.predict(new), rtol=1e-9)


def test_a_model_fitted_block_by_block_is_saved_alike(tmp_path):
    for part in range(3):
        shops()[part * 80 :][:80].to_csv(tmp_path / f"{part}.csv", index=False)
    opened = mlr.load_model(model_bytes(mlr.Study(mlr.FileBlocks(tmp_path), "sales").model))
    new = shops(200, seed=1)
    pd.testing.assert_frame_equal(opened.predict(new), mlr.Study(shops(), "sales").model.predict(new))


def test_a_column_named_like_a_term_that_is_off_survives():
    data = shops().rename(columns={"rent": "area:staff"})
    study = mlr.Study(data, formula="sales ~ area * staff + `area:staff`")
    model = study.fit(["`area:staff`"])
    pd.testing.assert_frame_equal(mlr.load_model(model_bytes(model)).predict(data), model.predict(data))


def test_format_1_opens_and_predicts_as_it_always_did():
    """Never write this file again: it stands for those that users hold. The interval for one case is R's."""
    case = {"floor": 120, "rent": None, "town": "Rye", "open late": None, "grade": "top", "opened": "2021-06-01"}
    found = mlr.load_model(FORMAT_1).predict([case | {"weeks": 2}, case | {"floor": -999}])
    assert found.iloc[0, :5].tolist() == pytest.approx(
        [659.809138845, 585.52569788, 743.516640311, 548.085916487, 794.306306015], rel=1e-10
    )
    assert np.isnan(found.predicted[1])


def test_by_default_the_file_says_nothing_of_other_terms_or_of_rows():
    data = shops(2_000)
    study = mlr.Study(data, "sales", each_dummy=True)
    saved = model_bytes(study.fit(["area", "town[York]"]))
    assert not any(word in saved for word in (b"rent", b"grade", b"open late"))
    assert len(saved) < 6_000
    leeds = mlr.load_model(saved).candidates["town[Leeds]"].places[0]
    assert not mlr.load_model(saved).factor.r[:, leeds].any()
    with pytest.raises(ChoiceError, match="without its other candidate terms"):
        model_bytes(mlr.load_model(saved), all_candidates=True)


def test_rare_levels_are_named_and_merged_into_one_that_is_not_rare():
    data = shops()
    data.loc[:2, "town"], data.loc[3:9, "town"] = ["Ely", "Ely", "Rye"], "Diss"
    study = mlr.Study(data, "sales")
    assert rare_levels(study.model) == {"town": {"Ely": 2, "Rye": 1}}
    assert "“Ely” and “Rye” of “town”" in rare_levels_note(study.model)
    assert rare_levels_note(study.fit(["area"])) is None and rare_levels_note(study.fit(["area"]), all_candidates=True)
    pooled = study.with_recipe(merged(study.model)).model
    assert rare_levels(pooled) == {} and "town[Other]" in pooled.coefficients.index


def test_a_flag_that_singles_out_a_row_is_named_too():
    study = mlr.Study(shops().assign(flooded=lambda frame: (frame.index == 7) * 1.0), "sales")
    assert "“flooded”" in rare_levels_note(study.model) and rare_levels_note(study.fit(["area", "town"])) is None


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), replacing(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    mlr.save_model(mlr.load_model(FORMAT_1), path)
    assert mlr.load_model(path).terms and path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(ChoiceError, match="Cannot write"):
        mlr.save_model(mlr.load_model(path), tmp_path / "nowhere" / "model.json")


def edited(*path, to):
    content = json.loads(FORMAT_1.read_bytes())
    holder = content
    for step in path[:-1]:
        holder = holder[step]
    if to is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = to
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b"a,b\n1,2\n", "not a model file"),
        (b'{"format": 1}', "not a model file"),
        (b'{"a":' * 100_000, "cut off"),
        (FORMAT_1.read_bytes()[:-200], "cut off"),
        (edited("format", to=4), "newer version"),
        (edited("factor", to=...), "“factor” is missing"),
        (edited("coefficients", 1, "estimate", to=1.0), "coefficients do not follow"),
        (edited("factor", "r", 2, 0, to=7.0), "coefficients do not follow"),
        (edited("factor", "r", 2, to=[1.0]), "not a triangle"),
        (edited("robust", to=None), "standard errors are missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name(data, words):
    with pytest.raises(ModelFileError, match=f"“m.json” .*{words}"):
        mlr.load_model(data, name="m.json")


def test_a_file_saved_again_by_an_editor_opens():
    data = b"\xef\xbb\xbf" + json.dumps(json.loads(FORMAT_1.read_bytes()), indent=4, sort_keys=True).encode()
    assert mlr.load_model(data.replace(b"\n", b"\r\n")).terms == mlr.load_model(FORMAT_1).terms


def paths_in(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value[:6]) if isinstance(value, list) else ()
    for step, item in items:
        yield (*path, step)
        yield from paths_in(item, (*path, step))


PATHS = list(paths_in(json.loads(FORMAT_1.read_bytes())))
WORDS = ["", "town", "area", "sales", "number", "category", "date", "log", "month", "days", "classical", "Other"]
VALUES = st.sampled_from([..., None, True, 0, -1, 1, 2, 0.5, 1e-320, 1e149, 1e308, 10**30, [], {}, [[]], *WORDS])


def opens_and_works_or_is_refused(data):
    with warnings.catch_warnings(action="error"):
        try:
            model = mlr.load_model(data)
        except ModelFileError as error:
            assert "\n" not in str(error) or b"\\n" in data
            return
        assert len(model.predict(model.inputs.typical())) == 1 and repr(model)
        assert model_bytes(model, allow_rare_rows=True)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(PATHS), VALUES | st.floats() | st.text(max_size=3))
def test_any_changed_value_gives_a_working_model_or_a_refusal(path, value):
    opens_and_works_or_is_refused(edited(*path, to=value))


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.integers(0, FORMAT_1.stat().st_size), st.integers(0, 40) | st.just(10**6), st.binary(max_size=8))
def test_any_damaged_bytes_give_a_working_model_or_a_refusal(start, length, patch):
    data = FORMAT_1.read_bytes()
    opens_and_works_or_is_refused(data[:start] + patch + data[start + length :])
