"""Every route to a prediction gives the same number, whatever features meet. MLR_STRESS=20 draws twenty times as many.

An exception that is no MlrError fails a test, and so does a refusal on a route that the model should support.
"""

import io
import os
import runpy
import subprocess
from contextlib import suppress
from functools import cache
from itertools import pairwise
from random import Random

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.analysis.exploring.cleaned import cleaned_table
from mlr_core.analysis.mediation import mediation, possible_roles
from mlr_core.choices.expressions import quoted_name
from mlr_core.choices.recipe import Recipe
from mlr_core.data import capabilities
from mlr_core.data.capabilities import supports
from mlr_core.explaining.effects import effect, effect_inputs
from mlr_core.exports.items import Context
from mlr_core.exports.items.misses import ErrorsByGroup, Standouts
from mlr_core.exports.items.one_case import Contour, Prediction, Waterfall
from mlr_core.exports.items.optimum import Optimum
from mlr_core.exports.items.scenarios import Scenarios
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.scripts import ScriptTable, python_script, r_script
from mlr_core.exports.tables import csv_bytes
from mlr_core.exports.workbook import workbook_bytes
from mlr_core.lessons.plane import Plane, plane_axes
from mlr_core.project import File, OpenProject, building, project_bytes
from mlr_core.project.cases import as_kept
from mlr_core.questions.blocks import has_blocks
from mlr_core.questions.gap import groupings
from tests.crossing.drawing import draw_project
from tests.exports.test_workbook import input_cells

SEEDS = range(24 * int(os.environ.get("MLR_STRESS", "1")))
FIGURES = ["predicted", "mean_low", "mean_high", "low", "high"]
for_each_seed = pytest.mark.parametrize("seed", SEEDS)


@cache
def drawn(seed):
    return draw_project(Random(seed))


def assert_close(found, expected):
    np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), rtol=1e-7, atol=1e-9)


def predictions_of(opened, model=None):
    """For every row of the file, those that were dropped too."""
    return (model or opened.model).predict(opened.table.frame)


def in_own_units(model, fitted):
    return model.target.function.invert(np.clip(fitted, *model.design.fitted_bounds))


def rows_in_use(opened):
    return opened.table.frame.loc[opened.model.rows.numbers]


def test_the_draws_cross_the_features():
    """Without this, a change that made the actions fail would leave the other tests nothing to hold."""
    choices = [drawn(seed).model.recipe for seed in SEEDS]
    for feature in ("compute", "where", "absorb", "weights", "test_size", "target_transform", "bounded"):
        assert any(getattr(each.preparing, feature) for each in choices), feature
    assert any(each.modelling.each_dummy and each.modelling.off for each in choices)
    calibrations = list(filter(None, (drawn(seed).model.calibration for seed in SEEDS)))
    assert any(each.factors for each in calibrations) and any(each.search_allowance > 1 for each in calibrations)
    assert any(drawn(seed).model.own_design.computed_fills for seed in SEEDS)


@for_each_seed
def test_predict_gives_the_fitted_values(seed):
    opened = drawn(seed)
    model, rows = opened.model, rows_in_use(opened)
    expected = in_own_units(model, model.rows.fitted)
    assert_close(model.predict(rows).predicted, expected)
    assert_close([model.predict(row).predicted[0] for row in rows[:5].to_dict("records")], expected[:5])


@for_each_seed
def test_the_profiler(seed):
    opened = drawn(seed)
    model = opened.model
    case = rows_in_use(opened)[list(model.inputs)].dropna().to_dict("records")[0]
    for name, trace in model.profile(case).items():
        known = trace[trace.predicted.notna()]
        expected = model.predict([case | {name: value} for value in known.index])
        assert len(known)
        assert_close(known[["predicted", "low", "high"]], expected[["predicted", "mean_low", "mean_high"]])


@for_each_seed
def test_the_chance_of_the_interval(seed):
    opened = drawn(seed)
    model = opened.model
    case = rows_in_use(opened)[[*model.inputs, *filter(None, [model.design.weights])]].dropna().to_dict("records")[0]
    row = model.predict(case).iloc[0]
    if row.low < row.predicted < row.high:
        assert model.chance(case, above=row.low, below=row.high) == pytest.approx(0.95)


def assert_as_predicted_for_typical_cases(model, moved, found):
    """A picture stands at the average of any absorbed effects, which shifts it by a constant on the fitted scale."""
    expected = model.predict(pd.DataFrame(moved).assign(**without(model.inputs.typical(), moved))).predicted
    if model.design.absorbed:
        gap = model.target.function.apply(np.asarray(found)) - model.target.function.apply(expected.to_numpy())
        assert np.ptp(gap) < 1e-7
    else:
        assert_close(found, expected)


def without(case, names):
    return {name: value for name, value in case.items() if name not in names}


