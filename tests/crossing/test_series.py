"""Time terms crossed with the other features: every route gives one forecast."""

import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from mlr_core import Report, load_model, save_model
from mlr_core.analysis.outlook import Outlook
from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Recipe, editing, shaping
from mlr_core.exports.items.forecasts import Forecast, Returns
from mlr_core.project import File, OpenProject, building, load_project
from mlr_core.project.file import project_bytes
from mlr_core.validation.remedies import Remedies
from tests.crossing import drawing
from tests.equation.engines import Python, assert_as_predicted, with_faults
from tests.series.tables import stores, weekly

SEEDS = range(8)
TERMS = [
    "price",
    "log(price)",
    "tv",
    "adstock(tv)",
    "sqrt(adstock(tv, 0.5))",
    "lag(price, 1)",
    "diff(price)",
    "lag(sales, 1)",
    "log(lag(sales, 4))",
    "trend(week)",
    "ns(trend(week), 2)",
    "season(week)",
    "fourier(week, 2)",
    "offer",
    "offer:price",
    "I(price < 9)",
]


def draw_table(chance):
    frame = stores(70) if chance.random() < 0.4 else weekly(110, chance.randrange(99), persistence=0.5)
    numbers = np.random.default_rng(chance.getrandbits(32))
    frame = frame.assign(offer=numbers.choice(["none", "coupon", "bundle"], len(frame)))
    frame = frame.assign(w=numbers.uniform(1, 2, len(frame)).round(2))
    for column in chance.sample(["price", "sales", "offer"], chance.randrange(2)):
        frame.loc[numbers.choice(len(frame), 2), column] = np.nan
    return frame.drop(index=numbers.choice(40, chance.randrange(3)))


def type_a_formula(chance, opened):
    target = chance.choice(["sales", "sales", "log(sales)"])
    return building.with_typed(opened, f"{target} ~ {' + '.join(chance.sample(TERMS, 3))}")


def allow_for_serial_errors(chance, opened):
    return opened.edited(opened.project.recipe.with_preparing(serial=chance.choice(["ar1", "level"])))


def take_a_remedy(chance, opened):
    remedies = Remedies(opened.study)[chance.choice(["independence", "linearity", "equal_variance"])]
    return opened.edited(chance.choice(remedies).recipe) if remedies else opened


def fill_blanks(chance, opened):
    return opened.edited(opened.project.recipe.with_preparing(missing="median"))


def filter_rows(chance, opened):
    return opened.edited(shaping.with_filter(opened.project.recipe, chance.choice(['week > "2022-03-01"', "tv < 150"])))


def exclude_rows(chance, opened):
    rows = chance.sample(range(1, 100), 3)
    return opened.edited(editing.with_excluded(opened.project.recipe, rows, opened.table.digest))


def choose_errors(chance, opened):
    return opened.edited(opened.project.recipe.with_modelling(se=chance.choice(["hc3", "hac"])))


def rename_a_column(chance, opened):
    column = chance.choice([name for name in opened.rows.kinds if not name.endswith(")")])
    return opened.renamed({column: f"{column} (new)"})


ACTIONS = [
    allow_for_serial_errors,
    take_a_remedy,
    fill_blanks,
    filter_rows,
    exclude_rows,
    choose_errors,
    rename_a_column,
    drawing.use_a_terms_menu,
    drawing.use_a_terms_menu,
    drawing.use_the_models_menu,
    drawing.flip_a_switch,
    drawing.weigh_rows,
    drawing.bound_predictions,
    drawing.hold_rows_out,
    drawing.search,
    drawing.find_a_better_model,
    drawing.take_a_suggestion,
]


@pytest.fixture(scope="module", params=SEEDS)
def opened(request):
    chance = random.Random(request.param)
    frame = draw_table(chance)
    recipe = Recipe().with_preparing(target="sales", series="store" if "store" in frame else None)
    opened = OpenProject().with_file(File(name="sales.csv", data=frame.to_csv(index=False).encode()), recipe)
    for action in [type_a_formula, *chance.choices(ACTIONS, k=chance.randrange(2, 6))]:
        with suppress(MlrError):
            changed = action(chance, opened)
            if changed.model and changed.model.terms:
                opened = changed
                print(f"{action.__name__}: {opened.model.formula}")
    print(opened.project.recipe.model_dump(exclude_defaults=True))
    return opened


def test_the_page_the_model_file_and_the_project_file_give_one_forecast(opened, tmp_path):
    outlook = Outlook.of(opened.model, 5)
    assert outlook.forecasts.predicted.notna().any()
    save_model(opened.model, tmp_path / "model.json", allow_rare_rows=True)
    plan = outlook.future.plan_table()
    from_file = load_model(tmp_path / "model.json").forecast(5, opened.table.frame, plan=plan)
    pd.testing.assert_frame_equal(from_file, outlook.forecasts, rtol=1e-7)
    reopened = OpenProject().at(load_project(project_bytes(opened.project)))
    pd.testing.assert_frame_equal(Outlook.of(reopened.model, 5).forecasts, outlook.forecasts, rtol=1e-7)


def test_the_back_test_is_the_prediction_error(opened):
    try:
        back_test = opened.model.back_test()
    except MlrError as refusal:
        assert "few" in refusal.sentence or "fewer" in refusal.sentence
    else:
        assert back_test.rmse == pytest.approx(opened.model.prediction_error.rmse)


def test_the_report_takes_any_model_of_a_series(opened, tmp_path):
    items = [Forecast(periods=3), Returns()]
    report = Report(
        opened.study, style="full", sections=["summary", "questions"], questions=items, allow_rare_rows=True
    )
    report.save(tmp_path / "report.md")
    words = (tmp_path / "report.md").read_text()
    assert "the forecast of" in words
    assert "nan" not in words.split()


def test_the_exported_function_predicts_as_the_model_does_or_is_refused(opened):
    model = opened.model
    if model.looks_back:
        with pytest.raises(MlrError, match="lags or carry-over"):
            model.to_python()
    else:
        rows = with_faults(opened.table.frame[[source.column for source in model.own_design.inputs]], model)
        assert_as_predicted(Python()(model, rows), model, rows)
