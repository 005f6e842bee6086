import io
import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.charts.png import png
from mlr_core.explaining.decisions import decision_sentence
from mlr_core.exports.items import Context, Question
from mlr_core.exports.items.effects import EffectPlot
from mlr_core.exports.items.misses import ErrorsByGroup, Standouts
from mlr_core.exports.items.one_case import Contour, Prediction, Waterfall
from mlr_core.exports.items.optimum import Optimum
from mlr_core.exports.items.scenarios import Scenarios
from mlr_core.exports.standout_rows import standout_rows
from mlr_core.model.printing.document import flattened
from mlr_core.project import File, OpenProject, load_project, project_bytes
from tests.project.shop_file import PINNED


def shops(rows=120):
    random = np.random.default_rng(3)
    frame = pd.DataFrame({"area": random.uniform(20, 200, rows).round(1), "ads": random.uniform(0, 50, rows).round(1)})
    frame["town"] = random.choice(["Ash", "Birch", "Cedar"], rows)
    frame["sales"] = 100 + 2 * frame.area + 5 * frame.ads + 30 * (frame.town == "Ash") + random.normal(0, 9, rows)
    return frame.round(2)


@pytest.fixture
def opened():
    return (
        OpenProject().with_file(File(name="shops.csv", data=shops().to_csv(index=False).encode())).with_target("sales")
    )


def test_items_keep_their_order_through_the_file_and_follow_a_renaming(opened):
    means, effect = Question(kind="means", about="town"), EffectPlot(about="area", by="town")
    project = opened.project.add_question(means).add_question(effect).add_question(means)
    assert project.move_question(means, -1) == project == project.move_question(effect, 1)
    project = load_project(project_bytes(project.move_question(effect, -1)))
    assert project.report_questions == [effect, means]
    renamed = OpenProject().at(project).renamed({"town": "city"}).project
    assert renamed.report_questions == [effect.but(by="city"), means.but(about="city")]
    assert renamed.remove_question(effect.but(by="city")).report_questions == [means.but(about="city")]


def test_an_item_is_answered_by_the_current_model_or_says_that_it_cannot_be(opened):
    item = EffectPlot(about="area")
    assert "where area is" in item.answer(Context.of(opened.model)).sentence
    without = mlr.Study(shops(), formula="sales ~ ads").model
    written = mlr.Report(without, sections=["questions"], questions=[item]).files("report.md")["report.md"].decode()
    assert "cannot answer" in written


def test_opening_a_project_does_not_wait_for_plotly():
    code = "import sys, mlr_core.project; sys.exit('plotly' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def every_kind():
    case = (("area", 150.0), ("town", "Ash"))
    return [
        Optimum(aim="highest", vary=(("area", None, None), ("ads", 5.0, None)), subject_to=("area + ads <= 80",)),
        Prediction(case=case, above=500),
        Waterfall(case=case),
        Contour(case=case, across="area", up="ads"),
        Scenarios(baseline="Big"),
        ErrorsByGroup(by="town"),
        Standouts(named_by="town"),
    ]


SCENARIOS = {"Small": {"area": 50}, "Big": {"area": 150}}


@pytest.mark.parametrize("item", every_kind(), ids=lambda item: item.kind)
def test_each_kind_survives_the_file_and_a_renaming_and_is_drawn(opened, item):
    project = load_project(project_bytes(opened.project.add_question(item)))
    assert project.report_questions == [item]
    renamed = OpenProject().at(project).renamed({"area": "floor area", "town": "city"})
    [followed] = renamed.project.report_questions
    before = item.answer(Context(opened.model, opened.study, SCENARIOS))
    scenarios = {name: {"floor area": case["area"]} for name, case in SCENARIOS.items()}
    after = followed.answer(Context(renamed.model, renamed.study, scenarios))
    assert after.sentence == before.sentence.replace("area", "floor area").replace("town", "city")
    assert after.tables or png(after.chart, 3).startswith(b"\x89PNG")


def test_the_figures_of_items_are_the_models(opened):
    model = opened.model
    optimum, prediction, waterfall, _, scenarios, errors, standouts = (
        item.answer(Context(model, opened.study, SCENARIOS)).sentence for item in every_kind()
    )
    predicted = f"{model.predict({'area': 150, 'town': 'Ash', 'ads': shops().ads.median()}).predicted[0]:.1f}"
    assert predicted in prediction and predicted in waterfall and "than an even split" in optimum
    assert f"Small gives about {100 * model.coefficients.estimate['area']:.0f} less sales than Big" in scenarios
    assert f"{model.prediction_error.rmse:.4g}" in errors
    assert f"{model.standouts().actual.iloc[0]:.1f} where" in standouts