@for_each_seed
def test_the_plane(seed):
    model = drawn(seed).model
    axes = [name for name in plane_axes(model) if is_a_plain_input(model, name)]
    for x, y in pairwise(axes):
        surface = Plane(model, x, y).surface()
        across, along = np.meshgrid(surface.x, surface.y)
        assert_as_predicted_for_typical_cases(model, {x: across.ravel(), y: along.ravel()}, surface.predicted.ravel())
    assert not any(name.startswith("I(") for name in plane_axes(model))


@for_each_seed
def test_the_effect_plots(seed):
    model = drawn(seed).model
    for name in effect_inputs(model):
        drawing = effect(model, name)
        assert len(drawing.table)
        drawn_by = {"value": drawing.along} | ({"mark": drawing.by} if drawing.by else {})
        if all(is_a_plain_input(model, each.name) for each in drawn_by.values()):
            moved = {each.name: as_typed(model, each, drawing.table[column]) for column, each in drawn_by.items()}
            assert_as_predicted_for_typical_cases(model, moved, drawing.table.predicted)


@for_each_seed
def test_the_drivers_and_gaps(seed):
    model = drawn(seed).model
    saved = mlr.load_model(model_bytes(model, allow_rare_rows=True))
    table = model.drivers()
    assert sorted(table.index) == sorted(effect_inputs(model))
    assert_close(saved.drivers().effect[table.index], table.effect)
    for name in groupings(model) if capabilities.supports("gap", model) else ():
        gap = model.gap(name)
        assert gap.adjusted + gap.parts.estimate.sum() == pytest.approx(gap.raw)


def is_a_plain_input(model, name):
    """Not computed or a part of a date, not a date whose month is held, and not one that absorbed effects decide."""
    decided = {*model.recipe.preparing.absorb, *(["treat", "year"] if model.design.absorbed else [])}
    return name in model.inputs and name not in decided and f"month({name})" not in effect_inputs(model)


def as_typed(model, source, values):
    """Days as dates, and the pool of rare levels as one of its members."""
    coding = model.design.coding_of.get(source.variable)
    pools = {"Other": coding.merged[0]} if coding and coding.merged else {}
    return pd.to_datetime(values, unit="D").tolist() if source.kind == "date" else values.replace(pools).tolist()


@for_each_seed
def test_the_saved_model(seed):
    opened = drawn(seed)
    for all_candidates in (False, True):
        saved = mlr.load_model(model_bytes(opened.model, all_candidates=all_candidates, allow_rare_rows=True))
        found, expected = predictions_of(opened, saved), predictions_of(opened)
        assert_close(found[FIGURES], expected[FIGURES])
        assert found.status.tolist() == expected.status.tolist()


@for_each_seed
def test_the_reopened_project(seed):
    opened = drawn(seed)
    reopened = OpenProject().with_file(File(name="work.mlr", data=project_bytes(opened.project)))
    assert reopened.project == opened.project
    pd.testing.assert_frame_equal(predictions_of(reopened), predictions_of(opened))


@for_each_seed
def test_the_formula_box_retyped(seed):
    """Another formula is typed in between. Terms that are off may cost rows, so both fits get the same ones."""
    opened = drawn(seed)
    model, formula = opened.model, building.formula_in(opened.study)
    assert formula == model.formula
    assert building.with_typed(opened, formula).model.terms == model.terms
    retyped = building.with_typed(building.with_typed(opened, "y ~ w"), formula)
    assert building.formula_in(retyped.study).count("+") == formula.count("+")
    if retyped.model.rows.numbers.equals(model.rows.numbers):
        assert_close(retyped.model.rows.fitted, model.rows.fitted)


@for_each_seed
def test_the_cleaned_table_read_again(seed):
    """It needs no reading options, filter, fills, fences or computed columns."""
    opened = drawn(seed)
    model, choices = opened.model, opened.project.recipe.preparing
    cleaned = cleaned_table(opened.study.prepared).loc[model.rows.numbers]
    recipe = Recipe().with_preparing(weights=choices.weights)
    for coding in model.design.only({model.candidates[name].term for name in model.asked}).codings:
        if coding.levels and not coding.variable.transform and coding.variable.column in cleaned:
            recipe = recipe.with_rule(coding.variable.column, reference=coding.reference)
    again = mlr.Study(mlr.read(csv_bytes(cleaned), name="cleaned.csv"), formula=model.formula, recipe=recipe)
    assert_close(again.model.rows.fitted, model.rows.fitted)


def write_script(seed, folder, write, ending, model=None):
    table = ScriptTable(model or drawn(seed).model)
    (folder / table.file_name).write_bytes(table.csv)
    (script := folder / f"{seed}{ending}").write_text(write(table), encoding="utf-8")
    return script


def seeds_without_absorbed_effects():
    return [seed for seed in SEEDS if drawn(seed).model.columns and not drawn(seed).model.design.absorbed]


def test_the_python_scripts(tmp_path):
    for seed in seeds_without_absorbed_effects():
        found = runpy.run_path(str(write_script(seed, tmp_path, python_script, ".py")))
        assert_close(found["fit"].fittedvalues, drawn(seed).model.rows.fitted)


