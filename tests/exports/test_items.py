import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.exports.items import Context, Question
from mlr_core.exports.items.effects import EffectPlot
from mlr_core.project import File, OpenProject, load_project, project_bytes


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