def test_an_item_follows_a_renamed_scenario_and_a_renamed_computed_column(opened):
    project = opened.project.keep_scenario({"area": 50.0}).add_question(Scenarios(baseline="Scenario 1"))
    assert project.rename_scenario("Scenario 1", " Small ").report_questions == [Scenarios(baseline="Small")]
    recipe = mlr.Study(opened.table, "sales", compute={"reach": "area * ads"}).recipe
    computed = opened.at(project.but(recipe=recipe, questions=(ErrorsByGroup(by="reach"),)))
    assert computed.renamed({"reach": "push"}).project.report_questions == [ErrorsByGroup(by="push")]


def test_a_report_shows_rows_only_for_standouts_and_then_says_so(opened):
    def written(*items):
        report = mlr.Report(opened.study, sections=["questions", "rows"], questions=items)
        return report.files("report.md")["report.md"].decode()

    *others, standouts = every_kind()[1:]
    without = written(*others, ErrorsByGroup(by="sales"))
    assert "This report holds no rows" in without and "Apart from the rows that it lists" in written(standouts)
    named = mlr.Study(shops().assign(shop=[f"shop {row}" for row in range(120)]), formula="sales ~ area").model
    assert len(ErrorsByGroup(by="shop").answer(Context.of(named)).tables[0]) == 2  # all rows, and the pool


def test_the_standouts_download_has_the_rows_own_columns_and_a_left_out_interval(opened):
    model = mlr.Study(opened.table, formula="sales ~ area + ads", interval="classical").model
    rows = standout_rows(model, opened.table, model.standouts())
    assert list(rows)[:9] == ["row", "area", "ads", "town", "sales", "actual", "predicted", "low", "high"]
    top = rows.iloc[0]
    without = mlr.Study(shops().drop(top.row - 1), formula="sales ~ area + ads", interval="classical").model
    expected = without.predict(shops().loc[[top.row - 1]]).iloc[0]
    assert top.predicted == pytest.approx(expected.predicted) and top.town == shops().town[top.row - 1]
    in_sigmas = (expected.high - expected.low) / without.sigma
    assert (top.high - top.low) / model.sigma == pytest.approx(in_sigmas, rel=2e-4)


def test_one_page_leads_with_the_decision_wherever_it_was_added(opened):
    model = opened.model
    solution = model.solve(maximize=True, vary=["area", "ads"], subject_to="area + ads <= 80")
    page = mlr.Report(model, style="page", questions=[ErrorsByGroup(by="town"), solution]).document
    first = next(block for block, _ in flattened(page.blocks))
    assert page.title == "What gives the highest sales" and first.text == decision_sentence(model, solution)
    assert first.text.startswith("Of 80, put ") and "more sales than an even split (" in first.text


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_one_page_is_one_page_in_word_however_much_is_added(opened, tmp_path):
    long_names = {name: f"WWW {name} of the shop as measured in the yearly survey" for name in shops()}
    crowded = {"questions": every_kind(), "scenarios": SCENARIOS}
    reports = [{}, {"questions": every_kind()[:4]}, crowded, crowded | {"labels": long_names, "title": "Long " * 60}]
    paths = [tmp_path / f"{number}.docx" for number in range(len(reports))]
    for path, options in zip(paths, reports, strict=True):
        mlr.Report(opened.study, style="page", **options).save(path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path, *paths]
    subprocess.run(command, check=True, capture_output=True)
    assert [len(re.findall(rb"/Type\s*/Page\b", path.with_suffix(".pdf").read_bytes())) for path in paths] == [1] * 4


def test_a_yes_no_target_is_told_in_chances_that_add_up():
    model = mlr.Study(shops().assign(busy=lambda rows: rows.sales > 450), formula="busy ~ area").model
    low, high = model.predict({"area": [shops().area.median(), 150]}).predicted
    sentence = Waterfall(case=(("area", 150.0),)).answer(Context.of(model)).sentence
    assert f"is {100 * high:.3g}%" in sentence and f"adds {100 * (high - low):.3g} percentage points" in sentence


def test_the_questions_of_a_released_project_are_kept():
    with zipfile.ZipFile(PINNED) as released, zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
        work = json.loads(released.read("mlr-project.json"))
        work["project"]["questions"] = [
            {"kind": kind, "about": "g", "by": None} for kind in ("means", "slopes", "test")
        ]
        archive.writestr("mlr-project.json", json.dumps(work))
        archive.writestr("data", released.read("data"))
    questions = load_project(changed.getvalue()).questions
    assert questions == tuple(Question(kind=kind, about="g") for kind in ("means", "slopes", "test"))