@pytest.mark.needs("Rscript")
def test_the_r_scripts(tmp_path):
    seeds = seeds_without_absorbed_effects()
    for seed in seeds:
        write_script(seed, tmp_path, r_script, ".R")
    run_all = """for (file in list.files(pattern = "[.]R$")) {
        source(file, found <- new.env())
        writeLines(format(fitted(found$fit), digits = 17), paste0(file, ".out"))
    }"""
    done = subprocess.run(["Rscript", "-e", run_all], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for seed in seeds:
        assert_close(np.loadtxt(tmp_path / f"{seed}.R.out"), drawn(seed).model.rows.fitted)


@pytest.mark.needs("soffice")
def test_the_calculators(tmp_path):
    cases = {}
    for seed in seeds_without_absorbed_effects():
        model = drawn(seed).model
        book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(model)))
        cells = input_cells(book["Calculator"], model)
        cases[seed] = rows_in_use(drawn(seed))[list(cells)].dropna().to_dict("records")[-1]
        for name, cell in cells.items():
            cell.value = cases[seed][name]
        book.save(tmp_path / f"{seed}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out"]
    for first in range(0, len(cases), 100):  # LibreOffice passes over files beyond about 250
        names = [tmp_path / f"{seed}.xlsx" for seed in list(cases)[first : first + 100]]
        subprocess.run([*command, *names], check=True, capture_output=True)
    for seed, case in cases.items():
        sheet = openpyxl.load_workbook(tmp_path / "out" / f"{seed}.xlsx", data_only=True)["Calculator"]
        found = [sheet[cell].value for cell in ("B4", "B6", "C6", "B5", "C5")]
        found = [np.nan if isinstance(each, str) else each for each in found]
        assert_close(found, drawn(seed).model.predict(case)[FIGURES].iloc[0])


@pytest.mark.slow
@for_each_seed
def test_every_answer_and_document_is_given_or_refused(seed, tmp_path):
    opened = drawn(seed)
    study, model = opened.study, opened.model
    uses = [study.suggest, study.describe, model.errors, model.standouts, lambda: mlr.cross_validate(study).sentence]
    uses += [lambda name=name: model.means(name).table for name in model.inputs]
    uses += [lambda name=name: model.slopes(name).table for name in model.inputs]
    uses += [lambda: model.solve(maximize=True, vary=list(model.inputs)[:2])]
    for use in uses:
        with suppress(mlr.MlrError):
            use()
    case = as_kept(rows_in_use(opened)[list(model.inputs)].dropna().to_dict("records")[0])
    kept, first, last = tuple(case.items()), next(iter(case)), list(case)[-1]
    items = [Prediction(case=kept, above=1), Waterfall(case=kept), Contour(case=kept, across=first, up=last)]
    items += [Scenarios(), ErrorsByGroup(by=first), Standouts(), Optimum(aim="lowest", vary=((first, None, None),))]
    added = {"questions": items, "scenarios": {"Typical": {}, "First": case}} if seed % 2 else {}
    for style, ending in (("full", "html"), ("apa", "md"), ("page", "tex")):
        mlr.Report(study, style=style, allow_rare_rows=True, **added).save(tmp_path / f"report.{ending}")
        assert (tmp_path / f"report.{ending}").stat().st_size > 500


@for_each_seed
def test_the_last_of_two_blocks_has_the_test_of_comparing_their_models(seed):
    study = drawn(seed).study
    model = study.with_recipe(study.recipe.with_modelling(blocks=(study.current_terms[:1],), se="classical")).model
    if has_blocks(model) and not model.design.serial:
        blocks = model.blocks
        assert_close(blocks.table.p.iloc[1:], mlr.compare(blocks.models).changes.p)


@for_each_seed
def test_a_mediations_paths_to_the_target_are_the_models_coefficients(seed):
    model = drawn(seed).model
    causes, mediators = possible_roles(model) if supports("mediation", model) and model.intercept else ([], [])
    for cause, mediator in [(one, other) for one in causes for other in mediators if one != other][:1]:
        found = mediation(model, cause, [mediator], resamples=100)
        path = found.mediators[mediator]
        expected = model.coefficients.estimate[[found.cause.name, path.column.name]]
        assert_close([found.direct.estimate, path.b.estimate], expected)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_goal_seek_within_the_data_and_its_item(seed):
    """The model is its own second model, so the condition is on the prediction itself."""
    opened = drawn(seed)
    model = opened.model
    case = rows_in_use(opened)[list(model.inputs)].dropna().to_dict("records")[0]
    start = model.predict(case).iloc[0]
    limit = f"{quoted_name(model.target.column)} <= {start.predicted + 1e-6 * abs(start.predicted):.12f}"
    found = model.solve(
        maximize=True, vary=model.inputs.by_importance[:1], at=case, subject_to=limit, models=model, within_data=True
    )
    assert "extrapolation" not in found.status and found.predicted <= start.predicted + 1e-5 * abs(start.predicted)
    again = Optimum.behind(found).solve(Context(model, opened.study, models={model.target.column: model}))
    assert_close(again.predicted, found.predicted)
